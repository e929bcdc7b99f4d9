//! The immediates of `s_waitcnt` and `s_waitcnt_depctr`.

use crate::{Generation, Target};

/// How many accesses of each kind may still be pending after an `s_waitcnt`. gfx12 has an opcode for each counter.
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
            Generation::Gfx8 => Self { vm: 15, exp: 7, lgkm: 15 },
            Generation::Gfx9 => Self { vm: 63, exp: 7, lgkm: 15 },
            _ => Self { vm: 63, exp: 7, lgkm: 63 },
        }
    }

    /// A count above the largest is lowered to it.
    #[inline]
    pub fn pack(self, target: &Target) -> i32 {
        let most = Self::none(target);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(i32::from);
        match target.generation >= Generation::Gfx11 {
            true => exp | lgkm << 4 | vm << 10,
            false => vm & 15 | exp << 4 | lgkm << 8 | vm >> 4 << 14,
        }
    }

    #[inline]
    pub fn unpack(imm: i32, target: &Target) -> Self {
        let most = Self::none(target);
        let (vm, exp, lgkm) = match target.generation >= Generation::Gfx11 {
            true => (imm >> 10, imm, imm >> 4),
            false => (imm & 15 | imm >> 10 & 48, imm >> 4, imm >> 8),
        };
        Self { vm: vm as u8 & most.vm, exp: exp as u8 & most.exp, lgkm: lgkm as u8 & most.lgkm }
    }
}

bitflags::bitflags! {
    /// The fields of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`. Each counts unfinished work of one kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Depctr: u16 {
        /// Scalar writes of SGPRs.
        const SA_SDST = 1;
        /// Vector writes of VCC.
        const VA_VCC = 1 << 1;
        /// Vector memory instructions that have yet to read their sources.
        const VM_VSRC = 7 << 2;
        const HOLD_CNT = 1 << 7;
        /// Vector reads of SGPRs.
        const VA_SSRC = 1 << 8;
        /// Vector writes of SGPRs.
        const VA_SDST = 7 << 9;
        /// Vector writes of VGPRs.
        const VA_VDST = 15 << 12;
    }
}

impl Depctr {
    /// The immediate that waits until these counters are zero.
    #[inline]
    pub const fn pack(self) -> i32 {
        !self.bits() as i32
    }

    /// The counters that an immediate waits to be zero.
    #[inline]
    pub fn unpack(imm: i32) -> Self {
        Self::all().iter().filter(|field| imm as u16 & field.bits() == 0).collect()
    }
}
