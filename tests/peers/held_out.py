#!/usr/bin/env python3
"""Build a second corpus, from pyFAI and the UFO filters, to measure on kernels that nothing was tuned to.

It is made as corpus.py makes the first. Programs that need definitions from their host code are left out.
"""

import subprocess
from collections.abc import Iterable, Iterator

from corpus import CACHE, CLANG, Unit, concatenate, debian, defines, main, pypi, silx_root


def compiling(units: Iterable[Unit]) -> Iterator[Unit]:
    for unit in units:
        command = [*CLANG, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-fsyntax-only", *unit.flags, "-"]
        if subprocess.run(command, input=unit.source.encode(), capture_output=True, check=False).returncode == 0:
            yield unit


def pyfai() -> Iterator[Unit]:
    root = pypi("pyFAI", "2026.9.0") / "pyFAI/resources/openCL"
    flags = defines("NBINS=1000 NIMAGE=1048576 NLUT=64 ON_CPU=0 WORKGROUP_SIZE=128")
    programs = {
        "csr": "preprocess memset ocl_azim_CSR collective/reduction collective/scan collective/comb_sort medfilt",
        "histogram": "preprocess ocl_histo",
        "lut": "preprocess memset ocl_azim_LUT",
        "peaks": "preprocess memset ocl_azim_CSR sparsify peakfinder",
        "picker": "simple_peak_picker",
        "separate": "bitonic separate sigma_clip",
    }
    for name, parts in programs.items():
        files = [silx_root() / "doubleword.cl", *(root / f"{part}.cl" for part in parts.split())]
        yield Unit(f"pyfai-{name}", concatenate(*files), flags)


def ufo() -> Iterator[Unit]:
    root = debian("ufo-filters-data") / "usr/share/ufo"
    for file in sorted(root.glob("*.cl")):
        yield Unit(f"ufo-{file.stem}", file.read_text(errors="replace"), (f"-I{root}",))


if __name__ == "__main__":
    main(__doc__, CACHE / "held-out", lambda: compiling(pyfai()), lambda: compiling(ufo()))
