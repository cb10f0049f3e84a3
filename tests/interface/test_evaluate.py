import cmath
import math
from fractions import Fraction

import numpy as np
import pytest
from sympy import Eq, I, Piecewise, exp, log, nan, oo, pi, sin
from sympy.abc import a, b, n, t

from symprob import InputError, NoMethodError, Outcome, Result
from symprob.results.derivation import Derivation


def result(value, *conditions, assumptions=(), integers=()):
    outcome = Outcome.CLOSED_FORM
    return Result(Derivation("q", outcome, value, conditions, assumptions, frozenset(integers)))


MGF = result((b / (b - t)) ** n, t < b, assumptions=(b > 0, n >= 1), integers=[n])
UNIFORM_CF = result((exp(I * t * b) - exp(I * t * a)) / (I * t * (b - a)), assumptions=(a < b,))


def test_numbers_of_any_kind_by_name_or_symbol():
    value = MGF.evaluate({"b": Fraction(3, 2), t: 0.5, "unused": "?"}, n=np.int64(2))
    assert (type(value), value) == (float, 2.25)
    assert MGF.evaluate(b=pi, t=1, n=1) == pytest.approx(math.pi / (math.pi - 1))
    assert UNIFORM_CF.evaluate(a=0, b=1, t=2) == pytest.approx((cmath.exp(2j) - 1) / 2j)


def test_arrays_broadcast():
    values = MGF.evaluate(b=np.array([[2], [4]]), t=[0, 1], n=2)
    np.testing.assert_allclose(values, [[1, 4], [1, 16 / 9]])


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"b": 1}, "no value is given for n, t"),
        ({"b": 1, "t": 1, "n": 1}, "holds only for t < b, and here b = 1, t = 1"),
        ({"b": 1, "t": [0, 2], "n": 1}, "here b = 1, t = 2"),
        ({"b": -1, "t": -2, "n": 1}, "the model needs b > 0"),
        ({"b": 1, "t": 0, "n": 1.5}, "n must be a whole number"),
        ({"b": 1, "t": 0, "n": [1, 1.5]}, "n must be a whole number"),
        ({"b": math.nan, "t": 0, "n": 1}, "value of b"),
        ({"b": [1, 2], "t": [0, 0, 0], "n": 1}, "broadcast"),
        ({"b": [1j], "t": 0, "n": 1}, "real numbers"),
    ],
)
def test_a_point_where_the_formula_says_nothing_is_an_error(values, words):
    with pytest.raises(InputError, match=words):
        MGF.evaluate(values)


def test_a_removable_singularity_gives_the_limit():
    assert UNIFORM_CF.evaluate(a=1, b=3, t=0) == 1
    assert result(t * log(t), t >= 0).evaluate(t=0) == 0
    np.testing.assert_allclose(result(sin(t) / t).evaluate(t=[0, 1]), [1, math.sin(1)])


@pytest.mark.parametrize(
    "formula", [nan, abs(t) / t, t / (t + a), Piecewise((nan, Eq(t, 0)), (1, True))], ids=str
)
def test_what_has_no_limit_is_nan(formula):
    assert math.isnan(result(formula).evaluate(t=0, a=0))


def test_infinite_and_missing_values():
    assert result(-oo).evaluate() == -math.inf
    with pytest.raises(NoMethodError, match="too slow"):
        Result(Derivation("q", Outcome.UNDECIDED, reason="too slow")).evaluate()
