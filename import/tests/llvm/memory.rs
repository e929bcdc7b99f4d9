//! Layout, variables, transfers and atomics.

use wavesmith_ir::{Atomic, AtomicOp, Flags, Global, GlobalKind, Op, Ordering, Scope};

use crate::refusals::refuses;
use crate::{instructions, kernel, read, run, run_on};

#[test]
fn sizes_and_alignments_are_llvms() {
    let layouts = [
        ("i1", 1, 1),
        ("half", 2, 2),
        ("i64", 8, 8),
        ("i96", 16, 8),
        ("i128", 16, 8),
        ("ptr addrspace(3)", 4, 4),
        ("<3 x i8>", 4, 4),
        ("<3 x float>", 16, 16),
        ("<5 x i32>", 32, 32),
        ("<16 x double>", 128, 128),
        ("<4 x i1>", 1, 1),
        ("[3 x <3 x i16>]", 24, 8),
        ("{ i8, i64, i16 }", 24, 8),
        ("<{ i8, i64 }>", 9, 1),
        ("{}", 0, 1),
    ];
    for (ty, size, align) in layouts {
        let body = format!(
            "store <2 x i32> <i32 ptrtoint (ptr addrspace(5) getelementptr ({ty}, ptr addrspace(5) null, i32 1) to i32),
               i32 ptrtoint (ptr addrspace(5) getelementptr ({{ i8, {ty} }}, ptr addrspace(5) null, i32 0, i32 1) to i32)>,
               ptr addrspace(1) %p"
        );
        assert_eq!(run(&body, "", &[0, 0]), [size, align], "{ty}");
    }
}

#[test]
fn indices_are_signed() {
    let body = "%back = load i8, ptr addrspace(1) %p
        %end = getelementptr i32, ptr addrspace(1) %p, i64 6
        %at = getelementptr { i32, [2 x i16] }, ptr addrspace(1) %end, i8 %back, i32 1, i8 -1
        store i16 7, ptr addrspace(1) %at";
    assert_eq!(run(body, "", &[0xfe, 0, 0, 0]), [0xfe, 0, 0x7_0000, 0]);
}

#[test]
fn variables_have_their_initial_values() {
    let rest = r#"@unused = global ptr @table
        @table = internal unnamed_addr addrspace(4) constant { i8, [2 x <3 x i16>], [3 x i8], float, [100 x i32] }
          { i8 -1, [2 x <3 x i16>] [<3 x i16> splat (i16 2), <3 x i16> zeroinitializer], [3 x i8] c"a\0A\\",
            float 1.0, [100 x i32] zeroinitializer }, section ".rodata", align 64, !note !{}"#;
    let module = read(&kernel("%x = load i8, ptr addrspace(4) @table", rest));
    let [table] = module.globals.as_slice() else { panic!("only the table is reached") };
    assert_eq!((table.size, table.align), (432, 64));
    assert_eq!(table.init, *b"\xff\0\0\0\0\0\0\0\x02\0\x02\0\x02\0\0\0\0\0\0\0\0\0\0\0a\n\\\0\0\0\x80\x3f");
}

#[test]
fn null_is_zero_unless_cast_from_the_generic_null() {
    let body = "store <2 x ptr addrspace(3)> <ptr addrspace(3) null, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))>, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[5, 5]), [0, u32::MAX]);
}

#[test]
fn a_byval_parameter_is_a_copy() {
    let rest = "define i32 @bump(ptr addrspace(5) byval(i32) %own) {
          %old = load i32, ptr addrspace(5) %own
          store i32 0, ptr addrspace(5) %own
          ret i32 %old
        }";
    let body = "%slot = alloca i32, i32 1, addrspace(5)
        store i32 21, ptr addrspace(5) %slot
        %seen = call i32 @bump(ptr addrspace(5) byval(i32) %slot)
        %kept = load i32, ptr addrspace(5) %slot
        %sum = add i32 %seen, %kept
        store i32 %sum, ptr addrspace(1) %p";
    assert_eq!(run(body, rest, &[0]), [42]);
}

