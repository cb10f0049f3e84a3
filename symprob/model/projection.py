"""Linear inequalities with some unknowns eliminated, where coefficients may hold parameters."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sympy import Add, Dummy, Expr, S, Symbol

from symprob.algebra.domain import Domain
from symprob.algebra.rational import expand, factorise
from symprob.results.errors import NoMethodError

MOST_GIVEN = 300  # enough for the cells of 8 events
MOST_DERIVED = 2_000
_CANDIDATES = 16  # the unknowns among which the cheapest to eliminate is sought


class Inequality(NamedTuple):
    """sum(slope * unknown) + constant is positive (strict) or not negative.

    Bit i of `sources` is set if the i-th of the original inequalities went into this one.
    """

    slopes: dict[Symbol, Expr]
    constant: Expr
    strict: bool
    sources: int = 0


def linear(e: Expr, unknowns: Collection[Symbol], strict: bool = False) -> Inequality | None:
    """None if the expression is not linear in the unknowns."""
    parts: dict[Expr, list[Expr]] = {}
    for term in Add.make_args(expand(e)):
        inside = [s for s in term.free_symbols if s in unknowns]
        slope, unknown = term.as_independent(*inside, as_Add=False) if inside else (term, S.One)
        if inside and not unknown.is_Symbol:
            return None
        parts.setdefault(unknown, []).append(slope)
    constant = Add(*parts.pop(S.One, []))
    return Inequality({u: Add(*slopes) for u, slopes in parts.items()}, constant, strict)


def _plus(a: Expr, weight: Expr, b: Expr) -> Expr:
    total = a + weight * b
    return total if total.is_Rational else factorise(total)


def _added(row: Inequality, weight: Expr, other: Inequality) -> Inequality:
    slopes = dict(row.slopes)
    for u, slope in other.slopes.items():
        slopes[u] = _plus(slopes.get(u, S.Zero), weight, slope)
        if slopes[u] == 0:
            del slopes[u]
    return row._replace(slopes=slopes, constant=_plus(row.constant, weight, other.constant))


def project(
    rows: Sequence[Inequality], unknowns: Sequence[Symbol], domain: Domain, exact: bool = False
) -> list[Inequality]:
    """What the inequalities say of all else, by Fourier-Motzkin elimination.

    A row with a slope of unknown sign is left out, or if `exact` raises NoMethodError.
    """
    if len(rows) > MOST_GIVEN:
        raise NoMethodError(f"more than {MOST_GIVEN} inequalities tie these probabilities together")
    rows = [row._replace(sources=1 << at) for at, row in enumerate(rows)]
    rows, waiting = _in_slacks(rows, unknowns)
    while waiting := [u for u in waiting if any(u in row.slopes for row in rows)]:
        sides = {u: _sides(rows, u, domain, exact) for u in waiting[:_CANDIDATES]}
        u = min(sides, key=lambda u: len(sides[u][0]) * len(sides[u][1]))
        rows = [row for row in rows if u not in row.slopes]
        pairs = [(low, high) for low in sides[u][0] for high in sides[u][1]]
        for low, high in sorted(pairs, key=lambda p: (p[0].sources | p[1].sources).bit_count()):
            # Chernikov: a row is redundant if another comes from some of the same originals.
            sources = low.sources | high.sources
            if all(row.sources & ~sources for row in rows):
                row = _added(low, -low.slopes[u] / high.slopes[u], high)
                rows.append(row._replace(strict=low.strict or high.strict, sources=sources))
            if len(rows) > MOST_DERIVED:
                raise NoMethodError("there are too many inequalities between these probabilities")
    return rows


def _sides(
    rows: Sequence[Inequality], u: Symbol, domain: Domain, exact: bool
) -> tuple[list[Inequality], list[Inequality]]:
    """The rows that bound an unknown from below, and from above."""
    bounding = [row for row in rows if u in row.slopes]
    lower = [row for row in bounding if domain.is_positive(row.slopes[u])]
    upper = [row for row in bounding if domain.is_negative(row.slopes[u])]
    if exact and len(lower) + len(upper) < len(bounding):
        raise NoMethodError("they depend on the parameters in a way that was not resolved")
    return lower, upper


def _in_slacks(
    rows: list[Inequality], unknowns: Sequence[Symbol]
) -> tuple[list[Inequality], list[Symbol]]:
    """The same system, with the values of some rows as unknowns in place of the old ones.

    Each new unknown is in few rows, which keeps the elimination small.
    """
    simple: list[Inequality] = []
    remaining = set(unknowns)
    slacks: list[Symbol] = []
    while pivots := [
        (len(inside), at, inside)
        for at, row in enumerate(rows)
        if (inside := [u for u in remaining & row.slopes.keys() if row.slopes[u].is_Rational])
    ]:
        _, at, inside = min(pivots, key=lambda pivot: pivot[0])
        pivot, u, slack = rows.pop(at), min(inside, key=str), Dummy()
        zero = pivot._replace(slopes={**pivot.slopes, slack: S.NegativeOne})
        rows = [
            _added(r, -r.slopes[u] / pivot.slopes[u], zero) if u in r.slopes else r for r in rows
        ]
        simple.append(pivot._replace(slopes={slack: S.One}, constant=S.Zero))
        remaining.remove(u)
        slacks.append(slack)
    return rows + simple, slacks + [u for u in unknowns if u in remaining]
