#!/usr/bin/env python3
"""Run functions that JAX has lowered, from HLO and from StableHLO, and compare the results with JAX's.

Integers and booleans must be equal. A float may differ from the reference, which is JAX's result on the same inputs
in f64, by TOLERANCE times its type's epsilon times the larger of the reference and the root mean square of its array.
NaNs and infinities must be in the same places.

With --speed, compare compile times instead: JAX's `compile()` for its CPU back end, in process and warm, with
wavesmith from a file of text to a code object and its plan on disk.
"""

import argparse
import hashlib
import json
import math
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import jax
import numpy as np
from corpus import CACHE
from jax_functions import CASES, Case
from launching import run, tool

# The reference of an f64 result is no better than the result.
TOLERANCE = {"float16": 4, "bfloat16": 4, "float32": 32, "float64": 64}
EPSILON = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-23, "float64": 2**-52}
LOOSE_FACTOR = 8
FORMS = {"hlo": "hlo", "stablehlo": "mlir", "generic": "mlir", "optimised": "hlo"}


@dataclass
class Expected:
    optimised: str
    values: list[Any]
    references: list[Any]


def lowered(case: Case) -> Any:
    with jax.enable_x64(any(leaf.dtype.itemsize == 8 for leaf in jax.tree.leaves(case.inputs))):
        return jax.jit(case.function, keep_unused=True).lower(*case.inputs)


def arrays(tree: Any) -> list[Any]:
    return [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]


def expected(case: Case, module: Any) -> Expected:
    """JAX's compiles are slow, so what they give is kept."""
    inputs = b"".join(array.tobytes() for array in arrays(case.inputs))
    key = hashlib.sha256(f"{jax.__version__} {case.check} {module.as_text()}".encode() + inputs).hexdigest()
    file = CACHE / "jax" / key
    if not file.exists():
        compiled = module.compile()
        with jax.enable_x64(any(array.dtype.itemsize == 8 for array in arrays(case.inputs))):
            values = references = arrays(compiled(*case.inputs))
        if case.check in ("close", "loose"):
            with jax.enable_x64(True):
                wide = jax.tree.map(lambda x: x.astype(np.float64) if x.dtype.name in TOLERANCE else x, case.inputs)
                references = arrays(jax.jit(case.function)(*wide))
        printing, optimised = (
            import_module("jaxlib._hlo").HloPrintOptions(),
            compiled.runtime_executable().hlo_modules()[0],
        )
        printing.print_large_constants = True
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps((optimised.to_string(printing), values, references)))
    return Expected(*pickle.loads(file.read_bytes()))


def text(module: Any, form: str) -> str:
    if form == "generic":
        return str(module.compiler_ir().operation.get_asm(print_generic_op_form=True, enable_debug_info=True))
    return str(module.as_text(form))


def error(found: Any, value: Any, reference: Any, check: str) -> float:
    """As a share of what is allowed."""
    found = found.view(value.dtype) if found.dtype.kind == "V" else found
    if (found.dtype, found.shape) != (value.dtype, value.shape):
        return math.inf
    if value.dtype.name not in TOLERANCE:
        return 0 if np.array_equal(found, value) else math.inf
    found, reference = found.astype(np.float64), reference.astype(np.float64)
    finite = np.isfinite(reference) & (check != "exact")
    signs = np.signbit(found) == np.signbit(reference)
    if not np.all(finite | (found == reference) & signs | np.isnan(found) & np.isnan(reference)):
        return math.inf
    if not finite.any():
        return 0
    found, reference = found[finite], reference[finite]
    scale = np.maximum(np.abs(reference), max(np.sqrt(np.mean(reference**2)), 1e-300))
    allowed = TOLERANCE[value.dtype.name] * (LOOSE_FACTOR if check == "loose" else 1) * EPSILON[value.dtype.name]
    return float(np.nan_to_num(np.abs(found - reference) / scale / allowed, nan=math.inf).max())


