//! The vendors' intrinsics that take several operations, and LLVM's rarer ones.

use wavesmith_exec::{Argument, Launch, interp};

use crate::nvptx::{assert_gives, assert_word};
use crate::swizzles::{check, of_lane};
use crate::{bytes, kernel, read, run};

/// The arguments are words, which the kernel loads.
#[track_caller]
fn on_words(name: &str, words: [u32; 3], rest: &str, expected: u32) {
    let body = format!(
        "%all = load <3 x i32>, ptr addrspace(1) %p, align 4
         %a = extractelement <3 x i32> %all, i32 0
         %b = extractelement <3 x i32> %all, i32 1
         %c = extractelement <3 x i32> %all, i32 2
         %r = call i32 @llvm.amdgcn.{name}(i32 %a, i32 %b{rest})
         store i32 %r, ptr addrspace(1) %p"
    );
    assert_eq!(run(&body, "", &words)[0], expected, "{name}");
}

#[track_caller]
fn gives(body: &str, expected: u32) {
    assert_eq!(run(&format!("{body}\nstore i32 %r, ptr addrspace(1) %p"), "", &[7]), [expected], "{body}");
}

#[test]
fn pieces_of_words() {
    let third = ", i32 %c";
    on_words("alignbit", [0x1122_3344, 0x5566_7788, 36], third, 0x4556_6778);
    on_words("alignbyte", [0x1122_3344, 0x5566_7788, 7], third, 0x2233_4455);
    on_words("perm", [0x1122_3344, 0x5566_8788, 0x0704_0300], third, 0x1144_5588);
    on_words("perm", [0x9122_3344, 0x5566_8788, 0x0b0a_0908], third, 0xff00_00ff);
    on_words("perm", [0, !0, 0x0c0d_f00c], third, 0x00ff_ff00);
    on_words("sad.u8", [0x0aff_0001, 0x0100_0003, 1000], third, 1000 + 9 + 255 + 2);
    on_words("msad.u8", [0x0aff_0001, 0x0100_0003, 1000], third, 1000 + 9 + 2);
    on_words("sad.hi.u8", [1, 4, 5], third, 0x3_0005);
    on_words("sad.u16", [0xffff_0001, 0x0001_0100, 1], third, 1 + 0xfffe + 0xff);
    on_words("lerp", [0xff01_0100, 0xfe02_02ff, 0x01fe_0100], third, 0xff01_027f);
    on_words("mul.i24", [0x01ff_ffff, 5, 0], "", -5_i32 as u32);
    on_words("mul.u24", [0x01ff_ffff, 5, 0], "", 5 * 0xff_ffff);
    on_words("mulhi.i24", [0x80_0000, 0x7f_ffff, 0], "", -0x4000_i32 as u32);
    on_words("mulhi.u24", [!0, !0, 0], "", 0xffff);
    gives("%r = call i32 @llvm.amdgcn.sffbh.i32(i32 -256)", 24);
    gives("%r = call i32 @llvm.amdgcn.sffbh.i32(i32 -1)", !0);
}

#[test]
fn dot_products() {
    let (wraps, saturates) = (", i32 %c, i1 false", ", i32 %c, i1 true");
    on_words("udot4", [0xff02, 0x0203, !0], wraps, 510 + 6 - 1);
    on_words("udot4", [0xff02, 0x0203, !0], saturates, !0);
    on_words("sdot4", [0xff02, 0x0203, 1], wraps, 5);
    on_words("sdot8", [0xf000_0000, 0x7000_0000, 0x8000_0001], saturates, 0x8000_0000);
    gives("%r = call i32 @llvm.amdgcn.sdot2(<2 x i16> <i16 -3, i16 2>, <2 x i16> splat (i16 100), i32 1, i1 0)", !98);
    gives("%r = call i32 @llvm.amdgcn.sudot4(i1 1, i32 255, i1 0, i32 255, i32 0, i1 0)", -255_i32 as u32);
    assert_word("@llvm.nvvm.idp4a.u.s(i32 511, i32 767, i32 1000)", 1000 - 255 + 2);
}

#[test]
fn floats() {
    let as_word = |call: &str, ty: &str| format!("%f = call {ty} {call}\n%r = bitcast {ty} %f to i32");
    gives(&as_word("@llvm.amdgcn.fract.f32(float -1.25)", "float"), 0.75_f32.to_bits());
    gives(&as_word("@llvm.amdgcn.fract.f32(float 0xB800000000000000)", "float"), 0x3f7f_ffff);
    gives(&as_word("@llvm.amdgcn.ldexp.f32(float 3.0, i32 2)", "float"), 12_f32.to_bits());
    gives(&as_word("@llvm.amdgcn.cvt.pkrtz(float 2051.0, float -1.0e6)", "<2 x half>"), 0xfbff_6801);
    gives(&as_word("@llvm.sqrt.float(float 9.0)", "float"), 3_f32.to_bits());
    gives(&as_word("@llvm.arithmetic.fence.f32(float 25e-2)", "float"), 0.25_f32.to_bits());
    gives("%h = call i16 @llvm.convert.to.fp16.f32(float 2051.0)\n%r = zext i16 %h to i32", 0x6802);
}

