//! RDNA's errata. Few expire with distance, so what may be unfinished is followed along the wave's paths.
//!
//! Those of `v_cmpx` and `v_permlane` are left out, as selection uses neither.

use std::ops::{BitOrAssign, Range};

use wavesmith_isa::Opcode::*;
use wavesmith_isa::{
    Class, Depctr, Features, Form, Format, Generation, Inst, Operand, OperandType, Program, Props, Reg,
};
use wavesmith_isa::{Target, Waitcnt, edit};

use super::replay::Clause;
use crate::{bare, is_transcendental, register};

/// A bit for each scalar register, by its number.
type Scalars = u128;

const VCC: Scalars = 3 << Reg::VCC.index;
const EXEC: Scalars = 3 << Reg::EXEC.index;
/// The numbered SGPRs, VCC and the trap handler's.
const ORDINARY: Scalars = (1 << Reg::M0.index) - 1;
/// A transcendental result is safe to read after this many other vector instructions, or two of its kind.
const TRANSCENDENTAL_DISTANCE: u8 = 6;
/// For this many vector instructions after a change of EXEC, one half of a wave may get a stale operand.
const FORWARDING_DISTANCE: u8 = 8;

#[inline]
fn scalars(operands: &[Operand]) -> Scalars {
    let regs = operands.iter().filter_map(register).filter(|reg| reg.index < 128 && reg.index != Reg::NULL.index);
    regs.fold(0, |set, reg| set | ((1 << reg.size) - 1) << reg.index)
}

/// Leaves out EXEC as the lane mask.
fn scalars_read(inst: &Inst) -> Scalars {
    let implied = if inst.opcode.info().has(Props::READS_VCC) { VCC } else { 0 };
    scalars(&inst.srcs) | implied | if inst.reads_result() { scalars(&inst.defs[..1]) } else { 0 }
}

fn scalars_written(inst: &Inst) -> Scalars {
    scalars(&inst.defs) | if inst.opcode.info().has(Props::WRITES_EXEC) { EXEC } else { 0 }
}

fn vgprs_read(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.reads().filter_map(|source| register(&source)).filter(|reg| reg.class() == Class::Vgpr)
}

fn is_access(format: Format) -> bool {
    format.is_vmem() || format == Format::Ds
}

fn wait_for(counters: Depctr) -> Inst {
    bare(S_WAITCNT_DEPCTR, counters.pack())
}

/// A wait for all counters follows the code of another function, which may have read any register.
fn follows_unknown_code(inst: &Inst) -> bool {
    inst.opcode == S_WAITCNT_DEPCTR && inst.imm == 0
}

/// What one family must remember. `|=` joins two paths.
trait State: Copy + Default + PartialEq + BitOrAssign {
    /// Calls `add` with each cure, and with 0 if it goes before `inst` or 1 if after.
    fn step(&mut self, inst: &Inst, target: &Target, add: &mut impl FnMut(usize, Inst));
}

