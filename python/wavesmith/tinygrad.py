"""Puts wavesmith in the place of tinygrad's LLVM compiler for AMD GPUs.

Call `install()` before the first tensor is realised, and choose tinygrad's `AMDLLVM` renderer.
"""

from typing import Any

from tinygrad.device import CompileError, Compiler
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm

import wavesmith


class WavesmithCompiler(Compiler):
    """It has no key in tinygrad's disk cache, because compiling takes less time than a look-up there."""

    def __init__(self, arch: str) -> None:
        super().__init__()
        self.arch = arch

    def compile(self, src: str) -> bytes:
        try:
            return wavesmith.compile(src, self.arch, language="ll").code
        except wavesmith.Error as error:
            raise CompileError(str(error)) from error

    def disassemble(self, lib: bytes) -> None:
        print(wavesmith.inspect(lib))


_initialise_renderer = AMDLLVMRenderer.__init__


def _initialise_without_tensor_cores(renderer: AMDLLVMRenderer, target: Target) -> None:
    _initialise_renderer(renderer, target)
    renderer.tensor_cores = []


def _unpickle_renderer(target: Target) -> AMDLLVMRenderer:
    # This is how a worker process learns of wavesmith.
    install()
    return AMDLLVMRenderer(target)


def install() -> None:
    """Affects this process and the workers that tinygrad starts. Devices that are already open keep their compiler.

    wavesmith has no matrix instructions, so tinygrad is told of no tensor cores.
    """
    patches: list[tuple[Any, str, Any]] = [
        (compiler_llvm, "AMDLLVMCompiler", WavesmithCompiler),
        (AMDLLVMRenderer, "__init__", _initialise_without_tensor_cores),
        (AMDLLVMRenderer, "__reduce__", lambda renderer: (_unpickle_renderer, (renderer.target,))),
    ]
    for owner, name, replacement in patches:
        setattr(owner, name, replacement)
