//! Integers of the widths that the IR lacks, against the host's 128 bits.

use crate::{kernel, read, run, run_on};

const WIDTHS: [u32; 11] = [2, 7, 12, 24, 31, 33, 48, 63, 65, 96, 127];

/// Checks `code`, which makes `%r` from `%a` and `%b`, all of type `T`. Operands are read as signed or unsigned.
fn check(bits: u32, signed: bool, code: &str, reference: impl Fn(i128, i128) -> Option<i128>) {
    let spare = 128 - bits;
    let number = |raw: i128| if signed { raw << spare >> spare } else { raw & i128::MAX >> (spare - 1) };
    let (sign, mixed) = (1 << (bits - 1), 0x0123_4567_89ab_cdef_f0e1_d2c3_b4a5_9687);
    let edges = [0, 1, 3, 64, i128::from(bits) - 1, (1 << 64) - 1, 1 << 64, sign - 1, sign, -2, -1, mixed];
    let pairs = edges.iter().flat_map(|&a| edges.map(|b| (a, b)));
    let cases: Vec<_> = pairs.filter_map(|(a, b)| Some((a, b, reference(number(a), number(b))?))).collect();
    let body = format!(
        "%id = call i32 @llvm.amdgcn.workitem.id.x()
         %at.a = getelementptr [2 x i128], ptr addrspace(1) %p, i32 %id
         %at.b = getelementptr i128, ptr addrspace(1) %at.a, i32 1
         %a = load T, ptr addrspace(1) %at.a
         %wide.b = load i128, ptr addrspace(1) %at.b
         %b = trunc i128 %wide.b to T
         {code}
         %wide.r = {} T %r to i128
         store i128 %wide.r, ptr addrspace(1) %at.a",
        if signed { "sext" } else { "zext" }
    );
    let module = read(&kernel(&body.replace('T', &format!("i{bits}")), ""));
    let buffer = cases.iter().flat_map(|&(a, b, _)| [a, b]).flat_map(i128::to_le_bytes).collect();
    let results = run_on(&module, cases.len() as u32, buffer);
    for (&(a, b, expected), result) in cases.iter().zip(results.as_chunks().0.iter().step_by(2)) {
        assert_eq!(i128::from_le_bytes(*result), number(expected), "{code} on {a:#x} and {b:#x} in {bits} bits");
    }
}

#[test]
fn arithmetic() {
    for (bits, (signed, sign)) in WIDTHS.into_iter().flat_map(|bits| [(bits, (false, "u")), (bits, (true, "s"))]) {
        let binary = |name: &str, reference: &dyn Fn(i128, i128) -> Option<i128>| {
            check(bits, signed, &format!("%r = {name} T %a, %b"), reference);
        };
        let shifts = |b: i128| (0..bits.into()).contains(&b);
        binary("add", &|a, b| Some(a.wrapping_add(b)));
        binary("sub", &|a, b| Some(a.wrapping_sub(b)));
        binary("mul", &|a, b| Some(a.wrapping_mul(b)));
        binary("xor", &|a, b| Some(a ^ b));
        binary("shl", &|a, b| shifts(b).then(|| a << b));
        binary(if signed { "ashr" } else { "lshr" }, &|a, b| shifts(b).then(|| a >> b));
        if bits < 64 {
            binary(&format!("{sign}div"), &i128::checked_div);
            binary(&format!("{sign}rem"), &i128::checked_rem);
        }
        check(bits, signed, &format!("%r = call T @llvm.{sign}min.T(T %a, T %b)"), |a, b| Some(a.min(b)));
        check(bits, signed, &format!("%r = call T @llvm.{sign}max.T(T %a, T %b)"), |a, b| Some(a.max(b)));
        let compare = |name: &str, holds: fn(&i128, &i128) -> bool| {
            let code = format!("%c = icmp {name} T %a, %b\n%r = sext i1 %c to T");
            check(bits, signed, &code, |a, b| Some(-i128::from(holds(&a, &b))));
        };
        compare("eq", i128::eq);
        compare("ne", i128::ne);
        compare(&format!("{sign}le"), i128::le);
        compare(&format!("{sign}gt"), i128::gt);
    }
}

