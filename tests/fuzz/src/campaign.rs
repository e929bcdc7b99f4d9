//! A run that goes on after a panic, and keeps its state in a folder for `tests/peers/fuzz.py`.
//!
//! - `current` is the input being tried. It outlives a stack overflow, a failed allocation and a hang.
//! - `counts` has the numbers of inputs that were refused, only read, and used, as three 64-bit words.
//! - `findings` has the smallest input for each place that panicked, and its message.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::panic;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Reach;

/// The place and the message. `inspect` catches panics itself, so only the hook sees them all.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

pub struct Campaign {
    findings: PathBuf,
    current: File,
    counts_file: File,
    counts: [AtomicU64; 3],
}

impl Campaign {
    pub fn start(folder: PathBuf) -> Self {
        panic::set_hook(Box::new(|info| {
            let place = info.location().map(ToString::to_string).unwrap_or_default();
            *PANIC.lock().unwrap() = Some((place, info.to_string()));
        }));
        let [current, counts_file] = ["current", "counts"].map(|name| File::create(folder.join(name)).unwrap());
        Self { findings: folder.join("findings"), current, counts_file, counts: Default::default() }
    }

    /// Gives `None` after a panic.
    pub fn attempt(&self, input: &[u8], try_input: fn(&[u8]) -> Reach) -> Option<Reach> {
        self.current.write_all_at(input, 0).and_then(|()| self.current.set_len(input.len() as u64)).unwrap();
        let reach = panic::catch_unwind(|| try_input(input)).unwrap_or(Reach::Refused);
        let count = self.counts[reach as usize].fetch_add(1, Ordering::Relaxed) + 1;
        self.counts_file.write_all_at(&count.to_le_bytes(), 8 * reach as u64).unwrap();
        let Some((place, message)) = PANIC.lock().unwrap().take() else { return Some(reach) };
        self.keep(input, &place, &message);
        None
    }

    fn keep(&self, input: &[u8], place: &str, message: &str) {
        let words: Vec<_> = place.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let file = self.findings.join(words[words.len().saturating_sub(5)..].join("-"));
        if !fs::metadata(&file).is_ok_and(|known| known.len() <= input.len() as u64) {
            fs::write(&file, input).and_then(|()| fs::write(file.with_extension("txt"), message)).unwrap();
        }
    }
}
