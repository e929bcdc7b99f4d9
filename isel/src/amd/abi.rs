//! How a kernel gets its arguments and ids from the HSA runtime.

use smallvec::SmallVec;
use wavesmith_ir::launch::{DIMENSIONS, GLOBAL_OFFSETS, GROUP_COUNTS, GROUP_SIZES, KNOWN_HIDDEN_BYTES, REMAINDERS};
use wavesmith_ir::{self as ir, Function, Kernel, Space, Type, Value};
use wavesmith_isa::Opcode::*;
use wavesmith_isa::{
    Argument, ArgumentKind, Class, CodeObjectVersion, Features, Format, Generation, Hidden, Inputs, Inst, KernelInfo,
    Operand, Reg, Target, Temp, call,
};

use crate::amd::code::Code;
use crate::amd::dead_code::DeadCode;
use crate::amd::word::Word;
use crate::{Error, ErrorKind};

/// The HSA runtime promises this much room for arguments.
const MOST_ARGUMENT_BYTES: u64 = 4096;
/// For each axis, where one VGPR holds all the ids of a work-item.
pub(crate) const ID_BITS: u32 = 10;

#[derive(Debug)]
pub(crate) struct Abi {
    pub local_ids: [Temp; 3],
    pub group_ids: [Temp; 3],
    pub dispatch_packet: Temp,
    /// gfx8's trap handler wants it.
    pub queue: Temp,
    pub uses_scratch: bool,
    /// The functions of other files, in the order of their `Data`.
    pub callees: Vec<ir::FuncId>,
    /// Only in a function, while its body is selected.
    pub callee: Option<crate::amd::calls::Callee>,
    /// A workgroup is at most one wave, whose lanes need no barrier.
    pub is_one_wave: bool,
    pub variables: Vec<(Value, crate::amd::variables::Place)>,
    /// Version 4 lacks most hidden arguments. These values stand for their words.
    pub computed_hidden: Vec<Value>,
    pub kernargs: Temp,
    pub version: CodeObjectVersion,
    pub info: KernelInfo,
    pub hidden_start: u32,
    pub uses_hidden: bool,
    /// The stand-in for the hidden arguments' address in version 4, which nothing may read.
    pub missing_address: Option<Temp>,
    /// For each word of the argument segment that is read, where it will be.
    pub words: Vec<Option<Word>>,
}

impl Abi {
    pub fn new(
        function: &Function,
        kernel: &Kernel,
        target: &Target,
        version: CodeObjectVersion,
        code: &mut Code,
    ) -> Result<Self, Error> {
        let mut info = KernelInfo {
            name: function.name.clone(),
            group_size: kernel.group_size,
            max_group_size: kernel.group_size.map_or(kernel.max_group_size, |size| size.iter().product()),
            whole_groups: kernel.whole_groups,
            kernarg_align: 4,
            is_function: function.kernel.is_none(),
            ..KernelInfo::default()
        };
        let mut end = 0_u64;
        for (argument, &param) in kernel.arguments.iter().zip(function.params()) {
            let (kind, size, align) = describe(argument.kind, function.ty(param));
            let offset = end.next_multiple_of(align.into());
            end = offset + u64::from(size);
            info.kernarg_align = info.kernarg_align.max(align);
            info.arguments.push(Argument { name: argument.name.clone(), offset: offset as u32, size, kind });
        }
        if end > MOST_ARGUMENT_BYTES {
            let kind = ErrorKind::TooLarge { what: "arguments", needed: end, limit: MOST_ARGUMENT_BYTES };
            return Err(Error { pos: function.pos, kind });
        }
        info.kernarg_bytes = (end as u32).next_multiple_of(4);
        let hidden_start = (end as u32).next_multiple_of(8);
        Ok(Self {
            local_ids: [(); 3].map(|()| code.temp(Class::Vgpr, 1)),
            group_ids: [(); 3].map(|()| code.temp(Class::Sgpr, 1)),
            dispatch_packet: code.temp(Class::Sgpr, 2),
            kernargs: code.temp(Class::Sgpr, 2),
            queue: code.temp(Class::Sgpr, 2),
            uses_scratch: false,
            callees: Vec::new(),
            callee: None,
            is_one_wave: info.max_group_size <= target.wave_size,
            variables: Vec::new(),
            computed_hidden: Vec::new(),
            version,
            info,
            hidden_start,
            uses_hidden: false,
            missing_address: None,
            words: vec![None; (hidden_start + KNOWN_HIDDEN_BYTES) as usize / 4],
        })
    }

