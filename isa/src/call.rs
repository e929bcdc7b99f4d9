//! The calling convention of functions, as LLVM has it from release 11 on.

use crate::{Features, Inputs, Reg, Target};

/// Arguments and results take the VGPRs from `v0` up to this one, which has the work-item's ids in ten bits each.
pub const LOCAL_IDS: Reg = Reg::vgpr(31, 1);
pub const MOST_WORDS: usize = 31;

pub const DISPATCH_PACKET: Reg = Reg::sgpr(4, 2);
pub const QUEUE: Reg = Reg::sgpr(6, 2);
pub const HIDDEN_ARGUMENTS: Reg = Reg::sgpr(8, 2);
pub const DISPATCH_ID: Reg = Reg::sgpr(10, 2);
pub const GROUP_IDS: [Reg; 3] = [Reg::sgpr(12, 1), Reg::sgpr(13, 1), Reg::sgpr(14, 1)];
/// All of the above.
pub const SCALAR_INPUTS: Reg = Reg::sgpr(4, 11);
/// No function expects anything here, or preserves it. Ours keep it free for calls and far branches.
pub const SPARE: Reg = Reg::sgpr(16, 2);
pub const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
/// The stack grows upward.
pub const STACK_POINTER: Reg = Reg::sgpr(32, 1);
/// In each lane's bytes.
pub const STACK_ALIGN: u32 = 16;
/// What a kernel adds to its own frame for a callee that it can't see, as in LLVM.
pub const CALLEE_STACK_BYTES: u32 = 16 << 10;

/// Where a function gets one of a kernel's scalar inputs. Of the arguments, it gets the hidden ones.
pub fn input(input: Inputs) -> Reg {
    match input {
        Inputs::DISPATCH_PACKET => DISPATCH_PACKET,
        Inputs::QUEUE => QUEUE,
        Inputs::KERNARGS => HIDDEN_ARGUMENTS,
        Inputs::GROUP_ID_X => GROUP_IDS[0],
        Inputs::GROUP_ID_Y => GROUP_IDS[1],
        _ => GROUP_IDS[2],
    }
}

/// Whether a caller may expect a function to leave this one register as it was.
pub fn must_preserve(index: u16) -> bool {
    match index.checked_sub(Reg::FIRST_VGPR) {
        Some(vgpr) => (40..256).contains(&vgpr) && vgpr & 8 != 0,
        None => (RETURN_ADDRESS.index..Reg::VCC.index).contains(&index),
    }
}

/// The registers that may change in a call, below these numbers of SGPRs and VGPRs. Later releases of LLVM preserve
/// only every other eight of the SGPRs from `s40` on. The stack pointer is among them, since a kernel sets it anew.
/// `s0` to `s3` last only where they hold the scratch descriptor.
pub fn clobbers(target: &Target, sgprs: u32, vgprs: u32) -> impl Iterator<Item = Reg> + use<> {
    let is_lost = |&index: &u16| index <= STACK_POINTER.index || ((40..96).contains(&index) && index & 8 != 0);
    let first = if target.has(Features::ARCHITECTED_SCRATCH) { 0 } else { Inputs::SCRATCH_DESCRIPTOR.size.into() };
    let scalars = (first..sgprs as u16).filter(is_lost);
    let vectors = (0..vgprs as u16).map(|number| Reg::FIRST_VGPR + number).filter(|&index| !must_preserve(index));
    scalars.chain(vectors).map(|index| Reg { index, size: 1 }).chain([Reg::VCC, Reg::M0])
}

/// What the stack pointer counts for one byte of each lane.
pub fn stack_scale(target: &Target) -> u32 {
    if target.has(Features::ARCHITECTED_SCRATCH) { 1 } else { target.wave_size }
}
