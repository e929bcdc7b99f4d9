//! The division instructions and the approximations, judged by the host's arithmetic.

use wavesmith_exec::{Launch, Noise};

use crate::harness::{lanes_with, launch, object};

const PAIRS: usize = 1 << 15;

/// The steps that AMD's manual gives, on 16 bytes for each work-item: numerator, denominator, and then the quotient.
fn division(bits: u32) -> Vec<u8> {
    let mut code = "
        v_lshl_add_u32 v1, s6, 8, v0
        v_lshlrev_b32 v1, 4, v1
        global_load_dwordx4 v[2:5], v1, s[8:9]
        s_waitcnt vmcnt(0)
        v_div_scale_fN <6>, s[10:11], <4>, <4>, <2>
        v_div_scale_fN <8>, vcc, <2>, <4>, <2>
        v_rcp_fN <10>, <6>
        v_fma_fN <12>, -<6>, <10>, 1.0
        v_fma_fN <10>, <12>, <10>, <10>
        v_fma_fN <12>, -<6>, <10>, 1.0
        v_fma_fN <10>, <12>, <10>, <10>
        v_mul_fN <14>, <8>, <10>
        v_fma_fN <12>, -<6>, <14>, <8>
        v_fma_fN <14>, <12>, <10>, <14>
        v_fma_fN <12>, -<6>, <14>, <8>
        v_div_fmas_fN <14>, <12>, <10>, <14>
        v_div_fixup_fN <2>, <14>, <4>, <2>
        global_store_dwordx2 v1, v[2:3], s[8:9]"
        .replace("fN", &format!("f{bits}"));
    for n in 2..16 {
        code = code.replace(&format!("<{n}>"), &if bits == 32 { format!("v{n}") } else { format!("v[{n}:{}]", n + 1) });
    }
    object(&code)
}

/// Floats of every exponent, most of them near the ends of the range or near one, and many with few bits set or clear.
fn awkward(noise: &mut Noise, fraction_bits: u32, bits: u32) -> u64 {
    let largest = (1 << (bits - fraction_bits - 1)) - 1;
    let near = noise.word() % 30;
    let exponent = [0, near, largest / 2 + near - 15, largest - near, largest - near % 3, noise.word() % largest];
    let fraction = (noise.word() >> (64 - fraction_bits)) >> (noise.word() % 2 * noise.word() % 64);
    let all_ones = (1 << fraction_bits) - 1;
    let fraction =
        [fraction, fraction, fraction & 7 << (fraction_bits - 3), all_ones - fraction % 2][noise.word() as usize % 4];
    noise.word() >> 63 << (bits - 1) | exponent[noise.word() as usize % 6] << fraction_bits | fraction
}

fn check_division(bits: u32, fraction_bits: u32, agrees: impl Fn(u64, u64, u64) -> bool) {
    let mut noise = Noise::new(1);
    let operands: Vec<u64> = (0..2 * PAIRS).map(|_| awkward(&mut noise, fraction_bits, bits)).collect();
    let words: Vec<u32> = operands.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
    let settings = Launch { approximate: true, ..Launch::linear(PAIRS as u32 / 256, 256) };
    let (results, _) = launch(&division(bits), &settings, &words).unwrap();
    for (pair, result) in operands.chunks(2).zip(results.chunks(4)) {
        let quotient = u64::from(result[0]) | u64::from(result[1]) << 32;
        assert!(agrees(pair[0], pair[1], quotient), "{pair:#x?} gave {quotient:#x}");
    }
}

#[test]
fn single_division_rounds_correctly() {
    check_division(32, 23, |a, b, quotient| {
        let [a, b, quotient] = [a, b, quotient].map(|bits| f32::from_bits(bits as u32));
        (a / b).to_bits() == quotient.to_bits() || ((a / b).is_nan() && quotient.is_nan())
    });
}

#[test]
fn double_division_rounds_correctly() {
    check_division(64, 52, |a, b, quotient| {
        let [a, b, quotient] = [a, b, quotient].map(f64::from_bits);
        (a / b).to_bits() == quotient.to_bits() || ((a / b).is_nan() && quotient.is_nan())
    });
}

#[test]
fn approximations_err_only_when_asked_and_within_their_bound() {
    let code = "v_add_u32 v2, 1, v0\n v_cvt_f32_u32 v2, v2\n v_rcp_f32 v2, v2";
    let [exact, erring] =
        [false, true].map(|approximate| lanes_with(code, Launch { approximate, ..Launch::default() }));
    assert_eq!(exact, (1..=64_u8).map(|n| f32::from(n).recip().to_bits()).collect::<Vec<_>>());
    assert!(exact.iter().zip(&erring).filter(|(exact, erring)| exact != erring).count() > 16);
    for (n, bits) in (1..=64).zip(erring) {
        let [below, above] = [bits - 1, bits + 1].map(|bits| f64::from(f32::from_bits(bits)));
        assert!(below < 1.0 / f64::from(n) && 1.0 / f64::from(n) < above);
    }
}

#[test]
fn double_approximations_use_their_whole_bound() {
    let code = "v_add_u32 v2, 1, v0\n v_cvt_f64_u32 v[2:3], v2\n v_rcp_f64 v[2:3], v[2:3]";
    let low_words = lanes_with(code, Launch { approximate: true, ..Launch::default() });
    let error = |(n, word): (u8, u32)| (word.wrapping_sub(f64::from(n).recip().to_bits() as u32) as i32).abs();
    let worst = (1..=64).zip(low_words).map(error).max().unwrap();
    assert!((3 << 27..=1 << 29).contains(&worst), "{worst}");
}
