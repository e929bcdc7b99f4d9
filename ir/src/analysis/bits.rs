//! What is known of the bits of integers and addresses.

use super::Cfg;
use crate::{ArgumentKind, Block, Flags, Function, Inst, Op, Query, Type, Value};

/// Known bits of one value. They hold for every value that is not open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that may be one.
    pub maybe: u64,
    /// How many of the top bits are equal, at least.
    pub sign_bits: u32,
}

impl Bits {
    pub const fn unknown(ty: Type) -> Self {
        Self { maybe: ty.mask(), sign_bits: 1 }
    }

    /// The bits needed to hold the value as an unsigned number.
    #[inline]
    pub const fn unsigned_width(self) -> u32 {
        64 - self.maybe.leading_zeros()
    }

    /// The bits needed to hold the value as a signed number.
    #[inline]
    pub const fn signed_width(self, ty: Type) -> u32 {
        (ty.bits() + 1).saturating_sub(self.sign_bits)
    }

    #[inline]
    pub const fn is_non_negative(self, ty: Type) -> bool {
        self.maybe & ty.sign_bit() == 0
    }

    /// What holds for a value that is one of the two.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        Self { maybe: self.maybe | other.maybe, sign_bits: self.sign_bits.min(other.sign_bits) }
    }

    #[inline]
    pub const fn of_constant(ty: Type, bits: u64) -> Self {
        if ty.is_float() {
            return Self::unknown(ty);
        }
        let signed = ty.signed(bits);
        Self { maybe: bits, sign_bits: (signed ^ (signed >> 63)).leading_zeros() - (64 - ty.bits()) }
    }

    /// The bits of a kernel's parameter.
    pub fn of_argument(ty: Type, kind: ArgumentKind) -> Self {
        let align = if let ArgumentKind::Bytes { align, .. } = kind { align } else { 1 };
        Self { maybe: ty.mask() & from_lowest(u64::from(align)), sign_bits: 1 }
    }

    /// The bits of a loop's parameter, given those of its first value, and the value `next` that the only latch passes.
    pub fn of_induction(function: &Function, param: Value, first: Self, next: Value) -> Self {
        let inst = &function.insts[next];
        let ty = inst.ty;
        if inst.op.has_list() || !inst.args[..2].contains(&param) || inst.args[1] == Value::NONE {
            return Self::unknown(ty);
        }
        let step = function.constant(inst.args[1]);
        let is_natural = first.is_non_negative(ty);
        let rising = if is_natural && inst.flags.contains(Flags::NSW) { ty.mask() >> 1 } else { ty.mask() };
        let maybe = match (inst.op, step) {
            (Op::Add | Op::PtrAdd, Some(step)) if ty.signed(step) < 0 => from_lowest(first.maybe | step),
            (Op::Add | Op::PtrAdd, Some(step)) => from_lowest(first.maybe | step) & rising,
            (Op::Shl, Some(_)) => from_lowest(first.maybe) & rising,
            (Op::LShr | Op::UDiv, Some(1..)) => up_to(first.maybe),
            (Op::AShr | Op::SDiv, Some(step)) if is_natural && ty.signed(step) > 0 => up_to(first.maybe),
            _ => u64::MAX,
        } & ty.mask();
        Self { maybe, sign_bits: (maybe.leading_zeros() - (64 - ty.bits())).max(1) }
    }

    /// The bits of an instruction's result, given those of its operands.
    pub fn of(function: &Function, inst: &Inst, known: impl Fn(Value) -> Self) -> Self {
        let ty = inst.ty;
        let width = ty.bits();
        if ty.is_float() || width == 0 {
            return Self::unknown(ty);
        }
        let arg = |index: usize| known(inst.args[index]);
        let count = || function.constant(inst.args[1]).map(|count| (count % u64::from(width)) as u32);
        let fewest_signs = || arg(0).sign_bits.min(arg(1).sign_bits);
        let natural = |index: usize| arg(index).is_non_negative(ty);
        let stays_natural = || inst.flags.contains(Flags::NSW) && natural(0) && natural(1);
        let limit = || if stays_natural() { ty.mask() >> 1 } else { u64::MAX };
        let divides = || inst.flags.contains(Flags::OPEN) || function.constant(inst.args[1]).is_some_and(|by| by != 0);
        let (maybe, sign_bits) = match inst.op {
            Op::Const(bits) => return Self::of_constant(ty, bits),
            Op::And => (arg(0).maybe & arg(1).maybe, fewest_signs()),
            Op::Or | Op::Xor => (arg(0).maybe | arg(1).maybe, fewest_signs()),
            Op::Select => (arg(1).maybe | arg(2).maybe, arg(1).sign_bits.min(arg(2).sign_bits)),
            Op::Add | Op::PtrAdd => {
                let (left, right) = (arg(0).maybe, arg(1).maybe);
                let sum = up_to(left.saturating_add(right)) & from_lowest(left | right);
                (if left & right == 0 { left | right } else { sum } & limit(), fewest_signs().saturating_sub(1))
            }
            Op::Sub => {
                let bound = if inst.flags.contains(Flags::NUW) { up_to(arg(0).maybe) } else { u64::MAX };
                (from_lowest(arg(0).maybe | arg(1).maybe) & bound, fewest_signs().saturating_sub(1))
            }
            Op::Mul => {
                let (left, right) = (arg(0), arg(1));
                let low = u64::MAX.checked_shl(left.maybe.trailing_zeros() + right.maybe.trailing_zeros()).unwrap_or(0);
                let signs = (width + 1).saturating_sub(left.signed_width(ty) + right.signed_width(ty));
                (up_to(left.maybe.saturating_mul(right.maybe)) & low & limit(), signs)
            }
            Op::UMulHi => (up_to(((u128::from(arg(0).maybe) * u128::from(arg(1).maybe)) >> width) as u64), 1),
            Op::Shl => match count() {
                Some(count) => (arg(0).maybe << count & limit(), arg(0).sign_bits.saturating_sub(count)),
                None => (from_lowest(arg(0).maybe), 1),
            },
            Op::LShr => (count().map_or(up_to(arg(0).maybe), |count| arg(0).maybe >> count), 1),
            Op::AShr => match count() {
                Some(count) => ((ty.signed(arg(0).maybe) >> count) as u64, arg(0).sign_bits + count),
                None => (up_to(arg(0).maybe), arg(0).sign_bits),
            },
            Op::UDiv | Op::SDiv if divides() && (inst.op == Op::UDiv || natural(0) && natural(1)) => {
                (up_to(arg(0).maybe / function.constant(inst.args[1]).unwrap_or(1).max(1)), 1)
            }
            Op::URem | Op::SRem if divides() && (inst.op == Op::URem || natural(0) && natural(1)) => {
                (up_to(arg(0).maybe.min(arg(1).maybe.saturating_sub(1))), 1)
            }
            Op::SRem => (up_to(arg(0).maybe), arg(0).sign_bits),
            Op::UMin => (up_to(arg(0).maybe.min(arg(1).maybe)), fewest_signs()),
            Op::SMin if natural(0) && natural(1) => (up_to(arg(0).maybe.min(arg(1).maybe)), 1),
            Op::SMax if natural(0) || natural(1) => ((arg(0).maybe | arg(1).maybe) & ty.mask() >> 1, fewest_signs()),
            Op::UMax | Op::SMin | Op::SMax => (arg(0).maybe | arg(1).maybe, fewest_signs()),
            Op::Popcount => (up_to(u64::from(width)), 1),
            Op::Clz | Op::Ctz if !inst.flags.contains(Flags::OPEN) => (up_to(u64::from(width)), 1),
            Op::ZExt => (arg(0).maybe, 1),
            Op::SExt => {
                let from = function.ty(inst.args[0]);
                (from.signed(arg(0).maybe) as u64, arg(0).sign_bits + width - from.bits())
            }
            Op::Trunc => (arg(0).maybe, arg(0).sign_bits.saturating_sub(function.ty(inst.args[0]).bits() - width)),
            Op::Bitcast => (arg(0).maybe, arg(0).sign_bits),
            Op::FrexpExp => (u64::MAX, 20),
            Op::Query(query) => (query_bits(function, query), 1),
            _ => (u64::MAX, 1),
        };
        let maybe = maybe & ty.mask();
        Self { maybe, sign_bits: sign_bits.max(maybe.leading_zeros() - (64 - width)).clamp(1, width) }
    }
}

