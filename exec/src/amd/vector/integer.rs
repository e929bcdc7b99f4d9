//! Vector arithmetic on integers and bits.

use super::{Alu, Operation};
use crate::amd::lane::Integer;
use crate::amd::wave::join;

fn exact2<T: Integer>(alu: &mut Alu, function: impl Fn(i128, i128) -> i128) {
    let (a, b) = (alu.read::<T>(0), alu.read::<T>(1));
    alu.write_exact::<T>(|lane| function(a[lane].exact(), b[lane].exact()));
}

/// The first two sources are of type `A`.
fn exact3<A: Integer, T: Integer>(alu: &mut Alu, function: impl Fn(A, A) -> i128) {
    let (a, b, c) = (alu.read::<A>(0), alu.read::<A>(1), alu.read::<T>(2));
    alu.write_exact::<T>(|lane| function(a[lane], b[lane]) + c[lane].exact());
}

fn product<T: Integer>(a: T, b: T) -> i128 {
    a.exact() * b.exact()
}

fn product24<T: Integer>(a: T, b: T) -> i128 {
    product(a.extract(0, 24), b.extract(0, 24))
}

fn multiply24<T: Integer>(alu: &mut Alu) {
    let (a, b) = (alu.read::<T>(0), alu.read::<T>(1));
    alu.write_exact::<T>(|lane| product24(a[lane], b[lane]));
}

/// The flag is bit 64 of the sum.
fn wide_multiply_add<A: Integer, T: Integer>(alu: &mut Alu) {
    let (a, b, c) = (alu.read::<A>(0), alu.read::<A>(1), alu.read::<T>(2));
    let sum = |lane: usize| product(a[lane], b[lane]) + c[lane].exact();
    alu.write_exact::<T>(sum);
    alu.write_flags(|lane| sum(lane) >> 64 & 1 != 0);
}

/// The function also takes the carry in, which is zero if the instruction has none.
fn with_carry(alu: &mut Alu, function: impl Fn(i64, i64, i64) -> i64) {
    let (a, b, carries) = (alu.read::<u32>(0), alu.read::<u32>(1), alu.mask(2));
    let exact = |lane: usize| function(a[lane].into(), b[lane].into(), (carries >> lane & 1) as i64);
    alu.write_exact::<u32>(|lane| exact(lane).into());
    alu.write_flags(|lane| exact(lane) >> 32 != 0);
}

/// The operations that are the same for each integer type that has them.
pub fn generic<T: Integer>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "mov" | "movrels" | "movreld" | "movrelsd" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => {
            |alu| alu.map1(|a: T| a)
        }
        "cndmask" => |alu| {
            let (if_clear, if_set, mask) = (alu.read::<T>(0), alu.read::<T>(1), alu.mask(2));
            alu.write(|lane| if mask >> lane & 1 != 0 { if_set[lane] } else { if_clear[lane] });
        },
        "not" => |alu| alu.map1(|a: T| T::from_bits(!a.bits())),
        "and" => |alu| alu.map2(|a: T, b: T| T::from_bits(a.bits() & b.bits())),
        "or" => |alu| alu.map2(|a: T, b: T| T::from_bits(a.bits() | b.bits())),
        "xor" => |alu| alu.map2(|a: T, b: T| T::from_bits(a.bits() ^ b.bits())),
        "xnor" => |alu| alu.map2(|a: T, b: T| T::from_bits(!a.bits() ^ b.bits())),
        "minmax" => |alu| alu.map3(|a: T, b: T, c: T| a.min(b).max(c)),
        "maxmin" => |alu| alu.map3(|a: T, b: T, c: T| a.max(b).min(c)),
        "add" => |alu| exact2::<T>(alu, |a, b| a + b),
        "sub" => |alu| exact2::<T>(alu, |a, b| a - b),
        "subrev" => |alu| exact2::<T>(alu, |a, b| b - a),
        "mul_lo" => |alu| alu.map2(|a: T, b: T| T::from_bits(a.bits().wrapping_mul(b.bits()))),
        "mul_hi" => |alu| alu.map2(|a: T, b: T| T::wrap(product(a, b) >> T::BITS)),
        "mad" | "mad_legacy" => |alu| exact3::<T, T>(alu, product),
        "min" => |alu| alu.map2(T::min),
        "max" => |alu| alu.map2(T::max),
        "min3" => |alu| alu.map3(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => |alu| alu.map3(|a: T, b: T, c: T| a.max(b).max(c)),
        "med3" => |alu| alu.map3(|a: T, b: T, c: T| c.clamp(a.min(b), a.max(b))),
        "lshlrev" if T::BITS == 16 => |alu| alu.map2(|count: u16, value: T| value.shift_left(count.into())),
        "lshrrev" | "ashrrev" if T::BITS == 16 => {
            |alu| alu.map2(|count: u16, value: T| value.shift_right(count.into()))
        }
        "lshlrev" => |alu| alu.map2(|count: u32, value: T| value.shift_left(count)),
        "lshrrev" | "ashrrev" => |alu| alu.map2(|count: u32, value: T| value.shift_right(count)),
        "bfe" => |alu| alu.map3(|value: T, first: u32, width: u32| value.extract(first, width % 32)),
        "ffbh" => |alu| alu.map1(T::leading_bits),
        _ => return None,
    })
}

