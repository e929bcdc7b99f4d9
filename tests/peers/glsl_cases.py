"""The shaders in `shaders/`, with their launches and their right results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from made_up import Array


@dataclass
class Case:
    name: str
    options: str
    buffers: list[Array]
    # From the lanes in a wave, the contents of some of the buffers.
    expected: Callable[[int], dict[int, Any]]
    # The arguments after the buffers.
    values: str = ""
    vulkan: str = "vulkan1.0"
    tolerance: float = 1e-6
    source: str = ""
    # What a value in a buffer stands for.
    label: Callable[[int, int], str] = lambda buffer, _: f"buffer {buffer}"

    def __post_init__(self) -> None:
        self.source = self.source or (Path(__file__).parent / "shaders" / self.name).read_text()


def layouts() -> Case:
    # Each float holds its own offset.
    offsets = np.arange(0, 192, 4, dtype="f4")
    results = [
        [24, 28, 32 + 16 * i, 72 + 16 * i, 80 + 4 * i, 132 + 48 * i, 144 + 4 * i, 176 + 4 * i]
        + [20 + 12 * i, 4 + 16 * i, 48 + 12 * i, 56 + 4 * i]
        for i in range(2)
    ]
    copy = [16, 20, 24, 28, 32, 48, 0, 0, 64, 68, 72, 0, 80, 84, 88, 0, 96, 100, 112, 116, 128, 132]
    buffers = [np.zeros(24, "f4"), offsets, offsets, np.zeros(22, "f4")]
    return Case("layouts.comp", "--grid 1 --block 2", buffers, lambda _: {0: results, 3: copy})


def multiply() -> Case:
    a, b, c = (np.random.default_rng(0).integers(-4, 5, shape).astype("f4") for shape in [(9, 11), (11, 7), (9, 7)])
    options = "--grid 2,3 --block 4,4 --spec 0=4 --spec 1=4 --spec ALPHA=0.5 --spec 3=true"
    return Case("multiply.comp", options, [a, b, c], lambda _: {2: a @ b / 2 + 3 * c + 8}, "u32:11 u32:7 u32:9 f32:3")


def buffers() -> Case:
    words, lists = np.arange(21, dtype="u4"), [np.arange(size, dtype="u4") * 10 for size in (3, 5, 8)]
    results = [[921, 2 * i + 3 + i, 40, 20 + 10 * i] for i in range(5)]
    return Case("buffers.comp", "--grid 1 --block 8", [words, *lists, np.zeros(20, "u4")], lambda _: {4: results})


def atomics() -> Case:
    values = np.random.default_rng(1).integers(-5000, 5000, (4, 96)).astype("i4")
    extremes = [values.min(), values.max(), np.bitwise_or.reduce(values & 0xF0F, None)]
    sums = [np.bitwise_xor.reduce(values, None), 3 * 384, 4, values.sum(), np.float32(192).view("i4")]
    results = [*np.bincount(values.ravel() & 7), *extremes, *sums, *values.sum(axis=1)]
    return Case("atomics.comp", "--grid 4 --block 16,6", [values, np.zeros(20, "i4")], lambda _: {1: results})


def control() -> Case:
    primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37]

    def collatz(n: int) -> int:
        return 0 if n <= 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)

    def row(i: int) -> list[int]:
        chosen = {0: 11, 1: 10, 4: -i, 7: -i}.get(i % 9, i + i % 2)
        state = i % 3 + 1 + (10 * (2 + collatz(6)) + 1000 if i % 3 == 1 else 20)
        return [chosen, collatz(i), state, primes[i % 12] * (i % 5 * 2 + 2), primes[i % 12] * (i % 12 != i % 5), 102]

    return Case("control.comp", "--grid 2 --block 70", [np.zeros(840, "i4")], lambda _: {0: [*map(row, range(140))]})


def peeling() -> Case:
    keys = np.random.default_rng(2).integers(0, 5, 96).astype("u4")

    def expected(lanes: int) -> dict[int, Any]:
        waves = [[j for j in range(96) if j // lanes == i // lanes] for i in range(96)]
        peers = [[j for j in waves[i] if keys[j] == keys[i]] for i in range(96)]
        return {1: [[sum(peers[i]), len(peers[i]) * (keys[i] + 1), len(waves[i]), 0] for i in range(96)]}

    return Case("peeling.comp", "--grid 1 --block 96", [keys, np.zeros(384, "u4")], expected, vulkan="vulkan1.1")


def widths() -> Case:
    random = np.random.default_rng(3)
    small = random.integers(-128, 128, (16, 4)).astype("i1")
    halves, doubles = random.integers(-99, 99, (16, 2)).astype("f2"), random.uniform(1, 9, (16, 2))
    longs = (small[:, 1].astype("i8") * -200 << 35) + small.view("i4").ravel()
    expected = {
        0: small[:, ::-1] + np.resize(np.array([1, -2, 100], "i1"), 16)[:, None],
        1: halves[:, ::-1] / 2 + small[:, :1],
        2: [120 << 33, *longs],
        3: np.stack([np.sqrt(doubles[:, 0]), 0.1 / doubles[:, 1]], axis=1),
    }
    arrays, values = [small, halves, np.zeros(17, "i8"), doubles], "u8:35 i16:-200 f64:0.1 i8:1 i8:-2 i8:100"
    return Case("widths.comp", "--grid 1 --block 16", arrays, lambda _: expected, values, "vulkan1.1", 1e-15)


def addresses() -> Case:
    nodes = np.array([[0, 10**i] for i in range(4)], "u8")
    expected = {0: [[i, 10**i] for i in range(4)], 1: [0, 1111, 1110, 1100, 1000]}
    return Case("addresses.comp", "--grid 1 --block 4", [nodes, np.zeros(5, "u4")], lambda _: expected, "u32:2")


def scan() -> Case:
    items = np.array([(i % 7, i) for i in range(50)], "f4,u4")
    sums = 2 * np.cumsum(np.pad(items["f0"], (0, 14))) + 5 * 0.25
    # The matrix lies column by column.
    constants = np.array([2, 3, 0, 0, 5, 7, 0, 0, 0.25], "f4")
    arrays = [items.view("u4"), np.zeros(64, "f4"), np.zeros(2, "u4"), constants]
    return Case("scan.hlsl", "--grid 1 --block 64", arrays, lambda _: {1: sums, 2: [0, 1225]})


def programs() -> list[Case]:
    return [layouts(), multiply(), buffers(), atomics(), control(), peeling(), widths(), addresses(), scan()]
