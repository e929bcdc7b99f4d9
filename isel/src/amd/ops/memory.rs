//! Loads and stores, cut into the pieces that each kind of memory takes.

use smallvec::SmallVec;
use wavesmith_ir::{Access, Flags, Op, Query, Space, Value};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Format, Inst, Memory, Operand};

use super::ordering;
use crate::ErrorKind;
use crate::amd::arithmetic::Shift;
use crate::amd::selection::Selection;
use crate::amd::word::{Fill, Location, Word};
use crate::uses::split_constant;

/// Some bytes of an access that one instruction moves.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    size: u32,
}

fn pieces(format: Format, bytes: u32, align: u32) -> impl Iterator<Item = Piece> {
    let piece_at = move |start: u32| {
        let (left, align) = (bytes - start, 1 << (align | start).trailing_zeros());
        let largest = match format {
            Format::Smem => 64,
            Format::Global | Format::Flat if left >= 4 => return Some(Piece { start, size: left.min(16) & !3 }),
            Format::Scratch if left >= 4 && align >= 4 => return Some(Piece { start, size: left.min(16) & !3 }),
            Format::Global | Format::Flat => 2,
            Format::Mubuf | Format::Scratch => align.min(4),
            _ => align.min(16),
        };
        left.checked_ilog2().map(|log| Piece { start, size: largest.min(1 << log) })
    };
    std::iter::successors(piece_at(0), move |piece| piece_at(piece.start + piece.size))
}

pub(super) fn load_opcode(format: Format, size: u32, signed: bool) -> Opcode {
    let opcodes = match (size, signed) {
        _ if format == Format::Smem => return scalar_load_opcode(size / 4),
        (1, false) => [GLOBAL_LOAD_UBYTE, FLAT_LOAD_UBYTE, DS_READ_U8, SCRATCH_LOAD_UBYTE, BUFFER_LOAD_UBYTE],
        (1, true) => [GLOBAL_LOAD_SBYTE, FLAT_LOAD_SBYTE, DS_READ_I8, SCRATCH_LOAD_SBYTE, BUFFER_LOAD_SBYTE],
        (2, false) => [GLOBAL_LOAD_USHORT, FLAT_LOAD_USHORT, DS_READ_U16, SCRATCH_LOAD_USHORT, BUFFER_LOAD_USHORT],
        (2, true) => [GLOBAL_LOAD_SSHORT, FLAT_LOAD_SSHORT, DS_READ_I16, SCRATCH_LOAD_SSHORT, BUFFER_LOAD_SSHORT],
        (4, _) => [GLOBAL_LOAD_DWORD, FLAT_LOAD_DWORD, DS_READ_B32, SCRATCH_LOAD_DWORD, BUFFER_LOAD_DWORD],
        (8, _) => [GLOBAL_LOAD_DWORDX2, FLAT_LOAD_DWORDX2, DS_READ_B64, SCRATCH_LOAD_DWORDX2, BUFFER_LOAD_DWORDX2],
        (12, _) => [GLOBAL_LOAD_DWORDX3, FLAT_LOAD_DWORDX3, DS_READ_B96, SCRATCH_LOAD_DWORDX3, BUFFER_LOAD_DWORDX3],
        _ => [GLOBAL_LOAD_DWORDX4, FLAT_LOAD_DWORDX4, DS_READ_B128, SCRATCH_LOAD_DWORDX4, BUFFER_LOAD_DWORDX4],
    };
    by_format(format, opcodes)
}

/// For a power of two of words, up to 16.
pub(super) fn scalar_load_opcode(words: u32) -> Opcode {
    [S_LOAD_DWORD, S_LOAD_DWORDX2, S_LOAD_DWORDX4, S_LOAD_DWORDX8, S_LOAD_DWORDX16][words.ilog2() as usize]
}

