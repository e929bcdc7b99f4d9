#!/usr/bin/env python3
"""Check wavesmith's code for missing waits and hazard wait states, with LLVM 22 as the judge.

Each kernel is compiled to assembly. The text is turned back into LLVM's machine IR, and LLVM's wait and hazard passes
run over it. Whatever they would add is reported. Exits with 1 if a file has a finding or could not be checked.

It does not check:
- the waits and cache operations that fences and atomic orderings need;
- the wait before a barrier, except on gfx803 to gfx908;
- registers reached by index (v_movrel), beyond the one that is named;
- the s_nop before the message that frees the VGPRs;
- errata that LLVM avoids elsewhere: in register allocation, instruction choice or branch offsets;
- waits that are needless, s_delay_alu, or whether the code computes the right values.
"""

import argparse
import ctypes as c
import functools
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

SUFFIX = re.compile(r"_(vi|ci|si|gfx\d\w*?|gfxpre11|gfx11plus)$")
PSEUDO, BARRIER, TERMINATOR, BRANCH = 1 << 3, 1 << 8, 1 << 9, 1 << 10  # bits of MCInstrDesc::Flags
# From the name of an encoding to the name of its pseudo opcode.
RENAMES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"^(V_\w+?)(?=\1_)", ""),
    (r"^V_(ADD|SUB|SUBREV)_U32", r"V_\1_CO_U32"),
    (r"^V_(ADDC|SUBB|SUBBREV)_CO_", r"V_\1_"),
    (r"_LEGACY(?=_[FIU]16)", ""),
    (r"_NC_", "_"),
    (r"_(e32|e64|sdwa)$", r"_nosdst_\1"),
    (r"(?<=_LOAD)_B(32|64|96|128|256|512)", lambda m: "_DWORD" + f"X{int(m[1]) // 32}" * (m[1] != "32")),
]

# One hazard of each family that has any in its usual wave size.
HAZARDS = {
    "gfx[89]": "v_readfirstlane_b32 s0, v0\nv_readlane_b32 s1, v0, s0",
    "gfx101": "global_store_dword v0, v1, s[0:1]\ns_mov_b32 s0, 0",
    "gfx110": "v_rcp_f32 v0, v1\nv_mov_b32 v1, v0",
    "gfx12": "v_mov_b32 v0, s0\ns_mov_b32 s0, 0\nv_mov_b32 v1, s0",
}


class LiftError(Exception):
    """The file could not be checked."""


class Opcode(NamedTuple):
    operands: int
    defs: int
    implicit: tuple[str, ...]
    flags: int
    info: int  # address of the operand descriptions


@dataclass
class Inst:
    text: str
    opcode: str
    operands: list[tuple[str, str]] = field(default_factory=list)
    place: str = ""


def register(name: str) -> str:
    return "$" + SUFFIX.sub("", name).lower().replace("noregister", "noreg")


def read(layout: str, address: int) -> tuple[int, ...]:
    return struct.unpack(layout, c.string_at(address, struct.calcsize(layout)))


@functools.cache
def opcodes() -> dict[str, Opcode]:
    """LLVM's instruction table. No tool prints it, so it is read from the loaded library."""
    llvm = c.CDLL("libLLVM.so.22.1")
    llvm.LLVMInitializeAMDGPUTargetInfo()
    llvm.LLVMInitializeAMDGPUTargetMC()
    llvm.LLVMGetTargetFromName.restype = c.c_void_p
    target = read("11Q", llvm.LLVMGetTargetFromName(b"amdgcn"))
    last, offsets, names, _, _, count = read("5QI", c.CFUNCTYPE(c.c_void_p)(target[8])())
    regs = read("10Q", c.CFUNCTYPE(c.c_void_p, c.c_void_p)(target[10])(c.create_string_buffer(128)))
    reg = functools.cache(lambda r: register(c.string_at(regs[9] + read("I", regs[1] + 24 * r)[0]).decode()))
    table = {}
    for i, offset in enumerate(read(f"{count}I", offsets)):
        _, operands, defs, _, _, uses, sets, info, at, flags = read("HHBBHBBHIQ", last - 32 * i)
        implicit = tuple(
            ("implicit " if k < uses else "implicit-def ") + reg(r)
            for k, r in enumerate(read(f"{uses + sets}H", last + 32 + 2 * at))
        )
        table[c.string_at(names + offset).decode()] = Opcode(operands, defs, implicit, flags, last + 32 + 6 * info)
    if table["S_ADD_U32"][:3] != (3, 1, ("implicit-def $scc",)):
        raise LiftError("this libLLVM lays out its tables differently")
    return table


