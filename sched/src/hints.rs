//! What RDNA runs faster with: clauses of loads and delays between dependent instructions.

use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Depctr, Form, Format, Generation, Inst, Operand, Program, Props, Reg, Target, edit};

use crate::{bare, is_transcendental, register};

const LONGEST_CLAUSE: usize = 32;

#[derive(Debug, Default)]
pub struct Hints {
    additions: Vec<(usize, Inst)>,
}

impl Hints {
    pub fn run(&mut self, program: &mut Program, target: &Target) {
        if !target.generation.is_rdna() {
            return;
        }
        for block in &mut program.blocks {
            self.find_hints(&block.insts, target.generation >= Generation::Gfx11);
            edit::insert_all(&mut block.insts, &self.additions);
        }
    }

    fn find_hints(&mut self, insts: &[Inst], has_delays: bool) {
        self.additions.clear();
        let (mut clause_end, mut pipeline) = (0, Pipeline::default());
        // The last `s_delay_alu` and the number of its instruction, if it has room for a second delay.
        let (mut open, mut next) = (None::<(usize, usize)>, 0);
        for (number, together) in insts.chunk_by(|first, _| first.form == Form::Dual).enumerate() {
            let (position, kind) = (next, clause_kind(&together[0]));
            next += together.len();
            if position >= clause_end && kind.is_some() {
                clause_end = position
                    + insts[position..]
                        .iter()
                        .take(LONGEST_CLAUSE)
                        .take_while(|load| clause_kind(load) == kind)
                        .count();
                if clause_end > next {
                    self.additions.push((position, bare(S_CLAUSE, (clause_end - next) as i32)));
                    open = None;
                }
            }
            let Some(delay) = has_delays.then(|| pipeline.issue(together)).flatten() else { continue };
            match open.take() {
                Some((hint, first)) if number - first <= FURTHEST_SECOND => {
                    self.additions[hint].1.imm |= ((number - first) as i32) << 4 | delay << 7;
                }
                _ => {
                    open = Some((self.additions.len(), number));
                    self.additions.push((position, bare(S_DELAY_ALU, delay)));
                }
            }
        }
    }
}

/// A clause keeps other waves from coming between loads of one kind, which tend to share cache lines.
#[inline]
fn clause_kind(inst: &Inst) -> Option<Format> {
    let info = inst.opcode.info();
    (info.has(Props::LOAD) && info.format != Format::Ds).then_some(info.format)
}

/// How many instructions after its first the second delay of one `s_delay_alu` may be for.
const FURTHEST_SECOND: usize = 5;
/// The delays are numbered: the latest four vector instructions from 1, and then these.
const LATEST_TRANSCENDENTAL: i32 = 5;
const ONE_SCALAR_CYCLE: i32 = 9;

const TRANSCENDENTAL_LATENCY: u32 = 10;

/// A bit for each register, modulo 128 within its class. A false match only costs a needless delay.
#[derive(Clone, Copy, Default)]
struct Registers([u128; 2]);

impl Registers {
    #[inline]
    fn add(&mut self, operands: &[Operand]) {
        for reg in operands.iter().filter_map(register).filter(|reg| reg.index != Reg::NULL.index) {
            self.0[reg.class() as usize] |= ((1 << reg.size) - 1) << (reg.index % 128);
        }
    }

    #[inline]
    fn meets(&self, other: &Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] != 0
    }
}

/// The results that are still on their way, the latest first. Without a delay, reading one stalls every wave's
/// vector instructions, not only this one's.
#[derive(Default)]
struct Pipeline {
    vector: [Registers; 4],
    transcendental: [Registers; 3],
    scalar: Registers,
    /// How many vector instructions the latest transcendental one may still take.
    transcendental_time: u32,
}

impl Pipeline {
    /// Gives the delay that an instruction, or a pair, wants.
    #[inline]
    fn issue(&mut self, together: &[Inst]) -> Option<i32> {
        let (first, scalar) = (&together[0], std::mem::take(&mut self.scalar));
        let format = first.opcode.info().format;
        if !format.is_valu() {
            let awaits_results =
                first.opcode == S_WAITCNT_DEPCTR && Depctr::unpack(first.imm).contains(Depctr::VA_VDST);
            if format.is_salu() {
                self.scalar.add(&first.defs[..1]);
            } else if !matches!(format, Format::Sopp | Format::Smem) || awaits_results {
                (self.vector, self.transcendental_time) = Default::default();
            }
            return None;
        }
        let (mut read, mut written) = (Registers::default(), Registers::default());
        for inst in together {
            read.add(&inst.srcs[..3]);
            read.add(&inst.defs[..usize::from(inst.reads_result())]);
            written.add(&inst.defs[..1]);
        }
        // Results of one kind arrive in order, so waiting for one settles those before it.
        let settle = |results: &mut [Registers]| {
            let latest = results.iter().position(|result| result.meets(&read))?;
            results[latest..].fill(Registers::default());
            Some(latest as i32)
        };
        let slow = (self.transcendental_time > 0).then(|| settle(&mut self.transcendental)).flatten();
        let delay =
            slow.map(|index| LATEST_TRANSCENDENTAL + index).or_else(|| settle(&mut self.vector).map(|index| 1 + index));
        if is_transcendental(first.opcode) {
            self.transcendental = [written, self.transcendental[0], self.transcendental[1]];
            self.transcendental_time = TRANSCENDENTAL_LATENCY;
        } else {
            self.vector = [written, self.vector[0], self.vector[1], self.vector[2]];
            self.transcendental_time = self.transcendental_time.saturating_sub(1);
        }
        delay.or(scalar.meets(&read).then_some(ONE_SCALAR_CYCLE))
    }
}
