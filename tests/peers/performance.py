#!/usr/bin/env python3
"""Measure every figure of docs/performance.md, and write them and the plot there.

It needs the release build, the corpora of corpus.py and held_out.py for both vendors, the Python package, and a
quiet machine.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import compare
import compare_ptx
from corpus import CACHE
from plot import plot

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[str | Path]
Report = dict[str, Any]


def wall(*commands: Command) -> float:
    """The seconds that some commands take, one after the other."""
    spawns = [(shutil.which(command[0]) or str(command[0]), list(map(str, command))) for command in commands]
    environment = dict(os.environ)
    start = time.perf_counter()
    for program, arguments in spawns:
        if os.waitpid(os.posix_spawn(program, arguments, environment), 0)[1]:
            raise compare.Failure(f"{program} failed")
    return time.perf_counter() - start


def best_wall(repeats: int, outputs: Path, *commands: Command) -> float:
    """The least wall time of some commands. Each run finds the folder for its outputs empty."""
    times = []
    for _ in range(repeats):
        shutil.rmtree(outputs, ignore_errors=True)
        outputs.mkdir()
        times.append(wall(*commands))
    return min(times)


def executed(binary: Path, corpus: Path, scratch: Path) -> dict[str, Report]:
    """The emulator's counts for the kernels that ran and agreed."""
    file = scratch / "executed.json"
    subprocess.run(
        [sys.executable, ROOT / "tests/peers/execute.py", binary, corpus, "--no-spirv", "--json", file], check=True
    )
    return {report["kernel"]: report for report in json.loads(file.read_text()) if report["launches"]}


def has_loop(binary: Path, file: Path) -> bool:
    command = [str(binary), "--emit", "ir", "--remarks", "-o", os.devnull, str(file)]
    return bool(subprocess.run(command, capture_output=True, check=True).stderr)


def one_process_each(binary: Path, files: list[Path], scratch: Path) -> tuple[float, float, float]:
    """The seconds for a kernel, as a geometric mean: ours, LLVM's, and an empty program's."""
    bitcode, relocatable, output = (scratch / "one" / name for name in ("one.bc", "one.o", "one.hsaco"))
    ours, theirs = [], []
    for file in files:
        ours.append(best_wall(5, output.parent, [binary, "--gfx900", "-o", output, file]))
        theirs.append(
            best_wall(
                2,
                output.parent,
                ["opt-22", "-O2", file, "-o", bitcode],
                ["llc-22", "-O2", "-mcpu=gfx900", "-filetype=obj", bitcode, "-o", relocatable],
                ["ld.lld-22", "-shared", relocatable, "-o", output],
            )
        )
    return geometric_mean(ours), geometric_mean(theirs), best_wall(50, output.parent, ["true"])


