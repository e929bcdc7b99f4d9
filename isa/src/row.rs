//! What is derived from the table's rows while compiling: where each opcode exists, and its names.

use crate::layout::Common;
use crate::table::NAMES;
use crate::{Features, Format, Generation, Info, Opcode, OperandType, Props, Target, Timing};

const GENERATIONS: usize = Generation::ALL.len();

#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub code: u16,
    pub needs: Features,
    pub lacks: Features,
}

impl Info {
    pub(crate) const fn new(
        format: Format,
        columns: [Option<Column>; GENERATIONS],
        (defs, srcs): ([OperandType; 2], [OperandType; 4]),
        timing: Timing,
        mut props: Props,
        twin: Option<Opcode>,
    ) -> Self {
        let (mut codes, mut formats, mut processors) = ([0; GENERATIONS], [format; GENERATIONS], 0);
        let mut common = [[Common::Not; 2]; GENERATIONS];
        let mut rest = Target::ALL;
        while let [target, later @ ..] = rest {
            let generation = target.generation as usize;
            if let Some(Column { code, needs, lacks }) = columns[generation] {
                codes[generation] = code;
                formats[generation] = match format {
                    Format::Vop2 | Format::Vop3 if code < 64 => Format::Vop2,
                    Format::Vop2 => Format::Vop3,
                    _ => format,
                };
                common[generation] = Common::of(formats[generation], props, matches!(defs[1], OperandType::Mask));
                if target.has(needs) && (lacks.is_empty() || !target.has(lacks)) {
                    processors |= target.bit();
                }
            }
            rest = later;
        }
        let has_halves = defs[0].is_half() || srcs[0].is_half() || srcs[2].is_half();
        if has_halves && format.is_valu() && !matches!(format, Format::Vop3p) && !props.contains(Props::SCALAR_RESULT) {
            props = props.union(Props::HALVES);
        }
        let types = [defs[0], defs[1], srcs[0], srcs[1], srcs[2], srcs[3]];
        let (mut sizes, mut index) = ([[0; 6]; 2], 0);
        while index < types.len() {
            sizes[0][index] = if matches!(types[index], OperandType::Mask) { 1 } else { types[index].size() };
            sizes[1][index] = types[index].size();
            index += 1;
        }
        Self { common, sizes, format, defs, srcs, timing, props, codes, formats, processors, twin }
    }
}

/// A row's own name in upper case, and the generations that rename it.
pub(crate) type Names = (&'static str, &'static [(Generation, &'static str)]);

/// Where a name lies in the text, which is one string so that no row holds a pointer.
type Span = [u16; 2];

/// The text, how much of it is used, and for each row the span of its name in each generation and then of its own.
const fn spell<const N: usize>() -> ([u8; N], usize, [[Span; GENERATIONS + 1]; NAMES.len()]) {
    const fn append(text: &mut [u8], length: &mut usize, name: &str) -> Span {
        let start = *length;
        *length += name.len();
        text.split_at_mut(*length).0.split_at_mut(start).1.copy_from_slice(name.as_bytes());
        [start as u16, *length as u16]
    }
    let (mut text, mut length, mut spans) = ([0; N], 0, [[[0; 2]; GENERATIONS + 1]; NAMES.len()]);
    let mut row = 0;
    while row < NAMES.len() {
        let (own, mut renames) = NAMES[row];
        spans[row] = [append(&mut text, &mut length, own); _];
        while let [(generation, name), later @ ..] = renames {
            let (span, mut column) = (append(&mut text, &mut length, name), *generation as usize);
            while column < if matches!(generation, Generation::Gfx8) { 1 } else { GENERATIONS } {
                spans[row][column] = span;
                column += 1;
            }
            renames = later;
        }
        row += 1;
    }
    text.make_ascii_lowercase();
    (text, length, spans)
}

const TEXT_BYTES: usize = spell::<{ 1 << 15 }>().1;
const SPELLED: ([u8; TEXT_BYTES], usize, [[Span; GENERATIONS + 1]; NAMES.len()]) = spell();
static SPANS: [[Span; GENERATIONS + 1]; NAMES.len()] = SPELLED.2;
static TEXT: &str = match str::from_utf8(&SPELLED.0) {
    Ok(text) => text,
    Err(_) => unreachable!(),
};

impl Opcode {
    #[inline]
    fn name(self, column: usize) -> &'static str {
        let [start, end] = SPANS[self as usize][column].map(usize::from);
        &TEXT[start..end]
    }

    /// Its own name in lower case.
    #[inline]
    pub fn mnemonic(self) -> &'static str {
        self.name(GENERATIONS)
    }

    /// What the assembly of a target calls it.
    #[inline]
    pub fn mnemonic_on(self, target: &Target) -> &'static str {
        self.name(target.generation as usize)
    }

    /// By the target's name for it or, failing that, by its own.
    pub fn from_mnemonic(mnemonic: &str, target: &Target) -> Option<Self> {
        let all = || Self::ALL.iter().copied();
        let native = all().find(|&opcode| target.has_opcode(opcode) && opcode.mnemonic_on(target) == mnemonic);
        native.or_else(|| all().find(|opcode| opcode.mnemonic() == mnemonic))
    }
}

