//! The walk over one kernel, and the values' locations along the way.
//!
//! Every instruction is selected in order. A pattern looks through its operands to their operands, and what it
//! has made needless is removed afterwards, as dead code.

use wavesmith_ir::analysis::{Bits, KnownBits};
use wavesmith_ir::{Block, Function, Inst, Op, Type, Value};
use wavesmith_isa::Target;

use crate::amd::abi::Abi;
use crate::amd::arithmetic::Shift;
use crate::amd::code::Code;
use crate::amd::edges::Steering;
use crate::amd::ops::Unpaired;
use crate::amd::word::{Fill, Location, Pair, Word};
use crate::flow::{Layout, Plan, Uniformity};
use crate::{Error, ErrorKind};

pub(crate) struct Selection<'a> {
    pub function: &'a Function,
    pub target: &'a Target,
    pub layout: &'a Layout,
    pub uniformity: &'a Uniformity,
    pub plan: &'a Plan,
    pub known: &'a KnownBits,
    pub use_counts: &'a Vec<u32>,
    pub abi: &'a mut Abi,
    pub code: &'a mut Code,
    pub steering: &'a mut Steering,
    pub locations: &'a mut Vec<Location>,
    pub block: Block,
    pub unpaired: Vec<Unpaired>,
    /// The value that the latest masks with several users compare with constants, and how many they are.
    pub compared: Option<(Value, u32)>,
}

impl Selection<'_> {
    pub fn select_kernel(&mut self) -> Result<(), Error> {
        for (place, &block) in (0..).zip(self.layout.order()) {
            self.block = block;
            self.unpaired.clear();
            self.code.begin_scope(place, self.layout.scope_end(block), self.layout.loops.headed_by(block).is_some());
            if block == Block::ENTRY {
                self.read_inputs();
            } else {
                self.enter_block(place);
            }
            for &value in &self.function.blocks[block].insts {
                let at = |kind| Error { pos: self.function.positions[value], kind };
                self.select(value).map_err(at)?;
            }
            self.leave_block(place);
        }
        self.end_program();
        Ok(())
    }

    fn select(&mut self, value: Value) -> Result<(), ErrorKind> {
        let Inst { op, ty, .. } = self.function.insts[value];
        match op {
            Op::Load(access) => self.load(value, access)?,
            Op::Store(access) => self.store(value, access),
            Op::Fence(ordering, scope) => self.fence(ordering, scope),
            Op::Barrier => self.barrier(),
            Op::Call(callee) => self.call(value, callee)?,
            _ => {
                let location = self.select_result(value).ok_or(ErrorKind::Operation { op, ty })?;
                self.define(value, location);
            }
        }
        Ok(())
    }

    /// Gives nothing if the target has no instructions for the operation.
    fn select_result(&mut self, value: Value) -> Option<Location> {
        use Op::*;
        let inst = &self.function.insts[value];
        match inst.op {
            Atomic(atomic) => self.atomic(value, atomic),
            And | Or | Xor if inst.ty == Type::I1 => Some(self.mask_logic(inst)),
            Select => Some(self.select_value(inst)),
            ICmp(_) | FCmp(_) | FClass(_) => {
                Some(Location { is_fleeting: self.is_fleeting(value), ..self.compare(inst)? })
            }
            ZExt | SExt | Trunc | FExt | FTrunc | UToF | SToF | FToU | FToS | Bitcast => self.convert(value),
            Copy => Some(self.copy_value(value)),
            Query(query) => Some(self.query(query)),
            Shuffle | Ballot | FirstLane => Some(self.across_lanes(inst)),
            FrexpExp => self.float(value),
            _ if inst.ty.is_float() => self.float(value),
            _ if inst.ty.bits() == 64 && !self.is_low_word_only(value) => self.wide_integer(inst).map(Location::from),
            _ => self.integer(inst),
        }
    }

    pub fn define(&mut self, value: Value, mut location: Location) {
        if self.function.ty(value) != Type::I1 && self.word_count(value) == 1 {
            location.words[1] = Word::ZERO;
        }
        self.locations[value] = location;
    }

    /// The number of words that can be other than zero.
    pub fn word_count(&self, value: Value) -> u8 {
        match self.function.ty(value) {
            Type::I1 => self.target.mask_size(),
            _ => 1 + u8::from(self.bits(value).unsigned_width() > 32),
        }
    }

    /// Whether a 64-bit result fits its low word, and that comes from the operands' low words alone.
    fn is_low_word_only(&self, value: Value) -> bool {
        let inst = &self.function.insts[value];
        self.word_count(value) == 1
            && match inst.op {
                Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
                Op::Shl => self.function.constant(inst.args[1]).is_some_and(|count| count < 32),
                Op::UMin | Op::UMax => inst.args[..2].iter().all(|&arg| self.word_count(arg) == 1),
                _ => false,
            }
    }

    #[inline]
    pub fn bits(&self, value: Value) -> Bits {
        self.known.get(value)
    }

    #[inline]
    pub fn location(&self, value: Value) -> Location {
        match self.function.op(value) {
            Op::Const(bits) if self.function.ty(value) == Type::I1 => {
                Location { fill: Fill::Sign, ..Word::constant_pair(bits.wrapping_neg()).into() }
            }
            Op::Const(bits) => Word::constant_pair(bits).into(),
            _ => self.locations[value],
        }
    }

    /// The words of a value that is not `i1`. Above a narrow value they hold anything.
    #[inline]
    pub fn pair(&mut self, value: Value) -> Pair {
        match self.location(value) {
            Location { words, shift: 0, .. } => words,
            _ => [self.extended(value, false), Word::ZERO],
        }
    }

    #[inline]
    pub fn word(&mut self, value: Value) -> Word {
        self.pair(value)[0]
    }

    /// The low word of a value, extended if the value is narrow.
    pub fn extended(&mut self, value: Value, signed: bool) -> Word {
        let (location, width) = (self.location(value), self.function.ty(value).bits());
        let is_natural = self.bits(value).is_non_negative(self.function.ty(value));
        match location.fill {
            _ if width >= 32 => location.words[0],
            Fill::Zeros if !signed || is_natural => location.words[0],
            Fill::Sign if signed || is_natural => location.words[0],
            _ => self.code.field(location.words[0], location.shift.into(), width, signed),
        }
    }

    /// Copies of the sign of a word that holds `value`.
    pub fn sign_word(&mut self, value: Value, word: Word) -> Word {
        match self.bits(value).is_non_negative(self.function.ty(value)) {
            true => Word::ZERO,
            false => self.code.shift_by(Shift::SignedRight, word, 31),
        }
    }

    /// The instruction behind a value, if folding it into its one user saves an instruction.
    pub fn foldable(&self, value: Value) -> Option<&'_ Inst> {
        let is_own = self.use_counts[value] == 1 && self.uniformity.home(value) == self.block;
        is_own.then(|| &self.function.insts[value])
    }
}
