//! What each operation and its attributes stand for.

use wavesmith_tensor::Function;
use wavesmith_tensor::program::{
    ArrayId, Axes, Computation, ComputationId, Convolution, Instruction, Operation as Meaning, Padding,
};

use super::Reader;
use crate::error::Result;
use crate::mlir::syntax::{Attribute, Operation};
use crate::{elements, xla};

/// Whether an operation's custom syntax is a list of operands and fields, so that it can be parsed and then read.
pub fn is_known(name: &str) -> bool {
    matches!(name, "iota" | "broadcast" | "broadcast_in_dim" | "transpose" | "reverse" | "slice" | "pad")
        || matches!(name, "concatenate" | "dot" | "dot_general" | "convolution" | "reduce_precision" | "top_k")
        || matches!(name, "get_tuple_element" | "sharding_constraint" | "reshard")
        || xla::plain_operation(name).is_some()
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn operation(&mut self, source: &Operation<'a>, operands: &[ArrayId]) -> Result<Meaning> {
        let (pos, rank) = (source.pos, operands.first().map_or(0, |&first| self.program.shapes[first].dims.len()));
        Ok(match source.short_name() {
            "call" => Meaning::Call(self.function(source.required("callee", Attribute::symbol)?, pos)?),
            _ if !matches!(source.dialect(), "stablehlo" | "mhlo" | "chlo" | "sdy") => return Err(source.unsupported()),
            name if let Some(meaning) = xla::plain_operation(name) => meaning,
            "sharding_constraint" | "reshard" => Meaning::Identity,
            "constant" => match source.attribute("value") {
                Some(&Attribute::Dense { body, ty }) if source.results.iter().all(|&it| self.document.ty(it) == ty) => {
                    Meaning::Constant(elements::dense(self.document.cursor.at(body), &self.shape(ty, pos)?)?.into())
                }
                _ => return Err(source.invalid("needs a `dense` value of its result's type")),
            },
            "compare" => {
                let kind = source.optional("compare_type", Attribute::keyword)?;
                xla::comparison(source.required("comparison_direction", Attribute::keyword)?, kind, pos)?
            }
            "reduce_precision" => Meaning::Elementwise(Function::ReducePrecision {
                exponent_bits: self.number(source, "exponent_bits")?,
                mantissa_bits: self.number(source, "mantissa_bits")?,
            }),
            "iota" => Meaning::Iota(self.number(source, "iota_dimension")?),
            "broadcast_in_dim" => Meaning::Broadcast(self.numbers(source, "broadcast_dimensions")?),
            "broadcast" => {
                let [custom, generic]: [Result<Axes>; 2] =
                    ["sizes", "broadcast_sizes"].map(|it| self.numbers(source, it));
                Meaning::Broadcast((custom?.len() + generic?.len()..).take(rank).collect())
            }
            "transpose" => Meaning::Transpose(self.numbers(source, "permutation")?),
            "reverse" => Meaning::Reverse(self.numbers(source, "dimensions")?),
            "slice" => Meaning::Slice(self.zipped(source, ["start_indices", "limit_indices", "strides"])?),
            "pad" => {
                let amounts = self.zipped(source, ["edge_padding_low", "edge_padding_high", "interior_padding"])?;
                Meaning::Pad(amounts.into_iter().map(|[low, high, interior]| Padding { low, high, interior }).collect())
            }
            "concatenate" => Meaning::Concatenate(self.number(source, "dimension")?),
            "gather" => Meaning::Gather {
                indexing: xla::indexing(false, |name| self.field(source, "dimension_numbers", name))?,
                slice_sizes: self.numbers(source, "slice_sizes")?,
            },
            "scatter" => Meaning::Scatter {
                indexing: xla::indexing(true, |name| self.field(source, "scatter_dimension_numbers", name))?,
                is_unique: self.number_or(source, "unique_indices", 0)? != 0,
                combiner: self.region(source, 0)?,
            },
            "reduce" => {
                Meaning::Reduce { axes: self.numbers(source, "dimensions")?, combiner: self.reducer(source, operands)? }
            }
            "reduce_window" => {
                Meaning::ReduceWindow { window: self.window(source, rank)?, combiner: self.region(source, 0)? }
            }
            "select_and_scatter" => Meaning::SelectAndScatter {
                window: self.window(source, rank)?,
                select: self.region(source, 0)?,
                scatter: self.region(source, 1)?,
            },
            "dot" => Meaning::Dot {
                batch: Default::default(),
                contracting: [rank.saturating_sub(1), 0].map(|axis| smallvec::smallvec![axis]),
            },
            "dot_general" => {
                let field = |name| self.field(source, "dot_dimension_numbers", name);
                Meaning::Dot {
                    batch: [field("lhs_batching_dimensions")?, field("rhs_batching_dimensions")?],
                    contracting: [field("lhs_contracting_dimensions")?, field("rhs_contracting_dimensions")?],
                }
            }
            "convolution" => Meaning::Convolution(Box::new(self.convolution(source, rank)?)),
            "sort" => {
                Meaning::Sort { axis: self.number_or(source, "dimension", -1)?, comparator: self.region(source, 0)? }
            }
            "top_k" => Meaning::TopK { largest: true },
            "composite" => Meaning::Call(self.function(source.required("decomposition", Attribute::symbol)?, pos)?),
            "map" => Meaning::Map(self.region(source, 0)?),
            "if" | "case" => {
                Meaning::Case((0..source.regions.len()).map(|it| self.region(source, it)).collect::<Result<_>>()?)
            }
            "while" => Meaning::While { condition: self.region(source, 0)?, body: self.region(source, 1)? },
            "custom_call" => match xla::custom_call(source.required("call_target_name", Attribute::string)?, pos)? {
                Meaning::TopK { .. } => Meaning::TopK { largest: !asks_for_least(source) },
                other => other,
            },
            _ => return Err(source.unsupported()),
        })
    }

    /// The region, or the one operation that the compact form names.
    fn reducer(&mut self, source: &Operation<'a>, operands: &[ArrayId]) -> Result<ComputationId> {
        let (Some(name), &[_, initial]) = (source.optional("applies", Attribute::string)?, operands) else {
            return self.region(source, 0);
        };
        let applied = Operation { name, pos: source.pos, ..Operation::default() };
        let operation = xla::plain_operation(applied.short_name()).ok_or_else(|| applied.unsupported())?;
        let [first, second, result] = [(); 3].map(|()| self.program.add_array(self.program.shapes[initial].clone()));
        let (pos, parameters, results) = (source.pos, [first, second][..].into(), [result][..].into());
        let computation = Computation { pos, parameters, instructions: Vec::new(), results };
        let (operands, results) = (computation.parameters.clone(), computation.results.clone());
        Ok(self
            .add(Computation { instructions: vec![Instruction { pos, operation, operands, results }], ..computation }))
    }

    fn convolution(&self, source: &Operation, rank: usize) -> Result<Convolution> {
        let body = source.required("dimension_numbers", |attribute| match *attribute {
            Attribute::Opaque { body, .. } => Some(body),
            _ => None,
        })?;
        // `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`
        let mut lists = body.split('[').skip(1).map(|list| {
            list.bytes().take_while(|&byte| byte != b']').filter(u8::is_ascii_alphanumeric).collect::<Vec<u8>>()
        });
        let labels = [(); 3].map(|()| lists.next().unwrap_or_default());
        Ok(Convolution {
            axes: xla::convolution_axes(labels.each_ref().map(Vec::as_slice), source.pos)?,
            window: self.window(source, rank.saturating_sub(2))?,
            feature_groups: self.number_or(source, "feature_group_count", 1)?,
            batch_groups: self.number_or(source, "batch_group_count", 1)?,
        })
    }
}

/// A custom call that stands for an operation keeps that one's attributes in a dictionary.
fn asks_for_least(call: &Operation) -> bool {
    matches!(call.attribute("mhlo.attributes"), Some(Attribute::Dictionary(fields))
        if fields.contains(&("largest", Attribute::Bool(false))))
}
