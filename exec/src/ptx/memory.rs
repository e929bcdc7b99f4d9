//! The state spaces. No address is valid in two of them, so an access to the wrong one faults.

use std::ops::Range;

use wavesmith_ir::Space;

use super::types::StateSpace;
use crate::{FaultKind, Memory, Noise};

/// The address of the `.extern .shared` array.
pub const DYNAMIC_SHARED: u64 = 1 << 16;
/// Each of the small spaces has this many addresses to itself.
const SPAN: u64 = 1 << 29;
const SMALL_SPACES: [StateSpace; 4] =
    [StateSpace::Shared, StateSpace::Constant, StateSpace::Parameter, StateSpace::Local];
/// Left between variables, so that an access beyond one meets no other.
const GAP: u64 = 1 << 10;

/// What a launch has done to a byte of global memory.
const WRITTEN: u8 = 1;
const READ_AS_CONSTANT: u8 = 2;

/// What `cvta` adds to an address.
pub fn aperture(space: StateSpace) -> u64 {
    if SMALL_SPACES.contains(&space) { (0x7f00 + space as u64) << 48 } else { 0 }
}

/// The space that a generic address points into.
#[inline]
pub fn window(address: u64) -> StateSpace {
    SMALL_SPACES.into_iter().find(|&space| aperture(space) >> 32 == address >> 32).unwrap_or(StateSpace::Global)
}

/// The variables of one small space, in a stack.
pub struct Bank {
    start: u64,
    /// Each variable's address, and its place among the bytes.
    variables: Vec<(u64, Range<usize>)>,
    bytes: Vec<u8>,
}

impl Bank {
    pub fn new(space: StateSpace) -> Self {
        let index = SMALL_SPACES.iter().position(|&small| small == space).unwrap_or_default();
        Self { start: index as u64 * SPAN + DYNAMIC_SHARED, variables: Vec::new(), bytes: Vec::new() }
    }

    /// Adds zeros, and gives their address. That is no better aligned than asked, so that a false promise shows.
    pub fn add(&mut self, size: u32, align: u32) -> u64 {
        let end = self.variables.last().map_or(self.start, |(address, place)| address + place.len() as u64);
        self.add_at((end + GAP).next_multiple_of(align.into()) | u64::from(align), size)
    }

    fn add_at(&mut self, address: u64, size: u32) -> u64 {
        let place = self.bytes.len()..self.bytes.len() + size as usize;
        self.bytes.resize(place.end, 0);
        self.variables.push((address, place));
        address
    }

    /// Fills the variables from this one on with noise.
    pub fn forget(&mut self, first: usize, noise: &mut Noise) {
        if let Some((_, place)) = self.variables.get(first) {
            noise.fill(&mut self.bytes[place.start..]);
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn count(&self) -> usize {
        self.variables.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.variables.truncate(count);
        self.bytes.truncate(self.variables.last().map_or(0, |(_, place)| place.end));
    }

    /// Copies one whole variable to another of its size, by their numbers.
    pub fn copy(&mut self, from: usize, to: usize) {
        self.bytes.copy_within(self.variables[from].1.clone(), self.variables[to].1.start);
    }

    #[inline]
    pub fn bytes(&mut self, address: u64, size: u32) -> Option<&mut [u8]> {
        let (first, place) = self.variables[..self.variables.partition_point(|&(first, _)| first <= address)].last()?;
        self.bytes[place.clone()].get_mut((address - first) as usize..)?.get_mut(..size as usize)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    /// Through the cache that stores don't reach, as `ld.global.nc` reads.
    ReadConstant,
    Write,
}

/// All but the threads' local memory.
pub struct Memories {
    pub device: Memory,
    /// For each of the device's buffers that has needed it, what was done to each byte.
    history: Vec<Vec<u8>>,
    pub shared: Bank,
    pub constant: Bank,
    pub parameters: Bank,
}

impl Memories {
    pub fn new(device: Memory, dynamic_shared_bytes: u32) -> Self {
        let [mut shared, constant, parameters, _] = SMALL_SPACES.map(Bank::new);
        shared.add_at(DYNAMIC_SHARED, dynamic_shared_bytes);
        Self { device, history: Vec::new(), shared, constant, parameters }
    }

    /// The bytes of an access, which must be aligned to its size. A store to `.param` goes to a call's variables,
    /// which lie in `local`.
    #[inline]
    pub fn access<'a>(
        &'a mut self,
        local: &'a mut Bank,
        (space, address): (StateSpace, u64),
        size: u32,
        purpose: Purpose,
    ) -> Result<&'a mut [u8], FaultKind> {
        let (space, address) = match space {
            StateSpace::Generic => (window(address), address - aperture(window(address))),
            StateSpace::Parameter if address >= local.start => (StateSpace::Local, address),
            _ => (space, address),
        };
        if address & u64::from(size - 1) != 0 {
            return Err(FaultKind::Misaligned { space: ir_space(space), address, align: size });
        }
        let bytes = match space {
            StateSpace::Global | StateSpace::Generic => return self.access_global(address, size, purpose),
            StateSpace::Shared => self.shared.bytes(address, size),
            StateSpace::Local => local.bytes(address, size),
            _ if purpose == Purpose::Write => return Err(FaultKind::ReadOnly { address }),
            StateSpace::Constant => self.constant.bytes(address, size),
            StateSpace::Parameter => self.parameters.bytes(address, size),
        };
        bytes.ok_or_else(|| astray(space, address, size))
    }

    fn access_global(&mut self, address: u64, size: u32, purpose: Purpose) -> Result<&mut [u8], FaultKind> {
        let (buffer, place) =
            self.device.locate(address, size).map_err(|_| astray(StateSpace::Global, address, size))?;
        if purpose != Purpose::Read {
            self.history.resize_with(self.device.buffer_count(), Vec::new);
            let history = &mut self.history[buffer];
            history.resize(self.device.buffer(buffer).len(), 0);
            for deeds in &mut history[place] {
                *deeds |= if purpose == Purpose::Write { WRITTEN } else { READ_AS_CONSTANT };
                if *deeds == WRITTEN | READ_AS_CONSTANT {
                    return Err(FaultKind::WrittenConstant { address });
                }
            }
        }
        self.device.bytes_mut(address, size)
    }
}

/// The fault of an access that meets no variable.
#[cold]
fn astray(space: StateSpace, address: u64, size: u32) -> FaultKind {
    let owner = match SMALL_SPACES.get((address / SPAN) as usize) {
        _ if address % SPAN < DYNAMIC_SHARED && address < 4 * SPAN => space,
        Some(&small) => small,
        None if window(address) != StateSpace::Global => StateSpace::Generic,
        None if address >> 36 != 0 && address >> 56 == 0 => StateSpace::Global,
        None => space,
    };
    match owner == space {
        true => FaultKind::OutOfBounds { space: ir_space(space), address, size },
        false => FaultKind::WrongSpace { used: space.name(), owner: owner.name(), address },
    }
}

fn ir_space(space: StateSpace) -> Space {
    match space {
        StateSpace::Global | StateSpace::Generic => Space::Global,
        StateSpace::Shared => Space::Shared,
        StateSpace::Constant | StateSpace::Parameter => Space::Constant,
        StateSpace::Local => Space::Private,
    }
}
