//! `wavesmith targets`.

use std::fmt::Write;

use super::failure::Failure;
use super::output;
use crate::Target;
use crate::isa::Features;

pub fn run() -> Result<(), Failure> {
    let mut text = String::new();
    let mut row = |[name, family, lanes, features, products]: [&str; 5]| {
        _ = writeln!(text, "{name:<9}{family:<11}{lanes:<8}{features:<16}{products}");
    };
    row(["Target", "Family", "Lanes", "Features", "Products"]);
    for target in Target::all() {
        let lanes = match (target.wave_size(), target.with_wave_size(64)) {
            (64, _) => "64",
            (_, Some(_)) => "32, 64",
            (_, None) => "32",
        };
        let features = match target {
            Target::Amd(target) if target.has(Features::SRAMECC) => "sramecc, xnack",
            Target::Amd(target) if target.has(Features::XNACK) => "xnack",
            _ => "",
        };
        row([&target.to_string(), target.family(), lanes, features, target.products()]);
    }
    output::write("-".as_ref(), text.as_bytes())
}
