//! The names under which the vendors' libraries offer math: `__ocml_*`, `__ockl_*` and `__nv_*`.

mod body;
mod meaning;
mod table;

use std::fmt;

use wavesmith_ir::{Direction, MathFn, Op, Space, Type};

use crate::Vendor;
use meaning::{Meaning, Shape};
use table::{ROWS, Row};

const ROUNDINGS: [Option<Direction>; 4] = [None, Some(Direction::Zero), Some(Direction::Down), Some(Direction::Up)];

/// One function of a vendor's library. It prints as its name.
#[derive(Clone, Copy)]
pub struct Stub {
    row: &'static Row,
    vendor: Vendor,
    ty: Type,
    /// An index into `ROUNDINGS`.
    rounding: u8,
    /// Two for the functions on pairs of `f16`, and else one.
    lanes: u8,
}

impl Stub {
    pub fn all() -> impl Iterator<Item = Self> {
        [Vendor::Amd, Vendor::Nvidia].into_iter().flat_map(|vendor| ROWS.iter().flat_map(move |row| row.stubs(vendor)))
    }

    pub fn named(name: &str) -> Option<Self> {
        let (vendor, rest) = match name.strip_prefix("__ocml_").or_else(|| name.strip_prefix("__ockl_")) {
            Some(rest) => (Vendor::Amd, rest),
            None => (Vendor::Nvidia, name.strip_prefix("__nv_")?),
        };
        let starts_alike = |pattern: &table::Pattern| {
            let fixed = pattern.bytes().split(|byte| b"?#".contains(byte)).next().unwrap_or_default();
            !fixed.is_empty() && rest.as_bytes().starts_with(fixed)
        };
        let may_hold = |row: &&Row| match vendor {
            Vendor::Amd => starts_alike(&row.amd),
            Vendor::Nvidia => row.nvidia.iter().any(starts_alike),
        };
        ROWS.iter().filter(may_hold).flat_map(|row| row.stubs(vendor)).find(|stub| stub.to_string() == name)
    }

    /// The stub that a name is most likely a misspelling of, if any is close.
    pub fn nearest(name: &str) -> Option<Self> {
        const LONGEST: usize = 48;
        let bare = |name: &str| name.trim_start_matches('_').to_ascii_lowercase();
        let wanted = Some(name).filter(|name| name.len() <= LONGEST).map(bare)?;
        let distance = |stub: &Self| strsim::osa_distance(&wanted, &bare(&stub.to_string()));
        // A function of the host's C library is most likely meant for the device.
        let of_c = || Self::named(&format!("__nv_{name}"));
        Self::all().min_by_key(distance).filter(|stub| distance(stub) <= 1 + wanted.len() / 6).or_else(of_c)
    }

    /// The vendor's function for an operation. Only `f32` has fast variants in every release of the libraries.
    pub fn for_operation(vendor: Vendor, function: MathFn, ty: Type, quick: bool) -> Option<Self> {
        let find = |meaning| {
            let rows = ROWS.iter().filter(|row| row.meaning == meaning);
            rows.flat_map(|row| row.stubs(vendor)).find(|stub| stub.ty == ty && stub.lanes == 1)
        };
        let op = Op::Math(function);
        (quick && ty == Type::F32).then(|| find(Meaning::Quick(op))).flatten().or_else(|| find(Meaning::Float(op)))
    }

    pub fn vendor(self) -> Vendor {
        self.vendor
    }

    /// The scalar types of its parameters, with the pointers as its own library takes them.
    pub fn parameters(self) -> Vec<Type> {
        self.parameters_in(self.vendor.stub_pointer_space())
    }

    pub(crate) fn parameters_in(self, space: Space) -> Vec<Type> {
        let Shape { operands, stored, .. } = self.shape();
        let operands = operands.into_iter().flat_map(|ty| std::iter::repeat_n(ty, self.lanes.into()));
        operands.chain(stored.iter().map(|_| Type::Ptr(space))).collect()
    }

    pub fn results(self) -> Vec<Type> {
        match self.shape().result {
            Type::Void => Vec::new(),
            _ if self.gives_masks() => vec![Type::I16; 2],
            ty => vec![ty; self.lanes.into()],
        }
    }

    /// Whether a declaration may have these parameters. Its pointers may be to any memory.
    pub(crate) fn takes(self, parameters: &[Type]) -> bool {
        let is_read_only = self.row.meaning == Meaning::Nan;
        let fits = |(&own, &given): (&Type, &Type)| match (own, given) {
            (Type::Ptr(_), Type::Ptr(space)) => space != Space::Constant || is_read_only,
            _ => own == given,
        };
        let own = self.parameters();
        own.len() == parameters.len() && own.iter().zip(parameters).all(fits)
    }

