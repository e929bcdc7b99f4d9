//! Each generation's memory model: fences, barriers, and the cache bits of volatile and atomic accesses.

use wavesmith_ir::{AtomicOp, Ordering, Scope};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Features, Generation, Inst, Operand, Switches, Target, Waitcnt};

use crate::amd::selection::Selection;

/// The number of the barrier that a whole workgroup meets at.
const GROUP_BARRIER: i32 = -1;

/// How gfx942 and gfx12 name a scope.
fn scope_switches(target: &Target, scope: Scope) -> Switches {
    let [group, device] = match target.has(Features::CDNA3) {
        true => [Switches::SC0, Switches::SC1],
        false => [Switches::SCOPE_SE, Switches::SCOPE_DEV],
    };
    match scope {
        Scope::Wave => Switches::empty(),
        Scope::Workgroup => group,
        Scope::Device => device,
        Scope::System => group | device,
    }
}

fn when(holds: bool, switches: Switches) -> Switches {
    if holds { switches } else { Switches::empty() }
}

/// On a load, `GLC` and `DLC` bypass caches. On a read-modify-write, `GLC` asks for the old value.
pub(super) fn atomic_switches(target: &Target, op: AtomicOp, scope: Scope, returns: bool) -> Switches {
    let modifies = !matches!(op, AtomicOp::Load | AtomicOp::Store);
    let caching = match target.generation {
        Generation::Gfx12 => scope_switches(target, scope),
        _ if target.has(Features::CDNA3) && modifies => when(scope == Scope::System, Switches::SC1),
        _ if target.has(Features::CDNA3) => scope_switches(target, scope),
        _ if op != AtomicOp::Load => Switches::empty(),
        Generation::Gfx8 | Generation::Gfx9 => when(scope > Scope::Workgroup, Switches::GLC),
        Generation::Gfx10 if scope > Scope::Workgroup => Switches::GLC | Switches::DLC,
        _ => when(scope > Scope::Wave, Switches::GLC),
    };
    caching | when(modifies && returns, Switches::GLC)
}

pub(super) fn volatile_switches(target: &Target, is_load: bool) -> Switches {
    let op = if is_load { AtomicOp::Load } else { AtomicOp::Store };
    atomic_switches(target, op, Scope::System, is_load) | when(target.generation == Generation::Gfx11, Switches::DLC)
}

impl Selection<'_> {
    /// The accesses of a wave keep their order. Before RDNA so do a workgroup's global ones, which share one cache.
    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let scope = if scope == Scope::Workgroup && self.abi.is_one_wave { Scope::Wave } else { scope };
        let spans_caches = scope > if self.target.generation.is_rdna() { Scope::Wave } else { Scope::Workgroup };
        if spans_caches && ordering.releases() {
            self.maintain_caches(write_backs(self.target, scope), scope);
        }
        self.drain(spans_caches, scope > Scope::Wave);
        if spans_caches && ordering.acquires() {
            self.maintain_caches(invalidations(self.target, scope), scope);
        }
    }

    fn maintain_caches(&mut self, opcodes: &[Opcode], scope: Scope) {
        let names_scope = self.target.has(Features::CDNA3) || self.target.generation == Generation::Gfx12;
        for &opcode in opcodes {
            let mut inst = Inst::new(opcode, &[], &[]);
            inst.modifiers.switches = when(names_scope, scope_switches(self.target, scope));
            self.code.push(inst);
        }
    }

    pub fn barrier(&mut self) {
        if self.abi.is_one_wave {
            self.drain(false, false);
        } else if self.target.generation < Generation::Gfx12 {
            self.code.emit(S_BARRIER, &[], &[]);
        } else {
            self.code.emit(S_BARRIER_SIGNAL, &[], &[Operand::word(GROUP_BARRIER as u32)]);
            self.code.push(Inst::new(S_BARRIER_WAIT, &[], &[]).with_imm(GROUP_BARRIER));
        }
    }

    /// Waits for earlier accesses, stores included. The wait pass finds the target's own counters for it.
    /// Even a wait for none keeps the scheduler from moving an access across it.
    pub fn drain(&mut self, vector_memory: bool, shared_memory: bool) {
        let none = Waitcnt::none(self.target);
        let (vm, lgkm) = (if vector_memory { 0 } else { none.vm }, if shared_memory { 0 } else { none.lgkm });
        self.code.wait(Waitcnt { vm, lgkm, ..none });
    }
}

fn write_backs(target: &Target, scope: Scope) -> &'static [Opcode] {
    match scope {
        _ if target.has(Features::CDNA3) => &[BUFFER_WBL2],
        Scope::System if target.has(Features::CDNA2) => &[BUFFER_WBL2],
        Scope::System if target.generation == Generation::Gfx12 => &[GLOBAL_WB],
        _ => &[],
    }
}

/// The outer cache goes first, or the inner one could refill from it.
fn invalidations(target: &Target, scope: Scope) -> &'static [Opcode] {
    match (target.generation, scope) {
        (Generation::Gfx12, _) => &[GLOBAL_INV],
        (Generation::Gfx10 | Generation::Gfx11, Scope::Workgroup) => &[BUFFER_GL0_INV],
        (Generation::Gfx10 | Generation::Gfx11, _) => &[BUFFER_GL1_INV, BUFFER_GL0_INV],
        _ if target.has(Features::CDNA3) => &[BUFFER_INV],
        (_, Scope::System) if target.has(Features::CDNA2) => &[BUFFER_INVL2, BUFFER_WBINVL1_VOL],
        _ => &[BUFFER_WBINVL1_VOL],
    }
}
