use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{Flags, Op, Type};

use crate::harness::{Argument, Random, Sequence, any};

pub const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];

/// Every `f16`, or as many seeded values of a wider type.
pub fn samples(ty: Type) -> impl Iterator<Item = u64> {
    let mut random = Random::default();
    (0..1 << 16).map(move |index| if ty == Type::F16 { index } else { random.float(ty) })
}

fn unary(op: Op, to: Type, from: Type, flags: Flags) -> Sequence {
    Sequence::new(op, to, flags, &[any(from)])
}

pub fn assert_exact_on(mut sequence: Sequence, inputs: impl Iterator<Item = u64>) {
    inputs.for_each(|bits| sequence.assert_exact([bits, 0, 0]));
}

pub fn assert_within(bound: f64, mut sequence: Sequence, inputs: impl Iterator<Item = [u64; 2]>) {
    for [first, second] in inputs {
        let error = sequence.error([first, second, 0]);
        assert!(error <= bound, "{error} ULP for {first:#x}, {second:#x}, and the bound is {bound}");
    }
}

fn pairs(ty: Type, count: usize) -> impl Iterator<Item = [u64; 2]> {
    let mut random = Random::default();
    let specials = [0.0, -0.0, 1.0, -3.0, f64::INFINITY, -f64::INFINITY, f64::NAN].map(|value| from_f64(ty, value));
    let special_pairs = specials.into_iter().flat_map(move |first| specials.map(|second| [first, second]));
    special_pairs.chain((0..count).map(move |_| [random.float(ty), random.float(ty)]))
}

#[test]
fn what_the_back_end_has_is_left_alone() {
    let is_native = |op, ty, from: &[Argument]| Sequence::try_new(op, ty, Flags::OPEN, from).is_none();
    assert!(is_native(Op::FDiv, Type::F32, &[any(Type::F32), Argument::Constant(Type::F32, 3f32.to_bits().into())]));
    assert!(is_native(Op::FDiv, Type::F64, &[any(Type::F64); 2]));
    assert!(is_native(Op::FTrunc, Type::F16, &[any(Type::F32)]));
    assert!(is_native(Op::SToF, Type::F64, &[any(Type::I32)]));
    assert!(is_native(Op::FToU, Type::I8, &[any(Type::F32)]));
}

#[test]
fn rounding_takes_ties_away_from_zero() {
    for ty in FLOATS {
        let near_half = (-1..=1).map(|step| from_f64(ty, 0.5).wrapping_add_signed(step));
        assert_exact_on(unary(Op::Round, ty, ty, Flags::empty()), samples(ty).chain(near_half));
    }
}

#[test]
fn minimum_and_maximum_keep_a_nan() {
    for (op, ty) in [Op::FMinimum, Op::FMaximum].into_iter().flat_map(|op| FLOATS.map(|ty| (op, ty))) {
        let mut sequence = Sequence::new(op, ty, Flags::empty(), &[any(ty); 2]);
        pairs(ty, 2000).for_each(|[left, right]| sequence.assert_exact([left, right, 0]));
    }
}

#[test]
fn conversions_to_integers_truncate_and_saturate() {
    for (op, from) in [Op::FToU, Op::FToS].into_iter().flat_map(|op| FLOATS.map(|ty| (op, ty))) {
        for to in [Type::I1, Type::I8, Type::I16, Type::I64] {
            assert_exact_on(unary(op, to, from, Flags::empty()), samples(from));
        }
        assert_exact_on(unary(op, Type::I64, from, Flags::OPEN), samples(from));
    }
}

#[test]
fn f64_to_f16_rounds_once() {
    let ties = (0..0x7c00).map(|bits| to_f64(Type::F16, bits).midpoint(to_f64(Type::F16, bits + 1).min(65536.0)));
    let near_ties = ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up(), -tie.next_up()]).map(f64::to_bits);
    assert_exact_on(unary(Op::FTrunc, Type::F16, Type::F64, Flags::empty()), near_ties.chain(samples(Type::F64)));
}

