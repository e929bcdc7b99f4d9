#!/usr/bin/env python3
"""Check assembly text and code objects against LLVM's tools.

1. From our text, llvm-mc and ld.lld must make our code object: the same code, descriptors, variables, metadata,
   symbols and segments, at the same addresses.
2. Our code object must agree with that of llc and ld.lld in all that does not depend on the code chosen.

For each target, the default code object version runs on the whole corpus. The other versions each run on a different
eighth of it, with another XNACK setting or wave size where there is one. All run on made-up modules with far branches, variables and awkward names.

3. clang-offload-bundler must unpack a bundle for all the targets into our code objects.
"""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare import retarget

TRIPLE = "amdgcn-amd-amdhsa"
HEAD = f'target triple = "{TRIPLE}"\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n'
FLAGS = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}\n'
PT_LOAD, PF_W = 1, 2

# The bits of each word of a descriptor that follow from the code: sizes, the entry, register counts and inputs.
CHOSEN_BITS = {0: ~0, 1: ~0, 2: ~0, 4: ~0, 5: ~0, 11: 0xFFF, 12: 0x3FF, 13: 0x1BBF, 14: 0x3F}
SHARED_KERNEL_KEYS = [
    ".name",
    ".symbol",
    ".max_flat_workgroup_size",
    ".reqd_workgroup_size",
    ".uniform_work_group_size",
    ".uses_dynamic_stack",
    ".wavefront_size",
    ".workgroup_processor_mode",
]
SHARED_ARGUMENT_KEYS = [".offset", ".size", ".value_kind", ".address_space", ".pointee_align"]

READS_HIDDEN_ARGUMENTS = f"""{HEAD}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}}
{FLAGS}"""

NAMES_AND_VARIABLES = f"""{HEAD}
@table = protected addrspace(4) constant [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5], align 128
@".odd\\0Aname" = internal addrspace(4) constant [3 x i32] [i32 6, i32 7, i32 0]
@counts = protected addrspace(1) global [9 x i32] zeroinitializer
define protected amdgpu_kernel void @"gr\\C3\\B6\\C3\\9Fe; s_trap 2"(ptr addrspace(1) %"a\\22\\0A: b", i32 %true) {{
  %first = getelementptr i32, ptr addrspace(4) @table, i32 %true
  %second = getelementptr i32, ptr addrspace(4) @".odd\\0Aname", i32 %true
  %x = load i32, ptr addrspace(4) %first
  %y = load i32, ptr addrspace(4) %second
  %count = getelementptr i32, ptr addrspace(1) @counts, i32 %x
  store i32 %y, ptr addrspace(1) %count
  store i32 %x, ptr addrspace(1) %"a\\22\\0A: b"
  ret void
}}
define protected amdgpu_kernel void @v0(i8 %"12", ptr addrspace(3) align 8 %shared, ptr addrspace(4) %c, <4 x i32> %v) {{
  store <4 x i32> %v, ptr addrspace(3) %shared
  ret void
}}
define protected amdgpu_kernel void @"0"() {{
  ret void
}}
{FLAGS}"""


def far_branches() -> str:
    """A loop of more than 128 KiB, which some work-items skip."""
    steps = 9000
    body = "".join(
        f"  %y{i} = xor i32 %x{i}, {1000 + 7919 * i}\n  %x{i + 1} = add i32 %y{i}, {2000 + 104729 * i}\n"
        for i in range(steps)
    )
    return f"""{HEAD}
define protected amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %rounds) {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %enter = icmp ult i32 %id, 7
  br i1 %enter, label %loop, label %end
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = phi i32 [ %id, %entry ], [ %x{steps}, %loop ]
{body}
  store volatile i32 %x{steps}, ptr addrspace(1) %out
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %end
end:
  ret void
}}
{FLAGS}"""


