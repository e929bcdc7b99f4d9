//! The reference interpreter: where lanes meet, what it knows to be open, and what it reports as a fault.

use wavesmith_exec::interp::{Report, run};
use wavesmith_exec::{Argument, Error, FaultKind, Launch, Rejection};
use wavesmith_ir::text::parse;

/// A kernel in which `%id` is the work-item and `%at` points to its eight bytes of output.
fn kernel(body: &str) -> String {
    format!(
        "shared @cells: i32[128]
        function @vote(%id: i32) -> i64 {{
            %low = icmp ult %id, 2
            branch %low, early, late
        early:
            return 0
        late:
            %mask = ballot true
            return %mask
        }}
        kernel @k(%out: ptr.global) {{
            %own = private i32[2]
            %id = local_id.x
            %wide = zext i64 %id
            %offset = shl %wide, 3
            %at = ptradd %out, %offset
            {body}
            return
        }}"
    )
}

fn launch(source: &str, launch: Launch) -> Result<(Vec<u64>, Report), Error> {
    let mut arguments = [Argument::Buffer(vec![0; 8 * launch.block[0] as usize])];
    let report = run(&parse(source).unwrap(), None, &launch, &mut arguments)?;
    let [Argument::Buffer(bytes)] = &arguments else { unreachable!() };
    Ok((bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect(), report))
}

fn outputs(body: &str, items: u32) -> Vec<u64> {
    launch(&kernel(body), Launch::linear(1, items)).unwrap().0
}

#[test]
fn lanes_part_at_a_branch_and_meet_at_the_first_block_they_share() {
    let body = "%odd = trunc i1 %id
        branch %odd, side, join(0)
    join(%inner: i64):
        %all = ballot true
        %high = shl %all, 8
        %both = or %high, %inner
        store %at, %both
        jump end
    side:
        %mask = ballot true
        jump join(%mask)
    end:";
    assert_eq!(outputs(body, 4), [0xf00, 0xf0a, 0xf00, 0xf0a]);
}

#[test]
fn lanes_keep_in_step_in_a_loop_and_meet_after_it() {
    // Lane n leaves in iteration n. Odd lanes take a short cut back to the header.
    let body = "jump loop(0, 0)
    loop(%i: i32, %seen: i64):
        %mask = ballot true
        %shifted = shl %seen, 4
        %history = or %shifted, %mask
        %next = add %i, 1
        %leaves = icmp eq %i, %id
        branch %leaves, after, stay
    after:
        %all = ballot true
        %high = shl %all, 32
        %both = or %high, %history
        store %at, %both
        jump end
    stay:
        %odd = trunc i1 %id
        branch %odd, loop(%next, %history), long_way
    long_way:
        jump loop(%next, %history)
    end:";
    assert_eq!(outputs(body, 4), [0xf_0000_000f, 0xf_0000_00fe, 0xf_0000_0fec, 0xf_0000_fec8]);
}

#[test]
fn lanes_meet_after_a_cycle_with_two_entries() {
    let body = "%odd = trunc i1 %id
        branch %odd, first(%id), second(%id)
    first(%a: i32):
        %a.less = sub %a, 1
        %a.done = icmp slt %a.less, 0
        branch %a.done, after, second(%a.less)
    second(%b: i32):
        jump first(%b)
    after:
        %all = ballot true
        store %at, %all";
    assert_eq!(outputs(body, 5), [0x1f; 5]);
}

#[test]
fn lanes_meet_after_a_call_and_waves_are_apart() {
    let found = outputs("%inner = call @vote(%id)\n%all = ballot true\n%gone = xor %all, %inner\nstore %at, %gone", 67);
    assert_eq!([found[1], found[2], found[63], found[64]], [u64::MAX, 3, 3, 0]);
    let found = outputs("%next = add %id, 65\n%a = shuffle %id, %next\n%b = first_lane %id\nstore %at, %a, %b", 128);
    assert_eq!([found[0], found[63], found[127]], [1, 0, 64 << 32 | 64]);
}

#[test]
fn edge_arguments_move_at_once() {
    let body = "jump loop(1, 2, true)
    loop(%a: i32, %b: i32, %again: i1):
        branch %again, loop(%b, %a, false), end
    end:
        store %at, %a, %b";
    assert_eq!(outputs(body, 1), [1 << 32 | 2]);
}