#[test]
fn f16_division_is_correctly_rounded() {
    let mut sequence = Sequence::new(Op::FDiv, Type::F16, Flags::empty(), &[any(Type::F16); 2]);
    let fractions = (0x3c00..0x4000).flat_map(|left| (0x3c00..0x4000).map(move |right| [left, right]));
    // Only a denormal ratio can be a tie.
    let small = (0..0x800).flat_map(|left| [6.0, 10.0, 14.0, 82.0, 110.0].map(|by| [left, from_f64(Type::F16, by)]));
    for [left, right] in fractions.chain(small).chain(pairs(Type::F16, 100_000)) {
        sequence.assert_exact([left, right, 0]);
    }
}

#[test]
fn division_by_a_power_of_two_is_one_exact_multiplication() {
    for (ty, top) in [(Type::F16, 15), (Type::F32, 127), (Type::F64, 1023)] {
        for by in [1, -1, top, -top + 1].map(|exponent| from_f64(ty, -(2f64.powi(exponent)))) {
            let mut sequence = Sequence::new(Op::FDiv, ty, Flags::empty(), &[any(ty), Argument::Constant(ty, by)]);
            assert_eq!(sequence.length(), 1);
            samples(ty).step_by(7).for_each(|bits| sequence.assert_exact([bits, by, 0]));
        }
    }
    // The reciprocal of the least denormal overflows.
    assert!(
        Sequence::try_new(Op::FDiv, Type::F32, Flags::empty(), &[any(Type::F32), Argument::Constant(Type::F32, 1)])
            .is_none()
    );
}

#[test]
fn relaxed_division_and_roots_keep_their_bounds() {
    let ty = Type::F32;
    let divide = |left, right| Sequence::new(Op::FDiv, ty, Flags::RELAXED, &[left, right]);
    assert_within(2.5, divide(any(ty), any(ty)), pairs(ty, 200_000));
    let one = from_f64(ty, 1.0);
    assert_within(1.0, divide(Argument::Constant(ty, one), any(ty)), samples(ty).map(|bits| [one, bits]));
    for [left, by] in pairs(ty, 20_000) {
        assert_within(2.5, divide(any(ty), Argument::Constant(ty, by)), [[left, by]].into_iter());
    }
    assert_within(1.0, unary(Op::Sqrt, ty, ty, Flags::RELAXED), samples(ty).map(|bits| [bits, 0]));
}

#[test]
fn approximate_forms_are_close_on_moderate_values() {
    for ty in [Type::F16, Type::F32] {
        let is_moderate = |pair: &[u64; 2]| pair.iter().all(|&bits| (0.25..4.0).contains(&to_f64(ty, bits).abs()));
        let moderate = || pairs(ty, 100_000).filter(is_moderate);
        assert_within(2.5, Sequence::new(Op::FDiv, ty, Flags::APPROX, &[any(ty); 2]), moderate());
    }
}

#[test]
fn f32_roots_are_correctly_rounded() {
    assert_exact_on(unary(Op::Sqrt, Type::F32, Type::F32, Flags::empty()), samples(Type::F32).chain(0..1 << 16));
}

#[test]
#[ignore = "slow: tries every denormal and every fraction"]
fn all_f32_roots_are_correctly_rounded() {
    assert_exact_on(unary(Op::Sqrt, Type::F32, Type::F32, Flags::empty()), 0..3 << 23);
}

#[test]
fn f64_roots_are_correctly_rounded() {
    // A root is nearest to a tie where an odd number's square ends in many equal bits. Hensel's lemma finds those.
    let near_ties = (-4000i64..4000).map(|eighth| 8 * eighth + 1).flat_map(|tail| {
        let lift =
            |root: u128, bit: u32| root + ((root * root).wrapping_sub(tail as u128) >> bit & 1) * (1 << (bit - 1));
        let root = (3..55).fold(1, lift) % (1 << 53);
        [(1 << 53) + root, (1 << 54) - root].map(|odd| (odd * odd) as f64)
    });
    let scaled =
        near_ties.flat_map(|square| [square, square * 2f64.powi(-560) * 2f64.powi(-560), square * 2f64.powi(916)]);
    assert_exact_on(
        unary(Op::Sqrt, Type::F64, Type::F64, Flags::empty()),
        scaled.map(f64::to_bits).chain(samples(Type::F64)),
    );
}
