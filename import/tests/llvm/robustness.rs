//! Damaged, deep and huge input gets an answer, never a panic.

use std::fmt::Write;

use wavesmith_import::{ErrorKind, limits, llvm};

use crate::kernels::SAMPLE;
use crate::{kernel, read, run};

/// Numbers below a bound, the same in each run.
pub fn random() -> impl FnMut(usize) -> usize {
    let mut state = 1_u64;
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    }
}

/// Whether the text reads and verifies. An error must point into it.
fn is_accepted(text: &str) -> bool {
    match llvm::read(text) {
        Ok(module) => wavesmith_ir::verify(&module).is_ok(),
        Err(error) => {
            assert!(text.is_char_boundary(error.pos().0 as usize), "{error}");
            false
        }
    }
}

#[test]
fn a_truncated_file_is_refused_while_anything_needed_is_missing() {
    let needed = SAMPLE.rfind("!8 =").unwrap();
    for length in 0..SAMPLE.len() {
        assert!(!is_accepted(&SAMPLE[..length]) || length > needed, "{length}");
    }
}

#[test]
fn mutations_are_read_or_refused() {
    let is_boundary = |c: char| " ,()[]<>{}\n".contains(c);
    let mut pieces: Vec<&str> = SAMPLE.split_inclusive(is_boundary).collect();
    let extras =
        ["i1 ", "void ", "i128 ", "{} ", "<2 x ", "undef ", "poison,", "\"", "é", "\0", "99999999999 ", "-1,", ""];
    let replacements: Vec<&str> = pieces.iter().copied().chain(extras.repeat(20)).collect();
    let mut random = random();
    let (mut accepted, rounds) = (0, 20_000);
    for _ in 0..rounds {
        let index = random(pieces.len());
        let original = std::mem::replace(&mut pieces[index], replacements[random(replacements.len())]);
        accepted += usize::from(is_accepted(&pieces.concat()));
        pieces[index] = original;
    }
    assert!((rounds / 100..rounds / 2).contains(&accepted), "{accepted}");
}

#[track_caller]
fn exceeds(body: &str, rest: &str, expected: u64) {
    let error = llvm::read(&kernel(body, rest)).map(|_| ()).unwrap_err();
    assert!(matches!(*error.kind(), ErrorKind::Limit { limit, .. } if limit == expected), "{error}");
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| format!("%x = load {}i32{}, ptr addrspace(1) %p", "{".repeat(depth), "}".repeat(depth));
    read(&kernel(&nested(limits::NESTING as usize), ""));
    exceeds(&nested(100_000), "", limits::NESTING);
    exceeds("%x = alloca %t, addrspace(5)", "%t = type { %t }", limits::NESTING);
    exceeds("%x = alloca %t, addrspace(5)", "%t = type %t", limits::NESTING);
    exceeds(
        &format!("%x = freeze i32 {}0{}", "add (i32 1, i32 ".repeat(100_000), ")".repeat(100_000)),
        "",
        limits::NESTING,
    );
    let (mut body, mut rest) = (String::new(), "%t0 = type { i8 }\n".to_owned());
    for level in 1..1000 {
        writeln!(rest, "%t{level} = type {{ %t{} }}", level - 1).unwrap();
        writeln!(body, "%x{level} = load %t{level}, ptr addrspace(1) %p").unwrap();
    }
    exceeds(&body, &rest, limits::NESTING);
}

#[test]
fn sizes_have_limits() {
    exceeds("%x = load [1000000 x i8], ptr addrspace(1) %p", "", limits::VALUE_SCALARS);
    exceeds("%x = alloca <1000000 x i8>, addrspace(5)", "", limits::VALUE_SCALARS);
    exceeds("%x = alloca [99999999999 x [99999 x i64]], addrspace(5)", "", limits::OBJECT_BYTES);
    exceeds("%x = alloca i64, i64 -1, addrspace(5)", "", limits::OBJECT_BYTES);
    let variable = "@v = addrspace(1) global { [999999999 x i8], i8 } { [999999999 x i8] undef, i8 1 }";
    exceeds("%x = load i8, ptr addrspace(1) @v", variable, limits::INITIALIZED_BYTES);
    exceeds(&"insertvalue [4096 x i8] undef, i8 0, 0\n".repeat(2100), "", limits::MODULE_VALUES);
    read(&kernel("%x = load { i8, [999999999999 x {}] }, ptr addrspace(1) %p", ""));
}

#[test]
fn a_long_chain_of_blocks_reads_backwards() {
    let count = 20_000;
    let mut body = format!("br label %b0\nb{count}:\nstore i32 %x{}, ptr addrspace(1) %p\nret void\n", count - 1);
    for index in (1..count).rev() {
        writeln!(body, "b{index}:\n%x{index} = bitcast i32 %x{} to i32\nbr label %b{}", index - 1, index + 1).unwrap();
    }
    body += "b0:\n%x0 = add i32 40, 2\nbr label %b1\nnever:";
    assert_eq!(run(&body, "", &[0]), [42]);
}

#[test]
fn every_cast_between_any_two_types_is_read_or_refused() {
    let casts = "trunc zext sext fptrunc fpext uitofp sitofp fptoui fptosi ptrtoint inttoptr addrspacecast bitcast";
    let scalars = ["i1", "i24", "i32", "i48", "i128", "bfloat", "float", "ptr", "ptr addrspace(3)"];
    let mut types: Vec<_> = scalars.iter().flat_map(|ty| [ty.to_string(), format!("<2 x {ty}>")]).collect();
    types.extend(["{}", "{ i24 }", "[2 x i32]"].map(String::from));
    let read = |cast: &str, from: &str, to: &str| {
        let text = crate::kernel(&format!("%a = freeze {from} undef\n%b = {cast} {from} %a to {to}"), "");
        wavesmith_import::llvm::read(&text).map(|module| wavesmith_ir::verify(&module).expect(&text))
    };
    for cast in casts.split(' ') {
        let pairs = types.iter().flat_map(|from| types.iter().map(move |to| (from, to)));
        assert!(pairs.filter(|(from, to)| read(cast, from, to).is_ok()).count() > 0, "{cast}");
    }
    assert!(read("uitofp", "i32", "i24").is_err() && read("inttoptr", "i48", "i128").is_err());
}
