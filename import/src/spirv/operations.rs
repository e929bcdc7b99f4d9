//! The instructions that have a result, and what kind of operation each is.

use rspirv::spirv::{FPFastMathMode, FPRoundingMode, Op as Opcode};
use wavesmith_ir::{AtomicOp, Emit, Flags, FloatCond, IntCond, Op};
use wavesmith_libm_device::classes;

use super::Reader;
use super::groups::{self, Group};
use super::ids::{Id, Meaning};
use super::stream::{Instruction, name_of};
use crate::error::Result;
use crate::lower::{Lowering, Operand, TypeId};

/// Where a kind has several opcodes and no field, its method tells them apart.
#[derive(Clone, Copy)]
pub enum Operation {
    Integer(Op),
    Shift(Op),
    Float(Op),
    Compare(IntCond),
    CompareFloats(FloatCond),
    /// With the classes of `Op::FClass`.
    Classify(u16),
    Arithmetic,
    Bits,
    Convert {
        from_signed: bool,
        to_signed: bool,
    },
    Cast,
    Composite,
    Select,
    Identity,
    Undef,
    AccessChain,
    // The rest can't be in a constant.
    Phi,
    Load,
    ArrayLength,
    Atomic(AtomicOp),
    Group(Group),
    AsyncCopy,
    Call,
    Extended,
}

/// What an instruction's decorations and the execution modes ask of it.
#[derive(Clone, Copy)]
pub struct Manner {
    /// For floats.
    pub flags: Flags,
    /// For integers.
    pub wrapping: Flags,
    pub rounding: Option<FPRoundingMode>,
    pub saturates: bool,
}

