#!/usr/bin/env python3
"""Runs every case in a folder through `wavesmith run` and checks the output buffer."""

import argparse
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TIMEOUT_S = 120
WORDS = 1024


def prepare(script: Path, work: Path) -> tuple[Path, np.ndarray]:
    """Writes the case's kernel and in.npy under `work`; returns the kernel and the answer."""
    case = runpy.run_path(str(script))  # Unlike an import, this writes no bytecode.
    text = case["source"]() if "source" in case else script.with_suffix(".ll").read_text()
    kernel = work / f"{script.stem}.ll"
    kernel.write_text(text)
    inputs = case["inputs"]()
    np.save(work / "in.npy", inputs)
    return kernel, case["expected"](inputs)


def check(binary: Path, kernel: Path, options: list[str], expected: np.ndarray) -> str | None:
    """Runs the kernel once; returns what went wrong, or None."""
    out = kernel.with_name("out.npy")
    out.unlink(missing_ok=True)
    command = [str(binary), "run", kernel.name, *options, "--grid", "1", "--block", "128"]
    command += [f"out:{out.name}:u32:{WORDS}", "in:in.npy"]
    try:
        done = subprocess.run(command, cwd=kernel.parent, capture_output=True, timeout=TIMEOUT_S, check=False)
        if done.returncode != 0:
            message = " ".join(done.stderr.decode(errors="replace").split())
            return f"exit status {done.returncode}: {message[:200]}"
        got = np.load(out)
    except subprocess.TimeoutExpired:
        return f"timed out after {TIMEOUT_S} s"
    except (OSError, ValueError, EOFError) as error:
        return f"no readable output: {error}"
    if got.dtype != np.uint32 or got.shape != (WORDS,):
        return f"output is {got.dtype}{list(got.shape)}, expected uint32[{WORDS}]"
    wrong = np.flatnonzero(got != expected)
    if wrong.size == 0:
        return None
    i = wrong[0]
    return f"out[{i}] got {got[i]:#010x}, expected {expected[i]:#010x} ({wrong.size} differ)"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the wavesmith executable")
    parser.add_argument("targets", help="separated by commas, such as interp,gfx900")
    parser.add_argument("case_dir", nargs="?", type=Path, default=Path(__file__).parent)
    args = parser.parse_args()
    binary = shutil.which(args.binary)
    if binary is None:
        parser.error(f"{args.binary} is not an executable")

    runs: list[list[str]] = []
    for target in args.targets.split(","):
        levels = [[]] if target == "interp" else [["-O0"], ["-O2"]]
        runs += [["--on", target, *level] for level in levels]

    passed = failed = 0
    for script in sorted(args.case_dir.glob("*.py")):
        if script.name == "run.py":
            continue
        with tempfile.TemporaryDirectory() as work:
            kernel, expected = prepare(script, Path(work))
            for options in runs:
                if problem := check(Path(binary).absolute(), kernel, options, expected):
                    failed += 1
                    print(f"FAIL {script.stem} {' '.join(options)}: {problem}", flush=True)
                else:
                    passed += 1
    print(f"{passed} passed, {failed} failed")
    return 0 if passed > 0 and failed == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
