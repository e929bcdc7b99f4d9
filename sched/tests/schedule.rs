//! Scheduling on generated programs: it keeps their meaning, and keeps their registers within an occupancy.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Class, Format, Inst, Memory, Opcode, Operand, Program, Props, Target};
use wavesmith_sched::Scheduler;

fn scheduled(text: &str) -> (Program, Program) {
    let before: Program = text.parse().unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let mut after = before.clone();
    let liveness = Liveness::of(&after);
    Scheduler::default().schedule(&mut after, &liveness, &Target::GFX900);
    (before, after)
}

fn words(operand: Operand) -> Vec<(bool, usize)> {
    match operand {
        Operand::Temp(temp) => temp.words().map(|word| (true, word)).collect(),
        Operand::Reg(reg) => reg.indices().map(|index| (false, index)).collect(),
        _ => Vec::new(),
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A digest of what each instruction does and sees. A load sees the last fence, and each store that may alias it.
fn observations(insts: &[Inst]) -> Vec<u64> {
    let mut registers = BTreeMap::new();
    let mut stores: Vec<(bool, u64, i32, u64)> = Vec::new();
    let mut fence = 0;
    let mut seen = Vec::new();
    for inst in insts {
        let info = inst.opcode.info();
        let value_of = |operand| {
            words(operand).iter().map(|word| registers.get(word).map_or(digest(word), |&value| value)).collect()
        };
        let operands: Vec<Vec<u64>> =
            inst.reads().chain(inst.implied_reads().map(Operand::from)).map(value_of).collect();
        let mut result = digest((inst.to_string(), &operands));
        let is_lds = info.format == Format::Ds;
        if inst.opcode == Opcode::S_WAITCNT || inst.memory.contains(Memory::ORDERED) {
            result = digest((result, fence, stores.iter().map(|store| store.3).collect::<BTreeSet<_>>()));
            fence = result;
        } else if info.has(Props::LOAD | Props::STORE) && !inst.memory.contains(Memory::CONSTANT) {
            let base = digest(&operands[0]);
            let aliases = stores.iter().filter(|store| store.0 == is_lds && (store.1 != base || store.2 == inst.imm));
            result = digest((result, fence, aliases.map(|store| store.3).collect::<Vec<_>>()));
            if info.has(Props::STORE) {
                stores.push((is_lds, base, inst.imm, result));
            }
        }
        for word in inst.writes().chain(inst.implied_writes().map(Operand::from)).flat_map(words) {
            registers.insert(word, digest((result, word)));
        }
        seen.push(result);
    }
    seen.sort_unstable();
    seen
}

/// Few words make for many dependences, and many for high pressure. The second block reads some of them.
fn random_program(random: &mut fastrand::Rng) -> String {
    let count = random.u32(3..80);
    let mut text = String::from("block0: lanes 1 wave 1\n");
    for _ in 0..random.u32(1..300) {
        let [v, w, x] = [(); 3].map(|()| format!("%v{}", random.u32(..count)));
        let [s, t] = [(); 2].map(|()| format!("%s{}", 100 + random.u32(..6)));
        let (address, offset, pair) = (format!("%v{}", random.u32(..3)), 4 * random.u32(..3), random.u32(..count) & !1);
        let flag = ["", "", "", "", "", "!constant", "!constant", "!ordered"][random.usize(..8)];
        text += &match random.u32(..40) {
            0..=5 => format!("global_load_dword {v}, {address}, s[0:1] offset:{offset} {flag}"),
            6..=9 => format!("ds_read_b32 {v}, {address} offset:{offset}"),
            10 | 11 => format!("global_store_dword {address}, {v}, s[0:1] offset:{offset}"),
            12 | 13 => format!("ds_write_b32 {address}, {v} offset:{offset}"),
            14 => format!("s_load_dword {s}, s[2:3], {t} !constant"),
            15 => format!("s_cmp_eq_u32 {s}, 0\nv_mov_b32 {v}, {w}\ns_cselect_b32 {t}, {s}, 1"),
            16 | 17 => format!("s_add_u32 {s}, {t}, 1"),
            18 => format!("v_cmp_eq_u32 vcc, {v}, {w}"),
            19 if random.u32(..4) == 0 => format!("v_div_fmas_f32 {v}, {w}, {x}, {x}"),
            19 => format!("v_add_co_u32 {v}, vcc, {w}, {x}\nv_addc_co_u32 {w}, vcc, {x}, {x}, vcc"),
            20 => format!("v_readfirstlane_b32 {s}, {v}"),
            21 => format!("v_lshlrev_b64 %v[{pair}:{}], {s}, %v[0:1]", pair + 1),
            22..=24 => format!("copy {v}, {w}"),
            25 | 26 => format!("v_mac_f32 {v}, {w}, {x}"),
            27 if random.bool() => ["s_waitcnt lgkmcnt(0)", "s_not_b64 exec, exec"][random.usize(..2)].to_owned(),
            _ => format!("v_fma_f32 {v}, {w}, {x}, {s}"),
        };
        text.push('\n');
    }
    text += "block1:\n";
    (0..count).step_by(4).for_each(|word| writeln!(text, "ds_write_b32 %v0, %v{word}").unwrap());
    text
}

#[test]
fn random_programs_keep_their_meaning() {
    let mut changed = 0;
    for seed in 0..400 {
        let (before, after) = scheduled(&random_program(&mut fastrand::Rng::with_seed(seed)));
        let insts = |program: &Program| program.blocks.iter().flat_map(|block| block.insts.clone()).collect::<Vec<_>>();
        assert!(observations(&insts(&before)) == observations(&insts(&after)), "seed {seed}:\n{before}\n{after}");
        changed += usize::from(insts(&before) != insts(&after));
    }
    assert!(changed > 300, "only {changed} programs were reordered");
}

/// The most VGPRs that are live at once in a program of one block.
fn peak_vgprs(program: &Program) -> usize {
    let is_vector = |operand: &Operand| operand.class() == Some(Class::Vgpr);
    let mut live = BTreeSet::new();
    let counts = program.blocks[0].insts.iter().rev().map(|inst| {
        inst.writes().flat_map(words).for_each(|word| _ = live.remove(&word));
        live.extend(inst.reads().filter(is_vector).flat_map(words));
        live.len()
    });
    counts.max().unwrap_or(0)
}

/// The loads before the first arithmetic.
fn leading_loads(program: &Program) -> usize {
    program.blocks[0].insts.iter().take_while(|inst| inst.opcode.info().has(Props::LOAD)).count()
}

#[test]
fn loads_rise_only_as_far_as_the_occupancy_allows() {
    let sum = |header: &str| {
        let mut text = format!("{header}\nblock0:\n");
        for word in 2..202 {
            writeln!(text, "global_load_dword %v{word}, %v0, s[0:1]\nv_add_f32 %v1, %v1, %v{word}").unwrap();
        }
        scheduled(&(text + "ds_write_b32 %v0, %v1")).1
    };
    let ten_waves = sum("max_group_size 256");
    assert!(peak_vgprs(&ten_waves) <= 24 && leading_loads(&ten_waves) >= 16, "{ten_waves}");
    // This much LDS allows four waves, whatever the registers.
    let four_waves = sum("max_group_size 256\nlds_bytes 16384");
    assert!(peak_vgprs(&four_waves) <= 64 && leading_loads(&four_waves) >= 32, "{four_waves}");
}

#[test]
fn a_matrix_product_whose_loads_come_first_gains_waves() {
    let (side, depth, cells) = (3, 16, 9);
    let by_steps: Vec<_> = (0..depth).flat_map(|step| (0..cells).map(move |cell| (step, cell))).collect();
    let by_cells: Vec<_> = (0..cells).flat_map(|cell| (0..depth).map(move |step| (step, cell))).collect();
    for products in [by_steps, by_cells] {
        let mut text = String::from("max_group_size 256\nblock0:\n");
        (0..2 * side * depth).for_each(|index| writeln!(text, "ds_read_b32 %v{}, %v0", 100 + index).unwrap());
        for (step, cell) in products {
            let (row, column) = (100 + step * side + cell / side, 100 + (depth + step) * side + cell % side);
            let sum = 1000 + step * cells + cell;
            let addend = if step == 0 { "0".to_owned() } else { format!("%v{}", sum - cells) };
            writeln!(text, "v_fma_f32 %v{sum}, %v{row}, %v{column}, {addend}").unwrap();
        }
        (0..cells)
            .for_each(|cell| writeln!(text, "ds_write_b32 %v0, %v{}", 1000 + (depth - 1) * cells + cell).unwrap());
        let (before, after) = scheduled(&text);
        assert!(peak_vgprs(&before) > 96 && peak_vgprs(&after) <= 24, "{after}");
        assert_eq!(observations(&before.blocks[0].insts), observations(&after.blocks[0].insts));
    }
}

#[test]
fn interleaved_chains_are_pulled_apart() {
    let mut text = String::from("max_group_size 256\nblock0:\n");
    (100..400).for_each(|word| writeln!(text, "v_add_f32 %v{word}, {word}, %v0").unwrap());
    (100..400).for_each(|word| writeln!(text, "v_mul_f32 %v{}, %v{word}, %v{word}", word + 300).unwrap());
    (400..700).for_each(|word| writeln!(text, "ds_write_b32 %v0, %v{word}").unwrap());
    let (before, after) = scheduled(&text);
    assert!(peak_vgprs(&before) > 256 && peak_vgprs(&after) <= 24, "{after}");
}

#[test]
fn copies_of_one_value_for_two_successors_take_one_register() {
    let mut text = String::from("max_group_size 256\nblock0: lanes 1 2 wave 1 2\n");
    for word in 100..200 {
        let sum = 1 + word % 16;
        writeln!(text, "global_load_dword %v{word}, %v0, s[0:1]\nv_add_f32 %v{sum}, %v{sum}, %v{word}").unwrap();
    }
    (20..52).for_each(|word| writeln!(text, "copy %v{word}, %v{}", 1 + word % 16).unwrap());
    for (block, words) in [(1, 20..36), (2, 36..52)] {
        writeln!(text, "block{block}:").unwrap();
        words.for_each(|word| writeln!(text, "ds_write_b32 v0, %v{word}").unwrap());
    }
    let (_, after) = scheduled(&text);
    // Ten waves leave seven registers beside the sums and the address.
    assert!((2..=7).contains(&leading_loads(&after)), "{after}");
}

#[test]
fn spilled_sgprs_give_loads_no_more_vgprs() {
    let mut text = String::from("max_group_size 256\nblock0: wave 1\n");
    (1000..1150).for_each(|word| writeln!(text, "s_mov_b32 %s{word}, 0").unwrap());
    text += "block1: wave 2\n";
    for word in 2..202 {
        writeln!(text, "global_load_dword %v{word}, %v0, s[0:1]\nv_add_f32 %v1, %v1, %v{word}").unwrap();
    }
    text += "ds_write_b32 %v0, %v1\nblock2:\n";
    (1000..1150).for_each(|word| writeln!(text, "s_cmp_eq_u32 %s{word}, 0").unwrap());
    let (_, mut after) = scheduled(&text);
    after.blocks.remove(0);
    // All the SGPRs leave room for seven waves.
    assert!(peak_vgprs(&after) <= 36, "{after}");
}
