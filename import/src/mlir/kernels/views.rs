//! What a memref says of its memory, and the operations that make one memref from another.

use wavesmith_ir::{Emit, Flags, IntCond, Op, Type, Value};

use super::values::{first_result, index_operand, wrong_operands};
use super::{Operands, Reader, one};
use crate::error::{Error, Result};
use crate::lower::{Operand, Parts, TypeId};
use crate::mlir::syntax::{self, Attribute, DYNAMIC, Extent, Layout, Operation, ValueId};

/// The offset and the strides count elements.
#[derive(Clone)]
pub struct View {
    pub allocated: Operand,
    pub start: Operand,
    pub element: TypeId,
    pub offset: Value,
    pub sizes: Vec<Value>,
    pub strides: Vec<Value>,
}

/// What a memref's type fixes.
pub struct Known<'a> {
    pub element: syntax::TypeId,
    pub offset: Extent,
    pub sizes: &'a [Extent],
    pub strides: Vec<Extent>,
}

impl Known<'_> {
    /// How many elements it spans, if the type fixes everything.
    pub fn span(&self) -> Option<u64> {
        let reach =
            |(size, stride): (&Extent, &Extent)| u64::try_from(((*size)? - 1).max(0).checked_mul((*stride)?)?).ok();
        let first = u64::try_from(self.offset?).ok()?;
        let span =
            self.sizes.iter().zip(&self.strides).try_fold(first + 1, |span, axis| span.checked_add(reach(axis)?));
        span.map(|span| if self.sizes.contains(&Some(0)) { 0 } else { span })
    }
}

