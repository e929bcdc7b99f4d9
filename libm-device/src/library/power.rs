//! Powers, as the exponential of a product with a logarithm that has digits to spare.

use wavesmith_ir::Type;

use super::exponential::{Base, Reduced, exp, reach};
use super::logarithm::{fine_log, log, with_special_cases};
use super::number::Num;
use super::pair::Pair;

/// `exp((y + correction) ln x)`, special cases and all.
fn power<'a>(x: Num<'a>, y: Num<'a>, correction: Option<Num<'a>>) -> Num<'a> {
    if x.is_rough() {
        return exp(y * log(x, Base::Two), Base::Two);
    }
    let Pair { high, low } = fine_log(x);
    let logarithm = Pair { high: with_special_cases(x, high), low };
    let Pair { high, low } = correction.map_or_else(|| logarithm * y, |low| logarithm * Pair { high: y, low });
    Reduced::new(Pair { high: high.within(reach(x)), low: low.unless(high.abs().gt(reach(x)), 0.0) }).exp()
}

pub fn powr<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    power(x, y, None)
}

pub fn pow<'a>(x: Num<'a>, y: Num<'a>) -> Num<'a> {
    let size = power(x.abs(), y, None).unless(y.eq(0.0) | x.abs().eq(1.0), 1.0);
    let has_no_value = x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !y.is_whole();
    size.unless(y.is_whole() & y.is_odd(), size.copysign(x)).unless(has_no_value, f64::NAN)
}

pub fn pown<'a>(x: Num<'a>, n: Num<'a>) -> Num<'a> {
    let y = n.to(x.ty);
    let correction = (!x.is_double()).then(|| (n - y.to(Type::I32)).to(x.ty));
    let size = power(x.abs(), y, correction).unless(n.eq(0), 1.0);
    size.unless(n.is_odd(), size.copysign(x))
}

pub fn rootn<'a>(x: Num<'a>, n: Num<'a>) -> Num<'a> {
    let degree = n.to(x.ty);
    let y = degree.reciprocal();
    let size = power(x.abs(), y, Some((-y).fma(degree, 1.0) * y));
    size.unless(x.lt(0.0) | n.eq(0), f64::NAN).unless(n.is_odd(), size.copysign(x))
}