#[test]
fn questions_and_pointers() {
    gives("%r = call i32 @llvm.objectsize.i32.p1(ptr addrspace(1) %p, i1 false, i1 true, i1 false)", !0);
    gives("%r = call i32 @llvm.objectsize.i32.p1s_a.b(ptr addrspace(1) %p, i1 true, i1 true, i1 false)", 0);
    gives("%c = call i1 @llvm.is.constant.p1(ptr addrspace(1) %p)\n%r = zext i1 %c to i32", 0);
    gives("%r = call i32 @llvm.experimental.vector.reduce.add.i32.v2i32(<2 x i32> <i32 3, i32 5>)", 8);
    let masked = "%odd = getelementptr i8, ptr addrspace(1) %p, i32 3
        %even = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %odd, i64 -4)
        %r = atomicrmw add ptr addrspace(1) %even, i32 1 monotonic";
    gives(masked, 7);
    let spaces = "%slot = alloca i32
        %is.private = call i1 @llvm.amdgcn.is.private(ptr %slot)
        %is.shared = call i1 @llvm.amdgcn.is.shared(ptr %slot)
        %only = icmp ugt i1 %is.private, %is.shared
        %r = zext i1 %only to i32";
    gives(spaces, 1);
    let increment = "call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* %p, i32 7, i32 2, i32 0, i1 false)";
    assert_eq!([6, 7].map(|old| run(increment, "", &[old])[0]), [7, 0]);
}

#[test]
fn exchanges_in_a_wave() {
    let reversed = format!("i32 {}, i32 {}", 0x89ab_cdef_u32, 0x0123_4567);
    check(&format!("@llvm.amdgcn.permlane16(i32 7, i32 %x, {reversed}, i1 0, i1 0)"), |lane| of_lane(lane ^ 15, 7));
    check("@llvm.amdgcn.writelane(i32 5, i32 67, i32 %x)", |lane| if lane == 3 { 5 } else { lane + 100 });
    check("@llvm.amdgcn.icmp.i32.i32(i32 %x, i32 103, i32 36)", |_| 0b111);
    check("@llvm.amdgcn.wave.reduce.umax.i32(i32 %x, i32 0)", |_| 159);
    // Four lanes in a row name the same one.
    check("@llvm.amdgcn.ds.permute(i32 %x, i32 %id)", |lane| if (25..40).contains(&lane) { 4 * lane - 97 } else { 0 });
    gives("%b = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 5)\n%r = zext i1 %b to i32", 1);
    let halves = "%id = call i32 @llvm.amdgcn.workitem.id.x()
        %r = call i32 @llvm.amdgcn.permlane64(i32 %id)
        %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
        store i32 %r, ptr addrspace(1) %at";
    let swapped: Vec<u32> = (0..64).map(|lane| lane ^ 32).collect();
    assert_eq!(crate::run_on(&read(&kernel(halves, "")), 64, vec![0; 256]), bytes(&swapped));
}

#[test]
fn nvidia_s_integers() {
    assert_word("@llvm.nvvm.min.ui(i32 -1, i32 2)", 2);
    assert_word("@llvm.nvvm.max.i(i32 -1, i32 2)", 2);
    assert_word("@llvm.nvvm.abs.i(i32 -9)", 9);
    assert_word("@llvm.nvvm.clz.ll(i64 0)", 64);
    assert_word("@llvm.nvvm.popc.ll(i64 -2)", 63);
    assert_word("@llvm.nvvm.brev32(i32 6)", 0x6000_0000);
    assert_word("@llvm.nvvm.rotate.b32(i32 -2147483647, i32 33)", 3);
    assert_word("@llvm.nvvm.fshl.clamp.i32(i32 1, i32 2, i32 40)", 2);
    assert_word("@llvm.nvvm.fshr.clamp.i32(i32 1, i32 2, i32 1)", 0x8000_0001);
    assert_word("@llvm.nvvm.bitcast.f2i(float 1.0)", 0x3f80_0000);
}

