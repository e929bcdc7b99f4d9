//! Each fault fires, and the least change that the hardware needs makes it go away.

use wavesmith_exec::{Argument, Error, FaultKind::*, Launch, amd};
use wavesmith_ir::Space;
use wavesmith_isa::Target;

use crate::harness::{fault_in, lanes_with, launch, object, object_for, program};

/// The code faults with the first text in place of `?`, and runs with the second.
macro_rules! faults {
    ($($name:ident: $fault:pat, $code:expr, $wrong:expr, $right:expr;)*) => {$(
        #[test]
        fn $name() {
            let fault = fault_in(&object(&$code.replace('?', $wrong)));
            assert!(matches!(fault, Some($fault)), "{fault:?}");
            assert_eq!(fault_in(&object(&$code.replace('?', $right))), None);
        }
    )*};
}

const TWO_LOADS: &str = "global_load_dword v2, v1, s[8:9] | global_load_dword v3, v1, s[8:9] | ? | v_mov_b32 v4, v2";
const FLAT: &str = "v_mov_b32 v4, s8 | v_mov_b32 v5, s9 | flat_load_dword v2, v[4:5] | ? | v_mov_b32 v3, v2";

faults! {
    read_of_a_vector_load: ReadBeforeWait { .. }, TWO_LOADS, "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(1)";
    wait_on_the_wrong_counter: ReadBeforeWait { .. }, TWO_LOADS, "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)";
    read_of_lds: ReadBeforeWait { .. },
        "ds_read_b32 v2, v1 | ds_write_b32 v1, v0 | s_waitcnt lgkmcnt(?) | v_mov_b32 v3, v2", "2", "1";
    scalar_loads_return_in_any_order: ReadBeforeWait { .. },
        "s_load_dword s10, s[8:9], 0 | s_load_dword s11, s[8:9], 4 | s_waitcnt lgkmcnt(?) | s_mov_b32 s12, s10", "1", "0";
    a_scalar_load_may_overtake_lds: ReadBeforeWait { .. },
        "ds_read_b32 v2, v1 | s_load_dword s10, s[8:9], 0 | s_waitcnt lgkmcnt(?) | v_mov_b32 v3, v2", "1", "0";
    a_load_overwrites_a_flat_one: WriteBeforeWait { .. },
        "v_mov_b32 v4, s8 | v_mov_b32 v5, s9 | flat_load_dword v2, v[4:5] | ? | global_load_dword v2, v1, s[8:9]",
        "s_nop 0", "s_waitcnt lgkmcnt(0)";
    flat_needs_both_counters: ReadBeforeWait { .. }, FLAT, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0) lgkmcnt(0)";
    an_implied_read_needs_its_wait: ReadBeforeWait { .. },
        "s_load_dwordx2 vcc, s[8:9], 0 | ? | s_cbranch_vccz block1 | block1:", "", "s_waitcnt lgkmcnt(0)";
    overwriting_a_pending_result: WriteBeforeWait { .. },
        "global_load_dword v2, v1, s[8:9] | ? | v_mov_b32 v2, 0", "", "s_waitcnt vmcnt(0)";
    only_the_same_queue_may_load_over_a_load: WriteBeforeWait { .. },
        "global_load_dword v2, v1, s[8:9] | ?", "ds_read_b32 v2, v1", "global_load_dword v2, v1, s[8:9]";

    sgpr_into_vector_memory: Hazard { needed: 5, found: 4, .. },
        "v_mov_b32 v2, s8 | v_readfirstlane_b32 s8, v2 | s_nop ? | global_load_dword v3, v1, s[8:9]", "3", "4";
    sgpr_into_a_lane_select: Hazard { needed: 4, .. },
        "v_readfirstlane_b32 s10, v0 | s_nop ? | v_readlane_b32 s11, v0, s10", "2", "3";
    vcc_into_div_fmas: Hazard { needed: 4, .. },
        "v_cmp_eq_u32 vcc, 0, v0 | s_nop ? | v_div_fmas_f32 v2, v0, v0, v0", "2", "3";
    vgpr_into_dpp: Hazard { needed: 2, .. },
        "v_mov_b32 v2, v0 | s_nop ? | v_mov_b32_dpp v3, v2 row_shr:1 row_mask:0xf bank_mask:0xf", "0", "1";
    exec_into_dpp: Hazard { needed: 5, .. },
        "v_cmpx_ne_u32 vcc, 0, v0 | s_nop ? | v_mov_b32_dpp v3, v0 row_shr:1 row_mask:0xf bank_mask:0xf", "3", "4";
    overwriting_the_data_of_a_wide_store: Hazard { needed: 1, .. },
        "global_store_dwordx3 v1, v[2:4], s[8:9] | ? | v_mov_b32 v4, 0", "", "s_nop 0";
    m0_into_movrel: Hazard { needed: 1, .. }, "s_mov_b32 m0, 1 | ? | s_movrels_b32 s10, s8", "", "s_nop 0";
    // 0x901 names the denormal bits of the mode register, and 0xf801 all of it.
    setreg_into_getreg: Hazard { needed: 2, .. },
        "s_setreg_b32 0x901, s10 | s_nop ? | s_getreg_b32 s10, 0xf801", "0", "1";
    a_hazard_across_a_branch: Hazard { needed: 4, found: 3, .. },
        "v_cmp_eq_u32 vcc, 0, v0 | s_branch block2 | block1: | s_nop 7 | block2: | s_nop ? | v_div_fmas_f32 v2, v0, v0, v0",
        "1", "2";

    a_vector_clause_overwrites_its_address: ClauseOverlap { .. },
        "global_load_dword v2, v1, s[8:9] | ? | global_load_dword v1, v1, s[8:9]", "", "s_nop 0";
    a_clause_overwrites_what_it_stores: ClauseOverlap { .. },
        "global_store_dword v1, v3, s[8:9] | global_load_dword v2, v1, s[8:9] | global_load_dword v?, v1, s[8:9]", "3", "4";
    a_scalar_clause_overwrites_its_base: ClauseOverlap { .. },
        "s_load_dword s10, s[4:5], 0 | ? | s_load_dword s4, s[8:9], 0", "", "s_nop 0";
    a_misaligned_scalar_load_overwrites_its_base: Erratum { .. }, "s_load_dwordx4 s[8:11], s[8:9], ?", "8", "16";

    an_indexed_vgpr_beyond_the_count: RegisterBeyondCount { count: 24, .. },
        "s_set_gpr_idx_on ?, 1 | v_mov_b32 v2, v3 | s_set_gpr_idx_off", "21", "20";
    a_vgpr_beyond_the_count: RegisterBeyondCount { count: 24, .. }, "v_mov_b32 v?, 0", "24", "23";
    an_sgpr_beyond_the_count: RegisterBeyondCount { count: 32, .. }, "s_mov_b32 s?, 0", "32", "31";

    beyond_a_buffer: OutOfBounds { space: Space::Global, .. }, "global_load_dword v2, v1, s[8:9] offset:?", "513", "512";
    before_a_buffer: OutOfBounds { space: Space::Global, .. }, "global_store_byte v1, v0, s[8:9] offset:?", "-1", "0";
    a_scalar_load_beyond_a_buffer: OutOfBounds { .. }, "s_load_dwordx2 s[10:11], s[8:9], ?", "1020", "1016";
    a_scalar_load_with_no_lanes: OutOfBounds { .. }, "s_mov_b64 exec, 0 | s_load_dword s10, s[8:9], ?", "1024", "0";
    a_lost_carry: OutOfBounds { .. },
        "s_add_u32 s8, s8, 0x200 | ? | global_load_dword v2, v1, s[8:9]", "", "s_addc_u32 s9, s9, 0";
    beyond_lds: OutOfBounds { space: Space::Shared, .. }, "ds_write_b32 v1, v0 offset:?", "516", "512";
    beyond_scratch: OutOfBounds { space: Space::Private, .. },
        "buffer_store_dword v0, off, s[0:3], 0 offset:?", "16", "12";
    a_store_to_the_arguments: ReadOnly { .. }, "v_mov_b32 v2, 0 | global_store_dword v2, v0, s[?]", "4:5", "8:9";
    a_store_to_the_code: ReadOnly { .. },
        "v_mov_b32 v2, 0 | s_getpc_b64 s[10:11] | global_store_dword v2, v0, s[?]", "10:11", "8:9";

    a_misaligned_scalar_load: Misaligned { align: 4, .. }, "s_load_dword s10, s[8:9], ?", "2", "4";
    a_misaligned_wide_lds_access: Misaligned { align: 16, .. },
        "v_mov_b32 v2, ? | ds_read_b96 v[4:6], v2", "8", "16";
    a_misaligned_atomic: Misaligned { align: 4, .. }, "global_atomic_add v1, v0, s[8:9] offset:?", "2", "4";
    a_negative_scratch_base: NegativeScratchBase { base: -4 },
        "v_mov_b32 v2, ? | buffer_load_dword v3, v2, s[0:3], 0 offen offset:8", "-4", "4";
    scratch_without_the_waves_offset: Undefined(_),
        "s_sub_u32 s0, s0, ? | s_subb_u32 s1, s1, 0 | buffer_load_dword v3, off, s[0:3], 0", "s7", "0";
    a_damaged_scratch_descriptor: Undefined(_), "s_mov_b32 s?, 0 | buffer_load_dword v3, off, s[0:3], 0", "2", "10";
    a_wide_scratch_access: Undefined(_),
        "buffer_load_?, off, s[0:3], 0", "dwordx2 v[2:3]", "dword v2";

    a_barrier_before_a_store_is_done: BarrierWithAccesses, "ds_write_b32 v1, v0 | ? | s_barrier", "", "s_waitcnt lgkmcnt(0)";
    a_barrier_that_one_wave_skips: BarrierNeverMet,
        "v_cmp_gt_u32 vcc, ?, v0 | s_cbranch_vccz block2 | block1: | s_barrier | block2:", "64", "0x80";
    a_scalar_load_of_stored_bytes: StaleScalarLoad { .. },
        "global_store_byte v1, v0, s[8:9] | s_waitcnt vmcnt(0) | s_load_dword s10, s[8:9], ?", "508", "512";
    a_store_under_a_scalar_load: StoreOverScalarLoad { .. },
        "s_load_dword s10, s[8:9], 508 | ? | global_store_dword v1, v0, s[8:9]", "", "s_waitcnt lgkmcnt(0)";
    a_trap: Trap, "?", "s_trap 2", "";
    an_endless_loop: StepLimit(1000), "s_cmp_eq_u32 0, ? | block1: | s_cbranch_scc1 block1 | block2:", "0", "1";
    a_jump_out_of_the_code: IllegalInstruction(_), "s_getpc_b64 s[10:11] | s_add_u32 s10, s10, 8 | s_setpc_b64 s[?]", "8:9", "10:11";
}

