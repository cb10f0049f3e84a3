"""Integrals and sums by kernel, against mpmath's quadrature and plain addition."""

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, S, binomial, cos, exp, factorial, gamma, log, oo, sqrt
from sympy.abc import a, b, c, k, n, x

from symprob.algebra.domain import Domain
from symprob.algebra.functions import Phi
from symprob.algebra.regions import indicator, total
from symprob.algebra.relations import between
from symprob.algebra.work import Work

POSITIVE = Domain([a > 0, b > 0, c > 0, n >= 1], integers=[n])
seeded = settings(max_examples=4, derandomize=True, deadline=None, database=None)
moderate = st.fractions(Rational(3, 4), 3, max_denominator=8).map(Rational)

INTEGRALS = [
    (x ** (a - 1) * exp(-b * x) * (1 + x) ** 2, 0, oo),
    (x ** (a - 1) * exp(-b * x), 0, c),
    (x**-a * exp(-b * x), c, oo),
    (x ** (a - 1) * (c - x) ** (b - 1) * x**2, 0, c),
    (x ** (a - 1) * (c + x) ** (-a - b), 0, oo),
    (x ** (a - 1) * (1 - x) ** (b - 1) * log(x) * log(1 - x), 0, 1),
    (x ** (a - 1) * (1 - x) ** (b - 1) * exp(c * x), 0, 1),
    (x ** (a - 1) * (1 - x) ** (b - 1) / (1 + c * x), 0, 1),
    (x**3 * exp(-a * x**2 + b * x), -oo, c),
    (x**2 * exp(-a * x**2) * Phi(b * x + c), -oo, oo),
    (x ** (a - 2) * exp(-b * x - c / x), 0, oo),
    (exp(-a * x - b / x) / x ** Rational(5, 2), 0, c),
    (x**2 * (b + (x - c) ** 2) ** (-a - 2), -oo, oo),
    (x ** (a - 1) * exp(-b * x**c) * log(x), 0, oo),
    (x**a / (exp(b * x) - 1), 0, oo),
    (x**2 * exp(-x / a) / (1 + exp(-x / a)) ** 2, -oo, oo),
    (exp(-a * log(x) ** 2) * x**b, c, oo),
    (cos(a * x) * x * exp(-b * x), 0, oo),
    (1 / ((x**2 + a) * (x + b) ** 2), 0, c),
    (log(1 + x) * exp(-a * x), 0, oo),
    (exp(-a * sqrt(x**2 + b**2)), -oo, oo),
    ((exp(-a * x) - exp(-(a + b) * x)) / x, 0, oo),
]
SUMS = [
    (k**3 * a**k / factorial(k), 0, oo),
    (a**k / (factorial(k) * (k + 2)), 0, oo),
    (k**2 * binomial(n, k) * a**k, 0, n),
    (binomial(n, k) * a**k / (k + 1), 0, n),
    (k * binomial(n, k) * gamma(k + a) * gamma(n - k + b), 0, n),
    (k * gamma(k + a) / factorial(k) / (2 + b) ** k, n, oo),
    (a**k / factorial(k), 0, n),
    (k**2 / (1 + a) ** k + k**3, 1, n),
    (1 / (k * (k + 2) * (2 + a) ** k), 1, oo),
    (1 / ((k + a) * (k + a + b)), 0, n),
    (a**k / (factorial(k) * gamma(k + b)), 0, oo),
    (k**k / factorial(k) / (6 + a) ** k, 1, oo),
]


def found(f, variable, lo, hi, domain=POSITIVE):
    work, whole = Work(domain, effort=1), variable == k
    region = indicator(between(S(lo), variable, S(hi), closed=whole))
    return total(f * region, [variable], frozenset([k] if whole else []), work), work


def as_function(f, variable, at):
    f = f.xreplace(at).replace(Phi, lambda z: sympy.erfc(-z / sqrt(2)) / 2)
    return sympy.lambdify(variable, f, "mpmath")


@pytest.mark.parametrize(("f", "lo", "hi"), INTEGRALS, ids=str)
@seeded
@given(moderate, moderate, moderate)
def test_integrals_agree_with_quadrature(f, lo, hi, first, second, third):
    at = {a: first, b: second, c: third}
    value, work = found(f, x, lo, hi)
    assert work.trusted
    assert not work.conditions
    lo, hi = (float(S(end).xreplace(at)) for end in (lo, hi))
    cuts = [cut for cut in (-30, -3, 0, 1, 3, 30, 300) if lo < cut < hi]
    expected = mpmath.quad(as_function(f, x, at), [lo, *cuts, hi])
    assert float(value.xreplace(at)) == pytest.approx(float(expected), rel=1e-6)


@pytest.mark.parametrize(("f", "lo", "hi"), SUMS, ids=str)
@seeded
@given(moderate, moderate, st.integers(1, 7))
def test_sums_agree_with_their_terms(f, lo, hi, first, second, count):
    at = {a: first, b: second, n: S(count)}
    value, work = found(f, k, lo, hi)
    assert not work.conditions
    lo, hi = (int(min(S(end).xreplace(at), 150)) for end in (lo, hi))
    term = as_function(f, k, at)
    expected = mpmath.fsum(term(mpmath.mpf(i)) for i in range(lo, hi + 1))
    assert float(value.xreplace(at)) == pytest.approx(float(expected), rel=1e-10)


@pytest.mark.parametrize(
    ("f", "variable", "lo", "inside", "outside"),
    [
        (x ** (a - 1) * exp(-b * x), x, 0, (1, 1), [(0, 1), (1, 0), (-1, 1)]),
        (x ** (a - 1) * (1 + x) ** -b, x, 0, (1, 2), [(0, 2), (2, 2), (3, 2)]),
        (k**-a, k, 1, (2, 0), [(1, 0), (0, 0)]),
        (k * b**k, k, 0, (0, S.Half), [(0, 1), (0, -1), (0, 2)]),
    ],
)
def test_conditions_are_those_for_convergence(f, variable, lo, inside, outside):
    _, work = found(f, variable, lo, oo, Domain())

    def met(point):
        return all(
            condition.subs(dict(zip((a, b), point, strict=True))) for condition in work.conditions
        )

    assert met(inside)
    assert not any(map(met, outside))


@pytest.mark.parametrize(
    ("f", "variable", "lo", "value"),
    [
        (x / (1 + x**2), x, -oo, S.NaN),
        (-(x**2) / (1 + x**2), x, -oo, -oo),
        (exp(-(x**2)) / x, x, -oo, S.NaN),
        (exp(x - log(x) ** 2), x, 0, oo),
        (1 / (x * log(x)), x, 2, oo),
        (1 / (k + 1), k, 0, oo),
        (2**k, k, 0, oo),
    ],
)
def test_divergence_is_infinite_or_undefined(f, variable, lo, value):
    assert found(f, variable, lo, oo)[0] == value


def test_a_terminating_series_is_not_taken_for_a_rational_one():
    domain = Domain([n >= 0, n <= 9], integers=[n])
    value, _ = found(binomial(10, k) / 2**k, k, 0, n, domain)
    assert float(value.subs(n, 3)) == pytest.approx(1 + 10 / 2 + 45 / 4 + 120 / 8)
