//! Atomic operations.

use wavesmith_ir::{Atomic, AtomicOp, Ordering, Scope, Type, Value};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Format, Generation, Memory, Operand};

use super::memory::{load_opcode, store_opcode};
use super::ordering::atomic_switches;
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Word};

/// For 32 and for 64 bits: in global memory, the same by a flat address, in shared memory, and there with a result.
fn opcodes(op: AtomicOp) -> Option<[[Opcode; 4]; 2]> {
    macro_rules! rows {
        ($($op:ident: $($opcode:ident)* / $($wide:ident)*;)*) => {
            match op {
                $(AtomicOp::$op => Some([[$($opcode),*], [$($wide),*]]),)*
                _ => None,
            }
        };
    }
    rows! {
        Swap: GLOBAL_ATOMIC_SWAP FLAT_ATOMIC_SWAP DS_WRITE_B32 DS_WRXCHG_RTN_B32
            / GLOBAL_ATOMIC_SWAP_X2 FLAT_ATOMIC_SWAP_X2 DS_WRITE_B64 DS_WRXCHG_RTN_B64;
        CompareSwap: GLOBAL_ATOMIC_CMPSWAP FLAT_ATOMIC_CMPSWAP DS_CMPST_B32 DS_CMPST_RTN_B32
            / GLOBAL_ATOMIC_CMPSWAP_X2 FLAT_ATOMIC_CMPSWAP_X2 DS_CMPST_B64 DS_CMPST_RTN_B64;
        Add: GLOBAL_ATOMIC_ADD FLAT_ATOMIC_ADD DS_ADD_U32 DS_ADD_RTN_U32
            / GLOBAL_ATOMIC_ADD_X2 FLAT_ATOMIC_ADD_X2 DS_ADD_U64 DS_ADD_RTN_U64;
        Sub: GLOBAL_ATOMIC_SUB FLAT_ATOMIC_SUB DS_SUB_U32 DS_SUB_RTN_U32
            / GLOBAL_ATOMIC_SUB_X2 FLAT_ATOMIC_SUB_X2 DS_SUB_U64 DS_SUB_RTN_U64;
        And: GLOBAL_ATOMIC_AND FLAT_ATOMIC_AND DS_AND_B32 DS_AND_RTN_B32
            / GLOBAL_ATOMIC_AND_X2 FLAT_ATOMIC_AND_X2 DS_AND_B64 DS_AND_RTN_B64;
        Or: GLOBAL_ATOMIC_OR FLAT_ATOMIC_OR DS_OR_B32 DS_OR_RTN_B32
            / GLOBAL_ATOMIC_OR_X2 FLAT_ATOMIC_OR_X2 DS_OR_B64 DS_OR_RTN_B64;
        Xor: GLOBAL_ATOMIC_XOR FLAT_ATOMIC_XOR DS_XOR_B32 DS_XOR_RTN_B32
            / GLOBAL_ATOMIC_XOR_X2 FLAT_ATOMIC_XOR_X2 DS_XOR_B64 DS_XOR_RTN_B64;
        UMin: GLOBAL_ATOMIC_UMIN FLAT_ATOMIC_UMIN DS_MIN_U32 DS_MIN_RTN_U32
            / GLOBAL_ATOMIC_UMIN_X2 FLAT_ATOMIC_UMIN_X2 DS_MIN_U64 DS_MIN_RTN_U64;
        UMax: GLOBAL_ATOMIC_UMAX FLAT_ATOMIC_UMAX DS_MAX_U32 DS_MAX_RTN_U32
            / GLOBAL_ATOMIC_UMAX_X2 FLAT_ATOMIC_UMAX_X2 DS_MAX_U64 DS_MAX_RTN_U64;
        SMin: GLOBAL_ATOMIC_SMIN FLAT_ATOMIC_SMIN DS_MIN_I32 DS_MIN_RTN_I32
            / GLOBAL_ATOMIC_SMIN_X2 FLAT_ATOMIC_SMIN_X2 DS_MIN_I64 DS_MIN_RTN_I64;
        SMax: GLOBAL_ATOMIC_SMAX FLAT_ATOMIC_SMAX DS_MAX_I32 DS_MAX_RTN_I32
            / GLOBAL_ATOMIC_SMAX_X2 FLAT_ATOMIC_SMAX_X2 DS_MAX_I64 DS_MAX_RTN_I64;
        Inc: GLOBAL_ATOMIC_INC FLAT_ATOMIC_INC DS_INC_U32 DS_INC_RTN_U32
            / GLOBAL_ATOMIC_INC_X2 FLAT_ATOMIC_INC_X2 DS_INC_U64 DS_INC_RTN_U64;
        Dec: GLOBAL_ATOMIC_DEC FLAT_ATOMIC_DEC DS_DEC_U32 DS_DEC_RTN_U32
            / GLOBAL_ATOMIC_DEC_X2 FLAT_ATOMIC_DEC_X2 DS_DEC_U64 DS_DEC_RTN_U64;
        FAdd: GLOBAL_ATOMIC_ADD_F32 FLAT_ATOMIC_ADD_F32 DS_ADD_F32 DS_ADD_RTN_F32
            / GLOBAL_ATOMIC_ADD_F64 FLAT_ATOMIC_ADD_F64 DS_ADD_F64 DS_ADD_RTN_F64;
    }
}

