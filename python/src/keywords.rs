//! Keyword arguments, as the command's options.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString, PyTuple};

/// `a_b=1` is `--a-b=1`, `True` gives the bare flag, and a list repeats the option.
pub fn command_line(target: Option<&Bound<PyAny>>, keywords: Option<&Bound<PyDict>>) -> PyResult<Vec<OsString>> {
    let mut words = Vec::new();
    if let Some(target) = target {
        add_option(&mut words, "--target", target)?;
    }
    for (keyword, value) in keywords.into_iter().flatten() {
        match keyword.extract()? {
            "language" => add_option(&mut words, "-x", &value)?,
            "opt_level" => add_option(&mut words, "-O", &value)?,
            name => add_option(&mut words, &["--", &name.replace('_', "-")].concat(), &value)?,
        }
    }
    Ok(words)
}

fn add_option(words: &mut Vec<OsString>, flag: &str, value: &Bound<PyAny>) -> PyResult<()> {
    if let Ok(switch) = value.cast::<PyBool>() {
        words.extend(switch.is_true().then(|| flag.into()));
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        for item in value.try_iter()? {
            words.push(word(flag, &item?)?);
        }
    } else if !value.is_none() {
        words.push(word(flag, value)?);
    }
    Ok(())
}

fn word(flag: &str, value: &Bound<PyAny>) -> PyResult<OsString> {
    let with_text = |text: &str| OsString::from([flag, "=", text].concat());
    if let Some(text) = value.cast::<PyString>().ok().and_then(|text| text.to_str().ok()) {
        Ok(with_text(text))
    } else if value.is_instance_of::<PyInt>() {
        Ok(with_text(&value.extract::<i128>()?.to_string()))
    } else if let Ok(path) = value.extract::<PathBuf>() {
        Ok([with_text(""), path.into()].into_iter().collect())
    } else {
        Ok(with_text(value.str()?.to_str()?))
    }
}
