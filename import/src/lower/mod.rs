//! Builds scalar IR from typed source instructions, whatever format they were read from.
//!
//! Each method checks its operands' types, and blames `Lowering::pos` for what it refuses.

mod amdgcn;
mod arithmetic;
mod atomic;
mod bfloat;
mod composite;
mod control;
mod conversion;
mod denormals;
mod float;
mod initial;
mod integer;
mod intrinsic;
mod limbs;
mod long;
mod masked;
mod matrix;
mod memory;
pub mod nvvm;
mod opencl;
mod parameters;
mod reconverge;
mod subgroup;
mod swizzle;
mod transfer;
pub mod types;
mod wave;

use smallvec::SmallVec;
use wavesmith_ir::{Block, Builder, Emit, Function, Inst, Op, Pos, Space, Type, Value};

pub use amdgcn::{AmdOp, BufferOp};
pub use arithmetic::Cast;
pub use atomic::Update;
pub use conversion::Conversion;
pub use denormals::{DenormalMode, Denormals, flush_denormals};
pub use float::two_over_pi;
pub use intrinsic::{Argument, Intrinsic};
pub use opencl::OpenCl;
pub use parameters::ParameterAttributes;
pub use reconverge::keep_in_loops;
pub use subgroup::{Collective, Scan, class_of, workgroup_scratch};
pub use transfer::Transfer;
pub use types::{Shape, TypeId, Types};
pub use wave::WaveOp;

use crate::error::{Error, ErrorKind, Result};
use crate::limits;

pub type Parts = SmallVec<[Value; 16]>;

/// A source value.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub ty: TypeId,
    /// A scalar's value, or where the parts of any other start in `Lowering::parts`.
    place: u32,
}

impl Operand {
    pub const VOID: Self = Self { ty: TypeId::VOID, place: Value::NONE.0 };

    #[inline]
    pub fn scalar(ty: Type, value: Value) -> Self {
        Self { ty: TypeId::of(ty), place: value.0 }
    }
}

/// What an operation takes, alone or in vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Float,
    Pointer,
}

const FLOATING_CACHE_BITS: u32 = 8;

pub struct Lowering {
    pub types: Types,
    /// Of the source instruction.
    pub pos: Pos,
    /// Set by each operation whose meaning rests on the size of a wave.
    pub assumes_wave_size: bool,
    /// Whether oversized shifts and conversions saturate as in PTX, rather than giving open values.
    pub saturates_like_ptx: bool,
    function: Function,
    block: Block,
    parts: Vec<Value>,
    /// Recent constants and addresses, by hash. An entry is checked before use, so stale ones do no harm.
    floating: [Value; 1 << FLOATING_CACHE_BITS],
    flow: control::Flow,
    /// The size of the functions already finished.
    finished_values: usize,
    initialized_bytes: u64,
}

impl Default for Lowering {
    fn default() -> Self {
        Self {
            types: Types::default(),
            pos: Pos::default(),
            assumes_wave_size: false,
            saturates_like_ptx: false,
            function: Function::default(),
            block: Block::NONE,
            parts: Vec::new(),
            floating: [Value::NONE; _],
            flow: control::Flow::default(),
            finished_values: 0,
            initialized_bytes: 0,
        }
    }
}

impl Emit for Lowering {
    #[inline]
    fn function(&self) -> &Function {
        &self.function
    }

    #[inline]
    fn emit(&mut self, inst: Inst) -> Value {
        match inst.op {
            Op::Const(bits) => self.shared_value(inst, bits),
            Op::Global(global) => self.shared_value(inst, !u64::from(global.0)),
            Op::Undef => self.shared_value(inst, 1 << 40),
            _ => self.builder().emit(inst),
        }
    }
}

impl Lowering {
    /// Part `index` of a value. A scalar gives itself for every index.
    #[inline]
    pub fn part(&self, operand: Operand, index: usize) -> Value {
        if operand.ty.scalar().is_some() { Value(operand.place) } else { self.parts[operand.place as usize + index] }
    }

