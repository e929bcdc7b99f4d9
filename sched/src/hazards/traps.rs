//! The targets on which `s_trap` alone does not stop a launch.

use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Features, Generation, Inst, Operand, Program, Reg, Target, Waitcnt, edit};

use crate::bare;

const GET_DOORBELL: i32 = 128;
const DOORBELL_BITS: u32 = 0x3ff;
const QUEUE_WAVE_ABORT: u32 = 0x400;
const INTERRUPT: i32 = 1;
const FATAL_HALT: i32 = 5;

/// No value outlives a trap, so these take the first SGPRs.
pub fn complete(program: &mut Program, target: &Target) {
    let wants_queue = target.generation == Generation::Gfx8;
    if !wants_queue && !target.has(Features::TRAP_BUG) {
        return;
    }
    let wait = bare(S_WAITCNT, Waitcnt { lgkm: 0, ..Waitcnt::none(target) }.pack(target));
    let (doorbell, m0) = (Reg::sgpr(0, 1).into(), Reg::M0.into());
    for block in &mut program.blocks {
        let Some(at) = block.insts.iter().rposition(|inst| inst.opcode == S_TRAP) else { continue };
        program.info.sgprs = program.info.sgprs.max(2);
        if wants_queue {
            let queue = std::mem::take(&mut block.insts[at].srcs[0]);
            edit::insert_all(
                &mut block.insts,
                &[(at, wait), (at, Inst::new(S_MOV_B64, &[Reg::sgpr(0, 2).into()], &[queue]))],
            );
            continue;
        }
        // A privileged wave ignores the trap, and then does what the handler would.
        let abort = [
            wait,
            Inst::new(S_SENDMSG_RTN_B32, &[doorbell], &[]).with_imm(GET_DOORBELL),
            wait,
            Inst::new(S_AND_B32, &[m0], &[doorbell, Operand::word(DOORBELL_BITS)]),
            Inst::new(S_OR_B32, &[m0], &[m0, Operand::word(QUEUE_WAVE_ABORT)]),
            bare(S_SENDMSG, INTERRUPT),
            bare(S_SETHALT, FATAL_HALT),
            bare(S_BRANCH, -2),
        ];
        edit::insert_all(&mut block.insts, &abort.map(|inst| (at + 1, inst)));
    }
}
