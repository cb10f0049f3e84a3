"""Verdicts on claims whose truth is known, most of them traps."""

from fractions import Fraction

import pytest

import symprob

PROVED, CONFIRMED, REFUTED = "proved", "confirmed", "refuted"
UNDECIDED, UNREAD = "undecided", "unread"

CLAIMS = [
    # Where a quantity exists
    ("X ~ Pareto(m, a)", "E[X] = a*m/(a - 1)", PROVED),
    ("X ~ Pareto(m, a)", "E[X] = a*m/(a - 1) for a > 1/2", REFUTED),
    ("X ~ Exponential(b)", "mgf(X, t) = b/(b - t) for t <= b", REFUTED),
    ("X ~ Exponential(1)", "mgf(X, 2) = -1", REFUTED),
    ("X ~ Cauchy(0, 1)", "E[X] = 0", REFUTED),
    ("X ~ Cauchy(0, 1)", "E[X] = undefined", PROVED),
    ("X ~ Cauchy(0, 1)", "E[X] - E[X] = 0", REFUTED),
    ("X ~ Poisson(1)", "E[X/X] = 1", REFUTED),
    ("X ~ Poisson(1)", "E[X/X | X > 0] = 1", PROVED),
    ("X ~ Geometric(p)", "E[X^2/X] = 1/p", PROVED),
    ("X ~ Cauchy(0, 1)", "E[X^2] = oo", PROVED),
    ("X ~ StudentT(nu)", "E[X] = 0 for nu > 0", REFUTED),
    ("V ~ InverseGamma(a, 1); X ~ Normal(0, V)", "E[X] = 0 for a > 0", REFUTED),
    # Supports, and null sets
    ("X ~ Exponential(b)", "cdf(X, x) = 1 - exp(-b*x)", PROVED),
    ("X ~ Exponential(b)", "cdf(X, x) = 1 - exp(-b*x) for x > -1", REFUTED),
    ("X ~ Exponential(b)", "pdf(X, x) = b*exp(-b*x) for x >= 0", PROVED),
    ("X ~ Uniform(a, b)", "cf(X, t) = (exp(I*t*b) - exp(I*t*a))/(I*t*(b - a))", PROVED),
    ("X ~ Uniform(0, 1)", "2*X ~ Uniform(0, 1)", REFUTED),
    ("X ~ Exponential(1)", "floor(X) ~ Exponential(1)", REFUTED),
    # Corners of the domain
    ("X ~ Normal(0, 1)", "SD(a*X) = a", REFUTED),
    ("X ~ Normal(0, 1)", "SD(a*X) = abs(a)", PROVED),
    ("X ~ Normal(0, 1)", "P(a*X > 0) = 1/2", REFUTED),
    ("X ~ Poisson(l)", "E[X] = min(l, 500)", REFUTED),
    ("X ~ Poisson(l)", "mode(X) = ceil(l) - 1", CONFIRMED),
    ("X ~ Normal(1000, 0.0001)", "E[X^2] = 10^6", REFUTED),
    ("X ~ Normal(0, 1)", "P(X < 40) = 1", REFUTED),
    # Decimals
    ("X ~ Normal(0, 1)", "P(-1 < X < 1) = 68.27%", PROVED),
    ("X ~ Normal(0, 1)", "P(-1 < X < 1) = 0.6826", REFUTED),
    ("X ~ Normal(0, 1)", "P(-1 < X < 1) approx 0.6826", PROVED),
    ("X ~ Bernoulli(1/8)", "E[X] = 0.13", PROVED),
    ("X ~ Bernoulli(1/8)", "E[X] = 0.12", REFUTED),
    # Inequalities, and what has no closed form
    ("X ~ Binomial(n, p)", "Var(X) <= n/4", PROVED),
    ("X ~ Binomial(n, p)", "Var(X) < n/4", REFUTED),
    ("X ~ Gamma(3, 1)", "median(X) = 2.674", CONFIRMED),
    ("X ~ Gamma(3, 1)", "median(X) = 2.667", REFUTED),
    ("X ~ Exponential(2)", "E[X] = 1/2x", REFUTED),
    ("X ~ Exponential(2*x)", "E[X] = 1/2x", UNDECIDED),
    ("X ~ Normal(0, s^2)", "entropy(X) < 50", REFUTED),
    ("assume x > 0", "Gamma(x) >= 0.88561", REFUTED),
    ("assume x > 0", "exp(-10^6*(x - 17.3)^2) < 1/2", REFUTED),
    ("X ~ Normal(0, 1)", "X^2 > 0", UNDECIDED),
    ("X ~ Gamma(a, b)", "pdf(X, x) propto x^(a - 1)*exp(-b*x)", PROVED),
    ("X ~ Gamma(a, b)", "pdf(X, x) propto x^a*exp(-b*x)", REFUTED),
    # Whole parameters at which a general formula is 0/0
    ("assume n in 0..oo", "sum((-1)^k*C(n, k), k, 0, n) = 0", REFUTED),
    ("assume n in 1..oo, m in 1..oo", "integral(cos(n*x)*cos(m*x), x, 0, 2*pi) = 0", REFUTED),
    ("X ~ Geometric(p)", "cdf(X, x) = 1 - (1 - p)^x for x >= 1", REFUTED),
    # Several variables
    ("X ~ Normal(0, 1)", "MI(X, 2*X) = oo", PROVED),
    ("J ~ Bernoulli(1/2); Z ~ Normal(0, 1)", "P(J = 0 | J*Z = 0) = 1", PROVED),
    ("X, Y ~ iid Normal(0, 1)", "independent(X + Y, X - Y)", PROVED),
    ("X, Y ~ iid Exponential(1)", "independent(X + Y, X - Y)", REFUTED),
    ("X ~ Normal(0, 1)", "not independent(X, X^2 > 1)", PROVED),
    ("L ~ Gamma(a, b); Y ~ Poisson(L)", "E[Y | L] = L", PROVED),
    ("L ~ Gamma(a, b); Y ~ Poisson(L)", "E[L | Y] = Y", REFUTED),
    ("N ~ Poisson(l); Y ~ Binomial(N, p)", "Y ~ Poisson(l*p)", PROVED),
    ("(X, Y, Z) ~ Dirichlet([a, b, c])", "(X, Y, Z) ~ Dirichlet([a, c, b])", REFUTED),
    ("X, Y ~ iid Normal(0, 1)", "independent((X, 2*X), X + Y)", UNDECIDED),
    # Bad input
    ("X ~ Uniform(0, 1)", "E[X | X > 2] = 3", UNREAD),
    ("assume a > 1, a < 1", "a = 5", UNDECIDED),
]