    /// The word of the argument segment that holds a byte of the hidden arguments.
    pub fn hidden_word(&self, offset: u32) -> Option<usize> {
        let offset = match self.version {
            CodeObjectVersion::V4 => offset.checked_sub(GLOBAL_OFFSETS).filter(|_| offset < DIMENSIONS)?,
            _ => offset,
        };
        Some((self.hidden_start + offset) as usize / 4)
    }

    pub fn segment_bytes(&self) -> u32 {
        match self.version {
            _ if !self.uses_hidden => self.info.kernarg_bytes,
            CodeObjectVersion::V4 => self.hidden_start + 56,
            _ => self.hidden_start + 256,
        }
    }

    pub fn want(&mut self, word: Option<usize>) {
        if let Some(slot) = word.and_then(|word| self.words.get_mut(word)) {
            *slot = Some(Word::ZERO);
        }
    }

    /// Puts the copies of the inputs that are read, and the set-up of scratch, at the start of the program.
    pub fn finish(mut self, code: &mut Code, dead_code: &DeadCode) -> Result<KernelInfo, ErrorKind> {
        if self.missing_address.is_some_and(|address| dead_code.is_read(address.into())) {
            return Err(ErrorKind::HiddenAddressInVersion4);
        }
        let (target, is_function) = (code.target, self.info.is_function);
        let [x, y, z] = self.group_ids;
        let scalars = [
            (Inputs::DISPATCH_PACKET, self.dispatch_packet),
            (Inputs::QUEUE, self.queue),
            (Inputs::KERNARGS, self.kernargs),
            (Inputs::GROUP_ID_X, x),
            (Inputs::GROUP_ID_Y, y),
            (Inputs::GROUP_ID_Z, z),
        ];
        let scalars = scalars.into_iter().filter(|&(_, temp)| dead_code.is_read(temp.into()));
        let local_ids = (0..).zip(self.local_ids).filter(|&(_, id)| dead_code.is_read(id.into()));
        let last_axis = local_ids.clone().last().map_or(0, |(axis, _)| axis);
        let mut inputs: Inputs = scalars.clone().map(|(input, _)| input).collect();
        inputs.set(Inputs::SCRATCH, self.uses_scratch && !target.has(Features::ARCHITECTED_SCRATCH));
        inputs.set(Inputs::PADDING, target.has(Features::SGPR_INIT_BUG) && target.wave_size == 32);
        inputs.set(Inputs::LOCAL_ID_Y, last_axis >= 1);
        inputs.set(Inputs::LOCAL_ID_Z, last_axis == 2);

        // The copies come first, which frees the registers that the inputs arrive in.
        let copy = |temp: Temp, reg: Reg| Inst::new(COPY, &[temp.into()], &[reg.into()]);
        let (mut start, mut unpacking) = (SmallVec::<[Inst; 12]>::new(), SmallVec::<[Inst; 5]>::new());
        for (input, temp) in scalars {
            let (upper_ids, def) = (Reg::ttmp(7).into(), [temp.into()]);
            match input {
                _ if target.generation < Generation::Gfx12 || !Inputs::GROUP_IDS.contains(input) => {
                    let of_kernel = Reg::sgpr(inputs.first_sgpr(input), temp.size);
                    start.push(copy(temp, if is_function { call::input(input) } else { of_kernel }));
                }
                Inputs::GROUP_ID_X => start.push(copy(temp, Reg::ttmp(9))),
                Inputs::GROUP_ID_Y => unpacking.push(Inst::new(S_AND_B32, &def, &[upper_ids, Operand::word(0xffff)])),
                _ => unpacking.push(Inst::new(S_LSHR_B32, &def, &[upper_ids, Operand::word(16)])),
            }
        }
        if is_function || target.has(Features::PACKED_IDS) && last_axis > 0 {
            let packed = code.temp(Class::Vgpr, 1);
            start.push(copy(packed, if is_function { call::LOCAL_IDS } else { Reg::vgpr(0, 1) }));
            let field = |axis: u16| [packed.into(), Operand::word(ID_BITS * u32::from(axis)), Operand::word(ID_BITS)];
            unpacking.extend(local_ids.map(|(axis, id)| Inst::new(V_BFE_U32, &[id.into()], &field(axis))));
        } else {
            start.extend(local_ids.map(|(axis, id)| copy(id, Reg::vgpr(axis, 1))));
        }
        if inputs.contains(Inputs::SCRATCH) && !is_function {
            let [low, high] = [0, 1].map(|half| Operand::from(Reg::sgpr(Inputs::SCRATCH_DESCRIPTOR.index + half, 1)));
            let wave_offset = Reg::sgpr(inputs.sgpr_count(), 1);
            start.push(Inst::new(S_ADD_U32, &[low], &[low, wave_offset.into()]));
            start.push(Inst::new(S_ADDC_U32, &[high], &[high, Operand::ZERO]));
        }
        // On gfx8, M0 limits the addresses in LDS.
        let mut insts = code.program.blocks.iter().flat_map(|block| &block.insts);
        if target.generation == Generation::Gfx8 && insts.any(|inst| inst.opcode.info().format == Format::Ds) {
            start.push(Inst::new(S_MOV_B32, &[Reg::M0.into()], &[Operand::word(u32::MAX)]));
        }
        start.extend(unpacking);
        code.program.blocks[0].insts.splice(0..0, start);
        if self.uses_hidden {
            self.declare_hidden();
        }
        Ok(KernelInfo { inputs, ..self.info })
    }

