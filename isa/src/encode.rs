//! Instructions into bytes. What does not fit is an error, never cut short.

use std::ops::RangeInclusive;

use crate::constant::FIRST_FLOAT;
use crate::layout::{self, Kinds, LITERAL_MARK, Layout, Places, Slot};
use crate::{Class, Dpp, Form, Format, Inst, Modifiers, Opcode, Operand, OperandType, Props, Reg, Sdwa, Select};
use crate::{Switches, Target};

/// Why an instruction has no encoding. Operands are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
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
    let (bits, long) = pack(inst, target)?;
    code.extend_from_slice(&bits.to_le_bytes());
    code.truncate(code.len() - if long { 0 } else { 4 });
    Ok(())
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
        if self.has_temps() {
            inst.fit_form(target);
        }
        pack(&inst, target).map(drop)
    }
}

/// The bits, and whether they fill two words.
pub(crate) fn pack(inst: &Inst, target: &Target) -> Result<(u64, bool), Illegal> {
    let packed = inst.with_layout(
        #[inline(always)]
        |layout| pack_as(inst, layout, target),
    );
    packed.unwrap_or(Err(Illegal::Form))
}

#[inline(always)]
fn pack_as(inst: &Inst, layout: &Layout, target: &Target) -> Result<(u64, bool), Illegal> {
    let info = inst.opcode.info();
    let base = if matches!(inst.form, Form::Vop3) { layout::vop3_base(info.format) } else { 0 };
    let mut packer = Packer { bits: layout.fixed, literal: None, scalars: 0 };
    packer.bits |= layout.opcode.put((info.code(target.generation) + base).into());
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
        packer.bits |= pack_modifiers(inst, layout).ok_or(Illegal::Modifier)?;
    }
    match inst.form {
        Form::Sdwa(sdwa) => packer.bits |= pack_sdwa(inst, sdwa).ok_or(Illegal::Modifier)?,
        Form::Dpp(dpp) => packer.bits |= pack_dpp(dpp).ok_or(Illegal::Modifier)?,
        Form::Plain | Form::Vop3 => {}
    }
    if info.format.is_valu() {
        check_vector_operands(inst, packer.scalars, target)?;
    }
    Ok(match packer.literal {
        Some(literal) => (packer.bits | u64::from(literal) << 32, true),
        None => (packer.bits, layout.long),
    })
}

struct Packer {
    bits: u64,
    literal: Option<u32>,
    /// How many SGPRs and literals it has met, repeats included.
    scalars: usize,
}

impl Packer {
    #[inline(always)]
    fn def(&mut self, inst: &Inst, layout: &Layout, index: usize) -> Result<(), Illegal> {
        self.operand(inst.defs[index], inst.def_size(index), layout.defs[index], Illegal::Result(index as u8))
    }

    #[inline(always)]
    fn src(&mut self, inst: &Inst, layout: &Layout, index: usize) -> Result<(), Illegal> {
        let error = Illegal::Source(index as u8);
        // An inline float would give a 16-bit integer operand the low half of its 32 bits, which nobody means.
        if matches!(inst.srcs[index], Operand::Inline(FIRST_FLOAT..))
            && inst.opcode.info().srcs[index] == OperandType::I16
        {
            return Err(error);
        }
        self.operand(inst.srcs[index], inst.src_size(index), layout.srcs[index], error)
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand, size: u8, slot: Slot, error: Illegal) -> Result<(), Illegal> {
        if size == 0 || slot.accepts.is_empty() {
            return if matches!(operand, Operand::None) { Ok(()) } else { Err(error) };
        }
        let (kind, number) = match operand {
            Operand::Reg(reg) if reg.size == size && (slot.field.width != 0 || reg == Reg::VCC) => {
                self.scalars += usize::from(reg.class() == Class::Sgpr);
                (register_kind(reg), reg.index.into())
            }
            Operand::Inline(number @ (128..=208 | 240..=248)) => (Kinds::INLINE, number.into()),
            Operand::Literal(bits) => (self.literal(bits)?, LITERAL_MARK),
            Operand::DataDistance { .. } | Operand::Block(_) => (self.literal(0)?, LITERAL_MARK),
            Operand::None => (Kinds::NONE, slot.none),
            _ => return Err(error),
        };
        self.bits |= slot.field.put(number >> slot.scale) | slot.scalar_flag.put((kind != Kinds::VGPR).into());
        if slot.accepts.intersects(kind) { Ok(()) } else { Err(error) }
    }

    #[inline(always)]
    fn literal(&mut self, bits: u32) -> Result<Kinds, Illegal> {
        self.scalars += 1;
        if *self.literal.get_or_insert(bits) == bits { Ok(Kinds::LITERAL) } else { Err(Illegal::Literals) }
    }
}

/// No kind at all if the registers do not exist or are misaligned.
#[inline(always)]
fn register_kind(reg: Reg) -> Kinds {
    let (first, end) = (reg.indices().start, reg.indices().end);
    let is_aligned = first & if reg.size > 2 { 3 } else { usize::from(reg.size) - 1 } == 0;
    let (kind, is_valid) = match first {
        256.. => (Kinds::VGPR, end <= 512),
        0..102 => (Kinds::SGPR, is_aligned && end <= 102),
        102..108 => (Kinds::SGPR, is_aligned && reg.size <= 2),
        108..124 => (Kinds::SGPR, is_aligned && end <= 124),
        124 => (Kinds::M0, reg.size == 1),
        126 | 127 => (Kinds::EXEC, is_aligned),
        235..=238 | 251..=253 => (Kinds::READ_ONLY, reg.size <= 2),
        _ => (Kinds::empty(), false),
    };
    if is_valid { kind } else { Kinds::empty() }
}

