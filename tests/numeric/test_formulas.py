"""Formulas at high precision, and on arrays."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from scipy import stats
from sympy import Eq, Piecewise, Rational, S, Sum, binomial, exp, floor, gamma, log, oo, pi, sqrt
from sympy.abc import k, n, p, x

from symprob.algebra.functions import Indicator, Phi, PhiInverse
from symprob.numeric.arrays import lambdified
from symprob.numeric.formulas import holds_at, value_at
from symprob.results.errors import NoMethodError

pytestmark = pytest.mark.filterwarnings("error")

ONE_ARGUMENT = """exp log sin cos tan cot sec sinh cosh tanh sech asin acos atan acot asinh atanh
gamma loggamma factorial digamma trigamma harmonic zeta erf erfc erfi erfinv E1 Ei Si Ci
LambertW Abs sign floor ceiling frac elliptic_k"""
TWO_ARGUMENTS = """beta binomial rf ff besseli besselk besselj lowergamma uppergamma expint polylog
atan2 zeta Min Max Mod"""
FORMULAS = [
    *(getattr(sympy, name)(x) for name in ONE_ARGUMENT.split()),
    *(getattr(sympy, name)(x + 2, x) for name in TWO_ARGUMENTS.split()),
    Phi(x),
    PhiInverse(x / 1000),
    binomial(-x, 3) + binomial(x - Rational(17, 7), 5),
    sympy.polygamma(2, x) * S.Catalan * S.EulerGamma,
    sympy.betainc_regularized(2, 3 * x, 0, x),
    sympy.hyper([1, x], [3], x),
    sympy.lerchphi(x, 2, 3),
    sympy.re(exp(sympy.I * x)) + 1 / (1 - sympy.I * x) ** x,
    Sum(x**k / k, (k, 1, 7)) + sympy.Product(x - k, (k, 1, 3)),
]


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_functions_agree_with_sympy(formula):
    expected = formula.subs(x, Rational(3, 7)).doit().evalf(40)._to_mpmath(140)
    with mpmath.workdps(40):
        assert abs(value_at(formula, {x: Fraction(3, 7)}) - expected) <= 1e-29 * abs(expected)
    assert lambdified(formula, [x])([3 / 7, 0.1])[0] == pytest.approx(complex(expected), rel=1e-12)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (1 - Phi(x), stats.norm.sf(30)),
        (1 + (1 - Phi(x)) * 10**198, 1 + stats.norm.sf(30) * 1e198),
        ((1 + x**-60) ** x**60, np.e),
        ((exp(x**-40) - 1 - x**-40) * x**80, 1 / 2),
        (log(1 + exp(-20 * x)), np.exp(-600)),
        (floor(log(x**3) / log(x)), 3),
        (sqrt(-x), 30**0.5 * 1j),
    ],
)
def test_cancellation(formula, expected):
    assert complex(value_at(formula, {x: Fraction(30)})) == pytest.approx(
        expected, rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (gamma(x / 7 + 1) - x / 7 * gamma(x / 7), "0.0"),
        (sympy.sin(pi * x), "0.0"),
        (Sum(k, (k, x, 1)), "0.0"),
        (Indicator(x < 3) / (x - 3), "0.0"),
        (Piecewise((1 / (x - 3), x > 3), (2, True)), "2.0"),
        (-oo * x, "-inf"),
        (log(x - 2) / (x - 3), "nan"),
        (gamma(-x), "nan"),
    ],
)
def test_special_values(formula, expected):
    assert str(value_at(formula, {x: Fraction(3)})) == expected


@pytest.mark.parametrize(
    "formula", [sympy.Function("gamma")(x), sympy.Integral(k, (k, 0, x)), Sum(x**-k, (k, 0, oo)), p]
)
def test_what_is_not_a_formula(formula):
    with pytest.raises(NoMethodError):
        value_at(formula, {x: Fraction(3)})


def test_conditions_are_exact():
    point = {x: Fraction(1, 10)}
    assert holds_at(Eq(3 * x, Rational(3, 10)), point)
    assert not holds_at(x > Rational(1, 10), point)
    assert holds_at(x < Rational(1, 10) + exp(-1 / x**2), point)
    assert holds_at(Eq(exp(2 * log(x + 1), evaluate=False), (x + 1) ** 2, evaluate=False), point)


def test_arrays_work_in_logs_and_broadcast():
    mass = lambdified(binomial(n, k) * p**k * (1 - p) ** (n - k), [n, k, p])
    counts, chances = np.array([[0], [600], [2000], [2001]]), np.array([0, 0.3, 1])
    expected = stats.binom.pmf(counts, 2000, chances)
    np.testing.assert_allclose(mass(2000, counts[:3], chances), expected[:3], rtol=1e-10)
    assert mass(2000, 2001, 0.3) == 0
    np.testing.assert_allclose(lambdified(x * log(x), [x])([0, 2]), [0, 2 * np.log(2)])
    assert lambdified(S(2), [x])([1, 2, 3]).tolist() == [2, 2, 2]
