//! The kernels of any compiler's code object, linked or not. Unlike the emulator's loader, this judges nothing.

use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind, elf};
use rmpv::Value;
use rustc_hash::FxHashMap;
use wavesmith_emit::{BUNDLE_MAGIC, bundled_objects};

use super::listing::Listing;
use crate::exec::{Rejection, amd};
use crate::{ArgumentKind, ArgumentSummary, KernelSummary, Occupancy, Registers, isa};

const COMPRESSED_BUNDLE_MAGIC: &[u8] = b"CCOB";
const METADATA_NOTE: u32 = 32;
const METADATA_DEPTH_LIMIT: usize = 32;
/// It is repeated for each kernel.
const LONGEST_TARGET_ID: usize = 256;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a 64-bit ELF file: {0}")]
    Elf(#[from] object::Error),
    #[error("it is not a code object for an AMD GPU")]
    Machine,
    #[error("it has no metadata that can be read; code object versions before 3 are not supported")]
    Metadata,
    #[error("the bundle is damaged, or holds no code")]
    Bundle,
    #[error("compressed bundles are not supported; build it with `--no-offload-compress`")]
    CompressedBundle,
    #[error(transparent)]
    Overlap(Rejection),
}

pub fn is_compiled(bytes: &[u8]) -> bool {
    [&elf::ELFMAG, BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC].iter().any(|magic| bytes.starts_with(magic))
}

/// The code objects of a bundle, or the one that the bytes are.
pub fn unbundled(bytes: &[u8]) -> Result<Vec<&[u8]>, Error> {
    if bytes.starts_with(BUNDLE_MAGIC) {
        bundled_objects(bytes).filter(|objects| !objects.is_empty()).ok_or(Error::Bundle)
    } else if bytes.starts_with(COMPRESSED_BUNDLE_MAGIC) {
        Err(Error::CompressedBundle)
    } else {
        Ok(vec![bytes])
    }
}

/// There is no listing for a processor that wavesmith doesn't know.
pub fn kernels(bytes: &[u8]) -> Result<Vec<(KernelSummary, Option<Listing>)>, Error> {
    let file = ElfFile64::<LittleEndian>::parse(bytes)?;
    if file.elf_header().e_machine(LittleEndian) != elf::EM_AMDGPU {
        return Err(Error::Machine);
    }
    amd::check_overlap(bytes).map_err(Error::Overlap)?;
    let processor = isa::Target::from_elf_flags(file.elf_header().e_flags(LittleEndian));
    let metadata = metadata(&file).ok_or(Error::Metadata)?;
    let target_id = metadata["amdhsa.target"].as_str().and_then(|id| id.strip_prefix("amdgcn-amd-amdhsa--"));
    let target_id = target_id.filter(|id| id.len() <= LONGEST_TARGET_ID);
    let symbols = file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text);
    let mut symbols: FxHashMap<_, _> = symbols.filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
    // Each function is listed once, however many kernels name it.
    let mut code = |name: &str| {
        let symbol = symbols.remove(name)?;
        file.section_by_index(symbol.section_index()?).ok()?.data_range(symbol.address(), symbol.size()).ok()?
    };
    let describe = |kernel| {
        let mut summary = summary(kernel, target_id.unwrap_or("an unknown processor"));
        let Some(target) = processor.map(|processor| with_waves_of(processor, summary.wave_size)) else {
            return (summary, None);
        };
        let listing = code(&summary.symbol).map(|code| Listing::new(code, &target));
        summary.instructions = listing.as_ref().map_or(0, Listing::instruction_count);
        summary.occupancy = summary.registers.map(|Registers { vgprs, sgprs }| {
            let numbered = sgprs.saturating_sub(target.reserved_sgprs(true));
            Occupancy::new(&target, vgprs, numbered, summary.shared_bytes, summary.max_group_size)
        });
        (summary, listing)
    };
    Ok(items(&metadata["amdhsa.kernels"]).iter().map(describe).collect())
}

fn with_waves_of(mut target: isa::Target, lanes: u32) -> isa::Target {
    if matches!(lanes, 32 | 64) {
        target.wave_size = lanes;
    }
    target
}

fn metadata(file: &ElfFile64<LittleEndian>) -> Option<Value> {
    let sections = file.elf_section_table().iter().filter_map(|it| it.notes(LittleEndian, file.data()).ok()?);
    let mut notes = sections.flat_map(|notes| notes.map_while(Result::ok));
    let note = notes.find(|note| note.name() == b"AMDGPU" && note.n_type(LittleEndian) == METADATA_NOTE)?;
    rmpv::decode::read_value_with_max_depth(&mut note.desc(), METADATA_DEPTH_LIMIT).ok()
}

fn summary(kernel: &Value, target: &str) -> KernelSummary {
    let symbol = text(&kernel[".symbol"]);
    KernelSummary {
        name: text(&kernel[".name"]).to_owned(),
        symbol: symbol.strip_suffix(".kd").unwrap_or(symbol).to_owned(),
        target: target.to_owned(),
        arguments: items(&kernel[".args"]).iter().filter_map(argument).collect(),
        group_size: Vec::from_iter(items(&kernel[".reqd_workgroup_size"]).iter().map(number)).try_into().ok(),
        max_group_size: number(&kernel[".max_flat_workgroup_size"]),
        wave_size: number(&kernel[".wavefront_size"]),
        instructions: 0,
        shared_bytes: number(&kernel[".group_segment_fixed_size"]),
        private_bytes: number(&kernel[".private_segment_fixed_size"]),
        registers: Some(Registers { vgprs: number(&kernel[".vgpr_count"]), sgprs: number(&kernel[".sgpr_count"]) }),
        occupancy: None,
    }
}

fn argument(argument: &Value) -> Option<ArgumentSummary> {
    let kind = match text(&argument[".value_kind"]) {
        "by_value" => ArgumentKind::Value,
        "global_buffer" => ArgumentKind::Buffer,
        "dynamic_shared_pointer" => ArgumentKind::Shared,
        other if other.starts_with("hidden_") => return None,
        _ => ArgumentKind::Other,
    };
    let (size, offset) = (number(&argument[".size"]), number(&argument[".offset"]));
    Some(ArgumentSummary { name: text(&argument[".name"]).to_owned(), kind, size, offset })
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u32 {
    value.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0)
}
