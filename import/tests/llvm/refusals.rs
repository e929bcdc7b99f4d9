//! What is refused, with which words, and where.

use wavesmith_import::{ErrorKind, llvm};

use crate::kernel;

/// The `^` in `text` marks the place that the error must have.
#[track_caller]
pub fn refuses(text: &str, words: &str) {
    let Err(error) = llvm::read(&text.replace('^', "")) else { panic!("accepted: {text}") };
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!(Some(error.pos().0 as usize), text.find('^'), "{error}");
}

#[track_caller]
fn refuses_body(body: &str, words: &str) {
    refuses(&kernel(body, ""), words);
}

#[test]
fn unsupported_types() {
    refuses_body("%x = load ^ptr addrspace(7), ptr addrspace(1) %p", "address space 7 is not supported");
    refuses_body("%x = load ^i2048, ptr addrspace(1) %p", "more than 1024 bits in an integer");
    refuses_body("^%x = load <2 x i4>, ptr addrspace(1) %p", "`<2 x i4>` in memory");
    refuses_body("^%x = bitcast i8 0 to <2 x i4>", "`<2 x i4>` in memory, an aggregate or a bitcast");
    refuses_body("%x = load ^<vscale x 2 x i32>, ptr addrspace(1) %p", "scalable");
    refuses_body("%x = load <2 x ^fp128>, ptr addrspace(1) %p", "`fp128` is not supported");
}

