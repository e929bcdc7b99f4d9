use wavesmith_exec::Rejection;

use super::*;

macro_rules! assert_faults {
    ($($body:expr => $kind:pat,)*) => {$(
        let kind = fault(run(64, ".shared .align 4 .b8 s[8]; .const .b32 c; .func f() { call f; }", $body));
        assert!(matches!(kind, $kind), "{}: {kind}", $body);
    )*};
}

#[test]
fn accesses() {
    assert_faults! {
        "ld.global.b32 %r0, [%out+2];" => FaultKind::Misaligned { align: 4, .. },
        "ld.shared.v2.b32 {%r0, %r1}, [s];" => FaultKind::Misaligned { align: 8, .. },
        "st.global.b8 [%out+8], 0;" => FaultKind::OutOfBounds { .. },
        "ld.shared.b32 %r0, [s+8];" => FaultKind::OutOfBounds { .. },
        "ld.b8 %r0, [0];" => FaultKind::OutOfBounds { .. },
        "ld.shared.b32 %r0, [%out];" => FaultKind::WrongSpace { owner: ".global", .. },
        "mov.u64 %d0, s; ld.b32 %r0, [%d0];" => FaultKind::WrongSpace { owner: ".shared", .. },
        "cvta.shared.u64 %d0, s; ld.global.b32 %r0, [%d0];" => FaultKind::WrongSpace { owner: "generic", .. },
        "st.b32 [c], 0;" => FaultKind::ReadOnly { .. },
        "st.b8 [%out+3], 0; ld.global.nc.b32 %r0, [%out];" => FaultKind::WrittenConstant { .. },
        "ld.global.nc.b32 %r0, [%out]; st.b8 [%out+3], 0;" => FaultKind::WrittenConstant { .. },
    }
}

#[test]
fn control() {
    assert_faults! {
        "trap;" => FaultKind::Trap,
        "again: bra again;" => FaultKind::StepLimit(_),
        "call f;" => FaultKind::StackOverflow,
        "t: .branchtargets end; brx.idx %lane, t; end:" => FaultKind::Undefined(_),
        "bar.sync 16;" => FaultKind::Undefined(_),
        "setp.lt.u32 %p0, %lane, 32; @%p0 bar.sync 0; @!%p0 bar.sync 0;" => FaultKind::BarrierNeverMet,
        "setp.lt.u32 %p0, %lane, 3; @%p0 barrier.sync 0; @!%p0 barrier.sync 1;" => FaultKind::BarrierNeverMet,
        "bar.warp.sync 0xffff;" => FaultKind::NotAMember { mask: 0xffff },
        "setp.lt.u32 %p0, %lane, 3; @%p0 bar.warp.sync -1; bar.sync 0;" => FaultKind::MembersNeverMeet { .. },
    }
}

#[test]
fn a_fault_names_its_thread_and_line() {
    let message = run(8, "", "setp.eq.u32 %p0, %lane, 5;\n@%p0  trap;").unwrap_err().to_string();
    assert!(message.contains("work-item [5, 0, 0] at line 9 of the PTX: @%p0 trap"), "{message}");
}

#[test]
fn refusals_name_the_cause_and_the_line() {
    let table = [
        ("tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [t, {%r0}];", "the instruction `tex.1d.v4.s32.s32`"),
        ("add.wrong.u32 %r0, 1, 2;", "the instruction `add.wrong.u32`"),
        ("div.f32 %r0, 1.0, 2.0;", "the instruction `div.f32`"),
        ("add.u32 %r0, %d0, 2;", "`%d0` has 64 bits"),
        ("add.u32 %r4, 1, 2;", "`%r4` is not a declared register"),
        ("add.u32 %r0, 1;", "with 2 operands"),
        ("bra nowhere;", "no label `nowhere`"),
        ("ld.global.b64 %d0, [buffer];", "`buffer` is in .param"),
    ];
    for (body, cause) in table {
        let message = run(1, "", body).unwrap_err().to_string();
        assert!(message.starts_with("line 8 of the PTX: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_launch_must_keep_the_kernel_s_bounds() {
    let outcome = |bound: &str, launch| {
        launch_text(&module(90, "", "").replace("buffer) {", &format!("buffer) {bound} {{")), &launch)
    };
    assert!(outcome(".maxntid 4, 2", Launch::linear(1, 8)).is_ok());
    let too_large = Rejection::GroupTooLarge { given: 9, limit: 8 };
    assert_eq!(outcome(".maxntid 4, 2", Launch::linear(1, 9)), Err(too_large.into()));
    let other_shape = Rejection::GroupSize { required: [4, 2, 1], given: [8, 1, 1] };
    assert_eq!(outcome(".reqntid 4, 2", Launch::linear(1, 8)), Err(other_shape.into()));
    let tall = outcome("", Launch { grid: [1, 65536, 1], ..Launch::default() });
    assert!(matches!(tall, Err(Error::Rejected(Rejection::AxisTooLong { .. }))));
}

#[test]
fn no_cut_or_gap_in_the_text_panics() {
    let items = ".const .b16 t[2] = {1, 2}; /* é */ .func (.param .b32 r) f(.param .b32 n) { ret; }";
    let body = "{ .param .b32 a; call (a), f, (a); } l: .branchtargets e; brx.idx 0, l; e: ld.const.b16 %h0, [t+2];
        .pragma \"é\"; mov.b32 %r0, {%h0, %h0}; shfl.sync.up.b32 %r0|%p0, %r0, 1, 0, -1;";
    let (text, launch) = (module(90, items, body), Launch::linear(1, 2));
    launch_text(&text, &launch).unwrap();
    for (at, removed) in text.char_indices() {
        assert!(launch_text(&text[..at], &launch).is_err());
        let _ = launch_text(&[&text[..at], &text[at + removed.len_utf8()..]].concat(), &launch);
    }
}
