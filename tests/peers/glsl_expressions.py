"""Shaders made from tables of GLSL expressions, each beside the same thing in Python."""

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from glsl_cases import Case
from made_up import Array
from numpy.linalg import det, inv, norm

ITEMS = 96
RANDOM = np.random.default_rng(4)
FLOATS = RANDOM.uniform(-1, 1, (ITEMS, 4, 4)).astype("f4")
WORDS = RANDOM.integers(0, 1 << 32, (ITEMS, 2, 4)).astype("u4")
WORDS[:4, 0] = [[0, 1, 0xFFFFFFFF, 0x80000001]]
TEMPLATE = """#version 450
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 16, local_size_y = 2, local_size_z = 3) in;
layout(binding = 0) readonly buffer Floats { mat4 floats[]; };
layout(binding = 1) readonly buffer Words { uvec4 words[][2]; };
layout(binding = 2) writeonly buffer Results { RESULT results[][WIDTH]; };
uint count = 0;
void put(RESULT x) { results[gl_LocalInvocationIndex][count++] = x; }
void put(PREFIXvec2 x) { put(x.x); put(x.y); }
void put(PREFIXvec3 x) { put(x.xy); put(x.z); }
void put(PREFIXvec4 x) { put(x.xy); put(x.zw); }
void main() {
    uint i = gl_LocalInvocationIndex;
    mat4 m = floats[i], big = m + mat4(4);
    vec4 a = m[0], b = m[1], c = m[2], p = a + 1.25, whole;
    uvec4 u = words[i][0], v = words[i][1], high, low;
    ivec4 s = ivec4(u), t = ivec4(v), e, f;
    uint first = v.x % 33, bits = v.y % (33 - first);
    if (SKIPS) return;
    BODY
}
"""


