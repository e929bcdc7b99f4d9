#!/usr/bin/env python3
"""Check the LLVM IR reader against LLVM's tools.

usage: llvm_ir.py BINARY CORPUS

1. Every corpus kernel must read after `opt -O2`, and must read to the same IR with debug information added.
2. Made-up kernel signatures must get the argument offsets and sizes that llc gives them.
3. Damaged corpus files must compile or be refused, with no crash.
"""

import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ARGUMENT_TYPES = [
    *("i1", "i8", "i16", "i32", "i64", "i128", "half", "float", "double"),
    *("ptr addrspace(1)", "ptr addrspace(4)", "ptr addrspace(3)", "ptr addrspace(3) align 16"),
    *("<3 x i8>", "<2 x half>", "<3 x float>", "<5 x i32>", "<16 x double>", "<4 x i1>", "<2 x ptr addrspace(1)>"),
    *("[3 x i16]", "{ i8, i64, i16 }", "<{ i8, i32 }>", "{ [2 x <3 x i16>], i8 }"),
    *("ptr addrspace(4) byref({ i8, float })", "ptr addrspace(4) byref([5 x i8]) align 32"),
]
SIGNATURES = 200
MUTANTS_PER_FILE = 10


class Failure(Exception):
    """A check that did not hold."""


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failure(f"{command[0]} exited with {result.returncode}:\n{result.stderr[-3000:]}")
    return result.stdout


def read_all(binary: Path, files: list[Path], out: Path) -> list[str]:
    run(binary, "--emit", "ir", "-O0", "--out-dir", out, *files)
    return [(out / f"{file.stem}.ir").read_text() for file in files]


def transformed(files: list[Path], option: str, out: Path) -> list[Path]:
    out.mkdir()
    for file in files:
        run("opt-22", option, "-S", file, "-o", out / file.name)
    return [out / file.name for file in files]


def check_forms(binary: Path, files: list[Path], scratch: Path) -> None:
    read_all(binary, transformed(files, "-O2", scratch / "optimised"), scratch / "optimised")
    with_debug = read_all(binary, transformed(files, "-passes=debugify", scratch / "debug"), scratch / "debug")
    for file, plain, debug in zip(files, read_all(binary, files, scratch / "plain"), with_debug, strict=True):
        if plain != debug:
            raise Failure(f"{file.name}: debug information changes what is read")
    print(f"{len(files)} kernels read as they are, optimised, and with debug information")


def argument_layouts(assembly: str) -> list[tuple[str, str, str]]:
    """The offset, size and kind of each explicit argument of each kernel."""
    fields = (re.findall(rf"\.{key}:\s+['\"]?(\w+)", assembly) for key in ("offset", "size", "value_kind"))
    return [argument for argument in zip(*fields, strict=True) if not argument[2].startswith("hidden")]


def check_signatures(binary: Path, scratch: Path) -> None:
    chooser = random.Random(1)
    lists = [chooser.choices(ARGUMENT_TYPES, k=chooser.randint(1, 8)) for _ in range(SIGNATURES)]
    kernels = (f"define amdgpu_kernel void @k{n}({', '.join(types)}) {{ ret void }}\n" for n, types in enumerate(lists))
    file = scratch / "signatures.ll"
    file.write_text('target triple = "amdgcn-amd-amdhsa"\n' + "".join(kernels))
    ours = argument_layouts(run(binary, "--gfx900", "-S", "-o", "-", file))
    theirs = argument_layouts(run("llc-22", "-mcpu=gfx900", "-o", "-", file))
    arguments = [(ty, types) for types in lists for ty in types]
    for (ty, types), mine, llvm in zip(arguments, ours, theirs, strict=True):
        if mine != llvm:
            raise Failure(f"`{ty}` in ({', '.join(types)}) is {mine}, but {llvm} in LLVM")
    print(f"{len(arguments)} arguments of {SIGNATURES} kernels lie where llc puts them")


def mutate(text: str, chooser: random.Random) -> str:
    """Cuts the text short, or replaces, drops or repeats one token or one line."""
    pieces = chooser.choice([text.splitlines(keepends=True), re.findall(r"\s*(?:[\w%@.!#-]+|\S)", text)])
    at, other = chooser.randrange(len(pieces)), chooser.choice(pieces)
    if chooser.random() < 0.1:
        return "".join(pieces[:at])
    pieces[at] = chooser.choice([other, other, "", pieces[at] * 2])
    return "".join(pieces)


def check_mutants(binary: Path, files: list[Path], scratch: Path) -> None:
    chooser = random.Random(2)
    mutants = []
    for file in files:
        for number in range(MUTANTS_PER_FILE):
            mutants.append(scratch / f"{file.stem}-{number}.ll")
            mutants[-1].write_text(mutate(file.read_text(), chooser))
    command: list[str | Path] = [binary, "--gfx900", "--out-dir", scratch / "mutants", *mutants]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    compiled = len(list((scratch / "mutants").iterdir()))
    if result.returncode != 1 or compiled == 0:
        crashes = "\n".join(line for line in result.stderr.splitlines() if "panicked" in line or "internal" in line)
        raise Failure(f"damaged files gave exit status {result.returncode}, and {compiled} compiled\n{crashes}")
    print(f"of {len(mutants)} damaged files, {compiled} compiled and the rest were refused")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    binary, files = Path(sys.argv[1]).absolute(), sorted(Path(sys.argv[2]).glob("*.ll"))
    if not files:
        sys.exit(f"no .ll files in {sys.argv[2]}")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            check_signatures(binary, Path(scratch))
            check_forms(binary, files, Path(scratch))
            check_mutants(binary, files, Path(scratch))
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
