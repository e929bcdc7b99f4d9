//! Checks one instruction against its operation's signature.

use super::body::{Checked, Checker, boxed, ensure};
use super::{VerifyErrorKind as Kind, check_align};
use crate::signature::{Role, Signature};
use crate::text::names;
use crate::{Access, AtomicOp, Flags, FloatCond, FuncId, Inst, List, Op, Ordering, Space, Type, Value};

impl Checker<'_> {
    #[inline]
    pub fn check_instruction(&mut self, value: Value) -> Checked {
        let inst = self.inst(value)?;
        let Some(signature) = Signature::of(inst.op) else {
            return Err(boxed(|| Kind::Malformed("a block lists a value that is no instruction")));
        };
        check_flags(inst, signature.flags)?;
        let types = match inst.op {
            Op::Call(callee) => return self.check_call(value, inst, callee),
            Op::Store(access) => self.store_operands(inst, access)?,
            _ => self.inline_operands(inst)?,
        };
        check_types(inst, &signature, types)?;
        check_details(inst, types[0])
    }

    #[inline]
    fn inline_operands(&self, inst: &Inst) -> Checked<[Type; 3]> {
        let mut types = [Type::Void; 3];
        for (index, &arg) in inst.args.iter().enumerate() {
            if arg != Value::NONE {
                types[index] = self.operand(|| inst.op.mnemonic(), index, arg)?;
            }
        }
        Ok(types)
    }

    /// The types of the pointer and of the values.
    #[inline]
    fn store_operands(&mut self, inst: &Inst, access: Access) -> Checked<[Type; 3]> {
        let user = "store";
        check_access(access)?;
        let args = self.claim(list_of(inst)?)?;
        let expected = 1 + usize::from(access.count);
        ensure(args.len() == expected, || Kind::OperandCount { user, expected, found: args.len() })?;
        let (pointer, expected) = (self.operand(|| user, 0, args[0])?, self.operand(|| user, 1, args[1])?);
        for (index, &arg) in args.iter().enumerate().skip(2) {
            let found = self.operand(|| user, index, arg)?;
            ensure(found == expected, || Kind::OperandType { user, operand: index + 1, expected, found })?;
        }
        Ok([pointer, expected, Type::Void])
    }

    fn check_call(&mut self, value: Value, inst: &Inst, id: FuncId) -> Checked {
        let callee = self.callee(id)?;
        ensure(callee.kernel.is_none(), || Kind::CallToKernel { callee: callee.name.clone() })?;
        let params = callee.params();
        self.check_list("call", list_of(inst)?, params.len(), |index| callee.ty(params[index]))?;
        let expected = callee.results.first().copied().unwrap_or(Type::Void);
        ensure(inst.ty == expected, || Kind::ResultType { op: "call", expected, found: inst.ty })?;
        self.tables.calls.push((id, self.function.positions[value]));
        Ok(())
    }
}

#[inline]
fn list_of(inst: &Inst) -> Checked<List> {
    ensure(inst.args[2] == Value::NONE, || Kind::Malformed("an instruction has both a list and an operand"))?;
    Ok(List { start: inst.args[0].0, len: inst.args[1].0 })
}

#[inline]
fn check_flags(inst: &Inst, allowed: Flags) -> Checked {
    ensure(allowed.contains(inst.flags), || {
        let flag = inst.flags.difference(allowed).iter().next().map_or("", names::flag_name);
        Kind::Flag { op: inst.op.mnemonic(), flag }
    })
}

#[inline]
fn check_access(access: Access) -> Checked {
    let count = usize::from(access.count);
    ensure((1..=Access::MAX_COUNT).contains(&count), || Kind::AccessCount { count })?;
    check_align(access.align.into()).map_err(Box::new)
}

#[inline]
fn check_types(inst: &Inst, signature: &Signature, types: [Type; 3]) -> Checked {
    let main = signature.main_type(inst.ty, types);
    let fits = |role: Role, found: Type| match role {
        Role::Any(class) => class.contains(found),
        role => role.ty(main) == Some(found),
    };
    let [first, second, third] = signature.operands;
    let operands_fit = fits(first, types[0]) && fits(second, types[1]) && fits(third, types[2]);
    ensure(operands_fit && signature.main.contains(main) && fits(signature.result, inst.ty), || {
        let (op, count) = (inst.op.mnemonic(), types.iter().filter(|&&ty| ty != Type::Void).count());
        if count != signature.operand_count() {
            return Kind::OperandCount { user: op, expected: signature.operand_count(), found: count };
        }
        if !signature.main.contains(main) {
            return Kind::UnsupportedType { op, expected: signature.main, found: main };
        }
        let expected = |role: Role| role.ty(main).unwrap_or(Type::Void);
        match (1..).zip(signature.operands).zip(types).find(|&((_, role), found)| !fits(role, found)) {
            Some(((operand, Role::Any(expected)), found)) => Kind::OperandClass { user: op, operand, expected, found },
            Some(((operand, role), found)) => Kind::OperandType { user: op, operand, expected: expected(role), found },
            None => Kind::ResultType { op, expected: expected(signature.result), found: inst.ty },
        }
    })
}

/// The rules that a signature can't express. `from` is the type of the first operand.
#[inline]
fn check_details(inst: &Inst, from: Type) -> Checked {
    let to = inst.ty;
    let converts = |fits: bool| ensure(fits, || Kind::Conversion { op: inst.op.mnemonic(), from, to });
    match inst.op {
        Op::ZExt | Op::SExt | Op::FExt => converts(from.bits() < to.bits()),
        Op::Trunc | Op::FTrunc => converts(from.bits() > to.bits()),
        Op::Bitcast => converts(from.bits() == to.bits()),
        Op::SpaceCast => converts((from == Type::Ptr(Space::Generic)) != (to == Type::Ptr(Space::Generic))),
        Op::Select if !to.is_float() => check_flags(inst, Flags::empty()),
        Op::FCmp(cond) => ensure(FloatCond::all().contains(cond), || Kind::Malformed("no such comparison")),
        Op::FClass(classes) => {
            ensure(classes >> names::FLOAT_CLASSES.len() == 0, || Kind::Malformed("no such class of floats"))
        }
        Op::Load(access) => {
            if matches!(from, Type::Ptr(Space::Shared | Space::Private)) {
                check_flags(inst, Flags::VOLATILE)?;
            }
            check_access(access)
        }
        Op::Atomic(atomic) => {
            let is_senseless = matches!(
                (atomic.op, atomic.ordering),
                (AtomicOp::Load, Ordering::Release | Ordering::AcqRel)
                    | (AtomicOp::Store, Ordering::Acquire | Ordering::AcqRel)
            );
            ensure(!is_senseless, || Kind::Ordering {
                op: names::atomic_op_name(atomic.op),
                ordering: names::ordering_name(atomic.ordering),
            })
        }
        _ => Ok(()),
    }
}
