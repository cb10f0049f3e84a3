"""`derive` and `check`, through the worker."""

from pathlib import Path

import pytest
from sympy import Eq, Rational, Symbol, exp, simplify, symbols

import symprob as sp
from symprob.jobs import calls
from symprob.runtime.worker import stop_workers

GAMMA = "X ~ Gamma(a, b)"


def verdicts(report):
    return [str(finding.verdict) for finding in report.findings]


def test_a_result_holds_the_formula_its_conditions_and_its_account():
    result = sp.derive("mgf(X, t)", given=GAMMA)
    a, b, t = symbols("a b t")
    assert result.value.subs({a: 2, b: 3, t: 1}) == Rational(9, 4)
    assert [bool(result.conditions.subs({b: 3, t: at})) for at in (2, 3)] == [True, False]
    assert result.steps[0].reason in str(result)
    assert result.cross_check.summary in str(result)
    assert repr(result).startswith("<Result: mgf(X, t) = ")


def test_results_come_back_in_the_callers_symbols():
    mu, sigma = Symbol("mu", real=True), Symbol("sigma", positive=True)
    result = sp.derive(sp.E(exp(sp.Normal(mu, var=sigma**2))))
    assert simplify(result.value / exp(mu + sigma**2 / 2)) == 1
    with pytest.raises(sp.InputError, match="sigma > 0"):
        result.evaluate({mu: 0, sigma: -1})


def test_relations_between_objects_are_judged():
    a, b = symbols("a b", positive=True)
    variance = sp.Var(sp.Gamma(a, rate=b))
    report = sp.check([Eq(variance, a / b**2), Eq(variance, a / b)])
    assert verdicts(report) == ["given", "proved", "refuted"]
    assert report.findings[-1].witness.point.keys() == {a, b}
    assert "3 | Var(X) = a/b\n" in str(report)


def test_at_fixes_parameters():
    result = sp.derive("mgf(X, t)", GAMMA, at={"a": 2, "b": 3, "t": 0.5}, simulate=True)
    assert result.value == Rational(36, 25)
    (row, *_) = result.simulation
    assert abs(row.simulation.value - 1.44) < 5 * row.simulation.error


@pytest.mark.parametrize(
    ("given", "at", "words"),
    [
        (GAMMA, {"a": -1}, "a = -1 is outside the model, which needs a > 0"),
        (GAMMA, {"c": 1}, "the parameters are a, b"),
        (GAMMA, {"X": 1}, "not a parameter"),
        (GAMMA, {"a": "1e9999999"}, "exponent"),
        ("X ~ Uniform(a, b)", {"a": 2, "b": 1}, "outside the model"),
        ("X ~ Binomial(n, p)", {"n": 2.5}, "whole number"),
    ],
)
def test_at_stays_inside_the_model(given, at, words):
    with pytest.raises(sp.InputError, match=words):
        sp.derive("E[X]", given, at=at)


def test_bad_text_raises_an_error_with_its_place():
    with pytest.raises(sp.InputError) as caught:
        sp.derive("E[X]", ["assume a > 0", "X ~ Gama(a, b)"])
    error = caught.value
    assert (error.source, error.span.line, error.span.column) == ("given", 2, 5)


@pytest.mark.parametrize(
    "options", [{"timeout": 0}, {"timeout": float("nan")}, {"draws": 0}, {"seed": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(sp.InputError, match=next(iter(options))):
        sp.derive("E[X]", GAMMA, **options)


def test_running_out_of_time_is_undecided():
    terms = " + ".join(f"entropy({k}*X + X^{k})" for k in range(2, 40))
    result = sp.derive(terms, GAMMA, timeout=0.001)
    assert (result.value, result.outcome) == (None, sp.Outcome.UNDECIDED)
    assert "0.001 s" in result.reason


@pytest.fixture
def troubled(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setattr(calls, "CHECK_JOB", "troubled_jobs:check")
    stop_workers()
    yield
    stop_workers()


def test_a_statement_that_costs_a_worker_does_not_cost_the_file(troubled):
    sheet = f"{GAMMA}\nE[X] = hang\nE[X] = crash\nE[X] = bug\nE[X] = b"
    report = sp.check(sheet, timeout=2)
    assert verdicts(report) == ["given", "undecided", "undecided", "undecided", "refuted"]
    hang, crash, bug = (finding.message for finding in report.findings[1:4])
    assert "time limit of 2 s" in hang
    assert "died" in crash
    assert bug.startswith("internal error: KeyError")


def test_a_failure_to_read_says_what_was_left_unchecked(troubled):
    report = sp.check(f"{GAMMA}\nE[X] = a/b\nE[X] = unreadable\nE[X] = b")
    assert verdicts(report) == ["given", "proved", "undecided"]
    assert (report.findings[-1].line, report.exit_code) == (3, 3)


def test_reading_falls_under_the_time_limit(troubled):
    report = sp.check(f"{GAMMA}\nE[X] = endless", timeout=0.2)
    assert verdicts(report) == ["given", "undecided"]
    assert report.findings[-1].message == "not read: the time limit of 0.2 s was reached"