/// Ones up to the highest one of `bits`.
const fn up_to(bits: u64) -> u64 {
    if bits == 0 { 0 } else { u64::MAX >> bits.leading_zeros() }
}

/// Ones from the lowest one of `bits` upward.
const fn from_lowest(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

fn query_bits(function: &Function, query: Query) -> u64 {
    let limit = crate::Kernel::GROUP_SIZE_LIMIT;
    let extent = function.kernel.as_ref().map_or([limit; 3], |kernel| kernel.group_extent());
    match query {
        Query::LocalId(axis) => up_to(u64::from(extent[axis as usize].saturating_sub(1))),
        Query::GroupSize(axis) => up_to(u64::from(extent[axis as usize])),
        Query::LaneId => 63,
        Query::WaveSize => 32 | 64,
        Query::DispatchPacket | Query::HiddenArguments => !7,
        Query::GroupId(_) | Query::GroupCount(_) => u64::MAX,
    }
}

/// The known bits of every value, from one pass over the function.
#[derive(Clone, Debug, Default)]
pub struct KnownBits {
    values: Vec<Bits>,
}

impl KnownBits {
    pub fn compute(&mut self, function: &Function, cfg: &Cfg) {
        let unknown = |value: Value| Bits::unknown(function.ty(value));
        let start = |inst: &Inst| match inst.op {
            Op::Const(_) => Bits::of(function, inst, unknown),
            _ => Bits::unknown(inst.ty),
        };
        self.values.clear();
        self.values.extend(function.insts.iter().map(start));
        for (&param, argument) in function.params().iter().zip(function.kernel.iter().flat_map(|k| &k.arguments)) {
            self.values[param] = Bits::of_argument(function.ty(param), argument.kind);
        }
        for &block in cfg.order() {
            self.merge_params(function, cfg, block);
            for &value in &function.blocks[block].insts {
                self.values[value] = Bits::of(function, &function.insts[value], |arg| self.values[arg]);
            }
        }
    }

    #[inline]
    pub fn get(&self, value: Value) -> Bits {
        self.values[value]
    }

    fn merge_params(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        let (params, sources) = (&function.blocks[block].params, cfg.predecessors(block));
        if params.is_empty() || sources.is_empty() {
            return;
        }
        let passed = |source: Block| {
            let edges = function.blocks[source].terminator.edges().iter();
            edges.filter(|edge| edge.target == block).map(|edge| function.list(edge.args))
        };
        let (entries, latches) = sources.split_at(sources.partition_point(|&from| cfg.rank(from) < cfg.rank(block)));
        if latches.len() > 1 {
            return;
        }
        params.iter().for_each(|&param| self.values[param] = Bits { maybe: 0, sign_bits: 64 });
        for (&param, &arg) in entries.iter().flat_map(|&entry| passed(entry)).flat_map(|args| params.iter().zip(args)) {
            self.values[param] = self.values[param].or(self.values[arg]);
        }
        for (&param, &next) in latches.iter().flat_map(|&latch| passed(latch)).flat_map(|args| params.iter().zip(args))
        {
            self.values[param] = Bits::of_induction(function, param, self.values[param], next);
        }
    }
}
