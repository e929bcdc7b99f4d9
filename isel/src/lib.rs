//! Instruction selection for wavesmith.
