//! Numbers of live registers.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use wavesmith_isa::Class;

/// A number of registers of each class, or a change in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub vgprs: i32,
    pub sgprs: i32,
}

impl Pressure {
    pub const ZERO: Self = Self { vgprs: 0, sgprs: 0 };

    #[inline]
    pub fn one(class: Class) -> Self {
        Self { vgprs: i32::from(class == Class::Vgpr), sgprs: i32::from(class == Class::Sgpr) }
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self { vgprs: self.vgprs.max(other.vgprs), sgprs: self.sgprs.max(other.sgprs) }
    }

    /// Whether adding `change` takes a class over its limit, or further over it.
    #[inline]
    pub fn overflows(self, change: Self, limit: Self) -> bool {
        let room = limit - self;
        (change.vgprs > room.vgprs.max(0)) | (change.sgprs > room.sgprs.max(0))
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { vgprs: self.vgprs + other.vgprs, sgprs: self.sgprs + other.sgprs }
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { vgprs: self.vgprs - other.vgprs, sgprs: self.sgprs - other.sgprs }
    }
}

impl AddAssign for Pressure {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
