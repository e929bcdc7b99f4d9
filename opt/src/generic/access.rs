//! Loads, stores and atomic operations through what was a generic pointer.

use smallvec::SmallVec;
use wavesmith_ir::{Access, AtomicOp, Builder, Emit, Flags, Inst, IntCond, Op, Space, Type, Value};

use super::infer::Spaces;
use super::retarget;
use crate::promote::reinterpret;

type Values = SmallVec<[Value; 8]>;

/// Emits the access for each space that it may reach. With several, `out` goes on in a new block.
pub fn rewrite(out: &mut Builder, access: Value, spaces: Spaces, replacements: &mut [Value]) {
    let pointer = out.function.args(access)[0];
    let mut tested: SmallVec<[Space; 2]> = [Space::Shared, Space::Private].into();
    tested.retain(|space| spaces.contains(*space));
    let reaches_device = spaces.contains(Space::Global) || spaces.contains(Space::Constant);
    let last = if reaches_device { None } else { tested.pop() }.unwrap_or(spaces.representative());
    let originals: Values = out.function.results(access).collect();
    let results: Values = if tested.is_empty() {
        access_in(out, access, last)
    } else {
        let bits = reinterpret(out, pointer, Type::I64);
        let (tag, join) = (out.apply_int(Op::LShr, bits, 56), out.function.add_block(out.pos));
        let tag = out.convert(Op::Trunc, Type::I32, tag);
        for space in tested.into_iter().chain([last]) {
            let next = if space == last { join } else { branch_on(out, tag, space) };
            let results = access_in(out, access, space);
            out.jump(join, &results);
            out.block = next;
        }
        originals.iter().map(|&original| out.function.add_param(join, out.function.ty(original))).collect()
    };
    originals.into_iter().zip(results).for_each(|(original, result)| replacements[original.index()] = result);
}

/// Goes on where the tag is that of `space`, and gives the block for the other case.
fn branch_on(out: &mut Builder, tag: Value, space: Space) -> wavesmith_ir::Block {
    let expected = out.constant(Type::I32, space.aperture() >> 56);
    let matches = out.icmp(IntCond::Eq, tag, expected);
    let [inside, otherwise] = [(); 2].map(|()| out.function.add_block(out.pos));
    out.branch(matches, (inside, &[]), (otherwise, &[]));
    out.block = inside;
    otherwise
}

/// Gives the results.
fn access_in(out: &mut Builder, original: Value, space: Space) -> Values {
    let (inst, mut args) = (out.function.insts[original], Values::from_slice(out.function.args(original)));
    let is_load = matches!(inst.op, Op::Load(_));
    args[0] = retarget(out, args[0], if space == Space::Constant && !is_load { Space::Global } else { space });
    let flags = if space == Space::Global { inst.flags } else { inst.flags & Flags::VOLATILE };
    let first = match inst.op {
        Op::Load(access) => out.load(inst.ty, args[0], access, flags),
        Op::Store(access) => {
            out.store(args[0], &args[1..], access, flags);
            Value::NONE
        }
        Op::Atomic(atomic) if space == Space::Private => update_private(out, atomic.op, inst.ty, &args, flags),
        op => out.emit(Inst::new(op, inst.ty, &args).with_flags(flags)),
    };
    (0..out.function.results(original).count()).map(|index| first.result(index)).collect()
}

/// No other work-item sees private memory, so an atomic operation is a load and a store. Gives the old value.
fn update_private(out: &mut Builder, op: AtomicOp, result: Type, args: &[Value], flags: Flags) -> Value {
    let ty = args.get(1).map_or(result, |&operand| out.ty(operand));
    let access = Access::single(ty.bytes() as u16);
    let old = out.load(ty, args[0], access, flags);
    let [_, operand, ..] = *args else { return old };
    let new = op.update(out, old, [operand, args[args.len() - 1]]);
    out.store(args[0], &[new], access, flags);
    old
}
