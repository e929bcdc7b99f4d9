//! The variables that a module's kernels share.

use std::fmt::Write;

use wavesmith_ir::{ArgumentKind, Function, Global, GlobalId, GlobalKind, Space};
use wavesmith_isa::ptx::escape_name;

use crate::{Error, ErrorKind};

/// The array that holds a dynamic variable, or the arguments in shared memory.
pub(super) const DYNAMIC_SHARED: &str = "$shared";
const VALUES_PER_LINE: usize = 24;

/// Names that start with `$` and a letter past `f` cannot be a kernel's.
pub(super) fn name(globals: &[Global], id: GlobalId) -> String {
    match globals[id.index()].kind {
        GlobalKind::Internal => format!("$g{}", id.0),
        GlobalKind::Public => escape_name(&globals[id.index()].name),
        GlobalKind::Dynamic => DYNAMIC_SHARED.to_owned(),
    }
}

/// Each kernel declares its own static shared memory. That of public functions is declared here, to be common to them.
pub(super) fn declare(text: &mut String, kernels: &[Function], globals: &[Global], used: &[bool]) -> Result<(), Error> {
    let dynamic = globals.iter().zip(used).filter(|&(global, &used)| used && global.kind == GlobalKind::Dynamic);
    let arguments = kernels.iter().flat_map(|function| &function.kernel).flat_map(|kernel| &kernel.arguments);
    let aligns = arguments.filter_map(|argument| match argument.kind {
        ArgumentKind::Shared { align } => Some(align),
        _ => None,
    });
    if let Some(align) = dynamic.map(|(global, _)| global.align).chain(aligns).max() {
        _ = write!(text, "\n.extern .shared .align {} .b8 {DYNAMIC_SHARED}[];\n", align.max(16));
    }
    let mut is_declared = vec![false; globals.len()];
    for id in Global::needed(globals, |id| used[id.index()] && globals[id.index()].kind != GlobalKind::Dynamic) {
        let global = &globals[id.index()];
        if global.addresses.iter().any(|address| !is_declared[address.target.index()]) {
            return Err(Error { pos: global.pos, kind: ErrorKind::CircularAddresses });
        }
        is_declared[id.index()] = true;
        define(text, globals, id);
    }
    Ok(())
}

/// An array of bytes, or of 64-bit words if some are addresses.
fn define(text: &mut String, globals: &[Global], id: GlobalId) {
    let Global { size, align, ref init, ref addresses, kind, space, .. } = globals[id.index()];
    let (element, width) = if addresses.is_empty() { (".b8", 1) } else { (".u64", 8) };
    let (linkage, length) = (if kind == GlobalKind::Public { ".visible " } else { "" }, size.max(1).div_ceil(width));
    let space = if space == Space::Shared { ".shared" } else { ".global" };
    _ = write!(text, "\n{linkage}{space} .align {align} {element} {}[{length}]", name(globals, id));
    let mut addresses = addresses.iter().peekable();
    for (index, bytes) in init.chunks(width as usize).enumerate() {
        text.push_str(match index % VALUES_PER_LINE {
            _ if index == 0 => " = {",
            0 => ",\n\t",
            _ => ", ",
        });
        _ = match addresses.next_if(|address| address.offset == index as u32 * width) {
            Some(address) => write!(text, "generic({})+{}", name(globals, address.target), address.addend),
            None => write!(text, "{}", bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        };
    }
    text.push_str(if init.is_empty() { ";\n" } else { "};\n" });
}
