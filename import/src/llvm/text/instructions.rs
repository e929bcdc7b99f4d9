//! The opcodes, and the syntax of the instructions that only compute.

use smallvec::SmallVec;
use wavesmith_ir::{Flags, FloatCond, IntCond, Op};

use super::Reader;
use super::scanner::Scanner;
use crate::error::Result;
use crate::llvm::instructions::FAST;
use crate::llvm::metadata::Metadata;
use crate::lower::{Cast, Operand, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Integer(Op),
    Float(Op),
    Remainder,
    Cast(Cast),
    CompareIntegers,
    CompareFloats,
    Select,
    Freeze,
    Phi,
    ExtractLane,
    InsertLane,
    Shuffle,
    ExtractMember,
    InsertMember,
    Allocate,
    Address,
    Load,
    Store,
    ReadModifyWrite,
    CompareSwap,
    Fence,
    Call,
    /// A word before `call`.
    Tail,
    Branch,
    Switch,
    Return,
    Unreachable,
}

impl Opcode {
    /// Takes the opcode here. Those of unoptimised code are tried first, before the word's length is known.
    #[inline(always)]
    pub fn read(scanner: &mut Scanner) -> Option<Self> {
        let (opcode, length) = match scanner.window::<7>() {
            Some([b'l', b'o', b'a', b'd', b' ', ..]) => (Self::Load, 4),
            Some([b's', b't', b'o', b'r', b'e', b' ', ..]) => (Self::Store, 5),
            Some([b'b', b'r', b' ', ..]) => (Self::Branch, 2),
            Some([b'c', b'a', b'l', b'l', b' ', ..]) => (Self::Call, 4),
            Some(b"alloca ") => (Self::Allocate, 6),
            _ => return scanner.choice(Self::named),
        };
        scanner.advance(length);
        Some(opcode)
    }

    pub fn named(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"add" => Self::Integer(Op::Add),
            b"sub" => Self::Integer(Op::Sub),
            b"mul" => Self::Integer(Op::Mul),
            b"udiv" => Self::Integer(Op::UDiv),
            b"sdiv" => Self::Integer(Op::SDiv),
            b"urem" => Self::Integer(Op::URem),
            b"srem" => Self::Integer(Op::SRem),
            b"and" => Self::Integer(Op::And),
            b"or" => Self::Integer(Op::Or),
            b"xor" => Self::Integer(Op::Xor),
            b"shl" => Self::Integer(Op::Shl),
            b"lshr" => Self::Integer(Op::LShr),
            b"ashr" => Self::Integer(Op::AShr),
            b"fadd" => Self::Float(Op::FAdd),
            b"fsub" => Self::Float(Op::FSub),
            b"fmul" => Self::Float(Op::FMul),
            b"fdiv" => Self::Float(Op::FDiv),
            b"frem" => Self::Remainder,
            b"fneg" => Self::Float(Op::FNeg),
            b"trunc" => Self::Cast(Cast::Trunc),
            b"zext" => Self::Cast(Cast::ZExt),
            b"sext" => Self::Cast(Cast::SExt),
            b"fptrunc" => Self::Cast(Cast::FloatTrunc),
            b"fpext" => Self::Cast(Cast::FloatExt),
            b"uitofp" => Self::Cast(Cast::IntToFloat { signed: false }),
            b"sitofp" => Self::Cast(Cast::IntToFloat { signed: true }),
            b"fptoui" => Self::Cast(Cast::FloatToInt { signed: false, saturates: false }),
            b"fptosi" => Self::Cast(Cast::FloatToInt { signed: true, saturates: false }),
            b"ptrtoint" | b"ptrtoaddr" => Self::Cast(Cast::PointerToInt),
            b"inttoptr" => Self::Cast(Cast::IntToPointer),
            b"addrspacecast" => Self::Cast(Cast::AddressSpace),
            b"bitcast" => Self::Cast(Cast::Bits),
            b"icmp" => Self::CompareIntegers,
            b"fcmp" => Self::CompareFloats,
            b"select" => Self::Select,
            b"freeze" => Self::Freeze,
            b"phi" => Self::Phi,
            b"extractelement" => Self::ExtractLane,
            b"insertelement" => Self::InsertLane,
            b"shufflevector" => Self::Shuffle,
            b"extractvalue" => Self::ExtractMember,
            b"insertvalue" => Self::InsertMember,
            b"alloca" => Self::Allocate,
            b"getelementptr" => Self::Address,
            b"load" => Self::Load,
            b"store" => Self::Store,
            b"atomicrmw" => Self::ReadModifyWrite,
            b"cmpxchg" => Self::CompareSwap,
            b"fence" => Self::Fence,
            b"call" => Self::Call,
            b"tail" | b"musttail" | b"notail" => Self::Tail,
            b"br" => Self::Branch,
            b"switch" => Self::Switch,
            b"ret" => Self::Return,
            b"unreachable" => Self::Unreachable,
            _ => return None,
        })
    }
}

