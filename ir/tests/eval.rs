//! The edge cases of `docs/ir.md`, with results worked out apart from the evaluator.

use wavesmith_ir::text::parse;
use wavesmith_ir::{Type, eval};

/// Each line is `type result <- instruction`, on constants. The result `undef` stands for an open one.
fn assert_results(table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (expected, instruction) = line.split_once(" <- ").unwrap();
        let (ty, _) = expected.split_once(' ').unwrap();
        let source = format!("function @f() -> {ty}, {ty} {{\n%r = {instruction}\nreturn %r, {expected}\n}}");
        let function = &parse(&source).expect(line).functions[0];
        let (result, expected) = (function.pool[0], function.pool[1]);
        let args = function.args(result);
        let bits = std::array::from_fn(|n| args.get(n).map_or(0, |&arg| function.constant(arg).unwrap()));
        assert_eq!(eval(&function.insts[result], function.ty(args[0]), bits), function.constant(expected), "{line}");
    }
}

#[test]
fn integers() {
    assert_results(
        "i8 -128 <- add i8 127, 1
        i8 undef <- add nsw i8 127, 1
        i8 -128 <- add nuw i8 127, 1
        i64 undef <- add nuw i64 -1, 1
        i32 undef <- sub nuw i32 0, 1
        i64 undef <- mul nuw i64 -1, -1
        i64 1 <- mul nsw i64 -1, -1
        i64 -2 <- umulhi i64 -1, -1
        i16 -1 <- smulhi i16 -1, 1
        i32 -1 <- udiv i32 7, 0
        i32 -1 <- sdiv i32 -7, 0
        i32 undef <- udiv open i32 7, 0
        i8 -128 <- sdiv i8 -128, -1
        i64 0x8000000000000000 <- sdiv i64 0x8000000000000000, -1
        i8 undef <- srem open i8 -128, -1
        i8 0 <- srem i8 -128, -1
        i32 -3 <- sdiv i32 -7, 2
        i32 -1 <- srem i32 -7, 2
        i16 -7 <- srem i16 -7, 0
        i32 2 <- shl i32 1, 33
        i32 undef <- shl open i32 1, 32
        i8 undef <- shl nsw i8 64, 1
        i8 -128 <- shl nsw i8 -64, 1
        i8 undef <- shl nuw i8 -64, 1
        i8 -64 <- ashr i8 -128, 9
        i8 64 <- lshr i8 -128, 9
        i8 0x23 <- fshl i8 0x12, 0x34, 12
        i64 5 <- fshl i64 5, 6, 64
        i64 6 <- fshr i64 5, 6, 0
        i16 0xcd12 <- fshr i16 0xabcd, 0x1234, 8
        i8 -1 <- smin i8 -1, 1
        i8 1 <- umin i8 -1, 1
        i16 16 <- clz i16 0
        i16 15 <- clz i16 1
        i8 8 <- ctz i8 0
        i64 undef <- ctz open i64 0
        i16 16 <- popcount i16 -1
        i8 0x48 <- bitreverse i8 0x12
        i1 true <- icmp slt i8 -1, 0
        i1 false <- icmp ult i8 -1, 0
        ptr.shared 3 <- ptradd ptr.shared 4, -1",
    );
}

