#!/usr/bin/env python3
"""Check every row of the instruction table, in every form, against llvm-mc.

usage: encodings.py

Whatever we encode, llvm-mc must assemble from our text to the same bytes.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def samples() -> list[tuple[str, str]]:
    command = ["cargo", "run", "--quiet", "--package", "wavesmith-isa", "--example", "encodings"]
    listing = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [(text, code) for text, _, code in (line.partition("\t") for line in listing.splitlines())]


def assemble(lines: list[str]) -> list[str | None]:
    """The bytes of each line in hexadecimal, or None where llvm-mc refuses it."""
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-show-encoding"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    refused = {int(line) - 1 for line in re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.MULTILINE)}
    codes = [re.sub("0x|,", "", code) for code in re.findall(r"; encoding: \[(.*)\]", done.stdout)]
    if len(codes) + len(refused) != len(lines):
        sys.exit(f"llvm-mc answered {len(codes) + len(refused)} of {len(lines)} lines:\n{done.stderr[-500:]}")
    remaining = iter(codes)
    return [None if index in refused else next(remaining) for index in range(len(lines))]


def main() -> int:
    legal = [(text, code) for text, code in samples() if not code.startswith("illegal")]
    theirs = assemble([text for text, _ in legal])
    failures = [f"{text}: ours {ours}, llvm-mc {other}" for (text, ours), other in zip(legal, theirs) if ours != other]
    for failure in failures:
        print(failure)
    print(f"{len(legal) - len(failures)} encodings agree, {len(failures)} differ")
    return int(bool(failures) or not legal)


if __name__ == "__main__":
    sys.exit(main())
