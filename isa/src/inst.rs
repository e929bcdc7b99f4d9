//! One machine instruction: before allocation, after it, or decoded from bytes.

use crate::{Opcode, Operand, Props, Reg};

/// `defs` and `srcs` each follow the order of the assembly text. VCC as a carry, a comparison's result or a
/// selector is an operand in every form. SCC, EXEC as the lane mask, and the VCC that `v_div_fmas` and
/// `s_cbranch_vcc*` read are implied by the opcode.
///
/// | Format | `defs` | `srcs` | `imm` |
/// | --- | --- | --- | --- |
/// | Scalar load | data | base, offset register or none | offset |
/// | Global | data or none | address, data or none, scalar base or none | offset |
/// | Scratch | data or none | VGPR or none, data or none, SGPR or none | offset |
/// | Buffer | data or none | address or none, data or none, descriptor, scalar offset | offset |
/// | LDS | data or none | address, data, data | offset, or `offset0 + 256 * offset1` |
/// | Branch | | `Operand::Block`, or none once decoded | the decoded distance |
/// | Other SOPP, SOPK | as written | as written | the 16-bit immediate |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub opcode: Opcode,
    pub form: Form,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub imm: i32,
    pub modifiers: Modifiers,
    pub memory: Memory,
}

impl Inst {
    #[inline]
    pub fn new(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Self {
        Self {
            opcode,
            form: Form::Plain,
            defs: std::array::from_fn(|index| defs.get(index).copied().unwrap_or_default()),
            srcs: std::array::from_fn(|index| srcs.get(index).copied().unwrap_or_default()),
            imm: 0,
            modifiers: Modifiers::default(),
            memory: Memory::empty(),
        }
    }

    #[inline]
    pub fn with_imm(self, imm: i32) -> Self {
        Self { imm, ..self }
    }

    #[inline]
    pub fn has(&self, switch: Switches) -> bool {
        self.modifiers.switches.contains(switch)
    }

    pub(crate) fn has_temps(&self) -> bool {
        self.defs.iter().chain(&self.srcs).any(|operand| matches!(operand, Operand::Temp(_)))
    }

    /// Whether the old value of `defs[0]` matters, by the opcode or by the form.
    #[inline]
    pub fn reads_result(&self) -> bool {
        match self.form {
            Form::Sdwa(Sdwa { dst_unused: 2, .. }) | Form::Dpp(_) | Form::Dpp8(_) => true,
            _ => self.opcode.info().has(Props::READS_RESULT),
        }
    }

    /// The registers and temporaries that it reads: the sources, then the result if that is read too.
    /// What the opcode implies is left to [`Self::implied_reads`].
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Operand> + use<> {
        let [first, second, third, fourth] = self.srcs;
        let result = if self.reads_result() { self.defs[0] } else { Operand::None };
        [first, second, third, fourth, result].into_iter().filter(|operand| operand.class().is_some())
    }

    /// The registers and temporaries that it names as results.
    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = Operand> + use<> {
        self.defs.into_iter().filter(|operand| operand.class().is_some())
    }

    /// Which of EXEC, VCC, SCC and M0 it reads without an operand.
    #[inline]
    pub fn implied_reads(&self) -> impl Iterator<Item = Reg> + use<> {
        let info = self.opcode.info();
        let copies_lanes = self.opcode == Opcode::COPY && self.defs[0].class() == Some(crate::Class::Vgpr);
        let implied = [
            (info.reads_exec() || copies_lanes).then_some(Reg::EXEC),
            info.has(Props::READS_VCC).then_some(Reg::VCC),
            info.has(Props::READS_SCC).then_some(Reg::SCC),
            info.has(Props::READS_M0).then_some(Reg::M0),
        ];
        implied.into_iter().flatten()
    }

    /// Which of EXEC and SCC it writes without an operand.
    #[inline]
    pub fn implied_writes(&self) -> impl Iterator<Item = Reg> + use<> {
        let info = self.opcode.info();
        [info.has(Props::WRITES_EXEC).then_some(Reg::EXEC), info.has(Props::WRITES_SCC).then_some(Reg::SCC)]
            .into_iter()
            .flatten()
    }
}

/// Which encoding a VOP1, VOP2 or VOPC instruction takes. Every other instruction is `Plain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The opcode's own encoding. Until allocation ends, it stands for whichever of this and `Vop3` fits.
    Plain,
    Vop3,
    Sdwa(Sdwa),
    /// From gfx11, either kind of DPP takes the VOP3 encoding where the short one doesn't fit.
    Dpp(Dpp),
    Dpp8(Dpp8),
    /// The short form, as half of a [`crate::Dual`]. In a block, the other half is the next instruction.
    Dual,
}

