//! Kernels that take denormal operands for zeros. The IR has no modes, so each operand is flushed by instructions.

use rustc_hash::FxHashMap;
use wavesmith_ir::eval::quiet_bit;
use wavesmith_ir::{Builder, Emit, FloatCond, FuncId, Function, Module, Op, Type, Value};

use crate::error::{Error, Result};

/// What a denormal operand counts as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    #[default]
    Kept,
    SignedZero,
    PositiveZero,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DenormalMode {
    pub all: Denormals,
    /// For `f32`, if it differs.
    pub single: Option<Denormals>,
}

impl DenormalMode {
    fn of(self, ty: Type) -> Denormals {
        match ty {
            Type::F32 => self.single.unwrap_or(self.all),
            Type::F16 | Type::F64 => self.all,
            _ => Denormals::Kept,
        }
    }

    fn in_effect(self) -> [Denormals; 2] {
        [Type::F32, Type::F64].map(|ty| self.of(ty))
    }

    pub fn flushes(self) -> bool {
        self.in_effect() != [Denormals::Kept; 2]
    }
}

/// Applies each kernel's mode to all that it calls. Kernels that aren't listed keep denormals.
pub fn flush_denormals(module: &mut Module, modes: &FxHashMap<FuncId, DenormalMode>) -> Result<()> {
    if modes.is_empty() {
        return Ok(());
    }
    let mut pending: Vec<_> = module.kernels().map(|id| (id, modes.get(&id).copied().unwrap_or_default())).collect();
    let mut applied = vec![None; module.functions.len()];
    while let Some((id, mode)) = pending.pop() {
        let function = &mut module.functions[id];
        match applied[id].replace(mode.in_effect()) {
            Some(earlier) if earlier == mode.in_effect() || function.is_declaration() => continue,
            Some(_) => return Err(Error::unsupported(function.pos, "a function under two denormal modes")),
            None => flush_operands(function, mode),
        }
        pending.extend(function.insts.iter().filter_map(|inst| match inst.op {
            Op::Call(callee) => Some((callee, mode)),
            _ => None,
        }));
    }
    Ok(())
}

fn flush_operands(function: &mut Function, mode: DenormalMode) {
    let mut flushed = FxHashMap::default();
    for block in function.block_ids() {
        flushed.clear();
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut out = Builder::new(function, block);
        for value in insts {
            out.pos = out.function.positions[value];
            let count = if reads_numbers(out.function.op(value)) { out.function.args(value).len() } else { 0 };
            for place in 0..count {
                let operand = out.function.args(value)[place];
                let how = mode.of(out.ty(operand));
                if how != Denormals::Kept && may_be_denormal(out.function, operand) {
                    let replacement = *flushed.entry(operand).or_insert_with(|| flush(&mut out, operand, how));
                    out.function.args_mut(value)[place] = replacement;
                }
            }
            out.function.blocks[block].insts.push(value);
        }
    }
}

/// The others only move bits, or give the same for a denormal as for zero.
fn reads_numbers(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FSub | FMul | FDiv | Fma | FmaToward(_) | Sqrt | Math(_) | Ldexp | FrexpMant | FrexpExp)
        || matches!(
            op,
            FMin | FMax | FMinimum | FMaximum | FMed3 | Floor | Ceil | Canonicalize | FCmp(_) | FExt | FTrunc
        )
}

fn least_normal(ty: Type) -> u64 {
    2 * quiet_bit(ty)
}

fn may_be_denormal(function: &Function, value: Value) -> bool {
    let ty = function.ty(value);
    match function.op(value) {
        Op::Const(bits) => (1..least_normal(ty)).contains(&(bits & !ty.sign_bit())),
        op => !matches!(op, Op::UToF | Op::SToF | Op::FExt | Op::Floor | Op::Ceil | Op::RoundEven | Op::Sqrt),
    }
}

/// Whether a float is zero or denormal.
pub(super) fn is_tiny(out: &mut impl Emit, value: Value) -> Value {
    let ty = out.ty(value);
    let (size, bound) = (out.apply(Op::FAbs, &[value]), out.constant(ty, least_normal(ty)));
    out.fcmp(FloatCond::LESS, size, bound)
}

pub(super) fn flush(out: &mut impl Emit, value: Value, how: Denormals) -> Value {
    let zero = out.float(out.ty(value), 0.0);
    let (is_flushed, zero) = match how {
        Denormals::PositiveZero => {
            (out.convert(Op::FClass(wavesmith_libm_device::classes::DENORMAL), Type::I1, value), zero)
        }
        _ => (is_tiny(out, value), out.apply(Op::CopySign, &[zero, value])),
    };
    out.select(is_flushed, zero, value)
}
