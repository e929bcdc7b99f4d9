//! A hash table of instructions, which ignores their flags.

use std::hash::BuildHasher;
use std::mem::discriminant;

use rustc_hash::FxBuildHasher;
use wavesmith_ir::{GlobalId, Inst, Op, Slot, Value, refill};

const EMPTY: (u32, Value) = (0, Value::NONE);

/// Where an instruction is in the table, or would go.
#[derive(Clone, Copy)]
pub struct Entry {
    index: usize,
    hash: u32,
}

#[derive(Default)]
pub struct Table {
    /// Hashes and values. The length is a power of two, and at least half are empty.
    cells: Vec<(u32, Value)>,
    used: usize,
}

impl Table {
    pub fn reset(&mut self, expected: usize) {
        refill(&mut self.cells, (2 * expected).next_power_of_two().max(256), EMPTY);
        self.used = 0;
    }

    #[inline(always)]
    pub fn find(&self, insts: &[Inst], inst: &Inst) -> (Entry, Option<Value>) {
        let [first, second, third] = inst.args.map(|arg| u64::from(arg.0));
        let detail = match inst.op {
            Op::Const(bits) => bits,
            Op::Load(access) => access.offset as u64,
            Op::Global(GlobalId(number)) | Op::Slot(Slot(number)) => number.into(),
            _ => third,
        };
        let hash = FxBuildHasher.hash_one((discriminant(&inst.op), first << 32 | second, detail)) as u32;
        let mut index = hash as usize & (self.cells.len() - 1);
        loop {
            let (other_hash, value) = self.cells[index];
            if value == Value::NONE {
                return (Entry { index, hash }, None);
            }
            let is_same = |other: &Inst| other.args == inst.args && other.ty == inst.ty && other.op == inst.op;
            if other_hash == hash && is_same(&insts[value.index()]) {
                return (Entry { index, hash }, Some(value));
            }
            index = (index + 1) & (self.cells.len() - 1);
        }
    }

    #[inline]
    pub fn set(&mut self, entry: Entry, value: Value) {
        self.used += usize::from(self.cells[entry.index].1 == Value::NONE);
        self.cells[entry.index] = (entry.hash, value);
        if 2 * self.used > self.cells.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let len = self.cells.len() * 4;
        for cell in
            std::mem::replace(&mut self.cells, vec![EMPTY; len]).into_iter().filter(|cell| cell.1 != Value::NONE)
        {
            let mut index = cell.0 as usize & (len - 1);
            while self.cells[index].1 != Value::NONE {
                index = (index + 1) & (len - 1);
            }
            self.cells[index] = cell;
        }
    }
}
