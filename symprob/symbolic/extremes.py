"""The laws of minima, maxima and order statistics, from distribution functions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from sympy import Add, Dummy, Expr, Mul, S, Symbol

from symprob.algebra.functions import derivative
from symprob.algebra.regions import indicator
from symprob.algebra.relations import between, lt
from symprob.algebra.rewriting import substitute
from symprob.algebra.special import gamma_of
from symprob.algebra.switches import extreme
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Work
from symprob.model.laws import Law, Piece
from symprob.model.model import Kind, Model
from symprob.results.errors import NoMethodError
from symprob.symbolic.shapes import Shape


class Cumulative:
    """A variable's distribution function, and the ends of the stretch where it rises."""

    def __init__(self, subject: Expr, model: Model, work: Work) -> None:
        inner = work.branch()
        shape = Shape(subject, (), model, inner)
        if not shape.whole and model.kind(subject) is not Kind.CONTINUOUS:
            raise NoMethodError("order statistics need a density, or a law on the integers")
        self.whole, self.x, self.parts = shape.whole, shape.x, shape.parts(shape.cdf)
        self.parts = [
            part._replace(value=simplified(part.value, work.domain)) for part in self.parts
        ]
        self.lo = next(part.lo for part in self.parts if part.value != 0)
        self.hi = next((p.hi for p in reversed(self.parts) if p.value != 1), self.lo - 1)
        self.hi += int(self.whole)
        inner.steps = []
        work.adopt(inner)

    def __call__(self, y: Expr, inside: bool = False) -> Expr:
        """F(y). If y is known to be `inside` the support, one formula may serve."""
        parts = [p for p in self.parts if p.value != 0 and not (inside and p.value == 1)]
        if inside and len(parts) == 1:
            return substitute(parts[0].value, {self.x: y})
        return Add(
            *(
                indicator(between(lo, y, hi, closed=self.whole)) * substitute(value, {self.x: y})
                for lo, hi, value in parts
            )
        )


def law_of_order_statistics(
    subject: Expr, ranks: Sequence[Expr], size: Expr, model: Model, work: Work
) -> Law:
    """The joint law of the members at these rising ranks."""
    cdf, ys = Cumulative(subject, model, work), [Dummy("Y") for _ in ranks]
    if cdf.whole:
        if len(ranks) > 1 or ranks[0] not in (1, size):
            raise NoMethodError("on the integers, only the minimum or the maximum has a formula")
        return _law_of_one(ys[0], [(cdf, size)], ranks[0] == size, work)
    levels = [S.Zero, *(cdf(y, inside=True) for y in ys), S.One]
    counts = [above - below - 1 for below, above in pairwise([S.Zero, *ranks, size + 1])]
    gaps = [simplified(above - below, work.domain) for below, above in pairwise(levels)]
    density = Mul(
        gamma_of(size + 1),
        *(gap**count / gamma_of(count + 1) for gap, count in zip(gaps, counts, strict=True)),
        *(derivative(level, y) for level, y in zip(levels[1:], ys, strict=False)),
    )
    work.step("order statistics: so many members fall in each gap", None, density)
    region = [c for y in ys for c in between(cdf.lo, y, cdf.hi, closed=False)]
    return Law(
        tuple(ys), (Piece(density, (*region, *(lt(*pair) for pair in pairwise(ys))), tuple(ys)),)
    )


def law_of_extreme(
    parts: Sequence[Expr], highest: bool, model: Model, work: Work
) -> tuple[Expr, Law]:
    cdfs, y = [Cumulative(part, model, work) for part in parts], Dummy("Y")
    if len({cdf.whole for cdf in cdfs}) > 1:
        raise NoMethodError("the extreme is of discrete and continuous variables together")
    return y, _law_of_one(y, [(cdf, S.One) for cdf in cdfs], highest, work)


def _law_of_one(
    y: Symbol, cdfs: Sequence[tuple[Cumulative, Expr]], highest: bool, work: Work
) -> Law:
    """A maximum is at most y just when every variable is, and a minimum exceeds it likewise."""
    lo, hi = (
        extreme(tuple(getattr(cdf, end) for cdf, _ in cdfs), work, least=not highest)
        for end in ("lo", "hi")
    )
    whole = cdfs[0][0].whole

    def all_on_one_side(at: Expr) -> Expr:
        levels = [(cdf(at, not whole and (cdf.lo, cdf.hi) == (lo, hi)), n) for cdf, n in cdfs]
        return Mul(*((level if highest else 1 - level) ** n for level, n in levels))

    tail = all_on_one_side(y)
    rise = tail - all_on_one_side(y - 1) if whole else derivative(tail, y)
    work.step(
        "the distribution functions multiply" if highest else "the survival functions multiply"
    )
    variables = ((), (y,)) if whole else ((y,), ())
    return Law(
        (y,), (Piece(rise if highest else -rise, between(lo, y, hi, closed=whole), *variables),)
    )
