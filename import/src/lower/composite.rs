//! Taking vectors and aggregates apart, putting them together, and changing their shape.

use wavesmith_ir::{Emit, IntCond, Op, Space, Type, Value};

use super::types::Member;
use super::{Class, Lowering, Operand, Parts, Shape, TypeId};
use crate::error::Result;

impl Lowering {
    pub fn extract_lane(&mut self, vector: Operand, index: Operand) -> Result<Operand> {
        let (element, lanes) = self.vector_shape(vector.ty)?;
        let index = self.widened(index, false);
        let index = self.integer_value(index)?;
        if let Some(lane) = self.function.constant(index) {
            return Ok(match self.types.member(vector.ty, lane) {
                Some(member) => self.view(vector, member),
                None => self.build(element, Self::undef),
            });
        }
        let mut chosen = self.lane(vector, element, 0);
        for lane in 1..lanes {
            let is_lane = self.is_lane(index, lane);
            chosen = self.choose(is_lane, self.lane(vector, element, lane), chosen)?;
        }
        Ok(chosen)
    }

    pub fn insert_lane(&mut self, vector: Operand, value: Operand, index: Operand) -> Result<Operand> {
        let (element, lanes) = self.vector_shape(vector.ty)?;
        self.check_type(value.ty, element)?;
        let index = self.widened(index, false);
        let index = self.integer_value(index)?;
        if let Some(lane) = self.function.constant(index) {
            return Ok(self.types.member(vector.ty, lane).map_or(vector, |member| self.replace(vector, member, value)));
        }
        let mut parts = Parts::new();
        for lane in 0..lanes {
            let is_lane = self.is_lane(index, lane);
            let chosen = self.choose(is_lane, value, self.lane(vector, element, lane))?;
            parts.extend(self.parts(chosen));
        }
        Ok(self.assemble(vector.ty, &parts))
    }

    pub fn shuffle(&mut self, first: Operand, second: Operand, mask: Operand) -> Result<Operand> {
        self.check_type(second.ty, first.ty)?;
        let (element, lanes) = self.vector_shape(first.ty)?;
        let (_, result_lanes) = self.vector_shape(mask.ty)?;
        self.lane_type(mask.ty, Class::Integer)?;
        let ty = self.types.vector(element, result_lanes.into(), self.pos)?;
        let mut parts = Parts::new();
        for index in 0..result_lanes as usize {
            let chosen = match self.function.op(self.part(mask, index)) {
                Op::Const(lane) if lane < lanes.into() => self.lane(first, element, lane as u32),
                Op::Const(lane) if lane < (2 * lanes).into() => self.lane(second, element, lane as u32 - lanes),
                Op::Undef => self.build(element, Self::undef),
                _ => return Err(self.invalid("a shuffle's mask must hold constants that name its operands' lanes")),
            };
            parts.extend(self.parts(chosen));
        }
        Ok(self.assemble(ty, &parts))
    }

    pub fn extract_member(&mut self, aggregate: Operand, path: &[u64]) -> Result<Operand> {
        Ok(self.view(aggregate, self.follow(aggregate.ty, path)?))
    }

    pub fn insert_member(&mut self, aggregate: Operand, value: Operand, path: &[u64]) -> Result<Operand> {
        let member = self.follow(aggregate.ty, path)?;
        self.check_type(value.ty, member.ty)?;
        Ok(self.replace(aggregate, member, value))
    }

    /// A value from parts, whose types are checked.
    pub fn construct(&mut self, ty: TypeId, parts: &[Value]) -> Result<Operand> {
        if !self.types.part_types(ty).into_iter().eq(parts.iter().map(|&part| self.ty(part))) {
            return Err(self.invalid(format!("the operands do not make up a `{}`", self.types.describe(ty))));
        }
        Ok(self.assemble(ty, parts))
    }

    /// The same scalars in a type of another layout, in which a pointer may be generic or no longer so.
    #[inline]
    pub fn retype(&mut self, value: Operand, ty: TypeId) -> Result<Operand> {
        if value.ty == ty {
            return Ok(value);
        }
        self.types.check_value(ty, self.pos)?;
        let mut parts: Parts = self.parts(value).collect();
        for (part, to) in parts.iter_mut().zip(self.types.part_types(ty)) {
            if let (Type::Ptr(from), Type::Ptr(space)) = (self.ty(*part), to)
                && (from == Space::Generic) != (space == Space::Generic)
            {
                *part = self.convert(Op::SpaceCast, to, *part);
            }
        }
        self.construct(ty, &parts)
    }

