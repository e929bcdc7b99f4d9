//! Vectors and aggregates.

use crate::{instructions, kernel, read, run, run_on};

#[test]
fn bitcasts_between_all_shapes_keep_the_bytes() {
    let shapes =
        ["<128 x i1>", "<16 x i8>", "<8 x half>", "<4 x i32>", "<4 x float>", "<2 x double>", "i128", "<1 x i128>"];
    let input: Vec<u8> = (0..32_u8).map(|index| index.wrapping_mul(37) ^ 0x15).collect();
    for (from, to) in shapes.iter().flat_map(|from| shapes.iter().map(move |to| (from, to))) {
        let body = format!(
            "%x = load {from}, ptr addrspace(1) %p
             %y = bitcast {from} %x to {to}
             %q = getelementptr {to}, ptr addrspace(1) %p, i32 1
             store {to} %y, ptr addrspace(1) %q"
        );
        assert_eq!(run_on(&read(&kernel(&body, "")), 1, input.clone())[16..], input[..16], "{from} to {to}");
    }
}

#[test]
fn an_undefined_lane_spoils_no_other() {
    let body = "%word = bitcast <4 x i8> <i8 1, i8 undef, i8 3, i8 4> to i32
        %kept = and i32 %word, -65281
        store i32 %kept, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[0]), [0x0403_0001]);
}

#[test]
fn lanes_are_chosen_at_run_time() {
    let body = "%v = load <3 x i32>, ptr addrspace(1) %p
        %index = extractelement <3 x i32> %v, i64 0
        %narrow = trunc i32 %index to i8
        %x = extractelement <3 x i32> <i32 10, i32 20, i32 30>, i8 %narrow
        %w = insertelement <3 x i32> %v, i32 %x, i32 %index
        store <3 x i32> %w, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[0, 5, 6, 7]), [10, 5, 6, 7]);
    assert_eq!(run(body, "", &[1, 5, 6, 7]), [1, 20, 6, 7]);
    assert_eq!(run(body, "", &[2, 5, 6, 7]), [2, 5, 30, 7]);
}

#[test]
fn shuffles_and_selects() {
    let body = "%v = load <2 x i32>, ptr addrspace(1) %p
        %s = shufflevector <2 x i32> %v, <2 x i32> <i32 8, i32 9>, <4 x i32> <i32 3, i32 1, i32 poison, i32 0>
        %t = select <4 x i1> <i1 true, i1 true, i1 false, i1 true>, <4 x i32> %s, <4 x i32> splat (i32 -1)
        store <4 x i32> %t, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[4, 5, 0, 0]), [9, 5, u32::MAX, 4]);
}

#[test]
fn wide_integers_move_whole() {
    let body = "%v = select <2 x i1> <i1 false, i1 true>, <2 x i96> <i96 1, i96 -4294967298>, <2 x i96> <i96 18446744073709551619, i96 4>
        %w = shufflevector <2 x i96> %v, <2 x i96> poison, <2 x i32> <i32 1, i32 0>
        store <2 x i96> %w, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[7; 8]), [u32::MAX - 1, u32::MAX - 1, u32::MAX, 3, 0, 1, 7, 7]);
}

#[test]
fn aggregates_pass_through_calls_and_keep_their_padding() {
    let rest = "%inner = type { i8, <2 x i16> }
        %outer = type { [2 x %inner], <{ i8, i32 }>, {} }
        define internal fastcc %outer @swap(%outer %in) {
          %first = extractvalue %outer %in, 0, 0
          %second = extractvalue %outer %in, 0, 1
          %1 = insertvalue %outer %in, %inner %second, 0, 0
          %2 = insertvalue %outer %1, %inner %first, 0, 1
          %3 = insertvalue %outer %2, i32 -1, 1, 1
          ret %outer %3
        }";
    let body = "%x = load %outer, ptr addrspace(1) %p
        %y = call fastcc %outer @swap(%outer %x)
        store %outer %y, ptr addrspace(1) %p";
    let expected = [0xaaaa_aa03, 4, 0xbbbb_bb01, 2, 0xffff_ff05, 0xcccc_ccff];
    assert_eq!(run(body, rest, &[0xaaaa_aa01, 2, 0xbbbb_bb03, 4, 5, 0xcccc_cc00]), expected);
}

#[test]
fn rearranging_costs_no_instructions() {
    let body = "%v = load <20 x float>, ptr addrspace(1) %p, align 16
        %x = extractelement <20 x float> %v, i32 17
        %w = insertelement <20 x float> %v, float %x, i32 0
        %s = shufflevector <20 x float> %w, <20 x float> poison, <2 x i32> zeroinitializer
        %t = bitcast <2 x float> %s to <2 x float>
        %q = getelementptr { [4 x float] }, ptr addrspace(1) %p, i64 0, i32 0, i64 0
        store <2 x float> %t, ptr addrspace(1) %q";
    assert_eq!(instructions(&read(&kernel(body, ""))).len(), 3);
    assert_eq!(run(body, "", &std::array::from_fn::<_, 20, _>(|index| index as u32))[..3], [17, 17, 2]);
}
