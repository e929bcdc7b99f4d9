//! `!nvvm.annotations`, which older modules mark their kernels and launch bounds with.

use rustc_hash::FxHashMap;
use wavesmith_ir::{Kernel, Pos};

use crate::error::{Error, Result};
use crate::llvm::Unit;
use crate::llvm::metadata::Item;

/// All that is said about one function.
#[derive(Default)]
pub struct Annotation {
    is_kernel: bool,
    pub bounds: LaunchBounds,
    /// By the number of the parameter, from 1.
    pub alignments: FxHashMap<usize, u32>,
}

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
            kernel.states_largest_size = kernel.max_group_size == Kernel::GROUP_SIZE_LIMIT;
        }
    }

    fn set(&mut self, is_required: bool, axis: usize, size: u64) {
        let sizes = if is_required { &mut self.required } else { &mut self.most };
        sizes.get_or_insert([1; 3])[axis] = size.try_into().unwrap_or(u32::MAX);
    }
}

impl Unit<'_> {
    /// Keys and values come in turn.
    pub fn annotate(&mut self, name: &[u8], pairs: &[Item]) {
        let annotation = self.annotations.entry(name.to_vec()).or_default();
        for pair in pairs.as_chunks().0 {
            let [Item::String(key), Item::Integer(value)] = pair else { continue };
            match &**key {
                b"kernel" => annotation.is_kernel |= *value == 1,
                b"align" if (*value as u16).is_power_of_two() => {
                    annotation.alignments.insert((*value >> 16) as usize, (*value as u16).into());
                }
                [kind @ .., axis @ b'x'..=b'z'] if matches!(kind, b"maxntid" | b"reqntid") => {
                    annotation.bounds.set(kind == b"reqntid", usize::from(axis - b'x'), *value);
                }
                _ => {}
            }
        }
    }

    pub fn is_annotated_kernel(&self, name: &[u8]) -> bool {
        self.annotations.get(name).is_some_and(|annotation| annotation.is_kernel)
    }
}
