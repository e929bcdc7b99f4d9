//! The special functions of CHLO that the math library doesn't have, on `f32` and `f64`.

use std::f64::consts::{PI, TAU};

use wavesmith_ir::{Emit, Flags, FloatCond, MathFn, Op, Type, Value};

/// B(2n) / 2n, from n = 1.
const SERIES: [f64; 7] =
    [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0, -691.0 / 32760.0, 1.0 / 12.0];

/// Reflects what is below a half, steps upward by ψ(x) = ψ(x + 1) - 1/x, and ends with the asymptotic series.
pub fn digamma(out: &mut impl Emit, x: Value) -> Value {
    let ty = out.ty(x);
    let (steps, terms) = if ty == Type::F64 { (10, 7) } else { (4, 4) };
    let [zero, half, one, pi, nan] = [0.0, 0.5, 1.0, PI, f64::NAN].map(|value| out.float(ty, value));
    let (reflects, mirrored) = (out.fcmp(FloatCond::LESS, x, half), out.apply(Op::FSub, &[one, x]));
    let (mut raised, mut deficit) = (out.select(reflects, mirrored, x), zero);
    for _ in 0..steps {
        let reciprocal = out.apply(Op::FDiv, &[one, raised]);
        deficit = out.apply(Op::FAdd, &[deficit, reciprocal]);
        raised = out.apply(Op::FAdd, &[raised, one]);
    }
    let reciprocal = out.apply(Op::FDiv, &[one, raised]);
    let square = out.apply(Op::FMul, &[reciprocal, reciprocal]);
    let series = SERIES[..terms].iter().rev().fold(zero, |sum, &coefficient| {
        let coefficient = out.float(ty, coefficient);
        out.apply(Op::Fma, &[sum, square, coefficient])
    });
    deficit = out.apply(Op::Fma, &[series, square, deficit]);
    deficit = out.apply(Op::Fma, &[half, reciprocal, deficit]);
    let [logarithm, tangent] =
        [(MathFn::Log, raised), (MathFn::Tanpi, x)].map(|(f, x)| out.math(f, Flags::empty(), &[x]));
    let (direct, correction) = (out.apply(Op::FSub, &[logarithm, deficit]), out.apply(Op::FDiv, &[pi, tangent]));
    let (reflected, floor) = (out.apply(Op::FSub, &[direct, correction]), out.apply(Op::Floor, &[x]));
    let is_pole = out.fcmp(FloatCond::EQUAL, x, floor);
    let reflected = out.select(is_pole, nan, reflected);
    out.select(reflects, reflected, direct)
}

/// (-1)ⁿ⁺¹ n! ζ(n + 1, x), for a whole n above zero.
pub fn polygamma(out: &mut impl Emit, n: Value, x: Value) -> Value {
    let [zero, one, minus_one, nan] = [0.0, 1.0, -1.0, f64::NAN].map(|value| out.float(out.ty(x), value));
    let next = out.apply(Op::FAdd, &[n, one]);
    // The sign is NaN unless n is whole.
    let sign = out.math(MathFn::Pow, Flags::empty(), &[minus_one, next]);
    let factorial = out.math(MathFn::Tgamma, Flags::empty(), &[next]);
    let (factor, sum) = (out.apply(Op::FMul, &[sign, factorial]), zeta(out, next, x));
    let (derivative, plain) = (out.apply(Op::FMul, &[factor, sum]), digamma(out, x));
    let [is_zero, is_negative] = [FloatCond::EQUAL, FloatCond::LESS].map(|cond| out.fcmp(cond, n, zero));
    let result = out.select(is_zero, plain, derivative);
    out.select(is_negative, nan, result)
}

