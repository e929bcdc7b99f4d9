//! Instructions in the syntax of `llvm-mc`, and programs in the text form that [`crate::parse`] describes.

use std::fmt::{Display, Formatter, Result};

use crate::constant::FIRST_FLOAT;
use crate::syntax::{self, Place};
use crate::{Block, Class, Dpp, Form, Format, Inst, Opcode, Operand, OperandType, Program, Props, Reg, Sdwa};
use crate::{Target, Temp, Waitcnt};

fn write_range(f: &mut Formatter, prefix: &str, first: u32, size: u8) -> Result {
    match size {
        0 | 1 => write!(f, "{prefix}{first}"),
        _ => write!(f, "{prefix}[{first}:{}]", u64::from(first) + u64::from(size) - 1),
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let files = syntax::REGISTER_FILES;
        if let Some((prefix, first, _)) = files.iter().find(|file| (file.1..file.1 + file.2).contains(&self.index)) {
            write_range(f, prefix, (self.index - first).into(), self.size)
        } else if let Some((_, name)) = syntax::NAMED_PAIRS.iter().find(|pair| pair.0 == self.index & !1) {
            write!(f, "{name}{}", if self.size == 1 { ["_lo", "_hi"][usize::from(self.index & 1)] } else { "" })
        } else if let Some((_, name)) = syntax::NAMED_SOURCES.iter().find(|source| source.0 == self.index) {
            f.write_str(name)
        } else {
            write_range(f, "source", self.index.into(), self.size)
        }
    }
}

impl Display for Temp {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write_range(f, if self.class == Class::Vgpr { "%v" } else { "%s" }, self.word, self.size)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match *self {
            Self::None => f.write_str("off"),
            Self::Temp(temp) => temp.fmt(f),
            Self::Reg(reg) => reg.fmt(f),
            Self::Inline(number) => match self.constant_bits(OperandType::I32) {
                Some(_) if number >= FIRST_FLOAT => {
                    f.write_str(syntax::INLINE_FLOATS[usize::from(number - FIRST_FLOAT)])
                }
                Some(bits) => write!(f, "{}", bits as i32),
                None => write!(f, "source{number}"),
            },
            Self::Literal(bits) => write!(f, "{bits:#x}"),
            Self::DataDistance { index, high } => write!(f, "data{index}@{}", if high { "hi" } else { "lo" }),
            Self::Block(block) => write!(f, "block{block}"),
        }
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let info = self.opcode.info();
        f.write_str(info.mnemonic)?;
        f.write_str(match self.form {
            _ if !info.format.has_forms() => "",
            Form::Plain if info.has(Props::NO_VOP3) || self.has_temps() => "",
            Form::Plain => "_e32",
            Form::Vop3 => "_e64",
            Form::Sdwa(_) => "_sdwa",
            Form::Dpp(_) => "_dpp",
        })?;
        for (position, place) in syntax::places(self).into_iter().enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            self.write_place(f, place)?;
        }
        self.write_switches(f, &syntax::ADDRESS_SWITCHES)?;
        self.write_named_imm(f)?;
        self.write_lists(f)?;
        self.write_switches(f, &syntax::LATER_SWITCHES)?;
        if let Some(scale) = syntax::OUTPUT_SCALES.get(usize::from(self.modifiers.omod).wrapping_sub(1)) {
            write!(f, " {scale}")?;
        }
        match self.form {
            Form::Sdwa(sdwa) => self.write_sdwa(f, sdwa),
            Form::Dpp(dpp) => write_dpp(f, dpp),
            Form::Plain | Form::Vop3 => Ok(()),
        }
    }
}

impl Inst {
    fn write_place(&self, f: &mut Formatter, place: Place) -> Result {
        match place {
            Place::Def(index) => self.defs[index].fmt(f),
            Place::Src(index) => self.write_source(f, index),
            Place::ScalarOffset if self.srcs[1] != Operand::None => self.srcs[1].fmt(f),
            Place::ScalarOffset => write_offset(f, self.imm),
            Place::BranchTarget if self.srcs[0] != Operand::None => self.srcs[0].fmt(f),
            Place::Imm if self.opcode.info().format == Format::Sopk => write!(f, "{:#x}", self.imm as u16),
            Place::Imm | Place::BranchTarget => write!(f, "{}", self.imm),
        }
    }

