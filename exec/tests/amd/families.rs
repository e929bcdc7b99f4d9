//! What differs between the families: each rule fires, and the least change that the hardware needs cures it.

use wavesmith_exec::{FaultKind::*, Launch};
use wavesmith_isa::Target;

use crate::harness::{fault_in, launch, object_on};

fn target(name: &str) -> Target {
    match name.strip_suffix("/64") {
        Some(name) => target(name).with_wave_size(64).unwrap(),
        None => name.parse().unwrap(),
    }
}

/// On the first target, the code faults with the first text in place of `?`, and runs with the second. On the target
/// after `unlike`, it runs with either.
macro_rules! faults {
    ($($name:ident: $on:literal $(unlike $other:literal)?, $fault:pat, $code:expr, $wrong:expr, $right:expr;)*) => {$(
        #[test]
        fn $name() {
            let fault = |on, text| fault_in(&object_on(&target(on), &$code.replace('?', text)));
            assert!(matches!(fault($on, $wrong), Some($fault)), "{:?}", fault($on, $wrong));
            assert_eq!(fault($on, $right), None);
            $(assert_eq!(fault($other, $wrong), None);)?
        }
    )*};
}

const LOAD_THEN_STORE: &str =
    "global_load_dword v2, v1, s[8:9] | global_store_dword v1, v0, s[8:9] | s_waitcnt vmcnt(?) | v_mov_b32 v3, v2";
const FLAT_ADDRESS: &str = "v_mov_b32 v4, s8 | v_mov_b32 v5, s9";

