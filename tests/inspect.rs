//! Seeing what was made: `inspect`, `--print-after` and `completions`.
#![cfg(feature = "cli")]

use std::process::Command;

use serde_json::Value;
use wavesmith::cli::{Compiler, InspectOptions, Settings};
use wavesmith::{Context, ir};

const SAXPY: &str = include_str!("../kernel.ir");

/// One branch on an argument, and one on the work-item's id.
const BRANCHES: &str = r#"
shared @tile: i32[8192]
kernel @"two \"ways\""(%out: ptr.global, %n: i32) group_size(64) {
    %all = icmp eq %n, 0
    branch %all, done, ask
ask:
    %id = local_id.x
    store volatile @tile, %id
    %some = icmp ult %id, %n
    branch %some, write, done
write:
    store %out, %id
    jump done
done:
    return
}"#;

fn words(options: &str) -> impl Iterator<Item = std::ffi::OsString> {
    options.split_whitespace().map(Into::into)
}

fn try_inspect(bytes: &[u8], options: &str) -> Result<String, String> {
    InspectOptions::parse(words(options)).unwrap().inspect("k", bytes).map_err(|failure| failure.message)
}

fn inspect(bytes: impl AsRef<[u8]>, options: &str) -> String {
    try_inspect(bytes.as_ref(), options).unwrap()
}

fn compile(text: &str, options: &str) -> wavesmith::cli::Output {
    Compiler::default().compile("k", text.as_bytes(), &Settings::parse(words(options)).unwrap()).unwrap()
}

#[test]
fn a_code_object_says_what_the_compiler_said() {
    for text in [SAXPY, BRANCHES] {
        let output = compile(text, "--gfx900");
        assert_eq!(inspect(&output.bytes, "--json").trim_end(), output.kernels_json());
        assert_eq!(inspect(&output.bytes, ""), inspect(text, "--gfx900"));
    }
}

#[test]
fn a_bundle_shows_the_kernels_of_each_target() {
    let bundle = compile(SAXPY, "--gfx900 --gfx1100 --emit bundle").bytes;
    assert_eq!(inspect(&bundle, "--kernel saxpy"), inspect(SAXPY, "--gfx900") + &inspect(SAXPY, "--gfx1100"));
    for length in [24, 40, 200, bundle.len() - 1] {
        assert!(try_inspect(&bundle[..length], "").unwrap_err().contains("damaged"));
    }
    assert!(try_inspect(b"CCOB", "").unwrap_err().contains("compressed"));
}

#[test]
fn a_kernel_need_not_be_in_every_entry_of_a_bundle() {
    let mut bundle = compile(SAXPY, "--gfx900 --gfx1100 --emit bundle").bytes;
    let name = bundle.windows(6).position(|it| it == b"\xa5saxpy").unwrap();
    bundle[name + 1] = b'd';
    assert_eq!(inspect(&bundle, "--kernel saxpy"), inspect(SAXPY, "--gfx1100"));
    assert!(try_inspect(&bundle, "--kernel other").unwrap_err().contains("no kernel named `other`"));
}

#[test]
fn the_report_has_resources_and_code() {
    let report = inspect(BRANCHES, "");
    for line in ["buffer    8 bytes at 0    out", "32768 bytes for each workgroup", "limited by lds", "ds_write_b32"] {
        assert!(report.contains(line), "{line}: {report}");
    }
    let kernels: Value = serde_json::from_str(&inspect(BRANCHES, "--json")).unwrap();
    assert_eq!((&kernels[0]["kernel"], &kernels[0]["waves_per_simd"]), (&"two \"ways\"".into(), &1.into()));
    assert!(inspect(SAXPY, "--sm_90").contains(".entry saxpy"));
}

