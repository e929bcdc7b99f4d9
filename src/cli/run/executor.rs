//! Where a kernel runs, and which of those places a file fits.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use crate::driver::{self, Cuda, Hip};
use crate::exec::amd::{self, Counts};
use crate::exec::{self, Argument, Launch, ptx};
use crate::{Target, TargetError};

use crate::cli::failure::{Failure, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Executor {
    Interpreter,
    Emulator(Target),
    Cuda,
    Hip,
}

impl FromStr for Executor {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "interp" => Ok(Self::Interpreter),
            "cuda" => Ok(Self::Cuda),
            "hip" => Ok(Self::Hip),
            _ => name.parse().map(Self::Emulator).map_err(|error| match error {
                TargetError::Unknown { .. } => format!("{error}; there are also `interp`, `cuda` and `hip`"),
                TargetError::Feature(error) => error.to_string(),
            }),
        }
    }
}

impl Executor {
    /// What it runs, if not IR.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Interpreter => None,
            Self::Emulator(Target::Amd(_)) | Self::Hip => Some(Format::CodeObject),
            Self::Emulator(Target::Nvidia(_)) | Self::Cuda => Some(Format::Ptx),
        }
    }

    pub fn is_driver(self) -> bool {
        matches!(self, Self::Cuda | Self::Hip)
    }
}

/// Of compiled code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    CodeObject,
    Ptx,
}

impl Format {
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "hsaco" => Some(Self::CodeObject),
            "ptx" => Some(Self::Ptx),
            _ => None,
        }
    }

    pub fn of_contents(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(&object::elf::ELFMAG) {
            return Some(Self::CodeObject);
        }
        let mut lines = bytes.split(|&byte| byte == b'\n');
        lines.any(|line| line.trim_ascii_start().starts_with(b".version")).then_some(Self::Ptx)
    }

    /// An emulator that takes any file of the format.
    pub fn emulator(self) -> Executor {
        let newest = Target::all().filter(|&target| Executor::Emulator(target).format() == Some(self)).last();
        newest.map_or(Executor::Interpreter, Executor::Emulator)
    }

    /// Says where such a file can run.
    pub fn advice(self) -> &'static str {
        match self {
            Self::CodeObject => "a code object runs only on an AMD GPU; try `--on gfx900` or `--on hip`",
            Self::Ptx => "PTX runs only on an NVIDIA GPU; try `--on sm_90` or `--on cuda`",
        }
    }
}

/// An executor of compiled code, ready for use.
pub enum Gpu {
    Emulated(Target),
    Cuda(Cuda),
    Hip(Hip),
}

/// What a GPU reports beside the buffers.
pub enum Measure {
    Nothing,
    Counts(Counts),
    Times(Vec<Duration>),
}

/// Why a run did not finish.
pub struct Stop {
    status: Status,
    cause: String,
}

impl Stop {
    fn new(is_fault: bool, cause: impl fmt::Display) -> Self {
        Self { status: if is_fault { Status::Fault } else { Status::Rejected }, cause: cause.to_string() }
    }

    pub fn in_file(self, name: impl fmt::Display) -> Failure {
        Failure::new(self.status, format!("{name}: {}", self.cause))
    }
}

impl From<exec::Error> for Stop {
    fn from(error: exec::Error) -> Self {
        Self::new(matches!(error, exec::Error::Fault(_)), error)
    }
}

impl From<driver::Error> for Stop {
    fn from(error: driver::Error) -> Self {
        Self::new(matches!(error, driver::Error::Fault { .. }), error)
    }
}

impl Gpu {
    /// Gives `None` for the interpreter.
    pub fn open(executor: Executor, driver: Option<&Path>) -> Result<Option<Self>, driver::Error> {
        Ok(match executor {
            Executor::Interpreter => None,
            Executor::Emulator(target) => Some(Self::Emulated(target)),
            Executor::Cuda => Some(Self::Cuda(Cuda::open(driver)?)),
            Executor::Hip => Some(Self::Hip(Hip::open(driver)?)),
        })
    }

    pub fn target(&self) -> Result<Target, driver::Error> {
        match self {
            Self::Emulated(target) => Ok(*target),
            Self::Cuda(cuda) => cuda.target().map(Target::Nvidia),
            Self::Hip(hip) => hip.target().map(Target::Amd),
        }
    }

    /// `code` is in the format that the GPU runs.
    pub fn run(
        &self,
        code: &[u8],
        kernel: Option<&str>,
        launch: &Launch,
        arguments: &mut [Argument],
        repeats: u32,
    ) -> Result<Measure, Stop> {
        let text = || str::from_utf8(code).map_err(|_| Stop::new(false, "the file is not UTF-8 text"));
        Ok(match self {
            Self::Emulated(Target::Amd(_)) => Measure::Counts(amd::run(code, kernel, launch, arguments)?),
            Self::Emulated(Target::Nvidia(target)) => {
                let needed = ptx::Entry::find(text()?, kernel).map_err(exec::Error::from)?.target;
                if needed > target.number {
                    return Err(driver::Error::DeviceTooOld { needed, device: target.number }.into());
                }
                ptx::run(text()?, kernel, launch, arguments).map(|()| Measure::Nothing)?
            }
            Self::Cuda(cuda) => Measure::Times(cuda.run(text()?, kernel, launch, arguments, repeats)?),
            Self::Hip(hip) => Measure::Times(hip.run(code, kernel, launch, arguments, repeats)?),
        })
    }
}
