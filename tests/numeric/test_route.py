"""The estimator against values known in closed form, and against the traps of quadrature."""

from fractions import Fraction
from math import cbrt, e, exp, gamma, inf, isnan, log, nan, pi, sqrt

import mpmath
import pytest
from scipy import special, stats
from sympy import Symbol

from symprob.notation.sheets import read_question
from symprob.numeric.route import estimator, law_defect
from symprob.results.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

NORMAL, CAUCHY, WAIT = "X ~ Normal(0, 1)", "X ~ Cauchy(0, 1)", "X ~ Exponential(1)"
ZIPF = "K ~ pmf(6/(pi^2*k^2), k in 1..oo)"
TABLE = "X ~ table(1/10: 1/4, 3/10: 3/4)"
Phi, zeta = stats.norm.cdf, special.zeta
ARC = special.ndtr([pi / 2 + 2 * pi * k + s * 0.01 for k in range(-3, 3) for s in (-1, 1)])


def estimate(given, ask, **point):
    _, question = read_question(ask, given.replace("; ", "\n"))
    values = {Symbol(name): Fraction(value) for name, value in point.items()}
    return estimator(question.side.expr, question.model)(values)


KNOWN = [
    # Narrow peaks far from the origin, and extreme scales
    ("X ~ Normal(1000, 1/10000)", "E[X]", 1000),
    ("X ~ Gamma(1/1000, 1)", "E[X]", 1e-3),
    ("X ~ Gamma(50, 10^12)", "Var(X)", 5e-23),
    ("X ~ Gumbel(50, 1/40)", "E[X]", 50 + float(mpmath.euler) / 40),
    ("X ~ Poisson(10^4)", "E[X]", 1e4),
    ("X ~ Geometric(10^-9)", "E[X]", 1e9),
    ("X ~ DiscreteUniform(1, 10^9)", "E[X]", (1e9 + 1) / 2),
    ("X ~ kernel(exp(-x^2/2) + 100*exp(-5000*(x - 1000)^2))", "E[X]", 500),
    ("", "integral(exp(-x^2), x, -10^9, 10^9)", sqrt(pi)),
    # Tiny probabilities
    (NORMAL, "P(X > 30)", float(mpmath.ncdf(-30))),
    (NORMAL, "E[X | X > 40]", float(mpmath.npdf(40) / mpmath.ncdf(-40))),
    ("X ~ Poisson(3)", "P(X > 200)", float(mpmath.gammainc(201, 0, 3, regularized=True))),
    (WAIT, "hazard(X, 800)", 1),
    # Kinks and jumps
    (NORMAL, "P(X^3 > 2)", Phi(-cbrt(2))),
    (NORMAL, "P(sin(X) > cos(1/100))", sum(ARC[1::2] - ARC[::2])),
    (WAIT, "E[floor(X)]", 1 / (e - 1)),
    (WAIT, "P(min(X, 2) = 2)", exp(-2)),
    (WAIT, "E[X | X > median(X)]", 1 + log(2)),
    (f"{WAIT}; Y ~ Exponential(2)", "TV(X, Y)", 1 / 4),
    (ZIPF, "P(K^3 = 10^9)", 1e-6 / zeta(2)),
    # Singular ends, and cancellation
    ("X ~ Beta(1/10, 3/10)", "Var(X)", 0.03 / (0.16 * 1.4)),
    ("X ~ density(1/(pi*sqrt(1 - x^2)), -1 < x < 1)", "Var(X)", 1 / 2),
    ("X ~ cdf((1 - exp(-x))^(1/10), x > 0)", "E[X]", float(mpmath.harmonic(0.1))),
    ("X ~ kernel((-log(x))^(-7/10), 0 < x < 1)", "normalizer(X)", 1 / gamma(0.3)),
    ("", "integral((1 - Phi(x))*exp(10*x), x, -oo, oo)", exp(50) / 10),
    ("", "integral(1 - (1 - exp(-x))^3, x, 0, oo)", 11 / 6),
    # Heavy and oscillating tails
    ("X ~ Pareto(1, 101/100)", "E[X]", 101),
    ("X ~ StudentT(41/20)", "Var(X)", 41),
    ("X ~ Cauchy(3, 2)", "cf(X, 3/2)", e ** (4.5j - 3)),
    ("X ~ StudentT(3)", "cf(X, 2)", (1 + 2 * sqrt(3)) * exp(-2 * sqrt(3))),
    ("K ~ kernel(k^(-11/10), k in 1..oo)", "normalizer(K)", 1 / zeta(1.1)),
    ("K ~ pmf(5/2*B(k, 7/2), k in 1..oo)", "Var(K)", 50 / 9),
    (ZIPF, "pgf(K, -1)", -1 / 2),
    ("", "sum((-1)^k/(k + 1), k, 0, oo)", log(2)),
    ("", "integral(sin(x)/x, x, 0, oo)", pi / 2),
    # Laws
    (NORMAL, "pdf(X^2, 2)", stats.chi2(1).pdf(2)),
    (NORMAL, "median(X^2)", stats.chi2(1).median()),
    (NORMAL, "quantile(X, 10^-30)", stats.norm.ppf(1e-30)),
    ("X ~ Binomial(3, 1/2)", "median(X)", 1),
    ("X ~ Poisson(7/2)", "mode(X)", 3),
    (TABLE, "median(X)", 0.3),
    (TABLE, "entropy(X)", stats.entropy([1, 3])),
    ("X ~ Hypergeometric(10, 3, 9)", "entropy(X)", stats.entropy([3, 7])),
    ("X ~ Uniform(0, 1); Y ~ Uniform(0, 2)", "KL(X, Y)", log(2)),
    # Calculus
    ("", "integral(x, x, 2, 1)", -3 / 2),
    ("", "limit((1 + 1/n)^n, n, oo)", e),
    ("X ~ Binomial(n, 2/n)", "limit(pmf(X, 1), n, oo)", 2 * exp(-2)),
    ("X ~ Poisson(2)", "sum(P(X > k), k, 0, oo)", 2),
    (WAIT, "integral(P(X > t), t, 0, oo)", 1),
]
COARSER = [
    ("X ~ Gamma(3, 2)", "mode(X)", 1),
    ("X ~ Gamma(2, 3)", "limit(diff(mgf(X, t), t, 2), t, 0)", 2 / 3),
    (ZIPF, "P(mod(K, 2) = 0)", 1 / 4),
    ("X, Y ~ iid Normal(0, 1)", "E[max(X, Y)]", 1 / sqrt(pi)),
    ("X ~ Normal(5/2, 26^2); Y ~ Normal(0, 284^2)", "P(X < Y)", Phi(-2.5 / sqrt(26**2 + 284**2))),
    ("X, Y ~ iid Normal(0, 1)", "E[X | X + Y = 3]", 3 / 2),
    ("X, Y, Z ~ iid Uniform(0, 1)", "P(X + Y + Z < 1)", 1 / 6),
    ("(X, Y) ~ density(1/pi, x^2 + y^2 < 1)", "E[X^2]", 1 / 4),
    ("(X, Y) ~ density(6*(1 - y), 0 <= x <= y <= 1)", "pdf(X, 1/4 | Y = 1/2)", 2),
    (
        "(X, Y) ~ kernel((x*y*(1 - x - y))^(-7/10), x > 0, y > 0, x + y < 1)",
        "normalizer((X, Y))",
        gamma(0.9) / gamma(0.3) ** 3,
    ),
    ("N ~ Poisson(3); Y | N ~ Binomial(N, 1/3)", "Var(Y)", 1),
    ("Q ~ Beta(2, 3); K | Q ~ Binomial(5, Q)", "E[Q | K = 4]", 6 / 10),
    (f"{NORMAL}; Y | X ~ Normal(X, 1)", "E[X | Y = 3]", 3 / 2),
]