@functools.cache
def pseudo(real: str, cpu: str) -> str:
    """The pseudo opcode, which the passes work on, behind an encoded one."""
    table = opcodes()
    base = re.sub(r"_gfx9(0a|40)_([av])cd$", lambda m: "_vgprcd" * (m[2] == "v"), real)
    stems = [base] * (base != real)
    while match := re.search(r"_(vi|ci|gfx\d+a?|e64|e32|alt|VE|w32|w64)$", base):
        stems.append(base := base[: match.start()])
    for old, new in RENAMES:
        stems += [re.sub(old, new, s) for s in stems if re.search(old, s)]
    ends = ["_gfx9"] * (real.startswith("DS_") and cpu[:4] not in ("gfx7", "gfx8")) + ["", "_e64", "_e32"]
    for name in (s + e for s in stems for e in ends if s + e in table):
        same = table[name].implicit == table[real].implicit or not real.startswith("V_")
        if table[name].flags & PSEUDO and table[name][:2] == table[real][:2] and same:
            return name
    if real.startswith("V_") and len(cpu) > 6:
        return real  # from gfx10 on, the rules for the remaining vector instructions go by flags alone
    raise LiftError(f"no pseudo opcode for {real}")


def tool(command: list[str], text: str) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        lines = [x for x in done.stderr.splitlines() if re.search(r"error|\*\*\*|- instruction", x, re.IGNORECASE)]
        raise LiftError(f"{command[0]}: " + " ".join(lines[:2] or [done.stderr[:300]]))
    return done.stdout


def functions(listing: str) -> dict[str, list[Inst | str]]:
    """Instructions and labels, grouped by function."""
    starts = set(re.findall(r"^\s*\.(?:amdhsa_kernel\s+|type\s+(?=\S+,@function))([^\s,]+)", listing, re.MULTILINE))
    found: dict[str, list[Inst | str]] = {}
    body: list[Inst | str] = found.setdefault("(top)", [])
    in_text, label, count = True, "", 0
    for line in re.sub(r"(?s)\.amdgpu_metadata.*?\.end_amdgpu_metadata", "", listing).splitlines():
        if m := re.match(r"\s*(.*?)\s*; <MCInst #\d+ (\w+)", line):
            count += 1
            body.append(last := Inst(m[1], m[2], place=f"instruction {count} after {label}"))
        elif m := re.search(r"; +<MCOperand (\w+):(.*?)>+$", line):
            last.operands.append((m[1], m[2]))
        elif m := re.match(r"\s*\.(text|data|bss|rodata|section\s+[^\s,]+)", line):
            in_text = "text" in m[1]
        elif in_text and (m := re.match(r"(\S+):", line)):
            label, count = m[1], 0
            if label in starts:
                body = found.setdefault(label, [])
            body.append(label)
        elif in_text and re.match(r"\s*\.(byte|short|long|quad)\b", line):
            raise LiftError(f"raw data among the instructions: {line.strip()}")
    return {name: body for name, body in found.items() if any(isinstance(x, Inst) for x in body)}


