//! Moves what a loop doesn't change to its preheader, as far as the registers for it are worth spending.

use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{Flags, Function, Op, Type, Value, refill};

use crate::alias::Aliases;
use crate::cost;
use crate::shape::Shape;
use crate::usage::Usage;

/// Once the hoisted values of one loop fill this many registers, only those that are dear to compute are added.
const REGISTER_LIMIT: u32 = 24;
/// The least cost that is worth a register beyond the limit.
const DEAR: u32 = 4;

#[derive(Clone, Copy)]
pub enum Appetite {
    All,
    /// For a loop whose registers have been spent.
    OnlyDear,
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    is_invariant: bool,
    /// Whether the loop would need the value if it were hoisted.
    is_needed: bool,
    /// Whether something that moves uses it.
    must_move: bool,
    /// Of computing it inside the loop, along with the invariants that only it uses.
    cost: u32,
}

#[derive(Default)]
pub struct Hoister {
    candidates: Vec<Candidate>,
    /// The invariant instructions of the loop at hand, in order.
    invariants: Vec<Value>,
}

impl Hoister {
    /// Whether anything moved. It keeps the homes in `usage` up to date.
    pub fn run(
        &mut self,
        function: &mut Function,
        shape: &Shape,
        usage: &mut Usage,
        aliases: &Aliases,
        appetite: Appetite,
    ) -> bool {
        refill(&mut self.candidates, function.insts.len(), Candidate::default());
        let mut moved = false;
        for id in shape.loop_ids() {
            self.find_invariants(function, shape, usage, aliases, id);
            self.spare_registers(function, appetite);
            for block in shape.own_blocks(id) {
                function.blocks[block].insts.retain(|&value| !self.candidates[value].is_invariant);
            }
            for value in self.invariants.drain(..) {
                if std::mem::take(&mut self.candidates[value]).is_invariant {
                    function.blocks[shape.preheader(id)].insts.push(value);
                    usage.set_home(function, value, shape.preheader(id));
                    moved = true;
                }
            }
        }
        moved
    }

    fn find_invariants(&mut self, function: &Function, shape: &Shape, usage: &Usage, aliases: &Aliases, id: LoopId) {
        // A load may fault, so it moves only if the loop can't be left or repeated without it.
        let ends = shape.exits(function, id).map(|(source, _)| source);
        let last_certain = ends.fold(shape.latch(id), |above, end| shape.dominators.common(above, end));
        for block in shape.own_blocks(id) {
            for &value in &function.blocks[block].insts {
                let (inst, args) = (&function.insts[value], function.args(value));
                let can_move = match inst.op {
                    Op::Load(_) if !inst.flags.contains(Flags::VOLATILE) => {
                        let is_unchanged = !aliases.loop_clobbers(id).overlaps(aliases.targets(args[0]));
                        is_unchanged && shape.dominators.dominates(block, last_certain)
                    }
                    op => op.is_pure(),
                };
                let is_fixed = |&arg: &Value| self.candidates[arg].is_invariant || !shape.contains(id, usage.home(arg));
                if can_move && args.iter().all(is_fixed) {
                    let own = if inst.op.is_pure() { cost::of(function, inst) } else { DEAR };
                    let inherited =
                        args.iter().filter(|&&arg| usage.count(arg) == 1).map(|&arg| self.candidates[arg].cost);
                    let cost = inherited.fold(own, u32::saturating_add);
                    self.candidates[value] = Candidate { is_invariant: true, cost, ..Candidate::default() };
                    self.invariants.push(value);
                } else {
                    args.iter().for_each(|&arg| self.need(arg));
                }
            }
            function.terminator_args(block).for_each(|arg| self.need(arg));
        }
    }

    fn need(&mut self, value: Value) {
        let candidate = &mut self.candidates[value];
        candidate.is_needed = candidate.is_invariant;
    }

    /// Leaves in the loop what is free there, and what is cheap once registers run short. Users come before operands.
    fn spare_registers(&mut self, function: &Function, appetite: Appetite) {
        let mut registers = if let Appetite::All = appetite { 0 } else { REGISTER_LIMIT };
        for index in (0..self.invariants.len()).rev() {
            let value = self.invariants[index];
            let Candidate { is_needed, must_move, cost, .. } = self.candidates[value];
            let inst = &function.insts[value];
            let is_free = match inst.op {
                Op::FNeg | Op::FAbs => true,
                // Small loaded values share registers until they are extended.
                Op::ZExt | Op::SExt => inst.ty != Type::I64 && matches!(function.op(inst.args[0]), Op::Load(_)),
                _ => false,
            };
            let stays = is_needed && !must_move && (is_free || registers >= REGISTER_LIMIT && cost < DEAR);
            if stays {
                self.candidates[value].is_invariant = false;
                function.args(value).iter().for_each(|&arg| self.need(arg));
            } else {
                registers += if is_needed && inst.ty != Type::I1 { inst.ty.bits().div_ceil(32) } else { 0 };
                for &arg in function.args(value) {
                    self.candidates[arg].must_move = self.candidates[arg].is_invariant;
                }
            }
        }
    }
}
