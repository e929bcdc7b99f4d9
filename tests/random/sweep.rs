//! Checks many seeds at once, and shrinks the programs that fail.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, Once};
use std::time::Instant;

use proptest::prelude::{Just, TestCaseError};
use proptest::test_runner::{Config, TestError, TestRunner};

use crate::case::{Case, Programs};
use crate::check::{self, Checker, Failure};
use crate::generate::generate;
use crate::route::{ROUTE, Route};
use crate::tally::Tally;
use crate::{save, targets};

const SHRUNK_OF_EACH_KIND: usize = 3;
const PROGRESS_INTERVAL: u64 = 20_000;

/// Fails if any seed does.
pub fn run(seeds: Range<u64>) -> Tally {
    static HOOK: Once = Once::new();
    HOOK.call_once(check::note_panics);
    let (next, start) = (AtomicU64::new(seeds.start), Instant::now());
    let failures = Mutex::new(BTreeMap::<String, Vec<u64>>::new());
    let work = || {
        let mut checker = Checker::default();
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&it| it < seeds.end) {
            if let Err(failure) = check(&generate(seed), &mut checker) {
                println!("seed {seed}: {failure}");
                failures.lock().unwrap().entry(kind(&failure)).or_default().push(seed);
            }
            if (seed + 1).is_multiple_of(PROGRESS_INTERVAL) {
                println!("at seed {} after {} s", seed + 1, start.elapsed().as_secs());
            }
        }
        checker.tally
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let thread_count = std::env::var("WAVESMITH_THREADS").map_or_else(|_| cores(), |count| count.parse().unwrap());
    let tally = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).fold(Tally::default(), Tally::merge)
    });
    println!("{tally}");
    let failures = failures.into_inner().unwrap();
    for (kind, failed) in &failures {
        println!("\n{} failed with {kind}\nseeds: {failed:?}", failed.len());
        // Through other tools each step of shrinking is slow, so it is for a seed that is asked for alone.
        let count = if *ROUTE == Route::Direct || seeds.end - seeds.start == 1 { SHRUNK_OF_EACH_KIND } else { 0 };
        failed.iter().take(count).for_each(|&seed| println!("seed {seed}: {}", shrink(seed, kind)));
    }
    assert!(failures.is_empty(), "{} programs failed", failures.values().flatten().count());
    tally
}

fn check(case: &Case, checker: &mut Checker) -> Result<(), Failure> {
    checker.check(&case.source(), &case.setting, &targets::for_seed(case.setting.seed))
}

/// The stage and the first words of the message, leaving out those with numbers.
fn kind(failure: &Failure) -> String {
    let words = failure.message.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    let words: Vec<_> = words.take_while(|word| !word.starts_with('(')).take(8).collect();
    format!("{:?}: {}", failure.stage, words.join(" "))
}

/// Saves the smallest program found that fails in the same way, and gives a report on it.
fn shrink(seed: u64, wanted: &str) -> String {
    let config = Config { cases: 1, max_shrink_iters: 5000, failure_persistence: None, ..Config::default() };
    let checker = RefCell::new(Checker::default());
    let outcome =
        TestRunner::new(config).run(&Programs(Just(seed)), |case| match check(&case, &mut checker.borrow_mut()) {
            Err(failure) if kind(&failure) == wanted => Err(TestCaseError::fail(failure.to_string())),
            _ => Ok(()),
        });
    let Err(TestError::Fail(reason, case)) = outcome else { return "it passes with a new context".into() };
    let path = save::save(&case, reason.message(), &Path::new(env!("CARGO_TARGET_TMPDIR")).join("random"));
    format!("{reason}\nshrunk to {}", path.display())
}
