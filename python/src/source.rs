//! What a caller may pass as a source.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::compile::Compiled;

/// Gives `work` the name for messages, and the contents.
pub fn with_source<T>(
    source: &Bound<PyAny>,
    name: Option<&str>,
    work: impl FnOnce(&str, &[u8]) -> PyResult<T>,
) -> PyResult<T> {
    let (python, name) = (source.py(), name.filter(|name| !name.is_empty()));
    let (path, file): (PathBuf, Bound<PyBytes>);
    let (own_name, contents) = if let Ok(text) = source.cast::<PyString>() {
        (Cow::from("<source>"), text.to_str()?.as_bytes())
    } else if let Ok(bytes) = source.cast::<PyBytes>() {
        ("<source>".into(), bytes.as_bytes())
    } else if let Ok(compiled) = source.cast::<Compiled>() {
        ("<compiled>".into(), compiled.get().code.as_bytes(python))
    } else {
        // Python reads it, so that a failure is the usual `OSError`, with the file's name.
        path = source.extract()?;
        file = (&path).into_pyobject(python)?.call_method0("read_bytes")?.cast_into()?;
        (path.to_string_lossy(), file.as_bytes())
    };
    work(name.unwrap_or(&own_name), contents)
}
