from os import PathLike
from typing import Any, TypeAlias, final

VERSION: str
_Source: TypeAlias = str | bytes | PathLike[str]
_Option: TypeAlias = str | int | bool | PathLike[str] | list[str] | tuple[str, ...] | None
_Array: TypeAlias = tuple[tuple[str, list[int]], bytes]

@final
class Compiled:
    @property
    def code(self) -> bytes: ...
    @property
    def text(self) -> str: ...
    @property
    def kernels(self) -> list[dict[str, Any]]: ...
    @property
    def plan(self) -> dict[str, Any] | None: ...
    @property
    def log(self) -> str: ...
    def __bytes__(self) -> bytes: ...

@final
class Compilers:
    def compile(
        self, source: _Source, target: _Option = None, *, name: str | None = None, **options: _Option
    ) -> Compiled: ...

def inspect(
    source: _Source | Compiled, target: str | None = None, *, name: str | None = None, **options: _Option
) -> str: ...
def run(
    source: _Source | Compiled,
    name: str | None,
    keywords: dict[str, _Option],
    given: list[bytearray | bytes | int | None],
) -> None: ...
def run_planned(
    source: _Source | Compiled,
    name: str | None,
    keywords: dict[str, _Option],
    plan: str | None,
    parameters: list[_Array],
) -> list[_Array]: ...
def main(arguments: list[str]) -> int: ...
def targets() -> list[str]: ...
