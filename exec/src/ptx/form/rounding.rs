//! How floats enter and leave an instruction: rounding, flushing and saturation.

use wavesmith_ir::Type;
use wavesmith_ir::eval::infinity;
use wavesmith_ir::float::{from_f64, to_f64};

use super::Qualifiers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "rn" => Self::Nearest,
            "rz" => Self::Zero,
            "rm" => Self::Down,
            "rp" => Self::Up,
            _ => return None,
        })
    }

    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

/// A real number: the nearest `f64`, and something with the sign of what that leaves over. A NaN there means nothing.
#[derive(Clone, Copy)]
pub struct Real(pub f64, pub f64);

impl From<f64> for Real {
    fn from(exact: f64) -> Self {
        Self(exact, 0.0)
    }
}

#[derive(Clone, Copy)]
pub struct Format {
    pub ty: Type,
    pub rounding: Rounding,
    pub flushes: bool,
    pub saturates: bool,
}

impl Format {
    pub fn plain(ty: Type) -> Self {
        Self { ty, rounding: Rounding::Nearest, flushes: false, saturates: false }
    }

    /// Takes `.ftz`, where the type can have it.
    pub fn flushing(ty: Type, qualifiers: &mut Qualifiers) -> Self {
        Self { flushes: ty != Type::F64 && qualifiers.take("ftz"), ..Self::plain(ty) }
    }

    #[inline]
    pub fn flush(self, bits: u64) -> u64 {
        if self.flushes && bits & infinity(self.ty) == 0 { bits & self.ty.sign_bit() } else { bits }
    }

    /// The NaN that the hardware makes.
    pub fn nan(self) -> u64 {
        self.ty.mask() >> 1
    }

    #[inline]
    pub fn read(self, bits: u64) -> f64 {
        to_f64(self.ty, self.flush(bits & self.ty.mask()))
    }

    #[inline]
    pub fn write(self, real: impl Into<Real>) -> u64 {
        match real.into() {
            Real(value, _) if self.saturates && (value.is_nan() || value <= 0.0) => 0,
            Real(value, rest) if self.saturates && (value, rest) > (1.0, 0.0) => from_f64(self.ty, 1.0),
            Real(value, _) if value.is_nan() => self.nan(),
            real => self.flush(self.round(real)),
        }
    }

    #[inline]
    fn round(self, Real(mut value, rest): Real) -> u64 {
        // An odd last bit stands for all that is left over, so that rounding again to fewer bits comes out right.
        if self.ty != Type::F64 && rest.abs() > 0.0 && value.to_bits() & 1 == 0 {
            value = if rest > 0.0 { value.next_up() } else { value.next_down() };
        }
        let bits = from_f64(self.ty, value);
        let away = match self.rounding {
            Rounding::Nearest => return bits,
            Rounding::Zero => false,
            Rounding::Down => value.is_sign_negative(),
            Rounding::Up => value.is_sign_positive(),
        };
        let nearest = to_f64(self.ty, bits);
        let missing = if nearest == value { rest } else { value - nearest } * value.signum();
        bits + u64::from(away && missing > 0.0) - u64::from(!away && missing < 0.0)
    }

    pub fn sum(self, a: f64, b: f64) -> Real {
        let (sum, [large, small]) = (a + b, if a.abs() < b.abs() { [b, a] } else { [a, b] });
        // Only rounding down makes the sum of opposites a negative zero.
        if sum == 0.0 && self.rounding == Rounding::Down {
            (-(-a - b)).into()
        } else {
            Real(sum, small - (sum - large))
        }
    }
}
