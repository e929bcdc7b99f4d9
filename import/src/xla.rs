//! What HLO and StableHLO spell alike.

use wavesmith_ir::{MathFn, Pos};
use wavesmith_tensor::program::{Axes, Indexing, Operation};
use wavesmith_tensor::{Comparison, Function, Shape};

use crate::error::{Error, Result};
use crate::limits;

/// An operation that has no attributes that matter. Words are joined by `-` in HLO, and by `_` in StableHLO.
pub fn plain_operation(name: &str) -> Option<Operation> {
    use Function::*;
    let mut buffer = [0; 32];
    let spelling = buffer.get_mut(..name.len())?;
    spelling.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = if from == b'-' { b'_' } else { from });
    Some(Operation::Elementwise(match &*spelling {
        b"clamp" => return Some(Operation::Clamp),
        b"convert" => return Some(Operation::Convert),
        b"bitcast_convert" => return Some(Operation::BitcastConvert),
        b"reshape" => return Some(Operation::Reshape),
        b"dynamic_slice" => return Some(Operation::DynamicSlice),
        b"dynamic_update_slice" => return Some(Operation::DynamicUpdateSlice),
        b"tuple" | b"copy" | b"opt_barrier" | b"optimization_barrier" | b"real" => return Some(Operation::Identity),
        b"add" => Add,
        b"subtract" => Subtract,
        b"multiply" => Multiply,
        b"mulhi" => MultiplyHigh,
        b"divide" => Divide,
        b"remainder" => Remainder,
        b"power" => Power,
        b"maximum" => Maximum,
        b"minimum" => Minimum,
        b"and" => And,
        b"or" => Or,
        b"xor" => Xor,
        b"not" => Not,
        b"shift_left" => ShiftLeft,
        b"shift_right_logical" => ShiftRightLogical,
        b"shift_right_arithmetic" => ShiftRightArithmetic,
        b"popcnt" => Popcount,
        b"count_leading_zeros" => LeadingZeros,
        b"negate" => Negate,
        b"abs" => Abs,
        b"sign" => Sign,
        b"square" => Square,
        b"floor" => Floor,
        b"ceil" => Ceil,
        b"round_nearest_afz" => Round,
        b"round_nearest_even" => RoundEven,
        b"sqrt" => Sqrt,
        b"is_finite" => IsFinite,
        b"logistic" => Logistic,
        b"digamma" => Digamma,
        b"polygamma" => Polygamma,
        b"zeta" => Zeta,
        b"bessel_i1e" => BesselI1e,
        b"select" => Select,
        other => Math(math_function(other)?),
    }))
}

fn math_function(name: &[u8]) -> Option<MathFn> {
    use MathFn::*;
    Some(match name {
        b"exponential" => Exp,
        b"exponential_minus_one" => Expm1,
        b"log" => Log,
        b"log_plus_one" => Log1p,
        b"rsqrt" => Rsqrt,
        b"cbrt" => Cbrt,
        b"sine" => Sin,
        b"cosine" => Cos,
        b"tan" => Tan,
        b"asin" => Asin,
        b"acos" => Acos,
        b"atan" => Atan,
        b"atan2" => Atan2,
        b"sinh" => Sinh,
        b"cosh" => Cosh,
        b"tanh" => Tanh,
        b"asinh" => Asinh,
        b"acosh" => Acosh,
        b"atanh" => Atanh,
        b"erf" => Erf,
        b"erfc" => Erfc,
        b"erf_inv" => Erfinv,
        b"lgamma" => Lgamma,
        b"next_after" => Nextafter,
        _ => return None,
    })
}

/// Those that only say where an array lies, or that stand for an operation which older readers lack.
pub fn custom_call(target: &str, pos: Pos) -> Result<Operation> {
    match target {
        "Sharding" | "LayoutConstraint" | "annotate_device_placement" | "xla.sdy.FuncResultSharding" => {
            Ok(Operation::Identity)
        }
        "TopK" | "mhlo.topk" => Ok(Operation::TopK { largest: true }),
        _ if let Some(function @ Operation::Elementwise(_)) =
            target.strip_prefix("mhlo.").and_then(plain_operation) =>
        {
            Ok(function)
        }
        _ => Err(Error::unsupported(pos, format!("the custom call `{}`", target.escape_debug()))),
    }
}

