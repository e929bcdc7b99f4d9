//! Scalar operations, against the same sums in 128 bits.

use wavesmith_ir::{Flags, Op};

use crate::{bytes, instructions, kernel, read, run, run_on, words};

/// The operands and the result are read as signed or unsigned numbers. `None` leaves a case out.
type Reference<'a> = &'a dyn Fn(i128, i128) -> Option<i128>;

/// Checks `code`, which makes `%r` from `%a` and `%b`, all of type `T`, on the edges of a width.
fn check(bits: u32, signed: bool, code: &str, reference: Reference) {
    let mask = u64::MAX >> (64 - bits);
    let half = mask / 2;
    let edges =
        [0, 1, 2, 3, 7, half / 2, half - half.min(1), half, half + 1, half + 2, mask - 1, mask, 0x0123_4567_89ab_cdef];
    let number = |raw: u64| i128::from(raw) - if signed && raw > half { 1 << bits } else { 0 };
    let pairs = edges.iter().flat_map(|a| edges.iter().map(move |b| [a & mask, b & mask]));
    let cases: Vec<_> = pairs.filter_map(|[a, b]| Some((a, b, reference(number(a), number(b))?))).collect();
    let code = code.replace('T', &format!("i{bits}"));
    let body = format!(
        "%id = call i32 @llvm.amdgcn.workitem.id.x()
         %at.a = getelementptr [2 x i64], ptr addrspace(1) %p, i32 %id
         %at.b = getelementptr [2 x i64], ptr addrspace(1) %p, i32 %id, i32 1
         %a = load i{bits}, ptr addrspace(1) %at.a
         %b = load i{bits}, ptr addrspace(1) %at.b
         {code}
         store i{bits} %r, ptr addrspace(1) %at.a"
    );
    let buffer = cases.iter().flat_map(|&(a, b, _)| [a, b]).flat_map(u64::to_le_bytes).collect();
    let results = run_on(&read(&kernel(&body, "")), cases.len() as u32, buffer);
    for (&(a, b, expected), result) in cases.iter().zip(results.as_chunks::<8>().0.iter().step_by(2)) {
        assert_eq!(u64::from_le_bytes(*result), expected as u64 & mask, "{code} on {a:#x} and {b:#x}");
    }
}

fn range(bits: u32, signed: bool) -> (i128, i128) {
    if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}

fn for_each_type(widths: &[u32], mut test: impl FnMut(u32, bool, &str)) {
    for &bits in widths {
        test(bits, false, "u");
        test(bits, true, "s");
    }
}

#[test]
fn binary_instructions_at_every_width() {
    for_each_type(&[1, 8, 16, 32, 64], |bits, signed, sign| {
        let binary =
            |name: &str, reference: Reference| check(bits, signed, &format!("%r = {name} T %a, %b"), reference);
        let divides = |a: i128, b: i128| a.checked_div(b).is_some_and(|quotient| quotient <= range(bits, signed).1);
        let shifts = |b: i128| (0..bits.into()).contains(&b);
        binary("add", &|a, b| Some(a + b));
        binary("sub", &|a, b| Some(a - b));
        binary("mul", &|a, b| Some(a.wrapping_mul(b)));
        binary("and", &|a, b| Some(a & b));
        binary("or", &|a, b| Some(a | b));
        binary("xor", &|a, b| Some(a ^ b));
        binary(&format!("{sign}div"), &|a, b| divides(a, b).then(|| a / b));
        binary(&format!("{sign}rem"), &|a, b| divides(a, b).then(|| a % b));
        binary("shl", &|a, b| shifts(b).then(|| a << b));
        binary(if signed { "ashr" } else { "lshr" }, &|a, b| shifts(b).then(|| a >> b));
        check(bits, signed, &format!("%r = call T @llvm.{sign}min.T(T %a, T %b)"), &|a, b| Some(a.min(b)));
        check(bits, signed, &format!("%r = call T @llvm.{sign}max.T(T %a, T %b)"), &|a, b| Some(a.max(b)));
    });
}

