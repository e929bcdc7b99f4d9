#!/usr/bin/env python3
"""Derive the math library's polynomials and constants, and write src/library/coefficients.rs.

Each polynomial is the minimax one on a dense grid, found by Remez's exchange. Its coefficients are then rounded from
the lowest up, and the higher ones make up for each rounding.
"""

import argparse
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from mpmath import mp  # type: ignore[import-untyped]

mp.dps = 100
Real = Any
OUTPUT = Path(__file__).parent / "src/library/coefficients.rs"
GRID = 400
EXCHANGES = 8
# The bits of a coefficient for results in f16, f32 and f64. The first are computed in f32.
BITS = [24, 24, 53]


class Span(NamedTuple):
    """Where a polynomial of `count` terms holds. Its variable is the distance from `centre`."""

    count_of_terms: int
    low: float
    high: float
    centre: float = 0.0


@dataclass
class Series:
    name: str
    meaning: str
    # Gives the value to approximate, and the error in the final result that an error of 1 in it makes.
    target: Callable[[Real], tuple[Real, Real]]
    spans: list[Span]


def spans(counts: tuple[int, int, int], low: float, high: float, centre: float = 0.0) -> list[Span]:
    return [Span(count, low, high, centre) for count in counts]


def odd(function: Callable[[Real], Real]) -> Callable[[Real], tuple[Real, Real]]:
    """For f(x) = x + x³ P(x²)."""

    def target(square: Real) -> tuple[Real, Real]:
        x = mp.sqrt(square)
        value = function(x)
        return (value - x) / x**3, x**3 / value

    return target


def relative(function: Callable[[Real], Real]) -> Callable[[Real], tuple[Real, Real]]:
    def target(x: Real) -> tuple[Real, Real]:
        value = function(x)
        return value, 1 / abs(value)

    return target


def logarithm(u: Real) -> Real:
    return 2 * mp.atanh(u / 2)


def fine_logarithm(square: Real) -> tuple[Real, Real]:
    value, weight = odd(logarithm)(square)
    return (value - mp.mpf(1) / 12) / square, weight * square


def small_erf(square: Real) -> tuple[Real, Real]:
    ratio = mp.erf(mp.sqrt(square)) / mp.sqrt(square)
    return ratio - 1, 1 / ratio


def scaled_erfc(q: Real) -> tuple[Real, Real]:
    x = 3 * (1 + q) / (1 - q)
    value = (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)
    return value - 1, 1 / value


