"""Hypergeometric and Lerch series under their everyday names. The caller sees to convergence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import permutations
from math import comb

import sympy
from sympy import Add, Expr, Mul, S, exp, gamma, log, polygamma, sqrt

from symprob.algebra.polynomials import rising
from symprob.algebra.rational import cancels, expand, factorise, size
from symprob.algebra.special import beta_of, gamma_of, hurwitz_zeta
from symprob.algebra.work import Work
from symprob.results.errors import NoMethodError

LONGEST_WRITTEN_OUT = 60  # terms


def is_count(n: Expr) -> bool:
    """Whether n is a literal 0, 1, 2, ... small enough to write that many terms."""
    return bool(n.is_Integer) and 0 <= n.p <= LONGEST_WRITTEN_OUT


def hypergeometric(upper: Sequence[Expr], lower: Sequence[Expr], z: Expr, work: Work) -> Expr:
    """The sum of (a_1)_j ... (a_p)_j / ((b_1)_j ... (b_q)_j) z^j/j! over j >= 0."""
    ups, lows, z = [expand(a) for a in upper], [expand(b) for b in lower], factorise(z)
    for a in list(ups):
        if a in lows:
            ups.remove(a)
            lows.remove(a)
    if z == 0:
        return S.One
    if not lows and len(ups) < 2:
        return factorise(1 - z) ** -ups[0] if ups else exp(z)
    if len(ups) == 2 and len(lows) == 1 and z == 1:
        return _gauss(ups[0], ups[1], lows[0], work)
    if counts := [-a for a in ups if is_count(-a)]:
        return _first_terms(ups, lows, z, min(counts).p + 1)
    value = _completed(ups, lows, z, work)
    if value is None and len(lows) == 1 and len(ups) < 3:
        value = _WITH_ONE_LOWER[len(ups)](*ups, lows[0], z, work)
    if value is None and work.effort == 0:
        raise NoMethodError("the series has no name but the hypergeometric function's")
    return sympy.hyper(ups, lows, z) if value is None else value


def _first_terms(upper: Sequence[Expr], lower: Sequence[Expr], z: Expr, count: int) -> Expr:
    return Add(*(pochhammers(upper, [*lower, S.One], j) * z**j for j in range(count)))


def pochhammers(upper: Sequence[Expr], lower: Sequence[Expr], j: int) -> Expr:
    return Mul(*(rising(a, j) for a in upper)) / Mul(*(rising(b, j) for b in lower))


def _gauss(a: Expr, b: Expr, c: Expr, work: Work) -> Expr:
    """2F1(a, b; c; 1). With a = -n it is Vandermonde's (c - b)_n/(c)_n, whatever the sign of c."""
    for first, second in ((a, b), (b, a)):
        if work.domain.is_integer(first) and work.domain.is_positive(1 + first - c):
            top, bottom = 1 - c + second, 1 - c
            if work.domain.is_nonpositive(first):
                return beta_of(bottom + first, top) / beta_of(top + first, bottom)
    return gamma_of(c) * gamma_of(c - a - b) / (gamma_of(c - a) * gamma_of(c - b))


def _completed(upper: list[Expr], lower: list[Expr], z: Expr, work: Work) -> Expr | None:
    """With (1)_j above and (m)_j below, the series is a simpler one that lacks its first terms."""
    m = next((b for b in lower if is_count(b - 2)), None)
    if m is None or S.One not in upper:
        return None
    missing = m.p - 1
    ups, lows = [a - missing for a in upper], [b - missing for b in lower]
    ups.remove(S(1 - missing))
    lows.remove(S.One)
    if any(rising(parameter, missing) == 0 for parameter in ups + lows):
        return None
    whole = hypergeometric(ups, lows, z, work) - _first_terms(ups, lows, z, missing)
    return whole / (pochhammers(ups, [*lows, S.One], missing) * z**missing)


def _bessel(b: Expr, z: Expr, work: Work) -> Expr:
    rising_, w = (True, z) if work.at_most(S.Zero, z) else (False, -z)
    bessel = sympy.besseli if rising_ else sympy.besselj
    return gamma(b) * w ** ((1 - b) / 2) * bessel(b - 1, 2 * sqrt(w))


def _confluent(a: Expr, b: Expr, z: Expr, work: Work) -> Expr | None:
    positive = work.domain.is_positive
    if is_count(expand(a - b)):  # Kummer's transformation ends the series
        return exp(z) * hypergeometric([b - a], [b], -z, work)
    if a == 1 and positive(z) and positive(b - 1):
        return (b - 1) * z ** (1 - b) * exp(z) * sympy.lowergamma(b - 1, z)
    if cancels(b - a - 1) and positive(-z) and positive(a):
        return a * (-z) ** -a * sympy.lowergamma(a, -z)
    if cancels(b - 2 * a) and not (z**2).has(S.ImaginaryUnit):
        return exp(z / 2) * _bessel(a + S.Half, z**2 / 16, work)
    return None


def _ordinary(first: Expr, second: Expr, c: Expr, z: Expr, work: Work) -> Expr | None:
    pairs = list(permutations((first, second)))
    for a, b in pairs:
        if is_count(expand(a - c)):  # Euler's transformation ends the series
            return (1 - z) ** (c - a - b) * hypergeometric([c - a, c - b], [c], z, work)
        if cancels(b - a - S.Half) and (value := _quadratic(a, c, z, work)) is not None:
            return value
    for a, b in pairs:
        if cancels(c - b - 1):  # by Euler again, this is F(c - a, 1; c; z)
            tail = _beta_tail(c - a, c, z, work)
            if tail is not None:
                return (1 - z) ** (1 - a) * tail
        if b == 1 and (tail := _beta_tail(a, c, z, work)) is not None:
            return tail
    return None


