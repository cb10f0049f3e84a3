"""Random functions of random families: the derived law against NumPy's own draws."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symprob

DRAWS = 100_000
FAMILIES = {
    "Normal(1/2, 1)": lambda rng: rng.normal(0.5, 1, DRAWS),
    "Uniform(-1, 2)": lambda rng: rng.uniform(-1, 2, DRAWS),
    "Exponential(2)": lambda rng: rng.exponential(0.5, DRAWS),
    "Gamma(5/2, 2)": lambda rng: rng.gamma(2.5, 0.5, DRAWS),
    "Beta(2, 3)": lambda rng: rng.beta(2, 3, DRAWS),
    "Laplace(0, 1)": lambda rng: rng.laplace(0, 1, DRAWS),
    "Logistic(1, 1/2)": lambda rng: rng.logistic(1, 0.5, DRAWS),
}
MAPS = {
    "(2*{} - 1)": lambda u: 2 * u - 1,
    "(1/2 - {})": lambda u: 0.5 - u,
    "({})^2": np.square,
    "({})^3": lambda u: u**3,
    "abs({} - 1/2)": lambda u: abs(u - 0.5),
    "exp(-{})": lambda u: np.exp(-u),
    "atan({})": np.arctan,
    "(1/(1 + ({})^2))": lambda u: 1 / (1 + u**2),
}


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(list(FAMILIES)), st.lists(st.sampled_from(list(MAPS)), min_size=1, max_size=2)
)
def test_the_derived_density_matches_simulation(family, maps):
    text, draws = "X", FAMILIES[family](np.random.default_rng(1))
    for name in maps:
        text, draws = name.format(text), MAPS[name](draws)
    law = symprob.derive("pdf(Y, y) for y > -10^9", given=f"X ~ {family}\nY := {text}")
    assert law.value is not None, law.reason
    # Cells that hold equally many draws crowd around a pole, which then costs little accuracy.
    edges = np.quantile(draws, np.linspace(0.1, 0.9, 2001))
    masses = law.evaluate({"y": (edges[:-1] + edges[1:]) / 2}) * np.diff(edges)
    assert masses.reshape(4, -1).sum(axis=1) == pytest.approx(0.2, abs=5 * np.sqrt(0.16 / DRAWS))


NAMED = [
    ("X ~ Normal(0, 1)", "X^2", "ChiSquared", ["1"]),
    ("X ~ Uniform(0, 1)", "log(X/(1 - X))", "Logistic", ["0", "1"]),
    ("X ~ Exponential(l)", "exp(X)", "Pareto", ["1", "l"]),
    ("X ~ Exponential(l)", "ceil(X)", "Geometric", ["1 - exp(-l)"]),
    ("X, Y ~ iid Exponential(l)", "X - Y", "Laplace", ["0", "1/l"]),
    ("X, Y ~ iid Normal(0, 1)", "sqrt(X^2 + Y^2)", "Rayleigh", ["1"]),
    ("Z ~ Normal(0, 1); V ~ ChiSquared(n)", "Z/sqrt(V/n)", "StudentT", ["n"]),
    ("L ~ Gamma(a, b); Y ~ Poisson(L)", "Y", "NegativeBinomial", ["a", "b/(b + 1)"]),
    (
        "X ~ Binomial(n, p); Y ~ Binomial(m, p)",
        "X | X + Y = s",
        "Hypergeometric",
        ["m + n", "n", "s"],
    ),
    ("X_1, ..., X_n ~ iid Uniform(0, 1)", "order(X, k)", "Beta", ["k", "-k + n + 1"]),
    ("X_1, ..., X_n ~ iid Cauchy(m, s)", "mean(X)", "Cauchy", ["m", "s"]),
    ("X_1, ..., X_n ~ iid Normal(m, s^2)", "(n - 1)*svar(X)/s^2", "ChiSquared", ["n - 1"]),
    ("N ~ Geometric(p); X_1, ..., X_N ~ iid Exponential(b)", "sum(X)", "Exponential", ["b*p"]),
]


@pytest.mark.parametrize(("model", "subject", "family", "parameters"), NAMED)
def test_laws_are_named(model, subject, family, parameters):
    law = symprob.derive(f"{subject} ~ ?", given=model).law
    assert (law.family, [str(value) for value in law.parameters.values()]) == (family, parameters)


def test_a_map_that_cannot_be_inverted_is_undecided_for_that_reason():
    result = symprob.derive("X + sin(X)^3/9 ~ ?", given="X ~ Normal(0, 1)")
    assert result.value is None
    assert "cannot solve" in result.reason
