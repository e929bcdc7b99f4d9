//! Turns a StableHLO module into a program on arrays. Only the functions that the entry reaches are read.

mod attributes;
mod operations;

use rustc_hash::FxHashMap;
use wavesmith_ir::Pos;
use wavesmith_tensor::program::{self, Arrays, Computation, ComputationId, Instruction};
use wavesmith_tensor::{Dims, Element, Program, Shape};

use super::syntax::{Attribute, Document, Operation, Region, Type, TypeId, ValueId};
use crate::error::{Error, ErrorKind, Result};
use crate::{limits, xla};
pub use operations::is_known;

/// The entry is `@main`, or else the only public function.
pub fn read(document: &Document) -> Result<Program> {
    let mut reader = Reader {
        document,
        program: Program::default(),
        values: vec![None; document.values.len()],
        functions: FxHashMap::default(),
        queue: Vec::new(),
        arrays: 0,
    };
    let mut public = Vec::new();
    for function in document.module_body().iter().filter(|operation| operation.name == "func.func") {
        let name = function.required("sym_name", Attribute::string)?;
        if reader.functions.insert(name, (function, None)).is_some() {
            return Err(Error::new(function.pos, ErrorKind::Redefined(format!("@{name}"))));
        }
        if function.optional("sym_visibility", Attribute::string)? != Some("private") {
            public.push(name);
        }
    }
    reader.program.entry = reader.function(if let [only] = public[..] { only } else { "main" }, Pos(0))?;
    while let Some((id, function)) = reader.queue.pop() {
        reader.program.computations[id] = reader.computation(function, function.regions.first())?;
    }
    Ok(reader.program)
}

struct Reader<'d, 'a> {
    document: &'d Document<'a>,
    program: Program,
    /// By `ValueId`, once it is defined.
    values: Vec<Option<Arrays>>,
    functions: FxHashMap<&'a str, (&'d Operation<'a>, Option<ComputationId>)>,
    /// The functions that have an id but are not yet read.
    queue: Vec<(ComputationId, &'d Operation<'a>)>,
    arrays: u64,
}

impl<'d, 'a> Reader<'d, 'a> {
    fn function(&mut self, name: &str, pos: Pos) -> Result<ComputationId> {
        let undefined = || Error::new(pos, ErrorKind::Undefined(format!("@{name}")));
        let (function, id) = self.functions.get_mut(name).ok_or_else(undefined)?;
        Ok(*id.get_or_insert_with(|| {
            self.queue.push((self.program.computations.len(), function));
            self.program.computations.push(Computation::default());
            self.program.computations.len() - 1
        }))
    }

    fn add(&mut self, computation: Computation) -> ComputationId {
        self.program.computations.push(computation);
        self.program.computations.len() - 1
    }

    fn region(&mut self, owner: &Operation<'a>, index: usize) -> Result<ComputationId> {
        self.computation(owner, owner.regions.get(index)).map(|computation| self.add(computation))
    }

    fn computation(&mut self, owner: &Operation<'a>, region: Option<&Region<'a>>) -> Result<Computation> {
        let malformed = || owner.invalid("needs a body of one block, which ends in a return");
        let Some([block]) = region.map(|region| &region.blocks[..]) else { return Err(malformed()) };
        let (end, body) =
            block.operations.split_last().filter(|(end, _)| end.short_name() == "return").ok_or_else(malformed)?;
        let parameters = self.define(&block.arguments)?;
        let instructions = body.iter().map(|operation| self.instruction(operation)).collect::<Result<_>>()?;
        Ok(Computation { pos: owner.pos, parameters, instructions, results: self.operands(end)? })
    }

    fn instruction(&mut self, source: &Operation<'a>) -> Result<Instruction> {
        let mut operands = self.operands(source)?;
        let operation = if source.short_name() == "get_tuple_element" {
            operands = self.tuple_element(source, &operands)?;
            program::Operation::Identity
        } else {
            self.operation(source, &operands)?
        };
        Ok(Instruction { pos: source.pos, operation, operands, results: self.define(&source.results)? })
    }

    fn operands(&mut self, user: &Operation) -> Result<Arrays> {
        let mut arrays = Arrays::new();
        for operand in &user.operands {
            let known = self.values[operand.index()]
                .as_ref()
                .ok_or_else(|| user.invalid("uses a value before its definition"))?;
            xla::count_arrays(&mut self.arrays, known.len(), user.pos)?;
            arrays.extend_from_slice(known);
        }
        Ok(arrays)
    }

    fn tuple_element(&mut self, source: &Operation<'a>, tuple: &[program::ArrayId]) -> Result<Arrays> {
        let (document, index) = (self.document, self.number::<usize>(source, "index")?);
        let parts = match source.operands.first().map(|&operand| &document[document.ty(operand)]) {
            Some(Type::Tuple(parts)) if index < parts.len() => parts,
            _ => return Err(source.invalid("takes a tuple that has such an element")),
        };
        let (mut shapes, mut start) = (Vec::new(), 0);
        for &part in &parts[..=index] {
            start = shapes.len();
            self.add_shapes(part, source.pos, 0, &mut shapes)?;
        }
        Ok(tuple[start..shapes.len()].into())
    }

    fn define(&mut self, values: &[ValueId]) -> Result<Arrays> {
        let (mut all, mut shapes) = (Arrays::new(), Vec::new());
        for &value in values {
            self.add_shapes(self.document.ty(value), self.document.values[value.index()].pos, 0, &mut shapes)?;
            let arrays: Arrays = shapes.drain(..).map(|shape| self.program.add_array(shape)).collect();
            all.extend_from_slice(&arrays);
            self.values[value.index()] = Some(arrays);
        }
        Ok(all)
    }

    fn add_shapes(&mut self, ty: TypeId, pos: Pos, depth: u64, shapes: &mut Vec<Shape>) -> Result<()> {
        Error::check_limit(pos, depth, limits::NESTING, "levels of tuples within tuples")?;
        xla::count_arrays(&mut self.arrays, 1, pos)?;
        match &self.document[ty] {
            Type::Tuple(parts) => parts.iter().try_for_each(|&part| self.add_shapes(part, pos, depth + 1, shapes)),
            _ => self.shape(ty, pos).map(|shape| shapes.push(shape)),
        }
    }

    fn shape(&self, ty: TypeId, pos: Pos) -> Result<Shape> {
        let unsupported = |ty| Error::unsupported(pos, format!("the type `{}`", self.document.types.text(ty)));
        let Type::Tensor { shape, element } = &self.document[ty] else { return Err(unsupported(ty)) };
        let known = match self.document[*element] {
            Type::Integer(1) => Some(Element::Pred),
            Type::Integer(bits) | Type::Signed(bits) => Element::integer(bits, true),
            Type::Unsigned(bits) => Element::integer(bits, false),
            Type::F16 => Some(Element::F16),
            Type::BF16 => Some(Element::BF16),
            Type::F32 => Some(Element::F32),
            Type::F64 => Some(Element::F64),
            _ => None,
        };
        let dims = shape
            .iter()
            .copied()
            .collect::<Option<Dims>>()
            .ok_or_else(|| Error::unsupported(pos, "a dynamic shape"))?;
        xla::checked(Shape { element: known.ok_or_else(|| unsupported(*element))?, dims }, pos)
    }
}
