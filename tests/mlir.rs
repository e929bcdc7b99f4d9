//! MLIR's GPU dialect. `tests/peers/mlir.py` compares the files of `tests/mlir` with LLVM.
#![cfg(feature = "cli")]

use std::ffi::OsString;

use wavesmith::cli::{Compiler, Failure, RunOptions, Settings};
use wavesmith::exec::Argument;

const FILES: [&str; 5] = [
    include_str!("mlir/arithmetic.mlir"),
    include_str!("mlir/flow.mlir"),
    include_str!("mlir/math.mlir"),
    include_str!("mlir/memory.mlir"),
    include_str!("mlir/threads.mlir"),
];
const THREADS: usize = 256;

fn words(options: &str) -> impl Iterator<Item = OsString> {
    options.split_whitespace().map(Into::into)
}

fn compile(text: &str, options: &str) -> Result<String, Failure> {
    let output = Compiler::default().compile("k.mlir", text.as_bytes(), &Settings::parse(words(options))?)?;
    Ok(String::from_utf8(output.bytes).unwrap())
}

fn kernel(body: &str) -> String {
    format!(
        "gpu.module @m {{ gpu.func @k(%data: memref<{THREADS}xi32>) kernel {{
            %t = gpu.thread_id x
            %v = memref.load %data[%t] : memref<{THREADS}xi32>
            {body}
            memref.store %r, %data[%t] : memref<{THREADS}xi32>
            gpu.return
        }} }}"
    )
}

fn input(thread: usize) -> i32 {
    (thread as i32 * 37 % 101) - 50
}

/// `body` makes `%r` from the thread's id `%t` and its number `%v`.
#[track_caller]
fn check(body: &str, threads: usize, expected: impl Fn(usize) -> i32) {
    for on in ["interp", "gfx900", "gfx1100", "sm_90"] {
        let mut arguments = [Argument::Buffer((0..THREADS).flat_map(|it| input(it).to_le_bytes()).collect())];
        let options = RunOptions::parse(words(&format!("--on {on} --bare-pointers --grid 1 --block {threads}")));
        let outcome = options.unwrap().run("k.mlir", kernel(body).as_bytes(), &mut arguments);
        outcome.map(drop).unwrap_or_else(|failure| panic!("{on}: {failure}"));
        let [Argument::Buffer(bytes)] = arguments else { unreachable!() };
        let found: Vec<_> = bytes.as_chunks().0.iter().take(threads).map(|&it| i32::from_le_bytes(it)).collect();
        assert_eq!(found, Vec::from_iter((0..threads).map(&expected)), "{on}");
    }
}

#[test]
fn reductions_take_workgroups_of_any_size() {
    let region = "%r = gpu.all_reduce %v { ^bb0(%a: i32, %b: i32): %c = arith.addi %a, %b : i32 gpu.yield %c : i32 }";
    for threads in [1, 5, 33, 64, 97, 200] {
        check(&format!("{region} : (i32) -> i32"), threads, |_| (0..threads).map(input).sum());
        check("%r = gpu.all_reduce minsi %v {} : (i32) -> i32", threads, |_| (0..threads).map(input).min().unwrap());
    }
    check("%r = gpu.subgroup_reduce add %v cluster(size = 4, stride = 2) : (i32) -> i32", 64, |thread| {
        (0..4).map(|member| input((thread & !6) + 2 * member)).sum()
    });
}

#[test]
fn a_cluster_leaves_out_the_lanes_that_are_elsewhere() {
    for (size, stride) in [(8, 1), (4, 2), (2, 16)] {
        let body = format!(
            "%zero = arith.constant 0 : i32 %takes_part = arith.cmpi sgt, %v, %zero : i32
            %r = scf.if %takes_part -> i32 {{
                %sum = gpu.subgroup_reduce add %v cluster(size = {size}, stride = {stride}) : (i32) -> i32
                scf.yield %sum : i32
            }} else {{ scf.yield %zero : i32 }}"
        );
        check(&body, 75, |thread| {
            let members = (0..75).filter(|other| (other ^ thread) & !((size - 1) * stride) == 0);
            if input(thread) > 0 { members.map(|other| input(other).max(0)).sum() } else { 0 }
        });
    }
    check("%r = gpu.subgroup_reduce add %v : (i32) -> i32", 21, |_| (0..21).map(input).sum());
    check("%r = gpu.subgroup_reduce add %v uniform cluster(size = 2) : (i32) -> i32", 64, |it| {
        input(it) + input(it ^ 1)
    });
}

