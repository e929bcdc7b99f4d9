#!/usr/bin/env python3
"""Make the folder that `run.py` needs on a GPU machine: kernels, inputs, expected values, and NVIDIA's PTX.

This needs NumPy, Cargo and NVRTC, which is NVIDIA's CUDA C++ compiler as a library. It needs no GPU.
"""

import argparse
import ctypes
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from run import CHECKED_SIDE, RIVALS, Runner, array_bytes, examples

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
APPROXIMATE = 256
RANDOM_APPROXIMATE_OUTPUT = "out2.npy"


def describe(folder: Path, file: str, words: list[str], approximate: str = "", has_rival: bool = False) -> list[str]:
    """Writes how to launch the folder's kernel. Returns the files that the launch saves."""
    saved = (re.match(r"(?:out|inout:[^:]*):([^:]*)", word) for word in words)
    outputs = [match[1] for match in saved if match]
    launch = {"file": file, "words": words, "outputs": outputs, "approximate": approximate, "has_rival": has_rival}
    (folder / "launch.json").write_text(json.dumps(launch))
    return outputs


def expect(output: Path, expected: bytes, settled: bytes) -> None:
    output.with_suffix(".expected").write_bytes(expected)
    output.with_suffix(".settled").write_bytes(settled)


def interpret(binary: Path, folder: Path, words: list[str], outputs: list[str]) -> None:
    """Takes the expected values from the interpreter."""
    Runner(binary, ["--wave-size", "32", "--doubts", "doubts.npy"]).run(folder, words)
    doubts = np.load(folder / "doubts.npy")
    settled = np.where(doubts & APPROXIMATE, 0, ~doubts).astype(np.uint8).tobytes()
    for name in outputs:
        expected = array_bytes(folder / name)
        expect(folder / name, expected, settled[: len(expected)])
        settled = settled[len(expected) :]
    for name in [*outputs, "doubts.npy"]:
        (folder / name).unlink()


def prepare_cases(part: Path) -> None:
    cases = ROOT / "tests" / "cases"
    prepare = runpy.run_path(str(cases / "run.py"))["prepare"]
    for script in (script for script in cases.glob("*.py") if script.stem != "run"):
        folder = part / script.stem
        folder.mkdir(parents=True)
        kernel, expected = prepare(script, folder)
        describe(folder, kernel.name, f"--grid 1 --block 128 out:out.npy:u32:{expected.size} in:in.npy".split())
        expect(folder / "out.npy", expected.astype(np.uint32).tobytes(), b"\xff" * 4 * expected.size)


def prepare_examples(binary: Path, part: Path) -> None:
    for example in examples(CHECKED_SIDE):
        folder = part / example.kernel
        folder.mkdir(parents=True)
        shutil.copy((ROOT if example.file == "kernel.ir" else ROOT / "examples") / example.file, folder)
        example.write_inputs(folder)
        outputs = describe(folder, example.file, example.command(), has_rival=example.has_rival)
        interpret(binary, folder, [example.file, *example.command()], outputs)


def prepare_random(binary: Path, part: Path, count: int, profile: str) -> None:
    environment = {**os.environ, "WAVESMITH_SEEDS": f"0..{count}", "WAVESMITH_SAVE": str(part)}
    command = ["cargo", "test", "--quiet", "--workspace", "--profile", profile, "--test", "random", "--", "--ignored"]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    for folder in part.iterdir():
        # A comment in each program has its command line.
        file, *words = (folder / "program.ir").read_text().partition("wavesmith run ")[2].partition("\n")[0].split()
        interpret(binary, folder, [file, *words], describe(folder, file, words, RANDOM_APPROXIMATE_OUTPUT))


def compile_cuda(library: Path, source: bytes, target: str) -> str:
    nvrtc, program, size = ctypes.CDLL(str(library)), ctypes.c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * 1)(f"--gpu-architecture={target.replace('sm_', 'compute_')}".encode())
    status = nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"rivals.cu", 0, None, None)
    status = status or nvrtc.nvrtcCompileProgram(program, len(options), options)
    product = "ProgramLog" if status else "PTX"
    getattr(nvrtc, f"nvrtcGet{product}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{product}")(program, text)
    if status:
        raise RuntimeError(f"NVRTC failed with status {status}: {text.value.decode()}")
    return text.value.decode()


def prepare_rivals(binary: Path, suite: Path, nvrtc: Path, target: str) -> None:
    """NVIDIA's compiler states its own newest version of PTX. Ours is as good, and older drivers know it too."""
    command = [str(binary), f"--{target}", "-o", "-", str(ROOT / "examples" / "reduce.ir")]
    version = re.compile(r"^\.version .*", re.MULTILINE)
    ours = version.findall(subprocess.run(command, capture_output=True, text=True, check=True).stdout)[0]
    (suite / RIVALS).write_text(version.sub(ours, compile_cuda(nvrtc, (HERE / "rivals.cu").read_bytes(), target)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the wavesmith executable")
    parser.add_argument("suite", type=Path, help="the folder to make")
    parser.add_argument("--nvrtc", type=Path, default="libnvrtc.so.12", help="the library (default: %(default)s)")
    parser.add_argument("--target", default="sm_90", help="the GPU, or an older one (default: %(default)s)")
    parser.add_argument("--random", type=int, default=200, help="the number of programs (default: %(default)s)")
    parser.add_argument("--profile", default="test", help="Cargo's, for their generator (default: %(default)s)")
    args = parser.parse_args()
    binary, suite = args.binary.resolve(), args.suite.resolve()
    if suite.exists():
        parser.error(f"{suite} exists already")
    prepare_cases(suite / "cases")
    prepare_examples(binary, suite / "examples")
    prepare_random(binary, suite / "random", args.random, args.profile)
    prepare_rivals(binary, suite, args.nvrtc, args.target)
    shutil.copy(HERE / "run.py", suite)
    print(f"On the GPU machine: python3 {suite.name}/run.py {binary.name} {suite.name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
