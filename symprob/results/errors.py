"""Places in a text, and the errors that point at them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """A stretch of source text. Lines and columns count from 1; `end_column` is just past it."""

    line: int
    column: int
    end_line: int
    end_column: int

    def to(self, other: Span) -> Span:
        """From the start of this span to the end of the other."""
        return Span(self.line, self.column, other.end_line, other.end_column)


class SymprobError(Exception):
    """The base of the errors that symprob raises.

    `source` names the text that `span` refers to: "given" or "question" in `derive`.
    """

    def __init__(
        self, message: str, span: Span | None = None, help: str = "", source: str = ""
    ) -> None:
        super().__init__(message)
        self.message, self.span, self.help, self.source = message, span, help, source

    def __str__(self) -> str:
        place = [self.source] if self.source else []
        if self.span:
            place += [f"line {self.span.line}", f"column {self.span.column}"]
        text = f"{', '.join(place)}: {self.message}" if place else self.message
        return f"{text} ({self.help})" if self.help else text


class InputError(SymprobError, ValueError):
    """The input cannot be read, or describes something impossible."""


class NoMethodError(SymprobError):
    """The input is sound, but no method here answers it. This never means "diverges"."""


class LimitError(SymprobError):
    """A stated limit on time or memory was reached."""
