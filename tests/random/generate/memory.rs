//! Statements that read the input, write the output, and use memory that a work-item has to itself.

use wavesmith::ir::{Space, Type};

use super::kernel::{ROW_OFFSET, ROW_SIZE};
use super::operands::stand_in_constant;
use super::{Generator, Region, SPACES, Value, commas};
use crate::setting::{INPUT_PART, INPUT_TYPES, OWN_SIZE, SMALL_RANGES, TABLE_SIZE};

fn input_offset(ty: Type) -> usize {
    INPUT_PART * INPUT_TYPES.iter().position(|&other| other == ty).unwrap()
}

/// Defines a value by a load that keeps what is known of it.
pub fn stand_in_load(value: &Value) -> String {
    let base = if value.uniform { "%in" } else { "%varied" };
    match value.ty {
        ty if value.range.is_some() || ty.space().is_some() => stand_in_constant(value),
        Type::I1 => {
            format!("{value}.byte = load i8 {base}, offset {}\n{value} = trunc i1 {value}.byte\n", value.id % 64)
        }
        ty => format!("{value} = load {ty} {base}, offset {}\n", input_offset(ty) + value.id % 32 * 8),
    }
}

/// A pointer, and what follows the operands of an access through it.
struct Address {
    pointer: String,
    uniform: bool,
    attributes: String,
}

impl Generator {
    fn emit_load(&mut self, flags: &str, ty: Type, count: usize, address: &Address) -> Vec<Value> {
        let values: Vec<_> = (0..count).map(|_| Value { settled: true, ..self.fresh(ty, address.uniform) }).collect();
        self.definition(format!("{} = load{flags} {ty} {}{}", commas(&values), address.pointer, address.attributes));
        values
    }

    /// The address of `size` bytes in the part of the input at `start`.
    fn input_address(&mut self, start: usize, step: usize, size: usize) -> Address {
        // `%varied` is up to half a part beyond `%in`.
        let places = (INPUT_PART / 2 - size) / step + 1;
        let offset = start + step * self.dice.below(places);
        let uniform = self.wants_uniform || self.dice.percent(10);
        let align = self.alignment(offset | if uniform { 256 } else { 8 }, step);
        let attributes = format!(", offset {offset}, align {align}");
        Address { pointer: if uniform { "%in" } else { "%varied" }.to_owned(), uniform, attributes }
    }

    /// An alignment to promise, for an address whose low zero bits are those of `bits`.
    fn alignment(&mut self, bits: usize, natural: usize) -> usize {
        let best = 1 << bits.trailing_zeros();
        self.dice.weighted(&[(6, natural), (3, 16), (1, 1)]).min(best)
    }

    pub(super) fn load_input(&mut self, ty: Type, count: usize) -> Vec<Value> {
        let width = ty.bytes() as usize;
        let address = self.input_address(input_offset(ty), width, width * count);
        let flags = self.dice.weighted(&[(10, ""), (8, " unwritten"), (2, " read_only"), (1, " volatile")]);
        self.emit_load(flags, ty, count, &address)
    }

    /// Words or longer, in a way that lets them arrive in SGPRs.
    pub(super) fn load_scalars(&mut self, ty: Type, count: usize) -> Vec<Value> {
        let width = ty.bytes() as usize;
        let offset = input_offset(ty) + width * self.dice.below(INPUT_PART / width - count + 1);
        let address = Address { pointer: "%in".to_owned(), uniform: true, attributes: format!(", offset {offset}") };
        self.emit_load(" unwritten", ty, count, &address)
    }

    /// An `i8` within a known range.
    pub(super) fn load_small(&mut self) -> Value {
        let part = self.dice.below(SMALL_RANGES.len());
        let address = self.input_address(INPUT_PART * (INPUT_TYPES.len() + part), 1, 1);
        let flags = self.dice.maybe(50, "unwritten");
        Value { range: Some(SMALL_RANGES[part]), ..self.emit_load(&flags, Type::I8, 1, &address)[0] }
    }

    pub(super) fn input(&mut self) {
        let (ty, count) = (self.number_type(), self.dice.pick(&[1, 1, 1, 2, 3, 4]));
        if self.dice.percent(60) {
            return self.load_input(ty, count).into_iter().for_each(|value| self.keep(value));
        }
        let region = Region::of(INPUT_PART * INPUT_TYPES.len(), 256);
        let input = Value { region, ..self.op("ptradd %in, 0", Type::Ptr(Space::Global), &[]) };
        let (address, flags) = (self.address(input, ty, count), self.dice.maybe(50, "unwritten"));
        self.emit_load(&flags, ty, count, &address).into_iter().for_each(|value| self.keep(value));
    }

