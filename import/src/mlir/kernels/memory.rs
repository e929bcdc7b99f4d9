//! The memory behind memrefs: allocations, globals, loads, stores and atomics.

use smallvec::smallvec;
use wavesmith_ir::{
    Atomic, AtomicOp, Emit, Flags, Global, GlobalId, GlobalKind, Inst, IntCond, Op, Ordering, Scope, Space, Type, Value,
};

use super::values::{INDEX, first_result, index_operand, wrong_operands};
use super::views::View;
use super::{Operands, Reader, arithmetic, case, is_public, one, unsupported_case};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::lower::{Operand, TypeId, types::check_size};
use crate::mlir::syntax::{self, Attribute, Operation, ValueId};

/// In the order of MLIR 22, whose generic form has only the number.
const ATOMIC_KINDS: [&str; 16] = [
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
    "mulf", "muli", "ori", "xori",
];

const NATIVE_UPDATES: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, And, Or, Xor, UMin, UMax, SMin, SMax, FAdd, FMin, FMax]
};

/// Of every allocation, unless it asks for more. No access needs more.
pub const ALIGN: u32 = 16;

const fn atomic(op: AtomicOp) -> Atomic {
    Atomic { op, ordering: Ordering::AcqRel, scope: Scope::System }
}

fn alignment(operation: &Operation) -> Result<Option<u32>> {
    operation.optional("alignment", power_of_two)
}

pub(super) fn power_of_two(attribute: &Attribute) -> Option<u32> {
    u32::try_from(attribute.integer()?).ok().filter(|it| it.is_power_of_two())
}

impl<'a> Reader<'a> {
    pub(super) fn memory(&mut self, operation: &'a Operation<'a>, name: &str) -> Result<Operands> {
        match name {
            "load" | "store" => self.access(operation),
            "alloca" => self.allocate(operation, first_result(operation)?, false, None).map(one),
            "alloca_scope" => self.inline(operation, 0, &[]),
            "get_global" => self.global(operation).map(one),
            "atomic_rmw" => self.update(operation).map(one),
            "generic_atomic_rmw" => {
                let (pointer, ty) = self.element_pointer(operation, &operation.operands)?;
                self.update_in_loop(pointer, ty, |this, old| this.only_result(operation, &[old])).map(one)
            }
            "copy" => {
                let [source, target] = operation.operands[..] else { return Err(wrong_operands(operation)) };
                let views = [self.view(operation, source)?, self.view(operation, target)?];
                self.copy(operation, &views, &[]).map(|()| Operands::new())
            }
            _ => self.reshape(operation, name),
        }
    }

    /// From a memref and its indices. Also gives the element's type.
    fn element_pointer(&mut self, operation: &Operation, operands: &[ValueId]) -> Result<(Operand, TypeId)> {
        let (&memref, indices) = operands.split_first().ok_or_else(|| wrong_operands(operation))?;
        let indices: Vec<_> = indices.iter().map(|&index| self.index(index)).collect::<Result<_>>()?;
        let view = self.view(operation, memref)?;
        Ok((self.pointer_at(operation, &view, &indices)?, view.element))
    }

    fn pointer_at(&mut self, operation: &Operation, view: &View, indices: &[Value]) -> Result<Operand> {
        let offset = self.offset_of(operation, view, indices)?;
        self.advance(view.start, view.element, offset)
    }

    /// A load or a store, of an element or of a vector of them.
    pub(super) fn access(&mut self, operation: &Operation) -> Result<Operands> {
        let stored = operation.operands.first().filter(|_| operation.name.ends_with("store")).copied();
        let (pointer, element) =
            self.element_pointer(operation, &operation.operands[usize::from(stored.is_some())..])?;
        let ty = self.type_of(stored.map_or_else(|| first_result(operation), Ok)?)?;
        let types = &self.lowering.types;
        if ty != element && (operation.dialect() != "vector" || types.element(ty) != element) {
            return Err(self.lowering.mismatch(operation.pos, ty, element));
        }
        // A vector packs its lanes' bits, and a memref pads each element.
        if ty != element && types.bits(element) != 8 * types[element].size {
            let access = format!("`{}` of `{}` elements", operation.name, types.describe(element));
            return Err(Error::unsupported(operation.pos, access));
        }
        let align = alignment(operation)?.or(self.usual_alignment(element));
        match stored {
            Some(value) => {
                self.keep(&[value]);
                self.lowering.store(self.value(value)?, pointer, align, Flags::empty()).map(|()| smallvec![])
            }
            None => self.lowering.load(ty, pointer, align, Flags::empty()).map(one),
        }
    }

