//! The quick sines and cosines.

use std::f32::consts::PI;

use wavesmith_ir::{Block, BlockData, Builder, Emit, Function, Op, Type, Value, eval};
use wavesmith_libm_device::sine::{cosine, sine};

fn assert_near(emit: impl Fn(&mut Builder, Value) -> Value, exact: fn(f64) -> f64) {
    let mut function = Function { blocks: vec![BlockData::default()], ..Function::default() };
    let mut builder = Builder::new(&mut function, Block::ENTRY);
    let argument = builder.undef(Type::F32);
    let result = emit(&mut builder, argument);
    for angle in (-20_000..=20_000).map(|step| step as f32 / 20_000.0 * PI) {
        let mut values = Vec::new();
        for inst in &function.insts {
            let args = inst.args.map(|arg| values.get(arg.index()).copied().unwrap_or(0));
            values.push(if inst.op == Op::Undef {
                angle.to_bits().into()
            } else {
                eval(inst, Type::F32, args).unwrap()
            });
        }
        let error = f64::from(f32::from_bits(values[result] as u32)) - exact(angle.into());
        assert!(error.abs() < 2f64.powi(-21), "{error} at {angle}");
    }
}

#[test]
fn within_their_bound() {
    assert_near(|out, angle| sine(out, angle), f64::sin);
    assert_near(|out, angle| cosine(out, angle), f64::cos);
}
