//! The instruction table.

#[allow(non_camel_case_types, clippy::upper_case_acronyms)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// Before allocation: `defs[0] = srcs[0]`, of any size. The source may be a constant if the size is 1, and
    /// an SGPR if the result is a VGPR. It leaves SCC alone, and writes VGPRs only in active lanes.
    COPY,
    /// Before allocation: `defs[0]` holds anything from here on.
    UNDEF,
}
