//! The `, name=value` pairs after an instruction. A value is read only if it is asked for.

use std::cell::Cell;

use smallvec::SmallVec;
use wavesmith_ir::Pos;
use wavesmith_tensor::program::{Padding, WindowAxis};

use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::xla;

#[derive(Default)]
pub struct Attributes<'a> {
    pub opcode: &'a str,
    pub pos: Pos,
    /// Each with whether it has been asked for.
    values: SmallVec<[(&'a str, Cursor<'a>, Cell<bool>); 4]>,
}

impl<'a> Attributes<'a> {
    pub fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let mut attributes = Self::default();
        while cursor.eat(",") {
            let name = cursor.name("an attribute")?;
            cursor.expect("=")?;
            attributes.values.push((name, *cursor, Cell::new(false)));
            cursor.skip()?;
            while cursor.is_adjacent() && !cursor.is_done() && !matches!(cursor.peek(), b',' | b'}') {
                cursor.skip()?;
            }
        }
        Ok(attributes)
    }

    pub fn of(self, opcode: &'a str, pos: Pos) -> Self {
        Self { opcode, pos, ..self }
    }

    pub fn find(&self, name: &str) -> Option<Cursor<'a>> {
        let (_, value, is_read) = self.values.iter().find(|(key, ..)| *key == name)?;
        is_read.set(true);
        Some(*value)
    }

    /// Refuses one that nothing has asked for, as it might change the operation's meaning.
    pub fn check_all_read(&self) -> Result<()> {
        match self.values.iter().find(|(name, _, is_read)| !is_read.get() && !is_harmless(name)) {
            Some((name, ..)) => Err(Error::unsupported(self.pos, format!("`{}` with `{name}`", self.opcode))),
            None => Ok(()),
        }
    }

    pub fn value(&self, name: &str) -> Result<Cursor<'a>> {
        self.find(name)
            .ok_or_else(|| Error::invalid(self.pos, format!("`{}` needs the attribute `{name}`", self.opcode)))
    }

    pub fn word(&self, name: &str) -> Option<&'a str> {
        self.find(name).map(|value| value.peek_word())
    }

    pub fn number<T: TryFrom<i64>>(&self, name: &str) -> Result<T> {
        let mut value = self.value(name)?;
        xla::narrowed(value.integer()?, self.pos)
    }

    /// `{1,2}`, or one number. An attribute that is absent has none.
    pub fn numbers<T: TryFrom<i64>, C: FromIterator<T>>(&self, name: &str) -> Result<C> {
        let numbers = match self.find(name) {
            Some(mut list) if list.peek() == b'{' => list.integers("{", "}")?,
            Some(mut number) => vec![number.integer()?],
            None => Vec::new(),
        };
        xla::all_narrowed(numbers, self.pos)
    }

    /// `dimensions={1}`
    pub fn only_dimension<T: TryFrom<i64> + Copy>(&self) -> Result<T> {
        match self.numbers::<T, Vec<T>>("dimensions")?[..] {
            [axis] => Ok(axis),
            _ => Err(Error::invalid(self.pos, format!("`{}` needs one number in `dimensions`", self.opcode))),
        }
    }

    /// `{[0:4], [1:9:2]}`
    pub fn slice(&self) -> Result<Vec<[i32; 3]>> {
        let (mut cursor, mut ranges) = (self.value("slice")?, Vec::new());
        cursor.expect("{")?;
        while cursor.next_item("}", ranges.is_empty())? {
            cursor.expect("[")?;
            ranges.push(joined(&mut cursor, ":", 2, [0, 0, 1])?);
            cursor.expect("]")?;
        }
        Ok(ranges)
    }

    /// `1_1x0_-2_3`
    pub fn padding(&self) -> Result<Vec<Padding>> {
        let Some(mut cursor) = self.find("padding").filter(|it| matches!(it.peek(), b'-' | b'0'..=b'9')) else {
            return Ok(Vec::new());
        };
        let mut padding = Vec::new();
        while padding.is_empty() || cursor.is_adjacent() && cursor.eat("x") {
            let [low, high, interior] = joined(&mut cursor, "_", 2, [0; 3])?;
            padding.push(Padding { low, high, interior });
        }
        Ok(padding)
    }

    /// `{size=3x3 stride=2x2 pad=0_1x0_1}`
    pub fn window(&self) -> Result<Vec<WindowAxis>> {
        let (Some(mut cursor), mut window) = (self.find("window"), Vec::new()) else { return Ok(Vec::new()) };
        cursor.expect("{")?;
        while !cursor.eat("}") {
            let (start, field, mut axis) = (cursor, cursor.word("a window's field")?, 0);
            cursor.expect("=")?;
            while axis == 0 || cursor.eat("x") {
                window.resize(window.len().max(axis + 1), WindowAxis::default());
                let ([first, second], it) =
                    (joined(&mut cursor, "_", 1 + usize::from(field == "pad"), [0; 2])?, &mut window[axis]);
                match field {
                    "size" => it.size = first,
                    "stride" => it.stride = first,
                    "pad" => (it.low, it.high) = (first, second),
                    "lhs_dilate" => it.base_dilation = first,
                    "rhs_dilate" => it.dilation = first,
                    "rhs_reversal" => it.is_reversed = first != 0,
                    _ => return Err(start.expected("a window's field")),
                }
                axis += 1;
            }
        }
        Ok(window)
    }
}

fn is_harmless(name: &str) -> bool {
    // Notes, and where and when things are computed.
    matches!(name, "metadata" | "origin" | "statistics" | "frontend_attributes" | "backend_config" | "sharding")
        || matches!(name, "control-predecessors" | "parameter_replication" | "outer_dimension_partitions")
        || matches!(name, "kind" | "is_composite" | "output_to_operand_aliasing" | "operand_layout_constraints")
        || matches!(name, "api_version" | "custom_call_has_side_effect" | "schedule")
        // What the shapes tell too, or the comparator of a `TopK`.
        || matches!(name, "dimensions" | "dynamic_slice_sizes" | "inferred_dimension" | "k")
        || matches!(name, "to_apply" | "called_computations")
        // Promises, and leave to do less than is done anyway.
        || matches!(name, "indices_are_sorted" | "is_stable" | "operand_precision" | "algorithm" | "result_accuracy")
}

/// From `least` to `N` numbers with a mark between them, in place of the first defaults.
fn joined<const N: usize>(cursor: &mut Cursor, mark: &str, least: usize, mut numbers: [i32; N]) -> Result<[i32; N]> {
    for (index, number) in numbers.iter_mut().enumerate() {
        if index >= least && !cursor.rest().starts_with(mark) {
            break;
        }
        cursor.expect(if index == 0 { "" } else { mark })?;
        let pos = cursor.pos();
        *number = xla::narrowed(cursor.integer()?, pos)?;
    }
    Ok(numbers)
}
