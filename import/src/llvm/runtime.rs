//! What front ends expect of their languages' run-time libraries, which a module for a GPU comes without.

use std::hash::BuildHasher;

use memchr::memmem::find;
use rustc_hash::FxBuildHasher;
use wavesmith_ir::{Emit, Pos, Space, Type};

use super::Unit;
use super::intrinsics::Builtin;
use super::unit::quote;
use crate::error::{Error, Result};
use crate::lower::{Intrinsic, Operand};

/// What a function of this name does if it has no body.
pub fn builtin(name: &[u8]) -> Option<Builtin> {
    let has = |part: &[u8]| find(name, part).is_some();
    match name {
        b"memcmp" | b"bcmp" => Some(Builtin::Intrinsic(Intrinsic::CompareBytes)),
        b"abort" | b"__assert_fail" | b"__assertfail" => Some(Builtin::Abort),
        // The panic handler, which a library leaves to its program.
        _ if name.ends_with(b"rust_begin_unwind") => Some(Builtin::Abort),
        // Such as `core::panicking::panic_bounds_check` and `core::option::unwrap_failed`.
        _ if is_rust(name) && (has(b"_ZN4core") || has(b"_4core")) && (has(b"panic") || has(b"_fail")) => {
            Some(Builtin::Abort)
        }
        _ => None,
    }
}

/// What clang makes of `printf` in CUDA, OpenCL and HIP.
pub fn is_printf(name: &[u8]) -> bool {
    matches!(name, b"vprintf" | b"__printf_alloc" | b"__ockl_printf_begin")
}

impl Unit<'_> {
    /// Rust hands a panic the functions that would format its message. No call through a pointer is accepted, so
    /// their addresses need only differ from null and from one another.
    pub fn function_address(&mut self, name: &[u8], pos: Pos) -> Result<Operand> {
        if !is_rust(name) {
            return Err(Error::unsupported(pos, format!("a pointer to the function {}", quote(name))));
        }
        let pointer = Type::Ptr(Space::Generic);
        Ok(Operand::scalar(pointer, self.lowering.constant(pointer, FxBuildHasher.hash_one(name) >> 17 | 1)))
    }
}

/// Whether the name is mangled in either of Rust's ways. The older is that of C++, with a hash as its last part.
pub fn is_rust(name: &[u8]) -> bool {
    let hash = name.strip_prefix(b"_ZN").and_then(<[u8]>::last_chunk::<20>);
    matches!(name, [b'_', b'R', b'A'..=b'Z', ..]) || matches!(hash, Some([b'1', b'7', b'h', .., b'E']))
}
