use wavesmith_ir::{Flags, Op, Type};
use wavesmith_libm_device::Vendor;

use crate::floats::{FLOATS, assert_exact_on, assert_within, samples};
use crate::harness::{Random, Sequence, any};

fn sequence(op: Op, ty: Type, operands: &[Type]) -> Sequence {
    let arguments: Vec<_> = operands.iter().map(|&ty| any(ty)).collect();
    Sequence::for_vendor(Vendor::Nvidia, op, ty, Flags::empty(), &arguments).expect("the operation is expanded")
}

#[test]
fn scaling_rounds_once() {
    let mut random = Random::default();
    for (ty, reach) in FLOATS.into_iter().zip([50, 300, 2200]) {
        let mut scale = sequence(Op::Ldexp, ty, &[ty, Type::I32]);
        for value in samples(ty) {
            let near = (random.bits(Type::I32) % (2 * reach)).wrapping_sub(reach) & Type::I32.mask();
            scale.assert_exact([value, near, 0]);
            scale.assert_exact([value, random.int(Type::I32), 0]);
        }
    }
}

#[test]
fn fractions_and_exponents_are_exact() {
    for ty in FLOATS {
        assert_exact_on(sequence(Op::FrexpMant, ty, &[ty]), samples(ty));
        assert_exact_on(sequence(Op::FrexpExp, Type::I32, &[ty]), samples(ty));
    }
}

#[test]
fn every_set_of_classes_is_told_apart() {
    for (ty, classes) in FLOATS.into_iter().flat_map(|ty| (0..1024).map(move |classes| (ty, classes))) {
        let (infinite, sign) = (wavesmith_ir::eval::infinity(ty), ty.sign_bit());
        let normal = 1 << infinite.trailing_zeros();
        let edges = [0, 1, normal, infinite, infinite + 1, infinite + normal / 2, sign];
        let values =
            edges.into_iter().flat_map(|edge| [edge, edge.wrapping_sub(1)]).flat_map(|bits| [bits, bits ^ sign]);
        assert_exact_on(sequence(Op::FClass(classes), Type::I1, &[ty]), values.map(|bits| bits & ty.mask()));
    }
}

#[test]
fn the_median_is_the_least_beside_a_nan() {
    let (mut random, mut median) = (Random::default(), sequence(Op::FMed3, Type::F32, &[Type::F32; 3]));
    (0..50_000).for_each(|_| median.assert_exact([(); 3].map(|()| random.float(Type::F32))));
}

#[test]
fn wide_division_is_defined_for_every_divisor() {
    let edges = [0, 1, 7, u64::MAX, 1 << 63];
    for op in [Op::UDiv, Op::SDiv, Op::URem, Op::SRem] {
        let mut divide = sequence(op, Type::I64, &[Type::I64; 2]);
        edges
            .iter()
            .flat_map(|&left| edges.map(|right| [left, right, 0]))
            .for_each(|inputs| divide.assert_exact(inputs));
    }
}

#[test]
fn the_logarithm_keeps_its_relative_bound_near_one() {
    let near_one = (0.5_f32.to_bits()..=2_f32.to_bits()).step_by(97).map(|bits| [bits.into(), 0]);
    assert_within(3.0, sequence(Op::Log2Approx, Type::F32, &[Type::F32]), near_one);
}
