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
BUILDS = [["-O2"], ["-O0"], ["-O2", "-global-isel", "-global-isel-abort=0"]]


def has_known_division_errors(
    got: NDArray[np.uint32], expected: NDArray[np.uint32], divisors: NDArray[np.uint32]
) -> bool:
    """Whether some unsigned 24-bit quotients are one too large, -2^23 / -1 is cut to 24 bits, and the rest is right."""
    got, described = got.reshape(8, 128), expected.reshape(8, 128).copy()
    too_large = got[0] == described[0] + 1
    described[0, too_large] += 1
    described[1, too_large] = (described[1, too_large] - divisors[too_large]) & 0xFFFFFF
    described[2, 0] = 0xFF800000
    return bool(too_large.any()) and np.array_equal(got, described)


def check(binary: Path, script: Path, options: list[str], work: Path) -> str | None:
    """Returns what went wrong, or None."""
    case = runpy.run_path(str(script))
    source = case["source"]() if "source" in case else script.with_suffix(".ll").read_text()
    inputs = case["inputs"]()
    np.save(work / "in.npy", inputs)
    outcome = run(binary, link_with_llvm(source.encode(), work / "k.hsaco", *options), LAUNCH, work)
    if script.stem == "private_array" and options == ["-O2"]:
        is_described = outcome.status == FAULT and "negative base" in outcome.message
        return None if is_described else f"expected a fault on a negative scratch base, not: {outcome}"
    if outcome.status != 0:
        return outcome.message
    got, expected = np.load(work / "out.npy"), case["expected"](inputs)
    if script.stem == "div_narrow":
        is_described = has_known_division_errors(got, expected, inputs[128:256] & 0xFFFFFF)
        return None if is_described else "the quotients are not wrong in the known way"
    wrong = np.flatnonzero(got != expected)
    return f"{wrong.size} words differ, first out[{wrong[0]}]" if wrong.size else None


def main() -> int:
    binary = Path(sys.argv[1]).resolve()
    runs = [(script, options) for script in sorted(CASES.glob("*.py")) if script.stem != "run" for options in BUILDS]
    failures = 0
    for script, options in runs:
        with tempfile.TemporaryDirectory() as work:
            if problem := check(binary, script, options, Path(work)):
                failures += 1
                print(f"FAIL {script.stem}, llc {' '.join(options)}: {problem}", flush=True)
    print(f"{len(runs) - failures} of {len(runs)} runs of LLVM's code went as expected")
    return int(failures > 0 or not runs)


if __name__ == "__main__":
    sys.exit(main())
