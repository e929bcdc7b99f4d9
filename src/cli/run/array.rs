//! NumPy's `.npy` files.

use std::io;
use std::path::Path;

use super::literal::Literal;
use crate::cli::input::read_file;

/// The most bytes in a buffer's file.
pub const SIZE_LIMIT: u64 = 1 << 31;

const MAGIC: &[u8] = b"\x93NUMPY";
const DATA_ALIGN: usize = 64;

/// The header stays as it was read, so that a buffer is saved with its type and shape.
pub struct Array {
    pub header: Vec<u8>,
    pub data: Vec<u8>,
}

/// What a header says.
pub struct Layout {
    /// As NumPy writes it, such as `<f4` or `|b1`. Empty for records.
    pub element: String,
    pub element_bytes: u64,
    pub shape: Vec<u64>,
    pub is_fortran_order: bool,
}

impl Array {
    /// A buffer's bytes are taken as they lie, so the order must be C's.
    pub fn read(path: &Path) -> io::Result<Self> {
        match Self::read_with_layout(path)? {
            (_, Layout { is_fortran_order: true, .. }) => {
                Err(io::Error::other("it is in Fortran order; save `numpy.ascontiguousarray` of it"))
            }
            (array, _) => Ok(array),
        }
    }

    pub fn read_with_layout(path: &Path) -> io::Result<(Self, Layout)> {
        let mut bytes = Vec::new();
        read_file(path, SIZE_LIMIT, &mut bytes)?;
        let (layout, start) = Layout::parse(&bytes).ok_or_else(|| io::Error::other("it is not a `.npy` file"))?;
        if layout.element_bytes == 0 || layout.element.starts_with('>') {
            return Err(io::Error::other("its elements are not little-endian numbers"));
        }
        if product(layout.element_bytes, &layout.shape) != Some((bytes.len() - start) as u64) {
            return Err(io::Error::other("its length doesn't match its shape"));
        }
        Ok((Self { header: bytes.drain(..start).collect(), data: bytes }, layout))
    }

    /// `element` is as in [`Layout`], and `data` is in C order.
    pub fn new(element: &str, shape: &[u64], data: Vec<u8>) -> Self {
        let extents: String = shape.iter().map(|extent| format!("{extent}, ")).collect();
        let fields = format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({extents}), }}");
        let prefix = MAGIC.len() + 4;
        let length = (prefix + fields.len() + 1).next_multiple_of(DATA_ALIGN) - prefix;
        let text = format!("{fields:width$}\n", width = length - 1);
        Self { header: [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat(), data }
    }

    pub fn file(&self) -> Vec<u8> {
        [&self.header[..], &self.data].concat()
    }
}

impl Layout {
    pub fn in_c_order(&self, data: Vec<u8>) -> Vec<u8> {
        if !self.is_fortran_order {
            return data;
        }
        let size = self.element_bytes as usize;
        let elements = (0..data.len() / size).map(|place| {
            // The same index with its axes in reverse.
            let step = |(rest, mirrored), &extent: &u64| {
                (rest / extent as usize, mirrored * extent as usize + rest % extent as usize)
            };
            &data[self.shape.iter().rev().fold((place, 0), step).1 * size..][..size]
        });
        elements.flatten().copied().collect()
    }

    /// Also gives where the data starts.
    fn parse(file: &[u8]) -> Option<(Self, usize)> {
        let (length, rest) = match file.strip_prefix(MAGIC)? {
            [1, _, low, high, rest @ ..] => (u16::from_le_bytes([*low, *high]).into(), rest),
            [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
            _ => return None,
        };
        let Literal::Items(items) = Literal::parse(rest.get(..length)?)? else { return None };
        let field = |name: &str| items.chunks_exact(2).find(|it| it[0].word() == Some(name)).map(|pair| &pair[1]);
        let element = field("descr")?;
        let layout = Self {
            element: element.word().unwrap_or_default().to_owned(),
            element_bytes: element_bytes(element).unwrap_or(0),
            shape: extents(field("shape")?)?,
            is_fortran_order: field("fortran_order")?.word()? == "True",
        };
        Some((layout, file.len() - rest.len() + length))
    }
}

/// `None` for big-endian numbers and Python objects.
fn element_bytes(element: &Literal) -> Option<u64> {
    match element {
        Literal::Items(fields) => fields.iter().try_fold(0_u64, |sum, field| match field {
            Literal::Items(parts) => {
                let shape = parts.get(2).map_or(Some(Vec::new()), extents)?;
                sum.checked_add(product(element_bytes(parts.get(1)?)?, &shape)?)
            }
            Literal::Word(_) => None,
        }),
        Literal::Word(_) => {
            let (kind, size) = element.word()?.strip_prefix(['<', '|', '='])?.split_at_checked(1)?;
            // A time has its unit in brackets, and a Unicode string counts characters.
            size.split('[').next()?.parse::<u64>().ok()?.checked_mul(if kind == "U" { 4 } else { 1 })
        }
    }
}

fn extents(shape: &Literal) -> Option<Vec<u64>> {
    let Literal::Items(extents) = shape else { return None };
    extents.iter().map(|extent| extent.word()?.parse().ok()).collect()
}

fn product(factor: u64, shape: &[u64]) -> Option<u64> {
    shape.iter().try_fold(factor, |size, &extent| size.checked_mul(extent))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout_of(fields: &str) -> Option<Layout> {
        let file = [MAGIC, &[2, 0], &(fields.len() as u32).to_le_bytes(), fields.as_bytes()].concat();
        Layout::parse(&file).map(|(layout, _)| layout)
    }

    #[test]
    fn records_add_up_their_fields() {
        let fields = r#"[('a>', '<f4', (2, 3)), ("it's", [('b', '|u1'), ('', '|V3')]), ('c\'', '<U2')]"#;
        let layout = layout_of(&format!("{{'descr': {fields}, 'fortran_order': False, 'shape': (5,), }}")).unwrap();
        assert_eq!((layout.element_bytes, layout.shape), (24 + 4 + 8, vec![5]));
    }

    #[test]
    fn big_endian_fields_and_objects_have_no_size() {
        for element in ["[('a', '>f4')]", "'|O'"] {
            let layout = layout_of(&format!("{{'descr': {element}, 'fortran_order': False, 'shape': ()}}"));
            assert_eq!(layout.unwrap().element_bytes, 0);
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(layout_of(&"[".repeat(100_000)).is_none());
    }
}
