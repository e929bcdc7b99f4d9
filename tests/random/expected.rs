//! What the interpreter gives, and how far the IR fixes it.

use wavesmith::exec::interp::{self, Doubt};
use wavesmith::exec::{Argument, Launch};
use wavesmith::ir::eval::is_nan;
use wavesmith::ir::{Module, Type};

use crate::check::Outcome;
use crate::setting::{APPROXIMATE_ARGUMENT, APPROXIMATE_PLACES, KERNEL};

pub struct Expected {
    arguments: Vec<Argument>,
    doubts: Vec<Vec<Doubt>>,
}

impl Expected {
    pub fn new(module: &Module, launch: &Launch, arguments: &[Argument]) -> Outcome<Self> {
        let mut arguments = arguments.to_vec();
        let report = interp::run(module, Some(KERNEL), launch, &mut arguments)?;
        if report.steered {
            return Err("an approximate value steers the program".into());
        }
        Ok(Self { arguments, doubts: report.doubts })
    }

    /// How many 32-bit words the program stores to, and how many of those are compared in every bit.
    pub fn word_counts(&self) -> [usize; 2] {
        // Nothing stores to the input.
        let words = self.doubts[1..].iter().flat_map(|doubts| doubts.as_chunks::<4>().0);
        let written = words.filter(|word| word.iter().any(|doubt| doubt.is_written()));
        let is_compared = |word: &[Doubt; 4]| word.iter().all(|doubt| doubt.settled_bits() == 0xff);
        written.fold([0, 0], |[written, compared], word| [written + 1, compared + usize::from(is_compared(word))])
    }

    /// Approximations are no matter here, since the exact math sequences start from them.
    pub fn check_still_fixed(&self, doubts: &[Vec<Doubt>]) -> Outcome<()> {
        for (number, (before, after)) in self.doubts.iter().zip(doubts).enumerate() {
            let became_open = |(before, after): (&Doubt, &Doubt)| before.settled_bits() & after.open_bits() != 0;
            if let Some(at) = before.iter().zip(after).position(became_open) {
                return Err(format!("an open value: argument {number} at byte {at} was fixed before").into());
            }
        }
        Ok(())
    }

    pub fn compare(&self, found: &[Argument]) -> Outcome<()> {
        for (number, pair) in self.arguments.iter().zip(found).enumerate() {
            let (Argument::Buffer(expected), Argument::Buffer(found)) = pair else { continue };
            if expected == found {
                continue;
            }
            let doubts = &self.doubts[number];
            let differs = |at: usize| (expected[at] ^ found[at]) & doubts[at].settled_bits() != 0;
            let word = |bytes: &[u8], at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
            let is_wrong = |&at: &usize| {
                let bound = APPROXIMATE_PLACES[at / 8 % APPROXIMATE_PLACES.len()];
                (at..at + 8).any(differs)
                    || number == APPROXIMATE_ARGUMENT && !is_near(bound, word(expected, at), word(found, at))
            };
            if let Some(at) = (0..expected.len()).step_by(8).find(is_wrong) {
                let (expected, found) = (word(expected, at), word(found, at));
                return Err(format!(
                    "wrong value: argument {number} at byte {at} is {found:#018x}, not {expected:#018x}"
                )
                .into());
            }
        }
        Ok(())
    }
}

fn is_near((ty, steps): (Type, u64), expected: u64, found: u64) -> bool {
    let rank = |bits: u64| i128::from(bits & !ty.sign_bit()) * if bits & ty.sign_bit() == 0 { 1 } else { -1 };
    match (is_nan(ty, expected), is_nan(ty, found)) {
        (false, false) => rank(expected).abs_diff(rank(found)) <= steps.into(),
        (expected, found) => expected == found,
    }
}
