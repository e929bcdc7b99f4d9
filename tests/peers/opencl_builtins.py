#!/usr/bin/env python3
"""Compare wavesmith's OpenCL built-ins with ROCm's, for the functions and overloads that piglit leaves out.

Each program is run as LLVM and ROCm's library compile it, on the gfx900 emulator. Its built-ins are then left to
wavesmith, which must give the same values for the same edge cases and random inputs.
"""

import argparse
import hashlib
import itertools
import math
import random
import re
import struct
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from corpus import CACHE
from launching import run
from piglit import save_array
from piglit_forms import translate
from piglit_programs import CODES, FLOATS, Program

GROUPS, GROUP_SIZE = 2, 80
ITEMS = GROUPS * GROUP_SIZE
INTEGERS = [name for name, code in CODES.items() if code not in FLOATS]
ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"]
# Clang 22 and ROCm's library spell generic pointers differently, so there clang's own atomics stand in.
ORDER = "memory_order_seq_cst"
UPDATES = ["fetch_add", "fetch_sub", "fetch_min", "fetch_max", "fetch_and", "fetch_or", "fetch_xor", "exchange"]
STAND_INS = [
    *(f"-Datomic_{op}_explicit(p,a,order)=__opencl_atomic_{op}(p,a,order,memory_scope_device)" for op in UPDATES),
    "-Datomic_init=__opencl_atomic_init",
    "-Datomic_load_explicit=__opencl_atomic_load",
    f"-Datomic_load(p)=__opencl_atomic_load(p,{ORDER},memory_scope_device)",
    f"-Datomic_compare_exchange_strong(p,e,a)=__opencl_atomic_compare_exchange_strong(p,e,a,{ORDER},{ORDER},2)",
    f"-Datomic_flag_clear(p)=__opencl_atomic_store(p,0,{ORDER},memory_scope_device)",
    f"-Datomic_flag_test_and_set(p)=__opencl_atomic_exchange(p,1,{ORDER},memory_scope_device)",
    "-Dwait_group_events(n,e)=barrier(CLK_LOCAL_MEM_FENCE)",
]
# `a`, `b` and `c` are the work-item's inputs, and `u`, `v` and `w` vectors of four.
PROGRAM = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
typedef {type} T;
typedef {type}4 T4;
kernel void k(global const T4 *in, global ulong *out) {{
    local T cells[4 * {size}];
    uint id = get_global_id(0), own = get_local_id(0);
    T4 u = in[3 * id], v = in[3 * id + 1], w = in[3 * id + 2];
    T a = u.x, b = v.x, c = w.x, small = (int)(id % 101) / (T)4;
    {body}
}}
"""


@dataclass(frozen=True)
class Case:
    """An expression, after any statements. A float may differ by `ulps` of the larger of itself and `scale`."""

    code: str
    ulps: float = 0
    scale: float = 0

    def statement(self, place: int) -> str:
        before, _, expression = self.code.rpartition(";")
        return f"""{{ {before}; __auto_type r = {expression};
            out[{place * ITEMS} + id] = r != r ? 1 : (__typeof__(r))0.5f != 0 ? as_ulong((double)r) : (ulong)r; }}"""


def conversions(source: str) -> Iterator[Case]:
    # Against OpenCL's rules, ROCm saturates NaN, and takes the infinities of `half` for its largest numbers.
    edge = "a" if source in INTEGERS else f"{'!isfinite' if source == 'half' else 'isnan'}(a) ? (T)0 : a"
    for target, rounding in itertools.product(CODES, ROUNDINGS):
        if target in INTEGERS and (source not in INTEGERS or not rounding):
            yield Case(f"convert_{target}_sat{rounding}({edge})")
            yield Case(f"convert_{target}{rounding}({'a' if source in INTEGERS else 'small'})")
        elif target not in INTEGERS:
            yield Case(f"convert_{target}{rounding}(a)")
    yield Case(f"convert_short3_sat(((T4)({edge})).xyz).z")
    for rounding in ROUNDINGS * (source in ("float", "double")):
        yield Case(f"ushort4 h; vstorea_half3{rounding}(u.xyz, 0, (half *)&h); isnan(u.z) ? 0 : h.z")


def integers(ty: str) -> Iterator[Case]:
    names = ["abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate", "max", "min"]
    yield from (Case(f"{name}(u, v).y") for name in names)
    yield from (Case(f"{name}(u, v, w).w") for name in ["mad_sat", "mad_hi", "bitselect", "select"])
    yield from (Case(f"{name}(a)") for name in ["abs", "clz", "ctz", "popcount"])
    yield from (Case(code) for code in ["select(a, b, c)", "clamp(u, min(b, c), max(b, c)).z"])
    if not ty.startswith("u"):
        yield from (Case(code) for code in ["any(u)", "all(u.xy)", "any(a)"])


def floats(ty: str) -> Iterator[Case]:
    mask = {"half": "short", "float": "int", "double": "long"}[ty]
    tests = ["isequal", "isnotequal", "isless", "islessequal", "islessgreater", "isordered", "isunordered"]
    yield from (Case(f"{name}(u, v).y + 2 * {name}(a, b)") for name in tests)
    yield from (Case(f"{name}(u).y + 2 * {name}(a)") for name in ["isfinite", "isinf", "isnan", "isnormal"])
    yield from (
        Case(code)
        for code in [
            "isnan(a) ? sign(a) == 0 : sign(a)",
            "ldexp(u, (int)id - 80).y",
            "step(b, u).z",
            f"nan((u{mask})id)",
        ]
    )
    yield Case(f"select(u, v, as_{mask}4(w)).y")
    yield Case(f"shuffle2(u, v, (u{mask}2)(id, id / 8)).y")
    yield from (Case(code, 4) for code in ["length(u)", "length(u.xyz)", "distance(u.xyz, v.xyz)", "radians(a)"])
    yield from (Case(code, 4, 1) for code in ["normalize(u).y", "normalize(u.xyz).z", "smoothstep((T)2, (T)9, small)"])
    near = "T4 p = (T4)(1, 2, -3, 4) + small / 32, q = p.wzxy; "
    yield from (
        Case(near + code, 8, 32) for code in ["dot(p, q)", "cross(p, q).y", "cross(p, q).w", "mix(p, q, p.x).y"]
    )
    if ty == "float":
        fast = ["fast_length(p)", "fast_distance(p, q)", "fast_normalize(p).y"]
        quick = [
            f"{kind}_{name}(p.y)"
            for kind in ("half", "native")
            for name in ["sin", "cos", "exp", "log", "sqrt", "recip"]
        ]
        yield from (Case(near + code, 8192) for code in fast + quick)


def groups(scope: str) -> Iterator[Case]:
    for kind, op in itertools.product(["reduce", "scan_inclusive", "scan_exclusive"], ["add", "min", "max"]):
        yield Case(f"{scope}_{kind}_{op}((T)(int)small - (T)9)")
    yield from (Case(f"{scope}_{name}(id % 90 {test} 70) != 0") for name, test in [("any", "=="), ("all", "!=")])
    yield Case(f"{scope}_broadcast(a, 5)")


def work_items() -> Iterator[Case]:
    for name in ["global_id", "global_size", "local_id", "local_size", "enqueued_local_size", "group_id", "num_groups"]:
        yield Case(f"get_{name}(id % 5)")
    yield from (Case(f"get_{name}()") for name in ["global_linear_id", "local_linear_id"])
    pointer = "T mine; T *p = id % 3 == 0 ? &mine : id % 3 == 1 ? (T *)cells : (T *)out; "
    yield from (Case(f"{pointer}to_{space}(p) != 0") for space in ["global", "local", "private"])
    copy = "event_t e = async_work_group_strided_copy(cells, (global const T *)in, 200, 3, 0); wait_group_events(1, &e)"
    yield Case(f"{copy}; cells[199 - own]")


def waves() -> Iterator[Case]:
    names = "sub_group_id sub_group_local_id sub_group_size num_sub_groups enqueued_num_sub_groups"
    yield from (Case(f"get_{name}()") for name in names.split())


def atomics(ty: str) -> Iterator[Case]:
    start = f"local atomic_{ty} *p = (local atomic_{ty} *)cells + own; atomic_init(p, a); "
    for op in UPDATES:
        yield Case(f"{start}T old = atomic_{op}_explicit(p, b, memory_order_acq_rel); 3ul * old + atomic_load(p)")
    swap = "T seen = id & 1 ? a : b; bool done = atomic_compare_exchange_strong(p, &seen, c); "
    yield Case(
        f"{start}{swap}done + 3ul * seen + 5ul * atomic_load_explicit(p, memory_order_relaxed, memory_scope_device)"
    )
    flag = "local atomic_flag *f = (local atomic_flag *)(cells + own); atomic_flag_clear(f); "
    yield Case(f"{flag}int first = atomic_flag_test_and_set(f); 2 * first + atomic_flag_test_and_set(f)")


def programs() -> Iterator[tuple[str, str, list[Case]]]:
    """A name, the type `T`, and the cases."""
    for ty in CODES:
        yield f"convert-{ty}", ty, list(conversions(ty))
        yield f"compute-{ty}", ty, list(integers(ty) if ty in INTEGERS else floats(ty))
    for ty in ["int", "ulong", "float"]:
        yield f"work_group-{ty}", ty, list(groups("work_group"))
        yield f"sub_group-{ty}", ty, [*groups("sub_group"), *waves()]
    yield from ((f"atomic-{ty}", ty, list(atomics(ty))) for ty in ["int", "uint", "long"])
    yield "work_item-short", "short", list(work_items())


def inputs(ty: str) -> bytes:
    """Powers of two, their neighbours, the ends of the range, and random bits."""
    code, dice = CODES[ty], random.Random(1)
    size = struct.calcsize(code)
    fraction_bits = FLOATS[code][0] - 1 if code in FLOATS else 0

    def bits() -> int:
        kind = dice.randrange(4)
        if kind == 0:
            return dice.getrandbits(8 * size)
        if code not in FLOATS:
            power = 1 << dice.randrange(8 * size)
            return dice.choice([1, -1]) * (power + dice.choice([0, power >> 11, power >> 24])) + dice.randint(-1, 1)
        largest = (1 << 8 * size - 1 - fraction_bits) - 1
        exponent = (
            dice.choice([0, 1, largest - 1, largest])
            if kind == 1
            else largest // 2 + dice.randint(-2, min(65, largest // 2))
        )
        fraction = dice.choice([0, 0, 1 << dice.randrange(fraction_bits), (1 << fraction_bits) - 1])
        # A NaN is quiet, since targets differ over the others.
        fraction |= (exponent >= largest and fraction > 0) << fraction_bits - 1
        return dice.getrandbits(1) << 8 * size - 1 | min(exponent, largest) << fraction_bits | fraction

    return b"".join((bits() % (1 << 8 * size)).to_bytes(size, "little") for _ in range(12 * ITEMS))


def agree(case: Case, ty: str, found: int, expected: int) -> bool:
    if found == expected or not case.ulps:
        return found == expected
    ours, theirs = struct.unpack("<2d", struct.pack("<2Q", found, expected))
    precision, least = FLOATS[CODES[ty]]
    unit = max(math.ldexp(max(abs(theirs), case.scale), 1 - precision), math.ldexp(1, least))
    return math.isfinite(theirs) and abs(ours - theirs) <= case.ulps * unit


def results(binary: Path, file: Path, on: str, count: int, folder: Path) -> tuple[int, ...]:
    words = ["--on", on, f"--grid={GROUPS}", f"--block={GROUP_SIZE}", "in:in.npy", f"out:out.npy:u64:{count * ITEMS}"]
    outcome = run(binary, file, words, folder)
    if outcome.status:
        sys.exit(f"{file.name} on {on}: {outcome.message}")
    return struct.unpack(f"<{count * ITEMS}Q", (folder / "out.npy").read_bytes()[-8 * count * ITEMS :])


def check(binary: Path, name: str, ty: str, cases: list[Case], executors: list[str], folder: Path) -> int:
    """Prints the cases that differ, and counts them."""
    body = "\n".join(case.statement(place) for place, case in enumerate(cases))
    text = PROGRAM.format(type=ty, size=GROUP_SIZE, body=body)
    source = CACHE / "opencl" / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.cl"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(text)
    program = Program(name, source, ("-cl-std=CL1.2" if "convert" in name else "-cl-std=CL2.0",), [])
    reference = replace(program, flags=(*program.flags, *STAND_INS))
    save_array(folder / "in.npy", inputs(ty))
    expected = results(binary, translate(reference, "llvm", "gfx900"), "gfx900", len(cases), folder)
    failures = 0
    # The waves of other targets have other sizes.
    for on in (on for on in executors if "sub_group" not in name or on in ("interp", "gfx900")):
        found = results(binary, translate(program, "ll", on), on, len(cases), folder)
        for place, case in enumerate(cases):
            places = range(place * ITEMS, (place + 1) * ITEMS)
            if wrong := [at for at in places if not agree(case, ty, found[at], expected[at])]:
                first, failures = wrong[0], failures + 1
                values = f"{found[first]:#x}, not {expected[first]:#x}"
                print(f"FAILED {name} on {on}: {case.code}: {len(wrong)} items; item {first % ITEMS} is {values}")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavesmith", type=Path)
    parser.add_argument("--on", default="interp,gfx900,sm_90", help="a list of executors, with commas")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run only the programs with this in their names")
    options = parser.parse_args()
    chosen = [program for program in programs() if re.search(options.only, program[0])]
    with tempfile.TemporaryDirectory() as folder:
        failures = sum(check(options.wavesmith.absolute(), *it, options.on.split(","), Path(folder)) for it in chosen)
    print(f"{sum(len(cases) for _, _, cases in chosen)} expressions on {ITEMS} inputs each: {failures} differ")
    sys.exit(1 if failures or not chosen else 0)


if __name__ == "__main__":
    main()
