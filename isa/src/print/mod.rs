//! Instructions in the syntax of `llvm-mc`.

mod program;

use std::fmt::{Display, Formatter, Result, from_fn};

use crate::constant::FIRST_FLOAT;
use crate::syntax::{self, Place};
use crate::{Class, Dpp, Form, Format, Inst, Opcode, Operand, OperandType, Props, Reg, Sdwa};
use crate::{Generation, Switches, Target, Temp, Waitcnt};

fn write_range(f: &mut Formatter, prefix: &str, first: u32, size: u8) -> Result {
    match size {
        0 | 1 => write!(f, "{prefix}{first}"),
        _ => write!(f, "{prefix}[{first}:{}]", u64::from(first) + u64::from(size) - 1),
    }
}

/// As gfx900 names it.
impl Display for Reg {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.display(&Target::GFX900).fmt(f)
    }
}

impl Reg {
    pub fn display(self, target: &Target) -> impl Display {
        from_fn(move |f| {
            let files = syntax::register_files(target);
            if let Some((prefix, first, _)) = files.iter().find(|file| (file.1..file.1 + file.2).contains(&self.index))
            {
                write_range(f, prefix, (self.index - first).into(), self.size)
            } else if let Some((_, name)) = syntax::NAMED_PAIRS.iter().find(|pair| pair.0 == self.index & !1) {
                write!(f, "{name}{}", if self.size == 1 { ["_lo", "_hi"][usize::from(self.index & 1)] } else { "" })
            } else if let Some((_, name)) = syntax::NAMED_SOURCES.iter().find(|source| source.0 == self.index) {
                f.write_str(name)
            } else {
                write_range(f, "source", self.index.into(), self.size)
            }
        })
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

/// As gfx900 spells it.
impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.write(f, &Target::GFX900)
    }
}

impl Inst {
    pub fn display(&self, target: &Target) -> impl Display {
        from_fn(move |f| self.write(f, target))
    }

