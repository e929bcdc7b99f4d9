//! The kernel descriptor, from which the hardware sets a wave up.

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

const DYNAMIC_STACK: u32 = 1 << 11;

pub struct Descriptor {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    pub entry_distance: u64,
    pub vgprs: u32,
    /// With VCC and the other reserved ones.
    pub sgprs: u32,
    /// The first value of the wave's mode register.
    pub mode: u32,
    pub user_inputs: UserInputs,
    pub user_sgprs: u32,
    pub group_ids: [bool; 3],
    pub has_scratch: bool,
    pub dynamic_stack: bool,
    /// The number of work-item ids in the first VGPRs.
    pub local_ids: u32,
}

impl Descriptor {
    pub(super) fn read(bytes: &[u8; 64]) -> Result<Self, Rejection> {
        let (words, _) = bytes.as_chunks();
        let word = |index: usize| u32::from_le_bytes(words[index]);
        let [first, second, properties] = [word(12), word(13), word(14)];
        let reserved = [3, 6, 7, 8, 9, 10, 11, 15].map(word) == [0; 8];
        require(reserved, "a reserved word of the descriptor is not zero")?;
        // The command processor fills in priority, privilege, debugging and the size of LDS. The rest is of later GPUs.
        let foreign =
            first & 0xfb50_0c00 | second & 0x80ff_e040 | properties & !(UserInputs::all().bits() | DYNAMIC_STACK);
        require(foreign == 0, "the descriptor sets a bit that must be zero on gfx9")?;
        if second & 1 << 10 != 0 {
            return Err(Rejection::Unsupported("the SGPR with facts about the workgroup".into()));
        }

        let [floats, clamp, ieee, saturate] = [(12, 8), (21, 1), (23, 1), (26, 1)].map(|(at, n)| field(first, at, n));
        let descriptor = Self {
            lds_bytes: word(0),
            scratch_bytes: word(1),
            kernarg_bytes: word(2),
            entry_distance: u64::from(word(4)) | u64::from(word(5)) << 32,
            vgprs: 4 * (field(first, 0, 6) + 1),
            sgprs: 8 * (field(first, 6, 4) + 1),
            mode: floats | clamp << 8 | ieee << 9 | saturate << 23,
            user_inputs: UserInputs::from_bits_truncate(properties),
            user_sgprs: field(second, 1, 5),
            group_ids: [7, 8, 9].map(|bit| second & 1 << bit != 0),
            has_scratch: second & 1 != 0,
            dynamic_stack: properties & DYNAMIC_STACK != 0,
            local_ids: field(second, 11, 2) + 1,
        };
        descriptor.check()?;
        Ok(descriptor)
    }

    fn check(&self) -> Result<(), Rejection> {
        let enabled = self.user_inputs.sgpr_count();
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
        let enough = [("VGPRs", self.vgprs, note.vgprs), ("SGPRs", self.sgprs, note.sgprs)];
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
