#!/usr/bin/env python3
"""Run piglit's OpenCL tests through `wavesmith run`, and compare with the values that they expect.

A test is left out if it needs a feature that wavesmith refuses, or if clang cannot give its program in the form.
Exits with 1 if any failure lacks an explanation in piglit_notes.toml.
"""

import argparse
import math
import os
import random
import re
import shlex
import struct
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from corpus import extract
from launching import run
from piglit_forms import FORMS, PeerFailure, translate
from piglit_programs import Program, Test, Values, installed, parse_number

REFUSED = re.compile(r"image|sampler|printf|recursi|indirect call|inline assembly")
LARGEST_GROUP = 256
STEP_LIMIT = 10**9
HEADER_BYTES = 128
UNWRITTEN = b"\xcd"


@dataclass(frozen=True)
class Result:
    """`verdict` is `passed`, `left out`, `explained` or `failed`."""

    verdict: str
    detail: str = ""


@dataclass(frozen=True)
class Note:
    """An entry of piglit_notes.toml, which explains its fields."""

    reason: str
    files: str
    tests: str = ""
    forms: str = ".*"
    on: str = ".*"
    message: str = ""
    spare_bytes: int = 0
    alone: bool = False
    item: int = -1
    value: str = ""

    def covers(self, program: Program, test: Test, form: str, on: str) -> bool:
        wholes = [(self.files, program.name), (self.forms, form), (self.on, on)]
        return all(re.fullmatch(*pair) for pair in wholes) and re.search(self.tests, test.name) is not None


NOTES = tomllib.loads(Path(__file__).with_name("piglit_notes.toml").read_text())
REPAIRS, FAILURES = ([Note(**entry) for entry in NOTES[kind]] for kind in ("repair", "failure"))
NO_REPAIR = Note("", "")


def save_array(path: Path, data: bytes) -> None:
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({len(data)},)}}".ljust(HEADER_BYTES - 11) + "\n"
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data)


