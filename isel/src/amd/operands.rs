//! Where the sources of a vector instruction may be: few of them in SGPRs, and a literal only in some encodings.

use smallvec::SmallVec;
use wavesmith_isa::Opcode;
use wavesmith_isa::{Class, Form, Format, Generation, Inst, Operand, OperandType, Props, Sdwa, Select, Temp};

use crate::amd::code::Code;
use crate::amd::word::{Source, Word};

impl Code {
    /// A vector instruction. Sources that the constant bus can't carry move to VGPRs first.
    pub fn valu_to(&mut self, opcode: Opcode, defs: &[Operand], sources: &[Source]) {
        let inst = self.legal_valu(opcode, defs, sources);
        self.push(inst);
    }

    /// The same, but not yet appended. A lane mask beyond `sources` is VCC.
    pub fn legal_valu(&mut self, opcode: Opcode, defs: &[Operand], sources: &[Source]) -> Inst {
        let info = opcode.info();
        if sources.iter().any(|source| source.high) && !self.can_read_high_halves() {
            let lower = |&source: &Source| match source.high {
                true => {
                    Source { words: [self.field(source.words[0], 16, 16, false), Word::ZERO], high: false, ..source }
                }
                false => source,
            };
            let sources: SmallVec<[Source; 3]> = sources.iter().map(lower).collect();
            return self.legal_valu(opcode, defs, &sources);
        }
        // `llvm-mc` refuses a modifier on the bits of a 64-bit literal.
        let folded = |(source, ty): (&Source, _)| source.folded_double().filter(|_| ty == OperandType::F64);
        if sources.iter().zip(info.srcs).any(|typed| folded(typed).is_some()) {
            let fold = |typed| folded(typed).unwrap_or(*typed.0);
            let sources: SmallVec<[Source; 3]> = sources.iter().zip(info.srcs).map(fold).collect();
            return self.legal_valu(opcode, defs, &sources);
        }
        let mut inst = Inst::new(opcode, defs, &[]);
        for (index, source) in sources.iter().enumerate() {
            inst.modifiers.neg |= u8::from(source.neg) << index;
            inst.modifiers.abs |= u8::from(source.abs) << index;
            if source.high {
                self.read_high_half(&mut inst, index);
            }
        }
        let mut on_bus = None;
        for (index, (source, &operand_type)) in sources.iter().zip(&info.srcs).enumerate() {
            let words = source.part(operand_type);
            if let &[Word::Temp(temp @ Temp { class: Class::Vgpr, .. })] = words {
                inst.srcs[index] = temp.into();
                continue;
            }
            inst.srcs[index] = match source.constant(operand_type) {
                _ if operand_type == OperandType::Mask => {
                    self.registers(Class::Sgpr, &words[..self.target.mask_size().into()]).into()
                }
                Some(inline @ Operand::Inline(_)) => inline,
                constant => {
                    let is_scalar = on_bus.get_or_insert_with(|| self.bus_users(opcode, sources)).contains(&words);
                    match constant.filter(|&literal| is_scalar && self.takes_literal(&inst, sources, index, literal)) {
                        Some(literal) => literal,
                        None => self.registers(if is_scalar { Class::Sgpr } else { Class::Vgpr }, words).into(),
                    }
                }
            };
        }
        if info.srcs[2] == OperandType::Mask && sources.len() == 2 {
            inst.srcs[2] = self.target.vcc().into();
        }
        inst
    }

    /// Whether one vector instruction can read all these words as they are.
    pub fn fit_one_instruction(&self, words: &[Word]) -> bool {
        let is_first = |&index: &usize| !words[..index].contains(&words[index]);
        let on_bus = (0..words.len()).filter(|&index| Source::from(words[index]).needs_bus(OperandType::I32));
        on_bus.filter(is_first).count() <= self.target.constant_bus_limit()
    }

    /// The words of the sources that gain most from the constant bus: the widest that have no copy in VGPRs yet.
    fn bus_users<'a>(&self, opcode: Opcode, sources: &'a [Source]) -> [&'a [Word]; 2] {
        let info = opcode.info();
        let limit = if opcode.is_wide_shift() { 1 } else { self.target.constant_bus_limit() };
        let reads_mask = info.srcs[2] == OperandType::Mask || info.has(Props::READS_VCC);
        let gain = |words: &[Word]| if self.has_vector_copy(words) { 0 } else { words.len() };
        let mut users: [&[Word]; 2] = [&[]; 2];
        for slot in 0..limit - usize::from(reads_mask) {
            let typed =
                sources.iter().zip(info.srcs).filter(|&(source, ty)| ty != OperandType::Mask && source.needs_bus(ty));
            let wanting = typed.map(|(source, ty)| source.part(ty)).filter(|&words| words != users[0]);
            let Some(best) = wanting.reduce(|best, words| if gain(words) > gain(best) { words } else { best }) else {
                break;
            };
            users[slot] = best;
        }
        users
    }

    /// gfx12 has a way, but `llvm-mc` would need an option to assemble it.
    fn can_read_high_halves(&self) -> bool {
        !matches!(self.target.generation, Generation::Gfx8 | Generation::Gfx12)
    }

    fn read_high_half(&self, inst: &mut Inst, index: usize) {
        if inst.opcode.info().has(Props::OP_SEL) || self.target.generation >= Generation::Gfx11 {
            inst.modifiers.op_sel |= 1 << index;
            return;
        }
        let mut sdwa = match inst.form {
            Form::Sdwa(sdwa) => sdwa,
            _ => Sdwa { dst: Select::Dword, dst_unused: 0, srcs: [Select::Dword; 2], sext: 0 },
        };
        sdwa.srcs[index] = Select::Word1;
        inst.form = Form::Sdwa(sdwa);
    }

    /// Before gfx10, only the short encodings have room for a literal, as their first source.
    fn takes_literal(&self, inst: &Inst, sources: &[Source], index: usize, literal: Operand) -> bool {
        if self.target.generation.is_rdna() {
            return inst.form == Form::Plain && inst.srcs.iter().all(|&other| !other.is_literal() || other == literal);
        }
        let is_short = sources.iter().all(Source::is_plain) && !matches!(inst.defs[1], Operand::Temp(_));
        match inst.opcode.info().format {
            Format::Vop1 => is_short,
            Format::Vop2 => {
                is_short && sources[1 - index].words[0].is_vector() && (index == 0 || inst.opcode.swapped().is_some())
            }
            _ => false,
        }
    }
}
