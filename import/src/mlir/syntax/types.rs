//! Types. Each is stored once, so equal types have equal ids.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Attribute, Parser};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub u32);

pub type TypeList = SmallVec<[TypeId; 4]>;

/// A size, stride or offset. `None` is `?`.
pub type Extent = Option<i64>;

/// In an attribute's list of numbers, the place of one that an operand gives.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type<'a> {
    /// `i32`
    Integer(u32),
    /// `si32`
    Signed(u32),
    /// `ui32`
    Unsigned(u32),
    Index,
    F16,
    BF16,
    F32,
    F64,
    Tensor {
        shape: Vec<Extent>,
        element: TypeId,
    },
    Vector {
        shape: Vec<Extent>,
        element: TypeId,
    },
    MemRef {
        shape: Vec<Extent>,
        element: TypeId,
        layout: Layout<'a>,
        space: MemorySpace<'a>,
    },
    Tuple(TypeList),
    Function {
        inputs: TypeList,
        results: TypeList,
    },
    /// As written: `complex<f32>`, `!gpu.async.token`, a type without a rank, a scalable vector.
    Other(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout<'a> {
    Identity,
    Strided {
        strides: Vec<Extent>,
        offset: Extent,
    },
    /// The body of an `affine_map`.
    Map(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemorySpace<'a> {
    /// Zero where none is written.
    Number(i64),
    /// The `workgroup` of `#gpu.address_space<workgroup>`.
    Named(&'a str),
}

#[derive(Debug, Default)]
pub struct Types<'a> {
    /// Each with its first spelling.
    all: Vec<(Type<'a>, &'a str)>,
    ids: FxHashMap<Type<'a>, TypeId>,
    /// Spares parsing the same tensor or memref type again.
    by_text: FxHashMap<&'a str, TypeId>,
}

impl<'a> Types<'a> {
    /// `text` is for messages.
    pub fn intern(&mut self, ty: Type<'a>, text: &'a str) -> TypeId {
        *self.ids.entry(ty).or_insert_with_key(|ty| {
            self.all.push((ty.clone(), text));
            TypeId(self.all.len() as u32 - 1)
        })
    }

    pub fn text(&self, id: TypeId) -> &'a str {
        self.all[id.0 as usize].1
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }
}

impl<'a> std::ops::Index<TypeId> for Types<'a> {
    type Output = Type<'a>;

    fn index(&self, id: TypeId) -> &Type<'a> {
        &self.all[id.0 as usize].0
    }
}

impl<'a> Parser<'a> {
    pub fn ty(&mut self) -> Result<TypeId> {
        const LONGEST_REMEMBERED: usize = 64;
        let (start, rest) = (self.cursor.pos(), self.cursor.rest());
        let is_shaped = matches!(self.cursor.peek(), b't' | b'm');
        if is_shaped
            && let Some(end) = rest.bytes().take(LONGEST_REMEMBERED).position(|byte| byte == b'>')
            && let Some(&known) = self.types.by_text.get(&rest[..=end])
        {
            self.cursor.advance(end + 1);
            return Ok(known);
        }
        let ty = match self.cursor.peek() {
            b'!' => return self.dialect_type(),
            b'(' => self.nested(Self::signature).map(|(inputs, results)| Type::Function { inputs, results })?,
            _ => self.nested(Self::builtin_type)?,
        };
        let text = self.cursor.since(start);
        let id = self.types.intern(ty, text);
        if is_shaped {
            self.types.by_text.insert(text, id);
        }
        Ok(id)
    }

    /// One type or more, between commas.
    pub fn type_list(&mut self) -> Result<TypeList> {
        let mut types = TypeList::new();
        while types.is_empty() || self.cursor.eat(",") {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// `(i32, f32) -> f32`
    pub fn signature(&mut self) -> Result<(TypeList, TypeList)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.cursor.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<TypeList> {
        if self.cursor.peek() == b'(' { self.list("(", ")", Self::ty) } else { Ok(smallvec::smallvec![self.ty()?]) }
    }

    fn dialect_type(&mut self) -> Result<TypeId> {
        let start = self.cursor;
        self.cursor.expect("!")?;
        let name = self.cursor.word("a type")?;
        if self.cursor.peek() == b'<' && self.cursor.is_adjacent() {
            self.cursor.bracketed()?;
        } else if !name.contains('.') {
            return self.type_aliases.get(name).copied().ok_or_else(|| start.undefined());
        }
        let text = self.cursor.since(start.pos());
        Ok(self.types.intern(Type::Other(text), text))
    }

    fn builtin_type(&mut self) -> Result<Type<'a>> {
        let start = self.cursor;
        let word = self.cursor.word("a type")?;
        let width = |prefix| word.strip_prefix(prefix).and_then(|digits: &str| digits.parse().ok());
        Ok(match word {
            "index" => Type::Index,
            "f16" => Type::F16,
            "bf16" => Type::BF16,
            "f32" => Type::F32,
            "f64" => Type::F64,
            "tuple" => Type::Tuple(self.list("<", ">", Self::ty)?),
            "tensor" | "vector" | "memref" | "complex" => {
                let opening = self.cursor;
                if let Some(shaped) = self.shaped_type(word)? {
                    return Ok(shaped);
                }
                self.cursor = opening;
                self.cursor.bracketed()?;
                Type::Other(self.cursor.since(start.pos()))
            }
            _ if let Some(bits) = width("i") => Type::Integer(bits),
            _ if let Some(bits) = width("si") => Type::Signed(bits),
            _ if let Some(bits) = width("ui") => Type::Unsigned(bits),
            _ if matches!(word.as_bytes(), b"none" | b"tf32" | [b'f', b'0'..=b'9', ..]) => Type::Other(word),
            _ => return Err(start.expected("a type")),
        })
    }

    /// `None` for the kinds that `Type::Other` holds.
    fn shaped_type(&mut self, kind: &str) -> Result<Option<Type<'a>>> {
        self.cursor.expect("<")?;
        let mut shape = Vec::new();
        while matches!(self.cursor.peek(), b'?' | b'0'..=b'9') {
            shape.push(self.extent()?);
            self.cursor.expect("x")?;
        }
        if kind == "complex" || matches!(self.cursor.peek(), b'*' | b'[') {
            return Ok(None);
        }
        let element = self.ty()?;
        let (mut layout, mut space) = (Layout::Identity, MemorySpace::Number(0));
        while self.cursor.eat(",") {
            match self.attribute()? {
                _ if kind != "memref" => return Ok(None),
                Attribute::Strided { strides, offset } => layout = Layout::Strided { strides, offset },
                Attribute::Opaque { name: "affine_map", body, .. } => layout = Layout::Map(body),
                other if let Some(number) = other.integer() => space = MemorySpace::Number(number),
                other if let Some(name) = other.keyword() => space = MemorySpace::Named(name),
                _ => return Ok(None),
            }
        }
        self.cursor.expect(">")?;
        Ok(Some(match kind {
            "tensor" => Type::Tensor { shape, element },
            "vector" => Type::Vector { shape, element },
            _ => Type::MemRef { shape, element, layout, space },
        }))
    }

    pub fn extent(&mut self) -> Result<Extent> {
        if self.cursor.eat("?") { Ok(None) } else { self.cursor.integer().map(Some) }
    }
}
