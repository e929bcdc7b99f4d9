use wavesmith_ir::analysis::Bits;
use wavesmith_ir::{Flags, Op, Type};

use crate::harness::{Argument, Random, Sequence, any};

const DIVISIONS: [Op; 4] = [Op::UDiv, Op::SDiv, Op::URem, Op::SRem];
const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// An operand that is known to be a number of `width` bits, extended with zeros or with its sign.
#[derive(Clone, Copy)]
struct Narrow {
    ty: Type,
    width: u32,
    signed: bool,
}

impl Narrow {
    fn all(ty: Type) -> Vec<Self> {
        let widths = [7, 8, 16, 20, 21, 22, 24, 31, 32, 33, 63, 64].into_iter().filter(|&width| width <= ty.bits());
        widths.flat_map(|width| [false, true].map(|signed| Self { ty, width, signed })).collect()
    }

    fn argument(self) -> Argument {
        let spare = self.ty.bits() - self.width;
        let bits = match self.signed {
            true => Bits { maybe: self.ty.mask(), sign_bits: spare + 1 },
            false => Bits { maybe: self.ty.mask() >> spare, sign_bits: spare.max(1) },
        };
        Argument::Variable(self.ty, bits)
    }

    fn cut(self, bits: u64) -> u64 {
        let (spare, top) = (64 - self.width, bits << (64 - self.width));
        (if self.signed { (top as i64 >> spare) as u64 } else { top >> spare }) & self.ty.mask()
    }

    /// The ends of the range, and the numbers around the multiples of `divisor` that are nearest to them.
    fn hard_dividends(self, divisor: u64) -> impl Iterator<Item = u64> {
        let half = 1u64 << (self.width - 1);
        let magnitudes = [divisor, self.ty.signed(divisor).unsigned_abs()];
        let ends =
            magnitudes.into_iter().flat_map(move |by| [half, (half - 1) | half].map(|end| end - end % by.max(1)));
        let around = ends.chain([0, half]).flat_map(|end| [end.wrapping_sub(1), end, end.wrapping_add(1)]);
        around.flat_map(move |bits| [self.cut(bits), self.cut(bits.wrapping_neg())])
    }
}

#[test]
fn every_division_of_bytes_is_exact() {
    for op in DIVISIONS {
        let mut by_variable = Sequence::new(op, Type::I8, Flags::empty(), &[any(Type::I8); 2]);
        for divisor in 0..256 {
            let mut by_constant = by_constant(op, any(Type::I8), Type::I8, divisor);
            for dividend in 0..256 {
                by_variable.assert_exact([dividend, divisor, 0]);
                by_constant.assert_exact([dividend, divisor, 0]);
            }
        }
    }
}

fn by_constant(op: Op, dividend: Argument, ty: Type, divisor: u64) -> Sequence {
    Sequence::new(op, ty, Flags::empty(), &[dividend, Argument::Constant(ty, divisor)])
}

/// The error grows with the dividend, so the last multiples decide for all.
#[test]
fn every_16_bit_divisor_is_exact_on_its_hardest_dividends() {
    let whole = Narrow { ty: Type::I16, width: 16, signed: false };
    for op in [Op::UDiv, Op::SDiv] {
        let mut by_variable = Sequence::new(op, Type::I16, Flags::empty(), &[any(Type::I16); 2]);
        for divisor in 0..1 << 16 {
            let mut by_constant = by_constant(op, any(Type::I16), Type::I16, divisor);
            let mut dividends: Vec<u64> = whole.hard_dividends(divisor).collect();
            dividends.sort_unstable();
            dividends.dedup();
            for dividend in dividends {
                by_variable.assert_exact([dividend, divisor, 0]);
                by_constant.assert_exact([dividend, divisor, 0]);
            }
        }
    }
}

#[test]
fn division_by_a_variable_is_exact_at_every_known_width() {
    let mut random = Random::default();
    for (op, ty) in DIVISIONS.into_iter().flat_map(|op| INTEGERS.map(|ty| (op, ty))) {
        for (left, right) in
            Narrow::all(ty).into_iter().flat_map(|left| Narrow::all(ty).into_iter().map(move |right| (left, right)))
        {
            let mut sequence = Sequence::new(op, ty, Flags::empty(), &[left.argument(), right.argument()]);
            for divisor in
                [0, 1, u64::MAX, 1 << (right.width - 1), random.int(ty), random.int(ty)].map(|bits| right.cut(bits))
            {
                for dividend in left.hard_dividends(divisor).step_by(3).chain([left.cut(1 << (left.width - 1))]) {
                    sequence.assert_exact([dividend, divisor, 0]);
                }
            }
        }
    }
}

