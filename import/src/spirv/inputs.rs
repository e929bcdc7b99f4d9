//! Built-in variables. Nearly every use takes one lane of one, so nothing is computed before that lane is known.

use rspirv::spirv::BuiltIn;
use wavesmith_ir::{Axis, Emit, Flags, IntCond, Op, Query, Type};

use super::Reader;
use super::ids::{Id, Meaning};
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Collective, Operand, Parts, TypeId};

/// A pointer to a built-in variable or to one of its lanes, or a vector that was loaded from one.
#[derive(Clone, Copy)]
pub struct Input {
    pub built_in: BuiltIn,
    pub ty: Id,
    pub lane: Option<u8>,
    pub is_pointer: bool,
}

impl Reader<'_> {
    /// The pointer that an access chain gives, if its one index is constant. Only then is that index consumed.
    pub(super) fn input_lane(&mut self, input: Input, ty: Id, instruction: &Instruction) -> Result<Option<Input>> {
        if !input.is_pointer || input.lane.is_some() || instruction.remaining() != 1 {
            return Ok(None);
        }
        let index = self.value(self.stream.last_word(instruction))?;
        let lane = self.lowering.constant_of(index).and_then(|lane| lane.try_into().ok());
        Ok(lane.map(|lane| Input { ty, lane: Some(lane), ..input }))
    }

    pub(super) fn load_input(&mut self, input: Input, type_id: Id, ty: TypeId) -> Result<Meaning> {
        if !input.is_pointer {
            return Err(self.invalid("the operand of a load is not a pointer"));
        }
        Ok(match ty.scalar() {
            Some(_) => Meaning::Value(self.input(input.built_in, input.lane, ty)?, type_id),
            None => Meaning::Input(Input { ty: type_id, is_pointer: false, ..input }),
        })
    }

    /// For any other use, the value is computed in the entry block, and a pointer is to a private copy.
    pub(super) fn settle_input(&mut self, id: Id, input: Input) -> Result<Operand> {
        let value = self.hoisted(|this| {
            let ty = if input.is_pointer { this.pointee(input.ty)? } else { this.ty(input.ty)? }.value;
            let value = this.input(input.built_in, input.lane, ty)?;
            if !input.is_pointer {
                return Ok(value);
            }
            let layout = this.lowering.types[ty];
            let copy = this.lowering.slot(layout.size, layout.align);
            this.lowering.store(value, copy, None, Flags::empty()).map(|()| copy)
        })?;
        self.ids.settle(id, Meaning::Value(value, input.ty));
        Ok(value)
    }

    /// A built-in variable's value, or that of one lane.
    pub(super) fn input(&mut self, built_in: BuiltIn, lane: Option<u8>, ty: TypeId) -> Result<Operand> {
        use BuiltIn::*;
        if let (Some(lanes @ ..=4), None) = (self.lowering.types.lanes(ty), lane) {
            let (element, mut parts) = (self.lowering.types.element(ty), Parts::new());
            for lane in 0..lanes {
                let value = self.input(built_in, Some(lane as u8), element)?;
                parts.push(self.lowering.part(value, 0));
            }
            return self.lowering.construct(ty, &parts);
        }
        let (is_shader, out) = (self.outline.is_shader, &mut self.lowering);
        let axis = lane.and_then(|lane| Axis::ALL.get(usize::from(lane)).copied());
        let value = match (built_in, axis) {
            (LocalInvocationId, Some(axis)) => out.query(Query::LocalId(axis)),
            (WorkgroupId, Some(axis)) => out.query(Query::GroupId(axis)),
            // Vulkan's grids have no offset and no partial workgroups.
            (GlobalInvocationId, Some(axis)) if is_shader => {
                let factors = [Query::GroupId(axis), Query::GroupSize(axis)].map(|query| out.query(query));
                let terms = [out.apply(Op::Mul, &factors), out.query(Query::LocalId(axis))];
                out.apply(Op::Add, &terms)
            }
            (NumWorkgroups, Some(axis)) if is_shader => out.query(Query::GroupCount(axis)),
            (SubgroupSize, _) if is_shader => out.query(Query::WaveSize),
            (DeviceIndex, _) => out.constant(Type::I32, 0),
            _ if let Some(cond) = mask_condition(built_in) => {
                let mask = out.subgroup(Collective::Mask(cond), &[])?;
                out.part(mask, lane.unwrap_or(0).min(3).into())
            }
            _ => {
                let name =
                    function_of(built_in).ok_or_else(|| self.unsupported(format!("the built-in `{built_in:?}`")))?;
                let axis = lane.map(|lane| Operand::scalar(Type::I32, self.lowering.constant(Type::I32, lane.into())));
                return self.built_in(name, axis.as_slice(), ty, Flags::empty());
            }
        };
        self.resized(Operand::scalar(Type::I32, value), ty, false)
    }
}

fn mask_condition(built_in: BuiltIn) -> Option<IntCond> {
    Some(match built_in {
        BuiltIn::SubgroupEqMask => IntCond::Eq,
        BuiltIn::SubgroupGeMask => IntCond::UGe,
        BuiltIn::SubgroupGtMask => IntCond::UGt,
        BuiltIn::SubgroupLeMask => IntCond::ULe,
        BuiltIn::SubgroupLtMask => IntCond::ULt,
        _ => return None,
    })
}

fn function_of(built_in: BuiltIn) -> Option<&'static str> {
    use BuiltIn::*;
    Some(match built_in {
        GlobalInvocationId => "get_global_id",
        GlobalSize => "get_global_size",
        GlobalOffset => "get_global_offset",
        GlobalLinearId => "get_global_linear_id",
        LocalInvocationIndex => "get_local_linear_id",
        NumWorkgroups => "get_num_groups",
        WorkgroupSize => "get_local_size",
        EnqueuedWorkgroupSize => "get_enqueued_local_size",
        WorkDim => "get_work_dim",
        SubgroupSize => "get_sub_group_size",
        SubgroupMaxSize => "get_max_sub_group_size",
        NumSubgroups => "get_num_sub_groups",
        NumEnqueuedSubgroups => "get_enqueued_num_sub_groups",
        SubgroupId => "get_sub_group_id",
        SubgroupLocalInvocationId => "get_sub_group_local_id",
        _ => return None,
    })
}
