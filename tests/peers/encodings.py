#!/usr/bin/env python3
"""Check every row of the instruction table, in every form and on every target, against llvm-mc.

Whatever we encode, llvm-mc must assemble from our text to the same bytes.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WAVE64 = ["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942"]
WAVE32 = [f"gfx{number}" for number in (1010, 1011, 1012, 1030, 1031, 1032, 1100, 1101, 1102, 1150, 1151, 1200, 1201)]
TARGETS = WAVE64 + WAVE32 + ["gfx1010/64", "gfx1030/64", "gfx1100/64", "gfx1200/64"]


def samples(processor: str, wave_size: str, step: int) -> list[tuple[str, str]]:
    command = ["cargo", "run", "--quiet", "--package", "wavesmith-isa", "--example", "encodings"]
    command += ["--", processor, wave_size, str(step)]
    listing = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [(text, code) for text, _, code in (line.partition("\t") for line in listing.splitlines())]


def assemble(lines: list[str], processor: str, features: str) -> list[str]:
    """The bytes of each line in hexadecimal, or why llvm-mc refuses it."""
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={features}", "-show-encoding"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    errors = re.findall(r"^<stdin>:(\d+):\d+: (error.*)", done.stderr, re.MULTILINE)
    refused = {int(line) - 1: reason for line, reason in errors}
    codes = [re.sub("0x|,", "", code) for code in re.findall(r"; encoding: \[(.*)\]", done.stdout)]
    if len(codes) + len(refused) != len(lines):
        sys.exit(f"llvm-mc answered {len(codes) + len(refused)} of {len(lines)} lines:\n{done.stderr[-500:]}")
    remaining = iter(codes)
    return [refused.get(index) or next(remaining) for index in range(len(lines))]


def check(target: str, step: int) -> bool:
    processor, _, wave_size = target.partition("/")
    wave_size = wave_size or ("64" if processor in WAVE64 else "32")
    listed = samples(processor, wave_size, step)
    # On gfx12, llvm-mc names the halves of registers only when asked to.
    halves = {text for text, _ in listed if processor.startswith("gfx12") and re.search(r"v\d+\.[lh]", text)}
    failures = 0
    for has_halves in (False, True):
        group = [(text, code) for text, code in listed if (text in halves) == has_halves]
        features = f"+wavefrontsize{wave_size}" + ",+real-true16" * has_halves
        for (text, ours), theirs in zip(group, assemble([text for text, _ in group], processor, features)):
            if ours != theirs:
                print(f"{target}: {text}: ours {ours}, llvm-mc {theirs}")
                failures += 1
    print(f"{target}: {len(listed) - failures} encodings agree, {failures} differ")
    return bool(listed) and not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help="such as gfx1100, or gfx1100/64 for wave64")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="each row, but only every Nth variation")
    arguments = parser.parse_args()
    outcomes = [check(target, arguments.every) for target in arguments.targets]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
