//! `compile` and `inspect`. No Python code stands before them, since a few lines of it cost a tenth of a small compile.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use wavesmith::cli::{EmbeddedCompiler, InspectOptions, Output};

use crate::exception;
use crate::keywords::command_line;
use crate::source::with_source;

/// The result of a compile.
#[pyclass(frozen, module = "wavesmith")]
pub struct Compiled {
    /// What the command would have written: a code object, PTX, assembly or IR.
    #[pyo3(get)]
    pub code: Py<PyBytes>,
    output: Output,
}

fn from_json<'a>(python: Python<'a>, text: &str) -> PyResult<Bound<'a, PyAny>> {
    python.import("json")?.call_method1("loads", (text,))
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

/// As many compilers as have ever been at work at once. The package's `compile` is a method of one of these.
#[pyclass(frozen, module = "wavesmith._native")]
#[derive(Default)]
pub struct Compilers(Mutex<Vec<Box<EmbeddedCompiler>>>);

#[pymethods]
impl Compilers {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// So that `compile` can be sent to another process, as any function can.
    fn __getnewargs__<'a>(&self, python: Python<'a>) -> Bound<'a, PyTuple> {
        PyTuple::empty(python)
    }

    /// Compiles text, bytes or the file at a `Path` for a target such as "gfx1100" or "sm_90".
    ///
    /// The other keywords are the command's options: `emit="asm"`, `opt_level=0`, `language="ll"`, `math="vendor"`,
    /// `remarks=True` and so on. Without `language`, the extension of `name` decides, or else the contents.
    /// Many threads may call this at once, and it releases the GIL.
    #[pyo3(signature = (source, target = None, *, name = None, **options))]
    fn compile(
        &self,
        source: &Bound<PyAny>,
        target: Option<&Bound<PyAny>>,
        name: Option<&str>,
        options: Option<&Bound<PyDict>>,
    ) -> PyResult<Compiled> {
        let (python, words) = (source.py(), command_line(target, options)?);
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        with_source(source, name, |name, contents| {
            let mut compiler = idle().pop().unwrap_or_default();
            let outcome = python.detach(|| compiler.compile(name, contents, words.iter()));
            idle().push(compiler);
            let mut output = outcome.map_err(|failure| exception(python, failure))?;
            Ok(Compiled { code: PyBytes::new(python, &std::mem::take(&mut output.bytes)).unbind(), output })
        })
    }
}

/// What `wavesmith inspect` prints for a source or a code object. `cfg=True` gives the graph for Graphviz.
#[pyfunction]
#[pyo3(signature = (source, target = None, *, name = None, **options))]
pub fn inspect(
    source: &Bound<PyAny>,
    target: Option<&Bound<PyAny>>,
    name: Option<&str>,
    options: Option<&Bound<PyDict>>,
) -> PyResult<String> {
    let (python, words) = (source.py(), command_line(target, options)?);
    with_source(source, name, |name, contents| {
        let text = python.detach(|| InspectOptions::parse(words.into_iter())?.inspect(name, contents));
        text.map_err(|failure| exception(python, failure))
    })
}
