//! `wavesmith run`, through the binary.

use std::fs;
use std::process::Command;

use npyz::{AutoSerialize, Deserialize, NpyFile, Order, WriteOptions, WriterBuilder};
use tempfile::TempDir;

const SOURCE: &str = "
kernel @scale(%factor: f32, %from: ptr.global, %to: ptr.global) {
    %id = local_id.x
    %index = zext i64 %id
    %offset = shl %index, 2
    %source = ptradd %from, %offset
    %target = ptradd %to, %offset
    %value = load f32 %source
    %scaled = fmul %value, %factor
    store %target, %scaled
    return
}

kernel @scalars(%a: i8, %b: f16, %c: i64, %d: f64, %unused: ptr.global, %shared: ptr.shared, %to: ptr.global) {
    store %shared, %c
    %again = load i64 %shared
    store %to, %again
    %second = ptradd %to, 8
    store %second, %d
    %third = ptradd %to, 16
    store %third, %b
    %fourth = ptradd %to, 24
    store %fourth, %a
    return
}

kernel @rough(%x: f32, %to: ptr.global) {
    %inverse = rcp_approx %x
    store %to, %inverse
    return
}

kernel @spin() {
    jump again
again:
    jump again
}
";
const SCALE: &str = "--kernel scale --grid 1 --block 4 f32:-2";
const EXECUTORS: [&str; 7] = [
    "k.ir",
    "k.ir --on gfx900",
    "k.ir --on gfx900 -O0 --code-object-version 4",
    "k.hsaco",
    "k.ir --on sm_50",
    "k.ptx",
    "k.ptx --on sm_120",
];

/// Holds `k.ir`, `k.hsaco`, `k.ptx`, and four floats in `x.npy`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("k.ir", SOURCE.as_bytes());
        folder.save("x.npy", &[1.0_f32, 2.0, 3.0, 4.0], Order::C);
        assert_eq!(folder.call("--gfx900 k.ir"), (0, String::new()));
        assert_eq!(folder.call("--sm_90 k.ir"), (0, String::new()));
        folder
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.path().join(name)).ok()
    }

    fn save<T: AutoSerialize + Copy>(&self, name: &str, values: &[T; 4], order: Order) {
        let mut bytes = Vec::new();
        let options = WriteOptions::<T>::new().default_dtype().order(order).shape(&[2, 2]);
        let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
        writer.extend(*values).and_then(|()| writer.finish()).unwrap();
        self.write(name, &bytes);
    }

    fn load<T: Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let bytes = self.read(name).unwrap();
        let file = NpyFile::new(bytes.as_slice()).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }

    /// The exit status, and all that was printed.
    fn call(&self, words: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavesmith"));
        let output = command.args(words.split_whitespace()).current_dir(&self.0).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn succeed(&self, words: &str) {
        assert_eq!(self.call(&format!("run {words}")), (0, String::new()), "{words}");
    }

    fn fail(&self, words: &str, status: i32, cause: &str) {
        let (actual, message) = self.call(&format!("run {words}"));
        assert!(actual == status && message.contains(cause), "{words} gave {actual}: {message}");
    }
}

#[test]
fn buffers_keep_their_type_and_shape_on_every_executor() {
    for executor in EXECUTORS {
        let folder = Folder::new();
        folder.succeed(&format!("{executor} {SCALE} in:x.npy out:y.npy:f32:5"));
        assert_eq!(folder.load("y.npy"), (vec![5], vec![-2.0_f32, -4.0, -6.0, -8.0, 0.0]));
        folder.succeed(&format!("{executor} {SCALE} in:y.npy inout:x.npy:x.npy"));
        assert_eq!(folder.load("x.npy"), (vec![2, 2], vec![4.0_f32, 8.0, 12.0, 16.0]));
    }
}

#[test]
fn compiled_code_runs_under_any_name() {
    let folder = Folder::new();
    for name in ["k.hsaco", "k.ptx"] {
        folder.write("k.co", &folder.read(name).unwrap());
        folder.succeed(&format!("k.co {SCALE} in:x.npy out:{name}.npy:f32:4"));
        assert_eq!(folder.load::<f32>(&format!("{name}.npy")).1, [-2.0_f32, -4.0, -6.0, -8.0]);
    }
    assert_eq!(folder.call("--gfx900 --emit bundle k.ir -o k.co").0, 0);
    folder.fail(&format!("k.co {SCALE}"), 1, "a bundle cannot run");
}

#[test]
fn scalars_arrive_as_written() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("i8:-128 f16:1.5 i64:-2 f64:-inf", [-2_i64 as u64, 0xfff0 << 48, 0x3e00, 0x80]),
        (
            "u8:0xff f16:nan u64:18446744073709551615 bytes:0a00ff0000000001",
            [u64::MAX, 1 << 56 | 0xff_000a, 0x7e00, 0xff],
        ),
    ] {
        for executor in EXECUTORS {
            folder.succeed(&format!(
                "{executor} --kernel scalars --grid 1 --block 1 {arguments} null shared:8 out:y.npy:u64:4"
            ));
            assert_eq!(folder.load("y.npy").1.as_slice() as &[u64], expected, "{executor}");
        }
    }
}

