//! A kernel under construction: structured control flow, and the reuse of what is already computed.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::{Block, Builder, Emit, Function, Inst, IntCond, Op, Ordering, Scope, Type, UnrollHint, Value};

use super::Emitter;
use crate::scalar;

pub type Values = SmallVec<[Value; 3]>;

/// What was computed in a branch or a loop is forgotten after it.
pub struct Known<K> {
    values: FxHashMap<K, Value>,
    order: Vec<K>,
}

impl<K> Default for Known<K> {
    fn default() -> Self {
        Self { values: FxHashMap::default(), order: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash> Known<K> {
    pub fn get(&self, key: K) -> Option<Value> {
        self.values.get(&key).copied()
    }

    pub fn insert(&mut self, key: K, value: Value) {
        self.values.insert(key, value);
        self.order.push(key);
    }

    pub fn truncate(&mut self, count: usize) {
        self.order.drain(count..).for_each(|key| _ = self.values.remove(&key));
    }
}

impl Emit for Emitter<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn emit(&mut self, inst: Inst) -> Value {
        let inst = scalar::fold(&self.function, &inst).unwrap_or(inst);
        if !inst.op.is_pure() {
            return self.builder().emit(inst);
        }
        self.instructions.get(inst).unwrap_or_else(|| {
            let value = self.builder().emit(inst);
            self.instructions.insert(inst, value);
            value
        })
    }
}

impl Emitter<'_> {
    pub fn builder(&mut self) -> Builder<'_> {
        Builder { function: &mut self.function, block: self.block, pos: self.pos }
    }

    pub fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let counts = (self.instructions.order.len(), self.elements.order.len());
        let result = body(self);
        self.instructions.truncate(counts.0);
        self.elements.truncate(counts.1);
        result
    }

    fn block_taking(&mut self, like: &[Value]) -> (Block, Values) {
        let block = self.function.add_block(self.pos);
        (block, like.iter().map(|&value| self.function.add_param(block, self.function.ty(value))).collect())
    }

    /// `arm` is told which way the branch went.
    pub fn either(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Value) -> Value {
        if let Some(bits) = self.function.constant(condition) {
            return arm(self, bits != 0);
        }
        let [yes, no] = [(); 2].map(|()| self.function.add_block(self.pos));
        self.builder().branch(condition, (yes, &[]), (no, &[]));
        let ends = [(yes, true), (no, false)].map(|(block, holds)| {
            self.block = block;
            (self.scoped(|emitter| arm(emitter, holds)), self.block)
        });
        let (join, results) = self.block_taking(&[ends[0].0]);
        for (value, end) in ends {
            self.block = end;
            self.builder().jump(join, &[value]);
        }
        self.block = join;
        results[0]
    }

    /// No condition always holds.
    pub fn when(&mut self, condition: Option<Value>, body: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else { return self.scoped(body) };
        let [inside, after] = [(); 2].map(|()| self.function.add_block(self.pos));
        self.builder().branch(condition, (inside, &[]), (after, &[]));
        self.block = inside;
        self.scoped(body);
        self.builder().jump(after, &[]);
        self.block = after;
    }

    /// Runs `body` on a counter and the carried values, at least once. `rounds` is the most that there can be.
    pub fn repeat(
        &mut self,
        [start, end]: [Value; 2],
        step: i64,
        rounds: i64,
        carried: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        /// Unrolling more costs more time in the compiler than it is worth.
        const MOST_UNROLLED: i64 = 4;
        if rounds == 1 {
            return body(self, start, carried);
        }
        let entering = [&[start], carried].concat();
        let (header, inside) = self.block_taking(&entering);
        self.function.blocks[header].hint = if rounds > MOST_UNROLLED { UnrollHint::Never } else { UnrollHint::None };
        self.builder().jump(header, &entering);
        self.block = header;
        self.scoped(|emitter| {
            let results = body(emitter, inside[0], &inside[1..]);
            let next = emitter.plus(inside[0], step);
            let (goes_on, after) = (emitter.icmp(IntCond::ULt, next, end), emitter.function.add_block(emitter.pos));
            emitter.builder().branch(goes_on, (header, &[&[next], &results[..]].concat()), (after, &[]));
            emitter.block = after;
            results
        })
    }

    /// Waits for the workgroup, and makes what it stored in shared memory visible.
    pub fn meet(&mut self) {
        let [release, acquire] = [Ordering::Release, Ordering::Acquire].map(|it| Op::Fence(it, Scope::Workgroup));
        for op in [release, Op::Barrier, acquire] {
            self.emit(Inst::new(op, Type::Void, &[]));
        }
    }

    pub fn both(&mut self, first: Option<Value>, second: Option<Value>) -> Option<Value> {
        first.into_iter().chain(second).reduce(|first, second| self.apply(Op::And, &[first, second]))
    }
}
