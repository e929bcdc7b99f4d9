//! The kernel descriptor, from which the hardware sets a wave up.

use std::ops::Range;

use wavesmith_isa::{Features, Generation, Target};

use super::{Note, invalid, require};
use crate::Rejection;
use crate::amd::lane::field;

bitflags::bitflags! {
    /// What the first SGPRs hold, in this order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct UserInputs: u32 {
        const SCRATCH_DESCRIPTOR = 1 << 0;
        const DISPATCH_PACKET = 1 << 1;
        const QUEUE = 1 << 2;
        const KERNARGS = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const FLAT_SCRATCH = 1 << 5;
        const PRIVATE_SIZE = 1 << 6;
    }
}

impl UserInputs {
    pub fn sgpr_count(self) -> u32 {
        let size = |input| match input {
            Self::SCRATCH_DESCRIPTOR => 4,
            Self::PRIVATE_SIZE => 1,
            _ => 2,
        };
        self.iter().map(size).sum()
    }
}

const WAVE32: u32 = 1 << 10;
const DYNAMIC_STACK: u32 = 1 << 11;

pub struct Descriptor {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    pub entry_distance: u64,
    /// With the AGPRs, where they share a file.
    pub vgprs: u32,
    /// Without them.
    pub plain_vgprs: u32,
    pub agprs: u32,
    /// With VCC and the other reserved ones.
    pub sgprs: u32,
    /// The first value of the wave's mode register.
    pub mode: u32,
    pub user_inputs: UserInputs,
    /// The words of the arguments that follow them.
    pub preloaded: Range<u32>,
    pub user_sgprs: u32,
    pub group_ids: [bool; 3],
    pub has_scratch: bool,
    pub dynamic_stack: bool,
    /// The number of work-item ids in the first VGPRs.
    pub local_ids: u32,
}

/// The bits that a kernel may set in the three words of resources, and in the properties. The command processor fills
/// in priority, privilege, debugging and the size of LDS.
fn allowed_bits(target: &Target) -> [u32; 4] {
    let (first, third) = match target.generation {
        Generation::Gfx8 => (0x00af_f3ff, 0),
        Generation::Gfx9 => (0x04af_f3ff, if target.has(Features::CDNA2) { 0x1_003f } else { 0 }),
        Generation::Gfx10 => (0xe4af_f03f, 0),
        Generation::Gfx11 => (0xe4af_f03f, 0x3f0),
        Generation::Gfx12 => (0xe40f_f03f, 0xff0),
    };
    let mut inputs = UserInputs::all();
    if target.has(Features::ARCHITECTED_SCRATCH) {
        inputs -= UserInputs::SCRATCH_DESCRIPTOR | UserInputs::FLAT_SCRATCH;
    }
    let wave32 = if target.generation.is_rdna() { WAVE32 } else { 0 };
    let preload = if target.has(Features::CDNA2) { 0xffff_0000 } else { 0 };
    [first, 0x7f00_1fbf, third, inputs.bits() | DYNAMIC_STACK | wave32 | preload]
}

