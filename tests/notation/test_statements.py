import pickle

import pytest
import sympy as sp
from sympy import Rational, exp
from sympy.abc import K, X, Y, a, b, k, n, p, t, w, x

from symprob.model.quantities import Expectation, Mgf
from symprob.model.statements import Given, LawClaim, LawQuestion, Link, Question, Unread
from symprob.notation.sheets import read_question, read_sheet
from symprob.results.errors import InputError, Span


def last(text, format="sheet"):
    statements = list(read_sheet(text, format))
    assert not [s.error for s in statements if isinstance(s, Unread)]
    return statements[-1]


@pytest.mark.parametrize(
    ("law", "family"),
    [
        (r"\sim \mathcal{N}(0, 4)", "Normal(0, 4)"),
        ("∼ N(0, sd=2)", "Normal(0, 4)"),
        ("~ Gamma(a, scale=b)", "Gamma(a, 1/b)"),
        ("~ Bin(n, 0.25)", "Binomial(n, 1/4)"),
        ("~ chi^2(k)", "ChiSquared(k)"),
        ("~ χ²_k", "ChiSquared(k)"),
        (r"\sim \chi^2_{n-1}", "ChiSquared(n - 1)"),
        ("~ Bin(10^9, 0.0001)", "Binomial(1000000000, 1/10000)"),
        ("~ t_5", "StudentT(5)"),
        ("~ Student-t(5)", "StudentT(5)"),
        ("~ F_{2,3}", "F(2, 3)"),
        ("~ U[0, 1]", "Uniform(0, 1)"),
        ("~ Negative Binomial(3, p)", "NegativeBinomial(3, p, 0)"),
        (r"\sim \text{Inv-Gamma}(a, b)", "InverseGamma(a, b)"),
    ],
)
def test_families(law, family):
    assert repr(last(f"X {law}").laws[0].pieces[0].family) == family


def test_written_laws():
    (joint,) = last("(X, K) ~ density(kx^(k-1)/3, 0 < x < 1, k in 1..3)").laws[0].pieces
    assert (joint.density, joint.continuous, joint.discrete) == (K * X ** (K - 1) / 3, (X,), (K,))
    assert set(joint.region) == {sp.Lt(0, X), X < 1, K >= 1, K <= 3}
    assert not last("X ~ kernel(exp(-x), x > 0)").laws[0].pieces[0].normalised
    assert last("X ~ cdf(1 - exp(-x)) for x > 0").laws[0].pieces[0].density == exp(-X)
    assert last("K ~ pmf(2^-k, k >= 1)").laws[0].pieces[0].discrete == (K,)


def test_atoms_and_mixtures():
    pieces = last("(X, Y) ~ table((0, 0): 1/4, (1, 2): 3/4)").laws[0].pieces
    assert (pieces[1].weight, pieces[1].fixed) == (Rational(3, 4), ((X, 1), (Y, 2)))
    atom, rest = last("X ~ Mixture(w: Dirac(0), 1-w: Exp(b))").laws[0].pieces
    assert (atom.fixed, rest.weight, rest.density) == (((X, 0),), 1 - w, b * exp(-b * X))
    pieces = last("X ~ Categorical([p, 1-p])").laws[0].pieces
    assert [(piece.fixed[0][1], piece.weight) for piece in pieces] == [(1, p), (2, 1 - p)]


@pytest.mark.parametrize(
    "law",
    ["Y ~ Exp(X)", "Y | X ~ Exp(X)", "Y | X = x ~ Exp(x)", "Y | X ~ density(x e^(-xy), y > 0)"],
)
def test_hierarchies(law):
    assert last(f"X ~ Exp(1)\n{law}").laws[0].pieces[0].density == X * exp(-X * Y)


@pytest.mark.parametrize("mark", ["~ iid", r"\overset{iid}{\sim}", "i.i.d. ~"])
def test_iid(mark):
    laws = last(f"X, Y {mark} density(2x, 0 < x < 1)").laws
    assert [law.pieces[0].density for law in laws] == [2 * X, 2 * Y]


def test_assumptions():
    domain = last("assume a, b > 0, n in 2..oo, p in (0, 1]").model.domain
    assert set(domain.constraints) == {a > 0, b > 0, n >= 2, p > 0, p <= 1}
    assert domain.integers == {n}


