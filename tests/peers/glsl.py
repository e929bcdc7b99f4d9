#!/usr/bin/env python3
"""Compile compute shaders with glslang, run them, and compare their results with values worked out in Python.

Each shader is tried for its oldest Vulkan, for Vulkan 1.3 with debug information, after spirv-opt -O, and big-endian.
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from glsl_cases import Case, programs
from glsl_expressions import expressions
from launching import run, tool

# The options of each executor, and the lanes in its waves.
EXECUTORS = {
    "interp": (["--on", "interp"], 64),
    "interp32": (["--on", "interp", "--wave-size", "32"], 32),
    "gfx900": (["--on", "gfx900", "--check"], 64),
    "gfx900-O0": (["--on", "gfx900", "-O0"], 64),
    "gfx1030": (["--on", "gfx1030", "--check"], 32),
    "sm_90": (["--on", "sm_90", "--check"], 32),
}
FORMS = ["oldest", "debug", "optimised", "big-endian"]


def translate(case: Case, form: str, folder: Path) -> Path:
    source, binary = folder / case.name, folder / "shader.spv"
    source.write_text(case.source)
    language = ["-D", "-e", "main", "-S", "comp"] if source.suffix == ".hlsl" else []
    # From HLSL, glslang writes buffers in a way that later versions of SPIR-V forbid.
    version = case.vulkan if form == "oldest" else "vulkan1.1" if language else "vulkan1.3"
    tool("glslangValidator", *language, "--target-env", version, *["-g"] * (form == "debug"), "-o", binary, source)
    if form == "optimised":
        tool("spirv-opt", "-O", "--scalar-block-layout", "--preserve-bindings", binary, "-o", binary)
    if form == "big-endian":
        np.fromfile(binary, "<u4").astype(">u4").tofile(binary)
    return binary


def problems(wavesmith: Path, case: Case, binary: Path, executor: str) -> Iterator[str]:
    (options, lanes), folder = EXECUTORS[executor], binary.parent
    for number, buffer in enumerate(case.buffers):
        np.save(folder / f"in{number}.npy", buffer)
    buffers = [f"inout:in{number}.npy:out{number}.npy" for number in range(len(case.buffers))]
    outcome = run(wavesmith, binary, [*options, *case.options.split(), *buffers, *case.values.split()], folder)
    if outcome.status != 0:
        yield outcome.message
        return
    for number, expected in case.expected(lanes).items():
        found = np.load(folder / f"out{number}.npy").ravel()
        wanted = np.asarray(expected).ravel().astype(found.dtype)
        is_float = found.dtype.kind == "f"
        right = np.isclose(found, wanted, rtol=case.tolerance, atol=case.tolerance) if is_float else found == wanted
        labels = {case.label(number, place): place for place in np.flatnonzero(~right)[::-1]}
        for label, place in labels.items():
            yield f"{label}: value {place} of buffer {number} is {found[place]}, not {wanted[place]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path)
    parser.add_argument("--on", default=",".join(EXECUTORS), help="default: %(default)s")
    parser.add_argument("--only", default="", help="take the shaders whose name holds this text")
    parser.add_argument("--sample", type=int, metavar="N", help="take N of the pairs of a shader and a form")
    args = parser.parse_args()
    pairs = [(case, form) for case in [*programs(), *expressions()] if args.only in case.name for form in FORMS]
    if args.sample is not None:
        pairs = random.Random(0).sample(pairs, min(args.sample, len(pairs)))
    runs = failures = 0
    for case, form in pairs:
        with tempfile.TemporaryDirectory() as scratch:
            binary = translate(case, form, Path(scratch))
            for executor in args.on.split(","):
                found = list(problems(args.wavesmith.resolve(), case, binary, executor))
                runs, failures = runs + 1, failures + bool(found)
                for problem in found[:10]:
                    print(f"FAIL {case.name}, {form}, on {executor}: {problem}", flush=True)
    print(f"{runs - failures} of {runs} runs of {len({case.name for case, _ in pairs})} shaders give the right values")
    return int(failures > 0 or runs == 0)


if __name__ == "__main__":
    sys.exit(main())