#[test]
fn comparisons_at_every_width() {
    for_each_type(&[1, 8, 32, 64], |bits, signed, sign| {
        let compare = |name: &str, holds: fn(&i128, &i128) -> bool| {
            let code = format!("%c = icmp {name} T %a, %b\n%r = select i1 %c, T 1, T 0");
            check(bits, signed, &code, &|a, b| Some(holds(&a, &b).into()));
        };
        compare("eq", i128::eq);
        compare("ne", i128::ne);
        compare(&format!("{sign}lt"), i128::lt);
        compare(&format!("{sign}le"), i128::le);
        compare(&format!("{sign}gt"), i128::gt);
        compare(&format!("{sign}ge"), i128::ge);
    });
}

#[test]
fn saturation_and_overflow() {
    for_each_type(&[8, 16, 32, 64], |bits, signed, sign| {
        let (least, most) = range(bits, signed);
        let saturating = |name: &str, exact: Reference| {
            let code = format!("%r = call T @llvm.{sign}{name}.sat.T(T %a, T %b)");
            check(bits, signed, &code, &|a, b| Some(exact(a, b)?.clamp(least, most)));
        };
        saturating("add", &|a, b| Some(a + b));
        saturating("sub", &|a, b| Some(a - b));
        saturating("shl", &|a, b| (0..bits.into()).contains(&b).then(|| a << b));
        let overflowing = |name: &str, exact: fn(i128, i128) -> (i128, bool)| {
            let call = format!("%pair = call {{ T, i1 }} @llvm.{sign}{name}.with.overflow.T(T %a, T %b)");
            check(bits, signed, &format!("{call}\n%r = extractvalue {{ T, i1 }} %pair, 0"), &|a, b| {
                Some(exact(a, b).0)
            });
            let flag = format!("{call}\n%flag = extractvalue {{ T, i1 }} %pair, 1\n%r = zext i1 %flag to T");
            check(bits, signed, &flag, &|a, b| {
                Some((exact(a, b).1 || !(least..=most).contains(&exact(a, b).0)).into())
            });
        };
        overflowing("add", i128::overflowing_add);
        overflowing("sub", i128::overflowing_sub);
        overflowing("mul", i128::overflowing_mul);
        check(bits, signed, &format!("%r = call T @llvm.{sign}cmp.T.T(T %a, T %b)"), &|a, b| Some((a - b).signum()));
    });
}

#[test]
fn bit_intrinsics() {
    for bits in [8, 16, 32, 64] {
        let unary = |name: &str, extra: &str, reference: &dyn Fn(u64) -> u64| {
            let code = format!("%r = call T @llvm.{name}.T(T %a{extra})");
            check(bits, false, &code, &|a, _| Some(reference(a as u64).into()));
        };
        unary("ctpop", "", &|a| a.count_ones().into());
        unary("ctlz", ", i1 false", &|a| (a.leading_zeros() - (64 - bits)).into());
        unary("cttz", ", i1 false", &|a| a.trailing_zeros().min(bits).into());
        unary("bitreverse", "", &|a| a.reverse_bits() >> (64 - bits));
        if bits > 8 {
            unary("bswap", "", &|a| a.swap_bytes() >> (64 - bits));
        }
        check(bits, true, "%r = call T @llvm.abs.T(T %a, i1 false)", &|a, _| Some(a.abs()));
        check(bits, false, "%r = call T @llvm.fshl.T(T %a, T %b, T 3)", &|a, b| Some(a << 3 | b >> (bits - 3)));
        check(bits, false, "%r = call T @llvm.fshr.T(T %a, T %b, T 3)", &|a, b| Some(a << (bits - 3) | b >> 3));
    }
}

#[test]
fn bit_fields() {
    let field = |name: &str, start: u32, width: u32| {
        let call = format!("call i32 @llvm.amdgcn.{name}.i32(i32 {}, i32 {start}, i32 {width})", 0x8000_0a50_u32);
        run(&format!("%r = {call}\nstore i32 %r, ptr addrspace(1) %p"), "", &[1])[0] as i32
    };
    let places = [(4, 4), (40, 36), (4, 0), (4, 32), (28, 8)];
    assert_eq!(places.map(|(start, width)| field("ubfe", start, width)), [5, 10, 0, 0, 8]);
    assert_eq!(places.map(|(start, width)| field("sbfe", start, width)), [5, -6, 0, 0, -8]);
}

