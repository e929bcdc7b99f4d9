//! Decides which loops to unroll.
use wavesmith_ir::{Block, Pos};
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    RunTimeCount,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remark {
    pub pos: Pos,
    pub decision: Decision,
}
impl std::fmt::Display for Remark {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "loop not unrolled: its trip count is not known at compile time")
    }
}
#[derive(Clone, Copy)]
pub struct TripCount {
    exiting: Block,
    exit_side: usize,
    repeats: u32,
    is_exact: bool,
}
impl TripCount {
    /// The side that a block's branch is known to take in an iteration, counted from zero.
    pub fn side_taken(self, block: Block, iteration: u32) -> Option<usize> {
        let side =
            if iteration == self.repeats { Some(self.exit_side) } else { self.is_exact.then_some(1 - self.exit_side) };
        side.filter(|_| block == self.exiting)
    }
}
