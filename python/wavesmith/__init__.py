"""A fast GPU compiler: LLVM IR, SPIR-V, HLO and MLIR to AMDGCN code objects and PTX, with no LLVM and no vendor SDK."""

from ._errors import CompileError, Error, KernelFault, OptionError
from ._native import VERSION as __version__
from ._native import Compiled, inspect, targets
from ._native import Compilers as _Compilers
from ._run import Shared, run

compile = _Compilers().compile

__all__ = [
    "CompileError",
    "Compiled",
    "Error",
    "KernelFault",
    "OptionError",
    "Shared",
    "__version__",
    "compile",
    "inspect",
    "run",
    "targets",
]
