//! Readers that turn other compilers' formats into the IR of wavesmith.
