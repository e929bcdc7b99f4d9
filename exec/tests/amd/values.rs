//! Results worked out by hand from AMD's manual.

use crate::harness::lanes;

/// Each row: an instruction, its sources in `v3` to `v5`, and its result in `v2`, which starts as `0xaaaabbbb`.
#[rustfmt::skip]
const VECTOR: &[(&str, [u32; 3], u32)] = &[
    ("v_sub_u32_e64 v2, v3, v4 clamp", [1, 2, 0], 0),
    ("v_add_i32 v2, v3, v4 clamp", [0x7fff_ffff, 2, 0], 0x7fff_ffff),
    ("v_mul_hi_i32_i24 v2, v3, v4", [0x180_0000, 0x7f_ffff, 0], 0xffff_c000),
    ("v_mad_u32_u24 v2, v3, v4, v5", [0x100_0002, 3, 4], 10),
    ("v_bfe_i32 v2, v3, v4, v5", [0x8000_0000, 28, 8], 0xffff_fff8),
    ("v_bfe_u32 v2, v3, v4, v5", [u32::MAX, 0, 32], 0),
    ("v_ffbh_i32 v2, v3", [0xfff0_0000, 0, 0], 12),
    ("v_ffbh_u32 v2, v3", [0, 0, 0], u32::MAX),
    ("v_perm_b32 v2, v3, v4, v5", [0x8877_6655, 0x4433_2211, 0x0c0b_0700], 0x00ff_8811),
    ("v_alignbyte_b32 v2, v3, v4, v5", [0x8877_6655, 0x4433_2211, 5], 0x5544_3322),
    ("v_sad_u32 v2, v3, v4, v5", [0xffff_fffb, 0, 0], 0xffff_fffb),
    ("v_med3_i32 v2, v3, v4, v5", [5, 0xffff_ffff, 9], 5),
    ("v_add_u16 v2, v3, v4", [0x1_ffff, 2, 0], 1),
    ("v_mad_legacy_u16 v2, v3, v4, v5", [2, 3, 4], 10),
    ("v_mad_u16 v2, v3, v4, v5", [2, 3, 4], 0xaaaa_000a),
    ("v_mad_u16 v2, v3, v4, v5 op_sel:[1,0,0,1]", [0x2_0000, 3, 4], 0x000a_bbbb),
    ("v_pk_sub_i16 v2, v3, v4 op_sel:[1,0] op_sel_hi:[0,1] clamp", [0x0005_8000, 0x0001_0002, 0], 0x8000_0003),
    ("v_pk_add_f16 v2, v3, 1.0 neg_hi:[1,0]", [0x4000_4000, 0, 0], 0xc000_4200),
    ("v_add_u32_sdwa v2, sext(v3), v4 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1", [0xfe00, 0x1_0000, 0], 0xaaff_bbbb),
    ("v_mov_b32_sdwa v2, v3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", [0x80, 0, 0], 0xffff_8000),
    ("v_min_f32 v2, v3, v4", [0, 0x8000_0000, 0], 0x8000_0000),
    ("v_max_f32 v2, v3, v4", [0x7fc0_0000, 1, 0], 1),
    ("v_max_f32 v2, v3, v4", [0x7f80_0001, 1, 0], 0x7fc0_0001),
    ("v_add_f32_e64 v2, -|v3|, v4 clamp", [0xbf80_0000, 0x4040_0000, 0], 0x3f80_0000),
    ("v_add_f32_e64 v2, v3, v4 clamp", [0x7fc0_0000, 0, 0], 0),
    ("v_add_f32_e64 v2, v3, v4 mul:2", [0x3f80_0000, 0, 0], 0x3f80_0000),
    ("v_fma_f32 v2, v3, v4, v5", [0x3f80_0001, 0x3f80_0001, 0xbf80_0002], 0x2880_0000),
    ("v_mad_f32 v2, v3, v4, v5", [0x3f80_0001, 0x3f80_0001, 0xbf80_0002], 0),
    ("v_mad_f32 v2, v3, v4, v5", [0, 0, 1], 0),
    ("v_add_f32 v2, v3, v4", [1, 1, 0], 2),
    ("s_mov_b32 s10, 0\n s_setreg_b32 0x901, s10\n v_add_f32 v2, v3, v4", [1, 1, 0], 0),
    ("v_rcp_f32 v2, v3", [0x0040_0000, 0, 0], 0x7f80_0000),
    ("v_fract_f32 v2, v3", [0x8000_0001, 0, 0], 0x3f7f_ffff),
    ("v_frexp_exp_i32_f32 v2, v3", [1, 0, 0], -148_i32 as u32),
    ("v_frexp_exp_i32_f32 v2, v3", [0x7f80_0000, 0, 0], 0),
    ("v_cvt_u32_f32 v2, v3", [0xbf80_0000, 0, 0], 0),
    ("v_cvt_pkrtz_f16_f32 v2, v3, v4", [0x7f00_0000, 0x3f80_1fff, 0], 0x3c00_7bff),
    ("v_mad_mixhi_f16 v2, v3, v4, v5 op_sel:[1,0,0] op_sel_hi:[1,0,1]", [0x4000_0000, 0x4040_0000, 0x3c00], 0x4700_bbbb),
    ("v_sin_f32 v2, v3", [0xff7f_ffff, 0, 0], 0),
    ("v_sin_f32 v2, v3", [0x8000_0000, 0, 0], 0x8000_0000),
    ("v_sin_f32 v2, v3", [0x3f00_0000, 0, 0], 0),
    ("v_sin_f32 v2, v3", [1000, 0, 0], 6283),
    ("v_cos_f32 v2, v3", [0x3e80_0000, 0, 0], 0),
    ("v_cos_f32 v2, v3", [0xff7f_ffff, 0, 0], 0x3f80_0000),
    ("v_trig_preop_f64 v[6:7], 1.0, 0\n v_mov_b32 v2, v7", [0; 3], 0x3fe4_5f30),
];

