//! Copying and filling memory: short constant lengths as wide accesses, others as loops.

use wavesmith_ir::{Emit, Flags, IntCond, Op, Type, Value};

use super::memory::Place;
use super::types::Run;
use super::{Argument, Cast, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

/// The most words that are transferred without a loop.
const STRAIGHT_WORDS: u64 = 64;
const WORDS_PER_ITERATION: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// Between ranges that are the same or apart.
    Copy,
    /// Between ranges that may overlap.
    Move,
    Fill,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    Byte(Value),
}

#[derive(Clone, Copy)]
struct Ends {
    target: Place,
    source: Source,
}

impl Lowering {
    pub fn transfer(&mut self, kind: Transfer, arguments: [Argument; 3], flags: Flags) -> Result<()> {
        let [mut target, mut source, length] = arguments;
        // Whether the ranges overlap is found by comparing the two pointers.
        if kind == Transfer::Move && [target.value.ty, source.value.ty].contains(&TypeId::GENERIC) {
            for end in [&mut target, &mut source] {
                end.value = self.cast(Cast::AddressSpace, end.value, TypeId::GENERIC)?;
            }
        }
        let place = |this: &Self, argument: Argument| -> Result<Place> {
            Ok(Place { pointer: this.pointer_value(argument.value)?.0, align: argument.align.unwrap_or(1), flags })
        };
        let target = place(self, target)?;
        let (source, best_align) = if kind == Transfer::Fill {
            self.check_type(source.value.ty, TypeId::of(Type::I8))?;
            (Source::Byte(self.part(source.value, 0)), target.align)
        } else {
            let source = place(self, source)?;
            (Source::Memory(source), target.align.max(source.align))
        };
        let word = word_of(best_align);
        let length = self.integer_value(length.value)?;
        let ends = Ends { target, source };
        match (self.function.constant(length), source) {
            (Some(bytes), _) if bytes <= STRAIGHT_WORDS * u64::from(word.bytes()) => {
                self.straight(ends, word, bytes as u32)
            }
            (_, Source::Memory(source)) if kind == Transfer::Move && self.may_overlap(target, source) => {
                self.overlapping_loop(target, source, length);
            }
            _ => self.forward_loops(ends, word, length),
        }
        Ok(())
    }

    fn may_overlap(&self, target: Place, source: Place) -> bool {
        let (target, source) = (self.ty(target.pointer), self.ty(source.pointer));
        // Constant memory is a view of global memory.
        target == source || (target.bits() == 64 && source.bits() == 64)
    }

    /// Reads everything before it writes, so the ranges may overlap.
    fn straight(&mut self, ends: Ends, word: Type, bytes: u32) {
        let mut values = Parts::new();
        let mut runs = [word, Type::I16, Type::I8].map(|part| Run { part, count: 0, offset: 0 });
        let mut offset = 0;
        for run in &mut runs {
            (run.offset, run.count) = (offset, (bytes - offset) / run.part.bytes());
            offset += run.count * run.part.bytes();
            match ends.source {
                Source::Memory(source) => self.load_run(source, *run, &mut values),
                Source::Byte(_) if run.count == 0 => {}
                Source::Byte(byte) => {
                    let pattern = self.repeat_byte(byte, run.part);
                    values.extend(std::iter::repeat_n(pattern, run.count as usize));
                }
            }
        }
        let mut rest = values.as_slice();
        for run in runs {
            let values;
            (values, rest) = rest.split_at(run.count as usize);
            self.store_run(ends.target, run.offset, values);
        }
    }

    fn forward_loops(&mut self, ends: Ends, word: Type, length: Value) {
        let step = word.bytes() * WORDS_PER_ITERATION;
        let length = self.loop_length(length);
        let (ty, constant) = (self.ty(length), self.function.constant(length));
        let whole_steps = match constant {
            Some(bytes) => self.constant(ty, bytes - bytes % u64::from(step)),
            None => self.apply_int(Op::And, length, -i64::from(step)),
        };
        let zero = self.constant(ty, 0);
        let transfer_at = |this: &mut Self, offset, align, word, bytes| {
            let ends = this.advance(ends, offset, align);
            this.straight(ends, word, bytes);
        };
        self.counted_loop(zero, whole_steps, step, |this, offset| transfer_at(this, offset, step, word, step));
        match constant.map(|bytes| (bytes % u64::from(step)) as u32) {
            Some(0) => {}
            Some(rest) => transfer_at(self, whole_steps, step, word, rest),
            None => self.counted_loop(whole_steps, length, 1, |this, offset| transfer_at(this, offset, 1, Type::I8, 1)),
        }
    }