    pub(super) fn bitcast(&mut self, operand: Operand, ty: TypeId) -> Result<Operand> {
        [operand.ty, ty].into_iter().try_for_each(|ty| self.types.check_packed(ty, self.pos))?;
        let (from, to) = (self.types[operand.ty], self.types[ty]);
        let same_width = to.part != Type::Void && self.types.bits(operand.ty) == self.types.bits(ty);
        if !same_width || from.part.space() != to.part.space() {
            return Err(self.invalid(format!("a bitcast cannot {}", self.describe_cast(operand.ty, ty))));
        }
        let parts: Parts = self.parts(operand).collect();
        let parts = self.repack(&parts, to.part);
        Ok(self.assemble(ty, &parts[..to.parts as usize]))
    }

    /// The same bits, lowest first, in parts of another type. The last is padded with zeros.
    pub fn repack(&mut self, parts: &[Value], to: Type) -> Parts {
        let Some(from) = parts.first().map(|&first| self.ty(first)) else { return Parts::new() };
        if from.bits() == to.bits() {
            return parts.iter().map(|&part| self.reinterpret(part, to)).collect();
        }
        if from.bits() < to.bits() {
            return parts.chunks((to.bits() / from.bits()) as usize).map(|pieces| self.join(pieces, to)).collect();
        }
        let mut pieces = Parts::new();
        for &part in parts {
            let bits = self.reinterpret(part, from.as_int());
            for shift in (0..from.bits()).step_by(to.bits() as usize) {
                pieces.push(self.piece(bits, shift, to));
            }
        }
        pieces
    }

    pub fn piece(&mut self, bits: Value, shift: u32, to: Type) -> Value {
        let shifted = match self.function.op(bits) {
            Op::Undef => return self.undef(to),
            Op::Const(bits) => return self.constant(to, bits >> shift),
            _ if shift == 0 => bits,
            _ => self.apply_int(Op::LShr, bits, shift.into()),
        };
        let piece = self.resize(shifted, to.as_int(), false);
        self.reinterpret(piece, to)
    }

    fn join(&mut self, pieces: &[Value], to: Type) -> Value {
        let mut joined = None;
        for (index, &piece) in (0..).zip(pieces) {
            // An undefined piece must not make its neighbours open.
            if self.function.op(piece) == Op::Undef {
                continue;
            }
            let piece_type = self.ty(piece).as_int();
            let bits = self.reinterpret(piece, piece_type);
            let wide = self.resize(bits, to.as_int(), false);
            let placed =
                if index == 0 { wide } else { self.apply_int(Op::Shl, wide, index * i64::from(piece_type.bits())) };
            joined = Some(joined.map_or(placed, |lower| self.apply(Op::Or, &[lower, placed])));
        }
        match joined {
            Some(bits) => self.reinterpret(bits, to),
            None => self.undef(to),
        }
    }

    pub fn vector_shape(&self, ty: TypeId) -> Result<(TypeId, u32)> {
        match self.types[ty].shape {
            Shape::Vector { element, lanes } => Ok((element, lanes)),
            _ => Err(self.expected("a vector", ty)),
        }
    }

    fn is_lane(&mut self, index: Value, lane: u32) -> Operand {
        // An index beyond the vector gives an open result, so its high bits don't matter.
        let index = self.resize(index, Type::I32, false);
        let lane = self.constant(Type::I32, lane.into());
        Operand::scalar(Type::I1, self.icmp(IntCond::Eq, index, lane))
    }

    pub(super) fn lane(&self, vector: Operand, element: TypeId, lane: u32) -> Operand {
        self.view(vector, Member { ty: element, offset: 0, first_part: lane * self.types[element].parts })
    }

    pub fn view(&self, whole: Operand, member: Member) -> Operand {
        let place = whole.place + member.first_part;
        Operand { ty: member.ty, place: member.ty.scalar().map_or(place, |_| self.parts[place as usize].0) }
    }

    pub fn replace(&mut self, whole: Operand, member: Member, value: Operand) -> Operand {
        let (start, place) = (whole.place as usize, self.parts.len());
        self.parts.extend_from_within(start..start + self.types[whole.ty].parts as usize);
        for index in 0..self.types[value.ty].parts as usize {
            self.parts[place + member.first_part as usize + index] = self.part(value, index);
        }
        Operand { ty: whole.ty, place: place as u32 }
    }

    fn follow(&self, ty: TypeId, path: &[u64]) -> Result<Member> {
        if self.types[ty].part != Type::Void {
            return Err(self.expected("an array or a struct", ty));
        }
        path.iter().try_fold(Member { ty, offset: 0, first_part: 0 }, |outer, &index| {
            let inner = self.member(outer.ty, index)?;
            Ok(Member {
                ty: inner.ty,
                offset: outer.offset + inner.offset,
                first_part: outer.first_part + inner.first_part,
            })
        })
    }

    pub fn member(&self, ty: TypeId, index: u64) -> Result<Member> {
        self.types
            .member(ty, index)
            .ok_or_else(|| self.invalid(format!("`{}` has no member {index}", self.types.describe(ty))))
    }
}
