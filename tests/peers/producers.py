#!/usr/bin/env python3
"""Check that what other front ends write runs right: CUDA, HIP and OpenCL through clang, and Rust through rustc.

Each kernel in `producers/` is built unoptimised, optimised, and with debug information. Its text and its bitcode must
read as the same IR, and that must give the values of the host or of numpy in the interpreter and the emulators.
Older versions of clang, and the source of Rust's `core`, come from conda-forge.
"""

import argparse
import ctypes
import os
import re
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from corpus import CACHE
from launching import FAULT, run, tool
from numpy.typing import NDArray

SOURCES = Path(__file__).with_name("producers")
ITEMS, BLOCK, ROWS = 128, 64, 12
INPUT = np.random.default_rng(1).integers(0, 1 << 32, 2 * ITEMS, np.uint32)
A, B = INPUT[:ITEMS], INPUT[ITEMS:]
STEP, SCALE, OFFSETS = -3, 0.375, (100, -200, 300)
SETTINGS = struct.pack("<b7xd3h2x", STEP, SCALE, *OFFSETS)
OLD_VERSIONS = "8,9,11,14,16,18"

Words = NDArray[np.uint32]


@dataclass(frozen=True)
class Build:
    """`compile(path)` writes text or bitcode, as the path's extension says."""

    name: str
    compile: Callable[[Path], object]
    executors: tuple[str, ...]
    arguments: list[str]
    expected: dict[str, Words]
    # Arguments with which the kernel must trap.
    trapping: list[str] | None = None


def conda(name: str, probe: str, *packages: str) -> Path:
    if not (CACHE / name / probe).exists():
        tool("micromamba", "create", "-y", "-p", CACHE / name, "-c", "conda-forge", *packages)
    return CACHE / name / probe


def clang(version: int) -> Path:
    return Path("clang-22") if version == 22 else conda(f"llvm-{version}", "bin/clang", f"clang={version}")


def words(*rows: NDArray[np.integer]) -> Words:
    """Each row is padded with zeros."""
    return np.concatenate([np.pad(row.astype(np.uint32), (0, ITEMS - row.size)) for row in rows])


def output(name: str, expected: Words) -> str:
    return f"out:{name}.npy:u32:{expected.size}"


def on_host(library: Path, third: object) -> Words:
    """The rows that the function `alone` gives."""
    rows = np.zeros(ROWS * ITEMS, np.uint32)
    for item in range(ITEMS):
        ctypes.CDLL(str(library)).alone(INPUT.ctypes, rows.ctypes, third, item)
    return rows


def with_clang(version: int, source: str, options: list[str]) -> Iterator[tuple[str, Callable[[Path], object]]]:
    for level in "-O0", "-O2", "-O1 -g":

        def compile_(path: Path, level: str = level) -> object:
            form = ["-emit-llvm", "-S" if path.suffix == ".ll" else "-c", "-o", str(path)]
            return tool(clang(version), *options, *level.split(), "-w", "-ffp-contract=off", *form, SOURCES / source)

        yield level, compile_


def cuda_and_hip(versions: list[int], work: Path) -> Iterator[Build]:
    host = ["-x", "c++", "-O1", "-ffp-contract=off", "-fno-exceptions", "-shared", "-fPIC"]
    tool("clang-22", *host, SOURCES / "kernel.cu", "-o", work / "cuda.so")
    shared = words(
        np.repeat(A.reshape(-1, BLOCK).sum(1, np.uint64) >> 6, BLOCK),
        A.reshape(-1, BLOCK)[:, ::-1].ravel(),
        np.repeat(A.reshape(-1, 32).sum(1), 32),
        np.repeat(np.packbits(A & 1, bitorder="little").view(np.uint32), 32),
        np.append(np.bincount(A & 7, minlength=8), A.max()),
    )
    expected = {"out": on_host(work / "cuda.so", SETTINGS), "shared": shared}
    arguments = [f"--shared={4 * BLOCK}", "in:in.npy", *map(output, expected, expected.values())]
    arguments.append(f"bytes:{SETTINGS.hex()}")
    for version in versions:
        common = ["-std=c++14", "--cuda-device-only", "-nocudainc", "-nocudalib"]
        cuda = ["-x", "cuda", "--cuda-gpu-arch=sm_70", *common, "-Xclang", "-target-feature", "-Xclang", "+ptx61"]
        hip = ["-x", "hip", "--cuda-gpu-arch=gfx900", *common]
        for language, options, gpu in ("CUDA", cuda, "sm_90"), ("HIP", hip, "gfx900"):
            if language == "HIP" and version < 11:
                continue  # Its driver gives no IR.
            for level, compile_ in with_clang(version, "kernel.cu", options):
                yield Build(f"{language}, clang {version} {level}", compile_, ("interp", gpu), arguments, expected)


