//! Strength reduction: a value that an innermost loop computes from its counters, and that changes by the same amount
//! in every iteration, becomes a counter itself.

use smallvec::SmallVec;
use wavesmith_ir::analysis::LoopId;
use wavesmith_ir::{Builder, Emit, Flags, Function, Inst, Op, Type, Value, refill};

use crate::fold::{Widening, identity};
use crate::shape::{Shape, edge_args};
use crate::usage::Usage;

/// The most registers that the new counters of one loop may take.
const REGISTER_LIMIT: u32 = 12;
/// What a new counter must save in each iteration, over its own addition.
const LEAST_SAVING: u32 = 2;
/// The most operations that one value may be made of.
const SIZE_LIMIT: u32 = 16;

/// A value that changes by the same amount in every iteration.
#[derive(Clone, Copy)]
struct Linear {
    /// What all the operations from the counters to here promise.
    promises: Flags,
    /// Of this operation and those that only it uses.
    cost: u32,
    size: u32,
    /// Through an extension, it is linear only if it is never open. An access to it shows that.
    is_extended: bool,
    is_address: bool,
    /// Whether something that stays in the loop uses it.
    is_needed: bool,
}

#[derive(Default)]
pub struct Reducer {
    linear: Vec<Option<Linear>>,
    /// The linear values of the loop at hand, in order.
    found: Vec<Value>,
}

struct LoopPass<'a> {
    reducer: &'a mut Reducer,
    shape: &'a Shape,
    usage: &'a Usage,
    id: LoopId,
}

impl Reducer {
    /// Invariants must have been hoisted.
    pub fn run(&mut self, function: &mut Function, shape: &Shape, usage: &Usage) {
        refill(&mut self.linear, function.insts.len(), None);
        for id in shape.loop_ids().filter(|&id| shape.own_blocks(id).count() == shape.body(id).len()) {
            let mut pass = LoopPass { reducer: self, shape, usage, id };
            pass.find_counters(function);
            pass.find_linear_values(function);
            pass.reduce(function);
        }
    }
}

