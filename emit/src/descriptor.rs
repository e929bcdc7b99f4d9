//! The kernel descriptor, which tells the hardware how to start a wave.

use wavesmith_isa::call::CALLEE_STACK_BYTES;
use wavesmith_isa::{CodeObjectVersion, Features, Generation, Inputs, KernelInfo, Target};

pub(crate) const BYTES: usize = 64;
const SGPR_GRANULE: u32 = 8;
const PREFETCH_LINE_BYTES: usize = 128;
/// Some releases of ROCm silently cut the private memory of a kernel with a dynamic stack to this.
const DYNAMIC_STACK_CAP: u32 = 16 << 10;

/// Where fields start, in bits.
pub(crate) const ENTRY: usize = 16 * 8;
const RESOURCES_3: usize = 44 * 8;
const RESOURCES_1: usize = 48 * 8;
const RESOURCES_2: usize = 52 * 8;
const PROPERTIES: usize = 56 * 8;

/// A field with a directive of its own: the name after `.amdhsa_`, the first bit and the value.
type Field = (&'static str, usize, u32);

/// The registers that a wave gets, which include those that the hardware fills.
pub(crate) struct Registers {
    /// With the AGPRs, which start at `agpr_start` where they share a file.
    pub vgprs: u32,
    pub agpr_start: u32,
    pub numbered_sgprs: u32,
    pub sgprs: u32,
}

impl Registers {
    pub fn of(info: &KernelInfo, target: &Target) -> Self {
        let (filled_sgprs, filled_vgprs) = info.inputs.filled_registers(target);
        let numbered_sgprs = info.sgprs.max(filled_sgprs);
        Self {
            vgprs: info.allotted_vgprs(target).max(filled_vgprs),
            agpr_start: info.vgprs.max(filled_vgprs).next_multiple_of(4),
            numbered_sgprs,
            sgprs: numbered_sgprs + target.reserved_sgprs(info.uses_vcc),
        }
    }
}

/// The runtime then lets the program choose a larger stack. A kernel whose own frame would leave its callees less than
/// half of the cap keeps its fixed size.
pub(crate) fn has_dynamic_stack(info: &KernelInfo, version: CodeObjectVersion) -> bool {
    let frame = info.scratch_bytes.saturating_sub(CALLEE_STACK_BYTES);
    info.makes_calls && version >= CodeObjectVersion::V5 && frame <= DYNAMIC_STACK_CAP / 2
}

/// Those that the target has, for a kernel with this many bytes of code.
pub(crate) fn fields(
    info: &KernelInfo,
    target: &Target,
    version: CodeObjectVersion,
    code_bytes: usize,
) -> impl Iterator<Item = Field> {
    let has = |input| info.inputs.contains(input).into();
    let (generation, sets_scratch_up) = (target.generation, target.has(Features::ARCHITECTED_SCRATCH));
    let most_lines = if generation == Generation::Gfx11 { 63 } else { 255 };
    let when = |holds: bool, field: Field| holds.then_some(field);
    let fields = [
        Some(("group_segment_fixed_size", 0, info.lds_bytes)),
        Some(("private_segment_fixed_size", 32, info.scratch_bytes)),
        Some(("kernarg_size", 64, info.kernarg_bytes)),
        Some(("user_sgpr_count", RESOURCES_2 + 1, info.inputs.user_sgpr_count().into())),
        when(!sets_scratch_up, ("user_sgpr_private_segment_buffer", PROPERTIES, has(Inputs::SCRATCH))),
        Some(("user_sgpr_dispatch_ptr", PROPERTIES + 1, has(Inputs::DISPATCH_PACKET))),
        when(
            generation == Generation::Gfx8 || info.makes_calls,
            ("user_sgpr_queue_ptr", PROPERTIES + 2, has(Inputs::QUEUE)),
        ),
        Some(("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, has(Inputs::KERNARGS))),
        when(generation.is_rdna(), ("wavefront_size32", PROPERTIES + 10, (target.wave_size == 32).into())),
        when(has_dynamic_stack(info, version), ("uses_dynamic_stack", PROPERTIES + 11, 1)),
        when(!sets_scratch_up, ("system_sgpr_private_segment_wavefront_offset", RESOURCES_2, has(Inputs::SCRATCH))),
        when(sets_scratch_up, ("enable_private_segment", RESOURCES_2, (info.scratch_bytes > 0).into())),
        Some(("system_sgpr_workgroup_id_x", RESOURCES_2 + 7, has(Inputs::GROUP_ID_X))),
        Some(("system_sgpr_workgroup_id_y", RESOURCES_2 + 8, has(Inputs::GROUP_ID_Y))),
        Some(("system_sgpr_workgroup_id_z", RESOURCES_2 + 9, has(Inputs::GROUP_ID_Z))),
        Some(("system_vgpr_workitem_id", RESOURCES_2 + 11, info.inputs.last_local_id())),
        // Mode 3 keeps denormals.
        Some(("float_denorm_mode_32", RESOURCES_1 + 16, 3)),
        Some(("float_denorm_mode_16_64", RESOURCES_1 + 18, 3)),
        when(generation < Generation::Gfx12, ("dx10_clamp", RESOURCES_1 + 21, 1)),
        when(generation < Generation::Gfx12, ("ieee_mode", RESOURCES_1 + 23, 1)),
        when(generation.is_rdna(), ("workgroup_processor_mode", RESOURCES_1 + 29, 1)),
        when(generation.is_rdna(), ("memory_ordered", RESOURCES_1 + 30, 1)),
        when(generation.is_rdna(), ("forward_progress", RESOURCES_1 + 31, 1)),
        when(
            generation >= Generation::Gfx11,
            ("inst_pref_size", RESOURCES_3 + 4, code_bytes.div_ceil(PREFETCH_LINE_BYTES).min(most_lines) as u32),
        ),
    ];
    fields.into_iter().flatten()
}

/// `entry` is the distance from the descriptor to the kernel's first instruction.
pub(crate) fn encode(
    info: &KernelInfo,
    target: &Target,
    version: CodeObjectVersion,
    entry: u64,
    code_bytes: usize,
) -> [u8; BYTES] {
    let registers = Registers::of(info, target);
    let derived = [
        (ENTRY, entry as u32),
        (ENTRY + 32, (entry >> 32) as u32),
        (RESOURCES_1, registers.vgprs.div_ceil(target.descriptor_vgpr_granule()) - 1),
        (
            RESOURCES_1 + 6,
            if target.generation.is_rdna() { 0 } else { registers.sgprs.max(1).div_ceil(SGPR_GRANULE) - 1 },
        ),
        (RESOURCES_3, if target.has(Features::CDNA2) { registers.agpr_start / 4 - 1 } else { 0 }),
    ];
    let mut words = [0u32; BYTES / 4];
    for (bit, value) in fields(info, target, version, code_bytes).map(|(_, bit, value)| (bit, value)).chain(derived) {
        words[bit / 32] |= value << (bit % 32);
    }
    std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
}
