//! Calls to functions of other modules, and functions that other modules call. Allocation adds the stack's upkeep.

use wavesmith_ir::{FuncId, Function, Kernel, Op, Type, Value};
use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Class, Inst, Operand, Reg, Temp, call};

use crate::amd::abi::ID_BITS;
use crate::amd::arithmetic::Shift;
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Word};
use crate::{Error, ErrorKind};

/// A function may run in any launch.
pub(crate) const ANY_LAUNCH: Kernel = Kernel {
    arguments: Vec::new(),
    group_size: None,
    max_group_size: Kernel::GROUP_SIZE_LIMIT,
    states_largest_size: false,
    whole_groups: false,
    wave_size: None,
};

/// What a function keeps until it returns.
#[derive(Debug)]
pub(crate) struct Callee {
    lanes: Temp,
    results: Vec<Temp>,
}

fn word_count(ty: Type) -> u8 {
    ty.bytes().div_ceil(4) as u8
}

/// The first `count` VGPRs.
fn passed(count: usize) -> Operand {
    if count == 0 { Operand::None } else { Reg::vgpr(0, count as u8).into() }
}

pub(crate) fn check_function(function: &Function, has_shared_variables: bool) -> Result<(), Error> {
    let words = |types: &mut dyn Iterator<Item = Type>| types.map(|ty| usize::from(word_count(ty))).sum::<usize>();
    let most_words = words(&mut function.param_types()).max(words(&mut function.results.iter().copied()));
    let faults = [
        (most_words > call::MOST_WORDS, "passing more than 31 words"),
        (has_shared_variables, "a shared variable"),
        (function.slots.iter().any(|slot| slot.align > call::STACK_ALIGN), "private memory aligned to over 16 bytes"),
    ];
    let fault = faults.into_iter().find(|fault| fault.0).map(|(_, what)| ErrorKind::InFunction(what));
    fault
        .map_or_else(|| ErrorKind::check_results(&function.results), Err)
        .map_err(|kind| Error { pos: function.pos, kind })
}

impl Selection<'_> {
    pub fn call(&mut self, value: Value, callee: FuncId) -> Result<(), ErrorKind> {
        let arguments = self.outgoing_words(self.function.args(value));
        let results: Vec<Value> = self.function.results(value).collect();
        let result_words: usize = results.iter().map(|&result| usize::from(word_count(self.function.ty(result)))).sum();
        let symbol = self.abi.callees.iter().position(|&known| known == callee);
        let Some(symbol) = symbol.filter(|_| arguments.len().max(result_words) <= call::MOST_WORDS) else {
            return Err(ErrorKind::Operation { op: Op::Call(callee), ty: self.function.ty(value) });
        };
        (self.abi.info.makes_calls, self.abi.uses_scratch, self.abi.uses_hidden) = (true, true, true);
        let ids = self.packed_local_ids();
        let hidden = self.argument_address(self.abi.hidden_start);
        self.copy_to(Reg::vgpr(0, 0), &arguments);
        self.copy_to(call::LOCAL_IDS, &[ids]);
        self.copy_to(call::DISPATCH_PACKET, &Word::pair(self.abi.dispatch_packet));
        self.copy_to(call::QUEUE, &Word::pair(self.abi.queue));
        self.copy_to(call::HIDDEN_ARGUMENTS, &hidden);
        self.code.emit(UNDEF, &[call::DISPATCH_ID.into()], &[]);
        self.copy_to(call::GROUP_IDS[0], &self.abi.group_ids.map(Word::from));
        let sources = [passed(arguments.len()), call::LOCAL_IDS.into(), call::SCALAR_INPUTS.into()];
        self.code.push(Inst::new(CALL, &[passed(result_words)], &sources).with_imm(symbol as i32));
        self.receive(&results);
        Ok(())
    }

    fn packed_local_ids(&mut self) -> Word {
        let ids = self.abi.local_ids.map(Word::from);
        let packed = self.code.reuse((CALL, ids), |code| {
            let upper = code.shift_or(ids[2], ID_BITS, ids[1]);
            [code.shift_or(upper, ID_BITS, ids[0]); 2]
        });
        packed[0]
    }

    /// Narrow integers are extended with zeros.
    fn outgoing_words(&mut self, values: &[Value]) -> Vec<Word> {
        let mut words = Vec::new();
        for &value in values {
            match self.function.ty(value) {
                Type::I1 => words.push(self.pick(self.location(value), Word::Const(1).into(), Word::ZERO.into())),
                Type::I8 | Type::I16 => words.push(self.extended(value, false)),
                ty => words.extend(&self.pair(value)[..word_count(ty).into()]),
            }
        }
        words
    }

    fn copy_to(&mut self, first: Reg, words: &[Word]) {
        for (index, word) in (first.index..).zip(words) {
            self.code.emit(COPY, &[Reg { index, size: 1 }.into()], &[word.operand()]);
        }
    }

    /// Defines values that arrive in the VGPRs from `v0` on.
    fn receive(&mut self, values: &[Value]) {
        let mut next = 0;
        let mut take = |value| {
            let temp = self.code.temp(Class::Vgpr, word_count(self.function.ty(value)));
            self.code.emit(COPY, &[temp.into()], &[Reg::vgpr(next, temp.size).into()]);
            next += u16::from(temp.size);
            Word::pair(temp)
        };
        let arrived: Vec<_> = values.iter().map(|&value| take(value)).collect();
        for (&value, words) in values.iter().zip(arrived) {
            let is_mask = self.function.ty(value) == Type::I1;
            let location = if is_mask { self.lowest_bit(words[0]) } else { Location::from(words) };
            self.define(value, location);
        }
    }

    /// Takes the parameters, and moves the private variables to the function's frame.
    pub fn enter_function(&mut self) {
        self.receive(self.function.params());
        self.place_variables();
        let words = self.function.results.iter().flat_map(|&ty| 0..word_count(ty));
        let (results, lanes) = (words.map(|_| self.code.temp(Class::Vgpr, 1)).collect(), self.code.mask());
        self.code.emit(COPY, &[lanes.into()], &[self.code.exec()]);
        self.abi.callee = Some(Callee { lanes, results });

        let pointer = self.code.temp(Class::Sgpr, 1);
        self.code.emit(COPY, &[pointer.into()], &[call::STACK_POINTER.into()]);
        let frame = self.code.shift_by(Shift::Right, pointer.into(), call::stack_scale(self.target).ilog2());
        for value in (0..self.function.insts.len()).map(Value::new).filter(|&value| self.use_counts[value] > 0) {
            if matches!(self.function.op(value), Op::Slot(_)) {
                self.locations[value] = self.code.add(frame, self.locations[value].words[0]).into();
            }
        }
    }

    /// Each lane's results wait until all lanes have come to the end.
    pub fn keep_results(&mut self, values: &[Value]) {
        let words = self.outgoing_words(values);
        for (&result, word) in self.abi.callee.iter().flat_map(|callee| &callee.results).zip(words) {
            self.code.copy(result, &[word]);
        }
    }

    pub fn leave_function(&mut self, Callee { lanes, results }: Callee) {
        self.code.emit_on_masks(S_MOV_B64, self.code.exec(), &[lanes.into()]);
        self.copy_to(Reg::vgpr(0, 0), &Vec::from_iter(results.iter().map(|&result| result.into())));
        self.code.emit(RETURN, &[], &[passed(results.len())]);
    }
}