impl Selection<'_> {
    pub fn atomic(&mut self, value: Value, Atomic { mut op, ordering, scope }: Atomic) -> Option<Location> {
        let inst = self.function.insts[value];
        let [pointer, first, second] = inst.args;
        let bytes = self.function.ty(if op == AtomicOp::Store { first } else { value }).bytes();
        let address = self.address(pointer, 0, bytes);
        let is_global = address.format != Format::Ds;
        let words = bytes as usize / 4;
        let [mut first, second] = [first, second].map(|arg| (arg != Value::NONE).then(|| self.pair(arg)));
        // PCI Express has no subtraction.
        if let (AtomicOp::Sub, Scope::System, true, Some(amount)) = (op, scope, is_global, &mut first) {
            op = AtomicOp::Add;
            *amount = match words {
                1 => [self.code.sub(Word::ZERO, amount[0]), Word::ZERO],
                _ => self.code.sub_wide([Word::ZERO; 2], *amount),
            };
        }
        let stores_on_match = op == AtomicOp::CompareSwap && !is_global && self.target.generation >= Generation::Gfx11;
        let data = match (first, second) {
            (Some(expected), Some(new)) if is_global => {
                [self.code.registers(Class::Vgpr, &[&new[..words], &expected[..words]].concat()).into(), Operand::None]
            }
            _ => if stores_on_match { [second, first] } else { [first, second] }
                .map(|pair| pair.map_or(Operand::None, |pair| self.code.registers(Class::Vgpr, &pair[..words]).into())),
        };
        let returns = op == AtomicOp::Load || (inst.ty != Type::Void && self.use_counts[value] > 0);
        let opcode = match op {
            AtomicOp::Load => load_opcode(address.format, bytes, false),
            AtomicOp::Store => store_opcode(address.format, bytes),
            _ if stores_on_match => [[DS_CMPSTORE_B32, DS_CMPSTORE_RTN_B32], [DS_CMPSTORE_B64, DS_CMPSTORE_RTN_B64]]
                [words - 1][usize::from(returns)],
            _ if is_global => opcodes(op)?[words - 1][usize::from(address.format == Format::Flat)],
            _ => opcodes(op)?[words - 1][2 + usize::from(returns)],
        };
        let result = returns.then(|| self.code.temp(Class::Vgpr, words as u8));
        let mut access = address.instruction(opcode, result.map_or(Operand::None, Operand::from), data);
        if is_global {
            access.modifiers.switches |= atomic_switches(self.target, op, scope, returns);
        }
        access.memory |= Memory::ORDERED;
        if ordering.releases() {
            self.fence(Ordering::Release, scope);
        }
        self.code.push(access);
        if ordering.acquires() && op != AtomicOp::Store {
            self.fence(Ordering::Acquire, scope);
        }
        Some(result.map_or([Word::ZERO; 2], Word::pair).into())
    }
}
