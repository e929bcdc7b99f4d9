//! The table, the encoder, the decoder and the text form. `tests/peers/encodings.py` compares them with `llvm-mc`.

mod samples;

use wavesmith_isa::{
    DecodeError, Illegal, Inst, Issue, Opcode, Operand, OperandType, Program, Reg, Target, decode, encode,
};

const TARGET: Target = Target::GFX900;

fn inst(text: &str) -> Inst {
    text.parse().unwrap()
}

fn bytes(inst: &Inst) -> Result<Vec<u8>, Illegal> {
    let mut code = Vec::new();
    encode(inst, &TARGET, &mut code).map(|()| code)
}

/// One processor for each column of the table and each set of features that changes an encoding.
const FAMILIES: [Target; 8] = [
    Target::GFX803,
    Target::GFX900,
    Target::GFX90A,
    Target::GFX942,
    Target::GFX1010,
    Target::GFX1030,
    Target::GFX1150,
    Target::GFX1200,
];

#[test]
fn every_row_survives_bytes_and_text_in_every_form() {
    for (turn, target) in FAMILIES.iter().enumerate() {
        for opcode in samples::opcodes(target) {
            let samples = samples::samples(opcode, target);
            assert_eq!(samples[0].check(target), Ok(()), "{target}: {}", samples[0].display(target));
            // The families share most encodings, so they take turns with the variations.
            for sample in samples[..1].iter().chain(samples.iter().skip(turn).step_by(FAMILIES.len())) {
                let mut code = Vec::new();
                let Ok(()) = encode(sample, target, &mut code) else { continue };
                let text = sample.display(target).to_string();
                assert_eq!(sample.byte_count(target), code.len(), "{target}: {text}");
                assert_eq!(decode(&code, target), Ok((Issue::Single(*sample), code.len())), "{target}: {text}");
                assert_eq!(decode(&code[..code.len() - 1], target).ok(), None, "{target}: {text}");
                assert_eq!(Inst::parse(&text, target), Ok(*sample), "{target}: {text}");
            }
        }
    }
}

#[test]
fn pairs_survive_bytes() {
    for target in &[Target::GFX1100, Target::GFX1200] {
        let duals = samples::duals(target);
        assert!(duals.len() > 1000);
        for dual in duals {
            let mut code = Vec::new();
            dual.encode(target, &mut code).unwrap();
            assert_eq!(decode(&code, target), Ok((Issue::Dual(dual), dual.byte_count())), "{}", dual.display(target));
        }
    }
}

#[test]
fn only_independent_instructions_in_different_banks_pair() {
    let cases = [
        ("v_add_f32 v0, v4, v8", "v_mul_f32 v1, v5, v9", true),
        ("v_and_b32 v0, v4, v8", "v_mov_b32 v1, v0", false),
        ("v_and_b32 v0, v1, v8", "v_mov_b32 v1, v2", true),
        ("v_and_b32 v0, v4, v8", "v_and_b32 v1, v5, v9", false),
        ("v_add_f32 v0, v4, v8", "v_mul_f32 v2, v5, v9", false),
        ("v_add_f32 v0, v4, v8", "v_mul_f32 v1, v12, v9", false),
        ("v_add_f32 v0, 0x1234, v8", "v_mul_f32 v1, 0x1235, v9", false),
        ("v_add_f32 v0, s0, v8", "v_cndmask_b32 v1, s1, v9, vcc_lo", false),
    ];
    let target = &Target::GFX1100;
    for (first, second, pairs) in cases {
        let [one, other] = [first, second].map(|text| Inst::parse(text, target).unwrap());
        assert_eq!(wavesmith_isa::Dual::new(&one, &other, target).is_some(), pairs, "{first} :: {second}");
    }
}

