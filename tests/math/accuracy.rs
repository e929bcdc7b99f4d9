//! The bounds that `docs/math.md` promises, and how an error is measured.

use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{MathFn, Type};

use crate::reference::reference;

/// In ULP. None is looser than OpenCL's.
pub fn bound(function: MathFn, ty: Type) -> f64 {
    use MathFn::*;
    match function {
        _ if function.is_exact() => 0.0,
        _ if ty == Type::F16 => 1.0,
        Exp2 | Log2 if ty == Type::F32 => 1.0,
        Exp | Exp2 | Exp10 | Expm1 | Log | Log2 | Log1p | Pow | Powr | Pown | Rootn | Rsqrt | Cbrt | Rcbrt => 2.0,
        Sin | Cos | Sinpi | Cospi | Atan2 | Cosh | Tanh | Erf => 2.0,
        Log10 => 2.5,
        Hypot | Rhypot | Atan | Acos | Sinh | Asinh | Acosh | Atanh => 3.0,
        Tan | Tanpi | Asin | Acospi | Atanpi | Atan2pi => 4.0,
        Asinpi => 5.0,
        Lgamma => 8.0,
        J0 | J1 | Y0 | Y1 => 10.0,
        _ => 6.0,
    }
}

/// The unit in the last place of `ty` at a number. As in OpenCL, a power of two has that of the floats below it.
pub fn ulp(ty: Type, at: f64) -> f64 {
    let (digits, top) = match ty {
        Type::F16 => (11, 15),
        Type::F32 => (24, 127),
        _ => (53, 1023),
    };
    let exponent = ((at.abs().to_bits().saturating_sub(1) >> 52) as i32 - 1023).clamp(1 - top, top);
    f64::from_bits(((exponent + 1023) as u64) << 52) / (1_u64 << (digits - 1)) as f64
}

/// One call, with its operands and result as numbers.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub function: MathFn,
    pub ty: Type,
    pub x: f64,
    pub y: f64,
    pub found: f64,
}

impl Call {
    pub fn new(function: MathFn, ty: Type, [x, y]: [u64; 2], found: u64) -> Self {
        let number = |ty: Type, bits| if ty.is_float() { to_f64(ty, bits) } else { ty.signed(bits) as f64 };
        let (y, found) = (number(function.operand_type(1, ty), y), number(function.result_type(ty), found));
        Self { function, ty, x: to_f64(ty, x), y, found }
    }

    /// The size of the terms that cancel where a function has zeros that nothing singles out.
    fn least_scale(&self) -> f64 {
        use MathFn::*;
        match self.function {
            Lgamma if self.x < 0.0 => reference(&Self { x: -self.x, ..*self }).max(1.0),
            J0 | J1 | Y0 | Y1 if self.x.abs() > 0.5 => std::f64::consts::FRAC_2_PI.sqrt() / self.x.abs().sqrt(),
            _ => 0.0,
        }
    }

    /// What an error is counted in.
    pub fn unit(&self, exact: f64) -> f64 {
        ulp(self.ty, exact.abs().max(self.least_scale()))
    }

    /// It is infinite for a wrong NaN, sign, zero or infinity.
    pub fn error(&self, exact: f64) -> f64 {
        let Self { function, ty, found, .. } = *self;
        let exact = if function.is_exact() && !function.gives_int() { to_f64(ty, from_f64(ty, exact)) } else { exact };
        if found.to_bits() == exact.to_bits() || found.is_nan() && exact.is_nan() {
            return 0.0;
        }
        let has_wrong_sign =
            found.is_sign_negative() != exact.is_sign_negative() && (exact == 0.0 || self.least_scale() == 0.0);
        // The reference's own type can't tell zero from a number that is a little too small for it.
        let must_be_zero = exact == 0.0 && !(found.abs().to_bits() == 1 && self.x.is_finite() && self.x != 0.0);
        if function.is_exact() || found.is_nan() || !exact.is_finite() || must_be_zero || has_wrong_sign {
            return f64::INFINITY;
        }
        // An overflow counts as one step past the largest float.
        let largest = to_f64(ty, from_f64(ty, f64::INFINITY) - 1);
        let unit = self.unit(exact);
        let steps = |value: f64| value.clamp(-largest, largest) / unit;
        let past = |value: f64| ((value.abs() - largest) / unit).clamp(0.0, 1.0).copysign(value);
        (steps(found) - steps(exact) + (past(found) - past(exact))).abs()
    }
}
