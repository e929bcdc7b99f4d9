//! Bytes into instructions.

use std::fmt;

use crate::layout::alu::{self, DPP_MARK, DPP8_INACTIVE_MARK, DPP8_MARK, LITERAL_MARK, SDWA_MARK};
use crate::layout::memory::{self, LAYOUTS};
use crate::layout::{Field, Kinds, Layout, Places, Slot};
use crate::{Dpp, Dpp8, Dual, Features, Form, Format, Generation, Illegal, Inst, Modifiers, Opcode, Operand, Props};
use crate::{Reg, Sdwa, Select, Switches, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends in the middle of an instruction")]
    Truncated,
    #[error("the instruction that starts with {word:#010x} is unknown or not supported")]
    Unsupported { word: u32 },
    #[error("`{}` is illegal: {reason}", opcode.mnemonic())]
    Illegal { opcode: Opcode, reason: Illegal },
}

/// What a wave issues at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Issue {
    Single(Inst),
    Dual(Dual),
}

impl Issue {
    pub fn insts(&self) -> &[Inst] {
        match self {
            Self::Single(inst) => std::slice::from_ref(inst),
            Self::Dual(dual) => dual.halves(),
        }
    }

    pub fn display(&self, target: &Target) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Single(inst) => write!(f, "{}", inst.display(target)),
            Self::Dual(dual) => write!(f, "{}", dual.display(target)),
        })
    }
}

/// What stands at the start of `bytes`, and its length. It passes [`Inst::check`].
pub fn decode(bytes: &[u8], target: &Target) -> Result<(Issue, usize), DecodeError> {
    let (mut padded, present) = ([0; 16], bytes.len().min(12));
    padded[..present].copy_from_slice(&bytes[..present]);
    let bits = u128::from_le_bytes(padded);
    let within = |length: usize| if length <= bytes.len() { Ok(length) } else { Err(DecodeError::Truncated) };
    within(4)?;
    if let Some(dual) = Dual::decode(bits, target) {
        return dual.and_then(|dual| Ok((Issue::Dual(dual), within(dual.byte_count())?)));
    }
    let filled = outline(bits, target).and_then(|inst| fill(inst, bits, target));
    let (inst, words) = filled.ok_or(DecodeError::Unsupported { word: bits as u32 })?;
    let length = within(4 * words as usize)?;
    crate::encode::pack(&inst, target).map_err(|reason| DecodeError::Illegal { opcode: inst.opcode, reason })?;
    Ok((Issue::Single(inst), length))
}

/// VOP3 has the most opcodes. No other format has more than 256.
const VOP3_CODES: usize = 1024;
const FORMAT_COUNT: usize = Format::Mubuf as usize + 1;
type Lookup = [Option<Opcode>; VOP3_CODES + 256 * FORMAT_COUNT];

const fn lookup_index(format: Format, code: u16) -> usize {
    code as usize + if matches!(format, Format::Vop3) { 0 } else { VOP3_CODES + 256 * format as usize }
}

/// Where an opcode is found in its own encoding, and in VOP3 if that is another.
const fn lookup_indices(opcode: Opcode, generation: Generation) -> [usize; 2] {
    let (format, code) = (opcode.info().formats[generation as usize], opcode.info().code(generation));
    let own = lookup_index(format, code);
    [own, if format.has_forms() { lookup_index(Format::Vop3, alu::vop3_base(format, generation) + code) } else { own }]
}

static OPCODES: [Lookup; Generation::ALL.len()] = {
    let mut lookups = [[None; _]; _];
    let mut rest = Opcode::ALL;
    while let [opcode, later @ ..] = rest {
        let mut targets = Target::ALL;
        while let [target, others @ ..] = targets {
            if target.has_opcode(*opcode) {
                let [own, long] = lookup_indices(*opcode, target.generation);
                lookups[target.generation as usize][own] = Some(*opcode);
                lookups[target.generation as usize][long] = Some(*opcode);
            }
            targets = others;
        }
        rest = later;
    }
    lookups
};

fn look_up(format: Format, code: u32, target: &Target) -> Option<Opcode> {
    let index = lookup_index(format, code as u16);
    let fits =
        |&opcode: &Opcode| target.has_opcode(opcode) && lookup_indices(opcode, target.generation).contains(&index);
    // A few numbers mean different things on the processors of one generation.
    Some(OPCODES[target.generation as usize][index]?).filter(fits).or_else(|| Opcode::ALL.iter().copied().find(fits))
}