#[test]
fn division_is_exact_at_the_limit_of_each_method() {
    let mut random = Random::default();
    for (ty, width) in [(Type::I32, 20), (Type::I32, 21), (Type::I32, 24), (Type::I32, 32), (Type::I64, 64)] {
        for op in DIVISIONS {
            let operand = Narrow { ty, width, signed: matches!(op, Op::SDiv | Op::SRem) };
            let mut sequence = Sequence::new(op, ty, Flags::OPEN, &[operand.argument(), any(ty)]);
            for divisor in
                (0..300).flat_map(|small| [small, random.int(ty), operand.cut(random.int(ty))]).collect::<Vec<_>>()
            {
                for dividend in operand.hard_dividends(divisor).chain([operand.cut(random.int(ty))]) {
                    sequence.assert_exact([dividend, divisor, 0]);
                }
            }
        }
    }
}

#[test]
fn division_by_a_constant_is_exact_at_every_known_width() {
    let mut random = Random::default();
    for (op, ty) in DIVISIONS.into_iter().flat_map(|op| [(op, Type::I32), (op, Type::I64)]) {
        for operand in Narrow::all(ty) {
            let edges = [ty.sign_bit(), ty.sign_bit() - 1, ty.mask(), ty.mask() - 1, -(1i64 << 31) as u64 & ty.mask()];
            for divisor in (0..30).chain(edges).chain((0..100).map(|_| random.int(ty))) {
                let mut sequence = by_constant(op, operand.argument(), ty, divisor);
                operand.hard_dividends(divisor).for_each(|dividend| sequence.assert_exact([dividend, divisor, 0]));
            }
        }
    }
}

#[test]
fn division_stays_short() {
    let word = any(Type::I32);
    let length = |op, divisor| Sequence::new(op, Type::I32, Flags::OPEN, &[word, divisor]).length();
    assert_eq!(DIVISIONS.map(|op| length(op, word)), [18, 22, 17, 20]);
    assert_eq!([3, 7, 8, 14].map(|by| length(Op::UDiv, Argument::Constant(Type::I32, by))), [2, 4, 1, 3]);
}

#[test]
fn high_products_are_exact() {
    let mut random = Random::default();
    for op in [Op::UMulHi, Op::SMulHi] {
        let mut sequence = Sequence::new(op, Type::I64, Flags::empty(), &[any(Type::I64); 2]);
        (0..20_000).for_each(|_| sequence.assert_exact([random.int(Type::I64), random.int(Type::I64), 0]));
    }
}

#[test]
fn funnel_shifts_take_any_count() {
    let mut random = Random::default();
    for (op, ty) in [Op::FShl, Op::FShr].into_iter().flat_map(|op| [Type::I8, Type::I16, Type::I64].map(|ty| (op, ty)))
    {
        for count in (0..=130).chain([ty.mask()]) {
            for last in [any(ty), Argument::Constant(ty, count)] {
                let mut sequence = Sequence::new(op, ty, Flags::empty(), &[any(ty), any(ty), last]);
                (0..8).for_each(|_| sequence.assert_exact([random.bits(ty), random.bits(ty), count]));
            }
        }
    }
}

#[test]
fn conversions_from_i64_round_once() {
    let mut random = Random::default();
    for (op, ty) in [Op::UToF, Op::SToF].into_iter().flat_map(|op| [Type::F16, Type::F32, Type::F64].map(|ty| (op, ty)))
    {
        for operand in Narrow::all(Type::I64) {
            let mut sequence = Sequence::new(op, ty, Flags::empty(), &[operand.argument()]);
            let count = if operand.width == 64 { 20_000 } else { 500 };
            (0..count).for_each(|_| sequence.assert_exact([operand.cut(random.int(Type::I64)), 0, 0]));
        }
    }
}