#[test]
fn floats() {
    assert_results(
        "f32 nan <- fsub f32 inf, inf
        f32 undef <- fsub no_nan f32 inf, inf
        f32 undef <- fmin no_nan f32 nan, 1
        f32 0x00000002 <- fmul f32 0x00000003, 0.5
        f16 inf <- fadd f16 65504, 16
        f16 0x3555 <- fdiv f16 1, 3
        f32 0x1.000002p0 <- fma f32 0x1.000002p-24, 0x1.fffffcp-1, 0x1.000002p0
        f16 0x1.804p0 <- fma f16 1.5, 0x1.004p0, -0x1p-24
        f64 0x1p-104 <- fma f64 0x1.0000000000001p0, 0x1.0000000000001p0, -0x1.0000000000002p0
        f32 -0.0 <- sqrt f32 -0.0
        f32 0xff800001 <- fneg f32 0x7f800001
        f16 0xfc01 <- copysign f16 0x7c01, -0.0
        f32 2 <- fmin f32 0x7f800001, 2
        f32 2 <- fmax f32 2, nan
        f32 -0.0 <- fmin f32 0, -0.0
        f64 0 <- fmax f64 -0.0, 0
        f32 nan <- fmaximum f32 2, nan
        f32 2 <- fmed3 f32 3, 1, 2
        f32 1 <- fmed3 f32 3, nan, 1
        f32 undef <- fmed3 f32 3, 0x7f800001, 1
        f32 -0.0 <- ceil f32 -0.5
        f32 2 <- round_even f32 2.5
        f32 -3 <- round f32 -2.5
        f32 0 <- round f32 0x1.fffffep-2
        f32 0x00000002 <- ldexp f32 3, -150
        f32 0x1p127 <- ldexp f32 0x1p-149, 276
        f16 0 <- ldexp f16 1, -2147483648
        f32 0.5 <- frexp_mant f32 0x1p-149
        i32 -148 <- frexp_exp f32 0x1p-149
        i32 0 <- frexp_exp f64 inf
        f16 -inf <- frexp_mant f16 -inf
        i1 true <- fcmp oeq f32 0, -0.0
        i1 false <- fcmp one f32 nan, 1
        i1 true <- fcmp ult f16 nan, 1
        i1 true <- fclass [snan] f16 0x7c01
        i1 true <- fclass [neg_denormal] f64 0x8000000000000001
        i1 true <- fclass [pos_normal] f32 0x1p-126
        i1 true <- fclass [neg_inf] f32 -inf
        i1 false <- fclass [qnan, pos_zero, neg_denormal] f32 -0.0
        f32 -inf <- rcp_approx f32 0x80000001
        f32 0 <- rcp_approx f32 0x1p127
        f16 0x0200 <- rcp_approx f16 32768
        f32 0 <- exp2_approx f32 -130",
    );
}

#[test]
fn conversions() {
    assert_results(
        "i64 -1 <- sext i64 i1 true
        i1 false <- trunc i1 i8 2
        f32 -1 <- stof f32 i1 true
        f16 0x3c01 <- ftrunc f16 f64 0x1.0020000000001p0
        f16 0x0001 <- ftrunc f16 f64 0x1.0000000000001p-25
        f16 inf <- utof f16 i32 65520
        f32 0x1.000002p62 <- stof f32 i64 0x4000004000000001
        f64 0x1p64 <- utof f64 i64 -1
        i8 127 <- ftos i8 f32 200
        i8 undef <- ftos open i8 f32 128
        i8 -128 <- ftos open i8 f32 -128.9
        i32 0 <- ftou open i32 f32 -0.9
        i32 0 <- ftou i32 f32 -1
        i64 -1 <- ftou i64 f16 inf
        i64 0x7fffffffffffffff <- ftos i64 f64 0x1p63
        i32 0 <- ftos i32 f64 nan
        i32 undef <- ftos open i32 f64 nan",
    );
}

/// In units of 2^-48, every product and sum of `f16` values is a whole number.
#[test]
fn half_precision_fma_rounds_once() {
    let scaled = |bits: u64, scale: f64| (wavesmith_ir::float::to_f64(Type::F16, bits) * scale.exp2()) as i128;
    let inst = wavesmith_ir::Inst::new(wavesmith_ir::Op::Fma, Type::F16, &[]);
    for round in 0..200_000u64 {
        let random = round.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let args = [16, 32, 48].map(|shift| (random >> shift & 0xffff) % 0x7c00);
        let exact = scaled(args[0], 24.0) * scaled(args[1], 24.0) + scaled(args[2], 48.0);
        let found = eval(&inst, Type::F16, args).unwrap();
        let value = |bits: u64| if bits == 0x7c00 { 1 << 64 } else { scaled(bits, 48.0) };
        let rank = |bits: u64| (value(bits).abs_diff(exact), bits % 2);
        assert!(
            rank(found) <= rank(found.saturating_sub(1)) && rank(found) <= rank((found + 1).min(0x7c00)),
            "{args:x?}"
        );
    }
}
