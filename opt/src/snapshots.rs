//! The code as it stands between passes, for people to read.

use std::fmt::{Display, Write};

/// Collects text after the passes that it watches, which at first are none. They have the stopwatch's names.
#[derive(Clone, Debug, Default)]
pub struct Snapshots {
    /// `all` stands for every pass.
    pub watched: Vec<String>,
    pub text: String,
}

impl Snapshots {
    #[inline]
    pub fn watches(&self, pass: &str) -> bool {
        self.watched.iter().any(|watched| watched == pass || watched == "all")
    }

    pub fn add(&mut self, pass: &str, code: impl Display) {
        let _ = writeln!(self.text, "// After {pass}\n{code}");
    }
}
