//! The immediate of `s_waitcnt`.

use crate::{Generation, Target};

/// How many accesses of each kind may still be pending after the wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    #[inline]
    pub const fn none(target: &Target) -> Self {
        match target.generation {
            Generation::Gfx9 => Self { vm: 63, exp: 7, lgkm: 15 },
        }
    }

    /// A count above the largest is lowered to it.
    #[inline]
    pub fn pack(self, target: &Target) -> i32 {
        let most = Self::none(target);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(i32::from);
        vm & 15 | exp << 4 | lgkm << 8 | vm >> 4 << 14
    }

    #[inline]
    pub const fn unpack(imm: i32, target: &Target) -> Self {
        match target.generation {
            Generation::Gfx9 => {
                Self { vm: (imm & 15 | imm >> 10 & 48) as u8, exp: (imm >> 4 & 7) as u8, lgkm: (imm >> 8 & 15) as u8 }
            }
        }
    }
}