    fn write(&self, f: &mut Formatter, target: &Target) -> Result {
        self.write_mnemonic(f, target)?;
        for (position, place) in syntax::places(self, target).into_iter().enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            self.write_place(f, place, target)?;
        }
        self.write_switches(f, &syntax::ADDRESS_SWITCHES)?;
        self.write_named_imm(f, target)?;
        self.write_lists(f, target)?;
        self.write_switches(f, syntax::later_switches(self, target))?;
        if target.generation == Generation::Gfx12 {
            self.write_cache_policy(f)?;
        }
        if let Some(scale) = syntax::OUTPUT_SCALES.get(usize::from(self.modifiers.omod).wrapping_sub(1)) {
            write!(f, " {scale}")?;
        }
        match self.form {
            Form::Sdwa(sdwa) => self.write_sdwa(f, sdwa),
            Form::Dpp(dpp) => write_dpp(f, dpp, target),
            Form::Dpp8(dpp) => {
                write_list(f, "dpp8", (0..8).map(|lane| (dpp.selects() >> (3 * lane) & 7) as u16))?;
                f.write_str(if dpp.fetch_inactive { " fi:1" } else { "" })
            }
            Form::Plain | Form::Vop3 | Form::Dual => Ok(()),
        }
    }

    fn write_mnemonic(&self, f: &mut Formatter, target: &Target) -> Result {
        let mnemonic = self.opcode.mnemonic_on(target);
        let suffix = match self.form {
            Form::Dual => return write!(f, "v_dual{}", &mnemonic[1..]),
            Form::Sdwa(_) => "_sdwa",
            Form::Dpp(_) | Form::Dpp8(_) if self.is_vop3(target) => "_e64_dpp",
            Form::Dpp(_) | Form::Dpp8(_) => "_dpp",
            _ if !target.format_of(self.opcode).has_forms() => "",
            Form::Plain if self.opcode.info().has(Props::NO_VOP3) || self.has_temps() => "",
            Form::Plain => "_e32",
            Form::Vop3 => "_e64",
        };
        f.write_str(mnemonic)?;
        f.write_str(suffix)
    }

    fn write_cache_policy(&self, f: &mut Formatter) -> Result {
        if let Some(hint) = syntax::temporal_hint(self).filter(|hint| !hint.is_empty()) {
            write!(f, " th:{hint}")?;
        }
        match usize::from(self.has(Switches::SCOPE_SE)) + 2 * usize::from(self.has(Switches::SCOPE_DEV)) {
            0 => Ok(()),
            scope => write!(f, " scope:{}", syntax::SCOPES[scope]),
        }
    }

    /// `bit` is the operand's bit in `op_sel`. For gfx12, `llvm-mc` names halves only with `+real-true16`, so they
    /// are left out where all are low.
    fn write_operand(&self, f: &mut Formatter, operand: Operand, bit: usize, target: &Target) -> Result {
        match operand {
            Operand::Reg(reg) => reg.display(target).fmt(f)?,
            _ => operand.fmt(f)?,
        }
        let names_halves = match target.generation {
            Generation::Gfx12 => self.modifiers.op_sel != 0,
            generation => generation == Generation::Gfx11,
        };
        if names_halves && self.opcode.halves() >> bit & 1 != 0 && operand.class() == Some(Class::Vgpr) {
            f.write_str(if self.modifiers.op_sel >> bit & 1 != 0 { ".h" } else { ".l" })?;
        }
        Ok(())
    }

    fn write_place(&self, f: &mut Formatter, place: Place, target: &Target) -> Result {
        let is_fields = self.opcode.info().format == Format::Sopk
            || matches!(self.opcode, Opcode::S_WAITCNT_DEPCTR | Opcode::S_DELAY_ALU)
            || matches!(self.opcode, Opcode::S_WAIT_LOADCNT_DSCNT | Opcode::S_WAIT_STORECNT_DSCNT);
        match place {
            Place::Def(index) => self.write_operand(f, self.defs[index], 3 + index, target),
            Place::Src(index) => self.write_source(f, index, target),
            Place::Null => Reg::NULL.fmt(f),
            Place::ScalarOffset if self.srcs[1] != Operand::None => self.write_source(f, 1, target),
            Place::ScalarOffset => write_offset(f, self.imm),
            Place::BranchTarget if self.srcs[0] != Operand::None => self.srcs[0].fmt(f),
            Place::Imm if is_fields => write!(f, "{:#x}", self.imm as u16),
            Place::Imm | Place::BranchTarget => write!(f, "{}", self.imm),
        }
    }

    fn write_source(&self, f: &mut Formatter, index: usize, target: &Target) -> Result {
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
            Operand::Inline(248)
                if self.srcs[index].constant_bits(self.opcode.info().srcs[index]) > Some(u32::MAX.into()) =>
            {
                f.write_str(syntax::WIDE_INVERSE_TWO_PI)?
            }
            Operand::Literal(bits) if self.would_become_inline(index, bits) => write!(f, "lit({bits:#x})")?,
            source => self.write_operand(f, source, index, target)?,
        }
        f.write_str(after)
    }

    /// Whether an assembler, given the bare number, might pick another encoding than this literal.
    fn would_become_inline(&self, index: usize, bits: u32) -> bool {
        let operand_type = self.opcode.info().srcs[index];
        let source = Operand::Literal(bits);
        let usual = source.constant_bits(operand_type).and_then(|bits| Operand::constant(bits, operand_type));
        let is_always_literal = self.opcode.info().has(Props::TAKES_LITERAL) && index == self.opcode.literal_source();
        !is_always_literal && (bits <= 64 || usual.is_some_and(|usual| usual != source))
    }

    fn write_switches(&self, f: &mut Formatter, switches: &[(Switches, &str)]) -> Result {
        switches.iter().filter(|(switch, _)| self.has(*switch)).try_for_each(|(_, name)| write!(f, " {name}"))
    }

    fn write_named_imm(&self, f: &mut Formatter, target: &Target) -> Result {
        let info = self.opcode.info();
        let offsets = match info.format {
            Format::Sopp if self.opcode == Opcode::S_WAITCNT => return write_waitcnt(f, self.imm, target),
            Format::Smem if self.imm != 0 && self.srcs[1] != Operand::None => {
                f.write_str(" offset:")?;
                return write_offset(f, self.imm);
            }
            Format::Ds if info.has(Props::TWO_OFFSETS) => [("offset0", self.imm & 255), ("offset1", self.imm >> 8)],
            format if format == Format::Ds || format.is_vmem() => [("offset", self.imm), ("", 0)],
            _ => return Ok(()),
        };
        offsets.iter().filter(|offset| offset.1 != 0).try_for_each(|(name, value)| write!(f, " {name}:{value}"))
    }

    fn write_lists(&self, f: &mut Formatter, target: &Target) -> Result {
        let modifiers = self.modifiers;
        let is_packed = syntax::is_packed(self.opcode);
        let op_sel_hi = modifiers.op_sel_hi & ((1 << self.opcode.source_count()) - 1);
        let is_vgpr = |operand: &Operand| operand.class() == Some(Class::Vgpr);
        let is_in_names = target.generation >= Generation::Gfx11
            && self.opcode.halves() != 0
            && (0..3).all(|bit| modifiers.op_sel >> bit & 1 == 0 || is_vgpr(&self.srcs[bit]));
        let lists = [
            ("op_sel", modifiers.op_sel, modifiers.op_sel != 0 && !is_in_names),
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

fn write_waitcnt(f: &mut Formatter, imm: i32, target: &Target) -> Result {
    let (wait, none) = (Waitcnt::unpack(imm, target), Waitcnt::none(target));
    if wait.pack(target) != imm {
        return write!(f, " {imm:#x}");
    }
    let counters = [("vmcnt", wait.vm, none.vm), ("expcnt", wait.exp, none.exp), ("lgkmcnt", wait.lgkm, none.lgkm)];
    let mut shown = counters.iter().filter(|(_, count, most)| count != most || wait == none);
    shown.try_for_each(|(name, count, _)| write!(f, " {name}({count})"))
}

fn write_dpp(f: &mut Formatter, dpp: Dpp, target: &Target) -> Result {
    match syntax::dpp_controls(target).find(|control| control.0 == dpp.control) {
        Some((_, name, Some(argument))) => write!(f, " {name}:{argument}")?,
        Some((_, name, None)) => write!(f, " {name}")?,
        None => write_list(f, "quad_perm", (0..4).map(|lane| dpp.control >> (2 * lane) & 3))?,
    }
    let bound_control = if dpp.bound_control { " bound_ctrl:1" } else { "" };
    let fetch_inactive = if dpp.fetch_inactive { " fi:1" } else { "" };
    write!(f, " row_mask:{:#x} bank_mask:{:#x}{bound_control}{fetch_inactive}", dpp.row_mask, dpp.bank_mask)
}
