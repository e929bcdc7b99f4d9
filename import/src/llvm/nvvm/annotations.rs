//! `!nvvm.annotations`, which older modules mark their kernels and launch bounds with.

use wavesmith_ir::{Kernel, Pos};

use crate::error::{Error, Result};
use crate::llvm::Reader;
use crate::llvm::outline::Symbol;

/// Along each axis, where any is given.
#[derive(Clone, Copy, Default)]
pub struct LaunchBounds {
    most: Option<[u32; 3]>,
    required: Option<[u32; 3]>,
}

impl LaunchBounds {
    /// Reads the attribute `"nvvm.maxntid"` or `"nvvm.reqntid"`: up to three sizes between commas.
    pub fn of_attribute(key: &[u8], sizes: &[u8], pos: Pos) -> Result<Self> {
        let mut bounds = Self::default();
        for (axis, size) in sizes.split(|&byte| byte == b',').enumerate() {
            let size = str::from_utf8(size).ok().and_then(|size| size.trim().parse().ok()).filter(|_| axis < 3);
            let size = size.ok_or_else(|| Error::invalid(pos, "a launch bound has from one to three sizes"))?;
            bounds.set(key == b"nvvm.reqntid", axis, size);
        }
        Ok(bounds)
    }

    pub fn apply(self, kernel: &mut Kernel) {
        kernel.group_size = self.required.or(kernel.group_size);
        if let Some(most) = self.most {
            kernel.max_group_size = most.into_iter().fold(1, u32::saturating_mul).min(Kernel::GROUP_SIZE_LIMIT);
        }
    }

    fn set(&mut self, is_required: bool, axis: usize, size: u64) {
        let sizes = if is_required { &mut self.required } else { &mut self.most };
        sizes.get_or_insert([1; 3])[axis] = size.try_into().unwrap_or(u32::MAX);
    }
}

impl<'a> Reader<'a> {
    /// Each node holds a function or a variable, and then pairs of a key and a value.
    pub(in crate::llvm) fn annotations(&mut self) -> Result<()> {
        let Some(list) = self.outline.annotations else { return Ok(()) };
        self.named_items(list, |this| {
            let mut node = this.first_item()?;
            if node.eat_keyword(b"ptr") && node.peek() == b'@' {
                let name = node.name()?;
                this.visit(node.pos(), |this| this.annotate(name))?;
            }
            Ok(())
        })?;
        self.outline.kernels.sort_unstable_by_key(|definition| definition.header);
        Ok(())
    }

    fn annotate(&mut self, name: &'a [u8]) -> Result<()> {
        while self.scanner.eat(b',') {
            self.scanner.expect(b'!')?;
            let key = self.scanner.string()?;
            self.scanner.expect(b',')?;
            if self.scanner.peek() == b'!' {
                self.skip_metadata()?;
                continue;
            }
            match (key, self.metadata_number()?, self.outline.symbols.get(name)) {
                (b"kernel", 1, Some(&Symbol::UnreadFunction(definition))) => {
                    self.outline.kernels.push(definition);
                    self.outline.symbols.insert(name, Symbol::Kernel);
                }
                ([kind @ .., axis @ b'x'..=b'z'], size, _) if matches!(kind, b"maxntid" | b"reqntid") => {
                    self.annotated_bounds.entry(name).or_default().set(
                        kind == b"reqntid",
                        usize::from(axis - b'x'),
                        size,
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }
}
