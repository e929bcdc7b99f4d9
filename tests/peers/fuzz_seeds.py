"""The inputs that the fuzzers start from: the repository's own programs, and what the peers make of them."""

import functools
import random
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import piglit_programs
from launching import FAMILIES
from piglit_forms import PeerFailure, translate

ROOT = Path(__file__).resolve().parents[2]
LARGEST = 16_000
PIGLIT_SAMPLE = 80
# The tests hold pieces of programs, which use these names.
LLVM_KERNEL = """target triple = "{triple}"
define {convention} void @k(ptr addrspace(1) %p, i32 %id, i32 %a, i32 %b, i32 %c) {{
{piece}
ret void
}}
"""
PTX_KERNEL = """.version 7.8
.target sm_90
.address_size 64
.visible .entry k(.param .u64 buffer) {{
.reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<4>, %lane; .reg .b64 %d<4>, %out;
ld.param.u64 %out, [buffer]; mov.u32 %lane, %tid.x;
{piece};
}}
"""
Seeds = Iterator[bytes]


def output(*command: str | Path, stdin: bytes = b"") -> bytes:
    """Empty if the tool refuses its input, as it does many of the tests' pieces."""
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else b""


def tracked(*patterns: str) -> Seeds:
    for name in output("git", "-C", ROOT, "ls-files", *patterns).decode().splitlines():
        yield (ROOT / name).read_bytes()


def literals(*patterns: str) -> Iterator[str]:
    """The strings in Rust files."""
    for source in tracked(*patterns):
        for raw, plain in re.findall(r'''r#"(.*?)"#|'\\?"'|"((?:[^"\\]|\\.)*)"''', source.decode(), re.DOTALL):
            text = raw or plain.replace("\\n", "\n").replace('\\"', '"')
            yield text.replace("{{", "{").replace("}}", "}") if "{{" in text else text


def from_tests(pattern: str) -> Iterator[str]:
    return (text for text in literals("*tests/*.rs") if re.search(pattern, text))


def from_piglit(form: str, count: int = PIGLIT_SAMPLE) -> Seeds:
    for program in random.Random(0).sample(list(piglit_programs.installed()), count):
        with suppress(PeerFailure):
            yield translate(program, form, "gfx900").read_bytes()


def from_clang() -> Seeds:
    cuda = ["--cuda-device-only", "-nocudainc", "-nocudalib", "kernel.cu"]
    languages = [["-x", "cuda", "--cuda-gpu-arch=sm_70", "--cuda-feature=+ptx70", *cuda], ["-x", "hip", *cuda]]
    languages += [[f"--target={triple}", "-nogpulib", "kernel.cl"] for triple in ("amdgcn-amd-amdhsa", "spir64")]
    for *options, name in languages:
        for level in ["-O2"], ["-O1", "-g"]:
            source = ROOT / "tests/peers/producers" / name
            yield output("clang-22", *options, *level, "-w", "-S", "-emit-llvm", "-o", "-", source)


@functools.cache
def llvm_programs() -> list[bytes]:
    """Whole ones, without the long attributes that mean nothing to the reader."""
    programs = [*tracked("*.ll"), *from_clang(), *from_piglit("ll"), *from_piglit("ll-O2")]
    noise = rb' "(target-features|no-trapping-math|stack-protector-buffer-size)"="[^"]*"| "amdgpu-no-[^"]*"|\n;.*'
    return [re.sub(noise, b"", program) for program in programs]


def llvm_text(_: Path) -> Seeds:
    yield from llvm_programs()
    yield from (text.encode() for text in from_tests(r"define .*\{"))
    for piece in literals("import/tests/llvm/*.rs"):
        if re.match(r"\s*(%[\w.]+ = |store |call |br |switch |fence )", piece):
            is_nvidia = "nvvm" in piece or " asm " in piece
            triple = "nvptx64-nvidia-cuda" if is_nvidia else "amdgcn-amd-amdhsa"
            convention = "ptx_kernel" if is_nvidia else "amdgpu_kernel"
            yield LLVM_KERNEL.format(triple=triple, convention=convention, piece=piece).encode()


def bitcode(wavesmith: Path) -> Seeds:
    yield from tracked("*.bc")
    yield from (output("llvm-as-22", stdin=text) for text in llvm_text(wavesmith) if len(text) < 4 * LARGEST)


