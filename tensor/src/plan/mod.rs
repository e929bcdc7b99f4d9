//! The launches that compute a program's results from its parameters.

mod json;

use crate::Shape;
pub use json::PlanError;

/// Buffers are numbered from zero: the parameters, the results, and then the temporary ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    pub parameters: Vec<Shape>,
    pub results: Vec<Shape>,
    /// The bytes of each.
    pub temporaries: Vec<u64>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Launch(Launch),
    /// While the first byte of buffer `flag` isn't zero: the steps, after which each pair of temporary buffers
    /// exchange their numbers.
    While {
        flag: usize,
        steps: Vec<Step>,
        swaps: Vec<[usize; 2]>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub kernel: String,
    /// Workgroups along each axis.
    pub grid: [u32; 3],
    /// Work-items in a workgroup along each axis.
    pub block: [u32; 3],
    /// The kernel's arguments, each a pointer to a different buffer.
    pub buffers: Vec<usize>,
}

/// Holds a buffer for each of `Plan::buffer_sizes`, and runs kernels on them.
pub trait Device {
    type Error;

    /// Takes `buffers` in place of the launch's own, which loops may have exchanged.
    fn launch(&mut self, launch: &Launch, buffers: &[usize]) -> Result<(), Self::Error>;

    /// Whether a buffer's first byte isn't zero, once all launches so far have ended.
    fn is_set(&mut self, buffer: usize) -> Result<bool, Self::Error>;
}

impl Plan {
    /// In bytes.
    pub fn buffer_sizes(&self) -> impl Iterator<Item = u64> {
        self.parameters.iter().chain(&self.results).map(Shape::bytes).chain(self.temporaries.iter().copied())
    }

    /// Runs the steps. The parameters must be in their buffers, and are left as they are.
    pub fn follow<D: Device>(&self, device: &mut D) -> Result<(), D::Error> {
        follow(&self.steps, &mut (0..self.buffer_sizes().count()).collect::<Vec<_>>(), device)
    }
}

fn follow<D: Device>(steps: &[Step], places: &mut [usize], device: &mut D) -> Result<(), D::Error> {
    let place = |places: &[usize], buffer: usize| places.get(buffer).copied().unwrap_or(buffer);
    for step in steps {
        match step {
            Step::Launch(launch) => {
                device.launch(launch, &launch.buffers.iter().map(|&it| place(places, it)).collect::<Vec<_>>())?;
            }
            Step::While { flag, steps, swaps } => {
                while device.is_set(place(places, *flag))? {
                    follow(steps, places, device)?;
                    for &pair in swaps {
                        if let Ok([first, second]) = places.get_disjoint_mut(pair) {
                            std::mem::swap(first, second);
                        }
                    }
                }
            }
        }
    }
    Ok(())
}