    fn write_source(&self, f: &mut Formatter, index: usize) -> Result {
        let is_set = |mask: u8| mask >> index & 1 != 0 && !syntax::is_packed(self.opcode);
        let (neg, abs) = (is_set(self.modifiers.neg), is_set(self.modifiers.abs));
        let (before, after) = match (neg, abs) {
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (true, false) if self.srcs[index].class().is_none() => ("neg(", ")"),
            (true, false) => ("-", ""),
            _ if matches!(self.form, Form::Sdwa(sdwa) if is_set(sdwa.sext)) => ("sext(", ")"),
            _ => ("", ""),
        };
        f.write_str(before)?;
        match self.srcs[index] {
            Operand::Inline(248) if self.src_size(index) == 2 => f.write_str(syntax::WIDE_INVERSE_TWO_PI)?,
            Operand::Literal(bits) if self.would_become_inline(index, bits) => write!(f, "lit({bits:#x})")?,
            source => source.fmt(f)?,
        }
        f.write_str(after)
    }

    /// Whether an assembler, given the bare number, might pick another encoding than this literal.
    fn would_become_inline(&self, index: usize, bits: u32) -> bool {
        let operand_type = self.opcode.info().srcs[index];
        let source = Operand::Literal(bits);
        let usual = source.constant_bits(operand_type).and_then(|bits| Operand::constant(bits, operand_type));
        let is_always_literal =
            self.opcode.info().has(Props::TAKES_LITERAL) && (index > 0 || self.opcode.source_count() == 1);
        !is_always_literal && (bits <= 64 || usual.is_some_and(|usual| usual != source))
    }

    fn write_switches(&self, f: &mut Formatter, switches: &[(crate::Switches, &str)]) -> Result {
        switches.iter().filter(|(switch, _)| self.has(*switch)).try_for_each(|(_, name)| write!(f, " {name}"))
    }

    fn write_named_imm(&self, f: &mut Formatter) -> Result {
        let info = self.opcode.info();
        let offsets = match info.format {
            Format::Sopp if self.opcode == Opcode::S_WAITCNT => return write_waitcnt(f, self.imm),
            Format::Smem if self.imm != 0 && self.srcs[1] != Operand::None => {
                f.write_str(" offset:")?;
                return write_offset(f, self.imm);
            }
            Format::Ds if info.has(Props::TWO_OFFSETS) => [("offset0", self.imm & 255), ("offset1", self.imm >> 8)],
            Format::Ds | Format::Global | Format::Flat | Format::Mubuf => [("offset", self.imm), ("", 0)],
            _ => return Ok(()),
        };
        offsets.iter().filter(|offset| offset.1 != 0).try_for_each(|(name, value)| write!(f, " {name}:{value}"))
    }

    fn write_lists(&self, f: &mut Formatter) -> Result {
        let modifiers = self.modifiers;
        let is_packed = syntax::is_packed(self.opcode);
        let op_sel_hi = modifiers.op_sel_hi & ((1 << self.opcode.source_count()) - 1);
        let lists = [
            ("op_sel", modifiers.op_sel, modifiers.op_sel != 0),
            ("op_sel_hi", op_sel_hi, op_sel_hi != syntax::usual_op_sel_hi(self.opcode)),
            ("neg_lo", modifiers.neg, is_packed && modifiers.neg != 0),
            ("neg_hi", modifiers.abs, is_packed && modifiers.abs != 0),
        ];
        for (name, mask, _) in lists.into_iter().filter(|list| list.2) {
            write_list(f, name, syntax::op_sel_bits(self.opcode).map(|bit| u16::from(mask >> bit & 1)))?;
        }
        Ok(())
    }

    fn write_sdwa(&self, f: &mut Formatter, sdwa: Sdwa) -> Result {
        if self.opcode.info().format != Format::Vopc {
            let unused = syntax::UNUSED_BITS.get(usize::from(sdwa.dst_unused)).unwrap_or(&"invalid");
            write!(f, " dst_sel:{} dst_unused:{unused}", syntax::SELECTS[sdwa.dst as usize])?;
        }
        let mut selects = sdwa.srcs.iter().enumerate().take(self.opcode.source_count());
        selects.try_for_each(|(index, &select)| write!(f, " src{index}_sel:{}", syntax::SELECTS[select as usize]))
    }
}