    /// Stores a value in a place of its own in the output.
    pub(super) fn observe(&mut self, value: Value) {
        let value = match value.ty {
            Type::I1 => {
                let (to, signed) = (self.int_type(), self.dice.percent(30));
                self.resize(value, to, signed)
            }
            _ if self.dice.percent(60) => self.settle(value),
            _ => value,
        };
        let offset = self.output_size.next_multiple_of(value.ty.bytes().max(4) as usize);
        self.output_size = offset + value.ty.bytes() as usize;
        let mut stored = value;
        if self.place.repeats > 1 && value.ty.is_int() && self.dice.percent(60) {
            // Every visit leaves its trace.
            let old = self.op(&format!("load {} %out, offset {offset}", value.ty), value.ty, &[]);
            let scaled = self.apply_int("mul", old, 5);
            stored = self.apply("add", &[scaled, value]);
        }
        let stored = self.uses(&[stored]);
        self.line(format!("store %out, {stored}, offset {offset}"));
    }

    /// Stores adjacent values to the output at once.
    pub(super) fn observe_together(&mut self, values: &[Value]) {
        let (offset, list) = (self.output_size.next_multiple_of(8), self.uses(values));
        self.output_size = offset + values.len() * values[0].ty.bytes() as usize;
        self.line(format!("store %out, {list}, offset {offset}, align 8"));
    }

    /// A pointer that is to be had anywhere.
    pub(super) fn base_pointer(&mut self, space: Space) -> Value {
        let (name, size) = match space {
            Space::Global => ("%own", OWN_SIZE),
            Space::Shared => ("%own.shared", OWN_SIZE),
            Space::Constant if self.dice.percent(15) => {
                let rows = self.op("ptradd @rows, 0", Type::Ptr(space), &[]);
                let row = self.advance(rows, 2, 8);
                return Value { region: Region::of(TABLE_SIZE - ROW_OFFSET, 16), ..self.convert("load", row.ty, row) };
            }
            Space::Constant => (self.dice.pick(&["@table", "@sparse", "%constants"]), TABLE_SIZE),
            Space::Private => return self.declare_array(Region::LEAST),
            Space::Generic => {
                let space = self.dice.pick(&[Space::Global, Space::Shared, Space::Private]);
                let pointer = self.variable(Type::Ptr(space));
                return Value {
                    region: pointer.region,
                    ..self.convert("space_cast", Type::Ptr(Space::Generic), pointer)
                };
            }
        };
        let pointer = self.op(&format!("ptradd {name}, 0"), Type::Ptr(space), &[]);
        Value { uniform: space == Space::Constant, region: Region::of(size, 16), ..pointer }
    }

    fn declare_array(&mut self, region: Region) -> Value {
        let words = format!("private i8[{}] align {}", region.size, region.align);
        let array = Value { region, ..self.op(&words, Type::Ptr(Space::Private), &[]).divergent() };
        self.fill(array)
    }

    /// Stores to all of a pointer's region.
    pub(super) fn fill(&mut self, array: Value) -> Value {
        let region = array.region;
        let ty = region.element.unwrap_or(Type::I32);
        let (width, chunk) = (ty.bytes() as usize, self.dice.pick(&[1, 1, 4, 16]));
        let seeds = [self.operand(ty), self.operand(ty), self.random_constant(ty)].map(|value| self.settle(value));
        for first in (0..region.size / width).step_by(chunk) {
            let values: Vec<_> = (0..chunk.min(region.size / width - first)).map(|_| self.dice.pick(&seeds)).collect();
            let values = self.uses(&values);
            self.line(format!("store {array}, {values}, offset {}, align {}", first * width, width.min(region.align)));
        }
        array
    }

    pub(super) fn private_array(&mut self) {
        let element = self.dice.percent(70).then(|| self.number_type());
        let width = element.map_or(4, Type::bytes) as usize;
        let size = width
            * if element.is_some() { self.dice.pick(&[1, 1, 2, 4, 5, 8, 16]) } else { self.dice.pick(&[2, 4, 8, 20]) };
        let align = self.dice.pick(&[width, 8, 16]);
        let has_dynamic_offsets = self.dice.percent(50);
        let array = self.declare_array(Region { size, align, element, has_dynamic_offsets });
        self.keep(array);
    }

