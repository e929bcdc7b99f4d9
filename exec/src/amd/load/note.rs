//! The metadata note, from which the runtime lays out a kernel's arguments.

use rmpv::ValueRef;
use wavesmith_isa::{CodeObjectVersion, Features, Target};

use super::{invalid, require};
use crate::{Rejection, choose_kernel};

const DEPTH_LIMIT: usize = 32;
const KERNARG_LIMIT: u32 = 1 << 20;

/// What the note says of one kernel.
pub struct Note {
    pub name: String,
    pub symbol: String,
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u32,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    /// Version 4 doesn't say.
    pub dynamic_stack: Option<bool>,
    pub wave_size: u32,
    /// With the AGPRs, where they share a file.
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub group_size: Option<[u32; 3]>,
    pub max_group_size: u32,
}

pub struct Argument {
    pub offset: u32,
    pub size: u32,
    pub kind: Kind,
}

/// An argument's kind. A number without a name is an axis.
#[derive(Clone, Copy)]
pub enum Kind {
    Value,
    Buffer,
    Shared {
        align: u32,
    },
    GroupCount(usize),
    GroupSize(usize),
    GlobalOffset(usize),
    Dimensions,
    DynamicLdsSize,
    /// The high words of the two apertures, which gfx803 has in no register.
    SharedBase,
    PrivateBase,
    /// A remainder, an offset, or the address of a service that the emulator doesn't have.
    Zero,
}

impl Note {
    pub(super) fn read(
        notes: &[&[u8]],
        version: CodeObjectVersion,
        target: &Target,
        wanted: Option<&str>,
    ) -> Result<Self, Rejection> {
        let decode = |mut bytes| rmpv::decode::read_value_ref_with_max_depth(&mut bytes, DEPTH_LIMIT);
        let roots = notes.iter().copied().map(decode).collect::<Result<Vec<_>, _>>();
        let roots = roots.map_err(|error| invalid(format!("its note is not MessagePack: {error}")))?;
        let mut kernels = Vec::new();
        for root in roots.iter().map(Map) {
            let minor = if version == CodeObjectVersion::V4 { 1 } else { 2 };
            require(root.numbers("amdhsa.version")? == [1, minor], "the note and the header disagree on the version")?;
            let same_target = root.text("amdhsa.target")? == format!("amdgcn-amd-amdhsa--{target}");
            for kernel in root.list("amdhsa.kernels")?.iter().map(Map) {
                // The code of a library may allow any setting of the features.
                require(same_target, "the note and the header disagree on the target")?;
                kernels.push((kernel, kernel.text(".name")?));
            }
        }
        Self::of_kernel(choose_kernel(kernels.into_iter(), wanted)?, target)
    }

    fn of_kernel(kernel: Map, target: &Target) -> Result<Self, Rejection> {
        let align = kernel.number(".kernarg_segment_align")?;
        require(align.is_power_of_two(), "the alignment of the arguments is not a power of two")?;
        let arguments = kernel.optional(".args", Map::list)?.unwrap_or_default();
        let note = Self {
            name: kernel.text(".name")?.to_owned(),
            symbol: kernel.text(".symbol")?.to_owned(),
            arguments: arguments.iter().map(|argument| Argument::read(Map(argument))).collect::<Result<_, _>>()?,
            kernarg_bytes: kernel.number(".kernarg_segment_size")?,
            lds_bytes: kernel.number(".group_segment_fixed_size")?,
            scratch_bytes: kernel.number(".private_segment_fixed_size")?,
            dynamic_stack: kernel.find(".uses_dynamic_stack").map(|flag| *flag == ValueRef::Boolean(true)),
            wave_size: kernel.number(".wavefront_size")?,
            agprs: if target.has(Features::AGPRS) { kernel.number(".agpr_count")? } else { 0 },
            vgprs: kernel.number(".vgpr_count")?,
            sgprs: kernel.number(".sgpr_count")?,
            group_size: kernel.optional(".reqd_workgroup_size", Map::numbers)?,
            max_group_size: kernel.number(".max_flat_workgroup_size")?,
        };
        note.check_layout()?;
        Ok(note)
    }

