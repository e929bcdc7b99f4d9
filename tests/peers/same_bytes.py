#!/usr/bin/env python3
"""Check that a file's output depends on nothing but its contents and the options.

Each set of files is compiled in order on one thread. Eight threads, the reverse order, and copies under other names in
another folder, each in a process of its own, must then give the same bytes.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

AMD = ["--gfx900", "--gfx1100 -O0", "--gfx942 -S", "--gfx1030 --gfx1200 --emit bundle", "--emit ir"]
NVIDIA = ["--sm_90", "--sm_50 --emit obj"]


def compiled(binary: Path, options: str, files: Sequence[Path], jobs: int, folder: Path) -> dict[str, bytes]:
    """The outputs, by the stems of their names."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([binary, *options.split(), f"-j{jobs}", "--out-dir", scratch, *files], cwd=folder, check=True)
        return {output.stem: output.read_bytes() for output in Path(scratch).iterdir()}


def alone(binary: Path, options: str, file: Path) -> bytes:
    with tempfile.TemporaryDirectory(suffix=" é") as scratch:
        copy = Path(shutil.copy(file, Path(scratch) / f"other name{file.suffix}"))
        return compiled(binary, options, [Path(copy.name)], 1, copy.parent)[copy.stem]


def differences(binary: Path, options: str, files: list[Path]) -> list[str]:
    here = Path.cwd()
    expected = compiled(binary, options, files, 1, here)
    ways = {
        "on eight threads": compiled(binary, options, files, 8, here),
        "in reverse order": compiled(binary, options, files[::-1], 1, here),
        "alone": {file.stem: alone(binary, options, file) for file in files},
    }
    return [
        f"{file.name} with `{options}` differs {way}"
        for way, found in ways.items()
        for file in files
        if found[file.stem] != expected[file.stem]
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("nvidia_corpus", type=Path)
    arguments = parser.parse_args()
    sets = [(arguments.corpus, "*.ll", AMD), (arguments.nvidia_corpus, "*.ll", NVIDIA)]
    sets += [(arguments.corpus, "*.bc", AMD[:1]), (arguments.corpus, "*.spv", AMD[:1] + NVIDIA[:1])]
    outputs, faults = 0, []
    for corpus, pattern, option_lists in sets:
        files = sorted(corpus.resolve().glob(pattern))
        if not files:
            sys.exit(f"{corpus} has no {pattern}")
        for options in option_lists:
            faults += differences(arguments.wavesmith.resolve(), options, files)
            outputs += len(files)
    print(*faults, f"{outputs} outputs were each made in four ways; {len(faults)} differ", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