/// Runs `call` on `%to`, `%from` and `LENGTH`, which is constant and then variable.
fn check_transfer(call: &str, to: usize, from: usize, reference: impl Fn(&mut [u8], usize)) {
    for length in [0, 1, 2, 3, 7, 16, 63, 64, 65, 255, 256, 257, 270, 400] {
        for (align, written) in
            [1, 2, 4].into_iter().flat_map(|align| [(align, length.to_string()), (align, "%n".into())])
        {
            let call = call.replace("LENGTH", &written).replace("PTR", &format!("ptr addrspace(1) align {align}"));
            let body = format!(
                "%n = load i64, ptr addrspace(1) %p
                 %byte = trunc i64 %n to i8
                 %to = getelementptr i8, ptr addrspace(1) %p, i32 {}
                 %from = getelementptr i8, ptr addrspace(1) %p, i32 {}
                 call void {call}",
                to + 8,
                from + 8
            );
            let mut expected: Vec<u8> =
                (length as u64).to_le_bytes().into_iter().chain((0..900).map(|n| (n % 251) as u8)).collect();
            let found = run_on(&read(&kernel(&body, "")), 1, expected.clone());
            reference(&mut expected[8..], length);
            assert_eq!(found, expected, "{call}");
        }
    }
}

#[test]
fn copies_moves_and_fills() {
    for (name, to, from) in [("memcpy", 0, 448), ("memmove", 4, 0), ("memmove", 0, 4)] {
        let call = format!("@llvm.{name}.p1.p1.i64(PTR %to, PTR %from, i64 LENGTH, i1 false)");
        check_transfer(&call, to, from, |bytes, length| bytes.copy_within(from..from + length, to));
    }
    check_transfer("@llvm.memset.p1.i64(PTR %to, i8 -86, i64 LENGTH, i1 true)", 4, 0, |bytes, length| {
        bytes[4..][..length].fill(0xaa)
    });
    check_transfer("@llvm.memset.p1.i64(PTR %to, i8 %byte, i64 LENGTH, i1 false)", 4, 0, |bytes, length| {
        bytes[4..][..length].fill(length as u8);
    });
}

#[test]
fn a_long_copy_crosses_address_spaces() {
    let body = "%slot = alloca [75 x i32], align 4, addrspace(5)
        call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) align 4 %slot, ptr addrspace(1) align 4 %p, i64 300, i1 false)
        %to = getelementptr i32, ptr addrspace(1) %p, i32 1
        call void @llvm.memmove.p1.p5.i32(ptr addrspace(1) align 4 %to, ptr addrspace(5) align 4 %slot, i32 300, i1 false)";
    let input: Vec<u32> = (100..176).collect();
    assert_eq!(run(body, "", &input)[1..], input[..75]);
}

#[test]
fn each_piece_of_an_access_has_its_own_alignment() {
    let body = "%x = load volatile { i16, i32, [2 x i64] }, ptr addrspace(1) %p, align 32, !amdgpu.noclobber !{}";
    let describe = |inst: &wavesmith_ir::Inst| match inst.op {
        Op::Load(access) if inst.flags == Flags::VOLATILE | Flags::UNWRITTEN => {
            (access.offset, access.align, access.count)
        }
        _ => panic!("{inst:?}"),
    };
    let pieces: Vec<_> = instructions(&read(&kernel(body, ""))).iter().map(describe).collect();
    assert_eq!(pieces, [(0, 32, 1), (4, 4, 1), (8, 8, 2)]);
}

