//! Modules for `nvptx64`.

use wavesmith_ir::{ArgumentKind, Flags, Kernel, Op};

use crate::refusals::refuses;
use crate::{bytes, instructions, read, run_on, words};

pub const TRIPLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";

/// A kernel that stores `%r`, a word, in its work-item's place. `%id` is that work-item's number.
pub fn kernel(body: &str, rest: &str) -> String {
    format!(
        "{TRIPLE}define ptx_kernel void @k(ptr %p) {{
          %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          {body}
          %out = getelementptr i32, ptr %p, i32 %id
          store i32 %r, ptr %out
          ret void
        }}
        {rest}"
    )
}

#[track_caller]
pub fn assert_gives(body: &str, rest: &str, work_items: u32, expected: impl Fn(u32) -> u32) {
    let found = words(&run_on(&read(&kernel(body, rest)), work_items, bytes(&vec![7; work_items as usize])));
    assert_eq!(found, (0..work_items).map(expected).collect::<Vec<_>>(), "{body}");
}

#[track_caller]
pub fn assert_word(call: &str, expected: u32) {
    assert_gives(&format!("%r = call i32 {call}"), "", 1, |_| expected);
}

#[track_caller]
fn assert_float(call: &str, operands: &[f32], expected: f32) {
    let literal = |operand: &f32| format!("float {:#018X}", f64::from(*operand).to_bits());
    let operands: Vec<_> = operands.iter().map(literal).collect();
    let body = format!("%f = call float {call}({})\n%r = bitcast float %f to i32", operands.join(", "));
    assert_gives(&body, "", 1, |_| expected.to_bits());
}

pub fn header(text: &str) -> Kernel {
    read(text).functions.remove(0).kernel.unwrap()
}

