//! Instructions into bytes. What does not fit is an error, never cut short.

mod modifiers;

use std::ops::RangeInclusive;

use crate::constant::FIRST_FLOAT;
use crate::layout::alu::{LITERAL_MARK, vop3_base};
use crate::layout::memory::{LAYOUTS, SCRATCH_WITHOUT_REGISTERS};
use crate::layout::{Kinds, Layout, Slot};
use crate::{Class, Features, Form, Format, Generation, Inst, Opcode, Operand, OperandType, Props, Reg, Target};

/// Why an instruction has no encoding. Operands are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    #[error("the target has no such instruction")]
    Opcode,
    #[error("the opcode has no encoding in this form")]
    Form,
    #[error("result {0} has the wrong kind, size or alignment")]
    Result(u8),
    #[error("source {0} has the wrong kind, size or alignment")]
    Source(u8),
    #[error("it reads too many SGPRs and literals")]
    ConstantBus,
    #[error("it has two different literals")]
    Literals,
    #[error("its immediate or offset is out of range")]
    Immediate,
    #[error("it has a modifier that it does not accept")]
    Modifier,
    #[error("its result overlaps a source")]
    Overlap,
}

/// Appends an allocated instruction. A branch takes its distance from `imm`, and other distances are left zero.
#[inline]
pub fn encode(inst: &Inst, target: &Target, code: &mut Vec<u8>) -> Result<(), Illegal> {
    pack(inst, target).map(|packed| packed.append_to(code))
}

#[derive(Clone, Copy)]
pub(crate) struct Packed {
    pub bits: u128,
    pub words: u32,
}

impl Packed {
    #[inline]
    pub fn append_to(self, code: &mut Vec<u8>) {
        let end = code.len() + 4 * self.words as usize;
        code.extend_from_slice(&self.bits.to_le_bytes());
        code.truncate(end);
    }
}

impl Inst {
    /// Whether it can be encoded or, if it has temporaries, whether it can be after allocation and `fit_form`.
    /// Pseudo instructions pass.
    pub fn check(&self, target: &Target) -> Result<(), Illegal> {
        if self.opcode.info().format == Format::Pseudo {
            return Ok(());
        }
        let mut inst = *self;
        let operands = || self.defs.iter().chain(&self.srcs);
        for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
            if let Operand::Temp(temp) = *operand {
                let number = 16 * operands().take_while(|other| *other != operand).count() as u16;
                let first = if temp.class == Class::Vgpr { Reg::FIRST_VGPR } else { 0 };
                *operand = Reg { index: first + number, size: temp.size }.into();
            }
        }
        if inst.form == Form::Dual {
            inst.form = Form::Plain;
        }
        if self.has_temps() {
            inst.fit_form(target);
        }
        pack(&inst, target).map(drop)
    }
}

pub(crate) fn pack(inst: &Inst, target: &Target) -> Result<Packed, Illegal> {
    if !target.has_opcode(inst.opcode) {
        return Err(Illegal::Opcode);
    }
    let packed = inst.with_layout(
        target,
        #[inline(always)]
        |layout| pack_as(inst, layout, target),
    );
    packed.unwrap_or(Err(Illegal::Form))
}

