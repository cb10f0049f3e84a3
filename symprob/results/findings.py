"""What a check yields: one finding for each statement, or for each link of a chain."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from symprob.results.derivation import Comparison, Derivation, Point
from symprob.results.errors import Span

if TYPE_CHECKING:
    from sympy import Expr
    from sympy.logic.boolalg import Boolean


class Verdict(StrEnum):
    PROVED = "proved"
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    GIVEN = "given"
    DERIVED = "derived"
    UNREAD = "unread"


@dataclass(frozen=True)
class Witness:
    """Parameter values at which a claim fails, both sides there, and what backs those numbers."""

    point: Point
    left: Expr
    right: Expr
    backing: str
    left_name: str = "left side"
    right_name: str = "right side"


@dataclass(frozen=True)
class Finding:
    """The verdict on one statement or link. `span` is the text to underline."""

    verdict: Verdict
    span: Span
    text: str  # the statement or link, as it was written
    message: str = ""  # how it was proved or confirmed; why it is refuted, undecided or unread
    help: str = ""
    region: tuple[Boolean, ...] = ()  # where it was judged, beyond the model's own domain
    witness: Witness | None = None
    derivation: Derivation | None = None  # a question's answer; a refuted link's right formula
    simulation: tuple[Comparison, ...] = ()  # on request

    @property
    def line(self) -> int:
        return self.span.line


@dataclass(frozen=True)
class Report:
    """The findings for one text, in reading order."""

    findings: tuple[Finding, ...]
    source: str = ""

    def count(self, *verdicts: Verdict) -> int:
        return sum(finding.verdict in verdicts for finding in self.findings)

    @property
    def exit_code(self) -> int:
        """0: all holds. 1: something is refuted. 2: unreadable input. 3: undecided, or empty."""
        if self.count(Verdict.UNREAD):
            return 2
        if self.count(Verdict.REFUTED):
            return 1
        checked = self.count(Verdict.PROVED, Verdict.CONFIRMED, Verdict.DERIVED)
        return 3 if self.count(Verdict.UNDECIDED) or not checked else 0