fn write_offset(f: &mut Formatter, offset: i32) -> Result {
    write!(f, "{}{:#x}", if offset < 0 { "-" } else { "" }, offset.unsigned_abs())
}

fn write_list(f: &mut Formatter, name: &str, values: impl Iterator<Item = u16>) -> Result {
    write!(f, " {name}:[")?;
    for (position, value) in values.enumerate() {
        write!(f, "{}{value}", if position == 0 { "" } else { "," })?;
    }
    f.write_str("]")
}

fn write_waitcnt(f: &mut Formatter, imm: i32) -> Result {
    let (wait, none) = (Waitcnt::unpack(imm, &Target::GFX900), Waitcnt::none(&Target::GFX900));
    if wait.pack(&Target::GFX900) != imm {
        return write!(f, " {imm:#x}");
    }
    let counters = [("vmcnt", wait.vm, none.vm), ("expcnt", wait.exp, none.exp), ("lgkmcnt", wait.lgkm, none.lgkm)];
    let mut shown = counters.iter().filter(|(_, count, most)| count != most || wait == none);
    shown.try_for_each(|(name, count, _)| write!(f, " {name}({count})"))
}

fn write_dpp(f: &mut Formatter, dpp: Dpp) -> Result {
    match syntax::dpp_controls().find(|control| control.0 == dpp.control) {
        Some((_, name, Some(argument))) => write!(f, " {name}:{argument}")?,
        Some((_, name, None)) => write!(f, " {name}")?,
        None => write_list(f, "quad_perm", (0..4).map(|lane| dpp.control >> (2 * lane) & 3))?,
    }
    let bound_control = if dpp.bound_control { " bound_ctrl:1" } else { "" };
    write!(f, " row_mask:{:#x} bank_mask:{:#x}{bound_control}", dpp.row_mask, dpp.bank_mask)
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let info = &self.info;
        if !info.inputs.is_empty() {
            f.write_str("inputs")?;
            info.inputs.iter_names().try_for_each(|(name, _)| write!(f, " {name}"))?;
            writeln!(f)?;
        }
        let facts = [
            ("max_group_size", info.max_group_size),
            ("lds_bytes", info.lds_bytes),
            ("scratch_bytes", info.scratch_bytes),
            ("vgprs", info.vgprs),
            ("sgprs", info.sgprs),
            ("uses_vcc", info.uses_vcc.into()),
        ];
        facts.iter().filter(|fact| fact.1 != 0).try_for_each(|(name, value)| writeln!(f, "{name} {value}"))?;
        self.write_tuples(f)?;
        self.blocks.iter().enumerate().try_for_each(|(number, block)| write_block(f, number, block))
    }
}

impl Program {
    /// Declares the tuples that are used in part. The parser finds the others from their operands.
    fn write_tuples(&self, f: &mut Formatter) -> Result {
        let operands =
            self.blocks.iter().flat_map(|block| &block.insts).flat_map(|inst| inst.defs.iter().chain(&inst.srcs));
        let mut tuples: Vec<Temp> = operands
            .filter_map(|operand| match *operand {
                Operand::Temp(temp) if (temp.word as usize) < self.temps.word_count() => {
                    Some(self.temps.tuple(temp.word as usize)).filter(|tuple| *tuple != temp)
                }
                _ => None,
            })
            .collect();
        tuples.sort_by_key(|tuple| tuple.word);
        tuples.dedup();
        tuples.iter().try_for_each(|tuple| writeln!(f, "tuple {tuple}"))
    }
}

fn write_block(f: &mut Formatter, number: usize, block: &Block) -> Result {
    write!(f, "block{number}:")?;
    for (name, successors) in [("lanes", &block.lane_successors), ("wave", &block.wave_successors)] {
        if !successors.is_empty() {
            write!(f, " {name}")?;
            successors.iter().try_for_each(|successor| write!(f, " {successor}"))?;
        }
    }
    if block.loop_depth != 0 {
        write!(f, " depth {}", block.loop_depth)?;
    }
    for inst in &block.insts {
        write!(f, "\n    {inst}")?;
        let mut flags = syntax::MEMORY_FLAGS.iter().filter(|(flag, _)| inst.memory.contains(*flag));
        flags.try_for_each(|(_, name)| write!(f, " {name}"))?;
    }
    writeln!(f)
}