pub(super) fn store_opcode(format: Format, size: u32) -> Opcode {
    let opcodes = match size {
        1 => [GLOBAL_STORE_BYTE, FLAT_STORE_BYTE, DS_WRITE_B8, SCRATCH_STORE_BYTE, BUFFER_STORE_BYTE],
        2 => [GLOBAL_STORE_SHORT, FLAT_STORE_SHORT, DS_WRITE_B16, SCRATCH_STORE_SHORT, BUFFER_STORE_SHORT],
        4 => [GLOBAL_STORE_DWORD, FLAT_STORE_DWORD, DS_WRITE_B32, SCRATCH_STORE_DWORD, BUFFER_STORE_DWORD],
        8 => [GLOBAL_STORE_DWORDX2, FLAT_STORE_DWORDX2, DS_WRITE_B64, SCRATCH_STORE_DWORDX2, BUFFER_STORE_DWORDX2],
        12 => [GLOBAL_STORE_DWORDX3, FLAT_STORE_DWORDX3, DS_WRITE_B96, SCRATCH_STORE_DWORDX3, BUFFER_STORE_DWORDX3],
        _ => [GLOBAL_STORE_DWORDX4, FLAT_STORE_DWORDX4, DS_WRITE_B128, SCRATCH_STORE_DWORDX4, BUFFER_STORE_DWORDX4],
    };
    by_format(format, opcodes)
}

fn by_format(format: Format, [global, flat, shared, scratch, buffer]: [Opcode; 5]) -> Opcode {
    match format {
        Format::Global => global,
        Format::Ds => shared,
        Format::Flat => flat,
        Format::Scratch => scratch,
        _ => buffer,
    }
}

