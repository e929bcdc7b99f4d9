#!/usr/bin/env python3
"""Measure which lines of the optimiser and the back ends the random programs reach, and which instructions they get.

Every source line of the measured crates counts, with the error paths that no valid program takes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from launching import tool

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target" / "coverage"
CRATES = ["opt", "isel", "sched", "regalloc", "emit"]
# The rest of `isa` is tables that are built at compile time, and code that the emulator and the tests share.
PARTS = {crate: (f"{crate}/src/",) for crate in CRATES} | {"encoder": ("isa/src/encode/",)}
# The routes through a linker start processes, so they get this share of the seeds.
ROUTES = {"direct": 1.0, "assembly": 0.02, "extern": 0.02, "functions": 0.03}

Hits = dict[str, dict[int, int]]


def build() -> Path:
    """Counters would make the emulators several times slower, so only some crates get them."""
    names = "|".join([*(f"wavesmith_{crate}" for crate in [*CRATES, "isa"]), "random"])
    wrapper = WORK / "instrument"
    script = f'#!/bin/sh\ncase $CARGO_CRATE_NAME in {names}) exec "$@" -C instrument-coverage ;; esac\nexec "$@"\n'
    WORK.mkdir(parents=True, exist_ok=True)
    if not wrapper.exists() or wrapper.read_text() != script:
        wrapper.write_text(script)
        wrapper.chmod(0o755)
    command = ["cargo", "test", "--no-run", "--test", "random", "--no-default-features", "--features", "exec"]
    command += ["--config", "profile.dev.opt-level=1", "--config", 'profile.dev.package."*".opt-level=0']
    command += ["--target-dir", str(WORK), "--message-format", "json-render-diagnostics"]
    environment = {**os.environ, "RUSTC_WORKSPACE_WRAPPER": str(wrapper)}
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True)
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    return Path(next(message["executable"] for message in messages if message.get("executable")))


def sweep(binary: Path, route: str, seeds: int) -> str:
    """Returns what the test printed. Threads would lose each other's counts, so there is one."""
    environment = {
        **os.environ,
        "LLVM_PROFILE_FILE": str(WORK / f"{route}.profraw"),
        "WAVESMITH_ROUTE": route,
        "WAVESMITH_SEEDS": f"0..{seeds}",
        "WAVESMITH_THREADS": "1",
    }
    command = [str(binary), "--ignored", "--nocapture"]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\nThe programs do not pass by the {route} route.")
    return done.stdout


def line_hits(binary: Path) -> Hits:
    profile = WORK / "all.profdata"
    tool("llvm-profdata-22", "merge", *(WORK / f"{route}.profraw" for route in ROUTES), "-o", profile)
    hits: Hits = defaultdict(dict)
    for line in tool("llvm-cov-22", "export", "-format=lcov", f"-instr-profile={profile}", binary).decode().split("\n"):
        if line.startswith("SF:"):
            file = os.path.relpath(line.removeprefix("SF:"), ROOT)
        elif line.startswith("DA:"):
            number, count = line.removeprefix("DA:").split(",")
            hits[file][int(number)] = int(count)
    return hits


def print_unreached(file: str, lines: dict[int, int], shows_text: bool) -> None:
    groups = (list(run) for is_reached, run in groupby(sorted(lines), lambda line: lines[line] > 0) if not is_reached)
    spans = [(run[0], run[-1]) for run in groups]
    if spans:
        print(f"{file}: {', '.join(str(first) if first == last else f'{first}-{last}' for first, last in spans)}")
    text = (ROOT / file).read_text().split("\n")
    for first, last in spans if shows_text else []:
        print("\n".join(f"{number:5} {text[number - 1].strip()}" for number in range(first, last + 1)))


def print_rows(reports: list[str]) -> None:
    """Selection and the later passes name most rows that they can emit. They find the others through the table."""
    emitted = {row for report in reports for row in report.partition("Opcodes:")[2].partition("\n")[0].split()}
    rows = set(re.findall(r"^ +([A-Z]\w+) \[", (ROOT / "isa/src/table.rs").read_text(), re.MULTILINE))
    sources = (path for crate in CRATES for path in (ROOT / crate / "src").rglob("*.rs"))
    named = {word for path in sources for word in re.findall(r"\b[A-Z]+_\w+", path.read_text())} & rows
    print(f"\n{len(emitted)} of the table's {len(rows)} rows were emitted. Of {len(named)} that a pass names, not:")
    print(" ".join(sorted(named - emitted)).lower())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3000, help="default: %(default)s")
    parser.add_argument("--least", type=float, default=90, help="the percentage to reach; default: %(default)s")
    parser.add_argument("--text", action="store_true", help="print the unreached lines themselves")
    args = parser.parse_args()
    binary = build()
    reports = [sweep(binary, route, max(1, round(share * args.seeds))) for route, share in ROUTES.items()]
    hits = line_hits(binary)
    counts = {}
    for part, folders in PARTS.items():
        files = sorted(file for file in hits if file.startswith(folders))
        for file in files:
            print_unreached(file, hits[file], args.text)
        counts[part] = [count > 0 for file in files for count in hits[file].values()]
    print_rows(reports)
    counts["all"] = [is_reached for lines in counts.values() for is_reached in lines]
    print(f"\nLines reached by {args.seeds} programs:")
    for part, lines in counts.items():
        print(f"{part:>9} {sum(lines):6} of {len(lines):5} {100 * sum(lines) / len(lines):6.1f}%")
    return int(100 * sum(counts["all"]) < args.least * len(counts["all"]))


if __name__ == "__main__":
    sys.exit(main())