#[test]
fn a_barrier_hands_data_between_waves() {
    let body = "%place = shl %id, 2
        %mine = ptradd @cells, %place
        store %mine, %id
        barrier
        %mirrored = sub 508, %place
        %theirs = ptradd @cells, %mirrored
        %read = load i32 %theirs
        store %at, %read";
    assert_eq!(outputs(body, 128), (0..128).rev().collect::<Vec<_>>());
}

#[test]
fn a_wave_can_wait_for_a_later_one() {
    let body = "%waits = icmp ult %id, 64
        branch %waits, spin, signal
    spin:
        %flag = atomic load acquire workgroup i64 %out
        %unset = icmp eq %flag, 0
        branch %unset, spin, end
    signal:
        atomic store release workgroup i64 %out, 7
        jump end
    end:";
    assert_eq!(outputs(body, 65)[0], 7);
}

#[test]
fn atomics_give_the_old_value_and_store_the_new() {
    for (operation, old, new) in [
        ("inc relaxed device i32 %at, 5", 4, 5),
        ("inc relaxed device i32 %at, 5", 5, 0),
        ("dec relaxed device i32 %at, 5", 0, 5),
        ("dec relaxed device i32 %at, 5", 7, 5),
        ("dec relaxed device i32 %at, 5", 5, 4),
        ("compare_swap relaxed device i32 %at, 3, 9", 3, 9),
        ("compare_swap relaxed device i32 %at, 3, 9", 4, 4),
        ("compare_swap relaxed device f32 %at, -0.0, 9", 0, 0),
        ("smin relaxed device i32 %at, -1", 1, 0xffff_ffff),
        ("sub relaxed device i32 %at, 2", 5, 3),
        ("fadd relaxed device f32 %at, 1", 0x3f80_0000, 0x4000_0000u64),
    ] {
        let body = format!("store i32 %at, {old}\n%old = atomic {operation}\nstore %at, %old, offset 4");
        assert_eq!(outputs(&body, 1), [old << 32 | new], "{operation}");
    }
}

#[test]
fn doubt_follows_values_through_operations_and_memory() {
    for (body, settled) in [
        ("%r = load i32 %own", 0),
        ("store i16 %own, 1\n%r = load i32 %own", 0xffff),
        ("%u = load i32 @cells\n%m = and %u, 0xff00\n%r = shl %m, 4", 0xfff0_0fff),
        ("%b = add nuw i32 -1, 1\n%r = and %b, 0xff", 0),
        ("%b = udiv open 1, %id\n%r = and %b, 0", u32::MAX),
        ("%r = select i32 true, 1, undef", u32::MAX),
        ("%r = shuffle %id, 1", 0),
        ("%r = fdiv f32 0, 0", 0x7fc0_0000),
        ("%n = fadd f32 0x7f800001, 0\nstore %own, %n\n%m = load f32 %own\n%r = fmin %m, 2", u32::MAX),
        ("%n = fdiv f32 0, 0\n%r = copysign 1, %n", 0x7fff_ffff),
        ("%r = fma f32 undef, nan, 1", 0x7f80_0000),
        ("%r = fmed3 f32 -0.0, 0, -1", 0x7fff_ffff),
        ("%r = fmul no_signed_zero f32 0, 1", 0x7fff_ffff),
        ("%e = exp f32 1\nstore %own, %e\n%r = load i32 %own", 0),
        ("%p = fmul contract f32 0.1, 0.1\n%r = fadd contract %p, 1", 0),
        ("%p = fmul contract f32 0.1, 0.1\n%r = fadd %p, 1", u32::MAX),
        ("%p = fmul contract f32 0.5, 0.1\n%r = fadd contract %p, 1", u32::MAX),
    ] {
        let (_, report) = launch(&kernel(&format!("{body}\nstore %at, %r")), Launch::default()).unwrap();
        assert_eq!(u32::from_le_bytes(std::array::from_fn(|n| report.doubts[0][n].settled_bits())), settled, "{body}");
        assert!(!report.steered);
    }
}

