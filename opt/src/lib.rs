//! The target-neutral optimiser of wavesmith.