    /// The difference between the first bytes that differ, or zero.
    pub(super) fn compare_bytes(&mut self, pointers: [Operand; 2], length: Operand) -> Result<Operand> {
        let pointers = [self.pointer_value(pointers[0])?, self.pointer_value(pointers[1])?];
        let length = self.integer_value(length).map(|length| self.loop_length(length))?;
        let start @ [_, none] = [self.ty(length), Type::I32].map(|ty| self.constant(ty, 0));
        let goes_on = |this: &mut Self, state: &[Value]| {
            let conditions = [this.icmp(IntCond::ULt, state[0], length), this.icmp(IntCond::Eq, state[1], none)];
            this.apply(Op::And, &conditions)
        };
        let end = self.repeat_parts(&start, goes_on, |this, state| {
            let bytes = pointers.map(|(pointer, space)| {
                let (offset, mut loaded) = (this.resize(state[0], space.offset_type(), false), Parts::new());
                let place =
                    Place { pointer: this.apply(Op::PtrAdd, &[pointer, offset]), align: 1, flags: Flags::empty() };
                this.load_run(place, Run { part: Type::I8, count: 1, offset: 0 }, &mut loaded);
                this.resize(loaded[0], Type::I32, false)
            });
            Parts::from_slice(&[this.apply_int(Op::Add, state[0], 1), this.apply(Op::Sub, &bytes)])
        });
        Ok(Operand::scalar(Type::I32, end[1]))
    }

    /// Goes byte by byte, from the end if the target lies above the source.
    fn overlapping_loop(&mut self, target: Place, source: Place, length: Value) {
        let source_address = self.reinterpret(source.pointer, self.ty(target.pointer));
        let backward = self.icmp(IntCond::UGt, target.pointer, source_address);
        let length = self.loop_length(length);
        let last = self.apply_int(Op::Sub, length, 1);
        let zero = self.constant(self.ty(length), 0);
        self.counted_loop(zero, length, 1, |this, done| {
            let from_end = this.apply(Op::Sub, &[last, done]);
            let offset = this.select(backward, from_end, done);
            let ends = this.advance(Ends { target, source: Source::Memory(source) }, offset, 1);
            this.straight(ends, Type::I8, 1);
        });
    }

    fn loop_length(&mut self, length: Value) -> Value {
        let is_short = self.function.constant(length).map_or(self.ty(length) != Type::I64, |bytes| bytes >> 31 == 0);
        self.resize(length, if is_short { Type::I32 } else { Type::I64 }, false)
    }

    /// Moves both ends on by `offset`, which `align` divides.
    fn advance(&mut self, ends: Ends, offset: Value, align: u32) -> Ends {
        let mut advance = |place: Place| {
            let offset = self.resize(offset, self.ty(place.pointer).as_int(), false);
            Place { pointer: self.apply(Op::PtrAdd, &[place.pointer, offset]), align: place.align.min(align), ..place }
        };
        let source = match ends.source {
            Source::Memory(source) => Source::Memory(advance(source)),
            byte => byte,
        };
        Ends { target: advance(ends.target), source }
    }

    fn repeat_byte(&mut self, byte: Value, ty: Type) -> Value {
        const ONES: u64 = 0x0101_0101;
        match self.function.constant(byte) {
            Some(bits) => self.constant(ty, bits * ONES),
            None if ty == Type::I8 => byte,
            None => {
                let wide = self.resize(byte, ty, false);
                self.apply_int(Op::Mul, wide, ONES as i64)
            }
        }
    }
}

fn word_of(align: u32) -> Type {
    match align {
        1 => Type::I8,
        2 => Type::I16,
        _ => Type::I32,
    }
}
