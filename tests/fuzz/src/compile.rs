//! Reads a source, and compiles what is accepted. An error that blames the compiler counts as a panic.

use std::collections::BTreeSet;
use std::sync::Mutex;

use fastrand::Rng;
use wavesmith::cli::Failure;
use wavesmith::isa::{self, CodeObjectVersion};
use wavesmith::{Context, Error, Language, Math, OptLevel, Options, ReadOptions, Source, Target, ir};
use wavesmith_emit::KernelError;

use crate::{Reach, hash};

/// Of initial values, which a short source can have very many of.
const MOST_PRINTED_BYTES: usize = 1 << 20;

/// Many mutants differ only in what a reader drops, so few of those that give a known module are compiled.
static COMPILED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

pub fn source(language: Language, bytes: &[u8], choices: &mut Rng) -> Reach {
    let source = Source { name: "input", language, bytes };
    let mut reading = ReadOptions::default();
    (reading.bare_pointers, reading.fast_min_max) = (choices.u8(..4) == 0, choices.bool());
    let options = options(choices);
    let (reach, error) = match source.read(&reading) {
        Err(error) => (Reach::Refused, error),
        Ok(input) => match compile(&source, input.module, &options, choices) {
            Ok(reach) => return reach,
            Err(error) => (Reach::Read, error),
        },
    };
    check_blame(&error, language, &options);
    // Drawing the message takes longer than most refusals.
    if choices.u8(..8) == 0 {
        assert!(!Failure::in_source(&source, error).to_string().is_empty());
    }
    reach
}

fn options(choices: &mut Rng) -> Options {
    let target = match choices.u8(..4) {
        0 => Target::Nvidia(*choices.choice(isa::ptx::Target::ALL).unwrap()),
        _ => Target::Amd(*choices.choice(isa::Target::ALL).unwrap()),
    };
    Options {
        target: target.with_wave_size(if choices.u8(..4) == 0 { 64 } else { 32 }).unwrap_or(target),
        opt_level: if choices.u8(..3) == 0 { OptLevel::O0 } else { OptLevel::O2 },
        code_object_version: CodeObjectVersion::from_number(choices.u8(4..=6)).unwrap(),
        math: if choices.u8(..8) == 0 { Math::Extern } else { Math::Builtin },
        remarks: choices.u8(..4) == 0,
        check: true,
        ..Options::default()
    }
}

fn compile(source: &Source, module: ir::Module, options: &Options, choices: &mut Rng) -> Result<Reach, Error> {
    ir::verify(&module)?;
    if module.globals.iter().map(|global| global.init.len()).sum::<usize>() <= MOST_PRINTED_BYTES {
        let text = ir::text::print(&module);
        let is_new = COMPILED.lock().unwrap().insert(hash(text.as_bytes()));
        if choices.u8(..8) > 0 && !is_new {
            return Ok(Reach::Read);
        }
        ir::verify(&ir::text::parse(&text).expect("a printed module is read")).expect("a printed module is valid");
    }
    let compiled = Context::default().compile(module, options)?;
    assert_eq!(source.remarks(&compiled.remarks).len(), compiled.remarks.len());
    if choices.u8(..4) == 0 { compiled.assembly().map(drop) } else { compiled.object().map(drop) }?;
    Ok(Reach::Used)
}

/// Each kind has a line of its own, because a campaign tells findings apart by their places.
fn check_blame(error: &Error, language: Language, options: &Options) {
    let Options { target, opt_level, math, .. } = options;
    let story = format_args!("{error} ({target}, waves of {}, {opt_level:?}, {math:?})", target.wave_size());
    match error {
        Error::Verify(ir::VerifyError { kind: ir::VerifyErrorKind::Malformed(_), .. }) if language != Language::Ir => {
            panic!("a reader made a malformed module: {story}")
        }
        Error::Optimize(wavesmith_opt::Error { kind: wavesmith_opt::ErrorKind::Invalid(_), .. }) => panic!("{story}"),
        Error::Allocate { cause, .. } => match cause {
            wavesmith_regalloc::Error::Wrong(_) => panic!("{story}"),
            wavesmith_regalloc::Error::NeedsScratch => panic!("{story}"),
            _ => {}
        },
        Error::Emit(wavesmith_emit::Error::Kernel { cause, .. }) => match cause {
            KernelError::Instruction { .. } => panic!("{story}"),
            KernelError::Reference { .. } => panic!("{story}"),
            _ => {}
        },
        _ => {}
    }
}
