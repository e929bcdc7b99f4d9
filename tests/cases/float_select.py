"""Compare-and-select, minimum and maximum over NaN, infinities and signed zeros."""

import itertools
import math
import struct

import numpy as np

MASK = 0xFFFFFFFF


def f32_bits(value: float) -> int:
    return int(struct.unpack("<I", struct.pack("<f", value))[0])


def f32_value(bits: int) -> float:
    return float(struct.unpack("<f", struct.pack("<I", bits))[0])


def inputs() -> np.ndarray:
    values = [0.0, -0.0, 1.0, -1.0, 2.5, 2.0**-140, -(2.0**-126), 2.0**127]
    values += [math.inf, -math.inf, math.nan]
    rows = np.zeros((8, 128), np.uint32)
    for t, pair in enumerate(itertools.product(values, repeat=2)):
        rows[:2, t] = [f32_bits(value) for value in pair]
    return rows.ravel()


def work_item(column: list[int]) -> list[int]:
    a, b = f32_value(column[0]), f32_value(column[1])
    numbers = [v for v in (a, b) if not math.isnan(v)]
    numbers.sort(key=lambda v: (v, math.copysign(1, v)))
    low, high = (numbers[0], numbers[-1]) if numbers else (math.nan, math.nan)
    less = a < b  # False with a NaN, which `min` and `max` would hide.
    results = [a if less else b, b if less else a, a if a > 0 else -a, low + 0.0, high + 0.0]
    results += [low, high] if len(numbers) == 2 else [math.nan, math.nan]
    return [MASK if math.isnan(v) else f32_bits(v) for v in [*results, 0.0 - a]]


def expected(inputs: np.ndarray) -> np.ndarray:
    out = np.zeros((8, 128), np.uint32)
    rows = inputs.reshape(8, 128).tolist()
    for t in range(128):
        results = work_item([row[t] for row in rows])
        out[: len(results), t] = [value & MASK for value in results]
    return out.ravel()
