"""What a derivation yields: a formula, where it holds, its steps and its cross-check."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sympy import Basic, Expr, Symbol
    from sympy.logic.boolalg import Boolean

Point = dict["Symbol", Fraction]
"""Exact values for the parameters."""


@dataclass(frozen=True)
class Step:
    """One line of a derivation, `left = right`, and the reason for it. A side may be absent."""

    reason: str
    left: Basic | None = None
    right: Basic | None = None


@dataclass(frozen=True)
class Estimate:
    """A number from the numeric route: inf where it diverges and nan where it is undefined.

    `error` is an absolute error bound, or one standard error if `simulated`.
    """

    value: float | complex
    error: float
    method: str
    simulated: bool = False
    note: str = ""


@dataclass(frozen=True)
class Comparison:
    """A formula beside the numeric route, at one point."""

    point: Point
    formula: float | complex | None
    quadrature: Estimate | None = None
    simulation: Estimate | None = None


@dataclass(frozen=True)
class CrossCheck:
    """How a formula was held against the numeric route: a sentence, and the figures behind it."""

    summary: str
    comparisons: tuple[Comparison, ...] = ()


@dataclass(frozen=True)
class NamedLaw:
    """A family and its parameters, in the order of the notation."""

    family: str
    parameters: dict[str, Expr]


class Outcome(StrEnum):
    CLOSED_FORM = "closed form"
    INFINITE = "infinite"
    UNDEFINED = "undefined"
    NO_CLOSED_FORM = "no closed form"  # none was found
    WITHHELD = "withheld"  # one was found, and did not pass its cross-check
    UNDECIDED = "undecided"  # a limit was reached, or no method applies


@dataclass(frozen=True)
class Derivation:
    """The answer to one question. For a question about a law, `value` is its density."""

    question: str
    outcome: Outcome
    value: Expr | None = None
    conditions: tuple[Boolean, ...] = ()  # beyond the model's own domain
    assumptions: tuple[Boolean, ...] = ()  # the model's own domain, for the symbols in use
    integers: frozenset[Symbol] = field(default_factory=frozenset)
    steps: tuple[Step, ...] = ()
    cross_check: CrossCheck | None = None
    reason: str = ""  # why there is no value
    integral: Expr | None = None  # the defining integral or sum, where no closed form was found
    estimate: Estimate | None = None  # its value, where the parameters are numbers
    law: NamedLaw | None = None
    argument: Basic | None = None  # the symbol, or tuple of symbols, of a law's density
    simulation: tuple[Comparison, ...] = ()  # on request
