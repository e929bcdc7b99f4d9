//! Random programs read the same values after allocation as before it, and the checker agrees.

mod generate;
mod simulate;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Opcode, Operand, Program, Target};
use wavesmith_regalloc::Allocator;

use generate::{Shape, generate};
use simulate::simulate;

fn mix(number: u64) -> u64 {
    let round = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let bits = round(round(number.wrapping_add(0x9e37_79b9_7f4a_7c15)));
    bits ^ bits >> 32
}

/// `WAVESMITH_SEEDS` multiplies the number of seeds, for a longer search.
fn allocate_all(seeds: u64, shape: Shape) -> Vec<Program> {
    let factor = std::env::var("WAVESMITH_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    let mut allocator = Allocator::default();
    let allocate = |seed| {
        let input = generate(seed, shape);
        let mut output = input.clone();
        let liveness = Liveness::of(&output);
        if let Err(error) = allocator.allocate(&mut output, &liveness, &Target::GFX900, true) {
            panic!("seed {seed}: {error}\n{input}\n{output}");
        }
        let (expected, found) = (simulate(&input), simulate(&output));
        let agrees = expected.iter().zip(&found).all(|(expected, found)| expected.is_none() || expected == found);
        assert!(agrees && expected.len() == found.len(), "seed {seed}:\n{input}\n{output}");
        for block in &output.blocks {
            for (index, inst) in block.insts.iter().enumerate() {
                assert_eq!(inst.check(&Target::GFX900), Ok(()), "seed {seed}: {inst}");
                if inst.opcode == Opcode::S_GETPC_B64 {
                    let run = [1, 2].map(|offset| block.insts[index + offset].opcode);
                    assert_eq!(run, [Opcode::S_ADD_U32, Opcode::S_ADDC_U32], "seed {seed}");
                }
            }
        }
        output
    };
    (0..seeds * factor).map(allocate).collect()
}

fn count(programs: &[Program], is_counted: impl Fn(&wavesmith_isa::Inst) -> bool) -> usize {
    programs
        .iter()
        .flat_map(|program| &program.blocks)
        .flat_map(|block| &block.insts)
        .filter(|inst| is_counted(inst))
        .count()
}

#[test]
fn low_pressure_needs_no_spills() {
    let programs = allocate_all(600, Shape { lasting: [1, 2], statements: 40, max_group_size: 256 });
    assert_eq!(count(&programs, |inst| matches!(inst.opcode, Opcode::V_WRITELANE_B32 | Opcode::BUFFER_STORE_DWORD)), 0);
}

#[test]
fn sgprs_spill_to_lanes() {
    let programs = allocate_all(60, Shape { lasting: [120, 4], statements: 150, max_group_size: 256 });
    assert!(count(&programs, |inst| inst.opcode == Opcode::V_READLANE_B32) > 0);
    assert_eq!(count(&programs, |inst| inst.opcode == Opcode::BUFFER_STORE_DWORD), 0);
}

#[test]
fn both_classes_spill_in_the_largest_groups() {
    let programs = allocate_all(60, Shape { lasting: [100, 80], statements: 200, max_group_size: 1024 });
    assert!(programs.iter().all(|program| program.info.vgprs <= 64 && program.info.scratch_bytes > 8));
}

#[test]
fn thousands_of_values_overflow_the_lanes_and_the_offset_field() {
    let programs = allocate_all(2, Shape { lasting: [2000, 1500], statements: 300, max_group_size: 1024 });
    let is_far = |offset: Operand| offset.class().is_some();
    assert!(count(&programs, |inst| inst.opcode == Opcode::BUFFER_LOAD_DWORD && is_far(inst.srcs[3])) > 0);
    assert!(count(&programs, |inst| inst.opcode == Opcode::S_MOV_B64 && inst.to_string() == "s_mov_b64 exec, 1") > 0);
}
