"""Keywords and sources, as the native half takes them."""

import os
from collections.abc import Iterable
from pathlib import Path

from ._native import Compiled

Source = str | bytes | os.PathLike[str]
Option = str | int | bool | os.PathLike[str] | list[str] | tuple[str, ...] | None

_SHORT = {"language": "-x", "opt_level": "-O"}


def command_line(options: Iterable[tuple[str, Option]]) -> list[str]:
    """`a_b=1` is `--a-b=1`, `True` gives the bare flag, and a list repeats the option."""
    words = []
    for name, value in options:
        flag = _SHORT.get(name) or "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            items = value if isinstance(value, list | tuple) else [value]
            words += [f"{flag}={os.fspath(item) if isinstance(item, os.PathLike) else item}" for item in items]
    return words


def load(source: Source | Compiled, name: str | None) -> tuple[str, str | bytes]:
    """A name for messages, and the contents."""
    if isinstance(source, (str, bytes)):
        return name or "<source>", source
    if isinstance(source, Compiled):
        return name or "<compiled>", source.code
    return name or os.fsencode(source).decode(errors="replace"), Path(source).read_bytes()
