//! The memories that a wave reaches, and scalar loads.

mod access;
mod address;
mod atomic;
mod permute;

pub use access::Access;
pub use address::{
    PRIVATE_APERTURE, SCRATCH_ADDRESS, SHARED_APERTURE, flat_reaches_lds, flat_scratch_start, scratch_descriptor,
};
pub use permute::permutation;

use wavesmith_ir::Space;
use wavesmith_isa::{Inst, Opcode, Operand, Switches};

use super::lane::Integer;
use super::load::Image;
use super::wave::Wave;
use crate::{FaultKind, Memory, Noise};

/// Compilers widen a scalar load within its alignment, so it may run past a buffer's end up to a multiple of this.
const SCALAR_OVERRUN: u64 = 16;

pub struct Device<'a> {
    pub memory: Memory,
    /// Of the workgroup that is running.
    pub lds: Vec<u8>,
    /// See [`crate::Launch::cautious`]. gfx803 needs the caution.
    is_cautious: bool,
    image: &'a Image,
    /// For each buffer, which of its bytes the scalar cache may hold an old copy of. Empty if none.
    written: Vec<Vec<bool>>,
}

impl<'a> Device<'a> {
    pub fn new(memory: Memory, image: &'a Image, lds_bytes: u32, is_cautious: bool) -> Self {
        Self {
            written: vec![Vec::new(); memory.buffer_count()],
            memory,
            lds: vec![0; lds_bytes as usize],
            is_cautious,
            image,
        }
    }

    #[inline]
    fn global(&self, address: u64, size: u32) -> Result<&[u8], FaultKind> {
        self.image.check(address, size, false)?;
        self.memory.bytes(address, size)
    }

    #[inline]
    fn global_mut(&mut self, address: u64, size: u32) -> Result<&mut [u8], FaultKind> {
        self.image.check(address, size, true)?;
        let (buffer, range) = self.memory.locate(address, size)?;
        if self.written[buffer].is_empty() {
            self.written[buffer] = vec![false; self.memory.buffer(buffer).len()];
        }
        self.written[buffer][range].fill(true);
        self.memory.bytes_mut(address, size)
    }

    pub fn invalidate_scalar_cache(&mut self) {
        self.written.fill(Vec::new());
    }

    pub fn scalar_load(&self, wave: &mut Wave, inst: &Inst) -> Result<(), FaultKind> {
        let Operand::Reg(result) = inst.defs[0] else { return Ok(()) };
        let parts = [wave.source(inst, 0), wave.source::<u32>(inst, 1).into(), i64::from(inst.imm) as u64];
        let address = parts.into_iter().fold(0, u64::wrapping_add);
        let size = match inst.opcode {
            Opcode::S_LOAD_I8 | Opcode::S_LOAD_U8 => 1,
            Opcode::S_LOAD_I16 | Opcode::S_LOAD_U16 => 2,
            _ => 4 * u32::from(result.size),
        };
        // The hardware drops the low bits, and may do so before it adds.
        let align = size.min(4);
        if parts.iter().any(|part| !part.is_multiple_of(align.into())) {
            return Err(FaultKind::Misaligned { space: Space::Constant, address, align });
        }
        let overwrites_base = matches!(inst.srcs[0], Operand::Reg(base) if base.overlaps(result));
        if overwrites_base && wave.target.may_replay() && !address.is_multiple_of(size.into()) {
            return Err(FaultKind::Erratum { rule: "a scalar load that may run again in part overwrites its base" });
        }
        let present =
            self.present(address, size).ok_or(FaultKind::OutOfBounds { space: Space::Global, address, size })?;
        let (buffer, range) = self.memory.locate(address, present)?;
        let stale = self.written[buffer].get(range.clone()).and_then(|bytes| bytes.iter().position(|&it| it));
        if let (Some(offset), false) = (stale, inst.modifiers.switches.contains(Switches::GLC)) {
            return Err(FaultKind::StaleScalarLoad { address: address + offset as u64 });
        }

        let mut bytes = [0; 64];
        let (loaded, beyond) = bytes[..size as usize].split_at_mut(present as usize);
        loaded.copy_from_slice(&self.memory.buffer(buffer)[range]);
        Noise::new(address).fill(beyond);
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        wave.sgprs[result.indices()].iter_mut().zip(words).for_each(|(sgpr, word)| *sgpr = word);
        if matches!(inst.opcode, Opcode::S_LOAD_I8 | Opcode::S_LOAD_I16) {
            wave.set_sgpr(result, (wave.sgpr(result) as i32).extract(0, 8 * size) as u64);
        }
        wave.waits.add_scalar_range(address..address + u64::from(present));
        Ok(())
    }

    /// How many bytes of a scalar load are in bounds, if the rest is a harmless overrun.
    fn present(&self, address: u64, size: u32) -> Option<u32> {
        let last = address.wrapping_add(u64::from(size) - 1);
        let overrun = (last % SCALAR_OVERRUN) as u32;
        (size.saturating_sub(overrun).max(1)..=size).rev().find(|&present| self.global(address, present).is_ok())
    }
}
