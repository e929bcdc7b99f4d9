"""Tensor programs, each written for tinygrad and for NumPy. NumPy's side gets its floats as `float64`."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Context, Tensor, dtypes, nn

Shape = tuple[int, ...]
Function = Callable[..., Any]


class Program(NamedTuple):
    name: str
    shapes: list[Shape]
    tinygrad: Function
    numpy: Function
    dtype: str = "float32"


def softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def normalised(x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def windows(x: Any, size: int, stride: int, padding: int = 0) -> Any:
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


FLOAT: dict[str, tuple[Function, Function]] = {
    "arithmetic": (lambda a, b: a * b - a / (b.abs() + 1), lambda a, b: a * b - a / (abs(b) + 1)),
    "exp": (lambda a, b: a.exp() + b.exp2(), lambda a, b: np.exp(a) + np.exp2(b)),
    "log": (lambda a, b: (a * a + b * b + 1).log(), lambda a, b: np.log(a * a + b * b + 1)),
    "roots": (lambda a, b: a.abs().sqrt() + (b * b + 1).rsqrt(), lambda a, b: abs(a) ** 0.5 + (b * b + 1) ** -0.5),
    "sine": (lambda a, b: a.sin() * b.cos(), lambda a, b: np.sin(a) * np.cos(b)),
    "tanh": (lambda a, b: a.tanh() + b.sigmoid(), lambda a, b: np.tanh(a) + 1 / (1 + np.exp(-b))),
    "gelu": (lambda a, _: a.gelu(), lambda a, _: a / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (a + 0.044715 * a**3)))),
    "where": (lambda a, b: (a < b).where(a.relu(), b.clip(-1, 1)), lambda a, b: np.where(a < b, a * (a > 0), b.clip(-1, 1))),
    "rounding": (lambda a, b: (a * 4).floor() + (b * 4).trunc(), lambda a, b: np.floor(a * 4) + np.trunc(b * 4)),
    "power": (lambda a, b: (a.abs() + 1) ** b, lambda a, b: (abs(a) + 1) ** b),
}  # fmt: skip
INTEGER: dict[str, tuple[Function, Function]] = {
    "arithmetic": (lambda a, b: a * b + a - 3 * b,) * 2,
    "division": (lambda a, b: a // (b | 1) + a % 7,) * 2,
    "bits": (lambda a, b: (a ^ b) & (a >> 2) | (b << 3),) * 2,
    "extremes": (lambda a, b: a.maximum(b) - a.minimum(b), lambda a, b: np.maximum(a, b) - np.minimum(a, b)),
    "to float": (lambda a, b: a.float() + (a < b).float(), lambda a, b: a.astype(float) + (a < b)),
}
REDUCTIONS: dict[str, tuple[Function, Function]] = {
    "row sum": (lambda a: a.sum(-1),) * 2,
    "column sum": (lambda a: a.sum(0),) * 2,
    "maximum": (lambda a: a.max(),) * 2,
    "variance": (lambda a: a.var(-1), lambda a: a.var(-1, ddof=1)),
    "argmax": (lambda a: a.argmax(-1),) * 2,
    "cumulative sum": (lambda a: a.cumsum(-1),) * 2,
    "softmax": (lambda a: a.softmax(-1), softmax),
    "layer norm": (lambda a: a.layernorm(), normalised),
    "transpose": (lambda a: a.T.pad(((1, 2), (0, 3))).flip(0), lambda a: np.pad(a.T, ((1, 2), (0, 3)))[::-1]),
}


def elementwise() -> Iterator[Program]:
    for shape in (1,), (1000,), (37, 129), (8, 16, 32):
        for dtype in "float32", "float16", "float64":
            if dtype == "float32" or len(shape) > 1:
                yield from (
                    Program(f"{name} {dtype} {shape}", [shape] * 2, *pair, dtype) for name, pair in FLOAT.items()
                )
    for dtype in "int8", "uint8", "int16", "int32", "uint32", "int64":
        for shapes in [(333,), (333,)], [(16, 64), (64,)]:
            yield from (
                Program(f"{name} {dtype} {shapes}", list(shapes), *pair, dtype) for name, pair in INTEGER.items()
            )
    yield Program(
        "bfloat16",
        [(512,)],
        lambda a: (a * 8).floor().cast(dtypes.bfloat16).contiguous().float(),
        lambda a: np.floor(a * 8),
    )


def reductions() -> Iterator[Program]:
    for shape in (3, 5), (16, 256), (67, 101), (128, 32), (2, 1024), (255, 3), (31, 500), (64, 64):
        yield from (Program(f"{name} {shape}", [shape], *pair) for name, pair in REDUCTIONS.items())
    yield Program("sort", [(4, 32)], lambda a: a.sort()[0], np.sort)
    yield Program("gather", [(50, 24), (9, 50)], lambda a, b: a[b.argmax(1)], lambda a, b: a[b.argmax(1)])


def products() -> Iterator[Program]:
    for rows, inner, columns in (1, 256, 64), (8, 8, 8), (33, 17, 65), (64, 64, 64), (128, 48, 96), (96, 200, 1):
        for dtype in "float32", "float16", "int32":
            shapes: list[Shape] = [(rows, inner), (inner, columns)]
            yield Program(f"product {dtype} {shapes}", shapes, lambda a, b: a @ b, np.matmul, dtype)
    yield Program(
        "batched product", [(4, 16, 24), (4, 32, 24)], lambda a, b: a @ b.transpose(1, 2), lambda a, b: a @ b.mT
    )


def convolution(channels: int, size: int, stride: int, groups: int, extent: int) -> Program:
    def reference(x: Any, weights: Any) -> Any:
        parts = zip(np.split(windows(x, size, stride, size // 2), groups, 1), np.split(weights, groups), strict=True)
        return np.concatenate([np.einsum("nchwij,ocij->nohw", *part) for part in parts], 1).clip(0)

    shapes: list[Shape] = [(2, channels, extent, extent), (8, channels // groups, size, size)]
    return Program(
        f"convolution {shapes} by {stride}",
        shapes,
        lambda x, weights: x.conv2d(weights, stride=stride, padding=size // 2, groups=groups).relu(),
        reference,
    )


def convolutions() -> Iterator[Program]:
    for extent in 11, 16:
        for settings in (3, 3, 1, 1), (4, 1, 1, 1), (3, 5, 2, 1), (8, 3, 1, 8), (8, 3, 2, 2), (1, 7, 2, 1):
            yield convolution(*settings, extent)
        shapes: list[Shape] = [(2, 4, extent, extent)]
        yield Program(
            f"max pool {extent}", shapes, lambda x: x.max_pool2d(3, 2), lambda x: windows(x, 3, 2).max((4, 5))
        )
        yield Program(f"mean pool {extent}", shapes, lambda x: x.avg_pool2d(2), lambda x: windows(x, 2, 2).mean((4, 5)))


def attention(shape: Shape, is_causal: bool) -> Program:
    mask = np.triu(np.full((shape[-2],) * 2, -np.inf if is_causal else 0.0), 1)
    return Program(
        f"attention {shape} {is_causal}",
        [shape] * 3,
        lambda q, k, v: q.scaled_dot_product_attention(k, v, is_causal=is_causal),
        lambda q, k, v: softmax(q @ k.mT / shape[-1] ** 0.5 + mask) @ v,
    )


def train(x: Tensor, scores: Tensor, first: Tensor, second: Tensor) -> list[Tensor]:
    """Two steps of gradient descent with momentum, on a classifier with one hidden layer."""
    optimiser = nn.optim.SGD([first, second], lr=0.1, momentum=0.5)
    with Context(TRAINING=1):
        for _ in range(2):
            optimiser.zero_grad()
            ((x @ first).tanh() @ second).sparse_categorical_crossentropy(scores.argmax(1)).backward()
            optimiser.step()
    return [first, second]


def train_in_numpy(x: Any, scores: Any, first: Any, second: Any) -> list[Any]:
    speeds = [0, 0]
    for _ in range(2):
        hidden = np.tanh(x @ first)
        errors = (softmax(hidden @ second) - np.eye(scores.shape[1])[scores.argmax(1)]) / len(x)
        gradients = x.T @ (errors @ second.T * (1 - hidden**2)), hidden.T @ errors
        speeds = [0.5 * speed + gradient for speed, gradient in zip(speeds, gradients, strict=True)]
        first, second = first - 0.1 * speeds[0], second - 0.1 * speeds[1]
    return [first, second]


def programs() -> Iterator[Program]:
    yield from [*elementwise(), *reductions(), *products(), *convolutions()]
    yield from (attention(shape, mask) for shape in [(1, 2, 16, 32), (2, 3, 21, 8)] for mask in (False, True))
    for batch, inputs, hidden in (16, 32, 24), (7, 19, 64):
        shapes: list[Shape] = [(batch, inputs), (batch, 10), (inputs, hidden), (hidden, 10)]
        yield Program(f"training {shapes}", shapes, train, train_in_numpy)