#[test]
fn a_workgroup_attribution_is_shared_whatever_its_type_says() {
    let text = kernel("%r = memref.load %tile[%t] : memref<4xi32>");
    let text = text.replace(" kernel {", " workgroup(%tile: memref<4xi32>) private(%own: memref<i64>) kernel {");
    let ir = compile(&text, "--emit ir -O0").unwrap();
    assert_eq!(ir.matches("shared @").count(), 1, "{ir}");
}

#[test]
fn an_access_has_the_alignment_that_it_states() {
    let body = "%bytes = memref.alloca() : memref<8xi8> %one = arith.constant 1 : index
        %odd = memref.view %bytes[%one][] : memref<8xi8> to memref<i32>
        memref.store %v, %odd[] {alignment = 1} : memref<i32>
        %r = memref.load %odd[] {alignment = 1} : memref<i32>";
    check(body, 2, input);
    let copy = "%wide = memref.alloca() : memref<vector<8xi32>> %r = arith.addi %v, %v : i32
        memref.copy %wide, %wide : memref<vector<8xi32>> to memref<vector<8xi32>>";
    assert_eq!(compile(&kernel(copy), "--emit ir -O0").unwrap().matches(", align 16").count(), 2);
}

#[test]
fn each_lane_has_its_own_whole_exponent() {
    let body = "%base = arith.constant dense<[-1.0, 0.0]> : vector<2xf32> %zero = arith.constant 0 : i8
        %n = arith.trunci %v : i32 to i8 %both = vector.from_elements %n, %zero : vector<2xi8>
        %powers = math.fpowi %base, %both : vector<2xf32>, vector<2xi8>
        %whole = math.roundeven %powers : vector<2xf32> %words = arith.fptosi %whole : vector<2xf32> to vector<2xi32>
        %r = vector.reduction <add>, %words : vector<2xi32> into i32";
    check(body, 8, |thread| if input(thread) % 2 == 0 { 2 } else { 0 });
}

#[test]
fn extended_products_take_any_width() {
    for bits in [1, 7, 24, 32, 40, 96, 128] {
        for (op, extend) in [("mului_extended", "extui"), ("mulsi_extended", "extsi")] {
            let into = match bits.cmp(&64) {
                std::cmp::Ordering::Less => format!("%a = arith.trunci %long : i64 to i{bits}"),
                _ => format!("%a = arith.extsi %long : i64 to i{bits}"),
            };
            let body = format!(
                "%long = arith.extsi %v : i32 to i64 {into} %b = arith.constant -1 : i{bits}
                %low, %high = arith.{op} %a, %b : i{bits}
                %wide = arith.{extend} %high : i{bits} to i256 %r = arith.trunci %wide : i256 to i32"
            );
            check(&body, 16, |thread| {
                let spare = 128 - bits;
                let a = i128::from(input(thread)) << spare;
                match extend {
                    "extui" => (a as u128 >> spare).saturating_sub(1) as i32,
                    _ => -i32::from(a > 0),
                }
            });
        }
    }
}

#[test]
fn an_attribution_has_the_alignment_that_it_states() {
    let text = kernel("%r = memref.load %tile[%t] : memref<4xi32> memref.store %r, %own[] : memref<i32>");
    let lists = "workgroup(%other: memref<i8>, %tile: memref<4xi32> {llvm.align = 1024 : i64})
        private(%own: memref<i32> {llvm.align = 64 : i64})";
    let ir = compile(&text.replace(" kernel {", &format!(" {lists} kernel {{")), "--emit ir -O0").unwrap();
    assert_eq!(["align 1024", "align 64"].map(|it| ir.matches(it).count()), [1, 1], "{ir}");
}

