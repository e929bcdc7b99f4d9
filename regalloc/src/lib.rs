//! Register allocation and spilling for wavesmith.