    #[inline]
    pub fn parts(&self, operand: Operand) -> impl Iterator<Item = Value> + '_ {
        (0..self.types[operand.ty].parts as usize).map(move |index| self.part(operand, index))
    }

    /// A value from all of its parts.
    #[inline]
    pub fn assemble(&mut self, ty: TypeId, parts: &[Value]) -> Operand {
        if ty.scalar().is_some() {
            return Operand { ty, place: parts.first().unwrap_or(&Value::NONE).0 };
        }
        let place = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
        Operand { ty, place }
    }

    /// A value whose parts `make` gives, from their types.
    #[inline]
    pub fn build(&mut self, ty: TypeId, mut make: impl FnMut(&mut Self, Type) -> Value) -> Operand {
        match ty.scalar() {
            Some(Type::Void) => Operand::VOID,
            Some(scalar) => Operand { ty, place: make(self, scalar).0 },
            None => {
                let parts: Parts = self.types.part_types(ty).into_iter().map(|part| make(self, part)).collect();
                self.assemble(ty, &parts)
            }
        }
    }

    /// The bits of a scalar constant.
    #[inline]
    pub fn constant_of(&self, operand: Operand) -> Option<u64> {
        operand.ty.scalar().and_then(|_| self.function.constant(Value(operand.place)))
    }

    #[inline]
    pub fn check_type(&self, found: TypeId, expected: TypeId) -> Result<()> {
        if found == expected { Ok(()) } else { Err(self.mismatch(self.pos, found, expected)) }
    }

    #[cold]
    pub fn mismatch(&self, pos: Pos, found: TypeId, expected: TypeId) -> Error {
        let [expected, found] = [expected, found].map(|ty| format!("`{}`", self.types.describe(ty)));
        Error::new(pos, ErrorKind::Expected { expected: format!("the type {expected}"), found })
    }

    /// Call after each source instruction.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        let lists = self.function.pool.len() + self.parts.len() + self.flow.incoming_count();
        let values = self.finished_values + self.function.insts.len() + lists;
        Error::check_limit(self.pos, values as u64, limits::MODULE_VALUES, "scalar values in one module")
    }

    #[inline]
    fn builder(&mut self) -> Builder<'_> {
        Builder { function: &mut self.function, block: self.block, pos: self.pos }
    }

    #[inline]
    fn shared_value(&mut self, inst: Inst, key: u64) -> Value {
        let hash = (key ^ u64::from(inst.ty.bits()) << 48).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let entry = &mut self.floating[(hash >> (64 - FLOATING_CACHE_BITS)) as usize];
        if !self.function.insts.get(entry.index()).is_some_and(|known| known.ty == inst.ty && known.op == inst.op) {
            *entry = self.function.add_value(inst, self.pos);
        }
        *entry
    }

    /// A value of type `ty`, each part of which comes from the same part of each operand.
    #[inline]
    pub fn map<const N: usize>(
        &mut self,
        ty: TypeId,
        operands: [Operand; N],
        mut make: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Operand {
        let mut index = 0;
        self.build(ty, |this, _| {
            let values = operands.map(|operand| this.part(operand, index));
            index += 1;
            make(this, values)
        })
    }

    /// The type of a scalar or of a vector's lanes, which must be of this class.
    #[inline]
    fn lane_type(&self, ty: TypeId, class: Class) -> Result<Type> {
        match (ty.scalar().or_else(|| self.types.element(ty).scalar()), class) {
            (Some(lane), Class::Integer) if lane.is_int() => Ok(lane),
            (Some(lane), Class::Float) if lane.is_float() => Ok(lane),
            (Some(lane @ Type::Ptr(_)), Class::Pointer) => Ok(lane),
            _ => Err(self.wrong_class(ty, class)),
        }
    }

    #[cold]
    fn wrong_class(&self, ty: TypeId, class: Class) -> Error {
        match (self.types[self.types.element(ty)].shape, class) {
            (Shape::Odd { bits }, Class::Integer) => self.unsupported(format!("this operation on `i{bits}`")),
            (Shape::BFloat, Class::Float) => self.unsupported("this operation on `bfloat`"),
            (_, Class::Integer) => self.expected("an integer", ty),
            (_, Class::Float) => self.expected("a float", ty),
            (_, Class::Pointer) => self.expected("a pointer", ty),
        }
    }

    #[inline]
    pub fn integer_value(&self, operand: Operand) -> Result<Value> {
        self.lane_type(operand.ty, Class::Integer)?;
        operand.ty.scalar().map(|_| Value(operand.place)).ok_or_else(|| self.expected("one integer", operand.ty))
    }

    #[inline]
    fn pointer_value(&self, operand: Operand) -> Result<(Value, Space)> {
        match operand.ty.scalar() {
            Some(Type::Ptr(space)) => Ok((Value(operand.place), space)),
            _ => Err(self.expected("a pointer", operand.ty)),
        }
    }

    #[cold]
    fn expected(&self, expected: &str, found: TypeId) -> Error {
        let found = format!("`{}`", self.types.describe(found));
        Error::new(self.pos, ErrorKind::Expected { expected: expected.to_owned(), found })
    }

    #[cold]
    fn unsupported(&self, what: impl Into<String>) -> Error {
        Error::unsupported(self.pos, what)
    }

    #[cold]
    fn invalid(&self, why: impl Into<String>) -> Error {
        Error::invalid(self.pos, why)
    }
}
