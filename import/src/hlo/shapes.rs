//! Shapes, tuples of them, and layouts.

use wavesmith_tensor::program::{ArrayId, Arrays, Axes};
use wavesmith_tensor::{Dims, Element, Shape};

use super::Reader;
use crate::error::{Error, Result};
use crate::{limits, xla};

/// The arrays of one value.
pub enum Tree {
    Array(ArrayId),
    Tuple(Vec<Tree>),
}

impl Tree {
    pub fn add_arrays(&self, arrays: &mut Arrays) {
        match self {
            &Self::Array(array) => arrays.push(array),
            Self::Tuple(parts) => parts.iter().for_each(|part| part.add_arrays(arrays)),
        }
    }

    pub fn arrays(&self) -> Arrays {
        let mut arrays = Arrays::new();
        self.add_arrays(&mut arrays);
        arrays
    }

    pub fn part(&self, index: usize) -> Option<&Self> {
        if let Self::Tuple(parts) = self { parts.get(index) } else { None }
    }
}

impl Reader<'_> {
    /// Makes the arrays of a value of the shape here.
    pub(super) fn shape(&mut self, depth: u64) -> Result<Tree> {
        let start = self.cursor;
        if self.cursor.eat("(") {
            Error::check_limit(start.pos(), depth, limits::NESTING, "levels of tuples within tuples")?;
            let mut parts = Vec::new();
            while self.cursor.next_item(")", parts.is_empty())? {
                parts.push(self.shape(depth + 1)?);
            }
            return Ok(Tree::Tuple(parts));
        }
        let name = self.cursor.word("a shape")?;
        if !self.cursor.eat("[") {
            return Err(start.expected("a shape"));
        }
        let element = Element::from_name(name);
        let element = element.ok_or_else(|| Error::unsupported(start.pos(), format!("the type `{name}`")))?;
        let mut dims = Dims::new();
        while self.cursor.next_item("]", dims.is_empty())? {
            if matches!(self.cursor.peek(), b'<' | b'?') {
                return Err(Error::unsupported(self.cursor.pos(), "a dynamic shape"));
            }
            dims.push(self.cursor.integer()?);
        }
        let layout = self.cursor.pos();
        let has_layout = self.skip_layout()?;
        self.layouts.push(has_layout.then_some(layout));
        Ok(Tree::Array(self.program.add_array(xla::checked(Shape { element, dims }, start.pos())?)))
    }

    pub(super) fn skip_shape(&mut self) -> Result<()> {
        if self.cursor.peek() != b'(' {
            self.cursor.word("a shape")?;
        }
        self.cursor.bracketed()?;
        self.skip_layout().map(drop)
    }

    /// A computation's body also starts with a brace, but goes on with a name.
    fn skip_layout(&mut self) -> Result<bool> {
        let mut ahead = self.cursor;
        let is_layout = ahead.eat("{") && matches!(ahead.peek(), b'0'..=b'9' | b':' | b'}');
        if is_layout {
            self.cursor.bracketed()?;
        }
        Ok(is_layout)
    }

    /// From major to minor.
    pub(super) fn layout(&self, array: ArrayId) -> Result<Axes> {
        let Some(pos) = self.layouts[array] else { return Ok((0..self.program.shapes[array].dims.len()).collect()) };
        let mut cursor = self.cursor.at(pos);
        let is_annotated = { cursor }.bracketed()?.contains(':');
        let minor_first = cursor.integers("{", if is_annotated { ":" } else { "}" })?;
        if is_annotated && cursor.peek() != b'S' {
            return Err(Error::unsupported(pos, "a `bitcast` with a tiled or packed layout"));
        }
        xla::all_narrowed(minor_first.into_iter().rev().collect(), pos)
    }
}
