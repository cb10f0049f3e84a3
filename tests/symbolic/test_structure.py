"""Large samples, long sums and chains, against answers found by counting."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import symprob


def value(question, given):
    result = symprob.derive(question, given=given)
    assert result.value is not None, result.reason
    return result


def test_the_sum_of_a_hundred_dice():
    ways = sum((-1) ** k * math.comb(100, k) * math.comb(349 - 6 * k, 99) for k in range(42))
    found = value("P(sum(X) = 350)", "X_1, ..., X_100 ~ iid DiscreteUniform(1, 6)").value
    assert Fraction(str(found)) == Fraction(ways, 6**100)


def test_the_birthday_problem():
    found = value("P(not distinct(X))", "X_1, ..., X_23 ~ iid DiscreteUniform(1, 365)").value
    assert Fraction(str(found)) == 1 - Fraction(math.perm(365, 23), 365**23)


def test_a_sample_of_a_million():
    found = value("E[max(X)]", "X_1, ..., X_1000000 ~ iid Uniform(0, 1)").value
    assert Fraction(str(found)) == Fraction(10**6, 10**6 + 1)


def test_a_sum_of_two_hundred_different_variables():
    model = "\n".join(f"X_{i} ~ Normal({i}, {i})" for i in range(1, 201))
    total = " + ".join(f"X_{i}" for i in range(1, 201))
    assert value(f"Var({total})", model).value == 200 * 201 // 2


@pytest.mark.parametrize(
    "rows",
    [
        [[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]],  # complex eigenvalues
        [[0.75, 0.25, 0], [0, 0.75, 0.25], [0, 0, 1]],  # a repeated one
        [[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]],  # 0 and -1
        [[0.5, 0.5, 0], [0.25, 0.25, 0.5], [0, 0.125, 0.875]],  # irrational ones
    ],
)
def test_the_powers_of_a_chain(rows):
    result = value("P(X_n = 3)", f"X ~ MarkovChain({rows}, start=[1, 0, 0])")
    for n in range(7):
        assert result.evaluate({"n": n}) == pytest.approx(np.linalg.matrix_power(rows, n)[0, 2])


def test_events_that_do_not_determine_the_answer_give_its_bounds():
    result = symprob.derive("P(A and B)", given="events A, B\nassume P(A) = 0.6, P(B) = 0.7")
    assert result.value is None
    assert "3/10" in result.reason or "0.3" in result.reason


def test_a_density_far_from_the_origin_is_checked_at_its_mean():
    given = "\n".join(f"X_{i} ~ Poisson({10 * i})" for i in range(1, 9))
    result = value(" + ".join(f"X_{i}" for i in range(1, 9)) + " ~ ?", given)
    assert result.evaluate({"x": 350}) == pytest.approx(stats.poisson(360).pmf(350))


def test_the_normaliser_of_a_ball_is_one_over_its_volume():
    result = value("normalizer((X, Y, Z))", "(X, Y, Z) ~ kernel(1, x^2 + y^2 + z^2 < 1)")
    assert result.evaluate({}) == pytest.approx(3 / (4 * np.pi))
