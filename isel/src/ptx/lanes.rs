//! Operations that look at other lanes.

use wavesmith_ir::{Block, Function, Inst, Op, Type};

use super::kernel::Selection;
use super::shuffles::Source;
use super::text::{Class, Operand, Term};

pub(super) fn crosses_lanes(function: &Function, block: Block) -> bool {
    function.blocks[block].insts.iter().any(|&value| function.op(value).is_wave_wide())
}

impl Selection<'_> {
    pub fn vote(&mut self, class: Class, mode: &str, condition: Operand, members: Operand) -> Operand {
        let result = self.text.register(class);
        self.text.effect(&["vote.sync", mode], &[result.into(), condition.into(), members.into()]);
        result
    }

    pub fn across_lanes(&mut self, inst: &Inst) -> Operand {
        let value = self.register(inst.args[0]);
        let source = match inst.op {
            Op::Ballot => {
                let ballot = self.vote(Class::Word, ".ballot.b32", value, self.members);
                return self.text.compute(Class::Double, &["cvt.u64.u32"], &[ballot]);
            }
            Op::Shuffle => {
                Source::pattern(self.function, inst.args[1]).unwrap_or_else(|| Source::lane(self.operand(inst.args[1])))
            }
            _ => {
                let always = self.constant(Type::I1, 1);
                let active = self.vote(Class::Word, ".ballot.b32", always, self.members);
                Source::lane(self.trailing_zeros(active, false))
            }
        };
        match Class::of(inst.ty) {
            Class::Word => self.shuffle(value, source),
            Class::Double => {
                let halves = [Class::Word; 2].map(|class| self.text.register(class));
                self.text.effect(&["mov.b64"], &[Term::Vector(&halves), value.into()]);
                let (halves, result) =
                    (halves.map(|half| self.shuffle(half, source)), self.text.register(Class::Double));
                self.text.effect(&["mov.b64"], &[result.into(), Term::Vector(&halves)]);
                result
            }
            Class::Half => {
                let word = self.reinterpret(value, Type::F16, Type::I16);
                let word = self.shuffle(word, source);
                self.reinterpret(word, Type::I16, Type::F16)
            }
            Class::Predicate => {
                let word =
                    self.text.compute(Class::Word, &["selp.b32"], &[Operand::Integer(1), Operand::Integer(0), value]);
                let word = self.shuffle(word, source);
                self.lowest_bit(word)
            }
        }
    }

    fn shuffle(&mut self, word: Operand, Source { mode, operand, bounds }: Source) -> Operand {
        let result = self.text.register(Class::Word);
        self.text.effect(
            &["shfl.sync", mode, ".b32"],
            &[result, word, operand, Operand::Integer(bounds), self.members].map(Term::from),
        );
        result
    }
}
