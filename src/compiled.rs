//! The result of a compile, and the forms that it can be written in.

use wavesmith_isa::{self as isa, CodeObjectVersion, Data, Program};
use wavesmith_isel::ptx;
use wavesmith_opt::Remark;

use crate::Error;

#[derive(Clone, Debug)]
pub struct Compiled {
    pub code: Code,
    pub remarks: Vec<Remark>,
    /// Whether it is for a linker, as under [`crate::Math::Extern`].
    pub is_relocatable: bool,
}

/// A module's kernels, in its order.
#[derive(Clone, Debug)]
pub enum Code {
    Amd { programs: Vec<Program>, data: Vec<Data>, target: isa::Target, version: CodeObjectVersion },
    Nvidia { module: ptx::Module, target: isa::ptx::Target },
}

impl Compiled {
    /// An ELF file. For AMD, a code object that the HSA runtime loads as it is, or a relocatable one. For NVIDIA, a
    /// host object that holds the PTX as a fat binary.
    pub fn object(&self) -> Result<Vec<u8>, Error> {
        Ok(match &self.code {
            Code::Amd { programs, data, target, version } if self.is_relocatable => {
                wavesmith_emit::relocatable_object(programs, data, target, *version)?
            }
            Code::Amd { programs, data, target, version } => {
                wavesmith_emit::code_object(programs, data, target, *version)?
            }
            Code::Nvidia { module, target } => {
                let symbols = module.kernels.iter().map(|kernel| kernel.symbol.as_str());
                wavesmith_emit::ptx_object(&module.text, symbols, target, module.version)?
            }
        })
    }

    /// For AMD, text that `llvm-mc` assembles to the same code. For NVIDIA, PTX.
    pub fn assembly(&self) -> Result<String, Error> {
        Ok(match &self.code {
            Code::Amd { programs, data, target, version } => {
                wavesmith_emit::assembly(programs, data, target, *version)?
            }
            Code::Nvidia { module, .. } => module.text.clone(),
        })
    }
}

/// A module's kernels, for each of several AMD targets.
#[derive(Clone, Debug)]
pub struct Bundle {
    pub codes: Vec<Code>,
    pub remarks: Vec<Remark>,
}

impl Bundle {
    /// Fails if a runtime could not choose between two of the targets, as between `gfx900` and `gfx900:xnack+`.
    pub fn check_targets(targets: &[isa::Target]) -> Result<(), Error> {
        Ok(wavesmith_emit::check_bundle_targets(targets)?)
    }

    /// A clang offload bundle, from which HIP loads the code object that fits its GPU.
    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        let (mut targets, mut objects) = (Vec::new(), Vec::new());
        for code in &self.codes {
            if let Code::Amd { programs, data, target, version } = code {
                targets.push(*target);
                objects.push(wavesmith_emit::code_object(programs, data, target, *version)?);
            }
        }
        Ok(wavesmith_emit::offload_bundle(&targets, &objects)?)
    }
}