faults! {
    stores_have_their_own_counter: "gfx1030" unlike "gfx90a", ReadBeforeWait { .. }, LOAD_THEN_STORE, "1", "0";
    scalar_loads_have_their_own_counter: "gfx1200", ReadBeforeWait { .. },
        "s_load_b32 s10, s[8:9], 0 | ? 0 | s_mov_b32 s11, s10", "s_wait_dscnt", "s_wait_kmcnt";
    loads_may_land_in_any_order: "gfx1200" unlike "gfx1100", WriteBeforeWait { .. },
        "global_load_b32 v2, v1, s[8:9] | ? | global_load_b32 v2, v1, s[8:9]", "", "s_wait_loadcnt 0";
    flat_loads_count_twice: "gfx1200", ReadBeforeWait { .. },
        format!("{FLAT_ADDRESS} | flat_load_b32 v2, v[4:5] | ? 0 | v_mov_b32 v3, v2"), "s_wait_loadcnt", "s_wait_loadcnt_dscnt";
    flat_loads_of_global_memory_are_in_order: "gfx803", ReadBeforeWait { .. },
        format!("{FLAT_ADDRESS} | flat_load_dword v2, v[4:5] | flat_load_dword v3, v[4:5] | s_waitcnt vmcnt(?) | v_mov_b32 v6, v2"),
        "2", "1";
    a_barrier_needs_its_signal: "gfx1200", BarrierNeverMet, "? | s_barrier_wait -1", "", "s_barrier_signal -1";
    only_old_barriers_need_idle_counters: "gfx908" unlike "gfx90a", BarrierWithAccesses,
        "ds_write_b32 v1, v0 | ? | s_barrier", "", "s_waitcnt lgkmcnt(0)";
    m0_limits_lds: "gfx803" unlike "gfx900", Undefined(_), "? | ds_write_b32 v1, v0", "", "s_mov_b32 m0, -1";
    a_negative_scratch_index: "gfx1100" unlike "gfx1200", NegativeScratchBase { .. },
        "v_mov_b32 v2, ? | scratch_load_b32 v3, v2, off offset:8", "-4", "4";
    scratch_registers_that_carry: "gfx1150" unlike "gfx942", Erratum { .. },
        "v_mov_b32 v2, 3 | s_mov_b32 s10, ? | scratch_load_ubyte v3, v2, s10", "1", "4";
    an_agpr_beyond_the_count: "gfx90a", RegisterBeyondCount { count: 4, .. }, "v_accvgpr_write_b32 a?, 0", "4", "3";
    a_trap_that_does_nothing: "gfx1100", Trap, "s_trap 2 | ?", "s_sethalt 5", "";

    an_agpr_is_written_late: "gfx908" unlike "gfx90a", Hazard { needed: 3, .. },
        "v_accvgpr_write_b32 a0, 0 | s_nop ? | v_accvgpr_read_b32 v2, a0", "1", "2";
    an_agpr_is_overwritten_early: "gfx908" unlike "gfx90a", Hazard { needed: 3, .. },
        "v_accvgpr_write_b32 a0, 0 | s_nop ? | v_accvgpr_write_b32 a0, 1", "1", "2";
    a_dot_product_is_written_late: "gfx90a" unlike "gfx906", Hazard { needed: 3, .. },
        "v_dot4_u32_u8 v2, v0, v0, 0 | s_nop ? | v_mov_b32 v3, v2", "1", "2";
    a_shift_count_in_the_last_vgpr: "gfx90a" unlike "gfx942", Erratum { .. }, "v_lshlrev_b64 v[2:3], v?, 1", "23", "22";
    a_transcendental_result: "gfx942" unlike "gfx90a", Hazard { needed: 1, .. },
        "v_rcp_f32 v2, v0 | ? | v_mov_b32 v3, v2", "", "s_nop 0";
    a_partial_result: "gfx942" unlike "gfx90a", Hazard { needed: 1, .. },
        "v_mov_b32_sdwa v2, v0 dst_sel:WORD_1 | ? | v_mov_b32 v3, v2", "", "s_nop 0";
    a_mask_from_a_comparison: "gfx942" unlike "gfx90a", Hazard { needed: 2, .. },
        "v_cmp_eq_u32 vcc, 0, v0 | s_nop ? | v_cndmask_b32 v2, v0, v0, vcc", "0", "1";
    a_lane_of_a_fresh_vgpr: "gfx942" unlike "gfx90a", Hazard { needed: 1, .. },
        "v_mov_b32 v2, 0 | ? | v_readfirstlane_b32 s10, v2", "", "s_nop 0";
    the_data_of_a_wide_store: "gfx942" unlike "gfx90a", Hazard { needed: 2, .. },
        "global_store_dwordx3 v1, v[2:4], s[8:9] | s_nop ? | v_mov_b32 v4, 0", "0", "1";

    a_base_that_memory_still_reads: "gfx1010" unlike "gfx1030", Erratum { .. },
        "global_load_dword v2, v1, s[8:9] | ? | s_mov_b32 s8, 0", "", "s_waitcnt_depctr 0xffe3";
    a_base_that_a_scalar_load_still_reads: "gfx1010" unlike "gfx1030", Erratum { .. },
        "s_load_dword s10, s[8:9], 0 | ? | v_readfirstlane_b32 s8, v0", "", "s_mov_b32 null, 0";
    exec_that_is_still_read: "gfx1010" unlike "gfx1030", Erratum { .. },
        "s_mov_b32 s10, exec_lo | ? | v_cmpx_eq_u32 0, v0", "", "s_waitcnt_depctr 0xfffe";
    lds_and_memory_around_a_branch: "gfx1010" unlike "gfx1030", Erratum { .. },
        "ds_write_b32 v1, v0 | s_branch block1 | block1: | ? | global_load_dword v2, v1, s[8:9]", "", "s_waitcnt_vscnt null, 0";
    a_permutation_after_cmpx: "gfx1100" unlike "gfx1030", Erratum { .. },
        "v_cmpx_ne_u32 0, v0 | ? | v_permlane16_b32 v2, v0, 0, 0", "v_nop", "v_mov_b32 v0, v0";
    a_clause_of_mixed_kinds: "gfx1030", Erratum { .. },
        "s_clause ? | global_load_dword v2, v1, s[8:9] | global_load_dword v3, v1, s[8:9] | v_nop", "2", "1";
    a_transcendental_result_read_soon: "gfx1100" unlike "gfx1150", Erratum { .. },
        format!("v_rcp_f32 v2, v0 | {}? | v_mov_b32 v3, v2", "v_mov_b32 v4, 0 | ".repeat(5)), "", "v_mov_b32 v4, 0";
    a_wide_product_over_its_factor: "gfx1100" unlike "gfx1150", Erratum { .. },
        "v_mad_u64_u32 v[2:3], null, v?, v0, 0", "3", "4";
    a_rewritten_mask: "gfx1100/64" unlike "gfx1030/64", Erratum { .. },
        "v_cndmask_b32_e64 v2, 0, 1, s[10:11] | s_mov_b64 s[10:11], 0 | ? | s_mov_b32 s12, s10", "", "s_waitcnt_depctr 0xfffe";
    sources_from_both_sides_of_exec: "gfx1100/64" unlike "gfx1200/64", Erratum { .. },
        "v_mov_b32 v2, 0 | s_mov_b64 exec, -1 | v_mov_b32 v3, 0 | ? | v_or_b32 v4, v2, v3", "", "s_waitcnt_depctr 0xfff";
    a_scalar_write_of_a_copied_sgpr: "gfx1200" unlike "gfx1100", Erratum { .. },
        "v_mov_b32 v2, s10 | s_mov_b32 s11, 0 | ? | s_mov_b32 s12, s11", "", "s_wait_alu 0xfffe";
    a_vector_write_of_a_copied_sgpr: "gfx1200" unlike "gfx1100", Erratum { .. },
        "v_mov_b32 v2, s10 | v_readfirstlane_b32 s10, v0 | s_waitcnt_depctr ? | v_mov_b32 v2, s10", "0xfffd", "0xf1ff";
    a_scalar_update_reads_its_result: "gfx1200" unlike "gfx1100", Erratum { .. },
        "v_mov_b32 v2, s10 | s_mov_b32 s11, 0 | ? | s_bitset0_b32 s11, 31", "", "s_wait_alu 0xfffe";
    a_scalar_update_waits_for_a_vector_write: "gfx1200", Erratum { .. },
        "v_mov_b32 v2, s10 | v_readfirstlane_b32 s10, v0 | ? | s_wait_alu 0xfffe | v_mov_b32 v2, s10", "", "s_bitset0_b32 s10, 31";
}

