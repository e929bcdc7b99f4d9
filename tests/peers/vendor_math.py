#!/usr/bin/env python3
"""Check where math comes from, against the real ROCm 6.4.3, ROCm 2.7.0, Debian's ROCm and libdevice.

1. One kernel calls fabs, ceil, cos, exp, tanh and atan2 in f32 and f64, by either vendor's names. It must agree with
   `long double` under `--math builtin`, under `--math vendor` with each library, and under `--math extern`, linked by
   `ld.lld` or `nvlink` with the vendor's library as LLVM compiles it.
2. A made-up library shows what the `oclc_*` controls and `__nvvm_reflect` answer.
3. Public functions, compiled under `--math extern`, are called by LLVM's kernels.
4. Each function of the vendors' libraries that is a built-in stub must give the built-in values, in the same ways.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from corpus import CACHE, LIBDEVICE, cuda, device_libraries, old_device_libraries
from launching import run, tool
from made_up import Array

COUNT = 64
BATCH = 12
DEBIAN = Path("/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")
AMD_OBJECT = ["-mtriple=amdgcn-amd-amdhsa", "--amdhsa-code-object-version=5", "-filetype=obj"]
TYPES = {"half": "f16", "float": "f32", "double": "f64", "i8": "i8", "i16": "i16", "i32": "i32", "i64": "i64"}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.0, np.inf, -np.inf, np.nan, 1e-40, 1e-310, 6e4, 3e38, 1e300]
# These have no bound, and are tried only on numbers near one.
ROUGH = r".*_(native|fast)_.*"
# The vendors and their releases disagree on these at zeros, infinities or NaN, or promise nothing there.
ORDINARY_ONLY = r".*_(ilogb|remquo|frexp|lgamma_r|scalb|r?len\d|r?norm\dd|powi|llround|pred|succ|fract|[jy]1).*"


def dtype(ty: str) -> np.dtype[np.generic]:
    return np.dtype(f"{ty[0]}{int(ty[1:]) // 8}")


@dataclass(frozen=True)
class Function:
    name: str
    operands: tuple[str, ...]
    results: tuple[str, ...]
    # For each pointer, the values that it gets.
    stored: tuple[tuple[str, ...], ...] = ()

    def outputs(self) -> list[str]:
        return [*self.results, *(ty for values in self.stored for ty in values)]


def kernel(functions: list[Function]) -> str:
    """Each operand and each output has a row of 64-bit cells, with a cell for each work-item."""
    declarations, lines, row_in, row_out = [], [], 0, 0
    for n, function in enumerate(functions):
        parameters = [*function.operands, *["ptr.private"] * len(function.stored)]
        results = f" -> {', '.join(function.results)}" if function.results else ""
        declarations.append(f"declare @{function.name}({', '.join(parameters)}){results}")
        arguments = [f"%a{n}.{k}" for k in range(len(parameters))]
        for argument, ty in zip(arguments, function.operands, strict=False):
            lines.append(f"{argument} = load {ty} %in, offset {8 * COUNT * row_in}")
            row_in += 1
        pointers = arguments[len(function.operands) :]
        lines += [f"{pointer} = private i64" for pointer in pointers]
        outputs = [f"%r{n}.{k}" for k in range(len(function.results))]
        lines.append(f"{', '.join(outputs)}{' = ' * bool(outputs)}call @{function.name}({', '.join(arguments)})")
        for pointer, values in zip(pointers, function.stored, strict=True):
            loaded = [f"{pointer}.{k}" for k in range(len(values))]
            lines.append(f"{', '.join(loaded)} = load {values[0]} {pointer}")
            outputs += loaded
        for output in outputs:
            lines.append(f"store %out, {output}, offset {8 * COUNT * row_out}")
            row_out += 1
    start = ["%id = local_id.x", "%wide = zext i64 %id", "%offset = shl %wide, 3"]
    start += ["%in = ptradd %inputs, %offset", "%out = ptradd %outputs, %offset"]
    header = "kernel @k(%inputs: ptr.global, %outputs: ptr.global) {"
    return "\n".join([*declarations, header, *start, *lines, "return", "}"])


@dataclass(frozen=True)
class Way:
    """A source of math. `library` is a folder of ROCm's bitcode, or libdevice."""

    target: str
    math: str
    label: str = ""
    library: Path | None = None

    def __str__(self) -> str:
        return f"{self.target}, {self.math} {self.label}".strip()

    def is_amd(self) -> bool:
        return self.target.startswith("gfx")

    def has(self, name: str) -> bool:
        # In ROCm 5.2, a selection is the wrong way round, so that this is NaN for every finite number.
        if self.library == DEBIAN and re.fullmatch(r"__ocml_sin_2?f16", name):
            return False
        is_own = name.startswith("__ocml") if self.is_amd() else name.startswith("__nv")
        return self.library is None or not is_own or name.replace("_2f", "_f").encode() in contents(self.library)


