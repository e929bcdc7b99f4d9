//! Vector comparisons.

use super::{Alu, Operation};
use crate::amd::lane::{Float, Half, Integer};

pub fn operation(condition: &str, ty: &str) -> Option<Operation> {
    match ty {
        "u16" => integers::<u16>(condition),
        "i16" => integers::<i16>(condition),
        "u32" => integers::<u32>(condition),
        "i32" => integers::<i32>(condition),
        "u64" => integers::<u64>(condition),
        "i64" => integers::<i64>(condition),
        "f16" => floats::<Half>(condition),
        "f32" => floats::<f32>(condition),
        "f64" => floats::<f64>(condition),
        _ => None,
    }
}

fn integers<T: Integer>(condition: &str) -> Option<Operation> {
    fn test<T: Integer>(alu: &mut Alu, holds: impl Fn(&T, &T) -> bool) {
        let (first, second) = (alu.read(0), alu.read(1));
        alu.write_flags(|lane| holds(&first[lane], &second[lane]));
    }
    Some(match condition {
        "f" => |alu| alu.flags = 0,
        "t" => |alu| alu.flags = u64::MAX,
        "lt" => |alu| test(alu, T::lt),
        "eq" => |alu| test(alu, T::eq),
        "le" => |alu| test(alu, T::le),
        "gt" => |alu| test(alu, T::gt),
        "ne" => |alu| test(alu, T::ne),
        "ge" => |alu| test(alu, T::ge),
        _ => return None,
    })
}

fn floats<F: Float>(condition: &str) -> Option<Operation> {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    fn test<F: Float>(alu: &mut Alu, outcomes: u8) {
        let (first, second) = (alu.read::<F>(0), alu.read::<F>(1));
        alu.write_flags(|lane| {
            let order = first[lane].wide().partial_cmp(&second[lane].wide());
            outcomes >> order.map_or(3, |order| order as i8 + 1) & 1 != 0
        });
    }
    Some(match condition {
        "f" => |alu| alu.flags = 0,
        "tru" => |alu| alu.flags = u64::MAX,
        "lt" => |alu| test::<F>(alu, LESS),
        "eq" => |alu| test::<F>(alu, EQUAL),
        "le" => |alu| test::<F>(alu, LESS | EQUAL),
        "gt" => |alu| test::<F>(alu, GREATER),
        "lg" => |alu| test::<F>(alu, LESS | GREATER),
        "ge" => |alu| test::<F>(alu, GREATER | EQUAL),
        "o" => |alu| test::<F>(alu, LESS | EQUAL | GREATER),
        "u" => |alu| test::<F>(alu, !(LESS | EQUAL | GREATER)),
        "nge" => |alu| test::<F>(alu, !(GREATER | EQUAL)),
        "nlg" => |alu| test::<F>(alu, !(LESS | GREATER)),
        "ngt" => |alu| test::<F>(alu, !GREATER),
        "nle" => |alu| test::<F>(alu, !(LESS | EQUAL)),
        "neq" => |alu| test::<F>(alu, !EQUAL),
        "nlt" => |alu| test::<F>(alu, !LESS),
        "class" => |alu| {
            let (values, classes) = (alu.read_unflushed::<F>(0), alu.read::<u32>(1));
            alu.write_flags(|lane| classes[lane] >> class(values[lane]) & 1 != 0);
        },
        _ => return None,
    })
}

/// Signalling NaN, quiet NaN, and then the eight classes from minus infinity to infinity.
fn class<F: Float>(value: F) -> u32 {
    let magnitude = match value.bits() & !F::SIGN {
        _ if value.nan() => return (!value.signals()).into(),
        0 => 0,
        bits if bits & F::EXPONENT == 0 => 1,
        bits if bits < F::EXPONENT => 2,
        _ => 3,
    };
    if value.negative() { 5 - magnitude } else { 6 + magnitude }
}
