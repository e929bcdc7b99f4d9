//! Variables that the launch, the host or the loader completes, and vectors of addresses.

use wavesmith::exec::{Error, Launch, interp};
use wavesmith::ir::{Module, Op, text};
use wavesmith::{Context, OptLevel};

use crate::{check, kernel, options, run_words};

#[test]
fn dynamic_arrays_start_together_after_the_static_ones() {
    let variables = "@fixed = addrspace(3) global [3 x i8] undef
        @bytes = external addrspace(3) global [0 x i8]
        @words = external addrspace(3) global [0 x i32], align 8";
    let body = "store volatile [3 x i8] zeroinitializer, ptr addrspace(3) @fixed
        %word = getelementptr i32, ptr addrspace(3) @words, i32 %id
        %alias = getelementptr [4 x i8], ptr addrspace(3) @bytes, i32 %id, i32 1
        store i32 %id, ptr addrspace(3) %word
        store i8 7, ptr addrspace(3) %alias
        %both = load i32, ptr addrspace(3) %word
        %out = getelementptr i32, ptr addrspace(1) %p, i32 %id
        store i32 %both, ptr addrspace(1) %out";
    let (module, launch) = (kernel(body, variables), |shared_bytes| Launch { shared_bytes, ..Launch::linear(1, 3) });
    assert_eq!(run_words(&module, &launch(12), &[0; 3]), [0x700, 0x701, 0x702]);
    let mut arguments = [wavesmith::exec::Argument::Buffer(vec![0; 12])];
    assert!(matches!(interp::run(&module, None, &launch(11), &mut arguments), Err(Error::Fault(_))));
}

#[test]
fn a_dynamic_array_excludes_shared_parameters() {
    let source = "shared @all: i8[]\nkernel @k(%own: ptr.shared) {\nstore i8 %own, 1\nstore i8 @all, 2\nreturn\n}";
    for target in ["gfx900", "sm_90"] {
        let error =
            Context::default().compile(text::parse(source).unwrap(), &options(target, OptLevel::O0)).err().unwrap();
        assert!(error.to_string().contains("both a dynamic array and a parameter"), "{error}");
    }
}

#[test]
fn variables_that_no_launch_could_set_up() {
    let cases = [
        ("shared @a: i8[]\nshared @b: i8[]", "only one variable"),
        ("global @a: i8[]", "only one variable, in shared memory"),
        ("public shared @a: i8", "can't be in shared memory"),
        ("shared @a: i8\nglobal @b: ptr.global = @a", "of global or constant memory"),
        ("global @a: i8[16] align 8 = [1, @a]", "aligned to 8 bytes"),
    ];
    for (source, words) in cases {
        let error = wavesmith::ir::verify(&text::parse(source).unwrap()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn initial_values_hold_addresses() {
    let variables = "@numbers = addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]
        @count = addrspace(1) global i32 40
        @table = addrspace(4) constant { i32, [2 x ptr] } { i32 1, [2 x ptr] [
            ptr addrspacecast (ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @numbers, i64 8) to ptr),
            ptr addrspacecast (ptr addrspace(1) @count to ptr)] }
        @root = addrspace(4) constant ptr addrspace(4) @table";
    let body = "%table = load ptr addrspace(4), ptr addrspace(4) @root
        %entry = getelementptr { i32, [2 x ptr] }, ptr addrspace(4) %table, i32 0, i32 1, i32 %a
        %pointer = load ptr, ptr addrspace(4) %entry
        %r = load i32, ptr %pointer";
    check(["i32"; 2], body, variables, [([0; 3], 30), ([1, 0, 0], 40)]);
}

#[test]
fn what_the_host_may_change_keeps_its_name_and_is_not_folded() {
    let variable = "@scale = addrspace(4) externally_initialized constant i32 6";
    let module = kernel("%r = load i32, ptr addrspace(4) @scale\nstore i32 %r, ptr addrspace(1) %p", variable);
    assert_eq!(run_words(&module, &Launch::default(), &[0]), [6]);
    let optimised = Context::default().optimize(module.clone(), &options("gfx900", OptLevel::O2)).unwrap().0;
    assert!(optimised.functions[0].insts.iter().any(|inst| matches!(inst.op, Op::Load(_))));
    for (target, line) in [("gfx900", ".globl scale"), ("sm_90", ".visible .global .align 4 .b8 scale[4]")] {
        let compiled = Context::default().compile(module.clone(), &options(target, OptLevel::O2)).unwrap();
        assert!(compiled.assembly().unwrap().contains(line), "{target}");
    }
}

#[test]
fn a_managed_variable_keeps_the_value_that_no_code_names() {
    let variables = "@x.managed = protected addrspace(1) externally_initialized global i32 7
        @x = protected addrspace(1) externally_initialized global ptr addrspace(1) null
        @unused.managed = protected addrspace(1) externally_initialized global i32 8
        @unused = protected addrspace(1) externally_initialized global ptr addrspace(1) null";
    let body = "%x = load ptr addrspace(1), ptr addrspace(1) @x
        %r = load i32, ptr addrspace(1) %x
        store i32 %r, ptr addrspace(1) %p";
    let module = kernel(body, variables);
    assert_eq!(run_words(&module, &Launch::default(), &[0]), [7]);
    assert_eq!(exported(module), ["k", "x", "x.managed"]);
}

#[test]
fn an_internal_variable_gets_no_symbol_that_rocm_would_misread() {
    for (name, symbols) in [("table", 2), ("k.managed_table", 1), ("table.kd", 1)] {
        let variable = format!("@{name} = internal addrspace(4) constant [2 x i32] [i32 3, i32 4]");
        let body = format!(
            "%at = getelementptr i32, ptr addrspace(4) @{name}, i32 %id
            %r = load i32, ptr addrspace(4) %at
            store i32 %r, ptr addrspace(1) %p"
        );
        assert_eq!(exported(kernel(&body, &variable)), ["k", name][..symbols]);
    }
}

fn exported(module: Module) -> Vec<String> {
    let compiled = Context::default().compile(module, &options("gfx900", OptLevel::O2)).unwrap();
    compiled.assembly().unwrap().lines().filter_map(|line| line.strip_prefix("\t.globl ")).map(String::from).collect()
}

#[test]
fn vectors_of_addresses() {
    let body = "%rows = getelementptr [2 x i8], ptr addrspace(1) %at.b, <2 x i8> %a
        %cells = getelementptr i8, <2 x ptr addrspace(1)> %rows, i32 1
        %second = extractelement <2 x ptr addrspace(1)> %cells, i32 1
        %r = load i8, ptr addrspace(1) %second";
    check(["<2 x i8>", "i8"], body, "", [([0x0001, 0x4433_2211, 0], 0x22), ([0x0100, 0x4433_2211, 0], 0x44)]);
}
