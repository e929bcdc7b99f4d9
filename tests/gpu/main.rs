//! `wavesmith run --on cuda` and `--on hip`, against a mock driver. No test loads the system's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_wavesmith");
const SOURCE: &str = r#"
kernel @"add.one"(%step: i16, %shared: ptr.shared, %values: ptr.global, %unused: ptr.global) {
    %x = local_id.x
    %y = group_id.y
    %row = mul %y, 2
    %id = add %row, %x
    %index = zext i64 %id
    %offset = shl %index, 2
    %at = ptradd %values, %offset
    %value = load i32 %at
    %wide = sext i32 %step
    %sum = add %value, %wide
    %far = ptradd %shared, 60000
    store %far, %step
    store %at, %sum
    return
}

kernel @pair(%first: ptr.shared, %second: ptr.shared) {
    return
}
"#;
const ADD: &str = "--kernel add.one --grid 1,2 --block 2 i16:-1 shared:60002 inout:x.npy:y.npy null";
const LAYOUT: &str = "0:2,4:shared,8:8,16:8";
const CUDA: Driver = Driver { on: "cuda", device: "sm_89", version: "12040", layout: LAYOUT };
const HIP: Driver = Driver { on: "hip", device: "gfx900:xnack-", version: "50221153", layout: LAYOUT };

fn build(source: &Path, name: &str) -> PathBuf {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file_name(name));
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition", "2024", "--crate-type", "cdylib", "-D", "warnings", "-o"]).args([&library, source]);
    assert!(rustc.status().unwrap().success());
    library
}