@pytest.mark.parametrize(
    ("given", "ask", "expected", "accuracy"),
    [(*row, 1e-8) for row in KNOWN] + [(*row, 1e-5) for row in COARSER],
)
def test_the_bound_holds_and_is_tight(given, ask, expected, accuracy):
    found = estimate(given, ask)
    assert abs(found.value - expected) <= found.error + 1e-14 * abs(expected)
    assert found.error <= accuracy * abs(expected)


@pytest.mark.parametrize(
    ("given", "ask"),
    [
        (NORMAL, "E[X^3]"),
        (NORMAL, "cumulant(X, 4)"),
        (NORMAL, "P(X = 1)"),
        (NORMAL, "pdf(X^2, -1)"),
        (WAIT, "mode(X)"),
        ("X ~ Poisson(1)", "pmf(X, 1/2)"),
        ("X, Y ~ iid Gamma(2, 3)", "KL(X, Y)"),
        ("", "sum(k, k, 3, 1)"),
    ],
)
def test_zero_comes_back_as_zero(given, ask):
    found = estimate(given, ask)
    assert abs(found.value) <= found.error < 1e-9


@pytest.mark.parametrize(
    ("given", "ask", "expected"),
    [
        (CAUCHY, "E[X]", nan),
        (CAUCHY, "Var(X)", nan),
        (CAUCHY, "E[X^2]", inf),
        (NORMAL, "E[1/X]", nan),
        ("X ~ Pareto(1, 1)", "E[-X]", -inf),
        ("X ~ Pareto(1, 1/2)", "Var(X)", inf),
        ("X ~ Pareto(1, 3/2)", "Var(X)", inf),
        ("X ~ LogNormal(0, 1/100)", "mgf(X, 1/1000)", inf),
        ("X ~ Weibull(19/20, 1)", "mgf(X, 1/10)", inf),
        ("X ~ Exponential(2/7)", "mgf(X, 2/7)", inf),
        ("X ~ Geometric(1/2)", "pgf(X, -3)", nan),
        ("X ~ Poisson(1)", "E[1/X]", inf),
        (ZIPF, "mgf(K, 10^-6)", inf),
        (f"{WAIT}; Y ~ Uniform(0, 50)", "KL(X, Y)", inf),
        ("X ~ Poisson(1); Y ~ Binomial(300, 1/2)", "KL(X, Y)", inf),
        ("X, Y ~ iid Normal(0, 1)", "E[X/Y]", nan),
        ("X ~ kernel(1/(x*log(x)), x > e)", "normalizer(X)", nan),
        ("", "sum(1/(k + 1), k, 0, oo)", inf),
        ("", "sum(2^k, k, 0, oo)", inf),
        ("", "limit(log(n), n, oo)", inf),
        ("", "limit(1/x, x, 0)", nan),
        ("X ~ Exponential(b)", "limit(E[X], b, 0)", inf),
    ],
)
def test_divergence(given, ask, expected):
    value = estimate(given, ask).value
    assert isnan(value) if isnan(expected) else value == expected


