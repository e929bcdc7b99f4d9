//! Far jumps, for branches whose 16 bits of distance are too few.

use wavesmith_isa::{Depctr, Features, Format, Generation, Inst, Opcode, Operand, Program, Reg, Target, call};

/// How far a branch reaches both ways, in bytes.
const REACH: usize = i16::MAX as usize * 4;
const LONGEST_INSTRUCTION: usize = 12;

/// gfx101x may go wrong on a branch over this many bytes.
const FAULTY_DISTANCE: usize = 4 * 0x3f;

/// Gives every branch a distance that the hardware takes.
pub fn relax_branches(program: &mut Program, target: &Target) {
    add_far_jumps(program, target);
    if target.has(Features::RDNA1) {
        avoid_faulty_distance(program, target);
    }
}

/// From the end, because a no-op after a branch lengthens only those before it.
fn avoid_faulty_distance(program: &mut Program, target: &Target) {
    let (mut from_end, mut starts) = (0_usize, vec![usize::MAX; program.blocks.len()]);
    for (number, block) in program.blocks.iter_mut().enumerate().rev() {
        for position in (0..block.insts.len()).rev() {
            let start = branch_target(&block.insts[position]).and_then(|next| starts.get(next as usize));
            if start.is_some_and(|&start| from_end.checked_sub(start) == Some(FAULTY_DISTANCE)) {
                block.insts.insert(position + 1, Inst::new(Opcode::S_NOP, &[], &[]));
                from_end += 4;
            }
            from_end += block.insts[position].byte_count(target);
        }
        starts[number] = from_end;
    }
}

/// Replaces each branch that may be out of reach by a jump through a spare pair of SGPRs, and counts the pair in
/// `info.sgprs`. With no pair to spare it changes nothing, and writing the program out fails.
fn add_far_jumps(program: &mut Program, target: &Target) {
    let inst_count: usize = program.blocks.iter().map(|block| block.insts.len()).sum();
    let pair = if program.info.is_function { call::SPARE.index.into() } else { program.info.sgprs.next_multiple_of(2) };
    let byte_count =
        || program.blocks.iter().flat_map(|block| &block.insts).map(|inst| inst.byte_count(target)).sum::<usize>();
    if inst_count * LONGEST_INSTRUCTION < REACH || byte_count() < REACH || pair + 2 > target.max_sgprs() {
        return;
    }
    // Other code may have read the pair with vector instructions, which hides its later writes from the hardware.
    let waits = target.generation >= Generation::Gfx11 && (program.info.is_function || program.info.makes_calls);
    let jump_bytes: usize = far_jump(0, pair as u16, waits).map(|inst| inst.byte_count(target)).sum();
    // Taking every branch for a far one gives distances that no choice can exceed, so one pass is enough.
    let most_bytes = |inst: &Inst| inst.byte_count(target) + branch_target(inst).map_or(0, |_| jump_bytes);
    let mut offsets = vec![0];
    let mut end = 0;
    for block in &program.blocks {
        end += block.insts.iter().map(most_bytes).sum::<usize>();
        offsets.push(end);
    }
    for (number, block) in program.blocks.iter_mut().enumerate() {
        let closing = block.insts.iter().position(|inst| branch_target(inst).is_some()).unwrap_or(block.insts.len());
        let branches = block.insts.split_off(closing);
        let mut offset = offsets[number + 1] - branches.iter().map(most_bytes).sum::<usize>();
        for inst in branches {
            offset += most_bytes(&inst);
            let is_far = |&next: &u32| offsets.get(next as usize).is_some_and(|next| next.abs_diff(offset) > REACH);
            match branch_target(&inst).filter(is_far) {
                Some(next) => {
                    let skip =
                        opposite(inst.opcode).map(|skip| Inst::new(skip, &[], &[]).with_imm(jump_bytes as i32 / 4));
                    block.insts.extend(skip.into_iter().chain(far_jump(next, pair as u16, waits)));
                    program.info.sgprs = program.info.sgprs.max(pair + 2);
                }
                None => block.insts.push(inst),
            }
        }
    }
}

fn branch_target(inst: &Inst) -> Option<u32> {
    match (inst.opcode.info().format, inst.srcs[0]) {
        (Format::Sopp, Operand::Block(block)) => Some(block),
        _ => None,
    }
}

fn opposite(branch: Opcode) -> Option<Opcode> {
    Some(match branch {
        Opcode::S_CBRANCH_SCC0 => Opcode::S_CBRANCH_SCC1,
        Opcode::S_CBRANCH_SCC1 => Opcode::S_CBRANCH_SCC0,
        Opcode::S_CBRANCH_EXECZ => Opcode::S_CBRANCH_EXECNZ,
        Opcode::S_CBRANCH_EXECNZ => Opcode::S_CBRANCH_EXECZ,
        _ => return None,
    })
}

/// It writes only the pair and SCC, which is dead between blocks.
fn far_jump(block: u32, pair: u16, waits: bool) -> impl Iterator<Item = Inst> {
    let [both, low, high] = [Reg::sgpr(pair, 2), Reg::sgpr(pair, 1), Reg::sgpr(pair + 1, 1)].map(Operand::Reg);
    let wait = Inst::new(Opcode::S_WAITCNT_DEPCTR, &[], &[]).with_imm(Depctr::SA_SDST.pack());
    let insts = [
        Inst::new(Opcode::S_GETPC_B64, &[both], &[]),
        wait,
        Inst::new(Opcode::S_ADD_U32, &[low], &[low, Operand::Block(block)]),
        Inst::new(Opcode::S_ADDC_U32, &[high], &[high, Operand::Block(block)]),
        wait,
        Inst::new(Opcode::S_SETPC_B64, &[], &[both]),
    ];
    insts.into_iter().filter(move |inst| waits || *inst != wait)
}
