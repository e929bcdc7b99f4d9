#!/usr/bin/env python3
"""Fuzz the readers, the compiler behind them, and the emulators' loaders. Needs Linux and `cargo install cargo-fuzz`.

A finding is a panic, an error that blames the compiler, or an input that takes 10 s of CPU time or more than 2 GB.
Each format has a folder in the cache, with its corpus, its findings and libFuzzer's log. A run first tries the earlier
findings again, and drops those that are fixed. To repeat one: WAVESMITH_FUZZ=FORMAT FUZZER FILE
"""

import argparse
import hashlib
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from corpus import CACHE
from fuzz_seeds import FORMATS, LARGEST, ROOT, seeds, words

INPUT_SECONDS = 10
MEMORY_BYTES = 2 << 30
BUILDS = ROOT / "target/fuzz"
LIBFUZZER_OPTIONS = [
    f"-max_len={LARGEST}",
    "-len_control=0",
    # Few mutants are still accepted after more changes.
    "-mutate_depth=2",
    # Behind a reader lies so much code that with these two, libFuzzer's own tables take most of the time.
    "-entropic=0",
    "-use_counters=0",
    "-reload=0",
    # It would go by the clock.
    "-report_slow_units=9999",
]


@dataclass
class Tally:
    seconds: float = 0
    edges: int = 0
    refused: int = 0
    read: int = 0
    used: int = 0


def build() -> Path:
    """The code is safe Rust, so it needs no sanitiser, and no nightly compiler. Overflow checks and assertions are on."""
    options = ["--fuzz-dir=tests/fuzz/.package", f"--target-dir={BUILDS}", "--codegen-units=16", "--no-trace-compares"]
    subprocess.run(["cargo", "fuzz", "build", "--sanitizer=none", *options], cwd=ROOT, check=True)
    return next(BUILDS.glob("*/release/readers"))


def name_of(contents: bytes) -> str:
    return hashlib.sha1(contents).hexdigest()


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass
class Campaign:
    fuzzer: Path
    extension: str
    folder: Path

    def prepare(self, wavesmith: Path, reseed: bool) -> None:
        if reseed or not (self.folder / "seeds").exists():
            made = seeds(self.extension, wavesmith)
            for name in "seeds", "corpus", "findings":
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            for seed in made:
                (self.folder / "seeds" / name_of(seed)).write_bytes(seed)
        (self.folder / "words").write_text("\n".join(words(self.extension)))

    def findings(self) -> list[Path]:
        return sorted(file for file in (self.folder / "findings").iterdir() if not file.suffix)

    def start(self, *arguments: str | Path, **environment: str) -> "subprocess.Popen[bytes]":
        with (self.folder / "log").open("wb") as log:
            process = subprocess.Popen(
                [self.fuzzer, f"-exact_artifact_path={self.folder / 'artifact'}", *arguments],
                env={"WAVESMITH_FUZZ": self.extension, **environment},
                stderr=log,
            )
        # Not in `preexec_fn`, which can deadlock once JAX has started its threads.
        resource.prlimit(process.pid, resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        return process

    def drop_fixed_findings(self) -> None:
        for file in self.findings():
            process = self.start(file)
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (INPUT_SECONDS, INPUT_SECONDS))
            if process.wait() == 0:
                file.unlink()
                file.with_suffix(".txt").unlink()

    def watch(self, process: "subprocess.Popen[bytes]", seconds: float) -> tuple[float, bool]:
        """Gives the CPU time that it took, and whether an input hung. A busy machine changes neither."""
        taken, since, latest = 0.0, 0.0, b""
        while process.poll() is None:
            taken, counts = cpu_seconds(process.pid), (self.folder / "counts").read_bytes()
            if counts != latest:
                since, latest = taken, counts
            if taken - since > INPUT_SECONDS:
                process.kill()
            elif taken >= seconds:
                process.send_signal(signal.SIGUSR1)
            time.sleep(0.25)
        return taken, taken - since > INPUT_SECONDS

    def keep_fatal_input(self, cause: str) -> None:
        """It also leaves the corpus, where it would end every later start."""
        contents = (self.folder / "current").read_bytes()
        file = self.folder / "findings" / name_of(contents)
        file.write_bytes(contents)
        file.with_suffix(".txt").write_text(cause)
        for name in "seeds", "corpus":
            (self.folder / name / file.name).unlink(missing_ok=True)

    def run(self, seconds: float) -> Tally:
        tally, counts = Tally(), self.folder / "counts"
        while tally.seconds < seconds:
            counts.write_bytes(b"")
            corpora = [self.folder / "corpus", self.folder / "seeds"]
            process = self.start(*LIBFUZZER_OPTIONS, *corpora, WAVESMITH_FUZZ_FOLDER=str(self.folder))
            taken, hung = self.watch(process, seconds - tally.seconds)
            log = (self.folder / "log").read_text(errors="replace")
            if not counts.read_bytes():
                sys.exit(f"The fuzzer for {self.extension} did not start:\n{log}")
            refused, read, used = struct.unpack("<3Q", counts.read_bytes().ljust(24, b"\0"))
            edges = max(tally.edges, 0, *map(int, re.findall(r" cov: (\d+)", log)))
            tally = Tally(tally.seconds + taken, edges, tally.refused + refused, tally.read + read, tally.used + used)
            if process.returncode != 0:
                last_words = [line for line in log.splitlines()[-12:] if not line.startswith(("#", "\t"))]
                ending = "\n".join([f"it ended with status {process.returncode}", *last_words])
                self.keep_fatal_input(f"it took more than {INPUT_SECONDS} s" if hung else ending)
        return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wavesmith", type=Path, help="the command, which makes some of the seeds")
    parser.add_argument("--only", default=",".join(FORMATS), help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=1200, help="of CPU time for each format")
    parser.add_argument("--fuzzer", type=Path, help="one that is already built")
    parser.add_argument("--reseed", action="store_true", help="make the seeds again")
    options = parser.parse_args()
    if unknown := set(options.only.split(",")) - set(FORMATS):
        parser.error(f"no such format: {', '.join(sorted(unknown))}")
    fuzzer, failed = options.fuzzer or build(), False
    print("format  CPU s     inputs  accepted  compiled or run   edges  findings", flush=True)
    for extension in options.only.split(","):
        folder = CACHE / "fuzz" / extension
        campaign = Campaign(folder / "fuzzer", extension, folder)
        campaign.prepare(options.wavesmith.resolve(), options.reseed)
        # A later build leaves this run alone.
        shutil.copy(fuzzer, campaign.fuzzer)
        campaign.drop_fixed_findings()
        tally, findings = campaign.run(options.seconds), campaign.findings()
        inputs = tally.refused + tally.read + tally.used
        accepted, used = (count / max(inputs, 1) for count in (tally.read + tally.used, tally.used))
        print(
            f"{extension:6}{tally.seconds:7.0f}{inputs:11}{accepted:10.1%}{used:17.1%}{tally.edges:8}{len(findings):10}"
        )
        for file in findings:
            print(file, *file.with_suffix(".txt").read_text().splitlines(), sep="\n    ")
        sys.stdout.flush()
        failed |= bool(findings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
