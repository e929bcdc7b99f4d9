//! Makes the two sides of a copy share registers where no value is lost.

use std::cmp::{Ordering, Reverse};

use rustc_hash::FxHashSet;
use wavesmith_isa::{Target, Temps};

use crate::ranges::{Link, Range, Ranges, Segment, Wish};

/// Ranges of more segments than this are compared only once, however many copies there are between them.
const SHORT_RANGE: usize = 16;

#[derive(Debug, Default)]
pub struct Coalescer {
    homes: Vec<u32>,
    merged: Vec<Segment>,
    /// The pairs of words with long ranges that have been compared. Those that are still two interfere.
    compared: FxHashSet<(u32, u32)>,
}

impl Coalescer {
    /// For each word, the word whose register it shares, which holds the ranges of both.
    /// All the words of a tuple have their homes side by side in one tuple.
    pub fn homes(&self) -> &[u32] {
        &self.homes
    }

    pub fn coalesce(&mut self, ranges: &mut Ranges, temps: &Temps, target: &Target) {
        self.compared.clear();
        self.homes.clear();
        self.homes.extend(0..temps.word_count() as u32);
        ranges.links.sort_by_key(|link| Reverse(link.loop_depth));
        for &link in &ranges.links {
            if !self.join(link, &mut ranges.words, temps, target) {
                ranges.wishes.extend([(link.to, Wish::Beside(link.from)), (link.from, Wish::Beside(link.to))]);
            }
        }
        for word in 0..self.homes.len() {
            self.homes[word] = self.find(word as u32);
        }
    }

    #[inline]
    fn find(&mut self, mut word: u32) -> u32 {
        while self.homes[word as usize] != word {
            let grandparent = self.homes[self.homes[word as usize] as usize];
            self.homes[word as usize] = grandparent;
            word = grandparent;
        }
        word
    }

    /// Moves the smaller tuple into the larger one, if it lies within it when the copy's two sides are lined up.
    fn join(&mut self, link: Link, words: &mut [Range], temps: &Temps, target: &Target) -> bool {
        let [mut host, mut guest] = [link.from, link.to].map(|word| self.find(word));
        if temps.tuple(host as usize).size < temps.tuple(guest as usize).size {
            (host, guest) = (guest, host);
        }
        let [host_tuple, guest_tuple] = [host, guest].map(|word| temps.tuple(word as usize));
        if host_tuple == guest_tuple {
            return host == guest;
        }
        let offset = (host - host_tuple.word).wrapping_sub(guest - guest_tuple.word);
        if offset > u32::from(host_tuple.size - guest_tuple.size) || offset % target.alignment(guest_tuple) != 0 {
            return false;
        }
        let is_long = [host, guest].iter().all(|&word| words[word as usize].len() > SHORT_RANGE);
        if is_long && !self.compared.insert((host, guest)) {
            return false;
        }
        let pairs = host_tuple.words().skip(offset as usize).zip(guest_tuple.words());
        if pairs.clone().any(|(host, guest)| interfere(&words[host], &words[guest])) {
            return false;
        }
        for (host, guest) in pairs {
            self.homes[guest] = host as u32;
            let mut shorter = std::mem::take(&mut words[guest]);
            if shorter.len() > words[host].len() {
                std::mem::swap(&mut shorter, &mut words[host]);
            }
            self.merge(&mut words[host], &shorter);
        }
        true
    }

    /// Only the stretch that `other` spans is rebuilt, so a long chain of copies takes linear time.
    fn merge(&mut self, range: &mut Range, other: &[Segment]) {
        let (Some(first), Some(last)) = (other.first(), other.last()) else { return };
        let from = range.partition_point(|segment| segment.end < first.start);
        let to = from + range[from..].partition_point(|segment| segment.start <= last.end);
        self.merged.clear();
        let mut others = other.iter().peekable();
        for &segment in &range[from..to] {
            while let Some(&earlier) = others.next_if(|other| other.start < segment.start) {
                append(&mut self.merged, earlier);
            }
            append(&mut self.merged, segment);
        }
        others.for_each(|&later| append(&mut self.merged, later));
        if self.merged.len() == to - from {
            range[from..to].copy_from_slice(&self.merged);
        } else {
            range.drain(from..to);
            range.insert_from_slice(from, &self.merged);
        }
    }
}

/// Where segments that do not interfere overlap, the register already holds what the later one brings.
#[inline]
fn append(segments: &mut Vec<Segment>, next: Segment) {
    match segments.last_mut() {
        Some(last) if next.start <= last.end && next.value == last.value => {
            last.written |= next.written && next.start == last.start;
            last.end = last.end.max(next.end);
        }
        Some(last) if next.start < last.end => {
            let start = last.end;
            if start < next.end {
                segments.push(Segment { start, written: false, ..next });
            }
        }
        _ => segments.push(next),
    }
}

/// Whether one is written while the other holds a different value. Overlaps that begin with a block prove nothing:
/// if the values differ there, a write on the way to that block shows it.
fn interfere(first: &[Segment], second: &[Segment]) -> bool {
    let (shorter, mut longer) = if first.len() < second.len() { (first, second) } else { (second, first) };
    shorter.iter().any(|one| {
        longer = &longer[longer.partition_point(|other| other.end <= one.start)..];
        longer.iter().take_while(|other| other.start < one.end).any(|other| {
            one.value != other.value
                && match one.start.cmp(&other.start) {
                    Ordering::Less => other.written,
                    Ordering::Equal => one.written || other.written,
                    Ordering::Greater => one.written,
                }
        })
    })
}
