//! Loads PTX or a code object, and runs what is accepted for a few steps.

use std::sync::LazyLock;

use fastrand::Rng;
use wavesmith::cli::InspectOptions;
use wavesmith::exec::{Argument, Error, Launch, Parameter, Rejection, amd, ptx};

use crate::Reach;

const STEP_LIMIT: u64 = 1000;
const BUFFER_BYTES: usize = 4096;
const LARGEST_VALUE: u32 = 1 << 16;

static INSPECTIONS: LazyLock<[InspectOptions; 3]> = LazyLock::new(|| {
    [None, Some("--cfg"), Some("--json")].map(|flag| InspectOptions::parse(flag.into_iter().map(Into::into)).unwrap())
});

pub fn ptx(input: &[u8], choices: &mut Rng) -> Reach {
    let Ok(text) = str::from_utf8(input) else { return Reach::Refused };
    let Some(entry) = any_kernel(|name| ptx::Entry::find(text, name), choices) else { return Reach::Refused };
    run(
        |launch, arguments| entry.pack(launch, arguments, &vec![0; arguments.len()], Some(0)).map(drop),
        |launch, arguments| ptx::run(text, Some(&entry.name), launch, arguments),
        choices,
    )
}

pub fn code_object(input: &[u8], choices: &mut Rng) -> Reach {
    if let Some(options) = INSPECTIONS.get(choices.usize(..12)).filter(|_| input.starts_with(&object::elf::ELFMAG)) {
        let _ = options.inspect("input", input);
    }
    let Some(entry) = any_kernel(|name| amd::Entry::find(input, name), choices) else { return Reach::Refused };
    run(
        |launch, arguments| entry.pack(launch, arguments, &vec![0; arguments.len()]).map(drop),
        |launch, arguments| amd::run(input, Some(entry.name()), launch, arguments).map(drop),
        choices,
    )
}

fn any_kernel<T>(find: impl Fn(Option<&str>) -> Result<T, Rejection>, choices: &mut Rng) -> Option<T> {
    match find(None) {
        Err(Rejection::SeveralKernels { kernels }) => find(Some(choices.choice(&kernels)?)).ok(),
        outcome => outcome.ok(),
    }
}

/// Mends a launch until `check` has no complaint.
fn run(
    check: impl Fn(&Launch, &[Argument]) -> Result<(), Rejection>,
    start: impl Fn(&Launch, &mut [Argument]) -> Result<(), Error>,
    choices: &mut Rng,
) -> Reach {
    let mut launch = Launch {
        step_limit: STEP_LIMIT,
        shared_bytes: 256,
        approximate: choices.bool(),
        interleave: choices.bool(),
        ..Launch::linear(1, choices.choice([1, 2, 3, 4, 33, 65]).unwrap())
    };
    let (mut arguments, number) = (Vec::new(), choices.u8(..8));
    while let Err(complaint) = check(&launch, &arguments) {
        match complaint {
            Rejection::GroupSize { required, .. } => launch.block = required,
            Rejection::ArgumentCount { expected, .. } => arguments = vec![buffer(number); expected],
            Rejection::ArgumentMismatch { number: place, expected } => {
                arguments[place - 1] = match expected {
                    Parameter::Bytes(size @ ..=LARGEST_VALUE) => Argument::Bytes(words(number, size as usize)),
                    Parameter::Shared => Argument::Shared(BUFFER_BYTES as u32),
                    _ => return Reach::Read,
                }
            }
            _ => return Reach::Read,
        }
    }
    match start(&launch, &mut arguments) {
        Err(Error::Rejected(_)) => Reach::Read,
        _ => Reach::Used,
    }
}

fn buffer(number: u8) -> Argument {
    Argument::Buffer(words(number, BUFFER_BYTES))
}

/// Small numbers, which serve as counts and as indices.
fn words(number: u8, bytes: usize) -> Vec<u8> {
    let mut words = [number, 0, 0, 0].repeat(bytes.div_ceil(4));
    words.truncate(bytes);
    words
}
