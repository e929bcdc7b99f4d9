//! Addressing modes.

use smallvec::SmallVec;
use wavesmith_ir::{Op, Space, Value};
use wavesmith_isa::{Class, Features, Format, Generation, Inputs, Inst, Memory, Opcode, Operand, Switches};

use crate::amd::selection::Selection;
use crate::amd::word::{Pair, Word, all_scalar};
use crate::uses::split_constant;

/// The operands that address the first of some adjacent bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub format: Format,
    vector: Operand,
    scalar: Operand,
    offset: i32,
}

impl Address {
    pub fn instruction(&self, opcode: Opcode, result: Operand, data: [Operand; 2]) -> Inst {
        let srcs: SmallVec<[Operand; 4]> = match self.format {
            Format::Smem => [self.scalar, self.vector].as_slice().into(),
            Format::Global | Format::Scratch => [self.vector, data[0], self.scalar].as_slice().into(),
            Format::Mubuf => [self.vector, data[0], Inputs::SCRATCH_DESCRIPTOR.into(), Operand::ZERO].into(),
            _ => [self.vector, data[0], data[1]].as_slice().into(),
        };
        let mut inst = Inst::new(opcode, &[result], &srcs).with_imm(self.offset);
        inst.modifiers.switches.set(Switches::OFFEN, self.format == Format::Mubuf && self.vector != Operand::None);
        inst.memory.set(Memory::DEVICE, self.format == Format::Flat);
        inst
    }
}

