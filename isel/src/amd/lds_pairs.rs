//! Joins two LDS accesses from one base into one instruction with two offsets.

use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Format, Inst, Memory, Operand, Program, Props, Temps};

/// How far ahead a partner is looked for.
const WINDOW: usize = 48;

/// The size of the element, and the joined opcodes whose offsets count 1 and 64 of them.
fn joined_forms(opcode: Opcode) -> Option<(i32, [Opcode; 2])> {
    match opcode {
        DS_READ_B32 => Some((4, [DS_READ2_B32, DS_READ2ST64_B32])),
        DS_READ_B64 => Some((8, [DS_READ2_B64, DS_READ2ST64_B64])),
        DS_WRITE_B32 => Some((4, [DS_WRITE2_B32, DS_WRITE2ST64_B32])),
        DS_WRITE_B64 => Some((8, [DS_WRITE2_B64, DS_WRITE2ST64_B64])),
        _ => None,
    }
}

/// The joined opcode and its immediate, if the two offsets can be encoded.
fn join(first: &Inst, second: &Inst) -> Option<(Opcode, i32)> {
    let (size, opcodes) = joined_forms(first.opcode)?;
    if second.opcode != first.opcode || second.srcs[0] != first.srcs[0] || second.imm == first.imm {
        return None;
    }
    let fits = |unit: i32| [first.imm, second.imm].iter().all(|offset| offset % unit == 0 && offset / unit < 256);
    let (unit, opcode) = [size, size * 64].into_iter().zip(opcodes).find(|&(unit, _)| fits(unit))?;
    Some((opcode, first.imm / unit + 256 * (second.imm / unit)))
}

/// Whether an access may not pass `other`.
fn is_obstacle(access: &Inst, other: &Inst) -> bool {
    let (info, is_store) = (other.opcode.info(), access.opcode.info().has(Props::STORE));
    let conflicts = || is_store || !info.has(Props::LOAD) || info.has(Props::ATOMIC);
    let is_apart =
        || other.opcode == access.opcode && other.srcs[0] == access.srcs[0] && (other.imm - access.imm).abs() >= 8;
    info.format == Format::Sopp
        || other.memory.contains(Memory::ORDERED)
        || (info.format == Format::Ds && conflicts() && !is_apart())
}

pub(crate) fn pair_lds_accesses(program: &mut Program) {
    for block in &mut program.blocks {
        if block.insts.iter().any(|inst| joined_forms(inst.opcode).is_some()) {
            block.insts = pair_in_block(&mut block.insts, &mut program.temps);
        }
    }
}

/// The second of two reads rises to the first, and the first of two writes sinks to the second.
fn pair_in_block(insts: &mut [Inst], temps: &mut Temps) -> Vec<Inst> {
    let mut paired = Vec::with_capacity(insts.len() + insts.len() / 2);
    for index in 0..insts.len() {
        let first = insts[index];
        let Some((partner, opcode, imm)) = find_partner(&insts[index..]) else {
            paired.push(first);
            continue;
        };
        let second = &mut insts[index + partner];
        if let Operand::Temp(result) = first.defs[0] {
            let both = temps.add(Class::Vgpr, 2 * result.size);
            paired.push(Inst::new(opcode, &[both.into()], &[first.srcs[0]]).with_imm(imm));
            paired.push(Inst::new(COPY, &[result.into()], &[both.part(0, result.size).into()]));
            *second = Inst::new(COPY, &[second.defs[0]], &[both.part(result.size, result.size).into()]);
        } else {
            *second = Inst::new(opcode, &[], &[first.srcs[0], first.srcs[1], second.srcs[1]]).with_imm(imm);
        }
    }
    paired
}

fn find_partner(insts: &[Inst]) -> Option<(usize, Opcode, i32)> {
    let first = &insts[0];
    joined_forms(first.opcode).filter(|_| !first.memory.contains(Memory::ORDERED))?;
    for (distance, other) in insts.iter().enumerate().skip(1).take(WINDOW) {
        if let Some((opcode, imm)) = join(first, other).filter(|_| !other.memory.contains(Memory::ORDERED)) {
            return Some((distance, opcode, imm));
        }
        if is_obstacle(first, other) {
            break;
        }
    }
    None
}
