//! Runs a program in every way, and compares what the IR fixes of the results.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, PanicHookInfo, catch_unwind};
use std::sync::LazyLock;

use wavesmith::exec::interp::{self, Doubt};
use wavesmith::exec::{Argument, Launch, amd, ptx};
use wavesmith::ir::eval::is_nan;
use wavesmith::ir::{Module, Type, text};
use wavesmith::{Code, Context, OptLevel, Options, Target};

use crate::case::{Case, Setting};
use crate::generate::{APPROXIMATE_ARGUMENT, APPROXIMATE_TYPES};

const AMD_TARGETS: [&str; 13] = [
    "gfx900",
    "gfx1100",
    "gfx942",
    "gfx1200",
    "gfx90a",
    "gfx1030",
    "gfx803",
    "gfx1010",
    "gfx1100/64",
    "gfx908",
    "gfx1150",
    "gfx1200/64",
    "gfx1010/64",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The program itself is wrong, or the interpreter is.
    Reference,
    RoundTrip,
    OptimizedIr,
    /// These two have the target's name.
    Compile(&'static str, OptLevel),
    Emulator(&'static str, OptLevel),
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub stage: Stage,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}: {}", self.stage, self.message)
    }
}

/// Counts over the programs that passed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub programs: usize,
    /// The 32-bit words of the buffers that the programs stored to.
    pub written_words: usize,
    /// Those of them that were compared in every bit.
    pub compared_words: usize,
    pub with_scratch: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.programs += other.programs;
        self.written_words += other.written_words;
        self.compared_words += other.compared_words;
        self.with_scratch += other.with_scratch;
    }
}

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

thread_local! {
    static PANIC_PLACE: Cell<String> = const { Cell::new(String::new()) };
}

/// A panic hook that prints nothing, and leaves the place for the failure's message.
pub fn note_panic(panic: &PanicHookInfo) {
    PANIC_PLACE.set(panic.location().map(|at| format!(" in {} line {}", at.file(), at.line())).unwrap_or_default());
}

fn attempt<T>(stage: Stage, work: impl FnOnce() -> Outcome<T>) -> Result<T, Failure> {
    let message = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!("panic{}: {}", PANIC_PLACE.take(), text.unwrap_or_default())
        }
    };
    Err(Failure { stage, message })
}

/// The context is kept between programs, as users keep theirs.
pub fn check(case: &Case, context: &mut Context) -> Result<Tally, Failure> {
    let setting = &*case.setting;
    let module = attempt(Stage::Reference, || Ok(text::parse(&case.source())?))?;
    attempt(Stage::RoundTrip, || round_trip(&module))?;
    let names = targets(setting.seed);
    let tally = check_on(names[0], &module, setting, context)?;
    names[1..].iter().try_for_each(|name| check_on(name, &module, setting, context).map(drop))?;
    Ok(tally)
}

/// Those that `WAVESMITH_TARGETS` names. Otherwise the AMD families take turns, and so do an old and a recent NVIDIA GPU.
fn targets(seed: u64) -> Vec<&'static str> {
    static CHOSEN: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("WAVESMITH_TARGETS").ok());
    let turn = seed as usize / 4;
    match &*CHOSEN {
        Some(names) => names.split(',').collect(),
        None => vec![AMD_TARGETS[turn % AMD_TARGETS.len()], ["sm_50", "sm_90"][turn % 2]],
    }
}

fn parse_target(name: &str) -> Target {
    let (id, lanes) = name.split_once('/').map_or((name, None), |(id, lanes)| (id, Some(lanes.parse().unwrap())));
    let target: Target = id.parse().unwrap();
    lanes.map_or(target, |lanes| target.with_wave_size(lanes).unwrap())
}

