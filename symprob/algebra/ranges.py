"""Ranges of integers, cut where a derivation asks about their variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from sympy import Expr, S, Symbol, ceiling, floor

from symprob.algebra.charts import MASK_OF_SIGN, sign_chart
from symprob.algebra.cutting import Facts, cut_as_asked
from symprob.algebra.relations import between, eq, le
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.switches import extreme
from symprob.algebra.work import Split, Work

T = TypeVar("T")


def whole_bound(bound: Expr, strict: bool, side: int, work: Work) -> Expr:
    """The nearest integer above (side 1) or below (-1) a bound, and beyond it if strict."""
    if bound.is_infinite:
        return bound
    if not work.domain.is_integer(bound):
        rounding = floor if (side > 0) == strict else ceiling
        bound = Opener(work.domain).node(rounding(bound))
    return bound + side if strict else bound


def is_empty_range(lo: Expr, hi: Expr, work: Work) -> bool:
    if lo.is_infinite or hi.is_infinite:
        return lo is S.Infinity or hi is S.NegativeInfinity
    return not work.decide(le(lo, hi))


def integer_partition(
    derive: Callable[[Work, Expr, Expr], T], k: Symbol, lo: Expr, hi: Expr, work: Work
) -> Iterator[tuple[Expr, Expr, T, Work]]:
    """Run a derivation on lo <= k <= hi, cutting the range wherever it asks about k."""

    def work_on(lo: Expr, hi: Expr, facts: Facts) -> Work | None:
        if is_empty_range(lo, hi, work):
            return None
        return work.branch(*between(lo, k, hi, closed=True), *facts, integers=(k,))

    def parts_by_sign(split: Split, lo: Expr, hi: Expr) -> list[tuple[Expr, Expr, int]]:
        return _ranges_by_sign(split, k, lo, hi, work)

    return cut_as_asked(derive, k, lo, hi, work_on, parts_by_sign)


def _ranges_by_sign(
    split: Split, k: Symbol, lo: Expr, hi: Expr, work: Work
) -> list[tuple[Expr, Expr, int]]:
    g = split.margin
    if lo == hi:
        return [(lo, hi, MASK_OF_SIGN[work.sign(substitute(g, {k: lo}))])]
    ends = (-S.Infinity, S.Infinity) if g.is_polynomial(k) else (lo - 1, hi + 1)
    # Each stretch and each point between two, as: start, is it left out, end, the same, sign.
    parts: list[tuple[Expr, bool, Expr, bool, int]] = []
    for a, b, sign in sign_chart(g, k, *ends, work):
        if parts:
            at_cut = work.sign(substitute(g, {k: a})) if parts[-1][4] == sign else 0
            parts.append((a, False, a, False, at_cut))
        parts.append((a, True, b, True, sign))
    joined: list[tuple[Expr, bool, Expr, bool, int]] = []
    for a, open_a, b, open_b, sign in parts:
        mask = next((m for m in split.masks if m & MASK_OF_SIGN[sign]), MASK_OF_SIGN[sign])
        if joined and joined[-1][4] == mask:
            a, open_a = joined.pop()[:2]
        joined.append((a, open_a, b, open_b, mask))
    ranges = []
    for a, open_a, b, open_b, mask in joined:
        first, last = whole_bound(a, open_a, 1, work), whole_bound(b, open_b, -1, work)
        if a == b:  # a single point, which must be whole and within the range
            if all(map(work.decide, (eq(floor(a), a), *between(lo, a, hi, closed=True)))):
                ranges.append((a, a, mask))
        else:
            ranges.append(
                (extreme((lo, first), work, False), extreme((hi, last), work, True), mask)
            )
    return ranges