@cache
def contents(library: Path) -> bytes:
    """Bytes that hold the name of each function. libdevice is too old for a string table."""
    return next(library.glob("ocml*.bc")).read_bytes() if library.is_dir() else tool("llvm-nm-22", library)


def compiled_ocml(target: str) -> Path:
    """All of ocml, as LLVM compiles it."""
    path, folder = CACHE / "vendor-math" / f"ocml-{target}.o", device_libraries()
    if not path.exists():
        wave = "off" if re.fullmatch(r"gfx\d{4}", target) else "on"
        controls = ["unsafe_math_off", "finite_only_off", "daz_opt_off", "correctly_rounded_sqrt_on"]
        controls += [f"wavefrontsize64_{wave}", f"isa_version_{target[3:]}", "abi_version_500"]
        text = tool("llvm-dis-22", folder / "ocml.bc", "-o", "-").replace(b"define linkonce_odr", b"define")
        constants = b"".join(tool("llvm-dis-22", folder / f"oclc_{name}.bc", "-o", "-") for name in controls)
        text = re.sub(rb"(?m)^@__oclc_.*", b"", text) + b"\n".join(re.findall(rb"(?m)^@__oclc_.*", constants))
        optimised = tool("opt-22", "-O2", f"-mcpu={target}", stdin=text)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(tool("llc-22", f"-mcpu={target}", *AMD_OBJECT, stdin=optimised))
    return path


def compiled_libdevice(names: list[str], target: str) -> str:
    keep = f"-internalize-public-api-list={','.join(names)}"
    part = tool("opt-22", "-passes=internalize,globaldce", keep, cuda() / LIBDEVICE)
    options = ["-mtriple=nvptx64-nvidia-cuda", f"-mcpu={target}"]
    return tool("llc-22", *options, "-fp-contract=off", stdin=tool("opt-22", "-O2", *options, stdin=part)).decode()


class Checker:
    def __init__(self, binary: Path, work: Path) -> None:
        self.binary, self.work = binary, work

    def compile(self, source: str, output: str, way: Way, *options: str) -> Path:
        tool(self.binary, f"--{way.target}", "--check", *options, self.work / source, "-o", self.work / output)
        return self.work / output

    def link_for_amd(self, *objects: Path) -> str:
        tool("ld.lld-22", "--threads=1", "-shared", *objects, "-o", self.work / "k.hsaco")
        return "k.hsaco"

    def link_for_nvidia(self, way: Way, *modules: str) -> str:
        """nvlink must accept the modules. The emulator runs their text, joined."""
        cubins = [self.work / f"{n}.cubin" for n in range(len(modules))]
        for module, cubin in zip(modules, cubins, strict=True):
            cubin.with_suffix(".ptx").write_text(module)
            tool(cuda() / "bin/ptxas", "-O0", "-c", f"-arch={way.target}", cubin.with_suffix(".ptx"), "-o", cubin)
        tool(cuda() / "bin/nvlink", f"-arch={way.target}", *cubins, "-o", self.work / "k.cubin")
        rest = (module.partition(".address_size 64")[2] for module in modules[1:])
        (self.work / "k.ptx").write_text("".join([modules[0], *rest]))
        return "k.ptx"

    def link(self, way: Way, source: str, *callers: bytes) -> str:
        ours = self.compile(source, "ours.o", way, "--math", "extern")
        if way.is_amd():
            text = self.compile(source, "ours.s", way, "--math", "extern", "-S")
            theirs = [self.work / f"{n}.o" for n in range(len(callers))]
            for caller, path in zip(callers, theirs, strict=True):
                path.write_bytes(caller)
            assembled = text.with_name("assembled.o")
            tool(
                "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={way.target}", "-filetype=obj", text, "-o", assembled
            )
            codes = []
            for own in (assembled, ours):
                linked = self.link_for_amd(compiled_ocml(way.target), own, *theirs)
                codes.append(tool("llvm-objcopy-22", "-O", "binary", "-j", ".text", self.work / linked, "-"))
            if codes[0] != codes[1]:
                raise RuntimeError("the assembly text links to other code than the object")
            return linked
        names = re.findall(r"(?m)^\.extern \.func.* (__nv_\w+)\(", ours.read_text())
        library = [compiled_libdevice(names, way.target)] if names else []
        return self.link_for_nvidia(way, *(caller.decode() for caller in callers), *library, ours.read_text())

    def launch(self, file: str, options: list[str], rows: int) -> Array:
        buffers = ["in:in.npy", f"out:out.npy:u64:{rows * COUNT}"]
        outcome = run(self.binary, self.work / file, [*options, "--grid=1", f"--block={COUNT}", *buffers], self.work)
        if outcome.status:
            raise RuntimeError(outcome.message)
        return np.asarray(np.load(self.work / "out.npy").reshape(rows, COUNT))

    def evaluate(self, functions: list[Function], inputs: list[Array], way: Way) -> list[Array]:
        """A row of values for each output."""
        (self.work / "k.ir").write_text(kernel(functions))
        np.save(self.work / "in.npy", np.array([row.view(f"u{row.itemsize}") for row in inputs], np.uint64))
        types, options = [ty for function in functions for ty in function.outputs()], [f"--on={way.target}"]
        if way.math == "extern":
            rows = self.launch(self.link(way, "k.ir"), options, len(types))
        else:
            options += ["--check", f"--math={way.math}", *library_options(way)]
            rows = self.launch("k.ir", options + ["--doubts=doubts.npy"] * (way.target == "interp"), len(types))
        return [row.astype(f"u{int(ty[1:]) // 8}").view(dtype(ty)) for row, ty in zip(rows, types, strict=True)]

    def is_built_in(self, function: Function) -> bool:
        (self.work / "k.ir").write_text(kernel([function]))
        command: list[str | Path] = [self.binary, "--emit=ir", "-o-", self.work / "k.ir"]
        message = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        return not re.search("is not defined in this module|has no built-in version", message)


