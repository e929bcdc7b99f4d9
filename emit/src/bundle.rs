//! A clang offload bundle: one file with a code object for each of several GPUs, from which HIP loads the one that fits.

use wavesmith_isa::Target;

use crate::module::PAGE_BYTES;
use crate::{Error, metadata};

pub const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// Readers expect an entry for the host, though it is empty.
const HOST: &str = "host-x86_64-unknown-linux-gnu-";
/// An entry's offset, its size and the length of its id.
const ENTRY_BYTES: usize = 24;

/// Fails if some GPU could load the code for two of the targets.
pub fn check_bundle_targets(targets: &[Target]) -> Result<(), Error> {
    let features = |target: &Target| {
        target.to_string().split(':').map(|part| part.trim_end_matches(['+', '-']).to_owned()).collect::<Vec<_>>()
    };
    for (index, first) in targets.iter().enumerate() {
        let clashes = |second: &&Target| {
            second.name == first.name
                && (features(second) != features(first) || second.to_string() == first.to_string())
        };
        if let Some(second) = targets[index + 1..].iter().find(clashes) {
            return Err(Error::BundleClash { first: first.to_string(), second: second.to_string() });
        }
    }
    Ok(())
}

/// `objects` holds a code object for each of `targets`.
pub fn offload_bundle(targets: &[Target], objects: &[Vec<u8>]) -> Result<Vec<u8>, Error> {
    check_bundle_targets(targets)?;
    let ids = targets.iter().map(|target| format!("hipv4-{}", metadata::target_id(target)));
    let entries: Vec<(String, &[u8])> =
        [(HOST.to_owned(), [].as_slice())].into_iter().chain(ids.zip(objects.iter().map(Vec::as_slice))).collect();
    let mut bytes = [BUNDLE_MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut end = bytes.len() + entries.iter().map(|(id, _)| ENTRY_BYTES + id.len()).sum::<usize>();
    for (id, object) in &entries {
        let offset = end.next_multiple_of(PAGE_BYTES);
        end = offset + object.len();
        bytes.extend([offset, object.len(), id.len()].into_iter().flat_map(|number| (number as u64).to_le_bytes()));
        bytes.extend(id.bytes());
    }
    for (_, object) in entries {
        bytes.resize(bytes.len().next_multiple_of(PAGE_BYTES), 0);
        bytes.extend_from_slice(object);
    }
    Ok(bytes)
}

/// The code objects of any compiler's bundle, or `None` if the bytes are no whole bundle.
pub fn bundled_objects(bundle: &[u8]) -> Option<Vec<&[u8]>> {
    let number = |rest: &mut &[u8]| usize::try_from(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)).ok();
    let (mut rest, mut objects) = (bundle.strip_prefix(BUNDLE_MAGIC)?, Vec::new());
    let mut unclaimed = bundle.len();
    for _ in 0..number(&mut rest)? {
        let (offset, size, id_length) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
        if !rest.split_off(..id_length)?.starts_with(b"host-") {
            // Entries that shared their bytes could ask for any amount of work.
            unclaimed = unclaimed.checked_sub(size)?;
            objects.push(bundle.get(offset..)?.get(..size)?);
        }
    }
    Some(objects)
}
