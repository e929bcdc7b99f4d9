//! Fuses products with the sums that use them, where both allow it.

use wavesmith_ir::{Builder, Emit, Flags, Function, Inst, Op, Value, refill};

use crate::shape::Shape;
use crate::usage::Usage;

#[derive(Default)]
pub struct Contractor {
    /// For each product, the uses that could fuse with it.
    fusable_uses: Vec<u32>,
}

fn is_fusable_sum(inst: &Inst) -> bool {
    matches!(inst.op, Op::FAdd | Op::FSub) && inst.flags.contains(Flags::CONTRACT)
}

impl Contractor {
    /// Whether anything was fused. A product is fused only if that makes it dead.
    pub fn run(&mut self, function: &mut Function, shape: &Shape, usage: &Usage) -> bool {
        if !function.insts.iter().any(is_fusable_sum) {
            return false;
        }
        refill(&mut self.fusable_uses, function.insts.len(), 0);
        for &value in shape.order().iter().flat_map(|&block| &function.blocks[block].insts) {
            if is_fusable_sum(&function.insts[value]) {
                function.args(value).iter().for_each(|&arg| self.fusable_uses[arg] += 1);
            }
        }
        for &block in shape.order() {
            for value in std::mem::take(&mut function.blocks[block].insts) {
                if let Some(place) = self.product_place(function, usage, value) {
                    fuse(&mut Builder { pos: function.positions[value], function, block }, value, place);
                }
                function.blocks[block].insts.push(value);
            }
        }
        true
    }

    /// Which operand of a sum to fuse: of two products, the one with fewer uses.
    fn product_place(&self, function: &Function, usage: &Usage, sum: Value) -> Option<usize> {
        let inst = Some(&function.insts[sum]).filter(|inst| is_fusable_sum(inst))?;
        let is_product = |&place: &usize| {
            let (value, product) = (inst.args[place], &function.insts[inst.args[place]]);
            product.op == Op::FMul
                && product.flags.contains(Flags::CONTRACT)
                && self.fusable_uses[value] == usage.count(value)
        };
        (0..2).filter(is_product).min_by_key(|&place| usage.count(inst.args[place]))
    }
}

fn fuse(builder: &mut Builder, sum: Value, place: usize) {
    let inst = builder.function.insts[sum];
    let product = builder.function.insts[inst.args[place]];
    let mut args = [product.args[0], product.args[1], inst.args[1 - place]];
    if inst.op == Op::FSub {
        let negated = if place == 0 { 2 } else { 0 };
        args[negated] = builder.apply(Op::FNeg, &[args[negated]]);
    }
    builder.function.insts[sum] = Inst { op: Op::Fma, args, flags: inst.flags & product.flags, ..inst };
}
