//! Runs the waves of one workgroup, and lets them meet at barriers.

use crate::Error;

/// Why a wave has stopped. `B` tells apart the barriers that don't meet each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause<B> {
    /// It can go on, but may be waiting in a loop for another wave's store.
    Ready,
    Barrier(B),
    Finished,
}

pub trait Group {
    type Barrier: Copy + Eq;
    /// Whether a barrier is met without the waves that have finished.
    const EXCUSES_FINISHED: bool;

    fn wave_count(&self) -> usize;
    fn resume(&mut self, wave: usize) -> Result<Pause<Self::Barrier>, Error>;
    /// Called when all stand at a barrier, before any is resumed.
    fn pass_barrier(&mut self) {}
    /// The fault of a wave that stands at a barrier in vain.
    fn never_met(&mut self, wave: usize) -> Error;

    /// The waves take turns until all have finished.
    fn run(&mut self) -> Result<(), Error> {
        let mut pauses = vec![Pause::Ready; self.wave_count()];
        loop {
            for (wave, pause) in pauses.iter_mut().enumerate().filter(|(_, pause)| **pause == Pause::Ready) {
                *pause = self.resume(wave)?;
            }
            if pauses.contains(&Pause::Ready) {
                continue;
            }
            let Some(waiting) = pauses.iter().position(|&pause| pause != Pause::Finished) else { return Ok(()) };
            let is_excused = |pause| Self::EXCUSES_FINISHED && pause == Pause::Finished;
            if pauses.iter().any(|&pause| pause != pauses[waiting] && !is_excused(pause)) {
                return Err(self.never_met(waiting));
            }
            self.pass_barrier();
            pauses.iter_mut().filter(|pause| **pause != Pause::Finished).for_each(|pause| *pause = Pause::Ready);
        }
    }
}
