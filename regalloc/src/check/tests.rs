//! Each test shows the checker a right allocation, and then the same with one thing broken.

use wavesmith_isa::{Opcode, Program, Target};

use super::{Problem, check};

fn verdict(input: &str, output: &str) -> Result<(), Problem> {
    let header = "inputs SCRATCH\nmax_group_size 256\n";
    let input: Program = format!("{header}{input}").parse().unwrap();
    let output: Program = format!("{header}scratch_bytes 8\nvgprs 8\nsgprs 12\nuses_vcc\n{output}").parse().unwrap();
    let is_added = |opcode: Opcode| ["mov", "lane", "buffer"].iter().any(|part| opcode.mnemonic().contains(part));
    let added: Vec<bool> =
        output.blocks.iter().flat_map(|block| &block.insts).map(|inst| is_added(inst.opcode)).collect();
    check(&input, &output, &added, &Target::GFX900).map_err(|fault| fault.problem)
}

/// Each breakage is a piece of the output, what replaces it, and the problem that must result.
fn assert_rejects(input: &str, output: &str, breakages: &[(&str, &str, Problem)]) {
    assert_eq!(verdict(input, output), Ok(()));
    for (right, wrong, problem) in breakages {
        assert_eq!(output.matches(right).count(), 1, "{right}");
        assert_eq!(verdict(input, &output.replace(right, wrong)), Err(problem.clone()), "{right} -> {wrong}");
    }
}

fn lost(block: u32, inst: u32) -> Problem {
    Problem::Lost { block, inst }
}

#[test]
fn straight_code() {
    let input = "block0:
        copy %v0, v0
        copy %v1, 7
        v_not_b32 %v2, %v0
        v_xor_b32 %v3, %v1, %v0
        v_mac_f32 %v3, %v2, %v2
        s_endpgm";
    let output = "block0:
        v_mov_b32 v1, 7
        v_not_b32 v2, v0
        v_xor_b32 v3, v1, v0
        v_mac_f32 v3, v2, v2
        s_endpgm";
    let breakages = [
        ("v1, 7", "v1, 8", lost(0, 2)),
        ("v_mov_b32 v1, 7", "", lost(0, 1)),
        ("v_not_b32 v2, v0", "v_not_b32 v2, v4", lost(0, 1)),
        ("v_not_b32 v2, v0", "v_not_b32 v2, v0\nv_mov_b32 v0, v2", lost(0, 3)),
        ("v_mac_f32 v3", "v_mac_f32 v4", lost(0, 3)),
        ("v_xor_b32", "v_or_b32", Problem::Mismatch),
        ("v_mac_f32 v3, v2, v2", "", Problem::Mismatch),
        ("v_mov_b32 v1, 7", "v_mov_b32 v8, 7", Problem::BadRegister),
        ("s_endpgm", "s_mov_b32 s1, 0\ns_endpgm", lost(0, 5)),
    ];
    assert_rejects(input, output, &breakages);
}

#[test]
fn overlapping_moves_and_early_results() {
    let input = "block0:
        global_load_dwordx2 %v[0:1], v[0:1], off
        copy %v[2:3], %v[0:1]
        v_mqsad_pk_u16_u8 %v[4:5], %v[2:3], 0, 0";
    let output = "block0:
        global_load_dwordx2 v[0:1], v[0:1], off
        v_mov_b32 v2, v1\nv_mov_b32 v1, v0
        v_mqsad_pk_u16_u8 v[4:5], v[1:2], 0, 0";
    let breakages = [
        ("v_mov_b32 v2, v1\nv_mov_b32 v1, v0", "v_mov_b32 v1, v0\nv_mov_b32 v2, v1", lost(0, 3)),
        ("v[4:5]", "v[2:3]", Problem::BadRegister),
    ];
    assert_rejects(input, output, &breakages);
}

#[test]
fn only_vgprs_are_safe_in_the_other_arm() {
    let input = "block0: lanes 1 2 wave 1
        v_not_b32 %v0, v0
        s_not_b32 %s1, s4
    block1: lanes 3 wave 2
        v_not_b32 %v2, 0
        s_not_b32 %s3, 0
    block2: lanes 3 wave 3
        v_xor_b32 %v4, %s1, %v0
    block3:";
    let output = "block0: lanes 1 2 wave 1
        v_not_b32 v1, v0
        s_not_b32 s5, s4
    block1: lanes 3 wave 2
        v_not_b32 v1, 0
        s_not_b32 s6, 0
    block2: lanes 3 wave 3
        v_xor_b32 v0, s5, v1
    block3:";
    assert_rejects(input, output, &[("s6", "s5", lost(2, 0))]);
}

#[test]
fn a_value_must_survive_the_back_edge() {
    let input = "block0: lanes 1 wave 1
        v_not_b32 %v0, v0
    block1: lanes 1 2 wave 1 2
        v_not_b32 %v1, %v0
        s_cbranch_execz block1
    block2:";
    let output = input.replace('%', "");
    assert_rejects(input, &output, &[("v1, v0", "v0, v0", lost(1, 0))]);
}

#[test]
fn spills() {
    let input = "block0: lanes 1 wave 1
        v_not_b32 %v0, v0
        s_not_b32 %s1, s4
        s_not_b64 exec, exec
    block1:
        v_xor_b32 %v2, %s1, %v0";
    let store = "buffer_store_dword v0, off, s[0:3], 0 offset:4";
    let output = format!(
        "block0: lanes 1 wave 1
        v_not_b32 v0, v0
        s_not_b32 s4, s4
        v_writelane_b32 v7, s4, 3
        {store}\ns_not_b64 exec, exec
    block1:
        v_readlane_b32 s5, v7, 3
        buffer_load_dword v1, off, s[0:3], 0 offset:4
        v_xor_b32 v0, s5, v1"
    );
    let breakages = [
        ("v7, 3", "v7, 2", lost(1, 2)),
        ("v1, off, s[0:3], 0 offset:4", "v1, off, s[0:3], 0", lost(1, 2)),
        ("v1, off, s[0:3], 0 offset:4", "v1, off, s[0:3], 0 offset:8", Problem::BadAddition),
        (&format!("{store}\ns_not_b64 exec, exec"), &format!("s_not_b64 exec, exec\n{store}"), Problem::WrongLanes),
        ("v_xor_b32 v0", "v_xor_b32 v7", Problem::BadRegister),
        ("block1:", "block1:\ns_mov_b64 exec, 1", lost(1, 3)),
    ];
    assert_rejects(input, &output, &breakages);
}