/// Declares a state whose fields join bit by bit.
macro_rules! state {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        struct $name { $($(#[$field_doc])* $field: $ty,)* }

        impl BitOrAssign for $name {
            fn bitor_assign(&mut self, other: Self) {
                $(self.$field |= other.$field;)*
            }
        }
    };
}

state! {
    Rdna1 {
        /// A scalar write could overtake these reads.
        read_by_accesses: Scalars,
        /// A vector write could overtake these.
        read_by_scalar_loads: Scalars,
        /// The kinds of the last access, 1 for LDS and 2 for vector memory: with no branch since, and with one.
        last_access: u8,
        before_branch: u8,
    }
}

impl State for Rdna1 {
    fn step(&mut self, inst: &Inst, target: &Target, add: &mut impl FnMut(usize, Inst)) {
        let (info, format) = (inst.opcode.info(), inst.opcode.info().format);
        if format.is_valu() {
            if self.read_by_scalar_loads != 0 && scalars_written(inst) & self.read_by_scalar_loads != 0 {
                add(0, Inst::new(S_MOV_B32, &[Reg::NULL.into()], &[Operand::ZERO]));
                self.read_by_scalar_loads = 0;
            }
            self.read_by_accesses = 0;
        } else if is_access(format) {
            let kind = 1 + u8::from(format != Format::Ds);
            if self.before_branch & !kind != 0 {
                add(0, bare(S_WAITCNT_VSCNT, 0));
            }
            (self.last_access, self.before_branch) = (kind, 0);
            self.read_by_accesses |= scalars(&inst.srcs) | EXEC;
        } else if format != Format::Sopp {
            if scalars_written(inst) & self.read_by_accesses != 0 {
                add(0, wait_for(Depctr::VM_VSRC));
                self.read_by_accesses = 0;
            }
            self.read_by_scalar_loads = match format {
                Format::Smem => self.read_by_scalar_loads | scalars(&inst.srcs),
                _ if inst.opcode == S_WAITCNT_VSCNT => self.read_by_scalar_loads,
                _ => 0,
            };
        }
        match inst.opcode {
            S_WAITCNT if Waitcnt::unpack(inst.imm, target).lgkm == 0 => self.read_by_scalar_loads = 0,
            S_WAITCNT_VSCNT if inst.imm == 0 => (self.last_access, self.before_branch) = (0, 0),
            _ if info.has(Props::BRANCH) => self.before_branch |= self.last_access,
            _ => {}
        }
    }
}

state! {
    /// The results of a transcendental instruction.
    Unforwarded {
        low_vgprs: u128,
        high_vgprs: u128,
        /// It moves right with each vector instruction, and the results are safe once it is zero.
        countdown: u8,
    }
}

impl Unforwarded {
    fn of(reg: Reg) -> Self {
        let mut halves = [0; 2];
        reg.indices().for_each(|index| halves[index / 128 % 2] |= 1 << (index % 128));
        Self { low_vgprs: halves[0], high_vgprs: halves[1], countdown: (1 << TRANSCENDENTAL_DISTANCE) - 1 }
    }

    fn meets(&self, other: Self) -> bool {
        self.low_vgprs & other.low_vgprs | self.high_vgprs & other.high_vgprs != 0
    }

    fn age(&mut self) {
        self.countdown >>= 1;
        if self.countdown == 0 {
            *self = Self::default();
        }
    }
}

state! {
    Rdna3 {
        latest: Unforwarded,
        earlier: Unforwarded,
        /// In wave64: a vector instruction may be unfinished, and a countdown from a change of EXEC behind one.
        is_busy: bool,
        since_exec: u8,
        /// In wave64, a vector instruction has read these as its lane mask.
        masks: Scalars,
        /// Those that this function has read itself, which the code of another can't know.
        own_masks: Scalars,
    }
}

impl State for Rdna3 {
    #[inline]
    fn step(&mut self, inst: &Inst, target: &Target, add: &mut impl FnMut(usize, Inst)) {
        let info = inst.opcode.info();
        let is_vector = info.format.is_valu();
        if follows_unknown_code(inst) {
            *self = Self { masks: ORDINARY, own_masks: self.own_masks, ..Self::default() };
        }
        let is_early = |reg| self.latest.meets(Unforwarded::of(reg)) || self.earlier.meets(Unforwarded::of(reg));
        let must_wait = is_vector
            && ((self.latest.countdown != 0 && vgprs_read(inst).any(is_early))
                || (self.since_exec != 0 && vgprs_read(inst).count() > 1));
        if must_wait {
            add(0, wait_for(Depctr::VA_VDST));
        }
        if must_wait || is_access(info.format) {
            *self = Self { masks: self.masks, own_masks: self.own_masks, ..Self::default() };
        }
        if is_vector && self.latest.countdown != 0 && inst.form != Form::Dual {
            self.latest.age();
            self.earlier.age();
        }
        if is_transcendental(inst.opcode)
            && target.has(Features::TRANSCENDENTAL_USE_BUG)
            && let Some(result) = register(&inst.defs[0])
        {
            self.earlier = std::mem::replace(&mut self.latest, Unforwarded::of(result));
        }
        if target.wave_size == 64 && (is_vector || info.format.is_salu()) {
            self.step_wide(inst, add);
        }
    }
}

impl Rdna3 {
    fn step_wide(&mut self, inst: &Inst, add: &mut impl FnMut(usize, Inst)) {
        let (info, written) = (inst.opcode.info(), scalars_written(inst));
        if matches!(inst.opcode, S_SWAPPC_B64 | S_SETPC_B64) && self.own_masks != 0 {
            // Only a write with a wait behind it is sure to end the erratum.
            let pairs = (0..Reg::M0.index).step_by(2).filter(|index| self.own_masks >> index & 3 != 0);
            pairs.map(|index| [Reg { index, size: 2 }.into()]).for_each(|it| add(0, Inst::new(S_MOV_B64, &it, &it)));
            add(0, wait_for(Depctr::SA_SDST));
            self.own_masks = 0;
        }
        let overwritten = written & self.masks;
        if overwritten != 0 {
            add(1, wait_for(counters_of(overwritten, info.format.is_valu())));
            (self.masks, self.own_masks) = (self.masks & !overwritten, self.own_masks & !overwritten);
        }
        if info.format.is_valu() {
            (self.is_busy, self.since_exec) = (true, self.since_exec >> 1);
            let mask = match info.srcs[2] {
                OperandType::Mask => scalars(&inst.srcs[2..3]) & ORDINARY,
                _ if info.has(Props::READS_VCC) => VCC,
                _ => 0,
            };
            (self.masks, self.own_masks) = (self.masks | mask, self.own_masks | mask);
        } else if self.is_busy && written & EXEC != 0 {
            self.since_exec = u8::MAX >> (8 - FORWARDING_DISTANCE);
        }
    }
}

/// The counters that the writes of these registers are on.
fn counters_of(written: Scalars, by_vector: bool) -> Depctr {
    let mut counters = Depctr::empty();
    counters.set(Depctr::SA_SDST, !by_vector && written != 0);
    counters.set(Depctr::VA_VCC, by_vector && written & VCC != 0);
    counters.set(Depctr::VA_SDST, by_vector && written & !VCC != 0);
    counters
}

state! {
    /// Once a vector instruction has read from a pair of SGPRs, the hardware no longer sees later writes to it.
    Rdna4 {
        unwatched: Scalars,
        scalar_writes: Scalars,
        vector_writes: Scalars,
    }
}

impl State for Rdna4 {
    #[inline]
    fn step(&mut self, inst: &Inst, _: &Target, add: &mut impl FnMut(usize, Inst)) {
        const EVEN: Scalars = Scalars::MAX / 3;
        let format = inst.opcode.info().format;
        if follows_unknown_code(inst) {
            *self = Self { unwatched: ORDINARY, ..Self::default() };
        }
        if format == Format::Smem {
            (self.scalar_writes, self.vector_writes) = (0, 0);
        }
        if !format.is_valu() && !format.is_salu() {
            return;
        }
        let (read, is_vector) = (scalars_read(inst) & ORDINARY, format.is_valu());
        if read & (self.scalar_writes | self.vector_writes) != 0 {
            let by_vector = if is_vector { read & self.vector_writes } else { 0 };
            let counters = counters_of(read & self.scalar_writes, false) | counters_of(by_vector, true);
            if !counters.is_empty() {
                add(0, wait_for(counters));
            }
            if counters.contains(Depctr::SA_SDST) {
                self.scalar_writes = 0;
            }
            self.vector_writes &= if counters.contains(Depctr::VA_VCC) { !VCC } else { Scalars::MAX };
            self.vector_writes &= if counters.contains(Depctr::VA_SDST) { VCC } else { Scalars::MAX };
        }
        if is_vector {
            self.unwatched |= ((read | read >> 1) & EVEN) * 3;
        }
        *if is_vector { &mut self.vector_writes } else { &mut self.scalar_writes } |=
            scalars(&inst.defs) & self.unwatched;
    }
}

#[derive(Debug, Default)]
pub struct Errata {
    /// Each cure, with the position of the instruction that it goes before.
    found: Vec<(usize, Inst)>,
    /// For each block, its part of `found`, or nothing while it awaits a visit.
    parts: Vec<Option<Range<usize>>>,
}

impl Errata {
    pub fn run(&mut self, program: &mut Program, target: &Target) {
        match target.generation {
            Generation::Gfx12 => self.follow::<Rdna4>(program, target),
            Generation::Gfx11 if target.has(Features::TRANSCENDENTAL_USE_BUG) || target.wave_size == 64 => {
                self.follow::<Rdna3>(program, target);
            }
            _ if target.has(Features::RDNA1) => self.follow::<Rdna1>(program, target),
            _ => {}
        }
        if target.may_replay() {
            let mut clause = Clause::default();
            for block in &mut program.blocks {
                let breaks = block.insts.iter().enumerate().filter(|(_, inst)| clause.add(inst, false));
                self.found.clear();
                self.found.extend(breaks.map(|(position, _)| (position, bare(S_NOP, 0))));
                edit::insert_all(&mut block.insts, &self.found);
            }
        }
    }

    /// Each block is walked from all that may hold at its start, and again whenever that grows.
    fn follow<S: State>(&mut self, program: &mut Program, target: &Target) {
        let mut entries = vec![S::default(); program.blocks.len()];
        self.found.clear();
        self.parts.clear();
        self.parts.resize(program.blocks.len(), None);
        while let Some(first) = self.parts.iter().position(Option::is_none) {
            for (index, block) in program.blocks.iter().enumerate().skip(first) {
                if self.parts[index].is_some() {
                    continue;
                }
                let (mut state, start) = (entries[index], self.found.len());
                for (position, inst) in block.insts.iter().enumerate() {
                    // Nothing may part a pair.
                    let is_second = || position > 0 && block.insts[position - 1].form == Form::Dual;
                    state.step(inst, target, &mut |after, cure| {
                        self.found.push((position + after - usize::from(is_second()), cure))
                    });
                }
                self.parts[index] = Some(start..self.found.len());
                for successor in block.wave_successors.iter().map(|&successor| successor as usize) {
                    let before = entries[successor];
                    entries[successor] |= state;
                    if entries[successor] != before {
                        self.parts[successor] = None;
                    }
                }
            }
        }
        for (block, part) in program.blocks.iter_mut().zip(self.parts.drain(..).flatten()) {
            edit::insert_all(&mut block.insts, &self.found[part]);
        }
    }
}
