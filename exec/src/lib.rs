//! The reference interpreter and the GPU emulator of wavesmith.