class Item:
    """The shader's variables for one work-item, and the active work-items of its wave."""

    def __init__(self, i: int, lanes: int, is_active: Callable[[int], bool]) -> None:
        self.i, self.lanes, self.lane = i, lanes, i % lanes
        self.m = FLOATS[i].T.astype(float)
        self.big = self.m + 4 * np.eye(4)
        self.a, self.b, self.c, _ = FLOATS[i].astype(float)
        self.p = self.a + 1.25
        self.u, self.v = WORDS[i].astype(object)
        self.s, self.t = WORDS[i].view("i4").astype(object)
        self.first = self.v[0] % 33
        self.bits = self.v[1] % (33 - self.first)
        self.wave = [j for j in range(ITEMS) if j // lanes == i // lanes and is_active(j)]
        self.earlier = [j for j in self.wave if j < i]
        self.odd = sum(1 << j % lanes for j in self.wave if WORDS[j, 1, 0] & 1)


Table = dict[str, Callable[[Item], Any]]


def each(function: Callable[[int], int], values: Array) -> list[int]:
    return [function(value) for value in values]


def signed_field(value: int, first: int, bits: int) -> int:
    field = value >> first & (1 << bits) - 1
    return field - (field >> bits - 1 << bits) if bits else 0


def packed(values: Array, least: int, scale: int, kind: str) -> Array:
    return np.asarray(np.rint(np.clip(values, least, 1).astype("f4") * np.float32(scale)).astype(kind).view("u4"))


def unpacked(word: int, scale: int, kind: str) -> Array:
    return np.asarray(np.maximum(np.array([word], "u4").view(kind) / scale, -1))


def refracted(incident: Array, normal: Array, ratio: float) -> Any:
    square = 1 - ratio**2 * (1 - (normal @ incident) ** 2)
    return 0 * incident if square < 0 else ratio * incident - (ratio * (normal @ incident) + np.sqrt(square)) * normal


def ballot(bits: int) -> list[int]:
    return [bits, bits >> 32, 0, 0]


def of_a(function: Callable[[Array], Any], stretch: float = 1, shift: float = 0) -> Callable[[Item], Any]:
    return lambda x: function(x.a * stretch + shift)


ON_FLOATS: Table = {
    **{
        f"{name}(a * 4)": of_a(getattr(np, name), 4)
        for name in ["abs", "sign", "floor", "ceil", "trunc", "radians", "degrees"]
    },
    **{f"{name}(a)": of_a(getattr(np, name)) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2"]},
    **{f"a{name}(a)": of_a(getattr(np, f"arc{name}")) for name in ["sin", "cos", "tan", "sinh", "tanh"]},
    **{f"{name}(p)": of_a(getattr(np, name), shift=1.25) for name in ["log", "log2", "sqrt"]},
    "acosh(p + 1)": lambda x: np.arccosh(x.p + 1),
    "round(a * 4), roundEven(floor(a * 4) + 0.5)": lambda x: np.rint([x.a * 4, np.floor(x.a * 4) + 0.5]),
    "fract(a * 4), mod(a * 4, -0.75)": lambda x: [x.a * 4 % 1, x.a * 4 % -0.75],
    "atan(a, b), pow(p, b), inversesqrt(p)": lambda x: [np.arctan2(x.a, x.b), x.p**x.b, x.p**-0.5],
    "min(a, b), max(a, b.x)": lambda x: [np.minimum(x.a, x.b), np.maximum(x.a, x.b[0])],
    "clamp(a, -0.5, 0.25), a / p, fma(a, b, c)": lambda x: [np.clip(x.a, -0.5, 0.25), x.a / x.p, x.a * x.b + x.c],
    "mix(a, b, c), step(a, b)": lambda x: [x.a + (x.b - x.a) * x.c, x.b >= x.a],
    "mix(a, b, lessThan(a, c))": lambda x: np.where(x.a < x.c, x.b, x.a),
    "smoothstep(-0.5, 0.5, a)": lambda x: (share := np.clip(x.a + 0.5, 0, 1)) ** 2 * (3 - 2 * share),
    "modf(a * 4, whole), whole": lambda x: np.modf(x.a * 4),
    "frexp(a, e), vec4(e)": lambda x: np.frexp(x.a),
    "ldexp(a, ivec4(1, -2, 3, 0))": lambda x: x.a * [2, 0.25, 8, 1],
    "length(a), length(a.x), distance(a, b), dot(a, b)": lambda x: [norm(x.a), abs(x.a[0]), norm(x.a - x.b), x.a @ x.b],
    "cross(a.xyz, b.xyz)": lambda x: np.cross(x.a[:3], x.b[:3]),
    "normalize(a), reflect(a, b)": lambda x: [x.a / norm(x.a), x.a - 2 * (x.a @ x.b) * x.b],
    "faceforward(a, b, c), refract(a, b, 1.5)": lambda x: [-x.a * np.sign(x.b @ x.c), refracted(x.a, x.b, 1.5)],
    "m * a, a * m, (m * big)[1], (m * 3)[2]": lambda x: [x.m @ x.a, x.a @ x.m, x.m @ x.big[:, 1], 3 * x.c],
    "(mat2x3(m) * mat4x2(big))[3], transpose(mat3x2(m))[1]": lambda x: [x.m[:3, :2] @ x.big[:2, 3], x.m[1, :3]],
    "outerProduct(a.xyz, b.xy)[1]": lambda x: x.a[:3] * x.b[1],
    "determinant(mat2(m)), determinant(mat3(m)), determinant(m)": lambda x: [det(x.m[:n, :n]) for n in (2, 3, 4)],
    "inverse(big)[i % 4]": lambda x: inv(x.big)[:, x.i % 4],
    "inverse(mat3(big))[1], inverse(mat2(big))[0]": lambda x: [*inv(x.big[:3, :3])[:, 1], *inv(x.big[:2, :2])[:, 0]],
    "(a + b)[i % 4]": lambda x: (x.a + x.b)[x.i % 4],
    "unpackUnorm4x8(u.x), unpackSnorm4x8(u.w)": lambda x: [unpacked(x.u[0], 255, "u1"), unpacked(x.u[3], 127, "i1")],
    "unpackUnorm2x16(u.x)": lambda x: unpacked(x.u[0], 65535, "u2"),
    "unpackSnorm2x16(u.w)": lambda x: unpacked(x.u[3], 32767, "i2"),
    "unpackHalf2x16(u.y & 0xbfffbfffu)": lambda x: np.array([x.u[1] & 0xBFFFBFFF], "u4").view("f2"),
    "vec4(u), vec4(s)": lambda x: [x.u, x.s],
    "subgroupAdd(a)": lambda x: FLOATS[x.wave, 0].sum(axis=0),
    "subgroupInclusiveMax(a.x)": lambda x: FLOATS[[*x.earlier, x.i], 0, 0].max(),
    "min(subgroupExclusiveMin(a.x), 9)": lambda x: FLOATS[x.earlier, 0, 0].min(initial=9),
    "subgroupExclusiveMul(sign(a.x))": lambda x: np.sign(FLOATS[x.earlier, 0, 0]).prod(),
    "float(subgroupAdd(double(a.y)))": lambda x: FLOATS[x.wave, 0, 1].sum(),
}

ON_INTEGERS: Table = {
    "u + v, u - v, u * v, u / v, u % v, ~u": lambda x: [x.u + x.v, x.u - x.v, x.u * x.v, x.u // x.v, x.u % x.v, ~x.u],
    "-s, abs(s), sign(s), s % (t >> 20 | 1)": lambda x: [-x.s, abs(x.s), np.sign(x.s), x.s % (x.t >> 20 | 1)],
    "u << v % 32, u >> bits % 32, s >> 7u": lambda x: [x.u << x.v % 32, x.u >> x.bits % 32, x.s >> 7],
    "min(u, v), max(u, v)": lambda x: [np.minimum(x.u, x.v), np.maximum(x.u, x.v)],
    "min(s, t), max(s, t)": lambda x: [np.minimum(x.s, x.t), np.maximum(x.s, x.t)],
    "clamp(u, 9u, 1u << 31), clamp(s, -9, 1 << 30)": lambda x: [np.clip(x.u, 9, 1 << 31), np.clip(x.s, -9, 1 << 30)],
    "bitCount(u), findLSB(u)": lambda x: [each(int.bit_count, x.u), each(lambda n: (n & -n).bit_length() - 1, x.u)],
    "findMSB(u)": lambda x: each(lambda n: n.bit_length() - 1, x.u),
    "findMSB(s)": lambda x: each(lambda n: max(n, ~n).bit_length() - 1, x.s),
    "bitfieldReverse(u)": lambda x: each(lambda n: int(f"{n:032b}"[::-1], 2), x.u),
    "bitfieldExtract(u, int(first), int(bits))": lambda x: x.u >> x.first & (1 << x.bits) - 1,
    "bitfieldExtract(s, int(first), int(bits))": lambda x: each(lambda n: signed_field(n, x.first, x.bits), x.u),
    "bitfieldExtract(u, 0, 32), bitfieldInsert(u, v, 0, 32)": lambda x: [x.u, x.v],
    "bitfieldInsert(u, v, int(first), int(bits))": lambda x: (
        x.u ^ (x.u ^ x.v << x.first) & (1 << x.bits) - 1 << x.first
    ),
    "uaddCarry(u, v, high), high": lambda x: [x.u + x.v, x.u + x.v >> 32],
    "usubBorrow(u, v, high), high": lambda x: [x.u - x.v, x.u < x.v],
    "(umulExtended(u, v, high, low), high), low": lambda x: [x.u * x.v >> 32, x.u * x.v],
    "(imulExtended(s, t, e, f), e), f": lambda x: [x.s * x.t >> 32, x.s * x.t],
    "uint(any(lessThan(a, b))), uint(all(not(lessThan(s, t))))": lambda x: [any(x.a < x.b), all(x.s >= x.t)],
    "uvec4(isnan(uintBitsToFloat(u)))": lambda x: np.isnan(WORDS[x.i, 0].view("f4")),
    "uvec4(isinf(ldexp(a, ivec4(65)) * 1.8446744073709552e19))": lambda x: abs(x.a) >= 0.5,
    "ivec4(a * 64), uvec4(p * 64)": lambda x: [np.trunc(x.a * 64), np.trunc(x.p * 64)],
    "packUnorm4x8(a * 2), packSnorm4x8(a * 2)": lambda x: [
        packed(x.a * 2, 0, 255, "u1"),
        packed(x.a * 2, -1, 127, "i1"),
    ],
    "packUnorm2x16(a.xy)": lambda x: packed(x.a[:2], 0, 65535, "u2"),
    "packSnorm2x16(a.xy)": lambda x: packed(x.a[:2], -1, 32767, "i2"),
    "packHalf2x16(a.xy)": lambda x: x.a[:2].astype("f2").view("u4"),
    "unpackDouble2x32(-packDouble2x32(u.xy >> 2))": lambda x: [x.u[0] >> 2, x.u[1] >> 2 | 1 << 31],
    "gl_GlobalInvocationID, gl_NumWorkGroups": lambda x: [x.i % 16, x.i // 16 % 2, x.i // 32, 1, 1, 1],
}


@dataclass
class Combination:
    """Of the `v.x` of some work-items."""

    function: Callable[[int, int], int]
    identity: int
    signed: bool
    members: Callable[[Item], list[int]]

    def __call__(self, x: Item) -> int:
        values = WORDS[self.members(x), 1, 0]
        return functools.reduce(self.function, (values.view("i4") if self.signed else values).tolist(), self.identity)


def combinations() -> Table:
    operations: list[tuple[str, Callable[[int, int], int], int, bool]] = [
        *[("Add", operator.add, 0, False), ("Mul", operator.mul, 1, False), ("Xor", operator.xor, 0, False)],
        *[("And", operator.and_, -1, False), ("Or", operator.or_, 0, False)],
        *[("Min", min, (1 << 32) - 1, False), ("Min", min, (1 << 31) - 1, True)],
        *[("Max", max, 0, False), ("Max", max, -(1 << 31), True)],
    ]
    spans: Table = {
        "subgroup{}({})": lambda x: x.wave,
        "subgroupInclusive{}({})": lambda x: [*x.earlier, x.i],
        "subgroupExclusive{}({})": lambda x: x.earlier,
        "subgroupClustered{}({}, 8)": lambda x: [j for j in x.wave if j // 8 == x.i // 8],
    }
    return {
        call.format(name, "t.x" if signed else "v.x"): Combination(function, identity, signed, members)
        for name, function, identity, signed in operations
        for call, members in spans.items()
    }


ODD = "subgroupBallot((v.x & 1) != 0)"
ON_ACTIVE_LANES: Table = {
    "gl_SubgroupSize, gl_SubgroupInvocationID": lambda x: [x.lanes, x.lane],
    "gl_SubgroupID, gl_NumSubgroups": lambda x: [x.i // x.lanes, -(-ITEMS // x.lanes)],
    "gl_SubgroupEqMask, gl_SubgroupLtMask": lambda x: [ballot(1 << x.lane), ballot((1 << x.lane) - 1)],
    "gl_SubgroupLeMask, gl_SubgroupGeMask": lambda x: [ballot((2 << x.lane) - 1), ballot(2**x.lanes - 2**x.lane)],
    "gl_SubgroupGtMask": lambda x: ballot(2**x.lanes - (2 << x.lane)),
    "uint(subgroupElect()), subgroupBroadcastFirst(i)": lambda x: [not x.earlier, x.wave[0]],
    "uint(subgroupAll(i < 70)), uint(subgroupAny(i > 40))": lambda x: [x.wave[-1] < 70, x.wave[-1] > 40],
    "uint(subgroupAllEqual(vec2(1, i / 32)))": lambda x: x.wave[0] // 32 == x.wave[-1] // 32,
    "uint(subgroupXor((v.x & 1) != 0))": lambda x: x.odd.bit_count() % 2,
    f"{ODD}, subgroupBallotBitCount({ODD})": lambda x: [*ballot(x.odd), x.odd.bit_count()],
    f"subgroupBallotExclusiveBitCount({ODD})": lambda x: (x.odd % 2**x.lane).bit_count(),
    f"subgroupBallotInclusiveBitCount({ODD})": lambda x: (x.odd % (2 << x.lane)).bit_count(),
    f"subgroupBallotFindLSB({ODD})": lambda x: (x.odd & -x.odd).bit_length() - 1,
    f"subgroupBallotFindMSB({ODD}), subgroupBallotBitCount(uvec4(-1))": lambda x: [x.odd.bit_length() - 1, x.lanes],
    f"uint(subgroupBallotBitExtract({ODD}, 5))": lambda x: x.odd >> 5 & 1,
    "uint(subgroupInverseBallot(uvec4(0xf0, 0x0f, 0, 0)))": lambda x: 0x0F000000F0 >> x.lane & 1,
    **combinations(),
}

ON_ALL_LANES: Table = {
    "subgroupBroadcast(i, 3), subgroupShuffle(i, v.x % 32)": lambda x: [x.wave[3], x.wave[x.v[0] % 32]],
    "subgroupShuffleXor(uvec2(i, v.x), 21)": lambda x: [x.i ^ 21, WORDS[x.i ^ 21, 1, 0]],
    "mix(0u, subgroupShuffleUp(i, 3), i % 32 >= 3)": lambda x: (x.i - 3) * (x.i % 32 >= 3),
    "mix(0u, subgroupShuffleDown(i, 2), i % 32 < 30)": lambda x: (x.i + 2) * (x.i % 32 < 30),
    "uint(subgroupShuffleXor(i % 3 == 0, 1))": lambda x: (x.i ^ 1) % 3 == 0,
    "subgroupQuadBroadcast(i, 2), subgroupQuadSwapHorizontal(i)": lambda x: [x.i & ~3 | 2, x.i ^ 1],
    "subgroupQuadSwapVertical(i), subgroupQuadSwapDiagonal(i)": lambda x: [x.i ^ 2, x.i ^ 3],
    **combinations(),
}


def split_commas(text: str) -> list[str]:
    """At those outside parentheses."""
    parts = [""]
    for piece in text.split(", "):
        is_closed = parts[-1].count("(") == parts[-1].count(")")
        parts[-1:] = [parts[-1], piece] if is_closed else [f"{parts[-1]}, {piece}"]
    return parts[1:]


def from_table(name: str, table: Table, is_float: bool = False, skips: bool = False) -> Case:
    def is_active(i: int) -> bool:
        return not skips or (WORDS[i, 1, 1] % 3 != 0 and i // 8 != 1)

    def values(function: Callable[[Item], Any], item: Item) -> list[float]:
        return [float(it) if is_float else int(it) % 2**32 for it in np.array(function(item), object).ravel()]

    @functools.cache
    def expected(lanes: int) -> dict[int, Any]:
        items = [Item(i, lanes, is_active) if is_active(i) else None for i in range(ITEMS)]
        rows = [[it for row in table.values() for it in values(row, x)] if x else [0] * len(labels) for x in items]
        return {2: rows}

    labels = [text for text, function in table.items() for _ in values(function, Item(0, 64, lambda _: True))]
    replacements = {
        "BODY": "\n    ".join(f"put({part});" for text in table for part in split_commas(text)),
        "SKIPS": "v.y % 3 == 0 || i / 8 == 1" if skips else "false",
        "RESULT": "float" if is_float else "uint",
        "PREFIX": "" if is_float else "u",
        "WIDTH": str(len(labels)),
    }
    source = functools.reduce(lambda text, pair: text.replace(*pair), replacements.items(), TEMPLATE)
    buffers = [FLOATS, WORDS, np.zeros(ITEMS * len(labels), "f4" if is_float else "u4")]
    options = "--grid 1 --block 16,2,3"
    return Case(name, options, buffers, expected, "", "vulkan1.1", 1e-5, source, lambda _, at: labels[at % len(labels)])


def expressions() -> list[Case]:
    return [
        from_table("floats.comp", ON_FLOATS, is_float=True),
        from_table("integers.comp", ON_INTEGERS),
        from_table("some_lanes.comp", ON_ACTIVE_LANES, skips=True),
        from_table("all_lanes.comp", ON_ALL_LANES),
    ]
