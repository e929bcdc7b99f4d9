"""Running a kernel on NumPy arrays. NumPy is imported only here, and only when it is needed."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from . import _native

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

    from ._native import _Option, _Source


class Shared(NamedTuple):
    """A kernel argument that points to this many bytes of workgroup memory."""

    size: int


Argument: TypeAlias = "NDArray[Any] | numpy.generic | bytes | Shared | None"


def run(
    source: _Source | _native.Compiled,
    *arguments: Argument,
    grid: int | Sequence[int] | None = None,
    block: int | Sequence[int] | None = None,
    name: str | None = None,
    **options: _Option,
) -> list[NDArray[Any]]:
    """Runs a kernel of a source, a code object or PTX, and updates the arrays that it writes.

    HLO and StableHLO, and what `compile` made of them, need no `grid` or `block`. The arguments are then the module's
    parameters, and its results are returned. For any other kernel the list is empty.

    An argument is a NumPy array, a NumPy scalar such as `numpy.int32(5)`, `bytes` for a struct, `Shared(size)` or `None`.
    The other keywords are the options of `wavesmith run`: `on="gfx900"`, `on="cuda"`, `kernel="saxpy"` and so on.
    """
    options |= {"grid": _extent(grid), "block": _extent(block)}
    if grid is None:
        return _run_planned(source, name, options, arguments)
    given = [_encode(argument) for argument in arguments]
    _native.run(source, name, options, given)
    _write_back([(old, new) for old, new in zip(arguments, given, strict=True) if isinstance(new, bytearray)])
    return []


def _run_planned(
    source: _Source | _native.Compiled, name: str | None, options: dict[str, _Option], parameters: Sequence[Any]
) -> list[NDArray[Any]]:
    import numpy

    plan = json.dumps(source.plan) if isinstance(source, _native.Compiled) and source.plan else None
    arrays = [((it.dtype.str, list(it.shape)), it.tobytes()) for it in map(numpy.asarray, parameters)]
    results = _native.run_planned(source, name, options, plan, arrays)
    return [numpy.frombuffer(bytearray(data), element).reshape(shape) for (element, shape), data in results]


def _extent(sizes: int | Sequence[int] | None) -> str | None:
    import numpy

    return None if sizes is None else ",".join(map(str, numpy.ravel(sizes)))


def _encode(argument: Argument) -> bytearray | bytes | int | None:
    import numpy

    if isinstance(argument, numpy.ndarray | numpy.generic):
        if argument.dtype.hasobject or argument.dtype != argument.dtype.newbyteorder("<"):
            raise TypeError(f"the elements of an argument must be little-endian numbers, not {argument.dtype}")
        return bytearray(argument.tobytes()) if isinstance(argument, numpy.ndarray) else argument.tobytes()
    if isinstance(argument, Shared):
        return argument.size
    if argument is None or isinstance(argument, bytes):
        return argument
    raise TypeError(f"{argument!r} has no size; pass a NumPy array, or a scalar such as numpy.int32 or numpy.float32")


def _write_back(buffers: list[tuple[Any, bytearray]]) -> None:
    """The kernel ran on a copy of each array, so it never saw a write to one through another."""
    import numpy

    written = [(index, array, data) for index, (array, data) in enumerate(buffers) if array.tobytes() != data]
    for index, array, _ in written:
        if not array.flags.writeable:
            raise ValueError("the kernel wrote to an array that is read-only")
        if any(numpy.shares_memory(array, other) for at, (other, _) in enumerate(buffers) if at != index):
            raise ValueError("the kernel wrote to an array that overlaps another argument; pass a copy")
    for _, array, data in written:
        array[...] = numpy.frombuffer(data, array.dtype).reshape(array.shape)