#[test]
fn atomics_give_the_old_value() {
    let minus = |value: i32| value as u32;
    let cases = [
        ("xchg", 6, 6),
        ("add", 6, 11),
        ("sub", 6, minus(-1)),
        ("and", 6, 4),
        ("or", 6, 7),
        ("xor", 6, 3),
        ("min", -6, minus(-6)),
        ("max", -6, 5),
        ("umin", -6, 5),
        ("umax", -6, minus(-6)),
        ("uinc_wrap", 5, 0),
        ("udec_wrap", 3, 3),
    ];
    let keep = "%q = getelementptr i32, ptr addrspace(1) %p, i32 1\n";
    for (name, operand, new) in cases {
        let body = format!(
            "{keep}%old = atomicrmw {name} ptr addrspace(1) %p, i32 {operand} monotonic\nstore i32 %old, ptr addrspace(1) %q"
        );
        assert_eq!(run(&body, "", &[5, 0]), [new, 5], "{name}");
    }
    let body = format!(
        "{keep}%old = atomicrmw fsub ptr addrspace(1) %p, float 1.5 seq_cst\nstore atomic float %old, ptr addrspace(1) %q release, align 4"
    );
    assert_eq!(run(&body, "", &[2.0_f32.to_bits(), 0]), [0.5, 2.0].map(f32::to_bits));
    let body = format!(
        "{keep}%r = cmpxchg weak ptr addrspace(1) %p, i32 5, i32 9 monotonic monotonic\nstore {{ i32, i1 }} %r, ptr addrspace(1) %q"
    );
    assert_eq!(run(&body, "", &[5, 0, 0]), [9, 5, 1]);
    assert_eq!(run(&body, "", &[4, 0, 0]), [4, 4, 0]);
}

#[test]
fn scopes_and_orderings_never_weaken() {
    let body = r#"fence syncscope("workgroup-one-as") acquire, !mmra !{}
        fence syncscope("singlethread") release
        fence seq_cst
        %x = load atomic i32, ptr addrspace(1) %p syncscope("one-as") unordered, align 4
        %y = cmpxchg ptr addrspace(1) %p, i32 0, i32 1 syncscope("agent") release acquire"#;
    let ops: Vec<_> = instructions(&read(&kernel(body, ""))).iter().map(|inst| inst.op).collect();
    let expected = [
        Op::Fence(Ordering::Acquire, Scope::Workgroup),
        Op::Fence(Ordering::Release, Scope::Wave),
        Op::Fence(Ordering::SeqCst, Scope::System),
        Op::Atomic(Atomic { op: AtomicOp::Load, ordering: Ordering::Relaxed, scope: Scope::System }),
        Op::Atomic(Atomic { op: AtomicOp::CompareSwap, ordering: Ordering::AcqRel, scope: Scope::Device }),
    ];
    assert_eq!(ops[..5], expected);
}

#[test]
fn a_fence_for_one_thread_makes_no_lanes_meet() {
    let opencl = "call void @_Z22atomic_work_item_fencej12memory_order12memory_scope(i32 1, i32 5, i32 0)";
    let declaration = "declare void @_Z22atomic_work_item_fencej12memory_order12memory_scope(i32, i32, i32)";
    for body in [r#"fence syncscope("singlethread") seq_cst"#, opencl] {
        let ops: Vec<_> = instructions(&read(&kernel(body, declaration))).iter().map(|inst| inst.op).collect();
        assert_eq!(ops, [Op::Fence(Ordering::Release, Scope::Wave)]);
    }
}

#[test]
fn a_barrier_orders_memory_without_fences() {
    let module = read(&kernel("call void @llvm.amdgcn.s.barrier()", ""));
    let [release, acquire] = [Ordering::Release, Ordering::Acquire].map(|it| Op::Fence(it, Scope::Workgroup));
    assert_eq!(instructions(&module).iter().map(|inst| inst.op).collect::<Vec<_>>(), [release, Op::Barrier, acquire]);
}

/// The variable `@v`, which the definition puts in `space`.
fn variable(space: u32, definition: &str) -> Global {
    read(&kernel(&format!("%x = load i8, ptr addrspace({space}) @v"), definition)).globals.swap_remove(0)
}

#[test]
fn a_variable_without_an_alignment_has_the_one_that_llvm_prefers() {
    let align = |rest| variable(3, &format!("@v = internal addrspace(3) global {rest}")).align;
    assert_eq!(
        ["[64 x float] undef", "{ i32, i32 } undef", "i16 undef", "[64 x float] undef, align 4"].map(align),
        [16, 8, 2, 4]
    );
}

#[test]
fn a_shared_variable_without_a_size_is_dynamic() {
    assert_eq!(variable(3, "@v = internal addrspace(3) global [0 x i8] undef").kind, GlobalKind::Dynamic);
}

