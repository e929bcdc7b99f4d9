//! Compiles a call with the `wavesmith` command, and runs it on an emulator.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use wavesmith_ir::{MathFn, Type};

use crate::kernel::{GROUP_SIZE, buffer, kernel, results};

pub fn run(
    wavesmith: &Path,
    options: &[&str],
    function: MathFn,
    ty: Type,
    operands: &[[u64; 2]],
) -> Result<Vec<u64>, Box<dyn Error>> {
    let (folder, groups) = (tempfile::tempdir()?, operands.len().div_ceil(GROUP_SIZE));
    let data = buffer(operands);
    let header = format!("{:117}\n", format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({},)}}", data.len()));
    fs::write(folder.path().join("in.npy"), [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), &data].concat())?;
    fs::write(folder.path().join("call.ir"), kernel(function, ty))?;
    let output = Command::new(wavesmith.canonicalize()?)
        .args(["run", "call.ir", "--grid", &groups.to_string(), "--block", &GROUP_SIZE.to_string()])
        .args(options)
        .arg("inout:in.npy:out.npy")
        .current_dir(&folder)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let saved = fs::read(folder.path().join("out.npy"))?;
    Ok(results(&saved[saved.len() - data.len()..]))
}
