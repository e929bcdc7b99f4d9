"""Makes up launches for an OpenCL kernel from its signature alone. Most are nonsense, so callers try many."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BUFFER_BYTES = 1 << 18
SHARED_BYTES = 1 << 14
OPENCL_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
OPENCL_TYPES |= {"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
# The first launches give every integer one value. Later ones draw each from a list.
SAME_SIZES = [37, 64, 16, 5]
MIXED_SIZES = [[0, 1, 2, 37, 64], [1, 1, 2, 3, 19], [0, 0, 1, 4, 24, 40], [1, 2, 4, 8, 64, 128]]


@dataclass
class Parameter:
    # 1 for global memory, 3 for shared, 4 for constant, and 0 for a value.
    space: int
    # None for a struct.
    element: np.dtype[Any] | None
    lanes: int


@dataclass
class Signature:
    parameters: list[Parameter]
    block: list[int] | None
    dimensions: int


@dataclass
class Launch:
    words: list[str]
    # By the number in the names `inN.npy` and `outN.npy`.
    buffers: dict[int, Array]


def read_signature(source: str, optimised: str) -> Signature:
    """Only the optimised text shows which ids the kernel reads."""
    definition = next(line for line in source.splitlines() if line.startswith("define") and "amdgpu_kernel" in line)

    def metadata(name: str) -> list[str]:
        reference = re.search(rf"!{name} (!\d+)", definition)
        node = reference and re.search(rf"^{reference[1]} = !\{{(.*)\}}", source, re.MULTILINE)
        return [item.removeprefix("i32 ").strip('!"') for item in node[1].split(", ")] if node else []

    parameters = []
    for space, name in zip(metadata("kernel_arg_addr_space"), metadata("kernel_arg_base_type"), strict=True):
        element = OPENCL_TYPES.get(re.split(r"\W", name)[0])
        lanes = re.search(r"ext_vector_type\((\d+)\)", name)
        address_space = {"2": 4}.get(space, int(space))
        parameters.append(
            Parameter(address_space, np.dtype(element) if element else None, int(lanes[1]) if lanes else 1)
        )
    axes = re.findall(r"call .*@llvm\.amdgcn\.work(?:item|group)\.id\.([xyz])", optimised)
    block = [int(extent) for extent in metadata("reqd_work_group_size")]
    return Signature(parameters, block or None, 1 + "xyz".index(max(axes, default="x")))


def floats(random: np.random.Generator, count: int, attempt: int) -> Array:
    low, high = [(-1, 2), (0.05, 1), (0.5, 12)][attempt % 3]
    return random.uniform(low, high, count)


def buffer(random: np.random.Generator, element: np.dtype[Any] | None, attempt: int) -> Array:
    """Integers may be data, indices or counters, and a struct may hold anything, so the attempts take turns."""
    if element is None:
        element = np.dtype("f4" if attempt % 2 == 0 else "i4")
    count = BUFFER_BYTES // element.itemsize
    if element.kind == "f":
        return floats(random, count, attempt).astype(element)
    if attempt % 4 == 0:
        return np.frombuffer(random.bytes(BUFFER_BYTES), element)
    return random.integers(0, [40, 3, 100][attempt % 4 - 1], count).astype(element)


def value(random: np.random.Generator, parameter: Parameter, attempt: int) -> str:
    if parameter.element is None:
        raise ValueError("a struct passed by value has no known size")
    count = 4 if parameter.lanes == 3 else parameter.lanes
    if parameter.element.kind == "f":
        values = floats(random, count, attempt)
    elif attempt < len(SAME_SIZES) and parameter.element.itemsize > 1:
        values = np.full(count, SAME_SIZES[attempt])
    else:
        values = random.choice(MIXED_SIZES[random.integers(2) + attempt // 4 % 2 * 2], count)
    return f"bytes:{values.astype(parameter.element).tobytes().hex()}"


def make_launch(signature: Signature, attempt: int, folder: Path) -> Launch:
    """The same attempt always gives the same launch. Its input files are written to the folder."""
    random = np.random.default_rng(attempt)
    blocks = [[[128], [64], [32]], [[16, 8], [8, 8], [128, 1], [1, 64]], [[8, 4, 4], [8, 8, 2], [2, 8, 4], [4, 4, 8]]]
    choices = blocks[signature.dimensions - 1]
    block = signature.block or choices[0 if attempt < len(SAME_SIZES) else random.integers(len(choices))]
    grid = [2 if axis < signature.dimensions and attempt % 5 != 4 else 1 for axis in range(len(block))]
    launch = Launch(["--grid", ",".join(map(str, grid)), "--block", ",".join(map(str, block))], {})
    for number, parameter in enumerate(signature.parameters):
        if parameter.space == 0:
            launch.words.append(value(random, parameter, attempt))
        elif parameter.space == 3:
            launch.words.append(f"shared:{SHARED_BYTES}")
        else:
            launch.buffers[number] = buffer(random, parameter.element, attempt)
            np.save(folder / f"in{number}.npy", launch.buffers[number])
            launch.words.append(f"inout:in{number}.npy:out{number}.npy")
    return launch
