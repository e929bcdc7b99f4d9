//! Writes a program where a person can run it.

use std::path::{Path, PathBuf};

use wavesmith::exec::Argument;
use wavesmith::ir::text;

use crate::case::{Case, Setting};

/// Gives the path of the `.ir` file. Its first lines say how to run it on the buffers beside it.
pub fn save(case: &Case, failure: &str, parent: &Path) -> PathBuf {
    let Setting { seed, launch, version, arguments } = &*case.setting;
    let folder = parent.join(seed.to_string());
    std::fs::create_dir_all(&folder).unwrap();
    let spell = |(number, argument): (usize, &Argument)| match argument {
        Argument::Buffer(bytes) => {
            let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            npyz::to_file_1d(folder.join(format!("in{number}.npy")), words).unwrap();
            format!("inout:in{number}.npy:out{number}.npy")
        }
        Argument::Bytes(bytes) => bytes.iter().fold("bytes:".to_owned(), |text, byte| format!("{text}{byte:02x}")),
        Argument::Shared(size) => format!("shared:{size}"),
        Argument::Null => "null".to_owned(),
    };
    let arguments: Vec<_> = arguments.iter().enumerate().map(spell).collect();
    let [grid, block] =
        [launch.grid, launch.block].map(|size| size.map(|n| n.to_string())[..launch.dimensions.into()].join(","));
    let source = case.source();
    let source = text::parse(&source).map_or(source, |module| text::print(&module));
    let path = folder.join("program.ir");
    let command = format!(
        "wavesmith run program.ir --code-object-version {} --grid {grid} --block {block} {}",
        version.number(),
        arguments.join(" ")
    );
    std::fs::write(&path, format!("// {}\n// {command}\n{source}", failure.replace('\n', "\n// "))).unwrap();
    path
}
