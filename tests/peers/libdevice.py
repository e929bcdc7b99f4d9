#!/usr/bin/env python3
"""Run libdevice's functions on special and random numbers, and compare the results with those of LLVM's PTX.

Each function gets a kernel. On finite numbers, LLVM's code and ours for sm_90 and gfx900 must give the interpreter's
bits, or be within execute.py's tolerance where those rest on an approximation. libdevice branches on the bits of NaNs,
which the interpreter refuses to do, so with NaNs and infinities ours is compared with LLVM's, within that tolerance.
The only functions that may be refused are those in REFUSED, and they must be.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from corpus import LIBDEVICE, cuda
from execute import APPROXIMATE, wrong_elements
from launching import run, tool
from made_up import LLVM_TYPES, Array

COUNT = 256
REFUSED = r"__nv_fma_r[dzu]"
# These are no more than approximations, and are tried only on numbers near one.
ROUGH = r"__nv_(rcp64h|fast_(sin|cos|tan|tanh)f)"
# These make a NaN of 0 or 1 on the way, so the interpreter gets only larger numbers.
MAKE_NANS = r"__nv_(fmodf|remainderf|acosh)"
TARGETS = ["sm_90", "gfx900"]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, np.inf, -np.inf, np.nan, 1e-40, -1e-45, 1e-310, 3e38, 1e300, 2.0**31, 2e6]


@dataclass
class Function:
    name: str
    result: str
    parameters: list[str]

    def kernel(self) -> str:
        lines = [
            'target triple = "nvptx64-nvidia-cuda"',
            f"declare {self.result} @{self.name}({', '.join(self.parameters)})",
            f"define ptx_kernel void @k({', '.join(f'ptr %p{n}' for n in range(len(self.parameters) + 1))}) #0 {{",
            "%id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
        ]
        for n, ty in enumerate([*self.parameters, self.result]):
            lines += [f"%at{n} = getelementptr {ty}, ptr %p{n}, i32 %id", f"%v{n} = load {ty}, ptr %at{n}"]
        arguments = ", ".join(f"{ty} %v{n}" for n, ty in enumerate(self.parameters))
        lines += [f"%r = call {self.result} @{self.name}({arguments})"]
        lines += [f"store {self.result} %r, ptr %at{len(self.parameters)}", "ret void", "}"]
        return "\n".join([*lines, 'attributes #0 = { "target-cpu"="sm_90" }'])


def functions(library: Path) -> list[Function]:
    """Those that take and give only numbers."""
    text = tool("llvm-dis-22", library, "-o", "-").decode()
    found = [
        Function(name, result, [parameter.split()[0] for parameter in parameters.split(",")])
        for result, name, parameters in re.findall(r"(?m)^define .*?(\w+) @(__nv_\w+)\((.+?)\)", text)
    ]
    return [function for function in found if {function.result, *function.parameters} <= LLVM_TYPES.keys()]


def numbers(generator: np.random.Generator, ty: str, is_order: bool) -> Array:
    """An integer next to a float is an order or an exponent, and may be a loop's count."""
    element = np.dtype(LLVM_TYPES[ty])
    if is_order:
        return generator.integers(-3, 12, COUNT).astype(element)
    any_bits = np.frombuffer(generator.bytes(COUNT * element.itemsize), element)
    if element.kind != "f":
        return np.asarray(any_bits >> generator.integers(0, 8 * element.itemsize, COUNT).astype(element))
    with np.errstate(over="ignore"):
        kinds = [generator.choice(SPECIAL, COUNT), generator.uniform(-1, 1, COUNT), generator.uniform(-9, 40, COUNT)]
        return np.asarray(np.choose(generator.integers(0, 4, COUNT), [*(k.astype(element) for k in kinds), any_bits]))


