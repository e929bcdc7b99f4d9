//! The kernel descriptor, which tells the hardware how to start a wave.

use wavesmith_isa::{Inputs, KernelInfo, Target};

pub(crate) const BYTES: usize = 64;
const SGPR_GRANULE: u32 = 8;

/// Where fields start, in bits.
const ENTRY: usize = 16 * 8;
const RESOURCES_1: usize = 48 * 8;
const RESOURCES_2: usize = 52 * 8;
const PROPERTIES: usize = 56 * 8;

/// A field with a directive of its own: the name after `.amdhsa_`, the first bit and the value.
type Field = (&'static str, usize, u32);

/// The registers that a wave gets, which include those that the hardware fills.
pub(crate) struct Registers {
    pub vgprs: u32,
    pub numbered_sgprs: u32,
    pub sgprs: u32,
}

impl Registers {
    pub fn of(info: &KernelInfo, target: &Target) -> Self {
        let filled_sgprs = u32::from(info.inputs.sgpr_count()) + u32::from(info.inputs.contains(Inputs::SCRATCH));
        let numbered_sgprs = info.sgprs.max(filled_sgprs);
        Self {
            vgprs: info.vgprs.max(last_local_id(info.inputs) + 1),
            numbered_sgprs,
            sgprs: numbered_sgprs + target.reserved_sgprs(info.uses_vcc),
        }
    }
}

fn last_local_id(inputs: Inputs) -> u32 {
    if inputs.contains(Inputs::LOCAL_ID_Z) { 2 } else { inputs.contains(Inputs::LOCAL_ID_Y).into() }
}

pub(crate) fn fields(info: &KernelInfo) -> [Field; 16] {
    let has = |input| info.inputs.contains(input).into();
    [
        ("group_segment_fixed_size", 0, info.lds_bytes),
        ("private_segment_fixed_size", 32, info.scratch_bytes),
        ("kernarg_size", 64, info.kernarg_bytes),
        ("user_sgpr_count", RESOURCES_2 + 1, info.inputs.user_sgpr_count().into()),
        ("user_sgpr_private_segment_buffer", PROPERTIES, has(Inputs::SCRATCH)),
        ("user_sgpr_dispatch_ptr", PROPERTIES + 1, has(Inputs::DISPATCH_PACKET)),
        ("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, has(Inputs::KERNARGS)),
        ("system_sgpr_private_segment_wavefront_offset", RESOURCES_2, has(Inputs::SCRATCH)),
        ("system_sgpr_workgroup_id_x", RESOURCES_2 + 7, has(Inputs::GROUP_ID_X)),
        ("system_sgpr_workgroup_id_y", RESOURCES_2 + 8, has(Inputs::GROUP_ID_Y)),
        ("system_sgpr_workgroup_id_z", RESOURCES_2 + 9, has(Inputs::GROUP_ID_Z)),
        ("system_vgpr_workitem_id", RESOURCES_2 + 11, last_local_id(info.inputs)),
        // Mode 3 keeps denormals.
        ("float_denorm_mode_32", RESOURCES_1 + 16, 3),
        ("float_denorm_mode_16_64", RESOURCES_1 + 18, 3),
        ("dx10_clamp", RESOURCES_1 + 21, 1),
        ("ieee_mode", RESOURCES_1 + 23, 1),
    ]
}

/// `entry` is the distance from the descriptor to the kernel's first instruction.
pub(crate) fn encode(info: &KernelInfo, target: &Target, entry: u64) -> [u8; BYTES] {
    let registers = Registers::of(info, target);
    let derived = [
        (ENTRY, entry as u32),
        (ENTRY + 32, (entry >> 32) as u32),
        (RESOURCES_1, registers.vgprs.div_ceil(target.vgpr_granule()) - 1),
        (RESOURCES_1 + 6, registers.sgprs.max(1).div_ceil(SGPR_GRANULE) - 1),
    ];
    let mut words = [0u32; BYTES / 4];
    for (bit, value) in fields(info).into_iter().map(|(_, bit, value)| (bit, value)).chain(derived) {
        words[bit / 32] |= value << (bit % 32);
    }
    std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
}