impl Selection<'_> {
    /// The part of an offset that an instruction holds, for accesses up to `bytes` on. The rest is a round
    /// number where it can be, so that neighbouring accesses share its addition.
    fn immediate_part(&self, format: Format, offset: i64, bytes: u32) -> i64 {
        let range = self.target.offset_range(format);
        let (lowest, end) = (if format == Format::Global { *range.start() } else { 0 }, i64::from(*range.end()) + 1);
        let fits = |offset: i64| (i64::from(lowest)..=end - i64::from(bytes)).contains(&offset);
        [offset, offset.rem_euclid(end)]
            .into_iter()
            .find(|&part| fits(part) && (offset >= 0 || lowest < 0))
            .unwrap_or(0)
    }

    fn displace(&mut self, base: Pair, by: i64) -> Pair {
        let Ok(small) = i32::try_from(by) else { return self.code.add_wide(base, Word::constant_pair(by as u64)) };
        let recipe = (Opcode::V_ADD_CO_U32, [base[0], base[1], Word::Const(small as u32)]);
        if by == 0 { base } else { self.code.reuse(recipe, |code| code.add_wide(base, Word::constant_pair(by as u64))) }
    }

    fn displace_word(&mut self, base: Word, by: i64) -> Word {
        let by = Word::Const(by as u32);
        let recipe = (Opcode::V_ADD_U32, [base, by, by]);
        if by == Word::ZERO { base } else { self.code.reuse(recipe, |code| [code.add(base, by); 2])[0] }
    }

    /// For a scalar load, if the pointer is in SGPRs.
    pub(super) fn scalar_address(&mut self, pointer: Value, offset: i64, bytes: u32) -> Option<Address> {
        let (root, constant) = split_constant(self.function, pointer);
        let (base, offset) = (self.pair(root), offset.wrapping_add(constant));
        if !all_scalar(&base) {
            return None;
        }
        // The hardware drops the low bits of the base and of the offset, each for itself.
        let immediate = if offset % 4 == 0 { self.immediate_part(Format::Smem, offset, bytes) } else { 0 };
        let base = self.displace(base, offset.wrapping_sub(immediate));
        let scalar = self.code.registers(Class::Sgpr, &base).into();
        Some(Address { format: Format::Smem, vector: Operand::None, scalar, offset: immediate as i32 })
    }

    pub(super) fn address(&mut self, pointer: Value, offset: i64, bytes: u32) -> Address {
        let (root, constant) = split_constant(self.function, pointer);
        let offset = offset.wrapping_add(constant);
        match self.function.ty(pointer).space() {
            Some(Space::Shared) => self.small_address(Format::Ds, root, offset, bytes),
            Some(Space::Private) if self.target.has(Features::ARCHITECTED_SCRATCH) => {
                self.small_address(Format::Scratch, root, offset, bytes)
            }
            Some(Space::Private) => self.small_address(Format::Mubuf, root, offset, bytes),
            _ if self.target.generation == Generation::Gfx8 => {
                let base = self.pair(root);
                let base = self.displace(base, offset);
                let vector = self.code.registers(Class::Vgpr, &base).into();
                Address { format: Format::Flat, vector, scalar: Operand::None, offset: 0 }
            }
            _ => self.global_address(root, offset, bytes),
        }
    }

    /// The address of the bytes from `distance` on, where `first` is that of `pointer` plus `offset`.
    pub(super) fn further(&mut self, first: Address, pointer: Value, offset: i64, distance: u32) -> Address {
        match first.format {
            Format::Flat if distance > 0 => self.address(pointer, offset + i64::from(distance), 0),
            _ => Address { offset: first.offset + distance as i32, ..first },
        }
    }

    fn global_address(&mut self, root: Value, offset: i64, bytes: u32) -> Address {
        let immediate = self.immediate_part(Format::Global, offset, bytes);
        let rest = offset.wrapping_sub(immediate);
        let (vector, scalar) = match self.base_and_index(root) {
            Some((base, index)) => {
                let base = self.displace(base, rest);
                (self.code.vgpr(index), self.code.registers(Class::Sgpr, &base).into())
            }
            None => {
                let base = self.pair(root);
                let base = self.displace(base, rest);
                (self.code.registers(Class::Vgpr, &base).into(), Operand::None)
            }
        };
        Address { format: Format::Global, vector, scalar, offset: immediate as i32 }
    }

    /// A global pointer as a scalar base plus an unsigned word.
    fn base_and_index(&mut self, pointer: Value) -> Option<(Pair, Word)> {
        let (inst, whole) = (self.function.insts[pointer], self.pair(pointer));
        if all_scalar(&whole) {
            return Some((whole, Word::ZERO));
        }
        if inst.op != Op::PtrAdd {
            return None;
        }
        let (base, [index, high]) = (self.pair(inst.args[0]), self.pair(inst.args[1]));
        (all_scalar(&base) && high == Word::ZERO).then_some((base, index))
    }

    /// In shared or private memory, where variables have constant addresses.
    fn small_address(&mut self, format: Format, root: Value, offset: i64, bytes: u32) -> Address {
        let inst = self.function.insts[root];
        let (variable, offset) = match (self.word(root), inst.op) {
            (Word::Const(address), _) => (None, offset.wrapping_add(address.into())),
            (_, Op::PtrAdd) if let Word::Const(base) = self.word(inst.args[0]) => {
                (Some(inst.args[1]), offset.wrapping_add(base.into()))
            }
            _ => (Some(root), offset),
        };
        // Scratch checks its range before it adds the offset, so a register that may be negative takes it all.
        let is_natural = |value: Value| self.bits(value).is_non_negative(self.function.ty(value));
        let can_fold = format == Format::Ds || variable.is_none_or(is_natural);
        let immediate = if can_fold { self.immediate_part(format, offset, bytes) } else { 0 };
        let base = variable.map_or(Word::ZERO, |variable| self.word(variable));
        let base = self.displace_word(base, offset.wrapping_sub(immediate));
        self.abi.uses_scratch |= format == Format::Mubuf;
        let (vector, scalar) = match format {
            Format::Mubuf | Format::Scratch if base == Word::ZERO => (Operand::None, Operand::None),
            Format::Scratch if !base.is_vector() => (Operand::None, self.code.registers(Class::Sgpr, &[base]).into()),
            _ => (self.code.vgpr(base), Operand::None),
        };
        Address { format, vector, scalar, offset: immediate as i32 }
    }
}
