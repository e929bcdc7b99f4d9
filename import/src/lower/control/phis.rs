//! Phis, as the parameters of blocks.
//!
//! One source block may become several, so phis are matched to edges only when the function is complete.

use wavesmith_ir::{Block, Edge, Function, Inst, List, Op, Value};

use crate::error::{Error, Result};
use crate::lower::{Lowering, Operand, TypeId};

/// The state before a phi's entry is read.
pub struct Mark {
    block: Block,
    insts: usize,
    placeholders_spread: bool,
}

/// One part of one entry of a phi.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Incoming {
    target: Block,
    from: Block,
    param: Value,
    pub value: Value,
}

impl Lowering {
    pub fn phi(&mut self, ty: TypeId) -> Result<Operand> {
        let block = self.source_block();
        if block == Block::ENTRY {
            return Err(self.invalid("the entry block cannot have a phi"));
        }
        Ok(self.block_parameter(block, ty))
    }

    /// A phi of a block that need not be open.
    pub fn block_parameter(&mut self, block: Block, ty: TypeId) -> Operand {
        self.build(ty, |this, part| {
            let param = this.function.add_param(block, part);
            this.function.positions[param] = this.pos;
            param
        })
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark {
            block: self.block,
            insts: self.function.blocks[self.block].insts.len(),
            placeholders_spread: self.flow.placeholders_spread,
        }
    }

    /// Gives a phi its value on the edges from a source block. Instructions made since `mark` compute that value from
    /// constants, and move to the entry block.
    pub fn add_incoming(&mut self, phi: Operand, from: Block, value: Operand, mark: Mark) -> Result<()> {
        if mark.block != self.block {
            return Err(self.unsupported("in a phi, a constant expression that takes a loop"));
        }
        self.flow.hoisted.extend(self.function.blocks[self.block].insts.drain(mark.insts..));
        self.flow.placeholders_spread = mark.placeholders_spread;
        self.add_incoming_to(self.source_block(), phi, from, value);
        self.check_size()
    }

    /// The same for a phi of any block, and a value that is in its place already.
    #[inline]
    pub fn add_incoming_to(&mut self, target: Block, phi: Operand, from: Block, value: Operand) {
        for index in 0..self.types[phi.ty].parts as usize {
            let incoming = Incoming { target, from, param: self.part(phi, index), value: self.part(value, index) };
            self.flow.incoming.push(incoming);
        }
    }

    /// Makes constants of the instructions since `mark` that have constant operands, and moves the others to the entry
    /// block. Fails if another block has been opened since.
    pub fn hoist(&mut self, mark: Mark) -> bool {
        if mark.block != self.block {
            return false;
        }
        let Function { blocks, insts, .. } = &mut self.function;
        for value in blocks[self.block].insts.drain(mark.insts..) {
            match folded(insts, value) {
                Some(bits) => insts[value] = Inst::new(Op::Const(bits), insts[value].ty, &[]),
                None => self.flow.hoisted.push(value),
            }
        }
        true
    }

    pub(super) fn pass_block_arguments(&mut self) -> Result<()> {
        self.flow.incoming.sort_unstable();
        self.flow.incoming.dedup();
        for block in self.function.block_ids() {
            for index in 0..self.function.blocks[block].terminator.edges().len() {
                let Edge { target, args } = self.function.blocks[block].terminator.edges()[index];
                if target == Block::ENTRY {
                    return Err(Error::invalid(
                        self.function.blocks[block].end_pos,
                        "no branch may go to the entry block",
                    ));
                }
                if args.len == 0 && !self.function.blocks[target].params.is_empty() {
                    let args = self.edge_arguments(self.flow.sources[block], target)?;
                    self.function.blocks[block].terminator.edges_mut()[index].args = args;
                    self.check_size()?;
                }
            }
        }
        self.flow.incoming.clear();
        Ok(())
    }

    fn edge_arguments(&mut self, from: Block, target: Block) -> Result<List> {
        let all = &self.flow.incoming;
        let mut entries = &all[all.partition_point(|entry| (entry.target, entry.from) < (target, from))..];
        let Function { blocks, insts, pool, positions, .. } = &mut self.function;
        let list = List { start: pool.len() as u32, len: blocks[target].params.len() as u32 };
        for &param in &blocks[target].params {
            let own;
            let count = entries.iter().take_while(|entry| (entry.from, entry.param) == (from, param)).count();
            (own, entries) = entries.split_at(count);
            // Each entry for one block may compute the same constant anew.
            let agree = |first: &&Incoming| own.iter().all(|entry| insts[entry.value].op == insts[first.value].op);
            let Some(entry) = own.first().filter(agree) else {
                return Err(Error::invalid(
                    positions[param],
                    "a phi needs one value for each block that branches to it",
                ));
            };
            pool.push(entry.value);
        }
        Ok(list)
    }
}

fn folded(insts: &[Inst], value: Value) -> Option<u64> {
    let inst = Some(&insts[value.index()]).filter(|inst| inst.op.is_pure())?;
    let mut args = [0; 3];
    for (bits, arg) in args.iter_mut().zip(inst.args).filter(|&(_, arg)| arg != Value::NONE) {
        let Op::Const(known) = insts[arg.index()].op else { return None };
        *bits = known;
    }
    wavesmith_ir::eval(inst, insts.get(inst.args[0].index())?.ty, args)
}
