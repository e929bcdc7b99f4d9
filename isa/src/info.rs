//! What the instruction table says of each opcode.

use crate::layout::Common;
use crate::table::TABLE;
use crate::{Generation, Opcode};

/// The encoding family. VOP1, VOP2 and VOPC opcodes can also take the other forms of [`crate::Form`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pseudo,
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Ds,
    Global,
    Scratch,
    Flat,
    Mubuf,
}

impl Format {
    /// Scalar arithmetic, which leaves out SOPP.
    #[inline]
    pub const fn is_salu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc)
    }

    #[inline]
    pub const fn is_valu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p)
    }

    /// Whether it is a 32-bit vector encoding, with longer forms besides.
    #[inline]
    pub const fn has_forms(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }

    /// Vector memory, which leaves out LDS.
    #[inline]
    pub const fn is_vmem(self) -> bool {
        matches!(self, Self::Global | Self::Scratch | Self::Flat | Self::Mubuf)
    }
}

/// How an instruction reads or writes an operand. It decides the operand's size and what a constant means there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandType {
    None,
    I16,
    /// Also any other word that is not a float.
    I32,
    /// Also any other two words that are not a float. A literal is zero-extended.
    I64,
    /// A literal is sign-extended.
    Signed64,
    F16,
    F32,
    /// A literal gives the high word.
    F64,
    PackedI16,
    PackedF16,
    /// Two registers. A constant is one word, as for `F32`.
    PackedF32,
    /// A bit for each lane, in SGPRs.
    Mask,
    Words3,
    Words4,
    Words8,
    Words16,
}

impl OperandType {
    /// The number of registers, in wave64. See also [`crate::Target::size_of`].
    #[inline]
    pub const fn size(self) -> u8 {
        match self {
            Self::None => 0,
            Self::I16 | Self::I32 | Self::F16 | Self::F32 | Self::PackedI16 | Self::PackedF16 => 1,
            Self::I64 | Self::Signed64 | Self::F64 | Self::PackedF32 | Self::Mask => 2,
            Self::Words3 => 3,
            Self::Words4 => 4,
            Self::Words8 => 8,
            Self::Words16 => 16,
        }
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::PackedF16 | Self::PackedF32)
    }

    #[inline]
    pub const fn is_half(self) -> bool {
        matches!(self, Self::I16 | Self::F16)
    }

    #[inline]
    pub const fn is_packed(self) -> bool {
        matches!(self, Self::PackedI16 | Self::PackedF16 | Self::PackedF32)
    }
}

/// The unit that runs an instruction, and how fast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Scalar,
    Control,
    Vector,
    VectorHalf,
    VectorQuarter,
    VectorDouble,
    ScalarMemory,
    Lds,
    VectorMemory,
}

