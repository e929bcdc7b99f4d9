//! A run that follows a plan: arrays in, arrays out.

use super::executor::{Gpu, Measure};
use super::runner::{RunOptions, first_mistake, interpreter_failure};
use crate::cli::failure::{Failure, Status};
use crate::exec::interp;
use crate::tensor::{Element, Plan, Shape};
use crate::{Diagnostic, Input, RunPlanError, run_plan};

pub(super) const NEEDS_GRID: &str = "a kernel needs `--grid` and `--block`; only HLO and StableHLO bring their own";

/// An array as NumPy describes it, in row-major order.
pub struct Tensor {
    /// Such as `<f4` or `|b1`. A `bf16` is `<V2`, as `ml_dtypes` saves it.
    pub element: String,
    pub shape: Vec<u64>,
    pub data: Vec<u8>,
}

pub struct Outcome {
    pub results: Vec<Tensor>,
    pub(super) measures: Vec<Measure>,
    pub remarks: Vec<Diagnostic>,
}

impl RunOptions {
    /// Runs HLO or StableHLO, or code compiled from it together with its plan's JSON. Never panics.
    /// A count of `results` is checked before anything runs.
    pub fn run_planned(
        &self,
        name: &str,
        bytes: &[u8],
        plan: Option<&[u8]>,
        parameters: Vec<Tensor>,
        results: Option<usize>,
    ) -> Result<Outcome, Failure> {
        let executor = self.executor(name, bytes)?;
        first_mistake([(self.names_launch(), "a plan gives each launch's kernel, grid and block")])?;
        Failure::catch(name, || {
            let gpu = Gpu::open(executor, self.driver.as_deref()).map_err(Failure::rejected)?;
            let (settings, mut measures) = (self.settings(), Vec::new());
            let mut on_gpu = |gpu: &Gpu, code: &[u8], plan: &Plan, parameters| {
                run_plan(plan, parameters, &settings, |kernel, launch, arguments| {
                    self.check_processor(name, code, Some(kernel))?;
                    let measure = gpu.run(code, Some(kernel), launch, arguments, self.time.unwrap_or(0));
                    measure.map(|measure| measures.push(measure)).map_err(|stop| stop.in_file(name))
                })
            };
            let (plan, buffers, remarks) = if let (Some(gpu), Some(_)) = (&gpu, self.format(name, bytes)) {
                let plan = Plan::from_json(plan.ok_or_else(|| Failure::usage(NEEDS_GRID))?);
                let plan = plan.map_err(|error| Failure::rejected(format!("{name}: {error}")))?;
                let buffers = on_gpu(gpu, bytes, &plan, checked(name, &plan, parameters, results)?);
                (plan, buffers, Vec::new())
            } else {
                let source = &self.compile.source(name, bytes)?;
                let Input { module, plan, .. } =
                    source.read(&self.compile.for_reading()).map_err(|it| Failure::in_source(source, it))?;
                let plan = plan.ok_or_else(|| Failure::usage(NEEDS_GRID))?;
                let parameters = checked(name, &plan, parameters, results)?;
                let (buffers, remarks) = if let Some(gpu) = &gpu {
                    let (code, remarks) = self.compile(source, module, gpu)?;
                    (on_gpu(gpu, &code, &plan, parameters), remarks)
                } else {
                    let module = self.resolve(source, module)?;
                    let buffers = run_plan(&plan, parameters, &settings, |kernel, launch, arguments| {
                        interp::run(&module, Some(kernel), launch, arguments)
                            .map(drop)
                            .map_err(|it| interpreter_failure(source, it))
                    });
                    (buffers, Vec::new())
                };
                (plan, buffers, remarks)
            };
            let buffers = buffers.map_err(|error| match error {
                RunPlanError::Launch(failure) => failure,
                RunPlanError::Rounds(_) => Failure::new(Status::Fault, format!("{name}: {error}")),
                _ => Failure::rejected(format!("{name}: {error}")),
            })?;
            let tensor =
                |(shape, data): (&Shape, _)| Tensor { element: numpy_name(shape.element), shape: extents(shape), data };
            Ok(Outcome { results: plan.results.iter().zip(buffers).map(tensor).collect(), measures, remarks })
        })
    }
}

/// The bytes of each parameter, if they are what the plan takes.
fn checked(name: &str, plan: &Plan, parameters: Vec<Tensor>, results: Option<usize>) -> Result<Vec<Vec<u8>>, Failure> {
    let expected = [plan.parameters.len(), plan.results.len()];
    let given = [parameters.len(), results.unwrap_or(expected[1])];
    if given != expected {
        let ([takes, gives], [ins, outs]) = (expected, given);
        return Err(Failure::rejected(format!(
            "{name}: the module takes {takes} `in:` and {gives} `out:`, not {ins} and {outs}"
        )));
    }
    let check = |(number, (tensor, shape)): (usize, (Tensor, &Shape))| {
        let kind = tensor.element.trim_start_matches(['<', '|', '=']);
        let is_bits = matches!((shape.element, kind), (Element::BF16, "u2" | "i2") | (Element::Pred, "u1" | "i1"));
        // `numpy.ascontiguousarray` gives a scalar one dimension.
        let has_shape = tensor.shape == extents(shape) || (shape.dims.is_empty() && tensor.shape == [1]);
        if has_shape && (is_bits || *kind == numpy_name(shape.element)[1..]) {
            return Ok(tensor.data);
        }
        let Tensor { element, shape: extents, .. } = tensor;
        Err(Failure::rejected(format!(
            "{name}: parameter {number} is {shape}, but its array is `{element}` of shape {extents:?}"
        )))
    };
    parameters.into_iter().zip(&plan.parameters).enumerate().map(check).collect()
}

fn extents(shape: &Shape) -> Vec<u64> {
    shape.dims.iter().map(|&size| size as u64).collect()
}

fn numpy_name(element: Element) -> String {
    let kind = match element {
        Element::Pred => 'b',
        Element::BF16 => 'V',
        _ if element.is_float() => 'f',
        _ if element.is_signed() => 'i',
        _ => 'u',
    };
    format!("{}{kind}{}", if element.bytes() == 1 { '|' } else { '<' }, element.bytes())
}
