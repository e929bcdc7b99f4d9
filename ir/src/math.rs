//! The functions of the math library. `docs/math.md` gives their meaning and their accuracy.

use crate::Type;

macro_rules! functions {
    ($($(#[$doc:meta])* $function:ident = $name:literal,)*) => {
        /// A library function on `f16`, `f32` or `f64`. Special cases are as in C, or else as in OpenCL.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum MathFn {
            $($(#[$doc])* $function,)*
        }

        impl MathFn {
            pub const ALL: &[Self] = &[$(Self::$function,)*];

            /// Its word in the text form. Stored files depend on these.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$function => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$function),)*
                    _ => None,
                }
            }
        }
    };
}

functions! {
    Exp = "exp",
    Exp2 = "exp2",
    Exp10 = "exp10",
    Expm1 = "expm1",
    Log = "log",
    Log2 = "log2",
    Log10 = "log10",
    Log1p = "log1p",
    Pow = "pow",
    /// `exp(y log x)`: NaN for a negative base.
    Powr = "powr",
    /// `(x, n: i32)`
    Pown = "pown",
    /// `(x, n: i32)`
    Rootn = "rootn",
    Rsqrt = "rsqrt",
    Cbrt = "cbrt",
    Rcbrt = "rcbrt",
    Hypot = "hypot",
    Rhypot = "rhypot",
    Sin = "sin",
    Cos = "cos",
    Tan = "tan",
    Sinpi = "sinpi",
    Cospi = "cospi",
    Tanpi = "tanpi",
    Asin = "asin",
    Acos = "acos",
    Atan = "atan",
    /// `(y, x)`
    Atan2 = "atan2",
    Asinpi = "asinpi",
    Acospi = "acospi",
    Atanpi = "atanpi",
    Atan2pi = "atan2pi",
    Sinh = "sinh",
    Cosh = "cosh",
    Tanh = "tanh",
    Asinh = "asinh",
    Acosh = "acosh",
    Atanh = "atanh",
    Erf = "erf",
    Erfc = "erfc",
    /// `exp(x²) erfc x`
    Erfcx = "erfcx",
    Erfinv = "erfinv",
    Erfcinv = "erfcinv",
    /// The standard normal distribution.
    Normcdf = "normcdf",
    Normcdfinv = "normcdfinv",
    Tgamma = "tgamma",
    Lgamma = "lgamma",
    /// The `i32` sign of the gamma function: 1 or -1, but 0 for NaN, -inf and the negative whole numbers.
    LgammaSign = "lgamma_sign",
    /// Bessel functions: of the first kind, of the second kind, and modified.
    J0 = "j0",
    J1 = "j1",
    Y0 = "y0",
    Y1 = "y1",
    I0 = "cyl_bessel_i0",
    I1 = "cyl_bessel_i1",
    Fmod = "fmod",
    Remainder = "remainder",
    /// The `i32` that goes with `Remainder`: the quotient's low seven bits, with its sign.
    Remquo = "remquo",
    /// An `i32`: the least for zero, and the greatest for infinities and NaN.
    Ilogb = "ilogb",
    Logb = "logb",
    Nextafter = "nextafter",
    Fdim = "fdim",
    Maxmag = "maxmag",
    Minmag = "minmag",
    /// `x - floor x`, kept below 1.
    Fract = "fract",
    /// The part that `RoundToZero` drops.
    Modf = "modf",
}

impl MathFn {
    pub const fn arity(self) -> usize {
        use MathFn::*;
        match self {
            Pow | Powr | Pown | Rootn | Hypot | Rhypot | Atan2 | Atan2pi | Fmod | Remainder | Remquo | Nextafter
            | Fdim | Maxmag | Minmag => 2,
            _ => 1,
        }
    }

    /// Whether the second operand is an `i32`.
    pub const fn takes_int(self) -> bool {
        matches!(self, Self::Pown | Self::Rootn)
    }

    /// Whether the result is an `i32`.
    pub const fn gives_int(self) -> bool {
        matches!(self, Self::LgammaSign | Self::Remquo | Self::Ilogb)
    }

    /// The type of an operand, where the first is a `float`.
    pub const fn operand_type(self, index: usize, float: Type) -> Type {
        if index == 1 && self.takes_int() { Type::I32 } else { float }
    }

    /// The type of the result, where the first operand is a `float`.
    pub const fn result_type(self, float: Type) -> Type {
        if self.gives_int() { Type::I32 } else { float }
    }

    /// Whether each input has one result, the same on every target, with or without `Flags::APPROX`.
    pub const fn is_exact(self) -> bool {
        use MathFn::*;
        self.gives_int() || matches!(self, Fmod | Remainder | Logb | Nextafter | Fdim | Maxmag | Minmag | Fract | Modf)
    }
}
