use super::*;

const STORE: &str = "st.b32 [%out], %r0;";

#[test]
fn shuffles_follow_their_segments() {
    let check = |code: &str, source: fn(u64) -> u64| {
        let expected: Vec<_> = (0..32).map(source).collect();
        assert_eq!(run(32, "", &format!("shfl.sync.{code}, -1; {STORE}")).unwrap(), expected, "{code}");
    };
    check("idx.b32 %r0, %lane, 35, 31", |_| 3);
    check("bfly.b32 %r0, %lane, 5, 31", |lane| lane ^ 5);
    check("up.b32 %r0, %lane, 2, 0x1800", |lane| if lane % 8 < 2 { lane } else { lane - 2 });
    check("down.b32 %r0|%p0, %lane, 2, 0x181f", |lane| if lane % 8 > 5 { lane } else { lane + 2 });
}

#[test]
fn exited_threads_drop_out() {
    let body = format!("setp.lt.u32 %p0, %lane, 4; @%p0 exit; bar.sync 0; vote.sync.ballot.b32 %r0, !%p0, -1; {STORE}");
    let ballots = run(40, "", &body).unwrap();
    assert_eq!([ballots[0], ballots[4], ballots[39]], [0, 0xffff_fff0, 0xff]);
    let body = format!("setp.lt.u32 %p0, %lane, 33; @%p0 ret; bar.red.popc.u32 %r0, 0, !%p0; {STORE}");
    assert_eq!(run(70, "", &body).unwrap()[69], 37);
}

#[test]
fn a_lane_outside_the_mask_gives_noise() {
    let body =
        format!("setp.ne.u32 %p0, %lane, 0; mov.b32 %r0, 7; @!%p0 shfl.sync.idx.b32 %r0, %r0, 1, 31, 1; {STORE}");
    assert_ne!(run(2, "", &body).unwrap()[0], 7);
}

#[test]
fn only_meetings_order_a_warp() {
    let swap = |meeting: &str| {
        let body = format!(
            ".shared .b32 s[2]; mov.u32 %r3, s; mad.lo.u32 %r1, %lane, 4, %r3; st.shared.b32 [%r1], %lane; {meeting}
            mad.lo.s32 %r1, %lane, -4, %r3; ld.shared.b32 %r0, [%r1+4]; {STORE}"
        );
        run(2, "", &body).unwrap()
    };
    assert_eq!(swap("bar.warp.sync 3;"), [1, 0]);
    assert_eq!(swap("barrier.sync 1;"), [1, 0]);
    assert_ne!(swap("membar.cta;"), [1, 0]);
}

#[test]
fn a_thread_may_poll_for_a_later_one() {
    let body = format!(
        "setp.eq.u32 %p0, %lane, 63; @%p0 st.volatile.global.b32 [flag], 9;
        again: ld.acquire.gpu.global.b32 %r0, [flag]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again; {STORE}"
    );
    assert_eq!(run(64, ".global .b32 flag;", &body).unwrap(), [9; 64]);
}

#[test]
fn an_active_mask_has_the_lanes_that_come_together() {
    let body = format!(
        "setp.lt.u32 %p0, %lane, 2; @%p0 activemask.b32 %r1; activemask.b32 %r0; @%p0 st.b32 [%out+4], %r1; {STORE}"
    );
    assert_eq!(run(3, "", &body).unwrap(), [0x3_0000_0007, 0x3_0000_0007, 7]);
}

#[test]
fn different_instructions_meet_only_from_sm_70() {
    let body = "setp.eq.u32 %p0, %lane, 0; @%p0 vote.sync.any.pred %p1, %p0, 3; @!%p0 vote.sync.any.pred %p1, %p0, 3;";
    let on = |target| launch_text(&module(target, "", body), &Launch::linear(1, 2));
    assert!(on(70).is_ok());
    assert_eq!(fault(on(62)), FaultKind::MembersNeverMeet { mask: 3 });
}
