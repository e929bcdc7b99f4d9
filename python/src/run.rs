//! Runs on arrays that `_run.py` has turned into bytes.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PySlice};
use wavesmith::cli::{RunOptions, Tensor};
use wavesmith::exec::Argument;

use crate::exception;
use crate::keywords::command_line;
use crate::source::with_source;

#[derive(FromPyObject)]
pub enum Given<'a> {
    Buffer(Bound<'a, PyByteArray>),
    Value(Bound<'a, PyBytes>),
    Shared(u32),
}

fn run_options(keywords: &Bound<PyDict>) -> PyResult<RunOptions> {
    RunOptions::parse(command_line(None, Some(keywords))?.into_iter()).map_err(|it| exception(keywords.py(), it))
}

/// Updates each `bytearray` if the kernel finishes.
#[pyfunction]
pub fn run(
    source: &Bound<PyAny>,
    name: Option<&str>,
    keywords: &Bound<PyDict>,
    given: Vec<Option<Given>>,
) -> PyResult<()> {
    let (python, options) = (source.py(), run_options(keywords)?);
    let convert = |given: &Option<Given>| match given {
        Some(Given::Buffer(bytes)) => Argument::Buffer(bytes.to_vec()),
        Some(Given::Value(bytes)) => Argument::Bytes(bytes.as_bytes().to_vec()),
        Some(Given::Shared(size)) => Argument::Shared(*size),
        None => Argument::Null,
    };
    let mut arguments: Vec<_> = given.iter().map(convert).collect();
    with_source(source, name, |name, contents| {
        python.detach(|| options.run(name, contents, &mut arguments)).map_err(|failure| exception(python, failure))
    })?;
    for pair in given.iter().zip(&arguments) {
        if let (Some(Given::Buffer(old)), Argument::Buffer(new)) = pair {
            old.set_item(PySlice::full(python), PyBytes::new(python, new))?;
        }
    }
    Ok(())
}

/// An array's type as NumPy names it, and its shape.
type Layout = (String, Vec<u64>);

#[pyfunction]
pub fn run_planned(
    source: &Bound<PyAny>,
    name: Option<&str>,
    keywords: &Bound<PyDict>,
    plan: Option<&str>,
    parameters: Vec<(Layout, Bound<PyBytes>)>,
) -> PyResult<Vec<(Layout, Vec<u8>)>> {
    let (python, options) = (source.py(), run_options(keywords)?);
    let tensor =
        |((element, shape), data): (Layout, Bound<PyBytes>)| Tensor { element, shape, data: data.as_bytes().to_vec() };
    let parameters = parameters.into_iter().map(tensor).collect();
    let outcome = with_source(source, name, |name, contents| {
        let outcome = python.detach(|| options.run_planned(name, contents, plan.map(str::as_bytes), parameters, None));
        outcome.map_err(|failure| exception(python, failure))
    })?;
    Ok(outcome.results.into_iter().map(|Tensor { element, shape, data }| ((element, shape), data)).collect())
}
