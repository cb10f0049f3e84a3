"""Error bounds hold over wide ranges of parameters. The references are mpmath's."""

from fractions import Fraction
from functools import cache

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import beta, betainc, digamma, exp, gamma, gammainc, log, ncdf, pi, rf, sqrt, zeta
from sympy.abc import a, b, c

from symprob.notation.sheets import read_question
from symprob.numeric.route import estimator

pytestmark = pytest.mark.filterwarnings("error")

# A model, a question, and its value, for all positive a, b and c.
QUESTIONS = [
    ("X ~ Gamma(a, b)", "E[log(X)]", lambda a, b, c: digamma(a) - log(b)),
    ("X ~ Gamma(a, b)", "P(X > c)", lambda a, b, c: gammainc(a, b * c, regularized=True)),
    ("X ~ Beta(a, b)", "E[(1 - X)^c]", lambda a, b, c: beta(a, b + c) / beta(a, b)),
    ("X ~ Beta(a, b)", "cdf(X, 1/(1 + c))", lambda a, b, c: betainc(a, b, 0, 1 / (1 + c), True)),
    ("X ~ Normal(a, b^2)", "P(X > c)", lambda a, b, c: ncdf((a - c) / b)),
    ("X ~ Normal(a, b^2)", "E[abs(X - a)] + Var(X)", lambda a, b, c: b * sqrt(2 / pi) + b**2),
    ("X ~ Weibull(a, b)", "quantile(X, c/(1 + c))", lambda a, b, c: b * log(1 + c) ** (1 / a)),
    ("X ~ Gamma(1 + a, b)", "mode(X)", lambda a, b, c: a / b),
    ("X ~ Pareto(b, a + c)", "E[X^c]", lambda a, b, c: b**c * (a + c) / a),
    ("X ~ Cauchy(0, b)", "cf(X, c)", lambda a, b, c: exp(-b * c)),
    ("X ~ Cauchy(a, b)", "entropy(X)", lambda a, b, c: log(4 * pi * b)),
    ("X ~ Poisson(a*b)", "E[X*(X - 1)]", lambda a, b, c: (a * b) ** 2),
    ("X ~ NegativeBinomial(a, 1/(1 + b))", "Var(X)", lambda a, b, c: a * b * (1 + b)),
    ("K ~ kernel((k + b)^(-1 - a), k in 0..oo)", "1/normalizer(K)", lambda a, b, c: zeta(1 + a, b)),
    (
        "X ~ kernel(x^a/(exp(b*x) - 1), x > 0)",
        "1/normalizer(X)",
        lambda a, b, c: gamma(a + 1) * zeta(a + 1) / b ** (a + 1),
    ),
    ("X ~ cdf(1 - (1 + x^b)^(-a - 1), x > 0)", "E[X^b]", lambda a, b, c: 1 / a),
    ("X ~ Exponential(a)\nY ~ Gamma(b, c)", "P(X > Y)", lambda a, b, c: (c / (a + c)) ** b),
    ("X ~ Gamma(a, 1)", "diff(E[X^2], a)", lambda a, b, c: rf(a + 1, 2) - rf(a, 2) - 1),
]
magnitudes = st.builds(
    lambda digits, power: Fraction(digits, 37) * Fraction(10) ** power,
    st.integers(11, 110),
    st.integers(-2, 2),
)


@cache
def estimator_for(model, ask):
    _, question = read_question(ask, model)
    return estimator(question.side.expr, question.model)


@pytest.mark.parametrize(("model", "ask", "reference"), QUESTIONS)
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(values=st.tuples(magnitudes, magnitudes, magnitudes))
def test_error_bounds_hold(model, ask, reference, values):
    found = estimator_for(model, ask)(dict(zip((a, b, c), values, strict=True)))
    with mpmath.workdps(150):
        expected = reference(*(mpmath.mpf(v.numerator) / v.denominator for v in values))
        if all(0.2 < value < 4 for value in values):
            assert found.error < 1e-5 * abs(expected) + 1e-11
        assert found is None or abs(found.value - expected) <= found.error
