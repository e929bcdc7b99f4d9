//! Loads, stores, atomics, fences, and the conversions of addresses.

use super::rounding::Format;
use super::{Access, Action, Form, Qualifiers, Update};
use crate::ptx::memory::{Purpose, aperture, window};
use crate::ptx::types::{Kind, Scalar, StateSpace};

const SCOPES: &[&str] = &["cta", "cluster", "gpu", "sys"];
const CACHE_HINTS: &[&str] = &["ca", "cg", "cs", "lu", "cv", "wb", "wt"];

pub fn decode(name: &str, ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Form> {
    let space = qualifiers.find(StateSpace::named).unwrap_or(StateSpace::Generic);
    let access = Access { space, element: ty, count: 1, purpose: Purpose::Write, is_polling: true };
    match name {
        _ if ty == Scalar::PREDICATE => None,
        "cvta" if ty == Scalar::U64 && space != StateSpace::Generic => {
            let distance = if qualifiers.take("to") { aperture(space).wrapping_neg() } else { aperture(space) };
            Some(Form::pure(ty, &[ty], move |[address, ..]| address.wrapping_add(distance)))
        }
        "atom" | "red" if matches!(space, StateSpace::Generic | StateSpace::Global | StateSpace::Shared) => {
            qualifiers.one_of(&["relaxed", "acquire", "release", "acq_rel"]);
            qualifiers.one_of(SCOPES);
            let sources = &[ty; 2][..1 + usize::from(qualifiers.words.contains(&"cas"))];
            let results = &[ty][..usize::from(name == "atom")];
            Some(Form::new(Action::Atomic(access, update(ty, qualifiers)?), results, sources))
        }
        "ld" | "ldu" | "st" => Some(Form { is_relaxed: true, ..transfer(name, access, qualifiers)? }),
        _ => None,
    }
}

fn transfer(name: &str, access: Access, qualifiers: &mut Qualifiers) -> Option<Form> {
    let count = qualifiers.one_of(&["v2", "v4"]).map_or(1, |word| if word == "v2" { 2 } else { 4 });
    let is_ordered = qualifiers.one_of(&["relaxed", if name == "st" { "release" } else { "acquire" }]).is_some();
    if is_ordered {
        qualifiers.one_of(SCOPES)?;
    }
    let is_polling = is_ordered || qualifiers.one_of(&["weak", "volatile"]) == Some("volatile");
    qualifiers.one_of(CACHE_HINTS);
    qualifiers.words.retain(|word| !word.starts_with("L1::") && !word.starts_with("L2::"));
    let purpose = match name {
        "st" => Purpose::Write,
        "ldu" => Purpose::ReadConstant,
        _ if access.space == StateSpace::Global && !is_polling && qualifiers.take("nc") => Purpose::ReadConstant,
        _ => Purpose::Read,
    };
    let (values, access) = (&[access.element; 4][..count as usize], Access { count, purpose, is_polling, ..access });
    Some(match purpose {
        Purpose::Write => Form::new(Action::Store(access), &[], values),
        _ => Form::new(Action::Load(access), values, &[]),
    })
}

fn update(ty: Scalar, qualifiers: &mut Qualifiers) -> Option<Update> {
    if ty.is_float() {
        let is_half = ty.float().bits() == 16;
        return (qualifiers.take("add") && (!is_half || qualifiers.take("noftz"))).then(|| add_floats(ty));
    }
    let is_bits = ty.kind == Kind::Bits;
    Some(match qualifiers.words.pop()? {
        "cas" if is_bits && ty.bits >= 16 => {
            Box::new(|[old, expected, new], _| if old == expected { new } else { old })
        }
        _ if ty.bits < 32 => return None,
        "exch" if is_bits => Box::new(|[_, new, _], _| new),
        "and" if is_bits => Box::new(|[old, operand, _], _| old & operand),
        "or" if is_bits => Box::new(|[old, operand, _], _| old | operand),
        "xor" if is_bits => Box::new(|[old, operand, _], _| old ^ operand),
        _ if is_bits => return None,
        "add" => Box::new(|[old, operand, _], _| old.wrapping_add(operand)),
        "min" => Box::new(move |[old, operand, _], _| ty.number(old).min(ty.number(operand)) as u64),
        "max" => Box::new(move |[old, operand, _], _| ty.number(old).max(ty.number(operand)) as u64),
        "inc" if ty == Scalar::U32 => Box::new(|[old, last, _], _| if old >= last { 0 } else { old + 1 }),
        "dec" if ty == Scalar::U32 => Box::new(|[old, last, _], _| old.wrapping_sub(1).min(last)),
        _ => return None,
    })
}

/// In global memory, `f32` is flushed.
fn add_floats(ty: Scalar) -> Update {
    Box::new(move |[old, operand, _], is_global| {
        let format = Format { flushes: is_global && ty.float().bits() == 32, ..Format::plain(ty.float()) };
        let sum = |shift: u32| format.write(format.read(old >> shift) + format.read(operand >> shift)) << shift;
        if ty.kind == Kind::HalfPair { sum(0) | sum(16) } else { sum(0) }
    })
}

pub fn untyped(name: &str, qualifiers: &mut Qualifiers) -> Option<Form> {
    match name {
        "membar" => qualifiers.one_of(&["cta", "gl", "sys"])?,
        "fence" => {
            qualifiers.one_of(&["sc", "acq_rel", "acquire", "release"]);
            qualifiers.one_of(SCOPES)?
        }
        _ => {
            let space = qualifiers.find(StateSpace::named)?;
            let is_within = move |[address, ..]: [u64; 4]| (window(address) == space).into();
            return Some(Form::pure(Scalar::PREDICATE, &[Scalar::U64], is_within));
        }
    };
    Some(Form::new(Action::Nothing, &[], &[]))
}
