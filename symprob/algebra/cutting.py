"""Runs a derivation over a range, and cuts the range wherever the derivation asks about it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from sympy import Basic, Expr, Symbol

from symprob.algebra.relations import spelled
from symprob.algebra.work import MOST_CASES, Impossible, Split, Work, having_sign
from symprob.results.errors import NoMethodError

T = TypeVar("T")
Facts = tuple[Basic, ...]


def cut_as_asked(
    derive: Callable[[Work, Expr, Expr], T],
    x: Symbol,
    lo: Expr,
    hi: Expr,
    work_on: Callable[[Expr, Expr, Facts], Work | None],
    parts_by_sign: Callable[[Split, Expr, Expr], list[tuple[Expr, Expr, int]]],
) -> Iterator[tuple[Expr, Expr, T, Work]]:
    """Each part's ends, value and work, from left to right.

    `work_on` gives None for an empty part. `parts_by_sign` gives ends and a mask of signs.
    """
    waiting: list[tuple[Expr, Expr, Facts]] = [(lo, hi, ())]
    for _ in range(2 * MOST_CASES):
        if not waiting:
            return
        lo, hi, facts = waiting.pop()
        if (branch := work_on(lo, hi, facts)) is None:
            continue
        try:
            value = derive(branch, lo, hi)
        except Impossible:
            continue
        except Split as split:
            if not split.margin.has(x):
                raise
            for a, b, mask in reversed(parts_by_sign(split, lo, hi)):
                if (fact := having_sign(split.margin, mask)) in facts:
                    raise NoMethodError(
                        f"cannot find the sign of {spelled(split.margin)}"
                    ) from None
                waiting.append((a, b, (*facts, fact)))
        else:
            yield lo, hi, value, branch
    raise NoMethodError(f"the range of {x.name} falls into more than {MOST_CASES} parts")
