#!/usr/bin/env python3
"""Check the emulator on the rarer things that LLVM emits: `features.c` must give the same words as on the host."""

import argparse
import ctypes
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
from launching import FAMILIES, WAVE64_FAMILIES, link_with_llvm, run, tool

SOURCE = Path(__file__).with_name("features.c")
ITEMS, ROWS = 128, 32
CLANG = ["clang-22", "-ffp-contract=off", "-fno-math-errno", str(SOURCE)]
GPU = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-S", "-emit-llvm", "-o", "-"]
# Options for clang, options for llc, and instructions that the build is there to exercise on gfx900.
BUILDS = [
    (["-O2"], [], ["s_swappc_b64", "flat_load", "s_set_gpr_idx_on", "_sdwa", "v_pk_", "v_div_fmas_f64", "cmpswap"]),
    (["-O2", "-mcode-object-version=4"], ["-amdgpu-atomic-optimizer-strategy=DPP"], ["_dpp"]),
    (
        ["-O2", "-mcode-object-version=5", "-Xclang", "-fdenormal-fp-math-f32=preserve-sign"],
        [],
        ["s_setreg", "v_mad_mix_f32"],
    ),
    (["-O0"], ["-O0"], ["v_writelane_b32", "flat_store"]),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--on", default=",".join(FAMILIES + WAVE64_FAMILIES), help="default: %(default)s")
    args = parser.parse_args()
    binary, builds = args.binary.resolve(), list(itertools.product(args.on.split(","), BUILDS))
    inputs = np.random.default_rng(1).integers(0, 1 << 32, 3 * ITEMS, np.uint32)
    expected = np.zeros(ROWS * ITEMS, np.uint32)
    launch = ["--approximate", "--grid", "1", "--block", str(ITEMS), f"out:out.npy:u32:{expected.size}", "in:in.npy"]
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        np.save(work / "in.npy", inputs)
        tool(*CLANG, "-O1", "-shared", "-fPIC", "-lm", "-o", work / "host.so")
        ctypes.CDLL(str(work / "host.so")).k(expected.ctypes, inputs.ctypes)
        for target, (clang_options, llc_options, instructions) in builds:
            name = " ".join([target, *clang_options, *llc_options])
            # From version 5, a function that is not a kernel looks for gfx803's apertures at address 0.
            version = ["-mcode-object-version=4"] if target == "gfx803" and "-O0" in llc_options else []
            module = tool(*CLANG, *GPU, *clang_options, *version)
            code_object = link_with_llvm(module, work / "k.hsaco", *llc_options, target=target)
            if target == "gfx900":
                listing = tool("llvm-objdump-22", "-d", code_object).decode()
                failures += [f"{name}: LLVM emits no {wanted}" for wanted in instructions if wanted not in listing]
            outcome = run(binary, code_object, launch, work)
            if outcome.status != 0:
                failures.append(f"{name}: {outcome.message}")
            elif rows := sorted({int(word) // ITEMS for word in np.flatnonzero(np.load(work / "out.npy") != expected)}):
                failures.append(f"{name}: rows {rows} differ")
    for failure in failures:
        print("FAIL", failure)
    print(f"{len(builds)} builds, {len(failures)} failures")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
