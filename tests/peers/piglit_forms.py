"""What clang and LLVM make of an OpenCL program, kept in the cache."""

import functools
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from corpus import CACHE, device_libraries
from piglit_programs import Program

FORMS = {
    "ll": "unoptimised LLVM IR with the built-ins left as mangled names",
    "ll-O2": "the same, optimised",
    "ll-rocm": "unoptimised LLVM IR with ROCm's libraries linked in",
    "bc": "`ll` as bitcode",
    "spv": "SPIR-V, where spirv-val accepts it",
    "spv-translated": "unoptimised SPIR-V from clang-15 and llvm-spirv-15, where spirv-val accepts it",
    "llvm": "a code object that LLVM makes for each gfx target",
}
# Clang has made errors of these since piglit's tests were written.
LENIENCE = ("-w", "-Wno-incompatible-pointer-types", "-Wno-int-conversion")
UNOPTIMISED = ("-Xclang", "-disable-llvm-passes")


class PeerFailure(Exception):
    """The program cannot be had in this form."""


def options(form: str, target: str) -> tuple[str, tuple[str, ...]]:
    """The file's extension, and clang's options."""
    if form == "spv":
        return "spv", ("--target=spirv64", "-c")
    if form == "spv-translated":
        return "spv", ("--target=spir64", "-emit-llvm", "-c", "-Xclang", "-no-opaque-pointers", *UNOPTIMISED)
    amd: tuple[str, ...] = ("--target=amdgcn-amd-amdhsa", f"-mcpu={target if form == 'llvm' else 'gfx900'}")
    if form in ("llvm", "ll-rocm"):
        amd += (f"--rocm-device-lib-path={device_libraries()}",)
    else:
        amd += ("-nogpulib",)
    if form == "llvm":
        return "hsaco", (*amd, "-Wl,--threads=1")
    kind = ("-emit-llvm", "-c" if form == "bc" else "-S", *(() if form == "ll-O2" else UNOPTIMISED))
    return "bc" if form == "bc" else "ll", amd + kind


@functools.cache
def clang_version() -> bytes:
    return subprocess.run(["clang-22", "--version"], capture_output=True, check=True).stdout


def translate(program: Program, form: str, target: str) -> Path:
    """The program in a form. Failures are cached too, and files appear whole, so that runs can share the cache."""
    extension, flags = options(form, target)
    is_translated = form == "spv-translated"
    command = [
        "clang-15" if is_translated else "clang-22",
        "-x",
        "cl",
        "-O2",
        *LENIENCE,
        *flags,
        *program.flags,
        str(program.source),
    ]
    key = hashlib.sha256(clang_version() + repr(command).encode() + program.source.read_bytes()).hexdigest()[:12]
    folder = CACHE / "piglit" / (target if form == "llvm" else form)
    file = folder / f"{Path(program.name).stem}-{key}.{extension}"
    failure = file.with_suffix(".failure")
    if not file.exists() and not failure.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            made = Path(scratch, file.name)
            first = made.with_suffix(".bc") if is_translated else made
            steps = [[*command, "-fno-crash-diagnostics", "-o", str(first)]]
            steps += [["llvm-spirv-15", str(first), "-o", str(made)]] * is_translated
            steps += [["spirv-val", str(made)]] * (extension == "spv")
            results = (subprocess.run(step, capture_output=True, check=False) for step in steps)
            failed = next((result for result in results if result.returncode != 0), None)
            if failed:
                made.write_bytes(f"{failed.args[0]}: ".encode() + failed.stderr)
            os.replace(made, failure if failed else file)
    if not file.exists():
        raise PeerFailure(failure.read_text(errors="replace").partition("\n")[0])
    return file
