//! Bad and unsupported input is named and placed, and never panics.

use wavesmith::{ReadOptions, Source, ir};

use crate::forms::{CLASSIC, STABLEHLO};
use crate::{SUM, name_of};

#[track_caller]
fn refused(text: &str, message: &str, place: &str) {
    let error = Source::new(name_of(text), text).unwrap().read(&ReadOptions::default()).unwrap_err();
    let at = &text[error.pos().unwrap().0 as usize..];
    assert!(error.to_string().contains(message) && at.starts_with(place), "{error} at {at:.60}");
}

#[test]
fn hlo() {
    for (line, message, place) in [
        ("y = s32[4] all-reduce(x), to_apply=sum", "the operation `all-reduce` is not supported", "all-reduce"),
        ("y = s32[4] custom-call(x), custom_call_target=\"f\"", "the custom call `f` is not", "custom-call"),
        ("y = c64[4] convert(x)", "the type `c64` is not supported", "c64"),
        ("y = s32[<=4] copy(x)", "a dynamic shape", "<=4"),
        ("y = s32[5] negate(x)", "the result is s32[4], not s32[5]", "negate"),
        ("y = s32[4] sine(x)", "doesn't take s32", "sine"),
        ("y = s32[4] add(x)", "doesn't take 1 operands", "add(x)"),
        ("y = s32[4] add(x, z)", "`z` is not defined", "z)"),
        ("y = s32[4] slice(x), slice={[1:5]}", "out of range", "slice(x)"),
        ("y = s32[4] constant({...})", "leaves out", "{...}"),
        ("y = s32[4] constant({1, 2})", "doesn't have 2 elements", "{1, 2}"),
        ("y = s32[2,2] constant({{1, 2, 3}, {4}})", "doesn't have 3 elements along dimension 1", "{1, 2, 3}"),
        ("y = s32[4] negate(x), saturates=true", "`negate` with `saturates` is not supported", "negate"),
        ("y = pred[4] compare(x, x), direction=LT, order=ODD", "the order `ODD`", "compare"),
        ("y = s8[] constant(300)", "a value of type s8", "300"),
        ("y = s32[65536,65536] iota(), iota_dimension=0", "more than 2147483647 elements", "s32[65536"),
    ] {
        refused(&format!("{SUM} e {{ x = s32[4] parameter(0) {line} }}"), message, place);
    }
}

#[test]
fn stablehlo() {
    let module =
        |line| format!("func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {{ {line} return %x : tensor<4xf32> }}");
    for (line, message, place) in [
        ("%y = stablehlo.fft %x, type = FFT", "the operation `stablehlo.fft` is not supported", "stablehlo.fft"),
        ("%y = \"stablehlo.all_gather\"(%x) : (tensor<4xf32>) -> tensor<4xf32>", "`stablehlo.all_gather`", "\"stab"),
        ("%y = stablehlo.abs %x : tensor<?xf32>", "a dynamic shape", "%y"),
        ("%y = stablehlo.abs %y : tensor<4xf32>", "before its definition", "stablehlo.abs"),
        ("%y = call @main(%x) : (tensor<4xf32>) -> tensor<4xf32>", "more than 64 levels", "call"),
        ("%y = call @other(%x) : (tensor<4xf32>) -> tensor<4xf32>", "`@other` is not defined", "call"),
    ] {
        refused(&module(line), message, place);
    }
}

#[test]
fn calls_that_multiply_meet_a_limit() {
    let level = |n| {
        format!(
            "c{} {{ x = s32[] parameter(0)  y = s32[] call(x), to_apply=c{n}  z = s32[] call(y), to_apply=c{n} }}\n",
            n + 1
        )
    };
    let text = format!("c0 {{ x = s32[] parameter(0) }}\n{}", (0..50).map(level).collect::<String>());
    refused(&text, "with every call inlined", "call");
}

/// One of each operation that has attributes to get wrong.
const ATTRIBUTES: &str = "
ge { a = s32[] parameter(0)  b = s32[] parameter(1)  c = pred[] compare(a, b), direction=GE }
e { x = s32[1,4,2] parameter(0)  w = s32[2,1,4] parameter(1)  z = s32[] constant(0)  i = s32[2,1] parameter(2)
  c = s32[1,3,4] convolution(x, w), window={size=2 stride=2 pad=1_1 lhs_dilate=1}, dim_labels=b0f_0io->b0f, feature_group_count=2
  r = s32[1,2,2] reduce-window(x, z), window={size=1x2x1 stride=1x2x1}, to_apply=sum
  s = s32[1,4,2] select-and-scatter(x, r, z), window={size=1x2x1 stride=1x2x1}, select=ge, scatter=sum
  d = s32[1,2,2] dot(x, w), lhs_batch_dims={0}, rhs_batch_dims={1}, lhs_contracting_dims={1}, rhs_contracting_dims={2}
  g = s32[2,1] gather(w, i), offset_dims={1}, collapsed_slice_dims={2}, start_index_map={2}, index_vector_dim=1,
      slice_sizes={1,1,1}, operand_batching_dims={0}, start_indices_batching_dims={0}
  t = s32[2,1,4] scatter(w, i, g), update_window_dims={1}, inserted_window_dims={0,2}, scatter_dims_to_operand_dims={2},
      index_vector_dim=1, to_apply=sum
  p = s32[3,1] pad(i, z), padding=1_-1_1x0_0  o = s32[3,1] sort(p), dimensions={0}, to_apply=ge
  j = s32[2,2] concatenate(i, g), dimensions={1}  k = (s32[2,1], s32[2,1]) topk(j), k=1
  all = (s32[1,3,4], s32[1,4,2], s32[1,2,2], s32[2,1,4], s32[3,1], (s32[2,1], s32[2,1])) tuple(c, s, d, t, o, k) }";

#[test]
fn a_damaged_module_is_refused_or_gives_valid_kernels() {
    for text in [CLASSIC, STABLEHLO, &format!("{SUM}{ATTRIBUTES}")] {
        crate::read(text);
        let accepts = |damaged: &str| {
            let input = Source::new(name_of(text), damaged).unwrap().read(&ReadOptions::default());
            input.map(|input| ir::verify(&input.module).unwrap()).is_ok()
        };
        let (mut tried, mut accepted) = (0, 0);
        for (at, _) in
            text.match_indices(|it: char| it.is_ascii_digit()).filter(|(at, _)| !text[..*at].ends_with(['s', '3']))
        {
            for number in ["0", "3", "-1", "2147483647", ""] {
                tried += 1;
                accepted += usize::from(accepts(&format!("{}{number}{}", &text[..at], &text[at + 1..])));
            }
            accepts(&text[..at]);
        }
        assert!(0 < accepted && accepted < tried);
    }
}

#[test]
fn a_long_comparator_in_each_stage_of_a_sort_meets_a_limit() {
    let chain: String = (0..4000).map(|n| format!("p{} = pred[] not(p{n})\n", n + 1)).collect();
    let text = format!(
        "less {{ a = s32[] parameter(0)  b = s32[] parameter(1)  p0 = pred[] compare(a, b), direction=LT {chain} }}
        e {{ x = s32[1000000000] parameter(0)  y = s32[1000000000] sort(x), dimensions={{0}}, to_apply=less }}"
    );
    refused(&text, "with every call inlined", "sort");
}
