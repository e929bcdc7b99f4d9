#!/usr/bin/env python3
"""Install wavesmith in each way that the docs offer, outside the checkout, and compile a kernel with it.

`git` installs the committed tree. All build without optimisation, to save time. The release build of the command is
checked for its size and its libraries.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILDS = ROOT / "target/packages"
UNOPTIMISED = {"CARGO_TARGET_DIR": str(BUILDS), "CARGO_PROFILE_DEV_OPT_LEVEL": "0", "CARGO_INCREMENTAL": "0"}
LARGEST_COMMAND = 10_000_000
# Not even libm: each library that is loaded slows every start.
C_RUNTIME = re.compile(r"libc\.so|ld-linux")
Command = list[str | Path]


def call(command: Command, folder: Path, environment: dict[str, str] = UNOPTIMISED) -> bytes:
    return subprocess.run(command, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"packages: {failure}")


def main_job(command: Path, folder: Path) -> bytes:
    call([command, "--gfx900", "kernel.ir"], folder)
    return (folder / "kernel.hsaco").read_bytes()


def check_release() -> None:
    call(["cargo", "build", "-q", "--release"], ROOT, {})
    stripped = ROOT / "target/release/wavesmith.stripped"
    call(["strip", "-o", stripped, stripped.with_suffix("")], ROOT)
    size, needed = (
        stripped.stat().st_size,
        re.findall(r"NEEDED.*\[(.*)\]", call(["readelf", "-d", stripped], ROOT).decode()),
    )
    print(f"The stripped command has {size} bytes, and needs {', '.join(needed)}.")
    require(size < LARGEST_COMMAND and all(map(C_RUNTIME.match, needed)), "the command is too large or needs too much")


def from_git(folder: Path) -> bytes:
    call(["cargo", "install", "-q", "--debug", "--locked", "--git", ROOT.as_uri(), "--root", folder], folder)
    return main_job(folder / "bin/wavesmith", folder)


def from_crates(folder: Path) -> bytes:
    shutil.rmtree(BUILDS / "package", ignore_errors=True)
    call(["cargo", "package", "-q", "--workspace", "--exclude=wavesmith-python", "--no-verify", "--allow-dirty"], ROOT)
    crates = {}
    for archive in (BUILDS / "package").glob("*.crate"):
        with tarfile.open(archive) as contents:
            contents.extractall(folder, filter="data")
        crates[archive.stem.rpartition("-")[0]] = folder / archive.stem
    patches = [f"--config=patch.crates-io.{name}.path='{path}'" for name, path in crates.items() if name != "wavesmith"]
    call(["cargo", "install", "-q", "--debug", "--path", crates["wavesmith"], "--root", folder, *patches], folder)
    return main_job(folder / "bin/wavesmith", folder)


def from_wheel(folder: Path) -> bytes:
    shutil.rmtree(BUILDS / "wheels", ignore_errors=True)
    call(["maturin", "build", "-q", "--profile=dev"], ROOT)
    (wheel,) = (BUILDS / "wheels").glob("wavesmith-*-abi3-*.whl")
    call([sys.executable, "-m", "venv", "venv"], folder)
    python = folder / "venv/bin/python"
    call([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", f"{wheel}[run]"], folder)
    call([python, "-m", "unittest", "discover", ROOT / "python/tests"], folder)
    return main_job(folder / "venv/bin/wavesmith", folder)


def from_c(folder: Path) -> bytes:
    header = (ROOT / "c/include/wavesmith.h").read_bytes()
    call(["cargo", "build", "-q", "-p", "wavesmith-c", "--features=header"], ROOT)
    require((ROOT / "c/include/wavesmith.h").read_bytes() == header, "the C header was out of date")
    for file in ROOT / "c/include/wavesmith.h", BUILDS / "debug/libwavesmith.a", BUILDS / "debug/libwavesmith.so":
        shutil.copy(file, folder)
    exported = call(["nm", "-D", "--defined-only", "-j", "libwavesmith.so"], folder).split()
    require(all(name.startswith(b"wavesmith_") for name in exported), f"the library exports {exported}")
    outputs = set()
    for library in ["libwavesmith.a", "-lm"], ["-L.", "-lwavesmith", "-Wl,-rpath,$ORIGIN"]:
        compiler: Command = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-I.", "-o", "program"]
        call([*compiler, ROOT / "c/tests/beside_llvm.c", *library, "-lLLVM-22"], folder)
        call([folder / "program"], folder)
        call([*compiler, ROOT / "c/examples/compile.c", *library], folder)
        outputs.add(call([folder / "program", "kernel.ir", "--gfx900"], folder))
    require(len(outputs) == 1, "the static and the shared library differ")
    return outputs.pop()


WAYS: dict[str, Callable[[Path], bytes]] = {"git": from_git, "crates": from_crates, "wheel": from_wheel, "c": from_c}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="+", choices=WAYS)
    ways, outputs = parser.parse_args().ways, set()
    check_release()
    for way in ways:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(ROOT / "kernel.ir", folder)
            code = WAYS[way](Path(folder))
        require(code.startswith(b"\x7fELF") and b"saxpy.kd" in code, f"{way} gave no code object")
        outputs.add(code)
        print(f"{way}: compiled kernel.ir", flush=True)
    require(len(outputs) == 1, "the ways gave different code")
    return 0


if __name__ == "__main__":
    sys.exit(main())