/// `v2` in each of 64 work-items.
fn lanes(on: &str, body: &str) -> Vec<u32> {
    let target = target(on);
    let wait = if on.starts_with("gfx12") { "s_wait_loadcnt_dscnt 0" } else { "s_waitcnt 0" };
    let object = object_on(&target, &format!("{body} | {wait} | global_store_dword v1, v2, s[8:9]"));
    launch(&object, &Launch::linear(1, 64), &[0; 64]).unwrap_or_else(|error| panic!("{error} in {body}")).0
}

#[test]
fn lanes_get_what_the_manuals_say() {
    type Case = (&'static str, &'static str, fn(u32) -> u32);
    let reverse = "v_xor_b32 v2, 0xfc, v1 | ds_bpermute_b32 v2, v2, v0";
    let half_sum = "v_mov_b32 v2, -1 | v_add_f16 v2, 1.0, v3";
    let cases: [Case; 16] = [
        ("gfx1030", "v_mbcnt_lo_u32_b32 v2, -1, 0", |lane| lane % 32),
        ("gfx1030", "v_mov_b32_dpp v2, v0 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7),
        ("gfx1030", "v_mov_b32_dpp v2, v0 row_share:3 row_mask:0xf bank_mask:0xf", |lane| lane & !15 | 3),
        ("gfx1030", "v_mov_b32_dpp v2, v0 row_xmask:9 row_mask:0xf bank_mask:0xf", |lane| lane ^ 9),
        ("gfx1100", "v_permlanex16_b32 v2, v0, 1, 0", |lane| (lane & !15 ^ 16) + u32::from(lane % 16 == 0)),
        ("gfx1100/64", "v_permlane64_b32 v2, v0", |lane| lane ^ 32),
        ("gfx1100/64", reverse, |lane| lane ^ 31),
        ("gfx1200/64", reverse, |lane| lane ^ 63),
        ("gfx900", half_sum, |_| 0x3c00),
        ("gfx1030", half_sum, |_| 0xffff_3c00),
        ("gfx1100", "v_mov_b32 v2, 5 | v_mov_b16 v2.h, v0.l", |lane| lane << 16 | 5),
        ("gfx1100", "v_dual_and_b32 v2, v3, v0 | v_mov_b32 v3, -1", |_| 0),
        ("gfx1100", "v_dot4_i32_iu8 v2, -1, v0, 1 neg_lo:[1,0,0]", |lane| 1_u32.wrapping_sub(lane)),
        ("gfx1200", "s_mul_f32 s10, 2.0, -4.0 | v_mov_b32 v2, s10", |_| (-8_f32).to_bits()),
        ("gfx90a", "v_pk_mov_b32 v[2:3], v[0:1], v[0:1] op_sel:[1,0]", |lane| 4 * lane),
        ("gfx90a", "v_mov_b32 v2, -1 | global_load_short_d16 v2, v1, s[8:9]", |_| 0),
    ];
    for (on, body, expected) in cases {
        assert_eq!(
            lanes(on, &format!("v_mov_b32 v3, 0 | {body}")),
            (0..64).map(expected).collect::<Vec<_>>(),
            "{on}: {body}"
        );
    }
}