#[inline(always)]
fn imm_range(inst: &Inst, width: u32, target: &Target) -> RangeInclusive<i32> {
    let info = inst.opcode.info();
    match info.format {
        Format::Sopk | Format::Sopp if info.has(Props::SIGNED_IMM) => i16::MIN.into()..=i16::MAX.into(),
        Format::Sopk | Format::Sopp | Format::Sopc => 0..=(1 << width) - 1,
        // An offset into a buffer is unsigned.
        Format::Smem if info.srcs[0] == OperandType::Words4 => 0..=*target.offset_range(Format::Smem).end(),
        format => target.offset_range(format),
    }
}

#[inline(always)]
fn check_vector_operands(inst: &Inst, scalars: usize, target: &Target) -> Result<(), Illegal> {
    let info = inst.opcode.info();
    let limit = target.constant_bus_limit();
    if scalars + usize::from(info.has(Props::READS_VCC)) > limit && constant_bus_uses(inst) > limit {
        return Err(Illegal::ConstantBus);
    }
    if info.srcs[2] == OperandType::Mask && !matches!(inst.srcs[2], Operand::Reg(reg) if reg.class() == Class::Sgpr) {
        return Err(Illegal::Source(2));
    }
    if inst.opcode == Opcode::V_SWAP_B32 && inst.defs != [inst.srcs[1], inst.srcs[0]] {
        return Err(Illegal::Source(1));
    }
    let overlaps = |source| matches!((inst.defs[0], source), (Operand::Reg(a), Operand::Reg(b)) if a.overlaps(b));
    if info.has(Props::EARLY_CLOBBER) && inst.srcs.into_iter().any(overlaps) {
        return Err(Illegal::Overlap);
    }
    Ok(())
}

fn constant_bus_uses(inst: &Inst) -> usize {
    let [first, second, third, _] = inst.srcs;
    let implied = if inst.opcode.info().has(Props::READS_VCC) { Reg::VCC.into() } else { Operand::None };
    let is_lane_in_m0 = inst.opcode == Opcode::V_WRITELANE_B32 && second == Reg::M0.into();
    let sources = [first, if is_lane_in_m0 { Operand::None } else { second }, third, implied];
    let uses_bus = |source: Operand| source.is_literal() || source.class() == Some(Class::Sgpr);
    (0..sources.len()).filter(|&index| uses_bus(sources[index]) && !sources[..index].contains(&sources[index])).count()
}

/// Fails if a set bit has no place.
fn scatter(mask: u8, places: Places) -> Option<u64> {
    let (mut rest, mut bits) = (mask, 0);
    while rest != 0 {
        bits |= 1 << places.get(rest.trailing_zeros() as usize).filter(|&&place| place != 0)?;
        rest &= rest - 1;
    }
    Some(bits)
}

fn pack_modifiers(inst: &Inst, layout: &Layout) -> Option<u64> {
    let info = inst.opcode.info();
    let is_sdwa = matches!(inst.form, Form::Sdwa(_));
    let sources = (1 << inst.opcode.source_count()) - 1;
    let modifiers = Modifiers { op_sel_hi: inst.modifiers.op_sel_hi & (sources | !0b111), ..inst.modifiers };
    let selectable = if info.has(Props::OP_SEL) || info.format == Format::Vop3p { sources | 0b1000 } else { 0 };
    let is_accepted = (modifiers.neg | modifiers.abs) & !inst.opcode.modifiable_sources() == 0
        && modifiers.op_sel & !selectable == 0
        && (modifiers.omod == 0 || (info.has(Props::OMOD) && (!is_sdwa || info.defs[0].is_float())))
        && (!inst.has(Switches::CLAMP) || info.has(Props::CLAMP) || is_sdwa);
    let mut masks = modifiers.masks().into_iter().zip(layout.modifiers);
    masks.try_fold(0, |bits, (mask, places)| Some(bits | scatter(mask, places)?)).filter(|_| is_accepted)
}

fn pack_sdwa(inst: &Inst, sdwa: Sdwa) -> Option<u64> {
    let source_count = inst.opcode.source_count().min(2);
    let extensible = ((1 << source_count) - 1) & !inst.opcode.modifiable_sources();
    let mut bits = scatter(sdwa.sext, layout::SDWA_SIGN_EXTENSIONS)?;
    for (field, select) in layout::SDWA_SELECTS.into_iter().zip(sdwa.srcs).take(source_count) {
        bits |= field.put(select as u32);
    }
    let is_compare = inst.opcode.info().format == Format::Vopc;
    if !is_compare {
        bits |= layout::SDWA_RESULT.put(sdwa.dst as u32) | layout::SDWA_UNUSED.put(sdwa.dst_unused.into());
    }
    (sdwa.sext & !extensible == 0 && sdwa.dst_unused <= 2 && (!is_compare || sdwa.dst == Select::Dword)).then_some(bits)
}

fn pack_dpp(dpp: Dpp) -> Option<u64> {
    let bits = layout::DPP_CONTROL.put(dpp.control.into())
        | layout::DPP_BOUND_CONTROL.put(dpp.bound_control.into())
        | layout::DPP_BANK_MASK.put(dpp.bank_mask.into())
        | layout::DPP_ROW_MASK.put(dpp.row_mask.into());
    let is_known = dpp.control <= 0xff || crate::syntax::dpp_controls().any(|(control, ..)| control == dpp.control);
    (is_known && dpp.bank_mask | dpp.row_mask < 16).then_some(bits)
}
