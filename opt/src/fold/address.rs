//! Splits addresses into a base and a constant, so that neighbouring accesses share their base.
//!
//! Constants that can be taken out of an address exactly are taken out. That can't be done inside a sign extension:
//! `a + 1 + b` may not overflow where `a + b` does. There, the first access becomes an anchor, and any later address
//! that differs from it by a constant is written in terms of it. Both are in range, so their distance is exact.
//! The same goes for a distance that is a multiple of a uniform value, such as a row of a matrix.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavesmith_ir::{Block, Emit, Flags, Op, Space, Type, Value};

use super::Folder;
use super::linear::{DEPTH_LIMIT, Sum, Term, Widening};

/// Offsets stay below this, which leaves room for those of an access's further values.
const OFFSET_LIMIT: i32 = 1 << 30;

/// The base of an access, and the sum that it equals.
#[derive(Clone, Copy)]
struct Anchor {
    pointer: Value,
    block: Block,
    first_term: u32,
    term_count: u32,
    constant: i64,
}

#[derive(Default)]
pub struct Anchors {
    /// By the hash of their terms.
    exact: FxHashMap<u64, Anchor>,
    /// By the hash of their terms but the uniform ones.
    strided: FxHashMap<u64, Anchor>,
    terms: Vec<Term>,
    /// The uniform distances that have been seen between two anchors.
    strides: FxHashSet<Term>,
    /// For each pointer, the last block that split it, and the base and constant that it got.
    splits: Vec<(Block, Value, i64)>,
}

impl Anchors {
    pub fn clear(&mut self) {
        self.exact.clear();
        self.strided.clear();
        self.terms.clear();
        self.strides.clear();
        self.splits.clear();
    }

    fn terms_of(&self, anchor: &Anchor) -> &[Term] {
        &self.terms[anchor.first_term as usize..][..anchor.term_count as usize]
    }
}