/// The operations that have only one type.
pub fn single(name: &str) -> Option<Operation> {
    Some(match name {
        "xor3_b32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "lshl_add_u64" => |alu| alu.map3(|a: u64, b: u32, c: u64| (a << (b % 8)).wrapping_add(c)),
        "or3_b32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a | b | c),
        "and_or_b32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        "bfi_b32" => |alu| alu.map3(|mask: u32, b: u32, c: u32| mask & b | !mask & c),
        "bfm_b32" => |alu| alu.map2(u32::ones),
        "bfrev_b32" => |alu| alu.map1(u32::reverse_bits),
        "ffbl_b32" => |alu| alu.map1(u32::lowest_bit),
        "bcnt_u32_b32" => |alu| alu.map2(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "mbcnt_lo_u32_b32" => |alu| count_below(alu, 0),
        "mbcnt_hi_u32_b32" => |alu| count_below(alu, 32),
        "alignbit_b32" => |alu| alu.map3(|high, low, count: u32| (join(low, high) >> (count % 32)) as u32),
        "alignbyte_b32" => |alu| alu.map3(|high, low, count: u32| (join(low, high) >> (count % 4 * 8)) as u32),
        "perm_b32" => |alu| alu.map3(|high, low, selectors| permute(join(low, high), selectors)),

        "add_co_u32" | "addc_co_u32" => |alu| with_carry(alu, |a, b, carry| a + b + carry),
        "sub_co_u32" | "subb_co_u32" => |alu| with_carry(alu, |a, b, borrow| a - b - borrow),
        "subrev_co_u32" | "subbrev_co_u32" => |alu| with_carry(alu, |a, b, borrow| b - a - borrow),
        "add3_u32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => |alu| alu.map3(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "lshl_add_u32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        "add_lshl_u32" => |alu| alu.map3(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),

        "mul_u32_u24" => multiply24::<u32>,
        "mul_i32_i24" => multiply24::<i32>,
        "mul_hi_u32_u24" => |alu| alu.map2(|a: u32, b: u32| (product24(a, b) >> 32) as u32),
        "mul_hi_i32_i24" => |alu| alu.map2(|a: i32, b: i32| (product24(a, b) >> 32) as i32),
        "mad_u32_u24" => |alu| exact3::<u32, u32>(alu, product24),
        "mad_i32_i24" => |alu| exact3::<i32, i32>(alu, product24),
        "mad_u32_u16" => |alu| exact3::<u16, u32>(alu, product),
        "mad_i32_i16" => |alu| exact3::<i16, i32>(alu, product),
        "mad_u64_u32" => wide_multiply_add::<u32, u64>,
        "mad_i64_i32" => wide_multiply_add::<i32, i64>,

        "sad_u8" => |alu| exact3::<u32, u32>(alu, |a, b| distance(a, b, 8)),
        "sad_hi_u8" => |alu| exact3::<u32, u32>(alu, |a, b| distance(a, b, 8) << 16),
        "sad_u16" => |alu| exact3::<u32, u32>(alu, |a, b| distance(a, b, 16)),
        "sad_u32" => |alu| exact3::<u32, u32>(alu, |a, b| distance(a, b, 32)),
        "lerp_u8" => |alu| {
            alu.map3(|a: u32, b: u32, c: u32| {
                let mean = |at| (a.extract(at, 8) + b.extract(at, 8) + c.extract(at, 1)) >> 1 << at;
                mean(0) | mean(8) | mean(16) | mean(24)
            });
        },
        _ => return None,
    })
}

/// Counts the bits that belong to lower lanes, in a word that stands for the 32 lanes from `first`.
fn count_below(alu: &mut Alu, first: u32) {
    let (masks, addends) = (alu.read::<u32>(0), alu.read::<u32>(1));
    alu.write(|lane| (u64::from(masks[lane]) << first & ((1 << lane) - 1)).count_ones().wrapping_add(addends[lane]));
}

fn permute(pair: u64, selectors: u32) -> u32 {
    let bytes = pair.to_le_bytes();
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match usize::from(selector) {
        index @ 0..8 => bytes[index],
        sign @ 8..12 => (bytes[2 * (sign - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

/// The sum of the absolute differences between fields of this width.
fn distance(a: u32, b: u32, width: u32) -> i128 {
    (0..32)
        .step_by(width as usize)
        .map(|first| i128::from(a.extract(first, width).abs_diff(b.extract(first, width))))
        .sum()
}
