//! Following a launch plan with buffers on the host.

use wavesmith_exec::{Argument, Launch, Rejection, check_host_memory};
use wavesmith_tensor::plan::{self, Device, Plan};

/// Over all of a plan's buffers.
const MOST_BYTES: u64 = 1 << 34;
/// The steps of `Launch::step_limit` that one round of a plan's loop counts as.
const STEPS_PER_ROUND: u64 = 100;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunPlanError<E> {
    #[error("the plan takes parameters of {expected:?} bytes, not of {given:?}")]
    Parameters { expected: Vec<u64>, given: Vec<u64> },
    #[error("the plan's buffers have more than {MOST_BYTES} bytes in all")]
    Memory,
    #[error(transparent)]
    HostMemory(Rejection),
    #[error("the plan's loops ran for more than {0} rounds, a hundredth of the step limit")]
    Rounds(u64),
    #[error(transparent)]
    Launch(E),
}

/// Gives the bytes of each result, from those of each parameter. `launch` runs the kernel of that name on any
/// executor, with `settings` and the plan's grid.
///
/// ```
/// use wavesmith::exec::{Launch, interp};
/// use wavesmith::{ReadOptions, Source, run_plan};
///
/// let text = "ENTRY main { x = s8[3] parameter(0)  ROOT y = s8[3] multiply(x, x) }";
/// let input = Source::new("square.hlo", text)?.read(&ReadOptions::default())?;
/// let plan = input.plan.expect("HLO always has one");
/// let results = run_plan(&plan, vec![vec![1, 2, 3]], &Launch::default(), |kernel, launch, arguments| {
///     interp::run(&input.module, Some(kernel), launch, arguments).map(drop)
/// })?;
/// assert_eq!(results, [[1, 4, 9]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run_plan<E>(
    plan: &Plan,
    parameters: Vec<Vec<u8>>,
    settings: &Launch,
    mut launch: impl FnMut(&str, &Launch, &mut [Argument]) -> Result<(), E>,
) -> Result<Vec<Vec<u8>>, RunPlanError<E>> {
    let (count, mut buffers) = (plan.parameters.len(), parameters);
    let expected: Vec<u64> = plan.buffer_sizes().take(count).collect();
    let given: Vec<u64> = buffers.iter().map(|bytes| bytes.len() as u64).collect();
    if given != expected {
        return Err(RunPlanError::Parameters { expected, given });
    }
    if plan.buffer_sizes().fold(0, u64::saturating_add) > MOST_BYTES {
        return Err(RunPlanError::Memory);
    }
    check_host_memory(plan.buffer_sizes().skip(count).sum()).map_err(RunPlanError::HostMemory)?;
    buffers.extend(plan.buffer_sizes().skip(count).map(|size| vec![0; size as usize]));
    plan.follow(&mut Host { buffers: &mut buffers, settings, launch: &mut launch, rounds: 0 })?;
    Ok(buffers.into_iter().skip(count).take(plan.results.len()).collect())
}

struct Host<'a, F> {
    buffers: &'a mut [Vec<u8>],
    settings: &'a Launch,
    launch: F,
    rounds: u64,
}

impl<E, F: FnMut(&str, &Launch, &mut [Argument]) -> Result<(), E>> Device for Host<'_, F> {
    type Error = RunPlanError<E>;

    fn launch(&mut self, step: &plan::Launch, buffers: &[usize]) -> Result<(), Self::Error> {
        let lend = |&buffer: &usize| {
            self.buffers.get_mut(buffer).map_or(Argument::Null, |it| Argument::Buffer(std::mem::take(it)))
        };
        let mut arguments: Vec<Argument> = buffers.iter().map(lend).collect();
        let launch = Launch { grid: step.grid, block: step.block, dimensions: 3, ..self.settings.clone() };
        (self.launch)(&step.kernel, &launch, &mut arguments).map_err(RunPlanError::Launch)?;
        for (&buffer, argument) in buffers.iter().zip(arguments) {
            if let (Some(home), Argument::Buffer(bytes)) = (self.buffers.get_mut(buffer), argument) {
                *home = bytes;
            }
        }
        Ok(())
    }

    fn is_set(&mut self, buffer: usize) -> Result<bool, Self::Error> {
        let (is_set, limit) = (
            self.buffers.get(buffer).and_then(|it| it.first()).is_some_and(|&byte| byte != 0),
            self.settings.step_limit / STEPS_PER_ROUND,
        );
        self.rounds += u64::from(is_set);
        if self.rounds > limit { Err(RunPlanError::Rounds(limit)) } else { Ok(is_set) }
    }
}
