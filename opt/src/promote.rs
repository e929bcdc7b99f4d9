//! Moves private memory into values, where every access to a slot is at a constant offset.
//!
//! A slot is cut at each offset where an access starts or ends. Each piece becomes a variable.

use wavesmith_ir::{Block, Builder, Emit, Flags, Function, Inst, Op, Slot, Space, Type, Value, refill};

use crate::limits::Excess;
use crate::shape::Shape;
use crate::ssa::{Ssa, Variable};

/// Larger slots stay in memory.
const SLOT_SIZE_LIMIT: u32 = 4096;
/// So do the slots after this many bytes of them, in one run.
const TOTAL_SIZE_LIMIT: usize = 1 << 24;

/// A constant address in a slot.
#[derive(Clone, Copy)]
struct Place {
    slot: Slot,
    offset: i32,
}

/// One value that a load or store moves.
#[derive(Clone, Copy)]
struct Touch {
    slot: Slot,
    offset: u32,
    ty: Type,
    block: Block,
    is_store: bool,
}

#[derive(Clone, Copy)]
enum Fate {
    Unused,
    /// Its address is needed, or it is accessed in a way that values can't stand in for.
    Pinned,
    /// With the index of its first byte in `Promoter::bytes`.
    Promoted(u32),
}

#[derive(Clone, Copy)]
struct Byte {
    /// The type of the piece that starts here, or `Void`.
    ty: Type,
    is_cut: bool,
    variable: Option<Variable>,
}

#[derive(Default)]
pub struct Promoter {
    places: Vec<Place>,
    fates: Vec<Fate>,
    touches: Vec<Touch>,
    bytes: Vec<Byte>,
    replacements: Vec<Value>,
    old_insts: Vec<Value>,
}

impl Promoter {
    /// Whether anything was promoted. The control flow stays as it is.
    pub fn run(&mut self, function: &mut Function, shape: &Shape, ssa: &mut Ssa) -> Result<bool, Excess> {
        if function.slots.is_empty() {
            return Ok(false);
        }
        self.find_touches(function, shape);
        self.cut_slots(function);
        if self.touches.is_empty() {
            return Ok(false);
        }
        self.declare_pieces(shape, ssa);
        ssa.place_params(function, shape)?;
        refill(&mut self.replacements, function.insts.len(), Value::NONE);
        while let Some(block) = ssa.next_block(function, shape) {
            self.rewrite_block(function, block, ssa);
        }
        Ok(true)
    }

    fn find_touches(&mut self, function: &Function, shape: &Shape) {
        let place =
            |inst: &Inst| Place { slot: if let Op::Slot(slot) = inst.op { slot } else { Slot::NONE }, offset: 0 };
        self.places.clear();
        self.places.extend(function.insts.iter().map(place));
        refill(&mut self.fates, function.slots.len(), Fate::Unused);
        self.touches.clear();
        for &block in shape.order() {
            for &value in &function.blocks[block].insts {
                let args = function.args(value);
                let is_followed = args.first().is_some_and(|&first| self.follow(function, block, value, first));
                args[usize::from(is_followed)..].iter().for_each(|&arg| self.pin(arg));
            }
            function.terminator_args(block).for_each(|arg| self.pin(arg));
        }
    }

    /// Records what an instruction does with an address in a slot. False if that is nothing that promotion can follow.
    #[inline]
    fn follow(&mut self, function: &Function, block: Block, value: Value, pointer: Value) -> bool {
        let (inst, Place { slot, offset }) = (&function.insts[value], self.places[pointer]);
        let (access, ty, is_store) = match inst.op {
            _ if slot == Slot::NONE => return true,
            Op::PtrAdd => {
                let Some(step) = function.constant(inst.args[1]) else { return false };
                self.places[value] = Place { slot, offset: offset.wrapping_add(step as i32) };
                return true;
            }
            Op::SpaceCast if matches!(inst.ty, Type::Ptr(Space::Generic | Space::Private)) => {
                self.places[value] = Place { slot, offset };
                return true;
            }
            Op::Load(access) => (access, inst.ty, false),
            Op::Store(access) => (access, function.ty(function.args(value)[1]), true),
            _ => return false,
        };
        let (start, size) = (offset.wrapping_add(access.offset) as u32, function.slots[slot].size);
        let is_inside = start.saturating_add(ty.bytes() * u32::from(access.count)) <= size;
        if !is_inside || size > SLOT_SIZE_LIMIT || inst.flags.contains(Flags::VOLATILE) {
            return false;
        }
        for index in 0..u32::from(access.count) {
            self.touches.push(Touch { slot, offset: start + index * ty.bytes(), ty, block, is_store });
        }
        true
    }

    #[inline]
    fn pin(&mut self, value: Value) {
        if let Some(fate) = self.fates.get_mut(self.places[value].slot.index()) {
            *fate = Fate::Pinned;
        }
    }

    fn cut_slots(&mut self, function: &Function) {
        self.bytes.clear();
        self.touches.retain(|touch| {
            if matches!(self.fates[touch.slot], Fate::Unused) && self.bytes.len() < TOTAL_SIZE_LIMIT {
                self.fates[touch.slot] = Fate::Promoted(self.bytes.len() as u32);
                let end = self.bytes.len() + function.slots[touch.slot].size as usize + 1;
                self.bytes.resize(end, Byte { ty: Type::Void, is_cut: false, variable: None });
            }
            let Fate::Promoted(first) = self.fates[touch.slot] else { return false };
            let start = (first + touch.offset) as usize;
            self.bytes[start].is_cut = true;
            self.bytes[start + touch.ty.bytes() as usize].is_cut = true;
            true
        });
    }