def central_erfinv(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def outer_erfinv(v: Real) -> Real:
    w = v**-4
    complement = mp.exp(-w) / (1 + mp.sqrt(-mp.expm1(-w)))
    root = mp.sqrt(w)
    for _ in range(6):
        value = mp.erfc(root)
        root += mp.log(value / complement) * value * mp.exp(root * root) * mp.sqrt(mp.pi) / 2
    return root / mp.sqrt(w)


def binet(t: Real) -> Real:
    """What Stirling's formula leaves of the gamma function's logarithm."""
    return mp.loggamma(t) - (t - 0.5) * mp.log(t) + t - mp.log(2 * mp.pi) / 2


def near_bessel(function: Callable[[int, Real], Real], order: int) -> Callable[[Real], tuple[Real, Real]]:
    def target(square: Real) -> tuple[Real, Real]:
        x = mp.sqrt(square)
        value, scale = function(order, x), x**order
        return (value / scale - 0.5**order) / square, square * scale / max(abs(value), scale / 8)

    return target


def near_second_kind(order: int) -> Callable[[Real], tuple[Real, Real]]:
    def target(square: Real) -> tuple[Real, Real]:
        x = mp.sqrt(square)
        singular = 2 / mp.pi * (mp.log(x) * mp.besselj(order, x) - order / x)
        return (mp.bessely(order, x) - singular) / x**order, 2 * x**order

    return target


@cache
def hankel(order: int, square: Real) -> list[tuple[Real, Real]]:
    """The two series that turn a wave in an envelope into the Bessel functions of 1 / √square."""
    x = 1 / mp.sqrt(square)
    value = mp.hankel1(order, x) * mp.expj((2 * order + 1) * mp.pi / 4 - x) * mp.sqrt(mp.pi * x / 2)
    return [((value.real - 1) / square, square), (value.imag * x, 1 / x)]


def far_modified(order: int) -> Callable[[Real], tuple[Real, Real]]:
    return relative(lambda q: mp.besseli(order, 1 / q) * mp.exp(-1 / q) / mp.sqrt(q))


SERIES = [
    Series(
        "EXP",
        "e^r = 1 + r + r² P(r)",
        lambda r: ((mp.expm1(r) - r) / r**2, r**2 / abs(mp.expm1(r))),
        spans((3, 5, 10), -0.3467, 0.3467),
    ),
    Series("LOG", "ln((2 + u) / (2 - u)) = u + u³ P(u²)", odd(logarithm), spans((0, 3, 7), 0, 0.1178)),
    Series("FINE_LOG", "ln((2 + u) / (2 - u)) = u + u³ / 12 + u⁵ P(u²)", fine_logarithm, spans((0, 3, 7), 0, 0.1178)),
    Series("SIN", "sin r = r + r³ P(r²)", odd(mp.sin), spans((2, 3, 6), 0, 0.636)),
    Series(
        "COS",
        "cos r = 1 + r² P(r²)",
        lambda z: ((mp.cos(mp.sqrt(z)) - 1) / z, z / mp.cos(mp.sqrt(z))),
        spans((2, 4, 7), 0, 0.636),
    ),
    Series("ASIN", "asin x = x + x³ P(x²)", odd(mp.asin), spans((2, 5, 12), 0, 0.25)),
    Series("ATAN", "atan x = x + x³ P(x²)", odd(mp.atan), spans((4, 8, 20), 0, 1)),
    Series("TANH", "tanh x = x + x³ P(x²)", odd(mp.tanh), spans((0, 7, 0), 0, 1.21)),
    Series("SMALL_ERF", "erf x = x + x P(x²)", small_erf, spans((4, 7, 12), 0, 1)),
    Series(
        "LARGE_ERF",
        "erf x = 1 - 2^P(x)",
        lambda x: (mp.log(mp.erfc(x), 2), mp.erfc(x) * mp.ln2),
        [Span(4, 1, 2.75, 1), Span(7, 1, 3.9375, 1), Span(18, 1, 5.9375, 1)],
    ),
    Series("ERFCX", "(1 + 2x) erfcx x = 1 + P((x - 3) / (x + 3))", scaled_erfc, spans((7, 12, 25), -1, 1)),
    Series(
        "CENTRAL_ERFINV",
        "erfinv x = x P(w), for w = -ln(1 - x²)",
        relative(central_erfinv),
        [Span(5, 0, 5, 2.5), Span(10, 0, 5, 2.5), Span(24, 0, 6, 3)],
    ),
    Series(
        "OUTER_ERFINV",
        "erfinv x = √w P(w^(-1/4))",
        relative(outer_erfinv),
        [Span(4, 0.48, 0.669, 0.5), Span(10, 0.31, 0.669, 0.5), Span(40, 0.191, 0.639, 0.4375)],
    ),
    Series(
        "GAMMA",
        "Γ(t) = t^(t - 1/2) e^(1 - t) P(1 / t)",
        relative(lambda q: mp.exp(binet(1 / q) - 1) * mp.sqrt(2 * mp.pi)),
        spans((3, 7, 22), 0.004, 1, 0.5),
    ),
    Series(
        "NEAR_LGAMMA",
        "ln Γ(2 + f) = f P(f)",
        relative(lambda f: mp.loggamma(2 + f) / f),
        spans((6, 10, 21), -0.7001, 0.3001),
    ),
    Series(
        "FAR_LGAMMA",
        "ln Γ(x) = (x - 1/2) ln x - x + ln(2π) / 2 + P(1 / x²) / x",
        lambda z: (binet(1 / mp.sqrt(z)) / mp.sqrt(z), mp.sqrt(z) / 2),
        spans((1, 2, 8), 0, 0.0541),
    ),
    Series("NEAR_J0", "J₀ x = 1 + x² P(x²)", near_bessel(mp.besselj, 0), spans((5, 7, 12), 0, 16, 8)),
    Series("NEAR_J1", "J₁ x = x (1/2 + x² P(x²))", near_bessel(mp.besselj, 1), spans((5, 7, 11), 0, 16, 8)),
    Series("NEAR_Y0", "Y₀ x = 2/π ln x J₀ x + P(x²)", near_second_kind(0), spans((6, 9, 13), 0, 16, 8)),
    Series("NEAR_Y1", "Y₁ x = 2/π (ln x J₁ x - 1/x) + x P(x²)", near_second_kind(1), spans((6, 8, 12), 0, 16, 8)),
    Series("P0", "P₀ x = 1 + P(1 / x²) / x²", lambda z: hankel(0, z)[0], spans((2, 4, 21), 0, 0.0625)),
    Series("Q0", "Q₀ x = P(1 / x²) / x", lambda z: hankel(0, z)[1], spans((2, 5, 21), 0, 0.0625)),
    Series("P1", "P₁ x = 1 + P(1 / x²) / x²", lambda z: hankel(1, z)[0], spans((2, 4, 21), 0, 0.0625)),
    Series("Q1", "Q₁ x = P(1 / x²) / x", lambda z: hankel(1, z)[1], spans((2, 5, 21), 0, 0.0625)),
    Series("NEAR_I0", "I₀ x = 1 + x² P(x²)", near_bessel(mp.besseli, 0), spans((7, 9, 15), 0, 64)),
    Series("NEAR_I1", "I₁ x = x (1/2 + x² P(x²))", near_bessel(mp.besseli, 1), spans((6, 9, 14), 0, 64)),
    Series("FAR_I0", "I₀ x = e^x P(1 / x) / √x", far_modified(0), spans((3, 6, 24), 0.0009, 0.125, 0.0625)),
    Series("FAR_I1", "I₁ x = e^x P(1 / x) / √x", far_modified(1), spans((3, 6, 24), 0.0009, 0.125, 0.0625)),
]

CONSTANTS = {
    "PI": mp.pi,
    "LN_2": mp.ln2,
    "LN_10": mp.ln10,
    "LOG2_E": 1 / mp.ln2,
    "LOG10_E": 1 / mp.ln10,
    "LOG10_2": mp.ln2 / mp.ln10,
    "TWELFTH": mp.mpf(1) / 12,
    "LN_SQRT_TAU_OVER_E": (mp.log(2 * mp.pi) - 1) / 2,
}


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    runs = groupby(range(len(errors)), lambda index: errors[index] > 0)
    peaks = [max(run, key=lambda index: abs(errors[index])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def fit(series: Series, span: Span, bits: int) -> tuple[list[Real], Real]:
    """The coefficients, and the largest error that they leave."""
    count, low, high, centre = span
    points = [low + (high - low) * mp.sin(mp.pi * (index + 0.5) / GRID / 2) ** 2 for index in range(GRID)]
    targets = [series.target(point) for point in points]
    rows = [[weight * (x - centre) ** power for power in range(count)] for x, (_, weight) in zip(points, targets)]
    wanted = [value * weight for value, weight in targets]

    def errors(terms: list[Real]) -> list[Real]:
        return [mp.fdot(row, terms) - value for row, value in zip(rows, wanted)]

    columns = list(zip(*rows))
    gram = mp.matrix([[mp.fdot(left, right) for left in columns] for right in columns])
    terms = list(mp.lu_solve(gram, [mp.fdot(column, wanted) for column in columns]))
    for _ in range(EXCHANGES):
        peaks = alternating_peaks(errors(terms), count + 1)
        system = [[*rows[peak], (-1) ** place] for place, peak in enumerate(peaks)]
        terms = list(mp.lu_solve(system, [wanted[peak] for peak in peaks]))[:count]

    for power in range(count):
        loss = terms[power] - rounded(terms[power], bits)
        terms[power] = rounded(terms[power], bits)
        if (rest := power + 1) < count:
            amends = mp.lu_solve(gram[rest:, rest:], gram[rest:, power] * loss)
            terms[rest:] = [term + amend for term, amend in zip(terms[rest:], amends)]
    return terms, max(map(abs, errors(terms)))


def listed(numbers: list[Real]) -> str:
    return ", ".join(repr(float(number)) for number in numbers)


def write_series(series: Series) -> str:
    fits = [fit(series, span, bits) if span.count_of_terms else ([], 0) for span, bits in zip(series.spans, BITS)]
    errors = ", ".join(f"2^{float(mp.log(error, 2)):.1f}" if error else "none" for _, error in fits)
    lines = [
        f"/// `{series.meaning}`. Errors: {errors}.",
        f"pub const {series.name}: Series<{sum(len(terms) for terms, _ in fits)}> = Series {{",
        f"    counts: {[span.count_of_terms for span in series.spans]},",
        f"    centres: [{listed([span.centre for span in series.spans])}],",
        f"    ends: [{listed([span.high for span in series.spans])}],",
        "    terms: [",
        *("        " + line for terms, _ in fits if terms for line in textwrap.wrap(listed(terms) + ",", 112)),
    ]
    return "\n".join([*lines, "    ],", "};"])


def write_constant(name: str, value: Real) -> str:
    parts: list[Real] = []
    for _ in range(3):
        parts.append(rounded(value - sum(parts), 53))
    return f"pub const {name}: Constant =\n    Constant([{listed(parts)}]);"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only see that the file is up to date")
    check = parser.parse_args().check
    head = [
        "//! Written by `coefficients.py`. The errors are those in a function's result, for `f16`, `f32` and `f64`.",
        "#![allow(clippy::approx_constant)]",
        "use super::number::{Constant, Series};",
    ]
    constants = "\n".join(write_constant(name, value) for name, value in CONSTANTS.items())
    text = "\n\n".join([*head, constants, *map(write_series, SERIES)]) + "\n"
    if check:
        is_current = OUTPUT.read_text(encoding="utf-8") == text
        print(f"{OUTPUT.name} is {'up to date' if is_current else 'out of date'}")
        return int(not is_current)
    OUTPUT.write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