#[test]
fn a_subview_keeps_the_unit_dimension_that_its_type_names() {
    for (stated, stride) in [("2", 2), ("?", 1)] {
        let (whole, part) =
            ("memref<2x2x2xi32, strided<[4, 2, ?]>>", format!("memref<2x1xi32, strided<[4, {stated}]>>"));
        let body = format!(
            "%one = arith.constant 1 : index
            %all = memref.reinterpret_cast %data to offset: [0], sizes: [2, 2, 2], strides: [4, 2, %one]
                : memref<256xi32> to {whole}
            %part = memref.subview %all[0, 0, 0] [2, 1, 1] [1, 1, 1] : {whole} to {part}
            %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %part
                : {part} -> memref<i32>, index, index, index, index, index
            %r = arith.index_cast %strides#1 : index to i32"
        );
        check(&body, 1, |_| stride);
    }
}

#[test]
fn a_negative_case_may_be_printed_without_its_sign() {
    let body = "%long = arith.extsi %v : i32 to i64 %zero = arith.constant 0 : i32
        cf.switch %long : i64, [default: ^done(%zero : i32), 18446744073709551603: ^done(%v : i32)]
        ^done(%r: i32):";
    check(body, 4, |thread| if input(thread) == -13 { -13 } else { 0 });
}

#[test]
fn a_vector_of_one_lane_is_broadcast() {
    let body = "%one = vector.broadcast %v : i32 to vector<1xi32>
        %all = vector.broadcast %one : vector<1xi32> to vector<4xi32>
        %same = vector.broadcast %all : vector<4xi32> to vector<4xi32>
        %r = vector.reduction <add>, %same : vector<4xi32> into i32";
    check(body, 4, |thread| 4 * input(thread));
}

#[test]
fn a_bfloat_is_raised_to_a_variable_power() {
    let body = "%base = arith.constant -1.0 : bf16 %power = math.fpowi %base, %v : bf16, i32
        %r = arith.fptosi %power : bf16 to i32";
    check(body, 4, |thread| if input(thread) % 2 == 0 { 1 } else { -1 });
}

#[test]
fn host_code_of_any_kind_is_skipped() {
    let host = "llvm.func internal @h() { llvm.return } llvm.func @printf(!llvm.ptr, ...) -> i32";
    let device = kernel("%r = arith.addi %v, %v : i32");
    let text = format!(
        "#set = affine_set<(d0) : (d0 - 3 >= 0)> module attributes {{gpu.container_module}} {{ {host} {device} }}"
    );
    assert!(compile(&text, "--sm_90").unwrap().contains(".entry k("));
}

#[test]
fn a_narrow_index_is_refused() {
    let module = |entry| {
        format!(
            "module attributes {{dlti.dl_spec = #dlti.dl_spec<{entry}>}} {{ {} }}",
            kernel("%r = arith.addi %v, %v : i32")
        )
    };
    for entry in ["index = 32 : i32", "#dlti.dl_entry<index, 32 : i32>"] {
        assert!(compile(&module(entry), "--sm_90").unwrap_err().message.contains("an `index` of 32 bits"));
    }
    assert!(compile(&module("i32 = dense<32> : vector<2xi64>, index = 64 : i32"), "--sm_90").is_ok());
}

#[test]
fn a_shuffle_from_outside_keeps_the_value() {
    let shuffle = |mode| {
        format!(
            "%two = arith.constant 2 : i32 %w = arith.constant 32 : i32 %r, %ok = gpu.shuffle {mode} %v, %two, %w : i32"
        )
    };
    check(&shuffle("up"), 32, |thread| input(thread.checked_sub(2).unwrap_or(thread)));
    check(&shuffle("down"), 32, |thread| input(if thread < 30 { thread + 2 } else { thread }));
    check(&shuffle("idx"), 32, |_| input(2));
    check("%r, %ok = gpu.rotate %v, 3, 16 : i32", 16, |thread| input((thread + 3) % 16));
}

#[test]
fn divisions_round_as_named() {
    for divisor in [7, -7] {
        let divide = |op| format!("%d = arith.constant {divisor} : i32 %r = arith.{op} %v, %d : i32");
        let exact = |thread| f64::from(input(thread)) / f64::from(divisor);
        check(&divide("floordivsi"), 101, |thread| exact(thread).floor() as i32);
        check(&divide("ceildivsi"), 101, |thread| exact(thread).ceil() as i32);
    }
}

