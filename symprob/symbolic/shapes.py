"""Quantiles and modes, read off a law's distribution function and density, part by part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from sympy import Expr, Integer, S, Symbol, ceiling, floor
from sympy.logic.boolalg import Boolean

from symprob.algebra.charts import partition, sign_chart
from symprob.algebra.domain import Domain
from symprob.algebra.functions import Indicator, derivative
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import coefficients
from symprob.algebra.ranges import integer_partition
from symprob.algebra.rational import expand, factorise
from symprob.algebra.relations import between, eq, ge, le
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Impossible, Work
from symprob.model.model import Kind, Model
from symprob.results.errors import NoMethodError
from symprob.symbolic.averages import Averages, Excluded

UNBOUNDED = "the density is unbounded there"
_FARTHEST_SEARCH = 2**40


class Part(NamedTuple):
    """A function's formula on an open interval, or on a range of integers."""

    lo: Expr
    hi: Expr
    value: Expr


class Shape:
    """The law of one random expression, given some events."""

    def __init__(self, subject: Expr, events: Sequence[Boolean], model: Model, work: Work) -> None:
        self.subject, self.events, self.model, self.work = subject, events, model, work
        self.whole = model.is_whole(subject, work.domain)
        self.x = work.variable("x y z", subject, *events, *model.parameters_of(subject, *events))

    def parts(self, function: Callable[[Averages], Expr]) -> list[Part]:
        """A function of x along the line, from left to right."""
        cut = integer_partition if self.whole else partition
        found: list[Part] = []
        for lo, hi, value, branch in cut(
            lambda w, *_: function(Averages(self.model, w)),
            self.x,
            -S.Infinity,
            S.Infinity,
            self.work,
        ):
            if any(condition.has(self.x) for condition in branch.conditions):
                raise NoMethodError("the density is infinite on a part of its range")
            self.work.adopt(branch)
            found.append(Part(lo, hi, value))
        return found

    def density(self) -> list[Part]:
        subject, point = [self.subject], [self.x]
        parts = self.parts(
            lambda a: simplified(a.density(subject, point, self.events), a.work.domain)
        )
        return [part for part in parts if part.value != 0]

    def cdf(self, averages: Averages) -> Expr:
        law = None if self.events else averages.own_law([self.subject])
        if law and len(law.pieces) == 1 and (piece := law.pieces[0]).cdf is not None:
            at = {self.subject: self.x}
            if all(averages.work.decide(substitute(c, at)) for c in piece.region):
                return substitute(piece.cdf, at)
        return averages.expectation(Indicator(le(self.subject, self.x)), self.events)

    def quantile(self, p: Expr) -> Expr:
        """The least x with F(x) >= p."""
        x, work = self.x, self.work
        parts = self.parts(self.cdf)
        for (lo, hi, cdf), following in zip(parts, [*parts[1:], None], strict=True):
            if following is not None and not work.decide(ge(self._at(cdf, hi, -1), p)):
                continue
            if not lo.is_infinite and work.decide(ge(self._at(cdf, lo, 1), p)):
                return lo
            if following and not self.whole and self._at(cdf - p, hi, -1) == 0:
                return hi
            work.step("solve for x", cdf, p)
            if self.whole and (cdf - p).free_symbols == {x}:
                return self._search(cdf - p, lo, hi)
            ends = (lo, hi + 1) if self.whole else (lo, hi)
            chart = sign_chart(cdf - p, x, *ends, work)
            if chart[0].sign >= 0 or chart[-1].sign < 0:  # but F passes p between the ends
                raise Impossible
            root = next(stretch.lo for stretch in chart if stretch.sign >= 0)
            return ceiling(root) if self.whole else root
        raise NoMethodError("the distribution function was not found")

    def _at(self, f: Expr, end: Expr, side: int) -> Expr:
        return simplified(limit(f, self.x, end, side, self.work), self.work.domain)

    def _search(self, excess: Expr, lo: Expr, hi: Expr) -> Expr:
        """Bisect for the first integer past lo at which an increasing function is not negative."""

        def reached(k: int) -> bool:
            return k >= hi or self.work.sign(substitute(excess, {self.x: Integer(k)})) >= 0

        if not lo.is_Integer:
            raise NoMethodError("the support has no least value to search from")
        below, step = lo.p, 1
        while not reached(below + step):
            below, step = below + step, 2 * step
            if step > _FARTHEST_SEARCH:
                raise NoMethodError("the quantile is too far out to search for")
        while step > 1:
            step //= 2
            below += 0 if reached(below + step) else step
        return Integer(below + 1)

    def mode(self, for_a_claim: bool) -> Expr:
        """A formula may give one of two equal neighbours; a claim is not judged at such a tie."""
        kind = self.model.kind(self.subject)
        if kind is Kind.CONTINUOUS:
            peaks = self._continuous_peaks()
        elif self.whole:
            peaks = [
                peak for part in self.density() for peak in self._whole_peaks(part, for_a_claim)
            ]
        else:
            peaks = self._atoms()
        if not peaks:
            raise NoMethodError("the density has no highest point")
        best, tied = peaks[0], False
        for peak in peaks[1:]:
            both_unbounded = peak[1].is_infinite and best[1].is_infinite
            order = (
                0
                if both_unbounded
                else self.work.sign(simplified(peak[1] - best[1], self.work.domain))
            )
            if order > 0:
                best, tied = peak, False
            elif order == 0 and (peak[0] is None or peak[0] != best[0]):
                tied = True
        if tied or best[0] is None:
            raise Excluded("the mode is not unique")
        self.work.step(
            UNBOUNDED if best[1].is_infinite else "the density is highest at", None, best[0]
        )
        return best[0]

    def _atoms(self) -> list[tuple[Expr | None, Expr]]:
        law = Averages(self.model, self.work).own_law([self.subject])
        if law is None or any(piece.free for piece in law.pieces):
            raise NoMethodError("a mode needs a density, a law on the integers or a table")
        values = dict.fromkeys(piece.fixed[0][1] for piece in law.pieces)
        averages = Averages(self.model, self.work)
        return [
            (v, averages.expectation(Indicator(eq(self.subject, v)), self.events)) for v in values
        ]

    def _continuous_peaks(self) -> list[tuple[Expr | None, Expr]]:
        """The local maxima with their heights. A flat stretch has no single place."""
        x, peaks = self.x, []
        for lo, hi, f in self.density():
            inside = self.work.domain.given(*between(lo, x, hi, closed=False))
            slope = factorise(derivative(Opener(inside, factor_sums=False).logarithm(f), x))
            self.work.step("the slope of the log-density", None, slope)
            chart = sign_chart(slope, x, lo, hi, self.work)
            places = [(None, lo, 1)] if any(s.sign == 0 for s in chart) else []
            places += [(lo, lo, 1)] if chart[0].sign < 0 else []
            places += [(a.hi, a.hi, -1) for a, b in pairwise(chart) if a.sign > 0 > b.sign]
            places += [(hi, hi, -1)] if chart[-1].sign > 0 else []
            peaks += [(place, f, at, side, at not in (lo, hi)) for place, at, side in places]
        if len(peaks) == 1 and peaks[0][4]:
            return [(peaks[0][0], S.One)]  # there is nothing to compare its height with
        return [(place, self._at(f, at, side)) for place, f, at, side, _ in peaks]

    def _whole_peaks(self, part: Part, for_a_claim: bool) -> list[tuple[Expr | None, Expr]]:
        """The masses rise while f(k + 1)/f(k) > 1."""
        (lo, hi, f), k, work = part, self.x, self.work
        places: list[Expr | None] = [lo]
        if lo != hi:
            inside = work.domain.given(*between(lo, k, hi - 1, closed=True), integers=(k,))
            gain = factorise(simplified(substitute(f, {k: k + 1}) / f, inside) - 1)
            work.step("f(x + 1)/f(x) - 1", None, gain)
            if (turn := _single_turn(gain, k, lo, hi, inside)) is not None:
                if (for_a_claim or turn.is_number) and work.decide(eq(floor(turn), turn)):
                    raise Excluded("the mode is not unique")
                return [
                    (place := floor(simplified(turn + 1, work.domain)), substitute(f, {k: place}))
                ]
            chart = sign_chart(gain, k, lo, hi, work)
            first = work.sign(substitute(gain, {k: lo})) if not lo.is_infinite else 1
            if first == 0 and not for_a_claim and chart[0].sign < 0 and work.domain.constraints:
                return [(lo + 1, substitute(f, {k: lo}))]
            places = [None] if first == 0 and chart[0].sign <= 0 else [lo] if first < 0 else []
            places += [hi] if chart[-1].sign > 0 else []
            for turn in (a.hi for a, b in pairwise(chart) if a.sign > 0 > b.sign):
                if (for_a_claim or turn.is_number) and work.decide(eq(floor(turn), turn)):
                    raise Excluded("the mode is not unique")
                places.append(floor(factorise(turn + 1)))
        return [(place, substitute(f, {k: lo if place is None else place})) for place in places]


def _single_turn(gain: Expr, k: Symbol, lo: Expr, hi: Expr, inside: Domain) -> Expr | None:
    """The root of a gain that falls linearly, if it is sure to lie between lo - 1 and hi."""
    top, bottom = gain.as_numer_denom()
    line = coefficients(expand(top if inside.is_positive(bottom) else -top), k, most=1)
    if not (line and len(line) == 2 and inside.is_nonzero(bottom) and inside.is_negative(line[1])):
        return None
    outside = Domain([c for c in inside.constraints if not c.has(k)], inside.integers)
    at_ends = [
        side * (line[0] + line[1] * end)
        for end, side in ((lo - 1, 1), (hi, -1))
        if not end.is_infinite
    ]
    return (
        factorise(-line[0] / line[1])
        if all(outside.is_positive(factorise(e)) for e in at_ends)
        else None
    )
