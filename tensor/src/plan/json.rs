//! A plan as JSON. `docs/tensors.md` describes the fields.

use serde_json::Value;

use super::{Launch, Plan, Step};
use crate::{Element, Shape};

const VERSION: u64 = 1;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    #[error("the plan is not JSON: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("the plan's `{0}` is missing or wrong")]
    Field(&'static str),
}

impl Plan {
    pub fn to_json(&self) -> String {
        let shapes = |shapes: &[Shape]| {
            let shape = |it: &Shape| format!(r#"{{"type": "{}", "shape": {:?}}}"#, it.element.name(), it.dims);
            lines(shapes.iter().map(shape), 1)
        };
        format!(
            "{{\n  \"version\": {VERSION},\n  \"parameters\": {},\n  \"results\": {},\n  \"temporaries\": {:?},\n  \"steps\": {}\n}}\n",
            shapes(&self.parameters),
            shapes(&self.results),
            self.temporaries,
            write_steps(&self.steps, 1),
        )
    }

    /// Also checks that the steps name only buffers that there are.
    pub fn from_json(text: &[u8]) -> Result<Self, PlanError> {
        let json: Value = serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))?;
        field(&json, "version", |it| it.as_u64().filter(|&version| version == VERSION))?;
        let mut plan = Self {
            parameters: field(&json, "parameters", |it| list(it, shape))?,
            results: field(&json, "results", |it| list(it, shape))?,
            temporaries: field(&json, "temporaries", |it| list(it, Value::as_u64))?,
            steps: Vec::new(),
        };
        plan.steps = read_steps(&json, &plan.buffer_sizes().collect::<Vec<_>>(), plan.temporaries.len())?;
        Ok(plan)
    }
}

/// A list with an item on each line.
fn lines(items: impl Iterator<Item = String>, depth: usize) -> String {
    let (indent, items) = ("  ".repeat(depth), items.collect::<Vec<_>>());
    if items.is_empty() {
        "[]".to_owned()
    } else {
        format!("[\n  {indent}{}\n{indent}]", items.join(&format!(",\n  {indent}")))
    }
}

fn write_steps(steps: &[Step], depth: usize) -> String {
    let step = |step: &Step| match step {
        Step::Launch(Launch { kernel, grid, block, buffers }) => {
            let kernel = Value::from(kernel.as_str());
            format!(r#"{{"kernel": {kernel}, "grid": {grid:?}, "block": {block:?}, "buffers": {buffers:?}}}"#)
        }
        Step::While { flag, steps, swaps } => {
            format!(r#"{{"while": {flag}, "swaps": {swaps:?}, "steps": {}}}"#, write_steps(steps, depth + 1))
        }
    };
    lines(steps.iter().map(step), depth)
}

fn field<T>(object: &Value, name: &'static str, read: impl FnOnce(&Value) -> Option<T>) -> Result<T, PlanError> {
    object.get(name).and_then(read).ok_or(PlanError::Field(name))
}

fn list<T, C: FromIterator<T>>(json: &Value, item: impl FnMut(&Value) -> Option<T>) -> Option<C> {
    json.as_array()?.iter().map(item).collect()
}

fn numbers<T: TryFrom<u64>>(json: &Value) -> Option<Vec<T>> {
    list(json, |number| number.as_u64()?.try_into().ok())
}

fn shape(json: &Value) -> Option<Shape> {
    let shape = Shape::new(Element::from_name(json.get("type")?.as_str()?)?, &numbers(json.get("shape")?)?);
    shape.check().ok().map(|()| shape)
}

/// The JSON reader bounds the depth.
fn read_steps(owner: &Value, sizes: &[u64], temporaries: usize) -> Result<Vec<Step>, PlanError> {
    let buffers = |json: &Value| {
        let buffers: Vec<usize> = numbers(json)?;
        let distinct: rustc_hash::FxHashSet<_> = buffers.iter().filter(|&&buffer| buffer < sizes.len()).collect();
        (distinct.len() == buffers.len()).then(|| buffers.clone())
    };
    let swap = |json: &Value| {
        let [first, second] = buffers(json)?.try_into().ok()?;
        (first.min(second) >= sizes.len() - temporaries && sizes[first] == sizes[second]).then_some([first, second])
    };
    let step = |json: &Value| {
        Ok(if json.get("while").is_some() {
            let flag = |it: &Value| {
                usize::try_from(it.as_u64()?).ok().filter(|&it| sizes.get(it).is_some_and(|&size| size > 0))
            };
            let (flag, swaps) = (field(json, "while", flag)?, field(json, "swaps", |it| list(it, swap))?);
            Step::While { flag, steps: read_steps(json, sizes, temporaries)?, swaps }
        } else {
            Step::Launch(Launch {
                kernel: field(json, "kernel", |it| it.as_str().map(str::to_owned))?,
                grid: field(json, "grid", |it| numbers(it)?.try_into().ok())?,
                block: field(json, "block", |it| numbers(it)?.try_into().ok())?,
                buffers: field(json, "buffers", buffers)?,
            })
        })
    };
    owner.get("steps").and_then(Value::as_array).ok_or(PlanError::Field("steps"))?.iter().map(step).collect()
}
