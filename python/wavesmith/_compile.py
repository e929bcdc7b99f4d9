"""Compiling, and looking at the result."""

from functools import lru_cache

from . import _native
from ._options import Option, Source, command_line, load

_compilers = _native.Compilers()


# Typed, because 0 and 1 equal False and True but mean something else.
@lru_cache(maxsize=256, typed=True)
def _settings(target: Option, /, **options: Option) -> _native.Settings:
    return _native.Settings(command_line([("target", target), *options.items()]))


def compile(source: Source, target: Option = None, *, name: str | None = None, **options: Option) -> _native.Compiled:
    """Compiles text, bytes or the file at a `Path` for a target such as "gfx1100" or "sm_90".

    The other keywords are the command's options: `emit="asm"`, `opt_level=0`, `language="ll"`, `math="vendor"`,
    `remarks=True` and so on. Without `language`, the extension of `name` decides, or else the contents.
    Many threads may call this at once, and it releases the GIL.
    """
    try:
        settings = _settings(target, **options)  # type: ignore[arg-type]
    except TypeError:  # A list can't be a key of the cache.
        settings = _settings.__wrapped__(target, **options)
    name, contents = load(source, name)
    return _compilers.compile(name, contents, settings)


def inspect(
    source: Source | _native.Compiled, target: str | None = None, *, name: str | None = None, **options: Option
) -> str:
    """What `wavesmith inspect` prints for a source or a code object. `cfg=True` gives the graph for Graphviz."""
    name, contents = load(source, name)
    return _native.inspect(name, contents, command_line([("target", target), *options.items()]))