impl<'a> Reader<'a> {
    pub(super) fn known(&self, operation: &Operation, ty: syntax::TypeId) -> Result<Known<'a>> {
        let refusal = || operation.invalid(&format!("needs a strided memref, not `{}`", self.document.types.text(ty)));
        let &syntax::Type::MemRef { shape: ref sizes, element, ref layout, .. } = &self.document[ty] else {
            return Err(refusal());
        };
        let (offset, strides) = match layout {
            Layout::Identity => {
                let mut strides = vec![Some(1_i64); sizes.len()];
                for axis in (1..sizes.len()).rev() {
                    strides[axis - 1] =
                        strides[axis].zip(sizes[axis]).and_then(|(inner, size)| inner.checked_mul(size));
                }
                (Some(0), strides)
            }
            Layout::Strided { strides, offset } if strides.len() == sizes.len() => (*offset, strides.clone()),
            _ => return Err(refusal()),
        };
        Ok(Known { element, offset, sizes, strides })
    }

    /// What the type fixes is constant, whatever the descriptor holds.
    pub(super) fn view(&mut self, operation: &Operation, id: ValueId) -> Result<View> {
        let (known, descriptor) = (self.known(operation, self.document.ty(id))?, self.value(id)?);
        let parts: Parts = self.lowering.parts(descriptor).collect();
        let [allocated, start] =
            [parts[0], parts[1]].map(|pointer| Operand::scalar(self.lowering.ty(pointer), pointer));
        let element = self.ty(known.element)?;
        let fixed = [known.offset].into_iter().chain(known.sizes.iter().copied()).chain(known.strides);
        let field = |(fixed, &held): (Extent, _)| fixed.map_or(held, |number| self.lowering.int(Type::I64, number));
        let fields: Vec<Value> = fixed.zip(&parts[2..]).map(field).collect();
        let (sizes, strides) = fields[1..].split_at(known.sizes.len());
        Ok(View { allocated, start, element, offset: fields[0], sizes: sizes.to_vec(), strides: strides.to_vec() })
    }

    fn descriptor(&mut self, operation: &Operation, id: ValueId, view: View) -> Result<Operand> {
        let (rank, ty) = (self.known(operation, self.document.ty(id))?.sizes.len(), self.type_of(id)?);
        if view.sizes.len() != rank || view.strides.len() != rank {
            return Err(operation.invalid("does not fit the rank of its result"));
        }
        let space = self.lowering.types.part_types(ty)[0];
        let mut parts = Parts::new();
        for pointer in [view.allocated, view.start] {
            let is_cast = pointer.ty != TypeId::of(space);
            let between = self
                .lowering
                .pointer_as(pointer, if is_cast { Type::Ptr(wavesmith_ir::Space::Generic) } else { space });
            let pointer = self.lowering.pointer_as(between, space);
            parts.push(self.lowering.part(pointer, 0));
        }
        parts.extend([view.offset].into_iter().chain(view.sizes).chain(view.strides));
        self.lowering.construct(ty, &parts)
    }

    /// The memref `id` over the memory at `start`. Its type must fix everything else.
    pub(super) fn whole_view(&mut self, operation: &Operation, id: ValueId, start: Operand) -> Result<Operand> {
        let known = self.known(operation, self.document.ty(id))?;
        known.span().ok_or_else(|| self.needs_fixed_shape(operation, self.document.ty(id)))?;
        let mut fixed = |extents: &[Extent]| -> Vec<_> {
            extents.iter().map(|extent| self.lowering.int(Type::I64, extent.unwrap_or(0))).collect()
        };
        let (offset, sizes, strides) = (fixed(&[known.offset])[0], fixed(known.sizes), fixed(&known.strides));
        let view = View { allocated: start, start, element: self.ty(known.element)?, offset, sizes, strides };
        self.descriptor(operation, id, view)
    }

    pub(super) fn needs_fixed_shape(&self, operation: &Operation, ty: syntax::TypeId) -> Error {
        let ty = self.document.types.text(ty);
        Error::unsupported(operation.pos, format!("`{ty}`, where a memref's type must fix its shape and layout,"))
    }

    /// The offset of the element at these indices.
    pub(super) fn offset_of(&mut self, operation: &Operation, view: &View, indices: &[Value]) -> Result<Value> {
        if indices.len() != view.strides.len() {
            return Err(operation.invalid("needs one index for each dimension"));
        }
        Ok(indices.iter().zip(&view.strides).fold(view.offset, |sum, (&index, &stride)| {
            let term = self.lowering.apply(Op::Mul, &[index, stride]);
            self.lowering.apply(Op::Add, &[sum, term])
        }))
    }

    pub(super) fn advance(&mut self, start: Operand, element: TypeId, count: Value) -> Result<Operand> {
        let mut address = self.lowering.begin_address(start, element, Flags::empty())?;
        self.lowering.index_address(&mut address, index_operand(count))?;
        Ok(self.lowering.finish_address(address))
    }

    /// The strides of an array in C order, whose last is `innermost`.
    fn dense_strides(&mut self, sizes: &[Value], innermost: Value) -> Vec<Value> {
        let mut strides = vec![innermost; sizes.len()];
        for axis in (1..sizes.len()).rev() {
            strides[axis - 1] = self.lowering.apply(Op::Mul, &[strides[axis], sizes[axis]]);
        }
        strides
    }

    /// The operations that only look at a descriptor.
    pub(super) fn reshape(&mut self, operation: &Operation, name: &str) -> Result<Operands> {
        let (&source, rest) = operation.operands.split_first().ok_or_else(|| operation.unsupported())?;
        let mut view = self.view(operation, source)?;
        match (name, rest) {
            ("assume_alignment", []) if operation.results.is_empty() => return Ok(Operands::new()),
            ("cast" | "memory_space_cast" | "assume_alignment", []) => {}
            ("rank", []) => return Ok(one(index_operand(self.lowering.int(Type::I64, view.sizes.len() as i64)))),
            ("dim", &[axis]) => return self.dimension(&view, axis).map(one),
            ("extract_aligned_pointer_as_index", []) => {
                return self.lowering.cast(crate::lower::Cast::PointerToInt, view.start, super::values::INDEX).map(one);
            }
            ("extract_strided_metadata", []) => {
                let numbers = [view.offset].into_iter().chain(view.sizes.drain(..)).chain(view.strides.drain(..));
                let numbers: Vec<_> = numbers.map(index_operand).collect();
                view.offset = self.lowering.int(Type::I64, 0);
                let base = self.descriptor(operation, first_result(operation)?, view)?;
                return Ok([base].into_iter().chain(numbers).collect());
            }
            ("subview" | "reinterpret_cast", _) => self.slice(operation, &mut view)?,
            ("view", &[shift, ref sizes @ ..]) => self.retype(operation, &mut view, shift, sizes)?,
            ("collapse_shape" | "expand_shape", _) => self.regroup(operation, &mut view)?,
            ("transpose", []) => {
                for list in [&mut view.sizes, &mut view.strides] {
                    let inputs: Vec<_> = list.drain(..).map(index_operand).collect();
                    let permuted = self.apply_map(operation, "permutation", &inputs)?;
                    list.extend(permuted.into_iter().map(|value| self.lowering.part(value, 0)));
                }
            }
            _ => return Err(operation.unsupported()),
        }
        self.descriptor(operation, first_result(operation)?, view).map(one)
    }

    fn dimension(&mut self, view: &View, axis: ValueId) -> Result<Operand> {
        let (axis, mut size) = (self.index(axis)?, self.lowering.undef(Type::I64));
        for (number, &candidate) in view.sizes.iter().enumerate() {
            let number = self.lowering.int(Type::I64, number as i64);
            let is_this = self.lowering.icmp(IntCond::Eq, axis, number);
            size = self.lowering.select(is_this, candidate, size);
        }
        Ok(index_operand(size))
    }

    fn slice(&mut self, operation: &Operation, view: &mut View) -> Result<()> {
        let mut operands = operation.operands[1..].iter();
        let mut list = |name| self.mixed_indices(operation, name, &mut operands);
        let (offsets, sizes, steps) = (list("static_offsets")?, list("static_sizes")?, list("static_strides")?);
        if operation.name == "memref.reinterpret_cast" {
            let [offset] = offsets[..] else { return Err(wrong_operands(operation)) };
            (view.offset, view.sizes, view.strides) = (offset, sizes, steps);
            return Ok(());
        }
        view.offset = self.offset_of(operation, view, &offsets)?;
        let kept = self.kept_dimensions(operation)?;
        let strides = std::mem::take(&mut view.strides);
        view.sizes.clear();
        for (((size, is_kept), step), stride) in sizes.into_iter().zip(kept).zip(steps).zip(strides) {
            if is_kept {
                view.sizes.push(size);
                view.strides.push(self.lowering.apply(Op::Mul, &[stride, step]));
            }
        }
        Ok(())
    }

    /// A subview may lack dimensions of size one. Among several in a row, its type's strides tell which.
    fn kept_dimensions(&self, operation: &Operation) -> Result<Vec<bool>> {
        let source = self.known(operation, self.document.ty(operation.operands[0]))?;
        let result = self.known(operation, self.document.ty(first_result(operation)?))?;
        let sizes = operation.required("static_sizes", Attribute::integers)?;
        let steps = operation.required("static_strides", Attribute::integers)?;
        let stride = |axis: usize| {
            let step = *steps.get(axis).filter(|&&step| step != DYNAMIC)?;
            (*source.strides.get(axis)?)?.checked_mul(step)
        };
        let mut wanted = result.sizes.iter().zip(&result.strides).peekable();
        let is_kept = |(axis, &size): (usize, &i64)| {
            let units = sizes[axis..].iter().take(source.sizes.len()).take_while(|&&size| size == 1).count();
            let wanted_units = wanted.clone().take_while(|(size, _)| **size == Some(1)).count();
            let fits = |&(_, &wanted): &(_, &Extent)| {
                size != 1 || wanted_units > 0 && (wanted_units >= units || wanted == stride(axis))
            };
            wanted.next_if(fits).is_some() || size != 1
        };
        Ok(sizes.iter().take(source.sizes.len()).enumerate().map(is_kept).collect())
    }

    /// Sees bytes as a dense array of another type.
    fn retype(&mut self, operation: &Operation, view: &mut View, shift: ValueId, sizes: &[ValueId]) -> Result<()> {
        let shift = self.offset_of(operation, view, &[self.index(shift)?])?;
        view.start = self.advance(view.start, view.element, shift)?;
        let mut given = sizes.iter();
        let fixed = self.known(operation, self.document.ty(first_result(operation)?))?.sizes;
        let size = |extent: &Extent| match extent {
            Some(number) => Ok(self.lowering.int(Type::I64, *number)),
            None => self.index(*given.next().ok_or_else(|| wrong_operands(operation))?),
        };
        view.sizes = fixed.iter().map(size).collect::<Result<_>>()?;
        let [zero, unit] = [0, 1].map(|number| self.lowering.int(Type::I64, number));
        (view.offset, view.strides) = (zero, self.dense_strides(&view.sizes, unit));
        Ok(())
    }

    /// Joins each group of adjacent dimensions, or splits each dimension into a group.
    fn regroup(&mut self, operation: &Operation, view: &mut View) -> Result<()> {
        let lengths = operation.required("reassociation", |attribute| match attribute {
            Attribute::List(groups) => groups.iter().map(|it| Some(it.integers()?.len())).collect::<Option<Vec<_>>>(),
            _ => None,
        })?;
        let (sizes, strides) = (std::mem::take(&mut view.sizes), std::mem::take(&mut view.strides));
        let (unit, misfit) = (self.lowering.int(Type::I64, 1), || operation.invalid("has groups that do not fit"));
        if operation.name == "memref.expand_shape" {
            view.sizes = self.mixed_indices(operation, "static_output_shape", &mut operation.operands[1..].iter())?;
            let mut rest = &view.sizes[..];
            for (length, stride) in lengths.into_iter().zip(strides) {
                view.strides.extend(self.dense_strides(rest.split_off(..length).ok_or_else(misfit)?, stride));
            }
            view.strides.extend(rest.iter().map(|_| unit));
            return Ok(());
        }
        let mut axes = sizes.into_iter().zip(strides);
        for length in lengths {
            let (mut size, mut stride) = (unit, unit);
            for _ in 0..length {
                // The stride of a dimension of size one may be anything.
                let (inner_size, inner_stride) = axes.next().ok_or_else(misfit)?;
                let is_single = self.lowering.icmp(IntCond::Eq, inner_size, unit);
                stride = self.lowering.select(is_single, stride, inner_stride);
                size = self.lowering.apply(Op::Mul, &[size, inner_size]);
            }
            view.sizes.push(size);
            view.strides.push(stride);
        }
        Ok(())
    }
}