impl Reader<'_> {
    /// Reads all that follows the opcode. `result` is what the function returns.
    #[inline]
    pub(super) fn instruction(&mut self, opcode: Opcode, result: TypeId) -> Result<Operand> {
        let void = |()| Operand::VOID;
        let value = match opcode {
            // These need their trailer, and read it themselves.
            Opcode::Load => return self.load(),
            Opcode::Store => return self.store(),
            Opcode::Allocate => return self.allocate(),
            Opcode::ReadModifyWrite => return self.read_modify_write(),
            Opcode::CompareSwap => return self.compare_swap(),
            Opcode::Float(op) => return self.float_instruction(op),
            Opcode::Call => return self.call(),
            Opcode::Tail => return self.scanner.expect_keyword(b"call").and_then(|()| self.call()),
            Opcode::Branch => return self.branch().map(void),

            Opcode::Integer(op) => self.integer_instruction(op),
            Opcode::Remainder => {
                self.fast_math_flags();
                self.operand_pair().and_then(|[dividend, divisor]| self.unit.lowering.remainder(dividend, divisor))
            }
            Opcode::Cast(cast) => self.cast(cast),
            Opcode::CompareIntegers => self.compare_integers(),
            Opcode::CompareFloats => self.compare_floats(),
            Opcode::Select | Opcode::InsertLane | Opcode::Shuffle => self.ternary(opcode),
            Opcode::Freeze => self.typed_operand().map(|value| self.unit.lowering.freeze(value)),
            Opcode::Phi => self.phi(),
            Opcode::ExtractLane => self.extract_lane(),
            Opcode::ExtractMember | Opcode::InsertMember => self.member_instruction(opcode),
            Opcode::Address => {
                let flags = self.address_flags();
                self.address(flags)
            }
            Opcode::Fence => self.fence().map(void),
            Opcode::Switch => self.switch().map(void),
            Opcode::Return => self.ret(result).map(void),
            Opcode::Unreachable => {
                self.unit.lowering.terminate(wavesmith_ir::Terminator::Unreachable);
                Ok(Operand::VOID)
            }
        }?;
        if self.scanner.peek() == b',' {
            self.trailer()?;
        }
        Ok(value)
    }

    #[inline]
    pub(super) fn wrap_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while self.scanner.peek() == b'n' {
            if self.scanner.eat_keyword(b"nsw") {
                flags |= Flags::NSW;
            } else if self.scanner.eat_keyword(b"nuw") {
                flags |= Flags::NUW;
            } else {
                break;
            }
        }
        flags
    }

    #[inline]
    pub(super) fn fast_math_flags(&mut self) -> Flags {
        let meaning = |word: &[u8]| match word {
            b"fast" => Some(FAST),
            b"nnan" => Some(Flags::NO_NAN),
            b"nsz" => Some(Flags::NO_SIGNED_ZERO),
            b"contract" => Some(Flags::CONTRACT),
            b"afn" => Some(Flags::APPROX),
            b"ninf" | b"arcp" | b"reassoc" => Some(Flags::empty()),
            _ => None,
        };
        let may_be_flag = |text: &[u8]| matches!(text, [b'n' | b'c' | b'a' | b'r', ..] | [b'f', b'a', ..]);
        std::iter::from_fn(|| may_be_flag(self.scanner.rest()).then(|| self.scanner.choice(meaning))?).collect()
    }

    pub(super) fn cast(&mut self, cast: Cast) -> Result<Operand> {
        match cast {
            Cast::Trunc => _ = self.wrap_flags(),
            Cast::ZExt | Cast::IntToFloat { signed: false } => _ = self.scanner.eat_keyword(b"nneg"),
            Cast::FloatTrunc | Cast::FloatExt => _ = self.fast_math_flags(),
            _ => {}
        }
        let value = self.typed_operand()?;
        self.scanner.expect_keyword(b"to")?;
        let (at_type, ty) = (self.scanner.pos(), self.value_type()?);
        let widened = if cast == Cast::IntToPointer { self.widened_space(at_type) } else { None };
        match self.depth {
            0 => self.unit.cast(cast, value, ty, widened),
            _ => self.unit.cast_constant(cast, value, ty, widened),
        }
    }

    /// A type, and two values of it.
    #[inline]
    fn operand_pair(&mut self) -> Result<[Operand; 2]> {
        let left = self.typed_operand()?;
        self.scanner.expect(b',')?;
        Ok([left, self.operand(left.ty)?])
    }

    fn integer_instruction(&mut self, op: Op) -> Result<Operand> {
        let mut flags = Flags::empty();
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => flags = self.wrap_flags(),
            Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => _ = self.scanner.eat_keyword(b"exact"),
            Op::Or => _ = self.scanner.eat_keyword(b"disjoint"),
            _ => {}
        }
        let [left, right] = self.operand_pair()?;
        self.unit.lowering.integer_binary(op, flags, left, right)
    }

    fn float_instruction(&mut self, op: Op) -> Result<Operand> {
        let flags = self.fast_math_flags();
        if op == Op::FNeg {
            let value = self.typed_operand()?;
            self.trailer()?;
            return self.unit.lowering.float_op(op, flags, [value]);
        }
        let (operands, trailer) = (self.operand_pair()?, self.trailer()?);
        let flags = flags | self.nodes().accuracy(trailer.attachments)?.flags(op);
        self.unit.lowering.float_op(op, flags, operands)
    }

    fn compare_integers(&mut self) -> Result<Operand> {
        self.scanner.eat_keyword(b"samesign");
        let cond = self.scanner.choice(integer_condition).ok_or_else(|| self.scanner.expected("a comparison"))?;
        let [left, right] = self.operand_pair()?;
        self.unit.lowering.compare_integers(cond, left, right)
    }

    fn compare_floats(&mut self) -> Result<Operand> {
        let flags = self.fast_math_flags();
        let cond = self.scanner.choice(float_condition).ok_or_else(|| self.scanner.expected("a comparison"))?;
        let [left, right] = self.operand_pair()?;
        self.unit.lowering.compare_floats(cond, flags, left, right)
    }

    pub(super) fn ternary(&mut self, opcode: Opcode) -> Result<Operand> {
        self.fast_math_flags();
        let (first, second, third) = (self.typed_operand()?, self.next_operand()?, self.next_operand()?);
        match opcode {
            Opcode::Select => self.unit.lowering.choose(first, second, third),
            Opcode::InsertLane => self.unit.lowering.insert_lane(first, second, third),
            _ => self.unit.lowering.shuffle(first, second, third),
        }
    }

    pub(super) fn extract_lane(&mut self) -> Result<Operand> {
        let (vector, index) = (self.typed_operand()?, self.next_operand()?);
        self.unit.lowering.extract_lane(vector, index)
    }

    pub(super) fn member_instruction(&mut self, opcode: Opcode) -> Result<Operand> {
        let aggregate = self.typed_operand()?;
        let inserted = if opcode == Opcode::InsertMember { Some(self.next_operand()?) } else { None };
        let mut path = SmallVec::<[u64; 4]>::new();
        while path.is_empty() || self.has_next_operand() {
            self.scanner.expect(b',')?;
            path.push(self.scanner.number()?);
        }
        match inserted {
            Some(value) => self.unit.lowering.insert_member(aggregate, value, &path),
            None => self.unit.lowering.extract_member(aggregate, &path),
        }
    }

    fn phi(&mut self) -> Result<Operand> {
        self.fast_math_flags();
        let ty = self.value_type()?;
        let phi = self.unit.lowering.phi(ty)?;
        while self.scanner.eat(b'[') {
            let mark = self.unit.lowering.mark();
            let value = self.operand(ty)?;
            self.scanner.expect(b',')?;
            let from = self.block()?;
            self.scanner.expect(b']')?;
            self.unit.lowering.add_incoming(phi, from, value, mark)?;
            if !(self.has_next_operand() && self.scanner.eat(b',')) {
                break;
            }
        }
        Ok(phi)
    }
}