#[test]
fn a_fault_has_status_three_and_leaves_the_outputs_alone() {
    let folder = Folder::new();
    folder.write("old.npy", b"old");
    for executor in EXECUTORS {
        folder.fail(&format!("{executor} {SCALE} inout:x.npy:new.npy out:old.npy:f32:3"), 3, "out of bounds");
        folder.fail(&format!("{executor} --kernel spin --grid 1 --block 1 --step-limit 50"), 3, "step limit of 50");
    }
    folder.fail(&format!("k.ir {SCALE} null null"), 3, "k.ir:8:");
    assert_eq!((folder.read("old.npy"), folder.read("new.npy")), (Some(b"old".to_vec()), None));
}

#[test]
fn a_bad_file_or_launch_has_status_one() {
    let folder = Folder::new();
    let good = folder.read("x.npy").unwrap();
    folder.write("short.npy", &good[..good.len() - 1]);
    let mut big_endian = good.clone();
    big_endian[good.iter().position(|&byte| byte == b'<').unwrap()] = b'>';
    folder.write("big.npy", &big_endian);
    folder.save("fortran.npy", &[0_u32; 4], Order::Fortran);
    folder.write("bad.hsaco", SOURCE.as_bytes());
    folder.write("bad.ptx", SOURCE.as_bytes());
    for (words, cause) in [
        (format!("k.ir {SCALE} in:missing.npy null"), "cannot read missing.npy"),
        (format!("k.ir {SCALE} in:k.ir null"), "not a `.npy` file"),
        (format!("k.ir {SCALE} in:short.npy null"), "doesn't match its shape"),
        (format!("k.ir {SCALE} in:big.npy null"), "little-endian"),
        (format!("k.ir {SCALE} in:fortran.npy null"), "Fortran"),
        (format!("k.ir {SCALE} inout:x.npy:new.npy out:missing/y.npy:f32:4"), "cannot write missing/y.npy"),
        (format!("k.ir {SCALE} inout:x.npy:new.npy out:.:f32:4"), "cannot write ."),
        (format!("k.ir {SCALE} null"), "takes 3 arguments, but 2"),
        (format!("k.hsaco {SCALE} i64:0 null"), "argument 2 must be a buffer"),
        (format!("k.hsaco {SCALE} null null --block 2000"), "at most"),
        (format!("k.hsaco {SCALE} --on gfx1100"), "the code object is for gfx900, not gfx1100"),
        (format!("bad.hsaco {SCALE}"), "not a 64-bit ELF file"),
        (format!("bad.ptx {SCALE}"), "bad.ptx: line 2 of the PTX: expected `.version`"),
        (format!("k.ptx --on sm_75 {SCALE} null null"), "the PTX is for sm_90"),
        (format!("k.ir --on sm_90 {SCALE} i64:0 null"), "argument 2 must be a buffer"),
        ("k.ir --grid 1 --block 1".into(), "scale, scalars"),
    ] {
        folder.fail(&words, 1, cause);
    }
    assert_eq!(folder.read("new.npy"), None);
}

#[test]
fn a_wrong_command_line_has_status_two() {
    let folder = Folder::new();
    for (words, cause) in [
        ("k.ir --on sm_30", "`sm_30` is not supported"),
        ("k.hsaco --on interp", "k.hsaco: a code object runs only on an AMD GPU"),
        ("k.hsaco --on sm_90", "a code object runs only on an AMD GPU"),
        ("k.ptx --on gfx900", "k.ptx: PTX runs only on an NVIDIA GPU"),
        ("k.ptx --counts json", "needs the emulator of an AMD GPU"),
        ("k.ptx --time 3", "needs a real GPU"),
        ("k.ptx --wave-size 32", "needs the interpreter"),
        ("k.ir --counts json", "needs the emulator"),
        ("k.hsaco --doubts d.npy", "needs the interpreter"),
        ("k.ir --grid 1,1,1,1", "one to three"),
        ("k.ir --block 0", "positive"),
        ("k.ir i8:128", "`128` is not a number that fits"),
        ("k.ir u16:-1", "`-1` is not a number that fits"),
        ("k.ir f16:70000", "`70000` is not a number that fits"),
        ("k.ir f32:1e99", "`1e99` is not a number that fits"),
        ("k.ir f8:1", "not one of the types"),
        ("k.ir bytes:abc", "two hexadecimal digits"),
        ("k.ir out:y.npy:f32", "expected TYPE:VALUE"),
        ("k.ir out:y.npy:f64:999999999999", "at most"),
        ("k.ir out:y.npy:f32:4 out:./y.npy:f32:4", "another output"),
        ("k.ir in:x.npy out:k.ir:f32:4", "the kernel's file"),
        ("k.ir in:x.npy out:./x.npy:f32:4", "an input"),
        ("k.ir inout:x.npy:y.npy out:x.npy:f32:4", "an input"),
    ] {
        folder.fail(&format!("--grid 1 --block 1 {words}"), 2, cause);
    }
}

#[test]
fn counts_are_json() {
    let (status, text) = Folder::new().call(&format!("run k.hsaco {SCALE} --grid 3,2 --counts json in:x.npy in:x.npy"));
    let counts: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!((status, &counts["waves"], &counts["global_stores"]), (0, &6.into(), &6.into()));
    assert!(counts["cycles"].as_u64() > counts["issue_cycles"].as_u64());
}

#[test]
fn doubts_mark_the_approximate_bytes() {
    let folder = Folder::new();
    folder.succeed("k.ir --kernel rough --grid 1 --block 1 --doubts d.npy f32:3 out:y.npy:f32:2");
    assert_eq!(folder.load("d.npy"), (vec![8], vec![256_u16, 256, 256, 256, 0, 0, 0, 0]));
}
