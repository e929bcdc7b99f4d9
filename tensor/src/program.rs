//! A program as a reader gives it: XLA's operations, on arrays alone. A tuple is its arrays in order.

use std::sync::Arc;

use smallvec::SmallVec;
use wavesmith_ir::Pos;

use crate::{Function, Shape};

/// Indexes `Program::shapes`.
pub type ArrayId = usize;
/// Indexes `Program::computations`.
pub type ComputationId = usize;
pub type Arrays = SmallVec<[ArrayId; 3]>;
pub type Axes = SmallVec<[usize; 4]>;

/// Nothing in it needs to have been checked.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub shapes: Vec<Shape>,
    pub computations: Vec<Computation>,
    pub entry: ComputationId,
}

impl Program {
    pub fn add_array(&mut self, shape: Shape) -> ArrayId {
        self.shapes.push(shape);
        self.shapes.len() - 1
    }
}

/// It may also use the arrays of a computation that it runs within.
#[derive(Clone, Debug, Default)]
pub struct Computation {
    pub pos: Pos,
    pub parameters: Arrays,
    pub instructions: Vec<Instruction>,
    pub results: Arrays,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub pos: Pos,
    pub operation: Operation,
    pub operands: Arrays,
    pub results: Arrays,
}

/// Operands are in XLA's order. What the result's shape tells is not repeated here.
#[derive(Clone, Debug)]
pub enum Operation {
    /// Every element in little-endian bytes, or one that stands for all.
    Constant(Arc<[u8]>),
    Iota(usize),
    /// Gives its operands.
    Identity,
    Elementwise(Function),
    Clamp,
    Convert,
    BitcastConvert,
    /// The result's axis for each of the operand's.
    Broadcast(Axes),
    Reshape,
    Transpose(Axes),
    /// The same bytes under another shape. Each layout lists the axes from major to minor.
    Reinterpret {
        from: Axes,
        to: Axes,
    },
    Reverse(Axes),
    /// A start, a limit and a stride for each axis.
    Slice(Vec<[i32; 3]>),
    Pad(Vec<Padding>),
    Concatenate(usize),
    DynamicSlice,
    DynamicUpdateSlice,
    Gather {
        indexing: Box<Indexing>,
        slice_sizes: Vec<i32>,
    },
    Scatter {
        indexing: Box<Indexing>,
        is_unique: bool,
        combiner: ComputationId,
    },
    Reduce {
        axes: Axes,
        combiner: ComputationId,
    },
    ReduceWindow {
        window: Vec<WindowAxis>,
        combiner: ComputationId,
    },
    SelectAndScatter {
        window: Vec<WindowAxis>,
        select: ComputationId,
        scatter: ComputationId,
    },
    /// The axes of the left and of the right operand.
    Dot {
        batch: [Axes; 2],
        contracting: [Axes; 2],
    },
    Convolution(Box<Convolution>),
    /// A negative axis counts from the end.
    Sort {
        axis: i32,
        comparator: ComputationId,
    },
    TopK {
        largest: bool,
    },
    Call(ComputationId),
    Map(ComputationId),
    /// The first operand chooses: an index, or a `pred` that holds for the first branch. The branches' arguments follow.
    Case(Vec<ComputationId>),
    While {
        condition: ComputationId,
        body: ComputationId,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Padding {
    pub low: i32,
    pub high: i32,
    pub interior: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowAxis {
    /// A convolution takes it from its filter.
    pub size: i32,
    pub stride: i32,
    pub low: i32,
    pub high: i32,
    pub base_dilation: i32,
    pub dilation: i32,
    pub is_reversed: bool,
}

impl Default for WindowAxis {
    fn default() -> Self {
        Self { size: 1, stride: 1, low: 0, high: 0, base_dilation: 1, dilation: 1, is_reversed: false }
    }
}

/// How a gather's result, or a scatter's updates, lie over the operand.
#[derive(Clone, Debug, Default)]
pub struct Indexing {
    /// Those of the result or the updates that run along a slice.
    pub window_axes: Axes,
    /// Those of the operand that a slice doesn't keep.
    pub collapsed_axes: Axes,
    /// The operand's axis for each number of an index.
    pub indexed_axes: Axes,
    /// Those of the operand and of the indices that go in step.
    pub batch_axes: [Axes; 2],
    /// That of the indices along which one index's numbers lie.
    pub vector_axis: usize,
}

#[derive(Clone, Debug)]
pub struct Convolution {
    /// The axes of the input, the filter and the result. The filter's start with its output and input features, the
    /// others' with the batch and the features. The spatial axes follow.
    pub axes: [Axes; 3],
    pub window: Vec<WindowAxis>,
    pub feature_groups: i32,
    pub batch_groups: i32,
}
