//! The ways to write a module, and XLA's results at the edges.

use wavesmith::{ReadOptions, Source};

use crate::{SUM, check, floats, read, run_on};

pub const CLASSIC: &str = r#"HloModule m, is_scheduled=true, entry_computation_layout={(s32[2,3]{1,0})->(s32[3]{0}, s32[6]{0})}

FileNames
1 "a{b.py"

%größe.1 (a: s32[], b: s32[]) -> s32[] {
  %b = s32[] parameter(1)
  %a = s32[] parameter(0)
  %max-1 = s32[] maximum(s32[] %a, s32[] %b), metadata={op_name="}" source_line=1}
}

%fused (p: s32[2,3]) -> s32[3,2]{0,1} {
  %p = s32[2,3]{1,0} parameter(0)
  ROOT %t = s32[3,2]{0,1} bitcast(s32[2,3]{1,0} %p)
}

ENTRY %main (x: s32[2,3]) -> (s32[3], s32[6]) {
  %x = s32[2,3]{1,0} parameter(0), sharding={replicated}
  %f = s32[3,2]{0,1} fusion(s32[2,3]{1,0} %x), kind=kLoop, calls=%fused
  %both = (s32[], /*index=1*/(s32[3,2]{1,0})) constant((2, ({ {1, 0}, {0, 0}, {0, -0x10} })))
  %least = s32[] get-tuple-element((s32[], (s32[3,2]{1,0})) %both), index=0
  %inner = (s32[3,2]) get-tuple-element(%both), index=1
  %c = s32[3,2] get-tuple-element(%inner), index=0  // A comment.
  %r = s32[3]{0} reduce(%f, %least), dimensions={1}, to_apply=%größe.1
  %s = s32[3,2]{0,1:T(8,128)} add(%f, %c)
  %flat = s32[6] reshape(%s)
  ROOT %all = (s32[3]{0}, s32[6]{0}) tuple(s32[3]{0} %r, s32[6] %flat)
}"#;

pub const STABLEHLO: &str = r#"#here = loc("x")
module @m attributes {mhlo.num_replicas = 1 : i32} {
  func.func public @main(%x: tensor<2x3xi32> loc(#here)) -> (tensor<3xi32> {jax.result_info = "a"}, tensor<6xi32>) {
    %f = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}> : (tensor<2x3xi32>) -> tensor<3x2xi32>
    %least = stablehlo.constant dense<2> : tensor<i32>
    %c = stablehlo.constant dense<"0x0100000000000000000000000000000000000000F0FFFFFF"> : tensor<3x2xi32>
    %r = stablehlo.reduce(%f init: %least) applies stablehlo.maximum across dimensions = [1] : (tensor<3x2xi32>, tensor<i32>) -> tensor<3xi32>
    %t = stablehlo.tuple %f, %c : tuple<tensor<3x2xi32>, tensor<3x2xi32>>
    %e = stablehlo.get_tuple_element %t[1] : (tuple<tensor<3x2xi32>, tensor<3x2xi32>>) -> tensor<3x2xi32>
    %s = stablehlo.composite "my.add" %f, %e {decomposition = @sum} : (tensor<3x2xi32>, tensor<3x2xi32>) -> tensor<3x2xi32>
    %u = stablehlo.custom_call @Sharding(%s) {mhlo.sharding = "{replicated}"} : (tensor<3x2xi32>) -> tensor<3x2xi32>
    %flat = stablehlo.reshape %u : (tensor<3x2xi32>) -> tensor<6xi32> loc(#here)
    return %r, %flat : tensor<3xi32>, tensor<6xi32>
  }
  func.func private @sum(%a: tensor<3x2xi32>, %b: tensor<3x2xi32>) -> tensor<3x2xi32> {
    %0 = stablehlo.add %a, %b : tensor<3x2xi32>
    return %0 : tensor<3x2xi32>
  }
}"#;

#[test]
fn every_form_means_the_same() {
    for text in [CLASSIC, STABLEHLO] {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n\r\n").replace("  ", "\t"))] {
            check(&text, &[vec![1, 9, 0, -4, 5, 7]], &[vec![2, 9, 7], vec![2, -4, 9, 5, 0, -9]]);
        }
    }
}