#[test]
fn unsupported_instructions() {
    refuses_body("%x = ^va_arg ptr null, i32", "`va_arg` is not supported");
    refuses_body(r#"call void ^asm "s_nop 0", ""()"#, "inline assembly");
    refuses_body(r#"%x = call i32 ^asm "", "=v"()"#, "inline assembly");
    refuses_body("call void ^%p()", "indirect call");
    refuses_body("%x = call i64 ^@llvm.readcyclecounter()", "`@llvm.readcyclecounter` is not supported");
    refuses_body("^%x = call double @llvm.amdgcn.sin.f64(double 1.0)", "`llvm.amdgcn.sin`");
    refuses_body("call void ^@llvm.nvvm.barrier0()", "another vendor");
    refuses_body("%x = call i32 (ptr, ...) ^@printf(ptr null, i32 1)", "variable number of arguments, to `@printf`");
    refuses_body("^%x = atomicrmw add ptr addrspace(1) %p, i64 1 seq_cst, align 4", "unaligned");
    refuses_body("^%x = atomicrmw add ptr addrspace(1) %p, i128 1 seq_cst", "atomic access to `i128`");
    refuses_body("^%x = addrspacecast ptr addrspace(1) %p to ptr addrspace(3)", "not supported");
    refuses_body("%n = load i32, ptr addrspace(1) %p\n^%x = alloca i32, i32 %n, addrspace(5)", "not constant");
    refuses_body("br label %a\na:\n^%x = alloca i32, addrspace(5)\nbr label %a\nb:", "in a loop");
    refuses_body("a:\nbr label %b\nb:\n^%x = phi i128 [ udiv (i128 5, i128 2), %a ]", "takes a loop");
}

#[test]
fn unsupported_modules() {
    refuses(r#"target triple = ^"nvptx-nvidia-cuda""#, "nvptx-nvidia-cuda");
    refuses(r#"target triple = ^"amdgcn-mesa-mesa3d""#, "amdgcn-mesa-mesa3d");
    refuses(r#"^module asm "s_nop 0""#, "inline assembly");
    refuses(r#"target datalayout = ^"e-p:32:32-p1:64:64-p2:64:64""#, "a data layout with `p:32:32`");
    let with_variable = |space, definition| kernel(&format!("%x = load i8, ptr addrspace({space}) @v"), definition);
    refuses(&with_variable(1, "^@v = external addrspace(1) global [0 x i8]"), "external variable `@v`");
    refuses(&with_variable(3, "@v = addrspace(3) global i8 ^0"), "initial value for shared memory");
    let with_attribute =
        |attribute, body| format!("define amdgpu_kernel void @k() {attribute} {{\n{body}\nret void\n}}");
    refuses(&with_attribute(r#"^"amdgpu-ieee"="false""#, ""), "amdgpu-ieee");
    refuses(&with_attribute(r#"^"amdgpu-flat-work-group-size"="1,2048""#, ""), "up to 1024");
    refuses(&with_attribute("^#3", ""), "`#3` is not defined");
    for text in ["", "; nothing", "define internal void @f() { ret void }"] {
        assert_eq!(*llvm::read(text).unwrap_err().kind(), ErrorKind::NoKernel);
    }
}

#[test]
fn mistakes() {
    refuses_body("%x = add i32 ^%y, 1", "`%y` is not defined");
    refuses_body("br label ^%nowhere\nnext:", "`%nowhere` is not defined");
    refuses_body("%x = add i32 1, 1\n^%x = add i32 1, 1", "`%x` is defined twice");
    refuses_body("%x = add i32 ^%p, 1", "expected the type `i32`, found `ptr addrspace(1)`");
    refuses_body("^%x = fadd i32 1, 1", "expected a float, found `i32`");
    refuses_body("%x = add i8 1, ^256", "at most 8 bits");
    refuses_body("%x = add i12 1, ^4096", "at most 12 bits");
    refuses_body("%x = fadd float 1.0, ^0.1", "holds exactly");
    refuses_body("%x = add i32 1 ^2", "expected `,`, found `2`");
    refuses_body("%x = ^→", "found `→`");
    refuses_body("^%x = zext i32 1 to i8", "cannot turn `i32` into `i8`");
    refuses_body("^%x = extractvalue { i32 } zeroinitializer, 1", "has no member 1");
    refuses_body("^%x = store i32 0, ptr addrspace(1) %p", "no result");
    refuses_body("store i32 0, ptr addrspace(1) %p, align ^3", "a power of two");
    refuses_body("^%x = call i32 @llvm.umin.i32(i32 1)", "wrong number of arguments");
    refuses_body("^%x = bitcast i32 %x to i32", "in terms of itself");
    refuses_body("%x = add i32 1, 1\n^next:", "to end the block");
    refuses_body("entry:\n^br label %entry\nnext:", "entry block");
    refuses_body("a:\nbr label %b\nb:\n^%x = phi i32 [ 0, %b ]", "one value for each block");
    refuses_body("a:\nbr label %b\nb:\n^%x = phi i32 [ 0, %a ], [ 1, %a ]", "one value for each block");
    refuses_body("^switch i8 0, label %a [ i8 -1, label %a i8 255, label %a ]\na:", "two cases for -1");
    refuses(&kernel("call void ^@f(i32 0)", "define void @f(float %x) { ret void }"), "types in this call differ");
    refuses(&kernel("", "define void ^@k() { ret void }"), "`@k` is defined twice");
    refuses("define amdgpu_kernel void @k() ^{\n  ret void ; }", "never ends");
}

#[test]
fn a_copy_of_another_modules_variable_serves_only_if_it_is_constant() {
    let body = "%x = load i32, ptr @v\nstore i32 %x, ptr addrspace(1) %p";
    assert_eq!(crate::run(body, "@v = available_externally constant i32 5", &[0]), [5]);
    refuses(&kernel(body, "^@v = available_externally global i32 5"), "the external variable `@v`");
}

#[test]
fn printf_is_named_in_each_of_its_disguises() {
    for name in ["vprintf", "__printf_alloc", "__ockl_printf_begin"] {
        let body = format!("define amdgpu_kernel void @k() {{\n%x = call i32 ^@{name}(i64 0)\nret void\n}}");
        refuses(&format!("declare i32 @{name}(i64)\n{body}"), "`printf` is not supported");
    }
}
