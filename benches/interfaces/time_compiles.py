"""The same as examples/time_compiles.rs, through the Python package."""

import sys
import time
from pathlib import Path

import wavesmith


def main(name: str, count: int) -> None:
    source = Path(name).read_text()
    wavesmith.compile(source, "gfx900", name=name)
    start = time.perf_counter_ns()
    for _ in range(count):
        _code = wavesmith.compile(source, "gfx900", name=name).code
    print((time.perf_counter_ns() - start) // count)


main(sys.argv[1], int(sys.argv[2]))
