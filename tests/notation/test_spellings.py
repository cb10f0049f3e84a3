"""Each spelling against an expression built with SymPy itself."""

import pytest
import sympy as sp
from sympy import Rational, exp, log, oo, pi, sqrt
from sympy.abc import X, a, b, k, n, p, t, x, y

from symprob.algebra.functions import Indicator, Phi, PhiInverse
from symprob.model.information import KullbackLeibler
from symprob.model.quantities import Density, Expectation, Probability, Variance
from symprob.model.statements import Link
from symprob.notation.sheets import read_sheet

lam, mu, sigma, Y = sp.symbols("lambda mu sigma Y")
MODEL = "X ~ Binomial(n, p); Y ~ Normal(mu, sigma^2); assume lambda > 0, a > 0, b > 0\n"


def side(text, model=MODEL):
    *_, link = read_sheet(f"{model}0 = {text}")
    assert isinstance(link, Link), link.error
    return link.right


SPELLINGS = {
    n * p * (1 - p): ["np(1-p)", "n × p × (1 − p)", r"$np\left(1 - p\right)$.", r"n\cdot p[1-p]"],
    n * p**2: ["np^2", "np²", "n p**2", "np^{2}"],
    1 / lam: ["λ⁻¹", r"\frac{1}{\lambda}", r"{1 \over \lambda}", "lambda^-1", r"\dfrac1\lambda"],
    x / 2: ["1/2 x", "½x", r"\frac12x", "0.5x", "50% x"],
    exp(-lam * x): ["e^(-λx)", r"\mathrm{e}^{-\lambda x}", r"\exp\{-\lambda x\}"],
    x * exp(-x): ["xe^-x", "x e^{-x}", "xexp(-x)"],
    a * (a + 1) ** 2: ["a(a+1)^2", "a (a+1)²"],
    -(x**2): ["-x^2", "−x²"],
    2 ** (x**2): ["2^x^2"],
    2**-x: ["2^-x"],
    sp.binomial(n, k): ["C(n, k)", r"\binom{n}{k}", r"{n \choose k}", r"\binom nk"],
    sp.Integer(120): ["10C3", "5!", "1.2e2", "Γ(6)"],
    sp.factorial2(n): ["n!!"],
    sp.gamma(a) ** 2: ["Gamma(a)^2", r"\Gamma(a)^{2}"],
    sp.beta(a, b): ["B(a, b)", r"\mathrm{B}(a,b)"],
    sigma * sqrt(2 / pi): ["σ√(2/π)", r"\sigma\sqrt{2/\pi}"],
    x ** Rational(1, 3): [r"\sqrt[3]{x}"],
    sp.Integer(-2): [r"\sqrt[3]{-8}"],
    sp.sin(x) ** 2: ["sin^2(x)", "sin(x)^2", r"\sin^2 x", "sin²x"],
    sp.asin(x): ["sin^-1(x)", r"\arcsin x"],
    log(2 * x): ["ln 2x", r"\log(2x)"],
    log(x) / log(2): ["log_2(x)", "log(x, 2)", r"\log_{2} x", "ln x / ln 2", "log2(x)"],
    2 * sp.Abs(x + a): ["2|x + a|", r"2\left|x+a\right|", r"2\lvert x+a\rvert", "2abs(x+a)"],
    sp.Abs(sp.Abs(x) - 1): ["||x| - 1|"],
    sp.floor(x): ["⌊x⌋", r"\lfloor x \rfloor"],
    sp.Symbol("sigma_0") ** 2: ["sigma_0^2", "σ₀²", r"\sigma^2_0", r"\sigma_{0}^{2}"],
    2 * Phi(1) - 1: ["2Φ(1) − 1"],
    PhiInverse(p): ["Phi_inv(p)", r"\Phi^{-1}(p)", "Φ⁻¹(p)"],
    sp.polygamma(1, a): ["trigamma(a)"],
    sp.betainc_regularized(a, b, 0, x): ["betainc(a, b, x)"],
    sp.expint(1, x): ["E1(x)"],
    sp.hyper([a, b], [n], x): ["hyper([a, b], [n], x)"],
    Indicator(x > 0): ["indicator(x > 0)", r"\mathbb{1}\{x > 0\}", "1_{x>0}", "I(x > 0)"],
    sp.Piecewise((x, x >= 0), (0, True)): [
        "cases(x: x >= 0, 0: otherwise)",
        r"\begin{cases} x & x \geq 0 \\ 0 & \text{otherwise} \end{cases}",
        "\\begin{cases}\n x, & \\text{if } x ≥ 0 \\\\\n 0 & \\text{else}\n\\end{cases}",
    ],
    sp.Integral(x * exp(-x), (x, 0, oo)): [
        "integral(x*exp(-x), x, 0, oo)",
        r"\int_0^\infty x e^{-x} \, dx",
        r"\int\limits_{0}^{+\infty} xe^{-x}\,\mathrm{d}x",
        "∫_0^∞ x e^-x dx",
    ],
    sp.Integral(x * y, (y, 0, x), (x, 0, 1)): [r"\int_0^1\int_0^x xy\,dy\,dx"],
    sp.Sum(k**2, (k, 0, n)) + 1: ["sum(k^2, k, 0, n) + 1", r"\sum_{k=0}^n k^2 + 1"],
    sp.Product(k, (k, 1, n)): ["product(k, k in 1..n)", r"\prod_{k=1}^{n} k"],
    sp.Integer(0): ["sum(k, k, 3, 1)", "sum(k, k, n + 2, n)"],
    sp.Derivative(x**3, (x, 2)): ["diff(x^3, x, 2)", r"\frac{d^2}{dx^2} x^3"],
    sp.Derivative(Expectation(X), p): ["d/dp E[X]", r"\frac{\partial}{\partial p} E[X]"],
    sp.Limit(1 / x, x, 0, "+-"): ["limit(1/x, x, 0)", r"\lim_{x \to 0} \frac{1}{x}"],
    sp.Limit(1 / x, x, 0, "+"): ["limit(1/x, x, 0+)", r"\lim_{x\to 0^+} 1/x", "lim_{x↓0} 1/x"],
    sp.Limit(1 / x, x, 0, "-"): ["limit(1/x, x, 0^-)", r"\lim_{x \to 0^{-}} 1/x"],
    Expectation(X) ** 2: ["E[X]^2", "E(X)²", r"\mathbb{E}\left[X\right]^2", "𝔼{X}^2"],
    Expectation(exp(t * X)): ["E[e^{tX}]", "E[exp(tX)] for all t"],
    Variance(X): ["Var[X]", r"\operatorname{Var}(X)", "var(X)"],
    Expectation(X, given=[Y]): ["E[X|Y]", r"E[X \mid Y]"],
    Expectation(2 * abs(X), given=[abs(Y) > 1]): ["E[2|X| | |Y| > 1]", "E[2|X|||Y|>1]"],
    Density(X, k, given=[Y > 0, X < 3]): ["pmf(X, k | Y > 0, X < 3)"],
    Probability((X >= 1) & (X <= 3)): ["P(X in 1..3)", "P(X ≥ 1, X ≤ 3)", "P(X ∈ {1, 2, 3})"],
    Probability((Y > 0) & sp.Le(Y, t)): [r"\Pr(Y \in (0, t])", "P(Y > 0 and Y <= t)"],
    Probability(X <= 1): ["P(not X > 1)"],
    KullbackLeibler(X, Y): ["KL(X, Y)", "KL(X || Y)", r"KL(X \| Y)"],
}


