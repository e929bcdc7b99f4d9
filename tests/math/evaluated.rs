//! The library as the interpreter and the constant folder run it.

use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{Flags, Inst, MathFn, Op, Type};
use wavesmith_libm_device::{Vendor, library};

use crate::accuracy::Call;
use crate::assert_within_bound;
use crate::inputs::inputs;
use crate::reference::reference;

const VENDORS: [Vendor; 2] = [Vendor::Amd, Vendor::Nvidia];

fn call(vendor: Vendor, function: MathFn, ty: Type, flags: Flags, [x, y]: [u64; 2]) -> Call {
    let inst = Inst::new(Op::Math(function), function.result_type(ty), &[]).with_flags(flags);
    Call::new(function, ty, [x, y], library::evaluate(vendor, &inst, ty, [x, y, 0]).expect("it is not open"))
}

fn assert_bounds(ty: Type) {
    for (&function, vendor) in MathFn::ALL.iter().flat_map(|function| VENDORS.map(|vendor| (function, vendor))) {
        for operands in inputs(function, ty).take(500 * function.arity()) {
            assert_within_bound(&call(vendor, function, ty, Flags::empty(), operands), vendor);
        }
    }
}

#[test]
fn f16_keeps_its_bounds() {
    assert_bounds(Type::F16);
}

#[test]
fn f32_keeps_its_bounds() {
    assert_bounds(Type::F32);
}

#[test]
fn f64_keeps_its_bounds() {
    assert_bounds(Type::F64);
}

#[test]
fn exponentials_and_logarithms_of_f16_are_nearly_correctly_rounded() {
    use MathFn::*;
    for function in [Exp, Exp2, Exp10, Log, Log2, Log10] {
        for bits in (0..1 << 16).step_by(7) {
            let call = call(Vendor::Amd, function, Type::F16, Flags::empty(), [bits, 0]);
            assert!(call.error(reference(&call)) <= 0.51, "{call:?}");
        }
    }
}

#[test]
fn round_numbers_come_out_exact() {
    use MathFn::*;
    let cases = [
        (Exp, 0.0, 0.0, 1.0),
        (Exp2, -7.0, 0.0, 0.0078125),
        (Log2, 1024.0, 0.0, 10.0),
        (Log10, 1000.0, 0.0, 3.0),
        (Pow, 3.0, 5.0, 243.0),
        (Pow, -10.0, 3.0, -1000.0),
        (Pow, 49.0, 0.5, 7.0),
        (Cbrt, -343.0, 0.0, -7.0),
        (Hypot, 5.0, 12.0, 13.0),
        (Cos, 0.0, 0.0, 1.0),
        (Sinpi, 2.5, 0.0, 1.0),
        (Cosh, 0.0, 0.0, 1.0),
        (Tanh, f64::INFINITY, 0.0, 1.0),
        (Erf, f64::INFINITY, 0.0, 1.0),
        (Erfc, 0.0, 0.0, 1.0),
        (Normcdf, 0.0, 0.0, 0.5),
        (Tgamma, 7.0, 0.0, 720.0),
    ];
    for ((function, x, y, exact), vendor) in cases.into_iter().flat_map(|case| VENDORS.map(|vendor| (case, vendor))) {
        for ty in [Type::F16, Type::F32, Type::F64] {
            let call = call(vendor, function, ty, Flags::empty(), [x, y].map(|number| from_f64(ty, number)));
            assert_eq!(call.found, exact, "{call:?} for {vendor:?}");
        }
    }
}

#[test]
fn fast_forms_are_close_on_moderate_numbers() {
    let ty = Type::F32;
    for &function in MathFn::ALL.iter().filter(|&&function| library::has_fast_form(function)) {
        for step in (-40..40).filter(|&step| step != 0) {
            let second = if function.takes_int() { 3 } else { from_f64(ty, 3.0) };
            let call = call(Vendor::Amd, function, ty, Flags::APPROX, [from_f64(ty, f64::from(step) / 31.0), second]);
            let exact = reference(&call);
            let is_close = (call.found - exact).abs() <= exact.abs().max(1.0) * 4e-6;
            assert!(is_close || exact.is_nan() && call.found.is_nan(), "{call:?} is not {exact}");
        }
    }
}

#[test]
fn a_nan_is_open_where_none_is_promised() {
    let inst = Inst::new(Op::Math(MathFn::Log), Type::F32, &[]).with_flags(Flags::NO_NAN);
    let log = |x| library::evaluate(Vendor::Amd, &inst, Type::F32, [from_f64(Type::F32, x), 0, 0]);
    assert_eq!([1.0, -1.0].map(|x| log(x).map(|bits| to_f64(Type::F32, bits))), [Some(0.0), None]);
}