def column(binary: Path, corpus: Path, scratch: Path) -> tuple[dict[str, str], Report]:
    """The gfx900 figures of one corpus."""
    scratch.mkdir()
    report = compare.measure(
        argparse.Namespace(wavesmith=binary, corpus=corpus, target="gfx900", form="ll", timeout=120), scratch
    )
    kernels = report["kernels"]
    files = [corpus / f"{name}.ll" for name in kernels]
    counts = executed(binary, corpus, scratch)
    looping = [count for name, count in counts.items() if has_loop(binary, corpus / f"{name}.ll")]

    def ratios(key: str) -> str:
        means = (
            geometric_mean(run["ours"][key] / run["llvm"][key] for run in runs) for runs in (counts.values(), looping)
        )
        return "{:.3f}; {:.3f}".format(*means)

    def runs_shorter(name: str) -> bool:
        return name in counts and counts[name]["ours"]["instructions"] < counts[name]["llvm"]["instructions"]

    growth = {
        name: sides["wavesmith"]["instructions"] / sides["llvm"]["instructions"] for name, sides in kernels.items()
    }
    ours, theirs, empty = one_process_each(binary, files, scratch)
    one, two = (
        best_wall(15, scratch / "many", [binary, "--gfx900", f"-j{jobs}", "--out-dir", scratch / "many", *files])
        for jobs in (1, 2)
    )
    figures = {
        "Kernels compiled": f"{len(kernels)} of {report['total']}",
        "Speed against warm, in-process LLVM": "{speedup:.1f} ({wavesmith_ms:.0f} ms, {llvm_ms:.0f} ms)".format(
            **report
        ),
        "Speed as one process for one kernel": f"{theirs / ours:.1f} ({ours * 1e3:.2f} ms, {theirs * 1e3:.0f} ms)",
        "That process against an empty program": f"{ours / empty:.1f}",
        "Speed on two cores against one": f"{one / two:.2f}",
        "Instructions": f"{report['instructions']:.3f}",
        "Instructions in the worst kernel": f"{max(growth.values()):.2f}",
        "The same, of those that do not execute fewer": f"{max(growth[n] for n in growth if not runs_shorter(n)):.2f}",
        "VGPRs": f"{report['vgprs']:.3f}",
        "Kernels with LLVM's occupancy or better": f"{report['occupancy']:.1%}",
        "Kernels that use scratch where LLVM's do not": str(len(report["new_scratch"])),
        "Kernels executed, with equal results: all; with loops": f"{len(counts)}; {len(looping)}",
        "Executed instructions: all; with loops": ratios("instructions"),
        "Estimated cycles: all; with loops": ratios("cycles"),
    }
    return figures, report


def ptx_column(binary: Path, corpus: Path, scratch: Path) -> dict[str, str]:
    scratch.mkdir()
    arguments = argparse.Namespace(wavesmith=binary, corpus=corpus, target="sm_90", timeout=120, every=1)
    report = compare_ptx.measure(arguments, scratch)
    return {
        "Kernels compiled": f"{report['total']} of {report['total']}",
        "Speed against warm, in-process LLVM": "{speedup:.1f} ({wavesmith_ms:.0f} ms, {llvm_ms:.0f} ms)".format(
            **report
        ),
        "The same, with `ptxas` on both sides": f"{report['speedup_with_ptxas']:.2f}",
        "SASS instructions": f"{report['instructions']:.3f}",
        "Registers": f"{report['registers']:.3f}",
        "Kernels that spill where LLVM's do not": str(len(report["new_spills"])),
    }


def form_columns(binary: Path, scratch: Path) -> dict[str, dict[str, str]]:
    columns: dict[str, dict[str, str]] = {}
    for target, form in ("gfx942", "ll"), ("gfx1100", "ll"), ("gfx900", "bc"), ("gfx900", "spv"):
        arguments = argparse.Namespace(wavesmith=binary, corpus=CACHE / "corpus", target=target, form=form, timeout=120)
        report = compare.measure(arguments, Path(tempfile.mkdtemp(dir=scratch)))
        columns[f"{target}, `.{form}`"] = {
            "Kernels compiled": f"{len(report['kernels'])} of {report['total']}",
            "Speed against warm, in-process LLVM": f"{report['speedup']:.1f}",
            "Instructions": f"{report['instructions']:.3f}",
            "VGPRs": f"{report['vgprs']:.3f}",
            "Kernels with LLVM's occupancy or better": f"{report['occupancy']:.1%}",
            "Kernels that use scratch where LLVM's do not": str(len(report["new_scratch"])),
        }
    return columns


