//! Joins two LDS accesses from one base into one instruction with two offsets.

use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Format, Inst, Memory, Operand, Program, Props, Reg, Target, Temp, Temps, edit};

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

/// The joined opcode and its immediate, if the two offsets can be encoded once `rebase` is in the address.
fn join(first: &Inst, second: &Inst, rebase: i32) -> Option<(Opcode, i32)> {
    let (size, opcodes) = joined_forms(first.opcode)?;
    if second.opcode != first.opcode || second.srcs[0] != first.srcs[0] || second.imm == first.imm {
        return None;
    }
    let offsets = [first.imm - rebase, second.imm - rebase];
    let fits = |unit: i32| offsets.iter().all(|offset| offset % unit == 0 && (0..256).contains(&(offset / unit)));
    let (unit, opcode) = [size, size * 64].into_iter().zip(opcodes).find(|&(unit, _)| fits(unit))?;
    Some((opcode, offsets[0] / unit + 256 * (offsets[1] / unit)))
}

/// Whether an access may not pass `other`.
fn is_obstacle(access: &Inst, other: &Inst) -> bool {
    let (info, is_store) = (other.opcode.info(), access.opcode.info().has(Props::STORE));
    let conflicts = || is_store || !info.has(Props::LOAD) || info.has(Props::ATOMIC);
    let is_apart =
        || other.opcode == access.opcode && other.srcs[0] == access.srcs[0] && (other.imm - access.imm).abs() >= 8;
    info.format == Format::Sopp
        || info.has(Props::SIDE_EFFECT)
        || other.memory.contains(Memory::ORDERED)
        || (info.format == Format::Ds && conflicts() && !is_apart())
}

pub(crate) fn pair_lds_accesses(program: &mut Program, target: &Target) {
    let mut pairer = Pairer { temps: &mut program.temps, target, additions: Vec::new(), bases: Vec::new() };
    for block in &mut program.blocks {
        pairer.pair_in_block(&mut block.insts);
    }
}

/// An address with a round part of an offset added, which the accesses nearby share.
struct Base {
    address: Operand,
    rebase: i32,
    sum: Operand,
    last_use: usize,
}

struct Pairer<'a> {
    temps: &'a mut Temps,
    target: &'a Target,
    additions: Vec<(usize, Inst)>,
    bases: Vec<Base>,
}

impl Pairer<'_> {
    fn pair_in_block(&mut self, insts: &mut Vec<Inst>) {
        self.additions.clear();
        self.bases.clear();
        let mut has_sunk = false;
        for index in 0..insts.len() {
            let first = &insts[index];
            let Some((size, _)) = joined_forms(first.opcode) else { continue };
            let round = first.imm & -(256 * size);
            let rebases = [0].into_iter().chain((round != 0).then_some(round));
            let mut found = rebases.filter_map(|rebase| Some((rebase, find_partner(&insts[index..], rebase)?)));
            if let Some((rebase, (distance, opcode, imm))) = found.next() {
                let address = self.rebased(first.srcs[0], rebase, index);
                has_sunk |= first.defs[0] == Operand::None;
                self.pair(insts, [index, index + distance], Inst::new(opcode, &[], &[address]).with_imm(imm));
            }
        }
        edit::insert_all(insts, &self.additions);
        if has_sunk {
            insts.retain(|inst| inst.opcode != UNDEF || inst.defs[0] != Operand::None);
        }
    }

    /// The second of two reads rises to the first. The first of two writes sinks to the second, and leaves an
    /// `UNDEF` of nothing.
    fn pair(&mut self, insts: &mut [Inst], [first, second]: [usize; 2], mut joined: Inst) {
        if let Operand::Temp(Temp { size, .. }) = insts[first].defs[0] {
            let both = self.temps.add(Class::Vgpr, 2 * size);
            joined.defs[0] = both.into();
            self.additions.push((first, joined));
            for (index, start) in [(first, 0), (second, size)] {
                insts[index] = Inst::new(COPY, &[insts[index].defs[0]], &[both.part(start, size).into()]);
            }
        } else {
            (joined.srcs[1], joined.srcs[2]) = (insts[first].srcs[1], insts[second].srcs[1]);
            (insts[first], insts[second]) = (Inst::new(UNDEF, &[], &[]), joined);
        }
    }

    fn rebased(&mut self, address: Operand, rebase: i32, position: usize) -> Operand {
        if rebase == 0 {
            return address;
        }
        self.bases.retain(|base| position - base.last_use <= WINDOW);
        if let Some(base) = self.bases.iter_mut().find(|base| (base.address, base.rebase) == (address, rebase)) {
            base.last_use = position;
            return base.sum;
        }
        let sum = self.temps.add(Class::Vgpr, 1).into();
        let (opcode, carry) = if self.target.has_opcode(V_ADD_U32) {
            (V_ADD_U32, Operand::None)
        } else {
            (V_ADD_CO_U32, Reg::VCC.into())
        };
        self.additions.push((position, Inst::new(opcode, &[sum, carry], &[Operand::word(rebase as u32), address])));
        self.bases.push(Base { address, rebase, sum, last_use: position });
        sum
    }
}

fn find_partner(insts: &[Inst], rebase: i32) -> Option<(usize, Opcode, i32)> {
    let first = insts.first().filter(|first| !first.memory.contains(Memory::ORDERED))?;
    for (distance, other) in insts.iter().enumerate().skip(1).take(WINDOW) {
        if let Some((opcode, imm)) = join(first, other, rebase).filter(|_| !other.memory.contains(Memory::ORDERED)) {
            return Some((distance, opcode, imm));
        }
        if is_obstacle(first, other) {
            break;
        }
    }
    None
}
