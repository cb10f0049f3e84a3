"""What a caller asks of the worker. Importing this does not import SymPy."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any

from symprob.results.errors import InputError, Span
from symprob.results.options import Options

DERIVATION_SECONDS = 60.0
LINK_SECONDS = 10.0
MOST_BYTES = 20_000_000
MOST_DRAWS = 10_000_000
FORMATS = ("sheet", "markdown")

_HUGE_EXPONENT = re.compile(r"e[-+]?[\d_]{4}", re.IGNORECASE)


@dataclass(frozen=True)
class DeriveRequest:
    """`question` and `given` are texts, or else an object and a tuple of conditions."""

    question: Any
    given: Any
    options: Options
    at: Mapping[Any, Fraction] = field(default_factory=dict)  # by name or by symbol
    as_record: bool = False


@dataclass(frozen=True)
class CheckRequest:
    """`claims` is a text, or else a tuple of relations that go with the conditions `assume`."""

    claims: Any
    options: Options
    format: str = "sheet"
    assume: tuple[Any, ...] = ()
    as_record: bool = False


@dataclass(frozen=True)
class Reached:
    """The worker is about to judge this statement."""

    span: Span
    text: str


def checked_options(seconds: float, simulate: bool, draws: int, seed: int) -> Options:
    if not isinstance(seconds, Real) or not float(seconds) > 0:
        raise InputError(f"the timeout must be a positive number of seconds, not {seconds!r}")
    if not isinstance(draws, Integral) or not 100 <= int(draws) <= MOST_DRAWS:
        raise InputError(f"draws must be a whole number from 100 to {MOST_DRAWS}, not {draws!r}")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    return Options(float(seconds), bool(simulate), int(draws), int(seed))


def exact(name: object, number: Any) -> Fraction:
    """The value given for a name. A float is the decimal that it prints as: 0.1 is 1/10."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    try:
        if _HUGE_EXPONENT.search(text := str(number)):
            raise InputError(f"the value of {name} has an exponent of more than three digits")
        return Fraction(text)
    except InputError:
        raise
    except (ValueError, ZeroDivisionError):
        message = f"the value of {name} must be an integer, a decimal or a fraction, not {number!r}"
        raise InputError(message) from None
