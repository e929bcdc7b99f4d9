//! The math library: the body of every [`MathFn`], for compiled code, the interpreter and the constant folder alike.
//!
//! A body is a Rust function on [`Num`], whose operators emit instructions. So nothing is built until a kernel makes
//! a call. `f32` and `f64` share their algorithms and differ in their coefficients; `f16` is computed in `f32`.

mod bessel;
mod circular;
#[rustfmt::skip]
mod coefficients;
mod error_function;
mod evaluate;
mod exact;
mod exponential;
mod flow;
mod gamma;
mod hyperbolic;
mod inverse_circular;
mod logarithm;
mod number;
mod pair;
mod power;
mod roots;
mod steps;
pub mod turns;

use wavesmith_ir::{Flags, Inst, MathFn, Op, Type, Value};

use self::bessel::Order;
pub use self::evaluate::evaluate;
use self::exponential::Base;
pub use self::flow::{Flow, Fork, Shared};
use self::inverse_circular::Unit;
use self::number::{Code, Num, Precision};
use crate::{Vendor, sine};

/// Emits the body of `function`, which `call` calls, and gives its result. For NVIDIA, what is emitted may need
/// [`Vendor::expand`] in turn.
pub fn expand(out: &mut impl Flow, vendor: Vendor, function: MathFn, call: &Inst) -> Value {
    let [first, second, _] = call.args;
    let ty = out.ty(first);
    let is_fast = ty == Type::F32 && call.flags.contains(Flags::APPROX) && has_fast_form(function);
    match (function, ty) {
        (MathFn::Exp2, Type::F16) => out.apply(Op::Exp2Approx, &[first]),
        (MathFn::Log2, Type::F16) => out.apply(Op::Log2Approx, &[first]),
        (MathFn::Rsqrt, Type::F16) => out.apply(Op::RsqApprox, &[first]),
        (MathFn::Sin, _) if is_fast => sine::sine(out, first),
        (MathFn::Cos, _) if is_fast => sine::cosine(out, first),
        (MathFn::Tan, _) if is_fast => {
            let sides = [sine::sine(out, first), sine::cosine(out, first)];
            out.apply_with(Op::FDiv, Flags::APPROX, &sides)
        }
        _ => {
            let code = Code::new(out, vendor, Precision::of(ty), is_fast);
            let [x, y] = [first, if function.arity() == 2 { second } else { first }].map(|value| code.number(value));
            body(function, x, y).value
        }
    }
}

/// Whether `Flags::APPROX` changes the function, in `f32`.
pub const fn has_fast_form(function: MathFn) -> bool {
    use MathFn::*;
    matches!(function, Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow | Powr | Pown | Rootn)
        || matches!(function, Rsqrt | Sin | Cos | Tan | Tanh)
}

/// Whether the body may read [`turns::table`].
pub const fn may_read_table(function: MathFn) -> bool {
    use MathFn::*;
    matches!(function, Sin | Cos | Tan | J0 | J1 | Y0 | Y1)
}

/// Roughly how many machine instructions the body has, on operands of type `ty`.
pub fn size(function: MathFn, ty: Type, flags: Flags) -> u32 {
    use MathFn::*;
    let is_rough = ty == Type::F16 || flags.contains(Flags::APPROX);
    let [single, double] = match function {
        Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Rsqrt if is_rough && ty != Type::F64 => return 2,
        Rsqrt | LgammaSign | Ilogb | Logb | Nextafter | Fdim | Maxmag | Minmag | Fract | Modf => [8, 15],
        Exp | Exp2 | Exp10 | Log | Log2 | Log10 => [10, 60],
        Cbrt | Rcbrt | Hypot | Rhypot => [20, 35],
        Pow | Powr | Pown | Rootn | Tgamma | Lgamma | Erfinv | Erfcinv | Normcdfinv if ty == Type::F64 => return 250,
        Pow | Powr | Pown | Rootn if is_rough => return 15,
        Pow | Powr | Pown | Rootn | Tgamma | Lgamma => return 120,
        Sin | Cos | Tan if is_rough => [20, 130],
        Sin | Cos | Tan | Erf | Erfc | Erfcx | Erfinv | Erfcinv | Normcdf | Normcdfinv => [70, 150],
        J0 | J1 | Y0 | Y1 => [150, 400],
        I0 | I1 => [70, 200],
        _ => [40, 90],
    };
    if ty == Type::F64 { double } else { single }
}

