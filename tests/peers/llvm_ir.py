#!/usr/bin/env python3
"""Check the LLVM IR readers against LLVM's tools.

1. Every corpus kernel must compile from text and from bitcode to the same bytes, also after `opt -O2`. It must read
   to the same IR with debug information added, in either form.
2. Made-up kernel signatures must get the argument offsets and sizes that llc gives them.
3. Damaged corpus files, text and bitcode, must compile or be refused, with no crash.
"""

import argparse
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


def outputs(binary: Path, options: list[str], files: list[Path], suffix: str) -> list[bytes]:
    """What each file's twin with this suffix compiles to."""
    with tempfile.TemporaryDirectory() as out:
        run(binary, *options, "--out-dir", out, *(file.with_suffix(suffix) for file in files))
        made = {path.stem: path.read_bytes() for path in Path(out).iterdir()}
    return [made[file.stem] for file in files]


def transformed(files: list[Path], option: str, out: Path) -> list[Path]:
    """Each file after `opt`, as text and as bitcode."""
    out.mkdir()
    for file in files:
        run("opt-22", option, "-S", file, "-o", out / file.name)
        run("llvm-as-22", out / file.name)
    return [out / file.name for file in files]


def check_same(files: list[Path], first: list[bytes], second: list[bytes], difference: str) -> None:
    for file, one, other in zip(files, first, second, strict=True):
        if one != other:
            raise Failure(f"{file.name}: {difference}")


def check_forms(binary: Path, files: list[Path], target: str, scratch: Path) -> None:
    for what, twins in ("as it is", files), ("optimised", transformed(files, "-O2", scratch / "optimised")):
        text, bitcode = (outputs(binary, [f"--target={target}"], twins, suffix) for suffix in (".ll", ".bc"))
        check_same(files, text, bitcode, f"{what}, text and bitcode compile to different bytes")
    as_read, with_debug = ["--emit", "ir", "-O0"], transformed(files, "-passes=debugify", scratch / "debug")
    plain = outputs(binary, as_read, files, ".ll")
    for suffix in ".ll", ".bc":
        debug = outputs(binary, as_read, with_debug, suffix)
        check_same(files, plain, debug, f"debug information changes what is read from {suffix}")
    print(f"{len(files)} kernels compile for {target} to the same bytes from text and bitcode, optimised or not")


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


def mutate_bitcode(original: bytes, chooser: random.Random) -> bytes:
    """Flips a few bits."""
    mutant = bytearray(original)
    for _ in range(chooser.randint(1, 3)):
        mutant[chooser.randrange(len(mutant))] ^= 1 << chooser.randrange(8)
    return bytes(mutant)


def check_mutants(binary: Path, files: list[Path], scratch: Path) -> None:
    chooser = random.Random(2)
    mutants = []
    for file in files:
        for number in range(MUTANTS_PER_FILE):
            mutants.append(scratch / f"{file.stem}-{number}.ll")
            mutants[-1].write_text(mutate(file.read_text(), chooser))
            mutants.append(scratch / f"{file.stem}-{number}-bits.bc")
            mutants[-1].write_bytes(mutate_bitcode(file.with_suffix(".bc").read_bytes(), chooser))
    command: list[str | Path] = [binary, "--gfx900", "--out-dir", scratch / "mutants", *mutants]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    compiled = len(list((scratch / "mutants").iterdir()))
    if result.returncode != 1 or compiled == 0:
        crashes = "\n".join(line for line in result.stderr.splitlines() if "panicked" in line or "internal" in line)
        raise Failure(f"damaged files gave exit status {result.returncode}, and {compiled} compiled\n{crashes}")
    print(f"of {len(mutants)} damaged files, {compiled} compiled and the rest were refused")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument("corpus", type=Path, help="a folder with each kernel as .ll and as .bc")
    parser.add_argument("--target", default="gfx900")
    parser.add_argument("--sample", type=int, metavar="N", help="take only this many kernels, by a fixed seed")
    args = parser.parse_args()
    binary, files = args.wavesmith.absolute(), sorted(args.corpus.glob("*.ll"))
    if not files:
        sys.exit(f"no .ll files in {args.corpus}")
    files = random.Random(3).sample(files, min(args.sample or len(files), len(files)))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            check_signatures(binary, Path(scratch))
            check_forms(binary, files, args.target, Path(scratch))
            check_mutants(binary, files, Path(scratch))
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
