//! Random programs give the same results in the interpreter, before and after optimisation, and in the emulators.
//!
//! ```text
//! cargo test --test random                          # 300 programs from a fixed seed
//! WAVESMITH_CASES=5000 cargo test --test random     # more of them
//! WAVESMITH_SEEDS=0..100000 cargo test --profile quick --test random -- --ignored --nocapture
//! WAVESMITH_SEEDS=1234 cargo test --test random -- --ignored --nocapture
//! ```
//!
//! `WAVESMITH_TARGETS=gfx942,gfx1100/64` runs every program on those targets, the second with waves of 64 lanes.
//!
//! The last two list every seed that fails. They shrink the first few failures of each kind, and save them under
//! `target/tmp/random`, each with its inputs and the command that runs it. With `WAVESMITH_SAVE=FOLDER`, they also
//! save every program there.

mod case;
mod check;
mod dice;
mod generate;
mod save;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::prelude::{Just, Strategy, TestCaseError};
use proptest::test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner};
use wavesmith::Context;

use case::Programs;
use check::{Failure, Tally, check};
use generate::generate;

const SHRUNK_OF_EACH_KIND: usize = 5;

#[test]
fn random_programs_agree() {
    let cases = std::env::var("WAVESMITH_CASES").map_or(300, |cases| cases.parse().expect("a number of cases"));
    match search(0..u64::MAX, cases) {
        Ok(tally) => assert_enough_compared(tally),
        Err(report) => panic!("{report}"),
    }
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
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(check::note_panic));
    let (tally, failures) = sweep(first, end);
    for (kind, seeds) in &failures {
        println!("\n{} failed with {kind}\nseeds: {seeds:?}", seeds.len());
        for &seed in seeds.iter().take(SHRUNK_OF_EACH_KIND) {
            println!("{}", search(Just(seed), 1).err().unwrap_or(format!("seed {seed} passes with a new context")));
        }
    }
    std::panic::set_hook(usual_hook);
    assert!(failures.is_empty(), "{} of {} programs failed", failures.values().flatten().count(), end - first);
    if end - first >= 100 {
        assert_enough_compared(tally);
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

fn assert_enough_compared(tally: Tally) {
    println!("{tally:?}");
    assert!(tally.written_words > 0 && 100 * tally.compared_words >= 95 * tally.written_words);
}

/// Checks seeds on all cores, and gives those that fail by the kind of their failure.
fn sweep(first: u64, end: u64) -> (Tally, BTreeMap<String, Vec<u64>>) {
    let next = AtomicU64::new(first);
    let results = Mutex::new((Tally::default(), BTreeMap::<_, Vec<_>>::new()));
    let work = || {
        let mut context = Context::default();
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&seed| seed < end) {
            match check(&generate(seed), &mut context) {
                Ok(tally) => results.lock().unwrap().0 += tally,
                Err(failure) => {
                    results.lock().unwrap().1.entry(kind(&failure)).or_default().push(seed);
                    context = Context::default();
                }
            }
        }
    };
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..thread_count).for_each(|_| drop(scope.spawn(work))));
    let (tally, mut failures) = results.into_inner().unwrap();
    failures.values_mut().for_each(|seeds| seeds.sort());
    (tally, failures)
}

/// The stage and the first words of the message, leaving out those with numbers.
fn kind(failure: &Failure) -> String {
    let words = failure.message.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    let words: Vec<_> = words.take_while(|word| !word.starts_with('(')).take(8).collect();
    format!("{:?}: {}", failure.stage, words.join(" "))
}

/// Checks programs until one fails. Shrinks and saves that one, and gives a report on it.
fn search(seeds: impl Strategy<Value = u64>, cases: u32) -> Result<Tally, String> {
    let config = Config { cases, max_shrink_iters: 50_000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let state = RefCell::new((Context::default(), Tally::default(), None));
    let outcome = runner.run(&Programs(seeds), |case| {
        let (context, total, first_kind) = &mut *state.borrow_mut();
        let failure = match check(&case, context) {
            Ok(tally) => {
                *total += tally;
                return Ok(());
            }
            Err(failure) => failure,
        };
        *context = Context::default();
        // A smaller program counts only if it fails in the same way.
        if *first_kind.get_or_insert_with(|| kind(&failure)) == kind(&failure) {
            return Err(TestCaseError::fail(failure.to_string()));
        }
        Ok(())
    });
    match outcome {
        Ok(()) => Ok(state.into_inner().1),
        Err(TestError::Fail(reason, case)) => Err(format!(
            "seed {}: {reason}\nshrunk to {}",
            case.setting.seed,
            save::save(&case, reason.message(), &Path::new(env!("CARGO_TARGET_TMPDIR")).join("random")).display()
        )),
        Err(TestError::Abort(reason)) => Err(reason.to_string()),
    }
}
