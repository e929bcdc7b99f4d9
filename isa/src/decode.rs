//! Bytes into instructions.

use crate::layout::{self, DPP_MARK, Kinds, LITERAL_MARK, Layout, Places, SDWA_MARK, Slot};
use crate::{Dpp, Form, Format, Generation, Illegal, Inst, Modifiers, Opcode, Operand, Props, Reg, Sdwa, Select};
use crate::{Switches, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends in the middle of an instruction")]
    Truncated,
    #[error("the instruction that starts with {word:#010x} is unknown or not supported")]
    Unsupported { word: u32 },
    #[error("`{}` is illegal: {reason}", opcode.info().mnemonic)]
    Illegal { opcode: Opcode, reason: Illegal },
}

/// The instruction at the start of `bytes`, and its length. It passes [`Inst::check`].
pub fn decode(bytes: &[u8], target: &Target) -> Result<(Inst, usize), DecodeError> {
    let word = |index: usize| bytes.get(4 * index..)?.first_chunk().copied().map(u32::from_le_bytes);
    let first = word(0).ok_or(DecodeError::Truncated)?;
    let bits = u64::from(first) | u64::from(word(1).unwrap_or(0)) << 32;
    let unsupported = DecodeError::Unsupported { word: first };
    let mut inst = outline(bits, target.generation).ok_or(unsupported)?;
    let layout = inst.with_layout(|layout| layout).filter(|layout| bits & layout.unsupported == 0);
    fill(&mut inst, layout.ok_or(unsupported)?, bits);
    if inst.byte_count() > bytes.len() {
        return Err(DecodeError::Truncated);
    }
    crate::encode::pack(&inst, target).map_err(|reason| DecodeError::Illegal { opcode: inst.opcode, reason })?;
    Ok((inst, inst.byte_count()))
}

/// VOP3 has the most opcodes. No other format has more than 256.
const VOP3_CODES: usize = 1024;
const FORMAT_COUNT: usize = Format::Mubuf as usize + 1;
type Lookup = [Option<Opcode>; VOP3_CODES + 256 * FORMAT_COUNT];

const fn lookup_index(format: Format, code: u16) -> usize {
    code as usize + if matches!(format, Format::Vop3) { 0 } else { VOP3_CODES + 256 * format as usize }
}

static OPCODES: [Lookup; Generation::ALL.len()] = [build_lookup(Generation::Gfx9); _];

const fn build_lookup(generation: Generation) -> Lookup {
    let mut lookup: Lookup = [None; _];
    let mut rest = Opcode::ALL;
    while let [opcode, later @ ..] = rest {
        let info = opcode.info();
        lookup[lookup_index(info.format, info.code(generation))] = Some(*opcode);
        if info.format.has_forms() {
            lookup[lookup_index(Format::Vop3, layout::vop3_base(info.format) + info.code(generation))] = Some(*opcode);
        }
        rest = later;
    }
    lookup
}

fn format_of(bits: u64) -> Option<(Format, &'static Layout)> {
    Some(match bits as u32 >> 23 {
        0x000..0x0f8 => (Format::Vop2, &layout::VOP2),
        0x0f8..0x0fc => (Format::Vopc, &layout::VOPC),
        0x0fc..0x100 => (Format::Vop1, &layout::VOP1),
        0x100..0x160 => (Format::Sop2, &layout::SOP2),
        0x160..0x17d => (Format::Sopk, &layout::SOPK),
        0x17d => (Format::Sop1, &layout::SOP1),
        0x17e => (Format::Sopc, &layout::SOPC),
        0x17f => (Format::Sopp, &layout::SOPP),
        0x180..0x188 => (Format::Smem, &layout::SMEM_BARE),
        0x1a0..0x1a7 => (Format::Vop3, &layout::VOP3),
        0x1a7 => (Format::Vop3p, &layout::VOP3P),
        0x1b0..0x1b8 => (Format::Ds, &layout::DS),
        0x1b8..0x1c0 if layout::FLAT_SEGMENT.get(bits) == 0 => (Format::Flat, &layout::FLAT),
        0x1b8..0x1c0 if layout::FLAT_SEGMENT.get(bits) == 2 => (Format::Global, &layout::GLOBAL),
        0x1c0..0x1c8 => (Format::Mubuf, &layout::MUBUF_BARE),
        _ => return None,
    })
}