#[test]
fn integers_at_the_edges() {
    const MIN: i32 = i32::MIN;
    let operands = [vec![7, MIN, -8, -8, -1, 3], vec![0, -1, 32, -3, -3, 2]];
    for (name, expected) in [
        ("divide", [-1, MIN, 0, 2, 0, 1]),
        ("remainder", [7, 0, -8, -2, -1, 1]),
        ("shift-left", [7, 0, 0, 0, 0, 12]),
        ("shift-right-logical", [7, 0, 0, 0, 0, 0]),
        ("shift-right-arithmetic", [7, -1, -1, -1, -1, 0]),
        ("power", [1, 0, 0, 0, -1, 9]),
    ] {
        let text = format!("e {{ a = s32[6] parameter(0)  b = s32[6] parameter(1)  c = s32[6] {name}(a, b) }}");
        check(&text, &operands, &[expected.to_vec()]);
    }
    let text = "e { a = f32[4] parameter(0)  b = s32[4] convert(a) }";
    check(text, &[floats(&[f32::NAN, 3e9, -3e9, -1.9])], &[vec![0, i32::MAX, MIN, -1]]);
}

#[test]
fn indices_out_of_range_are_clamped_or_dropped() {
    let text = format!(
        "{SUM} e {{
          x = s32[5] parameter(0)  at = s32[3] parameter(1)  u = s32[3,2] constant({{{{1, 2}}, {{3, 4}}, {{5, 6}}}})
          g = s32[3,2] gather(x, at), offset_dims={{1}}, collapsed_slice_dims={{}}, start_index_map={{0}},
              index_vector_dim=1, slice_sizes={{2}}
          s = s32[5] scatter(x, at, u), update_window_dims={{1}}, inserted_window_dims={{}},
              scatter_dims_to_operand_dims={{0}}, index_vector_dim=1, to_apply=sum
          last = s32[1] slice(at), slice={{[2:3]}}
          d = s32[5] dynamic-update-slice(x, at, last)
          ROOT all = (s32[3,2], s32[5], s32[5]) tuple(g, s, d)
        }}"
    );
    let expected = [vec![10, 20, 30, 40, 40, 50], vec![10, 20, 33, 44, 50], vec![10, 20, -1, 2, 4]];
    check(&text, &[vec![10, 20, 30, 40, 50], vec![-1, 2, 4]], &expected);
}

#[test]
fn minimum_propagates_nan_unless_it_may_be_fast() {
    let text = "e { a = f32[3] parameter(0)  b = f32[3] parameter(1)  c = f32[3] minimum(a, b)
                    d = pred[3] compare(c, c), direction=NE  is_nan = s32[3] convert(d) }";
    let operands = [floats(&[f32::NAN, 1.0, 1.0]), floats(&[2.0, f32::NAN, 2.0])];
    check(text, &operands, &[vec![1, 1, 0]]);
    let mut options = ReadOptions::default();
    options.fast_min_max = true;
    let fast = Source::new("fast.hlo", text).unwrap().read(&options).unwrap();
    assert_eq!(run_on("gfx900", &fast, &operands), [[0, 0, 0]]);
}

#[test]
fn a_reducer_that_is_not_commutative_sees_the_elements_in_order() {
    for (dims, axis) in [([3, 300], 1), ([70, 3], 0)] {
        let text = format!(
            "latest {{ a = s32[] parameter(0)  b = s32[] parameter(1)  zero = s32[] constant(0)
                       p = pred[] compare(b, zero), direction=EQ  c = s32[] select(p, a, b) }}
             e {{ x = s32{dims:?} parameter(0)  none = s32[] constant(-1)
                  r = s32[3] reduce(x, none), dimensions={{{axis}}}, to_apply=latest }}"
        );
        let value = |line: i32, place: i32| if place < 33 * line { place + 1 } else { 0 };
        let x = (0..dims[0] * dims[1]).map(|at| [at / dims[1], at % dims[1]]).map(|at| value(at[1 - axis], at[axis]));
        check(&text, &[x.collect()], &[vec![-1, 33, 66]]);
    }
}