impl Descriptor {
    pub(super) fn read(bytes: &[u8; 64], target: &Target) -> Result<Self, Rejection> {
        let (words, _) = bytes.as_chunks();
        let word = |index: usize| u32::from_le_bytes(words[index]);
        let used @ [first, second, third, properties] = [12, 13, 11, 14].map(word);
        let reserved = [3, 6, 7, 8, 9, 10, 15].map(word) == [0; 7];
        require(reserved, "a reserved word of the descriptor is not zero")?;
        if used.iter().zip(allowed_bits(target)).any(|(word, allowed)| word & !allowed != 0) {
            return Err(invalid(format!("the descriptor sets a bit that must be zero on {}", target.name)));
        }
        let is_same_size = (properties & WAVE32 != 0) == (target.wave_size == 32);
        require(is_same_size, "the descriptor and the note disagree on the wave size")?;
        if second & 1 << 10 != 0 {
            return Err(Rejection::Unsupported("the SGPR with facts about the workgroup".into()));
        }

        let [floats, clamp, ieee, saturate] = [(12, 8), (21, 1), (23, 1), (26, 1)].map(|(at, n)| field(first, at, n));
        // gfx12 has no switch for it, and always clamps NaN to zero.
        let clamp = clamp | u32::from(target.generation == Generation::Gfx12);
        let vgprs = target.descriptor_vgpr_granule() * (field(first, 0, 6) + 1);
        let plain_vgprs = if target.has(Features::CDNA2) { 4 * (field(third, 0, 6) + 1) } else { vgprs };
        require(plain_vgprs <= vgprs.min(target.max_vgprs()), "the descriptor has more plain VGPRs than can be")?;
        let descriptor = Self {
            lds_bytes: word(0),
            scratch_bytes: word(1),
            kernarg_bytes: word(2),
            entry_distance: u64::from(word(4)) | u64::from(word(5)) << 32,
            vgprs,
            plain_vgprs,
            agprs: if target.has(Features::CDNA2) { (vgprs - plain_vgprs).min(target.max_vgprs()) } else { vgprs },
            sgprs: if target.generation.is_rdna() { target.max_sgprs() + 2 } else { 8 * (field(first, 6, 4) + 1) },
            mode: floats | clamp << 8 | ieee << 9 | saturate << 23,
            user_inputs: UserInputs::from_bits_truncate(properties),
            preloaded: field(properties, 23, 9)..field(properties, 23, 9) + field(properties, 16, 7),
            user_sgprs: field(second, 1, 5),
            group_ids: [7, 8, 9].map(|bit| second & 1 << bit != 0),
            has_scratch: second & 1 != 0,
            dynamic_stack: properties & DYNAMIC_STACK != 0,
            local_ids: field(second, 11, 2) + 1,
        };
        descriptor.check(target)?;
        Ok(descriptor)
    }

    fn check(&self, target: &Target) -> Result<(), Rejection> {
        let enabled = self.user_inputs.sgpr_count() + self.preloaded.len() as u32;
        let filled = self.user_sgprs + self.group_ids.iter().filter(|&&has_id| has_id).count() as u32;
        let needs_padding = target.has(Features::SGPR_INIT_BUG) && target.wave_size == 32;
        require(filled >= 16 || !needs_padding, "this processor must fill at least 16 SGPRs")?;
        require((enabled..=16).contains(&self.user_sgprs), "the descriptor miscounts its user SGPRs")?;
        require(self.local_ids <= 3, "the descriptor asks for four work-item ids")?;
        require(self.has_scratch || self.scratch_bytes == 0, "the descriptor has a scratch size, but scratch is off")
    }

    /// One runtime reads the descriptor and another the note, so they must say the same.
    pub(super) fn check_against(&self, note: &Note) -> Result<(), Rejection> {
        let equal = [
            ("the size of LDS", self.lds_bytes, note.lds_bytes),
            ("the size of scratch", self.scratch_bytes, note.scratch_bytes),
            ("the dynamic stack", self.dynamic_stack.into(), note.dynamic_stack.unwrap_or(self.dynamic_stack).into()),
        ];
        // The note rounds the size of the arguments up to whole words.
        let words = [("the size of the arguments", self.kernarg_bytes, note.kernarg_bytes)];
        let enough =
            [("VGPRs", self.vgprs, note.vgprs), ("AGPRs", self.agprs, note.agprs), ("SGPRs", self.sgprs, note.sgprs)];
        let mut differences = (equal.into_iter().filter(|(_, own, noted)| own != noted))
            .chain(words.into_iter().filter(|(_, own, noted)| own.div_ceil(4) != noted.div_ceil(4)))
            .chain(enough.into_iter().filter(|(_, own, noted)| own < noted));
        match differences.next() {
            Some((what, own, noted)) => {
                Err(invalid(format!("the descriptor and the note disagree on {what}: {own} and {noted}")))
            }
            None => Ok(()),
        }
    }
}
