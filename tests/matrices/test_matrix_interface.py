"""Through the worker: the Python form, and the command."""

import json
import subprocess
import sys

import pytest
from sympy import DiagMatrix, Eq, MatrixSymbol, Symbol, Trace, symbols

import symprob
from symprob import InputError, check, derive
from symprob import matrices as mx

d, m = symbols("d m")
A, mu, y = MatrixSymbol("A", m, d), MatrixSymbol("mu", d, 1), MatrixSymbol("y", m, 1)
Sigma, R = mx.CovarianceMatrix("Sigma", d, d), mx.CovarianceMatrix("R", m, m)
X = mx.Normal(mu, Sigma, name="X")
GIVEN = "vector mu: d; covariance Sigma: d; matrix A: m x d; X ~ Normal(mu, Sigma)"


def test_both_forms_give_sympy_matrix_expressions():
    assert derive(mx.Var(A * X)).value == A * Sigma * A.T
    assert derive("Var(A*X)", GIVEN).value == A * Sigma * A.T


def test_a_law_is_in_the_callers_symbols():
    c = Symbol("c", positive=True)
    law = derive(mx.law(mx.Normal(A * X, c * R, name="Y"), given={X: mu})).law
    assert (law.family, law.parameters) == ("Normal", {"mean": A * mu, "var": c * R})


def test_claims_of_objects():
    s = mx.PositiveVector("s", d, 1)
    claims = [
        Eq(mx.E(X.T * X), Trace(Sigma) + Trace(mu.T * mu)),
        Eq(mx.Var(mx.Normal(0, DiagMatrix(s), name="Z")), mx.diag(lambda v: v, s)),
        Eq(mx.E(X * X.T), Sigma),
    ]
    verdicts = [str(finding.verdict) for finding in check(claims).findings]
    assert verdicts == ["proved", "proved", "refuted"]


def test_bad_objects_are_refused():
    with pytest.raises(InputError, match="cannot multiply"):
        mx.E(A * y)
    with pytest.raises(InputError, match=r"symprob\.matrices"):
        derive(symprob.E(X))
    with pytest.raises(InputError, match="named X"):
        derive(mx.E(X + mx.Normal(0, Sigma, name="X")))


def test_a_dimension_can_be_fixed():
    assert derive("Var(X'*inv(Sigma)*X - 2*mu'*inv(Sigma)*X)", GIVEN, at={"d": 4}).value == 8


def test_json_holds_the_law_and_its_simulation():
    command = ["derive", "A*X ~ ?", "--given", GIVEN, "--json", "--simulate"]
    run = subprocess.run(
        [sys.executable, "-m", "symprob", *command], capture_output=True, text=True
    )
    record = json.loads(run.stdout)
    assert record["law"]["parameters"] == {"mean": "A*mu", "var": "A*Sigma*A'"}
    assert record["simulation"]
    for row in record["simulation"]:
        assert (
            abs(row["formula"] - row["simulation"]["value"]) < 5 * row["simulation"]["error"] + 1e-9
        )


def test_scalar_work_loads_no_matrix_module():
    script = (
        "import sys; from symprob.jobs import tasks; "
        "tasks.read_question('E[X]', 'X ~ Normal(0, 1)'); "
        "print([m for m in sys.modules if m.startswith('symprob') and 'matri' in m])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "['symprob.render.matrices']"


def test_the_example_of_the_manual():
    Y = mx.Normal(A * X, R, name="Y")
    assert derive(mx.law(X, given={Y: y})).law.family == "Normal"
    assert check(Eq(mx.Var(Y), A * Sigma * A.T + R)).exit_code == 0
