"""Samples, chains and functions of several variables, against textbook values."""

from fractions import Fraction
from math import comb, exp, inf, isnan, log, perm, pi, sqrt

import mpmath
import numpy as np
import pytest
from scipy import special, stats
from sympy import Add, I, Rational, Symbol

from symprob.algebra.domain import Domain
from symprob.algebra.functions import Phi
from symprob.families.gig import GIG
from symprob.notation.sheets import read_question
from symprob.numeric.formulas import value_at
from symprob.numeric.points import generic_points, probing_points
from symprob.numeric.route import estimator
from symprob.numeric.simulation import simulate

pytestmark = pytest.mark.filterwarnings("error")


def sample(size, law):
    return f"X_1, ..., X_{size} ~ iid {law}"


DIE, WAIT = "DiscreteUniform(1, 6)", "Exponential(1)"
NORMALS, UNIFORMS, WAITS = (f"X, Y ~ iid {law}" for law in ("Normal(0, 1)", "Uniform(0, 1)", WAIT))
CHAIN = "X ~ MarkovChain([[1/2, 1/2], [1/4, 3/4]], start=[1, 0])"
THREE = "(X, Y, Z) ~ Normal([0, 0, 0], [[1, 1/2, 1/3], [1/2, 1, 1/4], [1/3, 1/4, 1]])"
RADIUS = "sqrt(-2*log(X))"
phi = stats.norm.pdf

BY_BOTH = [
    (sample(100, DIE), "Var(sum(X))", 3500 / 12),
    (sample(23, "DiscreteUniform(1, 365)"), "P(distinct(X))", perm(365, 23) / 365**23),
    (sample(10, DIE), "E[max(X)]", 6 - sum((k / 6) ** 10 for k in range(6))),
    (sample(5, DIE), "P(order(X, 2) = 1)", stats.binom.sf(1, 5, 1 / 6)),
    (sample(200, "Poisson(3)"), "P(sum(X) > 620)", stats.poisson.sf(620, 600)),
    (sample("n", "Poisson(1)"), "pmf(X_1, 2 | sum(X) = 4)", stats.binom.pmf(2, 4, 1 / 4)),
    (sample("n", "Poisson(2)"), "Cov(sum(X_i, i, 1, 3), sum(X))", 6),
    (sample("n", "Normal(1, 2)"), "Var(svar(X))", 8 / 3),
    (sample("n", "Uniform(0, 1)"), "pdf(max(X) - min(X), 1/2)", 3 / 2),
    (sample("n", "Uniform(0, 1)"), "E[product(X)]", 1 / 16),
    (sample(3, WAIT), "pdf(sum(X), 2)", 2 * exp(-2)),
    ("Q ~ Beta(2, 3); " + sample(5, "Bernoulli(Q)"), "E[Q | sum(X) = 3]", 1 / 2),
    ("N ~ Poisson(3); " + sample("N", "Geometric(1/2)"), "P(sum(X) = 0)", exp(-3)),
    (CHAIN, "P(X_n = 1)", 1 / 3 + 2 / 3 / 4**4),
    (CHAIN, "P(X_1 = 2 | X_2 = 1)", 1 / 3),
    (CHAIN, "E[sum(X_i, i, 1, 2)]", 3 / 2 + 13 / 8),
    ("X ~ Gamma(2, 1); Y ~ Gamma(3, 1)", "pdf(X/(X + Y), 1/2)", 3 / 2),
    (WAITS, "pdf(min(X, Y), 1/2)", 2 / exp(1)),
    (WAITS, "pdf(X - floor(X), 1/2)", exp(-1 / 2) / (1 - exp(-1))),
    (WAITS, "pdf(X, 1 | X + Y = 3)", 1 / 3),
    (UNIFORMS, "E[X | max(X, Y) = 1/2]", 3 / 8),
    (UNIFORMS, "cdf(X/(X + Y), 3/4)", 5 / 6),
    (NORMALS, "pdf((sqrt(X^2 + Y^2), atan(Y/X)), (1, -1/2))", exp(-1 / 2) / pi),
    (NORMALS, "E[X^2 | X^2 + Y^2 = 3]", 3 / 2),
    (UNIFORMS, f"pdf(({RADIUS}*cos(2*pi*Y), {RADIUS}*sin(2*pi*Y)), (1, 1/2))", phi(1) * phi(0.5)),
    (NORMALS + "; B ~ Bernoulli(1/2)", "pdf(B*X + (1 - B)*Y, 1)", phi(1)),
    (THREE, "E[X*Y*Z^2]", 1 / 2 + 2 / 12),
    (THREE, "MI(X, Z)", -log(8 / 9) / 2),
    ("(X, Y, Z) ~ Dirichlet([2, 3, 4])", "Cov(log(X), log(Y))", -special.polygamma(1, 9)),
    ("W ~ Wishart(5, [[2, 1], [1, 3]])", "Var(W[1, 2])", 35),
    ("(X, Y) ~ density(6*(1 - y), 0 <= x <= y <= 1)", "Cov(X, Y)", 1 / 40),
    ("(X, Y) ~ kernel(1, x^2 + y^2 < 1)", "E[X^2]", 1 / 4),
    ("X ~ Exponential(1); Y | X ~ density(2*y/X^2, 0 < y < X)", "E[Y]", 2 / 3),
]
BY_NUMBERS = [
    (sample(100, DIE), "P(sum(X) = 102)", comb(101, 2) / 6**100),
    (sample(100, "DiscreteUniform(1, 365)"), "P(distinct(X))", perm(365, 100) / 365**100),
    (sample(200, "Uniform(0, 1)"), "E[max(X)]", 200 / 201),
    (CHAIN, "stationary(X, 1)", 1 / 3),
    (CHAIN, "P(X_1000000 = 1)", 1 / 3),
    ("X ~ MarkovChain([[1/2, 1/2, 0], [0, 0, 1], [0, 1, 0]])", "stationary(X, 3)", 1 / 2),
    (NORMALS, "pdf(X + (n - 4)*Y, 1)", phi(1)),
    (NORMALS, "pdf(n*X + (n - 4)*Y, 1)", phi(1, 0, 4)),
    (WAITS, "pdf(min(X, 2), 2)", exp(-2)),
]
BY_DRAWS = [
    ("N ~ Poisson(3); " + sample("N", WAIT), "Var(sum(X))", 6),
    ("N ~ Geometric(1/3); " + sample("N", WAIT), "pdf(sum(X), 3)", exp(-1) / 3),
    (sample(7, "Normal(0, 1)"), "pdf(mean(X)/sqrt(svar(X)/7), 1)", stats.t.pdf(1, 6)),
    (sample(5, WAIT), "E[X_1 | sum(X) = 3]", 3 / 5),
    ("(X, Y, Z) ~ kernel(1, x^2 + y^2 + z^2 < 1)", "E[X^2]", 1 / 5),
    ("(X, Y, Z, W) ~ density(24, 0 < x < y < z < w < 1)", "E[X*W]", 1 / 6),
]