#[inline(always)]
fn pack_as(inst: &Inst, layout: &Layout, target: &Target) -> Result<Packed, Illegal> {
    let (info, generation) = (inst.opcode.info(), target.generation);
    let is_vop3 = layout.opcode.width == crate::layout::alu::VOP3.opcode.width;
    let base = if is_vop3 { vop3_base(target.format_of(inst.opcode), generation) } else { 0 };
    let fixed = layout.fixed ^ u128::from(if generation.is_rdna() { layout.rdna_flips } else { 0 });
    let mut packer = Packer { bits: fixed, literal: None, scalars: 0, kinds: Kinds::empty(), target };
    packer.bits |= layout.opcode.put((info.code(generation) + base).into());
    packer.def(inst, layout, 0)?;
    packer.def(inst, layout, 1)?;
    packer.scalars = 0;
    if !(info.has(Props::BRANCH) && info.format == Format::Sopp && matches!(inst.srcs[0], Operand::Block(_))) {
        packer.src(inst, layout, 0)?;
    }
    packer.src(inst, layout, 1)?;
    packer.src(inst, layout, 2)?;
    packer.src(inst, layout, 3)?;
    if inst.imm != 0 {
        if layout.imm.width == 0 || !imm_range(inst, layout.imm.width, target).contains(&inst.imm) {
            return Err(Illegal::Immediate);
        }
        packer.bits |= layout.imm.put(inst.imm as u32);
    }
    if inst.modifiers.masks() != [0; 6] {
        packer.bits |= modifiers::pack_modifiers(inst, layout, target).ok_or(Illegal::Modifier)?;
    }
    match inst.form {
        Form::Plain | Form::Vop3 | Form::Dual => {}
        Form::Sdwa(sdwa) => packer.bits |= modifiers::pack_sdwa(inst, sdwa, target).ok_or(Illegal::Modifier)?,
        form => packer.bits |= modifiers::pack_dpp(form, layout, target).ok_or(Illegal::Modifier)?,
    }
    if packer.kinds.contains(Kinds::AGPR) {
        packer.bits |= pack_accumulators(inst, layout, target)?;
    }
    if layout.srcs[0].accepts.contains(Kinds::NONE) {
        packer.bits |= pack_scratch_mode(inst, target)?;
    }
    if !is_vop3 && info.has(Props::HALVES) && generation >= Generation::Gfx11 {
        packer.bits |= modifiers::pack_halves(inst, layout)?;
    }
    if packer.literal.is_some() && layout.words > 1 && !generation.is_rdna() {
        return Err(Illegal::Source(inst.srcs.iter().take_while(|source| !source.is_literal()).count() as u8));
    }
    if info.format.is_valu() {
        check_vector_operands(inst, packer.scalars, target)?;
    }
    let bits = packer.bits | u128::from(packer.literal.unwrap_or(0)) << (32 * layout.words);
    Ok(Packed { bits, words: layout.words + u32::from(packer.literal.is_some()) })
}

struct Packer<'a> {
    bits: u128,
    literal: Option<u32>,
    /// How many SGPRs and literals it has met, repeats included.
    scalars: usize,
    /// Of the operands that may be AGPRs.
    kinds: Kinds,
    target: &'a Target,
}

impl Packer<'_> {
    #[inline(always)]
    fn def(&mut self, inst: &Inst, layout: &Layout, index: usize) -> Result<(), Illegal> {
        let size = inst.def_size(index, self.target);
        self.operand(inst.defs[index], size, layout.defs[index], Illegal::Result(index as u8))
    }

    #[inline(always)]
    fn src(&mut self, inst: &Inst, layout: &Layout, index: usize) -> Result<(), Illegal> {
        let error = Illegal::Source(index as u8);
        // An inline float would give a 16-bit integer operand the low half of its 32 bits, which nobody means.
        if matches!(inst.srcs[index], Operand::Inline(FIRST_FLOAT..))
            && inst.opcode.info().srcs[index] == OperandType::I16
            && !matches!(inst.opcode, Opcode::V_MOV_B16 | Opcode::V_CNDMASK_B16)
        {
            return Err(error);
        }
        self.operand(inst.srcs[index], inst.src_size(index, self.target), layout.srcs[index], error)
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand, size: u8, slot: Slot, error: Illegal) -> Result<(), Illegal> {
        if size == 0 || slot.accepts.is_empty() {
            return if matches!(operand, Operand::None) { Ok(()) } else { Err(error) };
        }
        let (kind, number) = match operand {
            Operand::Reg(reg) if slot.field.width != 0 || reg.index == Reg::VCC.index => {
                self.scalars += usize::from(reg.class() == Class::Sgpr);
                register(reg, size, self.target)
            }
            Operand::Inline(number @ (128..=208 | 240..=248)) => (Kinds::INLINE, number.into()),
            Operand::Literal(bits) => (self.literal(bits)?, LITERAL_MARK),
            Operand::DataDistance { .. } | Operand::Block(_) => (self.literal(0)?, LITERAL_MARK),
            Operand::None => (Kinds::NONE, slot.none),
            _ => return Err(error),
        };
        if slot.accepts.contains(Kinds::AGPR) {
            self.kinds |= kind;
        }
        self.bits |= slot.field.put(number >> slot.scale) | slot.scalar_flag.put((kind != Kinds::VGPR).into());
        if slot.accepts.intersects(kind) { Ok(()) } else { Err(error) }
    }

    #[inline(always)]
    fn literal(&mut self, bits: u32) -> Result<Kinds, Illegal> {
        self.scalars += 1;
        if *self.literal.get_or_insert(bits) == bits { Ok(Kinds::LITERAL) } else { Err(Illegal::Literals) }
    }
}

