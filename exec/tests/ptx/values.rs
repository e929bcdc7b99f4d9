use super::*;

/// What some instructions leave in the register that the last of them writes.
fn value_with(code: &str, launch: &Launch) -> u64 {
    let store = match code.rsplit(';').next().unwrap().split_whitespace().nth(1).unwrap() {
        "%p0," => "selp.b32 %r0, 1, 0, %p0; st.b32 [%out], %r0;",
        "%h0," => "st.b16 [%out], %h0;",
        "%r0," => "st.b32 [%out], %r0;",
        _ => "st.b64 [%out], %d0;",
    };
    launch_text(&module(90, "", &format!("{code}; {store}")), launch).unwrap_or_else(|error| panic!("{code}: {error}"))
        [0]
}

fn check(table: &[(&str, u64)]) {
    for &(code, expected) in table {
        let found = value_with(code, &Launch::default());
        assert_eq!(found, expected, "{code} gives {found:#x}, not {expected:#x}");
    }
}

#[test]
fn integers() {
    check(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shr.s16 %h0, -2, 200", 0xffff),
        ("shr.u64 %d0, -1, 64", 0),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.r.clamp.b32 %r0, 5, 7, 33", 7),
        ("mul.hi.u64 %d0, -1, -1", u64::MAX - 1),
        ("mul.hi.s32 %r0, -1, 5", 0xffff_ffff),
        ("mad.wide.s16 %r0, -2, 3, 10", 4),
        ("mul24.lo.s32 %r0, 0x1ffffff, 2", 0xffff_fffe),
        ("div.s32 %r0, -7, 2", 0xffff_fffd),
        ("rem.s16 %h0, -7, 2", 0xffff),
        ("min.u32 %r0, -1, 010", 8),
        ("add.sat.s32 %r0, 0x7fffffff, 1", 0x7fff_ffff),
        ("bfe.s32 %r0, 0x80, 4, 4", 0xffff_fff8),
        ("bfe.s32 %r0, 0x80000000, 40, 1", 0xffff_ffff),
        ("bfe.u32 %r0, -1, 28, 8", 15),
        ("bfi.b32 %r0, 0xff, 0, 28, 8", 0xf000_0000),
        ("bfind.s32 %r0, -1", 0xffff_ffff),
        ("bfind.shiftamt.u64 %r0, 2", 62),
        ("clz.b32 %r0, 0", 32),
        ("brev.b32 %r0, 6", 0x6000_0000),
        ("prmt.b32 %r0, 0x80, 0x11000000, 0x7180", 0x1100_ff80),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1e", 0x1e),
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 4, 0", 5),
        ("sub.cc.u64 %d1, 0, 1; subc.u64 %d0, 4, 0", 3),
        ("mov.b64 {_, %r1}, 0x500000006; mov.b64 %d0, {%r1, 9}", 0x9_0000_0005),
        ("setp.lt.s16 %p1|%p2, -1, 0; setp.lo.and.u32 %p0, 0, -1, !%p2", 1),
    ]);
}

#[test]
fn floats() {
    check(&[
        ("add.rn.f32 %r0, 0f3f800000, 0f33800000", 0x3f80_0000),
        ("add.rp.f32 %r0, 0f3f800000, 0f00000001", 0x3f80_0001),
        ("add.rp.sat.f32 %r0, 0f3f800000, 0f00000001", 0x3f80_0000),
        ("add.rm.sat.f32 %r0, 0f3f800000, 0f80000001", 0x3f7f_ffff),
        ("sub.rz.f64 %d0, 1.0, 1e-300", 0x3fef_ffff_ffff_ffff),
        ("mul.rp.f64 %d0, 1e-300, 1e-300", 1),
        ("div.rz.f64 %d0, 1e300, 1e-300", 0x7fef_ffff_ffff_ffff),
        ("div.rp.f64 %d0, 1e-300, 1e300", 1),
        ("sqrt.rm.f64 %d0, 2.0", 0x3ff6_a09e_667f_3bcc),
        ("add.rm.f32 %r0, 1.0, -1.0", 0x8000_0000),
        ("mul.rz.f32 %r0, 0f7f000000, 4.0", 0x7f7f_ffff),
        ("add.ftz.f32 %r0, 0f80000001, 0f80000000", 0x8000_0000),
        // Rounding this sum to `f64` first would land on a tie.
        ("fma.rn.f32 %r0, 0f3f800800, 0f3f800800, 0f00000001", 0x3f80_1001),
        ("div.rz.f32 %r0, 1.0, 3.0", 0x3eaa_aaaa),
        ("sqrt.rp.f32 %r0, 2.0", 0x3fb5_04f4),
        ("min.f32 %r0, 0f7f800001, 1.0", 0x3f80_0000),
        ("min.NaN.f32 %r0, 0f7fc00000, 1.0", 0x7fff_ffff),
        ("max.f32 %r0, 0f80000000, 0f00000000", 0),
        ("neg.f32 %r0, 0f7fc00000", 0x7fff_ffff),
        ("copysign.f32 %r0, -1.0, 0f7fc00001", 0xffc0_0001),
        ("mov.b32 %r1, 0x40003c00; add.rn.f16x2 %r0, %r1, %r1", 0x4400_4000),
        ("setp.ne.f32 %p0, 0f7fc00000, 1.0", 0),
        ("setp.neu.f32 %p0, 0f7fc00000, 1.0", 1),
        ("testp.normal.f32 %p0, 0.0", 1),
        ("rcp.approx.ftz.f64 %d0, 3.0", 0x3fd5_5555_0000_0000),
    ]);
}

