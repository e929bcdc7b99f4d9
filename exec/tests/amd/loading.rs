//! Files and launches that are refused, and what a launch reports.

use wavesmith_exec::{Argument, Error, Launch, Noise, Parameter, Rejection, amd};

use crate::harness::{launch, object};

fn rejection(object: &[u8], kernel: Option<&str>, launch: &Launch, arguments: &mut [Argument]) -> Rejection {
    match amd::run(object, kernel, launch, arguments) {
        Err(Error::Rejected(rejection)) => rejection,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_wrong_launch_is_rejected() {
    let (object, one) = (object(""), Launch::default());
    let null = &mut [Argument::Null];
    assert!(matches!(rejection(&object, Some("other"), &one, null), Rejection::UnknownKernel { .. }));
    assert_eq!(rejection(&object, None, &one, &mut []), Rejection::ArgumentCount { expected: 1, given: 0 });
    assert_eq!(
        rejection(&object, None, &one, &mut [Argument::Shared(4)]),
        Rejection::ArgumentMismatch { number: 1, expected: Parameter::Buffer }
    );
    assert_eq!(rejection(&object, None, &Launch::linear(0, 1), null), Rejection::LaunchShape);
    assert_eq!(
        rejection(&object, None, &Launch::linear(1, 257), null),
        Rejection::GroupTooLarge { given: 257, limit: 256 }
    );
}

#[test]
fn a_descriptor_that_the_hardware_would_misread_is_rejected() {
    let object = object("");
    let sizes: Vec<u8> = [1024_u32, 16, 8].iter().flat_map(|size| size.to_le_bytes()).collect();
    let descriptor = object.windows(12).position(|bytes| bytes == sizes).unwrap();
    for (offset, flipped, complaint) in [
        (0, 4, "disagree on the size of LDS"),
        (4, 4, "disagree on the size of scratch"),
        (8, 16, "disagree on the size of the arguments"),
        (16, 4, "not aligned to 256"),
        (19, 64, "not in code"),
        (24, 1, "reserved"),
        (48, 4, "disagree on VGPRs"),
        (49, 1, "disagree on SGPRs"),
        (49, 16, "rounds only to nearest"),
        (52, 1, "scratch is off"),
        (52, 4, "miscounts its user SGPRs"),
        (54, 1, "must be zero"),
    ] {
        let mut damaged = object.clone();
        damaged[descriptor + offset] ^= flipped;
        let outcome = amd::run(&damaged, None, &Launch::default(), &mut [Argument::Null]);
        let message = outcome.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(complaint), "byte {offset}: {message}");
    }
}

#[test]
fn segments_are_limited() {
    const SEGMENT_COUNT: usize = 56;
    let mut object = object("");
    object.resize(object.len() + 4096, 0);
    object[SEGMENT_COUNT] = 65;
    let message = rejection(&object, None, &Launch::default(), &mut [Argument::Null]).to_string();
    assert!(message.contains("more than 64 segments"), "{message}");
}

#[test]
fn a_damaged_file_gives_an_error_or_runs_but_never_panics() {
    let object = object(
        "ds_write_b32 v1, v0 | buffer_store_dword v0, off, s[0:3], 0 | v_add_f64 v[2:3], v[4:5], 1.0
         v_cmp_lt_u32 vcc, 3, v0 | s_and_saveexec_b64 s[10:11], vcc | global_atomic_add v2, v1, v0, s[8:9] glc",
    );
    let settings = Launch { step_limit: 100, ..Launch::linear(1, 8) };
    assert!((0..object.len()).step_by(7).all(|length| launch(&object[..length], &settings, &[0; 8]).is_err()));
    let mut noise = Noise::new(0);
    let mut refused = 0;
    for place in (0..object.len()).filter(|&place| object[place & !7..].iter().take(8).any(|&byte| byte != 0)) {
        let mut damaged = object.clone();
        damaged[place] ^= 1 << (noise.word() % 8);
        refused += usize::from(launch(&damaged, &settings, &[0; 8]).is_err());
    }
    assert!(refused > 300, "{refused}");
}

#[test]
fn counts_follow_the_model() {
    let object =
        object("global_load_dword v2, v1, s[8:9] | s_waitcnt vmcnt(0) | v_rcp_f32 v2, v2 | ds_write_b32 v1, v2");
    let (_, counts) = launch(&object, &Launch::linear(3, 65), &[0; 65]).unwrap();
    assert_eq!((counts.waves, counts.instructions, counts.vector_instructions), (6, 6 * 10, 6 * 2));
    assert_eq!((counts.scalar_loads, counts.global_loads, counts.lds_accesses, counts.global_stores), (6, 6, 6, 0));
    // Seven plain instructions, two accesses of one word, and one at a quarter of the rate.
    assert_eq!(counts.issue_cycles, 6 * (7 * 4 + 2 * 8 + 16));
    assert_eq!(counts.cycles - counts.issue_cycles, 6 * (64 - 8 + 320 - 4));
}