pub fn integer_condition(word: &[u8]) -> Option<IntCond> {
    Some(match word {
        b"eq" => IntCond::Eq,
        b"ne" => IntCond::Ne,
        b"ult" => IntCond::ULt,
        b"ule" => IntCond::ULe,
        b"ugt" => IntCond::UGt,
        b"uge" => IntCond::UGe,
        b"slt" => IntCond::SLt,
        b"sle" => IntCond::SLe,
        b"sgt" => IntCond::SGt,
        b"sge" => IntCond::SGe,
        _ => return None,
    })
}

pub fn float_condition(word: &[u8]) -> Option<FloatCond> {
    let (unordered, relation) = match word {
        b"false" => return Some(FloatCond::empty()),
        b"true" => return Some(FloatCond::all()),
        b"ord" => return Some(FloatCond::UNORDERED.negated()),
        b"uno" => return Some(FloatCond::UNORDERED),
        [b'o', relation @ ..] => (FloatCond::empty(), relation),
        [b'u', relation @ ..] => (FloatCond::UNORDERED, relation),
        _ => return None,
    };
    let ordered = match relation {
        b"eq" => FloatCond::EQUAL,
        b"ne" => FloatCond::LESS | FloatCond::GREATER,
        b"lt" => FloatCond::LESS,
        b"le" => FloatCond::LESS | FloatCond::EQUAL,
        b"gt" => FloatCond::GREATER,
        b"ge" => FloatCond::GREATER | FloatCond::EQUAL,
        _ => return None,
    };
    Some(ordered | unordered)
}
