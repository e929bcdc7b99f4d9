//! The compile command, through the binary.
#![cfg(feature = "cli")]

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const SAXPY: &str = include_str!("../kernel.ir");

const FILL: &str = r#"define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @put(ptr addrspace(1) %out, i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @put(ptr addrspace(1) %out, i32 %i) {
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %at
  ret void
}
"#;

const BAD: &str = "define amdgpu_kernel void @k() {\n  %x = add i32 %y, 1\n  ret void\n}\n";

/// A working folder that starts with `saxpy.ir`, `fill.ll` and `bad.ll`.
struct Folder(tempfile::TempDir);

struct Outcome {
    status: i32,
    stdout: Vec<u8>,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        [("saxpy.ir", SAXPY), ("fill.ll", FILL), ("bad.ll", BAD)]
            .iter()
            .for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavesmith"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn pipe(&self, input: &str, arguments: &str) -> Outcome {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn run(&self, arguments: &str) -> Outcome {
        self.pipe("", arguments)
    }

    /// The standard output of a run that succeeds and says nothing.
    #[track_caller]
    fn succeeds(&self, arguments: &str) -> Vec<u8> {
        let outcome = self.run(arguments);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{arguments}");
        outcome.stdout
    }

    #[track_caller]
    fn prints(&self, arguments: &str) -> String {
        String::from_utf8(self.succeeds(arguments)).unwrap()
    }

    /// Checks that a run fails with these words, and makes no file.
    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, words: &str) {
        let before = self.list(".");
        let outcome = self.run(arguments);
        assert!(
            outcome.status == status && outcome.stderr.contains(words),
            "{arguments}: {}: {}",
            outcome.status,
            outcome.stderr
        );
        assert_eq!((self.list("."), outcome.stdout), (before, Vec::new()), "{arguments}");
    }
}

#[test]
fn outputs_are_named_after_inputs() {
    let folder = Folder::new();
    fs::create_dir(folder.path("src")).unwrap();
    folder.write("src/é.v2.LL", FILL);
    folder.succeeds("--gfx900 saxpy.ir src/é.v2.LL");
    assert!(folder.read("saxpy.hsaco").starts_with(b"\x7fELF"));
    assert_eq!(folder.read("é.v2.hsaco"), folder.succeeds("--target gfx900 -o - fill.ll"));
    folder.succeeds("--gfx900 -S --out-dir a/b saxpy.ir fill.ll");
    folder.succeeds("--emit ir --out-dir a/b fill.ll");
    assert_eq!(folder.list("a/b"), ["fill.ir", "fill.s", "saxpy.s"]);
    assert_eq!(folder.read("a/b/fill.s"), folder.succeeds("--gfx900 --emit asm -o - fill.ll"));
}

#[test]
fn options_reach_the_output() {
    let folder = Folder::new();
    let assembly = folder.prints("--gfx900:xnack- --code-object-version 4 --math builtin --check -S -o - saxpy.ir");
    assert!(assembly.contains("gfx900:xnack-") && assembly.contains(".amdhsa_code_object_version 4"), "{assembly}");
    assert!(folder.prints("--emit ir -O2 -O0 -o - fill.ll").contains("call"));
    assert!(!folder.prints("--emit ir -O3 -o - fill.ll").contains("call"));
    assert!(folder.succeeds("--gfx900 -S --emit obj -o - saxpy.ir").starts_with(b"\x7fELF"));
}

#[test]
fn printed_ir_compiles_as_its_source_does() {
    let folder = Folder::new();
    let printed = folder.prints("--emit ir -O0 -o - fill.ll");
    let piped = folder.pipe(&printed, "--gfx900 -S -x ir -");
    assert_eq!((piped.status, piped.stdout), (0, folder.succeeds("--gfx900 -S -o - fill.ll")));
}