def library_options(way: Way) -> list[str]:
    if way.library is None:
        # No SDK may be needed, so these name none.
        return ["--rocm-path=/nonexistent", "--cuda-path=/nonexistent"]
    return [f"--rocm-device-lib-path={way.library}" if way.is_amd() else f"--cuda-path={way.library.parents[2]}"]


def ulps(got: Array, expected: Array) -> Array:
    with np.errstate(all="ignore"):
        largest = np.finfo(got.dtype).max / 2
        unit = np.spacing(np.minimum(np.abs(expected), largest).astype(got.dtype)).astype(np.longdouble)
        error = np.abs(got.astype(np.longdouble) - expected) / unit
        is_same = (got == expected.astype(got.dtype)) | np.isnan(got) & np.isnan(expected)
    return np.asarray(np.where(is_same & ~np.isfinite(got), 0, np.nan_to_num(error, nan=np.inf)))


def check_six(checker: Checker, way: Way) -> Iterator[str]:
    """Within the 2 ULP of the built-in functions, or else within OpenCL's bounds."""
    bounds = {"fabs": 0, "ceil": 0, "cos": 4, "exp": 3, "tanh": 5, "atan2": 6}
    generator = np.random.default_rng(0)
    spellings: list[Callable[[str, str], str]] = [
        lambda name, ty: f"__ocml_{name}_{ty}",
        lambda name, ty: f"__nv_{name}{'f' * (ty == 'f32')}",
    ]
    for spell in spellings:
        cases = [(name, ty) for name in bounds for ty in ("f32", "f64")]
        functions = [Function(spell(name, ty), (ty,) * (1 + (name == "atan2")), (ty,)) for name, ty in cases]
        scales = {name: 10.0 ** generator.integers(-3, 30 if name == "cos" else 2, COUNT) for name in bounds}
        inputs = [
            [(generator.uniform(-8, 8, COUNT) * scales[name]).astype(dtype(ty)) for _ in function.operands]
            for (name, ty), function in zip(cases, functions, strict=True)
        ]
        results = checker.evaluate(functions, [row for rows in inputs for row in rows], way)
        for (name, _), function, rows, got in zip(cases, functions, inputs, results, strict=True):
            exact = getattr(np, name.replace("atan", "arctan"))(*(row.astype(np.longdouble) for row in rows))
            worst = ulps(got, exact).max()
            if worst > (min(2, bounds[name]) if way.math == "builtin" else bounds[name]):
                yield f"{function.name} errs by {worst:.2f} ULP"


