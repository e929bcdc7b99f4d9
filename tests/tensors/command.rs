//! Plans through the binary.

use std::fs;
use std::process::Command;

use npyz::{NpyFile, Order, WriteOptions, WriterBuilder};
use tempfile::TempDir;

use crate::forms::CLASSIC;
use crate::plans::LOOP;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.0.path().join("m.hlo"), CLASSIC).unwrap();
        folder.save("x.npy", &[2, 3], Order::C, &[1, 9, 0, -4, 5, 7]);
        folder
    }

    fn save(&self, name: &str, shape: &[u64], order: Order, data: &[i32]) {
        let file = fs::File::create(self.0.path().join(name)).unwrap();
        let mut writer = WriteOptions::new().default_dtype().shape(shape).order(order).writer(file).begin_nd().unwrap();
        writer.extend(data.iter().copied()).unwrap();
        writer.finish().unwrap();
    }

    /// Removes the file.
    fn take(&self, name: &str) -> Vec<i32> {
        let bytes = fs::read(self.0.path().join(name)).unwrap();
        fs::remove_file(self.0.path().join(name)).unwrap();
        NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
    }

    #[track_caller]
    fn expect(&self, words: &str, status: i32, message: &str) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavesmith"));
        let output = command.args(words.split(' ')).current_dir(self.0.path()).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && errors.contains(message), "{words}: {errors}");
    }
}

#[test]
fn a_plan_is_written_beside_the_code_and_followed() {
    let folder = Folder::new();
    folder.save("fortran.npy", &[2, 3], Order::Fortran, &[1, -4, 9, 5, 0, 7]);
    folder.expect("--gfx900 m.hlo", 0, "");
    folder.expect("--sm_90 m.hlo --plan elsewhere.json", 0, "");
    for run in [
        "m.hlo in:x.npy",
        "m.hlo --on sm_90 in:fortran.npy",
        "m.hsaco in:x.npy",
        "m.ptx --plan elsewhere.json in:x.npy",
    ] {
        folder.expect(&format!("run {run} out:a.npy out:b.npy"), 0, "");
        assert_eq!([folder.take("a.npy"), folder.take("b.npy")], [vec![2, 9, 7], vec![2, -4, 9, 5, 0, -9]]);
    }
}

#[test]
fn mistakes_are_explained_and_nothing_is_saved() {
    let folder = Folder::new();
    fs::write(folder.0.path().join("loop.hlo"), LOOP).unwrap();
    folder.save("never.npy", &[], Order::C, &[-1]);
    folder.save("two.npy", &[2], Order::C, &[1, 2]);
    folder.expect("--sm_90 m.hlo --plan elsewhere.json", 0, "");
    for (words, status, message) in [
        ("run m.hlo in:x.npy out:a.npy", 1, "takes 1 `in:` and 2 `out:`"),
        ("run m.hlo in:two.npy out:a.npy out:b.npy", 1, "parameter 0 is s32[2,3]"),
        ("run m.hlo i32:1 out:a.npy out:b.npy", 2, "`in:FILE` or `out:FILE`"),
        ("run m.hlo --grid 1 --block 1 in:x.npy out:a.npy", 2, "without `--grid`"),
        ("run m.ptx in:x.npy out:a.npy out:b.npy", 2, "`--grid`"),
        ("run m.ptx --plan m.hlo in:x.npy out:a.npy out:b.npy", 1, "not JSON"),
        ("run loop.hlo --step-limit 1000 in:never.npy in:two.npy out:a.npy", 3, "more than 10 rounds"),
        ("--gfx900 m.hlo -o a.npy --plan m.hlo", 2, "m.hlo is already"),
        ("run m.hlo in:x.npy out:a.npy out:x.npy", 2, "x.npy is already"),
        ("run m.ptx --plan elsewhere.json in:x.npy out:a.npy out:elsewhere.json", 2, "elsewhere.json is already"),
    ] {
        folder.expect(words, status, message);
        assert!(!folder.0.path().join("a.npy").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn outputs_that_belong_together_are_replaced_together() {
    let folder = Folder::new();
    for words in ["--gfx900 m.hlo -o a.npy --plan /dev/full", "run m.hlo in:x.npy out:a.npy out:/dev/full"] {
        folder.save("a.npy", &[1], Order::C, &[42]);
        folder.expect(words, 1, "cannot write /dev/full");
        assert_eq!(folder.take("a.npy"), [42]);
        folder.expect(words, 1, "cannot write /dev/full");
        assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
    }
}

#[test]
fn a_plan_replaces_no_other_input() {
    let folder = Folder::new();
    fs::write(folder.0.path().join("m.ptx.json"), CLASSIC).unwrap();
    folder.expect("--sm_90 -x hlo m.hlo m.ptx.json", 2, "m.ptx.json is already");
    assert_eq!(fs::read_to_string(folder.0.path().join("m.ptx.json")).unwrap(), CLASSIC);
}