/// The sum of (q + k)⁻ˢ: its first terms one by one, and the rest by Euler and Maclaurin's formula.
pub fn zeta(out: &mut impl Emit, s: Value, q: Value) -> Value {
    let ty = out.ty(s);
    let [zero, half, one, two, nan] = [0.0, 0.5, 1.0, 2.0, f64::NAN].map(|value| out.float(ty, value));
    let (exponent, mut base, mut sum) = (out.apply(Op::FNeg, &[s]), q, zero);
    for _ in 0..if ty == Type::F64 { 14 } else { 9 } {
        let term = out.math(MathFn::Pow, Flags::empty(), &[base, exponent]);
        (sum, base) = (out.apply(Op::FAdd, &[sum, term]), out.apply(Op::FAdd, &[base, one]));
    }
    let (last, less) = (out.math(MathFn::Pow, Flags::empty(), &[base, exponent]), out.apply(Op::FSub, &[s, one]));
    let (integral, reciprocal) = (out.apply(Op::FDiv, &[base, less]), out.apply(Op::FDiv, &[one, base]));
    // s (s + 1) ... (s + 2n - 2) / (2n - 1)! / base²ⁿ⁻¹
    let (mut tail, mut factor) = (out.apply(Op::FAdd, &[integral, half]), one);
    for step in 0..2 * SERIES.len() - 1 {
        let [offset, scale] = [step as f64, 1.0 / (step + 1) as f64].map(|value| out.float(ty, value));
        let rising = out.apply(Op::FAdd, &[s, offset]);
        factor = [scale, reciprocal, rising].into_iter().fold(factor, |it, by| out.apply(Op::FMul, &[it, by]));
        if step % 2 == 0 {
            let coefficient = out.float(ty, SERIES[step / 2]);
            tail = out.apply(Op::Fma, &[factor, coefficient, tail]);
        }
    }
    let (whole, vanishes) = (out.apply(Op::Fma, &[last, tail, sum]), out.fcmp(FloatCond::EQUAL, last, zero));
    let result = out.select(vanishes, sum, whole);
    // At a pole the two sides agree only for an even s.
    let (floor, parity) = (out.apply(Op::Floor, &[q]), out.math(MathFn::Fmod, Flags::empty(), &[s, two]));
    let tests =
        [(FloatCond::EQUAL, q, floor), (FloatCond::GREATER.negated(), q, zero), (FloatCond::GREATER, parity, zero)];
    let [is_whole, is_low, is_odd] = tests.map(|(cond, left, right)| out.fcmp(cond, left, right));
    let (is_pole, is_beyond_one) = (out.apply(Op::And, &[is_whole, is_low]), out.fcmp(FloatCond::GREATER, s, one));
    let is_split = out.apply(Op::And, &[is_pole, is_odd]);
    let (is_split, diverges) = (out.apply(Op::And, &[is_split, is_beyond_one]), out.fcmp(FloatCond::LESS, s, one));
    let is_undefined = out.apply(Op::Or, &[is_split, diverges]);
    out.select(is_undefined, nan, result)
}

/// I₁(x) / exp |x|, by its power series near zero and its asymptotic one beyond.
pub fn bessel_i1e(out: &mut impl Emit, x: Value) -> Value {
    let ty = out.ty(x);
    let (border, near_terms, far_terms) = if ty == Type::F64 { (20.0, 38, 30) } else { (10.0, 18, 11) };
    let [half, one, tau, border] = [0.5, 1.0, TAU, border].map(|value| out.float(ty, value));
    let size = out.apply(Op::FAbs, &[x]);
    let (halved, reciprocal) = (out.apply(Op::FMul, &[size, half]), out.apply(Op::FDiv, &[one, size]));
    let square = out.apply(Op::FMul, &[halved, halved]);
    // From the ratio of each term to the one before.
    let mut series = |variable, terms: u32, ratio: &dyn Fn(f64) -> f64| {
        (1..=terms).rev().fold(one, |sum, k| {
            let ratio = out.float(ty, ratio(k.into()));
            let factor = out.apply(Op::FMul, &[variable, ratio]);
            out.apply(Op::Fma, &[factor, sum, one])
        })
    };
    let near = series(square, near_terms, &|k| 1.0 / (k * (k + 1.0)));
    let far = series(reciprocal, far_terms, &|k| (2.0 * k - 3.0) * (2.0 * k + 1.0) / (8.0 * k));
    let (negated, circle) = (out.apply(Op::FNeg, &[size]), out.apply(Op::FMul, &[size, tau]));
    let [decay, spread] =
        [(MathFn::Exp, negated), (MathFn::Rsqrt, circle)].map(|(f, x)| out.math(f, Flags::empty(), &[x]));
    let scale = out.apply(Op::FMul, &[halved, decay]);
    let [near, far] = [[near, scale], [far, spread]].map(|factors| out.apply(Op::FMul, &factors));
    let is_near = out.fcmp(FloatCond::LESS, size, border);
    let magnitude = out.select(is_near, near, far);
    out.apply(Op::CopySign, &[magnitude, x])
}
