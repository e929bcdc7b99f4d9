//! The sizes beyond which input is refused.

/// Bytes of input.
pub const INPUT_BYTES: u64 = 1 << 30;
/// Levels of types within types, and of constants within constants.
pub const NESTING: u64 = 64;
/// Scalars in one vector or aggregate value. Types that stay in memory may have more.
pub const VALUE_SCALARS: u64 = 4096;
/// Bytes in one type, variable or `alloca`.
pub const OBJECT_BYTES: u64 = 1 << 30;
/// Bytes of initial values in a module, not counting the zeros at each variable's end.
pub const INITIALIZED_BYTES: u64 = 1 << 28;
/// Scalar values and their uses in lists, over all of a module's functions.
pub const MODULE_VALUES: u64 = 1 << 24;
/// Bytes of text that the uses of MLIR's attribute aliases stand for.
pub const ALIAS_BYTES: u64 = 1 << 24;
/// The bound on a SPIR-V module's ids, as its specification has it.
pub const SPIRV_IDS: u64 = 4_194_303;
/// Buffers of a Vulkan shader.
pub const SHADER_BUFFERS: u64 = 256;