#[test]
fn stats_are_json_and_match_the_assembly() {
    let folder = Folder::new();
    folder.write("q\".ll", FILL.replace("@fill", r#"@"a\22b""#));
    let printed = folder.prints("--gfx900 --stats json saxpy.ir q\".ll");
    let lines: Vec<serde_json::Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [saxpy, quoted] = lines.as_slice() else { panic!("{printed}") };
    assert_eq!([&quoted["file"], &quoted["kernel"], &quoted["target"]], ["q\".ll", "a\"b", "gfx900"]);
    assert_eq!([&saxpy["lds_bytes"], &saxpy["scratch_bytes"], &saxpy["waves_per_simd"]], [0, 0, 10]);
    let assembly = folder.prints("--gfx900 -S -o - saxpy.ir");
    let is_instruction = |line: &&str| ["s_", "v_", "global_"].iter().any(|start| line.trim_start().starts_with(start));
    assert_eq!(saxpy["instructions"], assembly.lines().filter(is_instruction).count());
    for class in ["vgpr", "sgpr"] {
        let count = assembly.lines().find_map(|line| line.split_once(&format!(".{class}_count:"))).unwrap().1;
        assert_eq!(count.trim(), saxpy[format!("{class}s")].to_string());
    }
}

#[test]
fn remarks_come_only_when_asked_for() {
    let folder = Folder::new();
    folder.succeeds("--gfx900 fill.ll");
    let outcome = folder.run("--gfx900 --remarks fill.ll");
    assert!(outcome.status == 0 && outcome.stderr.starts_with("fill.ll:4:1: remark: "), "{}", outcome.stderr);
}

#[test]
fn an_error_shows_its_place() {
    let folder = Folder::new();
    let expected = "error: `%y` is not defined in this module\n --> bad.ll:2:16\n  |\n2 |   %x = add i32 %y, 1\n  |                ^^\n";
    folder.fails("--gfx900 bad.ll", 1, expected);
    folder.write("bad.ll", format!("\u{feff}{}", BAD.replace('\n', "\r\n")));
    folder.fails("--gfx900 bad.ll", 1, expected);
    folder.write("late.ll", BAD.replace("ret void", "%y = add i32 1, 1\n  ret void"));
    folder.fails("--emit ir -O0 late.ll", 1, "late.ll:2:3");
    folder.write("typo.ir", SAXPY.replace("= fma", "= fmx"));
    folder.fails("--gfx900 typo.ir", 1, "%result = fmx %a");
    folder.write("cut.ll", "define amdgpu_kernel void @k\n\n");
    folder.fails("--gfx900 cut.ll", 1, "cut.ll:1:29");
}

#[test]
fn unreadable_inputs_are_rejected() {
    let folder = Folder::new();
    folder.write("binary.ll", b"; fine\n\xff");
    folder.write("empty.ll", "");
    folder.write("empty.ir", "");
    folder.fails("--gfx900 binary.ll", 1, "the file is not UTF-8 text\n --> binary.ll:2:");
    folder.fails("--gfx900 empty.ll", 1, "no kernel");
    folder.fails("--gfx900 empty.ir", 1, "no kernel");
    folder.fails("--gfx900 missing.ll", 1, "missing.ll: ");
    folder.fails("--gfx900 notes.txt", 1, "`-x`");
    for name in ["a.spv", "a.hlo"] {
        folder.write(name, "words of no language");
        folder.fails(&format!("--gfx900 {name}"), 1, name);
    }
    folder.fails("--gfx900 -o missing/a.hsaco saxpy.ir", 1, "cannot write missing/a.hsaco");
}

#[test]
fn a_bundle_holds_the_code_object_of_each_target() {
    let (folder, targets) = (Folder::new(), ["gfx900:xnack-", "gfx1100", "gfx900:xnack+", "gfx1030"]);
    // The loop unrolls only where the size of a wave is known.
    let by_waves = "kernel @by_waves(%p: ptr.global) {\n %lanes = wave_size\n jump loop(i32 0)\n\
        loop(%i: i32):\n store volatile %p, %i\n %next = add %i, 16\n %more = icmp ult %next, %lanes\n\
        branch %more, again, done\n again:\n jump loop(%next)\n done:\n return\n}";
    folder.write("saxpy.ir", format!("{SAXPY}{by_waves}"));
    let bundle = folder.run(&format!("--{} --emit bundle -o - saxpy.ir", targets.join(" --"))).stdout;
    let number = |at: usize| u64::from_le_bytes(bundle[at..][..8].try_into().unwrap()) as usize;
    assert_eq!((&bundle[..24], number(24)), (b"__CLANG_OFFLOAD_BUNDLE__".as_slice(), 1 + targets.len()));
    let mut entry = 32;
    for target in targets {
        entry += 24 + number(entry + 16);
        assert_eq!(
            bundle[entry + 24..][..number(entry + 16)],
            *format!("hipv4-amdgcn-amd-amdhsa--{target}").as_bytes()
        );
        assert_eq!(
            bundle[number(entry)..][..number(entry + 8)],
            folder.run(&format!("--{target} -o - saxpy.ir")).stdout
        );
    }
}

#[test]
fn wrong_command_lines_have_status_two() {
    let folder = Folder::new();
    let cases = [
        ("", "Usage"),
        ("saxpy.ir", "no target"),
        ("--gfx1103 saxpy.ir", "`gfx1103` is not supported; the nearest are gfx1100, gfx1101, gfx1102"),
        ("--sm_35 saxpy.ir", "`sm_35` is not supported"),
        ("--gfx900 --gfx900:xnack+ saxpy.ir", "several targets"),
        ("--gfx900 --sm_90 --emit bundle saxpy.ir", "only AMD targets"),
        ("--gfx900 --gfx900:xnack+ --emit bundle saxpy.ir", "cannot hold both"),
        ("--sm_90 --ptx-version 8 saxpy.ir", "a PTX version is two digits"),
        ("--gfx900 --code-object-version 3 saxpy.ir", "4, 5 and 6"),
        ("--gfx900 -j0 saxpy.ir", "--jobs"),
        ("--gfx900 -o out saxpy.ir fill.ll", "--out-dir"),
        ("--gfx900 -", "-x"),
        ("--gfx900 --stats json -o - saxpy.ir", "standard output"),
        ("--emit ir --stats json fill.ll", "--stats"),
    ];
    cases.iter().for_each(|(arguments, words)| folder.fails(arguments, 2, words));
}

#[test]
fn one_bad_input_stops_no_other_on_any_number_of_threads() {
    let folder = Folder::new();
    let names: Vec<_> = (10..40).map(|number| format!("{number}.ll")).collect();
    names.iter().enumerate().for_each(|(index, name)| folder.write(name, if index % 3 == 0 { BAD } else { FILL }));
    let [one, many] =
        [1, 8].map(|jobs| folder.run(&format!("--gfx900 --stats json -j{jobs} --out-dir j{jobs} {}", names.join(" "))));
    assert!(one.status == 1 && one.stderr.ends_with("error: 10 of 30 inputs failed\n"), "{}", one.stderr);
    assert_eq!((one.status, one.stdout, one.stderr), (many.status, many.stdout, many.stderr));
    assert_eq!((folder.list("j1").len(), folder.list("j1")), (20, folder.list("j8")));
    assert!(folder.list("j8").iter().all(|name| folder.read(&format!("j8/{name}")) == folder.read("j1/11.hsaco")));
}

#[test]
fn a_file_is_replaced_whole_or_left_alone() {
    let folder = Folder::new();
    let old = vec![7; 100_000];
    folder.write("out", &old);
    folder.fails("--gfx900 -o out bad.ll", 1, "%y");
    assert_eq!(folder.read("out"), old);
    folder.succeeds("--gfx900 -o out saxpy.ir");
    assert_eq!(folder.read("out"), folder.succeeds("--gfx900 -o - saxpy.ir"));
    assert_eq!(folder.list("."), ["bad.ll", "fill.ll", "out", "saxpy.ir"]);
}

#[test]
fn outputs_never_overwrite_inputs_or_each_other() {
    let folder = Folder::new();
    folder.write("saxpy.ll", FILL);
    folder.fails("--emit ir saxpy.ir", 2, "overwrite the input saxpy.ir");
    folder.fails("--gfx900 -o ./saxpy.ir saxpy.ir", 2, "overwrite the input saxpy.ir");
    folder.fails("--gfx900 saxpy.ir saxpy.ll", 2, "would both be written");
    assert_eq!(folder.run("--emit ir --out-dir new/.. saxpy.ir").status, 2);
    assert_eq!(folder.read("saxpy.ir"), SAXPY.as_bytes());
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    symlink("saxpy.ir", folder.path("to-input")).unwrap();
    folder.fails("--gfx900 -o to-input saxpy.ir", 2, "overwrite the input");
    folder.write("real", "old");
    fs::set_permissions(folder.path("real"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", folder.path("link")).unwrap();
    folder.succeeds("--gfx900 -o link saxpy.ir");
    assert!(folder.path("link").is_symlink() && folder.read("real").starts_with(b"\x7fELF"));
    assert_eq!(fs::metadata(folder.path("real")).unwrap().permissions().mode() & 0o777, 0o640);

    symlink("later", folder.path("early")).unwrap();
    folder.succeeds("--gfx900 -o early saxpy.ir");
    assert!(folder.path("early").is_symlink() && folder.read("later") == folder.read("real"));
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode();
    assert_eq!(mode("later"), mode("saxpy.ir"), "a new file is made as any other is");

    symlink("fill.hsaco", folder.path("saxpy.hsaco")).unwrap();
    folder.fails("--gfx900 saxpy.ir fill.ll", 2, "would both be written");
}

#[cfg(target_os = "linux")]
#[test]
fn a_stream_that_leads_to_a_file_adds_to_it() {
    let folder = Folder::new();
    folder.write("negate.hlo", "ENTRY e { x = f32[4] parameter(0) ROOT y = f32[4] negate(x) }");
    for input in ["saxpy.ir", "negate.hlo"] {
        let expected = "old\n".to_owned() + &folder.prints(&format!("--sm_90 -o - {input}"));
        for name in ["/dev/stdout", "/dev/fd/1", "/dev/stderr", "/proc/self/fd/2"] {
            folder.write("log", "old\n");
            let log = || fs::File::options().append(true).open(folder.path("log")).unwrap();
            let status = folder.command(&format!("--sm_90 -o {name} {input}")).stdout(log()).stderr(log()).status();
            assert!(status.unwrap().success() && folder.read("log") == expected.as_bytes(), "{input} to {name}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn help_that_cannot_be_written_is_a_failure() {
    let full = fs::File::create("/dev/full").unwrap();
    assert_eq!(Folder::new().command("--help").stdout(full).status().unwrap().code(), Some(1));
}

/// Past the shell's limit on the size of a file, a write either fails, as on a full disk, or kills the process.
#[cfg(unix)]
#[test]
fn a_write_that_stops_halfway_leaves_no_part_of_an_output() {
    for setup in ["trap '' XFSZ", "ulimit -c 0"] {
        let folder = Folder::new();
        folder.write("old", "old");
        for output in ["old", "new"] {
            let script = format!("{setup}; ulimit -f 1; exec \"$0\" --gfx900 -o {output} saxpy.ir");
            let mut shell = Command::new("sh");
            let outcome = shell.args(["-c", &script, env!("CARGO_BIN_EXE_wavesmith")]).current_dir(folder.path("."));
            let status = outcome.output().unwrap().status.code();
            assert_eq!(status, setup.starts_with("trap").then_some(1));
        }
        assert!(folder.read("old") == b"old" && !folder.path("new").exists());
        if setup.starts_with("trap") {
            assert_eq!(folder.list("."), ["bad.ll", "fill.ll", "old", "saxpy.ir"]);
        }
    }
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let folder = Folder::new();
    fs::File::create(folder.path("huge.ll")).unwrap().set_len((1 << 30) + 1).unwrap();
    folder.fails("--gfx900 huge.ll", 1, "huge.ll: it has more than 1073741824 bytes");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("--gfx900 -S -o - saxpy.ir").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn pass_times_name_each_pass_once() {
    let outcome = Folder::new().run("--gfx900 --time-passes saxpy.ir fill.ll");
    let passes: Vec<&str> = outcome.stderr.lines().filter_map(|line| Some(line.split_once("%  ")?.1)).collect();
    for pass in ["read", "inline", "unroll", "select", "allocate", "write", "total"] {
        assert_eq!(passes.iter().filter(|&&named| named == pass).count(), 1, "{}", outcome.stderr);
    }
}

#[test]
fn nvidia_targets_write_ptx_or_an_object_that_holds_it() {
    let folder = Folder::new();
    folder.succeeds("--sm_90 saxpy.ir");
    folder.succeeds("--sm_90 --emit obj saxpy.ir");
    let (text, object) = (folder.read("saxpy.ptx"), folder.read("saxpy.o"));
    assert!(text.starts_with(b".version 7.8\n.target sm_90\n") && object.starts_with(b"\x7fELF"));
    assert!(object.windows(text.len()).any(|window| window == text));
    folder.fails("--sm_90 --ptx-version 7.0 saxpy.ir", 1, "sm_90 needs PTX version 7.8");
}

#[test]
fn any_line_ending_gives_the_same_code() {
    let folder = Folder::new();
    folder.succeeds("--gfx900 saxpy.ir");
    for ending in ["\r\n", "\r"] {
        folder.write("other.ir", SAXPY.replace('\n', ending));
        folder.succeeds("--gfx900 other.ir");
        assert_eq!(folder.read("other.hsaco"), folder.read("saxpy.hsaco"));
    }
}

#[test]
fn every_target_is_listed_with_products() {
    let listing = String::from_utf8(Folder::new().command("targets").output().unwrap().stdout).unwrap();
    for (target, line) in wavesmith::Target::all().zip(listing.lines().skip(1).chain(std::iter::repeat(""))) {
        assert!(line.starts_with(&format!("{target} ")) && !target.products().is_empty(), "{line}");
        assert!(line.ends_with(target.products()), "{line}");
    }
}

const SINE: &str = "kernel @k(%p: ptr.global, %x: f32) {\n%y = sin %x\nstore %p, %y\nreturn\n}";

/// Each library is broken, so the message tells which was found.
#[test]
fn options_come_before_variables_in_the_search_for_a_vendors_library() {
    let folder = Folder::new();
    folder.write("sine.ir", SINE);
    for root in ["a", "b", "c"] {
        for file in ["ocml.bc", "amdgcn/bitcode/ocml.bc", "nvvm/libdevice/libdevice.10.bc"] {
            fs::create_dir_all(folder.path(root).join(file).parent().unwrap()).unwrap();
            folder.write(&format!("{root}/{file}"), "broken");
        }
    }
    for (options, [first, second], expected) in [
        ("--gfx900 --rocm-path c", ["a", "b"], "cannot read c/amdgcn/bitcode/ocml.bc"),
        ("--gfx900 --rocm-path none", ["a", "b"], "none/amdgcn/bitcode"),
        ("--gfx900", ["none:a", "b"], "cannot read a/ocml.bc"),
        ("--gfx900", ["", "b"], "cannot read b/amdgcn/bitcode/ocml.bc"),
        ("--sm_90 --cuda-path c", ["a", "b"], "cannot read c/nvvm"),
        ("--sm_90", ["a", "b"], "cannot read a/nvvm"),
        ("--sm_90", ["none", "b"], "cannot read b/nvvm"),
    ] {
        let variables =
            [("HIP_DEVICE_LIB_PATH", first), ("ROCM_PATH", second), ("CUDA_HOME", first), ("CUDA_PATH", second)];
        let output = folder.command(&format!("--math vendor {options} sine.ir")).envs(variables).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(expected), "{options}: {message}");
    }
}

#[test]
fn extern_math_gives_a_file_for_a_linker() {
    let folder = Folder::new();
    folder.write("sine.ir", SINE);
    folder.succeeds("--gfx900 --math extern sine.ir");
    assert_eq!(folder.read("sine.o")[16], 1, "the type of a relocatable ELF file");
    assert!(folder.prints("--gfx900 --math extern -S -o - sine.ir").contains(".hidden __ocml_sin_f32"));
    assert_eq!(folder.run("run sine.ir --math extern --grid 1 --block 1 null f32:1").status, 2);
}
