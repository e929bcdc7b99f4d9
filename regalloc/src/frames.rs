//! Turns `CALL` and `RETURN` into instructions, once the registers and the size of the frame are known.
//!
//! A function's frame holds the registers that it must preserve, and then its private memory, where the stack pointer
//! stands while the body runs.

use wavesmith_isa::Opcode::*;
use wavesmith_isa::call::{self, CALLEE_STACK_BYTES, RETURN_ADDRESS, SPARE, STACK_ALIGN, STACK_POINTER};
use wavesmith_isa::{Class, Features, Format, Generation, Inputs, Inst, KernelInfo, Operand, Program, Reg, Target};

use crate::{Error, register_limit};

/// What a caller sets aside for a callee that it can't see.
const CALLEE_VGPRS: u32 = 128;
/// Every offset in such a frame fits an instruction.
const MOST_FRAME_BYTES: u32 = 4000;
/// SGPRs pass through this VGPR on their way to the stack. It is neither an argument nor a result.
const FERRY: Reg = Reg::vgpr(32, 1);
const ONES: Operand = Operand::Inline(193);
const SP: Operand = Operand::Reg(STACK_POINTER);

/// The registers that a `CALL` changes without naming them.
pub fn clobbers(program: &Program, target: &Target) -> impl Iterator<Item = Reg> + use<> {
    let [sgprs, vgprs] = limits(program, target);
    let keeps_stack_pointer = program.info.is_function;
    call::clobbers(target, sgprs, vgprs).filter(move |&reg| !(keeps_stack_pointer && reg == STACK_POINTER))
}

/// The registers that no temporary of a function may have.
pub const RESERVED: [Reg; 2] = [SPARE, STACK_POINTER];

fn limits(program: &Program, target: &Target) -> [u32; 2] {
    [Class::Sgpr, Class::Vgpr].map(|class| register_limit(class, program, target))
}

pub fn complete(program: &mut Program, target: &Target) -> Result<(), Error> {
    let frame = program.info.scratch_bytes.next_multiple_of(STACK_ALIGN);
    let is_function = program.info.is_function;
    let saves = is_function.then(|| Saves::find(program, target));
    for block in &mut program.blocks {
        for mut inst in std::mem::take(&mut block.insts) {
            match (inst.opcode, &saves) {
                (CALL, _) => write_call(inst.imm as u32, frame, is_function, target, &mut block.insts),
                (RETURN, Some(saves)) => saves.write_epilogue(&mut block.insts),
                _ => {
                    if is_function {
                        move_spill_to_frame(&mut inst);
                    }
                    block.insts.push(inst);
                }
            }
        }
    }
    let limits = limits(program, target);
    let info = &mut program.info;
    let (needed, limit) = match &saves {
        Some(saves) => {
            program.blocks[0].insts.splice(0..0, saves.prologue());
            (frame, MOST_FRAME_BYTES)
        }
        None => {
            reserve_for_callees(info, frame, limits, target);
            (info.scratch_bytes, target.max_scratch_bytes())
        }
    };
    if needed > limit { Err(Error::StackFull { needed, limit }) } else { Ok(()) }
}

/// LLVM keeps a function within the registers that the largest workgroup may have, unless it is told otherwise.
fn reserve_for_callees(info: &mut KernelInfo, frame: u32, [sgpr_limit, vgpr_limit]: [u32; 2], target: &Target) {
    let in_largest_group = target.vgpr_budget(target.least_waves(target.max_group_size()));
    info.vgprs = info.vgprs.max(in_largest_group.max(CALLEE_VGPRS).min(vgpr_limit));
    info.sgprs = sgpr_limit;
    info.uses_vcc = true;
    info.scratch_bytes = frame + CALLEE_STACK_BYTES;
}

fn write_call(symbol: u32, frame: u32, is_function: bool, target: &Target, code: &mut Vec<Inst>) {
    let frame = Operand::word(frame * call::stack_scale(target));
    let [low, high] = [0, 1].map(|half| Operand::from(Reg::sgpr(SPARE.index + half, 1)));
    code.push(if is_function {
        Inst::new(S_ADD_U32, &[SP], &[SP, frame])
    } else {
        Inst::new(S_MOV_B32, &[SP], &[frame])
    });
    code.push(Inst::new(S_GETPC_B64, &[SPARE.into()], &[]));
    code.push(Inst::new(S_ADD_U32, &[low], &[low, Operand::DataDistance { index: symbol, high: false }]));
    code.push(Inst::new(S_ADDC_U32, &[high], &[high, Operand::DataDistance { index: symbol, high: true }]));
    // gfx12 gives the 48 bits of its place without their sign.
    code.extend((target.generation >= Generation::Gfx12).then(|| Inst::new(S_SEXT_I32_I16, &[high], &[high])));
    code.extend(target.generation.is_rdna().then(|| settle(target)));
    code.push(Inst::new(S_SWAPPC_B64, &[RETURN_ADDRESS.into()], &[SPARE.into()]));
    code.push(settle(target));
    code.extend(target.has(Features::RDNA1).then(|| Inst::new(S_WAITCNT_VSCNT, &[], &[])));
    code.extend(is_function.then(|| Inst::new(S_SUB_U32, &[SP], &[SP, frame])));
    code.extend((target.generation == Generation::Gfx8).then(|| Inst::new(S_MOV_B32, &[Reg::M0.into()], &[ONES])));
}