    /// A place for `count` values in a pointer's region.
    fn address(&mut self, base: Value, ty: Type, count: usize) -> Address {
        let (region, width) = (base.region, ty.bytes() as usize);
        let step = if region.element.is_none() && self.dice.percent(20) { self.dice.pick(&[1, 2, 4]) } else { width };
        let mut room = (region.size - width * count) / step;
        let (mut pointer, mut low_bits) = (base, region.align);
        for chance in [55, 12] {
            if !region.has_dynamic_offsets || room == 0 || !self.dice.percent(chance) {
                continue;
            }
            let stride = self.dice.pick(&[1, 1, 1, 2, 3]).min(room);
            let index_count = (room / stride + 1).min(self.dice.pick(&[2, 4, 9, 1000]));
            pointer = self.advance(pointer, index_count, stride * step);
            (room, low_bits) = (room - (index_count - 1) * stride, low_bits | (stride * step));
        }
        let mut offset = (step * self.dice.below(room + 1)) as i64;
        let align = self.alignment(low_bits | offset as usize, width);
        // Some of the offset goes in the pointer, and at times more than all of it.
        let mut moved = self.dice.weighted(&[(5, 0), (4, offset), (1, (room * step) as i64)]);
        if region.has_dynamic_offsets && base.ty != Type::Ptr(Space::Generic) && self.dice.percent(5) {
            // The pointer goes far off where nothing can follow it, and the access comes back.
            let power = self.dice.between(4, if offset_type(base) == Type::I64 { 33 } else { 17 });
            let far = self.dice.pick(&[1, -1]) * ((1 << power) + self.dice.pick(&[-16, 0, 0, 16]));
            let away = self.int(offset_type(base), -far);
            let away = self.op("ptradd", base.ty, &[pointer, away]);
            pointer = self.apply("copy", &[away]);
            (moved, offset) = (moved + far, offset + far);
        }
        if moved != 0 {
            let moved = self.int(offset_type(base), moved);
            pointer = self.op("ptradd", base.ty, &[pointer, moved]);
        }
        let attributes = format!(", offset {}, align {align}", offset - moved);
        Address { pointer: self.uses(&[pointer]), uniform: pointer.uniform, attributes }
    }

    /// Moves a pointer by fewer than `count` strides.
    pub(super) fn advance(&mut self, base: Value, count: usize, stride: usize) -> Value {
        let (ty, signed) = (offset_type(base), self.dice.percent(50));
        let index_type = self.dice.pick(&[ty, Type::I32]);
        let mut index = self.index(index_type, count);
        let mut base = base;
        if self.dice.percent(15) {
            // The same place, counted back from the end.
            let end = self.int(ty, ((count - 1) * stride) as i64);
            base = self.op("ptradd", base.ty, &[base, end]);
            let flags = self.dice.maybe(70, "nsw");
            index = self.apply_int(&format!("sub{flags}"), index, count as i64 - 1);
            index = self.resize(index, ty, true);
        }
        let flags = self.dice.maybe(50, "nsw");
        let bytes = match stride {
            1 => index,
            _ if stride.is_power_of_two() => self.apply_int(&format!("shl{flags}"), index, stride.ilog2().into()),
            _ => self.apply_int(&format!("mul{flags}"), index, stride as i64),
        };
        let bytes = self.resize(bytes, ty, signed);
        self.op("ptradd", base.ty, &[base, bytes])
    }

    fn some_pointer(&mut self, spaces: &[Space]) -> Value {
        let wanted_uniform = std::mem::take(&mut self.wants_uniform);
        let found = self.find(|value| value.ty.space().is_some_and(|space| spaces.contains(&space)));
        self.wants_uniform = wanted_uniform;
        let space = self.dice.pick(spaces);
        found.filter(|_| self.dice.percent(80)).unwrap_or_else(|| self.base_pointer(space))
    }

    /// The type and the count of an access that fits.
    fn shape(&mut self, region: Region) -> (Type, usize) {
        let ty = region.element.unwrap_or_else(|| self.number_type());
        let count = self.dice.weighted(&[(20, 1), (4, 2), (2, 3), (4, 4), (1, 5), (1, 8), (1, 16)]);
        (ty, count.min(region.size / ty.bytes() as usize))
    }

    pub(super) fn load(&mut self) {
        let base = self.some_pointer(&SPACES);
        for _ in 0..self.dice.pick(&[1, 1, 2, 3]) {
            let (ty, count) = self.shape(base.region);
            let (address, flags) = (self.address(base, ty, count), self.dice.maybe(4, "volatile"));
            let values = self.emit_load(&flags, ty, count, &address);
            if matches!(ty, Type::I8 | Type::I16) && self.dice.percent(30) {
                let signed = self.dice.percent(70);
                let extended = self.resize(values[0], Type::I32, signed);
                self.keep(extended);
                continue;
            }
            values.into_iter().filter(|value| count <= 4 || value.id % 3 == 0).for_each(|value| self.keep(value));
        }
    }

