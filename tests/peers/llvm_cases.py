#!/usr/bin/env python3
"""Check the emulator on LLVM's code for the cases, whose answers are known.

usage: llvm_cases.py BINARY

Where LLVM's code is wrong, the run must go wrong in just the way that `tests/cases/README.md` describes.
"""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from launching import FAULT, link_with_llvm, run
from numpy.typing import NDArray

CASES = Path(__file__).resolve().parents[1] / "cases"
LAUNCH = ["--on", "gfx900", "--grid", "1", "--block", "128", "out:out.npy:u32:1024", "in:in.npy"]
LEVELS = ["-O2", "-O0"]

Words = NDArray[np.uint32]


def llvm_answer(case: str, level: str, inputs: Words, expected: Words, got: Words) -> Words:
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
    return answer.ravel()


def check(binary: Path, script: Path, level: str, work: Path) -> str | None:
    """Returns what went wrong, or None."""
    case = runpy.run_path(str(script))
    source = case["source"]() if "source" in case else script.with_suffix(".ll").read_text()
    inputs = case["inputs"]()
    np.save(work / "in.npy", inputs)
    outcome = run(binary, link_with_llvm(source.encode(), work / "k.hsaco", level), LAUNCH, work)
    if script.stem == "private_array":
        is_described = outcome.status == FAULT and "negative base" in outcome.message
        return None if is_described else f"expected a fault on a negative scratch base, not: {outcome}"
    if outcome.status != 0:
        return outcome.message
    got = np.load(work / "out.npy")
    wrong = np.flatnonzero(got != llvm_answer(script.stem, level, inputs, case["expected"](inputs), got))
    return f"{wrong.size} words differ, first out[{wrong[0]}]" if wrong.size else None


def main() -> int:
    binary = Path(sys.argv[1]).resolve()
    runs = [(script, level) for script in sorted(CASES.glob("*.py")) if script.stem != "run" for level in LEVELS]
    failures = 0
    for script, level in runs:
        with tempfile.TemporaryDirectory() as work:
            if problem := check(binary, script, level, Path(work)):
                failures += 1
                print(f"FAIL {script.stem}, llc {level}: {problem}", flush=True)
    print(f"{len(runs) - failures} of {len(runs)} runs of LLVM's code went as expected")
    return int(failures > 0 or not runs)


if __name__ == "__main__":
    sys.exit(main())
