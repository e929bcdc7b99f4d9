//! A strict emulator of AMD GPUs: it faults on what the hardware would get wrong silently. See `docs/running.md`.

mod budget;
mod clock;
mod code;
mod counts;
mod dispatch;
mod entry;
mod hazards;
mod lane;
mod load;
mod memory;
mod scalar;
mod step;
mod vector;
mod waits;
mod wave;

pub use counts::Counts;
pub use entry::Entry;
pub use load::check_overlap;

use crate::{Argument, Error, Launch};

/// Loads a code object and runs one of its kernels to the end. After an error, the arguments are as they were.
pub fn run(
    code_object: &[u8],
    kernel: Option<&str>,
    launch: &Launch,
    arguments: &mut [Argument],
) -> Result<Counts, Error> {
    let (image, kernel) = load::load(code_object, kernel)?;
    dispatch::run(image, &kernel, launch, arguments)
}