#[test]
fn intrinsics_and_constants() {
    for bits in WIDTHS {
        check(bits, false, "%r = call T @llvm.ctpop.T(T %a)", |a, _| Some(a.count_ones().into()));
        check(bits, true, "%r = call T @llvm.abs.T(T %a, i1 false)", |a, _| Some(a.abs()));
        check(bits, false, "%r = and T %a, -2", |a, _| Some(a & -2));
    }
}

#[test]
fn more_than_two_limbs() {
    let with = |code: &str| {
        let body = format!("%a = load i192, ptr addrspace(1) %p\n%r = {code}\nstore i192 %r, ptr addrspace(1) %p");
        run(&body, "", &[!0, !0, !0, !0, 0, 1 << 31])
    };
    assert_eq!(with("add i192 %a, 1"), [0, 0, 0, 0, 1, 1 << 31]);
    assert_eq!(with("mul i192 %a, %a"), [1, 0, 0, 0, !1, !0]);
    assert_eq!(with("shl i192 %a, 132"), [0, 0, 0, 0, !15, !0]);
    assert_eq!(with("ashr i192 %a, 100"), [!0 >> 4, 0, !0 << 27, !0, !0, !0]);
}

#[test]
fn vectors_are_computed_lane_by_lane() {
    let body = "%a = load <2 x i32>, ptr addrspace(1) %p
        %narrow = trunc <2 x i32> %a to <2 x i17>
        %sum = add <2 x i17> %narrow, <i17 1, i17 -2>
        %half = ashr <2 x i17> %sum, splat (i17 1)
        %r = sext <2 x i17> %half to <2 x i32>
        store <2 x i32> %r, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[0xffff, 0x20_0008]), [-0x8000_i32 as u32, 3]);
}

#[test]
fn switches_indices_casts_and_stores() {
    let body = "%word = load i32, ptr addrspace(1) %p
        %lanes = bitcast i32 %word to <4 x i8>
        %odd = trunc <4 x i8> %lanes to <4 x i1>
        %mask = bitcast <4 x i1> %odd to i4
        %low = trunc i32 %word to i3
        switch i3 %low, label %other [ i3 3, label %other i3 -1, label %found ]
      other:
        ret void
      found:
        %end = getelementptr i32, ptr addrspace(1) %p, i32 3
        %before = getelementptr i32, ptr addrspace(1) %end, i3 %low
        %float = sitofp i4 %mask to float
        store float %float, ptr addrspace(1) %before
        %narrow = fptosi float %float to i24
        store i24 %narrow, ptr addrspace(1) %end";
    assert_eq!(run(body, "", &[0x0100_000f, 0, 0, 0x5500_0000]), [0x0100_000f, 0, (-7_f32).to_bits(), 0x55ff_fff9]);
}

#[test]
fn three_way_comparisons() {
    for (bits, (signed, name)) in WIDTHS.into_iter().zip([(true, "scmp"), (false, "ucmp")].into_iter().cycle()) {
        let mask = if signed { -1 } else { i128::MAX >> (127 - bits) };
        let code = format!("%r = call T @llvm.{name}.T.T(T %a, T %b)");
        check(bits, signed, &code, |a, b| Some(a.cmp(&b) as i128 & mask));
    }
}

#[test]
fn a_switch_heeds_every_bit() {
    let body = "entry:
        %x = load i128, ptr addrspace(1) %p
        switch i128 %x, label %end [ i128 1, label %one i128 18446744073709551617, label %two i128 -1, label %end ]
      one:
        br label %end
      two:
        br label %end
      end:
        %r = phi i32 [ 5, %entry ], [ 5, %entry ], [ 6, %one ], [ 7, %two ]
        store i32 %r, ptr addrspace(1) %p";
    assert_eq!([[1, 0, 0, 0], [1, 0, 1, 0], [1, 0, 2, 0], [!0; 4]].map(|x| run(body, "", &x)[0]), [6, 7, 5, 5]);
}

#[test]
fn literals_over_128_bits() {
    let stored = |number| run(&format!("store i160 {number}, ptr addrspace(1) %p"), "", &[9; 5]);
    assert_eq!(stored("1020847100762815390390123822295304634370"), [2, 0, 0, 0, 3]);
    assert_eq!(stored("-340282366920938463463374607431768211456"), [0, 0, 0, 0, !0]);
}