def opencl(versions: list[int]) -> Iterator[Build]:
    primes, offsets = np.array([2, 3, 5, 7, 11, 13, 17, 19]), np.array(OFFSETS)
    sums = A.view(np.uint8).astype(np.uint32) + B.byteswap().view(np.uint8)
    out = words(
        A.reshape(-1, BLOCK)[:, ::-1].ravel() - B[np.arange(ITEMS) ^ 1],
        primes[A & 7] * STEP + 2 * offsets[B % 3] + offsets[0],
        B + A * (B & 1),
        np.minimum(sums, 255).astype(np.uint8).view(np.uint32),
        np.floor((A >> 8).astype(np.float32) * np.float32(SCALE)).view(np.uint32),
        np.bincount(A & 7),
    )
    arguments = ["in:in.npy", output("out", out), f"shared:{4 * BLOCK}", f"bytes:{SETTINGS.hex()}"]
    for version in versions:
        for triple in "amdgcn-amd-amdhsa", "nvptx64-nvidia-nvcl", "spir64":
            options = ["-x", "cl", "-cl-std=CL1.2", f"--target={triple}", "-Xclang", "-finclude-default-header"]
            options += ["-nogpulib"] * (version >= 11)
            for level, compile_ in with_clang(version, "kernel.cl", options):
                name = f"OpenCL for {triple}, clang {version} {level}"
                yield Build(name, compile_, ("interp", "gfx900", "sm_90"), arguments, {"out": out})


def rust_core(target: list[str]) -> Path:
    """A sysroot with what rustc needs to know of `core`. Making it takes a minute, once."""
    version = tool("rustc", "--version").decode().split()[1]
    sysroot = CACHE / f"rust-{version}"
    folder = sysroot / "lib/rustlib" / target[1] / "lib"
    if not (folder / "libcompiler_builtins.rmeta").exists():
        core = conda(sysroot.name, "lib/rustlib/src/rust/library/core/src/lib.rs", "--no-deps", f"rust-src={version}")
        rustc = ["rustc", *target, "--edition=2024", "--crate-type=rlib", "-O", "--cap-lints=allow"]
        rustc += ["--emit=metadata", "-Zalways-encode-mir", "-Zforce-unstable-if-unmarked", f"--out-dir={folder}"]
        tool(*rustc, "--crate-name=core", core)
        empty = b"#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]"
        tool(*rustc, "--crate-name=compiler_builtins", f"--sysroot={sysroot}", "-", stdin=empty)
    return sysroot


def rust(work: Path) -> Iterator[Build]:
    os.environ["RUSTC_BOOTSTRAP"] = "1"
    rustc = ["rustc", "--edition=2024", "-Ccodegen-units=1", str(SOURCES / "kernel.rs")]
    tool(*rustc, "--crate-type=cdylib", "-o", work / "rust.so")
    out = on_host(work / "rust.so", INPUT.size)
    arguments = ["in:in.npy", output("out", out)]
    for triple, processor in ("nvptx64-nvidia-cuda", "sm_70"), ("amdgcn-amd-amdhsa", "gfx900"):
        target = ["--target", triple, f"-Ctarget-cpu={processor}"]
        for level in "-Copt-level=0 -Cdebug-assertions=no", "-Copt-level=3", "-Copt-level=1 -g -Coverflow-checks":

            def compile_(path: Path, target: list[str] = target, level: str = level) -> object:
                form = f"--emit=llvm-{'ir' if path.suffix == '.ll' else 'bc'}={path}"
                return tool(
                    *rustc, *target, f"--sysroot={rust_core(target)}", "--crate-type=rlib", *level.split(), form
                )

            right, short = ([*arguments, f"u32:{length}"] for length in (INPUT.size, INPUT.size - 1))
            executors = ("interp", "gfx900", "sm_90")
            yield Build(f"Rust for {triple} {level}", compile_, executors, right, {"out": out}, short)


def failures(binary: Path, build: Build, work: Path) -> Iterator[str]:
    text, bitcode = work / "k.ll", work / "k.bc"
    read = []
    for file in text, bitcode:
        build.compile(file)
        read.append(tool(binary, "--emit", "ir", "-O0", "-o", "-", file))
    if read[0] != read[1]:
        yield "the text and the bitcode read differently"
    for executor in build.executors:
        launch = [f"--on={executor}", f"--grid={ITEMS // BLOCK}", f"--block={BLOCK}"]
        outcome = run(binary, bitcode, launch + build.arguments, work)
        if outcome.status != 0:
            yield f"{executor}: {outcome.message}"
            continue
        for name, expected in build.expected.items():
            if rows := sorted({int(at) // ITEMS for at in np.flatnonzero(np.load(work / f"{name}.npy") != expected)}):
                yield f"{executor}: rows {rows} of `{name}` differ"
        if build.trapping:
            outcome = run(binary, bitcode, launch + build.trapping, work)
            if outcome.status != FAULT or "trap" not in outcome.message:
                yield f"{executor}: a panic gives no trap: {outcome.message}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument("--clang", default=f"{OLD_VERSIONS},22", metavar="VERSIONS", help="default: %(default)s")
    parser.add_argument("--only", default="", metavar="PATTERN", help="for the names of builds, such as 'CUDA|HIP'")
    args = parser.parse_args()
    versions, count, failed = [int(version) for version in args.clang.split(",")], 0, 0
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        np.save(work / "in.npy", INPUT)
        for build in *cuda_and_hip(versions, work), *opencl(versions), *rust(work):
            if re.search(args.only, build.name):
                try:
                    found = list(failures(args.wavesmith.resolve(), build, work))
                except RuntimeError as error:
                    found = [str(error)]
                for failure in found:
                    print(f"FAIL {build.name}: {failure}", flush=True)
                count, failed = count + 1, failed + bool(found)
    print(f"{count - failed} of {count} builds run right")
    return int(failed > 0 or count == 0)


if __name__ == "__main__":
    sys.exit(main())