/// Outlasts any hazard, where the code on one side is unknown.
fn settle(target: &Target) -> Inst {
    if target.generation.is_rdna() {
        Inst::new(S_WAITCNT_DEPCTR, &[], &[])
    } else {
        Inst::new(S_NOP, &[], &[]).with_imm(4)
    }
}

/// Only spills have a constant address in a function.
fn move_spill_to_frame(inst: &mut Inst) {
    match (inst.opcode.info().format, inst.srcs) {
        (Format::Mubuf, [Operand::None, _, Operand::Reg(_), Operand::ZERO]) => inst.srcs[3] = SP,
        (Format::Scratch, [Operand::None, _, Operand::None, _]) => inst.srcs[2] = SP,
        _ => {}
    }
}

/// What a function saves at its start. VGPRs are saved in all lanes.
struct Saves {
    target: Target,
    sgprs: Vec<Reg>,
    vgprs: Vec<Reg>,
}

impl Saves {
    fn find(program: &Program, target: &Target) -> Self {
        let mut registers = Vec::new();
        for inst in program.blocks.iter().flat_map(|block| &block.insts) {
            let calls = (inst.opcode == CALL).then_some(RETURN_ADDRESS);
            let written =
                inst.defs.iter().filter_map(|def| if let Operand::Reg(reg) = def { Some(*reg) } else { None });
            let indices = written.chain(calls).flat_map(Reg::indices).map(|index| index as u16);
            // A lane write also reaches the lanes that are off, which belong to the caller.
            registers.extend(indices.filter(|&index| call::must_preserve(index) || inst.opcode == V_WRITELANE_B32));
        }
        if registers.iter().any(|&index| index < Reg::FIRST_VGPR) {
            registers.push(FERRY.index);
        }
        registers.sort_unstable();
        registers.dedup();
        let registers = registers.into_iter().map(|index| Reg { index, size: 1 });
        let (sgprs, vgprs) = registers.partition(|reg| reg.class() == Class::Sgpr);
        Self { target: *target, sgprs, vgprs }
    }

    /// The SGPRs of each load of the ferry, with its slot.
    fn loads(&self) -> impl Iterator<Item = (&[Reg], usize)> {
        self.sgprs.chunks(self.target.wave_size as usize).zip(self.vgprs.len()..)
    }

    fn size(&self) -> Operand {
        let bytes = 4 * (self.vgprs.len() + self.loads().count()) as u32;
        Operand::word(bytes.next_multiple_of(STACK_ALIGN) * call::stack_scale(&self.target))
    }

    fn prologue(&self) -> Vec<Inst> {
        let mut code = vec![settle(&self.target)];
        self.in_all_lanes(&mut code, |code| {
            code.extend(self.vgprs.iter().enumerate().map(|(slot, &vgpr)| self.access(true, vgpr, slot)));
            for (sgprs, slot) in self.loads() {
                let write = |(lane, &sgpr): (u32, &Reg)| {
                    Inst::new(V_WRITELANE_B32, &[FERRY.into()], &[sgpr.into(), Operand::word(lane)])
                };
                code.extend((0..).zip(sgprs).map(write).chain([self.access(true, FERRY, slot)]));
            }
        });
        code.extend((!self.vgprs.is_empty()).then(|| Inst::new(S_ADD_U32, &[SP], &[SP, self.size()])));
        code
    }

    fn write_epilogue(&self, code: &mut Vec<Inst>) {
        code.extend((!self.vgprs.is_empty()).then(|| Inst::new(S_SUB_U32, &[SP], &[SP, self.size()])));
        self.in_all_lanes(code, |code| {
            for (sgprs, slot) in self.loads() {
                let read = |(lane, &sgpr): (u32, &Reg)| {
                    Inst::new(V_READLANE_B32, &[sgpr.into()], &[FERRY.into(), Operand::word(lane)])
                };
                code.push(self.access(false, FERRY, slot));
                code.extend((0..).zip(sgprs).map(read));
            }
            code.extend(self.vgprs.iter().enumerate().map(|(slot, &vgpr)| self.access(false, vgpr, slot)));
        });
        code.push(settle(&self.target));
        code.push(Inst::new(S_SETPC_B64, &[], &[RETURN_ADDRESS.into()]));
    }

    fn in_all_lanes(&self, code: &mut Vec<Inst>, write: impl FnOnce(&mut Vec<Inst>)) {
        if self.vgprs.is_empty() {
            return;
        }
        let (exec, saved) = (self.target.exec().into(), Reg { size: self.target.mask_size(), ..SPARE }.into());
        let copy = |to, from| Inst::new(self.target.mask_opcode(S_MOV_B64), &[to], &[from]);
        code.extend([copy(saved, exec), copy(exec, ONES)]);
        write(code);
        code.push(copy(exec, saved));
    }

    fn access(&self, stores: bool, vgpr: Reg, slot: usize) -> Inst {
        let (result, data) = if stores { (Operand::None, vgpr.into()) } else { (vgpr.into(), Operand::None) };
        let inst = if self.target.has(Features::ARCHITECTED_SCRATCH) {
            Inst::new(
                if stores { SCRATCH_STORE_DWORD } else { SCRATCH_LOAD_DWORD },
                &[result],
                &[Operand::None, data, SP],
            )
        } else {
            let sources = [Operand::None, data, Inputs::SCRATCH_DESCRIPTOR.into(), SP];
            Inst::new(if stores { BUFFER_STORE_DWORD } else { BUFFER_LOAD_DWORD }, &[result], &sources)
        };
        inst.with_imm(4 * slot as i32)
    }
}