impl Operation {
    #[inline]
    pub fn of(opcode: Opcode) -> Option<Self> {
        use Opcode::*;
        const LESS: FloatCond = FloatCond::LESS;
        const EQUAL: FloatCond = FloatCond::EQUAL;
        const GREATER: FloatCond = FloatCond::GREATER;
        let (ordered, unordered) = (Self::CompareFloats, |cond| Self::CompareFloats(cond | FloatCond::UNORDERED));
        let convert = |from_signed, to_signed| Self::Convert { from_signed, to_signed };
        Some(match opcode {
            IAdd => Self::Integer(Op::Add),
            ISub => Self::Integer(Op::Sub),
            IMul => Self::Integer(Op::Mul),
            UDiv => Self::Integer(Op::UDiv),
            SDiv => Self::Integer(Op::SDiv),
            UMod => Self::Integer(Op::URem),
            SRem => Self::Integer(Op::SRem),
            BitwiseAnd | LogicalAnd => Self::Integer(Op::And),
            BitwiseOr | LogicalOr => Self::Integer(Op::Or),
            BitwiseXor | LogicalNotEqual => Self::Integer(Op::Xor),
            ShiftLeftLogical => Self::Shift(Op::Shl),
            ShiftRightLogical => Self::Shift(Op::LShr),
            ShiftRightArithmetic => Self::Shift(Op::AShr),
            FAdd => Self::Float(Op::FAdd),
            FSub => Self::Float(Op::FSub),
            FMul => Self::Float(Op::FMul),
            FDiv => Self::Float(Op::FDiv),
            IEqual | LogicalEqual | PtrEqual => Self::Compare(IntCond::Eq),
            INotEqual | PtrNotEqual => Self::Compare(IntCond::Ne),
            ULessThan => Self::Compare(IntCond::ULt),
            ULessThanEqual => Self::Compare(IntCond::ULe),
            UGreaterThan => Self::Compare(IntCond::UGt),
            UGreaterThanEqual => Self::Compare(IntCond::UGe),
            SLessThan => Self::Compare(IntCond::SLt),
            SLessThanEqual => Self::Compare(IntCond::SLe),
            SGreaterThan => Self::Compare(IntCond::SGt),
            SGreaterThanEqual => Self::Compare(IntCond::SGe),
            FOrdEqual => ordered(EQUAL),
            FOrdNotEqual | LessOrGreater => ordered(LESS | GREATER),
            FOrdLessThan => ordered(LESS),
            FOrdLessThanEqual => ordered(LESS | EQUAL),
            FOrdGreaterThan => ordered(GREATER),
            FOrdGreaterThanEqual => ordered(GREATER | EQUAL),
            Ordered => ordered(LESS | EQUAL | GREATER),
            FUnordEqual => unordered(EQUAL),
            FUnordNotEqual => unordered(LESS | GREATER),
            FUnordLessThan => unordered(LESS),
            FUnordLessThanEqual => unordered(LESS | EQUAL),
            FUnordGreaterThan => unordered(GREATER),
            FUnordGreaterThanEqual => unordered(GREATER | EQUAL),
            Unordered => unordered(FloatCond::empty()),
            IsNan => Self::Classify(classes::NAN),
            IsInf => Self::Classify(classes::INFINITE),
            IsFinite => Self::Classify(classes::FINITE),
            IsNormal => Self::Classify(classes::NORMAL),
            SNegate | FNegate | SMod | FRem | FMod | FmaKHR | QuantizeToF16 | Dot | VectorTimesScalar
            | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | OuterProduct => {
                Self::Arithmetic
            }
            Not | LogicalNot | Any | All | SignBitSet | BitReverse | BitCount | BitFieldInsert | BitFieldSExtract
            | BitFieldUExtract | IAddCarry | ISubBorrow | UMulExtended | SMulExtended | SDot | UDot | SUDot
            | SDotAccSat | UDotAccSat | SUDotAccSat => Self::Bits,
            UConvert | FConvert | ConvertFToU | ConvertUToF => convert(false, false),
            SConvert | ConvertFToS | ConvertSToF => convert(true, true),
            SatConvertSToU => convert(true, false),
            SatConvertUToS => convert(false, true),
            Bitcast
            | ConvertPtrToU
            | ConvertUToPtr
            | PtrCastToGeneric
            | GenericCastToPtr
            | GenericCastToPtrExplicit
            | GenericPtrMemSemantics
            | PtrDiff
            | SizeOf => Self::Cast,
            CompositeConstruct
            | CompositeConstructReplicateEXT
            | CompositeExtract
            | CompositeInsert
            | VectorShuffle
            | VectorExtractDynamic
            | VectorInsertDynamic
            | Transpose
            | CopyLogical => Self::Composite,
            Select => Self::Select,
            CopyObject | ExpectKHR => Self::Identity,
            Undef => Self::Undef,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => Self::AccessChain,
            Phi => Self::Phi,
            Load => Self::Load,
            ArrayLength => Self::ArrayLength,
            AtomicLoad => Self::Atomic(AtomicOp::Load),
            AtomicExchange | AtomicFlagTestAndSet => Self::Atomic(AtomicOp::Swap),
            AtomicCompareExchange | AtomicCompareExchangeWeak => Self::Atomic(AtomicOp::CompareSwap),
            AtomicIAdd | AtomicIIncrement => Self::Atomic(AtomicOp::Add),
            AtomicISub | AtomicIDecrement => Self::Atomic(AtomicOp::Sub),
            AtomicSMin => Self::Atomic(AtomicOp::SMin),
            AtomicUMin => Self::Atomic(AtomicOp::UMin),
            AtomicSMax => Self::Atomic(AtomicOp::SMax),
            AtomicUMax => Self::Atomic(AtomicOp::UMax),
            AtomicAnd => Self::Atomic(AtomicOp::And),
            AtomicOr => Self::Atomic(AtomicOp::Or),
            AtomicXor => Self::Atomic(AtomicOp::Xor),
            AtomicFAddEXT => Self::Atomic(AtomicOp::FAdd),
            AtomicFMinEXT => Self::Atomic(AtomicOp::FMin),
            AtomicFMaxEXT => Self::Atomic(AtomicOp::FMax),
            GroupAsyncCopy => Self::AsyncCopy,
            FunctionCall => Self::Call,
            ExtInst | ExtInstWithForwardRefsKHR => Self::Extended,
            _ => Self::Group(groups::of(opcode)?),
        })
    }

    pub fn is_pure(self) -> bool {
        use Operation::*;
        !matches!(self, Phi | Load | ArrayLength | Atomic(_) | Group(_) | AsyncCopy | Call | Extended)
    }
}

