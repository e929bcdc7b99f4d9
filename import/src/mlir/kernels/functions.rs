//! Functions, kernels and calls, in the convention of MLIR's lowering to LLVM.

use wavesmith_ir::{Argument, ArgumentKind, Function, Kernel, Linkage, Space, Type};

use super::values::INDEX;
use super::{Operands, Reader, is_kernel};
use crate::error::{Error, ErrorKind, Result};
use crate::lower::{Operand, ParameterAttributes, Parts, TypeId};
use crate::mlir::syntax::{self, Attribute, Operation, ValueId};

impl<'a> Reader<'a> {
    pub(super) fn function(&mut self, operation: &'a Operation<'a>, name: String, is_root: bool) -> Result<Function> {
        let (inputs, outputs) = self.document.signature(operation)?;
        self.lowering.pos = operation.pos;
        let result = self.bundle(outputs)?;
        let Some((region, entry)) = operation.regions.first().and_then(|it| Some((it, it.blocks.first()?))) else {
            let parameters = self.bundle(inputs)?;
            let [parameters, results] = [parameters, result].map(|ty| self.lowering.types.part_types(ty));
            return Ok(Function::declaration(&name, operation.pos, &parameters, &results));
        };
        let (parameters, attributions) =
            entry.arguments.split_at_checked(inputs.len()).ok_or_else(|| operation.invalid("lacks arguments"))?;
        self.lowering.begin_function(operation.pos, 4 * entry.operations.len());
        let mut kernel = is_kernel(operation).then(|| kernel(operation)).transpose()?;
        let mut values = Operands::new();
        for (&parameter, &stated) in parameters.iter().zip(inputs) {
            let ty = self.ty(stated)?;
            values.push(match &mut kernel {
                Some(kernel) => self.kernel_parameter(operation, parameter, &mut kernel.arguments)?,
                None => self.lowering.parameter(ty, ParameterAttributes::default())?,
            });
        }
        let shared = operation.optional("workgroup_attributions", Attribute::integer)?.unwrap_or(0);
        for (number, &attribution) in (0..).zip(attributions) {
            let align = match number < shared {
                true => stated_alignment(operation, "workgroup_attrib_attrs", number)?,
                false => stated_alignment(operation, "private_attrib_attrs", number - shared.max(0))?,
            };
            values.push(self.allocate(operation, attribution, number < shared, align)?);
        }
        self.bind(operation, &entry.arguments, &values)?;

        let results: Vec<_> = outputs.iter().map(|&ty| self.ty(ty)).collect::<Result<_>>()?;
        let exit = self.label(results);
        self.graph(operation, region, &exit)?;
        self.lowering.open(exit.block);
        let parts: Parts = exit.parameters.iter().flat_map(|&value| self.lowering.parts(value)).collect();
        let returned = self.lowering.assemble(result, &parts);
        self.lowering.ret(returned);
        if !std::mem::take(&mut self.keeps_memrefs) {
            self.lowering.allow_allocations_in_loops();
        }
        let linkage = if is_root && kernel.is_none() { Linkage::Public } else { Linkage::Internal };
        Ok(Function { name, kernel, linkage, ..self.lowering.finish_function(result)? })
    }

    /// A struct of these types.
    fn bundle(&mut self, types: &[syntax::TypeId]) -> Result<TypeId> {
        let fields: Vec<_> = types.iter().map(|&ty| self.ty(ty)).collect::<Result<_>>()?;
        let ty = self.lowering.types.structure(&fields, false, self.lowering.pos)?;
        self.lowering.types.check_value(ty, self.lowering.pos).map(|()| ty)
    }

    /// A memref is passed as the fields of its descriptor, or else as one pointer.
    fn kernel_parameter(&mut self, kernel: &Operation, id: ValueId, arguments: &mut Vec<Argument>) -> Result<Operand> {
        let ty = self.type_of(id)?;
        let name = self.document.cursor.at(self.document.values[id.index()].pos).token();
        let mut pass = |this: &mut Self, ty, field: &str| -> Result<Operand> {
            let (value, kind): (_, ArgumentKind) = match ty {
                TypeId::GENERIC => this.lowering.generic_kernel_parameter(None, ParameterAttributes::default())?,
                _ => this.lowering.kernel_parameter(ty, ParameterAttributes::default())?,
            };
            arguments.push(Argument { name: format!("{}{field}", name.trim_start_matches('%')), kind });
            Ok(value)
        };
        let syntax::Type::MemRef { shape, .. } = &self.document[self.document.ty(id)] else {
            return pass(self, ty, "");
        };
        let pointer =
            TypeId::of(self.lowering.types.part_types(ty).first().copied().unwrap_or(Type::Ptr(Space::Generic)));
        if self.has_bare_pointers {
            let start = pass(self, pointer, "")?;
            return self.whole_view(kernel, id, start);
        }
        let mut fields =
            vec![pass(self, pointer, ".allocated")?, pass(self, pointer, "")?, pass(self, INDEX, ".offset")?];
        for (list, axis) in ["size", "stride"].into_iter().flat_map(|list| (0..shape.len()).map(move |it| (list, it))) {
            fields.push(pass(self, INDEX, &format!(".{list}{axis}"))?);
        }
        let parts: Parts = fields.into_iter().map(|field| self.lowering.part(field, 0)).collect();
        self.lowering.construct(ty, &parts)
    }

    pub(super) fn call(&mut self, operation: &'a Operation<'a>) -> Result<Operands> {
        let name = self.name_in(operation, "callee")?;
        let undefined = || Error::new(operation.pos, ErrorKind::Undefined(format!("@{}", name.1)));
        let (id, callee) = self.reach_function(name).ok_or_else(undefined)?;
        let (inputs, outputs) = self.document.signature(callee)?;
        if !operation.operands.iter().map(|&operand| self.document.ty(operand)).eq(inputs.iter().copied()) {
            return Err(operation.invalid(&format!("has other types than `@{}` takes", name.1)));
        }
        let (arguments, result) = (self.all_values(&operation.operands)?, self.bundle(outputs)?);
        let results = self.lowering.call(id, arguments.into_iter(), result);
        (0..outputs.len() as u64).map(|index| self.lowering.extract_member(results, &[index])).collect()
    }
}

fn kernel(operation: &Operation) -> Result<Kernel> {
    let sizes = |attribute: &Attribute| -> Option<[u32; 3]> {
        attribute.integers()?.into_iter().map(|size| size.try_into().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let group_size =
        operation.optional("known_block_size", sizes)?.or(operation.optional("gpu.known_block_size", sizes)?);
    Ok(Kernel::new(Vec::new(), group_size))
}

/// Of one attribution in a list of them.
fn stated_alignment(function: &Operation, list: &str, number: i64) -> Result<Option<u32>> {
    let Some(Attribute::List(all)) = function.attribute(list) else { return Ok(None) };
    let Some(Attribute::Dictionary(entries)) = all.get(number as usize) else { return Ok(None) };
    let stated = entries.iter().find(|(name, _)| *name == "llvm.align");
    let refusal = || function.invalid("has an `llvm.align` that is not a power of two");
    stated.map(|(_, value)| super::memory::power_of_two(value).ok_or_else(refusal)).transpose()
}
