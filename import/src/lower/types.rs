//! Source types, with their layout in memory and their division into scalar parts.

mod describe;
mod explicit;
mod runs;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::{Pos, Space, Type};

use crate::error::{Error, Result};
use crate::limits;
pub use runs::Run;

const SCALARS: [Type; 14] = [
    Type::Void,
    Type::I1,
    Type::I8,
    Type::I16,
    Type::I32,
    Type::I64,
    Type::F16,
    Type::F32,
    Type::F64,
    Type::Ptr(Space::Global),
    Type::Ptr(Space::Constant),
    Type::Ptr(Space::Shared),
    Type::Ptr(Space::Private),
    Type::Ptr(Space::Generic),
];

/// Types with the same structure have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

impl TypeId {
    pub const VOID: Self = Self::of(Type::Void);
    pub const BOOL: Self = Self::of(Type::I1);
    pub const BFLOAT: Self = Self(SCALARS.len() as u32);
    pub const GENERIC: Self = Self::of(Type::Ptr(Space::Generic));

    #[inline]
    pub const fn of(scalar: Type) -> Self {
        Self(match scalar {
            Type::Void => 0,
            Type::I1 => 1,
            Type::I8 => 2,
            Type::I16 => 3,
            Type::I32 => 4,
            Type::I64 => 5,
            Type::F16 => 6,
            Type::F32 => 7,
            Type::F64 => 8,
            Type::Ptr(space) => 9 + space as u32,
        })
    }

    #[inline]
    pub fn scalar(self) -> Option<Type> {
        SCALARS.get(self.0 as usize).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    /// Held as one `i16`.
    BFloat,
    /// An integer of a width that the IR lacks, held in parts that fill its bytes. Bits above the width are arbitrary.
    Odd {
        bits: u32,
    },
    Vector {
        element: TypeId,
        lanes: u32,
    },
    Array {
        element: TypeId,
        length: u64,
    },
    Struct {
        first_field: u32,
        fields: u32,
        packed: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub shape: Shape,
    /// The type of every part; `Void` in an array or struct.
    pub part: Type,
    pub parts: u32,
    /// The distance between two of these in an array.
    pub size: u32,
    pub align: u32,
    depth: u8,
}

/// A type's place within another.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    pub offset: u32,
    pub first_part: u32,
}

pub struct Types {
    pub largest_integer_alignment: u32,
    /// Whether the source's pointers to constant memory have 32 bits. The IR's have 64.
    pub has_short_constant_pointers: bool,
    layouts: Vec<Layout>,
    fields: Vec<Member>,
    by_shape: FxHashMap<Shape, TypeId>,
    by_fields: FxHashMap<(SmallVec<[TypeId; 4]>, bool), TypeId>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Layout;

    #[inline]
    fn index(&self, id: TypeId) -> &Layout {
        &self.layouts[id.0 as usize]
    }
}

impl Default for Types {
    fn default() -> Self {
        let layout = |part: Type| Layout {
            shape: Shape::Scalar,
            part,
            parts: u32::from(part != Type::Void),
            size: part.bytes(),
            align: part.bytes().max(1),
            depth: 0,
        };
        let mut layouts = Vec::with_capacity(32);
        layouts.extend(SCALARS.map(layout));
        layouts.push(Layout { shape: Shape::BFloat, ..layout(Type::I16) });
        Self {
            largest_integer_alignment: 8,
            has_short_constant_pointers: false,
            layouts,
            fields: Vec::new(),
            by_shape: FxHashMap::default(),
            by_fields: FxHashMap::default(),
        }
    }
}

impl Types {
    pub fn integer(&mut self, bits: u64, pos: Pos) -> Result<TypeId> {
        if let Some(scalar) = u32::try_from(bits).ok().and_then(Type::int) {
            return Ok(TypeId::of(scalar));
        }
        Error::check_limit(pos, bits, 1024, "bits in an integer")?;
        if bits == 0 {
            return Err(Error::unsupported(pos, format!("the integer type `i{bits}`")));
        }
        let (bits, bytes) = (bits as u32, bits.div_ceil(8) as u32);
        let part = [Type::I8, Type::I16, Type::I32, Type::I64][bytes.trailing_zeros().min(3) as usize];
        let align = bytes.next_power_of_two().min(self.largest_integer_alignment);
        let (parts, size) = (bytes / part.bytes(), bytes.next_multiple_of(align));
        Ok(self.intern(Layout { shape: Shape::Odd { bits }, part, parts, size, align, depth: 0 }))
    }

    pub fn vector(&mut self, element: TypeId, lanes: u64, pos: Pos) -> Result<TypeId> {
        let Layout { shape, part, parts, .. } = self[element];
        if lanes == 0 || part == Type::Void || matches!(shape, Shape::Vector { .. }) {
            return Err(Error::invalid(pos, "a vector needs at least one integer, float or pointer"));
        }
        check_scalars(lanes.saturating_mul(parts.into()), pos)?;
        let (shape, parts) = (Shape::Vector { element, lanes: lanes as u32 }, parts * lanes as u32);
        let size = (lanes as u32 * self.bits(element)).div_ceil(8).next_power_of_two();
        Ok(self.intern(Layout { shape, part, parts, size, align: size, depth: 1 }))
    }

    pub fn array(&mut self, element: TypeId, length: u64, pos: Pos) -> Result<TypeId> {
        let inner = self.nested(element, pos)?;
        let size = check_size(length.saturating_mul(inner.size.into()), pos)?;
        let parts = u32::try_from(length.saturating_mul(inner.parts.into())).unwrap_or(u32::MAX);
        let shape = Shape::Array { element, length };
        Ok(self.intern(Layout { shape, part: Type::Void, parts, size, align: inner.align, depth: inner.depth + 1 }))
    }

