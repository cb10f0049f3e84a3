"""Results as strings, numbers, lists and dicts: what `--json` prints and the terminal lays out.

SymPy is imported only when there is an expression to print, so that the command's own process
can do without it.
"""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from symprob.results.derivation import Comparison, Derivation, Estimate, Point
from symprob.results.errors import SymprobError
from symprob.results.findings import Finding, Witness

if TYPE_CHECKING:
    from sympy import Basic, Expr

Record = dict[str, Any]

_AFTER_SUBJECT = re.compile(r"\s*[=~]\s*\?|\s+for\s")


def derivation_record(derivation: Derivation) -> Record:
    check, law, value = derivation.cross_check, derivation.law, derivation.value
    return {
        "question": _AFTER_SUBJECT.split(derivation.question)[0].strip(),
        "outcome": str(derivation.outcome),
        "value": _text(value),
        "number": None if value is None else _approximate(value),
        "conditions": _texts(derivation.conditions),
        "assumptions": _texts(derivation.assumptions),
        "integers": sorted(_texts(derivation.integers)),
        "law": law
        and {
            "family": law.family,
            "parameters": {name: _text(value) for name, value in law.parameters.items()},
        },
        "argument": _text(derivation.argument),
        "steps": [
            {"reason": step.reason, "left": _text(step.left), "right": _text(step.right)}
            for step in derivation.steps
        ],
        "cross_check": check
        and {"summary": check.summary, "comparisons": _comparisons(check.comparisons)},
        "reason": derivation.reason,
        "integral": _text(derivation.integral),
        "estimate": _estimate(derivation.estimate),
        "simulation": _comparisons(derivation.simulation),
    }


def finding_record(finding: Finding) -> Record:
    return {
        "verdict": str(finding.verdict),
        "span": asdict(finding.span),
        "text": finding.text,
        "message": finding.message,
        "help": finding.help,
        "region": _texts(finding.region),
        "witness": finding.witness and _witness(finding.witness),
        "derivation": finding.derivation and derivation_record(finding.derivation),
        "simulation": _comparisons(finding.simulation),
    }


def error_record(error: SymprobError) -> Record:
    return {
        "message": error.message,
        "help": error.help,
        "source": error.source,
        "span": error.span and asdict(error.span),
    }


def _text(expression: Basic | None) -> str | None:
    return None if expression is None else _texts([expression])[0]


def _texts(expressions: Iterable[Basic]) -> list[str]:
    texts = []
    for expression in expressions:
        from symprob.render.plain import plain

        texts.append(plain(expression))
    return texts


def _number(number: float | complex | None) -> object:
    """A number in strict JSON, which has no infinity, nan or complex numbers."""
    if number is None:
        return None
    if number.imag:
        return {"re": _number(number.real), "im": _number(number.imag)}
    real = float(number.real)
    return real if math.isfinite(real) else str(real)


def _approximate(expression: Expr) -> object:
    """The value of a constant, if a float can hold it."""
    if not getattr(expression, "is_number", False):
        return None
    from symprob.numeric.formulas import value_at

    try:
        precise = value_at(expression, {})
    except SymprobError:
        return None
    number = complex(precise)
    return _number(number) if cmath.isfinite(number) and (number or not precise) else None


def _point(point: Point) -> dict[str, str]:
    return dict(sorted(zip(_texts(point), map(str, point.values()), strict=True)))


def _estimate(estimate: Estimate | None) -> Record | None:
    if estimate is None:
        return None
    return {
        "value": _number(estimate.value),
        "error": _number(estimate.error),
        "method": estimate.method,
        "simulated": bool(estimate.simulated),
        "note": estimate.note,
    }


def _comparisons(comparisons: Iterable[Comparison]) -> list[Record]:
    return [
        {
            "point": _point(row.point),
            "formula": _number(row.formula),
            "quadrature": _estimate(row.quadrature),
            "simulation": _estimate(row.simulation),
        }
        for row in comparisons
    ]


def _witness(witness: Witness) -> Record:
    def side(name: str, value: Expr) -> Record:
        return {"name": name, "value": _text(value), "number": _approximate(value)}

    return {
        "point": _point(witness.point),
        "left": side(witness.left_name, witness.left),
        "right": side(witness.right_name, witness.right),
        "backing": witness.backing,
    }