#[test]
fn a_copy_follows_both_layouts() {
    let body = "%own = memref.alloca() : memref<2x3xi32>
        %view = memref.reinterpret_cast %data to offset: [100], sizes: [2, 3], strides: [1, 10]
            : memref<256xi32> to memref<2x3xi32, strided<[1, 10], offset: 100>>
        memref.copy %view, %own : memref<2x3xi32, strided<[1, 10], offset: 100>> to memref<2x3xi32>
        %flat = memref.collapse_shape %own [[0, 1]] : memref<2x3xi32> into memref<6xi32>
        %r = memref.load %flat[%t] : memref<6xi32>";
    check(body, 6, |thread| input(100 + thread / 3 + thread % 3 * 10));
}

#[test]
fn a_memref_is_passed_as_its_descriptor() {
    let text = compile(FILES[2], "--emit ir -O0").unwrap();
    let expected =
        "kernel @math(%x.allocated: ptr.global, %x: ptr.global, %x.offset: i64, %x.size0: i64, %x.stride0: i64,";
    assert!(text.contains(expected) && text.contains("%floats.size1: i64, %floats.stride0: i64"), "{text}");
}

#[test]
fn a_module_without_kernels_keeps_its_public_functions() {
    let text = "gpu.module @m {
        func.func private @unused() { return }
        func.func @both(%a: f32, %b: f64) -> (f32, f64) {
            %x = math.exp %a : f32
            %y = math.exp %b : f64
            %z = math.exp %x : f32
            return %z, %y : f32, f64
        } }";
    let ir = compile(text, "--gfx900 --math extern --emit ir").unwrap();
    assert!(ir.contains("public function @both") && !ir.contains("unused"), "{ir}");
    assert_eq!(["declare @__ocml_exp_f32", "declare @__ocml_exp_f64"].map(|it| ir.matches(it).count()), [1, 1]);
    assert!(compile(text, "--sm_90 --math extern").unwrap().contains("__nv_expf"));
}

#[test]
fn outlined_kernels_of_one_name_stay_apart() {
    let module = |name| format!("gpu.module @{name} {{ gpu.func @k() kernel {{ gpu.return }} }}\n");
    let text = compile(&(module("a") + &module("b")), "--emit ir").unwrap();
    assert!(text.contains("kernel @k(") && text.contains("kernel @\"b::k\"("), "{text}");
}

#[test]
fn each_module_has_its_own_globals_and_may_declare_the_same_stub() {
    let module = |number, visibility| {
        format!(
            "gpu.module @m{number} {{
                memref.global {visibility} @g : memref<2xf32> = dense<[{number}.0, 7.0]>
                func.func private @__ocml_fabs_f32(f32) -> f32
                gpu.func @k(%out: memref<f32>) kernel {{
                    %t = gpu.thread_id x
                    %g = memref.get_global @g : memref<2xf32>
                    %x = memref.load %g[%t] : memref<2xf32>
                    %y = func.call @__ocml_fabs_f32(%x) : (f32) -> f32
                    memref.store %y, %out[] : memref<f32>
                    gpu.return
                }} }}"
        )
    };
    for visibility in ["", "\"private\"", "\"private\" constant"] {
        let text = module(1, visibility) + &module(2, visibility);
        for (on, kernel, expected) in [("interp", "k", 1.0_f32), ("gfx900", "m2::k", 2.0), ("sm_90", "m2::k", 2.0)] {
            let mut arguments = [Argument::Buffer(vec![0; 4])];
            let options = format!("--on {on} --kernel {kernel} --bare-pointers --grid 1 --block 1");
            let outcome = RunOptions::parse(words(&options)).unwrap().run("k.mlir", text.as_bytes(), &mut arguments);
            outcome.map(drop).unwrap_or_else(|failure| panic!("{on}: {failure}"));
            assert_eq!(arguments, [Argument::Buffer(expected.to_le_bytes().to_vec())], "{on}");
        }
    }
}

