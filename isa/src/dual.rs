//! VOPD: two vector instructions that issue as one, in wave32 from gfx11 on.

use std::fmt;

use crate::encode::{Packed, pack};
use crate::layout::{Field, field};
use crate::{DecodeError, Form, Format, Generation, Illegal, Inst, Modifiers, Opcode, Operand, Reg, Target};

/// The opcodes with their numbers. Those from 16 on can only be the second half.
const OPCODES: [(Opcode, u32); 16] = [
    (Opcode::V_FMAC_F32, 0),
    (Opcode::V_FMAAK_F32, 1),
    (Opcode::V_FMAMK_F32, 2),
    (Opcode::V_MUL_F32, 3),
    (Opcode::V_ADD_F32, 4),
    (Opcode::V_SUB_F32, 5),
    (Opcode::V_SUBREV_F32, 6),
    (Opcode::V_MUL_LEGACY_F32, 7),
    (Opcode::V_MOV_B32, 8),
    (Opcode::V_CNDMASK_B32, 9),
    (Opcode::V_MAX_F32, 10),
    (Opcode::V_MIN_F32, 11),
    (Opcode::V_DOT2C_F32_F16, 12),
    (Opcode::V_ADD_U32, 16),
    (Opcode::V_LSHLREV_B32, 17),
    (Opcode::V_AND_B32, 18),
];
const PREFIX: (Field, u32) = (field(26, 6), 0b11_0010);
const CODES: [Field; 2] = [field(22, 4), field(17, 5)];
/// Each half has its two sources as the VOP2 encoding has them.
const SOURCES: [Field; 2] = [field(0, 17), field(32, 17)];
const FIRST_RESULT: Field = field(56, 8);
/// Without its lowest bit, which is the opposite of the first result's.
const SECOND_RESULT: Field = field(49, 7);
const PLAIN_RESULT: Field = field(17, 8);
/// For each source, the bits of a VGPR's number in which the two halves must differ.
const BANKS: [u16; 3] = [3, 3, 1];

/// Both halves read their sources before either writes, but gfx12 doesn't promise that to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dual {
    halves: [Inst; 2],
}

fn code(opcode: Opcode) -> Option<u32> {
    OPCODES.iter().find(|entry| entry.0 == opcode).map(|entry| entry.1)
}

fn vgpr(operand: Operand) -> Option<u16> {
    match operand {
        Operand::Reg(reg) => reg.index.checked_sub(Reg::FIRST_VGPR),
        _ => None,
    }
}

/// Whether both are VGPRs whose numbers agree in these bits.
fn share_bank(one: Operand, other: Operand, bits: u16) -> bool {
    vgpr(one).zip(vgpr(other)).is_some_and(|(one, other)| (one ^ other) & bits == 0)
}

impl Dual {
    /// Whether an allocated instruction in its short form could be half of a pair.
    #[inline]
    pub fn admits(inst: &Inst, target: &Target) -> bool {
        target.generation >= Generation::Gfx11
            && target.wave_size == 32
            && matches!(inst.form, Form::Plain | Form::Dual)
            && matches!(inst.opcode.info().format, Format::Vop1 | Format::Vop2)
            && inst.modifiers == Modifiers::default()
            && code(inst.opcode).is_some()
    }

    /// The pair that does what two allocated instructions do in turn, if there is one.
    pub fn new(first: &Inst, second: &Inst, target: &Target) -> Option<Self> {
        let halves = if code(first.opcode)? < 16 { [first, second] } else { [second, first] };
        let dual = Self { halves: halves.map(|half| Inst { form: Form::Plain, ..*half }) };
        let is_admitted = halves.iter().all(|half| Self::admits(half, target));
        let is_apart = !second.srcs.contains(&first.defs[0]);
        (is_admitted && is_apart && dual.is_reliable(target) && dual.pack(target).is_ok()).then_some(dual)
    }

    /// The rules that the encoding doesn't enforce. LLVM 22 knows neither, so decoding takes pairs that break them.
    fn is_reliable(&self, target: &Target) -> bool {
        let [first, second] = &self.halves;
        match target.generation {
            // Of two even or two odd VGPRs in one place, the hardware may fail to wait for one.
            Generation::Gfx11 => !(0..2).any(|index| share_bank(first.srcs[index], second.srcs[index], 1)),
            _ => !second.srcs.contains(&first.defs[0]),
        }
    }

