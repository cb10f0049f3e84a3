"""Sums of p(j) t(j) over j = 0..last, where t(j + 1)/t(j) is a rational function of j."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from math import comb

from sympy import Add, Expr, Mul, S, exp
from sympy.functions.combinatorial.numbers import stirling

from symprob.algebra.hypergeometric import hypergeometric, is_count, lerch, pochhammers
from symprob.algebra.polynomials import (
    evaluated,
    multiply,
    nonzero_terms,
    partial_fractions,
    shifted,
)
from symprob.algebra.rational import cancels, expand, factorise
from symprob.algebra.relations import le, lt
from symprob.algebra.rewriting import real_part
from symprob.algebra.special import gamma_of
from symprob.algebra.work import Divergent, Work
from symprob.results.errors import NoMethodError


@dataclass(frozen=True)
class Series:
    """The terms p(j) z^j (a_1)_j (a_2)_j ... / ((b_1)_j (b_2)_j ...). No j! is implied."""

    polynomial: list[Expr]
    upper: list[Expr]
    lower: list[Expr]
    z: Expr

    def name(self) -> str:
        shape = len(self.upper), len(self.lower)
        if shape == (0, 0):
            return "sum of powers" if self.z == 1 else "geometric series"
        names = {(0, 1): "exponential series", (1, 1): "binomial series", (0, 2): "Bessel series"}
        vandermonde = shape == (2, 2) and self.z == 1
        return names.get(shape, "Gauss's sum" if vandermonde else "hypergeometric series")

    def reduced(self) -> Series:
        """(b + n)_j/(b)_j is a polynomial in j."""
        upper, lower, p = list(self.upper), list(self.lower), self.polynomial
        while pairs := [(a - b, a, b) for a in upper for b in lower if is_count(a - b)]:
            n, a, b = min(pairs, key=lambda pair: pair[0])
            upper.remove(a)
            lower.remove(b)
            for i in range(n.p):
                p = multiply(p, [S.One, 1 / (b + i)])
        return Series(p, upper, lower, self.z)

    def factor(self, j: Expr, work: Work) -> Expr:
        """t(j), which is the term without its polynomial."""
        rising = [_pochhammer(a, j, work) for a in self.upper]
        return Mul(*rising, self.z**j) / Mul(*(_pochhammer(b, j, work) for b in self.lower))


def _pochhammer(a: Expr, j: Expr, work: Work) -> Expr:
    if work.domain.is_positive(2 - a - j) and not work.domain.is_positive(a):
        return (-1) ** j * gamma_of(1 - a) / gamma_of(1 - a - j)
    return gamma_of(a + j) / gamma_of(a)


def magnitude(z: Expr, work: Work) -> Expr | None:
    """|z|, unless z is real and of unknown sign."""
    if z.has(S.ImaginaryUnit):
        factors = [exp(real_part(f.args[0])) if isinstance(f, exp) else f for f in Mul.make_args(z)]
        z = Mul(*(f for f in factors if f is not S.ImaginaryUnit))
        if z.has(S.ImaginaryUnit):
            raise NoMethodError("cannot find the size of the ratio of terms")
    return z if work.domain.is_nonnegative(z) else -z if work.domain.is_nonpositive(z) else None


def require_convergence(z: Expr, excess: Expr, work: Work) -> None:
    """For terms that behave as z^j j^-(1 + excess)."""
    size = magnitude(z, work)
    if size is not None and cancels(size - 1):
        work.require_positive(excess)
        return
    within = le if work.domain.is_positive(real_part(excess)) else lt
    if size is None:
        work.require(within(-1, z))
    work.require(within(z if size is None else size, 1))


def series_sum(series: Series, last: Expr, work: Work) -> Expr:
    if last.is_infinite:
        if len(series.upper) > len(series.lower):
            raise Divergent
        if len(series.upper) == len(series.lower):
            excess = Add(*series.lower) - Add(*series.upper) - len(series.polynomial)
            require_convergence(series.z, excess, work)
    if series.upper and (poles := _poles(series)) is not None:
        return _rational_sum(series, *poles, last, work)
    remainder, telescoped = _telescoped(series, last, work)
    if not any(remainder.polynomial):
        return telescoped
    whole = _to_the_end(remainder, work)
    if last.is_infinite or any(cancels(a + last) for a in series.upper):
        return telescoped + whole
    return telescoped + whole - _tail(remainder, last + 1, work)


def _telescoped(series: Series, last: Expr, work: Work) -> tuple[Series, Expr]:
    """Lower the polynomial's degree by differences, and sum those.

    With t(j+1)/t(j) = A(j)/B(j), the difference of q(j) B(j-1) t(j) is
    (q(j+1) A(j) - q(j) B(j-1)) t(j).
    """
    above, below = [series.z], [S.One]
    for a in series.upper:
        above = multiply(above, [a, S.One])
    for b in series.lower:
        below = multiply(below, [b - 1, S.One])
    rise = max(len(above), len(below)) - 1 - (len(above) == len(below) and series.z == 1)
    p, divisors = list(series.polynomial), []
    q: list[tuple[int, Expr]] = []
    for degree in range(len(p) - 1, max(rise, 0) - 1, -1):
        d = degree - rise
        forward = multiply([S(comb(d, i)) for i in range(d + 1)], above) + [S.Zero] * len(below)
        backward = [S.Zero] * d + below + [S.Zero] * len(above)
        image = [forward[i] - backward[i] for i in range(degree + 1)]
        if p[degree] == 0 or cancels(image[degree]):
            continue
        weight = p[degree] / image[degree]
        weight = factorise(weight) if len(q) > 1 else weight
        p[: degree + 1] = [*(p[i] - weight * image[i] for i in range(degree)), S.Zero]
        q.append((d, weight))
        divisors.append(image[degree])
    if all(map(cancels, p)):  # the sum may then be 0 but for a whole parameter that a divisor kills
        for divisor in divisors:
            work.insist_nonzero(divisor)
    value = -below[0] * Add(*(weight for d, weight in q if d == 0))
    if q and not last.is_infinite and not cancels(edge := evaluated(above, last)):
        at_end = Add(*(weight * (last + 1) ** d for d, weight in q))
        value += at_end * edge * series.factor(last, work)
    return replace(series, polynomial=[S.Zero if cancels(c) else c for c in p]), value


def _to_the_end(series: Series, work: Work) -> Expr:
    """Each falling power j (j-1) ... (j-i+1) shifts the series by i."""
    upper, lower, p = list(series.upper), list(series.lower), series.polynomial
    if S.One in lower:
        lower.remove(S.One)
    else:
        upper.append(S.One)
    falling = [Add(*(stirling(n, i) * p[n] for n in range(i, len(p)))) for i in range(len(p))]
    return Add(
        *(
            c
            * pochhammers(upper, lower, i)
            * series.z**i
            * hypergeometric([a + i for a in upper], [b + i for b in lower], series.z, work)
            for i, c in nonzero_terms(falling)
        )
    )


def _tail(series: Series, first: Expr, work: Work) -> Expr:
    """The terms from `first` on, which a finite sum leaves out of the whole series."""
    domain = work.domain
    ending = [a for a in series.upper if domain.is_integer(a) and domain.is_nonpositive(a)]
    if ending and not all(work.decide(le(first, -a)) for a in ending):
        return S.Zero
    if not ending and len(series.upper) >= len(series.lower):
        size = magnitude(series.z, work)
        excess = Add(*series.lower) - Add(*series.upper) - len(nonzero_terms(series.polynomial))
        converges = size is not None and domain.is_positive(excess if size == 1 else 1 - size)
        if len(series.upper) > len(series.lower) or not converges:
            raise NoMethodError("the finite sum is no difference of convergent series")
    upper, lower = ([expand(c + first) for c in side] for side in (series.upper, series.lower))
    moved = Series(shifted(series.polynomial, first), upper, lower, series.z)
    return series.factor(first, work) * _to_the_end(moved, work)


def _poles(series: Series) -> tuple[Expr, Counter[Expr]] | None:
    """If t(j)/z^j is rational: its constant, and each c of its factors 1/(j + c)."""
    lower, offsets = list(series.lower), []
    for a in series.upper:
        b = min((b for b in lower if is_count(b - a)), key=lambda b: b - a, default=None)
        if b is None:
            return None
        lower.remove(b)
        offsets += [a + i for i in range((b - a).p)]
    return None if lower or S.Zero in offsets else (Mul(*offsets), Counter(offsets))


def _rational_sum(
    series: Series, constant: Expr, poles: Counter[Expr], last: Expr, work: Work
) -> Expr:
    """By partial fractions, into digamma, zeta and polylogarithm values."""
    offsets = list(poles)
    quotient, fractions = partial_fractions(
        series.polynomial, [([c, S.One], poles[c]) for c in offsets]
    )
    parts = [top[0] * power_sum(series.z, S(m), offsets[i], last, work) for top, i, m in fractions]
    if quotient:
        parts.append(_telescoped(Series(quotient, [], [], series.z), last, work)[1])
    return constant * Add(*parts)


def power_sum(z: Expr, s: Expr, c: Expr, last: Expr, work: Work) -> Expr:
    """The sum of z^j/(j + c)^s over j = 0..last."""
    if last.is_infinite:
        return lerch(z, s, c)
    if s.is_Integer and work.domain.is_negative(c + last):
        return (-1) ** s * z**last * power_sum(1 / z, s, -c - last, last, work)
    if z != 1 and (size := magnitude(z, work)) is not None and work.domain.is_positive(size - 1):
        raise NoMethodError("the finite sum is no difference of convergent series")
    return lerch(z, s, c) - z ** (last + 1) * lerch(z, s, expand(c + last + 1))
