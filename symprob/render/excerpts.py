"""Users' text on a terminal: made harmless, measured, and underlined."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from symprob.results.errors import Span

_TAB = "    "
_CONTROLS = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # escapes, changes of direction, line breaks
_CONTEXT = 100  # characters of a long line that are kept on each side of a span's start


def harmless(text: str) -> str:
    """One line that cannot steer a terminal."""
    text = text.replace("\t", _TAB)
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(c) in _CONTROLS else c for c in text)


def width(text: str) -> int:
    """The columns that harmless text takes up."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in spacing)


def lines_of(source: str) -> list[str]:
    """Lines as an editor numbers them; `splitlines` would also break at a form feed."""
    return re.split(r"\r\n|\r|\n", source)


def underlined(lines: Sequence[str], span: Span) -> list[tuple[int, str, str]]:
    """For each line of the span: its number, its text, and the marks that go below it."""
    rows = []
    for number in range(span.line, min(span.end_line, len(lines)) + 1):
        line = lines[number - 1]
        start = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
        end = span.end_column - 1 if number == span.end_line else len(line.rstrip())
        first, last = max(0, start - _CONTEXT), start + _CONTEXT
        opening, closing = "..." * (first > 0), "..." * (last < len(line))
        indent = width(opening + harmless(line[first:start]))
        marks = "^" * max(1, width(harmless(line[start : min(end, last)])))
        rows.append((number, opening + harmless(line[first:last]) + closing, " " * indent + marks))
    return rows
