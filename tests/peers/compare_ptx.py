#!/usr/bin/env python3
"""Compare wavesmith's PTX with LLVM 22's on a folder of nvptx64 .ll kernels: compile time, and the code after ptxas.

Exits with 0 if every threshold given is met, else 1. The last line is a summary.
"""

import argparse
import json
import math
import re
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from compare import Failure, Llvm, run_wavesmith
from corpus import CACHE

CUDA = CACHE / "cuda/bin"


@dataclass(frozen=True)
class Sass:
    instructions: int
    registers: int
    spilled_bytes: int


def assemble(ptx: Path, target: str) -> str:
    """Writes the .cubin beside the file, and gives ptxas's report."""
    command = [str(CUDA / "ptxas"), "-v", f"-arch={target}", str(ptx), "-o", str(ptx.with_suffix(".cubin"))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode or "warning" in done.stderr:
        raise Failure(f"ptxas on {ptx.name} for {target}: {done.stderr[:400]}")
    return done.stderr


def read_sass(ptx: Path, report: str) -> Sass:
    """Counts the kernel and the routines that it calls, without the padding after them."""
    listing = subprocess.run(
        [CUDA / "nvdisasm", "-c", ptx.with_suffix(".cubin")], capture_output=True, text=True, check=True
    )
    opcodes = re.findall(r"(?m)^\s+/\*[0-9a-f]{4,}\*/\s+(?:@\S+ )?([A-Z]\w*)", listing.stdout)
    registers = max(map(int, re.findall(r"Used (\d+) registers", report)))
    spilled = sum(map(int, re.findall(r"(\d+) bytes spill stores", report)))
    return Sass(sum(opcode != "NOP" for opcode in opcodes), registers, spilled)


def finish(files: dict[str, Path], target: str) -> tuple[dict[str, Sass], float]:
    """Each file's code, and the CPU seconds that ptxas took for all."""
    with ThreadPoolExecutor(2) as pool:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        reports = list(pool.map(lambda file: assemble(file, target), files.values()))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        codes = dict(zip(files, pool.map(read_sass, files.values(), reports)))
    return codes, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(args: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    inputs = sorted(args.corpus.glob("*.ll"))[:: args.every]
    if not inputs:
        raise Failure(f"no .ll files in {args.corpus}")
    runs = [run_wavesmith(args, inputs, scratch / f"ours{attempt}") for attempt in range(3)]
    if any(status for _, status in runs):
        raise Failure("wavesmith did not compile every kernel")
    seconds = min(seconds for seconds, _ in runs)

    llvm, llvm_seconds = Llvm(args.target), 0.0
    llvm.compile(inputs[0])  # Warm-up.
    for file in inputs:
        ptx, taken = llvm.compile(file)
        (scratch / f"{file.stem}.ptx").write_bytes(ptx)
        llvm_seconds += taken

    ours, our_ptxas = finish({file.stem: scratch / "ours0" / f"{file.stem}.ptx" for file in inputs}, args.target)
    theirs, their_ptxas = finish({file.stem: scratch / f"{file.stem}.ptx" for file in inputs}, args.target)
    growth = {name: ours[name].instructions / theirs[name].instructions for name in ours}
    return {
        "total": len(inputs),
        "wavesmith_ms": seconds * 1000,
        "llvm_ms": llvm_seconds * 1000,
        "speedup": llvm_seconds / seconds,
        "speedup_with_ptxas": (llvm_seconds + their_ptxas) / (seconds + our_ptxas),
        "instructions": geometric_mean(growth.values()),
        "registers": geometric_mean(ours[name].registers / theirs[name].registers for name in ours),
        "new_spills": [name for name in ours if ours[name].spilled_bytes and not theirs[name].spilled_bytes],
        "worst": sorted(ours, key=lambda name: -growth[name])[:10],
        "kernels": {name: {"wavesmith": asdict(ours[name]), "llvm": asdict(theirs[name])} for name in ours},
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("wavesmith", type=Path, help="path of the binary")
    add("corpus", type=Path, help="a folder of .ll files, one kernel each")
    add("--target", default="sm_90")
    add("--every", type=int, default=1, metavar="N", help="take every Nth kernel")
    add("--json", action="store_true", help="print all figures as JSON, and the summary on standard error")
    add("--timeout", type=float, default=120, metavar="SECONDS", help="for each run of wavesmith")
    add("--min-speedup", type=float, default=0, metavar="RATIO", help="LLVM's CPU time over wavesmith's")
    add("--max-instructions", type=float, default=math.inf, metavar="RATIO", help="geomean, wavesmith over LLVM")
    add("--max-registers", type=float, default=math.inf, metavar="RATIO", help="geomean, wavesmith over LLVM")
    add("--max-new-spills", type=int, default=math.inf, metavar="COUNT", help="kernels where LLVM's have none")
    args = parser.parse_args()
    last_line = sys.stderr if args.json else sys.stdout
    try:
        with tempfile.TemporaryDirectory() as scratch:
            report = measure(args, Path(scratch))
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        print(f"FAIL {args.target}: {error}", file=last_line)
        return 1
    met = {
        "speedup": report["speedup"] >= args.min_speedup,
        "instructions": report["instructions"] <= args.max_instructions,
        "registers": report["registers"] <= args.max_registers,
        "new spills": len(report["new_spills"]) <= args.max_new_spills,
    }
    missed = [name for name, ok in met.items() if not ok]
    if args.json:
        print(json.dumps(report, indent=1), flush=True)
    else:
        for name in report["new_spills"] + report["worst"]:
            ours, theirs = (report["kernels"][name][side] for side in ("wavesmith", "llvm"))
            print(f"  {name}:", ", ".join(f"{key} {ours[key]}/{theirs[key]}" for key in ours))
    summary = (
        "{total} kernels, speedup {speedup:.1f}x ({wavesmith_ms:.0f} ms, LLVM {llvm_ms:.0f} ms), "
        "{speedup_with_ptxas:.2f}x with ptxas, SASS instructions {instructions:.3f}x, registers {registers:.3f}x, "
        "new spills in {spills}"
    ).format(**report, spills=len(report["new_spills"]))
    print(f"FAIL ({', '.join(missed)})" if missed else "PASS", f"{args.target}: {summary}", file=last_line)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
