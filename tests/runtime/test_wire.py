import pickle

import pytest
import sympy as sp

from symprob.algebra.functions import Indicator, Phi
from symprob.model.quantities import Expectation
from symprob.runtime.wire import dumps

x, y = sp.symbols("x y")
p = sp.Symbol("p", positive=True)


@pytest.mark.parametrize(
    "expr",
    [
        sp.Gt(p, 0, evaluate=False),
        sp.Add(x, x, evaluate=False),
        sp.Max(0, p, evaluate=False),
        sp.gamma(3, evaluate=False),
        sp.Integral(x**y * sp.exp(-x), (x, 0, sp.oo)) + sp.Sum(1 / x**2, (x, 1, y)),
        sp.Piecewise((sp.Rational(1, 3), (x > 0) & (y < 1) | (x < -1)), (sp.nan, True)),
        Expectation(Phi(x) * Indicator(x > y), given=[x > 0]),
        sp.hyper([1], [y], x) * sp.Dummy("d") * sp.Float("0.1", 40),
        sp.Function("f")(x).diff(x),
        sp.ImmutableMatrix([[x, 1], [2, y]]),
        sp.IndexedBase("w", positive=True)[x],
        sp.Interval.open(0, p) | sp.FiniteSet(-1, x),
        sp.CRootOf(x**5 + x + 3, 0),
    ],
    ids=str,
)
def test_an_expression_arrives_exactly_as_it_left(expr):
    copy = pickle.loads(dumps(expr))
    assert sp.srepr(copy) == sp.srepr(expr)
    assert copy == expr
    assert hash(copy) == hash(expr)
    assert copy.is_commutative == expr.is_commutative
    assert copy.subs(y, 2) == expr.subs(y, 2)
