//! `wavesmith._native`. The Python files beside it hold the exceptions, and turn arrays into bytes.

mod compile;
mod keywords;
mod run;
mod source;

use std::ffi::OsString;

use pyo3::prelude::*;
use wavesmith::cli::{self, Failure, Status};

fn exception(python: Python, failure: Failure) -> PyErr {
    let class = match failure.status {
        Status::Rejected => "CompileError",
        Status::Usage => "OptionError",
        Status::Fault => "KernelFault",
        Status::Internal => "Error",
    };
    let place = failure.place.as_deref().map(|(file, place)| (file, place.line, place.column));
    let text = failure.to_string();
    let arguments = (text.trim_start_matches("error: "), &failure.message, place);
    let made = python.import("wavesmith._errors").and_then(|errors| errors.call_method1(class, arguments));
    made.map_or_else(|error| error, PyErr::from_value)
}

#[pyfunction]
fn main(python: Python, arguments: Vec<OsString>) -> u8 {
    python.detach(|| cli::main(arguments.into_iter()))
}

#[pyfunction]
fn targets() -> Vec<String> {
    wavesmith::Target::all().map(|target| target.to_string()).collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::compile::{Compiled, Compilers, inspect};
    #[pymodule_export]
    use crate::run::{run, run_planned};
    #[pymodule_export]
    use crate::{main, targets};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