/// The opcode and the form, with stand-ins for whatever else picks the layout.
fn outline(bits: u64, generation: Generation) -> Option<Inst> {
    let (format, layout) = format_of(bits)?;
    let opcode = OPCODES[generation as usize][lookup_index(format, layout.opcode.get(bits) as u16)]?;
    let mut inst = Inst::new(opcode, &[], &[]);
    match (format, bits as u32 & 0x1ff) {
        (Format::Vop3, _) if opcode.info().format.has_forms() => inst.form = Form::Vop3,
        (_, SDWA_MARK) if format.has_forms() => inst.form = Form::Sdwa(sdwa(opcode, bits)?),
        (_, DPP_MARK) if format.has_forms() => inst.form = Form::Dpp(dpp(bits)),
        (Format::Smem, _) => match (bits & layout::SMEM_HAS_IMMEDIATE != 0, bits & layout::SMEM_HAS_BOTH != 0) {
            (true, false) => {}
            (false, true) => return None,
            (_, both) => (inst.srcs[1], inst.imm) = (Reg::M0.into(), both.into()),
        },
        _ => {}
    }
    if format == Format::Vopc && bits & layout::SDWA_HAS_SGPRS == 0 {
        inst.defs[0] = Reg::VCC.into();
    }
    Some(inst)
}

fn sdwa(opcode: Opcode, bits: u64) -> Option<Sdwa> {
    let select = |field: layout::Field| Select::ALL.get(field.get(bits) as usize).copied();
    let [first, second] = layout::SDWA_SELECTS;
    let is_compare = opcode.info().format == Format::Vopc;
    Some(Sdwa {
        dst: if is_compare { Select::Dword } else { select(layout::SDWA_RESULT)? },
        dst_unused: if is_compare { 0 } else { layout::SDWA_UNUSED.get(bits) as u8 },
        srcs: [select(first)?, if opcode.source_count() > 1 { select(second)? } else { Select::Dword }],
        sext: gather(bits, layout::SDWA_SIGN_EXTENSIONS),
    })
}

fn dpp(bits: u64) -> Dpp {
    Dpp {
        control: layout::DPP_CONTROL.get(bits) as u16,
        row_mask: layout::DPP_ROW_MASK.get(bits) as u8,
        bank_mask: layout::DPP_BANK_MASK.get(bits) as u8,
        bound_control: layout::DPP_BOUND_CONTROL.get(bits) != 0,
    }
}

fn fill(inst: &mut Inst, layout: &Layout, bits: u64) {
    let info = inst.opcode.info();
    let [neg, abs, op_sel, op_sel_hi, omod, switches] = layout.modifiers.map(|places| gather(bits, places));
    inst.modifiers = Modifiers { neg, abs, op_sel, op_sel_hi, omod, switches: Switches::from_bits_retain(switches) };
    let is_signed = info.has(Props::SIGNED_IMM) || matches!(info.format, Format::Smem | Format::Global);
    inst.imm =
        if is_signed && layout.imm.width != 0 { layout.imm.get_signed(bits) } else { layout.imm.get(bits) as i32 };
    inst.defs = std::array::from_fn(|index| operand(bits, layout.defs[index], inst.def_size(index)));
    // Backward, because the size of an address depends on the scalar base after it.
    for index in (0..inst.srcs.len()).rev() {
        inst.srcs[index] = operand(bits, layout.srcs[index], inst.src_size(index));
    }
}

fn gather(bits: u64, places: Places) -> u8 {
    places.iter().rev().fold(0, |mask, &place| mask << 1 | u8::from(place != 0 && bits >> place & 1 != 0))
}

fn operand(bits: u64, slot: Slot, size: u8) -> Operand {
    let number = slot.field.get(bits) << slot.scale;
    let literal = Operand::Literal((bits >> 32) as u32);
    if size == 0 || (slot.accepts.contains(Kinds::NONE) && number == slot.none) {
        Operand::None
    } else if slot.field.width == 0 {
        if slot.accepts == Kinds::LITERAL { literal } else { Reg::VCC.into() }
    } else if slot.accepts.contains(Kinds::VGPR) && slot.field.width == 8 && slot.scalar_flag.get(bits) == 0 {
        Reg::vgpr(number as u16, size).into()
    } else {
        match number {
            128..=208 | 240..=248 => Operand::Inline(number as u8),
            LITERAL_MARK => literal,
            _ => Reg { index: number as u16, size }.into(),
        }
    }
}