_WITH_ONE_LOWER: tuple[Callable[..., Expr | None], ...] = (_bessel, _confluent, _ordinary)


def _quadratic(a: Expr, c: Expr, z: Expr, work: Work) -> Expr | None:
    """2F1(a, a + 1/2; c; z), for the values of c that make it algebraic."""
    catalan = 2 / (1 + sqrt(1 - z))
    if cancels(c - 2 * a - 1):
        return catalan ** (2 * a)
    if cancels(c - 2 * a):
        return catalan ** (2 * a - 1) / sqrt(1 - z)
    if work.domain.is_positive(z):
        root = sqrt(z)
        if c == S.Half:
            return ((1 + root) ** (-2 * a) + (1 - root) ** (-2 * a)) / 2
        if 2 * c == 3 and a != S.Half:
            return ((1 + root) ** (1 - 2 * a) - (1 - root) ** (1 - 2 * a)) / (
                2 * root * (1 - 2 * a)
            )
    return None


def _beta_tail(a: Expr, c: Expr, z: Expr, work: Work) -> Expr | None:
    """2F1(a, 1; c; z) is an incomplete beta integral."""
    if work.domain.is_nonpositive(z):  # Pfaff's transformation brings z into (0, 1)
        tail = _beta_tail(c - a, c, factorise(z / (z - 1)), work)
        return None if tail is None else tail / (1 - z)
    if not (work.domain.is_nonnegative(z) and work.domain.is_positive(c - 1)):
        return None
    integral = incomplete_beta(expand(c - 1), expand(a - c + 1), z, work)
    return None if integral is None else (c - 1) * z ** (1 - c) * (1 - z) ** (c - a - 1) * integral


def incomplete_beta(a: Expr, b: Expr, w: Expr, work: Work) -> Expr | None:
    """An antiderivative of w^(a-1) (1-w)^(b-1) on (0, 1), which vanishes at 0 if a > 0."""
    if is_count(b - 1):
        return _by_binomial_theorem(a, b.p - 1, w)
    if is_count(a - 1):
        return _by_binomial_theorem(b, a.p - 1, S.One) - _by_binomial_theorem(b, a.p - 1, 1 - w)
    if all(is_count(abs(2 * n)) for n in (a, b) if n.is_Rational) and a.is_Rational & b.is_Rational:
        return _by_recurrence(a, b, w)
    if work.domain.is_positive(a) and work.domain.is_positive(b):
        regularised = w if w in (0, 1) else sympy.betainc_regularized(a, b, 0, w)
        return beta_of(a, b) * regularised
    return None


def _by_binomial_theorem(a: Expr, n: int, w: Expr) -> Expr:
    return Add(*(comb(n, i) * (-1) ** i * power_antiderivative(w, a + i) for i in range(n + 1)))


def _by_recurrence(a: Expr, b: Expr, w: Expr) -> Expr:
    """Step a and b, both multiples of 1/2, to 0 or 1/2, where the integral is elementary."""
    if a < 0:
        return (w**a * (1 - w) ** b + (a + b) * _by_recurrence(a + 1, b, w)) / a
    if b < 0:
        return ((a + b) * _by_recurrence(a, b + 1, w) - w**a * (1 - w) ** b) / b
    if a == 1 or b == 1:
        return power_antiderivative(w, a) if b == 1 else 1 / b - power_antiderivative(1 - w, b)
    if a > 1:
        return ((a - 1) * _by_recurrence(a - 1, b, w) - w ** (a - 1) * (1 - w) ** b) / (a + b - 1)
    if b > 1:
        return ((b - 1) * _by_recurrence(a, b - 1, w) + w**a * (1 - w) ** (b - 1)) / (a + b - 1)
    if a == b == 0:
        return log(w) - log(1 - w)
    if a == b:
        odds = w if w == 1 else factorise(w / (1 - w))
        return 2 * (sympy.atan(sqrt(odds)) if size(odds) < size(w) else sympy.asin(sqrt(w)))
    root = sqrt(w if a else 1 - w)
    return (log(1 + root) - log(1 - root)) * (1 if a else -1)


def power_antiderivative(u: Expr, a: Expr) -> Expr:
    """Of u^(a-1). At u = 0 and u = oo, the caller has required that it vanish."""
    if u == 0 or u.is_infinite:
        return S.Zero
    return log(u) if cancels(a) else u**a / a


def lerch(z: Expr, s: Expr, a: Expr) -> Expr:
    """The sum of z^j/(j + a)^s over j >= 0. For z = s = 1, what differences of it come to."""
    if z == 1:
        return -polygamma(0, a) if s == 1 else hurwitz_zeta(s, a)
    if s == 0:
        return 1 / (1 - z)
    if z == -1 and a == 1 and s != 1:
        return (1 - 2 ** (1 - s)) * sympy.zeta(s)
    if z == -1:
        return (lerch(S.One, s, a / 2) - lerch(S.One, s, (a + 1) / 2)) / 2**s
    if a == 1:
        return (-log(1 - z) if s == 1 else sympy.polylog(s, z)) / z
    if s == 1 and a == S.Half:
        return 2 * sympy.atanh(sqrt(z)) / sqrt(z)
    if a.is_Rational and a > 1 and is_count(a // 1):
        return (lerch(z, s, a - 1) - (a - 1) ** -s) / z
    return sympy.lerchphi(z, s, a)