def lift(body: list[Inst | str], cpu: str, kernel: bool, wide_masks: bool, insts: list[Inst]) -> str:
    """The MIR blocks of one function. Each instruction is tagged with its place in `insts`."""
    table = opcodes()
    blocks: list[list[Inst]] = [[]]
    labels: dict[str, int] = {}
    for item in body:
        if isinstance(item, str):
            blocks += [[]] * bool(blocks[-1])
            labels[item] = len(blocks) - 1
        else:
            blocks[-1].append(item)
            blocks += [[]] * bool(table[item.opcode].flags & TERMINATOR)
    out, far = [], None
    for number, block in enumerate(blocks):
        lines, after = [], {number + 1} - {len(blocks)}
        for inst in block:
            name = pseudo(inst.opcode, cpu)
            args = [register(v) if kind == "Reg" else v if kind == "Imm" else "0" for kind, v in inst.operands]
            if (m := re.search(r"\((\S+?)-\S+\)", inst.text)) and m[1] in labels:
                far = labels[m[1]]
            if name == "S_SWAPPC_B64":
                name, args = "SI_CALL", args + ["0"]
            elif name == "S_SETPC_B64" and far is not None:
                name, args, after, far = "S_BRANCH", [f"%bb.{far}"], {far}, None
            elif name == "S_SETPC_B64":
                if kernel:
                    raise LiftError(f"indirect branch: {inst.text}")
                name, after = name + "_return" * (args == ["$sgpr30_sgpr31"]), set()
            elif table[name].flags & BRANCH:
                if inst.operands[0][1] not in labels:
                    raise LiftError(f"the branch target is not a label of this function: {inst.text}")
                to = labels[inst.operands[0][1]]
                args, after = [f"%bb.{to}"], {to} if table[name].flags & BARRIER else after | {to}
            elif table[name].flags & BARRIER and table[name].flags & TERMINATOR:
                after = set()
            elif re.match(r"V_MOVREL[SD]_B32", name):  # LLVM wants the indexed range, which the text lacks
                name, args = "V_MOV_B32_e32", args[:2]
            elif re.fullmatch(r"S_(C?MOVK|ADDK|MULK|CMPK_\w+)_I32", name):
                args[-1] = str(c.c_int16(int(args[-1])).value)
            op = table[name]
            if wide_masks and op.defs == 2 and args[1] == "$sgpr_null":  # a dropped carry
                args[1] += "64"
            args += ["0"] * (op.operands - len(args))
            for k in range(op.operands):
                if (constraints := read("H", op.info + 6 * k + 4)[0]) & 1:  # tied to a result
                    args[k] = args[constraints >> 4 & 15]
            insts.append(inst)
            uses = ", ".join([*args[op.defs : op.operands], *op.implicit, f"debug-instr-number {len(insts)}"])
            if name.startswith("FLAT_") and cpu[:4] in ("gfx7", "gfx8"):
                access = "load" if "_LOAD" in name else "store" if "_STORE" in name else "load store"
                uses += f" :: ({access} (s32), addrspace 1)"
            lines.append(f"{', '.join(args[: op.defs])}{' = ' * bool(op.defs)}{name} {uses}")
        # A second successor stops LLVM from hoisting waits out of loops, which is only a speed-up.
        successors = ", ".join(f"%bb.{s}" for s in sorted(after) + [len(blocks)] * bool(after))
        out += [f"  bb.{number}:", f"    successors: {successors}", *("    " + x for x in lines)]
    return "\n".join(out) + f"\n  bb.{len(blocks)} (landing-pad):\n"


def counters(name: str, n: int, cpu: str) -> dict[str, int]:
    """The counts that a wait instruction waits for."""
    if name != "S_WAITCNT":
        if m := re.fullmatch(r"S_WAIT_(\w+)_DSCNT", name):
            return {m[1].lower(): n >> 8 & 63, "dscnt": n & 63}
        return {name.split("_")[-1].lower(): n}
    if cpu.startswith("gfx11"):
        return {"vmcnt": n >> 10 & 63, "expcnt": n & 7, "lgkmcnt": n >> 4 & 63}
    return {"vmcnt": n & 15 | n >> 10 & 48, "expcnt": n >> 4 & 7, "lgkmcnt": n >> 8 & 63}


def gaps(mir: str, cpu: str) -> Iterator[tuple[int, dict[str, int], list[str]]]:
    """For each tagged instruction: its tag, the waits just before it, and what else was put there."""
    waits: dict[str, int] = {}
    added: list[str] = []
    for line in re.findall(r"^    (?:early-clobber |\$|[A-Z]+_).*", mir, re.MULTILINE):
        if m := re.match(r"\s*(S_WAIT(?!CNT_DEPCTR)\w*CNT) (?:[^,]*null, )?(-?\d+)", line):
            for counter, n in counters(m[1], int(m[2]), cpu).items():
                waits[counter] = min(n, waits.get(counter, n))
        elif m := re.search(r"debug-instr-number (\d+)", line):
            yield int(m[1]), waits, added
            waits, added = {}, []
        elif not re.match(r"\s*(\$vcc\w*) = S_MOV_B\d+ \1", line):
            added.append(line.strip().split(", implicit")[0])


def covers(own: int, added: str) -> bool:
    """Whether `added` is an ALU wait for no more than the one with the immediate `own`. Bits 5 and 6 are unused."""
    name, _, number = added.partition(" ")
    return name == "S_WAITCNT_DEPCTR" and own & ~int(number) & 0xFF9F == 0


