#!/usr/bin/env python3
"""Compare the built-in math library with ROCm's ocml under LLVM, on gfx900: instructions executed, and compile time.

Each function gets a kernel that loads ordinary operands, makes one call and stores the result. What a kernel without
the call executes is taken off, on each side, and the two sides' results must be close. Then a few math-heavy kernels
are compiled: by LLVM in this process, warm, linking only what they need; and by wavesmith, many times in one process.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from compare import Llvm, run_wavesmith
from corpus import device_libraries
from launching import run, tool

ITEMS = 256
TYPES = {"f16": "half", "f32": "float", "f64": "double"}
CONTROLS = ["isa_version_900", "daz_opt_off", "finite_only_off", "unsafe_math_off", "correctly_rounded_sqrt_on"]
# Operands are spread evenly over these ranges, so a wave mostly takes both sides of a branch between common cases.
RANGES = {
    (-10, 10): "exp exp2 expm1 cbrt rcbrt hypot rhypot sin cos tan sinpi cospi tanpi atan atan2 atanpi atan2pi sinh "
    "cosh asinh fmod remainder ilogb logb nextafter fdim maxmag minmag j0 j1 i0",
    (-3, 3): "exp10 tanh erf erfc erfcx ncdf",
    (0.01, 100): "log log2 log10 log1p rsqrt",
    (0.1, 4): "pow powr pown rootn",
    (-1, 1): "asin acos asinpi acospi atanh erfinv",
    (1, 10): "acosh",
    # Below -8, ocml's f64 version gives NaN.
    (-8, 10): "i1",
    (0, 1): "erfcinv ncdfinv",
    (0.1, 8): "tgamma lgamma y0 y1",
}
SPANS = {name: span for span, names in RANGES.items() for name in names.split()}
BINARY = [
    "hypot",
    "rhypot",
    "atan2",
    "atan2pi",
    "fmod",
    "remainder",
    "nextafter",
    "fdim",
    "maxmag",
    "minmag",
    "pow",
    "powr",
]


class Call(NamedTuple):
    """With no name, the first operand is the result."""

    name: str
    ty: str

    def operands(self) -> list[str]:
        second = [self.ty] if self.name in BINARY else ["i32"] if self.name in ("pown", "rootn") else []
        return [self.ty, *second]

    def result(self) -> str:
        return "i32" if self.name == "ilogb" else self.ty


def kernel(calls: list[Call]) -> str:
    """Each call has three rows of 64-bit cells: for its operands and its result."""
    declarations, lines = set(), []
    for n, call in enumerate(calls):
        types, result = [TYPES.get(ty, ty) for ty in call.operands()], TYPES.get(call.result(), "i32")
        for row in range(3):
            lines.append(f"%at{n}.{row} = getelementptr i64, ptr addrspace(1) %own, i64 {(3 * n + row) * ITEMS}")
        lines += [f"%v{n}.{row} = load {ty}, ptr addrspace(1) %at{n}.{row}" for row, ty in enumerate(types)]
        if call.name:
            callee = f"{result} @__ocml_{call.name}_{call.ty}"
            declarations.add(f"declare {callee}({', '.join(types)})")
            lines.append(f"%r{n} = call {callee}({', '.join(f'{ty} %v{n}.{row}' for row, ty in enumerate(types))})")
        lines.append(f"store {result} {f'%r{n}' if call.name else f'%v{n}.0'}, ptr addrspace(1) %at{n}.2")
    start = [
        'target triple = "amdgcn-amd-amdhsa"',
        "define amdgpu_kernel void @k(ptr addrspace(1) %cells) #0 {",
        "%id = call i32 @llvm.amdgcn.workitem.id.x()",
        "%own = getelementptr i64, ptr addrspace(1) %cells, i32 %id",
    ]
    attributes = 'attributes #0 = { "target-cpu"="gfx900" "amdgpu-flat-work-group-size"="1,256" }'
    return "\n".join([*start, *lines, "ret void", "}", *sorted(declarations), attributes])


def column(cells: np.ndarray, row: int, ty: str) -> np.ndarray:
    element = np.dtype(f"{ty[0]}{int(ty[1:]) // 8}")
    return np.asarray(cells[row].view(element)[:: 8 // element.itemsize])


class Bench:
    def __init__(self, binary: Path, work: Path) -> None:
        self.binary, self.work, self.llvm = binary.absolute(), work, Llvm("gfx900")
        names = ["ocml", *(f"oclc_{control}" for control in CONTROLS)]
        self.libraries = [(device_libraries() / f"{name}.bc").read_bytes() for name in names]

    def executed(self, call: Call) -> tuple[float, float]:
        """Instructions for each wave: ours, and LLVM's."""
        source, relocatable, linked = (self.work / name for name in ("k.ll", "k.o", "k.hsaco"))
        source.write_text(kernel([call]))
        relocatable.write_bytes(self.llvm.compile(source, *self.libraries)[0])
        tool("ld.lld-22", "--threads=1", "-shared", relocatable, "-o", linked)
        cells, generator = np.zeros((3, ITEMS), np.uint64), np.random.default_rng(1)
        for row, ty in enumerate(call.operands()):
            low, high = (1, 6) if ty == "i32" else SPANS.get(call.name, (0, 1))
            column(cells, row, ty)[:] = generator.uniform(low, high, ITEMS)
        np.save(self.work / "in.npy", cells)
        counts, results = [], []
        for file in source, linked:
            words = ["--on", "gfx900", "--counts", "json", "--grid", "1", "--block", str(ITEMS), "inout:in.npy:out.npy"]
            outcome = run(self.binary, file, words, self.work)
            if outcome.status:
                raise RuntimeError(f"{call}, {file.name}: {outcome.message}")
            counts.append(outcome.counts["instructions"] / (ITEMS // 64))
            results.append(column(np.load(self.work / "out.npy").reshape(3, ITEMS), 2, call.result()))
        tolerance = 16 * float(np.finfo(column(cells, 0, call.ty).dtype).eps)
        if not np.allclose(results[0], results[1], rtol=tolerance, atol=tolerance / 16, equal_nan=True):
            raise RuntimeError(f"{call}: the results differ from ocml's")
        return counts[0], counts[1]

    def seconds(self, name: str, calls: list[Call], repeats: int) -> tuple[float, float]:
        """CPU time for one compile, the best of three: ours, and LLVM's."""
        files = [self.work / f"{name}{copy}.ll" for copy in range(repeats)]
        for file in files:
            file.write_text(kernel(calls))
        settings = argparse.Namespace(wavesmith=self.binary, target="gfx900", timeout=120)
        runs = [run_wavesmith(settings, files, self.work / f"{name}.out{attempt}") for attempt in range(3)]
        if any(status for _, status in runs):
            raise RuntimeError(f"wavesmith refuses the kernel {name}")
        theirs = min(self.llvm.compile(files[0], *self.libraries)[1] for _ in range(3))
        return min(seconds for seconds, _ in runs) / repeats, theirs


def heavy_kernels() -> dict[str, list[Call]]:
    common = ["exp", "log", "sin", "cos", "tanh", "atan2", "pow", "erf"]
    return {
        "eight_functions": [Call(name, ty) for name in common for ty in ("f32", "f64")],
        "every_f32": [Call(name, "f32") for name in SPANS],
        "every_f64": [Call(name, "f64") for name in SPANS],
        "two_hundred_calls": [Call(name, "f32") for name in common] * 25,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument("--sample", type=int, metavar="N", help="count instructions in only this many of the kernels")
    parser.add_argument("--max-instructions", type=float, default=1.0, metavar="RATIO", help="for each type's mean")
    parser.add_argument("--min-speedup", type=float, metavar="RATIO", help="time the compilers too, and require this")
    args = parser.parse_args()
    calls = [Call(name, ty) for name in SPANS for ty in TYPES]
    chosen = calls if args.sample is None else random.Random(1).sample(calls, args.sample)
    ratios: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(args.wavesmith, Path(work))
        bare = {ty: bench.executed(Call("", ty)) for ty in TYPES}
        for call in chosen:
            ours, theirs = (count - base for count, base in zip(bench.executed(call), bare[call.ty]))
            ratios.setdefault(call.ty, []).append(ours / theirs)
            print(f"{call.name:10} {call.ty} {ours:6.1f} instructions, ocml {theirs:6.1f}: {ours / theirs:.2f}x")
        speedups = []
        for name, heavy in heavy_kernels().items() if args.min_speedup is not None else []:
            ours, theirs = bench.seconds(name, heavy, repeats=20)
            speedups.append(theirs / ours)
            print(f"{name}: {ours * 1000:.2f} ms, LLVM {theirs * 1000:.0f} ms: {theirs / ours:.1f}x")
    means = {ty: geometric_mean(ratios[ty]) for ty in TYPES if ty in ratios}
    passed = all(mean <= args.max_instructions for mean in means.values())
    passed &= all(speedup >= args.min_speedup for speedup in speedups)
    summary = [f"{ty} instructions {mean:.3f}x" for ty, mean in means.items()]
    summary += [f"compiles at least {min(speedups):.1f}x faster"] if speedups else []
    print(f"{'PASS' if passed else 'FAIL'}: {', '.join(summary)}")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
