//! Where the vendors' bitcode is installed.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::Vendor;

/// Below a ROCm folder. Releases have moved the files more than once.
const ROCM_FOLDERS: [&str; 5] =
    ["amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/llvm/lib/clang/*/lib/amdgcn/bitcode", "lib", "lib/bitcode"];
const ROCM_ENDINGS: [&str; 2] = [".bc", ".amdgcn.bc"];
const ROCM_LIBRARIES: [&str; 4] = ["ocml", "ockl", "opencl", "hip"];
const USUAL_ROCM_ROOTS: [&str; 2] = ["/opt/rocm", "/opt/rocm-*"];
/// Those of Debian and Fedora.
const USUAL_ROCM_FOLDERS: [&str; 5] = [
    "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
    "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode",
    "/usr/lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode",
    "/usr/lib64/amdgcn/bitcode",
    "/usr/lib/amdgcn/bitcode",
];
const LIBDEVICE_FOLDERS: [&str; 2] = ["nvvm/libdevice", "libdevice"];
const LIBDEVICE: &str = "libdevice.10.bc";
const USUAL_CUDA_ROOTS: [&str; 5] =
    ["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/lib/cuda", "/usr/lib/nvidia-cuda-toolkit"];

/// Where to look. If a folder is named for a vendor, only the named ones are tried for that vendor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Search {
    /// Folders that hold `ocml.bc` itself.
    pub rocm_device_lib_paths: Vec<PathBuf>,
    pub rocm_path: Option<PathBuf>,
    pub cuda_path: Option<PathBuf>,
    /// Otherwise try `HIP_DEVICE_LIB_PATH` and `ROCM_PATH`, or `CUDA_HOME` and `CUDA_PATH`, and then the usual folders.
    pub searches_system: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.describe())]
pub struct NotFound {
    pub vendor: Vendor,
    pub tried: Vec<PathBuf>,
}

impl NotFound {
    fn describe(&self) -> String {
        let (what, remedy) = match self.vendor {
            Vendor::Amd => (
                "the ROCm device library (ocml.bc or ocml.amdgcn.bc)",
                "`--rocm-device-lib-path`, `--rocm-path`, HIP_DEVICE_LIB_PATH or ROCM_PATH",
            ),
            Vendor::Nvidia => ("libdevice (libdevice.10.bc)", "`--cuda-path`, CUDA_HOME or CUDA_PATH"),
        };
        let mut text = format!("cannot find {what}; name its place with {remedy}, or use `--math builtin`");
        if !self.tried.is_empty() {
            text.push_str("\nthe places tried:");
        }
        self.tried.iter().for_each(|folder| _ = write!(text, "\n  {}", folder.display()));
        text
    }
}

impl Search {
    /// The files of the vendor's library. The first has the math.
    pub fn find(&self, vendor: Vendor) -> Result<Vec<PathBuf>, NotFound> {
        let tried = if vendor == Vendor::Amd { self.rocm_folders() } else { self.cuda_folders() };
        let files_in = |folder: &PathBuf| match vendor {
            Vendor::Amd => ROCM_ENDINGS.iter().find_map(|ending| {
                let files = ROCM_LIBRARIES.map(|name| folder.join(format!("{name}{ending}")));
                files[0].is_file().then(|| files.into_iter().filter(|file| file.is_file()).collect())
            }),
            Vendor::Nvidia => Some(vec![folder.join(LIBDEVICE)]).filter(|files| files[0].is_file()),
        };
        tried.iter().find_map(files_in).ok_or(NotFound { vendor, tried })
    }

    fn rocm_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.rocm_device_lib_paths.clone();
        folders.extend(below(self.rocm_path.clone(), &ROCM_FOLDERS));
        if folders.is_empty() && self.searches_system {
            folders.extend(variable("HIP_DEVICE_LIB_PATH").iter().flat_map(std::env::split_paths));
            folders.retain(|folder| !folder.as_os_str().is_empty());
            folders.extend(below(variable("ROCM_PATH").into_iter().chain(usual(&USUAL_ROCM_ROOTS)), &ROCM_FOLDERS));
            folders.extend(usual(&USUAL_ROCM_FOLDERS));
        }
        folders
    }

    fn cuda_folders(&self) -> Vec<PathBuf> {
        if self.cuda_path.is_some() || !self.searches_system {
            return below(self.cuda_path.clone(), &LIBDEVICE_FOLDERS);
        }
        let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable);
        below(named.chain(usual(&USUAL_CUDA_ROOTS)), &LIBDEVICE_FOLDERS)
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn usual(patterns: &[&str]) -> Vec<PathBuf> {
    below([PathBuf::from("/")], patterns)
}

/// A name in a pattern that ends in `*` stands for each that starts so, the highest version first.
fn below(roots: impl IntoIterator<Item = PathBuf>, patterns: &[&str]) -> Vec<PathBuf> {
    let step = |folders: Vec<PathBuf>, name: &str| match name.strip_suffix('*') {
        Some(start) => folders.iter().flat_map(|folder| versions(folder, start)).collect(),
        None => folders.iter().map(|folder| folder.join(name)).collect(),
    };
    let expand =
        |root: PathBuf| patterns.iter().flat_map(move |pattern| pattern.split('/').fold(vec![root.clone()], step));
    roots.into_iter().flat_map(expand).collect()
}

fn versions(folder: &Path, start: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let numbered = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let numbers: Vec<u32> = name.strip_prefix(start)?.split('.').map_while(|part| part.parse().ok()).collect();
        Some((numbers, entry.path()))
    });
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_unstable();
    numbered.into_iter().rev().map(|(_, path)| path).collect()
}
