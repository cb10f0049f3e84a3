import json
import math
from fractions import Fraction

import pytest
from sympy import I, Integral, Rational, exp, nan, oo, sin
from sympy.abc import a, b, n, t, x

from symprob.render.excerpts import harmless, lines_of, underlined
from symprob.render.records import derivation_record, error_record, finding_record
from symprob.render.terminal import Terminal, summary
from symprob.results.derivation import (
    Comparison,
    CrossCheck,
    Derivation,
    Estimate,
    NamedLaw,
    Outcome,
    Step,
)
from symprob.results.errors import InputError, Span
from symprob.results.findings import Finding, Verdict, Witness


def answer(derivation):
    return Terminal().answer(derivation_record(derivation)).splitlines()


def shown(finding, source="", colour=False):
    return Terminal(colour).finding(finding_record(finding), "s.prob", lines_of(source))


def test_an_answer_has_its_conditions_steps_and_cross_check():
    derivation = Derivation(
        "mgf(X, t) = ?",
        Outcome.CLOSED_FORM,
        a / b,
        conditions=(t < b,),
        assumptions=(a > 0,),
        integers=frozenset([n]),
        steps=(Step("gamma integral", x, a / b), Step("a remark")),
        cross_check=CrossCheck("agrees at 3 points"),
    )
    assert answer(derivation) == [
        "mgf(X, t) = a/b  for t < b",
        "  assuming a > 0, n an integer",
        "",
        "Steps",
        "  1. gamma integral",
        "       x = a/b",
        "  2. a remark",
        "",
        "Cross-check: agrees at 3 points",
    ]


def test_with_no_closed_form_the_integral_and_its_value_are_given():
    derivation = Derivation(
        "E[sin(sin(X))]",
        Outcome.NO_CLOSED_FORM,
        integral=Integral(sin(sin(x)), (x, 0, 1)),
        estimate=Estimate(0.4306061031207, 1e-6, "quadrature"),
    )
    assert answer(derivation) == [
        "E[sin(sin(X))]: no closed form",
        "  = integral(sin(sin(x)), x, 0, 1)",
        "  = 0.4306061 +/- 1e-06 (quadrature)",
    ]


def test_a_law_is_named_and_its_density_follows():
    law = NamedLaw("Exponential", {"rate": Rational(1)})
    derivation = Derivation("2X ~ ?", Outcome.CLOSED_FORM, exp(-x), (x > 0,), law=law, argument=x)
    assert answer(derivation) == ["2X ~ Exponential(1)", "  density of 2X at x: exp(-x)  for x > 0"]


SIMULATED = Derivation(
    "cf(X, t)",
    Outcome.CLOSED_FORM,
    a,
    simulation=(
        Comparison(
            {a: Fraction(1, 2)}, 0.5, Estimate(0.5, 0, "q"), Estimate(0.50123, 0.002, "s", True)
        ),
        Comparison({a: Fraction(2)}, 1 - 2j, None, Estimate(math.nan, math.inf, "s", True, "wild")),
    ),
)


def test_a_simulation_is_a_table():
    assert answer(SIMULATED)[2:] == [
        "at        formula   quadrature   simulation",
        "a = 1/2   0.5       0.5          0.5012 +/- 0.002",
        "a = 2     1 - 2*I   -            undefined",
        "note: wild",
    ]


def test_records_are_strict_json():
    row = json.loads(json.dumps(derivation_record(SIMULATED), allow_nan=False))["simulation"][1]
    assert row["formula"] == {"re": 1, "im": -2}
    assert (row["simulation"]["value"], row["simulation"]["error"]) == ("nan", "inf")


@pytest.mark.parametrize(
    ("value", "number"),
    [(Rational(1, 4), 0.25), (I, {"re": 0, "im": 1}), (oo, None), (nan, None), (exp(-9999), None)],
)
def test_a_constant_comes_with_its_decimal_if_a_float_can_hold_it(value, number):
    assert derivation_record(Derivation("q", Outcome.CLOSED_FORM, value))["number"] == number


def test_a_refuted_link_is_shown_as_a_compiler_would():
    finding = Finding(
        Verdict.REFUTED,
        Span(2, 8, 2, 13),
        "Var(X) = a/b",
        "the sides differ",
        witness=Witness({b: Fraction(2), a: Fraction(1)}, Rational(1, 4), Rational(2), "exact"),
        derivation=Derivation("Var(X)", Outcome.CLOSED_FORM, a / b**2),
    )
    assert shown(finding, "X ~ Gamma(a, b)\r\nVar(X) = a/b\r\n").splitlines() == [
        "refuted: the sides differ",
        " --> s.prob:2:8",
        "  |",
        "2 | Var(X) = a/b",
        "  |        ^^^^^",
        "  = at a = 1, b = 2",
        "  = left side: 1/4 (about 0.25)",
        "  = right side: 2",
        "  = note: exact",
        "  = correct: Var(X) = a/b^2",
    ]


def test_a_verdict_is_one_line_with_its_region():
    finding = Finding(Verdict.PROVED, Span(3, 1, 4, 2), "u\n   = v", "by algebra", region=(t < b,))
    assert shown(finding) == "s.prob:3: proved    u = v  for t < b  [by algebra]"
    assert "\x1b[32mproved" in shown(finding, colour=True)


@pytest.mark.parametrize(
    ("line", "columns", "text", "marks"),
    [
        ("\tx = y", (6, 7), "    x = y", "        ^"),
        ("確率 = 確", (6, 7), "確率 = 確", "       ^^"),
        ("x\u0304 = y", (6, 7), "x\u0304 = y", "    ^"),
        ("x =", (4, 4), "x =", "   ^"),
    ],
)
def test_marks_sit_under_the_span(line, columns, text, marks):
    assert underlined([line], Span(1, columns[0], 1, columns[1])) == [(1, text, marks)]


def test_a_span_over_two_lines_is_marked_on_both():
    rows = underlined(["a = (b", "  + c) # d"], Span(1, 5, 2, 7))
    assert [marks for _, _, marks in rows] == ["    ^^", "  ^^^^"]


def test_a_long_line_is_cut_round_the_span():
    ((_, text, marks),) = underlined(["a" * 5000 + "?" + "b" * 5000], Span(1, 5001, 1, 5002))
    assert len(text) < 300
    assert text[marks.index("^")] == "?"


@pytest.mark.parametrize("control", ["\x1b", "\x9b", "\x07", "\u202e", "\udc80"])
def test_users_text_cannot_steer_the_terminal(control):
    text = f"a{control}[2J"
    finding = Finding(Verdict.UNREAD, Span(1, 1, 1, 3), text, text, text)
    error = error_record(InputError(text, Span(1, 1, 1, 2), text, text))
    outputs = [
        shown(finding, text),
        shown(Finding(Verdict.UNDECIDED, finding.span, text, text, text)),
        Terminal().error(error, [text]),
        *answer(Derivation(text, Outcome.UNDECIDED, reason=text)),
    ]
    assert all(control not in output and harmless(text) in output for output in outputs)


def test_the_summary_leaves_out_declarations():
    assert summary(["refuted", "given", "proved", "proved"]) == "2 proved, 1 refuted"
    assert summary(["given"]) == "nothing was checked"
