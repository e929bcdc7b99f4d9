//! Operands: names, literals, aggregates of constants and constant expressions.

use wavesmith_ir::{Emit, Flags, Op, Type, float};

use super::Reader;
use super::instructions::{Opcode, float_condition, integer_condition};
use super::scanner::{Scanner, unescape};
use crate::error::{Error, Result};
use crate::lower::types::Member;
use crate::lower::{Operand, Parts, Shape, TypeId};

impl Reader<'_> {
    /// A type, then a value of it.
    pub(super) fn typed_operand(&mut self) -> Result<Operand> {
        let ty = self.value_type()?;
        self.operand(ty)
    }

    /// A comma, a type and a value.
    #[inline]
    pub(super) fn next_operand(&mut self) -> Result<Operand> {
        self.scanner.expect(b',')?;
        self.typed_operand()
    }

    #[inline(always)]
    pub(super) fn operand(&mut self, ty: TypeId) -> Result<Operand> {
        if self.scanner.peek() == b'%' && self.depth == 0 { self.local(ty) } else { self.constant(ty) }
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Result<Operand> {
        if let Some(scalar) = ty.scalar()
            && let Some(bits) = self.literal(scalar)?
        {
            return Ok(Operand::scalar(scalar, self.unit.lowering.constant(scalar, bits)));
        }
        self.other_constant(ty)
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: TypeId) -> Result<Operand> {
        let pos = self.scanner.pos();
        let value = if self.scanner.peek() == b'%' {
            return Err(self.scanner.expected("a constant"));
        } else if self.scanner.peek() == b'@' {
            self.global_address()?
        } else if self.scanner.eat_keyword(b"poison") || self.scanner.eat_keyword(b"undef") {
            self.unit.lowering.build(ty, Emit::undef)
        } else if self.scanner.eat_keyword(b"zeroinitializer") {
            self.unit.lowering.build(ty, |lowering, part| lowering.constant(part, 0))
        } else if let Some(opcode) = self.scanner.choice(Opcode::named) {
            self.nested(|this| this.constant_expression(opcode))?
        } else {
            self.nested(|this| this.composite_constant(ty))?
        };
        self.unit.lowering.check_size()?;
        if value.ty == ty { Ok(value) } else { Err(self.unit.lowering.mismatch(pos, value.ty, ty)) }
    }

    fn composite_constant(&mut self, ty: TypeId) -> Result<Operand> {
        if let Some(bytes) = self.byte_constant(ty)? {
            return Ok(self.unit.constant_from_bytes(ty, &bytes));
        }
        let mut parts = Parts::new();
        self.members(ty, |this, member| {
            this.operand(member.ty).map(|value| parts.extend(this.unit.lowering.parts(value)))
        })?;
        Ok(self.unit.lowering.assemble(ty, &parts))
    }

    /// The bits of a scalar, if a literal is next.
    #[inline]
    pub(super) fn literal(&mut self, ty: Type) -> Result<Option<u64>> {
        let scanner = &mut self.scanner;
        Ok(match scanner.peek() {
            b'0'..=b'9' | b'-' if ty.is_int() => Some(self.integer(ty)?),
            b'0'..=b'9' | b'-' | b'+' if ty.is_float() => Some(self.float(ty)?),
            b't' if ty == Type::I1 && scanner.eat_keyword(b"true") => Some(1),
            b'f' if ty == Type::I1 && scanner.eat_keyword(b"false") => Some(0),
            b'n' if ty.space().is_some() && scanner.eat_keyword(b"null") => Some(0),
            _ => None,
        })
    }

    /// The bytes, lowest first, of an integer of an odd width, of a `bfloat` or of a string, if one is next.
    pub(super) fn byte_constant(&mut self, ty: TypeId) -> Result<Option<Vec<u8>>> {
        let start = self.scanner;
        match self.unit.lowering.types[ty].shape {
            Shape::Odd { bits } if matches!(start.peek(), b'0'..=b'9' | b'-') => {
                let bytes = self.scanner.choice(|word| integer_bytes(word, bits as usize));
                bytes.map(Some).ok_or_else(|| start.expected(&format!("an integer of at most {bits} bits")))
            }
            Shape::BFloat if matches!(start.peek(), b'0'..=b'9' | b'-' | b'+') => {
                let bits = bfloat_literal(&mut self.scanner).ok_or_else(|| start.expected("an exact `bfloat`"))?;
                Ok(Some(bits.to_le_bytes().to_vec()))
            }
            Shape::Array { element, length } if element == TypeId::of(Type::I8) && self.scanner.eat_keyword(b"c") => {
                let bytes = unescape(self.scanner.string()?).into_owned();
                if bytes.len() as u64 != length {
                    return Err(Error::invalid(
                        start.pos(),
                        format!("this string has {} bytes, not {length}", bytes.len()),
                    ));
                }
                Ok(Some(bytes))
            }
            _ => Ok(None),
        }
    }

    /// Has `read` read the value of each member of a vector, array or struct constant.
    pub(super) fn members(&mut self, ty: TypeId, mut read: impl FnMut(&mut Self, Member) -> Result<()>) -> Result<()> {
        let (open, close): (&[u8], &[u8]) = match self.unit.lowering.types[ty].shape {
            Shape::Vector { .. } if self.scanner.eat_keyword(b"splat") => (b"(", b")"),
            Shape::Vector { .. } => (b"<", b">"),
            Shape::Array { .. } => (b"[", b"]"),
            Shape::Struct { packed: false, .. } => (b"{", b"}"),
            Shape::Struct { packed: true, .. } => (b"<{", b"}>"),
            Shape::Scalar | Shape::BFloat | Shape::Odd { .. } => (b"", b""),
        };
        if open.is_empty() || !open.iter().all(|&bracket| self.scanner.eat(bracket)) {
            return Err(self.scanner.expected(&format!("a value of type `{}`", self.unit.lowering.types.describe(ty))));
        }
        let (first, mut index) = (self.scanner, 0);
        while let Some(member) = self.unit.lowering.types.member(ty, index) {
            if open == b"(" {
                self.scanner = first;
            } else if index > 0 {
                self.scanner.expect(b',')?;
            }
            let pos = self.scanner.pos();
            let written = self.ty()?;
            if written != member.ty {
                return Err(self.unit.lowering.mismatch(pos, written, member.ty));
            }
            read(self, member)?;
            index += 1;
        }
        close.iter().try_for_each(|&bracket| self.scanner.expect(bracket))
    }

    /// The instruction's own syntax, with brackets after its flags and a type before every operand.
    pub(super) fn constant_expression(&mut self, opcode: Opcode) -> Result<Operand> {
        let flags = if opcode == Opcode::Address { self.address_flags() } else { self.wrap_flags() };
        self.scanner.eat_keyword(b"exact");
        let (at_condition, condition) = (self.scanner, self.scanner.word());
        let wrong_condition = || at_condition.expected("a comparison");
        if condition == b"inrange" {
            self.scanner.skip()?;
        }
        self.scanner.expect(b'(')?;
        let value = match opcode {
            Opcode::Address => self.address(flags),
            Opcode::Cast(cast) => self.cast(cast),
            Opcode::Select | Opcode::InsertLane | Opcode::Shuffle => self.ternary(opcode),
            Opcode::ExtractLane => self.extract_lane(),
            Opcode::ExtractMember | Opcode::InsertMember => self.member_instruction(opcode),
            Opcode::Float(Op::FNeg) => {
                self.typed_operand().and_then(|value| self.unit.lowering.float_op(Op::FNeg, Flags::empty(), [value]))
            }
            _ => {
                let (left, right, lowering) = (self.typed_operand()?, self.next_operand()?, &mut self.unit.lowering);
                match opcode {
                    Opcode::Integer(op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl)) => {
                        lowering.integer_binary(op, flags, left, right)
                    }
                    Opcode::Integer(op) => lowering.integer_binary(op, Flags::empty(), left, right),
                    Opcode::Float(op) => lowering.float_op(op, Flags::empty(), [left, right]),
                    Opcode::Remainder => lowering.remainder(left, right),
                    Opcode::CompareIntegers => lowering.compare_integers(
                        integer_condition(condition).ok_or_else(wrong_condition)?,
                        left,
                        right,
                    ),
                    Opcode::CompareFloats => {
                        let condition = float_condition(condition).ok_or_else(wrong_condition)?;
                        lowering.compare_floats(condition, Flags::empty(), left, right)
                    }
                    _ => Err(Error::unsupported(at_condition.pos(), "this constant expression")),
                }
            }
        }?;
        self.scanner.expect(b')').map(|()| value)
    }

    #[inline]
    fn integer(&mut self, ty: Type) -> Result<u64> {
        let start = self.scanner;
        match self.scanner.short_number() {
            Some(number) if number <= ty.mask() => Ok(number),
            _ => {
                self.scanner = start;
                Ok(self.long_integer(ty.bits())? as u64 & ty.mask())
            }
        }
    }

    /// A number that fits a width of up to 64 bits, as a signed or as an unsigned one.
    pub(super) fn long_integer(&mut self, bits: u32) -> Result<i128> {
        let fits = |number: &i128| matches!(number >> (bits - 1), -1..=1);
        let number = self.scanner.choice(|word| str::from_utf8(word).ok()?.parse().ok().filter(fits));
        number.ok_or_else(|| self.scanner.expected(&format!("an integer of at most {bits} bits")))
    }

    fn float(&mut self, ty: Type) -> Result<u64> {
        let describe =
            || format!("a number that `{}` holds exactly", self.unit.lowering.types.describe(TypeId::of(ty)));
        float_literal(&mut self.scanner, ty).ok_or_else(|| self.scanner.expected(&describe()))
    }
}

