//! The operations of `vector` on one dimension.

use wavesmith_ir::{Flags, Op};

use super::values::{INDEX, index_operand, wrong_operands};
use super::{Operands, Reader, one};
use crate::error::Result;
use crate::lower::{Cast, Operand, Parts, class_of};
use crate::mlir::syntax::Operation;

impl Reader<'_> {
    pub(super) fn vector(&mut self, operation: &Operation, name: &str) -> Result<Operands> {
        if matches!(name, "load" | "store") {
            return self.access(operation);
        }
        let ty = self.result_type(operation).map_err(|_| operation.unsupported())?;
        Ok(one(match (name, &self.all_values(&operation.operands)?[..]) {
            ("broadcast", &[vector]) if vector.ty == ty => vector,
            ("broadcast", &[vector]) if self.lowering.types.lanes(vector.ty) == Some(1) => {
                let first = self.integer(INDEX, 0)?;
                let scalar = self.lowering.extract_lane(vector, first)?;
                self.splat(scalar, ty)?
            }
            ("broadcast" | "splat", &[scalar]) => self.splat(scalar, ty)?,
            ("bitcast", &[vector]) => self.lowering.cast(Cast::Bits, vector, ty)?,
            ("fma", &[a, b, c]) => self.lowering.float_op(Op::Fma, Flags::empty(), [a, b, c])?,
            ("from_elements", lanes) => {
                let parts: Parts = lanes.iter().flat_map(|&lane| self.lowering.parts(lane)).collect();
                self.lowering.construct(ty, &parts)?
            }
            ("extract", &[vector, ..]) => {
                let lane = self.position(operation, 1)?;
                self.lowering.extract_lane(vector, lane)?
            }
            ("insert", &[value, vector, ..]) => {
                let lane = self.position(operation, 2)?;
                self.lowering.insert_lane(vector, value, lane)?
            }
            ("reduction", &[vector, ref start @ ..]) => self.reduce_lanes(operation, vector, start.first().copied())?,
            _ => return Err(operation.unsupported()),
        }))
    }

    fn position(&mut self, operation: &Operation, skipped: usize) -> Result<Operand> {
        match self.mixed_indices(operation, "static_position", &mut operation.operands[skipped..].iter())?[..] {
            [lane] => Ok(index_operand(lane)),
            _ => Err(wrong_operands(operation)),
        }
    }

    fn reduce_lanes(&mut self, operation: &Operation, vector: Operand, start: Option<Operand>) -> Result<Operand> {
        let op = self.reduction_op(operation, "kind", vector.ty)?;
        self.lowering.reduce(op, class_of(op), super::arithmetic::flags(operation), start, vector)
    }
}
