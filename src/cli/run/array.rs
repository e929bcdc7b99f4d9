//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use npyz::{AutoSerialize, DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

/// The most bytes in a buffer's file.
pub const SIZE_LIMIT: u64 = 1 << 31;

/// The header stays as it was read, so that a buffer is saved with its type and shape.
pub struct Array {
    pub header: Vec<u8>,
    pub data: Vec<u8>,
}

impl Array {
    pub fn read(path: &Path) -> io::Result<Self> {
        Self::parse(read_limited(path)?)
    }

    pub fn zeros<T: AutoSerialize + Default + Clone>(length: u64) -> io::Result<Self> {
        Self::of(std::iter::repeat_n(T::default(), length as usize), length)
    }

    pub fn of<T: AutoSerialize>(elements: impl Iterator<Item = T>, length: u64) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let mut writer = WriteOptions::<T>::new().default_dtype().shape(&[length]).writer(&mut bytes).begin_nd()?;
        writer.extend(elements)?;
        writer.finish()?;
        Self::parse(bytes)
    }

    fn parse(mut bytes: Vec<u8>) -> io::Result<Self> {
        let mut rest = bytes.as_slice();
        let header = NpyHeader::from_reader(&mut rest)
            .map_err(|error| io::Error::other(format!("it is not a `.npy` file: {error}")))?;
        let element = header.dtype().num_bytes().filter(|_| !is_big_endian(&header.dtype()));
        let element = element.ok_or_else(|| io::Error::other("its elements are not little-endian numbers"))?;
        if header.order() == Order::Fortran {
            return Err(io::Error::other("it is in Fortran order; save `numpy.ascontiguousarray` of it"));
        }
        let size = header.shape().iter().try_fold(element as u64, |size, &extent| size.checked_mul(extent));
        if size != Some(rest.len() as u64) {
            return Err(io::Error::other("its length doesn't match its shape"));
        }
        let header = bytes.drain(..bytes.len() - rest.len()).collect();
        Ok(Self { header, data: bytes })
    }
}

pub fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length to look at first.
    if file.metadata()?.len() > SIZE_LIMIT || file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        return Err(io::Error::other(format!("it has more than {SIZE_LIMIT} bytes")));
    }
    Ok(bytes)
}

fn is_big_endian(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(plain) => plain.endianness() == Endianness::Big,
        DType::Array(_, element) => is_big_endian(element),
        DType::Record(fields) => fields.iter().any(|field| is_big_endian(&field.dtype)),
    }
}
