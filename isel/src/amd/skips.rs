//! Running a short block with no lanes is cheaper than branching round it.

use wavesmith_isa::{Format, Inst, Opcode, Operand, Program, Props};

const MOST_INSTRUCTIONS: usize = 8;

pub(crate) fn remove_short_skips(program: &mut Program, needs_lanes: &[bool]) {
    for (index, &needs_lanes) in needs_lanes.iter().enumerate().skip(1) {
        let after = index as u32 + 1;
        let skips = |inst: &Inst| inst.opcode == Opcode::S_CBRANCH_EXECZ && inst.srcs[0] == Operand::Block(after);
        let insts = &program.blocks[index].insts;
        if !needs_lanes
            && program.blocks[index].wave_successors.as_slice() == [after]
            && insts.iter().filter(|inst| inst.opcode != Opcode::COPY).count() <= MOST_INSTRUCTIONS
            && insts.iter().all(is_harmless)
            && program.blocks[index - 1].insts.pop_if(|inst| skips(inst)).is_some()
        {
            program.blocks[index - 1].wave_successors.retain(|target| *target != after);
        }
    }
}

/// A scalar load would run, perhaps on an address that only the branch's condition makes valid. A load from device
/// memory would still be waited for.
fn is_harmless(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let is_waited_for = info.format.is_vmem() && inst.defs[0] != Operand::None;
    !(is_waited_for || matches!(info.format, Format::Smem | Format::Sopp) || info.has(Props::SIDE_EFFECT))
}