#[test]
fn an_approximate_value_goes_on_and_can_err() {
    let source = kernel("%r = rcp_approx f32 4\nstore %at, %r\n%c = fcmp olt %r, 1\nbranch %c, end, end\nend:");
    let (exact, report) = launch(&source, Launch::linear(1, 64)).unwrap();
    assert!(report.steered && report.doubts[0][0].is_approximate() && exact == [0x3e80_0000; 64]);
    let (mut erring, _) = launch(&source, Launch { approximate: true, ..Launch::linear(1, 64) }).unwrap();
    erring.sort();
    erring.dedup();
    assert_eq!(erring, [0x3e7f_ffff, 0x3e80_0000, 0x3e80_0001]);
}

#[test]
fn faults_name_their_place_and_cause() {
    let barrier = "a barrier is never met by the whole workgroup";
    for (body, message) in [
        ("^store i8 %at, 0, offset 8", "in global memory is out of bounds"),
        ("^%r = load i32 %own, offset 8", "in private memory is out of bounds"),
        ("^%r = load i32 @cells, offset -4", "in shared memory is out of bounds"),
        ("^store i32 ptr.global null, 0", "in global memory is out of bounds"),
        ("^store i32 %at, 0, offset 2", "is not aligned to 4 bytes"),
        ("^%r = load i64 @cells", "is not aligned to 8 bytes"),
        ("%p = dispatch_packet\n%q = bitcast ptr.global %p\n^store i8 %q, 0", "a store to read-only memory"),
        ("store i8 %at, 0\n^%r = load unwritten i8 %at", "reads bytes that the launch has written"),
        ("%r = load read_only i8 %at\n^store i8 %at, 0", "a store writes bytes that a constant or `read_only` load"),
        ("%p = ptradd %at, undef\n^store i8 %p, 0", "an address depends on an open value"),
        ("^branch undef, end, end\nend:", "a branch depends on an open value"),
        ("^trap\nend:", "the kernel trapped"),
        ("^unreachable\nend:", "`unreachable` is reached"),
        ("jump loop\nloop:\n^jump loop\nend:", "the step limit of 1000 was reached"),
        ("%c = icmp ult %id, 3\nbranch %c, wait, end\nwait:\n^barrier\njump end\nend:", barrier),
        ("%c = icmp ult %id, 64\nbranch %c, wait, end\nwait:\n^barrier\njump end\nend:", barrier),
        ("%c = icmp ult %id, 64\nbranch %c, a, b\na:\n^barrier\nreturn\nb:\nbarrier", barrier),
    ] {
        let marked = kernel(body);
        let result = launch(&marked.replace('^', ""), Launch { step_limit: 1000, ..Launch::linear(1, 70) });
        let Err(Error::Fault(fault)) = result else { panic!("no fault in {body}") };
        assert!(fault.kind.to_string().contains(message), "{fault} in {body}");
        assert_eq!(fault.pos.map(|pos| pos.0 as usize), marked.find('^'), "{body}");
    }
}

#[test]
fn a_failed_launch_leaves_its_buffers_alone() {
    let mut arguments = [Argument::Buffer(vec![0; 8])];
    let result = run(&parse(&kernel("store i8 %at, 1\ntrap\nend:")).unwrap(), None, &Launch::default(), &mut arguments);
    assert!(matches!(result, Err(Error::Fault(fault)) if fault.kind == FaultKind::Trap));
    assert_eq!(arguments, [Argument::Buffer(vec![0; 8])]);
}

#[test]
fn wrong_modules_and_launches_are_rejected() {
    let rejection = |source: &str, arguments: &mut [Argument]| match run(
        &parse(source).unwrap(),
        None,
        &Launch::linear(1, 1024),
        arguments,
    ) {
        Err(Error::Rejected(rejection)) => rejection,
        other => panic!("{other:?}"),
    };
    assert!(matches!(rejection("kernel @k(%c: i1) { return }", &mut []), Rejection::Module(_)));
    assert!(matches!(rejection("kernel @k(%n: i32) { return }", &mut []), Rejection::ArgumentCount { .. }));
    assert!(matches!(rejection("kernel @k() group_size(8) { return }", &mut []), Rejection::GroupSize { .. }));
    let too_much = [Argument::Shared(70_000)];
    assert!(matches!(
        rejection("kernel @k(%s: ptr.shared) { return }", &mut { too_much }),
        Rejection::TooMuchMemory { .. }
    ));
    let huge = "kernel @k() {\n%p = private i64[2000000]\nreturn }";
    assert!(matches!(rejection(huge, &mut []), Rejection::TooMuchMemory { .. }));
}
