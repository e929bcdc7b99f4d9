//! A progress bar for a long batch. It shows only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish};

/// A shorter batch gets no bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Progress {
    start: Instant,
    done: u64,
    total: u64,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { start: Instant::now(), done: 0, total: total as u64, bar: None }
    }

    /// Counts one job. If `finish` prints, the bar makes way for it.
    pub fn step(&mut self, prints: bool, finish: impl FnOnce()) {
        match &self.bar {
            Some(bar) if prints => bar.suspend(finish),
            _ => finish(),
        }
        self.done += 1;
        if self.start.elapsed() > PATIENCE {
            let bar = || ProgressBar::new(self.total).with_finish(ProgressFinish::AndClear);
            self.bar.get_or_insert_with(bar).set_position(self.done);
        }
    }
}