#[test]
fn escapes_in_a_name_stand_for_its_text() {
    let text = r#"gpu.module @m { gpu.func @"caf\C3\A9 \"\22\\" () kernel { gpu.return } }"#;
    assert!(compile(text, "--emit ir").unwrap().contains(r#"kernel @"café \"\"\\"("#));
}

#[test]
fn a_wide_constant_keeps_its_sign() {
    let body = "%c = arith.constant -18446744073709551615 : i128 %s = arith.constant 48 : i128
        %high = arith.shrui %c, %s : i128 %r = arith.trunci %high : i128 to i32";
    check(body, 1, |_| (-i128::from(u64::MAX) >> 48) as i32);
}

#[test]
fn a_loop_may_allocate_what_it_does_not_keep() {
    let body = "%zero = arith.constant 0 : index %one = arith.constant 1 : index
        %r = scf.for %i = %zero to %t step %one iter_args(%sum = %v) -> i32 {
            %own = memref.alloca() : memref<i32>
            memref.store %sum, %own[] : memref<i32>
            %back = memref.load %own[] : memref<i32>
            %more = arith.addi %back, %v : i32
            scf.yield %more : i32
        }";
    check(body, 5, |thread| input(thread) * (thread as i32 + 1));
}

#[test]
fn an_empty_global_has_no_elements() {
    let text = kernel("%none = memref.get_global @none : memref<0xi32> %r = arith.addi %v, %v : i32");
    let text = text.replace("gpu.func", "memref.global \"private\" @none : memref<0xi32> = dense<> gpu.func");
    assert!(compile(&text, "--sm_90").unwrap().contains(".entry k("));
}

#[test]
fn refusals_name_the_construct_and_its_line() {
    let cases = [
        ("gpu.printf \"%d\", %v : i32", "`gpu.printf`"),
        ("%m = memref.alloc() : memref<4xf32>", "`memref.alloc`"),
        ("%m = memref.alloca(%t) : memref<?xf32>", "`memref<?xf32>`"),
        ("%m = arith.constant dense<1> : vector<2x2xi32>", "`vector<2x2xi32>`"),
        ("%m = arith.addi %later, %v : i32", "`%later`"),
        ("%m = memref.load %data[%t, %t] : memref<256xi32>", "one index for each dimension"),
        ("%m = \"arith.addi\"(%v, %v) <{roundingmode = 1 : i32}> : (i32, i32) -> i32", "`roundingmode`"),
        ("%m = arith.constant dense<[1, 2, 3]> : vector<2xi32>", "doesn't have 3 elements"),
        (
            "%m = memref.alloca() : memref<4xi24> %l = vector.load %m[%t] : memref<4xi24>, vector<4xi24>",
            "`i24` elements",
        ),
        ("%m = arith.constant 36893488147419103232 : i128", "at most 64 bits"),
        ("func.call @nowhere() : () -> ()", "`@nowhere`"),
        ("%c = arith.constant true scf.if %c { gpu.return }", "`gpu.return` cannot end a region of `scf.if`"),
        ("scf.execute_region { gpu.return }", "`gpu.return` cannot end a region of `scf.execute_region`"),
        (
            "scf.for %i = %t to %t step %t iter_args(%last = %data) -> memref<256xi32> { \
                %new = memref.alloca() : memref<256xi32> scf.yield %new : memref<256xi32> }",
            "an `alloca` in a loop",
        ),
    ];
    for (line, words) in cases {
        let text = kernel(&format!("{line}\n%later = arith.constant 1 : i32 %r = arith.addi %v, %later : i32"));
        let failure = compile(&text, "--sm_90").unwrap_err();
        assert!(
            failure.message.contains(words) && failure.place.is_some_and(|it| it.1.line == 4),
            "{line}: {}",
            failure.message
        );
    }
    let wide = kernel("%w = arith.constant 64 : i32 %r, %ok = gpu.shuffle xor %v, %v, %w : i32");
    assert!(compile(&wide, "--sm_90").unwrap_err().message.contains("64 lanes"));
}

#[test]
fn files_read_alike_however_they_were_saved() {
    for text in FILES {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t"));
        assert_eq!(compile(&saved, "--gfx900 -S --check").unwrap(), compile(text, "--gfx900 -S").unwrap());
    }
}

#[test]
fn a_missing_word_is_never_an_internal_error() {
    for text in FILES {
        let tokens: Vec<_> = text.split_inclusive([' ', '\n']).filter(|token| *token != " ").collect();
        for gap in (0..tokens.len()).step_by(7) {
            let damaged = [&tokens[..gap], &tokens[gap + 1..]].concat().concat();
            let outcome = compile(&damaged, "--emit ir -O0");
            assert!(!outcome.is_err_and(|it| it.message.contains("internal error")), "{damaged}");
        }
    }
}
