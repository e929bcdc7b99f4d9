//! Input far past the limits of `docs/limits.md`, in every text language, through the binary with its memory capped.
#![cfg(all(feature = "cli", target_os = "linux"))]

use std::fs;
use std::process::Command;

const DEEP: usize = 100_000;
const TERABYTE: u64 = 1 << 40;
const COMPILE: &str = "--gfx900 -o code";
const RUN: &str = "run --grid 1 --block 1 --step-limit 5000";
const RUN_PLAN: &str = "run --step-limit 5000";

/// The file's name takes the place of `{}` among the words, or else follows them.
#[track_caller]
fn expect(extension: &str, text: &str, words: &str, status: i32, message: &str) {
    let (folder, name) = (tempfile::tempdir().unwrap(), format!("input.{extension}"));
    fs::write(folder.path().join(&name), text).unwrap();
    let words = if words.contains("{}") { words.replace("{}", &name) } else { format!("{words} {name}") };
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -v 2000000 && exec \"$0\" {words}"), env!("CARGO_BIN_EXE_wavesmith")]);
    let output = command.current_dir(folder.path()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && errors.contains(message), "{words}: {}: {errors}", output.status);
}

fn nested(open: &str, inside: &str, close: &str) -> String {
    open.repeat(DEEP) + inside + &close.repeat(DEEP)
}

/// A line for each of the levels from 1 on, made from its number and the one below.
fn levels(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|level| line(level, level - 1) + "\n").collect()
}

fn llvm_kernel(body: &str) -> String {
    format!("define amdgpu_kernel void @k() {{\n{body}\nret void\n}}\n")
}

fn mlir_kernel(beside: &str, body: &str) -> String {
    format!("gpu.module @m {{\n{beside}\ngpu.func @k() kernel {{\n{body}\ngpu.return\n}} }}\n")
}

#[test]
fn deep_nesting() {
    let aliases = levels(DEEP, |level, below| format!("!t{level} = vector<1x!t{below}>"));
    for (extension, text, message) in [
        ("ir", format!("global @g: i32[1] = {}", nested("[", "1", "]")), "expected a constant"),
        ("ll", llvm_kernel(&format!("%a = alloca {}", nested("[1 x ", "i32", "]"))), "64 levels"),
        ("ll", llvm_kernel(&format!("store i64 {}, ptr null", nested("add (i64 ", "1", ", i64 1)"))), "64 levels"),
        ("hlo", format!("ENTRY m {{ ROOT x = {} parameter(0) }}", nested("(", "f32[]", ")")), "64 levels"),
        ("mlir", format!("func.func @main(%a: {})", nested("tuple<", "tensor<f32>", ">")), "64 levels"),
        ("mlir", mlir_kernel("", &nested("scf.if %c {", "", "}")), "64 levels"),
        (
            "mlir",
            format!("!t0 = f32\n{aliases}{}", mlir_kernel("", &format!("%a = ub.poison : !t{DEEP}"))),
            "is not supported",
        ),
    ] {
        expect(extension, &text, COMPILE, 1, message);
    }
}

#[test]
fn loops_within_loops() {
    let depth = 10_000;
    let headers = levels(depth, |level, below| format!("head{below}:\njump head{level}"));
    let latches = levels(depth, |level, below| format!("tail{level}:\nbranch %again, head{below}, tail{below}"));
    let text = format!(
        "kernel @k() {{\n%id = local_id.x\n%again = icmp eq %id, 5\njump head0
        {headers}head{depth}:\njump tail{depth}\n{latches}tail0:\nreturn\n}}"
    );
    expect("ir", &text, COMPILE, 1, "more than 4096 levels of loops");
    expect("ir", &text, RUN, 1, "takes 4194304 blocks");
}

#[test]
fn calls_that_double() {
    let twice = |call: String| format!("{call}\n{call}");
    let ir = levels(40, |level, below| {
        format!("function @f{level}() {{\n{}\nreturn\n}}", twice(format!("call @f{below}()")))
    });
    let llvm = levels(40, |level, below| {
        format!("define void @f{level}() {{\n{}\nret void\n}}", twice(format!("call void @f{below}()")))
    });
    let mlir = levels(40, |level, below| {
        format!("func.func @f{level}() {{\n{}\nreturn\n}}", twice(format!("func.call @f{below}() : () -> ()")))
    });
    for (extension, text) in [
        ("ir", format!("function @f0() {{\nreturn\n}}\n{ir}kernel @k() {{\ncall @f40()\nreturn\n}}")),
        ("ll", format!("define void @f0() {{\nret void\n}}\n{llvm}{}", llvm_kernel("call void @f40()"))),
        ("mlir", mlir_kernel(&format!("func.func @f0() {{ return }}\n{mlir}"), "func.call @f40() : () -> ()")),
    ] {
        expect(extension, &text, COMPILE, 1, "more than 2000000 instructions");
        expect(extension, &text, RUN, 3, "step limit of 5000");
    }
}

#[test]
fn expansions_and_other_kernels_count_towards_the_size() {
    let module = |operation: &str, depth, kernels| {
        let doubling = levels(depth, |level, below| {
            format!(
                "function @f{level}(%x: i64) -> i64 {{\n%y = call @f{below}(%x)\n%z = call @f{below}(%y)\nreturn %z\n}}"
            )
        });
        let kernel = |number, _| format!("kernel @k{number}(%x: i64) {{\n%y = call @f{depth}(%x)\nreturn\n}}");
        format!(
            "function @f0(%x: i64) -> i64 {{\n%y = {operation}\nreturn %y\n}}\n{doubling}{}",
            levels(kernels, kernel)
        )
    };
    expect("ir", &module("sdiv 123456789, %x", 17, 1), COMPILE, 1, "more than 2000000 instructions");
    expect("ir", &module("mul %x, %x", 17, 1000), COMPILE, 1, "more than 20000000 instructions in all");
}

