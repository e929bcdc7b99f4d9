//! The reference interpreter: `docs/ir.md` as a program.
//!
//! Workgroups run one after another. The work-items of a wave run together wherever the IR says that they meet.

mod cell;
mod memory;
mod order;
mod plan;
mod pure;
mod wave;

use wavesmith_ir::{ArgumentKind, FuncId, Function, Kernel, Module};

pub use cell::Doubt;

use crate::{Argument, Error, FaultKind, Launch, Noise, Parameter, Rejection, choose_kernel};
use memory::Memories;
use plan::Plan;
use wave::{Pause, Wave};

/// The lanes in a wave, unless the kernel asks for fewer.
pub const WAVE_SIZE: usize = 64;

/// What the IR doesn't fix about a launch's results.
#[derive(Clone, Debug)]
pub struct Report {
    /// For each argument that is a buffer, the doubt about each byte. Empty for the others.
    pub doubts: Vec<Vec<Doubt>>,
    /// Whether an approximate value chose a branch or an address. Another right run may then differ in any byte.
    pub steered: bool,
}

/// Verifies the module and runs a kernel of it, whose name may be left out if there is only one.
/// The buffers among the arguments change only if the launch finishes.
pub fn run(
    module: &Module,
    kernel: Option<&str>,
    launch: &Launch,
    arguments: &mut [Argument],
) -> Result<Report, Error> {
    wavesmith_ir::verify(module).map_err(|error| Rejection::Module(error.to_string()))?;
    let kernels = module.functions.iter().enumerate().filter_map(|(index, function)| {
        Some(((FuncId::new(index), function.kernel.as_ref()?), function.name.as_str()))
    });
    let (id, kernel) = choose_kernel(kernels, kernel)?;
    launch.check(kernel.group_size, kernel.max_group_size)?;
    Parameter::check(parameters(&module.functions[id], kernel), arguments)?;

    let mut memories = Memories::new(arguments);
    let plan = Plan::new(module, id, kernel, launch, arguments, &mut memories)?;
    let mut state = State { memories, noise: launch.approximate.then(|| Noise::new(launch.seed)), steered: false };
    let starts = (0..launch.group_size() as u32).step_by(plan.wave_size);
    let mut waves: Vec<Wave> = starts.map(|first| Wave::new(&plan, first)).collect();
    for group in launch.groups() {
        state.memories.start_group();
        waves.iter_mut().for_each(|wave| wave.start(group, &mut state));
        run_group(&mut waves, &mut state)?;
    }
    Ok(Report { doubts: state.memories.copy_back(arguments), steered: state.steered })
}

fn parameters<'a>(function: &'a Function, kernel: &'a Kernel) -> impl ExactSizeIterator<Item = Parameter> + 'a {
    kernel.arguments.iter().zip(function.params()).map(|(argument, &param)| match argument.kind {
        ArgumentKind::Scalar => Parameter::Bytes(function.ty(param).bytes()),
        ArgumentKind::Bytes { size, .. } => Parameter::Bytes(size),
        ArgumentKind::Buffer { .. } => Parameter::Buffer,
        ArgumentKind::Shared { .. } => Parameter::Shared,
    })
}

/// The waves take turns until all have finished, and pass a barrier when all stand at it.
fn run_group(waves: &mut [Wave], state: &mut State) -> Result<(), Error> {
    let mut pauses = vec![Pause::Ready; waves.len()];
    loop {
        for (wave, pause) in waves.iter_mut().zip(&mut pauses).filter(|(_, pause)| **pause == Pause::Ready) {
            *pause = wave.resume(state)?;
        }
        if pauses.contains(&Pause::Ready) {
            continue;
        }
        let Some(waiting) = pauses.iter().position(|&pause| pause != Pause::Finished) else { return Ok(()) };
        if pauses.iter().any(|&pause| pause != pauses[waiting]) {
            return Err(waves[waiting].fault(0, FaultKind::BarrierNeverMet));
        }
        pauses.fill(Pause::Ready);
    }
}

/// What the waves share and change.
struct State {
    memories: Memories,
    /// Chooses the errors of approximate operations, if they are to err.
    noise: Option<Noise>,
    steered: bool,
}
