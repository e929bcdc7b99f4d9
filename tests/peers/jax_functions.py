"""The functions that tensors.py has JAX lower, with their inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random
from jax.scipy import special

Function = Callable[..., Any]
GENERATOR = np.random.default_rng(8)
NAN, INF = np.nan, np.inf
BF16, F16, F64 = jnp.bfloat16, np.float16, np.float64


@dataclass
class Case:
    name: str
    function: Function
    inputs: tuple[Any, ...]
    # "exact": JAX's own bits. "own": near JAX's own values, where wider inputs would mean another function.
    # "close": near the f64 reference. "loose": the same, for what XLA expands into sums that cancel.
    check: str
    most_kernels: int | None


CASES: list[Case] = []


def case(name: str, function: Function, *inputs: Any, check: str = "close", kernels: int | None = None) -> None:
    CASES.append(Case(name, function, inputs, check, kernels))


exact = partial(case, check="exact")


def normal(*shape: int, of: Any = np.float32) -> Any:
    return np.asarray(GENERATOR.normal(size=shape)).astype(of)


def between(low: float, high: float, *shape: int, of: Any = np.float32) -> Any:
    return np.asarray(GENERATOR.uniform(low, high, size=shape)).astype(of)


def whole(low: int, high: int, *shape: int, of: Any = np.int32) -> Any:
    return np.asarray(GENERATOR.integers(low, high, size=shape)).astype(of)


def with_nans(array: Any, share: float = 0.1) -> Any:
    return np.where(GENERATOR.random(array.shape) < share, NAN, array).astype(array.dtype)


def each(*functions: Function) -> Function:
    return lambda *inputs: [function(*inputs) for function in functions]


def pairs(values: list[Any], of: Any) -> tuple[Any, Any]:
    array = np.array(values, dtype=of)
    return np.repeat(array, len(array)), np.tile(array, len(array))


def squared(function: Function) -> Function:
    return lambda *inputs: (function(*inputs) ** 2).sum()


def layer_norm(x: Any, scale: Any, bias: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * scale + bias


def attention(q: Any, k: Any, v: Any) -> Any:
    scores = jnp.einsum("hqd,hkd->hqk", q, k) / q.shape[-1] ** 0.5
    return nn.softmax(jnp.where(jnp.tril(jnp.ones(scores.shape[1:], bool)), scores, -INF)) @ v


def mlp_loss(weights: Any, x: Any, labels: Any) -> Any:
    first, bias, second = weights
    logits = jnp.tanh(x @ first + bias) @ second
    return -jnp.take_along_axis(nn.log_softmax(logits), labels[:, None], 1).mean()


def transformer(x: Any, qkv: Any, up: Any, down: Any) -> Any:
    for _ in range(2):
        heads = (layer_norm(x, 1, 0) @ qkv).reshape(len(x), 3, 2, -1).transpose(1, 2, 0, 3)
        x += attention(*heads).transpose(1, 0, 2).reshape(x.shape)
        x += nn.gelu(layer_norm(x, 1, 0) @ up) @ down
    return x


def chain(x: Any, y: Any) -> Any:
    for step in range(10):
        x = jnp.maximum(jnp.tanh(x * 0.9 + y), -0.05 * step) - y
    return x


def shared_chain(x: Any) -> Any:
    for _ in range(25):
        x = jnp.sin(x) * 0.5 + jnp.abs(x) * 0.25
    return x


def stencil(x: Any) -> Any:
    for _ in range(12):
        x = (x[:-2] + x[1:-1] + x[2:]) / 3
    return x


def adam(weight: Any, gradient: Any, mean: Any, square: Any) -> Any:
    mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
    return weight - 0.01 * mean / (jnp.sqrt(square) + 1e-8), mean, square


def convolve(layout: str = "NHWC HWIO NHWC", strides: Any = (1, 1), padding: Any = "SAME", **more: Any) -> Function:
    names: Any = tuple(layout.split())
    return lambda x, w: lax.conv_general_dilated(x, w, strides, padding, dimension_numbers=names, **more)


def pool(initial: float, function: Function, size: int, stride: int, padding: str) -> Function:
    return lambda x: lax.reduce_window(x, initial, function, (1, size, size, 1), (1, stride, stride, 1), padding)


def recurrent(xs: Any, weights: Any) -> Any:
    return lax.scan(lambda state, x: (jnp.tanh(state @ weights + x),) * 2, jnp.zeros_like(xs[0]), xs)


def collatz(start: Any) -> Any:
    def step(state: Any) -> Any:
        return jnp.where(state[0] % 2 == 0, state[0] // 2, 3 * state[0] + 1), state[1] + 1

    return lax.while_loop(lambda state: state[0] != 1, step, (start, 0))[1]


def nested_loops(x: Any, count: Any) -> Any:
    return lax.fori_loop(0, count, lambda i, a: lax.fori_loop(0, i, lambda j, b: b.at[j].add(x[i]), a[::-1]), x)


def keyed(function: Function) -> Function:
    return lambda data: function(random.wrap_key_data(data))


def sharded(x: Any) -> Any:
    mesh = jax.make_mesh((1,), ("a",), axis_types=(jax.sharding.AxisType.Auto,))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("a"))  # type: ignore[no-untyped-call]
    return lax.with_sharding_constraint(x + 1, sharding)  # type: ignore[no-untyped-call]


def models() -> None:
    case("softmax", nn.softmax, normal(37, 101), kernels=2)
    case("softmax_long", nn.softmax, normal(2, 20011), kernels=2)
    case("softmax_columns", partial(nn.softmax, axis=0), normal(67, 45), kernels=2)
    case("softmax_middle", partial(nn.softmax, axis=1), normal(3, 7, 5), kernels=2)
    case("softmax_vector", nn.softmax, normal(1000), kernels=2)
    case("softmax_f16", nn.softmax, normal(5, 33, of=F16), kernels=2)
    case("softmax_bf16", nn.softmax, normal(5, 33, of=BF16), kernels=2)
    case("softmax_f64", nn.softmax, normal(5, 300, of=F64), kernels=2)
    case("log_softmax", each(nn.log_softmax, partial(nn.logsumexp, axis=1)), normal(9, 50), kernels=2)
    case("layer_norm", layer_norm, normal(3, 11, 77), normal(77), normal(77), kernels=2)
    case("layer_norm_gradient", jax.grad(squared(layer_norm), (0, 1, 2)), normal(11, 40), normal(40), normal(40))
    case("batch_norm", partial(nn.standardize, axis=(0, 2, 3)), normal(4, 5, 6, 7))
    case("gelu", each(nn.gelu, partial(nn.gelu, approximate=False)), normal(1001), kernels=1)
    case("activations", each(nn.relu, nn.sigmoid, nn.silu, nn.elu, nn.selu, nn.softplus, nn.mish), normal(7, 9))
    case("attention", attention, normal(2, 19, 24), normal(2, 19, 24), normal(2, 19, 24))
    case("library_attention", nn.dot_product_attention, *[normal(1, 9, 2, 8) for _ in range(3)], check="own")
    weights = (normal(13, 21) / 4, normal(21), normal(21, 10) / 4)
    case("mlp_gradient", jax.value_and_grad(mlp_loss), weights, normal(17, 13), whole(0, 10, 17))
    case("transformer", transformer, normal(9, 16), normal(16, 48) / 4, normal(16, 32) / 4, normal(32, 16) / 6)
    case("adam", adam, normal(33, 7), normal(33, 7), normal(33, 7), between(0, 1, 33, 7), kernels=1)
    case("chain", chain, normal(301), normal(301), kernels=1)
    case("shared_chain", shared_chain, normal(65), kernels=1)
    case("stencil", stencil, normal(90))
    exact("one_hot", lambda labels: nn.one_hot(labels, 7), whole(-1, 8, 13))


def elementwise() -> None:
    floats = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 1e4, INF, -INF, NAN]
    comparisons = each(lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge)
    rounding = each(jnp.floor, jnp.ceil, jnp.round, lax.round, jnp.trunc, jnp.sign, jnp.abs, jnp.isfinite, jnp.isinf)
    for of in (np.float32, F64, F16, BF16):
        name = np.dtype(of).name
        case(
            f"nan_min_max_{name}",
            each(jnp.minimum, jnp.maximum, jnp.fmin, lambda x, y: jnp.clip(x, y, 2)),
            *pairs(floats, of),
        )
        exact(f"compare_{name}", comparisons, *pairs(floats, of))
        exact(f"rounding_{name}", rounding, np.array(floats, of))
        case(
            f"arithmetic_{name}",
            each(lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.pow, lax.atan2),
            *pairs([0, 1, -1, 0.5, -2.5, 3, INF, NAN], of),
        )
        smooth = each(jnp.exp, jnp.expm1, jnp.log, jnp.log1p, jnp.sqrt, lax.rsqrt, jnp.cbrt, jnp.sin, jnp.cos, jnp.tanh)
        case(f"math_{name}", smooth, between(0.01, 4, 67, of=of))
        exact(f"next_after_{name}", jnp.nextafter, *pairs([1.0, -1.0, 3.5, INF, NAN], of))
    inverse = each(jnp.tan, jnp.arcsin, jnp.arccos, jnp.arctan, jnp.sinh, jnp.cosh, jnp.arcsinh, jnp.arctanh, jnp.exp2)
    case("trigonometry", inverse, between(-0.95, 0.95, 67))
    case("error_functions", each(lax.erf, lax.erfc, lax.erf_inv, special.ndtr), between(-0.95, 0.95, 67))
    for of in (np.float32, F64):
        gamma = each(lax.lgamma, lax.digamma, lambda x: lax.digamma(-x / 10), jnp.arccosh)
        case(f"gamma_{np.dtype(of).name}", gamma, between(1.1, 9, 67, of=of), check="loose")
        series = each(
            lambda x: lax.zeta(x, x[::-1]),
            lambda x: lax.polygamma(jnp.floor(x / 3), x),
            lambda x: lax.bessel_i1e(6 * x - 25),
        )
        case(f"series_{np.dtype(of).name}", series, np.linspace(1.1, 9, 40, dtype=of), check="loose")
    shifts = each(lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic)
    binary = each(lax.add, lax.sub, lax.mul, lax.div, lax.rem, lax.min, lax.max, lax.bitwise_xor, shifts, comparisons)
    unary = each(lax.neg, jnp.abs, lax.sign, lax.bitwise_not, lax.clz, lax.population_count)
    integers = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
    for of in integers:
        limits = np.iinfo(np.dtype(of).name)
        edges = [
            0,
            1,
            2,
            7,
            limits.bits - 1,
            limits.bits,
            100,
            limits.max,
            limits.min,
            -1 if limits.min else limits.max - 1,
        ]
        exact(f"integers_{limits.dtype}", each(binary, lambda x, _: unary(x)), *pairs(edges, of))
    exact("floor_division", each(jnp.floor_divide, jnp.mod, jnp.power), whole(-9, 9, 50), whole(1, 9, 50))
    logic = each(jnp.logical_and, jnp.logical_or, jnp.logical_xor, jnp.maximum, jnp.minimum, comparisons)
    exact("logic", logic, *pairs([False, True], bool))
    to_all = each(
        *[partial(lax.convert_element_type, new_dtype=of) for of in [bool, *integers, F16, BF16, np.float32, F64]]
    )
    wide = [*floats, 127.5, -129.0, 256.0, 65520.0, 2.0**31, -(2.0**31) - 300, 2.0**32, 1e19, -1e19, 1e30, 1.00390625]
    exact(
        "convert_floats", lambda *arrays: [to_all(x) for x in arrays], np.array(wide, np.float32), np.array(wide, F64)
    )
    exact(
        "convert_halves",
        lambda x, y, _: [to_all(x), to_all(y)],
        np.array(floats, F16),
        np.array(wide, BF16),
        normal(1, of=F64),
    )
    exact(
        "convert_integers",
        lambda *arrays: [to_all(x) for x in arrays],
        *[whole(-70000, 70000, 19, of=of) for of in (np.int8, np.uint16, np.uint32, np.int64)],
        np.array([True, False]),
    )
    recast = each(*[partial(lax.bitcast_convert_type, new_dtype=of) for of in (np.int32, np.uint8, np.int16)])
    exact(
        "bitcast",
        lambda x, y: [recast(x), lax.bitcast_convert_type(y, np.uint32)],
        normal(3, 5),
        whole(0, 256, 7, 4, of=np.uint8),
    )
    formats = each(
        *[partial(lax.reduce_precision, exponent_bits=e, mantissa_bits=m) for e, m in [(5, 10), (8, 7), (4, 3), (2, 0)]]
    )
    exact("reduce_precision", formats, np.concatenate([np.array(wide, np.float32), normal(40) ** 5]))


def movement() -> None:
    x = normal(5, 6, 7)
    exact("reshapes", lambda x: x.transpose(2, 0, 1).reshape(10, 21)[::-1, 2::3].T.reshape(5, 14), x, kernels=1)
    exact(
        "pads",
        each(
            lambda x: lax.pad(x, x[0, 0, 0], [(1, -2, 0), (-3, 2, 2), (0, 0, 1)]),
            partial(jnp.pad, pad_width=2, mode="reflect"),
        ),
        x,
    )
    exact("joins", lambda x: [jnp.concatenate([x, x[:, :1] + 1, -x], 1), jnp.roll(x, 3, 2), jnp.tile(x[0], (2, 3))], x)
    exact("many_pieces", lambda x: jnp.stack([x[i % 5, i % 6] + i for i in range(150)]), x)
    exact("triangles", each(jnp.tril, jnp.diag, lambda x: jnp.eye(6, 7) + x, jnp.rot90, jnp.diff), x[0])
    for name, starts in [("inside", [1, 2]), ("clamped", [-90, 50])]:
        sliced = each(
            lambda x, i: lax.dynamic_slice(x, i, (3, 4)), lambda x, i: lax.dynamic_update_slice(x, -x[:2, :3], i)
        )
        exact(f"dynamic_{name}", sliced, x[0], np.array(starts, np.int32))
    exact("embedding", lambda table, ids: table[ids], normal(53, 17), whole(-53, 53, 4, 9))
    exact("take_outside", each(partial(jnp.take, axis=1), partial(jnp.take, axis=0, mode="clip")), x, whole(-12, 12, 9))
    exact(
        "gathers",
        lambda x, i, j: [x[i, :, j], jax.vmap(lambda row, at: lax.dynamic_slice(row, (at, at), (2, 3)))(x, j)],
        x,
        whole(0, 5, 5, of=np.uint8),
        whole(0, 7, 5),
    )
    scatters = each(
        *[
            partial(lambda how, x, i, v: getattr(x.at[i], how)(v), how)
            for how in ("set", "add", "multiply", "min", "max")
        ]
    )
    exact("scatters", scatters, whole(-9, 9, 11, 5), whole(-14, 14, 20), whole(-3, 3, 20, 5))
    numbers = lax.ScatterDimensionNumbers((1,), (), (0,))
    exact(
        "scatter_windows", lambda x, i, v: lax.scatter(x, i, v, numbers), normal(12), whole(-2, 12, 9, 1), normal(9, 3)
    )
    exact("scatter_batched", jax.vmap(lambda x, i: x.at[i].add(1)), whole(0, 9, 4, 6, of=np.int8), whole(0, 6, 4, 9))
    exact("histogram", partial(jnp.bincount, length=17), whole(0, 17, 3000))
    case("segment_sum", partial(jax.ops.segment_sum, num_segments=50), normal(700, 3), whole(0, 50, 700))
    case("embedding_gradient", jax.grad(squared(lambda table, ids: table[ids])), normal(23, 9), whole(0, 23, 40))
    barrier: Function = lax.optimization_barrier
    table, mask = normal(40, 30), whole(0, 2, 40, 30, of=bool)
    exact("constants", lambda x: [jnp.where(mask, x, table), x + table[0].astype(BF16), jnp.arange(5)], normal(30))
    exact("passed_through", lambda x, y: (x, 2.5, y, x, barrier(y)), normal(3), whole(0, 2, 2, of=bool))
    case("scalars", lambda x, y: (jnp.exp(x) * y, x.sum(), jnp.dot(x, x)), normal(), whole(1, 9))
    empty = each(
        jnp.exp, jnp.sum, partial(jnp.prod, axis=0), partial(jnp.sum, axis=1), lambda x: x.T @ x, jnp.sort, jnp.cumsum
    )
    exact(
        "empty",
        each(empty, partial(jnp.pad, pad_width=1), lambda x: jnp.concatenate([x, jnp.ones((2, 3))])),
        normal(0, 3),
    )
    exact("all_empty", jnp.negative, normal(4, 0))
    exact("sharding", sharded, normal(4, 3))
    case("composite", lax.composite(lambda x: jnp.sin(x) / jnp.cos(x), name="my.tangent"), between(-1, 1, 9))


def reductions() -> None:
    x = normal(6, 35, 41)
    case("sums", each(*[partial(jnp.sum, axis=axes) for axes in (0, 1, 2, (0, 1), (1, 2), (0, 2), None)]), x + 1)
    case("column_sums", lambda *arrays: [x.sum(0) for x in arrays], normal(300, 70), normal(1001, 3), normal(40, 2))
    case("row_sums", lambda *arrays: [x.sum(1) for x in arrays], normal(3, 3001), normal(300, 5), normal(70, 2))
    exact("long_sum", lambda x, y: [x.sum(), y.max(0)], whole(-9, 9, 530001), whole(-9999, 9999, 17000, 17))
    case(
        "statistics", each(jnp.mean, jnp.var, partial(jnp.std, axis=0), jnp.linalg.norm, jnp.cov, jnp.median), x[0] + 1
    )
    extremes = each(*[partial(f, axis=axis) for f in (jnp.max, jnp.min) for axis in (0, 1)])
    exact("nan_extremes", each(extremes, partial(jnp.nanmax, axis=1)), with_nans(x[0], 0.02))
    arguments = each(*[partial(f, axis=axis) for f in (jnp.argmax, jnp.argmin) for axis in (0, 1, None)])
    exact("argmax", arguments, normal(45, 333))
    exact("argmax_ties", arguments, whole(0, 3, 45, 333, of=np.int8))
    exact("argmax_nans", arguments, with_nans(normal(70, 100), 0.03))
    exact("any_all", each(partial(jnp.any, axis=1), partial(jnp.all, axis=0), jnp.count_nonzero), x[0] > 1.5)
    exact(
        "narrow_reductions",
        lambda x, y, z: [x.max(1), y.min(0), lax.reduce(y, np.uint16(0), lax.bitwise_xor, [1]), z.prod(1)],
        normal(3, 300, of=BF16),
        whole(0, 60000, 50, 50, of=np.uint16),
        whole(1, 3, 2, 300, of=np.int64),
    )
    exact("initial_value", lambda x: lax.reduce(x, 5, lambda a, b: a + b, [1]), whole(0, 9, 4, 20))
    scans = each(partial(lax.cumsum, axis=1), partial(lax.cummax, axis=1, reverse=True), partial(lax.cumsum, axis=0))
    exact("cumulative", scans, whole(-9, 9, 7, 21))
    exact("cumulative_long", scans, whole(-99, 99, 2, 2501))
    case(
        "cumulative_floats",
        each(jnp.cumsum, jnp.cumprod, partial(lax.associative_scan, jnp.add)),
        between(0.9, 1.1, 100),
    )
    exact("sort", each(jnp.sort, jnp.argsort, partial(jnp.sort, axis=0, descending=True)), with_nans(x[0]).round(1))
    exact("sort_long", each(jnp.sort, jnp.argsort), whole(0, 500, 2100))
    exact("top_k", partial(lax.top_k, k=5), x[0].round(1))
    exact("search", lambda x, y: jnp.searchsorted(jnp.sort(x), y), normal(50), normal(9))
    exact("unique", each(partial(jnp.unique, size=6), partial(jnp.nonzero, size=9)), whole(0, 5, 20))


def contractions() -> None:
    case("matrix_product", jnp.matmul, normal(37, 53), normal(53, 29), kernels=1)
    case("matrix_product_tiled", jnp.matmul, normal(257, 17), normal(17, 259), kernels=1)
    case("matrix_product_large", jnp.matmul, normal(500, 9), normal(9, 510), kernels=1)
    case("dense_layer", lambda x, w, b: nn.relu(x @ w.T + b), normal(3, 11, 32), normal(48, 32), normal(48), kernels=1)
    case(
        "vector_products",
        lambda m, u, v: [m @ u, v @ m, u @ u, jnp.outer(u, v)],
        normal(45, 70),
        normal(70),
        normal(45),
    )
    case("einsum", partial(jnp.einsum, "abcd,dbea->ceb"), normal(3, 2, 9, 5), normal(5, 2, 10, 3))
    for of in (F64, F16, BF16):
        case(f"matrix_product_{np.dtype(of).name}", jnp.matmul, normal(17, 40, of=of), normal(40, 9, of=of))
    integer = each(partial(jnp.matmul, preferred_element_type=np.int32), jnp.matmul, lambda x, y: (x > 99) @ (y > 99))
    exact("integer_products", integer, whole(-128, 128, 9, 33, of=np.int8), whole(-128, 128, 33, 10, of=np.int8))
    image = normal(2, 9, 11, 6)
    case("depthwise_convolution", convolve(feature_group_count=6), image, normal(3, 3, 1, 6), kernels=1)
    case("convolution", convolve(strides=(2, 1)), image, normal(3, 2, 6, 10), kernels=1)
    case(
        "convolution_planar",
        convolve("NCHW OIHW NCHW", padding="VALID", rhs_dilation=(2, 1)),
        image,
        normal(8, 9, 2, 3),
    )
    case(
        "convolution_grouped",
        convolve(padding=[(2, -1), (0, 3)], lhs_dilation=(2, 1), feature_group_count=2),
        image,
        normal(2, 2, 3, 18),
    )
    case("convolution_gradient", jax.grad(squared(convolve(strides=(2, 2))), (0, 1)), image, normal(3, 3, 6, 4))
    case("depthwise_gradient", jax.grad(squared(convolve(feature_group_count=6)), (0, 1)), image, normal(3, 3, 1, 12))
    case("convolve_1d", jnp.convolve, normal(50), normal(7))
    exact(
        "max_pooling",
        each(pool(-INF, lax.max, 2, 2, "VALID"), pool(-INF, lax.max, 3, 2, "SAME")),
        with_nans(image, 0.02),
    )
    case(
        "average_pooling",
        each(pool(0.0, lax.add, 3, 1, "SAME"), jax.grad(squared(pool(0.0, lax.add, 2, 2, "VALID")))),
        image,
    )
    case(
        "max_pooling_gradient",
        each(*[jax.grad(squared(pool(-INF, lax.max, size, 2, "SAME"))) for size in (2, 3)]),
        image.round(1),
    )
    case("resize", partial(jax.image.resize, shape=(13, 7), method="linear"), image[0, :, :, 0], check="own")


def control() -> None:
    x, key = normal(7), np.array([7, 2024], np.uint32)
    exact("cond", lambda x: [lax.cond(v > 0, jnp.negative, jnp.flip, x) for v in (x.max(), x.min())], x)
    exact(
        "switch",
        lambda x, i: [lax.switch(at, [jnp.abs, jnp.flip, jnp.negative], x) for at in i],
        x,
        np.arange(-1, 4, dtype=np.int32),
    )
    case("short_loop", lambda x: lax.fori_loop(0, 4, lambda i, a: a * 0.5 + i, x), x, kernels=1)
    case("recurrent", recurrent, normal(12, 3, 5), normal(5, 5) / 3)
    case(
        "recurrent_gradient",
        jax.grad(squared(lambda xs, w: recurrent(xs, w)[1]), (0, 1)),
        normal(10, 5),
        normal(5, 5) / 3,
    )
    exact("collatz", each(lambda x: collatz(x[0]), jax.vmap(collatz)), whole(3, 12, 4))
    exact("loop_not_taken", lambda x: lax.cond(x > 0, collatz, lambda x: x, x), whole(-5, -1))
    exact("nested_loops", nested_loops, whole(0, 9, 6), whole(5, 6))
    exact("random_bits", keyed(lambda key: [random.bits(part, (5, 7)) for part in random.split(key)]), key)
    exact(
        "random_choices",
        keyed(
            each(
                partial(random.randint, shape=(9,), minval=0, maxval=100),
                partial(random.bernoulli, shape=(20,)),
                lambda key: random.permutation(key, 11),
            )
        ),
        key,
    )
    case(
        "random_floats",
        keyed(each(partial(random.uniform, shape=(33,)), partial(random.normal, shape=(33,)))),
        key,
        check="own",
    )
    exact("random_categories", lambda key, x: random.categorical(random.wrap_key_data(key), x), key, normal(6, 9))


for group in (models, elementwise, movement, reductions, contractions, control):
    group()
