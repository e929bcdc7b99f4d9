//! Whatever decodes must run, fault or be refused by name.

use std::collections::BTreeSet;

use wavesmith_exec::{Error, Launch, Noise};
use wavesmith_isa::{Issue, Opcode, Target, decode};

use crate::harness::{launch, object_for, program};

/// What only graphics, media code and hand-written assembly use.
const UNSUPPORTED: [&str; 9] = [
    "scratch_",
    "s_sendmsg",
    "s_sethalt",
    "s_buffer_load",
    "v_cvt_norm",
    "v_cvt_pknorm",
    "v_cvt_pk_u8",
    "v_msad",
    "qsad",
];

#[test]
fn random_instructions_never_panic_and_cover_the_table() {
    let mut template = program("");
    (template.info.vgprs, template.info.sgprs) = (256, 102);
    let prologue = template.blocks[0].insts.len() - 1;
    let (mut noise, mut tries, mut ran) = (Noise::new(0), vec![0; Opcode::ALL.len()], BTreeSet::new());
    for _ in 0..3_000_000 {
        // Most encodings need many of their bits clear, and the first few set.
        let sparse = (0..noise.word() % 5).fold(noise.word(), |bits, _| bits & noise.word());
        let bytes = (sparse & !0xffff_0000 | noise.word() & 0xffff_0000).to_le_bytes();
        let Ok((Issue::Single(inst), _)) = decode(&bytes, &Target::GFX900) else { continue };
        let tried = &mut tries[inst.opcode as usize];
        if *tried >= 3 && ran.contains(&inst.opcode) {
            continue;
        }
        *tried += 1;
        let mut program = template.clone();
        program.blocks[0].insts.insert(prologue, inst);
        let settings = Launch { step_limit: 20, seed: noise.word(), ..Launch::linear(1, 5) };
        if !matches!(launch(&object_for(program, &Target::GFX900), &settings, &[0; 8]), Err(Error::Rejected(_))) {
            ran.insert(inst.opcode);
        }
    }
    let refused = Opcode::ALL.iter().filter(|&&opcode| tries[opcode as usize] > 5 && !ran.contains(&opcode));
    let names = refused.map(|opcode| opcode.mnemonic());
    assert_eq!(names.filter(|name| !UNSUPPORTED.iter().any(|part| name.contains(part))).collect::<Vec<_>>(), [""; 0]);
    let rows = Opcode::ALL.iter().filter(|&&opcode| Target::GFX900.has_opcode(opcode)).count();
    assert!(ran.len() > rows * 9 / 10, "{} of {rows}", ran.len());
}
