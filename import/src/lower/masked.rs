//! Loads and stores of the lanes that a mask names, side by side or each with a pointer of its own.

use std::ops::Range;

use wavesmith_ir::{Emit, Flags, Op, Value};

use super::{Argument, Lowering, Operand, Parts, TypeId};
use crate::error::Result;

impl Lowering {
    /// The pointers, with the alignment that an argument after them gives, if there is one.
    pub(super) fn stated_alignment(&self, pointers: Argument, following: &[Argument]) -> Result<Argument> {
        let align = match following {
            [] => return Ok(pointers),
            [align] => self.immediate(align.value)?,
            _ => return Err(self.wrong_argument_count()),
        };
        Ok(Argument { align: u32::try_from(align).ok().filter(|align| align.is_power_of_two()), ..pointers })
    }

    pub(super) fn masked_load(&mut self, pointers: Argument, mask: Operand, otherwise: Operand) -> Result<Operand> {
        let (element, mut parts) = (self.masked_element(otherwise.ty, pointers, mask)?, Parts::new());
        for (is_on, lanes) in self.lanes_by_condition(mask) {
            let skipped: Parts =
                lanes.clone().flat_map(|lane| self.parts(self.lane(otherwise, element, lane))).collect();
            parts.extend(self.only_if(is_on, &skipped, |this| {
                let mut loaded = Parts::new();
                for lane in lanes {
                    let Argument { value: pointer, align } = this.lane_place(pointers, element, lane)?;
                    let value = this.load(element, pointer, align, Flags::empty())?;
                    loaded.extend(this.parts(value));
                }
                Ok(loaded)
            })?);
        }
        Ok(self.assemble(otherwise.ty, &parts))
    }

    /// Where pointers are equal, the highest lane wins.
    pub(super) fn masked_store(&mut self, pointers: Argument, mask: Operand, value: Operand) -> Result<()> {
        let element = self.masked_element(value.ty, pointers, mask)?;
        for (is_on, lanes) in self.lanes_by_condition(mask) {
            self.only_if(is_on, &[], |this| {
                for lane in lanes {
                    let Argument { value: pointer, align } = this.lane_place(pointers, element, lane)?;
                    this.store(this.lane(value, element, lane), pointer, align, Flags::empty())?;
                }
                Ok(Parts::new())
            })?;
        }
        Ok(())
    }

    /// Checks that the operands have as many lanes as `vector`, and that each lane has bytes of its own.
    fn masked_element(&mut self, vector: TypeId, pointers: Argument, mask: Operand) -> Result<TypeId> {
        let (element, lanes) = self.vector_shape(vector)?;
        let conditions = self.types.vector(TypeId::BOOL, lanes.into(), self.pos)?;
        self.check_type(mask.ty, conditions)?;
        if self.types.lanes(pointers.value.ty).is_some_and(|own| own != lanes) {
            return Err(self.expected("a pointer for each lane", pointers.value.ty));
        }
        if !self.types.bits(element).is_multiple_of(8) {
            return Err(self.unsupported(format!("a masked access to `{}`", self.types.describe(vector))));
        }
        Ok(element)
    }

    /// Neighbours with one condition share a branch, so that their accesses can merge.
    fn lanes_by_condition(&self, mask: Operand) -> Vec<(Value, Range<u32>)> {
        let (conditions, mut end) = (self.parts(mask).collect::<Parts>(), 0);
        let with_lanes = |alike: &[Value]| {
            let start = end;
            end += alike.len() as u32;
            (alike[0], start..end)
        };
        conditions.chunk_by(Value::eq).map(with_lanes).collect()
    }

    fn lane_place(&mut self, pointers: Argument, element: TypeId, lane: u32) -> Result<Argument> {
        let (pointer_type, align) = (self.types.element(pointers.value.ty), pointers.align.unwrap_or(1));
        if pointer_type != pointers.value.ty {
            return Ok(Argument { value: self.lane(pointers.value, pointer_type, lane), align: Some(align) });
        }
        let ((first, _), offset) = (self.pointer_value(pointers.value)?, lane * self.types.bits(element) / 8);
        let pointer = self.apply_int(Op::PtrAdd, first, offset.into());
        Ok(Argument {
            value: Operand::scalar(self.ty(pointer), pointer),
            align: Some(1 << (align | offset).trailing_zeros()),
        })
    }
}