#[test]
fn vector_instructions() {
    for (code, [a, b, c], expected) in VECTOR {
        let setup =
            format!("v_mov_b32 v2, 0xaaaabbbb\n v_mov_b32 v3, {a:#x}\n v_mov_b32 v4, {b:#x}\n v_mov_b32 v5, {c:#x}");
        assert_eq!(lanes(&format!("{setup}\n{code}")), [*expected; 64], "{code}");
    }
}

/// Each row: an instruction, its sources in `s10` and `s11`, its result in `s12`, and SCC, which starts set.
const SCALAR: &[(&str, [u32; 2], u32, bool)] = &[
    ("s_add_i32 s12, s10, s11", [u32::MAX, 1], 0, false),
    ("s_add_i32 s12, s10, s11", [0x7fff_ffff, 1], 0x8000_0000, true),
    ("s_addc_u32 s12, s10, s11", [u32::MAX, 0], 0, true),
    ("s_subb_u32 s12, s10, s11", [5, 4], 0, false),
    ("s_lshl2_add_u32 s12, s10, s11", [0x4000_0000, 1], 1, true),
    ("s_mul_i32 s12, s10, s11", [0, 7], 0, true),
    ("s_bfe_i32 s12, s10, s11", [0x0f00, 0x4_0008], u32::MAX, true),
    ("s_bfe_u32 s12, s10, s11", [0xf000_0000, 0x20_0004], 0x0f00_0000, true),
    ("s_lshl_b32 s12, s10, s11", [2, 63], 0, false),
    ("s_ff1_i32_b64 s12, s[10:11]", [0, 4], 34, true),
    ("s_mov_b32 s12, 1 \n s_addk_i32 s12, 0xffff", [0, 0], 0, false),
    ("s_mov_b32 s12, 0 \n s_cmpk_lt_u32 s10, 0xffff", [0x1_0000, 0], 0, false),
    ("s_mov_b64 s[14:15], 0x80000000 \n s_mov_b32 s12, s15", [0, 0], 0, true),
    ("s_mov_b32 m0, 1 \n s_nop 0 \n s_movrels_b32 s12, s10", [3, 4], 4, true),
];

#[test]
fn scalar_instructions() {
    for &(code, [a, b], expected, scc) in SCALAR {
        let code = format!("s_mov_b32 s10, {a:#x}\n s_mov_b32 s11, {b:#x}\n s_cmp_eq_u32 0, 0\n {code}");
        assert_eq!(lanes(&format!("{code}\n v_mov_b32 v2, s12"))[0], expected, "{code}");
        assert_eq!(
            lanes(&format!("{code}\n s_cselect_b32 s12, 1, 0\n v_mov_b32 v2, s12"))[0],
            u32::from(scc),
            "{code}"
        );
    }
}

