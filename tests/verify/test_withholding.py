"""A rule that is broken on purpose must be caught by the numeric route."""

import pytest
from sympy import gamma

from symprob.algebra.integrals import gamma as gamma_rules
from symprob.notation.sheets import read_question, read_sheet
from symprob.results.derivation import Outcome
from symprob.results.findings import Verdict
from symprob.results.options import Options
from symprob.verify.answers import answer
from symprob.verify.verdicts import Judge

OPTIONS = Options(seconds=60)


@pytest.fixture
def off_by_one(monkeypatch):
    """The gamma integral now gives Gamma(a + 1)/b^a."""
    monkeypatch.setattr(gamma_rules, "gamma_of", lambda a: gamma(a + 1))


def verdicts(sheet):
    judge = Judge(OPTIONS)
    return [judge.judge(statement).verdict for statement in read_sheet(sheet)][1:]


def test_the_sound_rule_passes():
    derivation = answer(*read_question("E[X]", "X ~ Gamma(a, b)"), OPTIONS)
    assert str(derivation.value) == "a/b"


def test_a_wrong_formula_is_withheld(off_by_one):
    derivation = answer(*read_question("E[X]", "X ~ Gamma(a, b)"), OPTIONS)
    assert derivation.outcome is Outcome.WITHHELD
    assert derivation.value is None
    assert "failed its cross-check" in derivation.reason


def test_the_number_still_comes_from_quadrature(off_by_one):
    derivation = answer(*read_question("E[X]", "X ~ Gamma(7/3, 2)"), OPTIONS)
    assert derivation.value is None
    assert derivation.estimate.value == pytest.approx(7 / 6)


def test_a_wrong_formula_neither_proves_nor_refutes(off_by_one):
    sheet = "X ~ Gamma(a, b)\nE[X] = a*(a + 1)/b\nE[X] = a/b"
    assert verdicts(sheet) == [Verdict.UNDECIDED, Verdict.UNDECIDED]
