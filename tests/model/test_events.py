"""Tables of arbitrary events, and the bounds on what they leave open."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from sympy import Max, Min, Rational, S, symbols

from symprob.model.statements import Unread
from symprob.notation.sheets import read_sheet
from symprob.results.derivation import Derivation, Outcome
from symprob.results.errors import InputError, NoMethodError
from symprob.verify.bounds import bounds, undetermined

NAMES = "ABCD"
PATTERNS = [dict(zip(NAMES, p, strict=True)) for p in product((0, 1), repeat=4)]


def asked(setup, event, condition=""):
    """A probability as a sum over the rows of the tables, and the model."""
    *_, question = read_sheet(f"{setup}\nP({event}{f' | {condition}' * bool(condition)}) = ?")
    quantity, model = question.side.expr, question.model
    top = bottom = S.Zero
    for pieces in product(*(law.pieces for law in model.laws)):
        row = {v: value for piece in pieces for v, value in piece.fixed}
        weight = np.prod([piece.weight for piece in pieces])
        if all(item.subs(row) for item in quantity.given):
            bottom += weight
            top += weight if quantity.subject.subs(row) else 0
    return (top / bottom).cancel(), model


def failure(text):
    return next(s.error for s in read_sheet(text) if isinstance(s, Unread))


SCREENING = "events D, T; assume P(D) = 0.02, P(T | D) = 0.9, P(T | not D) = 0.1"
TWO_TESTS = (
    "events D, S, T; assume independent(S, T | D), independent(S, T | not D), P(D) = 1/10\n"
    "assume P(S | D) = 4/5, P(T | D) = 1/2, P(S | not D) = 1/5, P(T | not D) = 1/10"
)


@pytest.mark.parametrize(
    ("setup", "event", "condition", "expected"),
    [
        (SCREENING, "D", "T", Rational(18, 18 + 98)),
        (SCREENING, "D ∩ T^c", "", Rational(2, 1000)),
        (SCREENING, r"\bar{D} \cup T'", "", Rational(982, 1000)),
        (TWO_TESTS, "D", "S, T", Rational(40, 40 + 18)),
        ("events A, B; assume P(A) = 1/2, P(A or B) = 2/3, independent(A, B)", "B", "", S(1) / 3),
        ("events A, B, C; assume P(A) = 1/5, P(B) = 1/2, disjoint(A, B)", "A or B", "", S(7) / 10),
        ("events A, B, C; assume P(A | B) = 1, P(B and C) = 1/4", "A, B, C", "", S(1) / 4),
        ("events A, B; assume P(A) = 1, P(B) = 1/3", "A and B", "", S(1) / 3),
        ("events A, B; assume P(A or B) <= P(A)", "B and not A", "", 0),
    ],
)
def test_what_the_assumptions_determine(setup, event, condition, expected):
    assert asked(setup, event, condition)[0] == expected


def test_cost_follows_structure():
    many = "events A_1, ..., A_20\n"
    union = " or ".join(f"A_{i}" for i in range(1, 21))
    *_, apart = read_sheet(f"{many}assume independent(A_1, ..., A_20)\nP({union}) = ?")
    assert [len(law.pieces) for law in apart.model.laws] == [2] * 20
    *_, few = read_sheet(f"{many}P(A_3 or A_17) = ?")
    assert [len(law.pieces) for law in few.model.laws] == [4]
    refusal = failure(f"{many}P({union}) = ?")
    assert isinstance(refusal, NoMethodError)
    assert "the limit is 10" in refusal.message


@pytest.mark.parametrize(
    ("sound", "last"),
    [
        ("P(A) = 1/2", "P(B) = 3/2"),
        ("P(A) = 1/2", "P(A and B) = 0.6"),
        ("P(A) = 0.6, P(B) = 0.6", "disjoint(A, B)"),
        ("P(A) = 1/2, P(B) = 1/2, disjoint(A, B)", "independent(A, B)"),
        ("P(A) = 0.4, P(B) = 0.4, P(C) = 0.4", "disjoint(A, B, C)"),
        ("P(A) = p, P(B) < P(A)", "p < 0"),
        ("P(B) = 0", "P(A | B) = 1/2"),
    ],
)
def test_a_contradiction_is_placed_at_the_assumption_that_makes_it(sound, last):
    error = failure(f"events A, B, C\nassume {sound}, {last}, P(C) <= 1")
    assert isinstance(error, InputError)
    assert (error.span.line, error.span.column) == (2, len(f"assume {sound}, ") + 1)


def test_bounds_in_symbols():
    a, b = symbols("a b")
    lower, upper = bounds(*asked("events A, B; assume P(A) = a, P(B) = b", "A and B"))
    assert (lower.doit(), upper.doit()) == (Max(0, a + b - 1), Min(a, b))


@pytest.mark.parametrize(
    ("setup", "event", "words"),
    [
        ("assume P(A) = 0.5, P(B) = 0.7", "A and B", "it lies between 0.2 and 0.5"),
        ("assume P(A) = 1/3", "A or B", "it lies between 1/3 and 1"),
        ("assume independent(A, B)", "A and B", "no bounds were found"),
    ],
)
def test_an_open_value_is_withdrawn(setup, event, words):
    value, model = asked(f"events A, B; {setup}", event)
    answer = undetermined(Derivation("", Outcome.CLOSED_FORM, value), model)
    assert (answer.outcome, answer.value) == (Outcome.UNDECIDED, None)
    assert words in answer.reason


literals = st.tuples(st.sampled_from(NAMES), st.booleans())
clauses = st.lists(st.lists(literals, min_size=1, max_size=2), min_size=1, max_size=2)


def text(event):
    return " or ".join(" and ".join("not " * (not on) + v for v, on in part) for part in event)


def mask(event):
    return np.array([any(all(p[v] == on for v, on in part) for part in event) for p in PATTERNS])


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    counts=st.lists(st.integers(1, 9), min_size=16, max_size=16),
    facts=st.lists(clauses, min_size=1, max_size=5),
    event=clauses,
    condition=literals,
)
def test_bounds_agree_with_linear_programming(counts, facts, event, condition):
    """In the cells themselves, scaled so that the condition has probability 1."""
    total, inside = sum(counts), mask([[condition]])
    known = [int(mask(fact) @ counts) for fact in facts]
    stated = ", ".join(f"P({text(f)}) = {k}/{total}" for f, k in zip(facts, known, strict=True))
    found = bounds(*asked(f"events A, B, C, D; assume {stated}", text(event), text([[condition]])))
    rows = [mask(fact) - k / total for fact, k in zip(facts, known, strict=True)] + [inside]
    objective, sums = 1.0 * (mask(event) & inside), [0] * len(facts) + [1]
    expected = [sign * linprog(sign * objective, A_eq=rows, b_eq=sums).fun for sign in (1, -1)]
    assert list(map(float, found)) == pytest.approx(expected, abs=1e-9)
