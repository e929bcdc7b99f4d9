//! Dependences that the hardware doesn't see, and the instructions that keep them.

mod cdna;
mod rdna;
mod replay;
mod states;
mod traps;

use wavesmith_isa::{Program, Target};

#[derive(Debug, Default)]
pub struct Hazards {
    states: states::WaitStates,
    errata: rdna::Errata,
}

impl Hazards {
    pub fn run(&mut self, program: &mut Program, target: &Target) {
        traps::complete(program, target);
        if target.generation.is_rdna() {
            self.errata.run(program, target);
        } else {
            self.states.run(program, target);
        }
    }
}
