//! Arithmetic on floats.

use wavesmith_ir::Type;
use wavesmith_ir::eval::is_nan;

use super::rounding::{Format, Real, Rounding};
use super::{Form, Qualifiers, approximate};
use crate::Launch;
use crate::ptx::types::{Kind, Scalar};

pub fn decode(name: &str, ty: Scalar, qualifiers: &mut Qualifiers, launch: &Launch) -> Option<Form> {
    if let Some(manner) = qualifiers.one_of(&["approx", "full"]) {
        return approximate::decode(name, manner, ty, qualifiers, launch);
    }
    let format = Format::flushing(ty.float(), qualifiers);
    let sign = format.ty.sign_bit();
    Some(match name {
        // The ISA doesn't promise that these keep a NaN's bits, and the hardware adds a zero.
        "neg" => on_bits(ty, 1, move |[a, ..]| format.write(-format.read(a))),
        "abs" if ty.bits == 64 => on_bits(ty, 1, move |[a, ..]| if is_nan(Type::F64, a) { a } else { a & !sign }),
        "abs" => on_bits(ty, 1, move |[a, ..]| format.write(format.read(a).abs())),
        "copysign" if format.ty != Type::F16 => on_bits(ty, 2, move |[a, b, _]| a & sign | b & !sign),
        "min" | "max" => {
            let (is_least, keeps_nan) = (name == "min", format.ty != Type::F64 && qualifiers.take("NaN"));
            on_floats(ty, format, 2, move |[a, b, _]| match (a.is_nan(), b.is_nan()) {
                (true, _) | (_, true) if keeps_nan => f64::NAN,
                (true, _) => b,
                (false, false) if a.total_cmp(&b).is_gt() == is_least => b,
                _ => a,
            })
        }
        "testp" if format.ty != Type::F16 => test(ty, qualifiers)?,
        _ => rounded(name, ty, format, qualifiers)?,
    })
}

/// Applies a function to a float, or to each of a pair.
pub fn on_bits(ty: Scalar, count: usize, function: impl Fn([u64; 3]) -> u64 + 'static) -> Form {
    let sources = &[ty; 3][..count];
    if ty.kind != Kind::HalfPair {
        return Form::pure(ty, sources, move |[a, b, c, _]| function([a, b, c]));
    }
    Form::pure(ty, sources, move |[a, b, c, _]| {
        let half = |shift: u32| function([a, b, c].map(|pair| pair >> shift & 0xffff)) << shift;
        half(0) | half(16)
    })
}

fn on_floats<R: Into<Real>>(
    ty: Scalar,
    format: Format,
    count: usize,
    function: impl Fn([f64; 3]) -> R + 'static,
) -> Form {
    on_bits(ty, count, move |sources| format.write(function(sources.map(|bits| format.read(bits)))))
}

fn rounded(name: &str, ty: Scalar, format: Format, qualifiers: &mut Qualifiers) -> Option<Form> {
    let rounding = qualifiers.find(Rounding::named);
    let rounding = rounding.or(matches!(name, "add" | "sub" | "mul").then_some(Rounding::Nearest))?;
    let is_double = format.ty == Type::F64;
    let format = Format { rounding, saturates: !is_double && qualifiers.take("sat"), ..format };
    let quotient = |a: f64, b: f64| Real(a / b, -product_excess(a / b, b, a) * b.signum());
    Some(match name {
        "add" => on_floats(ty, format, 2, move |[a, b, _]| format.sum(a, b)),
        "sub" => on_floats(ty, format, 2, move |[a, b, _]| format.sum(a, -b)),
        "mul" => on_floats(ty, format, 2, |[a, b, _]| Real(a * b, product_excess(a, b, a * b))),
        // What is left over is found by way of a wider type.
        "fma" | "mad" if is_double && rounding != Rounding::Nearest => return None,
        "fma" | "mad" if is_double => on_floats(ty, format, 3, |[a, b, c]| a.mul_add(b, c)),
        "fma" | "mad" => on_floats(ty, format, 3, move |[a, b, c]| format.sum(a * b, c)),
        _ if format.ty == Type::F16 => return None,
        "div" => on_floats(ty, format, 2, move |[a, b, _]| quotient(a, b)),
        "rcp" => on_floats(ty, format, 1, move |[a, ..]| quotient(1.0, a)),
        "sqrt" => on_floats(ty, format, 1, |[a, ..]| Real(a.sqrt(), -product_excess(a.sqrt(), a.sqrt(), a))),
        _ => return None,
    })
}

/// Something with the sign of `a * b - c`, where `c` is what the product rounds to or is close to that. Taking the
/// exponents out keeps it from underflowing.
fn product_excess(a: f64, b: f64, c: f64) -> f64 {
    if [a, b].iter().any(|factor| *factor == 0.0 || !factor.is_finite()) {
        return a * b - c;
    }
    let [(left, left_exponent), (right, right_exponent)] = [a, b].map(libm::frexp);
    left.mul_add(right, -libm::ldexp(c, -left_exponent - right_exponent))
}

fn test(ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let holds: fn(f64, bool) -> bool = match qualifiers.words.pop()? {
        "finite" => |value, _| value.is_finite(),
        "infinite" => |value, _| value.is_infinite(),
        "number" => |value, _| !value.is_nan(),
        "notanumber" => |value, _| value.is_nan(),
        // Zeros count as normal.
        "normal" => |value, is_subnormal| value.is_finite() && !is_subnormal,
        "subnormal" => |_, is_subnormal| is_subnormal,
        _ => return None,
    };
    let format = Format::plain(ty.float());
    let flushing = Format { flushes: true, ..format };
    Some(Form::pure(Scalar::PREDICATE, &[ty], move |[a, ..]| holds(format.read(a), flushing.flush(a) != a).into()))
}
