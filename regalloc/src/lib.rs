//! Register allocation and spilling for wavesmith.
//!
//! Each word of a temporary has a live range with holes over the order of the code: VGPRs follow the lane graph and
//! SGPRs the wave graph. Copies are coalesced first, deepest loops first. Two words may share a register unless one is
//! written while the other holds a different value, and a small tuple may join a larger one at an offset. Each group
//! that results gets one place for its whole life, the lowest that is free, found in a bit matrix of registers by
//! positions. Inputs stay where they arrive, short-lived lane masks go to VCC, and registers that cost no wave keep
//! runs of loads off their own addresses. If the groups take more registers than the pressure explains, they are placed
//! again, with those that did not fit choosing first. Only when they do not fit at all are words spilled, by loop depth
//! and next use: constants are made again, SGPRs go to lanes of VGPRs, and VGPRs go to AGPRs or to scratch memory. The spilled
//! program is allocated afresh, with a lower aim each time until it fits. Last, the copies that remain become moves,
//! unless the register is known to hold those bits already. A checker, which shares no analysis with the rest, proves
//! on request that every read still gets its value.

mod assign;
mod check;
mod coalesce;
mod contents;
mod frames;
mod grid;
mod lower;
mod ranges;
mod rotate;
mod spill;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Class, Program, Target};

pub use check::{Fault, Problem};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("registers must be spilled to memory, but the kernel has no scratch descriptor")]
    NeedsScratch,
    #[error("spilled registers bring private memory to {needed} bytes for each work-item, and the limit is {limit}")]
    ScratchFull { needed: u32, limit: u32 },
    #[error("the stack frame needs {needed} bytes for each work-item, and the limit is {limit}")]
    StackFull { needed: u32, limit: u32 },
    #[error("the operands that cannot be spilled need more than {limit} {}", file_name(*.class))]
    OutOfRegisters { class: Class, limit: u32 },
    #[error("register allocation is wrong: {0}")]
    Wrong(#[from] Fault),
}

fn file_name(class: Class) -> &'static str {
    if class == Class::Sgpr { "SGPRs" } else { "VGPRs" }
}

/// One more than the highest number that a `Reg` may cover.
const REGISTER_NUMBERS: usize = 512;

/// The last two SGPRs are left for far branches.
const BRANCH_SGPRS: u32 = 2;

/// The most registers of a class that a kernel may use.
fn register_limit(class: Class, program: &Program, target: &Target) -> u32 {
    match class {
        Class::Sgpr => target.max_sgprs() - BRANCH_SGPRS,
        Class::Vgpr => target.vgpr_budget(target.least_waves(program.info.max_group_size)),
    }
}

/// The allocator's buffers. One value serves any number of programs.
#[derive(Debug, Default)]
pub struct Allocator {
    rotator: rotate::Rotator,
    ranges: ranges::Ranges,
    coalescer: coalesce::Coalescer,
    assigner: assign::Assigner,
    lowerer: lower::Lowerer,
    /// For each instruction of the program at hand, whether allocation added it.
    added: Vec<bool>,
}

impl Allocator {
    /// Replaces every temporary by registers and every pseudo instruction by moves, picks each vector instruction's
    /// encoding, and sets the register counts in `program.info`. With `check`, it also proves the result right.
    ///
    /// A temporary that `v_writelane_b32` writes keeps a VGPR to itself throughout, because that instruction can
    /// reach lanes that are switched off. After an error, the program is of no further use.
    pub fn allocate(
        &mut self,
        program: &mut Program,
        liveness: &Liveness,
        target: &Target,
        check: bool,
    ) -> Result<(), Error> {
        spill::hoist_scratch_setup(program);
        let input = check.then(|| program.clone());
        self.rotator.order_copies(program);
        self.added.clear();
        self.added.resize(program.blocks.iter().map(|block| block.insts.len()).sum(), false);
        if let Err(full) = self.assign(program, liveness, target) {
            self.spill_until_assigned(program, liveness, target, full)?;
        }
        self.lowerer.lower(program, target, self.assigner.registers(), &mut self.added);
        input.map_or(Ok(()), |input| check::check(&input, program, &self.added, target))?;
        if program.info.is_function || program.info.makes_calls { frames::complete(program, target) } else { Ok(()) }
    }

    /// Fails with a class that does not fit.
    fn assign(&mut self, program: &Program, liveness: &Liveness, target: &Target) -> Result<(), Class> {
        self.ranges.compute(program, liveness, target);
        self.coalescer.coalesce(&mut self.ranges, &program.temps, target);
        self.assigner.assign(program, target, &self.ranges, self.coalescer.homes())
    }

    /// A pressure within the limit does not ensure a fit, since tuples need adjacent registers and ranges are not
    /// split. So each failure doubles the slack that spilling leaves, until only the operands remain in registers.
    fn spill_until_assigned(
        &mut self,
        program: &mut Program,
        liveness: &Liveness,
        target: &Target,
        mut full: Class,
    ) -> Result<(), Error> {
        let original = std::mem::take(program);
        let (ranges, coalescer) = (std::mem::take(&mut self.ranges), std::mem::take(&mut self.coalescer));
        let spiller = spill::Spiller::new(
            &original,
            target,
            spill::Analysis { liveness, ranges: &ranges, homes: coalescer.homes() },
        );
        let mut aims: [Option<u32>; 2] = [None; 2];
        let mut spilled_liveness = Liveness::default();
        loop {
            let limit = register_limit(full, &original, target);
            aims[full as usize] = Some(match aims[full as usize] {
                None => limit,
                Some(0) => return Err(Error::OutOfRegisters { class: full, limit }),
                Some(aim) => aim.saturating_sub((limit - aim).max(2)),
            });
            let spilled = spiller.spill(aims, &mut self.added)?;
            spilled_liveness.compute(&spilled);
            match self.assign(&spilled, &spilled_liveness, target) {
                Ok(()) => {
                    *program = spilled;
                    return Ok(());
                }
                Err(class) => full = class,
            }
        }
    }
}
