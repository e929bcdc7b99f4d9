//! One line of assembly into an instruction.

use super::{ErrorKind, MAX_WORD, expected};
use crate::constant::FIRST_FLOAT;
use crate::syntax::{self, Place};
use crate::{Class, Dpp, Dpp8, Form, Inst, Opcode, Operand, OperandType, Props, Reg, Sdwa, Select, Switches};
use crate::{Target, Temp, Waitcnt};

type Result<T> = std::result::Result<T, ErrorKind>;

pub(super) fn parse(line: &str, target: &Target) -> Result<Inst> {
    let mut words = line.split_whitespace();
    let mut inst = mnemonic(words.next().unwrap_or_default(), target)?;
    let words: Vec<&str> = words.collect();
    let operand_count = if syntax::places(&inst, target).is_empty() {
        0
    } else {
        words.len().min(1 + words.iter().take_while(|word| word.ends_with(',')).count())
    };
    let (operands, modifiers) = words.split_at(operand_count);
    // Modifiers first, because an atomic has a result only with `glc`.
    // A hint's name depends on the scope after it.
    for word in modifiers.iter().rev() {
        modifier(&mut inst, word, target).ok_or_else(|| expected("a modifier", word))?;
    }
    let places = syntax::places(&inst, target);
    if places.len() != operands.len() {
        return Err(expected("another number of operands", line.trim()));
    }
    for (place, word) in places.into_iter().zip(operands) {
        let word = word.trim_end_matches(',');
        fill(&mut inst, place, word, target).ok_or_else(|| expected("an operand", word))?;
    }
    if inst.opcode == Opcode::V_CNDMASK_B32 && inst.form == Form::Dual {
        inst.srcs[2] = target.vcc().into();
    }
    if matches!(inst.opcode, Opcode::V_SWAP_B32 | Opcode::V_SWAP_B16) {
        (inst.defs[1], inst.srcs[1]) = (inst.srcs[0], inst.defs[0]);
    }
    Ok(inst)
}

fn mnemonic(word: &str, target: &Target) -> Result<Inst> {
    const SDWA: Sdwa = Sdwa { dst: Select::Dword, dst_unused: 0, srcs: [Select::Dword; 2], sext: 0 };
    const DPP: Dpp = Dpp { control: 0, row_mask: 15, bank_mask: 15, bound_control: false, fetch_inactive: false };
    let single = word.strip_prefix("v_dual").map(|rest| format!("v{rest}"));
    let (name, form) = match (&single, word.rsplit_once('_')) {
        (Some(name), _) => (name.as_str(), Form::Dual),
        (_, Some((name, "e32"))) => (name, Form::Plain),
        (_, Some((name, "e64"))) => (name, Form::Vop3),
        (_, Some((name, "sdwa"))) => (name, Form::Sdwa(SDWA)),
        (_, Some((name, "dpp"))) => (name.trim_end_matches("_e64"), Form::Dpp(DPP)),
        _ => (word, Form::Plain),
    };
    let opcode = Opcode::from_mnemonic(name, target).ok_or_else(|| expected("an instruction", word))?;
    let mut inst = Inst { form, ..Inst::new(opcode, &[], &[]) };
    inst.modifiers.op_sel_hi = syntax::usual_op_sel_hi(opcode);
    if opcode == Opcode::S_WAITCNT {
        inst.imm = Waitcnt::none(target).pack(target);
    }
    Ok(inst)
}

pub(super) fn number<T: TryFrom<i64>>(word: &str) -> Result<T> {
    integer(word).ok_or_else(|| expected("a number", word))
}

fn integer<T: TryFrom<i64>>(word: &str) -> Option<T> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    T::try_from(sign * i64::from(magnitude.ok()?)).ok()
}

fn between<'a>(word: &'a str, before: &str, after: &str) -> Option<&'a str> {
    word.strip_prefix(before)?.strip_suffix(after)
}

fn position(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| *name == word)
}

fn fill(inst: &mut Inst, place: Place, word: &str, target: &Target) -> Option<()> {
    let info = inst.opcode.info();
    match (place, integer::<i32>(word)) {
        (Place::Def(index), _) => inst.defs[index] = operand(half(inst, 3, word), info.defs[index], target)?,
        (Place::Null, _) => return (word == "null").then_some(()),
        (Place::Src(index), _) => source(inst, index, word, target)?,
        (Place::ScalarOffset, None) => inst.srcs[1] = operand(word, OperandType::I32, target)?,
        (Place::BranchTarget, None) => inst.srcs[0] = Operand::Block(integer(word.strip_prefix("block")?)?),
        (_, Some(imm @ 0x8000..=0xffff)) if info.has(Props::SIGNED_IMM) => inst.imm = imm - 0x1_0000,
        (_, imm) => inst.imm = imm?,
    }
    Some(())
}