def read(given, ask):
    _, question = read_question(ask, given.replace("; ", "\n"))
    return question.side.expr, question.model


def estimated(given, ask):
    return estimator(*read(given, ask))({Symbol("n"): Fraction(4)})


def simulated(given, ask, seed=1):
    return simulate(*read(given, ask), {Symbol("n"): Fraction(4)}, 100_000, seed)


@pytest.mark.parametrize(("given", "ask", "expected"), BY_BOTH + BY_NUMBERS)
def test_the_bound_holds_and_is_tight(given, ask, expected):
    found = estimated(given, ask)
    assert abs(found.value - expected) <= found.error + 1e-13 * abs(expected)
    assert found.error < 1e-6 * abs(expected)


@pytest.mark.parametrize(("given", "ask", "expected"), BY_BOTH + BY_DRAWS)
def test_simulation_comes_close(given, ask, expected):
    found = simulated(given, ask)
    assert abs(found.value - expected) < 4 * found.error < 0.4 * abs(expected)


def test_taking_a_sum_apart_keeps_what_is_infinite_or_undefined():
    assert estimated("X, Y ~ iid Pareto(1, 1)", "E[X + Y]").value == inf
    assert isnan(estimated("X, Y ~ iid Pareto(1, 1)", "E[X - Y]").value)


def test_two_stationary_laws_have_no_number():
    assert estimated("X ~ MarkovChain([[1, 0], [0, 1]])", "stationary(X, 1)") is None


def test_too_much_work_is_left_to_simulation():
    question = "W ~ Wishart(5, [[2, 1], [1, 3]])", "E[log(det(W))]"
    found = simulated(*question)
    assert estimated(*question) is None
    assert abs(found.value - special.digamma([2.5, 2]).sum() - log(20)) < 4 * found.error


@pytest.mark.parametrize(
    ("given", "ask"),
    [
        (UNIFORMS, "pdf(X, 1)"),  # an edge
        (UNIFORMS, "pdf(X + Y, 3)"),  # off the support
        (NORMALS, "pdf(X^2, 1/10000)"),  # near a pole
        (NORMALS, "pdf(max(X, 0), 0)"),  # an atom
        (NORMALS, "pdf((X, 2*X), (0, 0))"),  # a law on a line
        ("(X, Y) ~ density(x*y, 0 < x < y < 1)", "E[X]"),  # not a law
    ],
)
def test_what_a_window_cannot_tell(given, ask):
    assert simulated(given, ask) is None


@pytest.mark.parametrize("at", ["0.9", "0.97", "0.99", "0.998", "1.002", "1.01", "1.03", "1.1"])
def test_a_window_near_a_jump_does_not_mislead(at):
    found = simulated("X ~ Mixture(1/4: Uniform(0, 1), 3/4: Uniform(0, 2))", f"pdf(X, {at})")
    expected = 3 / 8 + (float(at) < 1) / 4
    assert found is None or abs(found.value - expected) < 4 * found.error


def test_a_discrete_heavy_tail_has_no_standard_error():
    assert simulated("X ~ Geometric(1/2)", "mgf(X, 69/100)").error == inf


def test_points_inside_the_polytope_of_three_events():
    both = [Symbol(f"p_{cell}") if cell else 1 for cell in range(8)]
    cells = [
        Add(*((-1) ** (t ^ s).bit_count() * both[t] for t in range(8) if t & s == s))
        for s in range(8)
    ]
    domain = Domain([cell >= 0 for cell in cells])
    generic = generic_points(domain, domain.symbols, 3)
    assert len(generic) == 3
    assert len(probing_points(domain, domain.symbols, [], 8)) == 8
    assert all(cell.subs(point) > 0 for cell in cells for point in generic)


def test_the_normal_cdf_at_a_complex_argument():
    expected = (1 + special.erf((0.5 + 1.5j) / sqrt(2))) / 2
    assert mpmath.almosteq(value_at(Phi(Rational(1, 2) + 3 * I / 2), {}), expected, 1e-13)


@pytest.mark.parametrize(("lam", "omega"), [(0.5, 1.5), (-3, 0.2), (0, 0.01), (40, 3)])
def test_gig_draws_with_array_parameters(lam, omega):
    draws = GIG.sample(np.random.default_rng(1), 400, np.full(400, lam), omega, omega)
    assert stats.kstest(draws, stats.geninvgauss(lam, omega).cdf).pvalue > 0.001
