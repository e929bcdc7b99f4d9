//! Loads and stores.

use smallvec::SmallVec;
use wavesmith_ir::{Access, Flags, Space, Type, Value};

use super::kernel::{Selection, memory_suffix};
use super::text::{Class, Operand, Term};
use crate::ErrorKind;
use crate::uses::split_constant;

/// The largest power of two that divides an address `distance` bytes after one with this alignment.
fn alignment_at(access: Access, distance: u32) -> u32 {
    1 << (u32::from(access.align) | distance).trailing_zeros()
}

/// The first value and the number of values of each instruction: vectors of 2 or 4, where they are aligned.
fn vectors(access: Access, size: u32) -> impl Iterator<Item = (u32, u32)> {
    let at = move |first: u32| {
        let (left, room) = (u32::from(access.count) - first, alignment_at(access, first * size).min(16) / size);
        left.checked_ilog2().map(|log| (first, room.clamp(1, 4).min(1 << log)))
    };
    std::iter::successors(at(0), move |&(first, count)| at(first + count))
}

fn vector_suffix(count: u32) -> &'static str {
    ["", ".v2", ".v4"][count as usize / 2]
}

pub(super) fn space_suffix(pointer: Type) -> &'static str {
    match pointer.space() {
        Some(Space::Shared) => ".shared",
        Some(Space::Private) => ".local",
        _ => ".global",
    }
}

/// A register and the offset from it of an access's first byte.
#[derive(Clone, Copy)]
pub(super) struct Address(pub Operand, pub i32);

impl Address {
    pub fn plus(self, distance: u32) -> Term<'static> {
        Term::Address(self.0, self.1 + distance as i32)
    }
}

impl Selection<'_> {
    pub fn address(&mut self, pointer: Value, offset: i32) -> Address {
        let (root, constant) = split_constant(self.function, pointer);
        let (base, offset) = (self.register(root), constant.wrapping_add(offset.into()));
        if offset.unsigned_abs() < 1 << 30 {
            return Address(base, offset as i32);
        }
        let ty = self.function.ty(pointer);
        let name = if ty.bits() == 64 { "add.s64" } else { "add.s32" };
        Address(self.text.compute(Class::of(ty), &[name], &[base, Operand::Integer(ty.signed(offset as u64))]), 0)
    }

    pub fn load(&mut self, value: Value, access: Access) -> Result<(), ErrorKind> {
        if self.load_launch_data(value, access)? {
            return Ok(());
        }
        let inst = self.function.insts[value];
        let pointer = self.function.ty(inst.args[0]);
        let name = match pointer.space() {
            Some(Space::Constant) if self.has_generic_constants => ["ld", ""],
            Some(Space::Private) => ["ld", ".local"],
            _ if inst.flags.contains(Flags::VOLATILE) => ["ld.volatile", space_suffix(pointer)],
            Some(Space::Constant) => ["ld", ".global.nc"],
            Some(Space::Global) if inst.flags.contains(Flags::READ_ONLY) => ["ld", ".global.nc"],
            _ => ["ld", space_suffix(pointer)],
        };
        let address = self.address(inst.args[0], access.offset);
        self.load_values(value, access, name, address);
        Ok(())
    }

    pub fn load_values(&mut self, load: Value, access: Access, [name, space]: [&str; 2], address: Address) {
        let ty = self.function.ty(load);
        let read = |selection: &mut Self, ty: Type, distance: u32, count: u32| {
            let results: SmallVec<[Operand; 4]> = (0..count).map(|_| selection.text.register(Class::of(ty))).collect();
            let name = [name, space, vector_suffix(count), memory_suffix(ty)];
            selection.text.effect(&name, &[Term::Vector(&results), address.plus(distance)]);
            results
        };
        for (first, count) in vectors(access, ty.bytes()) {
            let start = first * ty.bytes();
            let Some(part) = Type::int(8 * u32::from(access.align)).filter(|part| part.bytes() < ty.bytes()) else {
                let results = read(self, ty, start, count);
                (first..).zip(results).for_each(|(index, result)| self.operands[load.result(index as usize)] = result);
                continue;
            };
            let mut whole = None;
            for distance in (0..ty.bytes()).step_by(part.bytes() as usize) {
                let word = read(self, part, start + distance, 1)[0];
                whole = Some(self.insert_bytes(whole, word, distance, ty));
            }
            self.operands[load.result(first as usize)] =
                self.reinterpret(whole.unwrap_or(Operand::None), ty.as_int(), ty);
        }
    }

    /// An integer as wide as `ty`, with the bytes of a word added at `distance`.
    pub fn insert_bytes(&mut self, whole: Option<Operand>, mut word: Operand, distance: u32, ty: Type) -> Operand {
        let class = Class::of(ty.as_int());
        if class == Class::Double {
            word = self.text.compute(class, &["cvt.u64.u32"], &[word]);
        }
        if distance > 0 {
            word =
                self.text.compute(class, &["shl", class.suffix()], &[word, Operand::Integer(8 * i64::from(distance))]);
        }
        whole.map_or(word, |whole| self.text.compute(class, &["or", class.suffix()], &[whole, word]))
    }

    pub fn store(&mut self, store: Value, access: Access) -> Operand {
        let args = self.function.args(store);
        let (pointer, ty, values) = (self.function.ty(args[0]), self.function.ty(args[1]), &args[1..]);
        let is_volatile =
            self.function.insts[store].flags.contains(Flags::VOLATILE) && pointer != Type::Ptr(Space::Private);
        let address = self.address(args[0], access.offset);
        let write = |selection: &mut Self, ty: Type, distance: u32, operands: &[Operand]| {
            let name = if is_volatile { "st.volatile" } else { "st" };
            let name = [name, space_suffix(pointer), vector_suffix(operands.len() as u32), memory_suffix(ty)];
            selection.text.effect(&name, &[address.plus(distance), Term::Vector(operands)]);
        };
        for (first, count) in vectors(access, ty.bytes()) {
            let (start, values) = (first * ty.bytes(), &values[first as usize..][..count as usize]);
            let operands: SmallVec<[Operand; 4]> = values.iter().map(|&value| self.register(value)).collect();
            let Some(part) = Type::int(8 * u32::from(access.align)).filter(|part| part.bytes() < ty.bytes()) else {
                write(self, ty, start, &operands);
                continue;
            };
            let (whole, class) = (self.reinterpret(operands[0], ty, ty.as_int()), Class::of(ty.as_int()));
            for distance in (0..ty.bytes()).step_by(part.bytes() as usize) {
                let count = Operand::Integer(8 * i64::from(distance));
                let shifted = self.text.compute(class, &["shr", class.suffix()], &[whole, count]);
                write(self, part, start + distance, &[shifted]);
            }
        }
        Operand::None
    }
}
