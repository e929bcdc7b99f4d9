//! Atomics that a target lacks, as loops round a compare-and-swap. Those on 8 or 16 bits act on the word around them.

use wavesmith_ir::{
    Atomic, AtomicOp, Block, Builder, Emit, Flags, Function, Global, GlobalKind, Inst, IntCond, Op, Ordering, Space,
    Type, Value,
};

/// Makes the word around each byte of a variable its own, if any kernel needs that.
pub fn pad_for_narrow_atomics(kernels: &[Function], globals: &mut [Global]) {
    let is_short = |global: &Global| !(global.size | global.align).is_multiple_of(4);
    let has_narrow = |kernel: &Function| kernel.insts.iter().any(|inst| accessed(kernel, inst).is_some_and(is_narrow));
    if globals.iter().any(is_short) && kernels.iter().any(has_narrow) {
        for global in globals {
            global.align = global.align.max(4);
            // The host knows the size of a public one.
            if global.kind == GlobalKind::Internal {
                global.size = global.size.next_multiple_of(4);
            }
        }
    }
}

/// On 32 and 64 bits, the target must have loads and compare-and-swaps.
pub(crate) fn expand_missing(function: &mut Function, has: impl Fn(Atomic, Type, Space, Flags) -> bool) {
    for block in function.block_ids() {
        // From the end, so that each split moves only what no earlier split has moved.
        for index in (0..function.blocks[block].insts.len()).rev() {
            let inst = function.insts[function.blocks[block].insts[index]];
            if let Op::Atomic(atomic) = inst.op
                && let Some(ty) = accessed(function, &inst)
                && function
                    .ty(inst.args[0])
                    .space()
                    .is_some_and(|space| is_narrow(ty) || !has(atomic, ty, space, inst.flags))
            {
                retry_until_swapped(function, block, index, atomic, ty);
            }
        }
    }
}

fn accessed(function: &Function, inst: &Inst) -> Option<Type> {
    let Op::Atomic(atomic) = inst.op else { return None };
    Some(if atomic.op == AtomicOp::Store { function.ty(inst.args[1]) } else { inst.ty })
}

fn is_narrow(ty: Type) -> bool {
    ty.bits() < 32
}

/// Where a value lies in what is swapped.
struct Field {
    ty: Type,
    pointer: Value,
    /// Of a narrow value, its first bit in the word.
    start: Option<Value>,
}

impl Field {
    fn new(out: &mut Builder, pointer: Value, ty: Type) -> Self {
        if !is_narrow(ty) {
            return Self { ty, pointer, start: None };
        }
        let address = out.convert(Op::Bitcast, out.ty(pointer).as_int(), pointer);
        let (zero, byte) = (out.int(out.ty(address), 0), out.apply_int(Op::And, address, 3));
        let back = out.apply(Op::Sub, &[zero, byte]);
        let byte = if out.ty(byte) == Type::I32 { byte } else { out.convert(Op::Trunc, Type::I32, byte) };
        Self { ty, pointer: out.apply(Op::PtrAdd, &[pointer, back]), start: Some(out.apply_int(Op::Shl, byte, 3)) }
    }

    fn swapped_type(&self) -> Type {
        if self.start.is_some() { Type::I32 } else { self.ty.as_int() }
    }

    fn bits(&self, out: &mut Builder, whole: Value) -> Value {
        self.start.map_or(whole, |start| {
            let lowered = out.apply(Op::LShr, &[whole, start]);
            out.convert(Op::Trunc, self.ty.as_int(), lowered)
        })
    }

    /// `whole`, with `new` bits where it has `old`.
    fn replace(&self, out: &mut Builder, whole: Value, [old, new]: [Value; 2]) -> Value {
        self.start.map_or(new, |start| {
            let change = out.apply(Op::Xor, &[old, new]);
            let change = out.convert(Op::ZExt, Type::I32, change);
            let change = out.apply(Op::Shl, &[change, start]);
            out.apply(Op::Xor, &[whole, change])
        })
    }
}

fn retry_until_swapped(function: &mut Function, block: Block, index: usize, atomic: Atomic, ty: Type) {
    let value = function.blocks[block].insts[index];
    let (Inst { args: [pointer, operands @ ..], .. }, pos) = (function.insts[value], function.positions[value]);
    let rest = function.blocks[block].insts.split_off(index + 1);
    let terminator = function.blocks[block].terminator;
    function.blocks[block].insts.pop();

    let mut out = Builder { function, block, pos };
    let field = Field::new(&mut out, pointer, ty);
    let ordering = if atomic.op == AtomicOp::Load { atomic.ordering } else { Ordering::Relaxed };
    let load = Atomic { op: AtomicOp::Load, ordering, ..atomic };
    let mut found = out.emit(Inst::new(Op::Atomic(load), field.swapped_type(), &[field.pointer]));
    if atomic.op != AtomicOp::Load {
        let (attempt, done) = (out.function.add_block(pos), out.function.add_block(pos));
        let expected = out.function.add_param(attempt, field.swapped_type());
        out.jump(attempt, &[found]);
        out.block = attempt;
        let old_bits = field.bits(&mut out, expected);
        let old = out.convert(Op::Bitcast, ty, old_bits);
        let new = atomic.op.update(&mut out, old, operands);
        let new_bits = out.convert(Op::Bitcast, ty.as_int(), new);
        let new = field.replace(&mut out, expected, [old_bits, new_bits]);
        let swap = Atomic { op: AtomicOp::CompareSwap, ..atomic };
        found = out.emit(Inst::new(Op::Atomic(swap), field.swapped_type(), &[field.pointer, expected, new]));
        let missed = out.icmp(IntCond::Ne, found, expected);
        out.branch(missed, (attempt, &[found]), (done, &[]));
        out.block = done;
    }
    let (result, last) = (field.bits(&mut out, found), out.block);
    function.insts[value] = Inst::new(Op::Bitcast, ty, &[result]);
    function.blocks[last].insts.push(value);
    function.blocks[last].insts.extend(rest);
    function.blocks[last].terminator = terminator;
}
