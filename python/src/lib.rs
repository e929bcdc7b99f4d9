//! `wavesmith._native`. The Python files beside it turn keywords into options and arrays into bytes.

use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyByteArray, PyBytes};
use wavesmith::cli::{self, Failure, InspectOptions, RunOptions, Status, Tensor};
use wavesmith::exec::Argument;

#[derive(FromPyObject)]
enum Source {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
}

impl Source {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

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

fn from_json<'a>(python: Python<'a>, text: &str) -> PyResult<Bound<'a, PyAny>> {
    python.import("json")?.call_method1("loads", (text,))
}

#[pyclass(frozen)]
struct Settings(cli::Settings);

#[pymethods]
impl Settings {
    #[new]
    fn new(python: Python, options: Vec<OsString>) -> PyResult<Self> {
        cli::Settings::parse(options.into_iter()).map(Self).map_err(|failure| exception(python, failure))
    }
}

/// The result of a compile.
#[pyclass(frozen, module = "wavesmith")]
struct Compiled {
    /// What the command would have written: a code object, PTX, assembly or IR.
    #[pyo3(get)]
    code: Py<PyBytes>,
    output: cli::Output,
}

#[pymethods]
impl Compiled {
    /// The code as a string, if it is text.
    #[getter]
    fn text<'a>(&'a self, python: Python<'a>) -> PyResult<Bound<'a, PyAny>> {
        self.code.bind(python).call_method0("decode")
    }

    /// A dictionary for each kernel, with its arguments and resources.
    #[getter]
    fn kernels<'a>(&self, python: Python<'a>) -> PyResult<Bound<'a, PyAny>> {
        from_json(python, &self.output.kernels_json())
    }

    /// For HLO and StableHLO, the launches and buffers as a dictionary. Otherwise `None`.
    #[getter]
    fn plan<'a>(&self, python: Python<'a>) -> PyResult<Option<Bound<'a, PyAny>>> {
        self.output.plan.as_ref().map(|plan| from_json(python, &plan.to_json())).transpose()
    }

    /// What `remarks=True` and `print_after` ask for.
    #[getter]
    fn log(&self) -> String {
        self.output.log()
    }

    fn __bytes__(&self, python: Python) -> Py<PyBytes> {
        self.code.clone_ref(python)
    }
}

/// As many compilers as have ever been at work at once.
#[pyclass(frozen)]
#[derive(Default)]
struct Compilers(Mutex<Vec<Box<cli::Compiler>>>);

#[pymethods]
impl Compilers {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn compile(&self, python: Python, name: &str, source: Source, settings: &Settings) -> PyResult<Compiled> {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut compiler = idle().pop().unwrap_or_default();
        let outcome = python.detach(|| compiler.compile(name, source.bytes(), &settings.0));
        idle().push(compiler);
        let mut output = outcome.map_err(|failure| exception(python, failure))?;
        Ok(Compiled { code: PyBytes::new(python, &std::mem::take(&mut output.bytes)).unbind(), output })
    }
}

#[derive(FromPyObject)]
enum Given<'a> {
    Buffer(Bound<'a, PyByteArray>),
    Value(Bound<'a, PyBytes>),
    Shared(u32),
}

/// Updates each `bytearray` if the kernel finishes.
#[pyfunction]
fn run(python: Python, name: &str, source: Source, options: Vec<OsString>, given: Vec<Option<Given>>) -> PyResult<()> {
    let convert = |given: &Option<Given>| match given {
        Some(Given::Buffer(bytes)) => Argument::Buffer(bytes.to_vec()),
        Some(Given::Value(bytes)) => Argument::Bytes(bytes.as_bytes().to_vec()),
        Some(Given::Shared(size)) => Argument::Shared(*size),
        None => Argument::Null,
    };
    let mut arguments: Vec<_> = given.iter().map(convert).collect();
    let outcome = python.detach(|| RunOptions::parse(options.into_iter())?.run(name, source.bytes(), &mut arguments));
    outcome.map_err(|failure| exception(python, failure))?;
    for pair in given.iter().zip(&arguments) {
        if let (Some(Given::Buffer(old)), Argument::Buffer(new)) = pair {
            old.set_item(pyo3::types::PySlice::full(python), PyBytes::new(python, new))?;
        }
    }
    Ok(())
}

/// An array's type as NumPy names it, its shape and its bytes.
type Array = (String, Vec<u64>, Vec<u8>);

#[pyfunction]
fn run_planned(
    python: Python,
    name: &str,
    source: Source,
    options: Vec<OsString>,
    plan: Option<&str>,
    parameters: Vec<Array>,
) -> PyResult<Vec<Array>> {
    let parameters = parameters.into_iter().map(|(element, shape, data)| Tensor { element, shape, data }).collect();
    let outcome = python.detach(|| {
        RunOptions::parse(options.into_iter())?.run_planned(
            name,
            source.bytes(),
            plan.map(str::as_bytes),
            parameters,
            None,
        )
    });
    let results = outcome.map_err(|failure| exception(python, failure))?.results;
    Ok(results.into_iter().map(|Tensor { element, shape, data }| (element, shape, data)).collect())
}

#[pyfunction]
fn inspect(python: Python, name: &str, source: Source, options: Vec<OsString>) -> PyResult<String> {
    let text = python.detach(|| InspectOptions::parse(options.into_iter())?.inspect(name, source.bytes()));
    text.map_err(|failure| exception(python, failure))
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
    use super::{Compiled, Compilers, Settings, inspect, main, run, run_planned, targets};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