#[test]
fn exchanges_in_a_warp() {
    let on_lanes = |body: &str, expected: fn(u32) -> u32| assert_gives(body, "", 32, expected);
    on_lanes("%r = call i32 @llvm.nvvm.shfl.down.i32(i32 %id, i32 1, i32 31)", |lane| (lane + 1).min(31));
    on_lanes("%odd = trunc i32 %id to i1\n%r = call i32 @llvm.nvvm.vote.ballot(i1 %odd)", |_| 0xaaaa_aaaa);
    let with_quad = |rest: &str| format!("%first = and i32 %id, 28\n%quad = shl i32 15, %first\n{rest}");
    on_lanes(&with_quad("%r = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %quad)"), |lane| 15 << (lane & 28));
    for (value, expected) in [("%first", (|lane| 15 << (lane & 28)) as fn(u32) -> u32), ("%id", |_| 0)] {
        let call = format!("%pair = call {{ i32, i1 }} @llvm.nvvm.match.all.sync.i32p(i32 %quad, i32 {value})");
        on_lanes(&with_quad(&format!("{call}\n%r = extractvalue {{ i32, i1 }} %pair, 0")), expected);
    }
    on_lanes("%r = call i32 @llvm.nvvm.redux.sync.add(i32 %id, i32 -1)", |_| 496);
    on_lanes(&with_quad("%r = call i32 @llvm.nvvm.redux.sync.add(i32 %id, i32 %quad)"), |lane| 4 * (lane & 28) + 6);
}

/// `%buffer` is the first 12 bytes of `%p`, with these flags.
fn with_buffer(flags: u32, body: &str) -> String {
    let arguments = format!("ptr addrspace(1) %p, i16 0, i64 12, i32 {flags}");
    format!("%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1({arguments})\n{body}")
}

#[test]
fn buffers_check_each_word() {
    let access = |call: &str, offset: u32, unchecked: u32| {
        let call = call.replace('@', "@llvm.amdgcn.raw.ptr.buffer.");
        format!("{call} ptr addrspace(8) %buffer, i32 {offset}, i32 {unchecked}, i32 0)")
    };
    let outcome = |body: String| run(&with_buffer(0x2_7000, &body), "", &[1, 2, 3, 4, 5]);
    let load = |offset, unchecked| {
        let call = access("%r = call <2 x float> @load.v2f32(", offset, unchecked);
        outcome(format!("{call}\nstore <2 x float> %r, ptr addrspace(1) %p, align 4"))[..2].to_vec()
    };
    assert_eq!([load(4, 0), load(8, 0), load(!3, 0), load(4, 8)], [[2, 3], [3, 0], [0, 0], [4, 5]]);
    assert_eq!(outcome(access("call void @store.v4i32(<4 x i32> splat (i32 9),", 4, 0)), [1, 9, 9, 4, 5]);
    assert_eq!(outcome(access("call void @store.i8(i8 1,", 11, 0)), [1, 2, 0x100_0003, 4, 5]);
    assert_eq!(outcome(access("call i32 @atomic.cmpswap.i32(i32 9, i32 2,", 4, 0)), [1, 9, 3, 4, 5]);
    assert_eq!(outcome(access("call i32 @atomic.add.i32(i32 9,", 12, 0)), [1, 2, 3, 4, 5]);

    let adds_lane = read(&kernel(&with_buffer(1 << 23, &access("call i32 @load.i32(", 0, 0)), ""));
    let fault = interp::run(&adds_lane, None, &Launch::linear(1, 1), &mut [Argument::Buffer(vec![0; 12])]).unwrap_err();
    assert!(fault.to_string().contains("trap"), "{fault}");
}

#[test]
fn run_time_libraries() {
    let compare = |length: u32| {
        let arguments = format!("ptr addrspace(1) %p, ptr @text, i64 {length}");
        let body = format!("%r = call i32 @memcmp({arguments})\nstore i32 %r, ptr addrspace(1) %p");
        run(&body, r#"@text = constant [4 x i8] c"ab\FFa""#, &[u32::from_le_bytes(*b"ab\x01z")])[0] as i32
    };
    assert_eq!([0, 2, 4].map(compare), [0, 0, -254]);

    let callees = |name: &str| read(&kernel(&format!("call void @{name}(ptr null)"), "")).functions.len() - 1;
    let aborting =
        ["__assertfail", "_RNvNtCs1_4core9panicking9panic_fmt", "_ZN4core6option13unwrap_failed17h0123456789abcdefE"];
    assert_eq!(aborting.map(callees), [0; 3]);
    assert_eq!(["_ZN4core5panicEv", "_RNvCs1_4mine5panic", "_RNvNtCs1_4core3fmt5write"].map(callees), [1; 3]);
}