/// `order` may be the kind of number instead, as older writers have it.
pub fn comparison(direction: &str, order: Option<&str>, pos: Pos) -> Result<Operation> {
    let comparison = match direction {
        "EQ" => Comparison::Equal,
        "NE" => Comparison::Unequal,
        "LT" => Comparison::Less,
        "LE" => Comparison::LessOrEqual,
        "GT" => Comparison::Greater,
        "GE" => Comparison::GreaterOrEqual,
        _ => return Err(Error::invalid(pos, "a comparison's direction is one of EQ, NE, LT, LE, GT and GE")),
    };
    let function = match order {
        None | Some("FLOAT" | "SIGNED" | "UNSIGNED" | "NOTYPE" | "PARTIAL" | "PARTIALORDER") => Function::Compare,
        Some("TOTAL" | "TOTALORDER") => Function::CompareTotally,
        Some("WEAK" | "WEAKORDER") => Function::CompareWeakly,
        Some(other) => return Err(Error::unsupported(pos, format!("the order `{}`", other.escape_debug()))),
    };
    Ok(Operation::Elementwise(function(comparison)))
}

/// One of an attribute's numbers, as an axis or a size.
pub fn narrowed<T: TryFrom<i64>>(number: i64, pos: Pos) -> Result<T> {
    number.try_into().map_err(|_| Error::invalid(pos, format!("{number} is out of range here")))
}

pub fn all_narrowed<T: TryFrom<i64>, C: FromIterator<T>>(numbers: Vec<i64>, pos: Pos) -> Result<C> {
    let most = 3 * wavesmith_tensor::limits::RANK as u64;
    Error::check_limit(pos, numbers.len() as u64, most, "numbers in a list of dimensions")?;
    numbers.into_iter().map(|number| narrowed(number, pos)).collect()
}

/// `field` gives the axes of that name, which may be none.
pub fn indexing(is_scatter: bool, field: impl Fn(&str) -> Result<Axes>) -> Result<Box<Indexing>> {
    let named = |in_gather, in_scatter| field(if is_scatter { in_scatter } else { in_gather });
    Ok(Box::new(Indexing {
        window_axes: named("offset_dims", "update_window_dims")?,
        collapsed_axes: named("collapsed_slice_dims", "inserted_window_dims")?,
        indexed_axes: named("start_index_map", "scatter_dims_to_operand_dims")?,
        batch_axes: [
            named("operand_batching_dims", "input_batching_dims")?,
            named("start_indices_batching_dims", "scatter_indices_batching_dims")?,
        ],
        vector_axis: field("index_vector_dim")?.first().copied().unwrap_or(0),
    }))
}

/// From the labels of a convolution's input, filter and result, as in `b01f`, `01io` and `b01f`.
pub fn convolution_axes(labels: [&[u8]; 3], pos: Pos) -> Result<[Axes; 3]> {
    let axes = |labels: &[u8], first: &[u8; 2]| {
        let roles = first.iter().copied().chain(b'0'..=b'9').take(labels.len().max(2));
        let axes: Option<Axes> = roles.map(|role| labels.iter().position(|&label| label == role)).collect();
        axes.ok_or_else(|| Error::invalid(pos, "a convolution's dimension has no label, or a wrong one"))
    };
    Ok([axes(labels[0], b"bf")?, axes(labels[1], b"oi")?, axes(labels[2], b"bf")?])
}

pub fn checked(shape: Shape, pos: Pos) -> Result<Shape> {
    shape.check().map(|()| shape).map_err(|cause| Error::invalid(pos, cause.to_string()))
}

/// Counts the arrays that a module's tuples stand for, of which there can be far more than its text has bytes.
pub fn count_arrays(total: &mut u64, more: usize, pos: Pos) -> Result<()> {
    *total += more as u64;
    Error::check_limit(pos, *total, limits::MODULE_VALUES / 4, "arrays and uses of arrays")
}
