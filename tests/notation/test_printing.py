import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Rational, exp, oo
from sympy.abc import X, a, b, k, n, p, t, x

from symprob.algebra.functions import Indicator, Phi, PhiInverse
from symprob.model.quantities import Density, Expectation, Probability
from symprob.notation.sheets import read_question
from symprob.render.plain import plain


def read(text):
    return read_question(text, "X ~ Normal(0, 1)")[1].side.expr


PRINTED = {
    "1 - p": 1 - p,
    "t - b": t - b,
    "n - k + 1": n - k + 1,
    "exp(-x)": exp(-x),
    "e": sp.E,
    "1/x^2": x**-2,
    "1/sqrt(x)": 1 / sp.sqrt(x),
    "(1/2)^k": Rational(1, 2) ** k,
    "(-1)^k/k!": (-1) ** k / sp.factorial(k),
    "(n - k)!": sp.factorial(n - k),
    "Gamma(a + k)/(b^k*Gamma(a))": sp.gamma(a + k) / sp.gamma(a) / b**k,
    "B(a, b)": sp.beta(a, b),
    "digamma(a)": sp.polygamma(0, a),
    "Phi_inv(p)": PhiInverse(p),
    "betainc(a, b, x)": sp.betainc_regularized(a, b, 0, x),
    "hyper([a, b], [n], x)": sp.hyper([a, b], [n], x),
    "undefined": sp.nan,
    "-oo": -oo,
    "cases(abs(x): x < 1, 0: otherwise)": sp.Piecewise((abs(x), x < 1), (0, True)),
    "integral(x^a, x, 0, oo)": sp.Integral(x**a, (x, 0, oo)),
    "sum(p^k, k, 0, n)^2": sp.Sum(p**k, (k, 0, n)) ** 2,
    "diff(x^a, x, 2)": sp.Derivative(x**a, (x, 2)),
    "limit(1/x, x, 0-)": sp.Limit(1 / x, x, 0, "-"),
    "E[X^2 | X > 0]": Expectation(X**2, given=[X > 0]),
    "pdf(X, x)^2": Density(X, x) ** 2,
    "P(0 < X <= 1)": Probability(sp.Lt(0, X) & (X <= 1)),
    "x*indicator(x = 1)": x * Indicator(sp.Eq(x, 1)),
}


@pytest.mark.parametrize("text", PRINTED)
def test_prints_as_a_textbook_does_and_reads_back(text):
    assert plain(PRINTED[text]) == text
    assert read(text) == PRINTED[text]


def test_what_sympy_prints_otherwise():
    assert plain(sp.Dummy("u") + 1) == "u + 1"
    u = sp.Dummy("x")
    assert plain(sp.Integral(exp(u) * x, (u, 0, 1))) == "integral(x*exp(x_1), x_1, 0, 1)"
    assert plain(sp.E * sp.Symbol("e")) == "exp(1)*e"
    assert plain(sp.Integer(10) ** 5000) == "1" + "0" * 5000
    assert plain(sp.Integer(10**5000) ** x + 1).count("0") == 5000
    assert plain(sp.Tuple(a, b)) == "(a, b)"


def grown(parts):
    unary = [exp, sp.log, sp.sqrt, sp.sin, sp.gamma, sp.factorial, Phi, lambda u: -u]
    binary = [sp.Add, sp.Mul, sp.Pow, sp.binomial, lambda u, v: u - v, lambda u, v: u / v]
    symbolic = parts.filter(lambda u: u.free_symbols)
    return st.one_of(
        st.builds(lambda f, u: f(u), st.sampled_from(unary), symbolic),
        st.builds(lambda f, u, v: f(u, v), st.sampled_from(binary), symbolic, parts),
        st.builds(lambda f, u, v: f(u, v), st.sampled_from(binary), parts, symbolic),
    )


SYMBOLS = sp.symbols("a b x lambda mu_0")
ATOMS = st.sampled_from([*SYMBOLS, sp.pi, sp.E, *map(Rational, ["2", "-3", "1/2", "-2/3"])])


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.recursive(ATOMS, grown, max_leaves=8))
def test_print_then_read_back(expr):
    assume(not expr.has(sp.zoo, sp.nan))
    back = read(plain(expr))
    if back != expr:  # SymPy multiplies a number into a bracket, or not, by the order of building
        point = {s: sp.Float(0.37 + 0.21 * i, 30) for i, s in enumerate(SYMBOLS)}
        assert complex(back.xreplace(point)) == pytest.approx(complex(expr.xreplace(point)))