/// The bytes, lowest first, of a decimal number whose magnitude fits the width.
fn integer_bytes(word: &[u8], bits: usize) -> Option<Vec<u8>> {
    let (is_negative, digits) = word.strip_prefix(b"-").map_or((false, word), |digits| (true, digits));
    let mut bytes = vec![0_u8; bits / 8 + 1];
    let multiply_add = |bytes: &mut [u8], factor: i32, addend: i32| {
        bytes.iter_mut().fold(addend, |carry, byte| {
            let sum = factor * i32::from(*byte) + carry;
            *byte = sum as u8;
            sum >> 8
        })
    };
    for &digit in digits {
        if !digit.is_ascii_digit() || multiply_add(&mut bytes, 10, (digit - b'0').into()) != 0 {
            return None;
        }
    }
    let fits = !digits.is_empty() && bytes[bits / 8] >> (bits % 8) == 0;
    bytes.truncate(bits.div_ceil(8));
    if is_negative {
        multiply_add(&mut bytes, -1, 0);
    }
    fits.then_some(bytes)
}

/// Takes the bits of the number here, if `ty` holds it exactly.
pub fn float_literal(scanner: &mut Scanner, ty: Type) -> Option<u64> {
    let rest = scanner.rest();
    let length = rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)).count();
    let text = str::from_utf8(&rest[..length]).unwrap_or_default();
    let bits = match (text.strip_prefix("0xH"), text.strip_prefix("0x")) {
        (Some(digits), _) => u16::from_str_radix(digits, 16).ok().filter(|_| ty == Type::F16).map(u64::from),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok().and_then(|double| narrow(double, ty)),
        _ => text
            .parse::<f64>()
            .ok()
            .filter(|_| text.contains(['.', 'e']))
            .and_then(|double| narrow(double.to_bits(), ty)),
    };
    bits.inspect(|_| scanner.advance(length))
}

fn bfloat_literal(scanner: &mut Scanner) -> Option<u16> {
    if let Some(digits) = scanner.rest().strip_prefix(b"0xR") {
        return u16::from_str_radix(str::from_utf8(digits.get(..4)?).ok()?, 16).ok().inspect(|_| scanner.advance(7));
    }
    float_literal(scanner, Type::F32).filter(|bits| bits.trailing_zeros() >= 16).map(|bits| (bits >> 16) as u16)
}

/// Floats of every width are written as doubles. A NaN keeps the top of its payload.
fn narrow(double: u64, ty: Type) -> Option<u64> {
    let dropped_bits = match ty {
        Type::F16 => 42,
        Type::F32 => 29,
        _ => return Some(double),
    };
    let value = f64::from_bits(double);
    if value.is_nan() {
        let payload = (double << 12 >> 12) >> dropped_bits;
        let infinity = float::from_f64(ty, f64::INFINITY.copysign(value));
        return (double.trailing_zeros() >= dropped_bits).then_some(infinity | payload);
    }
    let bits = float::from_f64(ty, value);
    (float::to_f64(ty, bits) == value).then_some(bits)
}
