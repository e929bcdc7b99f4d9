#!/usr/bin/env python3
"""Run tinygrad with wavesmith as its compiler and the emulator as its GPU, and compare the values with NumPy's.

Then compile the same kernels through tinygrad's own LLVM 22 path, for the ratio of the times. It needs the packages
tinygrad and wavesmith.
"""

import argparse
import os
import random
import re
import struct
import sys
import sysconfig
import time
from typing import Any

os.environ.setdefault("DEV", "NULL:AMDLLVM:gfx1100")
os.environ.setdefault("PARALLEL", "2")
os.environ["CACHELEVEL"] = "0"
# Strict, because tinygrad would take any other LLVM in place of a missing one.
os.environ["LLVM_PATH"] = os.path.realpath(
    f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/libLLVM-22.so", strict=True
)

import numpy as np
import wavesmith
import wavesmith.tinygrad
from tinygrad import Device, Tensor
from tinygrad.codegen import to_program_cache
from tinygrad.device import TinyELF
from tinygrad.runtime import ops_null
from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler
from tinygrad.runtime.support.elf import elf_loader
from tinygrad_programs import Program, programs

# The largest error, as a part of the largest expected value. Integers must be equal.
TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "float64": 1e-7}


class HostMemory(ops_null.NullAllocator):
    def _alloc(self, size: int, options: Any) -> Any:
        return np.full(size, 0xA5, np.uint8)

    def _copyin(self, dest: Any, src: memoryview) -> None:
        dest[: src.nbytes] = np.frombuffer(src, np.uint8)

    def _copyout(self, dest: memoryview, src: Any) -> None:
        dest[:] = src[: dest.nbytes].tobytes()

    def _offset(self, buf: Any, size: int, offset: int) -> Any:
        return buf[offset : offset + size]


class EmulatedProgram(ops_null.NullProgram):
    def __init__(self, dev: Any, obj: TinyELF) -> None:
        self.code, self.signature = obj.lib, obj.signature
        check_loads(obj.lib)

    def __call__(self, *bufs: Any, global_size: Any = 1, local_size: Any = 1, vals: Any = (), **_: Any) -> None:
        types = [dtype for _, _, dtype, _ in self.signature[len(self.signature) - len(vals) :]]
        scalars = [struct.pack(str(dtype.fmt), value) for dtype, value in zip(types, vals, strict=True)]
        wavesmith.run(self.code, *bufs, *scalars, grid=global_size, block=local_size or 1, approximate=True)


def check_loads(code: bytes) -> None:
    """tinygrad's driver takes the first bytes of `.rodata` for the descriptor, and follows them to the code."""
    image, sections, relocations = elf_loader(code)
    starts = {section.name: section.header.sh_addr for section in sections}
    (distance,) = struct.unpack_from("<q", image, starts[".rodata"] + 16)
    if relocations or starts[".rodata"] + distance != starts[".text"] or starts[".text"] % 256:
        raise AssertionError("tinygrad's loader would not find the kernel")


def error_of(program: Program, generator: np.random.Generator) -> float:
    """As a part of the tolerance."""
    is_float = program.dtype in TOLERANCES
    draws = [generator.uniform(-2, 2, it) if is_float else generator.integers(-99, 99, it) for it in program.shapes]
    inputs = [draw.astype(program.dtype) for draw in draws]
    expected = program.numpy(*(array.astype(float) if is_float else array for array in inputs))
    found = program.tinygrad(*(Tensor(array.copy()).realize() for array in inputs))
    errors = []
    for ours, theirs in zip(*(it if isinstance(it, list) else [it] for it in (found, expected)), strict=True):
        if ours.shape != np.shape(theirs):
            raise AssertionError(f"{program.name}: the shape is {ours.shape}, not {np.shape(theirs)}")
        values = ours.numpy()
        if values.dtype.name in TOLERANCES:
            errors.append(abs(values - theirs).max() / max(abs(theirs).max(), 1) / TOLERANCES[values.dtype.name])
        else:
            errors.append(0 if np.array_equal(values, theirs) else np.inf)
    return float(np.max(errors))


def compiled_kernels() -> dict[str, bytes]:
    """By source, whichever process compiled them."""
    return {program.src[-2].arg: program.src[-1].arg for program in to_program_cache.values()}


def seconds(compiler: Any, sources: list[str]) -> float:
    compiler.compile(sources[0])
    start = time.process_time()
    for source in sources:
        compiler.compile(source)
    return time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="run only this many programs, chosen with a fixed seed")
    parser.add_argument("--only", default="", help="run only the programs with this in their names")
    parser.add_argument("--min-kernels", type=int, default=1)
    parser.add_argument("--no-timing", action="store_true")
    args = parser.parse_args()
    wavesmith.tinygrad.install()
    vars(ops_null).update(NullAllocator=HostMemory, NullProgram=EmulatedProgram)

    chosen = [program for program in programs() if args.only in program.name]
    chosen = random.Random(0).sample(chosen, args.sample) if args.sample else chosen
    failures = 0
    for program in chosen:
        if not (error := error_of(program, np.random.default_rng(0))) <= 1:
            failures += 1
            print(f"{program.name}: the error is {error:.3g} times the tolerance", flush=True)
    kernels, compiler = compiled_kernels(), Device[Device.DEFAULT].compiler
    foreign = sum(code != compiler.compile(source) for source, code in kernels.items())
    different = len({re.sub(r"void @\w+", "", source) for source in kernels})
    print(
        f"{len(chosen) - failures} of {len(chosen)} programs agree, in {different} kernels that differ in more than name."
    )
    if foreign:
        print(f"{foreign} kernels were not compiled by wavesmith.")
    if not args.no_timing:
        ours = min(seconds(compiler, list(kernels)) for _ in range(3))
        theirs = seconds(AMDLLVMCompiler(Device.default.renderer.target.arch), list(kernels))
        print(f"Compiling: {theirs / ours:.1f} times LLVM's speed ({ours * 1e3:.0f} ms, {theirs * 1e3:.0f} ms).")
    return int(bool(failures or foreign or different < args.min_kernels))


if __name__ == "__main__":
    sys.exit(main())
