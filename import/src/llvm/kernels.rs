//! What attributes and metadata say about a kernel.

use wavesmith_ir::{Kernel, Pos};

use super::Unit;
use super::metadata::{Item, Kind, Metadata, Node};
use super::nvvm::LaunchBounds;
use super::unit::utf8_name;
use crate::error::{Error, Result};
use crate::lower::Denormals;

/// Stands for the largest workgroup until something gives it.
const UNSTATED: u32 = 0;

impl Unit<'_> {
    pub(super) fn new_kernel(&self, name: &str) -> Kernel {
        let mut kernel = Kernel {
            arguments: Vec::new(),
            group_size: None,
            max_group_size: UNSTATED,
            states_largest_size: false,
            whole_groups: self.is_nvptx(),
            wave_size: None,
        };
        if let Some(annotation) = self.annotations.get(name.as_bytes()) {
            annotation.bounds.apply(&mut kernel);
        }
        kernel
    }

    pub(super) fn finish_kernel(&mut self) -> Option<Kernel> {
        let mut kernel = self.kernel.take()?;
        if kernel.max_group_size == UNSTATED {
            let fixed = kernel.group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
            kernel.max_group_size = fixed.unwrap_or(Kernel::GROUP_SIZE_LIMIT);
        }
        Some(kernel)
    }

    /// One `"key"="value"` of the kernel being read.
    pub fn kernel_attribute(&mut self, key: &[u8], value: &[u8], pos: Pos) -> Result<()> {
        let is_nvptx = self.is_nvptx();
        let Some(kernel) = &mut self.kernel else { return Ok(()) };
        match (key, value) {
            (b"amdgpu-flat-work-group-size", range) => kernel.max_group_size = largest_group(range, pos)?,
            (b"uniform-work-group-size", _) => kernel.whole_groups = value != b"false" || is_nvptx,
            (b"nvvm.maxntid" | b"nvvm.reqntid", sizes) => LaunchBounds::of_attribute(key, sizes, pos)?.apply(kernel),
            (b"target-cpu", [b's', b'm', b'_', version @ ..]) => {
                let digits = version.iter().take_while(|byte| byte.is_ascii_digit()).take(3);
                self.architecture = 10 * digits.fold(0, |number, digit| 10 * number + u64::from(digit - b'0'));
            }
            (b"target-cpu", name) => self.waves.note_processor(name),
            (b"target-features", features) => self.waves.note_features(features),
            (b"denormal-fp-math", mode) => self.denormal_mode.all = denormal_operands(mode),
            (b"denormal-fp-math-f32", mode) => self.denormal_mode.single = Some(denormal_operands(mode)),
            (b"amdgpu-ieee" | b"amdgpu-dx10-clamp", b"false") => {
                let key = key.escape_ascii();
                return Err(Error::unsupported(pos, format!("the floating-point mode `\"{key}\"=\"false\"`")));
            }
            _ => {}
        }
        Ok(())
    }

    /// One attachment of the kernel being read, which has all its parameters.
    pub fn kernel_attachment(&mut self, kind: Kind, metadata: &impl Metadata, node: Node, pos: Pos) -> Result<()> {
        let Some(kernel) = &mut self.kernel else { return Ok(()) };
        match kind {
            Kind::GroupSize => {
                let [Item::Integer(x), Item::Integer(y), Item::Integer(z)] = *metadata.items(node, 4)? else {
                    return Err(Error::invalid(pos, "a workgroup has three sizes"));
                };
                kernel.group_size = Some([x, y, z].map(|size| size.try_into().unwrap_or(u32::MAX)));
            }
            Kind::ArgumentNames => {
                let names = metadata.items(node, kernel.arguments.len())?;
                for (argument, name) in kernel.arguments.iter_mut().zip(names) {
                    if let Item::String(name) = name {
                        argument.name = utf8_name(name.into_owned(), pos)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// A mode is "for results,for operands", or one word for both.
/// Results may be flushed, but need not be.
fn denormal_operands(mode: &[u8]) -> Denormals {
    match mode.rsplit(|&byte| byte == b',').next() {
        Some(b"preserve-sign") => Denormals::SignedZero,
        Some(b"positive-zero") => Denormals::PositiveZero,
        _ => Denormals::Kept,
    }
}

/// The second number of "least,most".
fn largest_group(range: &[u8], pos: Pos) -> Result<u32> {
    let most = str::from_utf8(range).ok().and_then(|range| range.split_once(',')?.1.trim().parse().ok());
    most.filter(|most| (1..=Kernel::GROUP_SIZE_LIMIT).contains(most)).ok_or_else(|| {
        Error::invalid(
            pos,
            format!("a workgroup's size must be given as \"least,most\", up to {}", Kernel::GROUP_SIZE_LIMIT),
        )
    })
}
