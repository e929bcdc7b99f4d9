//! Bitcode reads as the text that it was made from.

use wavesmith_import::llvm::bitcode::{self, Environment, Library};
use wavesmith_import::{Error, ErrorKind};
use wavesmith_ir::{Module, Type, text, verify};

use crate::{bytes, read, run_on, words};

const EVERY: &[u8] = include_bytes!("every.bc");
const TYPED: &[u8] = include_bytes!("typed.bc");
const LIBRARY: &[u8] = include_bytes!("library.bc");

#[track_caller]
fn assert_reads_as(bitcode: &[u8], source: &str) {
    assert_eq!(text::print(&bitcode::read(bitcode).unwrap()), text::print(&read(source)));
}

#[test]
fn every_record_reads_as_its_text() {
    assert_reads_as(EVERY, include_str!("every.ll"));
}

#[test]
fn typed_pointers_and_old_constants() {
    assert_reads_as(TYPED, include_str!("typed.ll"));
    assert_eq!(words(&run_on(&bitcode::read(TYPED).unwrap(), 1, bytes(&[9; 4]))), [40, 3, 0, 9]);
}

#[test]
fn a_wrapper_is_looked_through() {
    let header = bytes(&[0x0b17_c0de, 0, 20, TYPED.len() as u32, 0]);
    assert_reads_as(&[&header, TYPED, &[0; 12]].concat(), include_str!("typed.ll"));
}

#[test]
fn a_place_is_named_by_its_function() {
    let module = bitcode::read(EVERY).unwrap();
    for function in module.functions.iter().filter(|function| !function.is_declaration()) {
        let place = bitcode::describe_place(EVERY, function.blocks[0].end_pos);
        assert_eq!(place, format!("in function `@{}`", function.name));
    }
    let error = bitcode::read(LIBRARY).unwrap_err();
    assert_eq!(error.to_string(), "the external variable `@version` is not supported");
    assert_eq!(bitcode::describe_place(LIBRARY, error.pos()), "in function `@compute`");
}

/// The kernel stores what the library's `compute` makes of 3.
fn linked(library: &Library, version: u64, mode: u64) -> Result<Module, Error> {
    let mut module = read(&crate::kernel("%r = call i32 @compute(i32 3)\nstore i32 %r, ptr addrspace(1) %p", ""));
    let constant = |name: &str| [("version", version), ("mode", mode)].iter().find(|it| it.0 == name).map(|it| it.1);
    let environment = Environment { constant: &constant, wave_size: 64 };
    library.link(&mut module, &environment).map(|_| module)
}

#[test]
fn a_library_gives_what_its_settings_leave() {
    let library = Library::open(LIBRARY.to_vec()).unwrap();
    assert_eq!(
        ["compute", "square", "extra", "squares"].map(|name| library.defines(name)),
        [true, false, false, false]
    );
    assert_eq!(library.signature("other"), Some((vec![Type::I8, Type::F64], vec![Type::F32; 2])));

    let names = |module: &Module| module.functions.iter().map(|it| (it.name.clone(), it.is_declaration())).collect();
    let names: [Vec<_>; 2] = [0, 255].map(|mode| names(&linked(&library, 9, mode).unwrap()));
    assert_eq!(names[0], ["k", "compute", "square"].map(|name| (name.to_owned(), false)));
    assert_eq!(names[1][3..], [("extra".to_owned(), true)]);

    let module = linked(&library, 9, 0).unwrap();
    verify(&module).unwrap();
    assert_eq!(words(&run_on(&module, 1, bytes(&[0]))), [9]);
}

#[test]
fn a_library_s_error_has_the_place_of_the_call() {
    let error = linked(&Library::open(LIBRARY.to_vec()).unwrap(), 10, 0).unwrap_err();
    let words = "in the library's function `@compute`: the intrinsic `@llvm.amdgcn.strange` is not supported";
    assert_eq!(error.to_string(), words);
    assert_eq!(Some(error.pos().0 as usize), crate::kernel("%r = call i32 @compute", "").find("@compute"));
}

#[test]
fn a_truncated_file_is_refused() {
    assert!(matches!(bitcode::read(b"; text").unwrap_err().kind(), ErrorKind::Invalid(_)));
    for length in 0..TYPED.len() {
        assert!(bitcode::read(&TYPED[..length]).is_err(), "{length}");
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    let (mut random, mut accepted, rounds) = (crate::robustness::random(), 0, 6000);
    for round in 0..rounds {
        let mut file = [EVERY, TYPED, LIBRARY][round % 3].to_vec();
        for _ in 0..1 + random(2) {
            let at = random(file.len());
            file[at] ^= if random(4) == 0 { random(256) as u8 } else { 1 << random(8) };
        }
        let module = match round % 3 {
            2 => Library::open(file).and_then(|library| linked(&library, 9, 255)),
            _ => bitcode::read(&file),
        };
        accepted += usize::from(module.is_ok_and(|module| verify(&module).is_ok()));
    }
    assert!((rounds / 10..rounds * 9 / 10).contains(&accepted), "{accepted}");
}
