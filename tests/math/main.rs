//! The math library against the `libm` crate, on samples. `tests/ulp` measures it in full.

mod accuracy;
mod basis;
mod compiled;
mod evaluated;
mod inputs;
mod kernel;
mod reference;

use wavesmith_ir::Type;

use crate::accuracy::{Call, bound};
use crate::reference::reference;

#[track_caller]
fn assert_within_bound(call: &Call, place: impl std::fmt::Debug) {
    // In `f64` the reference errs too.
    let slack = if call.ty == Type::F64 && !call.function.is_exact() { 2.0 } else { 0.0 };
    let exact = reference(call);
    let error = call.error(exact);
    assert!(error <= bound(call.function, call.ty) + slack, "{call:?} is {error} ULP from {exact:e}, for {place:?}");
}
