//! A kernel in machine instructions, and what a loader must know of it.

use smallvec::SmallVec;

use crate::{Class, Features, Inst, Reg, Target, Temp};

/// Machine IR is not SSA: block parameters have become copies, so a word may have several definitions.
///
/// Two graphs share the blocks. VGPRs live along the one that lanes follow, because a write touches active lanes
/// only. SGPRs live along the one that the wave follows. The wave may skip a definition that no lane needs, so a
/// word counts as dead in every block before the first that defines it. SCC and VCC are dead between blocks.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// In the order of the code. A loop's blocks are adjacent, and only the jump to its header goes backward.
    pub blocks: Vec<Block>,
    pub temps: Temps,
    pub info: KernelInfo,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Branches and `s_endpgm` come last. Without `s_branch` or `s_endpgm`, the wave may go on to the next block.
    pub insts: Vec<Inst>,
    /// Where the lanes that ran this block go next. Empty for a block that only steers the wave.
    pub lane_successors: SmallVec<[u32; 2]>,
    /// Where the wave goes next.
    pub wave_successors: SmallVec<[u32; 2]>,
    pub loop_depth: u32,
}

/// The virtual registers. A tuple's words get adjacent registers, aligned as its size demands. An operand that
/// names part of an SGPR tuple is aligned within it.
#[derive(Clone, Debug, Default)]
pub struct Temps {
    tuples: Vec<Temp>,
}

impl Temps {
    #[inline]
    pub fn add(&mut self, class: Class, size: u8) -> Temp {
        let tuple = Temp { word: self.tuples.len() as u32, size, class };
        self.tuples.extend((0..size).map(|_| tuple));
        tuple
    }

    /// The whole tuple that a word belongs to.
    #[inline]
    pub fn tuple(&self, word: usize) -> Temp {
        self.tuples[word]
    }

    pub fn word_count(&self) -> usize {
        self.tuples.len()
    }
}

#[derive(Clone, Debug, Default)]
pub struct KernelInfo {
    pub name: String,
    /// The explicit arguments, then the hidden ones that the kernel may read.
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u32,
    pub kernarg_align: u32,
    pub group_size: Option<[u32; 3]>,
    pub max_group_size: u32,
    pub whole_groups: bool,
    pub inputs: Inputs,
    pub lds_bytes: u32,
    /// For each work-item. Spilling adds to it.
    pub scratch_bytes: u32,
    /// One more than the highest VGPR in use. Set by allocation.
    pub vgprs: u32,
    /// The same for the accumulation registers, which hold spilled VGPRs.
    pub agprs: u32,
    /// One more than the highest numbered SGPR in use. Set by allocation.
    pub sgprs: u32,
    pub uses_vcc: bool,
    /// Other code calls it, as [`crate::call`] describes. No launch starts it.
    pub is_function: bool,
    pub makes_calls: bool,
}

impl KernelInfo {
    /// The VGPRs that count for occupancy. AGPRs follow them in one file, or have a file of the same size.
    pub fn allotted_vgprs(&self, target: &Target) -> u32 {
        match self.agprs > 0 && target.has(Features::CDNA2) {
            true => self.vgprs.next_multiple_of(4) + self.agprs,
            false => self.vgprs.max(self.agprs),
        }
    }
}

bitflags::bitflags! {
    /// What the hardware puts in registers before the first instruction, in the order that it does so.
    /// The first block starts by copying them from there. The x id of the work-item is always in `v0`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        /// The descriptor, which stays in `SCRATCH_DESCRIPTOR` throughout, and the wave's offset after the group ids.
        /// Targets that set scratch up by themselves have neither.
        const SCRATCH = 1 << 0;
        const DISPATCH_PACKET = 1 << 1;
        const QUEUE = 1 << 2;
        const KERNARGS = 1 << 3;
        /// As many unused SGPRs as bring the total to 16.
        const PADDING = 1 << 4;
        const GROUP_ID_X = 1 << 5;
        const GROUP_ID_Y = 1 << 6;
        const GROUP_ID_Z = 1 << 7;
        const LOCAL_ID_Y = 1 << 8;
        const LOCAL_ID_Z = 1 << 9;
    }
}

impl Inputs {
    pub const SCRATCH_DESCRIPTOR: Reg = Reg::sgpr(0, 4);

    pub const GROUP_IDS: Self = Self::GROUP_ID_X.union(Self::GROUP_ID_Y).union(Self::GROUP_ID_Z);

    fn count(self, among: Self) -> u16 {
        (self & among).bits().count_ones() as u16
    }

    /// The number of SGPRs that these inputs take, without the scratch wave offset.
    pub fn sgpr_count(self) -> u16 {
        self.user_sgpr_count() + self.count(Self::GROUP_IDS)
    }

    pub fn user_sgpr_count(self) -> u16 {
        match self.contains(Self::PADDING) {
            true => 16 - self.count(Self::GROUP_IDS),
            false => {
                4 * self.count(Self::SCRATCH) + 2 * self.count(Self::DISPATCH_PACKET | Self::QUEUE | Self::KERNARGS)
            }
        }
    }

    /// The first SGPR of one of these inputs.
    pub fn first_sgpr(self, input: Self) -> u16 {
        let earlier = self & Self::from_bits_retain(input.bits() - 1);
        if Self::GROUP_IDS.contains(input) {
            self.user_sgpr_count() + earlier.count(Self::GROUP_IDS)
        } else {
            earlier.sgpr_count()
        }
    }

    /// The last axis along which a work-item gets its id.
    pub fn last_local_id(self) -> u32 {
        if self.contains(Self::LOCAL_ID_Z) { 2 } else { self.contains(Self::LOCAL_ID_Y).into() }
    }

    /// The SGPRs and the VGPRs that the hardware writes, whether or not the code reads them.
    pub fn filled_registers(self, target: &Target) -> (u32, u32) {
        let vgprs = if target.has(Features::PACKED_IDS) { 1 } else { self.last_local_id() + 1 };
        ((self.sgpr_count() + self.count(Self::SCRATCH)).into(), vgprs)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// May be empty.
    pub name: String,
    pub offset: u32,
    pub size: u32,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    ByValue,
    GlobalBuffer,
    ConstantBuffer,
    DynamicShared { align: u32 },
    Hidden(Hidden),
}

/// An argument that the runtime fills in. The number is the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    BlockCount(u8),
    GroupSize(u8),
    Remainder(u8),
    GlobalOffset(u8),
    GridDims,
}

/// A variable that the code object holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub name: String,
    pub size: u32,
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub init: Vec<u8>,
    /// What the loader writes over those bytes. Only a writable variable has any.
    pub addresses: Vec<DataAddress>,
    pub writable: bool,
    /// It is a function of another file, and has only a name.
    pub is_declaration: bool,
}

/// Eight bytes of a variable that get the address of `Data` number `target`, plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataAddress {
    pub offset: u32,
    pub target: u32,
    pub addend: i32,
}
