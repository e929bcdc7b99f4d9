//! The sizes beyond which a program is refused.

/// Elements in one array. Indices have 32 bits.
pub const ELEMENTS: i64 = i32::MAX as i64;
/// Dimensions of one array.
pub const RANK: i64 = 32;
/// Levels of computations within computations.
pub const NESTING: i64 = 64;
/// Operations and their operands, once calls are inlined and short loops unrolled.
pub const OPERATIONS: i64 = 1 << 21;
