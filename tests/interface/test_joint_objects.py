"""Objects for several variables build what the notation builds."""

import pickle

import pytest
from sympy import Dummy, Eq, Matrix, Sum, Symbol, symbols

import symprob as sp
from symprob.notation.sheets import read_question, read_sheet
from symprob.objects.arguments import claims_of, conditions_of
from symprob.objects.statements import lower_claims, lower_question

a, b, i, k, n, x, y = symbols("a b i k n x y")
SAMPLE = sp.iid(sp.Poisson(a), n, name="X")
NORMAL = sp.MultivariateNormal([a, 0], Matrix([[2, 1], [1, b]]), name="X")
CHAIN = sp.MarkovChain([[1 - a, a], [b, 1 - b]], name="X")
WISHART = sp.Wishart(n, [[2, 1], [1, 2]], name="W")
U, V = sp.density(2, (x, y), [x > 0, x < y, y < 1], name=["X", "Y"])
A, B = sp.events("A, B")

AS_SAMPLE = "X_1, ..., X_n ~ iid Poisson(a)"
AS_NORMAL = "X ~ Normal([a, 0], [[2, 1], [1, b]])"
AS_CHAIN = "X ~ MarkovChain([[1-a, a], [b, 1-b]])"


def named(expr):
    return expr.xreplace({dummy: Symbol(dummy.name) for dummy in expr.atoms(Dummy)})


def outline(model):
    pieces = [(named(p.density), p.weight) for law in model.laws for p in law.pieces]
    processes = [law.process for law in model.laws]
    return pieces, processes, set(model.domain.constraints), model.domain.integers, model.unknowns


@pytest.mark.parametrize(
    ("asked", "assumed", "text", "given"),
    [
        (sp.E(sp.svar(SAMPLE) * SAMPLE[1]), [], "E[svar(X)*X_1]", AS_SAMPLE),
        (sp.E(sp.order(SAMPLE, k) - sp.minimum(SAMPLE)), [], "E[X_(k) - min(X)]", AS_SAMPLE),
        (sp.E(Sum(SAMPLE[i], (i, 2, k))), [], "E[sum(X_i, i, 2, k)]", AS_SAMPLE),
        (sp.P(sp.distinct(SAMPLE)), [], "P(distinct(X))", AS_SAMPLE),
        (sp.E(NORMAL.T * NORMAL), [], "E[X'X]", AS_NORMAL),
        (sp.P(Eq(CHAIN[n], 1)), [], "P(X_n = 1)", AS_CHAIN),
        (sp.stationary(CHAIN, k), [], "stationary(X, k)", AS_CHAIN),
        (sp.E(WISHART[1, 0]), [], "E[W[2, 1]]", "W ~ Wishart(n, [[2, 1], [1, 2]])"),
        (sp.E(U * V), [], "E[X*Y]", "(X, Y) ~ density(2, x > 0, x < y, y < 1)"),
        (
            sp.P(A, given=~B),
            [Eq(sp.P(A), 0.25), sp.disjoint(A, B)],
            "P(A | not B)",
            "events A, B; assume P(A) = 0.25, disjoint(A, B)",
        ),
    ],
)
def test_objects_and_text_agree(asked, assumed, text, given):
    ours = lower_question(*pickle.loads(pickle.dumps((asked, conditions_of(assumed)))))[1]
    theirs = read_question(text, given)[1]
    assert named(ours.side.expr) == named(theirs.side.expr)
    assert outline(ours.model) == outline(theirs.model)


@pytest.mark.parametrize(
    ("claim", "sheet"),
    [
        (~sp.independent(*NORMAL), f"{AS_NORMAL}; not independent(X_1, X_2)"),
        (sp.reversible(CHAIN), f"{AS_CHAIN}; reversible(X)"),
    ],
)
def test_claims_agree(claim, sheet):
    *_, ours = lower_claims(claims_of(claim), ())[0]
    *_, theirs = read_sheet(sheet)
    assert (type(ours), ours.text) == (type(theirs), theirs.text)
    assert outline(ours.model) == outline(theirs.model)


def test_laws_are_judged():
    X, Y = sp.MultivariateNormal([0, 0], [[2, 1], [1, 2]])
    claims = [
        sp.has_law((X + Y, X - Y), sp.MultivariateNormal([0, 0], [[6, 0], [0, 2]])),
        sp.has_law((X + Y, X - Y), sp.MultivariateNormal([0, 0], [[4, 0], [0, 4]])),
        sp.has_law(Y, sp.Normal(X / 2, var=1.5), given=X),
        sp.has_law(Y, sp.Normal(X / 2, var=2), given=X),
    ]
    verdicts = [str(finding.verdict) for finding in sp.check(claims).findings]
    assert verdicts == ["given", "proved", "refuted", "proved", "refuted"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sp.MultivariateNormal([0, 0], [[1, 0]]), "must be square"),
        (lambda: sp.Dirichlet([1, 2], name=["X"]), "a list of 2"),
        (lambda: sp.Dirichlet("1, 2"), "must be a list"),
        (lambda: sp.mean(sp.Poisson(1)), "needs a sample"),
        (lambda: sp.iid(NORMAL[0], 3), "made on its own"),
        (lambda: sp.E(NORMAL), "not a vector"),
        (lambda: sp.has_law(U, NORMAL[0]), "whole vector"),
        (lambda: not sp.independent(U, V), "write ~"),
        (lambda: sp.derive(sp.E(SAMPLE[0])), "run from 1 to n"),
        (lambda: sp.derive(sp.P(Eq(CHAIN[1], 0))), "states of X are 1 to 2"),
        (lambda: sp.derive(sp.E(U), assume=sp.independent(U, V)), "not a condition on parameters"),
        (lambda: sp.derive(sp.P(A), assume=Eq(sp.P(A & B), 2)), "no probabilities"),
    ],
)
def test_slips_are_named(call, words):
    with pytest.raises(sp.InputError, match=words):
        call()


def test_laws_on_a_simplex_are_told_apart():
    shares = sp.Dirichlet([1, 2, 3])
    claims = [sp.has_law(shares, sp.Dirichlet(alpha)) for alpha in ([1, 2, 3], [1, 3, 2])]
    assert [str(finding.verdict) for finding in sp.check(claims).findings[1:]] == [
        "proved",
        "refuted",
    ]
