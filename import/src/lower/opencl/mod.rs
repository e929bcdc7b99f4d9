//! OpenCL C's built-in functions, for mangled names in LLVM IR and for SPIR-V's `OpenCL.std` alike.

mod atomic;
mod float;
mod geometric;
mod group;
mod integer;
mod mangling;
mod memory;
mod names;
mod relational;
mod work_item;

use wavesmith_ir::{Direction, Flags, GlobalId, Type, Value};

use self::atomic::Synchronization;
use self::float::FloatFn;
use self::geometric::Geometric;
use self::group::GroupFn;
use self::integer::IntegerFn;
use self::memory::MemoryFn;
use self::relational::Relational;
pub(super) use self::work_item::WorkItem;
use super::{Class, Conversion, Lowering, Operand, TypeId};
use crate::error::{Error, Result};

/// A built-in function, with what its overload says beyond the types of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenCl {
    function: Function,
    /// Of the first argument's integers.
    signed: bool,
    direction: Option<Direction>,
    /// What an asynchronous copy moves: this many of a type, side by side.
    element: (TypeId, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Function {
    WorkItem(WorkItem),
    Float(FloatFn, Flags),
    Integer(IntegerFn),
    /// Overloaded for both kinds of number.
    Either(FloatFn, IntegerFn),
    Geometric(Geometric, Flags),
    Relational(Relational),
    Convert {
        to_signed: bool,
        saturates: bool,
    },
    Memory(MemoryFn),
    Synchronization(Synchronization),
    SubGroup(GroupFn),
    Workgroup(GroupFn, Option<GlobalId>),
    Image,
}

impl OpenCl {
    /// For a store of halves.
    pub fn rounded(self, direction: Option<Direction>) -> Self {
        Self { direction, ..self }
    }

    /// For an asynchronous copy.
    pub fn of_elements(self, element: TypeId) -> Self {
        Self { element: (element, 1), ..self }
    }
}

impl Lowering {
    /// `result` is the type that the call claims to have, and `flags` are its floating-point permissions.
    pub fn opencl(&mut self, builtin: OpenCl, arguments: &[Operand], result: TypeId, flags: Flags) -> Result<Operand> {
        let OpenCl { function, signed, direction, .. } = builtin;
        let value = match (function, arguments) {
            (Function::WorkItem(question), _) => self.work_item_call(question, arguments, result),
            (Function::Float(function, own), _) => self.float_builtin(function, arguments, result, flags | own),
            (Function::Either(function, _), _) if self.types[result].part.is_float() => {
                self.float_builtin(function, arguments, result, flags)
            }
            (Function::Integer(function) | Function::Either(_, function), _) => {
                self.integer_builtin(function, signed, arguments, result)
            }
            (Function::Geometric(function, own), _) => self.geometric(function, arguments, own),
            (Function::Relational(function), _) => self.relational(function, arguments, result),
            (Function::Convert { to_signed, saturates }, &[value]) => {
                self.convert_number(Conversion { from_signed: signed, to_signed, saturates, direction }, value, result)
            }
            (Function::Convert { .. }, _) => Err(self.no_such_overload()),
            (Function::Memory(function), _) => self.memory_builtin(function, builtin, arguments, result),
            (Function::Synchronization(function), _) => self.synchronization(function, arguments, result),
            (Function::Workgroup(_, None), _) => Err(self.unsupported("importing a workgroup function by name")),
            (Function::Workgroup(function, scratch), _) => self.group_builtin(function, scratch, arguments, result),
            (Function::SubGroup(function), _) => self.group_builtin(function, None, arguments, result),
            (Function::Image, _) => Err(self.unsupported("an operation on an image or a sampler")),
        }?;
        self.check_type(result, value.ty)?;
        Ok(value)
    }

    /// Checks that an operand has a lane of this type for each lane of `like`, or one for them all.
    fn check_lanes(&mut self, operand: Operand, like: TypeId, lane: Type) -> Result<()> {
        if operand.ty == TypeId::of(lane) {
            return Ok(());
        }
        let expected = self.types.shaped_like(like, lane, self.pos)?;
        self.check_type(operand.ty, expected)
    }

    /// Each lane of the result from that lane of each operand, all of one type. A scalar serves for every lane.
    fn lanewise<const N: usize>(
        &mut self,
        class: Class,
        arguments: &[Operand],
        result: TypeId,
        make: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Operand> {
        let operands: [Operand; N] = self.exactly(arguments)?;
        let lane = self.number_lane(result, class)?;
        operands.iter().try_for_each(|&operand| self.check_lanes(operand, result, lane))?;
        Ok(self.map(result, operands, make))
    }

    /// As `lane_type`, but no built-in function computes on booleans.
    fn number_lane(&self, ty: TypeId, class: Class) -> Result<Type> {
        match self.lane_type(ty, class)? {
            Type::I1 => Err(self.expected("an integer of 8 bits or more", ty)),
            lane => Ok(lane),
        }
    }

    fn exactly<const N: usize>(&self, arguments: &[Operand]) -> Result<[Operand; N]> {
        arguments.try_into().map_err(|_| self.no_such_overload())
    }

    #[cold]
    fn no_such_overload(&self) -> Error {
        self.invalid("wrong number of arguments for this built-in function")
    }
}