#[test]
fn without_xnack_a_clause_may_overwrite_its_address() {
    let program = program("global_load_dword v2, v1, s[8:9] | global_load_dword v1, v1, s[8:9]");
    assert_eq!(fault_in(&object_for(program, &"gfx900:xnack-".parse::<Target>().unwrap())), None);
}

#[test]
fn what_is_unset_holds_noise_that_follows_the_seed() {
    for body in ["", "v_mov_b32 v2, s20", "ds_read_b32 v2, v1", "buffer_load_dword v2, off, s[0:3], 0"] {
        let [first, again, other] = [1, 1, 2].map(|seed| lanes_with(body, Launch { seed, ..Launch::default() }));
        assert_eq!(first, again);
        assert!(first.iter().zip(other).all(|(&first, other)| first != other), "{body}");
    }
}

#[test]
fn interleaving_shows_a_missing_barrier() {
    let code = "ds_write_b32 v1, v0 | s_waitcnt 0 | ? | v_xor_b32 v2, 0x100, v1 | ds_read_b32 v2, v2 | s_waitcnt 0
                global_store_dword v1, v2, s[8:9]";
    let depends_on_order = |barrier| {
        let object = object(&code.replace('?', barrier));
        let run = |interleave| launch(&object, &Launch { interleave, ..Launch::linear(1, 128) }, &[0; 128]).unwrap().0;
        run(false) != run(true)
    };
    assert!(depends_on_order("") && !depends_on_order("s_barrier"));
}

#[test]
fn a_fault_names_its_place_and_leaves_the_arguments_alone() {
    let object = object("global_store_dword v1, v0, s[8:9] | s_trap 2");
    let mut arguments = [Argument::Buffer(vec![9; 256])];
    let error: Error = amd::run(&object, None, &Launch::linear(1, 64), &mut arguments).unwrap_err();
    assert_eq!(error.to_string(), "the kernel trapped (workgroup [0, 0, 0], wave 0 at k+0x20: s_trap 2)");
    assert_eq!(arguments, [Argument::Buffer(vec![9; 256])]);
}