impl Target {
    #[inline]
    pub const fn has_opcode(&self, opcode: Opcode) -> bool {
        opcode.info().processors & self.bit() != 0
    }

    /// The opcode's own encoding here, which may be VOP3 for a VOP2 opcode and the reverse.
    #[inline]
    pub const fn format_of(&self, opcode: Opcode) -> Format {
        opcode.info().formats[self.generation as usize]
    }

    /// The opcode that does to a lane mask what this one does to 64 bits.
    #[inline]
    pub const fn mask_opcode(&self, opcode: Opcode) -> Opcode {
        use Opcode::*;
        match opcode {
            _ if self.wave_size == 64 => opcode,
            S_MOV_B64 => S_MOV_B32,
            S_CMOV_B64 => S_CMOV_B32,
            S_CSELECT_B64 => S_CSELECT_B32,
            S_NOT_B64 => S_NOT_B32,
            S_AND_B64 => S_AND_B32,
            S_OR_B64 => S_OR_B32,
            S_XOR_B64 => S_XOR_B32,
            S_ANDN2_B64 => S_ANDN2_B32,
            S_ORN2_B64 => S_ORN2_B32,
            S_NAND_B64 => S_NAND_B32,
            S_NOR_B64 => S_NOR_B32,
            S_XNOR_B64 => S_XNOR_B32,
            S_AND_SAVEEXEC_B64 => S_AND_SAVEEXEC_B32,
            S_OR_SAVEEXEC_B64 => S_OR_SAVEEXEC_B32,
            S_XOR_SAVEEXEC_B64 => S_XOR_SAVEEXEC_B32,
            S_ANDN1_SAVEEXEC_B64 => S_ANDN1_SAVEEXEC_B32,
            S_ANDN2_SAVEEXEC_B64 => S_ANDN2_SAVEEXEC_B32,
            S_ORN1_SAVEEXEC_B64 => S_ORN1_SAVEEXEC_B32,
            S_ORN2_SAVEEXEC_B64 => S_ORN2_SAVEEXEC_B32,
            S_NAND_SAVEEXEC_B64 => S_NAND_SAVEEXEC_B32,
            S_NOR_SAVEEXEC_B64 => S_NOR_SAVEEXEC_B32,
            S_XNOR_SAVEEXEC_B64 => S_XNOR_SAVEEXEC_B32,
            S_LSHL_B64 => S_LSHL_B32,
            S_LSHR_B64 => S_LSHR_B32,
            S_BITSET0_B64 => S_BITSET0_B32,
            S_BITSET1_B64 => S_BITSET1_B32,
            S_BCNT1_I32_B64 => S_BCNT1_I32_B32,
            S_FF1_I32_B64 => S_FF1_I32_B32,
            S_FLBIT_I32_B64 => S_FLBIT_I32_B32,
            S_CMP_EQ_U64 => S_CMP_EQ_U32,
            S_CMP_LG_U64 => S_CMP_LG_U32,
            _ => opcode,
        }
    }
}
