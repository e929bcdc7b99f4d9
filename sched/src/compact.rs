//! Shorter encodings for allocated code: a multiply-add in place, and two vector instructions that issue as one.

use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Class, Dual, Features, Form, Generation, Inst, Modifiers, Program, Props, Reg, Target};

use crate::{names, register};

/// How many instructions a partner may rise past.
const WINDOW: usize = 3;

pub fn run(program: &mut Program, target: &Target) {
    if !target.has(Features::FMAC) {
        return;
    }
    for block in &mut program.blocks {
        block.insts.iter_mut().for_each(shorten_fma);
        if target.generation >= Generation::Gfx11 && target.wave_size == 32 {
            pair_up(&mut block.insts, target);
        }
    }
}

/// A multiply-add into its addend's register has an encoding of half the size.
#[inline]
fn shorten_fma(inst: &mut Inst) {
    if inst.opcode == V_FMA_F32 && inst.defs[0] == inst.srcs[2] && inst.modifiers == Modifiers::default() {
        let [left, right, ..] = inst.srcs;
        if let Some(sources) = [[left, right], [right, left]].iter().find(|pair| pair[1].class() == Some(Class::Vgpr)) {
            *inst = Inst::new(V_FMAC_F32, &inst.defs, sources);
        }
    }
}

fn pair_up(insts: &mut [Inst], target: &Target) {
    let mut position = 0;
    while let Some([first, later @ ..]) = insts.get_mut(position..) {
        position += 1;
        if Dual::admits(first, target)
            && let Some((partner, halves)) = find_partner(first, later, target)
        {
            [*first, later[partner]] = halves;
            first.form = Form::Dual;
            later[..=partner].rotate_right(1);
            position += 1;
        }
    }
}

/// The search ends at any wait, access or change of EXEC.
fn find_partner(first: &Inst, later: &[Inst], target: &Target) -> Option<(usize, [Inst; 2])> {
    for (index, inst) in later.iter().enumerate().take(WINDOW + 1) {
        let info = inst.opcode.info();
        let changes_lanes = info.has(Props::WRITES_EXEC | Props::SIDE_EFFECT) || names(&inst.defs, Reg::EXEC);
        if !(info.format.is_valu() || info.format.is_salu()) || changes_lanes {
            break;
        }
        let is_apart = |other: &Inst| !writes_operand_of(other, inst) && !writes_operand_of(inst, other);
        if differ_in_parity(first, inst)
            && Dual::admits(inst, target)
            && later[..index].iter().all(is_apart)
            && let Some(halves) = arrange_sources(*first, *inst, target)
        {
            return Some((index, halves));
        }
    }
    None
}

/// Where two sources lie in one bank, exchanging those of one instruction may part them.
fn arrange_sources(first: Inst, second: Inst, target: &Target) -> Option<[Inst; 2]> {
    let exchanged = |mut inst: Inst| (inst.srcs[0].class() == Some(Class::Vgpr) && inst.swap_sources()).then_some(inst);
    let pairs = |first, second| Dual::new(&first, &second, target).map(|_| [first, second]);
    pairs(first, second).or_else(|| pairs(first, exchanged(second)?)).or_else(|| pairs(exchanged(first)?, second))
}

/// The quickest of the conditions for a pair.
fn differ_in_parity(first: &Inst, second: &Inst) -> bool {
    register(&first.defs[0])
        .zip(register(&second.defs[0]))
        .is_some_and(|(first, second)| (first.index ^ second.index) & 1 != 0)
}

fn writes_operand_of(writer: &Inst, other: &Inst) -> bool {
    writer.defs.iter().filter_map(register).any(|result| names(&other.srcs, result) || names(&other.defs, result))
}
