"""The functions that ask for something: one for each quantity, and `law`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Tuple

from symprob.model.quantities import Probability, Quantity, components, is_event
from symprob.notation.quantities import TAKE_TUPLES
from symprob.objects.variables import as_basic, as_condition, one_or_more
from symprob.results.errors import InputError


def constructor(spelling: str, kind: type[Quantity]) -> Callable[..., Expr]:
    """The function that makes this quantity."""

    def make(*operands: Any, given: Any = ()) -> Expr:
        count = kind.subjects + kind.points
        if len(operands) != count:
            noun = "argument" if count == 1 else "arguments"
            hint = "a condition goes in given=" if len(operands) > count else ""
            raise InputError(f"{spelling} takes {count} {noun}, not {len(operands)}", help=hint)
        convert = as_condition if issubclass(kind, Probability) else as_values
        converted = [convert(operand, f"the argument of {spelling}") for operand in operands]
        if not issubclass(kind, TAKE_TUPLES) and any(isinstance(c, Tuple) for c in converted):
            raise InputError(f"{spelling} takes one value at a time, not a vector")
        return kind(*converted, given=as_conditions(given))

    names = [*"XYZ"[: kind.subjects], *["at"] * kind.points]
    make.__name__ = make.__qualname__ = spelling
    make.__module__ = "symprob"
    make.__doc__ = (
        f"{spelling}({', '.join(names)}, given=()): {kind.__name__}, to derive or to check.\n\n"
        + inspect.cleandoc(kind.__doc__ or "")
    )
    return make


@dataclass(frozen=True)
class LawOf:
    """The question `subject | given ~ ?`."""

    subject: Basic
    given: tuple[Basic, ...]

    def __str__(self) -> str:
        return f"{self.subject} | {', '.join(map(str, self.given))}".removesuffix(" | ")


def law(subject: Any, given: Any = ()) -> LawOf:
    """Ask for a law. The result's value is its density, and `law` names it where that is possible.

    >>> from symprob import Exponential, derive
    >>> result = derive(law(2 * Exponential(rate=2)))
    >>> round(result.evaluate({result.argument: 1}), 6)
    0.367879
    """
    return LawOf(as_values(subject, "the argument of law"), as_conditions(given))


def as_values(item: Any, role: str) -> Basic:
    """An expression, or a tuple of them."""
    converted = as_basic(item, role)
    if not all(isinstance(part, Expr) for part in components(converted)):
        hint = "an event's probability is P(event)" if is_event(converted) else ""
        raise InputError(f"{role} must be an expression, not {converted}", help=hint)
    return converted


def as_conditions(given: Any) -> tuple[Basic, ...]:
    listed = (as_basic(item, "the condition") for item in one_or_more(given))
    return tuple(part for item in listed for part in components(item))
