"""Makes up launches for an OpenCL kernel from its signature alone. Most are nonsense, so callers try many."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BY_VALUE, SHARED = 0, 3
BUFFER_BYTES = 1 << 18
SHARED_BYTES = 1 << 14
OPENCL_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
OPENCL_TYPES |= {"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}
LLVM_TYPES = {"i8": "u1", "i16": "i2", "i32": "i4", "i64": "i8", "half": "f2", "float": "f4", "double": "f8"}
# For launches of one, two and three dimensions.
BLOCKS = [[[128], [64], [32]], [[16, 8], [8, 8], [128, 1], [1, 64]], [[8, 4, 4], [8, 8, 2], [2, 8, 4]]]
# The first launches give every integer one value, near the size of the grid. Later ones draw each from a list.
SAME_SIZES = [[229, 128, 64, 37, 5], [29, 64, 37, 16, 5], [13, 8, 16, 37, 5]]
MIXED_SIZES = [[0, 1, 2, 37, 64], [1, 1, 2, 3, 19], [0, 0, 1, 4, 24, 40], [1, 2, 4, 8, 64, 128]]


@dataclass
class Parameter:
    # OpenCL's address space.
    space: int
    element: np.dtype[Any]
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


def element_type(name: str, source: str) -> np.dtype[Any]:
    """A struct counts as an array of its first number, or of floats if the source doesn't define it."""
    name = re.split(r"\W", name.removeprefix("struct "))[0]
    if name in OPENCL_TYPES:
        return np.dtype(OPENCL_TYPES[name])
    while first := re.search(rf"^%(?:struct|union)\.{name} = type \W*(?:\d+ x |struct\.)*(\w+)", source, re.MULTILINE):
        name = first[1]
    return np.dtype(LLVM_TYPES.get(name, "f4"))


def read_signature(source: str, optimised: str) -> Signature:
    """Only the optimised text shows which ids the kernel reads."""
    definition = next(line for line in source.splitlines() if re.match(r"define .*_kernel void", line))

    def metadata(name: str) -> list[str]:
        reference = re.search(rf"!{name} (!\d+)", definition)
        node = reference and re.search(rf"^{reference[1]} = !\{{(.*)\}}", source, re.MULTILINE)
        return [item.removeprefix("i32 ").strip('!"') for item in node[1].split(", ")] if node else []

    parameters = []
    for space, name in zip(metadata("kernel_arg_addr_space"), metadata("kernel_arg_base_type"), strict=True):
        lanes = re.search(r"ext_vector_type\((\d+)\)", name)
        parameters.append(Parameter(int(space), element_type(name, source), int(lanes[1]) if lanes else 1))
    axes = re.findall(
        r"call .*@llvm\.(?:amdgcn\.work(?:item|group)\.|nvvm\.read\.ptx\.sreg\.(?:t|cta))id\.([xyz])", optimised
    )
    block = [int(extent) for extent in metadata("reqd_work_group_size")]
    return Signature(parameters, block or None, 1 + "xyz".index(max(axes, default="x")))


def floats(random: np.random.Generator, count: int, attempt: int) -> Array:
    low, high = [(-1, 2), (0.05, 1), (0.5, 12)][attempt % 3]
    return random.uniform(low, high, count)


def buffer(random: np.random.Generator, element: np.dtype[Any], attempt: int) -> Array:
    """Integers may be data, indices or counters, so the attempts take turns."""
    count = BUFFER_BYTES // element.itemsize
    if element.kind == "f":
        return floats(random, count, attempt).astype(element)
    if attempt % 4 == 0:
        return np.frombuffer(random.bytes(BUFFER_BYTES), element)
    return random.integers(0, [40, 3, 100][attempt % 4 - 1], count).astype(element)


def value(random: np.random.Generator, parameter: Parameter, attempt: int, same_sizes: list[int]) -> str:
    count = 4 if parameter.lanes == 3 else parameter.lanes
    if parameter.element.kind == "f":
        values = floats(random, count, attempt)
    elif attempt < len(same_sizes) and parameter.element.itemsize > 1:
        values = np.full(count, same_sizes[attempt])
    else:
        values = random.choice(MIXED_SIZES[random.integers(2) + attempt // 4 % 2 * 2], count)
    return f"bytes:{values.astype(parameter.element).tobytes().hex()}"


def make_launch(signature: Signature, attempt: int, folder: Path) -> Launch:
    """The same attempt always gives the same launch. Its input files are written to the folder."""
    random = np.random.default_rng(attempt)
    blocks, same_sizes = BLOCKS[signature.dimensions - 1], SAME_SIZES[signature.dimensions - 1]
    block = signature.block or blocks[0 if attempt < len(same_sizes) else random.integers(len(blocks))]
    grid = [2 if axis < signature.dimensions and attempt % 5 != 4 else 1 for axis in range(len(block))]
    launch = Launch(["--grid", ",".join(map(str, grid)), "--block", ",".join(map(str, block))], {})
    for number, parameter in enumerate(signature.parameters):
        if parameter.space == BY_VALUE:
            launch.words.append(value(random, parameter, attempt, same_sizes))
        elif parameter.space == SHARED:
            launch.words.append(f"shared:{SHARED_BYTES}")
        else:
            launch.buffers[number] = buffer(random, parameter.element, attempt)
            np.save(folder / f"in{number}.npy", launch.buffers[number])
            launch.words.append(f"inout:in{number}.npy:out{number}.npy")
    return launch