def script(path: str, *arguments: str | Path) -> str:
    return subprocess.run(
        [sys.executable, ROOT / path, *arguments], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def client_column(binary: Path) -> dict[str, str]:
    math = script("tests/peers/builtin_math.py", binary, "--min-speedup", "0")
    tensors = script("tests/peers/tensors.py", binary, "--speed", "--sample", "36")
    tinygrad = script("tests/peers/tinygrad_client.py")
    warm, process = re.findall(r"(\d+) times faster", tensors)
    return {
        "Math-heavy kernels, the least of four, against warm LLVM with ocml": re.findall(r"at least (.*)x", math)[0],
        "HLO and StableHLO, warm, against JAX's warm compile for the CPU": warm,
        "The same, as a process for each function": process,
        "tinygrad's kernels for gfx1100, against its own path through LLVM": re.findall(r"Compiling: (\S+)", tinygrad)[
            0
        ],
    }


def scale_columns(binary: Path, scratch: Path) -> dict[str, dict[str, str]]:
    def cost(shape: str, size: int) -> tuple[float, float]:
        file, peak = scratch / "large.ll", scratch / "peak"
        generate = ["cargo", "run", "-q", "--example", "large_kernel", shape, str(size)]
        file.write_bytes(subprocess.run(generate, cwd=ROOT, capture_output=True, check=True).stdout)
        command: Command = [binary, "--gfx900", "-j1", "-o", scratch / "out/large.hsaco", file]
        # A child's own peak starts at its parent's, so a small parent has to measure it.
        best_wall(1, scratch / "out", ["time", "-f", "%M", "-o", peak, *command])
        return best_wall(9, scratch / "out", command) * 1e3, int(peak.read_text()) / 1024

    columns: dict[str, dict[str, str]] = {"Time": {}, "Growth": {}, "Memory": {}, "Its growth": {}}
    shapes = {
        "straight": "Straight line",
        "branchy": "Branches",
        "crowded": "Spills",
        "many": "100, then 1,000 kernels",
    }
    for shape, title in shapes.items():
        (small_ms, small_mb), (large_ms, large_mb) = cost(shape, 10_000), cost(shape, 100_000)
        cells = [f"{small_ms:.0f} ms, {large_ms:.0f} ms", f"{large_ms / small_ms:.1f}"]
        cells += [f"{small_mb:.0f} MiB, {large_mb:.0f} MiB", f"{large_mb / small_mb:.1f}"]
        for values, cell in zip(columns.values(), cells):
            values[title] = cell
    return columns


def table(corner: str, columns: dict[str, dict[str, str]]) -> str:
    rows = [[corner, *columns], ["---"] * (1 + len(columns))]
    rows += [[name, *(values[name] for values in columns.values())] for name in next(iter(columns.values()))]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return f"Measured on {len(os.sched_getaffinity(0))} cores of: {model}."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument(
        "--only",
        choices=["gfx900", "forms", "ptx", "clients", "interfaces", "scale"],
        help="measure one table, and leave the others",
    )
    args = parser.parse_args()
    binary, page = args.wavesmith.resolve(), ROOT / "docs/performance.md"

    def gfx900(scratch: Path) -> str:
        tuned, tuned_report = column(binary, CACHE / "corpus", scratch / "corpus")
        unseen, unseen_report = column(binary, CACHE / "held-out", scratch / "held-out")
        reports = {"Corpus": tuned_report["kernels"], "Held out": unseen_report["kernels"]}
        page.with_suffix(".svg").write_text(plot(reports))
        return table("Figure", {"Corpus": tuned, "Held out": unseen})

    sections: dict[str, Callable[[Path], str]] = {
        "gfx900": gfx900,
        "ptx": lambda scratch: table(
            "Figure", {"Corpus": ptx_column(binary, CACHE / "corpus-nvidia", scratch / "ptx")}
        ),
        "forms": lambda scratch: table("Figure", form_columns(binary, scratch)),
        "clients": lambda _: table("Input", {"Speed": client_column(binary)}),
        "interfaces": lambda _: script("benches/interfaces/measure.py").strip(),
        "scale": lambda scratch: table("Shape", scale_columns(binary, scratch)),
        "machine": lambda _: machine(),
    }
    for name, measure in sections.items():
        if args.only in (None, name) or name == "machine":
            with tempfile.TemporaryDirectory() as scratch:
                text = measure(Path(scratch))
            print(text, end="\n\n", flush=True)
            before, _, after = re.split(rf"<!-- /?{name} -->", page.read_text())
            page.write_text(f"{before}<!-- {name} -->\n{text}\n<!-- /{name} -->{after}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
