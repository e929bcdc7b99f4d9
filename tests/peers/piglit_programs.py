"""Reads piglit's OpenCL programs: their sources, their launches, and the values that they expect."""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

FOLDERS = ("tests/cl/program/execute", "generated_tests/cl")
CODES = {"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "long": "q", "ulong": "Q"}
CODES |= {"half": "e", "float": "f", "double": "d"}
# Bits in the significand, and the exponent of the least denormal.
FLOATS = {"e": (11, -24), "f": (24, -149), "d": (53, -1074)}
ANY_VALUE_ULPS = 1 << 24
ARGUMENT = re.compile(
    r"(?P<buffer>buffer\s+)?(?P<type>[a-z]+)(?P<lanes>\d*)(?:\[(?P<length>\d+)\])?\s+(?:repeat\s+)?(?P<values>.*?)"
    r"(?:\s+tolerance\s+(?P<tolerance>\S+)(?P<ulp>\s+ulp)?)?"
)

Number = int | float


def parse_number(word: str, code: str) -> Number:
    """The value that a buffer of this type holds for a word. Like piglit, it cuts halves rather than rounding them."""
    if code not in FLOATS:
        bits = 8 * struct.calcsize(code)
        value = int(word, 8 if re.fullmatch(r"[-+]?0\d+", word) else 0) % (1 << bits)
        return value - (1 << bits) if code.islower() and value >> (bits - 1) else value
    real = float.fromhex(word) if "x" in word.lower() else float(word)
    if code == "e" and math.isfinite(real):
        real = math.copysign(abs(real) - abs(real) % ulp(real, code), real)
    try:
        return float(struct.unpack(code, struct.pack(code, real))[0])
    except OverflowError:
        return math.copysign(math.inf, real)


def ulp(value: float, code: str) -> float:
    precision, least = FLOATS[code]
    return math.ldexp(1, max(math.frexp(value)[1] - precision, least) if value else least)


@dataclass(frozen=True)
class Values:
    """A kernel's argument, or what a buffer must hold afterwards. Without `numbers`, it is shared memory."""

    is_buffer: bool
    code: str
    lanes: int
    length: int
    numbers: tuple[Number, ...]
    tolerance: float
    in_ulps: bool

    @staticmethod
    def parse(text: str) -> "Values":
        match = ARGUMENT.fullmatch(text)
        if not match:
            raise ValueError(f"cannot read the argument `{text}`")
        code, lanes, length = CODES[match["type"]], int(match["lanes"] or 1), int(match["length"] or 1)
        words = [] if match["values"] == "NULL" else match["values"].split()
        numbers = tuple(islice(cycle([parse_number(word, code) for word in words]), lanes * length))
        tolerance = float(match["tolerance"] or 0)
        return Values(bool(match["buffer"]), code, lanes, length, numbers, tolerance, bool(match["ulp"]))

    @property
    def layout(self) -> struct.Struct:
        """A vector of three takes the room of four."""
        if self.lanes == 3:
            return struct.Struct("<" + f"3{self.code}{struct.calcsize(self.code)}x" * self.length)
        return struct.Struct(f"<{self.lanes * self.length}{self.code}")

    def accepts(self, found: Number, expected: Number) -> bool:
        """Stricter than piglit, which takes any number for an expected NaN or infinity."""
        if found == expected or (self.in_ulps and self.tolerance >= ANY_VALUE_ULPS):
            return True
        if not math.isfinite(expected):
            return math.isnan(expected) and math.isnan(found)
        return abs(found - expected) <= self.tolerance * (ulp(expected, self.code) if self.in_ulps else 1)


@dataclass(frozen=True)
class Test:
    name: str
    settings: dict[str, str]
    inputs: dict[int, str]
    outputs: dict[int, str]

    def extent(self, key: str) -> list[int]:
        """One number for each dimension of the launch, or none if the test leaves them to the runtime."""
        words = self.settings.get(key, "NULL").split()[: int(self.settings["dimensions"])]
        return [] if words == ["NULL"] else [int(word) for word in words]


@dataclass(frozen=True)
class Program:
    name: str
    source: Path
    flags: tuple[str, ...]
    tests: list[Test]


def read_program(file: Path) -> Program:
    text = file.read_text(errors="replace")
    if file.suffix == ".cl":
        text = text.partition("/*!")[2].partition("!*/")[0]
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    config = {"dimensions": "1", "global_size": "1 0 0"}
    tests: list[Test] = []
    for kind, body in re.findall(r"(?ms)^\s*\[(config|test)\](.*?)(?=^\s*\[|\Z)", text):
        pairs = [(key, value.strip()) for key, value in re.findall(r"(?m)^\s*(\w+)\s*:(.*)", body)]
        if kind == "config":
            config |= pairs
            continue
        inputs, outputs = (
            {int(value.split()[0]): value.split(None, 1)[1] for key, value in pairs if key == wanted}
            for wanted in ("arg_in", "arg_out")
        )
        settings = config | dict(pairs)
        tests.append(Test(settings.get("name", ""), settings, inputs, outputs))
    version = "2.0" if config.get("clc_version_min") == "20" else "1.2"
    flags = (f"-cl-std=CL{version}", f"-D__OPENCL_C_VERSION__={version[0]}{version[2]}0")
    source = file.with_name(config.get("program_source_file", file.name))
    return Program(file.name, source, flags + tuple(config.get("build_options", "").split()), tests)


def installed() -> Iterator[Program]:
    root = next(Path("/usr/lib").glob("*/piglit/generated_tests"), None)
    if root is None:
        raise FileNotFoundError("Debian's package `piglit` is not installed")
    for folder in FOLDERS:
        for file in sorted((root.parent / folder).rglob("*")):
            if file.suffix in (".cl", ".program_test"):
                yield read_program(file)
