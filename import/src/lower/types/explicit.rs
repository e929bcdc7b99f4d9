//! Types whose strides and offsets the source states. They describe memory, and `Lowering::retype` gives their values.

use wavesmith_ir::{Pos, Type};

use super::{Layout, Member, Shape, TypeId, Types, check_size};
use crate::error::Result;

impl Types {
    /// The same type with another size, which is its stride in an array. Its parts may reach beyond that.
    pub fn with_size(&mut self, ty: TypeId, size: u32, pos: Pos) -> Result<TypeId> {
        let size = check_size(size.into(), pos)?;
        Ok(if size == self[ty].size { ty } else { self.add(Layout { size, ..self[ty] }) })
    }

    /// A struct of these fields, at these offsets.
    pub fn structure_at(&mut self, fields: &[(TypeId, u32)], pos: Pos) -> Result<TypeId> {
        let shape = Shape::Struct { first_field: self.fields.len() as u32, fields: fields.len() as u32, packed: false };
        let mut layout = Layout { shape, part: Type::Void, parts: 0, size: 0, align: 1, depth: 0 };
        for &(ty, offset) in fields {
            let field = self.nested(ty, pos)?;
            self.fields.push(Member { ty, offset, first_part: layout.parts });
            layout.size = layout.size.max(check_size(u64::from(offset) + u64::from(field.size), pos)?);
            layout.parts = layout.parts.saturating_add(field.parts);
            layout.align = layout.align.max(field.align);
            layout.depth = layout.depth.max(field.depth + 1);
        }
        layout.size = layout.size.next_multiple_of(layout.align);
        Ok(self.add(layout))
    }

    /// Whether the two differ at most in their size.
    #[inline]
    pub fn lie_alike(&self, first: TypeId, second: TypeId) -> bool {
        first == second || (self[first].shape, self[first].part) == (self[second].shape, self[second].part)
    }

    fn add(&mut self, layout: Layout) -> TypeId {
        self.layouts.push(layout);
        TypeId(self.layouts.len() as u32 - 1)
    }
}