/// The format, and where it keeps the opcode.
fn format_of(bits: u128, generation: Generation) -> Option<(Format, Field)> {
    let memory = &LAYOUTS[generation as usize];
    let starts = |layout: &Layout, width: u32| {
        let fixed = layout.fixed as u32 ^ if generation.is_rdna() { layout.rdna_flips } else { 0 };
        (bits as u32 ^ fixed) >> (32 - width) == 0
    };
    let segment = [Format::Flat, Format::Scratch, Format::Global].get(memory.segment.get(bits) as usize);
    // Each with the width of its prefix, and before any whose prefix is part of its own.
    let formats = [
        (Format::Vop1, &alu::VOP1, 7),
        (Format::Vopc, &alu::VOPC, 7),
        (Format::Vop2, &alu::VOP2, 1),
        (Format::Sop1, &alu::SOP1, 9),
        (Format::Sopc, &alu::SOPC, 9),
        (Format::Sopp, &alu::SOPP, 9),
        (Format::Sopk, &alu::SOPK, 4),
        (Format::Sop2, &alu::SOP2, 2),
        (Format::Vop3p, &alu::VOP3P, 9),
        (Format::Vop3, &alu::VOP3, 6),
        (Format::Smem, &memory.smem, 6),
        (Format::Ds, &memory.ds, 6),
        (Format::Mubuf, &memory.mubuf, 6),
    ];
    match formats.into_iter().find(|&(_, layout, width)| starts(layout, width)) {
        Some((format, layout, _)) => Some((format, layout.opcode)),
        None => Some((*segment.filter(|_| starts(&memory.flat, 6))?, memory.flat.opcode)),
    }
}

/// The opcode and the form, with stand-ins for whatever else picks the layout.
fn outline(bits: u128, target: &Target) -> Option<Inst> {
    let (format, code) = format_of(bits, target.generation)?;
    let opcode = look_up(format, code.get(bits), target)?;
    let mut inst = Inst::new(opcode, &[], &[]);
    let after_first = if format == Format::Vop3 { bits >> 32 } else { bits };
    let has_marks = format.has_forms() || (format == Format::Vop3 && target.generation >= Generation::Gfx11);
    match (format, after_first as u32 & 0x1ff) {
        (_, SDWA_MARK) if format.has_forms() => inst.form = Form::Sdwa(sdwa(opcode, bits)?),
        (_, DPP_MARK) if has_marks => inst.form = Form::Dpp(dpp(after_first >> 32, target)),
        (_, mark @ (DPP8_MARK | DPP8_INACTIVE_MARK)) if has_marks => {
            inst.form = Form::Dpp8(Dpp8::new(alu::DPP8_LANES.get(after_first >> 32), mark == DPP8_INACTIVE_MARK));
        }
        (Format::Vop3, _) if target.format_of(opcode).has_forms() => inst.form = Form::Vop3,
        (Format::Smem, _) if !target.generation.is_rdna() => {
            match (bits & memory::SMEM_HAS_IMMEDIATE != 0, bits & memory::SMEM_HAS_BOTH != 0) {
                (true, false) => {}
                (false, true) => return None,
                (_, both) => (inst.srcs[1], inst.imm) = (Reg::M0.into(), both.into()),
            }
        }
        _ => {}
    }
    if format == Format::Vopc && bits & alu::SDWA_HAS_SGPRS == 0 {
        inst.defs[0] = target.vcc().into();
    }
    Some(inst)
}

fn sdwa(opcode: Opcode, bits: u128) -> Option<Sdwa> {
    let select = |field: Field| Select::ALL.get(field.get(bits) as usize).copied();
    let [first, second] = alu::SDWA_SELECTS;
    let is_compare = opcode.info().format == Format::Vopc;
    Some(Sdwa {
        dst: if is_compare { Select::Dword } else { select(alu::SDWA_RESULT)? },
        dst_unused: if is_compare { 0 } else { alu::SDWA_UNUSED.get(bits) as u8 },
        srcs: [select(first)?, if opcode.source_count() > 1 { select(second)? } else { Select::Dword }],
        sext: gather(bits, alu::SDWA_SIGN_EXTENSIONS),
    })
}

fn dpp(word: u128, target: &Target) -> Dpp {
    Dpp {
        control: alu::DPP_CONTROL.get(word) as u16,
        row_mask: alu::DPP_ROW_MASK.get(word) as u8,
        bank_mask: alu::DPP_BANK_MASK.get(word) as u8,
        bound_control: alu::DPP_BOUND_CONTROL.get(word) != 0,
        fetch_inactive: alu::DPP_FETCH_INACTIVE.get(word) != 0 && target.generation.is_rdna(),
    }
}