def check_values(binary: Path, case: Case, forms: list[str], executors: list[str], folder: Path) -> list[str]:
    module = lowered(case)
    wanted, faults, worst, kernels = expected(case, module), [], 0.0, 0
    for number, array in enumerate(arrays(case.inputs)):
        np.save(folder / f"in{number}.npy", array)
    outputs = [folder / f"out{number}.npy" for number in range(len(wanted.values))]
    words = [f"in:in{number}.npy" for number in range(len(arrays(case.inputs)))] + [f"out:{out}" for out in outputs]
    for form in forms:
        file = folder / f"{case.name}.{form}.{FORMS[form]}"
        file.write_text(wanted.optimised if form == "optimised" else text(module, form))
        for executor in executors:
            on = ["--wave-size", "32"] if executor == "interp32" else ["--on", executor, "--check"]
            outcome = run(binary, file, on + words, folder)
            if outcome.status != 0:
                faults.append(f"{form} on {executor}: {outcome.message}")
                continue
            for out, value, reference in zip(outputs, wanted.values, wanted.references, strict=True):
                share = error(np.load(out), value, reference, case.check)
                worst = max(worst, share)
                if share > 1:
                    faults.append(f"{form} on {executor}: {out.stem} errs by {share:.3g} times what is allowed")
        if not faults and form != "optimised":
            tool(binary, "--emit", "ir", "-O0", file, "-o", folder / "kernels.ir")
            kernels = max(kernels, (folder / "kernels.ir.json").read_text().count('"kernel"'))
    if case.most_kernels is not None and kernels > case.most_kernels:
        faults.append(f"{kernels} launches, where {case.most_kernels} should do")
    print(f"{case.name:28} {kernels:3} launches, error {worst:.2f} of the bound", *faults[:6], sep="\n    ", flush=True)
    return faults


def seconds_for(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def compare_speed(binary: Path, case: Case, forms: list[str], target: str, folder: Path) -> dict[str, Any]:
    """Each time is the least of three. A warm compile is what one more input adds to a run on one core."""
    copies, theirs = 20, []
    for _ in range(3):
        jax.clear_caches()  # type: ignore[no-untyped-call]
        module, start = lowered(case), time.perf_counter()
        module.compile()
        theirs.append(time.perf_counter() - start)
    warm, whole = [], []
    for form in forms:
        files = [folder / f"{number}.{FORMS[form]}" for number in range(copies + 1)]
        for file in files:
            file.write_text(text(module, form))
        times: dict[int, float] = {}
        for count in (1, copies + 1) * 3:
            shutil.rmtree(folder / "out", ignore_errors=True)
            taken = seconds_for(binary, "--target", target, "-j1", "--out-dir", folder / "out", *files[:count])
            times[count] = min(times.get(count, math.inf), taken)
        warm.append(max(times[copies + 1] - times[1], 1e-6) / copies)
        whole.append(times[1])
    row = {"name": case.name, "jax": min(theirs), "warm": max(warm), "process": max(whole)}
    print(
        f"{case.name:28} JAX {min(theirs) * 1e3:7.1f} ms, wavesmith {max(warm) * 1e3:6.2f} ms: {min(theirs) / max(warm):4.0f} times",
        flush=True,
    )
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda name: Path(name).resolve())
    parser.add_argument("--on", default="interp,gfx900,sm_90", help="executors; interp32 has waves of 32 lanes")
    parser.add_argument("--forms", default="hlo,stablehlo", help=f"of {', '.join(FORMS)}")
    parser.add_argument("--only", default="", help="a pattern for the functions' names")
    parser.add_argument("--sample", type=int, help="take this many functions, evenly spaced")
    parser.add_argument("--keep", type=Path, help="a folder to leave the modules in")
    parser.add_argument("--speed", metavar="TARGET", nargs="?", const="gfx900", help="compare compile times")
    parser.add_argument("--min-ratio", type=float, default=0, help="with --speed, of the geometric means")
    parser.add_argument("--json", type=Path, help="with --speed, a file for each function's times")
    options = parser.parse_args()
    cases = [case for case in CASES if re.search(options.only, case.name)]
    count = min(options.sample or len(cases), len(cases))
    cases, forms = [cases[number * len(cases) // count] for number in range(count)], options.forms.split(",")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        if not options.speed:
            failed = [c.name for c in cases if check_values(options.binary, c, forms, options.on.split(","), folder)]
            print(f"{count - len(failed)} of {count} functions give the values of JAX {jax.__version__}", *failed)
            return int(bool(failed) or not cases)
        rows = [compare_speed(options.binary, case, forms, options.speed, folder) for case in cases]
    theirs, warm, whole = (geometric_mean(row[key] for row in rows) for key in ("jax", "warm", "process"))
    print(f"JAX {jax.__version__} for the CPU: {theirs * 1e3:.1f} ms, as the geometric mean of {count} functions")
    print(f"wavesmith for {options.speed}, warm: {warm * 1e3:.2f} ms, {theirs / warm:.0f} times faster")
    print(f"wavesmith as a process of its own: {whole * 1e3:.2f} ms, {theirs / whole:.0f} times faster")
    if options.json:
        options.json.write_text(json.dumps(rows))
    return int(theirs / warm < options.min_ratio)


if __name__ == "__main__":
    sys.exit(main())
