//! Instructions into bytes. What does not fit is an error, never cut short.

mod modifiers;
mod registers;
mod vector;

use std::hint::cold_path;
use std::ops::RangeInclusive;

use crate::constant::FIRST_FLOAT;
use crate::layout::alu::{LITERAL_MARK, VOP3, vop3_base};
use crate::layout::{Kinds, Layout, Rules, Slot};
use crate::{Class, Form, Format, Generation, Inst, Opcode, Operand, OperandType, Props, Reg, Target};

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
    let is_vop3 = layout.opcode.width == VOP3.opcode.width;
    let base = if is_vop3 { vop3_base(target.format_of(inst.opcode), generation) } else { 0 };
    let fixed = layout.fixed ^ u128::from(if generation.is_rdna() { layout.rdna_flips } else { 0 });
    let sizes = &info.sizes[usize::from(target.wave_size == 64)];
    let is_vector = matches!(layout.rules, Rules::Vector | Rules::Compare);
    let mut packer = Packer { sizes, bits: fixed, literal: None, scalars: 0, kinds: Kinds::empty(), target };
    packer.bits |= layout.opcode.put((info.code(generation) + base).into());
    packer.def(inst, layout, 0)?;
    packer.def(inst, layout, 1)?;
    packer.scalars = 0;
    if !(layout.srcs[0].accepts.is_empty() && info.has(Props::BRANCH) && matches!(inst.srcs[0], Operand::Block(_))) {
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
        packer.bits |= u128::from(modifiers::pack_modifiers(inst, layout, target).ok_or(Illegal::Modifier)?);
    }
    // Only SDWA and DPP narrow the first source.
    if layout.srcs[0].field.width == 8 && is_vector {
        let extension = match inst.form {
            Form::Sdwa(sdwa) => modifiers::pack_sdwa(inst, sdwa, target),
            form => modifiers::pack_dpp(form, layout, target),
        };
        packer.bits |= extension.ok_or(Illegal::Modifier)?;
    }
    if packer.kinds.contains(Kinds::AGPR) {
        packer.bits |= registers::pack_accumulators(inst, layout, target)?;
    }
    if layout.srcs[0].accepts.contains(Kinds::NONE) {
        packer.bits |= registers::pack_scratch_mode(inst, target)?;
    }
    if is_vector && !is_vop3 && info.has(Props::HALVES) && generation >= Generation::Gfx11 {
        packer.bits |= u128::from(modifiers::pack_halves(inst, layout)?);
    }
    if packer.literal.is_some() && layout.words > 1 && !generation.is_rdna() {
        return Err(Illegal::Source(inst.srcs.iter().take_while(|source| !source.is_literal()).count() as u8));
    }
    if is_vector {
        vector::check_vector_operands(inst, packer.scalars, target)?;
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
    sizes: &'a [u8; 6],
    target: &'a Target,
}

impl Packer<'_> {
    #[inline(always)]
    fn def(&mut self, inst: &Inst, layout: &Layout, index: usize) -> Result<(), Illegal> {
        let varies = index == 0 && matches!(layout.rules, Rules::Compare | Rules::Memory);
        let size = if varies { inst.def_size(index, self.target) } else { self.sizes[index] };
        self.operand(inst.defs[index], size, layout.defs[index], Illegal::Result(index as u8))
    }

    #[inline(always)]
    fn src(&mut self, inst: &Inst, layout: &Layout, index: usize) -> Result<(), Illegal> {
        let error = Illegal::Source(index as u8);
        // An inline float would give a 16-bit integer operand the low half of its 32 bits, which nobody means.
        if matches!(layout.rules, Rules::Vector | Rules::Compare)
            && matches!(inst.srcs[index], Operand::Inline(FIRST_FLOAT..))
            && inst.opcode.info().srcs[index] == OperandType::I16
            && !matches!(inst.opcode, Opcode::V_MOV_B16 | Opcode::V_CNDMASK_B16)
        {
            return Err(error);
        }
        let varies = index == 0 && layout.rules == Rules::Memory;
        let size = if varies { inst.src_size(index, self.target) } else { self.sizes[2 + index] };
        self.operand(inst.srcs[index], size, layout.srcs[index], error)
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand, size: u8, slot: Slot, error: Illegal) -> Result<(), Illegal> {
        if size == 0 || slot.accepts.is_empty() {
            return if matches!(operand, Operand::None) {
                Ok(())
            } else {
                cold_path();
                Err(error)
            };
        }
        let (kind, number) = match operand {
            // The most common by far, with the fewest rules.
            Operand::Reg(Reg { index: index @ 256..512, size: 1 })
                if size == 1 && slot.accepts.contains(Kinds::VGPR) =>
            {
                self.bits |= slot.field.put(index.into());
                return Ok(());
            }
            Operand::Reg(reg) if slot.field.width != 0 || reg.index == Reg::VCC.index => {
                self.scalars += usize::from(reg.class() == Class::Sgpr);
                registers::register(reg, size, self.target)
            }
            Operand::Inline(number @ (128..=208 | 240..=248)) => (Kinds::INLINE, number.into()),
            Operand::Literal(bits) => (self.literal(bits)?, LITERAL_MARK),
            Operand::DataDistance { .. } | Operand::Block(_) => (self.literal(0)?, LITERAL_MARK),
            Operand::None => (Kinds::NONE, slot.none),
            _ => {
                cold_path();
                return Err(error);
            }
        };
        if slot.accepts.contains(Kinds::AGPR) {
            self.kinds |= kind;
        }
        self.bits |= slot.field.put(number >> slot.scale) | slot.scalar_flag.put((kind != Kinds::VGPR).into());
        if slot.accepts.intersects(kind) {
            Ok(())
        } else {
            cold_path();
            Err(error)
        }
    }

    #[inline(always)]
    fn literal(&mut self, bits: u32) -> Result<Kinds, Illegal> {
        self.scalars += 1;
        if *self.literal.get_or_insert(bits) == bits { Ok(Kinds::LITERAL) } else { Err(Illegal::Literals) }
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
