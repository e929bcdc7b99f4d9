#!/usr/bin/env python3
"""Time the same kernels through the command, Rust, C and Python, and print a table.

It builds each in release mode. In each of many short rounds the interfaces take turns on one core, and a figure is the
median over the rounds. Rust is timed twice, to show the noise. The last rows are the peak memory of 1,000 and of 100,000
compiles of the small kernel in one process.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILT = ROOT / "target/release"
ROUNDS = 101
Command = list[str | Path]


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout


def build(folder: Path) -> dict[str, Command]:
    output(
        "cargo",
        "build",
        "-q",
        "--release",
        "--workspace",
        "--lib",
        "--bins",
        "--example=time_compiles",
        "--example=large_kernel",
    )
    output("cc", "-O2", "-Ic/include", HERE / "time_compiles.c", BUILT / "libwavesmith.a", "-lm", "-o", folder / "c")
    shutil.copytree(ROOT / "python/wavesmith", folder / "wavesmith", ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(BUILT / "lib_native.so", folder / "wavesmith/_native.abi3.so")
    os.environ["PYTHONPATH"] = str(folder)
    python: Command = [sys.executable, HERE / "time_compiles.py"]
    rust: Command = [BUILT / "examples/time_compiles"]
    return {"Rust": rust, "C": [folder / "c"], "Python": python, "Rust again": rust}


def command_nanoseconds(file: Path) -> int:
    command = str(BUILT / "wavesmith")
    start = time.perf_counter_ns()
    if os.waitpid(os.posix_spawn(command, [command, "--gfx900", "-o", os.devnull, str(file)], {}), 0)[1]:
        sys.exit(f"the command failed on {file}")
    return time.perf_counter_ns() - start


def time_row(programs: dict[str, Command], file: Path, count: int) -> list[str]:
    rounds = [[int(output(*program, file, str(count))) for program in programs.values()] for _ in range(ROUNDS)]
    added = (median(times[at] / times[0] for times in rounds) - 1 for at in range(1, len(programs)))
    command, rust = median(command_nanoseconds(file) for _ in range(ROUNDS)), median(times[0] for times in rounds)
    return [f"{command / 1e3:,.0f} µs", f"{rust / 1e3:,.1f} µs", *(f"{share:+.1%}" for share in added)]


def peak_memory(program: Command, count: int, folder: Path) -> str:
    output("time", "-f", "%M", "-o", folder / "peak", *program, ROOT / "kernel.ir", str(count))
    return f"{int((folder / 'peak').read_text()) / 1024:.1f} MiB"


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        programs, large = build(folder), folder / "large.ll"
        large.write_bytes(output(BUILT / "examples/large_kernel", "branchy", "10000"))
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        rows = [["Kernel", "Command", *programs], ["---"] * (2 + len(programs))]
        rows.append(["`kernel.ir`", *time_row(programs, ROOT / "kernel.ir", 1000)])
        rows.append(["`examples/matrix_product.ir`", *time_row(programs, ROOT / "examples/matrix_product.ir", 200)])
        rows.append(["10,000 instructions of LLVM IR", *time_row(programs, large, 5)])
        for count in 1_000, 100_000:
            peaks = (peak_memory(program, count, folder) for program in programs.values())
            rows.append([f"Memory after {count:,} compiles", "", *peaks])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
