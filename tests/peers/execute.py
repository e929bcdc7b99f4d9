#!/usr/bin/env python3
"""Run a corpus on made-up inputs: LLVM's code, ours at -O2 and -O0, and the interpreter must agree.

The corpus may be for AMD or for NVIDIA. LLVM compiles it for that vendor, and wavesmith for both. A kernel that is there
as SPIR-V too is also compiled from that.

A launch is kept if LLVM's code finishes, changes a buffer and gives the same bytes under other noise, and if the
interpreter finds the result defined. If those two disagree and LLVM's result changes with the order of the waves, the
launch has a race and is dropped. Our back end has no say in any of that. A launch from the AMD corpus that
races only where lanes don't run in step is judged on AMD alone; that takes the NVIDIA corpus in the folder beside it.

Results agree bit for bit, but for the floats that the interpreter traces to a contraction or an approximate
operation: they may differ by TOLERANCE, relative to the value plus the median size of such results in its buffer.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from launching import FAULT, Outcome, link_with_llvm, run, tool
from made_up import Array, Launch, make_launch, read_signature

ATTEMPTS = 150
LAUNCHES = 2
# The most that LLVM's code may run over all waves, which keeps the interpreter's time short.
INSTRUCTIONS = 60_000
# The same for one work-item, where there are no counts.
PTX_INSTRUCTIONS = 15_000
# By the size of a float in bytes.
TOLERANCE = {2: 2e-2, 4: 1e-4, 8: 1e-12}
# The faults that senseless inputs cause. Any other fault in LLVM's code is a mistake of the emulator's.
EXCUSES = ["out of bounds", "step limit", "never met", "negative base", "a vector store wrote", "is outstanding"]
# It lacks a barrier between volatile accesses. Only the gfx900 emulator lets a wave run ahead there, so LLVM's PTX can't
# show the race. Its waves must take turns.
NEEDS_TURNS = "silx-sift-descriptor_gpu1-descriptor_gpu1"
# The bits of a word that `--doubts` writes.
OPEN_BITS, APPROXIMATE = 0xFF, 0x100
# Made-up bounds may be reversed, which OpenCL leaves undefined. ROCm's `clamp` then gives the median, and SPIR-V's this.
CLAMP = """
define float @clamp(float %value, float %least, float %greatest) {
  %raised = call float @llvm.maxnum.f32(float %value, float %least)
  %result = call float @llvm.minnum.f32(float %raised, float %greatest)
  ret float %result
}"""


@dataclass
class Result:
    outcome: Outcome
    buffers: dict[int, Array]


@dataclass
class Report:
    kernel: str
    launches: int = 0
    # Those among the launches whose PTX was not judged.
    racy_in_ptx: int = 0
    exact: bool = True
    failures: list[str] = field(default_factory=list)
    last_refusal: str = ""
    ours: dict[str, int] = field(default_factory=dict)
    llvm: dict[str, int] = field(default_factory=dict)


def same_bytes(first: dict[int, Array], second: dict[int, Array]) -> bool:
    return first.keys() == second.keys() and all(first[n].tobytes() == second[n].tobytes() for n in first)


def wrong_elements(got: Array, expected: Array, doubts: Array) -> Array:
    """`doubts` has a word for each byte."""
    differing_bits = (got.view(np.uint8) ^ expected.view(np.uint8)) & ~doubts & OPEN_BITS
    wrong = np.asarray(differing_bits.reshape(-1, got.itemsize).any(axis=1))
    if got.dtype.kind != "f":
        return wrong
    approximate = (doubts & APPROXIMATE).reshape(-1, got.itemsize).any(axis=1)
    sizes = np.abs(expected[approximate & np.isfinite(expected)].astype(float))
    tolerance = TOLERANCE[got.itemsize]
    floor = tolerance * max(float(np.median(sizes)) if sizes.size else 0.0, float(np.finfo(got.dtype).tiny))
    with np.errstate(invalid="ignore"):
        close = np.isclose(got.astype(float), expected.astype(float), rtol=tolerance, atol=floor, equal_nan=True)
    return np.where(approximate | np.isnan(expected), ~close, wrong)


def difference(result: Result, reference: Result, doubts: Array) -> str | None:
    if result.outcome.status != 0:
        return result.outcome.message
    for (number, expected), buffer_doubts in zip(reference.buffers.items(), doubts, strict=True):
        got = result.buffers[number]
        if (wrong := np.flatnonzero(wrong_elements(got, expected, buffer_doubts))).size:
            first = wrong[0]
            return f"out{number}[{first}] is {got[first]}, the interpreter has {expected[first]} ({wrong.size} differ)"
    return None


def llvm_ptx(optimised: bytes, work: Path) -> Path:
    # A CUDA launch can pass only global buffers, and not ones in PTX's constant space.
    tool("llc-22", "-mcpu=sm_90", "-o", work / "llvm.ptx", stdin=optimised.replace(b"addrspace(4)", b"addrspace(1)"))
    return work / "llvm.ptx"


class Kernel:
    def __init__(self, binary: Path, source: Path, work: Path, amd: str, with_spirv: bool = False) -> None:
        self.with_spirv = with_spirv and source.with_suffix(".spv").exists()
        self.binary, self.source, self.work = binary, source, work
        processor, _, lanes = amd.partition("/")
        self.emulated = {amd: ["--on", processor, "--counts", "json"], "sm_90": ["--on", "sm_90"]}
        self.wave_size = {amd: ["--wave-size", lanes] if lanes else [], "sm_90": []}
        optimised = tool("opt-22", "-O2", "-S", source)
        self.signature = read_signature(source.read_text(), optimised.decode())
        self.home = "sm_90" if b'triple = "nvptx64' in optimised else amd
        if self.home == amd:
            self.llvm_object = link_with_llvm(optimised, work / "llvm.hsaco", target=amd)
        else:
            self.llvm_object = llvm_ptx(optimised, work)
        self.report = Report(source.stem)

    def run(self, file: Path, launch: Launch, options: list[str]) -> Result:
        outcome = run(self.binary, file, [*options, *launch.words], self.work)
        saved = launch.buffers if outcome.status == 0 else {}
        return Result(outcome, {number: np.load(self.work / f"out{number}.npy") for number in saved})

    def has_race(self, launch: Launch, llvm: Result) -> bool:
        return not same_bytes(llvm.buffers, self.run(self.llvm_object, launch, ["--interleave"]).buffers)

    def races_within_a_wave(self, launch: Launch) -> bool:
        """AMD's lanes run in step, which hides such a race. LLVM's PTX of the same kernel shows it."""
        twin = Path(f"{self.source.parent}-nvidia", self.source.name)
        if not twin.exists():
            return False
        ptx = llvm_ptx(tool("opt-22", "-O2", "-S", twin), self.work)
        first, second = (self.run(ptx, launch, options).buffers for options in ([], ["--interleave"]))
        return bool(first and second) and not same_bytes(first, second)

    def try_launch(self, attempt: int) -> str | None:
        """Returns why the launch is no use, or None."""
        launch = make_launch(self.signature, attempt, self.work)
        emulated, limit = self.emulated[self.home], PTX_INSTRUCTIONS if self.home == "sm_90" else INSTRUCTIONS
        llvm = self.run(self.llvm_object, launch, [*emulated, "--step-limit", str(limit)])
        if llvm.outcome.status != 0:
            # An index beyond a private array that LLVM keeps in registers is the launch's fault too.
            is_excused = any(cause in llvm.outcome.message for cause in EXCUSES)
            if not is_excused and "out of bounds" not in self.run(self.source, launch, []).outcome.message:
                self.report.failures.append(f"attempt {attempt}, LLVM: {llvm.outcome.message}")
            return llvm.outcome.message
        if llvm.outcome.counts.get("instructions", 0) > INSTRUCTIONS:
            return "it runs too long"
        if same_bytes(llvm.buffers, launch.buffers):
            return "it changes nothing"
        if not same_bytes(llvm.buffers, self.run(self.llvm_object, launch, [*emulated, "--seed", "1"]).buffers):
            return "it reads memory that is not set"

        reference = self.run(self.source, launch, ["--doubts", "doubts.npy"])
        if reference.outcome.status == FAULT:
            return f"interpreter: {reference.outcome.message}"
        if reference.outcome.status != 0:
            self.report.failures.append(f"attempt {attempt}, interpreter: {reference.outcome.message}")
            return None
        doubts = np.load(self.work / "doubts.npy").reshape(len(launch.buffers), -1)
        pairs = zip(launch.buffers.values(), reference.buffers.values(), doubts, strict=True)
        if not any(wrong_elements(before, after, doubt).any() for before, after, doubt in pairs):
            return "all that it changes is left open"
        if difference(llvm, reference, doubts) and self.has_race(launch, llvm):
            return "its result depends on the order of the waves"
        self.judge(attempt, launch, llvm, reference, doubts)
        return None

    def judge(self, attempt: int, launch: Launch, llvm: Result, reference: Result, doubts: Array) -> None:
        report = self.report
        turns = ["--interleave"] if (report.kernel, self.home) == (NEEDS_TURNS, "sm_90") else []
        ours = {
            f"{target} {level}": self.run(self.source, launch, [*options, *self.wave_size[target], *turns, level])
            for target, options in self.emulated.items()
            for level in ["-O2", "-O0"]
        }
        if difference(ours["sm_90 -O0"], reference, doubts) and self.races_within_a_wave(launch):
            del ours["sm_90 -O0"], ours["sm_90 -O2"]
            report.racy_in_ptx += 1
        if self.with_spirv:
            self.judge_spirv(attempt, launch, [target for target in self.emulated if f"{target} -O2" in ours])
        for name, result in {"LLVM": llvm, **ours}.items():
            if problem := difference(result, reference, doubts):
                report.failures.append(f"attempt {attempt}, {name}: {problem}")
        report.launches += 1
        report.exact &= not doubts.any()
        for totals, result in [(report.llvm, llvm), (report.ours, ours[f"{self.home} -O2"])]:
            for name, count in result.outcome.counts.items():
                totals[name] = totals.get(name, 0) + count

    def judge_spirv(self, attempt: int, launch: Launch, targets: list[str]) -> None:
        twin = self.work / "twin.ll"
        twin.write_text(self.source.read_text().replace("@llvm.amdgcn.fmed3.f32(float %", "@clamp(float %") + CLAMP)
        reference = self.run(twin, launch, ["--doubts", "doubts.npy"])
        if reference.outcome.status != 0:
            self.report.failures.append(f"attempt {attempt}, beside SPIR-V: {reference.outcome.message}")
            return
        doubts = np.load(self.work / "doubts.npy").reshape(len(launch.buffers), -1)
        for target in targets:
            result = self.run(
                self.source.with_suffix(".spv"), launch, [*self.emulated[target], *self.wave_size[target]]
            )
            if problem := difference(result, reference, doubts):
                self.report.failures.append(f"attempt {attempt}, {target} from SPIR-V: {problem}")


def check(binary: Path, amd: str, with_spirv: bool, source: Path) -> Report:
    with tempfile.TemporaryDirectory() as work:
        kernel = Kernel(binary, source, Path(work), amd, with_spirv)
        for attempt in range(ATTEMPTS):
            kernel.report.last_refusal = kernel.try_launch(attempt) or kernel.report.last_refusal
            if kernel.report.launches == LAUNCHES or kernel.report.failures:
                break
        return kernel.report


def print_ratios(agreed: list[Report]) -> None:
    for name in ["instructions", "issue_cycles", "cycles"]:
        ratios = sorted(((report.ours[name] / report.llvm[name], report.kernel) for report in agreed), reverse=True)
        print(f"{name}, ours over LLVM's: {statistics.geometric_mean(ratio for ratio, _ in ratios):.3f}")
        for ratio, kernel in ratios[:5]:
            print(f"    {ratio:.2f} {kernel}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--on", default="gfx900", help="the AMD target, such as gfx1100 or, in wave64, gfx1100/64")
    parser.add_argument("--no-spirv", action="store_true", help="leave the .spv files out")
    parser.add_argument("--only", default="", help="take the kernels whose file name holds this text")
    parser.add_argument("--sample", type=int, metavar="N", help="take N of the kernels, chosen by the seed")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--min-kernels", type=int, default=30, help="fail if fewer kernels run and agree")
    parser.add_argument("--json", type=Path, help="write each kernel's counts to this file")
    parser.add_argument("--save", type=int, metavar="ATTEMPT", help="write one launch to the current folder instead")
    args = parser.parse_args()
    sources = sorted(path for path in args.corpus.resolve().glob("*.ll") if args.only in path.name)
    if args.sample is not None:
        sources = sorted(random.Random(args.seed).sample(sources, min(args.sample, len(sources))))
    if args.save is not None:
        kernel = Kernel(args.binary, sources[0], Path.cwd(), args.on)
        print(args.binary, "run", sources[0], *make_launch(kernel.signature, args.save, Path.cwd()).words)
        return 0

    with ProcessPoolExecutor(os.cpu_count()) as pool:
        reports = list(pool.map(partial(check, args.binary.resolve(), args.on, not args.no_spirv), sources))
    if args.json:
        args.json.write_text(json.dumps([asdict(report) for report in reports], indent=1))
    for report in reports:
        for failure in report.failures:
            print(f"FAIL {report.kernel}: {failure}")
        if not report.launches and not report.failures:
            print(f"no launch found for {report.kernel}; the last: {report.last_refusal}")
    agreed = [report for report in reports if report.launches and not report.failures]
    failed = sum(bool(report.failures) for report in reports)
    exact = sum(report.exact for report in agreed)
    print(f"{len(agreed)} of {len(reports)} kernels ran and agreed ({exact} with no result left open), {failed} failed")
    if racy := sum(report.racy_in_ptx for report in reports):
        print(f"{racy} of {sum(report.launches for report in reports)} launches race as PTX, and count for AMD only")
    if counted := [report for report in agreed if report.llvm]:
        print_ratios(counted)
    return int(failed > 0 or len(agreed) < args.min_kernels)


if __name__ == "__main__":
    sys.exit(main())
