"""Samples, vectors and chains, as they are lowered."""

import pytest
from sympy import Dummy, Product, Rational, S, Sum, symbols

from symprob.model.processes import Member, OrderStatistic
from symprob.model.quantities import Covariance, Expectation
from symprob.model.statements import LawClaim, Unread
from symprob.notation.sheets import read_question, read_sheet
from symprob.render.plain import plain
from symprob.results.errors import InputError

X, X_1, X_2, Y_1, Y_2, Y_3, i, k, m, n = symbols("X X_1 X_2 Y_1 Y_2 Y_3 i k m n")
SAMPLE = "X_1, ..., X_n ~ iid Exp(1)"
VECTOR = "X ~ Normal([0, 0], [[2, 1], [1, 2]]); A := [[1, 2], [3, 4]]"
SEPARATE = "Y_i ~ Normal(i, 1) for i in 1..3"
CHAIN = "X ~ MarkovChain([[1/2, 1/2], [1/3, 2/3]], start=1)"
TOTAL = Sum(Member(X, i), (i, 1, n))


def lowered(text, model):
    expr = read_question(text, model)[1].side.expr
    return expr.xreplace(dict.fromkeys(expr.atoms(Dummy), i))


@pytest.mark.parametrize(
    ("model", "spellings", "expected"),
    [
        (SAMPLE, ["sum(X)", "sum(X_i)", "sum(X_i, i, 1, n)", r"\sum_{i=1}^n X_i"], TOTAL),
        (SAMPLE, ["X_1 + ... + X_n", r"X_1 + X_2 + \cdots + X_{n-1} + X_n"], TOTAL),
        (SAMPLE, ["mean(X)", "Xbar", "X_bar", r"\bar X", r"\bar{X}_n", "X̄"], TOTAL / n),
        (SAMPLE, ["m + X_1^2 + ... + X_n^2"], m + Sum(Member(X, i) ** 2, (i, 1, n))),
        (SAMPLE, ["product(X)", r"X_1 \cdots X_n"], Product(Member(X, i), (i, 1, n))),
        (SAMPLE, ["max(X)", "max(X_1, ..., X_n)", "X_(n)"], OrderStatistic(X, n, n)),
        (SAMPLE, ["min(X^2)", "min(X_1^2, ..., X_n^2)"], OrderStatistic(X**2, S.One, n)),
        (SAMPLE, ["order(X, k)", "X_(k)", "X_{(k)}", "X₍ₖ₎"], OrderStatistic(X, k, n)),
        (SAMPLE, ["X_{k+1}", "X[k + 1]"], Member(X, k + 1)),
        (SAMPLE, ["X_1X_2", "X₁X₂"], Member(X, S(1)) * Member(X, S(2))),
        ("X_i ~ Exp(1) for i in 1..n", ["sum(X)"], TOTAL),
        ("X_1, ..., X_1000000 ~ iid Exp(1)", ["sum(X)"], TOTAL.xreplace({n: 10**6})),
        (SEPARATE, ["sum(Y)", "sum(Y_j, j, 1, 3)", "Y_1 + ... + Y_3"], Y_1 + Y_2 + Y_3),
        (CHAIN, ["X_(n+1)", "X_{n+1}"], Member(X, n + 1)),
        (VECTOR, ["X_2", "X[2]", "(A*X)[1]/2 - X_1/2"], X_2),
        (VECTOR, ["X'X", "X^T X", r"X^\top X", "transpose(X)*X", "trace(X*X')"], X_1**2 + X_2**2),
        (VECTOR, ["det(A)", "inv(A)[1, 1]", "-A_12", "-A_{1,2}", "trace(A^2) - 31"], -2),
        (VECTOR, ["E[X][2]"], Expectation(X_2)),
        (VECTOR, ["Cov(X)[1, 2]", "Var(X)[1, 2]"], Covariance(X_1, X_2)),
    ],
)
def test_spellings(model, spellings, expected):
    assert [lowered(text, model) for text in spellings] == [expected] * len(spellings)


@pytest.mark.parametrize("text", ["X_{k+1} + X_2", "sum(X^2)", "order(X, k)", "max(X)"])
def test_what_is_printed_reads_back(text):
    expr = lowered(text, SAMPLE)
    assert lowered(plain(expr), SAMPLE) == expr


@pytest.mark.parametrize(
    ("text", "least"),
    [
        ("E[X_3]", 3),
        ("E[svar(X)]", 2),
        ("E[S]", 2),
        ("E[X_(4)]", 4),
        ("sum(E[X_i], i, 2, 5)", 5),
        ("sum(E[X_i*X_{i+1}], i, 1, n - 1)", 1),
    ],
)
def test_a_statement_assumes_the_size_that_it_needs_and_no_other_does(text, least):
    *_, first, second = read_sheet(f"{SAMPLE}; S := svar(X)\n{text} = ?\nE[X_1] = ?")
    for statement, bound in ((first, least), (second, 1)):
        assert statement.model.domain.holds(n >= bound)
        assert statement.model.domain.holds(n > bound) is None