    fn usual_alignment(&self, element: TypeId) -> Option<u32> {
        Some(self.lowering.types[element].align.min(ALIGN))
    }

    /// One loop for each dimension that `outer` has no index for.
    fn copy(&mut self, operation: &Operation, views: &[View; 2], outer: &[Value]) -> Result<()> {
        let Some(&size) = views[0].sizes.get(outer.len()) else {
            self.lowering.check_type(views[1].element, views[0].element)?;
            let (from, to) =
                (self.pointer_at(operation, &views[0], outer)?, self.pointer_at(operation, &views[1], outer)?);
            let align = self.usual_alignment(views[0].element);
            let value = self.lowering.load(views[0].element, from, align, Flags::empty())?;
            return self.lowering.store(value, to, align, Flags::empty());
        };
        let (zero, unit) = (self.integer(INDEX, 0)?, self.integer(INDEX, 1)?);
        let test =
            |this: &mut Self, at: &[Operand]| this.lowering.compare_integers(IntCond::ULt, at[0], index_operand(size));
        let step = |this: &mut Self, at: &[Operand]| {
            this.copy(operation, views, &[outer, &[this.lowering.part(at[0], 0)]].concat())?;
            this.combine(Op::Add, at[0], unit).map(one)
        };
        self.repeat(operation, &[zero], test, step).map(drop)
    }

    /// The size and alignment of the memory behind a memref, and its address space.
    fn footprint(&mut self, operation: &Operation, ty: syntax::TypeId) -> Result<(u32, u32, Space)> {
        let (known, descriptor) = (self.known(operation, ty)?, self.ty(ty)?);
        let (count, element) =
            (known.span().ok_or_else(|| self.needs_fixed_shape(operation, ty))?, self.ty(known.element)?);
        let size = check_size(count.saturating_mul(self.lowering.types[element].size.into()), operation.pos)?;
        let align = alignment(operation)?.unwrap_or(0).max(ALIGN);
        Ok((size, align, self.lowering.types.part_types(descriptor)[0].space().unwrap_or(Space::Generic)))
    }

    /// For `memref.alloca`, and for the memory that a `gpu.func` lists after its arguments.
    pub(super) fn allocate(
        &mut self,
        operation: &Operation,
        id: ValueId,
        is_shared: bool,
        least_align: Option<u32>,
    ) -> Result<Operand> {
        let (size, align, space) = self.footprint(operation, self.document.ty(id))?;
        let align = align.max(least_align.unwrap_or(0));
        let start = match (space, is_shared) {
            (Space::Shared, _) | (Space::Generic, true) => {
                let name = format!("workgroup.{}", self.module.globals.len());
                let id = self.add_global(Global::new(name, operation.pos, Space::Shared, size, align, Vec::new()));
                self.address_of(id)
            }
            (Space::Private, true) => return Err(operation.invalid("lists private memory as the workgroup's")),
            (Space::Private | Space::Generic, false) => {
                let count = self.integer(INDEX, size.into())?;
                self.lowering.allocate(TypeId::of(Type::I8), Some(count), Some(align))?
            }
            _ => return Err(Error::unsupported(operation.pos, "an allocation in device memory")),
        };
        self.whole_view(operation, id, start)
    }

    pub(super) fn add_global(&mut self, global: Global) -> GlobalId {
        self.module.globals.push(global);
        GlobalId::new(self.module.globals.len() - 1)
    }

    pub(super) fn address_of(&mut self, id: GlobalId) -> Operand {
        let ty = Type::Ptr(self.module.globals[id.index()].space);
        Operand::scalar(ty, self.lowering.emit(Inst::new(Op::Global(id), ty, &[])))
    }

