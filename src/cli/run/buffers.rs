//! Loads a launch's buffers from files, and saves them afterwards.

use std::io;
use std::path::Path;

use crate::exec::Argument;
use crate::exec::interp::Report;

use super::argument::Written;
use super::array::Array;
use super::planned::Tensor;
use crate::cli::failure::Failure;
use crate::cli::output;

/// Added to a byte's open bits.
const APPROXIMATE: u16 = 256;

pub struct Buffers<'a> {
    pub arguments: Vec<Argument>,
    outputs: Vec<Output<'a>>,
}

struct Output<'a> {
    argument: usize,
    path: &'a Path,
    header: Vec<u8>,
}

fn failure(action: &str, path: &Path, error: io::Error) -> Failure {
    Failure::rejected(format!("cannot {action} {}: {error}", path.display()))
}

impl<'a> Buffers<'a> {
    pub fn load(written: &'a [Written]) -> Result<Self, Failure> {
        let mut outputs = Vec::new();
        let load = |(argument, written): (usize, &'a Written)| {
            let Array { header, data } = match written {
                Written::Bytes(bytes) => return Ok(Argument::Bytes(bytes.clone())),
                Written::Shared(size) => return Ok(Argument::Shared(*size)),
                Written::Result(_) => {
                    return Err(Failure::usage(
                        "a kernel's output is `out:FILE:TYPE:LENGTH`; a plain `out:FILE` is for HLO and StableHLO, without `--grid`",
                    ));
                }
                Written::Null => return Ok(Argument::Null),
                Written::In(path) | Written::InOut(path, _) => {
                    Array::read(path).map_err(|error| failure("read", path, error))?
                }
                Written::Out { element, length, .. } => element.zeros(*length).map_err(Failure::rejected)?,
            };
            outputs.extend(written.output().map(|path| Output { argument, path, header }));
            Ok(Argument::Buffer(data))
        };
        Ok(Self { arguments: written.iter().enumerate().map(load).collect::<Result<_, Failure>>()?, outputs })
    }

    pub fn save(&self, doubts: Option<(&Path, &Report)>) -> Result<(), Failure> {
        let files = self.outputs.iter().filter_map(|output| match &self.arguments[output.argument] {
            Argument::Buffer(data) => Some((output.path, [&output.header[..], data].concat())),
            _ => None,
        });
        output::write_together(&Vec::from_iter(files.chain(doubts.map(|(path, report)| (path, self.doubts(report))))))
    }

    /// A file of one `u16` for each byte of each saved buffer in turn.
    fn doubts(&self, report: &Report) -> Vec<u8> {
        let doubts = self.outputs.iter().flat_map(|output| &report.doubts[output.argument]);
        let words = doubts.map(|doubt| u16::from(doubt.open_bits()) + APPROXIMATE * u16::from(doubt.is_approximate()));
        let data: Vec<u8> = words.flat_map(u16::to_le_bytes).collect();
        Array::new("<u2", &[data.len() as u64 / 2], data).file()
    }
}

/// The arrays of the parameters and the files for the results, for a run that follows a plan.
pub fn load_tensors(written: &[Written]) -> Result<(Vec<Tensor>, Vec<&Path>), Failure> {
    let (mut parameters, mut results) = (Vec::new(), Vec::new());
    for argument in written {
        match argument {
            Written::In(path) => {
                let (array, layout) = Array::read_with_layout(path).map_err(|error| failure("read", path, error))?;
                let data = layout.in_c_order(array.data);
                parameters.push(Tensor { element: layout.element, shape: layout.shape, data });
            }
            Written::Result(path) => results.push(path.as_path()),
            _ => {
                return Err(Failure::usage("without `--grid` and `--block`, each argument is `in:FILE` or `out:FILE`"));
            }
        }
    }
    Ok((parameters, results))
}
