//! Operations across a workgroup, which meets at barriers and hands values over in shared memory.

use wavesmith_ir::{
    Access, Axis, Emit, Flags, Global, GlobalId, Inst, IntCond, Op, Ordering, Pos, Query, Scope, Space, Type, Value,
};

use super::{Collective, Scan, class_of};
use crate::error::Result;
use crate::lower::opencl::WorkItem;
use crate::lower::{Lowering, Operand};

/// The most waves in a workgroup.
const WAVES: u32 = 32;

/// The variable that `Lowering::workgroup` hands values over in.
pub fn workgroup_scratch(pos: Pos) -> Global {
    Global::new("workgroup.scratch".to_owned(), pos, Space::Shared, 8 * WAVES, 8, Vec::new())
}

impl Lowering {
    /// `All`, `Any`, `Shuffle` or `Combine`, which every work-item of the workgroup must reach.
    pub fn workgroup(&mut self, collective: Collective, operands: &[Operand], scratch: GlobalId) -> Result<Operand> {
        let scratch = self.emit(Inst::new(Op::Global(scratch), Type::Ptr(Space::Shared), &[]));
        let (op, scan, value, is_chosen) = match (collective, operands) {
            (Collective::All, &[value]) => (Op::And, Scan::Reduce, value, None),
            (Collective::Any, &[value]) => (Op::Or, Scan::Reduce, value, None),
            (Collective::Combine(op, scan), &[value]) => (op, scan, value, None),
            (Collective::Shuffle, &[value, ref ids @ ..]) if (1..=3).contains(&ids.len()) => {
                let mut is_chosen = self.constant(Type::I1, 1);
                for (&id, axis) in ids.iter().zip(Axis::ALL) {
                    let (id, own) = (self.lane_number(id)?, self.query(Query::LocalId(axis)));
                    let matches = self.icmp(IntCond::Eq, id, own);
                    is_chosen = self.apply(Op::And, &[is_chosen, matches]);
                }
                (Op::Or, Scan::Reduce, value, Some(is_chosen))
            }
            _ => return Err(self.unsupported("this operation across a workgroup")),
        };
        if is_chosen.is_none() {
            self.lane_type(value.ty, class_of(op))?;
        }
        Ok(self.map(value.ty, [value], |this, [own]| {
            let ty = this.ty(own);
            let mut own = if is_chosen.is_some() { this.reinterpret(own, ty.as_int()) } else { own };
            if ty == Type::I1 {
                own = this.resize(own, Type::I32, false);
            }
            if let Some(is_chosen) = is_chosen {
                let zero = this.constant(this.ty(own), 0);
                own = this.select(is_chosen, own, zero);
            }
            let result = this.scan_workgroup(op, scan, own, scratch);
            if ty == Type::I1 { this.resize(result, ty, false) } else { this.reinterpret(result, ty) }
        }))
    }

    /// The work-items clear shared memory between them, by words.
    pub fn clear_together(&mut self, pointer: Operand, bytes: u32) {
        let (first, step) = self.place_in_group();
        let [zero, words] = [0, bytes.div_ceil(4)].map(|number| self.constant(Type::I32, number.into()));
        let goes_on = |this: &mut Self, index| this.icmp(IntCond::ULt, index, words);
        self.repeat_while(first, goes_on, |this, index| {
            let offset = this.apply_int(Op::Shl, index, 2);
            let word = this.apply(Op::PtrAdd, &[this.part(pointer, 0), offset]);
            this.builder().store(word, &[zero], Access::single(4), Flags::empty());
            this.apply(Op::Add, &[index, step])
        });
    }

    /// A barrier that hands memory over.
    pub fn ordered_barrier(&mut self, scope: Scope) {
        self.fence(Ordering::Release, scope);
        self.emit(Inst::new(Op::Barrier, Type::Void, &[]));
        self.fence(Ordering::Acquire, scope);
    }

    /// The work-item's number in its workgroup, and how many that has.
    pub fn place_in_group(&mut self) -> (Value, Value) {
        (self.work_item(WorkItem::LocalLinearId, Axis::X), self.volume(WorkItem::LocalSize))
    }

    /// The wave's number in its workgroup, and how many that has.
    pub fn wave_in_group(&mut self) -> (Value, Value) {
        (self.work_item(WorkItem::WaveId, Axis::X), self.work_item(WorkItem::WaveCount, Axis::X))
    }

    fn scan_workgroup(&mut self, op: Op, scan: Scan, own: Value, scratch: Value) -> Value {
        let (ty, (wave, waves), none) = (self.ty(own), self.wave_in_group(), Flags::empty());
        let (within_wave, total) = self.scan_wave(op, scan, 64, own);
        let access = Access::single(ty.bytes() as u16);
        let cell = |this: &mut Self, wave| {
            let offset = this.apply_int(Op::Shl, wave, 3);
            this.apply(Op::PtrAdd, &[scratch, offset])
        };
        let own_cell = cell(self, wave);
        self.builder().store(own_cell, &[total], access, none);
        self.ordered_barrier(Scope::Workgroup);

        let sum = self.slot(8, 8);
        let (sum, is_reduction) = (self.part(sum, 0), scan == Scan::Reduce);
        let start = if is_reduction { self.builder().load(ty, scratch, access, none) } else { within_wave };
        self.builder().store(sum, &[start], access, none);
        let first = self.constant(Type::I32, is_reduction.into());
        self.counted_loop(first, if is_reduction { waves } else { wave }, 1, |this, other| {
            let other = cell(this, other);
            let terms = [sum, other].map(|at| this.builder().load(ty, at, access, none));
            let joined = this.apply(op, &terms);
            this.builder().store(sum, &[joined], access, none);
        });
        self.ordered_barrier(Scope::Workgroup);
        self.builder().load(ty, sum, access, none)
    }
}
