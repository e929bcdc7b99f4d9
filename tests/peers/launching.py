"""What the checks that execute kernels share: LLVM's code objects, and calls of `wavesmith run`."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

FAULT = 3
# One processor of each family. In a target's name here, `/64` asks for waves of 64 lanes.
FAMILIES = [f"gfx{name}" for name in (803, 900, 906, 908, "90a", 942, 1010, 1030, 1100, 1150, 1200)]
WAVE64_FAMILIES = ["gfx1010/64", "gfx1030/64", "gfx1100/64", "gfx1200/64"]


def tool(*command: str | Path, stdin: bytes | None = None) -> bytes:
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.decode(errors='replace')[:500]}")
    return done.stdout


def link_with_llvm(module: bytes, output: Path, *llc_options: str, target: str = "gfx900") -> Path:
    """Compiles LLVM IR text with llc, whichever processor it names, and links it into a code object."""
    relocatable = output.with_suffix(".o")
    processor, _, lanes = target.partition("/")
    options = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", *[f"-mattr=+wavefrontsize{lanes}"] * bool(lanes)]
    if processor != "gfx900":
        module = re.sub(rb'"target-(cpu|features)"="[^"]*"', b'"retargeted"', module)
    tool("llc-22", *options, *llc_options, "-filetype=obj", "-o", relocatable, stdin=module)
    tool("ld.lld-22", "--threads=1", "-shared", relocatable, "-o", output)
    return output


@dataclass
class Outcome:
    status: int
    message: str
    counts: dict[str, int]


def run(binary: Path, file: Path, words: list[str], folder: Path) -> Outcome:
    """Runs `wavesmith run` in a folder. The counts are empty unless `--counts json` is among the words."""
    command = [str(binary), "run", str(file), *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
    message = done.stderr.strip().partition("\n")[0]
    return Outcome(done.returncode, message, json.loads(done.stdout) if done.stdout else {})