impl Folder<'_> {
    pub(super) fn simplify_pointer_add(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let step = self.known(offset);
        if step == Some(0) {
            return Some(pointer);
        }
        let (base, first) = self.with_constant(pointer, Op::PtrAdd)?;
        Some(match step {
            Some(step) => self.apply_bits(Op::PtrAdd, Flags::empty(), base, first.wrapping_add(step)),
            None => {
                let moved = self.apply(Op::PtrAdd, &[base, offset]);
                self.apply_bits(Op::PtrAdd, Flags::empty(), moved, first)
            }
        })
    }

    /// The base and offset for an access to `pointer + offset` that is about to be emitted.
    pub fn split_address(&mut self, pointer: Value, offset: i32, shares: bool) -> (Value, i32) {
        if offset >= OFFSET_LIMIT {
            return (self.apply_int(Op::PtrAdd, pointer, offset.into()), 0);
        }
        if !matches!(self.op(pointer), Op::PtrAdd) {
            return (pointer, offset);
        }
        let (base, constant) =
            match (self.with_constant(pointer, Op::PtrAdd), self.work.anchors.splits.get(pointer.index())) {
                (Some((base, step)), _) if !shares || self.op(base) != Op::PtrAdd => {
                    (base, self.ty(pointer).signed(step))
                }
                _ if !shares => (pointer, 0),
                (_, Some(&(block, base, constant))) if self.is_above(block) => (base, constant),
                _ => self.share_base(pointer),
            };
        match constant.checked_add(offset.into()).filter(|total| total.unsigned_abs() < OFFSET_LIMIT as u64) {
            Some(total) => (base, total as i32),
            None => (pointer, offset),
        }
    }

    fn share_base(&mut self, pointer: Value) -> (Value, i64) {
        let sum = self.sum_of(pointer);
        let (anchors, hash) = (&self.work.anchors, FxBuildHasher.hash_one(&sum.terms[..]));
        let is_usable = |anchor: &&Anchor| anchors.terms_of(anchor) == &sum.terms[..] && self.is_above(anchor.block);
        let (base, constant) = match anchors.exact.get(&hash).filter(is_usable) {
            Some(anchor) => (anchor.pointer, sum.constant.wrapping_sub(anchor.constant)),
            None => self.add_anchor(pointer, &sum, hash),
        };
        let constant = self.ty(pointer).signed(constant as u64);
        let splits = &mut self.work.anchors.splits;
        splits.resize(splits.len().max(pointer.index() + 1), (Block::NONE, Value::NONE, 0));
        splits[pointer] = (self.block, base, constant);
        (base, constant)
    }

    fn add_anchor(&mut self, pointer: Value, sum: &Sum, hash: u64) -> (Value, i64) {
        // Scratch addresses stay as they are, for the passes that move arrays into registers.
        let strided_hash = (self.ty(pointer) != Type::Ptr(Space::Private)).then(|| {
            let varying: SmallVec<[&Term; 8]> = sum.terms.iter().filter(|term| !self.is_stride(term)).collect();
            FxBuildHasher.hash_one(&varying[..])
        });
        let stepped = strided_hash.and_then(|hash| self.step_from_anchor(pointer, sum, hash));
        let (base, constant) = match stepped {
            Some(stepped) => stepped,
            None if sum.constant == 0 => (pointer, 0),
            None => self.take_constant(pointer, Widening::None, DEPTH_LIMIT),
        };
        let anchors = &mut self.work.anchors;
        let anchor = Anchor {
            pointer: base,
            block: self.block,
            first_term: anchors.terms.len() as u32,
            term_count: sum.terms.len() as u32,
            constant: sum.constant.wrapping_sub(constant),
        };
        anchors.terms.extend_from_slice(&sum.terms);
        anchors.exact.insert(hash, anchor);
        anchors.strided.extend(strided_hash.map(|hash| (hash, anchor)));
        (base, constant)
    }

    fn is_stride(&self, term: &Term) -> bool {
        term.times.is_none() && self.ty(term.value.0).is_int() && self.is_uniform(term.value.0)
    }

    /// Adds a stride to the latest anchor, where that saves a multiplication or the stride serves more than once.
    fn step_from_anchor(&mut self, pointer: Value, sum: &Sum, hash: u64) -> Option<(Value, i64)> {
        let anchor = *self.work.anchors.strided.get(&hash).filter(|anchor| self.is_above(anchor.block))?;
        let mut distance = Sum { terms: sum.terms.clone(), constant: sum.constant.wrapping_sub(anchor.constant) };
        for term in self.work.anchors.terms_of(&anchor) {
            distance.add(Term { factor: term.factor.wrapping_neg(), ..*term });
        }
        distance.normalize();
        let [stride] = distance.terms[..] else { return None };
        // A uniform base with a 32-bit offset costs the back end nothing to add.
        let [base, offset, _] = self.inst(pointer).args;
        if !self.is_stride(&stride) || self.op(offset) == Op::ZExt && self.is_uniform(base) {
            return None;
        }
        let is_repeated = !self.work.anchors.strides.insert(stride);
        (is_repeated || sum.terms.iter().any(|term| term.times.is_some())).then(|| {
            let (value, widening) = stride.value;
            let wide = widening.apply(self, self.ty(offset), value);
            let bytes = self.apply_int(Op::Mul, wide, stride.factor);
            (self.apply(Op::PtrAdd, &[anchor.pointer, bytes]), distance.constant)
        })
    }

    /// Gives `rest` and `constant` such that the widened `value` is the widened `rest` plus `constant`.
    fn take_constant(&mut self, value: Value, widening: Widening, depth: u32) -> (Value, i64) {
        let inst = self.as_sum(value);
        let [left, right, _] = inst.args;
        let Some(depth) = depth.checked_sub(1) else { return (value, 0) };
        if let Some(inner) = widening.through(inst.op) {
            let (rest, constant) = self.take_constant(left, inner, depth);
            return if rest == left { (value, 0) } else { (self.convert(inst.op, inst.ty, rest), constant) };
        }
        if !matches!(inst.op, Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::Shl)
            || !inst.flags.contains(widening.promise())
        {
            return (value, 0);
        }
        // Unsigned parts only shrink when a constant goes, so they still don't wrap. Signed parts might.
        let descends = widening == Widening::None || widening == Widening::Unsigned && inst.op != Op::Sub;
        let take = |folder: &mut Self, part: Value| {
            if descends { folder.take_constant(part, widening, depth) } else { (part, 0) }
        };
        let (args, constant) = match (inst.op, self.known(right)) {
            (Op::Add | Op::PtrAdd, Some(step)) => {
                let (rest, constant) = take(self, left);
                return (rest, constant.wrapping_add(widening.of_constant(inst.ty, step)));
            }
            (Op::Mul | Op::Shl, _) => {
                let Some((_, factor)) = self.as_multiple(value) else { return (value, 0) };
                let (rest, constant) = take(self, left);
                ([rest, right], constant.wrapping_mul(widening.of_constant(inst.ty, factor)))
            }
            _ => {
                let ((left, first), (right, second)) = (take(self, left), take(self, right));
                (
                    [left, right],
                    if inst.op == Op::Sub { first.wrapping_sub(second) } else { first.wrapping_add(second) },
                )
            }
        };
        if args == [left, right] { (value, 0) } else { (self.apply_with(inst.op, widening.promise(), &args), constant) }
    }
}