@pytest.mark.parametrize(
    ("given", "ask"),
    [
        ("X ~ density(x, 0 < x < 1)", "E[X]"),
        ("X ~ Uniform(0, 1)", "mode(X)"),
        ("X ~ Beta(3/10, 7/10)", "mode(X)"),
        ("X ~ Poisson(3)", "mode(X)"),
        ("", "sum((-1)^k, k, 0, oo)"),
        ("", "integral(sin(x), x, 0, oo)"),
        ("", "limit(sin(n), n, oo)"),
        ("X ~ Poisson(a)", "E[X]"),
    ],
)
def test_no_number_where_there_is_none(given, ask):
    assert estimate(given, ask) is None


def test_a_symbolic_order_takes_its_value_from_the_point():
    assert estimate("X ~ Gamma(3, 1)", "cumulant(X, n)", n=4).value == pytest.approx(18)


def test_an_impossible_condition_is_an_error():
    with pytest.raises(InputError, match="has probability 0"):
        estimate(WAIT, "E[X | X < c]", c=-1)


def defect(given):
    _, question = read_question("1", given)
    return law_defect(question.model.laws[-1], question.model, {})


@pytest.mark.parametrize(
    ("given", "kind", "value"),
    [
        ("X ~ density(x, 0 < x < 1)", "mass", 1 / 2),
        ("K ~ pmf(1/k^2, k in 1..oo)", "mass", zeta(2)),
        ("(X, Y) ~ density(1, 0 < x < y < 1)", "mass", 1 / 2),
        ("X ~ kernel(1/x, x > 1)", "mass", inf),
        ("X ~ cdf(2 - exp(-x), x > 0)", "lower end", 1),
        ("X ~ cdf(x/(1 + 2*x), x > 0)", "upper end", 1 / 2),
    ],
)
def test_a_written_law_that_is_not_one(given, kind, value):
    found = defect(given)
    assert (found.kind, found.value.value) == (kind, pytest.approx(value))


def test_a_negative_density_comes_with_its_place():
    found = defect("X ~ density(4*x - 1, 0 < x < 1)")
    assert found.kind == "negative"
    assert 0 > found.value.value == pytest.approx(4 * found.at[Symbol("X")] - 1)
    assert defect("(X, Y) ~ density(6*x - 4*y, 0 < x < 1, 0 < y < 1)").kind == "negative"


@pytest.mark.parametrize(
    "given", [ZIPF, "X ~ cdf(1 - exp(-x^2), x > 0)", "(X, Y) ~ density(2, 0 < x < y < 1)"]
)
def test_a_sound_law_has_no_defect(given):
    assert defect(given) is None
