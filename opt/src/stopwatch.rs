//! Where a compile's time goes.

use std::time::{Duration, Instant};

/// Adds up the time between laps, by name. It does nothing until it is started.
#[derive(Clone, Debug, Default)]
pub struct Stopwatch {
    lap_start: Option<Instant>,
    totals: Vec<(&'static str, Duration)>,
}

impl Stopwatch {
    pub fn start(&mut self) {
        self.lap_start = Some(Instant::now());
    }

    /// Charges the time since the last lap to a pass.
    #[inline]
    pub fn lap(&mut self, pass: &'static str) {
        if let Some(start) = self.lap_start {
            let now = Instant::now();
            self.lap_start = Some(now);
            self.add(pass, now - start);
        }
    }

    pub fn add(&mut self, pass: &'static str, time: Duration) {
        match self.totals.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += time,
            None => self.totals.push((pass, time)),
        }
    }

    /// In the order that the passes first ran.
    pub fn totals(&self) -> &[(&'static str, Duration)] {
        &self.totals
    }
}
