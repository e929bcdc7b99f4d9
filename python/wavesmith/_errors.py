"""The exceptions, one for each of the command's exit statuses."""


class Error(Exception):
    """`file`, `line` and `column` give the place in a text source, if the error has one. They count from 1."""

    __module__ = "wavesmith"
    file: str | None
    line: int | None
    column: int | None

    def __init__(self, text: str, message: str | None = None, place: tuple[str, int, int] | None = None) -> None:
        super().__init__(text)
        self.message = text if message is None else message
        self.file, self.line, self.column = place or (None, None, None)


class CompileError(Error):
    """The source or the launch was rejected."""

    __module__ = "wavesmith"


class OptionError(Error, ValueError):
    """An option is wrong."""

    __module__ = "wavesmith"


class KernelFault(Error):
    """The kernel went wrong under `run`: out of bounds, a trap, a barrier never met, the step limit."""

    __module__ = "wavesmith"