fn check_on(name: &'static str, module: &Module, setting: &Setting, context: &mut Context) -> Result<Tally, Failure> {
    let target = parse_target(name);
    let exact = Launch { wave_size: target.wave_size(), ..setting.launch };
    let expected = attempt(Stage::Reference, || Expected::new(module, &exact, setting))?;
    let options = |opt_level| Options {
        target,
        opt_level,
        code_object_version: setting.version,
        check: true,
        ..Options::default()
    };
    let launch = Launch { approximate: setting.seed & 1 != 0, interleave: setting.seed & 2 != 0, ..exact };

    // For NVIDIA, a float is classified by arithmetic on its bits, which the interpreter can't follow through a NaN.
    if let Target::Amd(_) = target {
        attempt(Stage::OptimizedIr, || {
            let (optimized, _) = context.optimize(module.clone(), &options(OptLevel::O2))?;
            let mut arguments = setting.arguments.clone();
            let report = interp::run(&round_trip(&optimized)?, None, &launch, &mut arguments)?;
            expected.check_still_fixed(&report.doubts)?;
            expected.compare(&arguments)
        })?;
    }
    let mut tally = expected.tally();
    for level in [OptLevel::O0, OptLevel::O2] {
        let compiled = attempt(Stage::Compile(name, level), || Ok(context.compile(module.clone(), &options(level))?))?;
        let object = attempt(Stage::Compile(name, level), || Ok(compiled.object()?))?;
        attempt(Stage::Emulator(name, level), || {
            let mut arguments = setting.arguments.clone();
            match &compiled.code {
                Code::Amd { programs, .. } => {
                    tally.with_scratch = usize::from(programs[0].info.scratch_bytes > 0);
                    amd::run(&object, None, &launch, &mut arguments)?;
                }
                Code::Nvidia { module, .. } => ptx::run(&module.text, None, &launch, &mut arguments)?,
            }
            expected.compare(&arguments)
        })?;
    }
    Ok(tally)
}

fn round_trip(module: &Module) -> Outcome<Module> {
    let printed = text::print(module);
    let again = text::parse(&printed)?;
    if text::print(&again) == printed { Ok(again) } else { Err("the text changes when it is read and printed".into()) }
}

struct Expected {
    arguments: Vec<Argument>,
    doubts: Vec<Vec<Doubt>>,
}

impl Expected {
    fn new(module: &Module, launch: &Launch, setting: &Setting) -> Outcome<Self> {
        let mut arguments = setting.arguments.clone();
        let report = interp::run(module, None, launch, &mut arguments)?;
        if report.steered {
            return Err("an approximate value steers the program".into());
        }
        Ok(Self { arguments, doubts: report.doubts })
    }

    fn tally(&self) -> Tally {
        let words = self.doubts.iter().flat_map(|doubts| doubts.chunks(4));
        let written = words.filter(|word| word.iter().any(|doubt| doubt.is_written()));
        let compared = written.clone().filter(|word| word.iter().all(|doubt| doubt.settled_bits() == 0xff));
        Tally { programs: 1, written_words: written.count(), compared_words: compared.count(), with_scratch: 0 }
    }

    /// Approximations are no matter here, since the exact math sequences start from them.
    fn check_still_fixed(&self, doubts: &[Vec<Doubt>]) -> Outcome<()> {
        for (number, (before, after)) in self.doubts.iter().zip(doubts).enumerate() {
            let became_open = |(before, after): (&Doubt, &Doubt)| before.settled_bits() & after.open_bits() != 0;
            if let Some(at) = before.iter().zip(after).position(became_open) {
                return Err(format!("an open value: argument {number} at byte {at} was fixed before").into());
            }
        }
        Ok(())
    }

    fn compare(&self, found: &[Argument]) -> Outcome<()> {
        for (number, pair) in self.arguments.iter().zip(found).enumerate() {
            let (Argument::Buffer(expected), Argument::Buffer(found)) = pair else { continue };
            if expected == found {
                continue;
            }
            let doubts = &self.doubts[number];
            let differs = |at: usize| (expected[at] ^ found[at]) & doubts[at].settled_bits() != 0;
            let word = |bytes: &[u8], at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
            let is_wrong = |&at: &usize| {
                let ty = APPROXIMATE_TYPES[at / 8 % APPROXIMATE_TYPES.len()];
                (at..at + 8).any(differs)
                    || number == APPROXIMATE_ARGUMENT && !is_near(ty, word(expected, at), word(found, at))
            };
            if let Some(at) = (0..expected.len()).step_by(8).find(is_wrong) {
                let (expected, found) = (word(expected, at), word(found, at));
                return Err(format!(
                    "wrong value: argument {number} at byte {at} is {found:#018x}, not {expected:#018x}"
                )
                .into());
            }
        }
        Ok(())
    }
}

/// Within the largest error bound, and one step more for the hardware's approximations beneath.
fn is_near(ty: Type, expected: u64, found: u64) -> bool {
    let rank = |bits: u64| i128::from(bits & !ty.sign_bit()) * if bits & ty.sign_bit() == 0 { 1 } else { -1 };
    match (is_nan(ty, expected), is_nan(ty, found)) {
        (false, false) => rank(expected).abs_diff(rank(found)) <= if ty == Type::F64 { 1 << 31 } else { 4 },
        (expected, found) => expected == found,
    }
}
