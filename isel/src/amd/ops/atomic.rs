//! Atomics, fences and barriers.

use wavesmith_ir::{Atomic, AtomicOp, Ordering, Scope, Type, Value};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Format, Memory, Operand, Switches, Waitcnt};

use super::memory::{load_opcode, store_opcode};
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Word};

/// For 32 and for 64 bits: in global memory, in shared memory, and there with a result.
fn opcodes(op: AtomicOp) -> Option<[[Opcode; 3]; 2]> {
    macro_rules! rows {
        ($($op:ident: $($opcode:ident)* / $($wide:ident)*;)*) => {
            match op {
                $(AtomicOp::$op => Some([[$($opcode),*], [$($wide),*]]),)*
                _ => None,
            }
        };
    }
    rows! {
        Swap: GLOBAL_ATOMIC_SWAP DS_WRITE_B32 DS_WRXCHG_RTN_B32 / GLOBAL_ATOMIC_SWAP_X2 DS_WRITE_B64 DS_WRXCHG_RTN_B64;
        CompareSwap: GLOBAL_ATOMIC_CMPSWAP DS_CMPST_B32 DS_CMPST_RTN_B32
            / GLOBAL_ATOMIC_CMPSWAP_X2 DS_CMPST_B64 DS_CMPST_RTN_B64;
        Add: GLOBAL_ATOMIC_ADD DS_ADD_U32 DS_ADD_RTN_U32 / GLOBAL_ATOMIC_ADD_X2 DS_ADD_U64 DS_ADD_RTN_U64;
        Sub: GLOBAL_ATOMIC_SUB DS_SUB_U32 DS_SUB_RTN_U32 / GLOBAL_ATOMIC_SUB_X2 DS_SUB_U64 DS_SUB_RTN_U64;
        And: GLOBAL_ATOMIC_AND DS_AND_B32 DS_AND_RTN_B32 / GLOBAL_ATOMIC_AND_X2 DS_AND_B64 DS_AND_RTN_B64;
        Or: GLOBAL_ATOMIC_OR DS_OR_B32 DS_OR_RTN_B32 / GLOBAL_ATOMIC_OR_X2 DS_OR_B64 DS_OR_RTN_B64;
        Xor: GLOBAL_ATOMIC_XOR DS_XOR_B32 DS_XOR_RTN_B32 / GLOBAL_ATOMIC_XOR_X2 DS_XOR_B64 DS_XOR_RTN_B64;
        UMin: GLOBAL_ATOMIC_UMIN DS_MIN_U32 DS_MIN_RTN_U32 / GLOBAL_ATOMIC_UMIN_X2 DS_MIN_U64 DS_MIN_RTN_U64;
        UMax: GLOBAL_ATOMIC_UMAX DS_MAX_U32 DS_MAX_RTN_U32 / GLOBAL_ATOMIC_UMAX_X2 DS_MAX_U64 DS_MAX_RTN_U64;
        SMin: GLOBAL_ATOMIC_SMIN DS_MIN_I32 DS_MIN_RTN_I32 / GLOBAL_ATOMIC_SMIN_X2 DS_MIN_I64 DS_MIN_RTN_I64;
        SMax: GLOBAL_ATOMIC_SMAX DS_MAX_I32 DS_MAX_RTN_I32 / GLOBAL_ATOMIC_SMAX_X2 DS_MAX_I64 DS_MAX_RTN_I64;
        Inc: GLOBAL_ATOMIC_INC DS_INC_U32 DS_INC_RTN_U32 / GLOBAL_ATOMIC_INC_X2 DS_INC_U64 DS_INC_RTN_U64;
        Dec: GLOBAL_ATOMIC_DEC DS_DEC_U32 DS_DEC_RTN_U32 / GLOBAL_ATOMIC_DEC_X2 DS_DEC_U64 DS_DEC_RTN_U64;
    }
}

impl Selection<'_> {
    pub fn atomic(&mut self, value: Value, Atomic { op, ordering, scope }: Atomic) -> Option<Location> {
        let inst = self.function.insts[value];
        let [pointer, first, second] = inst.args;
        let bytes = self.function.ty(if op == AtomicOp::Store { first } else { value }).bytes();
        let address = self.address(pointer, 0, bytes);
        let is_global = address.format == Format::Global;
        let words = bytes as usize / 4;
        let [first, second] = [first, second].map(|arg| (arg != Value::NONE).then(|| self.pair(arg)));
        let data = match (first, second) {
            (Some(expected), Some(new)) if is_global => {
                [self.code.registers(Class::Vgpr, &[&new[..words], &expected[..words]].concat()).into(), Operand::None]
            }
            _ => [first, second]
                .map(|pair| pair.map_or(Operand::None, |pair| self.code.registers(Class::Vgpr, &pair[..words]).into())),
        };
        let returns = op == AtomicOp::Load || (inst.ty != Type::Void && self.use_counts[value] > 0);
        let opcode = match op {
            AtomicOp::Load => load_opcode(address.format, bytes, false),
            AtomicOp::Store => store_opcode(address.format, bytes),
            AtomicOp::FAdd if !is_global && bytes == 4 => [DS_ADD_F32, DS_ADD_RTN_F32][usize::from(returns)],
            _ => opcodes(op)?[words - 1][if is_global { 0 } else { 1 + usize::from(returns) }],
        };
        let result = returns.then(|| self.code.temp(Class::Vgpr, words as u8));
        let mut access = address.instruction(opcode, 0, result.map_or(Operand::None, Operand::from), data);
        // On a load the bit bypasses the compute unit's cache; elsewhere it asks for the old value.
        access
            .modifiers
            .switches
            .set(Switches::GLC, is_global && returns && (op != AtomicOp::Load || scope > Scope::Workgroup));
        access.memory = Memory::ORDERED;
        if ordering.releases() {
            self.fence(Ordering::Release, scope);
        }
        self.code.push(access);
        if ordering.acquires() && op != AtomicOp::Store {
            self.fence(Ordering::Acquire, scope);
        }
        Some(result.map_or([Word::ZERO; 2], Word::pair).into())
    }

    /// A workgroup shares one cache, which keeps its global accesses in order. So does a wave's queue to LDS.
    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let spans_units = scope > Scope::Workgroup;
        self.drain(spans_units, spans_units || (scope == Scope::Workgroup && !self.abi.is_one_wave));
        if spans_units && ordering.acquires() {
            self.code.emit(BUFFER_WBINVL1_VOL, &[], &[]);
        }
    }

    pub fn barrier(&mut self) {
        if self.abi.is_one_wave { self.drain(false, false) } else { self.code.emit(S_BARRIER, &[], &[]) }
    }

    /// Waits for earlier accesses. Even a wait for none keeps the scheduler from moving an access across it.
    pub fn drain(&mut self, vector_memory: bool, shared_memory: bool) {
        let none = Waitcnt::none(self.target);
        let (vm, lgkm) = (if vector_memory { 0 } else { none.vm }, if shared_memory { 0 } else { none.lgkm });
        self.code.wait(Waitcnt { vm, lgkm, ..none }, self.target);
    }
}
