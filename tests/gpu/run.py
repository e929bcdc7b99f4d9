#!/usr/bin/env python3
"""Run the cases, the examples and random programs on a GPU, and time the examples beside NVIDIA's builds of them.

This needs only Python 3.9, the wavesmith binary, and the folder that `prepare.py` made on any other machine.
On an emulator it checks the same results, and times nothing.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

RIVALS = "rivals.ptx"
TIMEOUT_S = 300
# The side of the examples' matrices when their results are checked.
CHECKED_SIDE = 50
# A random program's buffer of approximate results has 8 bytes for each of these in turn: the type's bits, the bits of
# its infinity, and how many steps a result may lie from the interpreter's. The last three hold the library's results.
APPROXIMATE_TYPES = [(16, 0x7C00, 4), (32, 0xFF << 23, 4), (64, 0x7FF << 52, 1 << 31)]
APPROXIMATE_TYPES += [(16, 0x7C00, 4), (32, 0xFF << 23, 12), (64, 0x7FF << 52, 12)]


class RunError(Exception):
    pass


@dataclass
class Example:
    file: str
    kernel: str
    # All that follows the kernel's name on the command line. The result is `out.npy`.
    words: str
    # The number of floats in each input file.
    inputs: dict[str, int]
    has_rival: bool = True

    def command(self) -> list[str]:
        return ["--kernel", self.kernel, *self.words.split()]

    def write_inputs(self, folder: Path) -> None:
        for name, count in self.inputs.items():
            # A prime period, so that no two rows or tiles of a large input are alike.
            rng, period = random.Random(name), min(count, 65537)
            block = struct.pack(f"<{period}f", *(rng.uniform(-8, 8) for _ in range(period)))
            header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({count},)}}".ljust(117).encode() + b"\n"
            data = (block * math.ceil(count / period))[: 4 * count]
            (folder / name).write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data)


def examples(side: int) -> Iterator[Example]:
    """Each works on about as many elements as a square matrix with this side has."""

    def groups(items: int, size: int) -> int:
        return math.ceil(items / size)

    n, half = side * side, side // 2
    runs, out = groups(n, 256), "out:out.npy:f32"
    words = f"--grid {runs} --block 256 f32:2.5 in:a.npy inout:b.npy:out.npy i32:{n}"
    yield Example("kernel.ir", "saxpy", words, {"a.npy": n, "b.npy": n})
    yield Example("reduce.ir", "reduce", f"--grid {runs} --block 256 in:a.npy {out}:{runs} i32:{n}", {"a.npy": n})
    words = f"--grid {runs} --block 128 inout:a.npy:out.npy"
    yield Example("bitonic_sort.ir", "bitonic_sort", words, {"a.npy": 256 * runs})

    pixels, file = 4 * half * half, "depthwise_convolution.ir"
    words = f"--grid {groups(half, 32)},{groups(half, 8)},4 --block 32,8 in:a.npy in:b.npy {out}:{pixels}"
    words += f" i32:{half} i32:{half}"
    yield Example(file, "convolve_3x3", words, {"a.npy": pixels, "b.npy": 4 * 9})
    yield Example(file, "convolve_any_size", f"{words} i32:5", {"a.npy": pixels, "b.npy": 4 * 25}, has_rival=False)

    words = f"--grid {groups(side, 32)},{groups(side, 32)} --block 32,8 in:a.npy {out}:{n} i32:{side} i32:{side}"
    yield Example("transpose.ir", "transpose", words, {"a.npy": n})
    words = f"--grid {groups(half, 16)},{groups(half, 16)} --block 16,16 in:a.npy in:b.npy {out}:{half * half}"
    inputs = {"a.npy": half * half, "b.npy": half * half}
    yield Example("matrix_product.ir", "matrix_product", words + f" i32:{half}" * 3, inputs)
    words = f"--grid {groups(side, 64)} --block 64 in:a.npy {out}:{8 * side} i32:{side} i32:{side}"
    yield Example("top_k.ir", "top_k", words, {"a.npy": n}, has_rival=False)


def array_bytes(path: Path) -> bytes:
    """The elements of a `.npy` file of version 1."""
    data = path.read_bytes()
    return data[10 + int.from_bytes(data[8:10], "little") :]


@dataclass
class Runner:
    binary: Path
    options: list[str]

    def run(self, folder: Path, words: list[str]) -> str:
        """Returns the standard output."""
        command = [str(self.binary), "run", *words, *self.options]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
        except subprocess.TimeoutExpired:
            raise RunError(f"timed out after {TIMEOUT_S} s") from None
        if done.returncode != 0:
            raise RunError(f"exit status {done.returncode}: {' '.join(done.stderr.split())[:400]}")
        return done.stdout


def is_near(place: int, got: int, expected: int) -> bool:
    bits, infinity, steps = APPROXIMATE_TYPES[place % len(APPROXIMATE_TYPES)]
    sign = 1 << bits - 1
    ranks = [-(word & sign - 1) if word & sign else word & sign - 1 for word in (got, expected)]
    are_nan = [abs(rank) > infinity for rank in ranks]
    return all(are_nan) or (not any(are_nan) and abs(ranks[0] - ranks[1]) <= steps)


def compare(path: Path, is_approximate: bool) -> None:
    """Beside the file lie its expected bytes, and the bits of them that the IR settles."""
    got, expected, settled = array_bytes(path), *(path.with_suffix(it).read_bytes() for it in (".expected", ".settled"))
    if len(got) != len(expected):
        raise RunError(f"{path.name} has {len(got)} bytes, not {len(expected)}")
    for at in range(0, len(got) if got != expected else 0, 8):
        word, wanted, mask = (int.from_bytes(data[at : at + 8], "little") for data in (got, expected, settled))
        if (word ^ wanted) & mask or (is_approximate and not is_near(at // 8, word, wanted)):
            raise RunError(f"{path.name} at byte {at} is {word:#018x}, not {wanted:#018x}")


def check(runner: Runner, source: Path) -> list[str | None]:
    """Runs the kernel of one folder in each way. Returns what went wrong in each, or None."""
    launch = json.loads((source / "launch.json").read_text())
    ways = [[launch["file"], "-O0"], [launch["file"], "-O2"]]
    ways += [[str(source.parents[1] / RIVALS)]] if launch["has_rival"] else []
    problems: list[str | None] = []
    for way in ways:
        with tempfile.TemporaryDirectory() as work:
            folder = Path(shutil.copytree(source, Path(work) / "run"))
            try:
                runner.run(folder, [*way, *launch["words"]])
                for name in launch["outputs"]:
                    compare(folder / name, name == launch["approximate"])
                problems.append(None)
            except RunError as error:
                problems.append(f"{source.parent.name}/{source.name} {Path(way[-1]).name}: {error}")
    return problems


def time_example(runner: Runner, suite: Path, example: Example, launches: int) -> list[float]:
    """Returns our median time and NVIDIA's, in microseconds."""
    times, results = [], set()
    with tempfile.TemporaryDirectory() as work:
        example.write_inputs(Path(work))
        for file in (suite / "examples" / example.kernel / example.file, suite / RIVALS):
            report = runner.run(Path(work), [str(file), *example.command(), "--time", str(launches)])
            times.append(json.loads(report)["median_ns"] / 1000)
            results.add(array_bytes(Path(work) / "out.npy"))
    if len(results) > 1:
        raise RunError("our result differs from NVIDIA's")
    return times