    fn global(&mut self, operation: &'a Operation<'a>) -> Result<Operand> {
        let (name, result) = (self.name_in(operation, "name")?, first_result(operation)?);
        let symbol = self.symbols.get(&name).filter(|symbol| symbol.operation.name == "memref.global").copied();
        let mut symbol =
            symbol.ok_or_else(|| Error::new(operation.pos, ErrorKind::Undefined(format!("@{}", name.1))))?;
        if symbol.operation.required("type", Attribute::ty)? != self.document.ty(result) {
            return Err(operation.invalid(&format!("has another type than `@{}`", name.1)));
        }
        let id = match symbol.index {
            Some(index) => GlobalId::new(index),
            None => self.define_global(symbol.operation, name.0, self.document.ty(result))?,
        };
        symbol.index = Some(id.index());
        self.symbols.insert(name, symbol);
        let start = self.address_of(id);
        self.whole_view(operation, result, start)
    }

    fn define_global(&mut self, operation: &Operation, scope: usize, ty: syntax::TypeId) -> Result<GlobalId> {
        let (size, align, space) = self.footprint(operation, ty)?;
        let is_constant = operation.attribute("constant").is_some();
        let space = match space {
            Space::Generic if is_constant => Space::Constant,
            Space::Generic => Space::Global,
            Space::Private => return Err(Error::unsupported(operation.pos, "a global in private memory")),
            space => space,
        };
        let init = match (operation.attribute("initial_value"), space) {
            (Some(Attribute::Unit), _) | (None, Space::Shared) => Vec::new(),
            (None, _) => return Err(Error::unsupported(operation.pos, "a global that is defined elsewhere")),
            (_, Space::Shared) => {
                return Err(Error::unsupported(operation.pos, "an initial value in workgroup memory"));
            }
            (Some(value), _) => {
                self.initialized_bytes += u64::from(size);
                let total = self.initialized_bytes;
                Error::check_limit(operation.pos, total, limits::INITIALIZED_BYTES, "bytes of initial values")?;
                let element = self.ty(self.known(operation, ty)?.element)?;
                self.bytes(operation, value, element, (size / self.lowering.types[element].size) as usize)?
            }
        };
        let is_shared_with_host = is_public(operation) && !is_constant && space != Space::Shared;
        let kind = if is_shared_with_host { GlobalKind::Public } else { GlobalKind::Internal };
        let name = self.unique_name(scope, operation)?;
        Ok(self.add_global(Global { kind, ..Global::new(name, operation.pos, space, size, align, init) }))
    }

    fn update(&mut self, operation: &Operation) -> Result<Operand> {
        let (&value, place) = operation.operands.split_first().ok_or_else(|| wrong_operands(operation))?;
        let ((pointer, ty), value) = (self.element_pointer(operation, place)?, self.value(value)?);
        let kind = case(operation, "kind", &ATOMIC_KINDS)?;
        let op = match arithmetic::integer_op(kind).or(arithmetic::float_op(kind)) {
            None if kind == "assign" => AtomicOp::Swap,
            None => return Err(unsupported_case(operation, kind)),
            Some(op) => match NATIVE_UPDATES.into_iter().find(|update| update.arithmetic() == Some(op)) {
                Some(update) => update,
                None => return self.update_in_loop(pointer, ty, |this, old| this.combine(op, old, value)),
            },
        };
        self.lowering.atomic(atomic(op), ty, pointer, &[value], None, Flags::empty())
    }

    /// Swaps in what `change` makes of the old value, until no other thread has come between. Gives that old value.
    fn update_in_loop(
        &mut self,
        pointer: Operand,
        ty: TypeId,
        change: impl FnOnce(&mut Self, Operand) -> Result<Operand>,
    ) -> Result<Operand> {
        let retry = self.lowering.begin_retry(atomic(AtomicOp::CompareSwap), ty, pointer, None, Flags::empty())?;
        let new = change(self, retry.old)?;
        self.lowering.finish_retry(retry, new)
    }

    /// What an operation's region makes of these arguments.
    pub(super) fn only_result(&mut self, operation: &'a Operation<'a>, arguments: &[Operand]) -> Result<Operand> {
        match self.inline(operation, 0, arguments)?[..] {
            [result] => Ok(result),
            _ => Err(operation.invalid("needs a region that yields one value")),
        }
    }
}