class Runner:
    def __init__(self, binary: Path, function: Function, work: Path) -> None:
        self.binary, self.function, self.work = binary, function, work

    def run(self, inputs: list[Array], file: str, *options: str) -> Array | str:
        """The results, or what went wrong."""
        for n, values in enumerate(inputs):
            np.save(self.work / f"{n}.npy", values)
        result = "half" if self.function.name == "__nv_float2half_rn" else self.function.result
        np.save(self.work / "out.npy", np.zeros(COUNT, LLVM_TYPES[result]))
        launch = ["--grid", "1", "--block", str(COUNT), *(f"in:{n}.npy" for n in range(len(inputs)))]
        outcome = run(self.binary, self.work / file, [*options, *launch, "inout:out.npy:out.npy"], self.work)
        return outcome.message if outcome.status else np.asarray(np.load(self.work / "out.npy"))

    def compare(self, inputs: list[Array], expected: Array, doubts: Array, executors: list[str]) -> Iterator[str]:
        name = self.function.name
        for executor in executors:
            got = self.run(inputs, "k.ptx") if executor == "LLVM" else self.run(inputs, "k.ll", "--on", executor)
            if isinstance(got, str):
                yield f"{name}, {executor}: {got}"
                continue
            if re.fullmatch(ROUGH, name):
                wrong = np.flatnonzero(~np.isclose(got, expected, rtol=2**-17, atol=0))
            else:
                wrong = np.flatnonzero(wrong_elements(got, expected, doubts))
            if wrong.size:
                call = f"{name}({', '.join(str(values[wrong[0]]) for values in inputs)})"
                yield f"{call}, {executor}: {got[wrong[0]]}, not {expected[wrong[0]]} ({wrong.size} differ)"

    def check(self) -> Iterator[str]:
        name, parameters, generator = self.function.name, self.function.parameters, np.random.default_rng(0)
        has_floats = bool({"float", "double"} & set(parameters))
        inputs = [numbers(generator, ty, has_floats and ty[0] == "i") for ty in parameters]
        if re.fullmatch(ROUGH, name):
            inputs = [generator.uniform(0.1, 1.4, COUNT).astype(values.dtype) for values in inputs]
        finite = [np.nan_to_num(values) for values in inputs]
        if re.fullmatch(MAKE_NANS, name):
            finite = [np.abs(values) + 2 for values in finite]
        interpreted = self.run(finite, "k.ll", "--doubts", "doubts.npy")
        if re.fullmatch(REFUSED, name):
            if "not supported" not in str(interpreted):
                yield f"{name} is not refused"
            return
        if isinstance(interpreted, str):
            yield f"{name}: {interpreted}"
            return
        doubts = np.load(self.work / "doubts.npy")[-interpreted.nbytes :]
        yield from self.compare(finite, interpreted, doubts, ["LLVM", *TARGETS])
        llvm = self.run(inputs, "k.ptx")
        if isinstance(llvm, str):
            yield f"{name}, LLVM: {llvm}"
        else:
            yield from self.compare(inputs, llvm, np.full_like(doubts, APPROXIMATE), TARGETS)


def check(binary: Path, library: Path, function: Function) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        linked = tool("llvm-link-22", "--only-needed", "-S", "-", library, stdin=function.kernel().encode())
        Path(folder, "k.ll").write_bytes(linked)
        tool("llc-22", "-mcpu=sm_90", "-fp-contract=off", "-o", Path(folder, "k.ptx"), stdin=linked)
        return list(Runner(binary, function, Path(folder)).check())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", default="", help="take the functions whose name matches this pattern")
    parser.add_argument("--sample", type=int, metavar="N", help="take N of the functions, always the same")
    args = parser.parse_args()
    library = cuda() / LIBDEVICE
    chosen = [function for function in functions(library) if re.search(args.only, function.name)]
    if args.sample is not None:
        chosen = random.Random(0).sample(chosen, min(args.sample, len(chosen)))
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        problems = list(pool.map(partial(check, args.binary.resolve(), library), chosen))
    for problem in (problem for of_function in problems for problem in of_function):
        print(f"FAIL {problem}")
    print(f"{problems.count([])} of {len(chosen)} functions agree or are refused as they should be")
    return int(any(problems) or not chosen)


if __name__ == "__main__":
    sys.exit(main())