/// Takes `.l` or `.h` off a register, for which it sets this bit of `op_sel`.
fn half<'a>(inst: &mut Inst, bit: usize, word: &'a str) -> &'a str {
    inst.modifiers.op_sel |= u8::from(word.ends_with(".h")) << bit;
    word.strip_suffix(".h").or(word.strip_suffix(".l")).unwrap_or(word)
}

fn source(inst: &mut Inst, index: usize, mut word: &str, target: &Target) -> Option<()> {
    let negated = word.strip_prefix('-').filter(|rest| !rest.starts_with(|first: char| first.is_ascii_digit()));
    if let Some(inner) = negated.or(between(word, "neg(", ")")) {
        inst.modifiers.neg |= 1 << index;
        word = inner;
    }
    if let Some(inner) = between(word, "|", "|") {
        inst.modifiers.abs |= 1 << index;
        word = inner;
    }
    if let (Some(inner), Form::Sdwa(sdwa)) = (between(word, "sext(", ")"), &mut inst.form) {
        sdwa.sext |= 1 << index;
        word = inner;
    }
    inst.srcs[index] = operand(half(inst, index, word), inst.opcode.info().srcs[index], target)?;
    Some(())
}

/// A decimal number is inline if it can be. A hexadecimal one is a literal.
fn operand(word: &str, operand_type: OperandType, target: &Target) -> Option<Operand> {
    let float = if word == syntax::WIDE_INVERSE_TWO_PI { Some(8) } else { position(&syntax::INLINE_FLOATS, word) };
    if let Some(index) = float {
        Some(Operand::Inline(FIRST_FLOAT + index as u8))
    } else if let Some(hex) = between(word, "lit(", ")").or(word.starts_with("0x").then_some(word)) {
        integer(hex).map(Operand::Literal)
    } else if let Some(value) = integer::<i64>(word) {
        Operand::constant(value as u64, operand_type)
    } else if let Some((index, half @ ("lo" | "hi"))) = word.strip_prefix("data").and_then(|rest| rest.split_once('@'))
    {
        Some(Operand::DataDistance { index: integer(index)?, high: half == "hi" })
    } else if word == "off" {
        Some(Operand::None)
    } else {
        temp(word).map(Operand::Temp).or_else(|| register(word, operand_type, target).map(Operand::Reg))
    }
}

/// The first number and the size, from `4` or `[4:7]`.
fn range(word: &str) -> Option<(u32, u8)> {
    let (first, last) = between(word, "[", "]").map_or(Some((word, word)), |inner| inner.split_once(':'))?;
    let first: u32 = first.parse().ok()?;
    let size = u8::try_from(last.parse::<u32>().ok()?.checked_sub(first)?).ok()?.checked_add(1)?;
    (first <= MAX_WORD).then_some((first, size))
}

pub(super) fn temp(word: &str) -> Option<Temp> {
    let class = if word.starts_with("%v") { Class::Vgpr } else { Class::Sgpr };
    let (word, size) = range(word.strip_prefix("%v").or(word.strip_prefix("%s"))?)?;
    Some(Temp { word, size, class })
}

fn register(word: &str, operand_type: OperandType, target: &Target) -> Option<Reg> {
    let numbered = syntax::register_files(target).into_iter().find_map(|(prefix, index, count)| {
        let (first, size) = range(word.strip_prefix(prefix)?)?;
        (first + u32::from(size) <= count.into()).then(|| Reg { index: index + first as u16, size })
    });
    let paired = syntax::NAMED_PAIRS.iter().find_map(|&(index, name)| match word.strip_prefix(name)? {
        "" => Some(Reg { index, size: 2 }),
        "_lo" => Some(Reg { index, size: 1 }),
        "_hi" => Some(Reg { index: index + 1, size: 1 }),
        _ => None,
    });
    let named = syntax::NAMED_SOURCES.iter().find(|source| source.1 == word);
    let size = if word == "null" { 1 } else { target.size_of(operand_type) };
    numbered.or(paired).or(named.map(|&(index, _)| Reg { index, size }))
}

