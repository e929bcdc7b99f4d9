//! What only modules for `nvptx64` have.

mod annotations;
mod assembly;
pub mod names;

use wavesmith_ir::{Emit, Global, GlobalId, IntCond, Space, Type};

pub use annotations::{Annotation, LaunchBounds};
use names::Tally;

use super::Unit;
use crate::error::{Error, Result};
use crate::lower::{Argument, Operand, TypeId};

/// What `__CUDA_ARCH` is where no kernel names its processor: that of the oldest target.
pub const LEAST_ARCHITECTURE: u64 = 500;

impl Unit<'_> {
    /// Answers `__nvvm_reflect`. As in `llc`, an unknown question gets zero.
    pub(super) fn reflect(&mut self, arguments: &[Argument], result: TypeId) -> Result<Operand> {
        self.lowering.check_type(result, TypeId::of(Type::I32))?;
        let question = if let [question] = arguments { self.lowering.variable_of(question.value) } else { None };
        let id =
            question.ok_or_else(|| Error::invalid(self.lowering.pos, "`__nvvm_reflect` needs a constant string"))?;
        let answer = match self.module.globals[id].init.split(|&byte| byte == 0).next().unwrap_or_default() {
            question if self.environment.is_some() => self.setting(question).unwrap_or(0),
            b"__CUDA_ARCH" => self.architecture,
            b"__CUDA_FTZ" => self.flags.reflected_flush,
            _ => 0,
        };
        Ok(Operand::scalar(Type::I32, self.lowering.constant(Type::I32, answer)))
    }

    /// A barrier with a result. The condition is the last argument, and has the result's type if that is a word.
    pub(super) fn tally(&mut self, tally: Tally, arguments: &[Argument], result: TypeId) -> Result<Operand> {
        let ([condition] | [_, condition]) = arguments else { return Err(self.lowering.wrong_argument_count()) };
        let Self { lowering, module, barrier_counter, .. } = self;
        let counter = *barrier_counter.get_or_insert_with(|| {
            let name = "llvm.nvvm.barrier.count".to_owned();
            module.globals.push(Global::new(name, lowering.pos, Space::Shared, 4, 4, Vec::new()));
            GlobalId::new(module.globals.len() - 1)
        });
        let condition = lowering.integer_value(condition.value)?;
        let zero = lowering.constant(lowering.ty(condition), 0);
        let holds = lowering.compare(if tally == Tally::All { IntCond::Eq } else { IntCond::Ne }, condition, zero);
        let (count, none) = (lowering.count_at_barrier(counter, holds), lowering.int(Type::I32, 0));
        let value = match tally {
            Tally::Count => count,
            Tally::All => lowering.icmp(IntCond::Eq, count, none),
            Tally::Any => lowering.icmp(IntCond::Ne, count, none),
        };
        let to = if result == TypeId::BOOL && tally != Tally::Count { Type::I1 } else { Type::I32 };
        lowering.check_type(result, TypeId::of(to))?;
        Ok(Operand::scalar(to, lowering.resize(value, to, false)))
    }
}