    fn declare_pieces(&mut self, shape: &Shape, ssa: &mut Ssa) {
        ssa.clear();
        for touch in &self.touches {
            let Fate::Promoted(first) = self.fates[touch.slot] else { continue };
            let mut at = (first + touch.offset) as usize;
            let end = at + touch.ty.bytes() as usize;
            while at < end {
                let variable = self.bytes[at].variable.unwrap_or_else(|| {
                    let room = 1 + self.bytes[at + 1..end].iter().take_while(|byte| !byte.is_cut).count() as u32;
                    let ty = if room == touch.ty.bytes() { None } else { Type::int(8 << room.ilog2()) };
                    let ty = ty.unwrap_or(touch.ty);
                    let variable = ssa.add_variable(ty, if touch.is_store { touch.block } else { Block::ENTRY });
                    self.bytes[at] = Byte { ty, is_cut: true, variable: Some(variable) };
                    variable
                });
                if touch.is_store {
                    ssa.add_assignment(variable, touch.block);
                }
                ssa.confine(variable, touch.block, shape);
                at += self.bytes[at].ty.bytes() as usize;
            }
        }
    }

    fn rewrite_block(&mut self, function: &mut Function, block: Block, ssa: &mut Ssa) {
        self.old_insts.clear();
        self.old_insts.append(&mut function.blocks[block].insts);
        for index in 0..self.old_insts.len() {
            let value = self.old_insts[index];
            function.args_mut(value).iter_mut().for_each(|arg| *arg = self.replacement(*arg));
            let mut builder = Builder { pos: function.positions[value], function, block };
            if !self.rewrite_access(&mut builder, value, ssa) {
                function.blocks[block].insts.push(value);
            }
        }
        function.map_terminator_args(block, |arg| self.replacement(arg));
    }

    #[inline]
    fn replacement(&self, value: Value) -> Value {
        if self.replacements[value] == Value::NONE { value } else { self.replacements[value] }
    }

    /// Whether the instruction used a promoted slot, and so is gone.
    #[inline]
    fn rewrite_access(&mut self, builder: &mut Builder, value: Value, ssa: &mut Ssa) -> bool {
        let Inst { op, ty, .. } = builder.function.insts[value];
        if !matches!(op, Op::Load(_) | Op::Store(_) | Op::PtrAdd | Op::SpaceCast) {
            return false;
        }
        let Some(&place) = self.places.get(builder.function.args(value)[0].index()) else { return false };
        let Some(&Fate::Promoted(first)) = self.fates.get(place.slot.index()) else { return false };
        let (Op::Load(access) | Op::Store(access)) = op else { return true };
        let start = (first + place.offset.wrapping_add(access.offset) as u32) as usize;
        for index in 0..usize::from(access.count) {
            if let Op::Load(_) = op {
                self.replacements[value.result(index)] =
                    self.read(builder, start + index * ty.bytes() as usize, ty, ssa);
            } else {
                let stored = builder.function.args(value)[1 + index];
                self.write(builder, start + index * builder.ty(stored).bytes() as usize, stored, ssa);
            }
        }
        true
    }

    /// The pieces of a value of type `ty` at `start`, each with its type and its first bit.
    fn pieces(&self, start: usize, ty: Type) -> impl Iterator<Item = (Variable, Type, i64)> + '_ {
        let bytes = self.bytes[start..start + ty.bytes() as usize].iter().zip(0..);
        bytes.filter_map(|(byte, index)| Some((byte.variable?, byte.ty, 8 * index)))
    }

    fn read(&self, builder: &mut Builder, start: usize, ty: Type, ssa: &mut Ssa) -> Value {
        let mut whole = None;
        for (variable, piece_ty, shift) in self.pieces(start, ty) {
            let piece = ssa.get(builder.function, variable);
            if piece_ty.bits() == ty.bits() {
                return reinterpret(builder, piece, ty);
            }
            let piece = reinterpret(builder, piece, piece_ty.as_int());
            let wide = builder.convert(Op::ZExt, ty.as_int(), piece);
            let placed = builder.apply_int(Op::Shl, wide, shift);
            whole = Some(whole.map_or(placed, |lower| builder.apply(Op::Or, &[lower, placed])));
        }
        let whole = whole.unwrap_or_else(|| builder.undef(ty));
        reinterpret(builder, whole, ty)
    }

    fn write(&self, builder: &mut Builder, start: usize, value: Value, ssa: &mut Ssa) {
        let ty = builder.ty(value);
        for (variable, piece_ty, shift) in self.pieces(start, ty) {
            if piece_ty.bits() == ty.bits() {
                return ssa.set(variable, reinterpret(builder, value, piece_ty));
            }
            let bits = reinterpret(builder, value, ty.as_int());
            let shifted = builder.apply_int(Op::LShr, bits, shift);
            let piece = builder.convert(Op::Trunc, piece_ty.as_int(), shifted);
            ssa.set(variable, reinterpret(builder, piece, piece_ty));
        }
    }
}

/// The same bits as a value of type `to`.
#[inline]
pub fn reinterpret(out: &mut impl Emit, value: Value, to: Type) -> Value {
    if out.ty(value) == to { value } else { out.convert(Op::Bitcast, to, value) }
}