/// Completes an outline. Also gives the number of words.
pub(crate) fn fill(mut inst: Inst, bits: u128, target: &Target) -> Option<(Inst, u32)> {
    let info = inst.opcode.info();
    let layout = match inst.form {
        // The short encodings have their top bit clear.
        Form::Dpp(_) | Form::Dpp8(_) => inst.dpp_layout(target, bits >> 31 & 1 != 0),
        _ => inst.with_layout(target, |layout| layout),
    };
    let layout = layout.filter(|layout| bits & layout.unsupported == 0)?;
    let [neg, abs, op_sel, op_sel_hi, omod, switches] = layout.modifiers.map(|places| gather(bits, places));
    // Its third source is its result, whatever the bit for that says.
    let op_sel = if inst.opcode == Opcode::V_FMAC_F16 { op_sel & !4 } else { op_sel };
    inst.modifiers = Modifiers { neg, abs, op_sel, op_sel_hi, omod, switches: Switches::from_bits_retain(switches) };
    let is_signed = info.has(Props::SIGNED_IMM) || *target.offset_range(info.format).start() < 0;
    inst.imm =
        if is_signed && layout.imm.width != 0 { layout.imm.get_signed(bits) } else { layout.imm.get(bits) as i32 };
    let read = |slot, size| operand(bits, slot, size, layout, target);
    inst.defs = std::array::from_fn(|index| read(layout.defs[index], inst.def_size(index, target)));
    // Backward, because the size of an address depends on the scalar base after it.
    for index in (0..inst.srcs.len()).rev() {
        inst.srcs[index] = read(layout.srcs[index], inst.src_size(index, target));
    }
    if info.format == Format::Scratch {
        settle_scratch_address(&mut inst, bits, target)?;
    }
    if info.has(Props::HALVES) && target.generation >= Generation::Gfx11 && layout.modifiers[2][0] == 0 {
        split_halves(&mut inst);
    }
    Some((inst, layout.words + u32::from(inst.srcs.iter().any(|source| source.is_literal()))))
}

fn settle_scratch_address(inst: &mut Inst, bits: u128, target: &Target) -> Option<()> {
    let is_flagged = bits & LAYOUTS[target.generation as usize].scratch_has_vgpr != 0;
    let has_vgpr = match target.has(Features::ARCHITECTED_SCRATCH) {
        true => is_flagged,
        false if is_flagged => return None,
        false => inst.srcs[2] == Operand::None,
    };
    if target.generation == Generation::Gfx10 && !bits & memory::SCRATCH_WITHOUT_REGISTERS == 0 {
        inst.srcs[2] = Operand::None;
    }
    if !has_vgpr {
        inst.srcs[0] = Operand::None;
    }
    Some(())
}

/// Moves the top bit of each 16-bit operand's VGPR number to `op_sel`.
fn split_halves(inst: &mut Inst) {
    let halves = inst.opcode.halves();
    for (bit, operand) in inst.srcs[..3].iter_mut().chain(&mut inst.defs[..1]).enumerate() {
        if let (Operand::Reg(Reg { index: index @ 384.., .. }), 1) = (operand, halves >> bit & 1) {
            *index -= 128;
            inst.modifiers.op_sel |= 1 << bit;
        }
    }
    if inst.opcode == Opcode::V_SWAP_B16 {
        (inst.defs[1], inst.srcs[1]) = (inst.srcs[0], inst.defs[0]);
    }
}

fn gather(bits: u128, places: Places) -> u8 {
    places.iter().rev().fold(0, |mask, &place| mask << 1 | u8::from(place != 0 && bits >> place & 1 != 0))
}

fn operand(bits: u128, slot: Slot, size: u8, layout: &Layout, target: &Target) -> Operand {
    let number = slot.field.get(bits) << slot.scale;
    let literal = Operand::Literal((bits >> (32 * layout.words)) as u32);
    let takes_vgpr = slot.accepts.contains(Kinds::VGPR);
    if size == 0 || (slot.accepts.contains(Kinds::NONE) && !takes_vgpr && number == slot.none) {
        Operand::None
    } else if slot.field.width == 0 {
        if slot.accepts == Kinds::LITERAL { literal } else { target.vcc().into() }
    } else if slot.accepts.contains(Kinds::AGPR) && (!takes_vgpr || layout.accumulator.get(bits) != 0) {
        Reg::agpr(number as u16 & 255, size).into()
    } else if takes_vgpr && slot.field.width == 8 && slot.scalar_flag.get(bits) == 0 {
        Reg::vgpr(number as u16, size).into()
    } else {
        match target.exchange_m0_and_null(number as u16) {
            128..=208 | 240..=248 => Operand::Inline(number as u8),
            _ if number == LITERAL_MARK => literal,
            index if index == Reg::NULL.index => Reg::NULL.into(),
            index => Reg { index, size }.into(),
        }
    }
}
