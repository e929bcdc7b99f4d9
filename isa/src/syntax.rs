//! The spellings that the printer and the parser share. They are those of `llvm-mc`.

use smallvec::{SmallVec, smallvec};

use crate::{Format, Inst, Memory, Opcode, OperandType, Props, Switches};

/// Registers with names, by source number. Each pair also has halves, named with `_lo` and `_hi`.
pub(crate) const NAMED_PAIRS: [(u16, &str); 4] =
    [(102, "flat_scratch"), (104, "xnack_mask"), (106, "vcc"), (126, "exec")];
pub(crate) const NAMED_SOURCES: [(u16, &str); 8] = [
    (124, "m0"),
    (235, "src_shared_base"),
    (236, "src_shared_limit"),
    (237, "src_private_base"),
    (238, "src_private_limit"),
    (251, "src_vccz"),
    (252, "src_execz"),
    (253, "src_scc"),
];
/// The numbered registers: the prefix, the first source number and the count.
pub(crate) const REGISTER_FILES: [(&str, u16, u16); 3] = [("v", 256, 256), ("s", 0, 102), ("ttmp", 108, 16)];

pub(crate) const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
/// The last inline float, in a 64-bit operand.
pub(crate) const WIDE_INVERSE_TWO_PI: &str = "0.15915494309189532";

pub(crate) const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(crate) const UNUSED_BITS: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
/// From `omod` 1 up.
pub(crate) const OUTPUT_SCALES: [&str; 3] = ["mul:2", "mul:4", "div:2"];
pub(crate) const ADDRESS_SWITCHES: [(Switches, &str); 2] = [(Switches::IDXEN, "idxen"), (Switches::OFFEN, "offen")];
pub(crate) const LATER_SWITCHES: [(Switches, &str); 3] =
    [(Switches::GLC, "glc"), (Switches::SLC, "slc"), (Switches::CLAMP, "clamp")];
pub(crate) const MEMORY_FLAGS: [(Memory, &str); 3] =
    [(Memory::CONSTANT, "!constant"), (Memory::UNWRITTEN, "!unwritten"), (Memory::ORDERED, "!ordered")];

/// Every DPP control but the quad permutations: its number, its name and its argument.
pub(crate) fn dpp_controls() -> impl Iterator<Item = (u16, &'static str, Option<u16>)> {
    let shifts = [(0x100, "row_shl"), (0x110, "row_shr"), (0x120, "row_ror")];
    let shifts = shifts.into_iter().flat_map(|(base, name)| (1..16).map(move |by| (base + by, name, Some(by))));
    shifts.chain([
        (0x130, "wave_shl", Some(1)),
        (0x134, "wave_rol", Some(1)),
        (0x138, "wave_shr", Some(1)),
        (0x13c, "wave_ror", Some(1)),
        (0x140, "row_mirror", None),
        (0x141, "row_half_mirror", None),
        (0x142, "row_bcast", Some(15)),
        (0x143, "row_bcast", Some(31)),
    ])
}

/// What stands between two commas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Def(usize),
    Src(usize),
    Imm,
    /// The offset register of a scalar load or, if there is none, its immediate.
    ScalarOffset,
    /// A block or, if there is none, the distance.
    BranchTarget,
}

/// The operands in the order of the text. It depends on the opcode and the switches only.
pub(crate) fn places(inst: &Inst) -> SmallVec<[Place; 6]> {
    use Place::{BranchTarget, Def, Imm, ScalarOffset, Src};
    let info = inst.opcode.info();
    let defs = (0..2).filter(|&index| inst.def_size(index) != 0).map(Def);
    let srcs = (0..4).filter(|&index| info.srcs[index] != OperandType::None).map(Src);
    match (info.format, inst.opcode) {
        (_, Opcode::V_SWAP_B32) => smallvec![Def(0), Src(0)],
        (_, Opcode::S_SETREG_B32 | Opcode::S_SETREG_IMM32_B32) => smallvec![Imm, Src(0)],
        (_, Opcode::S_WAITCNT | Opcode::S_ENDPGM | Opcode::S_BARRIER | Opcode::S_SET_GPR_IDX_OFF) => smallvec![],
        (Format::Sopp, _) if info.has(Props::BRANCH) => smallvec![BranchTarget],
        (Format::Sopp | Format::Sopk, _) | (_, Opcode::S_SET_GPR_IDX_ON) => defs.chain(srcs).chain([Imm]).collect(),
        (Format::Smem, _) if info.has(Props::LOAD) => smallvec![Def(0), Src(0), ScalarOffset],
        (Format::Mubuf, _) if info.has(Props::STORE) => smallvec![Src(1), Src(0), Src(2), Src(3)],
        _ => defs.chain(srcs).collect(),
    }
}

/// Whether `neg` and `abs` are lists after the operands, as `neg_lo` and `neg_hi`.
pub(crate) fn is_packed(opcode: Opcode) -> bool {
    opcode.info().format == Format::Vop3p && opcode.info().srcs[0] != OperandType::F32
}

/// The `op_sel_hi` that goes without saying.
pub(crate) fn usual_op_sel_hi(opcode: Opcode) -> u8 {
    if is_packed(opcode) { (1 << opcode.source_count()) - 1 } else { 0 }
}

/// The bit of `op_sel` for each entry of its list: the sources, and then a VOP3 result.
pub(crate) fn op_sel_bits(opcode: Opcode) -> impl Iterator<Item = usize> {
    (0..opcode.source_count()).chain((opcode.info().format == Format::Vop3).then_some(3))
}