def unpack(data: Iterator[int]) -> Any:
    """One MessagePack value, of the kinds that metadata uses."""

    def number(size: int) -> int:
        return int.from_bytes(bytes(next(data) for _ in range(size)), "big")

    tag = next(data)
    if tag < 0x80 or 0xCC <= tag <= 0xCF:
        return tag if tag < 0x80 else number(1 << (tag - 0xCC))
    if tag < 0x90 or tag == 0xDE:
        return {unpack(data): unpack(data) for _ in range(tag & 15 if tag < 0x90 else number(2))}
    if tag < 0xA0 or tag == 0xDC:
        return [unpack(data) for _ in range(tag & 15 if tag < 0xA0 else number(2))]
    if tag < 0xC0 or tag in (0xD9, 0xDA):
        return bytes(next(data) for _ in range(tag & 31 if tag < 0xC0 else number(tag - 0xD8))).decode()
    return {0xC2: False, 0xC3: True}[tag]


def string_at(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode()


class CodeObject:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        *start, segments_at, sections_at, flags, _, _, segments, _, sections, names = struct.unpack_from(
            "<16sHHIQQQI6H", data
        )
        self.header = (*start, flags)
        self.segments = list(struct.iter_unpack("<II6Q", data[segments_at:][: 56 * segments]))
        headers = list(struct.iter_unpack("<II4QII2Q", data[sections_at:][: 64 * sections]))
        self.sections: dict[str, tuple[int, bytes]] = {
            string_at(data[headers[names][4] :], name): (address, data[offset : offset + size])
            for name, _, _, address, offset, size, *_ in headers
        }
        self.symbols = self.global_symbols(".dynsym", ".dynstr")
        self.metadata = unpack(iter(self.sections[".note"][1][20:]))

    def global_symbols(self, table: str, names: str) -> dict[str, tuple[int, int, int, int]]:
        return {
            string_at(self.sections[names][1], name): (info, visibility, address, size)
            for name, info, visibility, _, address, size in struct.iter_unpack("<IBBHQQ", self.sections[table][1])
            if info >> 4
        }

    def descriptor(self, symbol: str) -> tuple[int, ...]:
        start, constants = self.sections[".rodata"]
        return struct.unpack_from("<16I", constants, self.symbols[symbol][2] - start)


Comparison = tuple[str, object, object]


def compare_with_assembled(ours: CodeObject, theirs: CodeObject) -> Iterator[Comparison]:
    yield "header", ours.header, theirs.header
    yield "segments", ours.segments, theirs.segments
    yield "dynamic symbols", ours.symbols, theirs.symbols
    yield "symbols", ours.global_symbols(".symtab", ".strtab"), theirs.global_symbols(".symtab", ".strtab")
    yield "metadata", ours.metadata, theirs.metadata
    for name in (".note", ".text", ".rodata", ".data"):
        yield name, ours.sections.get(name), theirs.sections.get(name)
    for kernel in ours.metadata["amdhsa.kernels"]:
        words = theirs.descriptor(kernel[".symbol"])
        implied = implied_words(kernel, ours.metadata["amdhsa.target"])
        yield "sizes and registers in metadata and descriptor", implied, (*words[:3], words[12] & 0x3FF)


def split_arguments(kernel: Any) -> tuple[list[Any], dict[str, tuple[int, int]]]:
    """The explicit arguments, and each hidden one's size and offset from where hidden ones start."""
    arguments = kernel.get(".args", [])
    explicit = [argument for argument in arguments if not argument[".value_kind"].startswith("hidden")]
    start = -(-max((argument[".offset"] + argument[".size"] for argument in explicit), default=0) // 8) * 8
    hidden = {each[".value_kind"]: (each[".offset"] - start, each[".size"]) for each in arguments[len(explicit) :]}
    return [[argument.get(key) for key in SHARED_ARGUMENT_KEYS] for argument in explicit], hidden


def compare_with_compiled(ours: CodeObject, theirs: CodeObject, reference: Any) -> Iterator[Comparison]:
    """`reference` is LLVM's metadata for a kernel with one pointer and every hidden argument."""
    yield "header", ours.header, theirs.header
    # Whether a writable variable survives is up to the optimiser.
    layouts = [[each[:2] for each in file.segments if each[0] != PT_LOAD or ~each[1] & PF_W] for file in (ours, theirs)]
    yield "segments", layouts[0], layouts[1]
    for key in ("amdhsa.version", "amdhsa.target"):
        yield key, ours.metadata[key], theirs.metadata[key]
    for mine, other in zip(ours.metadata["amdhsa.kernels"], theirs.metadata["amdhsa.kernels"], strict=True):
        for key in SHARED_KERNEL_KEYS:
            yield key, mine.get(key), other.get(key)
        for name in (mine[".name"], mine[".symbol"]):
            yield f"the kind of {name}", ours.symbols[name][:2], theirs.symbols[name][:2]
        yield from compare_arguments(mine, other, reference)
        words = [file.descriptor(mine[".symbol"]) for file in (ours, theirs)]
        fixed = [[word & ~CHOSEN_BITS.get(index, 0) for index, word in enumerate(each)] for each in words]
        yield "descriptor", fixed[0], fixed[1]


def compare_arguments(mine: Any, other: Any, reference: Any) -> Iterator[Comparison]:
    (explicit, hidden), (other_explicit, other_hidden) = split_arguments(mine), split_arguments(other)
    yield "explicit arguments", explicit, other_explicit
    yield "hidden arguments", hidden, {kind: split_arguments(reference)[1].get(kind) for kind in hidden}
    if bool(hidden) == bool(other_hidden):
        for key in (".kernarg_segment_size", ".kernarg_segment_align"):
            yield key, mine[key], other[key]


def implied_words(kernel: Any, target: str) -> tuple[int, ...]:
    sizes = (kernel[f".{key}_size"] for key in ("group_segment_fixed", "private_segment_fixed", "kernarg_segment"))
    granule = 8 if kernel[".wavefront_size"] == 32 or re.search("gfx90a|gfx942", target) else 4
    sgprs = 0 if "gfx1" in target else kernel[".sgpr_count"]
    return (*sizes, max(kernel[".vgpr_count"] - 1, 0) // granule | max(sgprs - 1, 0) // 8 << 6)


def run(*command: object, text: bytes = b"") -> bytes:
    return subprocess.run([str(word) for word in command], input=text, capture_output=True, check=True).stdout


@dataclass
class Setting:
    binary: Path
    folder: Path
    version: int
    target: str
    wave_size: int

    def llvm_flags(self) -> list[str]:
        processor, *features = self.target.split(":")
        features.append(f"wavefrontsize{self.wave_size}+")
        return [f"-mcpu={processor}", *(f"-mattr={feature[-1]}{feature[:-1]}" for feature in features)]

    def link(self, name: str, relocatable: bytes) -> CodeObject:
        (self.folder / f"{name}.o").write_bytes(relocatable)
        run("ld.lld-22", "--threads=1", "-shared", self.folder / f"{name}.o", "-o", self.folder / f"{name}.so")
        return CodeObject(self.folder / f"{name}.so")

    def with_version(self, source: str) -> str:
        """LLVM takes the version from the module, where we take it from the command line."""
        pattern = r'("amdhsa_code_object_version", i32|@__oclc_ABI_version = .* i32) \d+'
        return re.sub(pattern, rf"\1 {self.version}00", source)

    def compile_with_llvm(self, name: str, source: str) -> CodeObject:
        optimized = run("opt-22", "-O1", *self.llvm_flags(), text=self.with_version(source).encode())
        return self.link(f"{name}-llc", run("llc-22", "-O1", "-filetype=obj", *self.llvm_flags(), text=optimized))

    def check(self, name: str, source: str, reference: Any) -> list[str]:
        path, output = self.folder / f"{name}.ll", self.folder / f"{name}.hsaco"
        source = retarget(source, self.target.split(":")[0], self.wave_size)
        path.write_text(source, encoding="utf-8")
        command = [self.binary, "--target", self.target, "--code-object-version", self.version, path]
        command += ["--wave-size", self.wave_size]
        try:
            run(*command, "-o", output)
            text = run(*command, "-S", "-o", "-")
            relocatable = run("llvm-mc-22", f"-triple={TRIPLE}", "-filetype=obj", *self.llvm_flags(), text=text)
            ours = CodeObject(output)
            found = [("llvm-mc", *each) for each in compare_with_assembled(ours, self.link(name, relocatable))]
            if name == "far":
                found.append(("the test", "far jumps both ways", text.count(b"s_setpc_b64") >= 2, True))
            else:
                compiled = self.compile_with_llvm(name, source)
                found += [("llc", *each) for each in compare_with_compiled(ours, compiled, reference)]
        except subprocess.CalledProcessError as error:
            return [f"{Path(error.cmd[0]).name} failed: {error.stderr.decode(errors='replace')[:300]}"]
        return [f"{what}: ours {a!r:.300}, {peer} {b!r:.300}" for peer, what, a, b in found if a != b]

    def check_all(self, sources: dict[str, str]) -> int:
        reference = self.compile_with_llvm("reference", READS_HIDDEN_ARGUMENTS)
        kernel = reference.metadata["amdhsa.kernels"][0]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(lambda name: self.check(name, sources[name], kernel), sources))
        for name, failures in zip(sources, results, strict=True):
            for failure in failures:
                print(f"{name}: {failure}")
        failed = sum(map(bool, results))
        print(
            f"version {self.version}, {self.target}, wave{self.wave_size}: {len(sources) - failed} modules agree, {failed} do not"
        )
        return failed


def settings(target: str) -> list[tuple[int, str, int]]:
    """Each is a code object version, a target id and a wave size."""
    is_rdna, has_xnack = target.startswith("gfx1"), target.startswith(("gfx9", "gfx101"))
    off, on = (f"{target}:xnack{sign}" if has_xnack else target for sign in "-+")
    return [(5, target, 32 if is_rdna else 64), (4, off, 32 if is_rdna else 64), (6, on, 64)]


def bundle_unpacks(binary: Path, folder: Path, targets: list[str]) -> bool:
    source, bundle = folder / "bundled.ll", folder / "bundled.hipfb"
    source.write_text(NAMES_AND_VARIABLES, encoding="utf-8")
    run(binary, *(f"--{target}" for target in targets), "--emit", "bundle", source, "-o", bundle)
    same = 0
    for target in targets:
        output = folder / f"{target}.unbundled"
        entry = f"--targets=hipv4-{TRIPLE}--{target}"
        run("clang-offload-bundler-22", "--unbundle", "--type=o", entry, f"--input={bundle}", f"--output={output}")
        same += output.read_bytes() == run(binary, f"--{target}", source, "-o", "-")
    print(f"bundle: {same} of {len(targets)} code objects come out as they went in")
    return same == len(targets)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument("corpus", type=Path, help="a folder of .ll files")
    parser.add_argument("--target", default="gfx900", help="processors, separated by commas")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file, from another for each")
    args = parser.parse_args()
    corpus = [(path.stem, path.read_text(encoding="utf-8")) for path in sorted(args.corpus.glob("*.ll"))]
    if not corpus:
        sys.exit(f"no .ll files in {args.corpus}")
    binary, targets, failed = args.wavesmith.resolve(), args.target.split(","), 0
    with tempfile.TemporaryDirectory() as folder:
        for number, target in enumerate(targets):
            sample = corpus[number % args.every :: args.every]
            made_up = {"far": far_branches(), "names": NAMES_AND_VARIABLES}
            for setting, sources in zip(settings(target), (sample, sample[::8], sample[4::8]), strict=True):
                failed += Setting(binary, Path(folder), *setting).check_all(made_up | dict(sources))
        failed += not bundle_unpacks(binary, Path(folder), targets)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