def own_programs() -> Seeds:
    for text in tracked("*.ir"):
        yield from re.split(rb"\n(?=// # )", text)
    yield from (text.encode() for text in from_tests(r"(kernel|function) @.*\{"))


def own_ir(wavesmith: Path) -> Seeds:
    yield from own_programs()
    yield from (output(wavesmith, "--emit=ir", "-O0", "-xll", "-o-", "-", stdin=text) for text in llvm_programs())


def compiled(wavesmith: Path, targets: list[str]) -> Seeds:
    for number, text in enumerate(own_ir(wavesmith)):
        yield output(wavesmith, "--target", targets[number % len(targets)], "-xir", "-o-", "-", stdin=text)


def ptx(wavesmith: Path) -> Seeds:
    yield from compiled(wavesmith, ["sm_50", "sm_90"])
    for text in llvm_programs():
        yield output("llc-22", "-O0", "-mcpu=sm_70", stdin=text) if b'triple = "nvptx64' in text else b""
    for piece in literals("exec/tests/ptx/*.rs"):
        yield PTX_KERNEL.format(piece=piece.rstrip(";").replace("; ", ";\n")).encode() if "%" in piece else b""
    items = ".const .u32 c[2] = {1, 2};\n.global .u64 g = generic(c)+4;\n.extern .shared .b8 s[];\n"
    items += ".func (.param .b32 r) f(.param .b32 a) {\n.local .b8 l[8];\nst.param.b32 [r], 1;\nret;\n}\n.visible"
    call = "{\n.param .b32 x;\n.param .b32 y;\ncall (y), f, (x);\n}\nld.u64 %d0, [g];\nst.shared.u8 [s], 1"
    yield PTX_KERNEL.format(piece=call).replace(".visible", items).encode()


def code_objects(wavesmith: Path) -> Seeds:
    yield from compiled(wavesmith, FAMILIES)
    yield from from_piglit("llvm")


def spirv(_: Path) -> Seeds:
    from glsl import FORMS, translate
    from glsl_cases import programs
    from glsl_expressions import expressions

    yield from from_piglit("spv", 3 * PIGLIT_SAMPLE)
    with tempfile.TemporaryDirectory() as folder:
        for case in *programs(), *expressions():
            yield from (translate(case, form, Path(folder)).read_bytes() for form in FORMS[:3])


def from_jax(form: str) -> Seeds:
    from jax_functions import CASES
    from tensors import lowered, text

    return (text(lowered(case), form).encode() for case in CASES)


def hlo(_: Path) -> Seeds:
    yield from from_jax("hlo")
    yield from (text.encode() for text in from_tests("ENTRY"))


def mlir(_: Path) -> Seeds:
    yield from from_jax("stablehlo")
    yield from list(from_jax("generic"))[::4]
    for text in *tracked("*.mlir"), *(text.encode() for text in from_tests(r"(func|gpu)\.func")):
        yield from (text, output("mlir-opt-22", "--mlir-print-op-generic", stdin=text))


# By each format's extension: its seeds, and the files in which its reader's words stand.
FORMATS: dict[str, tuple[Callable[[Path], Seeds], list[str]]] = {
    "ir": (own_ir, ["ir/src/*.rs"]),
    "ll": (llvm_text, ["import/src/llvm/*.rs", "import/src/lower/*.rs"]),
    "bc": (bitcode, []),
    "spv": (spirv, []),
    "hlo": (hlo, ["import/src/hlo/*.rs", "import/src/xla*", "import/src/literal.rs", "tensor/src/*.rs"]),
    "mlir": (mlir, ["import/src/mlir/*.rs", "import/src/xla*", "import/src/literal.rs", "tensor/src/*.rs"]),
    "ptx": (ptx, ["exec/src/ptx/*.rs"]),
    "hsaco": (code_objects, []),
}


def seeds(extension: str, wavesmith: Path) -> set[bytes]:
    return {seed for seed in FORMATS[extension][0](wavesmith) if 0 < len(seed) <= LARGEST}


def words(extension: str) -> list[str]:
    """In the order of the source."""
    files = FORMATS[extension][1]
    found = literals(*files) if files else ()
    return [text.strip(".") for text in found if re.fullmatch(r"\.?[a-zA-Z_][\w.:-]*", text)]
