//! The shape of a launch, its arguments, and what the runtime tells a kernel about them.

use std::fmt;

use crate::Rejection;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// Work-items in a workgroup along each axis.
    pub block: [u32; 3],
    /// From 1 to 3.
    pub dimensions: u8,
    /// What OpenCL adds to each global id. Only the interpreter and AMD's emulator take one.
    pub global_offset: [u64; 3],
    /// The size of the kernel's dynamic variable in shared memory.
    pub shared_bytes: u32,
    /// The lanes in a wave of the interpreter, unless the kernel states them: 32 or 64.
    pub wave_size: u32,
    /// The most instructions that one work-item (in AMD's emulator, one wave) may run.
    pub step_limit: u64,
    /// Chooses the noise in unset registers and memory, and the errors of approximate operations.
    pub seed: u64,
    /// Whether approximate operations err up to their bound, instead of being as exact as they can.
    pub approximate: bool,
    /// Whether the emulator's waves take turns at every instruction, instead of each running up to a barrier.
    pub interleave: bool,
    /// Whether AMD's emulator also faults on two things that work from gfx9 on, but that wavesmith never does: a
    /// misaligned wide LDS access, and a negative base in a buffer access to scratch.
    pub cautious: bool,
}

impl Default for Launch {
    fn default() -> Self {
        Self {
            grid: [1; 3],
            block: [1; 3],
            dimensions: 1,
            global_offset: [0; 3],
            shared_bytes: 0,
            wave_size: 64,
            step_limit: 10_000_000,
            seed: 0,
            approximate: false,
            interleave: false,
            cautious: true,
        }
    }
}

impl Launch {
    /// The most shared memory that a workgroup can have, in bytes.
    pub const SHARED_LIMIT: u32 = 65536;

    /// A launch in one dimension.
    pub fn linear(groups: u32, group_size: u32) -> Self {
        Self { grid: [groups, 1, 1], block: [group_size, 1, 1], ..Self::default() }
    }

    /// Checks the shape against a kernel's fixed and largest workgroup.
    pub fn check(&self, required: Option<[u32; 3]>, limit: u32) -> Result<(), Rejection> {
        let fits = |axis: usize| self.grid[axis].checked_mul(self.block[axis]).is_some_and(|items| items > 0);
        if !(1..=3).contains(&self.dimensions) || !(0..3).all(fits) {
            return Err(Rejection::LaunchShape);
        }
        if let Some(required) = required.filter(|&required| required != self.block) {
            return Err(Rejection::GroupSize { required, given: self.block });
        }
        let limit = limit.min(wavesmith_ir::Kernel::GROUP_SIZE_LIMIT);
        match self.group_size() {
            given if given > u64::from(limit) => Err(Rejection::GroupTooLarge { given, limit }),
            _ => Ok(()),
        }
    }

    /// For CUDA and HIP.
    pub(crate) fn check_no_offset(&self) -> Result<(), Rejection> {
        if self.global_offset == [0; 3] { Ok(()) } else { Err(Rejection::GlobalOffset) }
    }

    /// Work-items in a workgroup.
    pub fn group_size(&self) -> u64 {
        self.block.iter().fold(1, |size, &extent| size.saturating_mul(extent.into()))
    }

    /// The ids of all workgroups, x changing fastest.
    pub fn groups(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let [width, height, depth] = self.grid;
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    }

    /// The ids of work-item number `index` of a workgroup. Waves take work-items in this order.
    #[inline]
    pub fn local_id(&self, index: u32) -> [u32; 3] {
        let [width, height, _] = self.block;
        [index % width, index / width % height, index / width / height]
    }

    /// HSA's kernel dispatch packet. The sizes are in bytes, for a work-item and for a workgroup.
    pub fn dispatch_packet(&self, private_size: u32, shared_size: u32, kernarg_address: u64) -> [u8; 64] {
        const KERNEL_DISPATCH: u8 = 2;
        let mut packet = [0; 64];
        packet[0] = KERNEL_DISPATCH;
        packet[2] = self.dimensions;
        for axis in 0..3 {
            put(&mut packet, 4 + 2 * axis, (self.block[axis] as u16).to_le_bytes());
            put(&mut packet, 12 + 4 * axis, self.grid[axis].wrapping_mul(self.block[axis]).to_le_bytes());
        }
        put(&mut packet, 24, private_size.to_le_bytes());
        put(&mut packet, 28, shared_size.to_le_bytes());
        put(&mut packet, 40, kernarg_address.to_le_bytes());
        packet
    }

    /// The hidden arguments of code object version 5. Remainders are zero.
    pub fn hidden_arguments(&self) -> [u8; 256] {
        let mut hidden = [0; 256];
        for axis in 0..3 {
            put(&mut hidden, 4 * axis, self.grid[axis].to_le_bytes());
            put(&mut hidden, 12 + 2 * axis, (self.block[axis] as u16).to_le_bytes());
            put(&mut hidden, 40 + 8 * axis, self.global_offset[axis].to_le_bytes());
        }
        hidden[64] = self.dimensions;
        hidden
    }
}

fn put<const N: usize>(bytes: &mut [u8], offset: usize, field: [u8; N]) {
    bytes[offset..offset + N].copy_from_slice(&field);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A scalar, vector or struct passed by value, in memory order.
    Bytes(Vec<u8>),
    /// A pointer to these bytes. A launch that finishes updates them.
    Buffer(Vec<u8>),
    /// A pointer to this many bytes of shared memory.
    Shared(u32),
    Null,
}

/// What a kernel takes in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Bytes(u32),
    Buffer,
    Shared,
}

impl Parameter {
    /// Checks that there is one argument of the right kind for each parameter.
    pub fn check(parameters: impl ExactSizeIterator<Item = Self>, arguments: &[Argument]) -> Result<(), Rejection> {
        if parameters.len() != arguments.len() {
            return Err(Rejection::ArgumentCount { expected: parameters.len(), given: arguments.len() });
        }
        match parameters.zip(arguments).enumerate().find(|(_, (parameter, argument))| !parameter.takes(argument)) {
            Some((index, (expected, _))) => Err(Rejection::ArgumentMismatch { number: index + 1, expected }),
            None => Ok(()),
        }
    }

    fn takes(self, argument: &Argument) -> bool {
        match (self, argument) {
            (Self::Bytes(size), Argument::Bytes(bytes)) => bytes.len() == size as usize,
            (Self::Buffer, Argument::Buffer(_) | Argument::Null) => true,
            (Self::Shared, Argument::Shared(_) | Argument::Null) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(size) => write!(formatter, "a value of {size} bytes"),
            Self::Buffer => formatter.write_str("a buffer or null"),
            Self::Shared => formatter.write_str("shared memory or null"),
        }
    }
}

/// Of a file's kernels and their names, the one that is wanted, or the only one.
pub fn choose_kernel<'a, T>(kernels: impl Iterator<Item = (T, &'a str)>, wanted: Option<&str>) -> Result<T, Rejection> {
    let mut kernels: Vec<_> = kernels.collect();
    let names = || kernels.iter().map(|(_, name)| name.to_string()).collect();
    let index = match wanted {
        _ if kernels.is_empty() => return Err(Rejection::NoKernel),
        Some(wanted) => kernels
            .iter()
            .position(|&(_, name)| name == wanted)
            .ok_or_else(|| Rejection::UnknownKernel { name: wanted.to_owned(), kernels: names() })?,
        None if kernels.len() == 1 => 0,
        None => return Err(Rejection::SeveralKernels { kernels: names() }),
    };
    Ok(kernels.swap_remove(index).0)
}
