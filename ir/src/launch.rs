//! Where the HSA runtime puts what it knows of a launch.

// Offsets among the hidden arguments of code object version 5.
pub const GROUP_COUNTS: u32 = 0;
pub const GROUP_SIZES: u32 = 12;
pub const REMAINDERS: u32 = 18;
pub const GLOBAL_OFFSETS: u32 = 40;
pub const DIMENSIONS: u32 = 64;
/// What follows is for services that no kernel here can ask for, such as `printf`.
pub const KNOWN_HIDDEN_BYTES: u32 = 68;

// Offsets in the dispatch packet.
pub const PACKET_SETUP: u32 = 2;
pub const PACKET_GROUP_SIZES: u32 = 4;
pub const PACKET_GRID_SIZES: u32 = 12;
