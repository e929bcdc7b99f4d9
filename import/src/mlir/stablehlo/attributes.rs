//! The values of attributes, in each of the forms that they have had.

use wavesmith_tensor::program::{Axes, WindowAxis};
use wavesmith_tensor::{Shape, limits};

use super::Reader;
use crate::error::Result;
use crate::mlir::syntax::{Attribute, Operation};
use crate::{elements, xla};

impl Reader<'_, '_> {
    /// All that an attribute holds, however it nests them. One that is absent has none.
    pub(super) fn numbers<T: TryFrom<i64>, C: FromIterator<T>>(&self, source: &Operation, name: &str) -> Result<C> {
        let mut numbers = Vec::new();
        if let Some(attribute) = source.attribute(name) {
            let malformed = || source.invalid(&format!("needs integers for `{name}`"));
            self.add_numbers(attribute, &mut numbers).ok_or_else(malformed)?;
        }
        xla::all_narrowed(numbers, source.pos)
    }

    fn add_numbers(&self, attribute: &Attribute, numbers: &mut Vec<i64>) -> Option<()> {
        match attribute {
            Attribute::List(items) => items.iter().try_for_each(|item| self.add_numbers(item, numbers))?,
            Attribute::Integers(items) => numbers.extend(items),
            &Attribute::Dense { body, ty } => {
                let is_list = |shape: &Shape| !shape.element.is_float() && shape.count() <= 2 * limits::RANK;
                let shape = self.shape(ty, body).ok().filter(is_list)?;
                let (bytes, element) = (elements::dense(self.document.cursor.at(body), &shape).ok()?, shape.element);
                let items = bytes.chunks(element.bytes()).cycle().take(shape.count() as usize);
                numbers.extend(items.map(|item| element.ty().signed(element.bits_in(item))));
            }
            _ => numbers.push(attribute.integer()?),
        }
        Some(())
    }

    pub(super) fn number<T: TryFrom<i64> + Copy>(&self, source: &Operation, name: &str) -> Result<T> {
        match self.numbers::<T, Vec<T>>(source, name)?[..] {
            [number] => Ok(number),
            _ => Err(source.invalid(&format!("needs one number for `{name}`"))),
        }
    }

    pub(super) fn number_or(&self, source: &Operation, name: &str, default: i32) -> Result<i32> {
        source.attribute(name).map_or(Ok(default), |_| self.number(source, name))
    }

    /// Three lists of one length, as a list of threes.
    pub(super) fn zipped(&self, source: &Operation, names: [&str; 3]) -> Result<Vec<[i32; 3]>> {
        let [a, b, c]: [Result<Vec<i32>>; 3] = names.map(|name| self.numbers(source, name));
        let lists = [a?, b?, c?];
        if lists.iter().any(|list| list.len() != lists[0].len()) {
            return Err(source.invalid("has lists of different lengths"));
        }
        Ok((0..lists[0].len()).map(|index| lists.each_ref().map(|list| list[index])).collect())
    }

    /// A field of `#stablehlo.dot<name = [1], ...>` or the like. Custom syntax makes it an attribute of its own.
    pub(super) fn field(&self, source: &Operation, holder: &str, name: &str) -> Result<Axes> {
        let Some(&Attribute::Opaque { pos, .. }) = source.attribute(holder) else { return self.numbers(source, name) };
        let mut cursor = self.document.cursor.at(pos);
        while cursor.next_item(">", cursor.pos() == pos)? {
            let key = cursor.word("a field")?;
            cursor.expect("=")?;
            let numbers = if cursor.peek() == b'[' { cursor.integers("[", "]")? } else { vec![cursor.integer()?] };
            if key == name {
                return xla::all_narrowed(numbers, pos);
            }
        }
        Ok(Axes::new())
    }

    pub(super) fn window(&self, source: &Operation, rank: usize) -> Result<Vec<WindowAxis>> {
        let mut window = vec![WindowAxis::default(); rank];
        let mut fill = |name: &str, each: usize, set: &dyn Fn(&mut WindowAxis, &[i32])| {
            let numbers: Vec<i32> = self.numbers(source, name)?;
            window.iter_mut().zip(numbers.chunks_exact(each)).for_each(|(axis, numbers)| set(axis, numbers));
            let fits = numbers.is_empty() || numbers.len() == each * rank;
            if fits { Ok(()) } else { Err(source.invalid(&format!("has the wrong count of numbers for `{name}`"))) }
        };
        fill("window_dimensions", 1, &|axis, numbers| axis.size = numbers[0])?;
        fill("window_strides", 1, &|axis, numbers| axis.stride = numbers[0])?;
        fill("padding", 2, &|axis, numbers| (axis.low, axis.high) = (numbers[0], numbers[1]))?;
        fill("window_reversal", 1, &|axis, numbers| axis.is_reversed = numbers[0] != 0)?;
        for (of_base, of_window) in [("base_dilations", "window_dilations"), ("lhs_dilation", "rhs_dilation")] {
            fill(of_base, 1, &|axis, numbers| axis.base_dilation = numbers[0])?;
            fill(of_window, 1, &|axis, numbers| axis.dilation = numbers[0])?;
        }
        Ok(window)
    }
}