/// A part of a register, in the hardware's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    Dword,
}

impl Select {
    pub const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sdwa {
    pub dst: Select,
    /// What the rest of the result gets: 0 zeros, 1 the sign, 2 its old bits.
    pub dst_unused: u8,
    pub srcs: [Select; 2],
    /// A bit for each source that is sign-extended.
    pub sext: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    pub bound_control: bool,
    /// From gfx10: an inactive lane is read like any other.
    pub fetch_inactive: bool,
}

/// Any permutation within each eight lanes, from gfx10.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp8 {
    selects: [u8; 3],
    pub fetch_inactive: bool,
}

impl Dpp8 {
    /// `selects` has three bits for each lane, which name the lane that it reads.
    pub const fn new(selects: u32, fetch_inactive: bool) -> Self {
        let [low, middle, high, _] = selects.to_le_bytes();
        Self { selects: [low, middle, high], fetch_inactive }
    }

    pub const fn selects(self) -> u32 {
        let [low, middle, high] = self.selects;
        u32::from_le_bytes([low, middle, high, 0])
    }
}

/// Each mask has a bit for each source. Bit 3 of `op_sel` is for the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    /// `neg_lo` in packed instructions.
    pub neg: u8,
    /// `neg_hi` in packed instructions.
    pub abs: u8,
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub omod: u8,
    pub switches: Switches,
}

impl Modifiers {
    #[inline]
    pub(crate) const fn masks(self) -> [u8; 6] {
        [self.neg, self.abs, self.op_sel, self.op_sel_hi, self.omod, self.switches.bits()]
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Switches: u8 {
        const CLAMP = 1 << 0;
        const GLC = 1 << 1;
        const SLC = 1 << 2;
        const OFFEN = 1 << 3;
        const IDXEN = 1 << 4;
        /// From gfx10. On gfx12, `GLC`, `SLC` and this are the three bits of `th`.
        const DLC = 1 << 5;
        /// On gfx12, the two bits of `scope`. Without either, it is the compute unit.
        const SCOPE_SE = 1 << 6;
        const SCOPE_DEV = 1 << 7;
    }
}

impl Switches {
    pub const SCOPE_SYS: Self = Self::SCOPE_SE.union(Self::SCOPE_DEV);
    /// The three of gfx942.
    pub const SC0: Self = Self::GLC;
    pub const NT: Self = Self::SLC;
    pub const SC1: Self = Self::SCOPE_SE;
}

bitflags::bitflags! {
    /// What the scheduler and the wait pass may assume of an access. It is not encoded.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Memory: u8 {
        /// The bytes stay the same for the whole launch, so the load passes any store, fence or barrier.
        /// A scalar load without this must complete before a later global store or atomic starts.
        const CONSTANT = 1 << 0;
        /// No store before the load writes its bytes, so it may rise above stores.
        const UNWRITTEN = 1 << 1;
        /// Volatile or atomic: it keeps its place among all other accesses.
        const ORDERED = 1 << 2;
        /// A flat access that reaches only device memory, and so counts as a global one.
        const DEVICE = 1 << 3;
    }
}