def check(target: str, source: str) -> Iterator[str]:
    cpu, *features = target.split(":")
    attrs = [f[-1] + f[:-1] for f in features]
    if len(cpu) > 6 and re.search(r"wavefront_size32\s+0|\.wavefront_size:\s+64", source):
        attrs.append("+wavefrontsize64")
    flags = [f"-mcpu={cpu}", f"-mattr={','.join(attrs)}"]
    listing = tool(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", *flags, "-show-inst"], source)
    kernels = re.findall(r"\.amdhsa_kernel\s+(\S+)", listing)
    insts: list[Inst] = []
    owners: list[str] = []
    head, tail = "--- |\n", ""
    for i, (name, body) in enumerate(functions(listing).items()):
        kernel = name in kernels or not kernels and "s_setpc_b64 s[30:31]" not in source
        head += f"  define {'amdgpu_kernel ' * kernel}void @f{i}() {{ ret void }}\n"
        tail += (
            f"---\nname: f{i}\nmachineFunctionInfo:\n  isEntryFunction: {str(kernel).lower()}\n"
            f"body: |\n{lift(body, cpu, kernel, '+wavefrontsize64' in attrs, insts)}...\n"
        )
        owners += [name] * (len(insts) - len(owners))
    if not insts:
        raise LiftError("no instructions")
    before = {tag: waits for tag, waits, _ in gaps(tail, cpu)}
    passes = ["si-insert-waitcnts", "post-RA-hazard-rec"] + ["amdgpu-wait-sgpr-hazards"] * cpu.startswith("gfx12")
    for name in passes:  # apart, so that neither hides the other's findings
        command = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", *flags, f"-run-pass={name}", "-x=mir", "-o", "-"]
        result = list(gaps(tool(command, f"{head}...\n{tail}"), cpu))
        if [tag for tag, _, _ in result] != list(before):
            raise LiftError(f"{name} lost or moved instructions")
        for tag, waits, added in result:
            idle = (
                counters("S_WAITCNT", 0xFFFF if len(cpu) > 6 else 0x0F7F if cpu < "gfx9" else 0xCF7F, cpu) | before[tag]
            )
            inst = insts[tag - 1]
            if inst.text == "s_endpgm" and added[-1:] == ["S_SENDMSG 3"]:
                added = []  # freeing the VGPRs early is only a speed-up
            if inst.opcode.startswith("S_WAITCNT_DEPCTR"):  # LLVM follows a mask's write with one, even before ours
                added = [x for x in added if not covers(int(inst.operands[0][1]), x)]
            needs = [f"{k}({n})" for k, n in waits.items() if n < idle.get(k, 63)] + added
            if needs:
                yield f"{owners[tag - 1]}: `{inst.text}` ({inst.place}) needs {', '.join(needs)}"


def findings(target: str, source: str) -> list[str]:
    try:
        return list(check(target, source))
    except (LiftError, OSError) as error:
        return [f"not checked: {error}"]


def judge_sees_faults(target: str) -> bool:
    """Whether code that lacks a wait, and code that lacks wait states, are both reported."""
    unawaited = "s_load_dword s2, s[0:1], 0x0\ns_mov_b32 s3, s2\ns_endpgm\n"
    unpadded = [f"{code}\ns_endpgm\n" for family, code in HAZARDS.items() if re.match(family, target)]
    return all("needs" in "".join(findings(target, source)) for source in (unawaited, *unpadded))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wavesmith", type=Path, help="path of the binary")
    parser.add_argument("corpus", type=Path, nargs="+", help="folders of .ll and .ir files")
    parser.add_argument("--target", default="gfx900", help="a target id, such as gfx900:xnack-")
    parser.add_argument("-O", dest="level", choices=["0", "2"], default="2", help="the optimisation level")
    parser.add_argument("--wave-size", choices=["32", "64"], help="on RDNA")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="check only every Nth file")
    args = parser.parse_args()
    if not judge_sees_faults(args.target):
        print("FAIL: LLVM 22 is missing, or reports nothing in faulty code")
        return 1
    passed = failed = 0
    for folder in args.corpus:
        inputs = sorted([*folder.glob("*.ll"), *folder.glob("*.ir")])[:: args.every]
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
            options = ["--target", args.target, f"-O{args.level}", "-S", "--out-dir", scratch]
            options += ["--wave-size", args.wave_size] if args.wave_size else []
            if not inputs or subprocess.run([args.wavesmith.absolute(), *options, *inputs], check=False).returncode:
                print(f"{folder}: no kernels, or one that does not compile")
                failed += 1
            listings = sorted(Path(scratch).iterdir())
            results = pool.map(lambda listing: findings(args.target, listing.read_text()), listings)
            for listing, found in zip(listings, results, strict=True):
                for finding in found:
                    print(f"{listing.stem}: {finding}")
                passed, failed = passed + (not found), failed + bool(found)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
