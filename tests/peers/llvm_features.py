#!/usr/bin/env python3
"""Check the emulator on the rarer things that LLVM emits: `features.c` must give the same words as on the host.

usage: llvm_features.py BINARY
"""

import ctypes
import sys
import tempfile
from pathlib import Path

import numpy as np
from launching import link_with_llvm, run, tool

SOURCE = Path(__file__).with_name("features.c")
ITEMS, ROWS = 128, 32
CLANG = ["clang-22", "-ffp-contract=off", "-fno-math-errno", str(SOURCE)]
GPU = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-nogpulib", "-S", "-emit-llvm", "-o", "-"]
# Options for clang, options for llc, and instructions that the build is there to exercise.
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
    binary = Path(sys.argv[1]).resolve()
    inputs = np.random.default_rng(1).integers(0, 1 << 32, 3 * ITEMS, np.uint32)
    expected = np.zeros(ROWS * ITEMS, np.uint32)
    launch = ["--approximate", "--grid", "1", "--block", str(ITEMS), f"out:out.npy:u32:{expected.size}", "in:in.npy"]
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        np.save(work / "in.npy", inputs)
        tool(*CLANG, "-O1", "-shared", "-fPIC", "-lm", "-o", work / "host.so")
        ctypes.CDLL(str(work / "host.so")).k(expected.ctypes, inputs.ctypes)
        for clang_options, llc_options, instructions in BUILDS:
            name = " ".join(clang_options + llc_options)
            code_object = link_with_llvm(tool(*CLANG, *GPU, *clang_options), work / "k.hsaco", *llc_options)
            listing = tool("llvm-objdump-22", "-d", code_object).decode()
            failures += [f"{name}: LLVM emits no {wanted}" for wanted in instructions if wanted not in listing]
            outcome = run(binary, code_object, launch, work)
            if outcome.status != 0:
                failures.append(f"{name}: {outcome.message}")
            elif rows := sorted({int(word) // ITEMS for word in np.flatnonzero(np.load(work / "out.npy") != expected)}):
                failures.append(f"{name}: rows {rows} differ")
    for failure in failures:
        print("FAIL", failure)
    print(f"{len(BUILDS)} builds, {len(failures)} failures")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
