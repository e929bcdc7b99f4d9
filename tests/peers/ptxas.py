#!/usr/bin/env python3
"""Check that ptxas accepts our PTX, and that cuobjdump finds it in our ELF object.

Takes the examples, the cases and the given folders of kernels. The examples and cases go to ptxas at -O0 and -O2, and
the first example for every target.
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare_ptx import CUDA

ROOT = Path(__file__).resolve().parents[2]
TARGETS = ["sm_50", "sm_75", "sm_90", "sm_120"]
OTHER_TARGETS = [f"sm_{number}" for number in (52, 53, 60, 61, 62, 70, 72, 80, 86, 87, 89, "90a", 100, 101, 103)]


def run(*command: str | Path) -> str | None:
    """What the command complains of, if anything."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    failed = done.returncode != 0 or "warning" in done.stderr
    return f"{' '.join(map(str, command[:6]))}: {done.stderr[:400]}" if failed else None


def own_kernels(scratch: Path) -> list[Path]:
    files = [ROOT / "kernel.ir", *sorted(ROOT.glob("examples/*.ir")), *sorted(ROOT.glob("tests/cases/*.ll"))]
    for script in sorted(ROOT.glob("tests/cases/*.py")):
        if script.name != "run.py" and not script.with_suffix(".ll").exists():
            files.append(scratch / f"{script.stem}.ll")
            files[-1].write_text(runpy.run_path(str(script))["source"]())
    return files


def check_text(binary: Path, files: list[Path], target: str, level: str, out: Path) -> list[str | None]:
    if problem := run(binary, f"--{target}", level, "--out-dir", out, *files):
        return [problem]

    # Its own optimiser takes most of its time, and runs after the text has been checked.
    def assemble(file: Path) -> str | None:
        return run(CUDA / "ptxas", "-O0", f"-arch={target}", out / f"{file.stem}.ptx", "-o", out / f"{file.stem}.cubin")

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(assemble, files))


def check_object(binary: Path, target: str, scratch: Path) -> str | None:
    text, elf = scratch / "kernel.ptx", scratch / "kernel.o"
    for output, kind in (text, "asm"), (elf, "obj"):
        if problem := run(binary, f"--{target}", "--emit", kind, "-o", output, ROOT / "kernel.ir"):
            return problem
    dump = subprocess.run([CUDA / "cuobjdump", "-ptx", elf], capture_output=True, text=True, check=False).stdout
    if "".join(text.read_text().split()) not in "".join(dump.split()) or f"arch = {target}" not in dump:
        return f"cuobjdump does not find the PTX for {target}: {dump[:400]}"
    return run("ld.lld-22", "-shared", elf, "-o", scratch / "kernel.so")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument("corpora", type=Path, nargs="*", help="folders of .ll files")
    parser.add_argument("--rotate", action="store_true", help="give each of their kernels one of the four targets")
    args = parser.parse_args()
    results: list[str | None] = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        own = own_kernels(scratch)
        for turn, target in enumerate(TARGETS):
            results.append(check_object(args.wavesmith, target, scratch))
            for level in "-O0", "-O2":
                results += check_text(args.wavesmith, own, target, level, scratch / "out")
            for corpus in args.corpora:
                files = sorted(corpus.glob("*.ll"))
                results += check_text(
                    args.wavesmith,
                    files[turn :: len(TARGETS)] if args.rotate else files,
                    target,
                    "-O2",
                    scratch / "out",
                )
        for target in OTHER_TARGETS:
            results.append(check_object(args.wavesmith, target, scratch))
            results += check_text(args.wavesmith, own[:1], target, "-O2", scratch / "out")
    problems = [problem for problem in results if problem]
    print(*problems, f"{len(results) - len(problems)} passed, {len(problems)} failed", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
