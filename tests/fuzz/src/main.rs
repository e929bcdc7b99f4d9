//! One fuzzer for every format that wavesmith reads. `tests/peers/fuzz.py` drives it.
//!
//! `WAVESMITH_FUZZ` names the format by its extension. `WAVESMITH_FUZZ_FOLDER` starts a [`Campaign`].

#![no_main]

mod campaign;
mod compile;
mod emulate;
mod mutate;

use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use campaign::Campaign;
use fastrand::Rng;
use libfuzzer_sys::{Corpus, fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use wavesmith::Language;

// The mutator takes bitcode apart with the reader's own cursor, which expects these two names.
mod error {
    pub struct Error;
    pub type Result<T> = std::result::Result<T, Error>;

    impl Error {
        pub fn invalid(_: wavesmith_ir::Pos, _: impl Into<String>) -> Self {
            Self
        }
    }
}

#[derive(Clone, Copy)]
enum Format {
    Source(Language),
    Ptx,
    CodeObject,
}

/// How far an input came.
#[derive(Clone, Copy)]
enum Reach {
    Refused,
    Read,
    /// It was compiled, or ran until it ended or faulted.
    Used,
}

static FORMAT: LazyLock<Format> =
    LazyLock::new(|| match std::env::var("WAVESMITH_FUZZ").unwrap_or_default().as_str() {
        "ptx" => Format::Ptx,
        "hsaco" => Format::CodeObject,
        other => {
            Format::Source(other.parse().expect("WAVESMITH_FUZZ must be ir, ll, bc, spv, hlo, mlir, ptx or hsaco"))
        }
    });
static CAMPAIGN: LazyLock<Option<Campaign>> =
    LazyLock::new(|| std::env::var_os("WAVESMITH_FUZZ_FOLDER").map(|folder| Campaign::start(folder.into())));

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Every choice follows from the input, so that a file alone repeats a finding.
fn try_input(input: &[u8]) -> Reach {
    let choices = &mut Rng::with_seed(hash(input));
    match *FORMAT {
        Format::Source(language) => compile::source(language, input, choices),
        Format::Ptx => emulate::ptx(input, choices),
        Format::CodeObject => emulate::code_object(input, choices),
    }
}

fuzz_target!(|input: &[u8]| -> Corpus {
    let reach = match &*CAMPAIGN {
        Some(campaign) => campaign.attempt(input, try_input),
        None => Some(try_input(input)),
    };
    if reach.is_some() { Corpus::Keep } else { Corpus::Reject }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let random = &mut Rng::with_seed(seed.into());
    let mutant = (random.u8(..4) > 0).then(|| mutate::mutant(*FORMAT, &data[..size], &data[..size], random));
    put(mutant.flatten(), &mut data[..max_size]).unwrap_or_else(|| fuzzer_mutate(data, size, max_size))
});

fuzz_crossover!(|input: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
    put(mutate::mutant(*FORMAT, input, donor, &mut Rng::with_seed(seed.into())), out).unwrap_or(0)
});

/// Gives the mutant's size, if it fits.
fn put(mutant: Option<Vec<u8>>, out: &mut [u8]) -> Option<usize> {
    let mutant = mutant.filter(|mutant| !mutant.is_empty())?;
    out.get_mut(..mutant.len())?.copy_from_slice(&mutant);
    Some(mutant.len())
}
