//! The spellings that the printer and the parser share. They are those of `llvm-mc`.

use smallvec::{SmallVec, smallvec};

use crate::{Features, Form, Format, Generation, Inst, Memory, Opcode, OperandType, Props, Switches, Target};

/// Registers with names, by source number. Each pair also has halves, named with `_lo` and `_hi`.
pub(crate) const NAMED_PAIRS: [(u16, &str); 4] =
    [(102, "flat_scratch"), (104, "xnack_mask"), (106, "vcc"), (126, "exec")];
pub(crate) const NAMED_SOURCES: [(u16, &str); 9] = [
    (124, "m0"),
    (125, "null"),
    (235, "src_shared_base"),
    (236, "src_shared_limit"),
    (237, "src_private_base"),
    (238, "src_private_limit"),
    (251, "src_vccz"),
    (252, "src_execz"),
    (253, "src_scc"),
];
/// The numbered registers: the prefix, the first source number and the count.
pub(crate) const fn register_files(target: &Target) -> [(&'static str, u16, u16); 4] {
    [("v", 256, 256), ("s", 0, target.max_sgprs() as u16), ("ttmp", 108, 16), ("a", 512, 256)]
}

pub(crate) const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
/// The last inline float, in a 64-bit operand.
pub(crate) const WIDE_INVERSE_TWO_PI: &str = "0.15915494309189532";

pub(crate) const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(crate) const UNUSED_BITS: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
/// From `omod` 1 up.
pub(crate) const OUTPUT_SCALES: [&str; 3] = ["mul:2", "mul:4", "div:2"];
pub(crate) const ADDRESS_SWITCHES: [(Switches, &str); 2] = [(Switches::IDXEN, "idxen"), (Switches::OFFEN, "offen")];
pub(crate) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
pub(crate) const MEMORY_FLAGS: [(Memory, &str); 4] = [
    (Memory::CONSTANT, "!constant"),
    (Memory::UNWRITTEN, "!unwritten"),
    (Memory::ORDERED, "!ordered"),
    (Memory::DEVICE, "!device"),
];

/// The switches that follow the offset. gfx12 writes its cache policy as `th` and `scope` instead.
pub(crate) fn later_switches(inst: &Inst, target: &Target) -> &'static [(Switches, &'static str)] {
    match inst.opcode.info().format {
        format if format.is_vmem() && target.has(Features::CDNA3) => {
            &[(Switches::SC0, "sc0"), (Switches::NT, "nt"), (Switches::SC1, "sc1")]
        }
        _ if target.generation == Generation::Gfx12 => &[(Switches::CLAMP, "clamp")],
        _ => &[(Switches::GLC, "glc"), (Switches::SLC, "slc"), (Switches::DLC, "dlc"), (Switches::CLAMP, "clamp")],
    }
}

/// The bits of gfx12's `th`, from the lowest.
pub(crate) const HINT_BITS: [Switches; 3] = [Switches::GLC, Switches::SLC, Switches::DLC];

/// The name of an instruction's `th`, if that value has one. It is empty for the usual one.
pub(crate) fn temporal_hint(inst: &Inst) -> Option<&'static str> {
    let info = inst.opcode.info();
    let number = HINT_BITS.iter().rev().fold(0, |number, &bit| 2 * number + usize::from(inst.has(bit)));
    let (is_system, is_store) = (inst.has(Switches::SCOPE_SYS), info.has(Props::STORE));
    let names: &[&str] = match () {
        () if info.has(Props::ATOMIC) => &["", "TH_ATOMIC_RETURN", "TH_ATOMIC_NT", "TH_ATOMIC_NT_RETURN"],
        () if number == 3 && is_system => return Some(if is_store { "TH_STORE_BYPASS" } else { "TH_LOAD_BYPASS" }),
        () if is_store => &["", "TH_STORE_NT", "TH_STORE_HT", "TH_STORE_WB", "TH_STORE_NT_RT", "TH_STORE_RT_NT"],
        () => &["", "TH_LOAD_NT", "TH_LOAD_HT", "TH_LOAD_LU", "TH_LOAD_NT_RT", "TH_LOAD_RT_NT"],
    };
    names.get(number).copied()
}

/// Every DPP control but the quad permutations: its number, its name and its argument.
pub(crate) fn dpp_controls(target: &Target) -> impl Iterator<Item = (u16, &'static str, Option<u16>)> {
    let is_rdna = target.generation.is_rdna();
    let ranges = [
        (0x100, "row_shl", 1, true),
        (0x110, "row_shr", 1, true),
        (0x120, "row_ror", 1, true),
        (0x150, "row_share", 0, is_rdna),
        (0x150, "row_newbcast", 0, target.has(Features::CDNA2)),
        (0x160, "row_xmask", 0, is_rdna),
    ];
    let ranges = ranges.into_iter().filter(|range| range.3);
    let across_rows = [
        (0x130, "wave_shl", Some(1)),
        (0x134, "wave_rol", Some(1)),
        (0x138, "wave_shr", Some(1)),
        (0x13c, "wave_ror", Some(1)),
        (0x142, "row_bcast", Some(15)),
        (0x143, "row_bcast", Some(31)),
    ];
    ranges
        .flat_map(|(base, name, least, _)| (least..16).map(move |by| (base + by, name, Some(by))))
        .chain([(0x140, "row_mirror", None), (0x141, "row_half_mirror", None)])
        .chain(across_rows.into_iter().filter(move |_| !is_rdna))
}

/// What stands between two commas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Def(usize),
    Src(usize),
    Imm,
    /// A register that is always `null`.
    Null,
    /// The offset register of a scalar load or, if there is none, its immediate.
    ScalarOffset,
    /// A block or, if there is none, the distance.
    BranchTarget,
}

/// The operands in the order of the text. It depends on the opcode and the switches only.
pub(crate) fn places(inst: &Inst, target: &Target) -> SmallVec<[Place; 6]> {
    use Place::{BranchTarget, Def, Imm, Null, ScalarOffset, Src};
    let info = inst.opcode.info();
    let defs = (0..2).filter(|&index| inst.def_size(index, target) != 0).map(Def);
    let srcs = (0..4).filter(|&index| info.srcs[index] != OperandType::None).map(Src);
    match (info.format, inst.opcode) {
        (_, Opcode::V_SWAP_B32 | Opcode::V_SWAP_B16) => smallvec![Def(0), Src(0)],
        (_, Opcode::V_CNDMASK_B32) if inst.form == Form::Dual => smallvec![Def(0), Src(0), Src(1)],
        (_, Opcode::S_WAITCNT_VSCNT) => smallvec![Null, Imm],
        (_, Opcode::S_SENDMSG_RTN_B32 | Opcode::S_SENDMSG_RTN_B64) => smallvec![Def(0), Imm],
        (_, Opcode::S_CODE_END) => smallvec![],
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
    if opcode.info().format == Format::Vop3p && opcode.info().srcs[0].is_packed() {
        (1 << opcode.source_count()) - 1
    } else {
        0
    }
}

/// The bit of `op_sel` for each entry of its list: the sources, and then a VOP3 result.
pub(crate) fn op_sel_bits(opcode: Opcode) -> impl Iterator<Item = usize> {
    let (sources, has_result) = match (opcode, opcode.info().format) {
        (Opcode::V_PERMLANE16_B32 | Opcode::V_PERMLANEX16_B32, _) => (2, false),
        (Opcode::V_FMAC_F16, _) => (3, true),
        (_, format) => (opcode.source_count(), !matches!(format, Format::Vop3p | Format::Vopc)),
    };
    (0..sources).chain(has_result.then_some(3))
}