impl LoopPass<'_> {
    fn linear(&self, value: Value) -> Option<Linear> {
        self.reducer.linear.get(value.index()).copied().flatten()
    }

    fn is_invariant(&self, value: Value) -> bool {
        !self.shape.contains(self.id, self.usage.home(value))
    }

    /// What the preheader and the latch pass to a parameter of the header.
    fn first_and_next(&self, function: &Function, param: Value) -> [Value; 2] {
        let lists = [self.shape.preheader(self.id), self.shape.latch(self.id)];
        lists.map(|source| {
            function.list(edge_args(function, source, self.shape.header(self.id)))[self.usage.param_place(param)]
        })
    }

    /// What is added to a parameter in each iteration, and the promises of that addition.
    fn increment(&self, function: &Function, param: Value) -> Option<(Value, Flags)> {
        let Inst { op: Op::Add | Op::PtrAdd, args: [left, right, _], flags, .. } =
            function.insts[self.first_and_next(function, param)[1]]
        else {
            return None;
        };
        let step = if left == param {
            right
        } else {
            (right == param && function.ty(left) == function.ty(right)).then_some(left)?
        };
        self.is_invariant(step).then_some((step, flags))
    }

    fn record(&mut self, value: Value, promises: Flags, (cost, size): (u32, u32), is_extended: bool) {
        self.reducer.linear[value] =
            Some(Linear { promises, cost, size, is_extended, is_address: false, is_needed: false });
        self.reducer.found.push(value);
    }

    fn find_counters(&mut self, function: &Function) {
        for &param in &function.blocks[self.shape.header(self.id)].params {
            if let Some((_, promises)) = self.increment(function, param) {
                self.record(param, promises, (0, 0), false);
            }
        }
    }

    fn find_linear_values(&mut self, function: &Function) {
        for &block in self.shape.body(self.id) {
            let always_runs = self.shape.dominators.dominates(block, self.shape.latch(self.id));
            for &value in &function.blocks[block].insts {
                if always_runs && self.record_if_linear(function, value).is_some() {
                    continue;
                }
                let is_access = matches!(function.op(value), Op::Load(_) | Op::Store(_) | Op::Atomic(_));
                for (place, &arg) in function.args(value).iter().enumerate() {
                    self.need(arg, always_runs && is_access && place == 0);
                }
            }
            function.terminator_args(block).for_each(|arg| self.need(arg, false));
        }
    }

    fn need(&mut self, value: Value, is_address: bool) {
        if let Some(Some(linear)) = self.reducer.linear.get_mut(value.index()) {
            (linear.is_needed, linear.is_address) = (true, linear.is_address | is_address);
        }
    }

    fn record_if_linear(&mut self, function: &Function, value: Value) -> Option<()> {
        let (inst, args) = (&function.insts[value], function.args(value));
        let parts: SmallVec<[(Value, Linear); 2]> =
            args.iter().filter_map(|&arg| Some((arg, self.linear(arg)?))).collect();
        let (first, words) = (parts.first()?, inst.ty.bits().div_ceil(32));
        let is_extension =
            |promise: Flags| inst.ty == Type::I64 && first.1.promises.contains(promise) && !first.1.is_extended;
        let mut cost = match inst.op {
            _ if args.iter().any(|&arg| self.linear(arg).is_none() && !self.is_invariant(arg)) => return None,
            // The back end adds a variable's address, and often a 32-bit offset to a 64-bit base, for nothing.
            Op::PtrAdd if function.op(args[1]) == Op::ZExt => return None,
            Op::PtrAdd if words == 1 && function.op(args[0]).is_floating() => 0,
            Op::Add | Op::Sub | Op::PtrAdd => words,
            Op::Mul if parts.len() == 1 => 3,
            Op::Shl if function.constant(args[1]).is_some_and(|count| count < u64::from(inst.ty.bits())) => 2 - words,
            Op::SExt if is_extension(Flags::NSW) => 1,
            Op::ZExt if is_extension(Flags::NUW) => 1,
            Op::Trunc if inst.ty == Type::I32 => 0,
            _ => return None,
        };
        let (mut promises, mut size, mut is_extended) = (inst.flags, 1, matches!(inst.op, Op::SExt | Op::ZExt));
        for &(arg, part) in &parts {
            cost += if self.usage.count(arg) == 1 { part.cost } else { 0 };
            (promises, size, is_extended) =
                (promises & part.promises, size + part.size, is_extended | part.is_extended);
        }
        (size <= SIZE_LIMIT).then(|| self.record(value, promises, (cost, size), is_extended))
    }

    /// Users come before their operands, so each is rebuilt from operands that are still as they were.
    fn reduce(&mut self, function: &mut Function) {
        let mut registers = 0;
        for index in (0..self.reducer.found.len()).rev() {
            let value = self.reducer.found[index];
            let Some(linear) = self.linear(value).filter(|linear| linear.is_needed) else { continue };
            let words = function.ty(value).bits().div_ceil(32);
            let pays = linear.cost >= words + LEAST_SAVING && registers + words <= REGISTER_LIMIT;
            if pays && (linear.is_address || !linear.is_extended) {
                registers += words;
                self.add_counter(function, value);
            } else {
                function.args(value).iter().for_each(|&arg| self.need(arg, false));
            }
        }
        self.reducer.found.drain(..).for_each(|value| self.reducer.linear[value] = None);
    }

    fn add_counter(&self, function: &mut Function, value: Value) {
        let (header, ty) = (self.shape.header(self.id), function.ty(value));
        let mut builder = Builder { pos: function.positions[value], function, block: self.shape.preheader(self.id) };
        let first = self.first_value(&mut builder, value);
        let step = self.step(&mut builder, value, Widening::None, ty.as_int());
        let counter = builder.function.add_param(header, ty);
        builder.block = self.shape.latch(self.id);
        let next = builder.apply(if ty.is_int() { Op::Add } else { Op::PtrAdd }, &[counter, step]);
        for (source, arg) in [(self.shape.preheader(self.id), first), (self.shape.latch(self.id), next)] {
            let mut args = SmallVec::<[Value; 16]>::from_slice(function.list(edge_args(function, source, header)));
            args.push(arg);
            let args = function.add_list(&args);
            let edges = function.blocks[source].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.target == header).for_each(|edge| edge.args = args);
        }
        function.insts[value] = identity(function, counter);
    }

    fn first_value(&self, builder: &mut Builder, value: Value) -> Value {
        let inst = builder.function.insts.get(value.index()).copied();
        match inst.filter(|_| self.linear(value).is_some()) {
            None => value,
            Some(Inst { op: Op::Param, .. }) => self.first_and_next(builder.function, value)[0],
            Some(inst) => {
                let args = inst.args.map(|arg| self.first_value(builder, arg));
                // A counter that starts out open stays so, even for iterations in which the value would not be.
                builder.emit(Inst { args, flags: Flags::empty(), ..inst })
            }
        }
    }

    /// By how much the widened value changes, as a number of type `to`.
    fn step(&self, builder: &mut Builder, value: Value, widening: Widening, to: Type) -> Value {
        let Inst { op, args: [left, right, _], .. } = builder.function.insts[value];
        match op {
            _ if self.linear(value).is_none() => builder.int(to, 0),
            Op::Param => {
                let step = self.increment(builder.function, value).map_or(value, |(step, _)| step);
                widening.apply(builder, to, step)
            }
            Op::Mul | Op::Shl => {
                let (varying, factor) = if self.linear(left).is_some() { (left, right) } else { (right, left) };
                let args = [self.step(builder, varying, widening, to), widening.apply(builder, to, factor)];
                builder.apply(op, &args)
            }
            Op::SExt => self.step(builder, left, Widening::Signed, to),
            Op::ZExt => self.step(builder, left, Widening::Unsigned, to),
            Op::Trunc => {
                let wide = self.step(builder, left, Widening::None, Type::I64);
                builder.convert(Op::Trunc, to, wide)
            }
            _ => {
                let args = [left, right].map(|arg| self.step(builder, arg, widening, to));
                builder.apply(if op == Op::Sub { Op::Sub } else { Op::Add }, &args)
            }
        }
    }
}
