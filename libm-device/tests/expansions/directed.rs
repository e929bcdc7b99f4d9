//! Rounding in a direction.

use wavesmith_ir::{Direction, Flags, Inst, Op, Type, eval};

use crate::harness::{Random, Sequence, any};

const DIRECTIONS: [Direction; 3] = [Direction::Zero, Direction::Down, Direction::Up];

#[test]
fn the_evaluator_gives_known_values() {
    let (tiny, above_one, below_one) = (f32::from_bits(1), 1f32.next_up(), 1f32.next_down());
    let rows = [
        ([1.0, 1.0, tiny], [1.0, 1.0, above_one]),
        ([1.0, 1.0, -tiny], [below_one, below_one, 1.0]),
        ([tiny, -tiny, -1.0], [-1.0, -above_one, -1.0]),
        ([tiny, -tiny, 0.0], [-0.0, -tiny, -0.0]),
        ([2.0, 3.0, -6.0], [0.0, -0.0, 0.0]),
        ([0.0, 3.0, 0.0], [0.0, 0.0, 0.0]),
        ([f32::MAX, 2.0, 0.0], [f32::MAX, f32::MAX, f32::INFINITY]),
        ([f32::INFINITY, 2.0, -1.0], [f32::INFINITY; 3]),
    ];
    for (operands, results) in rows {
        for (direction, result) in DIRECTIONS.into_iter().zip(results) {
            let inst = Inst::new(Op::FmaToward(direction), Type::F32, &[]);
            let found = eval(&inst, Type::F32, operands.map(|operand: f32| operand.to_bits().into()));
            assert_eq!(found, Some(result.to_bits().into()), "{operands:?}, {direction:?}");
        }
    }
}

#[test]
fn the_expansion_is_exact() {
    let mut random = Random::default();
    for direction in DIRECTIONS {
        let mut sequence = Sequence::new(Op::FmaToward(direction), Type::F32, Flags::empty(), &[any(Type::F32); 3]);
        for _ in 0..20_000 {
            let [a, b, c] = [(); 3].map(|()| random.float(Type::F32));
            let cancelling = -(f32::from_bits(a as u32) * f32::from_bits(b as u32));
            sequence.assert_exact([a, b, c]);
            sequence.assert_exact([a, b, cancelling.to_bits().into()]);
        }
    }
}