def test_a_law_may_change_along_a_short_range():
    (given,) = read_sheet(SEPARATE)
    assert [law.pieces[0].family.mean for law in given.laws] == [1, 2, 3]


def test_a_chain_without_a_start_has_unknowns():
    (given,) = read_sheet("X ~ MarkovChain([[0, 1, 0], [0, 0, 1], [1, 0, 0]])")
    assert len(given.model.unknowns) == 2
    assert all(given.model.domain.is_positive(piece.weight) for piece in given.laws[0].pieces)


def test_reversibility_is_one_link():
    *_, link = read_sheet(f"{CHAIN}\nreversible(X)")
    at = {share: Rational(share.args[1] + 1, 5) for share in link.chain}  # the law is (2/5, 3/5)
    assert (link.left.expr.xreplace(at), link.relation, link.right.expr) == (0, "=", 0)
    assert link.left.expr.xreplace(dict.fromkeys(at, S.Half)) > 0


def test_a_claim_about_a_vector_has_one_joint_law():
    *_, claim = read_sheet(f"{VECTOR}\nA*X + [1, 0] ~ Normal([1, 0], [[14, 32], [32, 74]])")
    assert isinstance(claim, LawClaim)
    assert claim.subject == (X_1 + 2 * X_2 + 1, 3 * X_1 + 4 * X_2)
    assert len(claim.law.pieces[0].continuous) == 2


@pytest.mark.parametrize(
    ("model", "text", "words", "column"),
    [
        ("X_1, ..., X_5 ~ iid Exp(1)", "E[X_6] = 1", "run from 1 to 5", 3),
        (SAMPLE, "E[X_0] = 1", "run from 1 to n", 3),
        (SAMPLE, "E[X_{1/2}] = 1", "not a whole number", 3),
        (SAMPLE, "sum(X_i, i, 1, n + 1) = 1", "run from 1 to n", 1),
        (SAMPLE, "X_1 + X_3 + ... + X_n = 1", "steps of 1", 1),
        (SAMPLE, "X_1 + ... + n = 1", "cannot tell", 7),
        (SAMPLE, "X_2 := 1", "already in use", 1),
        ("N ~ Poisson(1); X_1, ..., X_N ~ iid Exp(1)", "E[max(X)] = 1", "N >= 1 can fail", 3),
        ("X ~ Exp(1)", "mean(X) = 1", "needs a sample", 1),
        ("X_1 ~ Exp(1)", "X_1, ..., X_n ~ iid Exp(1)", "already in use", 1),
        ("", "X_0, ..., X_n ~ iid Exp(1)", "counted from 1", 1),
        (CHAIN, "P(X_1 = 0) = 1", "states of X are 1 to 2", 3),
        (CHAIN, "stationary(X, 3) = 1", "states of X are 1 to 2", 15),
        (CHAIN, "E[X] = 1", "whole chain", 1),
        ("", "X ~ MarkovChain([[1, 0], [1/2, 1/3]])", "row 2", 5),
        (VECTOR, "X ~ Normal([0, 0], [[2, c], [1, 2]])", "must equal [1, 2]", 5),
        (VECTOR, "X_3 = 1", "run from 1 to 2", 1),
        (VECTOR, "det(X*A) = 1", "cannot multiply a vector of 2 by a 2 by 2 matrix", 5),
        ("", "det([[1, 2], [3]]) = 1", "expected a vector of 2, found a number", 14),
        ("", "inv([[1, 2], [2, 4]])[1, 1] = 1", "singular", 1),
        ("", "(X, Y) ~ Dirichlet([1, 2, 3])", "3 components, not 2", 10),
        ("", "X ~ Multinomial(3, [1/2, 1/3])", "add up to 1", 5),
        ("", "X ~ Normal([0, 0], 1)", "expected a matrix", 20),
    ],
)
def test_a_slip_is_named_and_placed(model, text, words, column):
    *_, last = read_sheet(f"{model}\n{text}")
    assert isinstance(last, Unread)
    assert isinstance(last.error, InputError)
    assert words in last.error.message
    assert (last.error.span.line, last.error.span.column) == (2, column)


def test_a_word_as_a_subscript_makes_a_name_of_its_own():
    model = f"{SAMPLE}; X_new ~ Exp(1); X_max := max(X)"
    assert lowered("X_new - X_max", model) == symbols("X_new") - OrderStatistic(X, n, n)