#[test]
fn the_host_may_set_an_exported_variable() {
    let kind = |words| variable(1, &format!("@v = {words} i8 1")).kind;
    assert_eq!(kind("protected addrspace(1) global"), GlobalKind::Public);
    assert_eq!(kind("internal addrspace(1) global"), GlobalKind::Internal);
    assert_eq!(kind("addrspace(1) constant"), GlobalKind::Internal);
}

#[test]
fn for_nvidia_zeros_in_shared_memory_stand_for_no_value() {
    let with = |value| format!("target triple = \"nvptx64-nvidia-cuda\"\n@v = addrspace(3) global [1 x i8] {value}");
    assert_eq!(variable(3, &with("zeroinitializer")).init, b"");
    refuses(&kernel("%x = load i8, ptr addrspace(3) @v", &with("[i8 ^1]")), "initial value for shared memory");
}

#[test]
fn masked_accesses_touch_only_their_lanes() {
    for (attribute, argument) in [("align 4", ""), ("", "i32 4,")] {
        let body = format!(
            "%v = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) {attribute} %p, {argument}
               <4 x i1> <i1 1, i1 1, i1 1, i1 0>, <4 x i32> splat (i32 9))
             %odd = trunc <4 x i32> %v to <4 x i1>
             %at = getelementptr i32, ptr addrspace(1) %p, <4 x i32> <i32 2, i32 77, i32 0, i32 0>
             %w = call <4 x i32> @llvm.masked.gather.v4i32.v4p1(<4 x ptr addrspace(1)> {attribute} %at, {argument}
               <4 x i1> %odd, <4 x i32> splat (i32 8))
             call void @llvm.masked.store.v4i32.p1(<4 x i32> %w, ptr addrspace(1) {attribute} %p, {argument}
               <4 x i1> <i1 0, i1 1, i1 1, i1 0>)
             call void @llvm.masked.scatter.v4i32.v4p1(<4 x i32> %v, <4 x ptr addrspace(1)> {attribute} %at, {argument}
               <4 x i1> <i1 0, i1 0, i1 1, i1 1>)"
        );
        assert_eq!(run(&body, "", &[1, 2, 3]), [9, 8, 1]);
    }
}

#[test]
fn a_buffer_s_atomic_is_for_the_device_unless_it_asks_for_more() {
    for (options, scope) in [(0, Scope::Device), (16, Scope::System)] {
        let call = "call i32 @llvm.amdgcn.raw.buffer.atomic.or.i32(i32 1, <4 x i32> zeroinitializer, i32 0, i32 0";
        let expected = Op::Atomic(Atomic { op: AtomicOp::Or, ordering: Ordering::Relaxed, scope });
        let module = read(&kernel(&format!("{call}, i32 {options})"), ""));
        assert!(instructions(&module).iter().any(|inst| inst.op == expected));
    }
}

#[test]
fn the_lanes_of_a_vector_have_no_padding_between_them() {
    let body = "%m = alloca <4 x i24>, addrspace(5)
        store <4 x i24> <i24 1, i24 2, i24 3, i24 4>, ptr addrspace(5) %m
        %lane = getelementptr <4 x i24>, ptr addrspace(5) %m, i32 0, i32 INDEX
        %narrow = load i24, ptr addrspace(5) %lane, align 1
        %word = zext i24 %narrow to i32
        store i32 %word, ptr addrspace(1) %p";
    let index = "%index = load i32, ptr addrspace(1) %p";
    assert_eq!(["1", "%index"].map(|it| run(&format!("{index}\n{}", body.replace("INDEX", it)), "", &[2])[0]), [2, 3]);
}

/// Older versions of LLVM allow that.
#[test]
fn a_narrow_mask_clears_the_high_bits_of_a_pointer() {
    let body = "%given = load ptr addrspace(1), ptr addrspace(1) %p
        %masked = call ptr addrspace(1) @llvm.ptrmask.p1.i32(ptr addrspace(1) %given, i32 -16)
        store ptr addrspace(1) %masked, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[0x3456_789f, 0x12]), [0x3456_7890, 0]);
}
