"""Claims and questions in symbolic dimension, as a sheet states them."""

import ast
from pathlib import Path

import numpy as np
import pytest

from symprob.notation.sheets import read_question, read_sheet
from symprob.render.records import derivation_record, finding_record
from symprob.results.options import Options
from symprob.symbolic.matrices import GaussianRoute
from symprob.verify.answers import answer
from symprob.verify.verdicts import Judge

MODEL = """\
vector mu, nu, x: d
vector b, y: m
positive vector s: d
covariance S, Omega: d
covariance R: m
matrix A: m x d
matrix B, C: d, d
orthogonal U: d
X ~ Normal(mu, S)
W ~ Normal(nu, Omega)
Y | X ~ Normal(A*X + b, R)
Z ~ Normal(mu, diag(s^2))
N ~ Normal(0, I_d)
V | X ~ Normal(x'*X, tau^2)
"""
OPTIONS = Options(60)


def last_finding(text, model=MODEL):
    *_, statement = read_sheet(model + text)
    return finding_record(Judge(OPTIONS).judge(statement))


def derived(question):
    return derivation_record(answer(*read_question(question, MODEL), OPTIONS))


@pytest.mark.parametrize(
    "claim",
    [
        "Var(A X + b) = A S A^T",
        r"\mathbb{E}[X^\top B X] = tr(B S) + \mu^{\top} B \mu",
        "Cov(X, Y) = S Aᵀ",
        "Cov(X, X'*B*X) = S*(B + transpose(B))*mu",
        "Y | X = x ~ Normal(A*x + b, R)",
        "(X, Y) ~ Normal([mu, A*mu + b], [[S, S*A'], [A*S, A*S*A' + R]])",
        "Var(X | V = v) = S - S*x*x'*S/(x'*S*x + tau^2)",
        "Var(X | X + W) = Omega*inv(S + Omega)*S",
        "E[E[X | Y]] = mu",
        "norm(U*N)^2 ~ ChiSquared(d)",
        "E[(N'*N)^3] = d*(d + 2)*(d + 4)",
        "independent(Y, V | X)",
        "MI(X, Y) = entropy(X) + entropy(Y) - entropy((X, Y))",
        "KL(Z, N) = (s'*s + mu'*mu - d)/2 - sum(log(s_i), i, 1, d)",
        "det(c*B*C') = c^d*det(B)*det(C)",
        "B^-T = inv(B)'",
        "E[N'*N] > d - 1",
    ],
)
def test_proved(claim):
    assert last_finding(claim)["verdict"] == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "inv(inv(S) + A'*inv(R)*A) = S - S*A'*inv(R + A*S*A')*A*S",
        "det(I + A*A') = det(I + A'*A)",
        "det([[S, A'], [A, R]]) = det(S)*det(R - A*S^-1*A')",
    ],
)
def test_confirmed(claim):
    assert last_finding(claim)["verdict"] == "confirmed"


@pytest.mark.parametrize(
    "claim",
    [
        "S*Omega = Omega*S",  # these hold in dimension 1
        "det(2*S) = 2*det(S)",
        "Var(B*X) = B'*S*B",
        "Var(X'*B*X) = 2*trace(B*S*B*S) + 4*mu'*B*S*B*mu",  # for a symmetric B
        "trace(B)^2 - trace(B^2) = 2*det(B) for d > 1",  # in dimension 2
        "A*inv(A'*A)*A' = I",  # for a square A
        "trace(A*A')*m = trace(A'*A)*d",
        "det(U) = 1",
        "sqrt(det(B)^2) = det(B)",
        "KL(X, W) = KL(W, X)",
        "X'*inv(S)*X ~ ChiSquared(d)",
        "X - W ~ Normal(mu - nu, S - Omega)",
        "independent(X, Y)",
        "trace(B) > 0",
        "(1 + c)*B = B for 0 <= c < 1",  # at the only whole c
        "(F, G) ~ Normal(0, [[I_d, r*I_d], [r*I_d, I_d]]); MI(F, G) = -log(1 - r^2)/2",
    ],
)
def test_refuted(claim):
    assert last_finding(claim)["verdict"] == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        "sqrt((trace(B) + 1000)^2) = trace(B) + 1000",
        "N'*N ~ Normal(d, 2*d)",
        "independent(N'*N, x'*N)",
        "trace(B) < 10^6",
        "K ~ Poisson(2); E[K*X] = mu",
        "assume det(B) > 0; sqrt(det(B)^2) = det(B)",
        "assume c >> 0; Q ~ Normal(c*mu, S); E[Q] = abs(c)*mu",
    ],
)
def test_what_no_method_settles_is_undecided(claim):
    assert last_finding(claim)["verdict"] == "undecided"