#[test]
fn floats_compare_in_the_order_that_is_named() {
    let operands = [floats(&[-0.0, 1.0, -f32::NAN, -f32::NAN, 1.0]), floats(&[0.0, f32::NAN, 1.0, f32::NAN, 2.0])];
    for (order, expected) in [
        ("order=PARTIAL", [0, 0, 0, 0, 1]),
        ("order=WEAK", [0, 1, 0, 0, 1]),
        ("order=TOTAL", [1; 5]),
        ("type=TOTALORDER", [1; 5]),
    ] {
        let text = format!(
            "e {{ a = f32[5] parameter(0)  b = f32[5] parameter(1)
                  c = pred[5] compare(a, b), direction=LT, {order}  d = s32[5] convert(c) }}"
        );
        check(&text, &operands, &[expected.to_vec()]);
    }
}

#[test]
fn a_call_of_topk_may_ask_for_the_least() {
    let text = "func.func @main(%x: tensor<3xi32>) -> tensor<1xi32> {
        %top:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 1 : i64, largest = false}}
            : (tensor<3xi32>) -> (tensor<1xi32>, tensor<1xi32>)
        return %top#0 : tensor<1xi32> }";
    check(text, &[vec![5, 2, 9]], &[vec![2]]);
    check(&text.replace("false", "true"), &[vec![5, 2, 9]], &[vec![9]]);
}

/// Sorts the floats in `x`, and gives where each came from.
fn sort_by(comparator: &str, length: usize) -> String {
    format!(
        "before {{ a = f32[] parameter(0)  b = f32[] parameter(1)  i = s32[] parameter(2)  j = s32[] parameter(3)
                   {comparator} }}
         ENTRY e {{ x = f32[{length}] parameter(0)  n = s32[{length}] iota(), iota_dimension=0
                    s = (f32[{length}], s32[{length}]) sort(x, n), dimensions={{0}}, to_apply=before
                    o = s32[{length}] get-tuple-element(s), index=1 }}"
    )
}

const PARTIAL: &str = "c = pred[] compare(a, b), direction=LT";
const NO_ORDERS: [&str; 4] = [
    PARTIAL,
    "c = pred[] compare(a, b), direction=NE, order=TOTAL",
    "m = f32[] negate(b)  c = pred[] compare(a, m), direction=LT, order=TOTAL",
    "l = pred[] compare(a, b), direction=LT, order=TOTAL  q = pred[] compare(a, b), direction=NE, order=TOTAL
     k = pred[] compare(i, j), direction=GT  t = pred[] and(q, k)  c = pred[] or(l, t)",
];

#[test]
fn a_sort_gives_a_permutation_whatever_its_comparator() {
    for (comparator, length) in NO_ORDERS.map(|it| (it, 40)).into_iter().chain([(PARTIAL, 2049)]) {
        let x: Vec<f32> = (0..length).map(|n| if n % 5 == 1 { f32::NAN } else { (n * 7 % 11) as f32 - 5.0 }).collect();
        let mut order = run_on("64", &read(&sort_by(comparator, length)), &[floats(&x)]).remove(0);
        order.sort_unstable();
        assert!(order.into_iter().eq(0..length as i32), "{comparator}");
    }
    check(&sort_by(PARTIAL, 4), &[floats(&[2.0, 1.0, 2.0, -3.0])], &[vec![3, 1, 0, 2]]);
}

#[test]
fn a_sort_by_keys_compares_its_pairs_once() {
    let kernels = |comparator: &str| read(&sort_by(comparator, 40)).module.functions.len();
    let by_size = "p = f32[] abs(a)  q = f32[] abs(b)  c = pred[] compare(p, q), direction=GE, order=TOTAL".to_owned();
    for order in [by_size, NO_ORDERS[3].replace("NE", "EQ")] {
        assert!(kernels(&order) < kernels(PARTIAL), "{order}");
    }
}
