//! Operands: the special values, then a seeded mix of any bits, ordinary numbers and the neighbours of edge cases.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG10_2, SQRT_2};

use fastrand::Rng;
use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{MathFn, Type};

/// Every pair of special values, and then no end of others.
pub fn inputs(function: MathFn, ty: Type) -> impl Iterator<Item = [u64; 2]> {
    let seconds = match function.arity() {
        1 => vec![0],
        _ if function.takes_int() => [0, 1, -1, 2, -2, 3, -3, i32::MAX, i32::MIN].map(|n| n as u32 as u64).into(),
        _ => specials(ty),
    };
    let pairs = specials(ty).into_iter().flat_map(move |x| seconds.clone().into_iter().map(move |y| [x, y]));
    let mut source = Source { random: Rng::with_seed(function as u64), function, ty };
    pairs.chain(std::iter::repeat_with(move || source.operands()))
}

fn specials(ty: Type) -> Vec<u64> {
    let infinity = from_f64(ty, f64::INFINITY);
    let least_normal = 1 << infinity.trailing_zeros();
    // The last two are the floats nearest to a multiple of π/2.
    let hardest = [libm::scalbn(16_367_173.0, 72), libm::scalbn(6_381_956_970_095_103.0, 797)];
    let numbers = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, f64::NAN].into_iter().chain(hardest).map(|x| from_f64(ty, x));
    let sizes = numbers.chain([1, least_normal - 1, least_normal, infinity - 1, infinity]);
    sizes.flat_map(|bits| [bits, bits ^ ty.sign_bit()]).collect()
}

struct Source {
    random: Rng,
    function: MathFn,
    ty: Type,
}

impl Source {
    fn largest_exponent(&self) -> i32 {
        libm::ilogb(to_f64(self.ty, from_f64(self.ty, f64::INFINITY) - 1))
    }

    fn within(&mut self, size: f64) -> f64 {
        self.random.i64(..) as f64 / i64::MAX as f64 * size
    }

    /// A number of either sign, with an exponent in the range.
    fn scaled(&mut self, exponents: std::ops::Range<i32>) -> f64 {
        let fraction = self.within(1.0);
        libm::scalbn(fraction + fraction.signum(), self.random.i32(exponents))
    }

    /// How far from zero the function does anything of note.
    fn reach(&self) -> f64 {
        use MathFn::*;
        let range = f64::from(self.largest_exponent()) * 1.06 + 20.0;
        match self.function {
            Exp2 => range,
            Exp | Expm1 | Sinh | Cosh | I0 | I1 => range * LN_2,
            Exp10 => range * LOG10_2,
            Asin | Acos | Asinpi | Acospi | Atanh | Erfinv | Normcdfinv => 1.0,
            Erfcinv => 2.0,
            Erfc | Erfcx | Normcdf => (2.0 * range * LN_2).sqrt(),
            Tgamma => range / 6.0 + 20.0,
            Sin | Cos | Tan => 200_000.0,
            _ => 25.0,
        }
    }

    /// Where a method changes, or a result is zero, infinite or close to overflow.
    fn edge(&mut self) -> f64 {
        let top = f64::from(self.largest_exponent() + 1);
        match self.random.u8(..6) {
            0 => [1.0, -1.0, 2.0, 0.5][self.random.usize(..4)],
            1 => self.within(self.reach().min(8.0) * 10.0).round() / 10.0,
            2 => self.scaled(0..32).round() * FRAC_PI_2,
            3 => self.within(2.0 * self.reach()).round() * [0.5, LN_2 / 2.0][self.random.usize(..2)],
            4 => libm::scalbn([1.0, SQRT_2, -FRAC_1_SQRT_2][self.random.usize(..3)], self.random.i32(-32..32)),
            _ => top * [1.0, LN_2, LOG10_2, LN_2 + LN_2 / top][self.random.usize(..4)].copysign(self.within(1.0)),
        }
    }

    fn float(&mut self) -> u64 {
        let ty = self.ty;
        let number = match self.random.u8(..10) {
            0 | 1 => return self.random.u64(..) & ty.mask(),
            2 => return self.random.u64(..) >> self.random.u32(..64) & ty.mask(),
            3 => return from_f64(ty, self.edge()).wrapping_add_signed(self.random.i64(-3..4)) & ty.mask(),
            4 => self.edge() * (1.0 + self.scaled(-(ty.bits() as i32) * 3 / 4..-3)),
            5 => self.scaled(-(ty.bits() as i32)..ty.bits() as i32),
            6 | 7 => self.within(self.reach()),
            8 => self.within(self.reach().min(10.0)),
            _ => self.within(self.reach().min(2.5)),
        };
        from_f64(ty, number)
    }

    fn operands(&mut self) -> [u64; 2] {
        use MathFn::*;
        let (function, ty) = (self.function, self.ty);
        let needs_positive =
            matches!(function, Log | Log2 | Log10 | Pow | Powr | Rsqrt | Acosh | Y0 | Y1 | Erfcinv | Normcdfinv);
        let first = self.float() & !if needs_positive && self.random.u8(..8) > 0 { ty.sign_bit() } else { 0 };
        let x = to_f64(ty, first);
        // Half the time the second operand is one that suits the first.
        let y = match function {
            _ if function.arity() == 1 => return [first, 0],
            _ if self.random.bool() && !function.takes_int() => return [first, self.float()],
            Pow | Powr | Pown if self.random.u8(..4) > 0 => {
                self.within(f64::from(self.largest_exponent()) * 1.2) / libm::log2(x.abs())
            }
            Pow | Powr | Pown | Rootn if self.random.u8(..4) > 0 => self.within(20.0).round(),
            Pow | Powr | Pown | Rootn => self.scaled(0..31).round(),
            _ if self.random.bool() => x * self.within(2.0),
            _ => x * self.scaled(-70..4),
        };
        [first, if function.takes_int() { y as i32 as u32 as u64 } else { from_f64(ty, y) }]
    }
}