def test_a_witness_can_be_recomputed():
    witness = last_finding("Var(B*X) = B'*S*B")["witness"]
    assert set(witness["point"]) == {"B", "S", "d", "mu"}
    b, s = (np.array(ast.literal_eval(witness["point"][name])) for name in "BS")
    assert ast.literal_eval(witness["left"]["value"]) == (b @ s @ b.T).tolist()
    assert ast.literal_eval(witness["right"]["value"]) == (b.T @ s @ b).tolist()


def test_a_claim_names_the_inverses_that_it_needs():
    assert last_finding("inv(A'*A)*A'*A = I")["region"] == ["det(A'*A) != 0"]


def test_a_law_restricts_the_matrices_at_which_claims_are_judged():
    claim = "abs(trace(Q)) = trace(Q)"
    assert last_finding(claim, "symmetric Q: d\n")["verdict"] == "refuted"
    assert last_finding(claim, "symmetric Q: d; X ~ Normal(0, Q)\n")["verdict"] != "refuted"


@pytest.mark.parametrize(
    "question",
    [
        "E[X | Y = y]",
        "Var(X | V = v)",
        "Var(X'*B*X)",
        "KL(X, W)",
        "KL(Z, N)",
        "entropy(Z)",
        "pdf(Y, y)",
        "mgf(X, x)",
        "Var((X, Y))",
    ],
)
def test_an_answer_reads_back_as_a_true_claim(question):
    record = derived(question)
    assert record["steps"]
    assert last_finding(f"{question} = {record['value']}")["verdict"] == "proved"


def test_an_image_has_a_density_where_the_map_has_full_rank():
    record = derived("A*X + b ~ ?")
    assert record["law"]["parameters"] == {"mean": "A*mu + b", "var": "A*S*A'"}
    assert record["conditions"] == ["rank(A) = m"]


def test_the_residual_sum_of_squares_is_chi_squared():
    model = "matrix A: n x p; vector beta: p; Y ~ Normal(A*beta, sigma^2*I)\n"
    finding = last_finding("Y'*(I - A*inv(A'*A)*A')*Y/sigma^2 ~ ?", model)
    assert finding["derivation"]["law"] == {"family": "ChiSquared", "parameters": {"k": "n - p"}}


def test_a_wrong_formula_is_withheld_and_proves_nothing(monkeypatch):
    monkeypatch.setattr(GaussianRoute, "_log_determinant", lambda self, spread: spread.rows)
    record = derived("entropy(X)")
    assert (record["outcome"], record["value"]) == ("withheld", None)
    assert last_finding("entropy(X) = entropy(W)")["verdict"] == "undecided"
    assert last_finding("entropy(X) = log(det(2*pi*e*S))/2")["verdict"] == "undecided"


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("E[X] = A*mu", "A*mu", "a vector of length m"),
        ("trace(B*A) = 1", "(B*A)", "cannot multiply a d x d matrix by a m x d matrix"),
        ("det(A) = 1", "det(A)", "not square"),
        ("B/S = I", "S", "cannot divide by a matrix"),
        ("B^-1' = B", "1", "no transpose"),
        ("Q ~ Normal(mu, R)", "R", "expected a d x d matrix"),
        ("Q ~ Normal(c, S)", "c", "expected a vector of length d"),
        ("Q ~ Normal(mu, B)", "Normal(mu, B)", "must be symmetric"),
        ("Q ~ Normal(mu, -S)", "Normal(mu, -S)", "must be positive definite"),
        ("E[X | Y = x] = mu", "x", "expected a vector of length m"),
        ("vector S: d", "S", "already in use"),
        ("matrix Q: d x 1000", "1000", "a dimension is a symbol"),
    ],
)
def test_bad_input_is_located(text, place, message):
    finding = last_finding(text)
    span = finding["span"]
    assert finding["verdict"] == "unread"
    assert message in finding["message"]
    assert text[span["column"] - 1 : span["end_column"] - 1].strip("()") == place.strip("()")


def test_scalar_statements_go_on_beside_matrices_and_a_rule_forgets_them():
    assert last_finding("K ~ Poisson(d); Var(K) = d")["verdict"] == "proved"
    assert last_finding("---\nX ~ Normal(mu, S); E[X^2] = S + mu^2")["verdict"] == "proved"


@pytest.mark.parametrize("page", ["derivations/gaussian-vectors.md", "docs/matrices.md"])
def test_the_pages_hold(page):
    text = (Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    verdicts = {str(Judge(OPTIONS).judge(s).verdict) for s in read_sheet(text, "markdown")}
    assert "proved" in verdicts
    assert verdicts <= {"given", "proved", "confirmed", "derived"}
