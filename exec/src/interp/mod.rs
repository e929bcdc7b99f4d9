//! The reference interpreter: `docs/ir.md` as a program.
//!
//! Workgroups run one after another. The work-items of a wave run together wherever the IR says that they meet.

mod cell;
mod memory;
mod order;
mod plan;
mod pure;
mod wave;

use wavesmith_ir::{ArgumentKind, FuncId, Function, Kernel, Module, Value};

pub use cell::Doubt;

use crate::group::{Group, Pause};
use crate::{Argument, Error, FaultKind, Launch, Noise, Parameter, Rejection, choose_kernel};
use memory::Memories;
use plan::Plan;
use wave::Wave;

const MAX_WAVE_SIZE: usize = 64;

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
    let (id, kernel) = check_launch(module, kernel, launch, arguments)?;
    if !matches!(launch.wave_size, 32 | 64) {
        return Err(Rejection::Unsupported(format!("waves of {} lanes", launch.wave_size)).into());
    }

    crate::check_host_memory(Memories::COST_OF_BYTE * crate::memory::buffer_bytes(arguments))?;
    let mut memories = Memories::new(arguments);
    let plan = Plan::new(module, id, kernel, launch, arguments, &mut memories)?;
    let mut state = State { memories, noise: launch.approximate.then(|| Noise::new(launch.seed)), steered: false };
    let starts = (0..launch.group_size() as u32).step_by(plan.wave_size);
    let mut waves: Vec<Wave> = starts.map(|first| Wave::new(&plan, first)).collect();
    for group in launch.groups() {
        state.memories.start_group();
        waves.iter_mut().for_each(|wave| wave.start(group, &mut state));
        Workgroup { waves: &mut waves, state: &mut state }.run()?;
    }
    Ok(Report { doubts: state.memories.copy_back(arguments), steered: state.steered })
}

/// Finds a kernel of a valid module, and checks a launch and its arguments against it.
pub fn check_launch<'a>(
    module: &'a Module,
    kernel: Option<&str>,
    launch: &Launch,
    arguments: &[Argument],
) -> Result<(FuncId, &'a Kernel), Rejection> {
    let kernels = module.functions.iter().enumerate().filter_map(|(index, function)| {
        Some(((FuncId::new(index), function.kernel.as_ref()?), function.name.as_str()))
    });
    let (id, kernel) = choose_kernel(kernels, kernel)?;
    launch.check(kernel.group_size, kernel.max_group_size)?;
    Parameter::check(parameters(&module.functions[id], kernel), arguments)?;
    Ok((id, kernel))
}

fn parameters<'a>(function: &'a Function, kernel: &'a Kernel) -> impl ExactSizeIterator<Item = Parameter> + 'a {
    kernel.arguments.iter().zip(function.params()).map(|(argument, &param)| match argument.kind {
        ArgumentKind::Scalar => Parameter::Bytes(function.ty(param).bytes()),
        ArgumentKind::Bytes { size, .. } => Parameter::Bytes(size),
        ArgumentKind::Buffer { .. } => Parameter::Buffer,
        ArgumentKind::Shared { .. } => Parameter::Shared,
    })
}

struct Workgroup<'a, 'b> {
    waves: &'b mut [Wave<'a>],
    state: &'b mut State,
}

impl Group for Workgroup<'_, '_> {
    type Barrier = (FuncId, Value);
    const EXCUSES_FINISHED: bool = false;

    fn wave_count(&self) -> usize {
        self.waves.len()
    }

    fn resume(&mut self, wave: usize) -> Result<Pause<Self::Barrier>, Error> {
        self.waves[wave].resume(self.state)
    }

    fn never_met(&mut self, wave: usize) -> Error {
        self.waves[wave].fault(0, FaultKind::BarrierNeverMet)
    }
}

/// What the waves share and change.
struct State {
    memories: Memories,
    /// Chooses the errors of approximate operations, if they are to err.
    noise: Option<Noise>,
    steered: bool,
}
