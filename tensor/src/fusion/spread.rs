//! How work is shared among work-items.

use std::ops::Range;

use crate::shape::product;

const GROUP_SIZE: i64 = 256;
/// The lanes that every wave has.
pub const LEAST_WAVE: i64 = 32;
/// Enough workgroups to keep a GPU busy.
const MANY_GROUPS: i64 = 64;
/// A dot's workgroup is a square of this side.
pub const TILE: i64 = 16;

/// An array as `[outer, length, inner]`. Each of its `outer * inner` lines runs along the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub outer: i64,
    pub length: i64,
    pub inner: i64,
}

impl Axis {
    pub fn of(dims: &[i64], axes: Range<usize>) -> Self {
        Self { outer: product(&dims[..axes.start]), inner: product(&dims[axes.end..]), length: product(&dims[axes]) }
    }

    /// Each element is a line.
    pub fn flat(count: i64) -> Self {
        Self { outer: count, length: 1, inner: 1 }
    }

    pub fn lines(self) -> i64 {
        self.outer * self.inner
    }
}

/// Each line is worked on by a team within one workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub lines: i64,
    /// A power of two that is no more than the length of a line.
    pub team: i64,
    /// Whether neighbouring work-items take neighbouring lines, as columns need, rather than being of one team.
    pub is_across: bool,
}

impl Spread {
    pub fn of(axis: Axis) -> Self {
        let (lines, Axis { length, inner, .. }) = (axis.lines(), axis);
        let most = match () {
            () if inner == 1 && length < 4 => 1,
            () if inner == 1 && (length > 2048 || length >= GROUP_SIZE && lines < GROUP_SIZE) => GROUP_SIZE,
            () if inner == 1 => LEAST_WAVE,
            () if length <= 32 || lines >= MANY_GROUPS * GROUP_SIZE => 1,
            () => GROUP_SIZE / round_up(lines).min(LEAST_WAVE),
        };
        let team = most.min(1 << length.ilog2());
        Self { lines, team, is_across: inner > 1 && team > 1 }
    }

    /// The lines in a workgroup, a power of two.
    pub fn teams(self) -> i64 {
        (round_up(self.lines) * self.team).clamp(LEAST_WAVE, GROUP_SIZE) / self.team
    }

    pub fn groups(self) -> i64 {
        (self.lines + self.teams() - 1) / self.teams()
    }

    /// Whether so few workgroups have so much to do that a second round pays.
    pub fn leaves_device_idle(self, axis: Axis) -> bool {
        self.groups() < MANY_GROUPS && axis.length / self.team >= 2048
    }

    /// Whether the teams may also write whole lines, rather than leave that to a wider kernel.
    pub fn can_write(self, axis: Axis) -> bool {
        self.groups() >= MANY_GROUPS || axis.length / self.team <= 64
    }
}

fn round_up(count: i64) -> i64 {
    (count as u64).next_power_of_two() as i64
}

/// The rows and the columns of a dot's result that one work-item sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling(pub [i64; 2]);

impl Tiling {
    /// The largest that leaves enough workgroups, for a result of `[batch, m, n]`.
    pub fn of(dims: &[i64]) -> Self {
        let fitted = |most: i64| Self([1, 2].map(|axis| most.min(round_up((dims[axis] / TILE).max(1)))));
        [4, 2].map(fitted).into_iter().find(|it| product(&it.groups(dims)) >= MANY_GROUPS).unwrap_or(Self([1, 1]))
    }

    pub fn groups(self, dims: &[i64]) -> [i64; 3] {
        let [m, n] = [0, 1].map(|side| (dims[1 + side] + TILE * self.0[side] - 1) / (TILE * self.0[side]));
        [dims[0], m, n]
    }
}
