"""A derivation's record as lines of text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from symprob.render.excerpts import width
from symprob.render.records import Record


def answer_lines(record: Record) -> Iterator[str]:
    """The answer in full: the formula, where it holds, its steps and its cross-check."""
    yield headline(record)
    yield from indented(details(record))
    domain = [*record["assumptions"], *(f"{name} an integer" for name in record["integers"])]
    if domain:
        yield f"  assuming {', '.join(domain)}"
    if record["steps"]:
        yield from ("", "Steps")
    for number, step in enumerate(record["steps"], start=1):
        yield f"{number:3}. {step['reason']}"
        if sides := [side for side in (step["left"], step["right"]) if side is not None]:
            yield f"       {' = '.join(sides)}"
    if record["cross_check"]:
        yield from ("", f"Cross-check: {record['cross_check']['summary']}")
    if record["simulation"]:
        yield from ("", *comparison_table(record["simulation"]))


def headline(record: Record) -> str:
    """The answer on one line."""
    question, law = record["question"], record["law"]
    if record["value"] is None:
        outcome, reason = record["outcome"], record["reason"]
        if reason.startswith(outcome):
            return f"{question}: {reason}"
        return f"{question}: {outcome}" + (f" ({reason})" if reason else "")
    if law:
        return f"{question} ~ {law['family']}({', '.join(law['parameters'].values())})"
    if record["argument"]:
        return _density(record)
    value = exact_and_decimal(record["value"], record["number"])
    return f"{question} = {value}{for_clause(record['conditions'])}"


def details(record: Record) -> Iterator[str]:
    """What goes with the headline: a named law's density, or what stands in for a closed form."""
    if record["law"] and record["value"] is not None:
        yield _density(record)
    if record["integral"]:
        yield f"= {record['integral']}"
    if estimate := record["estimate"]:
        notes = "; ".join(filter(None, (estimate["method"], estimate["note"])))
        yield f"= {_with_error(estimate)} ({notes})"


def _density(record: Record) -> str:
    at = f" at {record['argument']}" if record["argument"] else ""
    return f"density of {record['question']}{at}: {record['value']}" + for_clause(
        record["conditions"]
    )


def for_clause(conditions: Sequence[str]) -> str:
    return f"  for {', '.join(conditions)}" if conditions else ""


def indented(lines: Iterator[str] | Sequence[str], by: int = 2) -> Iterator[str]:
    return (" " * by + line for line in lines)


def exact_and_decimal(text: str, number: Any) -> str:
    """A value, with its decimal unless it already is a plain number."""
    try:
        float(text)
    except ValueError:
        if number is not None:
            return f"{text} (about {_decimal(number)})"
    return text


def point_text(point: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())


def comparison_table(comparisons: Sequence[Record]) -> list[str]:
    """Formula, quadrature and simulation side by side, with the notes of the estimates below."""
    rows = [("at", "formula", "quadrature", "simulation")]
    notes: dict[str, None] = {}
    for row in comparisons:
        estimates = row["quadrature"], row["simulation"]
        quadrature, simulation = (_with_error(e) if e else "-" for e in estimates)
        formula = "-" if row["formula"] is None else _decimal(row["formula"])
        rows.append((point_text(row["point"]) or "-", formula, quadrature, simulation))
        notes |= {f"note: {e['note']}": None for e in estimates if e and e["note"]}
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    padded = (
        [cell + " " * (size - width(cell)) for cell, size in zip(row, widths, strict=True)]
        for row in rows
    )
    return [*("   ".join(cells).rstrip() for cells in padded), *notes]


def _decimal(number: Any, digits: int = 10) -> str:
    if isinstance(number, dict):
        imaginary = _decimal(number["im"], digits)
        sign = "-" if imaginary.startswith("-") else "+"
        return f"{_decimal(number['re'], digits)} {sign} {imaginary.removeprefix('-')}*I"
    if isinstance(number, str):
        return {"inf": "oo", "-inf": "-oo", "nan": "undefined"}[number]
    return f"{number:.{digits}g}"


def _with_error(estimate: Record) -> str:
    """An estimate to the digits that its error leaves worth showing."""
    value, error = estimate["value"], estimate["error"]
    if isinstance(value, str) or not error:
        return _decimal(value)
    digits = 6
    if isinstance(value, float) and isinstance(error, float) and value:
        digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return f"{_decimal(value, min(max(digits, 2), 10))} +/- {_decimal(error, 2)}"
