//! Operations that look at other lanes, or at where a lane is.

use wavesmith_ir::launch::{GROUP_COUNTS, GROUP_SIZES};
use wavesmith_ir::{Inst, Op, Query, Type};
use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Class, Inst as MachineInst, Memory};

use super::Lanes;
use crate::amd::arithmetic::Shift;
use crate::amd::selection::Selection;
use crate::amd::word::{Fill, Location, Word};

impl Selection<'_> {
    pub fn query(&mut self, query: Query) -> Location {
        match query {
            Query::LocalId(axis) => Word::from(self.abi.local_ids[axis as usize]).into(),
            Query::GroupId(axis) => Word::from(self.abi.group_ids[axis as usize]).into(),
            Query::GroupSize(axis) => {
                let size = self.hidden_field(GROUP_SIZES + 2 * axis as u32);
                self.code.field(size.words[0], size.shift.into(), 16, false).into()
            }
            Query::GroupCount(axis) => self.hidden_field(GROUP_COUNTS + 4 * axis as u32),
            Query::LaneId => {
                let low = self.code.word(V_MBCNT_LO_U32_B32, [Word::ONES, Word::ZERO]);
                if self.target.wave_size == 32 { low } else { self.code.word(V_MBCNT_HI_U32_B32, [Word::ONES, low]) }
                    .into()
            }
            Query::WaveSize => Word::Const(self.target.wave_size).into(),
            Query::DispatchPacket => Word::pair(self.abi.dispatch_packet).into(),
            Query::HiddenArguments => self.hidden_address().into(),
        }
    }

    pub fn across_lanes(&mut self, inst: &Inst) -> Location {
        let [value, lane, _] = inst.args;
        if inst.op == Op::Ballot {
            let ballot = self.code.mask();
            self.set_to_lanes(ballot.into(), Lanes::Where(self.location(value)));
            return Word::pair(ballot).into();
        }
        let mut location = self.location(value);
        if self.uniformity.is_uniform(value) {
            return location;
        }
        if inst.ty == Type::I1 {
            location = self.pick(location, Word::Const(1).into(), Word::ZERO.into()).into();
        }
        for word in location.words.iter_mut().filter(|word| word.is_vector()) {
            *word = match inst.op {
                Op::FirstLane => self.read_lane(*word, None),
                _ if self.uniformity.is_uniform(lane) => {
                    let lane = self.word(lane);
                    self.read_lane(*word, Some(lane))
                }
                _ => {
                    let lane = self.word(lane);
                    self.permute(*word, lane)
                }
            };
        }
        if inst.ty == Type::I1 { self.lowest_bit(location.words[0]) } else { Location { fill: Fill::Any, ..location } }
    }

    fn read_lane(&mut self, word: Word, lane: Option<Word>) -> Word {
        let result = self.code.temp(Class::Sgpr, 1);
        match lane.map(|lane| self.code.scalar(lane)) {
            None => self.code.copy(result, &[word]),
            Some(Word::Const(lane)) => {
                let lane = Word::Const(lane % self.target.wave_size);
                self.code.emit(V_READLANE_B32, &[result.into()], &[word.operand(), lane.operand()]);
            }
            Some(lane) => self.code.emit(V_READLANE_B32, &[result.into()], &[word.operand(), lane.operand()]),
        }
        result.into()
    }

    fn permute(&mut self, word: Word, lane: Word) -> Word {
        let address = self.code.reuse((DS_BPERMUTE_B32, [lane; 3]), |code| [code.shift_by(Shift::Left, lane, 2); 2]);
        let (result, address) = (self.code.temp(Class::Vgpr, 1), self.code.vgpr(address[0]));
        let inst = MachineInst::new(DS_BPERMUTE_B32, &[result.into()], &[address, word.operand()]);
        self.code.push(MachineInst { memory: Memory::CONSTANT, ..inst });
        result.into()
    }
}
