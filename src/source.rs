//! A source in any language, and the module that it is read as.

use std::fmt::Display;

#[cfg(feature = "import")]
use wavesmith_import::spirv;
use wavesmith_ir::{Module, Pos};

use crate::diagnostic::Locator;
use crate::{Diagnostic, Error, Language, Remark};

/// The contents of a file, and the name that messages give it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub language: Language,
    pub bytes: &'a [u8],
}

/// What some languages leave to be chosen when they are read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// An MLIR kernel takes a memref as one pointer, and not as its descriptor.
    pub bare_pointers: bool,
    /// For SPIR-V's specialisation constants.
    #[cfg(feature = "import")]
    pub specializations: Vec<spirv::Specialization>,
    /// In HLO and StableHLO, `minimum` and `maximum` of floats may ignore an operand that is NaN.
    pub fast_min_max: bool,
}

/// What a source holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// Not yet verified.
    pub module: Module,
    /// What the arguments of a Vulkan shader are.
    #[cfg(feature = "import")]
    pub bindings: Option<spirv::Bindings>,
    /// For HLO and StableHLO, how to launch the module's kernels.
    #[cfg(feature = "import")]
    pub plan: Option<wavesmith_tensor::Plan>,
}

#[cfg(feature = "import")]
impl Input {
    fn of_program(program: &wavesmith_tensor::Program, options: &ReadOptions) -> Result<Self, Error> {
        let options = wavesmith_tensor::Options { fast_min_max: options.fast_min_max };
        let (module, plan) = wavesmith_tensor::compile(program, options)?;
        Ok(Self { plan: Some(plan), ..module.into() })
    }
}

impl From<Module> for Input {
    fn from(module: Module) -> Self {
        Self {
            module,
            #[cfg(feature = "import")]
            bindings: None,
            #[cfg(feature = "import")]
            plan: None,
        }
    }
}

impl<'a> Source<'a> {
    /// The language is the one that the name's extension stands for, or else the one that the contents show.
    pub fn new(name: &'a str, bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Result<Self, Error> {
        let bytes = bytes.as_ref();
        let language = Language::of_path(name).or_else(|| Language::of_contents(bytes));
        Ok(Self { name, language: language.ok_or(Error::UnknownLanguage)?, bytes })
    }

    #[cfg_attr(not(feature = "import"), expect(unused_variables))]
    pub fn read(&self, options: &ReadOptions) -> Result<Input, Error> {
        Ok(match self.language {
            #[cfg(feature = "import")]
            Language::Spirv => {
                let (module, bindings) = spirv::read_specialized(self.bytes, &options.specializations)?;
                Input { bindings, ..module.into() }
            }
            #[cfg(feature = "import")]
            _ if !options.specializations.is_empty() => return Err(Error::NotSpecializable),
            Language::Ir => wavesmith_ir::text::parse(self.text()?)?.into(),
            #[cfg(feature = "import")]
            Language::Llvm => wavesmith_import::llvm::read(self.text()?)?.into(),
            #[cfg(feature = "import")]
            Language::Bitcode => wavesmith_import::llvm::bitcode::read(self.bytes)?.into(),
            #[cfg(feature = "import")]
            Language::Hlo => Input::of_program(&wavesmith_import::hlo::read(self.text()?)?, options)?,
            #[cfg(feature = "import")]
            Language::Mlir => match wavesmith_import::mlir::read(self.text()?, options.bare_pointers)? {
                wavesmith_import::mlir::Contents::Kernels(module) => module.into(),
                wavesmith_import::mlir::Contents::Tensors(program) => Input::of_program(&program, options)?,
            },
            #[cfg(not(feature = "import"))]
            language => return Err(Error::NoReader(language)),
        })
    }

    /// A binary source has no lines, so a place in it is put into words.
    #[cfg_attr(not(feature = "import"), expect(unused_variables))]
    pub(crate) fn binary_place(&self, pos: Pos) -> Option<String> {
        match self.language {
            #[cfg(feature = "import")]
            Language::Bitcode => Some(wavesmith_import::llvm::bitcode::describe_place(self.bytes, pos)),
            #[cfg(feature = "import")]
            Language::Spirv => Some(spirv::describe_place(self.bytes, pos)),
            _ => None,
        }
    }

    fn text(&self) -> Result<&'a str, Error> {
        str::from_utf8(self.bytes).map_err(|error| Error::NotText(Pos(error.valid_up_to() as u32)))
    }

    /// An error from reading or compiling this source, with its place.
    pub fn diagnose(&self, error: &Error) -> Diagnostic {
        self.diagnostic(error.pos(), error)
    }

    /// Any message about this source.
    pub fn diagnostic(&self, pos: Option<Pos>, message: impl Display) -> Diagnostic {
        Locator::new(self).diagnostic(pos, message)
    }

    /// The remarks of a compile, in the order of the source.
    pub fn remarks(&self, remarks: &[Remark]) -> Vec<Diagnostic> {
        let mut remarks: Vec<_> = remarks.iter().collect();
        remarks.sort_by_key(|remark| remark.pos);
        let mut locator = Locator::new(self);
        remarks.into_iter().map(|it| locator.diagnostic(Some(it.pos), format_args!("remark: {it}"))).collect()
    }
}