impl Selection<'_> {
    pub fn load(&mut self, value: Value, access: Access) -> Result<(), ErrorKind> {
        if self.load_argument(value, access)? || self.load_packet_field(value, access) {
            return Ok(());
        }
        let inst = self.function.insts[value];
        let (pointer, size) = (inst.args[0], inst.ty.bytes());
        let (bytes, offset) = (size * u32::from(access.count), i64::from(access.offset));
        let memory = match self.function.ty(pointer).space() {
            _ if inst.flags.contains(Flags::VOLATILE) => Memory::ORDERED,
            Some(Space::Constant) => Memory::CONSTANT,
            Some(Space::Global) if inst.flags.contains(Flags::UNWRITTEN) => Memory::UNWRITTEN,
            _ => Memory::empty(),
        };
        let may_be_scalar =
            memory.intersects(Memory::CONSTANT | Memory::UNWRITTEN) && access.align >= 4 && bytes % 4 == 0;
        let scalar = if may_be_scalar { self.scalar_address(pointer, offset, bytes) } else { None };
        let address = scalar.unwrap_or_else(|| self.address(pointer, offset, bytes));
        let class = if scalar.is_some() { Class::Sgpr } else { Class::Vgpr };
        let signed = access.count == 1 && u32::from(access.align) >= size && self.wants_sign(value);
        // The words of all pieces, each with the first byte and the number of bytes that it holds.
        let mut parts = SmallVec::<[(Piece, Word); 16]>::new();
        for piece in pieces(address.format, bytes, access.align.into()) {
            let result = self.code.temp(class, piece.size.div_ceil(4) as u8);
            let opcode = load_opcode(address.format, piece.size, signed);
            let address = self.further(address, pointer, offset, piece.start);
            self.access(address.instruction(opcode, result.into(), Default::default()), memory);
            let part = |index: u8| Piece { start: piece.start + 4 * u32::from(index), size: piece.size.min(4) };
            parts.extend((0..result.size).map(|index| (part(index), Word::of(result, index))));
        }
        for (index, result) in (0..).zip(self.function.results(value)) {
            let mut location = self.gather(&parts, Piece { start: index * size, size: size.min(4) });
            if size == 8 {
                location.words[1] = self.gather(&parts, Piece { start: index * size + 4, size: 4 }).words[0];
            }
            self.define(result, if signed { Location { fill: Fill::Sign, ..location } } else { location });
        }
        Ok(())
    }

    /// Whether the instruction after a narrow load is its only user, and extends its sign.
    fn wants_sign(&self, value: Value) -> bool {
        let user = self.function.insts[value.index() + 1..].iter().take(4).find(|inst| inst.args[0] == value);
        self.function.ty(value).bits() < 32
            && self.use_counts[value] == 1
            && user.is_some_and(|user| matches!(user.op, Op::SExt | Op::SToF))
    }

    /// Up to four loaded bytes, from the one part that holds them or from several small ones.
    fn gather(&mut self, parts: &[(Piece, Word)], wanted: Piece) -> Location {
        let first = parts.partition_point(|(part, _)| part.start <= wanted.start) - 1;
        let (part, word) = parts[first];
        if part.size > wanted.size {
            return Location { shift: (8 * (wanted.start - part.start)) as u8, ..word.into() };
        }
        let rest = parts[first + 1..].iter().take_while(|(part, _)| part.start < wanted.start + wanted.size);
        let word = rest.fold(word, |low, &(part, high)| self.code.shift_or(high, 8 * (part.start - wanted.start), low));
        Location::filled(word, Fill::Zeros)
    }

    /// The dispatch packet is whole words, so its narrow fields can be scalar loads too.
    fn load_packet_field(&mut self, value: Value, access: Access) -> bool {
        let inst = &self.function.insts[value];
        let (root, offset) = split_constant(self.function, inst.args[0]);
        let (offset, size) = (offset.wrapping_add(access.offset.into()), i64::from(inst.ty.bytes()));
        if self.function.op(root) != Op::Query(Query::DispatchPacket) || size >= 4 || offset % size != 0 {
            return false;
        }
        for (index, result) in (0..).zip(self.function.results(value)) {
            let start = offset.wrapping_add(index * size);
            let Some(address) = self.scalar_address(root, start & !3, 4) else { return false };
            let word = self.code.reuse((S_LOAD_DWORD, [Word::Const(start as u32 & !3); 3]), |code| {
                let word = code.temp(Class::Sgpr, 1);
                let load = address.instruction(S_LOAD_DWORD, word.into(), Default::default());
                code.push(Inst { memory: Memory::CONSTANT, ..load });
                Word::pair(word)
            });
            self.define(result, Location { shift: 8 * (start & 3) as u8, ..word.into() });
        }
        true
    }

    pub fn store(&mut self, store: Value, access: Access) {
        let Some((&pointer, values)) = self.function.args(store).split_first() else { return };
        let bytes = self.function.ty(values[0]).bytes() * values.len() as u32;
        let is_volatile = self.function.insts[store].flags.contains(Flags::VOLATILE);
        let address = self.address(pointer, access.offset.into(), bytes);
        for piece in pieces(address.format, bytes, access.align.into()) {
            let starts = (piece.start..piece.start + piece.size).step_by(4);
            let words: SmallVec<[Word; 4]> =
                starts.map(|start| self.scatter(values, Piece { start, size: piece.size.min(4) })).collect();
            let data = [self.code.registers(Class::Vgpr, &words).into(), Operand::None];
            let address = self.further(address, pointer, access.offset.into(), piece.start);
            let inst = address.instruction(store_opcode(address.format, piece.size), Operand::None, data);
            self.access(inst, if is_volatile { Memory::ORDERED } else { Memory::empty() });
        }
    }

    /// A word that starts with up to four of the bytes to store.
    fn scatter(&mut self, values: &[Value], wanted: Piece) -> Word {
        let size = self.function.ty(values[0]).bytes();
        let values = &values[(wanted.start / size) as usize..][..wanted.size.div_ceil(size) as usize];
        if let [value] = *values {
            let word = self.pair(value)[(wanted.start % size / 4) as usize];
            return self.code.shift_by(Shift::Right, word, 8 * (wanted.start % size % 4));
        }
        if let ([low, high], 2) = (values, size) {
            return self.pack_halves(*low, *high);
        }
        let first = self.location(values[0]).words[0];
        let in_place = |(index, &value): (u32, &Value)| {
            let location = self.location(value);
            location.words[0] == first && first.temp().is_some() && u32::from(location.shift) == 8 * size * index
        };
        if (0..).zip(values).all(in_place) {
            return first;
        }
        (0..).zip(values).fold(Word::ZERO, |low, (index, &value)| {
            let is_last = index as usize + 1 == values.len();
            let high = if is_last { self.word(value) } else { self.extended(value, false) };
            self.code.shift_or(high, 8 * size * index, low)
        })
    }

    /// A volatile access goes past the vector cache, and completes before the next instruction.
    fn access(&mut self, mut inst: Inst, memory: Memory) {
        let is_volatile = memory == Memory::ORDERED && inst.opcode.info().format.is_vmem();
        inst.memory |= memory;
        if is_volatile {
            inst.modifiers.switches |= ordering::volatile_switches(self.target, inst.defs[0] != Operand::None);
        }
        self.code.push(inst);
        if is_volatile {
            self.drain(true, false);
        }
    }
}
