//! How much is fused, and what a plan holds.

use wavesmith::tensor::Plan;
use wavesmith::tensor::plan::Step;

use crate::{SUM, check, read};

fn plan(text: &str) -> Plan {
    read(text).plan.unwrap()
}

fn instructions(text: &str) -> usize {
    read(text).module.functions.iter().map(|function| function.insts.len()).sum()
}

#[test]
fn a_chain_is_one_kernel_however_its_values_are_shared() {
    let step = |n| format!("a{n} = f32[99] tanh(x{n})  x{} = f32[99] multiply(a{n}, x{n})\n", n + 1);
    let text = format!("e {{ x0 = f32[99] parameter(0) {} }}", (0..50).map(step).collect::<String>());
    assert_eq!(plan(&text).steps.len(), 1);
    assert!(instructions(&text) < 150);
}

#[test]
fn code_grows_in_proportion_to_stencils_and_long_chains() {
    let stencil = |n: usize| {
        format!(
            "a{n} = s32[64] pad(x{n}, zero), padding=1_-1  b{n} = s32[64] pad(x{n}, zero), padding=-2_2
             x{} = s32[64] add(a{n}, b{n})\n",
            n + 1
        )
    };
    let turn = |n: usize| format!("a{n} = s32[64] reverse(x{n}), dimensions={{0}}  x{} = s32[64] abs(a{n})\n", n + 1);
    for step in [&stencil as &dyn Fn(usize) -> String, &turn] {
        let steps: String = (0..3000).map(step).collect();
        let text = format!("e {{ x0 = s32[64] parameter(0)  zero = s32[] constant(0) {steps} }}");
        assert!(instructions(&text) < 200 * 3000);
        assert!(plan(&text).temporaries.len() <= 6);
    }
}

#[test]
fn a_softmax_is_at_most_two_kernels() {
    for (dims, axis, launches) in [([4096, 1000], 1, 1), ([2, 100_000], 1, 2), ([100, 300], 0, 1)] {
        let (kept, lines) = (1 - axis, dims[1 - axis]);
        let text = format!(
            "max {{ a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] maximum(a, b) }} {}
             e {{ x = f32{dims:?} parameter(0)  least = f32[] constant(-inf)  zero = f32[] constant(0)
                  m = f32[{lines}] reduce(x, least), dimensions={{{axis}}}, to_apply=max
                  ms = f32{dims:?} broadcast(m), dimensions={{{kept}}}
                  d = f32{dims:?} subtract(x, ms)  p = f32{dims:?} exponential(d)
                  s = f32[{lines}] reduce(p, zero), dimensions={{{axis}}}, to_apply=sum
                  ss = f32{dims:?} broadcast(s), dimensions={{{kept}}}
                  y = f32{dims:?} divide(p, ss) }}",
            SUM.replace("s32", "f32")
        );
        assert_eq!(plan(&text).steps.len(), launches);
    }
}

/// Doubles `x` and adds `step`, for `count` rounds.
pub const LOOP: &str = "
test { s = (s32[], s32[2], s32[2]) parameter(0)  n = s32[] get-tuple-element(s), index=0  zero = s32[] constant(0)
       more = pred[] compare(n, zero), direction=NE }
body { s = (s32[], s32[2], s32[2]) parameter(0)  n = s32[] get-tuple-element(s), index=0  one = s32[] constant(1)
       x = s32[2] get-tuple-element(s), index=1  step = s32[2] get-tuple-element(s), index=2
       m = s32[] subtract(n, one)  twice = s32[2] add(x, x)  y = s32[2] add(twice, step)
       t = (s32[], s32[2], s32[2]) tuple(m, y, step) }
ENTRY e { count = s32[] parameter(0)  x = s32[2] parameter(1)  step = s32[2] reverse(x), dimensions={0}
       s = (s32[], s32[2], s32[2]) tuple(count, x, step)
       w = (s32[], s32[2], s32[2]) while(s), condition=test, body=body
       y = s32[2] get-tuple-element(w), index=1 }";

#[test]
fn a_loop_is_unrolled_or_left_to_the_plan() {
    for (count, expected) in [(0, [1, 10]), (1, [12, 21]), (4, [166, 175])] {
        check(LOOP, &[vec![count], vec![1, 10]], &[expected.to_vec()]);
    }
    assert!(plan(LOOP).steps.iter().any(|step| matches!(step, Step::While { .. })));
    let fixed = LOOP.replace("x = s32[2] parameter(1)", "x = s32[2] parameter(0)");
    let fixed = fixed.replace("count = s32[] parameter(0)", "count = s32[] constant(4)");
    check(&fixed, &[vec![1, 10]], &[vec![166, 175]]);
    assert_eq!(plan(&fixed).steps.len(), 1);
}

#[test]
fn json_gives_the_plan_back_and_is_checked() {
    let (plan, json) = (plan(LOOP), plan(LOOP).to_json());
    assert_eq!(Plan::from_json(json.as_bytes()).unwrap(), plan);
    for (right, wrong, field) in [
        ("\"version\": 1", "\"version\": 2", "version"),
        ("\"buffers\": [", "\"buffers\": [99, ", "buffers"),
        ("\"swaps\": [", "\"swaps\": [[1, 2], ", "swaps"),
        ("\"s32\"", "\"c64\"", "parameters"),
    ] {
        assert!(Plan::from_json(json.replace(right, wrong).as_bytes()).unwrap_err().to_string().contains(field));
    }
}