    pub fn halves(&self) -> &[Inst; 2] {
        &self.halves
    }

    pub fn encode(&self, target: &Target, code: &mut Vec<u8>) -> Result<(), Illegal> {
        self.pack(target).map(|packed| packed.append_to(code))
    }

    pub fn byte_count(&self) -> usize {
        if self.halves.iter().flat_map(|half| half.srcs).any(Operand::is_literal) { 12 } else { 8 }
    }

    pub fn display(&self, target: &Target) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let [first, second] = self.halves.map(|half| Inst { form: Form::Dual, ..half });
            write!(f, "{} :: {}", first.display(target), second.display(target))
        })
    }

    fn pack(&self, target: &Target) -> Result<Packed, Illegal> {
        self.check_registers(target)?;
        let (mut bits, mut literal) = (PREFIX.0.put(PREFIX.1), None);
        for (index, half) in self.halves.iter().enumerate() {
            let plain = pack(half, target)?;
            let code = code(half.opcode).filter(|code| code >> CODES[index].width == 0).ok_or(Illegal::Form)?;
            let sources = plain.bits as u32 & if half.opcode == Opcode::V_MOV_B32 { 0x1ff } else { u32::MAX };
            let result = PLAIN_RESULT.get(plain.bits);
            bits |= CODES[index].put(code) | SOURCES[index].put(sources);
            bits |= if index == 0 { FIRST_RESULT.put(result) } else { SECOND_RESULT.put(result >> 1) };
            if plain.words == 2 && *literal.get_or_insert(plain.bits >> 32) != plain.bits >> 32 {
                return Err(Illegal::Literals);
            }
        }
        Ok(Packed { bits: bits | literal.unwrap_or(0) << 64, words: 2 + u32::from(literal.is_some()) })
    }

    fn check_registers(&self, target: &Target) -> Result<(), Illegal> {
        let [first, second] = &self.halves;
        if share_bank(first.defs[0], second.defs[0], 1) {
            return Err(Illegal::Result(0));
        }
        let source =
            |half: &Inst, index: usize| if index == 2 && half.reads_result() { half.defs[0] } else { half.srcs[index] };
        let moves_freely =
            target.generation >= Generation::Gfx12 && self.halves.iter().all(|half| half.opcode == Opcode::V_MOV_B32);
        match (0..3).find(|&index| share_bank(source(first, index), source(second, index), BANKS[index])) {
            Some(index) if !moves_freely => return Err(Illegal::Source(index as u8)),
            _ => {}
        }
        let sources = [first.srcs, second.srcs];
        let sources = sources.as_flattened();
        let is_new = |&index: &usize| sources[index].uses_constant_bus() && !sources[..index].contains(&sources[index]);
        match (0..sources.len()).filter(is_new).count() > target.constant_bus_limit() {
            true => Err(Illegal::ConstantBus),
            false => Ok(()),
        }
    }

    /// `None` if the bits are of another encoding.
    pub(crate) fn decode(bits: u128, target: &Target) -> Option<Result<Self, DecodeError>> {
        if PREFIX.0.get(bits) != PREFIX.1 || target.generation < Generation::Gfx11 {
            return None;
        }
        let unsupported = DecodeError::Unsupported { word: bits as u32 };
        let half = |index: usize| {
            let entry = OPCODES.iter().find(|entry| entry.1 == CODES[index].get(bits) && target.wave_size == 32);
            let first_result = FIRST_RESULT.get(bits);
            let result = if index == 0 { first_result } else { SECOND_RESULT.get(bits) << 1 | !first_result & 1 };
            let plain = u128::from(SOURCES[index].get(bits)) | PLAIN_RESULT.put(result) | bits >> 64 << 32;
            crate::decode::fill(Inst::new(entry.ok_or(unsupported)?.0, &[], &[]), plain, target).ok_or(unsupported)
        };
        Some(half(0).and_then(|first| {
            let dual = Self { halves: [first.0, half(1)?.0] };
            dual.pack(target).map(|_| dual).map_err(|reason| DecodeError::Illegal { opcode: first.0.opcode, reason })
        }))
    }
}
