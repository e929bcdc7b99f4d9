//! Whatever decodes must run, fault or be refused by name.

use std::collections::BTreeSet;

use wavesmith_exec::{Error, Launch, Noise};
use wavesmith_isa::{Issue, Opcode, Target, decode};

use crate::harness::{launch, object_for, program, program_on};

/// What only graphics, media code and hand-written assembly use, and what runs only with a few immediates.
const UNSUPPORTED: [&str; 10] = [
    "s_buffer_load",
    "v_cvt_norm",
    "v_cvt_pknorm",
    "v_cvt_pk_u8",
    "v_msad",
    "qsad",
    "s_sendmsg",
    "s_barrier_",
    "s_code_end",
    "etreg",
];

#[test]
fn random_instructions_never_panic_and_cover_the_table() {
    let (mut noise, mut tries, mut ran) = (Noise::new(0), vec![0; Opcode::ALL.len()], BTreeSet::new());
    for target in &[Target::GFX900, Target::GFX942, Target::GFX1010, Target::GFX1200] {
        let mut template = if *target == Target::GFX900 { program("") } else { program_on(target, "") };
        (template.info.vgprs, template.info.sgprs) = (256, target.max_sgprs());
        let prologue = template.blocks[0].insts.len() - 1;
        for _ in 0..750_000 {
            // Most encodings need many of their bits clear, and the first few set.
            let mut sparse = || (0..noise.word() % 5).fold(noise.word(), |bits, _| bits & noise.word());
            let words = [sparse() & !0xffff_0000, sparse()];
            let bytes = [words[0] | noise.word() & 0xffff_0000, words[1]].map(u64::to_le_bytes);
            let Ok((Issue::Single(inst), _)) = decode(bytes.as_flattened(), target) else { continue };
            let tried = &mut tries[inst.opcode as usize];
            if *tried >= if ran.contains(&inst.opcode) { 3 } else { 30 } {
                continue;
            }
            *tried += 1;
            let mut program = template.clone();
            program.blocks[0].insts.insert(prologue, inst);
            let settings = Launch { step_limit: 20, seed: noise.word(), ..Launch::linear(1, 5) };
            if !matches!(launch(&object_for(program, target), &settings, &[0; 8]), Err(Error::Rejected(_))) {
                ran.insert(inst.opcode);
            }
        }
    }
    let refused = Opcode::ALL.iter().filter(|&&opcode| tries[opcode as usize] > 5 && !ran.contains(&opcode));
    let names = refused.map(|opcode| opcode.mnemonic());
    assert_eq!(names.filter(|name| !UNSUPPORTED.iter().any(|part| name.contains(part))).collect::<Vec<_>>(), [""; 0]);
    assert!(ran.len() > Opcode::ALL.len() * 9 / 10, "{} of {}", ran.len(), Opcode::ALL.len());
}
