"""What a sheet says, once it has been read. Each statement carries the model in force there."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from sympy import Basic, Expr

from symprob.algebra.domain import Domain
from symprob.model.laws import Law
from symprob.model.model import Model
from symprob.model.quantities import Quantity
from symprob.results.errors import Span, SymprobError

Relation = Literal["=", "!=", "<", "<=", ">", ">=", "propto", "approx"]


@dataclass(frozen=True)
class Rounding:
    """A lone decimal or percentage: the size of its last digit, and how many digits it shows."""

    unit: Fraction
    significant: int


@dataclass(frozen=True)
class Side:
    """An expression as it was written."""

    expr: Expr
    span: Span
    text: str
    mentions: tuple[Quantity, ...] = ()  # the outermost ones written, even if SymPy cancelled them
    rounding: Rounding | None = None
    other_reading: Expr | None = None  # `1/2x` is x/2 in `expr`, and 1/(2x) here


@dataclass(frozen=True, kw_only=True)
class Statement:
    span: Span
    text: str
    model: Model
    restriction: Domain = field(default_factory=Domain)  # its `for` clause


@dataclass(frozen=True, kw_only=True)
class Given(Statement):
    """Sets up the model, which here already holds the statement. `laws` are those it declares."""

    laws: tuple[Law, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Unread(Statement):
    """A statement that cannot be read (InputError), or that has no meaning here (NoMethodError)."""

    error: SymprobError


@dataclass(frozen=True, kw_only=True)
class Question(Statement):
    """`side = ?`"""

    side: Side
    label: str = ""


@dataclass(frozen=True, kw_only=True)
class Link(Statement):
    """Two adjacent sides of a chain. `span` runs from the relation to the end of the right side."""

    left: Side
    relation: Relation
    right: Side
    chain: tuple[Quantity, ...] = ()  # all that the chain mentions: they set its region


@dataclass(frozen=True, kw_only=True)
class LawQuestion(Statement):
    """`subject | given ~ ?`"""

    subject: Basic
    given: tuple[Basic, ...] = ()
    label: str = ""


@dataclass(frozen=True, kw_only=True)
class LawClaim(Statement):
    """`subject | given ~ law`, where the law's variables are fresh symbols."""

    subject: Basic
    given: tuple[Basic, ...] = ()
    law: Law
    law_span: Span


@dataclass(frozen=True, kw_only=True)
class IndependenceClaim(Statement):
    """`independent(subjects | given)`, or its negation. A subject may be an event."""

    subjects: tuple[Basic, ...]
    given: tuple[Basic, ...] = ()
    negated: bool = False