impl Timing {
    /// Roughly how long until the result is ready, counted in plain vector instructions.
    #[inline]
    pub const fn latency(self) -> u32 {
        match self {
            Self::Scalar | Self::Control | Self::Vector => 1,
            Self::VectorHalf => 2,
            Self::VectorQuarter => 4,
            Self::VectorDouble => 16,
            Self::ScalarMemory | Self::Lds => 16,
            Self::VectorMemory => 80,
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Props: u32 {
        /// The first two sources may be exchanged.
        const COMMUTES = 1 << 0;
        const READS_SCC = 1 << 1;
        const WRITES_SCC = 1 << 2;
        /// It reads VCC without an operand for it.
        const READS_VCC = 1 << 3;
        /// A scalar instruction that reads EXEC without an operand for it. See [`Info::reads_exec`].
        const READS_EXEC = 1 << 4;
        /// It writes EXEC without an operand for it.
        const WRITES_EXEC = 1 << 5;
        /// A vector instruction that runs whatever EXEC holds.
        const IGNORES_EXEC = 1 << 6;
        const READS_M0 = 1 << 7;
        const LOAD = 1 << 8;
        const STORE = 1 << 9;
        /// A global or flat atomic has a result exactly if `GLC` is set.
        const ATOMIC = 1 << 10;
        const BRANCH = 1 << 11;
        /// It has an effect that no operand or other property shows, so nothing may move across it.
        const SIDE_EFFECT = 1 << 12;
        /// It also reads `defs[0]`, or leaves part of it as it was.
        const READS_RESULT = 1 << 13;
        /// The result may not overlap a source.
        const EARLY_CLOBBER = 1 << 14;
        /// A vector instruction whose result is an SGPR but no lane mask.
        const SCALAR_RESULT = 1 << 15;
        /// One source is always a literal.
        const TAKES_LITERAL = 1 << 16;
        /// `imm` is signed.
        const SIGNED_IMM = 1 << 17;
        /// An LDS access to two places.
        const TWO_OFFSETS = 1 << 18;
        /// A VOP1 or VOP2 instruction with no VOP3 form.
        const NO_VOP3 = 1 << 19;
        const SDWA = 1 << 20;
        const DPP = 1 << 21;
        const CLAMP = 1 << 22;
        const OMOD = 1 << 23;
        /// A VOP3 instruction that takes `op_sel`. A 16-bit result leaves the register's other half as it was.
        const OP_SEL = 1 << 24;
        /// A vector instruction with a 16-bit operand. It follows from the types; see [`Opcode::halves`].
        const HALVES = 1 << 25;
    }
}

/// A row of the instruction table. `defs` and `srcs` match those of [`crate::Inst`]. An address is listed at its
/// usual size: a global one is a single word beside a scalar base, and a buffer one has a word for each of `OFFEN`
/// and `IDXEN`. The operands of pseudo instructions have any size.
#[derive(Debug)]
pub struct Info {
    /// See also [`crate::Target::format_of`].
    pub format: Format,
    pub defs: [OperandType; 2],
    pub srcs: [OperandType; 4],
    pub timing: Timing,
    pub props: Props,
    pub(crate) codes: [u16; Generation::ALL.len()],
    pub(crate) formats: [Format; Generation::ALL.len()],
    pub(crate) common: [[Common; 2]; Generation::ALL.len()],
    /// Of the results and then the sources, in wave32 and in wave64.
    pub(crate) sizes: [[u8; 6]; 2],
    /// A bit for each processor that has it.
    pub(crate) processors: u32,
    pub(crate) twin: Option<Opcode>,
}

impl Info {
    /// Whether it has any of these properties.
    #[inline]
    pub const fn has(&self, props: Props) -> bool {
        self.props.intersects(props)
    }

    /// The opcode's number in its own format.
    #[inline]
    pub const fn code(&self, generation: Generation) -> u16 {
        self.codes[generation as usize]
    }

    /// Whether EXEC matters to it, as the lane mask or otherwise. For a `COPY`, that depends on the operands.
    #[inline]
    pub const fn reads_exec(&self) -> bool {
        let per_lane = self.format.is_valu() || self.format.is_vmem() || matches!(self.format, Format::Ds);
        (per_lane && !self.has(Props::IGNORES_EXEC)) || self.has(Props::READS_EXEC)
    }
}

impl Opcode {
    #[inline]
    pub const fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    /// The opcode that gives the same result with the first two sources exchanged, which may be this one.
    #[inline]
    pub fn swapped(self) -> Option<Self> {
        let info = self.info();
        if info.has(Props::COMMUTES) { Some(self) } else { info.twin }
    }

    /// Such a shift reads only one scalar, even where the constant bus carries two.
    #[inline]
    pub fn is_wide_shift(self) -> bool {
        matches!(self, Self::V_LSHLREV_B64 | Self::V_LSHRREV_B64 | Self::V_ASHRREV_I64)
    }

    /// A bit for each source, and bit 3 for the result, that is half a VGPR from gfx11 on.
    #[inline]
    pub fn halves(self) -> u8 {
        let info = self.info();
        let [first, second, third, _] = info.srcs;
        // The second source of a swap only repeats its first result.
        let second = if self == Self::V_SWAP_B16 { OperandType::None } else { second };
        let types = [first, second, third, info.defs[0]];
        if info.has(Props::HALVES) { (0..4).map(|bit| u8::from(types[bit].is_half()) << bit).sum() } else { 0 }
    }

    #[inline]
    pub fn source_count(self) -> usize {
        self.info().srcs.iter().filter(|&&source| source != OperandType::None).count()
    }

    /// With [`Props::TAKES_LITERAL`], the source that is the literal.
    pub fn literal_source(self) -> usize {
        match self {
            Self::V_MADMK_F32 | Self::V_MADMK_F16 | Self::V_FMAMK_F32 | Self::V_FMAMK_F16 | Self::S_FMAMK_F32 => 1,
            _ => self.source_count().saturating_sub(1),
        }
    }

    /// A bit for each source that accepts `neg` and, unless the instruction has two results, `abs`.
    #[inline]
    pub fn modifiable_sources(self) -> u8 {
        let info = self.info();
        if matches!(self, Self::V_CNDMASK_B32 | Self::V_CNDMASK_B16 | Self::V_DOT4_I32_IU8 | Self::V_DOT8_I32_IU4) {
            0b11
        } else if info.has(Props::NO_VOP3) {
            0
        } else {
            (0..3).map(|index| u8::from(info.srcs[index].is_float()) << index).sum()
        }
    }
}

pub(crate) const fn padded<const N: usize>(types: &[OperandType]) -> [OperandType; N] {
    let mut all = [OperandType::None; N];
    all.split_at_mut(types.len()).0.copy_from_slice(types);
    all
}