#[test]
fn conversions() {
    check(&[
        ("cvt.rzi.s32.f32 %r0, 3e10", 0x7fff_ffff),
        ("cvt.rzi.u16.f32 %h0, -5.0", 0),
        ("cvt.rni.s8.f32 %r0, -200.0", 0xffff_ff80),
        ("cvt.rzi.s32.f32 %r0, 0f7fc00000", 0),
        ("cvt.rzi.u64.f32 %d0, 0f7fc00000", 1 << 63),
        ("cvt.rzi.s32.f64 %r0, 0d7ff8000000000000", 1 << 31),
        ("cvt.rn.f32.u64 %r0, 0x8000008000000001", 0x5f00_0001),
        ("cvt.rz.f16.s32 %h0, 100000", 0x7bff),
        ("cvt.rmi.f32.f32 %r0, -0.5", 0xbf80_0000),
        ("cvt.sat.f32.f32 %r0, 0f7fc00000", 0),
        ("mov.b32 %r1, 0x180; cvt.s32.s8 %r0, %r1", 0xffff_ff80),
        ("cvt.u8.s32 %h0, -1", 0xff),
        ("cvt.sat.u8.s32 %h0, -1", 0),
        ("st.b8 [%out+7], 0x80; ld.global.s8 %d0, [%out+7]", 0xffff_ffff_ffff_ff80),
    ]);
}

#[test]
fn what_is_open_depends_on_the_seed() {
    for code in ["div.u32 %r0, 5, 0", "mov.b32 %r0, %r1", ".local .b32 unset; ld.local.b32 %r0, [unset]"] {
        let [first, second] = [1, 2].map(|seed| value_with(code, &Launch { seed, ..Launch::default() }));
        assert_ne!(first, second, "{code}");
    }
}

#[test]
fn an_approximation_errs_up_to_its_bound() {
    let erring = |seed| value_with("ex2.approx.f32 %r0, 0.5", &Launch { seed, approximate: true, ..Launch::default() });
    let largest = (0..64).map(|seed| erring(seed).abs_diff(2f32.sqrt().to_bits().into())).max();
    assert_eq!(largest, Some(2));
}

#[test]
fn only_global_atomics_flush() {
    check(&[
        ("red.global.add.f32 [%out], 0f00000001; ld.b32 %r0, [%out]", 0),
        (".shared .b32 s; st.b32 [s], 0; red.add.f32 [s], 0f00000001; ld.shared.b32 %r0, [s]", 1),
    ]);
}

#[test]
fn calls_have_frames_of_their_own() {
    let factorial = ".func (.param .b32 product) f(.param .b32 n) {
        .reg .b32 %r<2>; .reg .pred %p; .local .b32 kept;
        ld.param.b32 %r0, [n]; st.local.b32 [kept], %r0; st.param.b32 [product], 1;
        setp.eq.u32 %p, %r0, 0; @%p ret; sub.u32 %r0, %r0, 1;
        { .param .b32 a; .param .b32 r; st.param.b32 [a], %r0; call (r), f, (a); ld.param.b32 %r1, [r]; }
        ld.b32 %r0, [kept]; mul.lo.u32 %r0, %r0, %r1; st.param.b32 [product], %r0; }";
    let body = ".param .b32 a; .param .b32 r; st.param.b32 [a], %lane; call.uni (r), f, (a);
        ld.param.b32 %r0, [r]; st.b32 [%out], %r0;";
    assert_eq!(run(6, factorial, body).unwrap(), [1, 1, 2, 6, 24, 120]);
}

#[test]
fn initialisers_hold_numbers_and_addresses() {
    let items = ".const .align 4 .b16 table[4] = {1, -2, 3}; .global .u64 pointer = generic(table)+4;";
    let body = "ld.global.u64 %d0, [pointer]; ld.v2.b16 {%h0, %h1}, [%d0+-4]; ld.const.b32 %r0, [table+4];
        st.v2.b16 [%out], {%h1, %h0}; st.b32 [%out+4], %r0;";
    assert_eq!(run(1, items, body).unwrap(), [0x3_0001_fffe]);
}

#[test]
fn shared_arguments_are_offsets_and_names_are_unescaped() {
    let text = "\u{feff}.version 6.0\r\n.target sm_50\r\n.address_size 64 .entry other() { tex.1d; }
        .extern .shared .align 16 .b8 pool[];
        .entry $31st$2e$c3$a9(.param .u64 out, .param .u32 a, .param .u32 b) {
        .reg .b32 %r<2>; .reg .b64 %d; ld.param.u64 %d, [out]; ld.param.u32 %r0, [b]; mov.u32 %r1, pool;
        add.u32 %r1, %r1, %r0; st.shared.b32 [%r1], %r0; ld.shared.b32 %r1, [pool+32]; st.global.b32 [%d], %r1; }";
    let mut arguments = [Argument::Buffer(vec![0; 4]), Argument::Shared(17), Argument::Shared(4)];
    ptx::run(text, Some("1st.é"), &Launch::default(), &mut arguments).unwrap();
    assert_eq!(arguments[0], Argument::Buffer(vec![32, 0, 0, 0]));
}
