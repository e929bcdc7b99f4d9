//! The parts of a data layout that differ between modules for one target. The rest is the target's, as in `llc`.

use wavesmith_ir::{Pos, Space, Type};

use super::dialect::Dialect;
use crate::error::{Error, Result};
use crate::lower::Types;

#[derive(Clone, Copy, Default)]
pub struct DataLayout {
    /// A bit for each space whose pointers have 32 bits.
    short_spaces: u8,
    /// Of an integer, in bytes.
    largest_alignment: u32,
}

impl DataLayout {
    /// Refuses another byte order, and 32-bit addresses of device memory, which AMD also had before LLVM 7.
    pub fn read(text: &[u8], dialect: Dialect, pos: Pos) -> Result<Self> {
        let parts = || text.split(|&byte| byte == b'-');
        let mut short_spaces = 0;
        for part in parts() {
            let space = short_pointers(part).and_then(|number| dialect.space(number));
            if part == b"E" || matches!(space, Some(Space::Generic | Space::Global)) {
                return Err(Error::unsupported(pos, format!("a data layout with `{}`", part.escape_ascii())));
            }
            short_spaces |= space.map_or(0, bit);
        }
        let has = |start: &[u8]| parts().any(|part| part.starts_with(start));
        Ok(match dialect {
            Dialect::Amd => Self { short_spaces: bit(Space::Shared) | bit(Space::Private), largest_alignment: 8 },
            Dialect::Spir => Self { short_spaces, largest_alignment: 8 },
            // Older releases align nothing more than they do `i128`.
            Dialect::Nvptx if has(b"i128:") && !has(b"i256:") => Self { short_spaces, largest_alignment: 16 },
            Dialect::Nvptx => Self { short_spaces, largest_alignment: 32 },
        })
    }

    pub fn apply(self, types: &mut Types) {
        types.largest_integer_alignment = self.largest_alignment;
        types.has_short_constant_pointers = self.is_short(Space::Constant);
    }

    /// The type that stands for a pointer into this space.
    #[inline]
    pub fn pointer(self, space: Space) -> Type {
        Type::Ptr(if self.widens(space) { Space::Generic } else { space })
    }

    /// The IR's pointers to shared and private memory have 32 bits. Those of 64, whose null is zero, are read as generic
    /// pointers, and the optimiser finds their space again.
    #[inline]
    pub fn widens(self, space: Space) -> bool {
        space.null() != 0 && !self.is_short(space)
    }

    #[inline]
    fn is_short(self, space: Space) -> bool {
        self.short_spaces & bit(space) != 0
    }
}

fn bit(space: Space) -> u8 {
    1 << space as u8
}

/// The address space in a part such as `p3:32:32`.
fn short_pointers(part: &[u8]) -> Option<u64> {
    let (number, _) = str::from_utf8(part).ok()?.strip_prefix('p')?.split_once(":32:")?;
    if number.is_empty() { Some(0) } else { number.parse().ok() }
}
