//! The types that instructions see in a register.

use wavesmith_ir::{Type, float};

pub const LANES: usize = 64;
pub type Lanes<T> = [T; LANES];

/// The lanes whose bit is set, in rising order.
#[inline]
pub fn active(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// `width` bits from bit `first`. Both are below 32.
#[inline]
pub const fn field(word: u32, first: u32, width: u32) -> u32 {
    word >> first & ((1 << width) - 1)
}

/// Splits `add_co_u32` into `add_co` and `u32`.
pub fn split_type(name: &str) -> (&str, &str) {
    name.rsplit_once('_').unwrap_or((name, ""))
}

pub trait Lane: Copy + Default {
    const BITS: u32;
    /// `None` for an integer.
    const FLOAT: Option<Type>;
    const SIGN: u64 = 1 << (Self::BITS - 1);

    /// Ignores the bits beyond the width.
    fn from_bits(bits: u64) -> Self;
    /// Zero-extended.
    fn bits(self) -> u64;
}

pub trait Integer: Lane + Ord + Into<i128> {
    const MIN: Self;
    const MAX: Self;

    #[inline]
    fn exact(self) -> i128 {
        self.into()
    }

    #[inline]
    fn wrap(exact: i128) -> Self {
        Self::from_bits(exact as u64)
    }

    #[inline]
    fn saturate(exact: i128) -> Self {
        Self::wrap(exact.clamp(Self::MIN.exact(), Self::MAX.exact()))
    }

    /// By a count modulo the width.
    #[inline]
    fn shift_left(self, count: u32) -> Self {
        Self::from_bits(self.bits() << (count % Self::BITS))
    }

    /// By a count modulo the width. A signed type shifts its sign in.
    fn shift_right(self, count: u32) -> Self;

    /// A field that is extended as the type is. It ends where the value does.
    #[inline]
    fn extract(self, first: u32, width: u32) -> Self {
        let shifted = self.shift_right(first);
        match width {
            0 => Self::default(),
            _ if width >= Self::BITS => shifted,
            _ => shifted.shift_left(Self::BITS - width).shift_right(Self::BITS - width),
        }
    }

    /// The bits above the first that differs from zero, or in a signed type from the sign. All ones if none does.
    #[inline]
    fn leading_bits(self) -> u32 {
        let differing = if self < Self::default() { !self.exact() as u64 } else { self.bits() };
        if differing == 0 { u32::MAX } else { differing.leading_zeros() - (64 - Self::BITS) }
    }

    /// The number of the lowest set bit. All ones if there is none.
    #[inline]
    fn lowest_bit(self) -> u32 {
        if self.bits() == 0 { u32::MAX } else { self.bits().trailing_zeros() }
    }

    /// `width` ones from bit `first`, both modulo the width of the type.
    #[inline]
    fn ones(width: u32, first: u32) -> Self {
        Self::from_bits((1 << (width % Self::BITS)) - 1).shift_left(first)
    }
}

macro_rules! integers {
    ($($integer:ty, $unsigned:ty;)*) => {$(
        impl Lane for $integer {
            const BITS: u32 = <$integer>::BITS;
            const FLOAT: Option<Type> = None;

            #[inline]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline]
            fn bits(self) -> u64 {
                (self as $unsigned).into()
            }
        }

        impl Integer for $integer {
            const MIN: Self = <$integer>::MIN;
            const MAX: Self = <$integer>::MAX;

            #[inline]
            fn shift_right(self, count: u32) -> Self {
                self.wrapping_shr(count)
            }
        }
    )*};
}

integers! { u16, u16; i16, u16; u32, u32; i32, u32; u64, u64; i64, u64; }

/// Arithmetic goes by way of `f64`, in which a second rounding of a sum, product, quotient or root does no harm.
pub trait Float: Lane {
    const FRACTION_BITS: u32;
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    /// The exponent's field, which is also the bits of infinity.
    const EXPONENT: u64 = Self::SIGN - (1 << Self::FRACTION_BITS);
    const BIAS: i32 = (Self::EXPONENT >> (Self::FRACTION_BITS + 1)) as i32;

    fn wide(self) -> f64;
    /// Rounds to nearest even.
    fn narrow(value: f64) -> Self;
    /// Rounds once.
    fn fma(self, factor: Self, addend: Self) -> Self;

    #[inline]
    fn biased_exponent(self) -> i32 {
        ((self.bits() & Self::EXPONENT) >> Self::FRACTION_BITS) as i32
    }

    #[inline]
    fn nan(self) -> bool {
        self.bits() & !Self::SIGN > Self::EXPONENT
    }

    #[inline]
    fn signals(self) -> bool {
        self.nan() && self.bits() & Self::QUIET == 0
    }

    #[inline]
    fn quieted(self) -> Self {
        Self::from_bits(self.bits() | Self::QUIET)
    }

    #[inline]
    fn negative(self) -> bool {
        self.bits() & Self::SIGN != 0
    }
}

/// Makes a denormal zero, and keeps its sign.
#[inline]
pub fn flushed<T: Lane>(value: T) -> T {
    let exponent = match T::FLOAT {
        Some(Type::F16) => Half::EXPONENT,
        Some(Type::F32) => f32::EXPONENT,
        Some(_) => f64::EXPONENT,
        None => return value,
    };
    if value.bits() & exponent == 0 { T::from_bits(value.bits() & T::SIGN) } else { value }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Half(u16);

macro_rules! floats {
    ($($float:ty, $ty:ident, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Lane for $float {
            const BITS: u32 = Type::$ty.bits();
            const FLOAT: Option<Type> = Some(Type::$ty);

            #[inline]
            fn from_bits(bits: u64) -> Self {
                $from_bits(bits as _)
            }

            #[inline]
            fn bits(self) -> u64 {
                $to_bits(self).into()
            }
        }
    )*};
}

floats! {
    Half, F16, Half, |half: Half| half.0;
    f32, F32, f32::from_bits, f32::to_bits;
    f64, F64, f64::from_bits, f64::to_bits;
}

impl Float for Half {
    const FRACTION_BITS: u32 = 10;

    #[inline]
    fn wide(self) -> f64 {
        float::to_f64(Type::F16, self.bits())
    }

    #[inline]
    fn narrow(value: f64) -> Self {
        Self::from_bits(float::from_f64(Type::F16, value))
    }

    /// The product is exact, and so is any sum that comes near a tie.
    #[inline]
    fn fma(self, factor: Self, addend: Self) -> Self {
        Self::narrow(self.wide() * factor.wide() + addend.wide())
    }
}

impl Float for f32 {
    const FRACTION_BITS: u32 = 23;

    #[inline]
    fn wide(self) -> f64 {
        self.into()
    }

    #[inline]
    fn narrow(value: f64) -> Self {
        value as Self
    }

    #[inline]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

impl Float for f64 {
    const FRACTION_BITS: u32 = 52;

    #[inline]
    fn wide(self) -> f64 {
        self
    }

    #[inline]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}