@pytest.mark.parametrize(
    ("text", "expected"), [(text, e) for e, texts in SPELLINGS.items() for text in texts], ids=str
)
def test_spelling(text, expected):
    read = side(text)
    assert read.expr == expected
    assert read.other_reading is None


@pytest.mark.parametrize(
    ("text", "usual", "other"),
    [
        ("1/2x", x / 2, 1 / (2 * x)),
        ("e^-2x", x * exp(-2), exp(-2 * x)),
        ("ln 2/lambda", log(2) / lam, log(2 / lam)),
        ("1/np", p / n, 1 / (n * p)),
        ("1/a(a+1)", (a + 1) / a, 1 / (a * (a + 1))),
        ("√2π", sqrt(2) * pi, sqrt(2 * pi)),
    ],
)
def test_two_readings(text, usual, other):
    read = side(text)
    assert (read.expr, read.other_reading) == (usual, other)


@pytest.mark.parametrize(
    ("text", "unit", "significant"),
    [
        ("0.250", "1/1000", 3),
        ("-0.05", "1/100", 1),
        ("15.4%", "1/1000", 3),
        ("90%", "1/100", 2),
        ("1.2e-5", "1/1000000", 2),
        ("8.67 × 10^-3", "1/100000", 3),
        (r"1.5 \times 10^{3}", "100", 2),
    ],
)
def test_lone_decimals(text, unit, significant):
    rounding = side(text).rounding
    assert (str(rounding.unit), rounding.significant) == (unit, significant)


@pytest.mark.parametrize("text", ["3", "1/2", "0.5*x", "2*10^6", "0.5^2"])
def test_other_numbers_are_exact(text):
    assert side(text).rounding is None


@pytest.mark.parametrize(
    ("model", "text", "expected"),
    [
        ("assume e > 0", "e^2", sp.Symbol("e") ** 2),
        ("assume 0 < pi < 1", "pi", sp.Symbol("pi")),
        ("X ~ Bernoulli(pi)", "pi", sp.Symbol("pi")),
        ("assume 0 < x < pi", "pi", pi),
        ("X ~ Uniform(0, pi)", "pi", pi),
        ("assume C > 0", "C(1 - x)", sp.Symbol("C") * (1 - x)),
        ("assume gamma > 0", "gamma(x + 1)", sp.Symbol("gamma") * (x + 1)),
        ("assume np > 0; assume n > 0, p > 0", "np", sp.Symbol("np")),
        ("assume n > 0, u > 0", "nu", sp.Symbol("nu")),
        ("g(x) := x^2 + a", "g(a)", a**2 + a),
        ("g(x) := x^2; h(x, y) := g(y) - x", "h(y, x)", x**2 - y),
        ("x := 3", "x + integral(x, x, 0, 1)", 3 + sp.Integral(x, (x, 0, 1))),
        ("g(x) := diff(x^2, x)", "g(t)", sp.Derivative(t**2, t)),
    ],
)
def test_names(model, text, expected):
    assert side(text, f"{model}\n").expr == expected


def test_a_bound_variable_captures_no_argument():
    value = side("g(x)", "g(t) := integral(x*t, x, 0, 1)\n").expr
    assert value.doit() == x / 2


def test_assumptions_do_not_reach_a_bound_variable():
    integral = side("integral(abs(x), x, -1, 1)", "assume x > 0\n").expr
    assert not integral.has(x)
    assert integral.doit() == 1


def test_a_range_in_an_event_holds_only_whole_numbers():
    event = side("P(Y in 1..3)").expr.subject
    assert [event.subs(Y, v) for v in (2, Rational(5, 2))] == [True, False]
