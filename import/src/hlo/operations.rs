//! What each opcode and its attributes stand for.

use wavesmith_tensor::Function;
use wavesmith_tensor::program::{ArrayId, ComputationId, Convolution, Operation};

use super::{Attributes, Reader, name};
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::xla;

impl Reader<'_> {
    pub(super) fn operation(&self, given: &Attributes, operands: &[ArrayId], results: &[ArrayId]) -> Result<Operation> {
        let (pos, called) = (given.pos, |name| self.callee(&mut given.value(name)?));
        let dimensions = || given.numbers("dimensions");
        Ok(match given.opcode {
            opcode if let Some(operation) = xla::plain_operation(opcode) => operation,
            "compare" => {
                let order = given.word("order").or(given.word("type"));
                xla::comparison(given.value("direction")?.peek_word(), order, pos)?
            }
            "reduce-precision" => Operation::Elementwise(Function::ReducePrecision {
                exponent_bits: given.number("exponent_bits")?,
                mantissa_bits: given.number("mantissa_bits")?,
            }),
            "iota" => Operation::Iota(given.number("iota_dimension")?),
            "broadcast" => Operation::Broadcast(dimensions()?),
            "transpose" => Operation::Transpose(dimensions()?),
            "reverse" => Operation::Reverse(dimensions()?),
            "bitcast" => match (operands, results) {
                (&[from], &[to]) => Operation::Reinterpret { from: self.layout(from)?, to: self.layout(to)? },
                _ => return Err(Error::invalid(pos, "`bitcast` takes an array and gives one")),
            },
            "slice" => Operation::Slice(given.slice()?),
            "pad" => Operation::Pad(given.padding()?),
            "concatenate" => Operation::Concatenate(given.only_dimension()?),
            "gather" => Operation::Gather {
                indexing: xla::indexing(false, |name| given.numbers(name))?,
                slice_sizes: given.numbers("slice_sizes")?,
            },
            "scatter" => Operation::Scatter {
                indexing: xla::indexing(true, |name| given.numbers(name))?,
                is_unique: given.word("unique_indices") == Some("true"),
                combiner: called("to_apply")?,
            },
            "reduce" => Operation::Reduce { axes: dimensions()?, combiner: called("to_apply")? },
            "reduce-window" => Operation::ReduceWindow { window: given.window()?, combiner: called("to_apply")? },
            "select-and-scatter" => Operation::SelectAndScatter {
                window: given.window()?,
                select: called("select")?,
                scatter: called("scatter")?,
            },
            "dot" => Operation::Dot {
                batch: [given.numbers("lhs_batch_dims")?, given.numbers("rhs_batch_dims")?],
                contracting: [given.numbers("lhs_contracting_dims")?, given.numbers("rhs_contracting_dims")?],
            },
            "convolution" => Operation::Convolution(Box::new(convolution(given)?)),
            "sort" => Operation::Sort { axis: given.only_dimension()?, comparator: called("to_apply")? },
            "topk" => Operation::TopK { largest: given.word("largest") != Some("false") },
            "call" => Operation::Call(called("to_apply")?),
            "fusion" => Operation::Call(called("calls")?),
            "map" => Operation::Map(called("to_apply")?),
            "while" => Operation::While { condition: called("condition")?, body: called("body")? },
            "conditional" if let Some(mut list) = given.find("branch_computations") => {
                let mut branches = Vec::new();
                list.expect("{")?;
                while list.next_item("}", branches.is_empty())? {
                    branches.push(self.callee(&mut list)?);
                }
                Operation::Case(branches)
            }
            "conditional" => Operation::Case(vec![called("true_computation")?, called("false_computation")?]),
            "custom-call" => xla::custom_call(given.value("custom_call_target")?.string()?, pos)?,
            opcode => return Err(Error::unsupported(pos, format!("the operation `{opcode}`"))),
        })
    }

    fn callee(&self, cursor: &mut Cursor) -> Result<ComputationId> {
        let start = *cursor;
        self.computations.get(name(cursor)?).copied().ok_or_else(|| start.undefined())
    }
}

fn convolution(given: &Attributes) -> Result<Convolution> {
    let text = given.value("dim_labels")?.rest().as_bytes();
    let mut labels = text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|labels| !labels.is_empty());
    let groups = |name| given.find(name).map_or(Ok(1), |_| given.number(name));
    Ok(Convolution {
        axes: xla::convolution_axes([(); 3].map(|()| labels.next().unwrap_or_default()), given.pos)?,
        window: given.window()?,
        feature_groups: groups("feature_group_count")?,
        batch_groups: groups("batch_group_count")?,
    })
}