def shape(test: Test, repair: Note) -> list[str]:
    sizes = test.extent("global_size")
    room = 1 if repair.alone else LARGEST_GROUP
    block = test.extent("local_size")
    for size in sizes[len(block) :]:
        block.append(max(part for part in range(1, room + 1) if size % part == 0))
        room //= block[-1]
    extents = {"--grid": [size // part for size, part in zip(sizes, block)], "--block": block}
    extents["--offset"] = test.extent("global_offset")
    return [f"{option}={','.join(map(str, extent))}" for option, extent in extents.items() if extent]


def arguments(test: Test, repair: Note, folder: Path) -> Iterator[str]:
    for index in sorted(test.inputs | test.outputs):
        values = Values.parse(test.inputs.get(index) or test.outputs[index])
        layout = values.layout
        if not values.numbers:
            yield f"shared:{layout.size}"
        elif not values.is_buffer:
            yield f"bytes:{layout.pack(*values.numbers).hex()}"
        else:
            data = layout.pack(*values.numbers) if index in test.inputs else UNWRITTEN * layout.size
            save_array(folder / f"{index}.npy", data + UNWRITTEN * repair.spare_bytes)
            yield f"inout:{index}.npy:{index}.out.npy" if index in test.outputs else f"in:{index}.npy"


def first_difference(test: Test, repair: Note, folder: Path) -> str | None:
    for index, text in test.outputs.items():
        values = Values.parse(text)
        results = values.layout.unpack_from((folder / f"{index}.out.npy").read_bytes(), HEADER_BYTES)
        for place, (found, expected) in enumerate(zip(results, values.numbers)):
            if place * test.extent("global_size")[0] // len(results) == repair.item:
                expected = parse_number(repair.value, values.code)
            if not values.accepts(found, expected):
                return f"value {place} of argument {index} is {found}, not {expected}"
    return None


@dataclass(frozen=True)
class Runner:
    binary: Path
    form: str
    on: str
    options: list[str]

    def program(self, program: Program) -> list[Result]:
        try:
            file = translate(program, self.form, self.on)
        except PeerFailure as failure:
            return [Result("left out", f"{str(failure).partition(':')[0]} rejects it")] * len(program.tests)
        with tempfile.TemporaryDirectory() as scratch:
            file = self.compiled(file, Path(scratch))
            return [self.test(program, test, file, Path(scratch)) for test in program.tests]

    def compiled(self, file: Path, folder: Path) -> Path:
        """Compiles once for all of a program's tests. After a refusal, each test asks again and gets the message."""
        if self.on == "interp" or self.form == "llvm":
            return file
        output = folder / ("program.ptx" if self.on.startswith("sm_") else "program.hsaco")
        command = [str(self.binary), "--target", self.on, "-j1", str(file), "-o", str(output), *self.options]
        return output if subprocess.run(command, capture_output=True, check=False).returncode == 0 else file

    def test(self, program: Program, test: Test, file: Path, folder: Path) -> Result:
        if any(text.startswith(("image", "sampler")) for text in (test.inputs | test.outputs).values()):
            return Result("left out", "image")
        if math.prod(test.extent("local_size")) > 1024:
            return Result("left out", "no device has such a workgroup")
        repair = next((note for note in REPAIRS if note.covers(program, test, self.form, self.on)), NO_REPAIR)
        words = ["--on", self.on, "--kernel", test.settings["kernel_name"], f"--step-limit={STEP_LIMIT}", *self.options]
        outcome = run(self.binary, file, [*words, *shape(test, repair), *arguments(test, repair, folder)], folder)
        message = outcome.message.replace(f"{file}: ", "")
        if outcome.status == 1 and (feature := REFUSED.search(message)):
            # The program's other kernels may be what needs it.
            if file.suffix in (".ll", ".bc") and file != (single := folder / "kernel.ll"):
                single.write_bytes(extract(file.read_bytes(), test.settings["kernel_name"]))
                return self.test(program, test, single, folder)
            return Result("left out", feature[0].replace("recursi", "recursion"))
        problem = f"status {outcome.status}: {message}" if outcome.status else first_difference(test, repair, folder)
        if problem is None:
            return Result("passed", repair.reason)
        for note in FAILURES:
            if note.covers(program, test, self.form, self.on) and re.search(note.message, problem):
                return Result("explained", note.reason)
        return Result("failed", problem)


def report(runner: Runner, programs: list[Program], jobs: int) -> bool:
    """Prints each program's first failure and a summary. Tells whether all failures have an explanation."""
    counts: Counter[str] = Counter()
    details: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        for program, results in zip(programs, pool.map(runner.program, programs)):
            counts.update(result.verdict for result in results)
            details.update((it.verdict, it.detail) for it in results if it.detail and it.verdict != "failed")
            failures = [(test, result) for test, result in zip(program.tests, results) if result.verdict == "failed"]
            for test, result in failures[:1]:
                print(f"FAILED {program.name} ({len(failures)} tests), {test.name}: {result.detail}", flush=True)
    for (verdict, detail), count in sorted(details.items()):
        print(f"  {count:4} {verdict.replace('passed', 'passed once repaired')}: {detail.partition('. ')[0]}")
    ran = counts.total() - counts["left out"]
    print(
        f"{runner.form} on {runner.on}: {counts['passed']} of {ran} pass ({counts['passed'] / max(ran, 1):.2%}); "
        f"{counts['explained']} failures are explained and {counts['failed']} are not; {counts['left out']} left out",
        flush=True,
    )
    return counts["failed"] == 0 and counts["passed"] > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path)
    forms = "; ".join(f"{name}: {meaning}" for name, meaning in FORMS.items())
    parser.add_argument("--form", default="ll", help=f"a list with commas, of {forms}")
    parser.add_argument("--on", default="interp,gfx900", help="a list of executors, with commas")
    parser.add_argument("--sample", type=int, metavar="N", help="run only N of the programs")
    parser.add_argument("--seed", type=int, default=1, help="chooses the sample")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run only the programs with this in their names")
    parser.add_argument("--options", type=shlex.split, default=[], help="for wavesmith, as in --options=-O0")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if unknown := set(options.form.split(",")) - set(FORMS):
        parser.error(f"no such form: {', '.join(sorted(unknown))}")
    programs = [program for program in installed() if re.search(options.only, program.name)]
    if options.sample is not None:
        programs = random.Random(options.seed).sample(programs, min(options.sample, len(programs)))
    first = Runner(options.wavesmith.absolute(), "", "", options.options)
    runners = [replace(first, form=form, on=on) for form in options.form.split(",") for on in options.on.split(",")]
    runners = [runner for runner in runners if runner.form != "llvm" or runner.on.startswith("gfx")]
    verdicts = [report(runner, programs, options.jobs) for runner in runners]
    sys.exit(0 if verdicts and all(verdicts) else 1)


if __name__ == "__main__":
    main()
