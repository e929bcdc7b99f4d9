//! Copies the instructions of a block.

use wavesmith_ir::{Access, Block, Emit, Flags, FuncId, Inst, List, Op, Slot, Value};

use super::{Copier, Frame};
use crate::limits::{Excess, check_size};

impl Copier<'_> {
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Value {
        match self.tables.values[self.frame.bases.values + value.index()] {
            Value::NONE => self.copy_floating(value),
            copy => copy,
        }
    }

    #[inline(never)]
    fn copy_floating(&mut self, value: Value) -> Value {
        let mut inst = self.function.insts[value];
        if let Op::Slot(slot) = &mut inst.op {
            *slot = Slot(slot.0 + self.frame.bases.slots);
        }
        debug_assert!(inst.op.is_floating(), "{value:?} is used before it is defined");
        let copy = self.out.emit(inst);
        self.define(value, copy);
        copy
    }

    #[inline]
    pub(super) fn define(&mut self, value: Value, copy: Value) {
        self.out.adopt(self.function, value, copy);
        self.tables.values[self.frame.bases.values + value.index()] = copy;
    }

    pub(super) fn copy_list(&mut self, values: &[Value]) -> List {
        let start = self.out.function().pool.len() as u32;
        for &value in values {
            let copy = self.value(value);
            self.out.function_mut().pool.push(copy);
        }
        List { start, len: values.len() as u32 }
    }

    pub(super) fn copy_block(&mut self, block: Block, first: usize) -> Result<(), Excess> {
        let function = self.function;
        for (index, &value) in function.blocks[block].insts.iter().enumerate().skip(first) {
            let inst = &function.insts[value];
            self.out.pos = function.positions[value];
            if index % 1024 == 1023 {
                check_size(self.out.function())?;
            }
            match inst.op {
                Op::Call(callee) if self.has_body(callee) => {
                    self.inline(callee, function.args(value), (block, index + 1));
                    return Ok(());
                }
                Op::Load(access) | Op::Store(access)
                    if self.out.mode.simplify && !inst.flags.contains(Flags::VOLATILE) =>
                {
                    self.copy_access(value, access);
                }
                Op::Fence(ordering, scope) if self.out.join_fence(ordering, scope) => self.clobber_as(value),
                op if op.is_pure() => {
                    let args = self.operands(inst);
                    let copy = self.out.emit_copy(self.function, value, args);
                    self.tables.values[self.frame.bases.values + value.index()] = copy;
                }
                _ => self.copy_verbatim(value),
            }
        }
        self.out.pos = function.blocks[block].end_pos;
        self.copy_terminator(block);
        check_size(self.out.function())
    }

    #[inline(always)]
    fn operands(&mut self, inst: &Inst) -> [Value; 3] {
        let [first, second, third] = inst.args;
        let mut copy = |arg: Value| if arg == Value::NONE { arg } else { self.value(arg) };
        [copy(first), copy(second), copy(third)]
    }

    fn has_body(&self, callee: FuncId) -> bool {
        self.source.aliases.is_none() && !self.source.functions[callee.index()].is_declaration()
    }

    fn inline(&mut self, callee: FuncId, args: &[Value], resume: (Block, usize)) {
        self.tables.joined.clear();
        for &arg in args {
            let copy = self.value(arg);
            self.tables.joined.push(copy);
        }
        self.tables.callers.push(Frame { cursor: Some(resume), ..self.frame });
        self.start_function(callee);
    }

    fn copy_verbatim(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        let list = inst.op.has_list().then(|| self.copy_list(self.function.args(value)));
        let mut copy = match list {
            Some(list) => Inst::with_list(inst.op, inst.ty, list).with_flags(inst.flags),
            None => Inst { args: self.operands(inst), ..*inst },
        };
        if let Op::Load(access) | Op::Store(access) = &mut copy.op {
            let pointer = self.value(self.function.args(value)[0]);
            let base;
            (base, access.offset) = self.out.split_address(pointer, access.offset, self.source.aliases.is_some());
            match list {
                Some(list) => self.out.function_mut().pool[list.start as usize] = base,
                None => copy.args[0] = base,
            }
        }
        let (function, results) = (self.function, self.function.results(value).count().max(1));
        let copy = self.out.append(copy, 1);
        self.out.append_results((1..results).map(|index| function.ty(value.result(index))));
        (0..results).for_each(|index| self.define(value.result(index), copy.result(index)));
        self.clobber_as(value);
    }

    #[inline]
    fn clobber_as(&mut self, value: Value) {
        if let Some(aliases) = self.source.aliases {
            self.out.clobber(aliases.clobbers(self.function, value));
        }
    }

    /// Splits an access into single values. They are merged again when all else is done.
    fn copy_access(&mut self, value: Value, access: Access) {
        let (inst, args) = (&self.function.insts[value], self.function.args(value));
        let objects = self.source.aliases.map(|aliases| aliases.targets(args[0]));
        let pointer = self.value(args[0]);
        let (base, offset) = self.out.split_address(pointer, access.offset, objects.is_some());
        let size = args.get(1).map_or(inst.ty, |&stored| self.function.ty(stored)).bytes() as usize;
        for index in 0..usize::from(access.count) {
            let distance = (index * size) as u16;
            let align = 1 << (access.align | distance).trailing_zeros();
            let single = Access { offset: offset.wrapping_add(distance.into()), align, count: 1 };
            if let Some(&stored) = args.get(1 + index) {
                let stored = self.value(stored);
                self.out.store(base, stored, single, objects);
            } else {
                let copy = self.out.load(inst.ty, base, single, inst.flags, objects);
                self.define(value.result(index), copy);
            }
        }
    }
}
