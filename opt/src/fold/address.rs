//! Splits addresses into a base and a constant, so that neighbouring accesses share their base.
//!
//! Constants that can be taken out of an address exactly are taken out. That can't be done inside a sign extension:
//! `a + 1 + b` may not overflow where `a + b` does. There, the first access becomes an anchor, and any later address
//! that differs from it by a constant is written in terms of it. Both are in range, so their distance is exact.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wavesmith_ir::{Block, Emit, Flags, Inst, Op, Type, Value};

use super::{Folder, is_small};

const DEPTH_LIMIT: u32 = 8;
const TERM_LIMIT: usize = 12;

/// How a part of an address gets the address's width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Widening {
    None,
    Signed,
    Unsigned,
}

impl Widening {
    /// What an operation must promise for the widening to distribute over it.
    const fn promise(self) -> Flags {
        match self {
            Self::None => Flags::empty(),
            Self::Signed => Flags::NSW,
            Self::Unsigned => Flags::NUW,
        }
    }

    const fn apply(self, ty: Type, bits: u64) -> i64 {
        if let Self::Unsigned = self { bits as i64 } else { ty.signed(bits) }
    }
}

/// A widened value and its factor.
type Term = (Value, Widening, i64);

/// A sum of terms and a constant.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[Term; TERM_LIMIT]>,
    constant: i64,
}

/// The base of an access.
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
    by_hash: FxHashMap<u64, Anchor>,
    terms: Vec<Term>,
    /// The last pointer that was split, the block that asked, and the answer.
    last: Option<(Value, Block, Value, i64)>,
}

impl Anchors {
    pub fn clear(&mut self) {
        self.by_hash.clear();
        self.terms.clear();
        self.last = None;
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
        if !matches!(self.op(pointer), Op::PtrAdd) {
            return (pointer, offset);
        }
        let (base, constant) = match (self.with_constant(pointer, Op::PtrAdd), self.work.anchors.last) {
            (Some((base, step)), _) if !shares || self.op(base) != Op::PtrAdd => (base, self.ty(pointer).signed(step)),
            _ if !shares => (pointer, 0),
            (_, Some((last, block, base, constant))) if (last, block) == (pointer, self.block) => (base, constant),
            _ => self.share_base(pointer),
        };
        // Room is left for the offsets of an access's further values.
        match constant.checked_add(offset.into()).filter(|total| total.unsigned_abs() < 1 << 30) {
            Some(total) => (base, total as i32),
            None => (pointer, offset),
        }
    }

    fn share_base(&mut self, pointer: Value) -> (Value, i64) {
        let ty = self.ty(pointer);
        let mut sum = Sum::default();
        self.add_terms(&mut sum, pointer, Widening::None, 1, DEPTH_LIMIT);
        sum.terms.sort_unstable();
        let hash = FxBuildHasher.hash_one(&sum.terms[..]);
        let Anchors { by_hash, terms, .. } = &self.work.anchors;
        let has_same_terms =
            |anchor: &&Anchor| terms[anchor.first_term as usize..][..anchor.term_count as usize] == sum.terms[..];
        let anchor = by_hash.get(&hash).filter(has_same_terms).filter(|anchor| self.is_above(anchor.block));
        let (base, constant) = match anchor {
            Some(anchor) => (anchor.pointer, sum.constant.wrapping_sub(anchor.constant)),
            None => {
                let (base, constant) = self.take_constant(pointer, Widening::None, DEPTH_LIMIT);
                let Anchors { by_hash, terms, .. } = &mut self.work.anchors;
                let (first_term, term_count) = (terms.len() as u32, sum.terms.len() as u32);
                terms.extend_from_slice(&sum.terms);
                let rest = sum.constant.wrapping_sub(constant);
                by_hash
                    .insert(hash, Anchor { pointer: base, block: self.block, first_term, term_count, constant: rest });
                (base, constant)
            }
        };
        let constant = if ty.space().is_some_and(is_small) { i64::from(constant as i32) } else { constant };
        self.work.anchors.last = Some((pointer, self.block, base, constant));
        (base, constant)
    }

    /// An `Or` of values with no bit in common is a sum that can't wrap.
    fn as_sum(&self, value: Value) -> Inst {
        let inst = self.inst(value);
        match inst.op {
            Op::Or if self.bits(inst.args[0]).maybe & self.bits(inst.args[1]).maybe == 0 => {
                Inst { op: Op::Add, flags: Flags::NSW | Flags::NUW, ..inst }
            }
            _ => inst,
        }
    }

    /// Adds `factor` times the widened `value` to `sum`.
    fn add_terms(&self, sum: &mut Sum, value: Value, widening: Widening, factor: i64, depth: u32) {
        let inst = self.as_sum(value);
        let [left, right, _] = inst.args;
        // Both extensions of a natural number are the same; a signed one keeps its promises through differences.
        let widening = if widening == Widening::Unsigned && self.is_natural(value) && inst.flags.contains(Flags::NSW) {
            Widening::Signed
        } else {
            widening
        };
        let can_split = depth > 0 && sum.terms.len() < TERM_LIMIT;
        let distributes = can_split && inst.flags.contains(widening.promise());
        match inst.op {
            Op::Const(bits) if inst.ty.is_int() => {
                return sum.constant = sum.constant.wrapping_add(widening.apply(inst.ty, bits).wrapping_mul(factor));
            }
            Op::Add | Op::PtrAdd | Op::Sub if distributes => {
                self.add_terms(sum, left, widening, factor, depth - 1);
                let factor = if inst.op == Op::Sub { factor.wrapping_neg() } else { factor };
                return self.add_terms(sum, right, widening, factor, depth - 1);
            }
            Op::Mul | Op::Shl if distributes => {
                if let Some((base, by)) = self.as_multiple(value) {
                    return self.add_terms(
                        sum,
                        base,
                        widening,
                        factor.wrapping_mul(widening.apply(inst.ty, by)),
                        depth - 1,
                    );
                }
            }
            Op::SExt if can_split && widening != Widening::Unsigned => {
                return self.add_terms(sum, left, Widening::Signed, factor, depth - 1);
            }
            Op::ZExt if can_split => return self.add_terms(sum, left, Widening::Unsigned, factor, depth - 1),
            _ => {}
        }
        let widening = if self.is_natural(value) { Widening::None } else { widening };
        match sum.terms.iter_mut().find(|term| (term.0, term.1) == (value, widening)) {
            Some(term) => term.2 = term.2.wrapping_add(factor),
            None => sum.terms.push((value, widening, factor)),
        }
    }

    /// Gives `rest` and `constant` such that the widened `value` is the widened `rest` plus `constant`.
    fn take_constant(&mut self, value: Value, widening: Widening, depth: u32) -> (Value, i64) {
        let inst = self.as_sum(value);
        let [left, right, _] = inst.args;
        let Some(depth) = depth.checked_sub(1) else { return (value, 0) };
        let extension = match inst.op {
            Op::SExt if widening != Widening::Unsigned => Some(Widening::Signed),
            Op::ZExt => Some(Widening::Unsigned),
            _ => None,
        };
        if let Some(inner) = extension {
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
                return (rest, constant.wrapping_add(widening.apply(inst.ty, step)));
            }
            (Op::Mul | Op::Shl, _) => {
                let Some((_, factor)) = self.as_multiple(value) else { return (value, 0) };
                let (rest, constant) = take(self, left);
                ([rest, right], constant.wrapping_mul(widening.apply(inst.ty, factor)))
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