#[test]
fn four_billion_trips() {
    let ir = "global @g: i64\nkernel @k() {\njump loop(i64 0)\nloop(%i: i64):\nstore volatile @g, %i\n%next = add %i, 1
        %more = icmp ult %next, 4000000000\nbranch %more, again, done\nagain:\njump loop(%next)\ndone:\nreturn\n}";
    let llvm = "br label %loop\nloop:\n%i = phi i64 [0, %0], [%next, %loop]\nstore volatile i64 %i, ptr addrspace(1) @g
        %next = add i64 %i, 1\n%more = icmp ult i64 %next, 4000000000\nbr i1 %more, label %loop, label %done\ndone:";
    let mlir = "%one = arith.constant 1 : index %end = arith.constant 4000000000 : index
        scf.for %i = %one to %end step %one { gpu.barrier }";
    for (extension, text) in [
        ("ir", ir.to_owned()),
        ("ll", llvm_kernel(llvm) + "@g = addrspace(1) global i64 0"),
        ("mlir", mlir_kernel("", mlir)),
    ] {
        expect(extension, &text, COMPILE, 0, "");
        expect(extension, &text, RUN, 3, "step limit of 5000");
    }
    let hlo = "c { i = s64[] parameter(0) n = s64[] constant(4000000000) ROOT r = pred[] compare(i, n), direction=LT }
        b { i = s64[] parameter(0) n = s64[] constant(1) ROOT r = s64[] add(i, n) }
        ENTRY m { z = s64[] constant(0) ROOT w = s64[] while(z), condition=c, body=b }";
    let stablehlo = "func.func @main() -> tensor<i64> {
        %one = stablehlo.constant dense<1> : tensor<i64>
        %end = stablehlo.constant dense<4000000000> : tensor<i64>
        %last = stablehlo.while(%i = %one) : tensor<i64> cond {
            %more = stablehlo.compare LT, %i, %end : (tensor<i64>, tensor<i64>) -> tensor<i1>
            stablehlo.return %more : tensor<i1>
        } do {
            %next = stablehlo.add %i, %one : tensor<i64>
            stablehlo.return %next : tensor<i64>
        }
        return %last : tensor<i64> }";
    for (extension, text) in [("hlo", hlo), ("mlir", stablehlo)] {
        expect(extension, text, COMPILE, 0, "");
        expect(extension, text, &format!("{RUN_PLAN} {{}} out:a.npy"), 3, "more than 50 rounds");
    }
}

#[test]
fn a_terabyte() {
    let tensor = format!("tensor<{TERABYTE}xi8>");
    for (extension, text, message) in [
        ("ir", format!("global @g: i8[{TERABYTE}]"), "out of range for a count"),
        ("ll", llvm_kernel(&format!("%a = alloca [{TERABYTE} x i8]")), "more than 1073741824 bytes"),
        (
            "mlir",
            mlir_kernel("", &format!("%a = memref.alloca() : memref<{TERABYTE}xi8>")),
            "more than 1073741824 bytes",
        ),
        ("hlo", format!("ENTRY m {{ ROOT x = s8[{TERABYTE}] parameter(0) }}"), "more than 2147483647 elements"),
        (
            "mlir",
            format!("func.func @main(%a: {tensor}) -> {tensor} {{ return %a : {tensor} }}"),
            "more than 2147483647 elements",
        ),
    ] {
        expect(extension, &text, COMPILE, 1, message);
    }
    expect("ir", &variables(4096), COMPILE, 1, "more than 1 GiB");
    expect("ir", &variables(4096), RUN, 1, &format!("{TERABYTE} bytes of global variables"));
}

/// Of 256 MiB each.
fn variables(count: usize) -> String {
    levels(count, |number, _| format!("public global @g{number}: i8[268435456]")) + "kernel @k() {\nreturn\n}"
}

#[test]
fn a_run_that_the_system_has_no_memory_for() {
    let (refusal, kernel) = ("which the system refuses", "kernel @k(%p: ptr.global) {\nreturn\n}");
    let iota = "ENTRY m { ROOT x = s32[2000000000] iota(), iota_dimension=0 }";
    expect("hlo", iota, &format!("{RUN_PLAN} {{}} out:a.npy"), 1, refusal);
    expect("ir", &variables(3), RUN, 1, refusal);
    expect("ir", kernel, &format!("{RUN} {{}} out:a.npy:i8:2147483648"), 1, refusal);
    for on in ["interp", "gfx900", "sm_90"] {
        expect("ir", kernel, &format!("{RUN} --on {on} {{}} out:a.npy:i8:1000000000"), 1, refusal);
    }
}

#[test]
fn more_than_a_target_has() {
    let shared = "shared @s: i8[100000]\nkernel @k() {\nstore volatile @s, i8 1\nreturn\n}";
    let private = llvm_kernel("%a = alloca [600000 x i8], addrspace(5)\nstore volatile i8 1, ptr addrspace(5) %a");
    for (extension, text, needed, limits) in [
        ("ir", shared, "100000 bytes of shared memory", [65536, 49152]),
        ("ll", &private, "600000 bytes of private memory", [131056, 524288]),
        ("ir", "kernel @k(%a: i8[5000]) {\nreturn\n}", "5000 bytes of arguments", [4096, 4096]),
    ] {
        for (target, limit) in ["--gfx900", "--sm_90"].into_iter().zip(limits) {
            expect(extension, text, target, 1, &format!("needs {needed}, and the target allows {limit}"));
        }
    }
}
