//! Where `Math::Vendor` looks.

use std::fs;
use std::path::{Path, PathBuf};

use wavesmith::{Context, Math, MathSearch};
use wavesmith_libm_device::Vendor;

use crate::{caller, options, parse, stub};

fn place(root: &Path, file: &str) -> PathBuf {
    let path = root.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, "not bitcode").unwrap();
    path
}

#[test]
fn each_layout_is_found() {
    for files in [
        &["amdgcn/bitcode/ocml.bc", "amdgcn/bitcode/ockl.bc"][..],
        &["lib/ocml.amdgcn.bc", "lib/opencl.amdgcn.bc", "lib/hip.amdgcn.bc"],
        &["lib/llvm/lib/clang/19/lib/amdgcn/bitcode/ocml.bc"],
        &["nvvm/libdevice/libdevice.10.bc"],
    ] {
        let root = tempfile::tempdir().unwrap();
        place(root.path(), "lib/llvm/lib/clang/9/lib/amdgcn/bitcode/ocml.txt");
        let expected: Vec<PathBuf> = files.iter().map(|file| place(root.path(), file)).collect();
        let path = Some(root.path().to_owned());
        let search = MathSearch { rocm_path: path.clone(), cuda_path: path, ..Default::default() };
        assert_eq!(search.find(if files[0].contains("ocml") { Vendor::Amd } else { Vendor::Nvidia }), Ok(expected));
    }
}

#[test]
fn the_library_folder_comes_before_the_rocm_folder() {
    let root = tempfile::tempdir().unwrap();
    let [wanted, _] = ["named/ocml.bc", "amdgcn/bitcode/ocml.bc"].map(|file| place(root.path(), file));
    let rocm_device_lib_paths = vec![root.path().join("empty"), root.path().join("named")];
    let search = MathSearch { rocm_device_lib_paths, rocm_path: Some(root.path().into()), ..Default::default() };
    assert_eq!(search.find(Vendor::Amd), Ok(vec![wanted]));
}

#[test]
fn the_messages_name_the_places_and_the_files() {
    let (root, mut context) = (tempfile::tempdir().unwrap(), Context::default());
    context.set_math_search(&MathSearch {
        rocm_path: Some(root.path().into()),
        searches_system: true,
        ..Default::default()
    });
    let mut compile = |name| context.compile(parse(&caller(stub(name))), &options("gfx900", Math::Vendor));
    assert!(compile("__nv_popc").is_ok(), "it needs no library");
    let message = compile("__nv_sinf").unwrap_err().to_string();
    let tried: Vec<&str> = message.lines().skip(2).map(str::trim).collect();
    assert!(tried.iter().all(|folder| Path::new(folder).starts_with(root.path())), "{message}");
    assert!(["amdgcn/bitcode", "lib"].iter().all(|folder| tried.contains(&root.path().join(folder).to_str().unwrap())));
    let broken = place(root.path(), "lib/ocml.bc");
    assert!(compile("__nv_sinf").unwrap_err().to_string().starts_with(&format!("cannot read {}", broken.display())));
}

#[test]
fn nothing_is_searched_unless_that_is_asked_for() {
    assert_eq!(MathSearch::default().find(Vendor::Amd).unwrap_err().tried, [] as [PathBuf; 0]);
}