def time_examples(runner: Runner, suite: Path, side: int, launches: int) -> bool:
    print(f"\n{'median, microseconds':20} {'wavesmith':>10} {'NVIDIA':>10} {'ratio':>6}")
    timed, ratios = [example for example in examples(side) if example.has_rival], []
    for example in timed:
        try:
            ours, theirs = time_example(runner, suite, example, launches)
            ratios.append(ours / theirs)
            print(f"{example.kernel:20} {ours:10.1f} {theirs:10.1f} {ratios[-1]:6.3f}", flush=True)
        except RunError as error:
            print(f"FAIL timing {example.kernel}: {error}", flush=True)
    if len(ratios) == len(timed):
        print(f"{'geometric mean':42} {statistics.geometric_mean(ratios):6.3f}")
    return len(ratios) == len(timed)


def check_part(runner: Runner, part: Path, jobs: int) -> bool:
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda folder: check(runner, folder), sorted(part.iterdir()))
        outcomes = [outcome for result in results for outcome in result]
    problems = [outcome for outcome in outcomes if outcome]
    for problem in problems[:20]:
        print(f"FAIL {problem}")
    print(f"{part.name}: {len(outcomes) - len(problems)} of {len(outcomes)} runs are right", flush=True)
    return bool(outcomes) and not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the wavesmith executable")
    parser.add_argument("suite", type=Path, help="the folder that prepare.py made")
    parser.add_argument("--on", default="cuda", help="cuda, or an NVIDIA GPU to emulate (default: %(default)s)")
    parser.add_argument("--driver", type=Path, help="the driver library to load, instead of the system's")
    parser.add_argument("--side", type=int, default=4096, help="of the timed matrices (default: %(default)s)")
    parser.add_argument("--launches", type=int, default=30, help="timed for each kernel (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=4, help="checks at once (default: %(default)s)")
    args = parser.parse_args()
    suite, is_nvidia = args.suite.resolve(), args.on == "cuda" or args.on.startswith("sm_")
    if not args.binary.is_file() or not (suite / RIVALS).is_file():
        parser.error("expected the wavesmith executable, and a folder that prepare.py made")
    if not is_nvidia:
        parser.error("the expected values are for NVIDIA's warps of 32")
    runner = Runner(args.binary.resolve(), ["--on", args.on])
    runner.options += ["--driver", str(args.driver.resolve())] if args.driver else []

    # If not even this runs, its message says why, and the rest would only repeat it.
    if problem := check(runner, suite / "examples" / "saxpy")[0]:
        print(f"FAIL {problem}")
        return 1
    passed = [check_part(runner, suite / part, args.jobs) for part in ("cases", "examples", "random")]
    if args.on == "cuda":
        passed.append(time_examples(runner, suite, args.side, args.launches))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
