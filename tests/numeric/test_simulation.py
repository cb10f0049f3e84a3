from math import exp, inf, log, sqrt

import pytest
from sympy import Symbol, atan

from symprob.families import all_families
from symprob.model.laws import named
from symprob.model.model import Model
from symprob.model.quantities import Expectation
from symprob.notation.sheets import read_question
from symprob.numeric.points import generic_points
from symprob.numeric.route import estimator
from symprob.numeric.simulation import simulate

pytestmark = pytest.mark.filterwarnings("error")


def simulated(given, ask, seed=1):
    _, question = read_question(ask, given.replace("; ", "\n"))
    return simulate(question.side.expr, question.model, {}, 40_000, seed)


@pytest.mark.parametrize("family", all_families().values(), ids=all_families())
def test_each_sampler_agrees_with_its_density(family):
    x, parameters = Symbol("X"), [Symbol(name) for name in family.declared]
    model = Model().declare(named(x, family(*parameters)))
    for point in generic_points(model.domain, parameters, 2):
        for question in (Expectation(atan(x / 3)), Expectation(1 / (1 + (x - 1) ** 2))):
            exact, drawn = (
                estimator(question, model)(point),
                simulate(question, model, point, 20_000, 1),
            )
            assert abs(drawn.value - exact.value) < 4.5 * drawn.error < 0.05


@pytest.mark.parametrize(
    ("given", "ask", "expected"),
    [
        ("X ~ Gamma(4, 2)", "Skew(X)", 1),
        ("X ~ Exponential(1)", "E[X | X > 2]", 3),
        ("X ~ Exponential(1)", "median(X)", log(2)),
        ("X ~ Exponential(1)", "entropy(X)", 1),
        ("X ~ Normal(1, 1)", "cf(X, 1)", exp(-1 / 2) * exp(1) ** 1j),
        ("X ~ Poisson(2)", "pmf(X, 1)", 2 * exp(-2)),
        ("X ~ Mixture(1/4: Dirac(0), 3/4: Exponential(1))", "Var(X)", 15 / 16),
        ("N ~ Poisson(3); Y | N ~ Binomial(N, 1/3)", "Corr(N, Y)", sqrt(1 / 3)),
        ("X ~ Normal(0, 1); Y | X ~ Normal(X, 1)", "E[X | Y = 1]", 1 / 2),
        ("X ~ density(3*x^2, 0 < x < 1)", "E[X]", 3 / 4),
        ("X ~ kernel(exp(-x^2/2) + 100*exp(-5000*(x - 1000)^2))", "E[X]", 500),
        ("K ~ kernel(k/2^k, k in 1..oo)", "E[K]", 3),
    ],
)
def test_within_a_few_standard_errors(given, ask, expected):
    found = simulated(given, ask)
    assert found.simulated
    assert abs(found.value - expected) < 4 * found.error < 0.2 * abs(expected)


def test_the_standard_error_and_the_seed():
    found = simulated("X ~ Normal(0, 9)", "E[X]")
    assert found.error == pytest.approx(3 / 200, rel=0.25)
    assert (
        found == simulated("X ~ Normal(0, 9)", "E[X]") != simulated("X ~ Normal(0, 9)", "E[X]", 2)
    )


@pytest.mark.parametrize(
    ("given", "ask"), [("X ~ Cauchy(0, 1)", "E[X]"), ("X ~ StudentT(3)", "Var(X)")]
)
def test_infinite_variance_is_noticed(given, ask):
    found = simulated(given, ask)
    assert found.error == inf
    assert "infinite variance" in found.note


@pytest.mark.parametrize(
    ("given", "ask"),
    [
        ("X ~ Normal(0, 1)", "P(X > 6)"),
        ("X ~ Normal(0, 1)", "E[X | X > 6]"),
        ("X ~ Exponential(1)", "pdf(X, 0)"),
        ("X ~ density(x, 0 < x < 1)", "E[X]"),
    ],
)
def test_what_draws_cannot_tell(given, ask):
    assert simulated(given, ask) is None
