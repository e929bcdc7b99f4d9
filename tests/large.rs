//! Kernels with thousands of branches give the right values, or a refusal before time and memory run out.

use wavesmith::exec::{Argument, Launch, amd};
use wavesmith::{Compiled, Context, Error, OptLevel, Options, ir};

/// `%x` is the work-item's word, at `%at`.
fn compile(body: &str) -> Result<Compiled, Error> {
    let source = format!(
        "kernel @k(%words: ptr.global) {{
            %id = local_id.x
            %index = zext i64 %id
            %offset = shl %index, 2
            %at = ptradd %words, %offset
            %x = load i32 %at
            {body}
        }}"
    );
    let options =
        Options { target: "gfx900".parse().unwrap(), opt_level: OptLevel::O0, check: true, ..Options::default() };
    Context::default().compile(ir::text::parse(&source).unwrap(), &options)
}

fn repeat(count: u32, piece: impl Fn(u32) -> String) -> String {
    (0..count).map(piece).collect()
}

fn buffer(words: [u32; 4]) -> [Argument; 1] {
    [Argument::Buffer(words.map(u32::to_le_bytes).concat())]
}

/// Each branch leads to its own step of one stair, so lanes may be waiting for all the steps at once.
fn stair(steps: u32) -> String {
    let branches = repeat(steps, |n| format!("%c{n} = icmp eq %x, {n}\n branch %c{n}, step{n}, on{n}\n on{n}:\n"));
    let stair = repeat(steps, |n| format!("jump step{n}\n step{n}:\n atomic add relaxed wave i32 %at, 1\n"));
    format!("{branches} {stair} return")
}

#[test]
fn joins_are_still_found_once_the_search_gives_in() {
    let exits = repeat(2000, |n| format!("%c{n} = icmp eq %x, {n}\n branch %c{n}, found({}), on{n}\n on{n}:\n", 3 * n));
    let body = format!(
        "{exits} jump found(1)
        found(%value: i32):
            jump count(0)
        count(%i: i32):
            %next = add %i, 1
            %more = icmp ult %i, %id
            branch %more, count(%next), counted
        counted:
            %first = icmp eq %id, 0
            branch %first, done(%value), other
        other:
            %sum = add %value, %next
            jump done(%sum)
        done(%result: i32):
            store %at, %result
            return"
    );
    let mut arguments = buffer([5, 1999, 2000, 0]);
    amd::run(&compile(&body).unwrap().object().unwrap(), None, &Launch::linear(1, 4), &mut arguments).unwrap();
    assert!(arguments == buffer([15, 5999, 4, 4]));
}

#[test]
fn the_places_that_lanes_wait_for_have_a_limit() {
    let mut arguments = buffer([0, 150, 199, 200]);
    amd::run(&compile(&stair(200)).unwrap().object().unwrap(), None, &Launch::linear(1, 4), &mut arguments).unwrap();
    assert!(arguments == buffer([200, 200, 200, 400]));
    assert!(compile(&stair(3000)).is_err_and(|error| error.to_string().contains("more than 2048 places")));
}

#[test]
fn live_words_have_a_limit() {
    let loads = repeat(5000, |n| format!("%v{n} = load volatile i32 %at\n"));
    let skips = repeat(2000, |n| {
        format!("branch %c, then{n}, on{n}\n then{n}:\n store volatile %at, %x\n jump on{n}\n on{n}:\n")
    });
    let stores = repeat(5000, |n| format!("store volatile %at, %v{n}\n"));
    let result = compile(&format!("{loads} %c = icmp eq %x, 0\n {skips} {stores} return"));
    assert!(matches!(result, Err(Error::TooManyLiveWords { .. })));
}
