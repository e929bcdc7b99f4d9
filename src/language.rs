//! The formats that a source can have.

use std::path::Path;
use std::str::FromStr;

/// It parses from its file extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// wavesmith's own IR, as text.
    Ir,
    /// LLVM IR, as text.
    Llvm,
    /// LLVM IR, as bitcode.
    Bitcode,
    Spirv,
    /// XLA's HLO, as text.
    Hlo,
    /// StableHLO or the GPU dialect, as text.
    Mlir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the languages are ir, ll, bc, spv, hlo and mlir")]
pub struct UnknownLanguage;

impl Language {
    pub const ALL: [Self; 6] = [Self::Ir, Self::Llvm, Self::Bitcode, Self::Spirv, Self::Hlo, Self::Mlir];

    pub const fn extension(self) -> &'static str {
        match self {
            Self::Ir => "ir",
            Self::Llvm => "ll",
            Self::Bitcode => "bc",
            Self::Spirv => "spv",
            Self::Hlo => "hlo",
            Self::Mlir => "mlir",
        }
    }

    /// By the extension, in either case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        path.as_ref().extension()?.to_str()?.parse().ok()
    }

    /// By a binary format's magic number, or by the first line that starts as only one language's lines do.
    pub fn of_contents(bytes: &[u8]) -> Option<Self> {
        match bytes.first_chunk() {
            Some(b"BC\xc0\xde" | b"\xde\xc0\x17\x0b") => Some(Self::Bitcode),
            Some(b"\x03\x02\x23\x07" | b"\x07\x23\x02\x03") => Some(Self::Spirv),
            _ => {
                let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
                text.split(|byte| matches!(byte, b'\n' | b'\r')).find_map(Self::of_line)
            }
        }
    }

    fn of_line(line: &[u8]) -> Option<Self> {
        let line = line.trim_ascii_start();
        let length = line.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count();
        match (&line[..length], line.get(length)) {
            (b"version" | b"kernel" | b"function" | b"constant" | b"global" | b"shared", _) => Some(Self::Ir),
            (b"define" | b"target" | b"source_filename" | b"attributes", _) | (b"", Some(b';' | b'@' | b'$')) => {
                Some(Self::Llvm)
            }
            (b"HloModule" | b"ENTRY", _) => Some(Self::Hlo),
            (b"module", _) | (b"func" | b"gpu" | b"builtin", Some(b'.')) | (b"", Some(b'"' | b'#')) => Some(Self::Mlir),
            _ => None,
        }
    }
}

impl FromStr for Language {
    type Err = UnknownLanguage;

    fn from_str(extension: &str) -> Result<Self, UnknownLanguage> {
        Self::ALL.into_iter().find(|it| it.extension().eq_ignore_ascii_case(extension)).ok_or(UnknownLanguage)
    }
}
