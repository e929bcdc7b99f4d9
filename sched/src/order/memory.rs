//! The order that memory accesses must keep.

use std::ops::Range;

use wavesmith_isa::{Format, Inst, Memory, Opcode, Operand, Props};

use crate::{may_reach_any_space, writes_memory};

/// How many stores a load may pass by its address.
const STORE_WINDOW: usize = 16;

#[derive(Clone, Debug)]
struct Access {
    node: u32,
    /// In its block.
    position: usize,
    /// Differs between two accesses with the same address operands if one of those was written in between.
    version: Option<u32>,
}

/// The accesses to one address space since the last fence. Its stores keep their order, so following one is
/// following all before it.
#[derive(Debug, Default)]
struct Space {
    stores: Vec<Access>,
    /// Since the last store.
    loads: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct MemoryOrder {
    /// Global memory, LDS and scratch.
    spaces: [Space; 3],
    fence: Option<u32>,
}

impl MemoryOrder {
    pub fn reset(&mut self) {
        self.fence = None;
        for space in &mut self.spaces {
            space.stores.clear();
            space.loads.clear();
        }
    }

    /// Notes an access or a fence, and calls `follow` with the nodes that it must come after.
    pub fn add(
        &mut self,
        node: u32,
        insts: &[Inst],
        position: usize,
        version: impl Fn(&Operand) -> Option<u32>,
        mut follow: impl FnMut(u32),
    ) {
        let inst = &insts[position];
        let info = inst.opcode.info();
        let is_fence =
            info.has(Props::SIDE_EFFECT) || inst.memory.contains(Memory::ORDERED) || may_reach_any_space(inst);
        let is_shuffle = !info.has(Props::LOAD | Props::STORE | Props::ATOMIC);
        if !is_fence && (is_shuffle || inst.memory.contains(Memory::CONSTANT)) {
            return;
        }
        // Rising can't make a load see a write, if there is none before it.
        let rises_freely = !is_fence && inst.memory.contains(Memory::UNWRITTEN);
        self.fence.filter(|_| !rises_freely).into_iter().for_each(&mut follow);
        if is_fence {
            for space in &self.spaces {
                space.loads.iter().copied().chain(space.stores.last().map(|store| store.node)).for_each(&mut follow);
            }
            self.reset();
            self.fence = Some(node);
            return;
        }
        let space = &mut self.spaces[match info.format {
            Format::Ds => 1,
            Format::Mubuf | Format::Scratch => 2,
            _ => 0,
        }];
        let access = || Access { node, position, version: address(inst).iter().filter_map(&version).max() };
        if writes_memory(inst) {
            space.loads.drain(..).chain(space.stores.last().map(|store| store.node)).for_each(follow);
            space.stores.push(access());
            return;
        }
        if !rises_freely && !space.stores.is_empty() {
            let load = access();
            let recent = space.stores.iter().rev();
            let passed = recent.clone().take(STORE_WINDOW).take_while(|store| are_apart(insts, store, &load)).count();
            recent.skip(passed).take(1).for_each(|store| follow(store.node));
        }
        space.loads.push(node);
    }
}

/// The operands that make up an address.
fn address(inst: &Inst) -> [Operand; 3] {
    let [first, second, third, fourth] = inst.srcs;
    match inst.opcode.info().format {
        Format::Ds => [first, Operand::None, Operand::None],
        Format::Smem => [first, second, Operand::None],
        _ => [first, third, fourth],
    }
}

fn are_apart(insts: &[Inst], store: &Access, load: &Access) -> bool {
    let (first, second) = (&insts[store.position], &insts[load.position]);
    let same_base = store.version == load.version
        && first.opcode.info().format == second.opcode.info().format
        && first.modifiers == second.modifiers
        && address(first) == address(second);
    same_base && {
        let (written, read) = (extents(first), extents(second));
        written.iter().all(|written| read.iter().all(|read| written.end <= read.start || read.end <= written.start))
    }
}

/// Bytes from the address that include all that a vector access touches.
fn extents(inst: &Inst) -> [Range<i32>; 2] {
    let info = inst.opcode.info();
    let loaded = 4 * i32::from(info.defs[0].size());
    let stored = 4 * i32::from(info.srcs[1].size());
    if !info.has(Props::TWO_OFFSETS) {
        return [(); 2].map(|()| inst.imm..inst.imm.saturating_add(loaded.max(stored)));
    }
    use Opcode::{DS_READ2ST64_B32, DS_READ2ST64_B64, DS_WRITE2ST64_B32, DS_WRITE2ST64_B64};
    let size = stored.max(loaded / 2);
    let is_strided = matches!(inst.opcode, DS_READ2ST64_B32 | DS_READ2ST64_B64 | DS_WRITE2ST64_B32 | DS_WRITE2ST64_B64);
    let unit = if is_strided { 64 * size } else { size };
    [inst.imm & 255, inst.imm >> 8 & 255].map(|offset| offset * unit..offset * unit + size)
}