    fn check_layout(&self) -> Result<(), Rejection> {
        if self.kernarg_bytes > KERNARG_LIMIT {
            let [needed, limit] = [self.kernarg_bytes, KERNARG_LIMIT].map(u64::from);
            return Err(Rejection::TooMuchMemory { what: "arguments", needed, limit });
        }
        let mut end = 0;
        for argument in &self.arguments {
            require(argument.offset >= end, "the kernel's arguments overlap or are out of order")?;
            end = argument.offset.saturating_add(argument.size);
        }
        require(end <= self.kernarg_bytes, "an argument lies beyond the size of the arguments")
    }
}

impl Argument {
    fn read(argument: Map) -> Result<Self, Rejection> {
        let size = argument.number(".size")?;
        let name = argument.text(".value_kind")?;
        let axis = ["_x", "_y", "_z"].iter().position(|suffix| name.ends_with(suffix));
        let stem = if axis.is_some() { &name[..name.len() - 2] } else { name };
        let (kind, expected_size) = match (stem, axis) {
            ("by_value", None) => (Kind::Value, size),
            ("global_buffer", None) => (Kind::Buffer, 8),
            ("dynamic_shared_pointer", None) => (Kind::Shared { align: argument.number(".pointee_align")? }, 4),
            ("hidden_block_count", Some(axis)) => (Kind::GroupCount(axis), 4),
            ("hidden_group_size", Some(axis)) => (Kind::GroupSize(axis), 2),
            ("hidden_remainder", Some(_)) => (Kind::Zero, 2),
            ("hidden_grid_dims", None) => (Kind::Dimensions, 2),
            ("hidden_dynamic_lds_size", None) => (Kind::DynamicLdsSize, 4),
            ("hidden_shared_base", None) => (Kind::SharedBase, 4),
            ("hidden_private_base", None) => (Kind::PrivateBase, 4),
            ("hidden_global_offset", Some(axis)) => (Kind::GlobalOffset(axis), 8),
            ("hidden_none" | "hidden_printf_buffer" | "hidden_hostcall_buffer" | "hidden_heap_v1", None)
            | ("hidden_default_queue" | "hidden_completion_action" | "hidden_multigrid_sync_arg", None)
            | ("hidden_queue_ptr", None) => (Kind::Zero, 8),
            _ => return Err(Rejection::Unsupported(format!("arguments of the kind `{name}`"))),
        };
        if size != expected_size {
            return Err(invalid(format!("an argument of the kind `{name}` has {size} bytes, not {expected_size}")));
        }
        Ok(Self { offset: argument.number(".offset")?, size, kind })
    }
}

#[derive(Clone, Copy)]
struct Map<'a>(&'a ValueRef<'a>);

impl<'a> Map<'a> {
    fn find(self, key: &str) -> Option<&'a ValueRef<'a>> {
        let ValueRef::Map(entries) = self.0 else { return None };
        entries.iter().find(|(name, _)| as_text(name) == Some(key)).map(|(_, value)| value)
    }

    fn get<T>(self, key: &str, convert: impl Fn(&'a ValueRef<'a>) -> Option<T>) -> Result<T, Rejection> {
        self.find(key).and_then(convert).ok_or_else(|| invalid(format!("the note lacks a valid `{key}`")))
    }

    fn optional<T>(self, key: &str, read: fn(Self, &str) -> Result<T, Rejection>) -> Result<Option<T>, Rejection> {
        self.find(key).map(|_| read(self, key)).transpose()
    }

    fn text(self, key: &str) -> Result<&'a str, Rejection> {
        self.get(key, as_text)
    }

    fn number(self, key: &str) -> Result<u32, Rejection> {
        self.get(key, as_number)
    }

    fn list(self, key: &str) -> Result<&'a [ValueRef<'a>], Rejection> {
        self.get(key, |value| Some(value.as_array()?.as_slice()))
    }

    fn numbers<const N: usize>(self, key: &str) -> Result<[u32; N], Rejection> {
        self.get(key, |value| value.as_array()?.iter().map(as_number).collect::<Option<Vec<_>>>()?.try_into().ok())
    }
}

fn as_text<'a>(value: &'a ValueRef) -> Option<&'a str> {
    match value {
        ValueRef::String(text) => text.as_str(),
        _ => None,
    }
}

fn as_number(value: &ValueRef) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}