#[test]
fn pairs_keep_clear_of_each_generations_weak_spots() {
    let cases = [
        ("v_add_f32 v0, v4, v8", "v_mul_f32 v1, v6, v9", [false, false, true]),
        ("v_add_f32 v0, v4, v8", "v_mul_f32 v1, v5, v10", [false, false, true]),
        // The move must be the first half, and overwrites what the other reads.
        ("v_and_b32 v0, v1, v8", "v_mov_b32 v1, v2", [true, true, false]),
        ("v_add_f32 v0, v1, v8", "v_mov_b32 v1, v2", [true, true, true]),
    ];
    for (first, second, expected) in cases {
        let pairs = [Target::GFX1100, Target::GFX1150, Target::GFX1200].map(|target| {
            let [one, other] = [first, second].map(|text| Inst::parse(text, &target).unwrap());
            wavesmith_isa::Dual::new(&one, &other, &target).is_some()
        });
        assert_eq!(pairs, expected, "{first} :: {second}");
    }
}

#[test]
fn one_instruction_of_each_format_has_the_bytes_of_llvm_mc() {
    let known: [(&str, u64); 14] = [
        ("s_mov_b64 s[0:1], src_shared_base", 0xbe80_01eb),
        ("s_ashr_i64 s[0:1], lit(0xfffffff0), 1", 0xffff_fff0_9080_81ff),
        ("s_movk_i32 s0, 0xffff", 0xb000_ffff),
        ("s_waitcnt vmcnt(63) expcnt(7) lgkmcnt(15)", 0xbf8c_cf7f),
        ("s_load_dword s0, s[2:3], s4 offset:0x10", 0x0800_0010_c002_4001),
        ("v_mov_b32_e32 v0, src_scc", 0x7e00_02fd),
        ("v_madak_f32 v0, 1.0, v2, 0x1", 0x0000_0001_3000_04f2),
        ("v_add_f32_e64 v0, neg(1.0), -|2|", 0x6001_04f2_d101_0200),
        ("v_pk_add_f16 v0, v1, v2", 0x1802_0501_d38f_4000),
        ("v_cmp_eq_u32_sdwa s[2:3], sext(v1), v2 src0_sel:BYTE_0 src1_sel:DWORD", 0x0608_8201_7d94_04f9),
        ("v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0x3 bound_ctrl:1", 0xf308_b101_7e00_02fa),
        ("ds_swizzle_b32 v0, v1 offset:32795", 0x0000_0001_d87a_801b),
        ("global_store_dword v0, v2, s[2:3] offset:-4", 0x0002_0200_dc70_9ffc),
        ("buffer_load_dword v0, off, s[0:3], 0 offset:4 glc slc", 0x8000_0000_e052_4004),
    ];
    for (text, bits) in known {
        assert_eq!(bytes(&inst(text)).unwrap(), bits.to_le_bytes()[..inst(text).byte_count(&TARGET)], "{text}");
        assert_eq!(inst(text).to_string(), text);
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    let cases = [
        ("v_add_f32_e32 v0, v1, s2", Illegal::Source(1)),
        ("v_fma_f32 v0, v1, v2, 0x1234", Illegal::Source(2)),
        ("v_add_u16 v0, 1.0, v1", Illegal::Source(0)),
        ("v_cndmask_b32_e64 v0, v1, v2, 0", Illegal::Source(2)),
        ("global_load_dword v0, v[0:1], s[0:1]", Illegal::Source(0)),
        ("v_cmp_eq_u32_e32 s[0:1], v0, v1", Illegal::Result(0)),
        ("s_mov_b64 s[1:2], 0", Illegal::Result(0)),
        ("s_load_dwordx4 s[2:5], s[0:1], 0x0", Illegal::Result(0)),
        ("v_add_f32_e64 v0, s1, s2", Illegal::ConstantBus),
        ("v_cndmask_b32_e32 v0, 0x1234, v2, vcc", Illegal::ConstantBus),
        ("v_div_fmas_f32 v0, s1, v2, v3", Illegal::ConstantBus),
        ("v_writelane_b32 v0, s1, s2", Illegal::ConstantBus),
        ("v_fma_f32 %v0, %s1, %s2, %v3", Illegal::ConstantBus),
        ("s_add_u32 s0, 0x1234, 0x1235", Illegal::Literals),
        ("buffer_load_dword v0, off, s[0:3], 0 offset:4096", Illegal::Immediate),
        ("global_load_dword v0, v[0:1], off offset:-4097", Illegal::Immediate),
        ("ds_read_b32 v0, v1 offset:-4", Illegal::Immediate),
        ("s_branch 65536", Illegal::Immediate),
        ("v_and_b32_e64 v0, -v1, v2", Illegal::Modifier),
        ("v_add_f32_e32 v0, v1, v2 clamp", Illegal::Modifier),
        ("v_div_scale_f32 v0, vcc, |v1|, v2, v3", Illegal::Modifier),
        ("v_madak_f32_e64 v0, v1, v2, 0x1", Illegal::Form),
        ("v_qsad_pk_u16_u8 v[0:1], v[1:2], v3, v[4:5]", Illegal::Overlap),
    ];
    for (text, reason) in cases {
        assert_eq!(inst(text).check(&TARGET), Err(reason), "{text}");
    }
    for text in ["v_fma_f32 %v0, %s1, %s1, %v3", "v_cmp_lt_f32 %s[0:1], %v2, 1.0", "v_writelane_b32 v0, s1, m0"] {
        assert_eq!(inst(text).check(&TARGET), Ok(()), "{text}");
    }
}

#[test]
fn any_bytes_decode_or_are_refused() {
    let mut state = 1u64;
    let mut decoded = 0;
    for target in FAMILIES.iter().cycle().take(200_000) {
        let mut next = || {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
            (state ^ state >> 29).to_le_bytes()
        };
        if let Ok((Issue::Single(inst), _)) = decode([next(), next()].as_flattened(), target) {
            let mut code = Vec::new();
            encode(&inst, target, &mut code).unwrap();
            assert_eq!(decode(&code, target).map(|(again, _)| again), Ok(Issue::Single(inst)), "{target}");
            decoded += 1;
        }
    }
    assert!(decoded > 30_000);
    let global_data_share = 0xd801_0000_u64.to_le_bytes();
    assert_eq!(decode(&global_data_share, &TARGET), Err(DecodeError::Unsupported { word: 0xd801_0000 }));
}

#[test]
fn the_short_form_is_taken_where_it_fits() {
    let cases = [
        ("v_add_f32_e64 v0, s1, v2", "v_add_f32_e32 v0, s1, v2"),
        ("v_add_f32 v0, v1, 0x1234", "v_add_f32_e32 v0, 0x1234, v1"),
        ("v_sub_co_u32 v0, vcc, v1, s2", "v_subrev_co_u32_e32 v0, vcc, s2, v1"),
        ("v_cmp_nle_f32 vcc, v1, 0", "v_cmp_nge_f32_e32 vcc, 0, v1"),
        ("v_cmp_lt_f32 s[0:1], v1, v2", "v_cmp_lt_f32_e64 s[0:1], v1, v2"),
        ("v_lshlrev_b32 v0, v1, 1", "v_lshlrev_b32_e64 v0, v1, 1"),
        ("v_cndmask_b32 v0, v1, 0, vcc", "v_cndmask_b32_e64 v0, v1, 0, vcc"),
        ("v_rcp_f32 v0, -v1", "v_rcp_f32_e64 v0, -v1"),
        ("v_fma_f32 v0, v1, v2, v3", "v_fma_f32 v0, v1, v2, v3"),
    ];
    for (before, after) in cases {
        let mut fitted = inst(before);
        fitted.fit_form(&TARGET);
        assert_eq!(fitted.to_string(), after);
    }
}

#[test]
fn exchanging_sources_takes_their_modifiers_along() {
    let mut swapped = inst("v_sub_f32_sdwa v0, -v1, |v2| src0_sel:WORD_1");
    assert!(swapped.swap_sources());
    assert_eq!(swapped, inst("v_subrev_f32_sdwa v0, |v2|, -v1 src1_sel:WORD_1"));
    for (opcode, twin) in Opcode::ALL.iter().filter_map(|&opcode| Some((opcode, opcode.swapped()?))) {
        assert_eq!(twin.swapped(), Some(opcode));
        assert_eq!(opcode.info().srcs[0], twin.info().srcs[1], "{opcode:?}");
    }
}

#[test]
fn constants_are_inline_or_exact() {
    use OperandType::{F16, F32, F64, I16, I32, I64, PackedF16, PackedI16, Signed64};
    let cases = [
        (64, I32, Some(Operand::Inline(192))),
        (65, I32, Some(Operand::Literal(65))),
        (0xffff_fff0, F32, Some(Operand::Inline(208))),
        (0x3f80_0000, I32, Some(Operand::Inline(242))),
        (0xffff, I16, Some(Operand::Inline(193))),
        (0x3c00, F16, Some(Operand::Inline(242))),
        (0x3c00, I16, Some(Operand::Literal(0x3c00))),
        (0x3c00, PackedF16, Some(Operand::Inline(242))),
        (0xffff, PackedI16, Some(Operand::Literal(0xffff))),
        (u64::MAX, I64, Some(Operand::Inline(193))),
        (0x3f80_0000, I64, Some(Operand::Literal(0x3f80_0000))),
        (0xffff_ffff, I64, None),
        (-17i64 as u64, Signed64, None),
        (1f64.to_bits(), I64, Some(Operand::Inline(242))),
        (3f64.to_bits(), F64, Some(Operand::Literal(0x4008_0000))),
        (0.1f64.to_bits(), F64, None),
        (65, F64, None),
    ];
    for (bits, operand_type, operand) in cases {
        assert_eq!(Operand::constant(bits, operand_type), operand, "{bits:#x} as {operand_type:?}");
        assert!(operand.is_none_or(|operand| operand.constant_bits(operand_type) == Some(bits)));
    }
    for (number, value) in (240..).zip([0.5f64, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0]) {
        assert_eq!(Operand::Inline(number).constant_bits(F64), Some(value.to_bits()));
        assert_eq!(Operand::Inline(number).constant_bits(F32), Some((value as f32).to_bits().into()));
    }
    assert_eq!(Operand::Literal(1 << 31).constant_bits(I64), Some(1 << 31));
    assert_eq!(Operand::Literal(1 << 31).constant_bits(Signed64), Some(u64::MAX << 31));
}

#[test]
fn reads_and_writes_include_what_the_opcode_implies() {
    let vgpr = |number| Operand::Reg(Reg::vgpr(number, 1));
    assert!(inst("v_mac_f32 v0, 1.0, v2").reads().eq([vgpr(2), vgpr(0)]));
    assert!(inst("v_swap_b32 v0, v1").writes().eq([vgpr(0), vgpr(1)]));
    assert!(inst("v_div_fmas_f32 v0, v1, v2, v3").implied_reads().eq([Reg::EXEC, Reg::VCC]));
    assert!(inst("v_readlane_b32 s0, v1, 0").implied_reads().eq([]));
    assert!(inst("s_and_saveexec_b64 s[0:1], vcc").implied_writes().eq([Reg::EXEC, Reg::SCC]));
}

#[test]
fn overlapping_temporaries_form_one_tuple() {
    let program: Program = "\u{feff}block0:\r\n\tcopy %v[2:3], %v[3:4] ; note\r\n\r\n\tundef %s6".parse().unwrap();
    assert_eq!([4, 6].map(|word| program.temps.tuple(word).to_string()), ["%v[2:4]", "%s6"]);
}

#[test]
fn faults_in_the_text_name_their_line() {
    let cases = [
        ("block1:", "line 1: expected the next block's label, found `block1:`"),
        ("block0:\nv_frobnicate v0", "line 2: expected an instruction, found `v_frobnicate`"),
        ("block0:\nv_mov_b32 v256, 0", "line 2: expected an operand, found `v256`"),
        ("block0:\nv_mov_b32 v0", "line 2: expected another number of operands, found `v_mov_b32 v0`"),
        ("block0:\n\ns_branch block1", "line 3: there is no block 1"),
        ("block0:\ncopy %v0, %s0", "line 2: `%s0` shares a word with the other class, or makes a tuple too long"),
    ];
    for (text, message) in cases {
        assert_eq!(text.parse::<Program>().unwrap_err().to_string(), message);
    }
}
