//! The instructions at which threads wait for each other.

use super::{Action, Form, Qualifiers, Shape};
use crate::ptx::types::Scalar;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    /// Of the whole workgroup. If it is aligned, all must be at one and the same instruction.
    Barrier {
        is_aligned: bool,
        reduction: Option<Reduction>,
    },
    ActiveMask,
    /// These three have a member mask as their last operand.
    WarpBarrier,
    Vote(Reduction),
    Shuffle(Shuffle),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    All,
    Any,
    Uniform,
    Count,
    Ballot,
}

impl Reduction {
    /// Takes the lane and the vote of each thread.
    pub fn apply(self, votes: impl Iterator<Item = (usize, bool)>) -> u64 {
        let (mut ballot, mut ayes, mut noes) = (0, 0, 0);
        for (lane, vote) in votes {
            ballot |= u64::from(vote) << lane;
            *(if vote { &mut ayes } else { &mut noes }) += 1;
        }
        match self {
            Self::All => (noes == 0).into(),
            Self::Any => (ayes > 0).into(),
            Self::Uniform => (ayes == 0 || noes == 0).into(),
            Self::Count => ayes,
            Self::Ballot => ballot,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

impl Shuffle {
    /// The lane to read, if that is in range. `bounds` packs a clamp and the mask of a segment.
    pub fn source(self, lane: usize, operand: u64, bounds: u64) -> Option<usize> {
        let [operand, clamp, segment] = [operand, bounds, bounds >> 8].map(|field| field as usize & 31);
        let limit = lane & segment | clamp & !segment;
        let source = match self {
            Self::Up => return lane.checked_sub(operand).filter(|&source| source >= limit),
            Self::Down => lane + operand,
            Self::Butterfly => lane ^ operand,
            Self::Index => lane & segment | operand & !segment,
        };
        (source <= limit).then_some(source)
    }
}

pub fn decode(name: &str, [results, _]: Shape, qualifiers: &mut Qualifiers) -> Option<Form> {
    let (word, truth) = (Scalar::U32, Scalar::PREDICATE);
    let form = |meeting, results: &[_], sources: &[_]| Some(Form::new(Action::Meet(meeting), results, sources));
    let (is_sync, bits) = (qualifiers.take("sync"), qualifiers.types.first().map(|ty| ty.bits));
    match (name, is_sync, bits) {
        ("activemask", false, Some(32)) => form(Meeting::ActiveMask, &[word], &[]),
        ("bar", true, None) if qualifiers.take("warp") => form(Meeting::WarpBarrier, &[], &[word]),
        ("shfl", true, Some(32)) => {
            let shuffle = match qualifiers.words.pop()? {
                "up" => Shuffle::Up,
                "down" => Shuffle::Down,
                "bfly" => Shuffle::Butterfly,
                "idx" => Shuffle::Index,
                _ => return None,
            };
            let bits = qualifiers.types[0];
            form(Meeting::Shuffle(shuffle), [bits, truth].get(..results.max(1))?, &[bits, word, word, word])
        }
        ("vote", true, Some(bits)) => {
            let reduction = match (qualifiers.words.pop()?, bits) {
                ("all", 1) => Reduction::All,
                ("any", 1) => Reduction::Any,
                ("uni", 1) => Reduction::Uniform,
                ("ballot", 32) => Reduction::Ballot,
                _ => return None,
            };
            form(Meeting::Vote(reduction), &qualifiers.types[..1], &[truth, word])
        }
        ("bar" | "barrier", ..) => {
            qualifiers.take("cta");
            let is_aligned = name == "bar" || qualifiers.take("aligned");
            let reduction = match (is_sync, qualifiers.take("red"), qualifiers.words.pop(), bits) {
                (true, false, None, None) => {
                    return form(Meeting::Barrier { is_aligned, reduction: None }, &[], &[word]);
                }
                (false, true, Some("and"), Some(1)) => Some(Reduction::All),
                (false, true, Some("or"), Some(1)) => Some(Reduction::Any),
                (false, true, Some("popc"), Some(32)) => Some(Reduction::Count),
                _ => return None,
            };
            form(Meeting::Barrier { is_aligned, reduction }, &qualifiers.types[..1], &[word, truth])
        }
        _ => None,
    }
}