@pytest.mark.parametrize(("model", "claim", "verdict"), CLAIMS)
def test_verdict(model, claim, verdict):
    finding = symprob.check(f"{model}\n{claim}").findings[-1]
    assert str(finding.verdict) == verdict, finding.message


def test_a_witness_is_small_and_can_be_recomputed():
    finding = symprob.check("X ~ Gamma(a, b)\nVar(X) = a*b^2").findings[-1]
    point = {str(symbol): value for symbol, value in finding.witness.point.items()}
    assert all(value.denominator <= 2 and value <= 3 for value in point.values())
    assert Fraction(str(finding.witness.left)) == point["a"] / point["b"] ** 2
    assert Fraction(str(finding.witness.right)) == point["a"] * point["b"] ** 2
    assert str(finding.derivation.value) == "a/b**2"


def test_a_slip_is_blamed_once():
    sheet = "X ~ Exponential(b)\nVar(X) = E[X^2] - E[X]^2\n = 2/b^2 - 1/b\n = (2 - b)/b^2"
    found = [(f.line, str(f.verdict)) for f in symprob.check(sheet).findings[1:]]
    assert found == [(2, PROVED), (3, REFUTED), (4, PROVED)]


def test_the_region_of_a_claim_is_stated():
    finding = symprob.check("X ~ Gamma(a, b)\nmgf(X, t) = (1 - t/b)^(-a)").findings[-1]
    assert [str(condition) for condition in finding.region] == ["t < b"]


@pytest.mark.parametrize(
    ("law", "words"),
    [
        ("density(2*x^2, 0 < x < 1)", "integrates to 2/3"),
        ("density(4*x - 1, 0 < x < 1)", "negative"),
        ("pmf(k/10, k in 1..5)", "sums to 3/2"),
        ("cdf(2 - exp(-x), x > 0)", "lower end"),
    ],
)
def test_a_written_law_that_is_not_one_voids_its_claims(law, words):
    name = "K" if "k in" in law else "X"
    declaration, claim = symprob.check(f"{name} ~ {law}\nE[{name}] = 1/2").findings
    assert (str(declaration.verdict), str(claim.verdict)) == (REFUTED, UNDECIDED)
    assert words in declaration.message


def test_an_assumption_may_follow_the_law_that_needs_it():
    report = symprob.check("X ~ density(a*x^(a - 1), 0 < x < 1)\nassume a > 0\nE[X] = a/(a + 1)")
    assert report.exit_code == 0
