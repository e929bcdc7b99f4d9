//! Where the HSA runtime puts what it knows of a launch.

// Offsets among the hidden arguments of code object version 5.
pub(crate) const GROUP_COUNTS: u32 = 0;
pub(crate) const GROUP_SIZES: u32 = 12;
pub(crate) const REMAINDERS: u32 = 18;
pub(crate) const GLOBAL_OFFSETS: u32 = 40;
pub(crate) const DIMENSIONS: u32 = 64;
/// What follows is for services that no kernel here can ask for, such as `printf`.
pub(crate) const KNOWN_HIDDEN_BYTES: u32 = 68;

// Offsets in the dispatch packet.
pub(crate) const PACKET_SETUP: u32 = 2;
pub(crate) const PACKET_GROUP_SIZES: u32 = 4;
pub(crate) const PACKET_GRID_SIZES: u32 = 12;