    fn declare_hidden(&mut self) {
        let is_old = self.version == CodeObjectVersion::V4;
        let mut declare = |offset: u32, size: u32, hidden: Hidden| {
            let (offset, kind) = (self.hidden_start + offset, ArgumentKind::Hidden(hidden));
            self.info.arguments.push(Argument { name: String::new(), offset, size, kind });
        };
        let mut declare_axes = |offset: u32, size: u32, hidden: fn(u8) -> Hidden| {
            (0..3).for_each(|axis| declare(offset + size * u32::from(axis), size, hidden(axis)));
        };
        if is_old {
            declare_axes(0, 8, Hidden::GlobalOffset);
        } else {
            declare_axes(GROUP_COUNTS, 4, Hidden::BlockCount);
            declare_axes(GROUP_SIZES, 2, Hidden::GroupSize);
            declare_axes(REMAINDERS, 2, Hidden::Remainder);
            declare_axes(GLOBAL_OFFSETS, 8, Hidden::GlobalOffset);
            declare(DIMENSIONS, 2, Hidden::GridDims);
        }
        self.info.kernarg_bytes = self.segment_bytes();
        self.info.kernarg_align = self.info.kernarg_align.max(8);
    }
}

/// An argument's kind, size and alignment.
fn describe(kind: ir::ArgumentKind, ty: Type) -> (ArgumentKind, u32, u32) {
    let kind = match kind {
        ir::ArgumentKind::Bytes { size, align } => return (ArgumentKind::ByValue, size, align),
        ir::ArgumentKind::Scalar => ArgumentKind::ByValue,
        ir::ArgumentKind::Buffer { .. } if ty == Type::Ptr(Space::Constant) => ArgumentKind::ConstantBuffer,
        ir::ArgumentKind::Buffer { .. } => ArgumentKind::GlobalBuffer,
        ir::ArgumentKind::Shared { align } => ArgumentKind::DynamicShared { align },
    };
    (kind, ty.bytes(), ty.bytes())
}