/// Its kind and its number in the encoding. No kind at all if the registers do not exist or are misaligned.
#[inline(always)]
fn register(reg: Reg, size: u8, target: &Target) -> (Kinds, u32) {
    let (first, end) = (reg.indices().start, reg.indices().end);
    let (kind, is_valid) = match first {
        256.. if end <= 512 => (Kinds::VGPR, size == 1 || first % 2 == 0 || !target.has(Features::CDNA2)),
        ..102 if end <= 102 => (Kinds::SGPR, is_aligned(reg)),
        106 => (Kinds::SGPR, size <= 2),
        _ => return rare_register(reg, size, target),
    };
    (if is_valid && reg.size == size { kind } else { Kinds::empty() }, reg.index.into())
}

#[inline(always)]
fn is_aligned(reg: Reg) -> bool {
    reg.index & if reg.size > 2 { 3 } else { u16::from(reg.size).wrapping_sub(1) } == 0
}

fn rare_register(reg: Reg, size: u8, target: &Target) -> (Kinds, u32) {
    let (generation, end) = (target.generation, reg.indices().end);
    let (kind, is_valid) = match reg.index {
        512.. => (Kinds::AGPR, end <= 768 && (size == 1 || reg.index.is_multiple_of(2))),
        ..=105 if generation.is_rdna() => (Kinds::SGPR, is_aligned(reg) && end <= 106),
        102 | 103 | 107 => (Kinds::SGPR, is_aligned(reg) && size <= 2),
        104 | 105 => (Kinds::SGPR, is_aligned(reg) && size <= 2 && target.has(Features::XNACK)),
        108..124 => (Kinds::SGPR, is_aligned(reg) && end <= 124 && generation != Generation::Gfx8),
        124 => (Kinds::M0, size == 1),
        125 => (Kinds::NULL, generation.is_rdna() && size <= 2),
        126 | 127 => (Kinds::EXEC, is_aligned(reg)),
        235..=238 => (Kinds::READ_ONLY, size <= 2 && generation != Generation::Gfx8),
        251 | 252 => (Kinds::READ_ONLY, size <= 2 && generation < Generation::Gfx11),
        253 => (Kinds::READ_ONLY, size <= 2),
        _ => (Kinds::empty(), false),
    };
    let number = if kind == Kinds::AGPR { reg.index - 256 } else { target.exchange_m0_and_null(reg.index) };
    (if is_valid && (reg.size == size || kind == Kinds::NULL) { kind } else { Kinds::empty() }, number.into())
}

impl Target {
    /// Turns a [`Reg`]'s index into its number in the encoding, and back.
    pub(crate) fn exchange_m0_and_null(&self, number: u16) -> u16 {
        number ^ u16::from(number | 1 == Reg::NULL.index && self.generation >= Generation::Gfx11)
    }
}

/// One bit makes all the data of a memory instruction AGPRs.
fn pack_accumulators(inst: &Inst, layout: &Layout, target: &Target) -> Result<u128, Illegal> {
    if inst.opcode.info().format.is_valu() {
        return Ok(0);
    }
    let is_vgpr = |operand| matches!(operand, Operand::Reg(Reg { index: 256..512, .. }));
    match [inst.defs[0], inst.srcs[1], inst.srcs[2]].into_iter().any(is_vgpr) || !target.has(Features::CDNA2) {
        true => Err(if inst.defs[0] == Operand::None { Illegal::Source(1) } else { Illegal::Result(0) }),
        false => Ok(layout.accumulator.put(1)),
    }
}

/// A scratch address is a VGPR or an SGPR. With architected scratch it may be both, and from gfx1030 neither.
fn pack_scratch_mode(inst: &Inst, target: &Target) -> Result<u128, Illegal> {
    let [has_vgpr, has_sgpr] = [0, 2].map(|index| inst.srcs[index] != Operand::None);
    if target.has(Features::ARCHITECTED_SCRATCH) {
        Ok(if has_vgpr { LAYOUTS[target.generation as usize].scratch_has_vgpr } else { 0 })
    } else if has_vgpr != has_sgpr {
        Ok(0)
    } else if !has_vgpr && target.generation == Generation::Gfx10 && !target.has(Features::RDNA1) {
        Ok(SCRATCH_WITHOUT_REGISTERS)
    } else {
        Err(Illegal::Source(0))
    }
}

