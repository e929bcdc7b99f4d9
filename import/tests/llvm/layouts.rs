//! NVIDIA's data layouts, and where its kernels' arguments lie.

use wavesmith_exec::{Argument, Launch, interp};
use wavesmith_ir::ArgumentKind;

use crate::nvptx::{TRIPLE, assert_gives, header, kernel};
use crate::read;
use crate::refusals::refuses;

const SHORT: &str = r#"target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-i64:64-i128:128-n16:32:64"
    @s = addrspace(3) global [4 x i32] undef
    @c = addrspace(4) constant [2 x i32] [i32 11, i32 12]"#;

#[test]
fn sizes_follow_the_layout() {
    let size_is = |ty: &str, layout: &str, size: u32| {
        let body = format!("%end = getelementptr {ty}, ptr null, i32 1\n%r = ptrtoint ptr %end to i32");
        assert_gives(&body, layout, 1, |_| size);
    };
    let pointers = "{ i8, ptr addrspace(3), ptr addrspace(5) }";
    size_is(pointers, SHORT, 12);
    size_is(pointers, r#"target datalayout = "e-p3:32:32""#, 16);
    size_is(pointers, r#"target datalayout = "e-p3:64:32:64-p6:32:32""#, 24);
    size_is("{ i8, i256 }", SHORT, 48);
    size_is("{ i8, i256 }", r#"target datalayout = "e-i128:128-i256:256""#, 64);
}

#[test]
fn a_short_pointer_is_one_word() {
    let body = "%pair = alloca [2 x i32]
        store [2 x i32] [i32 0, i32 2], ptr %pair
        %third = getelementptr i32, ptr addrspace(3) @s, i32 2
        store ptr addrspace(3) %third, ptr %pair
        %words = load [2 x i32], ptr %pair
        %word = extractvalue [2 x i32] %words, 0
        %neighbour = extractvalue [2 x i32] %words, 1
        %back = inttoptr i32 %word to ptr addrspace(3)
        store i32 40, ptr addrspace(3) %back
        %generic = addrspacecast ptr addrspace(3) %third to ptr
        %stored = load i32, ptr %generic
        %wide = ptrtoint ptr addrspace(3) %third to i64
        %top = lshr i64 %wide, 32
        %zero = trunc i64 %top to i32
        %sum = add i32 %stored, %neighbour
        %r = add i32 %sum, %zero";
    assert_gives(body, SHORT, 1, |_| 42);
}

#[test]
fn an_absent_shared_argument_is_null() {
    let module = read(&format!(
        "{SHORT}
        define ptx_kernel void @k(ptr %p, ptr addrspace(3) %absent) {{
          %is_null = icmp eq ptr addrspace(3) %absent, null
          store i1 %is_null, ptr %p
          ret void
        }}"
    ));
    let mut arguments = [Argument::Buffer(vec![7]), Argument::Null];
    interp::run(&module, None, &Launch::linear(1, 1), &mut arguments).unwrap();
    assert!(arguments[0] == Argument::Buffer(vec![1]));
}

#[test]
fn a_short_constant_pointer_serves_until_its_size_shows() {
    let body = "%end = getelementptr i32, ptr addrspace(4) @c, i32 2
        %last = getelementptr i32, ptr addrspace(4) %end, i64 4294967295
        %r = load i32, ptr addrspace(4) %last";
    assert_gives(body, SHORT, 1, |_| 12);

    let words = "a 32-bit pointer to constant memory";
    for statement in [
        "^store ptr addrspace(4) @c, ptr %p",
        "^%x = load <2 x ptr addrspace(4)>, ptr %p",
        "^%x = atomicrmw xchg ptr %p, ptr addrspace(4) @c monotonic",
        "^%x = getelementptr ptr addrspace(4), ptr %p, i32 1",
        "%x = alloca ^{ ptr addrspace(4), i32 }",
        "^%x = ptrtoint ptr addrspace(4) @c to i64",
        "^%x = inttoptr i32 %id to ptr addrspace(4)",
    ] {
        refuses(&kernel(statement, SHORT), words);
    }
    refuses(&kernel("%r = load i32, ptr @v", &format!("{SHORT}\n^@v = global ptr addrspace(4) @c")), words);
    refuses(&format!("{SHORT}\ndefine ptx_kernel void @k(^ptr addrspace(4) %c) {{ ret void }}"), words);
    refuses(&format!(r#"{TRIPLE}target datalayout = ^"e-p1:32:32""#), "a data layout with `p1:32:32`");
}

#[test]
fn alignstack_places_an_argument() {
    let kinds = |parameters: &str, rest: &str| {
        let kernel = header(&format!("{TRIPLE}define ptx_kernel void @k({parameters}) {{ ret void }}\n{rest}"));
        kernel.arguments.iter().map(|argument| argument.kind).collect::<Vec<_>>()
    };
    let bytes = |align| ArgumentKind::Bytes { size: 8, align };
    let expected = [ArgumentKind::Scalar, bytes(16), bytes(32)];
    assert_eq!(
        kinds("i32 alignstack(16), ptr byval([2 x i32]) alignstack(16), [2 x i32] alignstack(32)", ""),
        expected
    );
    let annotations = "!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !\"align\", i32 131088, !\"align\", i32 196640}";
    assert_eq!(kinds("i32, ptr byval([2 x i32]), [2 x i32]", annotations), expected);
    refuses("define ptx_kernel void @k(^<2 x i32> alignstack(4) %v) { ret void }", "an `alignstack` below");
}
