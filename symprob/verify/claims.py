"""A relation between two expressions, and whether it holds at one point."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import mpmath
from sympy import Expr
from sympy.logic.boolalg import Boolean

from symprob.algebra.domain import Domain
from symprob.algebra.signs import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO
from symprob.model.model import Model
from symprob.model.quantities import Quantity
from symprob.model.statements import Rounding
from symprob.results.derivation import Comparison, Derivation
from symprob.results.findings import Verdict, Witness

# The signs of left - right that each relation allows.
ALLOWED = {"=": ZERO, "approx": ZERO, "!=": NONZERO}
ALLOWED |= {"<": NEGATIVE, "<=": NONPOSITIVE, ">": POSITIVE, ">=": NONNEGATIVE}
_SHARP = 1e-6  # a relative error past this confirms no equation


@dataclass(frozen=True)
class Claim:
    left: Expr
    relation: str
    right: Expr
    model: Model
    restriction: Domain = field(default_factory=Domain)
    texts: tuple[str, str] = ("left side", "right side")
    rounding: Rounding | None = None  # of the side that is a lone decimal
    cancelled: tuple[tuple[Quantity, ...], ...] = ((), ())  # written on each side, and gone from it
    context: tuple[Quantity, ...] = ()  # the claim is about where these exist
    on_support: bool = True  # False to compare densities beyond their supports too


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    message: str
    region: tuple[Boolean, ...] = ()
    witness: Witness | None = None
    help: str = ""
    derivation: Derivation | None = None
    simulation: tuple[Comparison, ...] = ()


class Reading(NamedTuple):
    """One side at one point: an mpmath number, and how far off it may be."""

    value: Any
    error: Any


def holds_between(claim: Claim, left: Reading, right: Reading) -> bool | None:
    """Whether the relation holds; None if the errors leave it open, or both sides are undefined."""
    a, b, allowed = left.value, right.value, ALLOWED[claim.relation]
    if mpmath.isnan(a) or mpmath.isnan(b):
        if mpmath.isnan(a) and mpmath.isnan(b):
            return allowed == ZERO if claim.left.is_Atom or claim.right.is_Atom else None
        return allowed == NONZERO
    ordered = allowed not in (ZERO, NONZERO)
    if ordered and (isinstance(a, mpmath.mpc) or isinstance(b, mpmath.mpc)):
        return None
    if mpmath.isinf(a) or mpmath.isinf(b):
        return bool(allowed & (ZERO if a == b else NONZERO if not ordered else _sign(a - b)))
    with mpmath.workdps(40):
        gap, error = a - b, left.error + right.error
        if claim.rounding and allowed == ZERO:
            return _rounds(claim, gap if claim.right.is_Rational else -gap, error)
    if abs(gap) > error:
        return bool(allowed & (_sign(gap) if ordered else NONZERO))
    if not error:
        return bool(allowed & ZERO)
    sharp = error <= _SHARP * max(abs(a), abs(b)) or (error < 1e-10 and (a == 0 or b == 0))
    return True if sharp and allowed & ZERO else None


def _sign(value: Any) -> int:
    return POSITIVE if value > 0 else NEGATIVE


def _rounds(claim: Claim, excess: Any, error: Any) -> bool | None:
    """Whether a value that exceeds the decimal by so much rounds to it, half away from zero."""
    rounding = claim.rounding
    assert rounding is not None
    unit = mpmath.mpf(rounding.unit.numerator) / rounding.unit.denominator
    if claim.relation == "=" and rounding.significant < 2:
        return False if abs(excess) > error else True if error <= _SHARP * unit else None
    slack = unit if claim.relation == "approx" else unit / 2
    if abs(abs(excess) - slack) > error:
        return bool(abs(excess) < slack)
    if error > 1e-20 * slack:
        return None
    decimal = claim.right if claim.right.is_Rational else claim.left
    return claim.relation == "approx" or bool((excess < 0) == (decimal > 0))