fn modifier(inst: &mut Inst, word: &str, target: &Target) -> Option<()> {
    let mut switches = syntax::ADDRESS_SWITCHES.iter().chain(syntax::later_switches(inst, target));
    if let Some((switch, _)) = switches.find(|switch| switch.1 == word) {
        inst.modifiers.switches |= *switch;
    } else if let Some((flag, _)) = syntax::MEMORY_FLAGS.iter().find(|flag| flag.1 == word) {
        inst.memory |= *flag;
    } else if let Some(index) = position(&syntax::OUTPUT_SCALES, word) {
        inst.modifiers.omod = index as u8 + 1;
    } else if inst.opcode == Opcode::S_WAITCNT {
        inst.imm = integer(word).or_else(|| with_counter(inst.imm, word, target))?;
    } else {
        let (name, value) = word.split_once(':').unwrap_or((word, ""));
        match &mut inst.form {
            Form::Sdwa(sdwa) => sdwa_modifier(sdwa, name, value)?,
            Form::Dpp(dpp) if name == "dpp8" => {
                inst.form = Form::Dpp8(Dpp8::new(list(value, 3, (0..24).step_by(3))?, dpp.fetch_inactive));
            }
            Form::Dpp(dpp) if name != "op_sel" => dpp_modifier(dpp, name, value, target)?,
            _ => valued_modifier(inst, name, value)?,
        }
    }
    Some(())
}

fn with_counter(imm: i32, word: &str, target: &Target) -> Option<i32> {
    let mut wait = Waitcnt::unpack(imm, target);
    let (name, count) = word.strip_suffix(')')?.split_once('(')?;
    match name {
        "vmcnt" => wait.vm = integer(count)?,
        "expcnt" => wait.exp = integer(count)?,
        "lgkmcnt" => wait.lgkm = integer(count)?,
        _ => return None,
    }
    Some(wait.pack(target))
}

/// Packs a list such as `[1,0,1]`, whose entries have `width` bits and go to `shifts`.
fn list(value: &str, width: u32, mut shifts: impl Iterator<Item = usize>) -> Option<u32> {
    between(value, "[", "]")?.split(',').try_fold(0, |mask, entry| {
        Some(mask | integer::<u32>(entry).filter(|entry| entry >> width == 0)? << shifts.next()?)
    })
}

fn valued_modifier(inst: &mut Inst, name: &str, value: &str) -> Option<()> {
    let mask = list(value, 1, syntax::op_sel_bits(inst.opcode)).map(|mask| mask as u8);
    match name {
        "offset" => inst.imm = integer(value)?,
        "offset0" => inst.imm |= i32::from(integer::<u8>(value)?),
        "offset1" => inst.imm |= i32::from(integer::<u8>(value)?) << 8,
        "op_sel" => inst.modifiers.op_sel = mask?,
        "op_sel_hi" => inst.modifiers.op_sel_hi = mask?,
        "neg_lo" => inst.modifiers.neg = mask?,
        "neg_hi" => inst.modifiers.abs = mask?,
        "scope" => {
            inst.modifiers.switches |= Switches::from_bits_retain((position(&syntax::SCOPES, value)? as u8) << 6)
        }
        "th" => {
            let with_hint = |number: usize| {
                let mut hinted = *inst;
                (0..3).for_each(|bit| hinted.modifiers.switches.set(syntax::HINT_BITS[bit], number >> bit & 1 != 0));
                hinted
            };
            *inst = (0..8).map(with_hint).find(|hinted| syntax::temporal_hint(hinted) == Some(value))?;
        }
        _ => return None,
    }
    Some(())
}

fn sdwa_modifier(sdwa: &mut Sdwa, name: &str, value: &str) -> Option<()> {
    let select = position(&syntax::SELECTS, value).map(|index| Select::ALL[index]);
    match name {
        "dst_sel" => sdwa.dst = select?,
        "dst_unused" => sdwa.dst_unused = position(&syntax::UNUSED_BITS, value)? as u8,
        "src0_sel" => sdwa.srcs[0] = select?,
        "src1_sel" => sdwa.srcs[1] = select?,
        _ => return None,
    }
    Some(())
}

fn dpp_modifier(dpp: &mut Dpp, name: &str, value: &str, target: &Target) -> Option<()> {
    match name {
        "row_mask" => dpp.row_mask = integer(value)?,
        "bank_mask" => dpp.bank_mask = integer(value)?,
        "bound_ctrl" => dpp.bound_control = true,
        "quad_perm" => dpp.control = list(value, 2, (0..8).step_by(2))? as u16,
        "fi" => dpp.fetch_inactive = true,
        _ => {
            dpp.control =
                syntax::dpp_controls(target).find(|control| (control.1, control.2) == (name, integer(value)))?.0
        }
    }
    Some(())
}