#[test]
fn kernels_and_their_bounds() {
    let marked = |attributes| header(&format!("{TRIPLE}define ptx_kernel void @k() {attributes} {{ ret void }}"));
    let bounds = |kernel: Kernel| (kernel.group_size, kernel.max_group_size, kernel.whole_groups, kernel.wave_size);
    assert_eq!(bounds(marked("")), (None, 1024, true, None));
    assert_eq!(bounds(marked(r#""nvvm.maxntid"="32,4""#)), (None, 128, true, None));
    assert_eq!(bounds(marked(r#""nvvm.reqntid"="8,2""#)), (Some([8, 2, 1]), 16, true, None));

    let module = read(&format!(
        r#"{TRIPLE}define void @a() {{ ret void }}
        define void @helper() {{ ret void }}
        define spir_kernel void @b() {{ ret void }}
        !nvvm.annotations = !{{!0, !1, !2}}
        !0 = !{{ptr @b, !"reqntidx", i32 4, !"grid_constant", !{{i32 1}}, !"reqntidz", i32 2}}
        !1 = !{{ptr @a, !"maxntidx", i32 256, !"kernel", i32 1}}
        !2 = !{{null, !"align", i32 8}}"#
    ));
    let kernels: Vec<_> = module.functions.into_iter().map(|it| (it.name, bounds(it.kernel.unwrap()))).collect();
    assert_eq!(kernels, [("a".into(), (None, 256, true, None)), ("b".into(), (Some([4, 1, 2]), 8, true, None))]);
}

#[test]
fn parameters() {
    let parameters = "ptr noalias %a, ptr addrspace(3) align 8 %b, ptr byval({ i8, ptr addrspace(3), i128 }) %c";
    let kernel = header(&format!("{TRIPLE}define ptx_kernel void @k({parameters}) {{ ret void }}"));
    let kinds: Vec<_> = kernel.arguments.iter().map(|argument| argument.kind).collect();
    let by_value = ArgumentKind::Bytes { size: 32, align: 16 };
    assert_eq!(kinds, [ArgumentKind::Buffer { no_alias: true }, ArgumentKind::Shared { align: 8 }, by_value]);
}

#[test]
fn only_kernels_that_reach_lanes_need_a_wave_size() {
    let sizes = |convention: &str, attributes: &str, call: &str| {
        let module = read(&format!(
            "define {convention} void @a() {attributes} {{\ncall void @outer()\nret void\n}}
            define {convention} void @b() {attributes} {{ ret void }}
            define void @outer() {{\ncall void @inner()\nret void\n}}
            define void @inner() {{\n%x = call {call}\nret void\n}}"
        ));
        [0, 1].map(|index| module.functions[index].kernel.as_ref().unwrap().wave_size)
    };
    assert_eq!(sizes("ptx_kernel", "", "i32 @llvm.nvvm.read.ptx.sreg.laneid()"), [Some(32), None]);
    assert_eq!(sizes("amdgpu_kernel", "", "i64 @llvm.amdgcn.ballot.i64(i1 true)"), [Some(64), None]);
    let narrow = r#""target-features"="+dpp,+wavefrontsize32""#;
    assert_eq!(sizes("amdgpu_kernel", narrow, "i32 @llvm.amdgcn.ballot.i32(i1 true)"), [Some(32), None]);
    assert_eq!(sizes("amdgpu_kernel", "", "i32 @llvm.amdgcn.readfirstlane.i32(i32 1)"), [None, None]);
}

#[test]
fn shared_pointers_have_64_bits_and_a_null_of_zero() {
    let body = "%pair = alloca [2 x ptr addrspace(3)]
        call void @llvm.memset.p0.i64(ptr %pair, i8 0, i64 16, i1 false)
        %second = getelementptr i8, ptr %pair, i64 8
        store ptr addrspace(3) @s, ptr %second
        %first = load ptr addrspace(3), ptr %pair
        %is_null = icmp eq ptr addrspace(3) %first, null
        %again = getelementptr ptr addrspace(3), ptr %pair, i64 1
        %s = load ptr addrspace(3), ptr %again
        %word = ptrtoint ptr addrspace(3) %s to i32
        %back = inttoptr i32 %word to ptr addrspace(3)
        store i32 40, ptr addrspace(3) %back
        %stored = load i32, ptr addrspacecast (ptr addrspace(3) @s to ptr)
        %r = select i1 %is_null, i32 %stored, i32 0";
    assert_gives(body, "@s = addrspace(3) global i32 undef", 1, |_| 40);
}

#[test]
fn shuffles() {
    let shuffle = |mode: &str, operand: u32, bounds: u32, expected: fn(u32) -> u32| {
        let body =
            format!("%r = call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 %id, i32 {operand}, i32 {bounds})");
        assert_gives(&body, "", 64, expected);
    };
    shuffle("idx", 37, 31, |id| id / 32 * 32 + 5);
    shuffle("idx", 11, 0x181f, |id| id / 8 * 8 + 3);
    shuffle("up", 3, 0, |id| if id % 32 < 3 { id } else { id - 3 });
    shuffle("up", 3, 0x1800, |id| if id % 8 < 3 { id } else { id - 3 });
    shuffle("down", 5, 31, |id| if id % 32 > 26 { id } else { id + 5 });
    shuffle("down", 5, 0x101f, |id| if id % 16 > 10 { id } else { id + 5 });
    shuffle("bfly", 9, 31, |id| id ^ 9);
    let body = "%pair = call { i32, i1 } @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 %id, i32 2, i32 31)
        %is_in_bounds = extractvalue { i32, i1 } %pair, 1
        %r = zext i1 %is_in_bounds to i32";
    assert_gives(body, "", 64, |id| u32::from(id % 32 < 30));
}

#[test]
fn votes_and_lane_masks() {
    let vote = |name: &str, expected: [u32; 3]| {
        let call = format!("call i1 @llvm.nvvm.vote.{name}.sync(i32 -1, i1 %c)");
        let body = format!("%c = icmp ult i32 %id, 40\n%v = {call}\n%r = zext i1 %v to i32");
        assert_gives(&body, "", 96, |id| expected[id as usize / 32]);
    };
    vote("all", [1, 0, 0]);
    vote("any", [1, 1, 0]);
    vote("uni", [1, 0, 1]);
    let ballot = "%c = icmp ult i32 %id, 40\n%r = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)";
    assert_gives(ballot, "", 64, |id| if id < 32 { u32::MAX } else { 0xff });
    assert_gives("%r = call i32 @llvm.nvvm.activemask()", "", 35, |id| if id < 32 { u32::MAX } else { 7 });
    let mask = |name: &str, holds: fn(&u32, &u32) -> bool| {
        let expected = |id| (0..32).filter(|lane| holds(lane, &(id % 32))).map(|lane| 1 << lane).sum();
        assert_gives(&format!("%r = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.{name}()"), "", 64, expected);
    };
    mask("eq", u32::eq);
    mask("lt", u32::lt);
    mask("le", u32::le);
    mask("gt", u32::gt);
    mask("ge", u32::ge);
}

#[test]
fn barriers_that_count() {
    let body = "%low = and i32 %id, 3
        %count = call i32 @llvm.nvvm.barrier0.popc(i32 %low)
        %is_last = icmp eq i32 %id, 99
        %any = call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 %is_last)
        %all = call i32 @llvm.nvvm.barrier0.and(i32 %id)
        %sum = add i32 %count, %all
        %r = select i1 %any, i32 %sum, i32 0";
    assert_gives(body, "", 100, |_| 75);
}

#[test]
fn atomics_and_read_only_loads() {
    let body = r#"%old = call i32 @llvm.nvvm.atomic.load.inc.32.p0(ptr %p, i32 7)
        %zero = call i32 @llvm.nvvm.atomic.cas.gen.i.cta.i32.p0(ptr %p, i32 0, i32 5)
        fence syncscope("block") acq_rel
        %five = atomicrmw add ptr %p, i32 %zero syncscope("device") monotonic
        %r = mul i32 %old, %five"#;
    assert_gives(body, "", 1, |_| 35);
    let module = read(&kernel("%r = call i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr %p, i32 4)", ""));
    let load = instructions(&module).into_iter().find(|inst| matches!(inst.op, Op::Load(_))).unwrap();
    assert!(load.flags.contains(Flags::READ_ONLY));
}

#[test]
fn reflection() {
    let ask = |question: &str, rest: &str, answer| {
        let string = format!("@q = constant [{} x i8] c\"{question}\\00\"\n{rest}", question.len() + 1);
        let text = kernel("%r = call i32 @__nvvm_reflect(ptr @q)", &string);
        let text = text.replace("(ptr %p)", r#"(ptr %p) "target-cpu"="sm_90a""#);
        assert_eq!(words(&run_on(&read(&text), 1, bytes(&[7]))), [answer]);
    };
    ask("__CUDA_ARCH", "", 900);
    ask("__CUDA_FTZ", "", 0);
    ask("__CUDA_FTZ", "!llvm.module.flags = !{!0}\n!0 = !{i32 4, !\"nvvm-reflect-ftz\", i32 1}", 1);
    ask("other", "", 0);
}

#[test]
fn roundings_and_flushing() {
    let (tiny, third) = (f32::from_bits(1), 1.0f32 / 3.0);
    assert_float("@llvm.nvvm.add.rp.f", &[1.0, tiny], 1f32.next_up());
    assert_float("@llvm.nvvm.add.rp.ftz.f", &[1.0, tiny], 1.0);
    assert_float("@llvm.nvvm.mul.rm.f", &[0.0, 2.0], 0.0);
    assert_float("@llvm.nvvm.mul.rz.f", &[-0.0, 2.0], -0.0);
    assert_float("@llvm.nvvm.mul.rn.ftz.f", &[-f32::MIN_POSITIVE, 0.5], -0.0);
    assert_float("@llvm.nvvm.div.rz.f", &[1.0, 3.0], third.next_down());
    assert_float("@llvm.nvvm.rcp.rm.f", &[-3.0], -third);
    assert_float("@llvm.nvvm.sqrt.rp.f", &[2.0], 2f32.sqrt().next_up());
    assert_float("@llvm.nvvm.saturate.f", &[f32::NAN], 0.0);
    assert_float("@llvm.nvvm.round.f", &[2.5], 2.0);
    assert_float("@llvm.nvvm.div.approx.f", &[3.0 * tiny, tiny], 3.0);
    assert_float("@llvm.nvvm.lg2.approx.f", &[tiny], -149.0);
    assert_float("@llvm.nvvm.ex2.approx.f", &[-149.0], tiny);
    assert_float("@llvm.nvvm.rsqrt.approx.f", &[2.0 * tiny], 2f32.powi(74));
    assert_float(r#"asm "sub.rz.f32 $0, $1, $2;", "=f,f,f""#, &[1.0, tiny], 1f32.next_down());
    assert_word("@llvm.nvvm.f2i.rm(float -1.5)", -2i32 as u32);
    assert_word("@llvm.nvvm.f2ui.rn(float 2.5)", 2);
    assert_word("@llvm.nvvm.f2i.rz(float 0x7FF8000000000000)", 0);
    assert_word("@llvm.nvvm.d2i.rz(double 0x7FF8000000000000)", 1 << 31);
}

#[test]
fn a_full_mask_means_only_the_lanes_that_run() {
    let all = "%pair = call { i32, i1 } @llvm.nvvm.match.all.sync.i32p(i32 -1, i32 0)";
    assert_gives(&format!("{all}\n%r = extractvalue {{ i32, i1 }} %pair, 0"), "", 5, |_| 0b11111);
    assert_gives("%r = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 0)", "", 5, |_| 0b11111);
    assert_gives("%r = call i32 @llvm.nvvm.redux.sync.add(i32 %id, i32 -1)", "", 5, |_| 10);
}

#[test]
fn integers_and_carries() {
    assert_word(&format!("@llvm.nvvm.prmt(i32 {}, i32 {}, i32 {})", 0x3322_8100, 0x7766_5544, 0x9721), 0xff77_2281);
    assert_word("@llvm.nvvm.sad.i(i32 -3, i32 4, i32 100)", 107);
    assert_word("@llvm.nvvm.mul24.i(i32 33554431, i32 5)", -5i32 as u32);
    assert_word("@llvm.nvvm.d2i.hi(double 1.0)", 0x3ff0_0000);
    assert_word(r#"asm "bfind.shiftamt.u32 $0, $1;", "=r,r"(i32 256)"#, 23);
    let chain = r#""{\0A.reg .u32 a, b, c, d;\0Amov.b64 {a,b}, $1;\0Amad.lo.cc.u32 c, a, b, $2;\0Amadc.hi.u32 $0, a, b, 0;\0A}""#;
    assert_word(&format!(r#"asm {chain}, "=r,l,r"(i64 -1, i32 -1)"#), u32::MAX);
    assert_word(r#"asm "sub.cc.u32 $0, 1, $1; subc.u32 $0, 10, 3;", "=r,r"(i32 2)"#, 6);
}

#[test]
fn libdevice_shifts_and_converts_as_ptx_does() {
    let function = "define i32 @__nv_f(i32 %n) {
        %left = shl i32 5, %n
        %right = ashr i32 -2, %n
        %large = fptoui float 0x7FF0000000000000 to i32
        %both = and i32 %right, %large
        %r = add i32 %left, %both
        ret i32 %r
    }";
    let expected = |id| 5u32.unbounded_shl(id).wrapping_add((-2i32).unbounded_shr(id) as u32);
    assert_gives("%r = call i32 @__nv_f(i32 %id)", function, 40, expected);
}

#[test]
fn refusals() {
    let refuses_body = |body, words| refuses(&kernel(body, ""), words);
    refuses_body(
        "^%r = call double @llvm.nvvm.fma.rz.d(double 1.0, double 1.0, double 1.0)",
        "toward zero on `double`",
    );
    refuses_body("%r = call i32 ^@llvm.nvvm.read.ptx.sreg.smid()", "sreg.smid` is not supported");
    refuses_body("%r = call i32 ^@llvm.nvvm.prmt.f4e(i32 1, i32 2, i32 3)", "prmt.f4e` is not supported");
    refuses_body(r#"%r = call i32 ^asm "mov.u32 $0, %smid;", "=r"()"#, "the inline PTX `mov.u32 $0, %smid`");
    refuses_body(r#"%r = call i32 ^asm "add.u32 $0, $0, 1;", "=r,0"(i32 1)"#, "tied operands");
    refuses_body(r#"call void ^asm sideeffect "", "~{memory}"()"#, "clobbers");
    refuses_body("^%r = call i32 @__nvvm_reflect(ptr %p)", "a constant string");
    refuses_body("%r = call i32 ^@llvm.amdgcn.workitem.id.x()", "another vendor");
}
