//! Assembly text and ELF code objects for wavesmith.
