//! `cvt`. A signed result is extended, since its register may be wider than its type.

use wavesmith_ir::Type;

use super::rounding::{Format, Real, Rounding};
use super::{Form, Qualifiers};
use crate::ptx::types::{Kind, Scalar};

pub fn decode(to: Scalar, from: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let rounding = qualifiers.find(Rounding::named);
    let to_integer = qualifiers.find(|word| Rounding::named(word.strip_suffix('i')?));
    let saturates = qualifiers.take("sat");
    let is_single = |ty: Scalar| ty.kind == Kind::Float && ty.float() == Type::F32;
    let flushes = (is_single(to) || is_single(from)) && qualifiers.take("ftz");
    let [output, input] = [to, from].map(|ty| Format {
        ty: ty.float(),
        rounding: rounding.unwrap_or(Rounding::Nearest),
        flushes: flushes && is_single(ty),
        saturates,
    });
    let is_integer = |ty: Scalar| matches!(ty.kind, Kind::Signed | Kind::Unsigned);
    Some(match (to.kind, from.kind, rounding, to_integer) {
        (.., None, None) if is_integer(to) && is_integer(from) => Form::pure(to, &[from], move |[a, ..]| {
            (if saturates { to.saturate(from.number(a)) } else { to.number(from.number(a) as u64) }) as u64
        }),
        (Kind::Float, _, Some(_), None) if is_integer(from) => Form::pure(to, &[from], move |[a, ..]| {
            let number = from.number(a);
            output.write(Real(number as f64, (number - number as f64 as i128) as f64))
        }),
        (_, Kind::Float, None, Some(rounding)) if is_integer(to) => {
            let for_nan = if from.bits == 64 || to.bits == 64 { to.number(1 << (to.bits - 1)) } else { 0 };
            Form::pure(to, &[from], move |[a, ..]| {
                let whole = rounding.to_integer(input.read(a));
                (if whole.is_nan() { for_nan } else { to.saturate(whole as i128) }) as u64
            })
        }
        (Kind::Float, Kind::Float, None, Some(rounding)) if to == from => {
            Form::pure(to, &[from], move |[a, ..]| output.write(rounding.to_integer(input.read(a))))
        }
        (Kind::Float, Kind::Float, _, None) if rounding.is_some() == (to.bits < from.bits) => {
            Form::pure(to, &[from], move |[a, ..]| output.write(input.read(a)))
        }
        (Kind::HalfPair, _, Some(_), None) if is_single(from) => Form::pure(to, &[from; 2], move |[high, low, ..]| {
            output.write(input.read(high)) << 16 | output.write(input.read(low))
        }),
        _ => return None,
    })
}