#[test]
fn only_the_divergent_branch_is_marked() {
    let graph = inspect(BRANCHES, "--cfg");
    assert!(graph.starts_with(r#"digraph "two \"ways\"" {"#), "{graph}");
    let marked: Vec<_> = graph.lines().filter(|line| line.contains("divergent")).collect();
    assert!(matches!(marked[..], [only] if only.contains("store volatile")), "{graph}");
    assert_eq!(graph.matches("label=yes").count(), 2);

    let graph = inspect(compile(SAXPY, "--gfx900").bytes, "--cfg");
    let marked: Vec<_> = graph.lines().filter(|line| line.contains("divergent")).collect();
    assert!(matches!(marked[..], [only] if only.contains("s_cbranch_execz")), "{graph}");
}

#[test]
fn damaged_code_objects_get_a_report_or_a_refusal() {
    let object = compile(BRANCHES, "--gfx900").bytes;
    for index in 4..object.len() {
        let mut damaged = object.clone();
        damaged[index] ^= 0xff;
        let outcome = try_inspect(&damaged, if index % 2 == 0 { "" } else { "--cfg" });
        assert!(!outcome.is_err_and(|message| message.contains("internal error")), "byte {index}");
    }
    assert!(try_inspect(&object, "--kernel other").unwrap_err().contains("other"));
}

/// With another symbol table, whose symbols all have the same name of 4,096 bytes.
fn with_symbols(mut object: Vec<u8>, count: usize) -> Vec<u8> {
    const SYMBOL_TABLE: u8 = 2;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let (first_header, header_count) = (number(&object[40..48]), number(&object[60..62]));
    let header = |index| first_header + 64 * index;
    let symbols = (0..header_count).map(header).find(|header| object[header + 4] == SYMBOL_TABLE).unwrap();
    let names = header(number(&object[symbols + 40..][..4]));
    for (header, contents) in [(symbols, vec![0; 24 * count]), (names, [&[b'a'; 4096][..], &[0; 8]].concat())] {
        object.resize(object.len().next_multiple_of(8), 0);
        let place = [object.len(), contents.len()].map(|value| (value as u64).to_le_bytes());
        object[header + 24..][..16].copy_from_slice(place.as_flattened());
        object.extend(contents);
    }
    object
}

#[test]
fn symbols_may_share_only_so_many_bytes() {
    let object = compile(BRANCHES, "--gfx900").bytes;
    assert!(inspect(with_symbols(object.clone(), 10), "").contains("instructions"));
    let crowded = with_symbols(object, 1000);
    let loading = wavesmith::exec::amd::Entry::find(&crowded, None).err().unwrap().to_string();
    for message in [try_inspect(&crowded, "").unwrap_err(), loading] {
        assert!(message.contains("more than 64 times the file"), "{message}");
    }
}

#[test]
fn code_prints_after_every_pass() {
    let text = include_str!("../examples/reduce.ir");
    let watched = compile(text, "--gfx900 --print-after all");
    assert_eq!(watched.bytes, compile(text, "--gfx900").bytes);
    for pass in Context::PASSES {
        assert!(watched.snapshots.contains(&format!("// After {pass}\n")), "{pass}");
    }
    let only = compile(SAXPY, "--gfx900 --print-after merge-and-sink").snapshots;
    // A compile fixes the size of a wave, which `--emit ir` leaves open.
    let fixed = SAXPY.replace("%n: i32) {", "%n: i32) wave_size(64) {");
    assert_eq!(ir::text::print(&ir::text::parse(&only).unwrap()).into_bytes(), compile(&fixed, "--emit ir").bytes);
    assert!(Settings::parse(words("--gfx900 --print-after lunch")).is_err_and(|it| it.message.contains("unroll")));
}

#[test]
fn shells_complete_commands_options_and_targets() {
    for shell in ["bash", "zsh", "fish"] {
        let output = Command::new(env!("CARGO_BIN_EXE_wavesmith")).args(["completions", shell]).output().unwrap();
        let script = String::from_utf8(output.stdout).unwrap();
        assert!(["inspect", "out-dir", "gfx900", "sm_90"].iter().all(|word| script.contains(word)), "{shell}");
    }
}