def test_a_chain_shares_its_region_and_its_quantities():
    text = "X ~ Exp(1)\nmgf(X, t) = 1/(1-t)\n  # then\n  = 1 + t/(1-t) >= 1\n    + t for t < 1"
    _, *links = read_sheet(text)
    assert [link.relation for link in links] == ["=", "=", ">="]
    assert [link.span for link in links] == [
        Span(2, 11, 2, 20),
        Span(4, 3, 4, 16),
        Span(4, 17, 5, 8),
    ]
    assert links[1].text == "1/(1-t) = 1 + t/(1-t)"
    assert links[2].right.expr == 1 + t
    assert all(link.restriction.constraints == (t < 1,) for link in links)
    assert all(link.chain == (Mgf(X, t),) for link in links)


@pytest.mark.parametrize(
    "clause", ["for k in 0..n", r", \quad k = 0, 1, \ldots, n", r"\quad k \in \{0, \dots, n\}"]
)
def test_spellings_of_for(clause):
    domain = last(f"X ~ Bin(n, p)\npmf(X, k) = k {clause}").restriction
    assert (domain.constraints, domain.integers) == ((k >= 0, k <= n), {k})


def test_mentions_survive_cancellation_and_definitions():
    link = last("X ~ Cauchy(0, 1); m := E[X]; m - m = sum(pmf(X, k), k, 0, 1)")
    assert (link.left.expr, link.left.mentions, link.right.mentions) == (0, (Expectation(X),), ())


def test_questions_and_claims_about_laws():
    text = "X, Y ~ iid Exp(1); Z := X + Y\n[q-1] E[Z] = ?\nX | Z = t ~ ?\nZ ~ density(z, z > 0)"
    *_, question, law_question, claim = read_sheet(text)
    assert (type(question), question.label) == (Question, "q-1")
    assert question.side.expr == Expectation(X + Y)
    assert (type(law_question), law_question.given) == (LawQuestion, (sp.Eq(X + Y, t),))
    assert (type(claim), claim.subject) == (LawClaim, X + Y)
    assert claim.law.pieces[0].density == claim.law.variables[0] not in (X, Y, sp.Symbol("Z"))
    assert pickle.loads(pickle.dumps(claim)).subject == X + Y


@pytest.mark.parametrize(("text", "negated"), [("not independent(X, Y)", True), ("X ⊥ Y", False)])
def test_independence(text, negated):
    claim = last(f"X, Y ~ iid Exp(1)\n{text}")
    assert (claim.subjects, claim.negated) == ((X, Y), negated)


def test_a_rule_starts_afresh():
    assert isinstance(last("X ~ Exp(1)\n---\nX ~ Exp(2)"), Given)


def test_invisible_differences_change_nothing():
    link = last("\ufeffX\t~\u00a0Exp(a).\r\nE[X] = 1/a − x.\r\n")
    assert (link.right.expr, link.span) == (1 / a - x, Span(2, 6, 2, 15))


def test_markdown_fences_share_a_model_and_keep_their_places():
    page = (
        "E[Y] = (\n\n```symprob\nX ~ Exp(1)\n```\n\n```python\n(\n```\n\n"
        "- item\n\n  > ~~~symprob\n  > E[X] = 1\n  > ~~~\n"
    )
    given, link = read_sheet(page, "markdown")
    assert (type(given), type(link)) == (Given, Link)
    assert (given.span, link.right.span) == (Span(4, 1, 4, 11), Span(14, 12, 14, 13))


@pytest.mark.parametrize("ask", ["mgf(X, t)", "mgf(X, t) = ?", "mgf(X, t) for t < 0"])
def test_read_question(ask):
    setup, question = read_question(ask, "assume a > 1; X ~ Gamma(a, b)")
    assert (len(setup), question.side.expr) == (2, Mgf(X, t))
    assert question.restriction.constraints == ((t < 0,) if "for" in ask else ())


@pytest.mark.parametrize(
    ("ask", "given", "source", "column"),
    [
        ("E[X]", "X ~ Gama(1, 2)", "given", 5),
        ("E[X]", "X ~ Exp(1); E[X] = 1", "given", 18),
        ("E[Y]", "X ~ Exp(1)", "question", 3),
        ("E[X] = 1", "X ~ Exp(1)", "question", 6),
        ("E[X]; E[X]", "X ~ Exp(1)", "question", 7),
        ("E[1/2X]", "X ~ Exp(1)", "question", 1),
        ("", "X ~ Exp(1)", "question", 1),
    ],
)
def test_read_question_names_the_text_at_fault(ask, given, source, column):
    with pytest.raises(InputError) as caught:
        read_question(ask, given)
    assert (caught.value.source, caught.value.span.column) == (source, column)
