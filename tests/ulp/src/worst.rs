//! The worst error of one function on one type.

use std::cmp::Reverse;
use std::fmt;

use wavesmith_ir::{MathFn, Type};

use crate::accuracy::Call;
use crate::mpfr;
use crate::reference::reference;

/// A reference in `f64` shows an error in `f64` only in whole steps. So MPFR measures this many of the worst again.
const KEPT: usize = 2000;

pub struct Worst {
    function: MathFn,
    ty: Type,
    /// With their distances from the reference.
    calls: Vec<(f64, Call)>,
    /// No call that was dropped is further.
    floor: f64,
}

pub struct Figure {
    pub error: f64,
    pub call: Option<Call>,
    /// Too many calls were as far from the correctly rounded result for all to be measured again.
    is_upper_limit: bool,
}

impl Worst {
    pub fn new(function: MathFn, ty: Type) -> Self {
        Self { function, ty, calls: Vec::new(), floor: 0.0 }
    }

    /// Takes what several machines made of the same operands.
    pub fn add(&mut self, operands: [u64; 2], results: impl Iterator<Item = u64>) {
        let (mut exact, mut previous) = (None, None);
        for found in results.filter(|&found| previous.replace(found) != Some(found)) {
            let call = Call::new(self.function, self.ty, operands, found);
            let distance = call.error(*exact.get_or_insert_with(|| reference(&call)));
            if distance > self.floor {
                self.calls.push((distance, call));
            }
        }
        if self.calls.len() >= 2 * KEPT {
            self.trim();
        }
    }

    fn trim(&mut self) {
        // Edge cases come up again and again.
        let key = |&(distance, call): &(f64, Call)| [distance, call.x, call.y].map(f64::to_bits);
        self.calls.sort_by_key(|entry| Reverse(key(entry)));
        self.calls.dedup_by_key(|entry| key(entry));
        self.floor = self.calls.get(KEPT).map_or(self.floor, |dropped| dropped.0);
        self.calls.truncate(KEPT);
    }

    pub fn figure(mut self) -> Figure {
        use MathFn::*;
        self.trim();
        let needs_digits = self.ty == Type::F64 && !self.function.is_exact();
        let errors = self.calls.iter().map(|&(distance, call)| {
            let is_finite = distance.is_finite() && call.found.is_finite();
            (if needs_digits && is_finite { mpfr::error(&call) } else { distance }, call)
        });
        let worst = errors.max_by(|left, right| left.0.total_cmp(&right.0));
        let error = worst.map_or(0.0, |worst| worst.0);
        let is_formula =
            matches!(self.function, Rootn | Rcbrt | Rhypot | Erfcx | Erfinv | Erfcinv | Normcdf | Normcdfinv)
                || matches!(self.function, J0 | J1 | Y0 | Y1 | I0 | I1);
        let limit = if needs_digits && !is_formula { self.floor + 0.5 } else { 0.0 };
        Figure { error: error.max(limit), call: worst.map(|worst| worst.1), is_upper_limit: limit > error }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.error {
            0.0 => write!(formatter, "0"),
            error if self.is_upper_limit => write!(formatter, "≤ {error:.1}"),
            error => write!(formatter, "{:.2}", (error * 100.0).ceil() / 100.0),
        }
    }
}