#[test]
fn float_comparisons() {
    let holds_for = [
        ("false", 0b0000),
        ("oeq", 0b0010),
        ("ogt", 0b0100),
        ("oge", 0b0110),
        ("olt", 0b0001),
        ("ole", 0b0011),
        ("one", 0b0101),
        ("ord", 0b0111),
        ("ueq", 0b1010),
        ("ugt", 0b1100),
        ("uge", 0b1110),
        ("ult", 0b1001),
        ("ule", 0b1011),
        ("une", 0b1101),
        ("uno", 0b1000),
        ("true", 0b1111),
    ];
    for (name, outcomes) in holds_for {
        let body = format!(
            "%x = load <4 x float>, ptr addrspace(1) %p
             %c = fcmp {name} <4 x float> %x, splat (float 1.0)
             store <4 x i1> %c, ptr addrspace(1) %p"
        );
        assert_eq!(run(&body, "", &[0.0, 1.0, 2.0, f32::NAN].map(f32::to_bits))[0], outcomes, "{name}");
    }
}

#[test]
fn float_operations_and_literals() {
    let cases: &[(&str, u32)] = &[
        ("fadd float 1.500000e+00, -2.5e-01", 1.25_f32.to_bits()),
        ("fneg float 0x7FF4000020000000", 0xffa0_0001),
        ("fneg float 0x36A0000000000000", 0x8000_0001),
        ("fneg float 0xFFF0000000000000", 0x7f80_0000),
        ("fpext half 0xH3C01 to float", 0x3f80_2000),
        ("fpext half 2.5 to float", 2.5_f32.to_bits()),
        ("fptrunc double 0.1 to float", 0.1_f32.to_bits()),
        ("sitofp i1 true to float", (-1.0_f32).to_bits()),
        ("uitofp nneg i8 200 to float", 200.0_f32.to_bits()),
        ("call float @llvm.fmuladd.f32(float 2.0, float 3.0, float 1.0)", 7.0_f32.to_bits()),
        ("call float @llvm.round.f32(float 2.5)", 3.0_f32.to_bits()),
        ("call float @llvm.rint.f32(float 2.5)", 2.0_f32.to_bits()),
        ("call float @llvm.trunc.f32(float -2.5)", (-2.0_f32).to_bits()),
        ("call float @llvm.ldexp.f32.i16(float 3.0, i16 -1)", 1.5_f32.to_bits()),
        ("call float @llvm.ldexp.f32.i64(float 3.0, i64 4294967296)", 0x7f80_0000),
        ("call float @llvm.vector.reduce.fadd.v2f32(float 1.0, <2 x float> <float 2.0, float 4.0>)", 7.0_f32.to_bits()),
    ];
    for &(code, expected) in cases {
        assert_eq!(run(&format!("%r = {code}\nstore float %r, ptr addrspace(1) %p"), "", &[0]), [expected], "{code}");
    }
    let body = "%pair = call { float, i32 } @llvm.frexp.f32.i32(float 12.0)
        %rounded = call i32 @llvm.lround.i32.f32(float -2.5)
        %clamped = call i32 @llvm.fptoui.sat.i32.f32(float -7.0)
        %is.zero = call i1 @llvm.is.fpclass.f32(float -0.0, i32 32)
        %1 = insertvalue { { float, i32 }, i32, i32, i1 } poison, { float, i32 } %pair, 0
        %2 = insertvalue { { float, i32 }, i32, i32, i1 } %1, i32 %rounded, 1
        %3 = insertvalue { { float, i32 }, i32, i32, i1 } %2, i32 %clamped, 2
        %4 = insertvalue { { float, i32 }, i32, i32, i1 } %3, i1 %is.zero, 3
        store { { float, i32 }, i32, i32, i1 } %4, ptr addrspace(1) %p";
    assert_eq!(run(body, "", &[9; 5]), [0.75_f32.to_bits(), 4, -3_i32 as u32, 0, 1]);
}

