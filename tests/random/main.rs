//! Random programs give the same results in the interpreter, before and after optimisation, and in the emulators.
//!
//! ```text
//! cargo test --test random                          # the first 540 seeds, and the programs that once failed
//! WAVESMITH_SEEDS=0..100000 cargo test --profile quick --test random -- --ignored --nocapture
//! WAVESMITH_SEEDS=1234 cargo test --test random -- --ignored --nocapture
//! ```
//!
//! Each seed's program runs on one target, and the families take turns. Every seed that fails is listed. The first few
//! failures of each kind are shrunk and saved under `target/tmp/random`, each with its inputs and the command that runs
//! it. Copied into `regressions`, a saved `program.ir` is a test on every family.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `WAVESMITH_TARGETS=gfx942,gfx1100/64` | Every program runs on those targets, the second with waves of 64 lanes. |
//! | `WAVESMITH_ROUTE=llc` | LLVM compiles the programs. `route.rs` also has `assembly`, `extern` and `functions`. |
//! | `WAVESMITH_THREADS=1` | The default is one for each core. |
//! | `WAVESMITH_SAVE=FOLDER` | Every chosen program is saved there. |

mod case;
mod check;
mod dice;
mod expected;
mod generate;
mod llvm;
mod route;
mod save;
mod setting;
mod sweep;
mod tally;
mod targets;

use std::path::Path;

use wavesmith::Context;

use check::Checker;
use generate::generate;

#[test]
fn random_programs_agree() {
    sweep::run(0..540).assert_enough_compared();
}

#[test]
#[ignore = "takes its seeds from WAVESMITH_SEEDS"]
fn chosen_seeds_agree() {
    let seeds = std::env::var("WAVESMITH_SEEDS").expect("WAVESMITH_SEEDS is a seed or a range, such as 0..1000");
    let number = |text: &str| text.parse::<u64>().expect("a seed");
    let (first, end) =
        seeds.split_once("..").map_or_else(|| (number(&seeds), number(&seeds) + 1), |(a, b)| (number(a), number(b)));
    if let Some(folder) = std::env::var_os("WAVESMITH_SAVE") {
        (first..end).for_each(|seed| drop(save::save(&generate(seed), "A random program.", Path::new(&folder))));
    }
    let tally = sweep::run(first..end);
    if end - first >= 100 {
        tally.assert_enough_compared();
    }
}

#[test]
fn programs_that_once_failed_agree() {
    let targets: Vec<_> = targets::TURNS.iter().map(|turn| turn[0]).collect();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/random/regressions").read_dir().unwrap() {
        let path = file.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        let setting = source.lines().next().unwrap().parse().unwrap();
        if let Err(failure) = Checker::default().check(&source, &setting, &targets) {
            panic!("{}: {failure}", path.display());
        }
    }
}

#[test]
fn random_programs_reach_the_rare_instructions() {
    let mut missing =
        vec!["BYTE_1", "sext(", "_d16_hi", "v_sad_u32", "v_bfi_b32", "v_med3_i32", "v_med3_u32", "v_min3_f32"];
    let mut context = Context::default();
    for seed in 0..3000 {
        let module = wavesmith::ir::text::parse(&generate(seed).source()).unwrap();
        let text = context.compile(module, &Default::default()).unwrap().assembly().unwrap();
        missing.retain(|pattern| !text.contains(pattern));
        if missing.is_empty() {
            return;
        }
    }
    panic!("no program has {missing:?}");
}