fn file_name(name: &str) -> String {
    format!("{}{name}{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX)
}

static MOCK: LazyLock<PathBuf> =
    LazyLock::new(|| build(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gpu/mock_driver.rs"), "mock_driver"));

#[derive(Clone, Copy)]
struct Driver {
    on: &'static str,
    device: &'static str,
    version: &'static str,
    layout: &'static str,
}

struct Outcome {
    status: Option<i32>,
    text: String,
    saved: Option<Vec<u32>>,
}

/// Holds `k.ir`, its compiled forms, and four numbers in `x.npy`.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("k.ir"), SOURCE).unwrap();
    npyz::to_file_1d(folder.path().join("x.npy"), [10u32, 20, 30, 40]).unwrap();
    for target in ["--sm_75", "--gfx900"] {
        assert!(Command::new(BINARY).args([target, "k.ir"]).current_dir(&folder).status().unwrap().success());
    }
    folder
}

impl Driver {
    fn run_in(self, folder: &Path, library: &Path, words: &str) -> Outcome {
        let mut command = Command::new(BINARY);
        command.args(["run", "--on", self.on, "--driver"]).arg(library).args(words.split(' ')).current_dir(folder);
        command.envs([("MOCK_WAVESMITH", BINARY), ("MOCK_LAYOUT", self.layout), ("MOCK_PTX_VERSION", "7.8")]);
        let output = command.envs([("MOCK_DEVICE", self.device), ("MOCK_VERSION", self.version)]).output().unwrap();
        let saved = fs::read(folder.join("y.npy")).ok();
        Outcome {
            status: output.status.code(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            saved: saved.map(|bytes| npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()),
        }
    }

    fn run(self, words: &str) -> Outcome {
        self.run_in(folder().path(), &MOCK, words)
    }
}

impl Outcome {
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!((self.status, self.saved), (Some(0), Some(vec![9, 19, 29, 39])), "{}", self.text);
        self.text
    }

    #[track_caller]
    fn fails(self, status: i32, cause: &str) {
        assert!(self.status == Some(status) && self.text.contains(cause), "{:?}: {}", self.status, self.text);
        assert_eq!(self.saved, None);
    }
}

#[test]
fn source_and_compiled_files_run() {
    for (driver, file) in [(CUDA, "k.ir"), (CUDA, "k.ptx"), (HIP, "k.ir"), (HIP, "k.hsaco")] {
        assert_eq!(driver.run(&format!("{file} {ADD}")).succeeds(), "");
    }
}

#[test]
fn a_large_workgroup_gets_its_registers() {
    let outcome = CUDA.run("k.ir --kernel pair --grid 1 --block 32,32 shared:4 shared:4");
    assert_eq!(outcome.status, Some(0), "{}", outcome.text);
}

#[test]
fn a_plan_is_followed() {
    // Two launches, each of a kernel with two buffers.
    const MODULE: &str = "
        least { a = u32[] parameter(0)  b = u32[] parameter(1)  c = u32[] minimum(a, b) }
        e { x = u32[4] parameter(0)  one = u32[] constant(1)  ones = u32[4] broadcast(one), dimensions={}
            most = u32[] constant(99)  column = u32[4,1] reshape(x)  wide = u32[4,2] pad(column, most), padding=0_0x0_1
            same = u32[4] reduce(wide, most), dimensions={1}, to_apply=least
            turned = u32[4] reverse(same), dimensions={0}  less = u32[4] subtract(turned, ones)
            y = u32[4] reverse(less), dimensions={0} }";
    for driver in [CUDA, HIP] {
        let folder = folder();
        fs::write(folder.path().join("m.hlo"), MODULE).unwrap();
        let outcome =
            Driver { layout: "0:8,8:8", ..driver }.run_in(folder.path(), &MOCK, "m.hlo in:x.npy out:y.npy --time 1");
        assert!(outcome.succeeds().contains("\"least_ns\":500000"));
    }
}

#[test]
fn a_device_gets_the_newest_target_that_it_runs() {
    Driver { device: "sm_88", ..CUDA }.run(&format!("k.ir {ADD}")).succeeds();
    // `sm_90a` would need PTX 8.0.
    Driver { device: "sm_90", ..CUDA }.run(&format!("k.ir {ADD}")).succeeds();
}

#[test]
fn timed_launches_leave_the_results_of_one() {
    for driver in [CUDA, HIP] {
        let times = driver.run(&format!("k.ir {ADD} --time 3")).succeeds();
        let expected = serde_json::json!({"launches": 3, "least_ns": 250_000, "median_ns": 250_000});
        assert_eq!(serde_json::from_str::<serde_json::Value>(&times).unwrap(), expected);
    }
}

#[test]
fn a_fault_has_status_three() {
    for driver in [CUDA, HIP] {
        driver.run(&format!("k.ir {ADD} --grid 1,3")).fails(3, "the kernel faulted on the GPU (MOCK_ILLEGAL_ADDRESS)");
    }
}

#[test]
fn each_lack_has_its_message() {
    for (driver, file, cause) in [
        (Driver { device: "", ..CUDA }, "k.ir", "the CUDA driver finds no device"),
        (Driver { device: "", ..HIP }, "k.ir", "the HIP driver finds no device"),
        (Driver { device: "sm_35", ..CUDA }, "k.ir", "the device is sm_35, and wavesmith has no target"),
        (Driver { device: "gfx701", ..HIP }, "k.ir", "the device is gfx701, and wavesmith has no target"),
        (Driver { device: "sm_61", ..CUDA }, "k.ptx", "the PTX is for sm_75, but the device is only sm_61"),
        (CUDA, "k.ir --ptx-version 8.7", "too old: CUDA 12.4 does not know PTX 8.7"),
        (HIP, "k.ir --code-object-version 6", "too old: HIP 5.2 does not know code object version 6"),
    ] {
        driver.run(&format!("{file} {ADD}")).fails(1, cause);
    }
}

#[test]
fn a_library_may_be_missing_or_incomplete() {
    let folder = folder();
    let source = folder.path().join("old.rs");
    fs::write(&source, "#[unsafe(export_name = \"cuInit\")] pub extern \"C\" fn start() {}").unwrap();
    let (old, missing) = (build(&source, "old_driver"), folder.path().join("missing.so"));
    for (driver, library, cause) in [
        (CUDA, &missing, "there is no CUDA driver: "),
        (HIP, &source, "there is no HIP driver: "),
        (HIP, &old, "there is no HIP driver: the library lacks `hipInit`"),
        (CUDA, &old, "the CUDA driver is too old: the library lacks `cuDriverGetVersion`"),
    ] {
        driver.run_in(folder.path(), library, &format!("k.ir {ADD}")).fails(1, cause);
    }
}

#[test]
fn what_a_driver_cannot_take_is_refused() {
    let folder = folder();
    let header = ".version 6.0 .target sm_50 .address_size 64";
    fs::write(folder.path().join("bad.ptx"), format!("{header} .entry k() {{ nonsense; }}")).unwrap();
    fs::write(folder.path().join("opencl.ptx"), format!("{header} .entry k(.param .u64 .ptr .shared p) {{}}")).unwrap();
    for (driver, words, cause) in [
        (CUDA, "bad.ptx", "bad.ptx: the CUDA driver refuses the code (MOCK_ERROR): bad nonsense"),
        (CUDA, "opencl.ptx shared:4", "`.ptr .shared`"),
        (CUDA, "k.ptx --kernel pair shared:4", "takes 2 arguments"),
        (HIP, "k.ir --kernel pair shared:4 shared:4", "only one argument"),
    ] {
        driver.run_in(folder.path(), &MOCK, &format!("{words} --grid 1 --block 1")).fails(1, cause);
    }
}
