#!/usr/bin/env python3
"""Run the kernels of tests/mlir as wavesmith reads them, and as mlir-opt and LLVM compile them, and compare.

Each kernel takes random floats, random integers, and two zeroed outputs with a row of 16 for each thread. wavesmith
reads the file as it is, as mlir-opt prints it with locations, and in the generic form. Integers must be equal, and
floats within 4 ULP.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from corpus import device_libraries
from launching import link_with_llvm, run, tool
from numpy.typing import NDArray

KERNELS = Path(__file__).resolve().parents[1] / "mlir"
ROWS, COLUMNS, INPUTS = 768, 16, 1024
ULP = 4
SHAPES = {"threads": ["--grid", "1,2,3", "--block", "16,4,2"]}
LINEAR = ["--grid", "6", "--block", "128"]
LOWERING = (
    "builtin.module(gpu.module(expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,"
    "convert-vector-to-llvm,convert-gpu-to-rocdl{chipset=gfx900},convert-index-to-llvm,reconcile-unrealized-casts))"
)
CONTROLS = ["isa_version_900", "wavefrontsize64_on", "abi_version_500", "correctly_rounded_sqrt_on"]
CONTROLS += [f"{control}_off" for control in ("daz_opt", "finite_only", "unsafe_math")]
Outputs = tuple[NDArray[np.float32], NDArray[np.int32]]


def with_llvm(file: Path, folder: Path) -> Path:
    lowered = tool("mlir-opt-22", file, f"--pass-pipeline={LOWERING}").decode()
    # mlir-translate takes only the top-level module's own functions.
    (body,) = re.findall(r"(?ms)^  gpu\.module [^\n]*\n(.*?)^  }", lowered)
    module = tool("mlir-translate-22", "--mlir-to-llvmir", stdin=body.encode())
    module = b'target triple = "amdgcn-amd-amdhsa"\n' + module
    libraries = [device_libraries() / f"{name}.bc" for name in ["ocml", "ockl", *(f"oclc_{it}" for it in CONTROLS)]]
    module = tool("llvm-link-22", "--only-needed", "--suppress-warnings", "-", *libraries, stdin=module)
    optimised = tool("opt-22", "-S", "-O2", "-mcpu=gfx900", stdin=module)
    return link_with_llvm(optimised, folder / "llvm.hsaco", "--amdhsa-code-object-version=5")


def memref(buffer: str, *sizes: int) -> list[str]:
    """The allocated and the aligned pointer, the offset, the sizes and the strides."""
    strides = [*sizes[1:], 1]
    return ["null", buffer, *(f"i64:{number}" for number in (0, *sizes, *strides))]


def outputs(binary: Path, file: Path, name: str, on: str, folder: Path) -> Outputs:
    words = ["--on", on, "--shared", "1024", *SHAPES.get(name, LINEAR)]
    words += memref("in:x.npy", INPUTS) + memref("in:n.npy", INPUTS)
    for output, element in ("floats", "f32"), ("integers", "i32"):
        words += memref(f"out:{output}.npy:{element}:{ROWS * COLUMNS}", ROWS, COLUMNS)
    outcome = run(binary, file, words, folder)
    if outcome.status:
        sys.exit(f"{name}, {file.name} on {on}: {outcome.message}")
    return np.load(folder / "floats.npy"), np.load(folder / "integers.npy")


def wrong_columns(ours: Outputs, theirs: Outputs) -> list[str]:
    floats = ~(abs(ours[0] - theirs[0]) <= ULP * np.spacing(abs(theirs[0])))
    masks = {"float": floats, "integer": ours[1] != theirs[1]}
    return [f"{kind} {column}" for kind, mask in masks.items() for column in np.unique(mask.nonzero()[0] % COLUMNS)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path)
    parser.add_argument("--on", default="interp,gfx900,gfx1100,sm_90")
    args = parser.parse_args()
    binary, failures, generator = args.wavesmith.resolve(), 0, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "x.npy", generator.uniform(-4, 4, INPUTS).astype(np.float32))
        np.save(folder / "n.npy", generator.integers(-1000, 1000, INPUTS, dtype=np.int32))
        for file in sorted(KERNELS.glob("*.mlir")):
            expected = outputs(binary, with_llvm(file, folder), file.stem, "gfx900", folder)
            if not (expected[0].any() and expected[1].any()):
                sys.exit(f"{file.name} writes nothing")
            runs = [(file, on) for on in args.on.split(",")]
            for form in "debuginfo", "op-generic":
                tool("mlir-opt-22", file, f"--mlir-print-{form}", "-o", folder / f"{form}.mlir")
                runs.append((folder / f"{form}.mlir", "gfx900"))
            for source, on in runs:
                if wrong := wrong_columns(outputs(binary, source, file.stem, on, folder), expected):
                    failures += 1
                    print(f"{file.stem}, {source.name} on {on}: {', '.join(wrong)} differ from LLVM's")
            print(f"{file.name}: {len(runs)} runs compared")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
