#!/usr/bin/env python3
"""Run libdevice's functions on special and random numbers, and compare the results with those of LLVM's PTX.

Each function gets a kernel. The interpreter, and our code for sm_90 and gfx900, must give the same bits as LLVM's
code. Where the interpreter finds that a result rests on an approximation, it may differ by execute.py's tolerance.
The only functions that may be refused are those in REFUSED, and they must be.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from corpus import LIBDEVICE, cuda
from execute import wrong_elements
from launching import run, tool
from made_up import LLVM_TYPES, Array

COUNT = 256
REFUSED = r"__nv_((fma|ddiv|dmul|drcp|dsqrt|u?ll2float|u?ll2double)_r[dzu]|fast_tanhf)"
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


def check(binary: Path, library: Path, function: Function) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        work, generator = Path(folder), np.random.default_rng(0)
        linked = tool("llvm-link-22", "--only-needed", "-S", "-", library, stdin=function.kernel().encode())
        (work / "k.ll").write_bytes(linked)
        tool("llc-22", "-mcpu=sm_90", "-fp-contract=off", "-nvptx-fma-level=0", "-o", work / "k.ptx", stdin=linked)
        has_floats = bool({"float", "double"} & set(function.parameters))
        inputs = [numbers(generator, ty, has_floats and ty[0] == "i") for ty in function.parameters]
        inputs.append(np.zeros(COUNT, LLVM_TYPES[function.result]))
        for n, values in enumerate(inputs):
            np.save(work / f"{n}.npy", values)
        launch = ["--block", str(COUNT), *(f"in:{n}.npy" for n in range(len(inputs) - 1))]
        launch.append(f"inout:{len(inputs) - 1}.npy:out.npy")

        def result(file: str, *options: str) -> Array | str:
            outcome = run(binary, work / file, [*options, *launch], work)
            return outcome.message if outcome.status else np.asarray(np.load(work / "out.npy"))

        interpreted = result("k.ll", "--doubts", "doubts.npy")
        if re.fullmatch(REFUSED, function.name):
            return [] if "not supported" in str(interpreted) else [f"{function.name} is not refused"]
        if isinstance(interpreted, str):
            return [f"{function.name}: {interpreted}"]
        doubts = np.load(work / "doubts.npy")[-interpreted.nbytes :]
        problems = []
        for name, got in {
            "LLVM": result("k.ptx"),
            "sm_90": result("k.ll", "--on", "sm_90"),
            "gfx900": result("k.ll", "--on", "gfx900"),
        }.items():
            if isinstance(got, str):
                problems.append(f"{function.name}, {name}: {got}")
            elif (wrong := np.flatnonzero(wrong_elements(got, interpreted, doubts))).size:
                at = wrong[0]
                call = f"{function.name}({', '.join(str(values[at]) for values in inputs[:-1])})"
                problems.append(f"{call}, {name}: {got[at]}, not {interpreted[at]} ({wrong.size} differ)")
        return problems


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