impl Reader<'_> {
    /// `instruction` is past its result.
    #[inline]
    pub(super) fn operation(
        &mut self,
        operation: Operation,
        id: Id,
        type_id: Id,
        instruction: &mut Instruction,
    ) -> Result<Meaning> {
        let manner = self.manner(id, operation, instruction.opcode)?;
        let ty = match operation {
            Operation::Call | Operation::Extended => self.result_type(type_id)?,
            _ => self.value_type(type_id)?,
        };
        let value = match operation {
            Operation::Integer(op) | Operation::Shift(op) => {
                let [left, mut right] = self.operands(instruction)?;
                if right.ty != left.ty && matches!(operation, Operation::Shift(_)) {
                    right = self.resized(right, left.ty, false)?;
                }
                let can_wrap = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
                self.lowering.integer_binary(
                    op,
                    if can_wrap { manner.wrapping } else { Flags::empty() },
                    left,
                    right,
                )?
            }
            Operation::Float(op) => {
                let operands = self.operands::<2>(instruction)?;
                self.lowering.float_op(op, manner.flags, operands)?
            }
            Operation::Compare(cond) => {
                let [left, right] = self.operands(instruction)?;
                self.lowering.compare_integers(cond, left, right)?
            }
            Operation::CompareFloats(cond) => {
                let [left, right] = self.operands(instruction)?;
                self.lowering.compare_floats(cond, manner.flags, left, right)?
            }
            Operation::Classify(classes) => {
                let value = self.next(instruction)?;
                self.classify(value, classes)?
            }
            Operation::Select => {
                let [condition, if_true, if_false] = self.operands(instruction)?;
                self.lowering.choose(condition, if_true, if_false)?
            }
            Operation::Arithmetic => self.arithmetic(ty, manner.flags, instruction)?,
            Operation::Bits => self.bit_operation(ty, instruction)?,
            Operation::Convert { from_signed, to_signed } => {
                self.convert([from_signed, to_signed], ty, manner, instruction)?
            }
            Operation::Cast => self.cast(ty, instruction)?,
            Operation::Composite => self.composite(ty, instruction)?,
            Operation::Identity => {
                let source = instruction.word()?;
                if let pointer @ Meaning::Pointer(_) = self.meaning(source)? {
                    if let Some(&element) = self.body.buffer_of.get(&source) {
                        self.body.buffer_of.insert(id, element);
                    }
                    return Ok(pointer);
                }
                self.value(source)?
            }
            Operation::Undef => self.lowering.build(ty, Lowering::undef),
            Operation::AccessChain => return self.access_chain(id, type_id, instruction),
            Operation::Phi => self.phi(ty, instruction)?,
            Operation::Load => return self.load(type_id, ty, instruction),
            Operation::ArrayLength => self.array_length(ty, instruction)?,
            Operation::Atomic(op) => self.atomic(op, ty, instruction)?,
            Operation::Group(group) => self.group(group, instruction)?,
            Operation::AsyncCopy => self.async_copy(ty, instruction)?,
            Operation::Call => self.call(ty, manner.flags, instruction)?,
            Operation::Extended => self.extended(ty, manner.flags, instruction)?,
        };
        self.typed(value, ty, type_id)
    }

    /// An instruction of type `void` has an id, which means nothing.
    #[inline]
    fn typed(&self, value: Operand, ty: TypeId, type_id: Id) -> Result<Meaning> {
        self.lowering.check_type(value.ty, ty)?;
        Ok(if ty == TypeId::VOID { Meaning::Unread } else { Meaning::Value(value, type_id) })
    }

    #[inline]
    fn manner(&self, id: Id, operation: Operation, opcode: Opcode) -> Result<Manner> {
        // Both environments allow division and square roots the errors of `RELAXED`.
        let flags = if self.outline.forbids_contraction { Flags::RELAXED } else { Flags::RELAXED | Flags::CONTRACT };
        let plain = Manner { flags, wrapping: Flags::empty(), rounding: None, saturates: false };
        if self.ids.is_annotated(id) { self.decorated_manner(plain, id, operation, opcode) } else { Ok(plain) }
    }

    #[inline(never)]
    fn decorated_manner(&self, mut manner: Manner, id: Id, operation: Operation, opcode: Opcode) -> Result<Manner> {
        let decorations = self.decorations(id)?;
        (manner.rounding, manner.saturates) = (decorations.rounding, decorations.saturates);
        let is_changed = manner.saturates || manner.rounding.is_some_and(|mode| mode != FPRoundingMode::RTE);
        if is_changed && !matches!(operation, Operation::Convert { .. }) {
            return Err(self.unsupported(format!("`FPRoundingMode` or `SaturatedConversion` on `{}`", name_of(opcode))));
        }
        let allows = |mode| decorations.fast_math.is_some_and(|given| given.intersects(mode | FPFastMathMode::FAST));
        let is_strict = decorations.fast_math.is_some() && !allows(FPFastMathMode::ALLOW_CONTRACT);
        if is_strict || decorations.forbids_contraction {
            manner.flags.remove(Flags::CONTRACT);
        }
        manner.flags.set(Flags::NO_NAN, allows(FPFastMathMode::NOT_NAN));
        manner.flags.set(Flags::NO_SIGNED_ZERO, allows(FPFastMathMode::NSZ));
        manner.wrapping.set(Flags::NSW, decorations.no_signed_wrap);
        manner.wrapping.set(Flags::NUW, decorations.no_unsigned_wrap);
        Ok(manner)
    }
}
