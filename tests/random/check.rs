//! Runs a program in every way, and compares what the IR fixes of the results.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavesmith::exec::{Launch, amd, interp, ptx};
use wavesmith::ir::{Module, Op, text};
use wavesmith::{Context, OptLevel, Options, Target};

use crate::dice::Dice;
use crate::expected::Expected;
use crate::route::{ROUTE, Route, Runnable};
use crate::setting::{KERNEL, Setting};
use crate::tally::Tally;
use crate::targets;

/// The share of programs that also get each of the checks that run no machine code.
const SIDE_CHECK_PERCENT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The program itself is wrong, or the interpreter is.
    Reference,
    RoundTrip,
    OptimizedIr,
    SameBytes,
    Compile(OptLevel),
    Emulator(OptLevel),
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub stage: Stage,
    pub target: Option<Target>,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let target = self.target.map(|target| format!(" for {}", targets::name(target))).unwrap_or_default();
        write!(out, "{:?}{target}: {}", self.stage, self.message)
    }
}

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

thread_local! {
    /// During an attempt, where it panicked.
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

/// From now on a panic within an attempt prints nothing, and leaves its place for the failure's message.
pub fn note_panics() {
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match PANIC_PLACE.take() {
        Some(_) => PANIC_PLACE.set(panic.location().map(|at| format!(" in {} line {}", at.file(), at.line()))),
        None => usual_hook(panic),
    }));
}

fn attempt<T>(stage: Stage, work: impl FnOnce() -> Outcome<T>) -> Result<T, Failure> {
    PANIC_PLACE.set(Some(String::new()));
    let (outcome, place) = (catch_unwind(AssertUnwindSafe(work)), PANIC_PLACE.take().unwrap_or_default());
    let message = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!("panic{place}: {}", text.unwrap_or_default())
        }
    };
    Err(Failure { stage, target: None, message })
}

/// Holds what is kept between programs. That includes the context, as users keep theirs.
#[derive(Default)]
pub struct Checker {
    context: Context,
    pub tally: Tally,
}

impl Checker {
    pub fn check(&mut self, source: &str, setting: &Setting, targets: &[Target]) -> Result<(), Failure> {
        let module = attempt(Stage::Reference, || Ok(text::parse(source)?))?;
        for &target in targets {
            if let Err(failure) = self.check_on(target, &module, setting) {
                self.context = Context::default();
                return Err(Failure { target: Some(target), ..failure });
            }
        }
        Ok(())
    }

    fn check_on(&mut self, target: Target, module: &Module, setting: &Setting) -> Result<(), Failure> {
        let (context, arguments) = (&mut self.context, setting.arguments(module));
        let options = Options { target, code_object_version: setting.version, check: true, ..Options::default() };
        let exact = Launch { wave_size: target.wave_size(), ..setting.launch(module) };
        let expected = attempt(Stage::Reference, || match module.functions.iter().any(|it| it.is_declaration()) {
            true => Expected::new(&context.resolve(module.clone(), &options)?, &exact, &arguments),
            false => Expected::new(module, &exact, &arguments),
        })?;
        let mut dice = Dice::new(setting.seed.reverse_bits());
        let is_ours = *ROUTE != Route::Llvm;
        let cautious = !ROUTE.uses_llc();
        let launch = Launch { approximate: dice.percent(50), interleave: dice.percent(50), cautious, ..exact };

        if is_ours && dice.percent(SIDE_CHECK_PERCENT) {
            attempt(Stage::RoundTrip, || round_trip(module))?;
        }
        if is_ours && dice.percent(SIDE_CHECK_PERCENT) && !works_on_bits_of_nans(module, target) {
            attempt(Stage::OptimizedIr, || {
                let (optimized, mut found) = (context.optimize(module.clone(), &options)?.0, arguments.clone());
                let report = interp::run(&round_trip(&optimized)?, Some(KERNEL), &launch, &mut found)?;
                expected.check_still_fixed(&report.doubts)?;
                expected.compare(&found)
            })?;
        }
        if is_ours && dice.percent(SIDE_CHECK_PERCENT) && dice.percent(20) {
            attempt(Stage::SameBytes, || check_same_bytes(module, &options, context))?;
        }
        for opt_level in [OptLevel::O0, OptLevel::O2].into_iter().skip(usize::from(!is_ours)) {
            let options = Options { opt_level, ..options };
            let (runnable, code) = match attempt(Stage::Compile(opt_level), || ROUTE.build(module, &options, context)) {
                Err(failure) if failure.message == "llc-22 crashed" => {
                    self.tally.llc_crashes.push(setting.seed);
                    return Ok(());
                }
                outcome => outcome?,
            };
            attempt(Stage::Emulator(opt_level), || {
                let mut found = arguments.clone();
                match &runnable {
                    Runnable::CodeObject(object) => drop(amd::run(object, Some(KERNEL), &launch, &mut found)?),
                    Runnable::Ptx(text) => ptx::run(text, Some(KERNEL), &launch, &mut found)?,
                }
                expected.compare(&found)
            })?;
            code.inspect(|code| self.tally.add_code(code));
        }
        self.tally.add_run(target, expected.word_counts());
        Ok(())
    }
}

/// The interpreter can't follow a NaN through those. The math library does it, and for NVIDIA so does `fclass`.
fn works_on_bits_of_nans(module: &Module, target: Target) -> bool {
    let mut insts = module.functions.iter().flat_map(|function| &function.insts);
    matches!(target, Target::Nvidia(_)) || insts.any(|inst| matches!(inst.op, Op::Math(_)))
}

fn round_trip(module: &Module) -> Outcome<Module> {
    let printed = text::print(module);
    let again = text::parse(&printed)?;
    if text::print(&again) == printed { Ok(again) } else { Err("the text changes when it is read and printed".into()) }
}

/// A used context gives the code that a new one puts in a bundle or a fat binary, watched and without its checkers.
fn check_same_bytes(module: &Module, options: &Options, used: &mut Context) -> Outcome<()> {
    let compiled = used.compile(module.clone(), options)?;
    let (mut watched, options) = (Context::default(), &Options { remarks: true, check: false, ..*options });
    watched.stopwatch().start();
    watched.snapshots().watched.push("all".into());
    let (part, whole) = match options.target {
        Target::Amd(target) => {
            (compiled.object()?, watched.compile_bundle(module.clone(), &[target], options)?.bytes()?)
        }
        Target::Nvidia(_) => (compiled.assembly()?.into_bytes(), watched.compile(module.clone(), options)?.object()?),
    };
    if whole.windows(part.len()).any(|window| window == part) { Ok(()) } else { Err("the code differs".into()) }
}
