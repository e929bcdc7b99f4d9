//! Instructions that the work-items of a subgroup or a workgroup run together.

use rspirv::spirv::{GroupOperation, Op as Opcode};
use wavesmith_ir::{Flags, GlobalId, Op, Scope};

use super::Reader;
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Collective, OpenCl, Operand, Scan, TypeId, workgroup_scratch};

#[derive(Clone, Copy)]
pub struct Group {
    /// Where it has a `Scan`, an operand says which.
    collective: Collective,
    /// Whether the first operand is the scope. Otherwise that is the subgroup.
    has_scope: bool,
}

pub fn of(opcode: Opcode) -> Option<Group> {
    use Opcode::*;
    let combine = |op| Collective::Combine(op, Scan::Reduce);
    let collective = match opcode {
        GroupNonUniformElect => Collective::Elect,
        GroupNonUniformAll | GroupAll | SubgroupAllKHR => Collective::All,
        GroupNonUniformAny | GroupAny | SubgroupAnyKHR => Collective::Any,
        GroupNonUniformAllEqual | SubgroupAllEqualKHR => Collective::AllEqual,
        GroupNonUniformBroadcast | GroupNonUniformShuffle | GroupBroadcast | SubgroupReadInvocationKHR => {
            Collective::Shuffle
        }
        GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => Collective::First,
        GroupNonUniformBallot | SubgroupBallotKHR => Collective::Ballot,
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => Collective::BallotBit,
        GroupNonUniformBallotBitCount => Collective::BallotCount(Scan::Reduce),
        GroupNonUniformBallotFindLSB => Collective::BallotLowest,
        GroupNonUniformBallotFindMSB => Collective::BallotHighest,
        GroupNonUniformShuffleXor => Collective::ShuffleRelative(Op::Xor),
        GroupNonUniformShuffleUp => Collective::ShuffleRelative(Op::Sub),
        GroupNonUniformShuffleDown => Collective::ShuffleRelative(Op::Add),
        GroupNonUniformRotateKHR => Collective::Rotate,
        GroupNonUniformQuadBroadcast => Collective::QuadBroadcast,
        GroupNonUniformQuadSwap => Collective::QuadSwap,
        GroupNonUniformIAdd | GroupIAdd | GroupIAddNonUniformAMD => combine(Op::Add),
        GroupNonUniformFAdd | GroupFAdd | GroupFAddNonUniformAMD => combine(Op::FAdd),
        GroupNonUniformIMul | GroupIMulKHR => combine(Op::Mul),
        GroupNonUniformFMul | GroupFMulKHR => combine(Op::FMul),
        GroupNonUniformSMin | GroupSMin | GroupSMinNonUniformAMD => combine(Op::SMin),
        GroupNonUniformUMin | GroupUMin | GroupUMinNonUniformAMD => combine(Op::UMin),
        GroupNonUniformFMin | GroupFMin | GroupFMinNonUniformAMD => combine(Op::FMin),
        GroupNonUniformSMax | GroupSMax | GroupSMaxNonUniformAMD => combine(Op::SMax),
        GroupNonUniformUMax | GroupUMax | GroupUMaxNonUniformAMD => combine(Op::UMax),
        GroupNonUniformFMax | GroupFMax | GroupFMaxNonUniformAMD => combine(Op::FMax),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd | GroupBitwiseAndKHR | GroupLogicalAndKHR => {
            combine(Op::And)
        }
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr | GroupBitwiseOrKHR | GroupLogicalOrKHR => combine(Op::Or),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor | GroupBitwiseXorKHR | GroupLogicalXorKHR => {
            combine(Op::Xor)
        }
        _ => return None,
    };
    let lacks_scope = matches!(
        opcode,
        SubgroupAllKHR
            | SubgroupAnyKHR
            | SubgroupAllEqualKHR
            | SubgroupReadInvocationKHR
            | SubgroupFirstInvocationKHR
            | SubgroupBallotKHR
    );
    Some(Group { collective, has_scope: !lacks_scope })
}

impl Reader<'_> {
    pub(super) fn group(&mut self, group: Group, instruction: &mut Instruction) -> Result<Operand> {
        let Group { mut collective, has_scope } = group;
        let scope = if has_scope { self.execution_scope(instruction)? } else { Scope::Wave };
        if let Collective::Combine(_, scan) | Collective::BallotCount(scan) = &mut collective {
            *scan = match instruction.enumerant("group operation", GroupOperation::from_u32)? {
                GroupOperation::Reduce | GroupOperation::ClusteredReduce => Scan::Reduce,
                GroupOperation::InclusiveScan => Scan::Inclusive,
                GroupOperation::ExclusiveScan => Scan::Exclusive,
                other => return Err(self.unsupported(format!("the group operation `{other:?}`"))),
            };
        }
        let mut operands = self.rest(instruction)?;
        if scope == Scope::Wave {
            return self.lowering.subgroup(collective, &operands);
        }
        // A work-item's place may be a vector.
        if let [_, place] = *operands
            && let Some(lane) = self.lowering.types.element(place.ty).scalar()
        {
            operands.truncate(1);
            operands.extend(self.lowering.parts(place).map(|id| Operand::scalar(lane, id)));
        }
        let (globals, pos) = (&mut self.module.globals, self.lowering.pos);
        let scratch = *self.scratch.get_or_insert_with(|| {
            globals.push(workgroup_scratch(pos));
            GlobalId::new(globals.len() - 1)
        });
        self.lowering.workgroup(collective, &operands, scratch)
    }

    pub(super) fn async_copy(&mut self, event: TypeId, instruction: &mut Instruction) -> Result<Operand> {
        if self.execution_scope(instruction)? != Scope::Workgroup {
            return Err(self.unsupported("an asynchronous copy by a subgroup"));
        }
        let target = self.pointer(instruction.word()?)?;
        let [source, count, stride, earlier] = self.operands(instruction)?;
        let copy = OpenCl::named("async_work_group_strided_copy", false).ok_or_else(|| instruction.unsupported())?;
        let arguments = [target.address, source, count, stride, earlier];
        self.lowering.opencl(copy.of_elements(target.memory), &arguments, event, Flags::empty())
    }
}
