//! Device memory.

use std::ops::Range;

use wavesmith_ir::Space;

use crate::{Argument, FaultKind, Rejection};

/// Each buffer has 256 GiB of addresses to itself, so no 32-bit index reaches another.
const SLOT_BITS: u32 = 38;
const ALIGN: u64 = 256;

/// Asks the system for this many bytes and hands them back, because an allocation that fails later ends the process.
pub fn check_host_memory(bytes: u64) -> Result<(), Rejection> {
    const WORTH_ASKING: u64 = 1 << 24;
    if bytes < WORTH_ASKING {
        return Ok(());
    }
    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    // The optimiser may otherwise drop an allocation that nothing uses.
    std::hint::black_box(&trial);
    outcome.map_err(|_| Rejection::HostMemory(bytes))
}

/// Of all the buffers among the arguments.
pub(crate) fn buffer_bytes(arguments: &[Argument]) -> u64 {
    arguments.iter().map(|it| if let Argument::Buffer(bytes) = it { bytes.len() as u64 } else { 0 }).sum()
}

/// Buffers at addresses far apart. The middle of each lies on a multiple of 4 GiB, so that a lost carry faults.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    buffers: Vec<Buffer>,
}

#[derive(Clone, Debug)]
struct Buffer {
    address: u64,
    bytes: Vec<u8>,
    writable: bool,
}

impl Memory {
    /// Starts with a copy of each buffer among the arguments. Also gives each argument's address, or else 0.
    pub fn with_arguments(arguments: &[Argument]) -> (Self, Vec<u64>) {
        let mut memory = Self::default();
        let place = |argument: &Argument| match argument {
            Argument::Buffer(bytes) => memory.add(bytes.clone(), true),
            _ => 0,
        };
        let addresses = arguments.iter().map(place).collect();
        (memory, addresses)
    }

    /// Hands the buffers back to the arguments that `with_arguments` took.
    pub fn copy_back(self, arguments: &mut [Argument]) {
        let outputs = arguments.iter_mut().filter(|argument| matches!(argument, Argument::Buffer(_)));
        for (output, buffer) in outputs.zip(self.buffers) {
            *output = Argument::Buffer(buffer.bytes);
        }
    }

    /// Adds a buffer and gives its address, a multiple of 256.
    pub fn add(&mut self, bytes: Vec<u8>, writable: bool) -> u64 {
        self.add_aligned(bytes, writable, ALIGN)
    }

    /// The same with an alignment that is a larger power of two.
    pub fn add_aligned(&mut self, bytes: Vec<u8>, writable: bool, align: u64) -> u64 {
        let address = self.next_address(bytes.len(), align);
        self.buffers.push(Buffer { address, bytes, writable });
        address
    }

    /// The address that the next buffer will get.
    pub fn next_address(&self, size: usize, align: u64) -> u64 {
        let middle = (2 * self.buffers.len() as u64 + 1) << (SLOT_BITS - 1);
        middle - (size as u64 / 2).next_multiple_of(align.max(ALIGN))
    }

    pub fn buffer_count(&self) -> usize {
        self.buffers.len()
    }

    /// The buffer that holds an access, numbered in the order of adding, and the bytes' place in it.
    #[inline]
    pub fn locate(&self, address: u64, size: u32) -> Result<(usize, Range<usize>), FaultKind> {
        let number = (address >> SLOT_BITS) as usize;
        let range = self.buffers.get(number).and_then(|buffer| {
            let start = address.checked_sub(buffer.address)? as usize;
            let end = start + size as usize;
            (end <= buffer.bytes.len()).then_some(start..end)
        });
        match range {
            Some(range) => Ok((number, range)),
            None => Err(FaultKind::OutOfBounds { space: Space::Global, address, size }),
        }
    }

    /// Writes before the launch, even to a buffer that the kernel may only read.
    pub(crate) fn initialize(&mut self, address: u64, bytes: &[u8]) {
        if let Ok((number, range)) = self.locate(address, bytes.len() as u32) {
            self.buffers[number].bytes[range].copy_from_slice(bytes);
        }
    }

    /// All of the buffer with a number that `locate` gave.
    #[inline]
    pub fn buffer(&self, number: usize) -> &[u8] {
        &self.buffers[number].bytes
    }

    #[inline]
    pub fn bytes(&self, address: u64, size: u32) -> Result<&[u8], FaultKind> {
        let (number, range) = self.locate(address, size)?;
        Ok(&self.buffers[number].bytes[range])
    }

    #[inline]
    pub fn bytes_mut(&mut self, address: u64, size: u32) -> Result<&mut [u8], FaultKind> {
        let (number, range) = self.locate(address, size)?;
        let buffer = &mut self.buffers[number];
        if !buffer.writable {
            return Err(FaultKind::ReadOnly { address });
        }
        Ok(&mut buffer.bytes[range])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_straddles_a_multiple_of_four_gibibytes() {
        let mut memory = Memory::default();
        let address = memory.add(vec![7; 4096], true);
        assert_ne!(address >> 32, (address + 4095) >> 32);
        assert_eq!(memory.bytes(address + 4092, 4), Ok(&[7; 4][..]));
        let without_carry = address & !0xffff_ffff | (address + 4092) & 0xffff_ffff;
        assert!(memory.bytes(without_carry, 4).is_err());
    }

    #[test]
    fn accesses_stay_within_bounds_and_rights() {
        let mut memory = Memory::default();
        let address = memory.add(vec![0; 10], false);
        for wrong in [0, address - 1, address + 7, u64::MAX] {
            assert!(matches!(memory.bytes(wrong, 4), Err(FaultKind::OutOfBounds { .. })));
        }
        assert_eq!(memory.bytes_mut(address, 4), Err(FaultKind::ReadOnly { address }));
    }
}