#[test]
fn promises_become_flags() {
    let flags_of = |code: &str, op: Op| {
        let body = format!("%i = load i32, ptr addrspace(1) %p\n%f = load float, ptr addrspace(1) %p\n%r = {code}");
        let module = read(&kernel(&body, "!0 = !{float 2.5}\n!1 = !{float 3.0}\n!2 = !{}"));
        instructions(&module).iter().rfind(|inst| inst.op == op).unwrap().flags
    };
    assert_eq!(flags_of("add i32 %i, 1", Op::Add), Flags::empty());
    assert_eq!(flags_of("shl nuw nsw i32 %i, %i", Op::Shl), Flags::OPEN | Flags::NSW | Flags::NUW);
    assert_eq!(flags_of("sdiv exact i32 %i, %i", Op::SDiv), Flags::OPEN);
    assert_eq!(flags_of("fptosi float %f to i32", Op::FToS), Flags::OPEN);
    assert_eq!(flags_of("call i32 @llvm.ctlz.i32(i32 %i, i1 true)", Op::Clz), Flags::OPEN);
    assert_eq!(flags_of("fmul ninf contract reassoc float %f, %f", Op::FMul), Flags::CONTRACT);
    assert_eq!(flags_of("fdiv float %f, %f, !fpmath !0", Op::FDiv), Flags::RELAXED);
    assert_eq!(flags_of("fdiv afn float %f, %f", Op::FDiv), Flags::APPROX);
    assert_eq!(flags_of("call float @llvm.sqrt.f32(float %f), !fpmath !0", Op::Sqrt), Flags::empty());
    assert_eq!(
        flags_of("call nsz float @llvm.sqrt.f32(float %f), !fpmath !1", Op::Sqrt),
        Flags::RELAXED | Flags::NO_SIGNED_ZERO
    );
    assert_eq!(flags_of("getelementptr float, ptr addrspace(1) %p, i32 %i", Op::Shl), Flags::empty());
    assert_eq!(flags_of("getelementptr inbounds [3 x i8], ptr addrspace(1) %p, i32 %i", Op::Mul), Flags::NSW);
    assert_eq!(flags_of("freeze i32 %i", Op::Copy), Flags::empty());
}

#[test]
fn lanes_count_and_exchange() {
    let body = "%id = call i32 @llvm.amdgcn.workitem.id.x()
        %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
        %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
        %odd = trunc i32 %id to i1
        %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
        %halves = bitcast i64 %ballot to <2 x i32>
        %first = extractelement <2 x i32> %halves, i32 0
        %second = extractelement <2 x i32> %halves, i32 1
        %some = call i32 @llvm.amdgcn.mbcnt.lo(i32 %first, i32 100)
        %rank = call i32 @llvm.amdgcn.mbcnt.hi(i32 %second, i32 %some)
        %next = add i32 %id, 1
        %address = shl i32 %next, 2
        %permuted = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %id)
        %fifth = call i32 @llvm.amdgcn.readlane.i32(i32 %next, i32 5)
        %lowest = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %next)
        %1 = insertvalue [6 x i32] undef, i32 %low, 0
        %2 = insertvalue [6 x i32] %1, i32 %lane, 1
        %3 = insertvalue [6 x i32] %2, i32 %rank, 2
        %4 = insertvalue [6 x i32] %3, i32 %permuted, 3
        %5 = insertvalue [6 x i32] %4, i32 %fifth, 4
        %6 = insertvalue [6 x i32] %5, i32 %lowest, 5
        %at = getelementptr [6 x i32], ptr addrspace(1) %p, i32 %id
        store [6 x i32] %6, ptr addrspace(1) %at";
    let expected: Vec<u32> = (0..64).flat_map(|id: u32| [id.min(32), id, 100 + id / 2, (id + 1) % 64, 6, 1]).collect();
    assert_eq!(words(&run_on(&read(&kernel(body, "")), 64, bytes(&[0; 6 * 64]))), expected);
}

#[test]
fn an_undefined_field_leaves_its_neighbour_alone() {
    let body = "%unset = zext i32 undef to i64
        %high = shl nuw i64 %unset, 32
        %both = add nuw nsw i64 %high, 5
        %low = trunc i64 %both to i32
        store i32 %low, ptr addrspace(1) %p";
    assert_eq!(crate::run(body, "", &[0]), [5]);
}
