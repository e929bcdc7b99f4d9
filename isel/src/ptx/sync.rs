//! Atomics and fences.

use smallvec::SmallVec;
use wavesmith_ir::{Atomic, AtomicOp, Flags, Inst, Op, Ordering, Scope, Type, Value};

use super::float::float_suffix;
use super::integer::register_suffix;
use super::kernel::{Selection, memory_suffix};
use super::memory::space_suffix;
use super::text::{Class, Operand, Term};

fn scope_suffix(scope: Scope) -> &'static str {
    match scope {
        Scope::Wave | Scope::Workgroup => ".cta",
        Scope::Device => ".gpu",
        Scope::System => ".sys",
    }
}

impl Selection<'_> {
    /// `bar.sync` orders the workgroup's accesses itself.
    pub fn is_part_of_barrier(&self, insts: &[Value], index: usize) -> bool {
        let is_barrier = |index: usize| insts.get(index).is_some_and(|&value| self.function.op(value) == Op::Barrier);
        matches!(self.function.op(insts[index]), Op::Fence(_, scope) if scope <= Scope::Workgroup)
            && (is_barrier(index + 1) || is_barrier(index.wrapping_sub(1)))
    }

    pub fn fence(&mut self, ordering: Ordering, scope: Scope) {
        let name = match ordering {
            _ if !self.target.has_memory_model() => {
                ["membar", if scope == Scope::Device { ".gl" } else { scope_suffix(scope) }]
            }
            Ordering::SeqCst => ["fence.sc", scope_suffix(scope)],
            _ => ["fence.acq_rel", scope_suffix(scope)],
        };
        self.text.effect(&name, &[]);
    }

    /// `bar.warp.sync` orders its members' accesses itself. Other lanes can be reached only through an atomic or
    /// volatile access, which in a public function may be its caller's.
    pub fn warp_barrier(&mut self, ordering: Ordering) {
        self.text.effect(&["bar.warp.sync"], &[self.members.into()]);
        let signals = |inst: &Inst| matches!(inst.op, Op::Atomic(_)) || inst.flags.contains(Flags::VOLATILE);
        let may_signal = || self.function.kernel.is_none() || self.function.insts.iter().any(signals);
        if *self.may_signal.get_or_insert_with(may_signal) {
            self.fence(ordering, Scope::Wave);
        }
    }

    /// A relaxed access, with the fences that its ordering needs round it.
    ///
    /// Never a `red`, whose read a later fence doesn't acquire from. `ptxas` makes one of an `atom` where it may.
    pub fn atomic(&mut self, value: Value, Atomic { op, ordering, scope }: Atomic) -> Operand {
        let args = self.function.args(value);
        let (ty, space) =
            (self.function.ty(args.get(1).copied().unwrap_or(value)), space_suffix(self.function.ty(args[0])));
        let address = self.address(args[0], 0).plus(0);
        let mut operands: SmallVec<[Operand; 2]> = args[1..].iter().map(|&arg| self.register(arg)).collect();
        if op == AtomicOp::Sub {
            operands[0] = self.text.compute(Class::of(ty), &["neg", register_suffix(ty, true)], &operands);
        }
        // Before the memory model, an atomic operation on shared memory could undo a plain store.
        let must_swap = op == AtomicOp::Store && space == ".shared" && !self.target.has_memory_model();
        let acquires = ordering.acquires() && op != AtomicOp::Store;
        let op = if must_swap { AtomicOp::Swap } else { op };
        let (is_plain, returns) = (matches!(op, AtomicOp::Load | AtomicOp::Store), op != AtomicOp::Store);
        let (name, semantics) = match (op, self.target.has_memory_model()) {
            (AtomicOp::Load, has_model) => ("ld", if has_model { ".relaxed" } else { ".volatile" }),
            (AtomicOp::Store, has_model) => ("st", if has_model { ".relaxed" } else { ".volatile" }),
            _ => ("atom", ""),
        };
        let has_scope = if is_plain { self.target.has_memory_model() } else { self.target.has_scoped_atomics() };
        let [operation, suffix] = operation(op, ty);
        let result = if returns { self.text.register(Class::of(ty)) } else { Operand::None };
        let terms =
            returns.then_some(result.into()).into_iter().chain([address]).chain(operands.into_iter().map(Term::from));
        if ordering.releases() {
            self.fence(ordering, scope);
        }
        let name = [name, semantics, if has_scope { scope_suffix(scope) } else { "" }, space, operation, suffix];
        self.text.effect(&name, &terms.collect::<SmallVec<[Term; 4]>>());
        if acquires {
            self.fence(Ordering::Acquire, scope);
        }
        result
    }
}

fn operation(op: AtomicOp, ty: Type) -> [&'static str; 2] {
    let (bits, unsigned, signed) = (Class::of(ty).suffix(), register_suffix(ty, false), register_suffix(ty, true));
    match op {
        AtomicOp::Load | AtomicOp::Store => ["", memory_suffix(ty)],
        AtomicOp::Swap => [".exch", bits],
        AtomicOp::CompareSwap => [".cas", bits],
        AtomicOp::Add | AtomicOp::Sub => [".add", unsigned],
        AtomicOp::And => [".and", bits],
        AtomicOp::Or => [".or", bits],
        AtomicOp::Xor => [".xor", bits],
        AtomicOp::UMin => [".min", unsigned],
        AtomicOp::UMax => [".max", unsigned],
        AtomicOp::SMin => [".min", signed],
        AtomicOp::SMax => [".max", signed],
        AtomicOp::Inc => [".inc", unsigned],
        AtomicOp::Dec => [".dec", unsigned],
        AtomicOp::FAdd => [".add", float_suffix(ty)],
        AtomicOp::FMin => [".min", float_suffix(ty)],
        AtomicOp::FMax => [".max", float_suffix(ty)],
    }
}
