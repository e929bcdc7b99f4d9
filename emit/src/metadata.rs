//! What the runtime learns of the kernels: MessagePack in a code object, YAML in assembly.

use std::fmt::{self, Write};

use rmp::encode::{self as pack, ByteBuf};
use wavesmith_isa::{Argument, ArgumentKind, CodeObjectVersion, Features, Hidden, KernelInfo, Program, Target};

use crate::descriptor::{Registers, has_dynamic_stack};

pub(crate) enum Value<'a> {
    /// An entry of a map that is left out.
    Absent,
    Bool(bool),
    Number(u32),
    /// One of the format's own words.
    Keyword(&'static str),
    Text(&'a str),
    List(Vec<Self>),
    /// Sorted by key, as an assembler writes it.
    Map(Vec<(&'static str, Self)>),
}

use Value::{Absent, Bool, Keyword, List, Map, Number, Text};

pub(crate) fn target_id(target: &Target) -> String {
    format!("amdgcn-amd-amdhsa--{target}")
}

pub(crate) fn describe<'a>(
    programs: &'a [Program],
    descriptor_names: &'a [String],
    target: &Target,
    target_id: &'a str,
    version: CodeObjectVersion,
) -> Value<'a> {
    let kernels =
        programs.iter().zip(descriptor_names).map(|(program, name)| kernel(&program.info, name, target, version));
    let minor = if version == CodeObjectVersion::V4 { 1 } else { 2 };
    map([
        ("amdhsa.kernels", List(kernels.collect())),
        ("amdhsa.target", Text(target_id)),
        ("amdhsa.version", List(vec![Number(1), Number(minor)])),
    ])
}

fn map<'a, const N: usize>(entries: [(&'static str, Value<'a>); N]) -> Value<'a> {
    let mut present = Vec::with_capacity(N);
    present.extend(entries.into_iter().filter(|(_, value)| !matches!(value, Absent)));
    Map(present)
}

fn kernel<'a>(info: &'a KernelInfo, symbol: &'a str, target: &Target, version: CodeObjectVersion) -> Value<'a> {
    let registers = Registers::of(info, target);
    let is_recent = version >= CodeObjectVersion::V5;
    map([
        (".agpr_count", if target.has(Features::AGPRS) { Number(info.agprs) } else { Absent }),
        (".args", List(info.arguments.iter().map(argument).collect())),
        (".group_segment_fixed_size", Number(info.lds_bytes)),
        (".kernarg_segment_align", Number(info.kernarg_align.max(4))),
        (".kernarg_segment_size", Number(info.kernarg_bytes)),
        (".max_flat_workgroup_size", Number(info.max_group_size)),
        (".name", Text(&info.name)),
        (".private_segment_fixed_size", Number(info.scratch_bytes)),
        (".reqd_workgroup_size", info.group_size.map_or(Absent, |size| List(size.map(Number).into()))),
        (".sgpr_count", Number(registers.sgprs)),
        (".symbol", Text(symbol)),
        (".uniform_work_group_size", if is_recent && info.whole_groups { Number(1) } else { Absent }),
        (".uses_dynamic_stack", if is_recent { Bool(has_dynamic_stack(info, version)) } else { Absent }),
        (".vgpr_count", Number(registers.vgprs)),
        (".wavefront_size", Number(target.wave_size)),
        (".workgroup_processor_mode", if is_recent && target.generation.is_rdna() { Number(1) } else { Absent }),
    ])
}

fn argument(argument: &Argument) -> Value<'_> {
    let (kind, address_space, pointee_align) = match argument.kind {
        ArgumentKind::ByValue => ("by_value", Absent, Absent),
        ArgumentKind::GlobalBuffer => ("global_buffer", Keyword("global"), Absent),
        ArgumentKind::ConstantBuffer => ("global_buffer", Keyword("constant"), Absent),
        ArgumentKind::DynamicShared { align } => ("dynamic_shared_pointer", Keyword("local"), Number(align)),
        ArgumentKind::Hidden(hidden) => (hidden_kind(hidden), Absent, Absent),
    };
    map([
        (".address_space", address_space),
        (".name", if argument.name.is_empty() { Absent } else { Text(&argument.name) }),
        (".offset", Number(argument.offset)),
        (".pointee_align", pointee_align),
        (".size", Number(argument.size)),
        (".value_kind", Keyword(kind)),
    ])
}

fn hidden_kind(hidden: Hidden) -> &'static str {
    macro_rules! along {
        ($axis:ident, $name:literal) => {
            [concat!($name, "_x"), concat!($name, "_y"), concat!($name, "_z")][usize::from($axis)]
        };
    }
    match hidden {
        Hidden::BlockCount(axis) => along!(axis, "hidden_block_count"),
        Hidden::GroupSize(axis) => along!(axis, "hidden_group_size"),
        Hidden::Remainder(axis) => along!(axis, "hidden_remainder"),
        Hidden::GlobalOffset(axis) => along!(axis, "hidden_global_offset"),
        Hidden::GridDims => "hidden_grid_dims",
    }
}

impl Value<'_> {
    pub fn write_message_pack(&self, output: &mut ByteBuf) {
        let Ok(()) = match self {
            Absent => Ok(()),
            Bool(value) => pack::write_bool(output, *value),
            Number(value) => pack::write_uint(output, (*value).into()).map(drop).map_err(never),
            Keyword(text) | Text(text) => pack::write_str(output, text).map_err(never),
            List(items) => pack::write_array_len(output, items.len() as u32)
                .map(|_| items.iter().for_each(|item| item.write_message_pack(output)))
                .map_err(never),
            Map(entries) => pack::write_map_len(output, entries.len() as u32).map_err(never).map(|_| {
                for (key, value) in entries {
                    Keyword(key).write_message_pack(output);
                    value.write_message_pack(output);
                }
            }),
        };
    }

    /// Goes on from a key or a dash, and indents further lines by `indent`.
    pub fn write_yaml(&self, output: &mut fmt::Formatter, indent: usize) -> fmt::Result {
        match self {
            Absent => Ok(()),
            Bool(value) => write!(output, " {value}"),
            Number(value) => write!(output, " {value}"),
            Keyword(text) => write!(output, " {text}"),
            Text(text) => write_yaml_text(output, text),
            List(items) if items.is_empty() => write!(output, " []"),
            List(items) => items.iter().try_for_each(|item| {
                write!(output, "\n{:indent$}-", "")?;
                item.write_yaml(output, indent + 2)
            }),
            Map(entries) => entries.iter().enumerate().try_for_each(|(position, (key, value))| {
                if position == 0 && indent > 0 {
                    write!(output, " {key}:")?;
                } else {
                    write!(output, "\n{:indent$}{key}:", "")?;
                }
                value.write_yaml(output, indent + 2)
            }),
        }
    }
}

/// Writing to memory cannot fail.
fn never(error: pack::ValueWriteError<std::convert::Infallible>) -> std::convert::Infallible {
    match error {}
}

/// Without the tag, an assembler reads even a quoted `1` or `true` as another type.
fn write_yaml_text(output: &mut fmt::Formatter, text: &str) -> fmt::Result {
    output.write_str(" !str \"")?;
    for character in text.chars() {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '-' | '+' | ':' => output.write_char(character)?,
            '\0'..='\u{ffff}' => write!(output, "\\u{:04x}", u32::from(character))?,
            _ => write!(output, "\\U{:08x}", u32::from(character))?,
        }
    }
    output.write_char('"')
}
