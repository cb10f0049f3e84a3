from fractions import Fraction

import pytest
from sympy import Eq, Min, Ne, Or, Rational, log
from sympy.abc import a, b, d, k, n, p, t, x

from symprob.algebra.domain import Domain
from symprob.numeric.points import contains, generic_points, probing_points

DOMAINS = [
    Domain([p > 0, p < 1, t < -log(1 - p)]),
    Domain([a > 0, a * d > b**2]),
    Domain([k >= 2, k <= n - 2], [k, n]),
    Domain([x > 1000, x < 1001]),
    Domain([x > 0, x < Rational(1, 10**6)]),
    Domain([Eq(a + b + d, 1), a > 0, b > 0, d > 0]),
    Domain([Or(x < -3, x > 5), Ne(a, 1)]),
    Domain([x**2 + t**2 < 1]),
    Domain([a >= 1, a <= n, k >= 1, k <= n, x >= 0, x <= a, x <= k, x >= a + k - n], [a, n, k, x]),
]


@pytest.mark.parametrize("domain", DOMAINS, ids=str)
def test_points_lie_in_the_domain(domain):
    generic = generic_points(domain, domain.symbols, 3)
    probing = probing_points(domain, domain.symbols, [], 8)
    assert len({tuple(point.values()) for point in generic}) == 3
    assert len({tuple(point.values()) for point in probing}) == 8
    assert generic == generic_points(domain, domain.symbols, 3)
    for point in generic + probing:
        assert all(constraint.subs(point) for constraint in domain.constraints)
        assert all(point[name].denominator == 1 for name in domain.integers)


def test_generic_points_avoid_coincidences_and_take_both_signs():
    points = generic_points(Domain([a > 0, t < a]), [t, x, b], 3)
    for point in points:
        assert len({*point.values(), 0, 1}) == 6
    for name in (t, x, b):
        assert {point[name] > 0 for point in points} == {True, False}


def test_no_symbols_and_no_room():
    assert generic_points(Domain([a > 0]), [], 3) == [{}]
    assert generic_points(Domain([k > 1, k < 2], [k]), [k], 3) == []


def test_probing_starts_simply_and_crosses_switches():
    values = [point[a] for point in probing_points(Domain([a >= 0]), [a], [Min(a, 500)], 12)]
    assert values[0].denominator == 1
    assert max(values) > 500
    assert 0 in values


def test_contains():
    domain = Domain([k > 1], [k])
    assert [contains(domain, {k: Fraction(v)}) for v in ("2", "1", "5/2")] == [True, False, False]


def test_a_size_starts_small_whatever_bounds_it_has():
    sizes = [point[n] for point in generic_points(Domain([n + 1 >= 0, n >= 0], [n]), [n], 3)]
    assert sizes[:2] == [3, 2]
    assert sizes[2] > 3
