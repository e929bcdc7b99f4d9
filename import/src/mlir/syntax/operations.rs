//! Operations, their generic form, and the regions and blocks that hold them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::Pos;

use super::{Argument, Binding, Block, Operation, Parser, Region, TypeList, Values};
use crate::error::Result;
use crate::mlir::dialects;

/// The labels of the innermost region.
#[derive(Default)]
pub(super) struct Labels<'a> {
    blocks: FxHashMap<&'a str, usize>,
    /// What `successors` index until the region ends.
    uses: Vec<(&'a str, Pos)>,
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self) -> Result<Operation<'a>> {
        let names = self.result_names()?;
        let mut operation = Operation { pos: self.cursor.pos(), ..Operation::default() };
        let types = if self.cursor.peek() == b'"' {
            operation.name = self.cursor.string()?;
            self.generic_form(&mut operation)?
        } else {
            operation.name = dialects::full_name(self.cursor.word("an operation")?);
            dialects::custom_form(self, &mut operation)?
        };
        self.location()?;
        let named: u64 = names.iter().map(|&(_, count)| u64::from(count)).sum();
        if !names.is_empty() && named != types.len() as u64 {
            return Err(operation.invalid(&format!("has {} results, but {named} are named", types.len())));
        }
        let mut keys = names.iter().flat_map(|&(binding, count)| (0..count).map(move |index| (binding, index)));
        for ty in types {
            operation.results.push(match keys.next() {
                Some((binding, index)) => self.define(binding, index, ty)?,
                None => self.new_value(ty, operation.pos),
            });
        }
        Ok(operation)
    }

    /// `%a, %b:2 =`
    fn result_names(&mut self) -> Result<SmallVec<[(Binding<'a>, u32); 2]>> {
        let mut names = SmallVec::new();
        while if names.is_empty() { self.at_value() } else { self.cursor.next_item("=", false)? } {
            names.push((self.binding()?, if self.cursor.eat(":") { self.count()? } else { 1 }));
        }
        Ok(names)
    }

    fn generic_form(&mut self, operation: &mut Operation<'a>) -> Result<TypeList> {
        operation.operands = self.list("(", ")", Self::operand)?;
        if self.cursor.peek() == b'[' {
            operation.successors = self.list("[", "]", Self::successor)?;
        }
        if self.cursor.eat("<") {
            operation.attributes = self.dictionary()?;
            self.cursor.expect(">")?;
        }
        if self.cursor.peek() == b'(' {
            operation.regions = self.list("(", ")", |parser| parser.region(&[]))?;
        }
        self.attributes_and_signature(operation)
    }

    /// `{attributes} : (operand types) -> result types`, as many operations end. Gives the result types.
    pub fn attributes_and_signature(&mut self, operation: &mut Operation<'a>) -> Result<TypeList> {
        self.attributes(operation)?;
        self.cursor.expect(":")?;
        let (inputs, results) = self.signature()?;
        self.check_types(operation.pos, &operation.operands, &inputs)?;
        Ok(results)
    }

    /// `%a, %b : i32, f32`, or nothing. `pos` is the operation's.
    pub fn typed_operands(&mut self, pos: Pos) -> Result<Values> {
        let operands = self.operands()?;
        if !operands.is_empty() {
            self.cursor.expect(":")?;
            let types = self.type_list()?;
            self.check_types(pos, &operands, &types)?;
        }
        Ok(operands)
    }

    /// `^label`. Push the result on `Operation::successors`, where it later becomes the block's index.
    pub fn successor(&mut self) -> Result<usize> {
        let label = self.label()?;
        self.labels.uses.push(label);
        Ok(self.labels.uses.len() - 1)
    }

    fn label(&mut self) -> Result<(&'a str, Pos)> {
        let pos = self.cursor.pos();
        self.cursor.expect("^")?;
        Ok((self.cursor.name("a block's name")?, pos))
    }

    /// `{ blocks }`. The entry takes `arguments`, where custom syntax has named them before the brace.
    pub fn region(&mut self, arguments: &[Argument<'a>]) -> Result<Region<'a>> {
        let start = arguments.iter().map(|(binding, _)| binding.pos).min().unwrap_or(self.cursor.pos());
        let outer_labels = std::mem::take(&mut self.labels);
        let mut blocks = self.scoped(start, |parser| parser.blocks(arguments))?;
        let labels = std::mem::replace(&mut self.labels, outer_labels);
        let operations = blocks.iter_mut().flat_map(|block| &mut block.operations);
        for successor in operations.flat_map(|operation| &mut operation.successors) {
            let (name, pos) = labels.uses[*successor];
            *successor = *labels.blocks.get(name).ok_or_else(|| self.cursor.at(pos).undefined())?;
        }
        Ok(Region { blocks })
    }

    fn blocks(&mut self, arguments: &[Argument<'a>]) -> Result<Vec<Block<'a>>> {
        let (pos, mut blocks) = (self.cursor.pos(), Vec::new());
        self.cursor.expect("{")?;
        if !arguments.is_empty() || !matches!(self.cursor.peek(), b'^' | b'}') {
            blocks.push(self.block(pos, arguments)?);
        }
        while !self.cursor.eat("}") {
            let (name, pos) = self.label()?;
            if self.labels.blocks.insert(name, blocks.len()).is_some() {
                return Err(self.cursor.at(pos).redefined());
            }
            let has_arguments = self.cursor.peek() == b'(';
            let arguments = if has_arguments { self.list("(", ")", Self::argument)? } else { Vec::new() };
            self.cursor.expect(":")?;
            blocks.push(self.block(pos, &arguments)?);
        }
        Ok(blocks)
    }

    fn block(&mut self, pos: Pos, arguments: &[Argument<'a>]) -> Result<Block<'a>> {
        let arguments = arguments.iter().map(|&(binding, ty)| self.define(binding, 0, ty)).collect::<Result<_>>()?;
        let mut operations = Vec::new();
        while !matches!(self.cursor.peek(), b'^' | b'}') {
            operations.push(self.operation()?);
        }
        Ok(Block { pos, arguments, operations })
    }
}
