"""What the algebra asserts of random expressions must hold at numbers."""

import itertools

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Rational, S, exp, gamma, log, oo, sqrt
from sympy.abc import a, n, p, t, x

from symprob.algebra.charts import sign_chart
from symprob.algebra.domain import Domain
from symprob.algebra.functions import Phi
from symprob.algebra.identities import is_zero
from symprob.algebra.limits import limit
from symprob.algebra.signs import NEGATIVE, POSITIVE, ZERO
from symprob.algebra.tidy import tidy
from symprob.algebra.work import Work

DOMAIN = Domain([a > 0, p > 0, p < 1, t < a, n >= 1], integers=[n])
POINTS = [
    {a: S(first), p: second, t: first - S(gap), n: S(count)}
    for (first, second), (gap, count) in itertools.product(
        [(Rational(1, 7), Rational(9, 10)), (1, S.Half), (Rational(7, 2), Rational(1, 20))],
        [(Rational(1, 10), 1), (1, 2), (Rational(9, 2), 5)],
    )
]
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)

positives = st.sampled_from([a, p, 1 - p, a - t, n, S(2), S.Half, a + p, t**2 + 1])
leaves = st.one_of(
    positives,
    st.sampled_from([t, S.One, a - 1, sqrt(t**2), gamma(a), gamma(a + 1), Phi(t), Phi(-t)]),
    st.builds(log, positives),
    st.builds(pow, positives, st.sampled_from([S.Half, -S.One, a, n, -t, n - 1])),
)
expressions = st.recursive(
    leaves,
    lambda parts: st.one_of(
        st.builds(sympy.Add, parts, parts),
        st.builds(lambda u, v: u - v, parts, parts),
        st.builds(sympy.Mul, parts, parts),
        st.builds(lambda u, v: u / v, parts, positives),
        st.builds(exp, leaves),
    ),
    max_leaves=5,
)


@seeded
@given(expressions)
def test_a_sign_that_is_ruled_out_does_not_occur(e):
    possible = DOMAIN.sign(e)
    for point in POINTS:
        value = e.xreplace(point).evalf(40, chop=1e-35)
        assume(value == 0 or abs(value) > 1e-30)
        assert possible & (POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO)


@seeded
@given(expressions)
def test_tidying_keeps_the_value_and_is_proved_to(e):
    tidied = tidy(e, DOMAIN)
    for point in POINTS[::2]:
        before, after = (u.xreplace(point).evalf(40) for u in (e, tidied))
        assert abs(before - after) <= 1e-25 * (1 + abs(before))
    assert not is_zero(e - tidied + p / 1000, DOMAIN)


@pytest.mark.parametrize(
    ("e", "zero"),
    [
        (sqrt(a**2) - a, True),
        (sqrt(t**2) - t, False),
        (log(t**2) - 2 * log(t), False),
        ((t**2) ** a - t ** (2 * a), False),
        (gamma(2 * a) - 2 ** (2 * a - 1) * gamma(a) * gamma(a + S.Half) / sqrt(sympy.pi), True),
        (gamma(p) * gamma(1 - p) - sympy.pi / sympy.sin(sympy.pi * p), True),
        (1 / (gamma(n) * gamma(2 - n)), False),  # it is 1 at n = 1
        (sympy.erf(t) - 2 * Phi(sqrt(2) * t) + 1, True),
        (sympy.atan(sympy.tan(a)) - a, False),
    ],
)
def test_identities_respect_the_domain(e, zero):
    assert is_zero(e, DOMAIN) is zero


@pytest.mark.parametrize(
    "constraints",
    [[a > 1, a < 1], [a**2 < 0], [exp(a) < 0], [a > 0, t > a, t < 0], [n > 0, n < 1]],
)
def test_contradictions_are_found(constraints):
    assert Domain(constraints, integers=[n]).is_empty()


@pytest.mark.parametrize(
    ("g", "lo", "hi"),
    [
        (x**3 - 2 * x, -oo, oo),
        (1 / x - 2, -oo, oo),
        (exp(2 * x) - 5 * exp(x) + 6, -oo, oo),
        (sympy.sin(x) - Rational(1, 3), S.Zero, 3 * sympy.pi),
        (abs(x - 1) - x / 2, -oo, oo),
        (x * exp(-x) - Rational(1, 5), S.Zero, oo),
        (sqrt(x**2 + 1) - 2 * x, -oo, oo),
    ],
)
def test_a_sign_chart_is_right_along_the_line(g, lo, hi):
    chart = sign_chart(g, x, lo, hi, Work(Domain()))
    for point in (Rational(i, 7) + Rational(1, 100) for i in range(-40, 70)):
        if lo < point < hi:
            (sign,) = (s for start, end, s in chart if start < point < end)
            assert sign == sympy.sign(g.subs(x, point).evalf())


@pytest.mark.parametrize(
    ("e", "point", "value"),
    [
        ((1 + a / x) ** x, oo, exp(a)),
        (x**a * log(x), 0, 0),
        ((1 - sympy.cos(x)) / x**2, 0, S.Half),
        (gamma(x + a) / (gamma(x) * x**a), oo, 1),
        (x * Phi(-x) * exp(x**2 / 2), oo, 1 / sqrt(2 * sympy.pi)),
        (log(x + a) - log(x), oo, 0),
        (x**3 * p**x, oo, 0),
    ],
)
def test_limits(e, point, value):
    assert is_zero(limit(e, x, S(point), 1, Work(DOMAIN)) - value, DOMAIN)