#[inline(always)]
fn imm_range(inst: &Inst, width: u32, target: &Target) -> RangeInclusive<i32> {
    let info = inst.opcode.info();
    match info.format {
        Format::Sopk | Format::Sopp if info.has(Props::SIGNED_IMM) => i16::MIN.into()..=i16::MAX.into(),
        Format::Sopk | Format::Sopp | Format::Sopc | Format::Sop1 => 0..=(1 << width) - 1,
        // An offset into a buffer is unsigned.
        Format::Smem if info.srcs[0] == OperandType::Words4 => 0..=*target.offset_range(Format::Smem).end(),
        format => target.offset_range(format),
    }
}

#[inline(always)]
fn check_vector_operands(inst: &Inst, scalars: usize, target: &Target) -> Result<(), Illegal> {
    let info = inst.opcode.info();
    if scalars + usize::from(info.has(Props::READS_VCC | Props::READS_M0)) > 1 && overloads_constant_bus(inst, target) {
        return Err(Illegal::ConstantBus);
    }
    if info.srcs[2] == OperandType::Mask && !matches!(inst.srcs[2], Operand::Reg(reg) if reg.class() == Class::Sgpr) {
        return Err(Illegal::Source(2));
    }
    if info.has(Props::EARLY_CLOBBER) || info.defs[1] != OperandType::None || info.format == Format::Vop3p {
        check_rare_operands(inst, target)?;
    }
    Ok(())
}

fn check_rare_operands(inst: &Inst, target: &Target) -> Result<(), Illegal> {
    let overlaps =
        |source: &Operand| matches!((inst.defs[0], *source), (Operand::Reg(a), Operand::Reg(b)) if a.overlaps(b));
    match inst.opcode {
        Opcode::V_SWAP_B32 | Opcode::V_SWAP_B16 if inst.defs != [inst.srcs[1], inst.srcs[0]] => Err(Illegal::Source(1)),
        Opcode::V_ACCVGPR_WRITE_B32 if inst.srcs[0].class() == Some(Class::Sgpr) && !target.has(Features::CDNA2) => {
            Err(Illegal::Source(0))
        }
        _ if inst.opcode.info().has(Props::EARLY_CLOBBER) && inst.srcs.iter().any(overlaps) => Err(Illegal::Overlap),
        _ => Ok(()),
    }
}

fn overloads_constant_bus(inst: &Inst, target: &Target) -> bool {
    let info = inst.opcode.info();
    let [first, second, third, _] = inst.srcs;
    let implied = match () {
        () if info.has(Props::READS_VCC) => target.vcc().into(),
        () if info.has(Props::READS_M0) => Reg::M0.into(),
        () => Operand::None,
    };
    let is_lane_in_m0 = inst.opcode == Opcode::V_WRITELANE_B32 && second == Reg::M0.into();
    let sources = [first, if is_lane_in_m0 { Operand::None } else { second }, third, implied];
    // A literal that is read at two widths takes the bus twice.
    let repeats = |index: usize| {
        let is_as_wide =
            |other: usize| !sources[index].is_literal() || info.srcs[other].size() == info.srcs[index].size();
        (0..index).any(|other| sources[other] == sources[index] && is_as_wide(other))
    };
    let uses = (0..sources.len()).filter(|&index| sources[index].uses_constant_bus() && !repeats(index)).count();
    let is_wide_shift = matches!(inst.opcode, Opcode::V_LSHLREV_B64 | Opcode::V_LSHRREV_B64 | Opcode::V_ASHRREV_I64);
    uses > if is_wide_shift { 1 } else { target.constant_bus_limit() }
}

impl Operand {
    /// Whether it is a literal or a scalar register other than `null`.
    #[inline]
    pub fn uses_constant_bus(self) -> bool {
        match self {
            Self::Reg(reg) if reg.index == Reg::NULL.index => false,
            _ => self.is_literal() || self.class() == Some(Class::Sgpr),
        }
    }
}