    pub fn structure(&mut self, fields: &[TypeId], packed: bool, pos: Pos) -> Result<TypeId> {
        let key = (SmallVec::from_slice(fields), packed);
        if let Some(&known) = self.by_fields.get(&key) {
            return Ok(known);
        }
        let shape = Shape::Struct { first_field: self.fields.len() as u32, fields: fields.len() as u32, packed };
        let mut layout = Layout { shape, part: Type::Void, parts: 0, size: 0, align: 1, depth: 0 };
        for &ty in fields {
            let field = self.nested(ty, pos)?;
            let align = if packed { 1 } else { field.align };
            let offset = layout.size.next_multiple_of(align);
            self.fields.push(Member { ty, offset, first_part: layout.parts });
            layout.size = check_size(u64::from(offset) + u64::from(field.size), pos)?;
            layout.parts = layout.parts.saturating_add(field.parts);
            layout.align = layout.align.max(align);
            layout.depth = layout.depth.max(field.depth + 1);
        }
        layout.size = layout.size.next_multiple_of(layout.align);
        let id = self.intern(layout);
        self.by_fields.insert(key, id);
        Ok(id)
    }

    /// `element`, or a vector of it if `like` is a vector.
    #[inline]
    pub fn shaped_like(&mut self, like: TypeId, element: Type, pos: Pos) -> Result<TypeId> {
        match self.lanes(like) {
            Some(lanes) => self.vector(TypeId::of(element), lanes.into(), pos),
            None => Ok(TypeId::of(element)),
        }
    }

    #[inline]
    pub fn lanes(&self, ty: TypeId) -> Option<u32> {
        match self[ty].shape {
            Shape::Vector { lanes, .. } => Some(lanes),
            _ => None,
        }
    }

    /// A vector's element, or any other type itself.
    #[inline]
    pub fn element(&self, ty: TypeId) -> TypeId {
        match self[ty].shape {
            Shape::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The width of a scalar, an integer or a vector.
    pub fn bits(&self, ty: TypeId) -> u32 {
        match self[ty] {
            Layout { shape: Shape::Odd { bits }, .. } => bits,
            Layout { part, parts, .. } => parts * part.bits(),
        }
    }

    pub fn member(&self, ty: TypeId, index: u64) -> Option<Member> {
        let repeated = |element: TypeId, stride: u32| Member {
            ty: element,
            offset: stride * index as u32,
            first_part: self[element].parts.saturating_mul(index as u32),
        };
        match self[ty].shape {
            Shape::Vector { element, lanes } if index < lanes.into() => {
                Some(repeated(element, self[element].parts * self[element].part.bytes()))
            }
            Shape::Array { element, length } if index < length => Some(repeated(element, self[element].size)),
            Shape::Struct { first_field, fields, .. } if index < fields.into() => {
                Some(self.fields[first_field as usize + index as usize])
            }
            _ => None,
        }
    }

    /// Checks that values of this type can exist.
    #[inline]
    pub fn check_value(&self, ty: TypeId, pos: Pos) -> Result<()> {
        match ty.scalar() {
            Some(Type::Void) => Err(Error::invalid(pos, "no value has the type `void`")),
            Some(_) => Ok(()),
            None => check_scalars(self[ty].parts.into(), pos),
        }
    }

    /// Checks that the parts of a value lie as its bits do. Lanes of an odd width have no gaps between them.
    pub fn check_packed(&self, ty: TypeId, pos: Pos) -> Result<()> {
        match (self.lanes(ty), self[self.element(ty)].shape) {
            (Some(_), Shape::Odd { bits }) if !bits.is_multiple_of(8) => {
                Err(Error::unsupported(pos, format!("`{}` in memory, an aggregate or a bitcast", self.describe(ty))))
            }
            _ => Ok(()),
        }
    }

    /// Call wherever the size or the bits of a value show.
    #[inline]
    pub fn check_sized(&self, ty: TypeId, pos: Pos) -> Result<()> {
        if self.has_short_constant_pointers && self[ty].part == Type::Ptr(Space::Constant) {
            let what =
                "a 32-bit pointer to constant memory in memory, an aggregate, an integer or a kernel's arguments";
            return Err(Error::unsupported(pos, what));
        }
        Ok(())
    }

    fn nested(&self, ty: TypeId, pos: Pos) -> Result<Layout> {
        if ty == TypeId::VOID {
            return Err(Error::invalid(pos, "an array or struct cannot hold `void`"));
        }
        self.check_packed(ty, pos)?;
        self.check_sized(ty, pos)?;
        check_nesting(u64::from(self[ty].depth) + 1, pos)?;
        Ok(self[ty])
    }

    fn intern(&mut self, layout: Layout) -> TypeId {
        *self.by_shape.entry(layout.shape).or_insert_with(|| {
            self.layouts.push(layout);
            TypeId(self.layouts.len() as u32 - 1)
        })
    }
}

pub fn check_nesting(depth: u64, pos: Pos) -> Result<()> {
    Error::check_limit(pos, depth, limits::NESTING, "levels of nesting")
}

pub fn check_size(bytes: u64, pos: Pos) -> Result<u32> {
    Error::check_limit(pos, bytes, limits::OBJECT_BYTES, "bytes in one object").map(|()| bytes as u32)
}

fn check_scalars(count: u64, pos: Pos) -> Result<()> {
    Error::check_limit(pos, count, limits::VALUE_SCALARS, "scalars in one value")
}