    pub(super) fn store(&mut self) {
        let base = self.some_pointer(&SPACES[1..]);
        for _ in 0..self.dice.pick(&[1, 1, 2, 3]) {
            let (ty, count) = self.shape(base.region);
            let values: Vec<_> = (0..count).map(|_| self.settled_operand(ty)).collect();
            let (address, flags) = (self.address(base, ty, count), self.dice.maybe(4, "volatile"));
            let values = self.uses(&values);
            self.line(format!("store{flags} {}, {values}{}", address.pointer, address.attributes));
        }
    }

    /// Writes a work-item's column of an array in shared memory, and reads it back through another pointer.
    pub(super) fn shared_columns(&mut self) {
        if self.is_in_public_function() {
            return;
        }
        let (ty, count) = self.dice.pick(&[(Type::I32, 1), (Type::F32, 1), (Type::I64, 1), (Type::I32, 3)]);
        let offset = self.op("shl %item, 4", Type::I32, &[]).divergent();
        let column = self.op("ptradd @columns,", Type::Ptr(Space::Shared), &[offset]);
        for row in 0..3 {
            let values: Vec<_> = (0..count).map(|_| self.settled_operand(ty)).collect();
            let values = self.uses(&values);
            self.line(format!("store {column}, {values}, offset {}, align 16", row * ROW_SIZE));
        }
        let pointer = self.apply("copy", &[column]).to_string();
        for row in self.dice.below(2)..3 {
            let attributes = format!(", offset {}, align 16", row * ROW_SIZE);
            let address = Address { pointer: pointer.clone(), uniform: false, attributes };
            self.emit_load("", ty, count, &address).into_iter().for_each(|value| self.keep(value));
        }
    }

    pub(super) fn settled_operand(&mut self, ty: Type) -> Value {
        let value = self.operand(ty);
        self.settle(value)
    }

    pub(super) fn pointer_operation(&mut self) {
        let ty = Type::Ptr(self.dice.pick(&SPACES));
        let (first, least) = (self.variable(ty), Region::LEAST);
        let result = match self.dice.below(9) {
            7 | 8 => {
                // To the generic space and back, at times as null.
                let generic = Type::Ptr(Space::Generic);
                let (condition, null) = (self.condition(), self.op(&format!("const {ty} null"), ty, &[]));
                let maybe = if self.dice.percent(50) { self.apply("select", &[condition, first, null]) } else { first };
                let cast = if ty == generic { maybe } else { self.convert("space_cast", generic, maybe) };
                let back = if ty == generic { cast } else { self.convert("space_cast", ty, cast) };
                let tested = self.dice.pick(&[cast, back]);
                let is_null = Value { uniform: false, ..self.op(&format!("icmp eq {tested}, null"), Type::I1, &[]) };
                self.keep(is_null);
                self.apply("select", &[is_null, first, back])
            }
            6 => {
                let later = self.advance(first, (first.region.size - least.size) / least.align + 1, least.align);
                let args = [self.condition(), later, first];
                self.apply("select", &args)
            }
            0 | 1 => {
                let args = [self.condition(), first, self.variable(ty)];
                self.apply("select", &args)
            }
            2 => self.advance(first, (first.region.size - least.size) / least.align + 1, least.align),
            3 => {
                let number = self.convert("bitcast", ty.as_int(), first);
                self.convert("bitcast", ty, number)
            }
            4 => {
                // Only the order within one object is the same everywhere.
                let (later, null) = (self.advance(first, 4, 8), self.op(&format!("const {ty} null"), ty, &[]));
                let cond = self.dice.pick(&["eq", "ne", "ne", "ult", "ule", "ugt", "uge"]);
                let other = if cond == "ne" { null } else { later };
                self.op(&format!("icmp {cond}"), Type::I1, &[first, other])
            }
            _ => {
                let cell = self.op(&format!("private {ty}"), Type::Ptr(Space::Private), &[]);
                self.line(format!("store {cell}, {first}"));
                self.op(&format!("load {ty}"), ty, &[cell]).divergent()
            }
        };
        self.keep(result);
    }
}

fn offset_type(pointer: Value) -> Type {
    pointer.ty.space().unwrap().offset_type()
}
