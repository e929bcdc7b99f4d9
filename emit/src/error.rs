//! Why programs cannot be written out.

use wavesmith_isa::Illegal;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("`{name}` is a function, which only a relocatable object can hold or call")]
    NeedsLinker { name: String },
    #[error("kernel `{}`: {cause}", kernel.escape_debug())]
    Kernel { kernel: String, cause: KernelError },
    #[error("two symbols are named `{}`", name.escape_debug())]
    DuplicateSymbol { name: String },
    #[error("variable `{}` needs an alignment that is a power of two up to 4096, and no more initial bytes than its size", name.escape_debug())]
    Variable { name: String },
    #[error("the variables take more than 1 GiB")]
    TooMuchData,
    #[error(
        "a bundle cannot hold both `{first}` and `{second}`: one processor's targets must set the same features, each in another way"
    )]
    BundleClash { first: String, second: String },
    #[error("the ELF file cannot be written: {0}")]
    Elf(#[from] object::write::Error),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KernelError {
    #[error("it comes after a function")]
    AfterFunction,
    #[error("its name is empty or holds a zero byte")]
    Name,
    #[error(
        "assembly text cannot hold a name that starts with a dot, or has `@`, a quote, a backslash or a control character"
    )]
    AssemblyName,
    #[error("it needs {needed} {what}, but the target has {limit}")]
    Limit { what: &'static str, needed: u32, limit: u32 },
    #[error("it has a hidden argument that this code object version lacks")]
    HiddenArgument,
    #[error("`{inst}` is illegal: {reason}")]
    Instruction { inst: String, reason: Illegal },
    #[error("`{inst}` refers to something that does not exist or is out of its reach")]
    Reference { inst: String },
}

impl KernelError {
    pub(crate) fn within(self, kernel: &str) -> Error {
        Error::Kernel { kernel: kernel.to_owned(), cause: self }
    }
}
