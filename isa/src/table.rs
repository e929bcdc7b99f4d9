//! The instruction table.

use crate::info::{Info, OperandType, Props, Timing, padded};
use crate::row::{Column, Names};
use crate::{Features, Format, Generation};

/// `_` if the generation lacks the opcode; else its number, with the features that it needs (`+`) or that rule it
/// out (`-`).
macro_rules! column {
    (_) => {
        None
    };
    ($code:literal) => {
        Some(Column { code: $code, needs: Features::empty(), lacks: Features::empty() })
    };
    (($code:literal $(+$need:ident)* $(-$lack:ident)*)) => {
        Some(Column {
            code: $code,
            needs: Features::empty()$(.union(Features::$need))*,
            lacks: Features::empty()$(.union(Features::$lack))*,
        })
    };
}

/// A row is: the name, `[a column for each generation]`, `(result types)`, `(source types)`, the timing, the
/// properties, after `=>` the opcode that gives the same result with the first two sources exchanged, and after each
/// comma a generation that renames it. The name of gfx8 holds there only, and any other from then on.
///
/// A VOP2 opcode with a number above 255 has only the VOP3 encoding there, and a VOP3 one below 64 is VOP2 there.
macro_rules! instructions {
    ($($format:ident {$(
        $(#[$doc:meta])*
        $name:ident [$($column:tt)*] ($($def:ident)*) ($($src:ident)*) $timing:ident $($prop:ident)*
        $(=> $twin:ident)? $(, $generation:ident $rename:ident)*;
    )*})*) => {
        /// One for each meaning, whatever each generation calls it.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode {
            $($($(#[$doc])* $name,)*)*
        }

        impl Opcode {
            /// Every opcode, each at the index of its discriminant.
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
        }

        pub(crate) const NAMES: &[Names] =
            &[$($((stringify!($name), &[$((Generation::$generation, stringify!($rename))),*]),)*)*];

        pub(crate) static TABLE: [Info; Opcode::ALL.len()] = [$($(Info::new(
            Format::$format,
            [$(column!($column)),*],
            (padded(&[$(OperandType::$def),*]), padded(&[$(OperandType::$src),*])),
            Timing::$timing,
            Props::empty()$(.union(Props::$prop))*,
            [$(Some(Opcode::$twin),)? None][0],
        ),)*)*];
    };
}

instructions! {
    Pseudo {
        /// Before allocation: `defs[0] = srcs[0]`, of any size. The source may be a constant if the size is 1, and
        /// an SGPR if the result is a VGPR. It leaves SCC alone, and writes VGPRs only in active lanes.
        COPY [0 0 0 0 0] (I32) (I32) Scalar;
        /// Before allocation: `defs[0]` holds anything from here on.
        UNDEF [0 0 0 0 0] (I32) () Scalar;
        /// Before allocation: calls `Data` number `imm`. The operands are the registers that pass values.
        CALL [0 0 0 0 0] (I32) (I32 I32 I32) Scalar SIDE_EFFECT WRITES_SCC READS_EXEC;
        /// Before allocation: ends a function, whose results are in `srcs[0]`.
        RETURN [0 0 0 0 0] () (I32) Scalar SIDE_EFFECT READS_EXEC;
    }
    Sop1 {
        S_MOV_B32 [0 0 3 0 0] (I32) (I32) Scalar;
        S_MOV_B64 [1 1 4 1 1] (I64) (I64) Scalar;
        S_CMOV_B32 [2 2 5 2 2] (I32) (I32) Scalar READS_SCC READS_RESULT;
        S_CMOV_B64 [3 3 6 3 3] (I64) (I64) Scalar READS_SCC READS_RESULT;
        S_NOT_B32 [4 4 7 30 30] (I32) (I32) Scalar WRITES_SCC;
        S_NOT_B64 [5 5 8 31 31] (I64) (I64) Scalar WRITES_SCC;
        S_WQM_B32 [6 6 9 28 28] (I32) (I32) Scalar WRITES_SCC;
        S_WQM_B64 [7 7 10 29 29] (I64) (I64) Scalar WRITES_SCC;
        S_BREV_B32 [8 8 11 4 4] (I32) (I32) Scalar;
        S_BREV_B64 [9 9 12 5 5] (I64) (I64) Scalar;
        S_BCNT0_I32_B32 [10 10 13 22 22] (I32) (I32) Scalar WRITES_SCC;
        S_BCNT0_I32_B64 [11 11 14 23 23] (I32) (I64) Scalar WRITES_SCC;
        S_BCNT1_I32_B32 [12 12 15 24 24] (I32) (I32) Scalar WRITES_SCC;
        S_BCNT1_I32_B64 [13 13 16 25 25] (I32) (I64) Scalar WRITES_SCC;
        S_FF0_I32_B32 [14 14 17 _ _] (I32) (I32) Scalar;
        S_FF0_I32_B64 [15 15 18 _ _] (I32) (I64) Scalar;
        S_FF1_I32_B32 [16 16 19 8 8] (I32) (I32) Scalar, Gfx11 s_ctz_i32_b32;
        S_FF1_I32_B64 [17 17 20 9 9] (I32) (I64) Scalar, Gfx11 s_ctz_i32_b64;
        S_FLBIT_I32_B32 [18 18 21 10 10] (I32) (I32) Scalar, Gfx11 s_clz_i32_u32;
        S_FLBIT_I32_B64 [19 19 22 11 11] (I32) (I64) Scalar, Gfx11 s_clz_i32_u64;
        S_FLBIT_I32 [20 20 23 12 12] (I32) (I32) Scalar, Gfx11 s_cls_i32;
        S_FLBIT_I32_I64 [21 21 24 13 13] (I32) (Signed64) Scalar, Gfx11 s_cls_i32_i64;
        S_SEXT_I32_I8 [22 22 25 14 14] (I32) (I32) Scalar;
        S_SEXT_I32_I16 [23 23 26 15 15] (I32) (I32) Scalar;
        S_BITSET0_B32 [24 24 27 16 16] (I32) (I32) Scalar READS_RESULT;
        S_BITSET0_B64 [25 25 28 17 17] (I64) (I32) Scalar READS_RESULT;
        S_BITSET1_B32 [26 26 29 18 18] (I32) (I32) Scalar READS_RESULT;
        S_BITSET1_B64 [27 27 30 19 19] (I64) (I32) Scalar READS_RESULT;
        S_GETPC_B64 [28 28 31 71 71] (I64) () Scalar;
        S_SETPC_B64 [29 29 32 72 72] () (I64) Control BRANCH;
        S_SWAPPC_B64 [30 30 33 73 73] (I64) (I64) Control BRANCH;
        S_AND_SAVEEXEC_B64 [32 32 36 33 33] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_OR_SAVEEXEC_B64 [33 33 37 35 35] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_XOR_SAVEEXEC_B64 [34 34 38 37 37] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_ANDN2_SAVEEXEC_B64 [35 35 39 49 49] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_and_not1_saveexec_b64;
        S_ORN2_SAVEEXEC_B64 [36 36 40 51 51] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_or_not1_saveexec_b64;
        S_NAND_SAVEEXEC_B64 [37 37 41 39 39] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_NOR_SAVEEXEC_B64 [38 38 42 41 41] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_XNOR_SAVEEXEC_B64 [39 39 43 43 43] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_MOVRELS_B32 [42 42 46 64 64] (I32) (I32) Scalar READS_M0 SIDE_EFFECT;
        S_MOVRELS_B64 [43 43 47 65 65] (I64) (I64) Scalar READS_M0 SIDE_EFFECT;
        S_MOVRELD_B32 [44 44 48 66 66] (I32) (I32) Scalar READS_M0 SIDE_EFFECT;
        S_MOVRELD_B64 [45 45 49 67 67] (I64) (I64) Scalar READS_M0 SIDE_EFFECT;
        S_ABS_I32 [48 48 52 21 21] (I32) (I32) Scalar WRITES_SCC;
        S_SET_GPR_IDX_IDX [50 50 _ _ _] () (I32) Scalar SIDE_EFFECT;
        S_ANDN1_SAVEEXEC_B64 [_ 51 55 45 45] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_and_not0_saveexec_b64;
        S_ORN1_SAVEEXEC_B64 [_ 52 56 47 47] (I64) (I64) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_or_not0_saveexec_b64;
        S_BITREPLICATE_B64_B32 [_ 55 59 20 20] (I64) (I32) Scalar;
        S_AND_SAVEEXEC_B32 [_ _ 60 32 32] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_OR_SAVEEXEC_B32 [_ _ 61 34 34] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_XOR_SAVEEXEC_B32 [_ _ 62 36 36] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_ANDN2_SAVEEXEC_B32 [_ _ 63 48 48] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_and_not1_saveexec_b32;
        S_ORN2_SAVEEXEC_B32 [_ _ 64 50 50] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_or_not1_saveexec_b32;
        S_NAND_SAVEEXEC_B32 [_ _ 65 38 38] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_NOR_SAVEEXEC_B32 [_ _ 66 40 40] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_XNOR_SAVEEXEC_B32 [_ _ 67 42 42] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC;
        S_ANDN1_SAVEEXEC_B32 [_ _ 68 44 44] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_and_not0_saveexec_b32;
        S_ORN1_SAVEEXEC_B32 [_ _ 69 46 46] (I32) (I32) Scalar WRITES_SCC READS_EXEC WRITES_EXEC,
            Gfx11 s_or_not0_saveexec_b32;
        /// `imm` is the message.
        S_SENDMSG_RTN_B32 [_ _ _ 76 76] (I32) () Scalar SIDE_EFFECT;
        S_SENDMSG_RTN_B64 [_ _ _ 77 77] (I64) () Scalar SIDE_EFFECT;
        /// The source is the barrier, which is -1 for that of the workgroup.
        S_BARRIER_SIGNAL [_ _ _ _ 78] () (I32) Control SIDE_EFFECT;
        S_CEIL_F32 [_ _ _ (96 +SCALAR_FLOATS) 96] (F32) (F32) Scalar;
        S_FLOOR_F32 [_ _ _ (97 +SCALAR_FLOATS) 97] (F32) (F32) Scalar;
        S_TRUNC_F32 [_ _ _ (98 +SCALAR_FLOATS) 98] (F32) (F32) Scalar;
        S_RNDNE_F32 [_ _ _ (99 +SCALAR_FLOATS) 99] (F32) (F32) Scalar;
        S_CEIL_F16 [_ _ _ (107 +SCALAR_FLOATS) 107] (F16) (F16) Scalar;
        S_FLOOR_F16 [_ _ _ (108 +SCALAR_FLOATS) 108] (F16) (F16) Scalar;
        S_TRUNC_F16 [_ _ _ (109 +SCALAR_FLOATS) 109] (F16) (F16) Scalar;
        S_RNDNE_F16 [_ _ _ (110 +SCALAR_FLOATS) 110] (F16) (F16) Scalar;
        S_CVT_F32_I32 [_ _ _ (100 +SCALAR_FLOATS) 100] (F32) (I32) Scalar;
        S_CVT_F32_U32 [_ _ _ (101 +SCALAR_FLOATS) 101] (F32) (I32) Scalar;
        S_CVT_I32_F32 [_ _ _ (102 +SCALAR_FLOATS) 102] (I32) (F32) Scalar;
        S_CVT_U32_F32 [_ _ _ (103 +SCALAR_FLOATS) 103] (I32) (F32) Scalar;
        S_CVT_F16_F32 [_ _ _ (104 +SCALAR_FLOATS) 104] (F16) (F32) Scalar;
        S_CVT_F32_F16 [_ _ _ (105 +SCALAR_FLOATS) 105] (F32) (F16) Scalar;
        S_CVT_HI_F32_F16 [_ _ _ (106 +SCALAR_FLOATS) 106] (F32) (I32) Scalar;
    }
    Sop2 {
        S_ADD_U32 [0 0 0 0 0] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC, Gfx12 s_add_co_u32;
        S_SUB_U32 [1 1 1 1 1] (I32) (I32 I32) Scalar WRITES_SCC, Gfx12 s_sub_co_u32;
        S_ADD_I32 [2 2 2 2 2] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC, Gfx12 s_add_co_i32;
        S_SUB_I32 [3 3 3 3 3] (I32) (I32 I32) Scalar WRITES_SCC, Gfx12 s_sub_co_i32;
        S_ADDC_U32 [4 4 4 4 4] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC READS_SCC, Gfx12 s_add_co_ci_u32;
        S_SUBB_U32 [5 5 5 5 5] (I32) (I32 I32) Scalar WRITES_SCC READS_SCC, Gfx12 s_sub_co_ci_u32;
        S_MIN_I32 [6 6 6 18 18] (I32) (I32 I32) Scalar WRITES_SCC;
        S_MIN_U32 [7 7 7 19 19] (I32) (I32 I32) Scalar WRITES_SCC;
        S_MAX_I32 [8 8 8 20 20] (I32) (I32 I32) Scalar WRITES_SCC;
        S_MAX_U32 [9 9 9 21 21] (I32) (I32 I32) Scalar WRITES_SCC;
        S_CSELECT_B32 [10 10 10 48 48] (I32) (I32 I32) Scalar READS_SCC;
        S_CSELECT_B64 [11 11 11 49 49] (I64) (I64 I64) Scalar READS_SCC;
        S_AND_B32 [12 12 14 22 22] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_AND_B64 [13 13 15 23 23] (I64) (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_OR_B32 [14 14 16 24 24] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_OR_B64 [15 15 17 25 25] (I64) (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_XOR_B32 [16 16 18 26 26] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_XOR_B64 [17 17 19 27 27] (I64) (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_ANDN2_B32 [18 18 20 34 34] (I32) (I32 I32) Scalar WRITES_SCC, Gfx11 s_and_not1_b32;
        S_ANDN2_B64 [19 19 21 35 35] (I64) (I64 I64) Scalar WRITES_SCC, Gfx11 s_and_not1_b64;
        S_ORN2_B32 [20 20 22 36 36] (I32) (I32 I32) Scalar WRITES_SCC, Gfx11 s_or_not1_b32;
        S_ORN2_B64 [21 21 23 37 37] (I64) (I64 I64) Scalar WRITES_SCC, Gfx11 s_or_not1_b64;
        S_NAND_B32 [22 22 24 28 28] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_NAND_B64 [23 23 25 29 29] (I64) (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_NOR_B32 [24 24 26 30 30] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_NOR_B64 [25 25 27 31 31] (I64) (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_XNOR_B32 [26 26 28 32 32] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_XNOR_B64 [27 27 29 33 33] (I64) (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_LSHL_B32 [28 28 30 8 8] (I32) (I32 I32) Scalar WRITES_SCC;
        S_LSHL_B64 [29 29 31 9 9] (I64) (I64 I32) Scalar WRITES_SCC;
        S_LSHR_B32 [30 30 32 10 10] (I32) (I32 I32) Scalar WRITES_SCC;
        S_LSHR_B64 [31 31 33 11 11] (I64) (I64 I32) Scalar WRITES_SCC;
        S_ASHR_I32 [32 32 34 12 12] (I32) (I32 I32) Scalar WRITES_SCC;
        S_ASHR_I64 [33 33 35 13 13] (I64) (Signed64 I32) Scalar WRITES_SCC;
        S_BFM_B32 [34 34 36 42 42] (I32) (I32 I32) Scalar;
        S_BFM_B64 [35 35 37 43 43] (I64) (I32 I32) Scalar;
        S_MUL_I32 [36 36 38 44 44] (I32) (I32 I32) Scalar COMMUTES;
        S_BFE_U32 [37 37 39 38 38] (I32) (I32 I32) Scalar WRITES_SCC;
        S_BFE_I32 [38 38 40 39 39] (I32) (I32 I32) Scalar WRITES_SCC;
        S_BFE_U64 [39 39 41 40 40] (I64) (I64 I32) Scalar WRITES_SCC;
        S_BFE_I64 [40 40 42 41 41] (I64) (Signed64 I32) Scalar WRITES_SCC;
        S_ABSDIFF_I32 [42 42 44 6 6] (I32) (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_MUL_HI_U32 [_ 44 53 45 45] (I32) (I32 I32) Scalar COMMUTES;
        S_MUL_HI_I32 [_ 45 54 46 46] (I32) (I32 I32) Scalar COMMUTES;
        S_LSHL1_ADD_U32 [_ 46 46 14 14] (I32) (I32 I32) Scalar WRITES_SCC;
        S_LSHL2_ADD_U32 [_ 47 47 15 15] (I32) (I32 I32) Scalar WRITES_SCC;
        S_LSHL3_ADD_U32 [_ 48 48 16 16] (I32) (I32 I32) Scalar WRITES_SCC;
        S_LSHL4_ADD_U32 [_ 49 49 17 17] (I32) (I32 I32) Scalar WRITES_SCC;
        S_PACK_LL_B32_B16 [_ 50 50 50 50] (I32) (I32 I32) Scalar;
        S_PACK_LH_B32_B16 [_ 51 51 51 51] (I32) (I32 I32) Scalar;
        S_PACK_HH_B32_B16 [_ 52 52 52 52] (I32) (I32 I32) Scalar;
        S_ADD_F32 [_ _ _ (64 +SCALAR_FLOATS) 64] (F32) (F32 F32) Scalar COMMUTES;
        S_MUL_F32 [_ _ _ (68 +SCALAR_FLOATS) 68] (F32) (F32 F32) Scalar COMMUTES;
        S_MIN_F32 [_ _ _ (66 +SCALAR_FLOATS) 66] (F32) (F32 F32) Scalar COMMUTES, Gfx12 s_min_num_f32;
        S_MAX_F32 [_ _ _ (67 +SCALAR_FLOATS) 67] (F32) (F32 F32) Scalar COMMUTES, Gfx12 s_max_num_f32;
        S_MINIMUM_F32 [_ _ _ _ 79] (F32) (F32 F32) Scalar COMMUTES;
        S_MAXIMUM_F32 [_ _ _ _ 80] (F32) (F32 F32) Scalar COMMUTES;
        S_SUB_F32 [_ _ _ (65 +SCALAR_FLOATS) 65] (F32) (F32 F32) Scalar;
        S_FMAC_F32 [_ _ _ (71 +SCALAR_FLOATS) 71] (F32) (F32 F32) Scalar COMMUTES READS_RESULT;
        S_ADD_F16 [_ _ _ (73 +SCALAR_FLOATS) 73] (F16) (F16 F16) Scalar COMMUTES;
        S_MUL_F16 [_ _ _ (77 +SCALAR_FLOATS) 77] (F16) (F16 F16) Scalar COMMUTES;
        S_MIN_F16 [_ _ _ (75 +SCALAR_FLOATS) 75] (F16) (F16 F16) Scalar COMMUTES, Gfx12 s_min_num_f16;
        S_MAX_F16 [_ _ _ (76 +SCALAR_FLOATS) 76] (F16) (F16 F16) Scalar COMMUTES, Gfx12 s_max_num_f16;
        S_MINIMUM_F16 [_ _ _ _ 81] (F16) (F16 F16) Scalar COMMUTES;
        S_MAXIMUM_F16 [_ _ _ _ 82] (F16) (F16 F16) Scalar COMMUTES;
        S_SUB_F16 [_ _ _ (74 +SCALAR_FLOATS) 74] (F16) (F16 F16) Scalar;
        S_FMAC_F16 [_ _ _ (78 +SCALAR_FLOATS) 78] (F16) (F16 F16) Scalar COMMUTES READS_RESULT;
        S_FMAAK_F32 [_ _ _ (69 +SCALAR_FLOATS) 69] (F32) (F32 F32 F32) Scalar COMMUTES TAKES_LITERAL;
        S_FMAMK_F32 [_ _ _ (70 +SCALAR_FLOATS) 70] (F32) (F32 F32 F32) Scalar TAKES_LITERAL;
        S_CVT_PK_RTZ_F16_F32 [_ _ _ (72 +SCALAR_FLOATS) 72] (PackedF16) (F32 F32) Scalar;
        S_PACK_HL_B32_B16 [_ _ _ 53 53] (I32) (I32 I32) Scalar;
        S_ADD_U64 [_ _ _ _ 83] (I64) (I64 I64) Scalar COMMUTES, Gfx12 s_add_nc_u64;
        S_MUL_U64 [_ _ _ _ 85] (I64) (I64 I64) Scalar COMMUTES;
        S_SUB_U64 [_ _ _ _ 84] (I64) (I64 I64) Scalar, Gfx12 s_sub_nc_u64;
    }
    Sopk {
        S_MOVK_I32 [0 0 0 0 0] (I32) () Scalar SIGNED_IMM;
        S_CMOVK_I32 [1 1 2 2 2] (I32) () Scalar READS_SCC READS_RESULT SIGNED_IMM;
        S_CMPK_EQ_I32 [2 2 3 3 _] () (I32) Scalar WRITES_SCC SIGNED_IMM;
        S_CMPK_LG_I32 [3 3 4 4 _] () (I32) Scalar WRITES_SCC SIGNED_IMM;
        S_CMPK_GT_I32 [4 4 5 5 _] () (I32) Scalar WRITES_SCC SIGNED_IMM;
        S_CMPK_GE_I32 [5 5 6 6 _] () (I32) Scalar WRITES_SCC SIGNED_IMM;
        S_CMPK_LT_I32 [6 6 7 7 _] () (I32) Scalar WRITES_SCC SIGNED_IMM;
        S_CMPK_LE_I32 [7 7 8 8 _] () (I32) Scalar WRITES_SCC SIGNED_IMM;
        S_CMPK_EQ_U32 [8 8 9 9 _] () (I32) Scalar WRITES_SCC;
        S_CMPK_LG_U32 [9 9 10 10 _] () (I32) Scalar WRITES_SCC;
        S_CMPK_GT_U32 [10 10 11 11 _] () (I32) Scalar WRITES_SCC;
        S_CMPK_GE_U32 [11 11 12 12 _] () (I32) Scalar WRITES_SCC;
        S_CMPK_LT_U32 [12 12 13 13 _] () (I32) Scalar WRITES_SCC;
        S_CMPK_LE_U32 [13 13 14 14 _] () (I32) Scalar WRITES_SCC;
        S_ADDK_I32 [14 14 15 15 15] (I32) () Scalar WRITES_SCC READS_RESULT SIGNED_IMM, Gfx12 s_addk_co_i32;
        S_MULK_I32 [15 15 16 16 16] (I32) () Scalar READS_RESULT SIGNED_IMM;
        S_GETREG_B32 [17 17 18 17 17] (I32) () Scalar SIDE_EFFECT;
        S_SETREG_B32 [18 18 19 18 18] () (I32) Scalar SIDE_EFFECT;
        S_SETREG_IMM32_B32 [20 20 21 19 19] () (I32) Scalar TAKES_LITERAL SIDE_EFFECT;
        /// Its register is always `null`.
        S_WAITCNT_VSCNT [_ _ 23 24 _] () () Control SIDE_EFFECT;
    }
    Sopc {
        S_CMP_EQ_I32 [0 0 0 0 0] () (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_CMP_LG_I32 [1 1 1 1 1] () (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_CMP_GT_I32 [2 2 2 2 2] () (I32 I32) Scalar WRITES_SCC => S_CMP_LT_I32;
        S_CMP_GE_I32 [3 3 3 3 3] () (I32 I32) Scalar WRITES_SCC => S_CMP_LE_I32;
        S_CMP_LT_I32 [4 4 4 4 4] () (I32 I32) Scalar WRITES_SCC => S_CMP_GT_I32;
        S_CMP_LE_I32 [5 5 5 5 5] () (I32 I32) Scalar WRITES_SCC => S_CMP_GE_I32;
        S_CMP_EQ_U32 [6 6 6 6 6] () (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_CMP_LG_U32 [7 7 7 7 7] () (I32 I32) Scalar COMMUTES WRITES_SCC;
        S_CMP_GT_U32 [8 8 8 8 8] () (I32 I32) Scalar WRITES_SCC => S_CMP_LT_U32;
        S_CMP_GE_U32 [9 9 9 9 9] () (I32 I32) Scalar WRITES_SCC => S_CMP_LE_U32;
        S_CMP_LT_U32 [10 10 10 10 10] () (I32 I32) Scalar WRITES_SCC => S_CMP_GT_U32;
        S_CMP_LE_U32 [11 11 11 11 11] () (I32 I32) Scalar WRITES_SCC => S_CMP_GE_U32;
        S_BITCMP0_B32 [12 12 12 12 12] () (I32 I32) Scalar WRITES_SCC;
        S_BITCMP1_B32 [13 13 13 13 13] () (I32 I32) Scalar WRITES_SCC;
        S_BITCMP0_B64 [14 14 14 14 14] () (I64 I32) Scalar WRITES_SCC;
        S_BITCMP1_B64 [15 15 15 15 15] () (I64 I32) Scalar WRITES_SCC;
        S_SET_GPR_IDX_ON [17 17 _ _ _] () (I32) Scalar SIDE_EFFECT;
        S_CMP_EQ_U64 [18 18 18 16 16] () (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_CMP_LG_U64 [19 19 19 17 17] () (I64 I64) Scalar COMMUTES WRITES_SCC;
        S_CMP_LT_F32 [_ _ _ (65 +SCALAR_FLOATS) 65] () (F32 F32) Scalar WRITES_SCC => S_CMP_GT_F32;
        S_CMP_EQ_F32 [_ _ _ (66 +SCALAR_FLOATS) 66] () (F32 F32) Scalar COMMUTES WRITES_SCC;
        S_CMP_LE_F32 [_ _ _ (67 +SCALAR_FLOATS) 67] () (F32 F32) Scalar WRITES_SCC => S_CMP_GE_F32;
        S_CMP_GT_F32 [_ _ _ (68 +SCALAR_FLOATS) 68] () (F32 F32) Scalar WRITES_SCC => S_CMP_LT_F32;
        S_CMP_LG_F32 [_ _ _ (69 +SCALAR_FLOATS) 69] () (F32 F32) Scalar COMMUTES WRITES_SCC;
        S_CMP_GE_F32 [_ _ _ (70 +SCALAR_FLOATS) 70] () (F32 F32) Scalar WRITES_SCC => S_CMP_LE_F32;
        S_CMP_O_F32 [_ _ _ (71 +SCALAR_FLOATS) 71] () (F32 F32) Scalar COMMUTES WRITES_SCC;
        S_CMP_U_F32 [_ _ _ (72 +SCALAR_FLOATS) 72] () (F32 F32) Scalar COMMUTES WRITES_SCC;
        S_CMP_NGE_F32 [_ _ _ (73 +SCALAR_FLOATS) 73] () (F32 F32) Scalar WRITES_SCC => S_CMP_NLE_F32;
        S_CMP_NLG_F32 [_ _ _ (74 +SCALAR_FLOATS) 74] () (F32 F32) Scalar COMMUTES WRITES_SCC;
        S_CMP_NGT_F32 [_ _ _ (75 +SCALAR_FLOATS) 75] () (F32 F32) Scalar WRITES_SCC => S_CMP_NLT_F32;
        S_CMP_NLE_F32 [_ _ _ (76 +SCALAR_FLOATS) 76] () (F32 F32) Scalar WRITES_SCC => S_CMP_NGE_F32;
        S_CMP_NEQ_F32 [_ _ _ (77 +SCALAR_FLOATS) 77] () (F32 F32) Scalar COMMUTES WRITES_SCC;
        S_CMP_NLT_F32 [_ _ _ (78 +SCALAR_FLOATS) 78] () (F32 F32) Scalar WRITES_SCC => S_CMP_NGT_F32;
        S_CMP_LT_F16 [_ _ _ (81 +SCALAR_FLOATS) 81] () (F16 F16) Scalar WRITES_SCC => S_CMP_GT_F16;
        S_CMP_EQ_F16 [_ _ _ (82 +SCALAR_FLOATS) 82] () (F16 F16) Scalar COMMUTES WRITES_SCC;
        S_CMP_LE_F16 [_ _ _ (83 +SCALAR_FLOATS) 83] () (F16 F16) Scalar WRITES_SCC => S_CMP_GE_F16;
        S_CMP_GT_F16 [_ _ _ (84 +SCALAR_FLOATS) 84] () (F16 F16) Scalar WRITES_SCC => S_CMP_LT_F16;
        S_CMP_LG_F16 [_ _ _ (85 +SCALAR_FLOATS) 85] () (F16 F16) Scalar COMMUTES WRITES_SCC;
        S_CMP_GE_F16 [_ _ _ (86 +SCALAR_FLOATS) 86] () (F16 F16) Scalar WRITES_SCC => S_CMP_LE_F16;
        S_CMP_O_F16 [_ _ _ (87 +SCALAR_FLOATS) 87] () (F16 F16) Scalar COMMUTES WRITES_SCC;
        S_CMP_U_F16 [_ _ _ (88 +SCALAR_FLOATS) 88] () (F16 F16) Scalar COMMUTES WRITES_SCC;
        S_CMP_NGE_F16 [_ _ _ (89 +SCALAR_FLOATS) 89] () (F16 F16) Scalar WRITES_SCC => S_CMP_NLE_F16;
        S_CMP_NLG_F16 [_ _ _ (90 +SCALAR_FLOATS) 90] () (F16 F16) Scalar COMMUTES WRITES_SCC;
        S_CMP_NGT_F16 [_ _ _ (91 +SCALAR_FLOATS) 91] () (F16 F16) Scalar WRITES_SCC => S_CMP_NLT_F16;
        S_CMP_NLE_F16 [_ _ _ (92 +SCALAR_FLOATS) 92] () (F16 F16) Scalar WRITES_SCC => S_CMP_NGE_F16;
        S_CMP_NEQ_F16 [_ _ _ (93 +SCALAR_FLOATS) 93] () (F16 F16) Scalar COMMUTES WRITES_SCC;
        S_CMP_NLT_F16 [_ _ _ (94 +SCALAR_FLOATS) 94] () (F16 F16) Scalar WRITES_SCC => S_CMP_NGT_F16;
    }
    Sopp {
        S_NOP [0 0 0 0 0] () () Control SIDE_EFFECT;
        S_ENDPGM [1 1 1 48 48] () () Control SIDE_EFFECT;
        S_BRANCH [2 2 2 32 32] () () Control BRANCH SIGNED_IMM;
        S_CBRANCH_SCC0 [4 4 4 33 33] () () Control BRANCH SIGNED_IMM READS_SCC;
        S_CBRANCH_SCC1 [5 5 5 34 34] () () Control BRANCH SIGNED_IMM READS_SCC;
        S_CBRANCH_VCCZ [6 6 6 35 35] () () Control BRANCH SIGNED_IMM READS_VCC;
        S_CBRANCH_VCCNZ [7 7 7 36 36] () () Control BRANCH SIGNED_IMM READS_VCC;
        S_CBRANCH_EXECZ [8 8 8 37 37] () () Control BRANCH SIGNED_IMM READS_EXEC;
        S_CBRANCH_EXECNZ [9 9 9 38 38] () () Control BRANCH SIGNED_IMM READS_EXEC;
        S_BARRIER [10 10 10 61 _] () () Control SIDE_EFFECT;
        S_WAITCNT [12 12 12 9 _] () () Control SIDE_EFFECT;
        S_SLEEP [14 14 14 3 3] () () Control SIDE_EFFECT;
        S_SETPRIO [15 15 15 53 53] () () Control SIDE_EFFECT;
        S_TRAP [18 18 18 16 16] () () Control SIDE_EFFECT;
        S_SET_GPR_IDX_OFF [28 28 _ _ _] () () Control SIDE_EFFECT;
        S_SET_GPR_IDX_MODE [29 29 _ _ _] () () Control SIDE_EFFECT;
        S_SETHALT [13 13 13 2 2] () () Control SIDE_EFFECT;
        S_SENDMSG [16 16 16 54 54] () () Control SIDE_EFFECT;
        S_CODE_END [_ _ 31 31 31] () () Control SIDE_EFFECT;
        S_INST_PREFETCH [_ _ 32 4 _] () () Control SIDE_EFFECT, Gfx11 s_set_inst_prefetch_distance;
        S_CLAUSE [_ _ 33 5 5] () () Control SIDE_EFFECT;
        S_DELAY_ALU [_ _ _ 7 7] () () Control SIDE_EFFECT;
        S_WAITCNT_DEPCTR [_ _ 35 8 8] () () Control SIDE_EFFECT, Gfx12 s_wait_alu;
        S_ROUND_MODE [_ _ 36 17 17] () () Control SIDE_EFFECT;
        S_DENORM_MODE [_ _ 37 18 18] () () Control SIDE_EFFECT;
        S_WAIT_LOADCNT [_ _ _ _ 64] () () Control SIDE_EFFECT;
        S_WAIT_STORECNT [_ _ _ _ 65] () () Control SIDE_EFFECT;
        S_WAIT_SAMPLECNT [_ _ _ _ 66] () () Control SIDE_EFFECT;
        S_WAIT_BVHCNT [_ _ _ _ 67] () () Control SIDE_EFFECT;
        S_WAIT_EXPCNT [_ _ _ _ 68] () () Control SIDE_EFFECT;
        S_WAIT_DSCNT [_ _ _ _ 70] () () Control SIDE_EFFECT;
        S_WAIT_KMCNT [_ _ _ _ 71] () () Control SIDE_EFFECT;
        /// In these two, `imm` is 256 times the first count, plus `dscnt`.
        S_WAIT_LOADCNT_DSCNT [_ _ _ _ 72] () () Control SIDE_EFFECT;
        S_WAIT_STORECNT_DSCNT [_ _ _ _ 73] () () Control SIDE_EFFECT;
        S_BARRIER_WAIT [_ _ _ _ 20] () () Control SIDE_EFFECT SIGNED_IMM;
    }
    Smem {
        S_LOAD_DWORD [0 0 0 0 0] (I32) (I64 I32) ScalarMemory LOAD, Gfx11 s_load_b32;
        S_LOAD_DWORDX2 [1 1 1 1 1] (I64) (I64 I32) ScalarMemory LOAD, Gfx11 s_load_b64;
        S_LOAD_DWORDX4 [2 2 2 2 2] (Words4) (I64 I32) ScalarMemory LOAD, Gfx11 s_load_b128;
        S_LOAD_DWORDX8 [3 3 3 3 3] (Words8) (I64 I32) ScalarMemory LOAD, Gfx11 s_load_b256;
        S_LOAD_DWORDX16 [4 4 4 4 4] (Words16) (I64 I32) ScalarMemory LOAD, Gfx11 s_load_b512;
        S_BUFFER_LOAD_DWORD [8 8 8 8 16] (I32) (Words4 I32) ScalarMemory LOAD, Gfx11 s_buffer_load_b32;
        S_BUFFER_LOAD_DWORDX2 [9 9 9 9 17] (I64) (Words4 I32) ScalarMemory LOAD, Gfx11 s_buffer_load_b64;
        S_BUFFER_LOAD_DWORDX4 [10 10 10 10 18] (Words4) (Words4 I32) ScalarMemory LOAD, Gfx11 s_buffer_load_b128;
        S_BUFFER_LOAD_DWORDX8 [11 11 11 11 19] (Words8) (Words4 I32) ScalarMemory LOAD, Gfx11 s_buffer_load_b256;
        S_BUFFER_LOAD_DWORDX16 [12 12 12 12 20] (Words16) (Words4 I32) ScalarMemory LOAD, Gfx11 s_buffer_load_b512;
        S_DCACHE_INV [32 32 32 33 33] () () ScalarMemory SIDE_EFFECT;
        S_DCACHE_INV_VOL [34 34 _ _ _] () () ScalarMemory SIDE_EFFECT;
        S_MEMTIME [36 36 36 _ _] (I64) () ScalarMemory SIDE_EFFECT;
        S_MEMREALTIME [37 37 37 _ _] (I64) () ScalarMemory SIDE_EFFECT;
        S_LOAD_DWORDX3 [_ _ _ _ 5] (Words3) (I64 I32) ScalarMemory LOAD, Gfx12 s_load_b96;
        S_LOAD_I8 [_ _ _ _ 8] (I32) (I64 I32) ScalarMemory LOAD;
        S_LOAD_U8 [_ _ _ _ 9] (I32) (I64 I32) ScalarMemory LOAD;
        S_LOAD_I16 [_ _ _ _ 10] (I32) (I64 I32) ScalarMemory LOAD;
        S_LOAD_U16 [_ _ _ _ 11] (I32) (I64 I32) ScalarMemory LOAD;
        S_GL1_INV [_ _ 31 32 _] () () ScalarMemory SIDE_EFFECT;
    }
    Vop1 {
        V_NOP [0 0 0 0 0] () () Vector NO_VOP3;
        V_MOV_B32 [1 1 1 1 1] (I32) (I32) Vector SDWA DPP;
        V_READFIRSTLANE_B32 [2 2 2 2 2] (I32) (I32) Vector SCALAR_RESULT NO_VOP3;
        V_CVT_I32_F64 [3 3 3 3 3] (I32) (F64) VectorQuarter CLAMP OMOD;
        V_CVT_F64_I32 [4 4 4 4 4] (F64) (I32) VectorQuarter CLAMP OMOD;
        V_CVT_F32_I32 [5 5 5 5 5] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F32_U32 [6 6 6 6 6] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_U32_F32 [7 7 7 7 7] (I32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_I32_F32 [8 8 8 8 8] (I32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F16_F32 [10 10 10 10 10] (F16) (F32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F32_F16 [11 11 11 11 11] (F32) (F16) Vector SDWA DPP CLAMP OMOD;
        V_CVT_RPI_I32_F32 [12 12 12 12 12] (I32) (F32) Vector SDWA DPP CLAMP, Gfx11 v_cvt_nearest_i32_f32;
        V_CVT_FLR_I32_F32 [13 13 13 13 13] (I32) (F32) Vector SDWA DPP CLAMP, Gfx11 v_cvt_floor_i32_f32;
        V_CVT_OFF_F32_I4 [14 14 14 14 14] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F32_F64 [15 15 15 15 15] (F32) (F64) VectorQuarter CLAMP OMOD;
        V_CVT_F64_F32 [16 16 16 16 16] (F64) (F32) VectorQuarter CLAMP OMOD;
        V_CVT_F32_UBYTE0 [17 17 17 17 17] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F32_UBYTE1 [18 18 18 18 18] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F32_UBYTE2 [19 19 19 19 19] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F32_UBYTE3 [20 20 20 20 20] (F32) (I32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_U32_F64 [21 21 21 21 21] (I32) (F64) VectorQuarter CLAMP OMOD;
        V_CVT_F64_U32 [22 22 22 22 22] (F64) (I32) VectorQuarter CLAMP OMOD;
        V_TRUNC_F64 [23 23 23 23 23] (F64) (F64) VectorDouble CLAMP OMOD;
        V_CEIL_F64 [24 24 24 24 24] (F64) (F64) VectorDouble CLAMP OMOD;
        V_RNDNE_F64 [25 25 25 25 25] (F64) (F64) VectorDouble CLAMP OMOD;
        V_FLOOR_F64 [26 26 26 26 26] (F64) (F64) VectorDouble CLAMP OMOD;
        V_FRACT_F32 [27 27 32 32 32] (F32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_TRUNC_F32 [28 28 33 33 33] (F32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_CEIL_F32 [29 29 34 34 34] (F32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_RNDNE_F32 [30 30 35 35 35] (F32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_FLOOR_F32 [31 31 36 36 36] (F32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_EXP_F32 [32 32 37 37 37] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_LOG_F32 [33 33 39 39 39] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_RCP_F32 [34 34 42 42 42] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_RCP_IFLAG_F32 [35 35 43 43 43] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_RSQ_F32 [36 36 46 46 46] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_RCP_F64 [37 37 47 47 47] (F64) (F64) VectorDouble CLAMP OMOD;
        V_RSQ_F64 [38 38 49 49 49] (F64) (F64) VectorDouble CLAMP OMOD;
        V_SQRT_F32 [39 39 51 51 51] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_SQRT_F64 [40 40 52 52 52] (F64) (F64) VectorDouble CLAMP OMOD;
        V_SIN_F32 [41 41 53 53 53] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_COS_F32 [42 42 54 54 54] (F32) (F32) VectorQuarter SDWA DPP CLAMP OMOD;
        V_NOT_B32 [43 43 55 55 55] (I32) (I32) Vector SDWA DPP;
        V_BFREV_B32 [44 44 56 56 56] (I32) (I32) Vector SDWA DPP;
        V_FFBH_U32 [45 45 57 57 57] (I32) (I32) Vector SDWA DPP, Gfx11 v_clz_i32_u32;
        V_FFBL_B32 [46 46 58 58 58] (I32) (I32) Vector SDWA DPP, Gfx11 v_ctz_i32_b32;
        V_FFBH_I32 [47 47 59 59 59] (I32) (I32) Vector SDWA DPP, Gfx11 v_cls_i32;
        V_FREXP_EXP_I32_F64 [48 48 60 60 60] (I32) (F64) VectorDouble CLAMP OMOD;
        V_FREXP_MANT_F64 [49 49 61 61 61] (F64) (F64) VectorDouble CLAMP OMOD;
        V_FRACT_F64 [50 50 62 62 62] (F64) (F64) VectorDouble CLAMP OMOD;
        V_FREXP_EXP_I32_F32 [51 51 63 63 63] (I32) (F32) Vector SDWA DPP CLAMP;
        V_FREXP_MANT_F32 [52 52 64 64 64] (F32) (F32) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F16_U16 [57 57 80 80 80] (F16) (I16) Vector SDWA DPP CLAMP OMOD;
        V_CVT_F16_I16 [58 58 81 81 81] (F16) (I16) Vector SDWA DPP CLAMP OMOD;
        V_CVT_U16_F16 [59 59 82 82 82] (I16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_CVT_I16_F16 [60 60 83 83 83] (I16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_RCP_F16 [61 61 84 84 84] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_SQRT_F16 [62 62 85 85 85] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_RSQ_F16 [63 63 86 86 86] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_LOG_F16 [64 64 87 87 87] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_EXP_F16 [65 65 88 88 88] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_FREXP_MANT_F16 [66 66 89 89 89] (F16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_FREXP_EXP_I16_F16 [67 67 90 90 90] (I16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_FLOOR_F16 [68 68 91 91 91] (F16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_CEIL_F16 [69 69 92 92 92] (F16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_TRUNC_F16 [70 70 93 93 93] (F16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_RNDNE_F16 [71 71 94 94 94] (F16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_FRACT_F16 [72 72 95 95 95] (F16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_SIN_F16 [73 73 96 96 96] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_COS_F16 [74 74 97 97 97] (F16) (F16) VectorQuarter SDWA DPP CLAMP OMOD;
        V_CVT_NORM_I16_F16 [_ 77 99 99 99] (I16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_CVT_NORM_U16_F16 [_ 78 100 100 100] (I16) (F16) Vector SDWA DPP CLAMP OMOD;
        V_SAT_PK_U8_I16 [_ 79 98 98 98] (I16) (I32) Vector SDWA DPP;
        /// Its `defs` are the two VGPRs, and its `srcs` the same two in the other order.
        V_SWAP_B32 [_ 81 101 101 101] (I32 I32) (I32 I32) Vector NO_VOP3;
        V_MOV_B64 [_ (56 +CDNA3) _ _ _] (I64) (I64) Vector;
        V_MOV_B16 [_ _ _ 28 _] (I16) (I16) Vector DPP;
        V_NOT_B16 [_ _ _ 105 105] (I16) (I16) Vector DPP;
        V_CVT_I32_I16 [_ _ _ 106 106] (I32) (I16) Vector DPP;
        V_CVT_U32_U16 [_ _ _ 107 107] (I32) (I16) Vector DPP;
        V_SWAP_B16 [_ _ _ 102 _] (I16 I16) (I16 I16) Vector NO_VOP3;
        V_MOVRELD_B32 [54 _ 66 66 66] (I32) (I32) Vector READS_M0 SIDE_EFFECT;
        V_MOVRELS_B32 [55 _ 67 67 67] (I32) (I32) Vector READS_M0 SIDE_EFFECT;
        V_MOVRELSD_B32 [56 _ 68 68 68] (I32) (I32) Vector READS_M0 SIDE_EFFECT;
        V_PERMLANE64_B32 [_ _ _ 103 103] (I32) (I32) Vector NO_VOP3;
        V_ACCVGPR_MOV_B32 [_ (82 +CDNA2) _ _ _] (I32) (I32) Vector NO_VOP3;
    }
    Vop2 {
        V_CNDMASK_B32 [0 0 1 1 1] (I32) (I32 I32 Mask) Vector SDWA DPP;
        V_ADD_F32 [1 1 3 3 3] (F32) (F32 F32) Vector COMMUTES SDWA DPP CLAMP OMOD;
        V_SUB_F32 [2 2 4 4 4] (F32) (F32 F32) Vector SDWA DPP CLAMP OMOD => V_SUBREV_F32;
        V_SUBREV_F32 [3 3 5 5 5] (F32) (F32 F32) Vector SDWA DPP CLAMP OMOD => V_SUB_F32;
        V_MUL_LEGACY_F32 [4 (4 -CDNA2) 7 7 7] (F32) (F32 F32) Vector COMMUTES SDWA DPP CLAMP OMOD,
            Gfx11 v_mul_dx9_zero_f32;
        V_MUL_F32 [5 5 8 8 8] (F32) (F32 F32) Vector COMMUTES SDWA DPP CLAMP OMOD;
        V_MUL_I32_I24 [6 6 9 9 9] (I32) (I32 I32) Vector COMMUTES SDWA DPP CLAMP;
        V_MUL_HI_I32_I24 [7 7 10 10 10] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_MUL_U32_U24 [8 8 11 11 11] (I32) (I32 I32) Vector COMMUTES SDWA DPP CLAMP;
        V_MUL_HI_U32_U24 [9 9 12 12 12] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_MIN_F32 [10 10 15 15 21] (F32) (F32 F32) Vector COMMUTES SDWA DPP CLAMP OMOD, Gfx12 v_min_num_f32;
        V_MAX_F32 [11 11 16 16 22] (F32) (F32 F32) Vector COMMUTES SDWA DPP CLAMP OMOD, Gfx12 v_max_num_f32;
        V_MIN_I32 [12 12 17 17 17] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_MAX_I32 [13 13 18 18 18] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_MIN_U32 [14 14 19 19 19] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_MAX_U32 [15 15 20 20 20] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_LSHRREV_B32 [16 16 22 25 25] (I32) (I32 I32) Vector SDWA DPP;
        V_ASHRREV_I32 [17 17 24 26 26] (I32) (I32 I32) Vector SDWA DPP;
        V_LSHLREV_B32 [18 18 26 24 24] (I32) (I32 I32) Vector SDWA DPP;
        V_AND_B32 [19 19 27 27 27] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_OR_B32 [20 20 28 28 28] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_XOR_B32 [21 21 29 29 29] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_MAC_F32 [22 (22 +MAD_F32) (31 +MAD_F32) _ _] (F32) (F32 F32) Vector COMMUTES READS_RESULT DPP CLAMP OMOD;
        V_MADMK_F32 [23 (23 +MAD_F32) (32 +MAD_F32) _ _] (F32) (F32 F32 F32) Vector TAKES_LITERAL NO_VOP3;
        V_MADAK_F32 [24 (24 +MAD_F32) (33 +MAD_F32) _ _] (F32) (F32 F32 F32) Vector COMMUTES TAKES_LITERAL NO_VOP3;
        V_ADD_CO_U32 [25 25 783 768 768] (I32 Mask) (I32 I32) Vector COMMUTES SDWA DPP CLAMP, Gfx8 v_add_u32;
        V_SUB_CO_U32 [26 26 784 769 769] (I32 Mask) (I32 I32) Vector SDWA DPP CLAMP => V_SUBREV_CO_U32, Gfx8 v_sub_u32;
        V_SUBREV_CO_U32 [27 27 793 770 770] (I32 Mask) (I32 I32) Vector SDWA DPP CLAMP => V_SUB_CO_U32,
            Gfx8 v_subrev_u32;
        V_ADDC_CO_U32 [28 28 40 32 32] (I32 Mask) (I32 I32 Mask) Vector COMMUTES SDWA DPP CLAMP, Gfx8 v_addc_u32,
            Gfx10 v_add_co_ci_u32;
        V_SUBB_CO_U32 [29 29 41 33 33] (I32 Mask) (I32 I32 Mask) Vector SDWA DPP CLAMP => V_SUBBREV_CO_U32,
            Gfx8 v_subb_u32, Gfx10 v_sub_co_ci_u32;
        V_SUBBREV_CO_U32 [30 30 42 34 34] (I32 Mask) (I32 I32 Mask) Vector SDWA DPP CLAMP => V_SUBB_CO_U32,
            Gfx8 v_subbrev_u32, Gfx10 v_subrev_co_ci_u32;
        V_ADD_F16 [31 31 50 50 50] (F16) (F16 F16) Vector COMMUTES SDWA DPP CLAMP OMOD;
        V_SUB_F16 [32 32 51 51 51] (F16) (F16 F16) Vector SDWA DPP CLAMP OMOD => V_SUBREV_F16;
        V_SUBREV_F16 [33 33 52 52 52] (F16) (F16 F16) Vector SDWA DPP CLAMP OMOD => V_SUB_F16;
        V_MUL_F16 [34 34 53 53 53] (F16) (F16 F16) Vector COMMUTES SDWA DPP CLAMP OMOD;
        V_MAC_F16 [35 35 _ _ _] (F16) (F16 F16) Vector COMMUTES READS_RESULT DPP CLAMP OMOD;
        V_MADMK_F16 [36 36 _ _ _] (F16) (F16 F16 F16) Vector TAKES_LITERAL NO_VOP3;
        V_MADAK_F16 [37 37 _ _ _] (F16) (F16 F16 F16) Vector COMMUTES TAKES_LITERAL NO_VOP3;
        V_ADD_U16 [38 38 771 771 771] (I16) (I16 I16) Vector COMMUTES SDWA DPP CLAMP, Gfx10 v_add_nc_u16;
        V_SUB_U16 [39 39 772 772 772] (I16) (I16 I16) Vector SDWA DPP CLAMP => V_SUBREV_U16, Gfx10 v_sub_nc_u16;
        V_SUBREV_U16 [40 40 _ _ _] (I16) (I16 I16) Vector SDWA DPP CLAMP => V_SUB_U16;
        V_MUL_LO_U16 [41 41 773 773 773] (I16) (I16 I16) Vector COMMUTES SDWA DPP;
        V_LSHLREV_B16 [42 42 788 824 824] (I16) (I16 I16) Vector SDWA DPP;
        V_LSHRREV_B16 [43 43 775 825 825] (I16) (I16 I16) Vector SDWA DPP;
        V_ASHRREV_I16 [44 44 776 826 826] (I16) (I16 I16) Vector SDWA DPP;
        V_MAX_F16 [45 45 57 57 49] (F16) (F16 F16) Vector COMMUTES SDWA DPP CLAMP OMOD, Gfx12 v_max_num_f16;
        V_MIN_F16 [46 46 58 58 48] (F16) (F16 F16) Vector COMMUTES SDWA DPP CLAMP OMOD, Gfx12 v_min_num_f16;
        V_MAX_U16 [47 47 777 777 777] (I16) (I16 I16) Vector COMMUTES SDWA DPP;
        V_MAX_I16 [48 48 778 778 778] (I16) (I16 I16) Vector COMMUTES SDWA DPP;
        V_MIN_U16 [49 49 779 779 779] (I16) (I16 I16) Vector COMMUTES SDWA DPP;
        V_MIN_I16 [50 50 780 780 780] (I16) (I16 I16) Vector COMMUTES SDWA DPP;
        V_LDEXP_F16 [51 51 59 59 59] (F16) (F16 I16) Vector SDWA DPP CLAMP OMOD;
        V_ADD_U32 [_ 52 37 37 37] (I32) (I32 I32) Vector COMMUTES SDWA DPP CLAMP, Gfx10 v_add_nc_u32;
        V_SUB_U32 [_ 53 38 38 38] (I32) (I32 I32) Vector SDWA DPP CLAMP => V_SUBREV_U32, Gfx10 v_sub_nc_u32;
        V_SUBREV_U32 [_ 54 39 39 39] (I32) (I32 I32) Vector SDWA DPP CLAMP => V_SUB_U32, Gfx10 v_subrev_nc_u32;
        V_XNOR_B32 [_ (61 +FMAC) 30 30 30] (I32) (I32 I32) Vector COMMUTES SDWA DPP;
        V_FMAC_F32 [_ (59 +FMAC) 43 43 43] (F32) (F32 F32) Vector COMMUTES READS_RESULT DPP CLAMP OMOD;
        V_FMAMK_F32 [_ (23 +CDNA3) 44 44 44] (F32) (F32 F32 F32) Vector TAKES_LITERAL NO_VOP3;
        V_FMAAK_F32 [_ (24 +CDNA3) 45 45 45] (F32) (F32 F32 F32) Vector COMMUTES TAKES_LITERAL NO_VOP3;
        V_FMAC_F16 [_ _ 54 54 54] (F16) (F16 F16) Vector COMMUTES READS_RESULT DPP CLAMP OMOD;
        V_FMAMK_F16 [_ _ 55 55 55] (F16) (F16 F16 F16) Vector TAKES_LITERAL NO_VOP3;
        V_FMAAK_F16 [_ _ 56 56 56] (F16) (F16 F16 F16) Vector COMMUTES TAKES_LITERAL NO_VOP3;
        V_FMAC_F64 [_ (4 +CDNA2) _ _ _] (F64) (F64 F64) VectorDouble COMMUTES READS_RESULT CLAMP OMOD;
        V_DOT2C_F32_F16 [_ (55 +AGPRS) (2 +DOT) 2 _] (F32) (PackedF16 PackedF16) Vector COMMUTES READS_RESULT NO_VOP3,
            Gfx11 v_dot2acc_f32_f16;
        V_DOT2C_I32_I16 [_ (56 +AGPRS) _ _ _] (I32) (PackedI16 PackedI16) Vector COMMUTES READS_RESULT NO_VOP3;
        V_DOT4C_I32_I8 [_ (57 +AGPRS) (13 +DOT) _ _] (I32) (I32 I32) Vector COMMUTES READS_RESULT NO_VOP3;
        V_DOT8C_I32_I4 [_ (58 +AGPRS) _ _ _] (I32) (I32 I32) Vector COMMUTES READS_RESULT NO_VOP3;
    }
    Vopc {
        V_CMP_CLASS_F32 [16 16 136 126 126] (Mask) (F32 I32) Vector SDWA;
        V_CMPX_CLASS_F32 [17 17 152 254 254] (Mask) (F32 I32) Vector WRITES_EXEC SDWA;
        V_CMP_CLASS_F64 [18 18 168 127 127] (Mask) (F64 I32) VectorHalf;
        V_CMPX_CLASS_F64 [19 19 184 255 255] (Mask) (F64 I32) VectorHalf WRITES_EXEC;
        V_CMP_CLASS_F16 [20 20 143 125 125] (Mask) (F16 I16) Vector SDWA;
        V_CMPX_CLASS_F16 [21 21 159 253 253] (Mask) (F16 I16) Vector WRITES_EXEC SDWA;
        V_CMP_F_F16 [32 32 200 0 _] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_LT_F16 [33 33 201 1 1] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_GT_F16;
        V_CMP_EQ_F16 [34 34 202 2 2] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_LE_F16 [35 35 203 3 3] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_GE_F16;
        V_CMP_GT_F16 [36 36 204 4 4] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_LT_F16;
        V_CMP_LG_F16 [37 37 205 5 5] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_GE_F16 [38 38 206 6 6] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_LE_F16;
        V_CMP_O_F16 [39 39 207 7 7] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_U_F16 [40 40 232 8 8] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_NGE_F16 [41 41 233 9 9] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_NLE_F16;
        V_CMP_NLG_F16 [42 42 234 10 10] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_NGT_F16 [43 43 235 11 11] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_NLT_F16;
        V_CMP_NLE_F16 [44 44 236 12 12] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_NGE_F16;
        V_CMP_NEQ_F16 [45 45 237 13 13] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP;
        V_CMP_NLT_F16 [46 46 238 14 14] (Mask) (F16 F16) Vector SDWA CLAMP => V_CMP_NGT_F16;
        V_CMP_TRU_F16 [47 47 239 15 _] (Mask) (F16 F16) Vector COMMUTES SDWA CLAMP, Gfx11 v_cmp_t_f16;
        V_CMPX_F_F16 [48 48 216 128 _] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_LT_F16 [49 49 217 129 129] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_GT_F16;
        V_CMPX_EQ_F16 [50 50 218 130 130] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_LE_F16 [51 51 219 131 131] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_GE_F16;
        V_CMPX_GT_F16 [52 52 220 132 132] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_LT_F16;
        V_CMPX_LG_F16 [53 53 221 133 133] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_GE_F16 [54 54 222 134 134] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_LE_F16;
        V_CMPX_O_F16 [55 55 223 135 135] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_U_F16 [56 56 248 136 136] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_NGE_F16 [57 57 249 137 137] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NLE_F16;
        V_CMPX_NLG_F16 [58 58 250 138 138] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_NGT_F16 [59 59 251 139 139] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NLT_F16;
        V_CMPX_NLE_F16 [60 60 252 140 140] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NGE_F16;
        V_CMPX_NEQ_F16 [61 61 253 141 141] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_NLT_F16 [62 62 254 142 142] (Mask) (F16 F16) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NGT_F16;
        V_CMPX_TRU_F16 [63 63 255 143 _] (Mask) (F16 F16) Vector COMMUTES WRITES_EXEC SDWA CLAMP, Gfx11 v_cmpx_t_f16;
        V_CMP_F_F32 [64 64 0 16 _] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_LT_F32 [65 65 1 17 17] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_GT_F32;
        V_CMP_EQ_F32 [66 66 2 18 18] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_LE_F32 [67 67 3 19 19] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_GE_F32;
        V_CMP_GT_F32 [68 68 4 20 20] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_LT_F32;
        V_CMP_LG_F32 [69 69 5 21 21] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_GE_F32 [70 70 6 22 22] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_LE_F32;
        V_CMP_O_F32 [71 71 7 23 23] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_U_F32 [72 72 8 24 24] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_NGE_F32 [73 73 9 25 25] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_NLE_F32;
        V_CMP_NLG_F32 [74 74 10 26 26] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_NGT_F32 [75 75 11 27 27] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_NLT_F32;
        V_CMP_NLE_F32 [76 76 12 28 28] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_NGE_F32;
        V_CMP_NEQ_F32 [77 77 13 29 29] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP;
        V_CMP_NLT_F32 [78 78 14 30 30] (Mask) (F32 F32) Vector SDWA CLAMP => V_CMP_NGT_F32;
        V_CMP_TRU_F32 [79 79 15 31 _] (Mask) (F32 F32) Vector COMMUTES SDWA CLAMP, Gfx11 v_cmp_t_f32;
        V_CMPX_F_F32 [80 80 16 144 _] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_LT_F32 [81 81 17 145 145] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_GT_F32;
        V_CMPX_EQ_F32 [82 82 18 146 146] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_LE_F32 [83 83 19 147 147] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_GE_F32;
        V_CMPX_GT_F32 [84 84 20 148 148] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_LT_F32;
        V_CMPX_LG_F32 [85 85 21 149 149] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_GE_F32 [86 86 22 150 150] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_LE_F32;
        V_CMPX_O_F32 [87 87 23 151 151] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_U_F32 [88 88 24 152 152] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_NGE_F32 [89 89 25 153 153] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NLE_F32;
        V_CMPX_NLG_F32 [90 90 26 154 154] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_NGT_F32 [91 91 27 155 155] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NLT_F32;
        V_CMPX_NLE_F32 [92 92 28 156 156] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NGE_F32;
        V_CMPX_NEQ_F32 [93 93 29 157 157] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP;
        V_CMPX_NLT_F32 [94 94 30 158 158] (Mask) (F32 F32) Vector WRITES_EXEC SDWA CLAMP => V_CMPX_NGT_F32;
        V_CMPX_TRU_F32 [95 95 31 159 _] (Mask) (F32 F32) Vector COMMUTES WRITES_EXEC SDWA CLAMP, Gfx11 v_cmpx_t_f32;
        V_CMP_F_F64 [96 96 32 32 _] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_LT_F64 [97 97 33 33 33] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_GT_F64;
        V_CMP_EQ_F64 [98 98 34 34 34] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_LE_F64 [99 99 35 35 35] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_GE_F64;
        V_CMP_GT_F64 [100 100 36 36 36] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_LT_F64;
        V_CMP_LG_F64 [101 101 37 37 37] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_GE_F64 [102 102 38 38 38] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_LE_F64;
        V_CMP_O_F64 [103 103 39 39 39] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_U_F64 [104 104 40 40 40] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_NGE_F64 [105 105 41 41 41] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_NLE_F64;
        V_CMP_NLG_F64 [106 106 42 42 42] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_NGT_F64 [107 107 43 43 43] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_NLT_F64;
        V_CMP_NLE_F64 [108 108 44 44 44] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_NGE_F64;
        V_CMP_NEQ_F64 [109 109 45 45 45] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP;
        V_CMP_NLT_F64 [110 110 46 46 46] (Mask) (F64 F64) VectorHalf CLAMP => V_CMP_NGT_F64;
        V_CMP_TRU_F64 [111 111 47 47 _] (Mask) (F64 F64) VectorHalf COMMUTES CLAMP, Gfx11 v_cmp_t_f64;
        V_CMPX_F_F64 [112 112 48 160 _] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_LT_F64 [113 113 49 161 161] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_GT_F64;
        V_CMPX_EQ_F64 [114 114 50 162 162] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_LE_F64 [115 115 51 163 163] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_GE_F64;
        V_CMPX_GT_F64 [116 116 52 164 164] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_LT_F64;
        V_CMPX_LG_F64 [117 117 53 165 165] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_GE_F64 [118 118 54 166 166] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_LE_F64;
        V_CMPX_O_F64 [119 119 55 167 167] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_U_F64 [120 120 56 168 168] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_NGE_F64 [121 121 57 169 169] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_NLE_F64;
        V_CMPX_NLG_F64 [122 122 58 170 170] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_NGT_F64 [123 123 59 171 171] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_NLT_F64;
        V_CMPX_NLE_F64 [124 124 60 172 172] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_NGE_F64;
        V_CMPX_NEQ_F64 [125 125 61 173 173] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP;
        V_CMPX_NLT_F64 [126 126 62 174 174] (Mask) (F64 F64) VectorHalf WRITES_EXEC CLAMP => V_CMPX_NGT_F64;
        V_CMPX_TRU_F64 [127 127 63 175 _] (Mask) (F64 F64) VectorHalf COMMUTES WRITES_EXEC CLAMP, Gfx11 v_cmpx_t_f64;
        V_CMP_F_I16 [160 160 _ _ _] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_LT_I16 [161 161 137 49 49] (Mask) (I16 I16) Vector SDWA => V_CMP_GT_I16;
        V_CMP_EQ_I16 [162 162 138 50 50] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_LE_I16 [163 163 139 51 51] (Mask) (I16 I16) Vector SDWA => V_CMP_GE_I16;
        V_CMP_GT_I16 [164 164 140 52 52] (Mask) (I16 I16) Vector SDWA => V_CMP_LT_I16;
        V_CMP_NE_I16 [165 165 141 53 53] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_GE_I16 [166 166 142 54 54] (Mask) (I16 I16) Vector SDWA => V_CMP_LE_I16;
        V_CMP_T_I16 [167 167 _ _ _] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_F_U16 [168 168 _ _ _] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_LT_U16 [169 169 169 57 57] (Mask) (I16 I16) Vector SDWA => V_CMP_GT_U16;
        V_CMP_EQ_U16 [170 170 170 58 58] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_LE_U16 [171 171 171 59 59] (Mask) (I16 I16) Vector SDWA => V_CMP_GE_U16;
        V_CMP_GT_U16 [172 172 172 60 60] (Mask) (I16 I16) Vector SDWA => V_CMP_LT_U16;
        V_CMP_NE_U16 [173 173 173 61 61] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMP_GE_U16 [174 174 174 62 62] (Mask) (I16 I16) Vector SDWA => V_CMP_LE_U16;
        V_CMP_T_U16 [175 175 _ _ _] (Mask) (I16 I16) Vector COMMUTES SDWA;
        V_CMPX_F_I16 [176 176 _ _ _] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LT_I16 [177 177 153 177 177] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_GT_I16;
        V_CMPX_EQ_I16 [178 178 154 178 178] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LE_I16 [179 179 155 179 179] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_GE_I16;
        V_CMPX_GT_I16 [180 180 156 180 180] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_LT_I16;
        V_CMPX_NE_I16 [181 181 157 181 181] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_GE_I16 [182 182 158 182 182] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_LE_I16;
        V_CMPX_T_I16 [183 183 _ _ _] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_F_U16 [184 184 _ _ _] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LT_U16 [185 185 185 185 185] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_GT_U16;
        V_CMPX_EQ_U16 [186 186 186 186 186] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LE_U16 [187 187 187 187 187] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_GE_U16;
        V_CMPX_GT_U16 [188 188 188 188 188] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_LT_U16;
        V_CMPX_NE_U16 [189 189 189 189 189] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_GE_U16 [190 190 190 190 190] (Mask) (I16 I16) Vector WRITES_EXEC SDWA => V_CMPX_LE_U16;
        V_CMPX_T_U16 [191 191 _ _ _] (Mask) (I16 I16) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMP_F_I32 [192 192 128 64 _] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_LT_I32 [193 193 129 65 65] (Mask) (I32 I32) Vector SDWA => V_CMP_GT_I32;
        V_CMP_EQ_I32 [194 194 130 66 66] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_LE_I32 [195 195 131 67 67] (Mask) (I32 I32) Vector SDWA => V_CMP_GE_I32;
        V_CMP_GT_I32 [196 196 132 68 68] (Mask) (I32 I32) Vector SDWA => V_CMP_LT_I32;
        V_CMP_NE_I32 [197 197 133 69 69] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_GE_I32 [198 198 134 70 70] (Mask) (I32 I32) Vector SDWA => V_CMP_LE_I32;
        V_CMP_T_I32 [199 199 135 71 _] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_F_U32 [200 200 192 72 _] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_LT_U32 [201 201 193 73 73] (Mask) (I32 I32) Vector SDWA => V_CMP_GT_U32;
        V_CMP_EQ_U32 [202 202 194 74 74] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_LE_U32 [203 203 195 75 75] (Mask) (I32 I32) Vector SDWA => V_CMP_GE_U32;
        V_CMP_GT_U32 [204 204 196 76 76] (Mask) (I32 I32) Vector SDWA => V_CMP_LT_U32;
        V_CMP_NE_U32 [205 205 197 77 77] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMP_GE_U32 [206 206 198 78 78] (Mask) (I32 I32) Vector SDWA => V_CMP_LE_U32;
        V_CMP_T_U32 [207 207 199 79 _] (Mask) (I32 I32) Vector COMMUTES SDWA;
        V_CMPX_F_I32 [208 208 144 192 _] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LT_I32 [209 209 145 193 193] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_GT_I32;
        V_CMPX_EQ_I32 [210 210 146 194 194] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LE_I32 [211 211 147 195 195] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_GE_I32;
        V_CMPX_GT_I32 [212 212 148 196 196] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_LT_I32;
        V_CMPX_NE_I32 [213 213 149 197 197] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_GE_I32 [214 214 150 198 198] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_LE_I32;
        V_CMPX_T_I32 [215 215 151 199 _] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_F_U32 [216 216 208 200 _] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LT_U32 [217 217 209 201 201] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_GT_U32;
        V_CMPX_EQ_U32 [218 218 210 202 202] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_LE_U32 [219 219 211 203 203] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_GE_U32;
        V_CMPX_GT_U32 [220 220 212 204 204] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_LT_U32;
        V_CMPX_NE_U32 [221 221 213 205 205] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMPX_GE_U32 [222 222 214 206 206] (Mask) (I32 I32) Vector WRITES_EXEC SDWA => V_CMPX_LE_U32;
        V_CMPX_T_U32 [223 223 215 207 _] (Mask) (I32 I32) Vector COMMUTES WRITES_EXEC SDWA;
        V_CMP_F_I64 [224 224 160 80 _] (Mask) (Signed64 Signed64) VectorHalf COMMUTES;
        V_CMP_LT_I64 [225 225 161 81 81] (Mask) (Signed64 Signed64) VectorHalf => V_CMP_GT_I64;
        V_CMP_EQ_I64 [226 226 162 82 82] (Mask) (Signed64 Signed64) VectorHalf COMMUTES;
        V_CMP_LE_I64 [227 227 163 83 83] (Mask) (Signed64 Signed64) VectorHalf => V_CMP_GE_I64;
        V_CMP_GT_I64 [228 228 164 84 84] (Mask) (Signed64 Signed64) VectorHalf => V_CMP_LT_I64;
        V_CMP_NE_I64 [229 229 165 85 85] (Mask) (Signed64 Signed64) VectorHalf COMMUTES;
        V_CMP_GE_I64 [230 230 166 86 86] (Mask) (Signed64 Signed64) VectorHalf => V_CMP_LE_I64;
        V_CMP_T_I64 [231 231 167 87 _] (Mask) (Signed64 Signed64) VectorHalf COMMUTES;
        V_CMP_F_U64 [232 232 224 88 _] (Mask) (I64 I64) VectorHalf COMMUTES;
        V_CMP_LT_U64 [233 233 225 89 89] (Mask) (I64 I64) VectorHalf => V_CMP_GT_U64;
        V_CMP_EQ_U64 [234 234 226 90 90] (Mask) (I64 I64) VectorHalf COMMUTES;
        V_CMP_LE_U64 [235 235 227 91 91] (Mask) (I64 I64) VectorHalf => V_CMP_GE_U64;
        V_CMP_GT_U64 [236 236 228 92 92] (Mask) (I64 I64) VectorHalf => V_CMP_LT_U64;
        V_CMP_NE_U64 [237 237 229 93 93] (Mask) (I64 I64) VectorHalf COMMUTES;
        V_CMP_GE_U64 [238 238 230 94 94] (Mask) (I64 I64) VectorHalf => V_CMP_LE_U64;
        V_CMP_T_U64 [239 239 231 95 _] (Mask) (I64 I64) VectorHalf COMMUTES;
        V_CMPX_F_I64 [240 240 176 208 _] (Mask) (Signed64 Signed64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_LT_I64 [241 241 177 209 209] (Mask) (Signed64 Signed64) VectorHalf WRITES_EXEC => V_CMPX_GT_I64;
        V_CMPX_EQ_I64 [242 242 178 210 210] (Mask) (Signed64 Signed64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_LE_I64 [243 243 179 211 211] (Mask) (Signed64 Signed64) VectorHalf WRITES_EXEC => V_CMPX_GE_I64;
        V_CMPX_GT_I64 [244 244 180 212 212] (Mask) (Signed64 Signed64) VectorHalf WRITES_EXEC => V_CMPX_LT_I64;
        V_CMPX_NE_I64 [245 245 181 213 213] (Mask) (Signed64 Signed64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_GE_I64 [246 246 182 214 214] (Mask) (Signed64 Signed64) VectorHalf WRITES_EXEC => V_CMPX_LE_I64;
        V_CMPX_T_I64 [247 247 183 215 _] (Mask) (Signed64 Signed64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_F_U64 [248 248 240 216 _] (Mask) (I64 I64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_LT_U64 [249 249 241 217 217] (Mask) (I64 I64) VectorHalf WRITES_EXEC => V_CMPX_GT_U64;
        V_CMPX_EQ_U64 [250 250 242 218 218] (Mask) (I64 I64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_LE_U64 [251 251 243 219 219] (Mask) (I64 I64) VectorHalf WRITES_EXEC => V_CMPX_GE_U64;
        V_CMPX_GT_U64 [252 252 244 220 220] (Mask) (I64 I64) VectorHalf WRITES_EXEC => V_CMPX_LT_U64;
        V_CMPX_NE_U64 [253 253 245 221 221] (Mask) (I64 I64) VectorHalf COMMUTES WRITES_EXEC;
        V_CMPX_GE_U64 [254 254 246 222 222] (Mask) (I64 I64) VectorHalf WRITES_EXEC => V_CMPX_LE_U64;
        V_CMPX_T_U64 [255 255 247 223 _] (Mask) (I64 I64) VectorHalf COMMUTES WRITES_EXEC;
    }
    Vop3 {
        V_MAD_LEGACY_F32 [448 (448 +MAD_F32) (320 +MAD_F32) _ _] (F32) (F32 F32 F32) Vector COMMUTES CLAMP OMOD;
        V_MAD_F32 [449 (449 +MAD_F32) (321 +MAD_F32) _ _] (F32) (F32 F32 F32) Vector COMMUTES CLAMP OMOD;
        V_MAD_I32_I24 [450 450 322 522 522] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_MAD_U32_U24 [451 451 323 523 523] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_BFE_U32 [456 456 328 528 528] (I32) (I32 I32 I32) Vector;
        V_BFE_I32 [457 457 329 529 529] (I32) (I32 I32 I32) Vector;
        V_BFI_B32 [458 458 330 530 530] (I32) (I32 I32 I32) Vector;
        V_FMA_F32 [459 459 331 531 531] (F32) (F32 F32 F32) Vector COMMUTES CLAMP OMOD;
        V_FMA_F64 [460 460 332 532 532] (F64) (F64 F64 F64) VectorDouble COMMUTES CLAMP OMOD;
        V_LERP_U8 [461 461 333 533 533] (I32) (I32 I32 I32) Vector;
        V_ALIGNBIT_B32 [462 462 334 534 534] (I32) (I32 I32 I16) Vector CLAMP OP_SEL;
        V_ALIGNBYTE_B32 [463 463 335 535 535] (I32) (I32 I32 I16) Vector CLAMP OP_SEL;
        V_MIN3_F32 [464 464 337 537 553] (F32) (F32 F32 F32) Vector CLAMP OMOD, Gfx12 v_min3_num_f32;
        V_MIN3_I32 [465 465 338 538 538] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MIN3_U32 [466 466 339 539 539] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MAX3_F32 [467 467 340 540 554] (F32) (F32 F32 F32) Vector CLAMP OMOD, Gfx12 v_max3_num_f32;
        V_MAX3_I32 [468 468 341 541 541] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MAX3_U32 [469 469 342 542 542] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MED3_F32 [470 470 343 543 561] (F32) (F32 F32 F32) Vector CLAMP OMOD, Gfx12 v_med3_num_f32;
        V_MED3_I32 [471 471 344 544 544] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MED3_U32 [472 472 345 545 545] (I32) (I32 I32 I32) Vector COMMUTES;
        V_SAD_U8 [473 473 346 546 546] (I32) (I32 I32 I32) Vector CLAMP;
        V_SAD_HI_U8 [474 474 347 547 547] (I32) (I32 I32 I32) Vector CLAMP;
        V_SAD_U16 [475 475 348 548 548] (I32) (I32 I32 I32) Vector CLAMP;
        V_SAD_U32 [476 476 349 549 549] (I32) (I32 I32 I32) Vector CLAMP;
        V_CVT_PK_U8_F32 [477 477 350 550 550] (I32) (F32 I32 I32) Vector CLAMP;
        V_DIV_FIXUP_F32 [478 478 351 551 551] (F32) (F32 F32 F32) Vector CLAMP OMOD;
        V_DIV_FIXUP_F64 [479 479 352 552 552] (F64) (F64 F64 F64) VectorDouble CLAMP OMOD;
        V_DIV_SCALE_F32 [480 480 365 764 764] (F32 Mask) (F32 F32 F32) Vector CLAMP OMOD;
        V_DIV_SCALE_F64 [481 481 366 765 765] (F64 Mask) (F64 F64 F64) VectorDouble CLAMP OMOD;
        V_DIV_FMAS_F32 [482 482 367 567 567] (F32) (F32 F32 F32) Vector READS_VCC CLAMP OMOD;
        V_DIV_FMAS_F64 [483 483 368 568 568] (F64) (F64 F64 F64) VectorDouble READS_VCC CLAMP OMOD;
        V_MSAD_U8 [484 484 369 569 569] (I32) (I32 I32 I32) Vector CLAMP;
        V_QSAD_PK_U16_U8 [485 485 370 570 570] (I64) (I64 I32 I64) Vector EARLY_CLOBBER CLAMP;
        V_MQSAD_PK_U16_U8 [486 486 371 571 571] (I64) (I64 I32 I64) Vector EARLY_CLOBBER CLAMP;
        V_MAD_U64_U32 [488 488 374 766 766] (I64 Mask) (I32 I32 I64) VectorQuarter COMMUTES CLAMP,
            Gfx12 v_mad_co_u64_u32;
        V_MAD_I64_I32 [489 489 375 767 767] (Signed64 Mask) (I32 I32 Signed64) VectorQuarter COMMUTES CLAMP,
            Gfx12 v_mad_co_i64_i32;
        V_MAD_LEGACY_F16 [_ 490 _ _ _] (F16) (F16 F16 F16) Vector COMMUTES CLAMP OMOD;
        V_MAD_LEGACY_U16 [_ 491 _ _ _] (I16) (I16 I16 I16) Vector COMMUTES CLAMP;
        V_MAD_LEGACY_I16 [_ 492 _ _ _] (I16) (I16 I16 I16) Vector COMMUTES CLAMP;
        V_PERM_B32 [493 493 836 580 580] (I32) (I32 I32 I32) Vector;
        V_FMA_LEGACY_F16 [_ 494 _ _ _] (F16) (F16 F16 F16) Vector COMMUTES CLAMP OMOD;
        V_DIV_FIXUP_LEGACY_F16 [_ 495 _ _ _] (F16) (F16 F16 F16) Vector CLAMP OMOD;
        V_MAD_U32_U16 [_ 497 883 601 601] (I32) (I16 I16 I32) Vector COMMUTES CLAMP OP_SEL;
        V_MAD_I32_I16 [_ 498 885 602 602] (I32) (I16 I16 I32) Vector COMMUTES CLAMP OP_SEL;
        V_XAD_U32 [_ 499 837 581 581] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MIN3_F16 [_ 500 849 585 555] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL, Gfx12 v_min3_num_f16;
        V_MIN3_I16 [_ 501 850 586 586] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_MIN3_U16 [_ 502 851 587 587] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_MAX3_F16 [_ 503 852 588 556] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL, Gfx12 v_max3_num_f16;
        V_MAX3_I16 [_ 504 853 589 589] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_MAX3_U16 [_ 505 854 590 590] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_MED3_F16 [_ 506 855 591 562] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL, Gfx12 v_med3_num_f16;
        V_MED3_I16 [_ 507 856 592 592] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_MED3_U16 [_ 508 857 593 593] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_LSHL_ADD_U32 [_ 509 838 582 582] (I32) (I32 I32 I32) Vector;
        V_ADD_LSHL_U32 [_ 510 839 583 583] (I32) (I32 I32 I32) Vector COMMUTES;
        V_ADD3_U32 [_ 511 877 597 597] (I32) (I32 I32 I32) Vector COMMUTES;
        V_LSHL_OR_B32 [_ 512 879 598 598] (I32) (I32 I32 I32) Vector;
        V_AND_OR_B32 [_ 513 881 599 599] (I32) (I32 I32 I32) Vector COMMUTES;
        V_OR3_B32 [_ 514 882 600 600] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MAD_F16 [490 515 _ _ _] (F16) (F16 F16 F16) Vector COMMUTES CLAMP OMOD OP_SEL;
        V_MAD_U16 [491 516 832 577 577] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_MAD_I16 [492 517 862 595 595] (I16) (I16 I16 I16) Vector COMMUTES CLAMP OP_SEL;
        V_FMA_F16 [494 518 843 584 584] (F16) (F16 F16 F16) Vector COMMUTES CLAMP OMOD OP_SEL;
        V_DIV_FIXUP_F16 [495 519 863 596 596] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL;
        V_ADD_F64 [640 640 356 807 2] (F64) (F64 F64) VectorDouble COMMUTES CLAMP OMOD;
        V_MUL_F64 [641 641 357 808 6] (F64) (F64 F64) VectorDouble COMMUTES CLAMP OMOD;
        V_MIN_F64 [642 642 358 809 13] (F64) (F64 F64) VectorDouble COMMUTES CLAMP OMOD, Gfx12 v_min_num_f64;
        V_MAX_F64 [643 643 359 810 14] (F64) (F64 F64) VectorDouble COMMUTES CLAMP OMOD, Gfx12 v_max_num_f64;
        V_LDEXP_F64 [644 644 360 811 811] (F64) (F64 I32) VectorDouble CLAMP OMOD;
        V_MUL_LO_U32 [645 645 361 812 812] (I32) (I32 I32) VectorQuarter COMMUTES;
        V_MUL_HI_U32 [646 646 362 813 813] (I32) (I32 I32) VectorQuarter COMMUTES;
        V_MUL_HI_I32 [647 647 364 814 814] (I32) (I32 I32) VectorQuarter COMMUTES;
        V_LDEXP_F32 [648 648 866 796 796] (F32) (F32 I32) Vector CLAMP OMOD;
        V_READLANE_B32 [649 649 864 864 864] (I32) (I32 I32) Vector SCALAR_RESULT IGNORES_EXEC;
        V_WRITELANE_B32 [650 650 865 865 865] (I32) (I32 I32) Vector READS_RESULT IGNORES_EXEC;
        V_BCNT_U32_B32 [651 651 868 798 798] (I32) (I32 I32) Vector;
        V_MBCNT_LO_U32_B32 [652 652 869 799 799] (I32) (I32 I32) Vector;
        V_MBCNT_HI_U32_B32 [653 653 870 800 800] (I32) (I32 I32) Vector;
        V_LSHLREV_B64 [655 655 767 828 31] (I64) (I32 I64) VectorHalf;
        V_LSHRREV_B64 [656 656 768 829 829] (I64) (I32 I64) VectorHalf;
        V_ASHRREV_I64 [657 657 769 830 830] (Signed64) (I32 Signed64) VectorHalf;
        V_TRIG_PREOP_F64 [658 658 372 815 815] (F64) (F64 I32) VectorDouble CLAMP OMOD;
        V_BFM_B32 [659 659 867 797 797] (I32) (I32 I32) Vector;
        V_CVT_PKNORM_I16_F32 [660 660 872 801 801] (PackedI16) (F32 F32) Vector CLAMP, Gfx11 v_cvt_pk_norm_i16_f32;
        V_CVT_PKNORM_U16_F32 [661 661 873 802 802] (PackedI16) (F32 F32) Vector CLAMP, Gfx11 v_cvt_pk_norm_u16_f32;
        V_CVT_PKRTZ_F16_F32 [662 662 47 47 47] (PackedF16) (F32 F32) Vector CLAMP OMOD, Gfx11 v_cvt_pk_rtz_f16_f32;
        V_CVT_PK_U16_U32 [663 663 874 803 803] (PackedI16) (I32 I32) Vector;
        V_CVT_PK_I16_I32 [664 664 875 804 804] (PackedI16) (I32 I32) Vector;
        V_CVT_PKNORM_I16_F16 [_ 665 786 786 786] (PackedI16) (F16 F16) Vector CLAMP OP_SEL, Gfx11 v_cvt_pk_norm_i16_f16;
        V_CVT_PKNORM_U16_F16 [_ 666 787 787 787] (PackedI16) (F16 F16) Vector CLAMP OP_SEL, Gfx11 v_cvt_pk_norm_u16_f16;
        V_ADD_I32 [_ 668 895 806 806] (I32) (I32 I32) Vector COMMUTES CLAMP, Gfx10 v_add_nc_i32;
        V_SUB_I32 [_ 669 886 805 805] (I32) (I32 I32) Vector CLAMP, Gfx10 v_sub_nc_i32;
        V_ADD_I16 [_ 670 781 781 781] (I16) (I16 I16) Vector COMMUTES CLAMP OP_SEL, Gfx10 v_add_nc_i16;
        V_SUB_I16 [_ 671 782 782 782] (I16) (I16 I16) Vector CLAMP OP_SEL, Gfx10 v_sub_nc_i16;
        V_PACK_B32_F16 [_ 672 785 785 785] (PackedF16) (F16 F16) Vector CLAMP OP_SEL;
        V_XOR3_B32 [_ _ 376 576 576] (I32) (I32 I32 I32) Vector COMMUTES;
        /// It shifts by at most 4.
        V_LSHL_ADD_U64 [_ (520 +CDNA3) _ _ _] (I64) (I64 I32 I64) Vector;
        /// In these two, bit 0 of `op_sel` reads inactive lanes, and bit 1 writes zero for them.
        V_PERMLANE16_B32 [_ _ 887 603 603] (I32) (I32 I32 I32) Vector READS_RESULT;
        V_PERMLANEX16_B32 [_ _ 888 604 604] (I32) (I32 I32 I32) Vector READS_RESULT;
        V_CNDMASK_B16 [_ _ _ 605 605] (I16) (I16 I16 Mask) Vector;
        V_AND_B16 [_ _ _ 866 866] (I16) (I16 I16) Vector COMMUTES;
        V_OR_B16 [_ _ _ 867 867] (I16) (I16 I16) Vector COMMUTES;
        V_XOR_B16 [_ _ _ 868 868] (I16) (I16 I16) Vector COMMUTES;
        V_MINMAX_I32 [_ _ _ 613 613] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MINMAX_U32 [_ _ _ 611 611] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MAXMIN_I32 [_ _ _ 612 612] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MAXMIN_U32 [_ _ _ 610 610] (I32) (I32 I32 I32) Vector COMMUTES;
        V_MINMAX_F32 [_ _ _ 607 616] (F32) (F32 F32 F32) Vector CLAMP OMOD, Gfx12 v_minmax_num_f32;
        V_MAXMIN_F32 [_ _ _ 606 617] (F32) (F32 F32 F32) Vector CLAMP OMOD, Gfx12 v_maxmin_num_f32;
        V_MINIMUM3_F32 [_ _ _ _ 557] (F32) (F32 F32 F32) Vector CLAMP OMOD;
        V_MAXIMUM3_F32 [_ _ _ _ 558] (F32) (F32 F32 F32) Vector CLAMP OMOD;
        V_MINIMUMMAXIMUM_F32 [_ _ _ _ 620] (F32) (F32 F32 F32) Vector CLAMP OMOD;
        V_MAXIMUMMINIMUM_F32 [_ _ _ _ 621] (F32) (F32 F32 F32) Vector CLAMP OMOD;
        V_MINIMUM_F32 [_ _ _ _ 869] (F32) (F32 F32) Vector COMMUTES CLAMP OMOD;
        V_MAXIMUM_F32 [_ _ _ _ 870] (F32) (F32 F32) Vector COMMUTES CLAMP OMOD;
        V_S_EXP_F32 [_ _ _ _ 640] (F32) (F32) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_LOG_F32 [_ _ _ _ 642] (F32) (F32) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_RCP_F32 [_ _ _ _ 644] (F32) (F32) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_RSQ_F32 [_ _ _ _ 646] (F32) (F32) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_SQRT_F32 [_ _ _ _ 648] (F32) (F32) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_MINMAX_F16 [_ _ _ 609 618] (F16) (F16 F16 F16) Vector CLAMP OMOD, Gfx12 v_minmax_num_f16;
        V_MAXMIN_F16 [_ _ _ 608 619] (F16) (F16 F16 F16) Vector CLAMP OMOD, Gfx12 v_maxmin_num_f16;
        V_MINIMUM3_F16 [_ _ _ _ 559] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL;
        V_MAXIMUM3_F16 [_ _ _ _ 560] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL;
        V_MINIMUMMAXIMUM_F16 [_ _ _ _ 622] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL;
        V_MAXIMUMMINIMUM_F16 [_ _ _ _ 623] (F16) (F16 F16 F16) Vector CLAMP OMOD OP_SEL;
        V_MINIMUM_F16 [_ _ _ _ 871] (F16) (F16 F16) Vector COMMUTES CLAMP OMOD;
        V_MAXIMUM_F16 [_ _ _ _ 872] (F16) (F16 F16) Vector COMMUTES CLAMP OMOD;
        V_S_EXP_F16 [_ _ _ _ 641] (F16) (F16) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_LOG_F16 [_ _ _ _ 643] (F16) (F16) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_RCP_F16 [_ _ _ _ 645] (F16) (F16) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_RSQ_F16 [_ _ _ _ 647] (F16) (F16) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_S_SQRT_F16 [_ _ _ _ 649] (F16) (F16) VectorQuarter SCALAR_RESULT IGNORES_EXEC CLAMP OMOD;
        V_MINIMUM_F64 [_ _ _ _ 833] (F64) (F64 F64) VectorDouble COMMUTES CLAMP OMOD;
        V_MAXIMUM_F64 [_ _ _ _ 834] (F64) (F64 F64) VectorDouble COMMUTES CLAMP OMOD;
        V_CVT_PK_I16_F32 [_ _ _ 774 774] (PackedI16) (F32 F32) Vector;
        V_CVT_PK_U16_F32 [_ _ _ 775 775] (PackedI16) (F32 F32) Vector;
        /// `v_mul_legacy_f32` where `v_fmac_f64` has taken its number.
        V_MUL_LEGACY_LONG_F32 [_ (673 +CDNA2) _ _ _] (F32) (F32 F32) Vector COMMUTES CLAMP OMOD, Gfx9 v_mul_legacy_f32;
    }
    Vop3p {
        V_PK_MAD_I16 [_ 0 0 0 0] (PackedI16) (PackedI16 PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_MUL_LO_U16 [_ 1 1 1 1] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_ADD_I16 [_ 2 2 2 2] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_SUB_I16 [_ 3 3 3 3] (PackedI16) (PackedI16 PackedI16) Vector CLAMP;
        V_PK_LSHLREV_B16 [_ 4 4 4 4] (PackedI16) (PackedI16 PackedI16) Vector CLAMP;
        V_PK_LSHRREV_B16 [_ 5 5 5 5] (PackedI16) (PackedI16 PackedI16) Vector CLAMP;
        V_PK_ASHRREV_I16 [_ 6 6 6 6] (PackedI16) (PackedI16 PackedI16) Vector CLAMP;
        V_PK_MAX_I16 [_ 7 7 7 7] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_MIN_I16 [_ 8 8 8 8] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_MAD_U16 [_ 9 9 9 9] (PackedI16) (PackedI16 PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_ADD_U16 [_ 10 10 10 10] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_SUB_U16 [_ 11 11 11 11] (PackedI16) (PackedI16 PackedI16) Vector CLAMP;
        V_PK_MAX_U16 [_ 12 12 12 12] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_MIN_U16 [_ 13 13 13 13] (PackedI16) (PackedI16 PackedI16) Vector COMMUTES CLAMP;
        V_PK_FMA_F16 [_ 14 14 14 14] (PackedF16) (PackedF16 PackedF16 PackedF16) Vector COMMUTES CLAMP;
        V_PK_ADD_F16 [_ 15 15 15 15] (PackedF16) (PackedF16 PackedF16) Vector COMMUTES CLAMP;
        V_PK_MUL_F16 [_ 16 16 16 16] (PackedF16) (PackedF16 PackedF16) Vector COMMUTES CLAMP;
        V_PK_MIN_F16 [_ 17 17 17 27] (PackedF16) (PackedF16 PackedF16) Vector COMMUTES CLAMP, Gfx12 v_pk_min_num_f16;
        V_PK_MAX_F16 [_ 18 18 18 28] (PackedF16) (PackedF16 PackedF16) Vector COMMUTES CLAMP, Gfx12 v_pk_max_num_f16;
        /// In the three mixed instructions, a source with its `op_sel_hi` bit set is an `f16`.
        V_MAD_MIX_F32 [_ (32 -FMAC) _ _ _] (F32) (F32 F32 F32) Vector COMMUTES CLAMP;
        V_MAD_MIXLO_F16 [_ (33 -FMAC) _ _ _] (F16) (F32 F32 F32) Vector COMMUTES READS_RESULT CLAMP;
        V_MAD_MIXHI_F16 [_ (34 -FMAC) _ _ _] (F16) (F32 F32 F32) Vector COMMUTES READS_RESULT CLAMP;
        V_FMA_MIX_F32 [_ (32 +FMAC) 32 32 32] (F32) (F32 F32 F32) Vector COMMUTES CLAMP;
        V_FMA_MIXLO_F16 [_ (33 +FMAC) 33 33 33] (F16) (F32 F32 F32) Vector COMMUTES READS_RESULT CLAMP;
        V_FMA_MIXHI_F16 [_ (34 +FMAC) 34 34 34] (F16) (F32 F32 F32) Vector COMMUTES READS_RESULT CLAMP;
        V_PK_MINIMUM_F16 [_ _ _ _ 29] (PackedF16) (PackedF16 PackedF16) Vector COMMUTES CLAMP;
        V_PK_MAXIMUM_F16 [_ _ _ _ 30] (PackedF16) (PackedF16 PackedF16) Vector COMMUTES CLAMP;
        V_PK_FMA_F32 [_ (48 +CDNA2) _ _ _] (PackedF32) (PackedF32 PackedF32 PackedF32) Vector COMMUTES CLAMP;
        V_PK_MUL_F32 [_ (49 +CDNA2) _ _ _] (PackedF32) (PackedF32 PackedF32) Vector COMMUTES CLAMP;
        V_PK_ADD_F32 [_ (50 +CDNA2) _ _ _] (PackedF32) (PackedF32 PackedF32) Vector COMMUTES CLAMP;
        /// The low word is from the first source and the high word from the second, each as `op_sel` says.
        V_PK_MOV_B32 [_ (51 +CDNA2) _ _ _] (PackedF32) (PackedF32 PackedF32) Vector;
        V_DOT2_F32_F16 [_ (35 +FMAC) (19 +DOT) 19 19] (F32) (PackedF16 PackedF16 F32) Vector COMMUTES CLAMP;
        V_DOT2_I32_I16 [_ (38 +FMAC) (20 +DOT) _ _] (I32) (PackedI16 PackedI16 I32) Vector COMMUTES CLAMP;
        V_DOT2_U32_U16 [_ (39 +FMAC) (21 +DOT) _ _] (I32) (PackedI16 PackedI16 I32) Vector COMMUTES CLAMP;
        V_DOT4_I32_I8 [_ (40 +FMAC) (22 +DOT) _ _] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_DOT4_U32_U8 [_ (41 +FMAC) (23 +DOT) 23 23] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_DOT8_I32_I4 [_ (42 +FMAC) (24 +DOT) _ _] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_DOT8_U32_U4 [_ (43 +FMAC) (25 +DOT) 25 25] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        /// In these two, `neg` tells which of the first two sources are signed.
        V_DOT4_I32_IU8 [_ _ _ 22 22] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_DOT8_I32_IU4 [_ _ _ 24 24] (I32) (I32 I32 I32) Vector COMMUTES CLAMP;
        V_ACCVGPR_READ_B32 [_ (88 +AGPRS) _ _ _] (I32) (I32) Vector;
        V_ACCVGPR_WRITE_B32 [_ (89 +AGPRS) _ _ _] (I32) (I32) Vector;
    }
    Ds {
        DS_ADD_U32 [0 0 0 0 0] () (I32 I32) Lds ATOMIC;
        DS_SUB_U32 [1 1 1 1 1] () (I32 I32) Lds ATOMIC;
        DS_RSUB_U32 [2 2 2 2 2] () (I32 I32) Lds ATOMIC;
        DS_INC_U32 [3 3 3 3 3] () (I32 I32) Lds ATOMIC;
        DS_DEC_U32 [4 4 4 4 4] () (I32 I32) Lds ATOMIC;
        DS_MIN_I32 [5 5 5 5 5] () (I32 I32) Lds ATOMIC;
        DS_MAX_I32 [6 6 6 6 6] () (I32 I32) Lds ATOMIC;
        DS_MIN_U32 [7 7 7 7 7] () (I32 I32) Lds ATOMIC;
        DS_MAX_U32 [8 8 8 8 8] () (I32 I32) Lds ATOMIC;
        DS_AND_B32 [9 9 9 9 9] () (I32 I32) Lds ATOMIC;
        DS_OR_B32 [10 10 10 10 10] () (I32 I32) Lds ATOMIC;
        DS_XOR_B32 [11 11 11 11 11] () (I32 I32) Lds ATOMIC;
        DS_MSKOR_B32 [12 12 12 12 12] () (I32 I32 I32) Lds ATOMIC;
        DS_WRITE_B32 [13 13 13 13 13] () (I32 I32) Lds STORE, Gfx11 ds_store_b32;
        DS_WRITE2_B32 [14 14 14 14 14] () (I32 I32 I32) Lds STORE TWO_OFFSETS, Gfx11 ds_store_2addr_b32;
        DS_WRITE2ST64_B32 [15 15 15 15 15] () (I32 I32 I32) Lds STORE TWO_OFFSETS, Gfx11 ds_store_2addr_stride64_b32;
        DS_CMPST_B32 [16 16 16 _ _] () (I32 I32 I32) Lds ATOMIC;
        DS_CMPST_F32 [17 17 17 _ _] () (I32 I32 I32) Lds ATOMIC;
        DS_MIN_F32 [18 18 18 18 18] () (I32 I32) Lds ATOMIC, Gfx12 ds_min_num_f32;
        DS_MAX_F32 [19 19 19 19 19] () (I32 I32) Lds ATOMIC, Gfx12 ds_max_num_f32;
        DS_ADD_F32 [21 21 21 21 21] () (I32 I32) Lds ATOMIC;
        DS_WRITE_B8 [30 30 30 30 30] () (I32 I32) Lds STORE, Gfx11 ds_store_b8;
        DS_WRITE_B16 [31 31 31 31 31] () (I32 I32) Lds STORE, Gfx11 ds_store_b16;
        DS_ADD_RTN_U32 [32 32 32 32 32] (I32) (I32 I32) Lds ATOMIC;
        DS_SUB_RTN_U32 [33 33 33 33 33] (I32) (I32 I32) Lds ATOMIC;
        DS_RSUB_RTN_U32 [34 34 34 34 34] (I32) (I32 I32) Lds ATOMIC;
        DS_INC_RTN_U32 [35 35 35 35 35] (I32) (I32 I32) Lds ATOMIC;
        DS_DEC_RTN_U32 [36 36 36 36 36] (I32) (I32 I32) Lds ATOMIC;
        DS_MIN_RTN_I32 [37 37 37 37 37] (I32) (I32 I32) Lds ATOMIC;
        DS_MAX_RTN_I32 [38 38 38 38 38] (I32) (I32 I32) Lds ATOMIC;
        DS_MIN_RTN_U32 [39 39 39 39 39] (I32) (I32 I32) Lds ATOMIC;
        DS_MAX_RTN_U32 [40 40 40 40 40] (I32) (I32 I32) Lds ATOMIC;
        DS_AND_RTN_B32 [41 41 41 41 41] (I32) (I32 I32) Lds ATOMIC;
        DS_OR_RTN_B32 [42 42 42 42 42] (I32) (I32 I32) Lds ATOMIC;
        DS_XOR_RTN_B32 [43 43 43 43 43] (I32) (I32 I32) Lds ATOMIC;
        DS_MSKOR_RTN_B32 [44 44 44 44 44] (I32) (I32 I32 I32) Lds ATOMIC;
        DS_WRXCHG_RTN_B32 [45 45 45 45 45] (I32) (I32 I32) Lds ATOMIC, Gfx11 ds_storexchg_rtn_b32;
        DS_CMPST_RTN_B32 [48 48 48 _ _] (I32) (I32 I32 I32) Lds ATOMIC;
        DS_CMPST_RTN_F32 [49 49 49 _ _] (I32) (I32 I32 I32) Lds ATOMIC;
        DS_MIN_RTN_F32 [50 50 50 50 50] (I32) (I32 I32) Lds ATOMIC, Gfx12 ds_min_num_rtn_f32;
        DS_MAX_RTN_F32 [51 51 51 51 51] (I32) (I32 I32) Lds ATOMIC, Gfx12 ds_max_num_rtn_f32;
        DS_ADD_RTN_F32 [53 53 85 121 121] (I32) (I32 I32) Lds ATOMIC;
        DS_READ_B32 [54 54 54 54 54] (I32) (I32) Lds LOAD, Gfx11 ds_load_b32;
        DS_READ2_B32 [55 55 55 55 55] (I64) (I32) Lds LOAD TWO_OFFSETS, Gfx11 ds_load_2addr_b32;
        DS_READ2ST64_B32 [56 56 56 56 56] (I64) (I32) Lds LOAD TWO_OFFSETS, Gfx11 ds_load_2addr_stride64_b32;
        DS_READ_I8 [57 57 57 57 57] (I32) (I32) Lds LOAD, Gfx11 ds_load_i8;
        DS_READ_U8 [58 58 58 58 58] (I32) (I32) Lds LOAD, Gfx11 ds_load_u8;
        DS_READ_I16 [59 59 59 59 59] (I32) (I32) Lds LOAD, Gfx11 ds_load_i16;
        DS_READ_U16 [60 60 60 60 60] (I32) (I32) Lds LOAD, Gfx11 ds_load_u16;
        DS_SWIZZLE_B32 [61 61 53 53 53] (I32) (I32) Lds;
        DS_PERMUTE_B32 [62 62 178 178 178] (I32) (I32 I32) Lds;
        DS_BPERMUTE_B32 [63 63 179 179 179] (I32) (I32 I32) Lds;
        DS_ADD_U64 [64 64 64 64 64] () (I32 I64) Lds ATOMIC;
        DS_SUB_U64 [65 65 65 65 65] () (I32 I64) Lds ATOMIC;
        DS_RSUB_U64 [66 66 66 66 66] () (I32 I64) Lds ATOMIC;
        DS_INC_U64 [67 67 67 67 67] () (I32 I64) Lds ATOMIC;
        DS_DEC_U64 [68 68 68 68 68] () (I32 I64) Lds ATOMIC;
        DS_MIN_I64 [69 69 69 69 69] () (I32 I64) Lds ATOMIC;
        DS_MAX_I64 [70 70 70 70 70] () (I32 I64) Lds ATOMIC;
        DS_MIN_U64 [71 71 71 71 71] () (I32 I64) Lds ATOMIC;
        DS_MAX_U64 [72 72 72 72 72] () (I32 I64) Lds ATOMIC;
        DS_AND_B64 [73 73 73 73 73] () (I32 I64) Lds ATOMIC;
        DS_OR_B64 [74 74 74 74 74] () (I32 I64) Lds ATOMIC;
        DS_XOR_B64 [75 75 75 75 75] () (I32 I64) Lds ATOMIC;
        DS_MSKOR_B64 [76 76 76 76 76] () (I32 I64 I64) Lds ATOMIC;
        DS_WRITE_B64 [77 77 77 77 77] () (I32 I64) Lds STORE, Gfx11 ds_store_b64;
        DS_WRITE2_B64 [78 78 78 78 78] () (I32 I64 I64) Lds STORE TWO_OFFSETS, Gfx11 ds_store_2addr_b64;
        DS_WRITE2ST64_B64 [79 79 79 79 79] () (I32 I64 I64) Lds STORE TWO_OFFSETS, Gfx11 ds_store_2addr_stride64_b64;
        DS_CMPST_B64 [80 80 80 _ _] () (I32 I64 I64) Lds ATOMIC;
        DS_CMPST_F64 [81 81 81 _ _] () (I32 I64 I64) Lds ATOMIC;
        DS_MIN_F64 [82 82 82 82 82] () (I32 I64) Lds ATOMIC, Gfx12 ds_min_num_f64;
        DS_MAX_F64 [83 83 83 83 83] () (I32 I64) Lds ATOMIC, Gfx12 ds_max_num_f64;
        DS_WRITE_B8_D16_HI [_ 84 160 160 160] () (I32 I32) Lds STORE, Gfx11 ds_store_b8_d16_hi;
        DS_WRITE_B16_D16_HI [_ 85 161 161 161] () (I32 I32) Lds STORE, Gfx11 ds_store_b16_d16_hi;
        DS_READ_U8_D16 [_ 86 162 162 162] (I32) (I32) Lds LOAD READS_RESULT, Gfx11 ds_load_u8_d16;
        DS_READ_U8_D16_HI [_ 87 163 163 163] (I32) (I32) Lds LOAD READS_RESULT, Gfx11 ds_load_u8_d16_hi;
        DS_READ_I8_D16 [_ 88 164 164 164] (I32) (I32) Lds LOAD READS_RESULT, Gfx11 ds_load_i8_d16;
        DS_READ_I8_D16_HI [_ 89 165 165 165] (I32) (I32) Lds LOAD READS_RESULT, Gfx11 ds_load_i8_d16_hi;
        DS_READ_U16_D16 [_ 90 166 166 166] (I32) (I32) Lds LOAD READS_RESULT, Gfx11 ds_load_u16_d16;
        DS_READ_U16_D16_HI [_ 91 167 167 167] (I32) (I32) Lds LOAD READS_RESULT, Gfx11 ds_load_u16_d16_hi;
        DS_ADD_RTN_U64 [96 96 96 96 96] (I64) (I32 I64) Lds ATOMIC;
        DS_SUB_RTN_U64 [97 97 97 97 97] (I64) (I32 I64) Lds ATOMIC;
        DS_RSUB_RTN_U64 [98 98 98 98 98] (I64) (I32 I64) Lds ATOMIC;
        DS_INC_RTN_U64 [99 99 99 99 99] (I64) (I32 I64) Lds ATOMIC;
        DS_DEC_RTN_U64 [100 100 100 100 100] (I64) (I32 I64) Lds ATOMIC;
        DS_MIN_RTN_I64 [101 101 101 101 101] (I64) (I32 I64) Lds ATOMIC;
        DS_MAX_RTN_I64 [102 102 102 102 102] (I64) (I32 I64) Lds ATOMIC;
        DS_MIN_RTN_U64 [103 103 103 103 103] (I64) (I32 I64) Lds ATOMIC;
        DS_MAX_RTN_U64 [104 104 104 104 104] (I64) (I32 I64) Lds ATOMIC;
        DS_AND_RTN_B64 [105 105 105 105 105] (I64) (I32 I64) Lds ATOMIC;
        DS_OR_RTN_B64 [106 106 106 106 106] (I64) (I32 I64) Lds ATOMIC;
        DS_XOR_RTN_B64 [107 107 107 107 107] (I64) (I32 I64) Lds ATOMIC;
        DS_MSKOR_RTN_B64 [108 108 108 108 108] (I64) (I32 I64 I64) Lds ATOMIC;
        DS_WRXCHG_RTN_B64 [109 109 109 109 109] (I64) (I32 I64) Lds ATOMIC, Gfx11 ds_storexchg_rtn_b64;
        DS_CMPST_RTN_B64 [112 112 112 _ _] (I64) (I32 I64 I64) Lds ATOMIC;
        DS_CMPST_RTN_F64 [113 113 113 _ _] (I64) (I32 I64 I64) Lds ATOMIC;
        DS_MIN_RTN_F64 [114 114 114 114 114] (I64) (I32 I64) Lds ATOMIC, Gfx12 ds_min_num_rtn_f64;
        DS_MAX_RTN_F64 [115 115 115 115 115] (I64) (I32 I64) Lds ATOMIC, Gfx12 ds_max_num_rtn_f64;
        DS_READ_B64 [118 118 118 118 118] (I64) (I32) Lds LOAD, Gfx11 ds_load_b64;
        DS_READ2_B64 [119 119 119 119 119] (Words4) (I32) Lds LOAD TWO_OFFSETS, Gfx11 ds_load_2addr_b64;
        DS_READ2ST64_B64 [120 120 120 120 120] (Words4) (I32) Lds LOAD TWO_OFFSETS, Gfx11 ds_load_2addr_stride64_b64;
        DS_WRITE_B96 [222 222 222 222 222] () (I32 Words3) Lds STORE, Gfx11 ds_store_b96;
        DS_WRITE_B128 [223 223 223 223 223] () (I32 Words4) Lds STORE, Gfx11 ds_store_b128;
        DS_READ_B96 [254 254 254 254 254] (Words3) (I32) Lds LOAD, Gfx11 ds_load_b96;
        DS_READ_B128 [255 255 255 255 255] (Words4) (I32) Lds LOAD, Gfx11 ds_load_b128;
        /// Unlike `ds_cmpst`, these take the new value before the expected one.
        DS_CMPSTORE_B32 [_ _ _ 16 16] () (I32 I32 I32) Lds ATOMIC;
        DS_CMPSTORE_RTN_B32 [_ _ _ 48 48] (I32) (I32 I32 I32) Lds ATOMIC;
        DS_CMPSTORE_B64 [_ _ _ 80 80] () (I32 I64 I64) Lds ATOMIC;
        DS_CMPSTORE_RTN_B64 [_ _ _ 112 112] (I64) (I32 I64 I64) Lds ATOMIC;
        DS_ADD_F64 [_ (92 +CDNA2) _ _ _] () (I32 I64) Lds ATOMIC;
        DS_ADD_RTN_F64 [_ (124 +CDNA2) _ _ _] (I64) (I32 I64) Lds ATOMIC;
        DS_PK_ADD_F16 [_ (23 +CDNA3) _ _ 154] () (I32 I32) Lds ATOMIC;
        DS_PK_ADD_BF16 [_ (24 +CDNA3) _ _ 155] () (I32 I32) Lds ATOMIC;
        DS_PK_ADD_RTN_F16 [_ (183 +CDNA3) _ _ 170] (I32) (I32 I32) Lds ATOMIC;
        DS_PK_ADD_RTN_BF16 [_ (184 +CDNA3) _ _ 171] (I32) (I32 I32) Lds ATOMIC;
    }
    Global {
        GLOBAL_LOAD_UBYTE [_ 16 8 16 16] (I32) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_u8;
        GLOBAL_LOAD_SBYTE [_ 17 9 17 17] (I32) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_i8;
        GLOBAL_LOAD_USHORT [_ 18 10 18 18] (I32) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_u16;
        GLOBAL_LOAD_SSHORT [_ 19 11 19 19] (I32) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_i16;
        GLOBAL_LOAD_DWORD [_ 20 12 20 20] (I32) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_b32;
        GLOBAL_LOAD_DWORDX2 [_ 21 13 21 21] (I64) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_b64;
        GLOBAL_LOAD_DWORDX3 [_ 22 15 22 22] (Words3) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_b96;
        GLOBAL_LOAD_DWORDX4 [_ 23 14 23 23] (Words4) (I64 None I64) VectorMemory LOAD, Gfx11 global_load_b128;
        GLOBAL_STORE_BYTE [_ 24 24 24 24] () (I64 I32 I64) VectorMemory STORE, Gfx11 global_store_b8;
        GLOBAL_STORE_BYTE_D16_HI [_ 25 25 36 36] () (I64 I32 I64) VectorMemory STORE, Gfx11 global_store_d16_hi_b8;
        GLOBAL_STORE_SHORT [_ 26 26 25 25] () (I64 I32 I64) VectorMemory STORE, Gfx11 global_store_b16;
        GLOBAL_STORE_SHORT_D16_HI [_ 27 27 37 37] () (I64 I32 I64) VectorMemory STORE, Gfx11 global_store_d16_hi_b16;
        GLOBAL_STORE_DWORD [_ 28 28 26 26] () (I64 I32 I64) VectorMemory STORE, Gfx11 global_store_b32;
        GLOBAL_STORE_DWORDX2 [_ 29 29 27 27] () (I64 I64 I64) VectorMemory STORE, Gfx11 global_store_b64;
        GLOBAL_STORE_DWORDX3 [_ 30 31 28 28] () (I64 Words3 I64) VectorMemory STORE, Gfx11 global_store_b96;
        GLOBAL_STORE_DWORDX4 [_ 31 30 29 29] () (I64 Words4 I64) VectorMemory STORE, Gfx11 global_store_b128;
        GLOBAL_LOAD_UBYTE_D16 [_ 32 32 30 30] (I32) (I64 None I64) VectorMemory LOAD READS_RESULT,
            Gfx11 global_load_d16_u8;
        GLOBAL_LOAD_UBYTE_D16_HI [_ 33 33 33 33] (I32) (I64 None I64) VectorMemory LOAD READS_RESULT,
            Gfx11 global_load_d16_hi_u8;
        GLOBAL_LOAD_SBYTE_D16 [_ 34 34 31 31] (I32) (I64 None I64) VectorMemory LOAD READS_RESULT,
            Gfx11 global_load_d16_i8;
        GLOBAL_LOAD_SBYTE_D16_HI [_ 35 35 34 34] (I32) (I64 None I64) VectorMemory LOAD READS_RESULT,
            Gfx11 global_load_d16_hi_i8;
        GLOBAL_LOAD_SHORT_D16 [_ 36 36 32 32] (I32) (I64 None I64) VectorMemory LOAD READS_RESULT,
            Gfx11 global_load_d16_b16;
        GLOBAL_LOAD_SHORT_D16_HI [_ 37 37 35 35] (I32) (I64 None I64) VectorMemory LOAD READS_RESULT,
            Gfx11 global_load_d16_hi_b16;
        GLOBAL_ATOMIC_SWAP [_ 64 48 51 51] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_swap_b32;
        GLOBAL_ATOMIC_CMPSWAP [_ 65 49 52 52] (I32) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_cmpswap_b32;
        GLOBAL_ATOMIC_ADD [_ 66 50 53 53] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_add_u32;
        GLOBAL_ATOMIC_SUB [_ 67 51 54 54] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_sub_u32;
        GLOBAL_ATOMIC_SMIN [_ 68 53 56 56] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_min_i32;
        GLOBAL_ATOMIC_UMIN [_ 69 54 57 57] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_min_u32;
        GLOBAL_ATOMIC_SMAX [_ 70 55 58 58] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_max_i32;
        GLOBAL_ATOMIC_UMAX [_ 71 56 59 59] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_max_u32;
        GLOBAL_ATOMIC_AND [_ 72 57 60 60] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_and_b32;
        GLOBAL_ATOMIC_OR [_ 73 58 61 61] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_or_b32;
        GLOBAL_ATOMIC_XOR [_ 74 59 62 62] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_xor_b32;
        GLOBAL_ATOMIC_INC [_ 75 60 63 63] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_inc_u32;
        GLOBAL_ATOMIC_DEC [_ 76 61 64 64] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx11 global_atomic_dec_u32;
        GLOBAL_ATOMIC_SWAP_X2 [_ 96 80 65 65] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_swap_b64;
        GLOBAL_ATOMIC_CMPSWAP_X2 [_ 97 81 66 66] (I64) (I64 Words4 I64) VectorMemory ATOMIC,
            Gfx11 global_atomic_cmpswap_b64;
        GLOBAL_ATOMIC_ADD_X2 [_ 98 82 67 67] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_add_u64;
        GLOBAL_ATOMIC_SUB_X2 [_ 99 83 68 68] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_sub_u64;
        GLOBAL_ATOMIC_SMIN_X2 [_ 100 85 69 69] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_min_i64;
        GLOBAL_ATOMIC_UMIN_X2 [_ 101 86 70 70] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_min_u64;
        GLOBAL_ATOMIC_SMAX_X2 [_ 102 87 71 71] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_max_i64;
        GLOBAL_ATOMIC_UMAX_X2 [_ 103 88 72 72] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_max_u64;
        GLOBAL_ATOMIC_AND_X2 [_ 104 89 73 73] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_and_b64;
        GLOBAL_ATOMIC_OR_X2 [_ 105 90 74 74] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_or_b64;
        GLOBAL_ATOMIC_XOR_X2 [_ 106 91 75 75] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_xor_b64;
        GLOBAL_ATOMIC_INC_X2 [_ 107 92 76 76] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_inc_u64;
        GLOBAL_ATOMIC_DEC_X2 [_ 108 93 77 77] (I64) (I64 I64 I64) VectorMemory ATOMIC, Gfx11 global_atomic_dec_u64;
        GLOBAL_ATOMIC_ADD_F32 [_ (77 +AGPRS) _ 86 86] (I32) (I64 I32 I64) VectorMemory ATOMIC;
        GLOBAL_ATOMIC_MIN_F32 [_ _ 63 81 81] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx10 global_atomic_fmin,
            Gfx11 global_atomic_min_f32, Gfx12 global_atomic_min_num_f32;
        GLOBAL_ATOMIC_MAX_F32 [_ _ 64 82 82] (I32) (I64 I32 I64) VectorMemory ATOMIC, Gfx10 global_atomic_fmax,
            Gfx11 global_atomic_max_f32, Gfx12 global_atomic_max_num_f32;
        GLOBAL_ATOMIC_PK_ADD_F16 [_ (78 +AGPRS) _ _ 89] (I32) (I64 I32 I64) VectorMemory ATOMIC;
        GLOBAL_ATOMIC_PK_ADD_BF16 [_ (82 +CDNA3) _ _ 90] (I32) (I64 I32 I64) VectorMemory ATOMIC;
        GLOBAL_ATOMIC_ADD_F64 [_ (79 +CDNA2) _ _ _] (I64) (I64 I64 I64) VectorMemory ATOMIC;
        GLOBAL_ATOMIC_MIN_F64 [_ (80 +CDNA2) 95 _ _] (I64) (I64 I64 I64) VectorMemory ATOMIC,
            Gfx10 global_atomic_fmin_x2;
        GLOBAL_ATOMIC_MAX_F64 [_ (81 +CDNA2) 96 _ _] (I64) (I64 I64 I64) VectorMemory ATOMIC,
            Gfx10 global_atomic_fmax_x2;
        GLOBAL_INV [_ _ _ _ 43] () () VectorMemory SIDE_EFFECT;
        GLOBAL_WB [_ _ _ _ 44] () () VectorMemory SIDE_EFFECT;
        GLOBAL_WBINV [_ _ _ _ 79] () () VectorMemory SIDE_EFFECT;
    }
    Scratch {
        SCRATCH_LOAD_UBYTE [_ 16 8 16 16] (I32) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_u8;
        SCRATCH_LOAD_SBYTE [_ 17 9 17 17] (I32) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_i8;
        SCRATCH_LOAD_USHORT [_ 18 10 18 18] (I32) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_u16;
        SCRATCH_LOAD_SSHORT [_ 19 11 19 19] (I32) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_i16;
        SCRATCH_LOAD_DWORD [_ 20 12 20 20] (I32) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_b32;
        SCRATCH_LOAD_DWORDX2 [_ 21 13 21 21] (I64) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_b64;
        SCRATCH_LOAD_DWORDX3 [_ 22 15 22 22] (Words3) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_b96;
        SCRATCH_LOAD_DWORDX4 [_ 23 14 23 23] (Words4) (I32 None I32) VectorMemory LOAD, Gfx11 scratch_load_b128;
        SCRATCH_STORE_BYTE [_ 24 24 24 24] () (I32 I32 I32) VectorMemory STORE, Gfx11 scratch_store_b8;
        SCRATCH_STORE_BYTE_D16_HI [_ 25 25 36 36] () (I32 I32 I32) VectorMemory STORE, Gfx11 scratch_store_d16_hi_b8;
        SCRATCH_STORE_SHORT [_ 26 26 25 25] () (I32 I32 I32) VectorMemory STORE, Gfx11 scratch_store_b16;
        SCRATCH_STORE_SHORT_D16_HI [_ 27 27 37 37] () (I32 I32 I32) VectorMemory STORE, Gfx11 scratch_store_d16_hi_b16;
        SCRATCH_STORE_DWORD [_ 28 28 26 26] () (I32 I32 I32) VectorMemory STORE, Gfx11 scratch_store_b32;
        SCRATCH_STORE_DWORDX2 [_ 29 29 27 27] () (I32 I64 I32) VectorMemory STORE, Gfx11 scratch_store_b64;
        SCRATCH_STORE_DWORDX3 [_ 30 31 28 28] () (I32 Words3 I32) VectorMemory STORE, Gfx11 scratch_store_b96;
        SCRATCH_STORE_DWORDX4 [_ 31 30 29 29] () (I32 Words4 I32) VectorMemory STORE, Gfx11 scratch_store_b128;
        SCRATCH_LOAD_UBYTE_D16 [_ 32 32 30 30] (I32) (I32 None I32) VectorMemory LOAD READS_RESULT,
            Gfx11 scratch_load_d16_u8;
        SCRATCH_LOAD_UBYTE_D16_HI [_ 33 33 33 33] (I32) (I32 None I32) VectorMemory LOAD READS_RESULT,
            Gfx11 scratch_load_d16_hi_u8;
        SCRATCH_LOAD_SBYTE_D16 [_ 34 34 31 31] (I32) (I32 None I32) VectorMemory LOAD READS_RESULT,
            Gfx11 scratch_load_d16_i8;
        SCRATCH_LOAD_SBYTE_D16_HI [_ 35 35 34 34] (I32) (I32 None I32) VectorMemory LOAD READS_RESULT,
            Gfx11 scratch_load_d16_hi_i8;
        SCRATCH_LOAD_SHORT_D16 [_ 36 36 32 32] (I32) (I32 None I32) VectorMemory LOAD READS_RESULT,
            Gfx11 scratch_load_d16_b16;
        SCRATCH_LOAD_SHORT_D16_HI [_ 37 37 35 35] (I32) (I32 None I32) VectorMemory LOAD READS_RESULT,
            Gfx11 scratch_load_d16_hi_b16;
    }
    Flat {
        FLAT_LOAD_UBYTE [16 16 8 16 16] (I32) (I64) VectorMemory LOAD, Gfx11 flat_load_u8;
        FLAT_LOAD_SBYTE [17 17 9 17 17] (I32) (I64) VectorMemory LOAD, Gfx11 flat_load_i8;
        FLAT_LOAD_USHORT [18 18 10 18 18] (I32) (I64) VectorMemory LOAD, Gfx11 flat_load_u16;
        FLAT_LOAD_SSHORT [19 19 11 19 19] (I32) (I64) VectorMemory LOAD, Gfx11 flat_load_i16;
        FLAT_LOAD_DWORD [20 20 12 20 20] (I32) (I64) VectorMemory LOAD, Gfx11 flat_load_b32;
        FLAT_LOAD_DWORDX2 [21 21 13 21 21] (I64) (I64) VectorMemory LOAD, Gfx11 flat_load_b64;
        FLAT_LOAD_DWORDX3 [22 22 15 22 22] (Words3) (I64) VectorMemory LOAD, Gfx11 flat_load_b96;
        FLAT_LOAD_DWORDX4 [23 23 14 23 23] (Words4) (I64) VectorMemory LOAD, Gfx11 flat_load_b128;
        FLAT_STORE_BYTE [24 24 24 24 24] () (I64 I32) VectorMemory STORE, Gfx11 flat_store_b8;
        FLAT_STORE_BYTE_D16_HI [_ 25 25 36 36] () (I64 I32) VectorMemory STORE, Gfx11 flat_store_d16_hi_b8;
        FLAT_STORE_SHORT [26 26 26 25 25] () (I64 I32) VectorMemory STORE, Gfx11 flat_store_b16;
        FLAT_STORE_SHORT_D16_HI [_ 27 27 37 37] () (I64 I32) VectorMemory STORE, Gfx11 flat_store_d16_hi_b16;
        FLAT_STORE_DWORD [28 28 28 26 26] () (I64 I32) VectorMemory STORE, Gfx11 flat_store_b32;
        FLAT_STORE_DWORDX2 [29 29 29 27 27] () (I64 I64) VectorMemory STORE, Gfx11 flat_store_b64;
        FLAT_STORE_DWORDX3 [30 30 31 28 28] () (I64 Words3) VectorMemory STORE, Gfx11 flat_store_b96;
        FLAT_STORE_DWORDX4 [31 31 30 29 29] () (I64 Words4) VectorMemory STORE, Gfx11 flat_store_b128;
        FLAT_LOAD_UBYTE_D16 [_ 32 32 30 30] (I32) (I64) VectorMemory LOAD READS_RESULT, Gfx11 flat_load_d16_u8;
        FLAT_LOAD_UBYTE_D16_HI [_ 33 33 33 33] (I32) (I64) VectorMemory LOAD READS_RESULT, Gfx11 flat_load_d16_hi_u8;
        FLAT_LOAD_SBYTE_D16 [_ 34 34 31 31] (I32) (I64) VectorMemory LOAD READS_RESULT, Gfx11 flat_load_d16_i8;
        FLAT_LOAD_SBYTE_D16_HI [_ 35 35 34 34] (I32) (I64) VectorMemory LOAD READS_RESULT, Gfx11 flat_load_d16_hi_i8;
        FLAT_LOAD_SHORT_D16 [_ 36 36 32 32] (I32) (I64) VectorMemory LOAD READS_RESULT, Gfx11 flat_load_d16_b16;
        FLAT_LOAD_SHORT_D16_HI [_ 37 37 35 35] (I32) (I64) VectorMemory LOAD READS_RESULT, Gfx11 flat_load_d16_hi_b16;
        FLAT_ATOMIC_SWAP [64 64 48 51 51] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_swap_b32;
        FLAT_ATOMIC_CMPSWAP [65 65 49 52 52] (I32) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_cmpswap_b32;
        FLAT_ATOMIC_ADD [66 66 50 53 53] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_add_u32;
        FLAT_ATOMIC_SUB [67 67 51 54 54] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_sub_u32;
        FLAT_ATOMIC_SMIN [68 68 53 56 56] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_min_i32;
        FLAT_ATOMIC_UMIN [69 69 54 57 57] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_min_u32;
        FLAT_ATOMIC_SMAX [70 70 55 58 58] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_max_i32;
        FLAT_ATOMIC_UMAX [71 71 56 59 59] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_max_u32;
        FLAT_ATOMIC_AND [72 72 57 60 60] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_and_b32;
        FLAT_ATOMIC_OR [73 73 58 61 61] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_or_b32;
        FLAT_ATOMIC_XOR [74 74 59 62 62] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_xor_b32;
        FLAT_ATOMIC_INC [75 75 60 63 63] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_inc_u32;
        FLAT_ATOMIC_DEC [76 76 61 64 64] (I32) (I64 I32) VectorMemory ATOMIC, Gfx11 flat_atomic_dec_u32;
        FLAT_ATOMIC_SWAP_X2 [96 96 80 65 65] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_swap_b64;
        FLAT_ATOMIC_CMPSWAP_X2 [97 97 81 66 66] (I64) (I64 Words4) VectorMemory ATOMIC, Gfx11 flat_atomic_cmpswap_b64;
        FLAT_ATOMIC_ADD_X2 [98 98 82 67 67] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_add_u64;
        FLAT_ATOMIC_SUB_X2 [99 99 83 68 68] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_sub_u64;
        FLAT_ATOMIC_SMIN_X2 [100 100 85 69 69] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_min_i64;
        FLAT_ATOMIC_UMIN_X2 [101 101 86 70 70] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_min_u64;
        FLAT_ATOMIC_SMAX_X2 [102 102 87 71 71] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_max_i64;
        FLAT_ATOMIC_UMAX_X2 [103 103 88 72 72] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_max_u64;
        FLAT_ATOMIC_AND_X2 [104 104 89 73 73] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_and_b64;
        FLAT_ATOMIC_OR_X2 [105 105 90 74 74] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_or_b64;
        FLAT_ATOMIC_XOR_X2 [106 106 91 75 75] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_xor_b64;
        FLAT_ATOMIC_INC_X2 [107 107 92 76 76] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_inc_u64;
        FLAT_ATOMIC_DEC_X2 [108 108 93 77 77] (I64) (I64 I64) VectorMemory ATOMIC, Gfx11 flat_atomic_dec_u64;
        FLAT_ATOMIC_ADD_F32 [_ (77 +CDNA3) _ 86 86] (I32) (I64 I32) VectorMemory ATOMIC;
        FLAT_ATOMIC_MIN_F32 [_ _ 63 81 81] (I32) (I64 I32) VectorMemory ATOMIC, Gfx10 flat_atomic_fmin,
            Gfx11 flat_atomic_min_f32, Gfx12 flat_atomic_min_num_f32;
        FLAT_ATOMIC_MAX_F32 [_ _ 64 82 82] (I32) (I64 I32) VectorMemory ATOMIC, Gfx10 flat_atomic_fmax,
            Gfx11 flat_atomic_max_f32, Gfx12 flat_atomic_max_num_f32;
        FLAT_ATOMIC_PK_ADD_F16 [_ (78 +CDNA3) _ _ 89] (I32) (I64 I32) VectorMemory ATOMIC;
        FLAT_ATOMIC_PK_ADD_BF16 [_ (82 +CDNA3) _ _ 90] (I32) (I64 I32) VectorMemory ATOMIC;
        FLAT_ATOMIC_ADD_F64 [_ (79 +CDNA2) _ _ _] (I64) (I64 I64) VectorMemory ATOMIC;
        FLAT_ATOMIC_MIN_F64 [_ (80 +CDNA2) 95 _ _] (I64) (I64 I64) VectorMemory ATOMIC, Gfx10 flat_atomic_fmin_x2;
        FLAT_ATOMIC_MAX_F64 [_ (81 +CDNA2) 96 _ _] (I64) (I64 I64) VectorMemory ATOMIC, Gfx10 flat_atomic_fmax_x2;
    }
    Mubuf {
        BUFFER_LOAD_UBYTE [16 16 8 16 16] (I32) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_u8;
        BUFFER_LOAD_SBYTE [17 17 9 17 17] (I32) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_i8;
        BUFFER_LOAD_USHORT [18 18 10 18 18] (I32) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_u16;
        BUFFER_LOAD_SSHORT [19 19 11 19 19] (I32) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_i16;
        BUFFER_LOAD_DWORD [20 20 12 20 20] (I32) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_b32;
        BUFFER_LOAD_DWORDX2 [21 21 13 21 21] (I64) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_b64;
        BUFFER_LOAD_DWORDX3 [22 22 15 22 22] (Words3) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_b96;
        BUFFER_LOAD_DWORDX4 [23 23 14 23 23] (Words4) (I32 None Words4 I32) VectorMemory LOAD, Gfx11 buffer_load_b128;
        BUFFER_STORE_BYTE [24 24 24 24 24] () (I32 I32 Words4 I32) VectorMemory STORE, Gfx11 buffer_store_b8;
        BUFFER_STORE_BYTE_D16_HI [_ 25 25 36 36] () (I32 I32 Words4 I32) VectorMemory STORE,
            Gfx11 buffer_store_d16_hi_b8;
        BUFFER_STORE_SHORT [26 26 26 25 25] () (I32 I32 Words4 I32) VectorMemory STORE, Gfx11 buffer_store_b16;
        BUFFER_STORE_SHORT_D16_HI [_ 27 27 37 37] () (I32 I32 Words4 I32) VectorMemory STORE,
            Gfx11 buffer_store_d16_hi_b16;
        BUFFER_STORE_DWORD [28 28 28 26 26] () (I32 I32 Words4 I32) VectorMemory STORE, Gfx11 buffer_store_b32;
        BUFFER_STORE_DWORDX2 [29 29 29 27 27] () (I32 I64 Words4 I32) VectorMemory STORE, Gfx11 buffer_store_b64;
        BUFFER_STORE_DWORDX3 [30 30 31 28 28] () (I32 Words3 Words4 I32) VectorMemory STORE, Gfx11 buffer_store_b96;
        BUFFER_STORE_DWORDX4 [31 31 30 29 29] () (I32 Words4 Words4 I32) VectorMemory STORE, Gfx11 buffer_store_b128;
        BUFFER_LOAD_UBYTE_D16 [_ 32 32 30 30] (I32) (I32 None Words4 I32) VectorMemory LOAD READS_RESULT,
            Gfx11 buffer_load_d16_u8;
        BUFFER_LOAD_UBYTE_D16_HI [_ 33 33 33 33] (I32) (I32 None Words4 I32) VectorMemory LOAD READS_RESULT,
            Gfx11 buffer_load_d16_hi_u8;
        BUFFER_LOAD_SBYTE_D16 [_ 34 34 31 31] (I32) (I32 None Words4 I32) VectorMemory LOAD READS_RESULT,
            Gfx11 buffer_load_d16_i8;
        BUFFER_LOAD_SBYTE_D16_HI [_ 35 35 34 34] (I32) (I32 None Words4 I32) VectorMemory LOAD READS_RESULT,
            Gfx11 buffer_load_d16_hi_i8;
        BUFFER_LOAD_SHORT_D16 [_ 36 36 32 32] (I32) (I32 None Words4 I32) VectorMemory LOAD READS_RESULT,
            Gfx11 buffer_load_d16_b16;
        BUFFER_LOAD_SHORT_D16_HI [_ 37 37 35 35] (I32) (I32 None Words4 I32) VectorMemory LOAD READS_RESULT,
            Gfx11 buffer_load_d16_hi_b16;
        BUFFER_WBINVL1 [62 (62 -CDNA3) _ _ _] () () VectorMemory SIDE_EFFECT;
        BUFFER_WBINVL1_VOL [63 (63 -CDNA3) _ _ _] () () VectorMemory SIDE_EFFECT;
        BUFFER_WBL2 [_ (40 +CDNA2) _ _ _] () () VectorMemory SIDE_EFFECT;
        BUFFER_INVL2 [_ (41 +CDNA2 -CDNA3) _ _ _] () () VectorMemory SIDE_EFFECT;
        BUFFER_INV [_ (41 +CDNA3) _ _ _] () () VectorMemory SIDE_EFFECT;
        BUFFER_GL0_INV [_ _ 113 43 _] () () VectorMemory SIDE_EFFECT;
        BUFFER_GL1_INV [_ _ 114 44 _] () () VectorMemory SIDE_EFFECT;
    }
}
