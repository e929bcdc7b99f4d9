//! Calls that ask for a work-item's place in the launch.

use wavesmith_ir::{Axis, Value};
pub use wavesmith_libm_device::work_item::WorkItem;

use crate::error::Result;
use crate::lower::{Class, Lowering, Operand, TypeId};

impl Lowering {
    pub(super) fn work_item_call(
        &mut self,
        question: WorkItem,
        arguments: &[Operand],
        result: TypeId,
    ) -> Result<Operand> {
        let ty = self.number_lane(result, Class::Integer)?;
        let asked = if question.takes_axis() {
            let [axis] = self.exactly(arguments)?;
            self.number_lane(axis.ty, Class::Integer)?;
            Some(self.integer_value(axis)?)
        } else {
            self.exactly(arguments).map(|[]| None)?
        };
        Ok(Operand::scalar(ty, question.answer(&mut self.builder(), asked, ty)))
    }

    pub(in crate::lower) fn work_item(&mut self, question: WorkItem, axis: Axis) -> Value {
        question.along(&mut self.builder(), axis)
    }

    pub(in crate::lower) fn volume(&mut self, size: WorkItem) -> Value {
        size.volume(&mut self.builder())
    }
}