#[test]
fn lanes_exchange_values() {
    let check = |code: &str, expected: fn(u32) -> u32| {
        let expected: Vec<u32> = (0..64).map(expected).collect();
        assert_eq!(lanes(&format!("v_mov_b32 v2, 99\n s_nop 1\n {code}")), expected, "{code}");
    };
    check("v_mov_b32_dpp v2, v0 row_shr:2 row_mask:0xf bank_mask:0xf", |n| if n % 16 < 2 { 99 } else { n - 2 });
    check("v_mov_b32_dpp v2, v0 row_shl:1 row_mask:0xf bank_mask:0xf bound_ctrl:1", |n| {
        if n % 16 == 15 { 0 } else { n + 1 }
    });
    check("v_mov_b32_dpp v2, v0 row_bcast:15 row_mask:0xa bank_mask:0xf", |n| [99, 15, 99, 47][n as usize / 16]);
    check(
        "v_mov_b32_dpp v2, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0x1",
        |n| if n % 16 < 4 { n ^ 1 } else { 99 },
    );
    check("ds_bpermute_b32 v2, v1, v0 offset:8", |n| (n + 2) % 64);
    check("ds_permute_b32 v2, v1, v0 offset:8", |n| (n + 62) % 64);
    check("s_mov_b64 exec, 15\n ds_bpermute_b32 v2, v1, v0 offset:4", |n| if n < 4 { (n + 1) % 4 } else { 99 });
    check("v_mbcnt_lo_u32_b32 v2, -1, 0\n v_mbcnt_hi_u32_b32 v2, -1, v2", |n| n);
    check("s_mov_b64 exec, 0\n v_writelane_b32 v2, 7, 33", |n| if n == 33 { 7 } else { 99 });
    check("s_mov_b64 exec, 12\n v_readfirstlane_b32 s10, v0\n v_mov_b32 v2, s10", |n| if n / 2 == 1 { 2 } else { 99 });
    check("s_mov_b64 exec, 6\n v_cmp_eq_u32 vcc, v0, v0\n s_mov_b64 exec, -1\n v_mov_b32 v2, vcc_lo", |_| 6);
}

#[test]
fn memories_keep_what_is_stored() {
    let check = |code: &str, expected: fn(u32) -> u32| {
        assert_eq!(lanes(code), (0..64).map(expected).collect::<Vec<u32>>(), "{code}");
    };
    let scratch = "buffer_store_dword v0, off, s[0:3], 0 offset:8\n s_movk_i32 s10, 0x100\n v_mov_b32 v3, 4";
    check(&format!("{scratch}\n buffer_load_dword v2, v3, s[0:3], s10 offen"), |n| n);
    let pair = "ds_write2st64_b32 v1, v0, v1 offset0:1 offset1:2";
    check(&format!("{pair}\n ds_read_b32 v2, v1 offset:512"), |n| 4 * n);
    let aperture = "s_mov_b64 s[10:11], src_shared_base\n v_mov_b32 v4, v1\n v_mov_b32 v5, s11";
    check(&format!("{pair}\n {aperture}\n flat_load_dword v2, v[4:5] offset:256"), |n| n);
    let byte =
        "v_mov_b32 v2, 5\n global_store_dword v1, v1, s[8:9]\n s_nop 0\n global_load_sbyte_d16_hi v2, v1, s[8:9]";
    check(byte, |n| (i32::from((4 * n) as i8) << 16 | 5) as u32);
    check("v_mov_b32 v3, 0\n v_mov_b32 v4, 2\n global_atomic_inc v2, v3, v4, s[8:9] glc", |n| n % 3);
    let chain = "v_mov_b32 v3, 0\n v_add_u32 v4, 1, v0\n v_mov_b32 v5, v0";
    check(&format!("{chain}\n global_atomic_cmpswap v2, v3, v[4:5], s[8:9] glc"), |n| n);
    check(&format!("{chain}\n ds_write_b32 v3, v3\n ds_cmpst_rtn_b32 v2, v3, v5, v4"), |n| n);
}
