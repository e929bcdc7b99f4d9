//! Math for GPU kernels, written in the IR of wavesmith.