    /// Whether a library could only give the same bits as the built-in body, and that is the simpler of the two:
    /// ockl reads the launch in ways that change with its release, and ocml sets the hardware's rounding mode.
    pub(crate) fn is_always_built_in(self) -> bool {
        match self.vendor {
            Vendor::Amd => self.row.meaning.is_integral() || self.pattern().contains(&b'?') && self.is_built_in(),
            Vendor::Nvidia => self.row.meaning == Meaning::Nan,
        }
    }

    pub fn is_built_in(self) -> bool {
        match self.row.meaning {
            Meaning::Bessel => false,
            Meaning::Rounded(Op::Fma) => self.ty != Type::F64 || self.direction().is_none(),
            _ => true,
        }
    }

    /// The other vendor's function of the same row, type and rounding.
    pub(crate) fn counterpart(self) -> Option<Self> {
        let other = if self.vendor == Vendor::Amd { Vendor::Nvidia } else { Vendor::Amd };
        self.row.stubs(other).find(|stub| (stub.ty, stub.rounding, stub.lanes) == (self.ty, self.rounding, 1))
    }

    /// The function on single values.
    pub(crate) fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }

    /// A test on a pair gives all ones for true, as OpenCL's vectors do.
    fn gives_masks(self) -> bool {
        self.lanes > 1 && matches!(self.row.meaning, Meaning::Test(_) | Meaning::SignBit)
    }

    fn shape(self) -> Shape {
        self.row.meaning.shape(self.vendor, self.ty)
    }

    fn direction(self) -> Option<Direction> {
        ROUNDINGS[usize::from(self.rounding)]
    }

    fn pattern(self) -> &'static [u8] {
        match self.vendor {
            Vendor::Amd => self.row.amd.bytes(),
            Vendor::Nvidia => self.row.nvidia[usize::from(self.ty.bits() == 64)].bytes(),
        }
    }
}

impl Vendor {
    /// Where its stubs take the pointers to their further results.
    pub fn stub_pointer_space(self) -> Space {
        if self == Self::Amd { Space::Private } else { Space::Generic }
    }
}

impl Row {
    fn stubs(&'static self, vendor: Vendor) -> impl Iterator<Item = Stub> {
        use Type::*;
        let (is_integral, has_types) = (self.meaning.is_integral(), self.amd.bytes().contains(&b'#'));
        let types: &[(Type, u8)] = match (vendor, self.meaning) {
            (Vendor::Nvidia, _) if is_integral => &[(I32, 1), (I64, 1)],
            (Vendor::Nvidia, _) | (_, Meaning::FromInteger { .. }) => &[(F32, 1), (F64, 1)],
            _ if !has_types => &[(I32, 1)],
            (_, Meaning::Count(Op::Clz | Op::Ctz)) => &[(I32, 1), (I64, 1), (I8, 1), (I16, 1)],
            _ if is_integral => &[(I32, 1), (I64, 1)],
            (_, Meaning::Float(Op::Fma)) => &[(F32, 1), (F64, 1), (F16, 1), (F16, 2), (F32, 2)],
            (_, Meaning::Rounded(_) | Meaning::Quick(_) | Meaning::QuickReciprocal) => &[(F32, 1), (F64, 1), (F16, 1)],
            _ => &[(F32, 1), (F64, 1), (F16, 1), (F16, 2)],
        };
        types.iter().flat_map(move |&(ty, lanes)| {
            let stub = Stub { row: self, vendor, ty, rounding: 0, lanes };
            let count = if stub.pattern().contains(&b'?') { ROUNDINGS.len() } else { stub.pattern().len().min(1) };
            (0..count as u8).map(move |rounding| Stub { rounding, ..stub })
        })
    }
}

impl fmt::Display for Stub {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (prefix, letters) = match self.vendor {
            Vendor::Amd if self.row.meaning.is_integral() => ("__ockl_", b"eznp"),
            Vendor::Amd => ("__ocml_", b"eznp"),
            Vendor::Nvidia => ("__nv_", b"nzdu"),
        };
        out.write_str(prefix)?;
        self.pattern().iter().try_for_each(|&byte| match byte {
            b'#' if self.ty.is_int() => write!(out, "{}", self.ty.bits()),
            b'#' => write!(out, "{}{}", if self.lanes > 1 { "2" } else { "" }, self.ty),
            b'?' => fmt::Write::write_char(out, letters[usize::from(self.rounding)].into()),
            _ => fmt::Write::write_char(out, byte.into()),
        })
    }
}

impl fmt::Debug for Stub {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
