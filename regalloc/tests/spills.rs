//! What is spilled, and when.

use std::fmt::Write;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Class, Opcode, Program, Target};
use wavesmith_regalloc::{Allocator, Error};

fn allocate(text: &str) -> Result<Program, Error> {
    let mut program: Program = text.parse().unwrap();
    let liveness = Liveness::of(&program);
    Allocator::default().allocate(&mut program, &liveness, &Target::GFX900, true).map(|()| program)
}

/// The template once for each number, which stands where it has `#`.
fn repeat(template: &str, numbers: impl Iterator<Item = u32>) -> String {
    numbers.fold(String::new(), |mut text, number| {
        writeln!(text, "{}", template.replace('#', &number.to_string())).unwrap();
        text
    })
}

/// Makes this many VGPRs, then reads them from the last to the first.
fn stack(count: u32) -> String {
    repeat("v_not_b32 %v#, 0", 0..count) + &repeat("ds_write_b32 %v#, %v#", (0..count).rev())
}

fn count(program: &Program, block: usize, opcode: Opcode) -> usize {
    program.blocks[block].insts.iter().filter(|inst| inst.opcode == opcode).count()
}

#[test]
fn the_limit_follows_the_group_size() {
    for (group_size, limit) in [(256, 256), (512, 128), (1024, 64)] {
        let text = |count| format!("max_group_size {group_size}\nblock0:\n{}", stack(count));
        assert_eq!(allocate(&text(limit)).unwrap().info.vgprs, limit);
        assert_eq!(allocate(&text(limit + 1)).unwrap_err(), Error::NeedsScratch);
    }
}

#[test]
fn only_the_excess_is_spilled_and_slots_are_reused() {
    let second = repeat("v_not_b32 %v1#, 0", 1000..1266) + &repeat("ds_write_b32 %v1#, %v1#", 1000..1266);
    let program = allocate(&format!("inputs SCRATCH\nscratch_bytes 16\nblock0:\n{}{second}", stack(266))).unwrap();
    assert_eq!(
        [Opcode::BUFFER_STORE_DWORD, Opcode::BUFFER_LOAD_DWORD].map(|opcode| count(&program, 0, opcode)),
        [20; 2]
    );
    assert_eq!(program.info.scratch_bytes, 16 + 4 * 10);
}

#[test]
fn constants_are_made_again_and_need_no_scratch() {
    let text = format!("block0:\ncopy %v300, 1234\n{}ds_write_b32 %v300, %v300", stack(256));
    let program = allocate(&text).unwrap();
    let insts = &program.blocks[0].insts;
    assert_eq!(insts[insts.len() - 2].to_string(), "v_mov_b32_e32 v0, 0x4d2");
    assert_eq!(count(&program, 0, Opcode::V_MOV_B32), 1);
}

#[test]
fn a_loop_keeps_what_it_reads() {
    let make = repeat("s_not_b32 %s#, 0", 0..150);
    let [inside, after] = [0..90, 90..150].map(|numbers| repeat("s_cmp_eq_u32 %s#, 0", numbers));
    let again = repeat("s_cmp_eq_u32 %s#, 1", 0..90);
    let text = format!("block0: wave 1\n{make}block1: wave 1 2 depth 1\n{inside}block2:\n{after}{again}");
    let program = allocate(&text).unwrap();
    assert_eq!([0, 1, 2].map(|block| count(&program, block, Opcode::V_READLANE_B32)), [0, 0, 50]);
    assert_eq!((program.info.sgprs, program.info.vgprs), (100, 1));
}

#[test]
fn the_descriptor_is_finished_before_the_first_spill() {
    let setup = "s_add_u32 s0, s0, s4\ns_addc_u32 s1, s1, 0\n";
    let program = allocate(&format!("inputs SCRATCH\nblock0:\n{}{setup}", stack(300))).unwrap();
    assert!(program.to_string().replace("    ", "").contains(&format!("block0:\n{setup}")));
}

#[test]
fn full_scratch_is_an_error() {
    let limit = Target::GFX900.max_scratch_bytes();
    let text = format!("inputs SCRATCH\nscratch_bytes {limit}\nblock0:\n{}", stack(257));
    assert_eq!(allocate(&text).unwrap_err(), Error::ScratchFull { needed: limit + 4, limit });
}

#[test]
fn too_many_lane_writes_are_an_error() {
    let text = format!("inputs SCRATCH\nblock0:\n{}", repeat("v_writelane_b32 %v#, 0, 0", 0..257));
    assert_eq!(allocate(&text).unwrap_err(), Error::OutOfRegisters { class: Class::Vgpr, limit: 256 });
}

#[test]
fn a_load_serves_only_the_lanes_that_were_on() {
    let loads = |between: &str| {
        let read = "ds_write_b32 %v300, %v300\n";
        let text = format!("inputs SCRATCH\nblock0:\nv_not_b32 %v300, 0\n{}{read}{between}\n{read}", stack(256));
        count(&allocate(&text).unwrap(), 0, Opcode::BUFFER_LOAD_DWORD)
    };
    assert_eq!([loads("s_nop 0"), loads("s_mov_b64 exec, -1")], [1, 2]);
}
