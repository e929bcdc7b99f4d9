#!/usr/bin/env python3
"""Check the emulators on LLVM's code for the cases, whose answers are known.

Where LLVM's code is wrong, the run must go wrong in just the way that `tests/cases/README.md` describes. On
other processors than gfx900 it may also be right.
"""

import argparse
import itertools
import re
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from launching import FAMILIES, WAVE64_FAMILIES, link_with_llvm, run, tool
from numpy.typing import NDArray

CASES = Path(__file__).resolve().parents[1] / "cases"
LAUNCH = ["--grid", "1", "--block", "128", "out:out.npy:u32:1024", "in:in.npy"]
LEVELS = ["-O2", "-O0"]
TARGETS = [*FAMILIES, *WAVE64_FAMILIES, "sm_50", "sm_90"]
# What makes a case a module for nvptx64, where private memory has generic pointers.
NVPTX_SPELLINGS = {
    r"amdgcn-amd-amdhsa": "nvptx64-nvidia-cuda",
    r"amdgpu_kernel": "ptx_kernel",
    r"llvm\.amdgcn\.workitem\.id": "llvm.nvvm.read.ptx.sreg.tid",
    r"llvm\.amdgcn\.s\.barrier": "llvm.nvvm.barrier0",
    r",? addrspace\(5\)": "",
    r'"workgroup"': '"block"',
    r'"agent"': '"device"',
}

Words = NDArray[np.uint32]


def llvm_answer(case: str, target: str, level: str, inputs: Words, expected: Words, got: Words) -> Words:
    """The right answer with LLVM's known mistakes put in. A row holds one word of each work-item."""
    inputs, answer, got = inputs.reshape(8, 128), expected.reshape(8, 128).copy(), got.reshape(8, 128)
    if case == "div_narrow":
        answer[2, 0] = 0xFF800000
    if case == "div_narrow" and level == "-O2":
        too_large = got[0] == answer[0] + 1
        answer[0, too_large] += 1
        answer[1, too_large] = (answer[1] - inputs[1])[too_large] & 0xFFFFFF
    if case == "shift_and_mul24" and level == "-O2":
        x_low, _, y_low, y_high = inputs[:4].astype(np.uint64)
        unmasked = x_low * y_low + (y_high << 32 | y_low)
        answer[6], answer[7] = unmasked & 0xFFFFFFFF, unmasked >> 32
    if case == "half_rounding" and target not in ("gfx803", "gfx900"):
        product = inputs[0].view(np.float32).astype(float) * inputs[4].view(np.float32)
        answer[2, product == 0] = 0
    return answer.ravel()


def compile_with_llvm(source: str, target: str, level: str, work: Path) -> Path:
    if target.startswith("gfx"):
        return link_with_llvm(source.encode(), work / "k.hsaco", level, target=target)
    for pattern, spelling in NVPTX_SPELLINGS.items():
        source = re.sub(pattern, spelling, source)
    tool("llc-22", f"-mcpu={target}", level, "-o", work / "k.ptx", stdin=source.encode())
    return work / "k.ptx"


def check(binary: Path, script: Path, target: str, level: str, work: Path) -> str | None:
    """Returns what went wrong, or None."""
    case = runpy.run_path(str(script))
    source = case["source"]() if "source" in case else script.with_suffix(".ll").read_text()
    inputs = case["inputs"]()
    np.save(work / "in.npy", inputs)
    code = compile_with_llvm(source, target, level, work)
    outcome = run(binary, code, ["--on", target.partition("/")[0], *LAUNCH], work)
    if outcome.status != 0:
        return outcome.message
    got, expected = np.load(work / "out.npy"), case["expected"](inputs)
    if target == "gfx900" or (target.startswith("gfx") and (got != expected).any()):
        expected = llvm_answer(script.stem, target, level, inputs, expected, got)
    wrong = np.flatnonzero(got != expected)
    return f"{wrong.size} words differ, first out[{wrong[0]}]" if wrong.size else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--on", default=",".join(TARGETS), help="default: %(default)s")
    parser.add_argument("--only", default="", help="take the cases whose name matches this pattern")
    args = parser.parse_args()
    binary = args.binary.resolve()
    scripts = [script for script in sorted(CASES.glob("*.py")) if script.stem != "run"]
    scripts = [script for script in scripts if re.search(args.only, script.stem)]
    runs = list(itertools.product(scripts, args.on.split(","), LEVELS))
    failures = 0
    for script, target, level in runs:
        with tempfile.TemporaryDirectory() as work:
            if problem := check(binary, script, target, level, Path(work)):
                failures += 1
                print(f"FAIL {script.stem}, llc {level} for {target}: {problem}", flush=True)
    print(f"{len(runs) - failures} of {len(runs)} runs of LLVM's code went as expected")
    return int(failures > 0 or not runs)


if __name__ == "__main__":
    sys.exit(main())