def check_controls(checker: Checker, way: Way) -> Iterator[str]:
    """The made-up library's functions give the controls' values."""
    folder, names = checker.work / "made-up", ["ISA_version", "ABI_version", "wavefrontsize_log2"]
    flags = ["wavefrontsize64", "daz_opt", "finite_only_opt", "unsafe_math_opt", "correctly_rounded_sqrt32"]
    lines = ['target triple = "amdgcn-amd-amdhsa"']
    for name, ty in [(name, "i32") for name in names] + [(name, "i8") for name in flags]:
        lines += [f"@__oclc_{name} = external addrspace(4) constant {ty}", f"define {ty} @ask_{name}() {{"]
        lines += [f"%v = load {ty}, ptr addrspace(4) @__oclc_{name}", f"ret {ty} %v }}"]
    functions = [Function(f"ask_{name}", (), ("i32" if name in names else "i8",)) for name in names + flags]
    file, wave = folder / "amdgcn/bitcode/ocml.bc", 32 if re.fullmatch(r"gfx\d{4}", way.target) else 64
    if way.is_amd():
        version = 1000 * int(way.target[3:-2]) + 100 * int(way.target[-2]) + int(way.target[-1], 16)
        plain = [version, 500, wave.bit_length() - 1, wave == 64, 0, 0, 0, 1]
        changes = {"--code-object-version=4": (1, 400), "--code-object-version=6": (1, 600)}
        changes |= {"--denormals-are-zero": (4, 1), "--finite-math-only": (5, 1), "--unsafe-math": (6, 1)}
        changes["--approximate-sqrt"] = (7, 0)
    else:
        names, file = ["ARCH", "FTZ", "PREC_SQRT"], folder / LIBDEVICE
        lines = ['target triple = "nvptx64-nvidia-cuda"', "declare i32 @__nvvm_reflect(ptr)"]
        for name in names:
            lines += [f'@{name} = private constant [{len(name) + 8} x i8] c"__CUDA_{name}\\00"']
            lines += [f"define i32 @ask_{name}() {{ %v = call i32 @__nvvm_reflect(ptr @{name}) ret i32 %v }}"]
        functions = [Function(f"ask_{name}", (), ("i32",)) for name in names]
        plain, changes = (
            [10 * int(way.target[3:]), 0, 1],
            {"--denormals-are-zero": (1, 1), "--approximate-sqrt": (2, 0)},
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    tool("llvm-as-22", "-o", file, stdin="\n".join(lines).encode())
    (checker.work / "k.ir").write_text(kernel(functions))
    np.save(checker.work / "in.npy", np.zeros(1))
    for option, (place, value) in {"-O2": (0, plain[0]), **changes}.items():
        options = [f"--on={way.target}", "--math=vendor", f"--rocm-path={folder}", f"--cuda-path={folder}", option]
        got, expected = checker.launch("k.ir", options, len(plain))[:, 0].tolist(), plain.copy()
        expected[place] = value
        if got != expected:
            yield f"with {option}, the controls are {got}, not {expected}"


PUBLIC = """
public function @blend(%a: f32, %n: i32, %b: f64, %rounds: i32, %cell: ptr.global) -> f64 {
    %id = local_id.x
    %size = group_size.x
    %place = add %id, %size
    store %cell, %place
    %table = private f32[80]
    %offset = shl %n, 2
    %at = ptradd %table, %offset
    store %at, %a
    jump loop(0, %b)
loop(%i: i32, %sum: f64):
    %more = icmp ult %i, %rounds
    branch %more, body, done
body:
    %kept = load volatile f32 %at
    %single = tanh %kept
    %wide = fext f64 %single
    %wave = cos %sum
    %new = fadd %wide, %wave
    %next = add %i, 1
    jump loop(%next, %new)
done:
    return %sum
}"""
CALLER = """
declare hidden double @blend(float, i32, double, i32, ptr addrspace(1))
define KERNEL void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
    RESERVE
    %id = call i32 @ID()
    %at = getelementptr double, ptr addrspace(1) %in, i32 %id
    %b = load double, ptr addrspace(1) %at
    %a = fptrunc double %b to float
    %rounds = and i32 %id, 3
    %to = getelementptr double, ptr addrspace(1) %out, i32 %id
    %cell = getelementptr double, ptr addrspace(1) %to, i32 64
    %first = call double @blend(float %a, i32 %id, double %b, i32 %rounds, ptr addrspace(1) %cell)
    %some = icmp ugt i32 %id, 20
    br i1 %some, label %again, label %end
again:
    %second = call double @blend(float %a, i32 %id, double %first, i32 1, ptr addrspace(1) %cell)
    br label %end
end:
    %last = phi double [%first, %0], [%second, %again]
    %sum = fadd double %last, %b
    store double %sum, ptr addrspace(1) %to
    ret void
}"""


def check_public_function(checker: Checker, way: Way) -> Iterator[str]:
    (checker.work / "public.ir").write_text(PUBLIC)
    if way.is_amd():
        words, options = ("amdgpu_kernel", "llvm.amdgcn.workitem.id.x"), AMD_OBJECT
    else:
        words, options = ("ptx_kernel", "llvm.nvvm.read.ptx.sreg.tid.x"), ["-mtriple=nvptx64-nvidia-cuda"]
    source = CALLER.replace("KERNEL", words[0]).replace("ID", words[1])
    # LLVM reserves no registers for a callee that it can't see.
    source = source.replace("RESERVE", 'call void asm sideeffect "", "~{v63},~{s95}"()' * way.is_amd())
    caller, ids = tool("llc-22", *options, f"-mcpu={way.target}", stdin=source.encode()), np.arange(COUNT)
    start = np.linspace(-2, 2, COUNT)
    np.save(checker.work / "in.npy", start)
    sums, places = checker.launch(checker.link(way, "public.ir", caller), [f"--on={way.target}"], 2)
    expected = start
    for step in range(4):
        expected = np.where(step < (ids & 3) + (ids > 20), np.tanh(start) + np.cos(expected), expected)
    if not np.allclose(sums.view(np.float64), expected + start, atol=1e-5) or not (places == ids + COUNT).all():
        yield "the public function gives wrong values"


def library_functions() -> list[Function]:
    """Those with a signature of numbers, pairs and pointers to results."""

    def scalars(text: str) -> tuple[str, ...]:
        found = re.search(r"(?:<(\d) x )?\b(half|float|double|i\d+|ptr|void)\b>?", text)
        return () if not found or found[2] == "void" else (TYPES.get(found[2], found[2]),) * int(found[1] or 1)

    functions = []
    for library in (device_libraries() / "ocml.bc", cuda() / LIBDEVICE):
        text = re.sub(
            r" (range|captures|addrspace|nofpclass|initializes)\(+[^)]*\)+",
            "",
            tool("llvm-dis-22", library, "-o", "-").decode(),
        )
        for result, name, listed in re.findall(r"(?m)^define (.*) @(__(?:ocml|nv)_\w+)\((.*?)\)", text):
            parameters = [ty for parameter in listed.split(",") for ty in scalars(parameter)]
            operands, results = tuple(ty for ty in parameters if ty != "ptr"), scalars(result)
            if operands and not re.search(r"remquo2|_r?normf?$", name):
                pointee = "i32" if re.search("frexp|remquo|lgamma_r", name) else operands[0]
                stored = ((pointee,) * max(1, len(results)),) * parameters.count("ptr")
                functions.append(Function(name, operands, results, stored))
    return functions


def made_up_inputs(function: Function) -> list[Array]:
    generator, rows = np.random.default_rng(0), []
    for ty in function.operands:
        if ty[0] == "i" and function.operands[0][0] == "f":
            rows.append(generator.integers(-3, 9, COUNT).astype(dtype(ty)))
        elif ty[0] == "i":
            bits = np.frombuffer(generator.bytes(COUNT * dtype(ty).itemsize), dtype(ty))
            rows.append(
                bits
                >> generator.integers(0, int(ty[1:]), COUNT).astype(dtype(ty))
                * (np.arange(COUNT) % 2).astype(dtype(ty))
            )
        elif re.fullmatch(ROUGH, function.name):
            rows.append(generator.uniform(0.1, 1.4, COUNT).astype(dtype(ty)))
        else:
            kinds = [generator.uniform(-1, 1, COUNT), generator.uniform(-9, 20, COUNT)]
            kinds += [generator.choice(SPECIAL, COUNT)] * (not re.fullmatch(ORDINARY_ONLY, function.name))
            with np.errstate(over="ignore"):
                rows.append(np.choose(generator.integers(0, len(kinds), COUNT), kinds).astype(dtype(ty)))
    return rows


def wrong_places(function: Function, got: Array, expected: Array, is_approximate: bool) -> Array:
    if got.dtype.kind == "i":
        # C promises three bits of remquo's quotient.
        return np.flatnonzero((got - expected) % 8 if "remquo" in function.name else got != expected)
    if re.fullmatch(ROUGH, function.name):
        return np.flatnonzero(~np.isclose(got, expected, rtol=5e-3, atol=2e-3))
    is_wrong = ulps(got, expected) > (20 if is_approximate else 0)
    if re.search("lgamma|_[jy][01]", function.name):
        # Near their zeros there is only an absolute bound. NVIDIA's for the Bessel functions in f64 is 5e-12.
        floor = 0 if "lgamma" in function.name else 5e-12
        with np.errstate(invalid="ignore"):
            is_wrong &= ~(np.abs(got - expected) < max(64 * np.finfo(got.dtype).eps, floor))
    return np.flatnonzero(is_wrong)


def check_stubs(checker: Checker, way: Way, functions: list[Function]) -> Iterator[str]:
    inputs = [made_up_inputs(function) for function in functions]
    rows = [row for of_function in inputs for row in of_function]
    try:
        expected = checker.evaluate(functions, rows, Way("interp", "builtin"))
        doubts = (np.load(checker.work / "doubts.npy").reshape(len(expected), -1) >= 256).any(axis=1)
        outputs = zip(checker.evaluate(functions, rows, way), expected, doubts, strict=True)
    except RuntimeError as error:
        if len(functions) == 1:
            yield f"{functions[0].name}: {error}"
        else:
            yield from (problem for function in functions for problem in check_stubs(checker, way, [function]))
        return
    for function, operands in zip(functions, inputs, strict=True):
        for _, (got, wanted, is_approximate) in zip(function.outputs(), outputs, strict=False):
            wrong = wrong_places(function, got, wanted, is_approximate)
            if wrong.size:
                call = f"{function.name}({', '.join(str(row[wrong[0]]) for row in operands)})"
                yield f"{call} is {got[wrong[0]]}, not {wanted[wrong[0]]} ({wrong.size} differ)"


def ways(target: str) -> list[Way]:
    if target.startswith("sm_"):
        libraries = {"libdevice": cuda() / LIBDEVICE}
    else:
        libraries = {"ROCm 6.4.3": device_libraries()}
        # The older releases know no later processors.
        if target in ("gfx803", "gfx900", "gfx906"):
            libraries |= {"ROCm 2.7.0": old_device_libraries(), "Debian's ROCm": DEBIAN}
    vendors = [Way(target, "vendor", label, library) for label, library in libraries.items()]
    return [Way(target, "builtin"), *vendors, Way(target, "extern", vendors[0].label, vendors[0].library)]


def report(title: str, problems: Iterator[str]) -> bool:
    try:
        found = list(problems)
    except RuntimeError as error:
        found = [str(error)]
    print(f"{'FAIL' if found else 'ok  '} {title}", *found, sep="\n     ", flush=True)
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--on", default="gfx900,sm_90", help="the targets")
    parser.add_argument("--math", default="builtin,vendor,extern", help="the sources of math")
    parser.add_argument("--only", default="", help="in part 4, take the stubs whose name matches this pattern")
    parser.add_argument("--sample", type=int, metavar="N", help="in part 4, take N of the stubs, always the same")
    args = parser.parse_args()
    chosen = [way for target in args.on.split(",") for way in ways(target) if way.math in args.math]
    with tempfile.TemporaryDirectory() as folder:
        checker, passed = Checker(args.binary.resolve(), Path(folder)), []
        candidates = [function for function in library_functions() if re.search(args.only, function.name)]
        random.Random(0).shuffle(candidates)
        stubs = list(islice(filter(checker.is_built_in, candidates), args.sample))
        for way in chosen:
            passed.append(report(f"{way}: six functions", check_six(checker, way)))
            if way.math == "vendor" and way.library == ways(way.target)[1].library:
                passed.append(report(f"{way.target}: controls", check_controls(checker, way)))
            if way.math == "extern":
                passed.append(report(f"{way}: public function", check_public_function(checker, way)))
            own = [stub for stub in stubs if stub.name.startswith("__ocml") == way.is_amd() and way.has(stub.name)]
            if way.math != "builtin" and own:
                batches = (own[start : start + BATCH] for start in range(0, len(own), BATCH))
                problems = (problem for batch in batches for problem in check_stubs(checker, way, batch))
                passed.append(report(f"{way}: {len(own)} stubs", problems))
    return int(not all(passed) or not passed)


if __name__ == "__main__":
    sys.exit(main())
