//! Replaces generic pointers, so that neither the later passes nor a back end meet one.
//!
//! A pointer into just one space becomes a pointer of that space. Any other keeps its bits in a global pointer, and
//! each access through it branches on them.

mod access;
mod infer;

use wavesmith_ir::{Block, Builder, Emit, Function, Inst, IntCond, Op, Space, Terminator, Type, Value};

use self::infer::{GENERIC, Inference};
use crate::promote::reinterpret;
use crate::shape::Shape;
use crate::usage::Usage;

pub fn has_generic_pointers(function: &Function, usage: &Usage) -> bool {
    let is_live = |(index, inst): (usize, &Inst)| inst.has_effect() || usage.count(Value::new(index)) > 0;
    function.insts.iter().enumerate().filter(|(_, inst)| inst.ty == GENERIC).any(is_live)
}

#[derive(Default)]
pub struct Resolver {
    inference: Inference,
    was_generic: Vec<bool>,
    replacements: Vec<Value>,
}

impl Resolver {
    /// For a function whose calls are inlined. It may add blocks.
    pub fn run(&mut self, function: &mut Function, shape: &Shape) {
        self.inference.compute(function, shape);
        self.was_generic.clear();
        self.was_generic.extend(function.insts.iter().map(|inst| inst.ty == GENERIC));
        self.replacements.clear();
        self.replacements.extend((0..function.insts.len()).map(Value::new));
        for (index, inst) in function.insts.iter_mut().enumerate().filter(|(_, inst)| inst.ty == GENERIC) {
            inst.ty = Type::Ptr(self.inference.spaces(Value::new(index)).representative());
        }
        for &block in shape.order() {
            self.rewrite_block(function, block);
        }
    }

    fn rewrite_block(&mut self, function: &mut Function, block: Block) {
        let data = &mut function.blocks[block];
        let (insts, mut terminator, end_pos) = (std::mem::take(&mut data.insts), data.terminator, data.end_pos);
        let mut out = Builder::new(function, block);
        for value in insts {
            out.pos = out.function.positions[value];
            self.rewrite(&mut out, value);
        }
        out.pos = end_pos;
        for edge in terminator.edges_mut() {
            for (place, index) in edge.args.range().enumerate() {
                let param = out.function.blocks[edge.target].params[place];
                let (arg, ty) = (self.replacements[out.function.pool[index]], out.ty(param));
                out.function.pool[index] = convert(&mut out, arg, ty);
            }
        }
        if let Terminator::Return(results) = terminator {
            out.function.pool[results.range()].iter_mut().for_each(|result| *result = self.replacements[*result]);
        }
        out.terminate(terminator);
    }

    fn rewrite(&mut self, out: &mut Builder, value: Value) {
        let Inst { op, ty, .. } = out.function.insts[value];
        let originals = Inst::new(op, ty, out.function.args(value)).args;
        let [first, second, _] = originals;
        let is_access = matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(_));
        for place in 0..out.function.args(value).len() {
            let original = out.function.args(value)[place];
            let arg = self.replacements[original];
            let needed = match op {
                _ if !self.was_generic[original] || (is_access && place == 0) => out.ty(arg),
                Op::Store(_) | Op::Atomic(_) | Op::Bitcast => Type::Ptr(Space::Global),
                Op::ICmp(_) => {
                    Type::Ptr(self.inference.spaces(first).or(self.inference.spaces(second)).representative())
                }
                _ => ty,
            };
            out.function.args_mut(value)[place] = convert(out, arg, needed);
        }
        let [left, right, _] = out.function.insts[value].args;
        match op {
            Op::SpaceCast => return self.replacements[value] = convert(out, left, ty),
            _ if first == Value::NONE || !self.was_generic[first] => {}
            _ if is_access => return access::rewrite(out, value, self.inference.spaces(first), &mut self.replacements),
            Op::PtrAdd if ty.bits() == 32 => {
                out.function.insts[value].args[1] = out.convert(Op::Trunc, Type::I32, right)
            }
            Op::ICmp(cond) if out.ty(left).bits() == 32 => out.function.insts[value].op = Op::ICmp(as_signed(cond)),
            _ => {}
        }
        out.function.blocks[out.block].insts.push(value);
    }
}

/// Generic addresses keep their order just below address zero of a small space, and null is below them.
fn as_signed(cond: IntCond) -> IntCond {
    match cond {
        IntCond::ULt => IntCond::SLt,
        IntCond::ULe => IntCond::SLe,
        IntCond::UGt => IntCond::SGt,
        IntCond::UGe => IntCond::SGe,
        _ => cond,
    }
}

/// What a cast to the generic space and one from there to `ty` would give. A global pointer stands for a generic one.
fn convert(out: &mut Builder, value: Value, ty: Type) -> Value {
    let (Type::Ptr(from), Type::Ptr(to)) = (out.ty(value), ty) else { return value };
    let converted = retarget(out, value, to);
    if from.null() == to.null() {
        return converted;
    }
    let [old_null, new_null] = [from, to].map(|space| out.constant(Type::Ptr(space), space.null()));
    let is_null = out.icmp(IntCond::Eq, value, old_null);
    out.select(is_null, new_null, converted)
}

/// The same for a pointer that isn't null.
fn retarget(out: &mut Builder, pointer: Value, to: Space) -> Value {
    let (from, ty) = (out.ty(pointer), Type::Ptr(to));
    if from.bits() == ty.bits() {
        return reinterpret(out, pointer, ty);
    }
    let bits = reinterpret(out, pointer, from.as_int());
    let bits = if ty.bits() == 32 {
        out.convert(Op::Trunc, Type::I32, bits)
    } else {
        let offset = out.convert(Op::SExt, Type::I64, bits);
        out.apply_int(Op::Add, offset, from.space().map_or(0, Space::aperture) as i64)
    };
    reinterpret(out, bits, ty)
}
