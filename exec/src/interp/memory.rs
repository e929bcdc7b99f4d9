//! The four address spaces, with a doubt beside each byte.

use std::ops::Range;

use wavesmith_ir::Space;

use super::cell::Doubt;
use crate::{Argument, FaultKind, Memory, Rejection};

/// Objects of shared or private memory, at addresses far apart so that an access beyond one meets no other.
#[derive(Default)]
pub struct Layout {
    /// Each object's address, and its place among the bytes.
    objects: Vec<(u64, Range<usize>)>,
}

impl Layout {
    /// Takes sizes and alignments. No object is better aligned than it asks, so that a false promise shows.
    pub fn new(objects: &[(u32, u32)], what: &'static str, limit: u64) -> Result<Self, Rejection> {
        let gap = (1 << 30) / (objects.len() as u64 + 1);
        let (mut layout, mut end) = (Self::default(), 0);
        for &(size, align) in objects {
            let (address, start) = (u64::next_multiple_of(end + gap, align.into()) | u64::from(align), layout.size());
            layout.objects.push((address, start..start + size as usize));
            end = address + u64::from(size);
        }
        match layout.size() as u64 {
            needed if needed > limit => Err(Rejection::TooMuchMemory { what, needed, limit }),
            _ if end > u32::MAX.into() => Err(Rejection::TooMuchMemory { what, needed: end, limit }),
            _ => Ok(layout),
        }
    }

    pub fn size(&self) -> usize {
        self.objects.last().map_or(0, |(_, place)| place.end)
    }

    pub fn address(&self, object: usize) -> u64 {
        self.objects[object].0
    }

    #[inline]
    fn locate(&self, address: u64, size: u32) -> Option<Range<usize>> {
        let (first, place) = self.objects[..self.objects.partition_point(|&(first, _)| first <= address)].last()?;
        let start = place.start + (address - first) as usize;
        Some(start..start + size as usize).filter(|range| range.end <= place.end)
    }
}

/// Copies of one layout: one for a workgroup, or one for each of its work-items.
#[derive(Default)]
struct Local {
    layout: Layout,
    bytes: Vec<u8>,
    doubts: Vec<Doubt>,
}

impl Local {
    fn new(layout: Layout, copies: usize) -> Self {
        Self { bytes: vec![0; layout.size() * copies], doubts: vec![Doubt::default(); layout.size() * copies], layout }
    }

    #[inline]
    fn part(&mut self, copy: usize, place: Range<usize>) -> (&mut [u8], &mut [Doubt]) {
        let start = copy * self.layout.size();
        (&mut self.bytes[start..][place.clone()], &mut self.doubts[start..][place])
    }

    fn forget(&mut self, copy: usize, place: Range<usize>) {
        let (bytes, doubts) = self.part(copy, place);
        bytes.fill(Doubt::UNSET.0);
        doubts.fill(Doubt::UNSET.1);
    }
}

/// The bytes that one work-item's access covers.
#[derive(Clone, Copy)]
pub struct Span {
    pub space: Space,
    /// The work-item's number in its workgroup.
    pub item: usize,
    pub address: u64,
    pub size: u32,
}

pub struct Memories {
    device: Memory,
    /// One list for each of the device's buffers.
    device_doubts: Vec<Vec<Doubt>>,
    argument_addresses: Vec<u64>,
    shared: Local,
    private: Local,
}

impl Memories {
    /// In bytes of the host, with its doubt.
    pub const COST_OF_BYTE: u64 = 1 + size_of::<Doubt>() as u64;

    pub fn new(arguments: &[Argument]) -> Self {
        let (device, argument_addresses) = Memory::with_arguments(arguments);
        let doubts = |argument: &Argument| match argument {
            Argument::Buffer(bytes) => Some(vec![Doubt::default(); bytes.len()]),
            _ => None,
        };
        let device_doubts = arguments.iter().filter_map(doubts).collect();
        Self { device, device_doubts, argument_addresses, shared: Local::default(), private: Local::default() }
    }

    /// Hands the buffers back, and gives the doubts about each argument.
    pub fn copy_back(self, arguments: &mut [Argument]) -> Vec<Vec<Doubt>> {
        self.device.copy_back(arguments);
        let mut doubts = self.device_doubts.into_iter();
        let next = |argument: &Argument| if let Argument::Buffer(_) = argument { doubts.next() } else { None };
        arguments.iter().map(next).map(Option::unwrap_or_default).collect()
    }

    pub fn argument_address(&self, argument: usize) -> u64 {
        self.argument_addresses[argument]
    }

    /// Adds device memory that starts with `init` and goes on with zeros. Gives its address.
    pub fn add(&mut self, init: &[u8], size: usize, align: u32, writable: bool) -> u64 {
        let mut bytes = vec![0; size];
        bytes[..init.len()].copy_from_slice(init);
        self.device_doubts.push(vec![Doubt::default(); size]);
        self.device.add_aligned(bytes, writable, align.into())
    }

    /// Puts an address into an initial value.
    pub fn relocate(&mut self, place: u64, address: u64) {
        self.device.initialize(place, &address.to_le_bytes());
    }

    pub fn set_layouts(&mut self, shared: Layout, private: Layout, group_size: usize) {
        (self.shared, self.private) = (Local::new(shared, 1), Local::new(private, group_size));
    }

    pub fn private_address(&self, object: usize) -> u64 {
        self.private.layout.address(object)
    }

    pub fn start_group(&mut self) {
        self.shared.forget(0, 0..self.shared.layout.size());
    }

    pub fn forget_private(&mut self, item: usize, objects: Range<usize>) {
        objects.for_each(|object| self.private.forget(item, self.private.layout.objects[object].1.clone()));
    }

    #[inline]
    pub fn read(&mut self, span: Span) -> Result<(&[u8], &mut [Doubt]), FaultKind> {
        if matches!(span.space, Space::Shared | Space::Private) {
            return self.write(span).map(|(bytes, doubts)| (&*bytes, doubts));
        }
        let (buffer, place) = self.device.locate(span.address, span.size).map_err(|_| out_of_bounds(span))?;
        Ok((&self.device.buffer(buffer)[place.clone()], &mut self.device_doubts[buffer][place]))
    }

    #[inline]
    pub fn write(&mut self, span: Span) -> Result<(&mut [u8], &mut [Doubt]), FaultKind> {
        let (local, copy) = match span.space {
            Space::Shared => (&mut self.shared, 0),
            Space::Private => (&mut self.private, span.item),
            Space::Global | Space::Constant | Space::Generic => return self.write_device(span),
        };
        let place = local.layout.locate(span.address, span.size).ok_or_else(|| out_of_bounds(span))?;
        Ok(local.part(copy, place))
    }

    #[inline]
    fn write_device(&mut self, span: Span) -> Result<(&mut [u8], &mut [Doubt]), FaultKind> {
        let (buffer, place) = self.device.locate(span.address, span.size)?;
        let (bytes, doubts) = (self.device.bytes_mut(span.address, span.size)?, &mut self.device_doubts[buffer][place]);
        if doubts.iter().any(|doubt| doubt.is_read_only()) {
            let broken = "a store writes bytes that a constant or `read_only` load has read";
            return Err(FaultKind::Undefined(broken.to_owned()));
        }
        Ok((bytes, doubts))
    }
}

fn out_of_bounds(Span { space, address, size, .. }: Span) -> FaultKind {
    FaultKind::OutOfBounds { space, address, size }
}
