//! Writes a program where a person can run it.

use std::path::{Path, PathBuf};

use wavesmith::exec::Argument;
use wavesmith::ir::text;

use crate::case::Case;
use crate::route::ROUTE;
use crate::setting::KERNEL;

/// Gives the path of the `.ir` file. Its first lines give its setting, and say how to run it on the buffers beside it.
pub fn save(case: &Case, failure: &str, parent: &Path) -> PathBuf {
    let (setting, source) = (case.setting, case.source());
    let folder = parent.join(setting.seed.to_string());
    std::fs::create_dir_all(&folder).unwrap();
    let path = folder.join("program.ir");
    let comments = format!("// {setting}\n// {}", failure.replace('\n', "\n// "));
    let Ok(module) = text::parse(&source) else {
        std::fs::write(&path, format!("{source}\n{comments}")).unwrap();
        return path;
    };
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
    let arguments: Vec<_> = setting.arguments(&module).iter().enumerate().map(spell).collect();
    let launch = setting.launch(&module);
    let [grid, block] =
        [launch.grid, launch.block].map(|size| size.map(|n| n.to_string())[..launch.dimensions.into()].join(","));
    let command = format!(
        "wavesmith run program.ir --kernel {KERNEL} --code-object-version {} --grid {grid} --block {block} --shared {} {}",
        setting.version.number(),
        launch.shared_bytes,
        arguments.join(" ")
    );
    std::fs::write(&path, format!("{comments}\n// {command}\n{}", text::print(&module))).unwrap();
    if ROUTE.uses_llc() {
        let written = crate::llvm::write(&module, crate::targets::for_seed(setting.seed)[0], setting.version, None);
        std::fs::write(path.with_extension("ll"), written).unwrap();
    }
    path
}
