//! Scheduling, wait counters and hazards for wavesmith.