fn body<'a>(function: MathFn, x: Num<'a>, y: Num<'a>) -> Num<'a> {
    use MathFn::*;
    let result = match function {
        Nextafter => exact::nextafter(x, y),
        Fdim => (x - y).unless(x.le(y), 0.0),
        Maxmag => x.max(y).unless(x.abs().gt(y.abs()), x).unless(y.abs().gt(x.abs()), y),
        Minmag => x.min(y).unless(x.abs().lt(y.abs()), x).unless(y.abs().lt(x.abs()), y),
        Fract => exact::fract(x),
        Modf => (x - x.trunc()).unless(x.abs().eq(f64::INFINITY), 0.0).copysign(x),
        LgammaSign => gamma::sign(x),
        _ if x.ty == Type::F16 => body(function, x.to(Type::F32), if y.ty == x.ty { y.to(Type::F32) } else { y }),

        Exp => exponential::exp(x, Base::E),
        Exp2 => exponential::exp(x, Base::Two),
        Exp10 => exponential::exp(x, Base::Ten),
        Expm1 => exponential::expm1(x),
        Log => logarithm::log(x, Base::E),
        Log2 => logarithm::log(x, Base::Two),
        Log10 => logarithm::log(x, Base::Ten),
        Log1p => logarithm::log1p(x),
        Pow => power::pow(x, y),
        Powr => power::powr(x, y),
        Pown => power::pown(x, y),
        Rootn => power::rootn(x, y),
        Rsqrt => roots::rsqrt(x),
        Cbrt => roots::cbrt(x),
        Rcbrt => roots::rcbrt(x),
        Hypot => roots::hypot(x, y),
        Rhypot => roots::rhypot(x, y),
        Sin => circular::sin(x),
        Cos => circular::cos(x),
        Tan => circular::tan(x),
        Sinpi => circular::sinpi(x),
        Cospi => circular::cospi(x),
        Tanpi => circular::sinpi(x) / circular::cospi(x),
        Asin => inverse_circular::asin(x, Unit::Radians),
        Acos => inverse_circular::acos(x, Unit::Radians),
        Atan => inverse_circular::atan(x, Unit::Radians),
        Atan2 => inverse_circular::atan2(x, y, Unit::Radians),
        Asinpi => inverse_circular::asin(x, Unit::HalfTurns),
        Acospi => inverse_circular::acos(x, Unit::HalfTurns),
        Atanpi => inverse_circular::atan(x, Unit::HalfTurns),
        Atan2pi => inverse_circular::atan2(x, y, Unit::HalfTurns),
        Sinh => hyperbolic::sinh(x),
        Cosh => hyperbolic::cosh(x),
        Tanh => hyperbolic::tanh(x),
        Asinh => hyperbolic::asinh(x),
        Acosh => hyperbolic::acosh(x),
        Atanh => hyperbolic::atanh(x),
        Erf => error_function::erf(x),
        Erfc => error_function::erfc(x),
        Erfcx => error_function::erfcx(x),
        Erfinv => error_function::erfinv(x),
        Erfcinv => error_function::erfcinv(x),
        Normcdf => error_function::normcdf(x),
        Normcdfinv => error_function::normcdfinv(x),
        Tgamma => gamma::tgamma(x),
        Lgamma => gamma::lgamma(x),
        J0 => bessel::j(x, Order::Zero),
        J1 => bessel::j(x, Order::One),
        Y0 => bessel::y(x, Order::Zero),
        Y1 => bessel::y(x, Order::One),
        I0 => bessel::i(x, Order::Zero),
        I1 => bessel::i(x, Order::One),
        Fmod => exact::fmod(x, y),
        Remainder => exact::remainder(x, y),
        Remquo => exact::remquo(x, y),
        Ilogb => exact::ilogb(x),
        Logb => exact::logb(x),
    };
    result.to(function.result_type(x.ty))
}
