//! A progress bar for a long batch. It shows only on a terminal.
//!
//! `indicatif` would link the C math library, which every start of the command pays for.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use super::failure::tell;

/// A shorter batch gets no bar.
const PATIENCE: Duration = Duration::from_millis(500);
const REDRAW_TIME: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 30;

pub struct Progress {
    /// Never, without a terminal.
    next_draw: Option<Instant>,
    done: usize,
    total: usize,
    /// Of the line that is on the screen.
    width: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { next_draw: io::stderr().is_terminal().then(|| Instant::now() + PATIENCE), done: 0, total, width: 0 }
    }

    /// Counts one job.
    pub fn step(&mut self) {
        self.done += 1;
        if self.next_draw.is_some_and(|time| time <= Instant::now()) {
            let bar = "=".repeat(BAR_WIDTH * self.done / self.total);
            let line = format!("[{bar:BAR_WIDTH$}] {} of {}", self.done, self.total);
            tell(&format!("\r{line}"));
            (self.next_draw, self.width) = (Some(Instant::now() + REDRAW_TIME), line.len());
        }
    }

    /// Makes way for other text.
    pub fn clear(&mut self) {
        if self.width > 0 {
            tell(&format!("\r{:1$}\r", "", std::mem::take(&mut self.width)));
        }
    }
}
