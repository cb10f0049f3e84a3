"""What a SymPy symbol's assumptions say, as the constraints that a model holds."""

from __future__ import annotations

from sympy import Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import ge, gt, le, lt, ne
from symprob.results.errors import InputError

# SymPy may already have used these, so to ignore one could refute a true claim.
_BEYOND_DOMAINS = ("even", "odd", "prime", "composite", "noninteger")


def sign_constraints(symbol: Symbol, plain: Symbol) -> list[Boolean]:
    """The constraints on `plain` that stand for the assumptions of `symbol`."""
    if symbol.is_real is False or not symbol.is_commutative:
        raise InputError(f"{symbol} is not real, as every symbol of a model must be")
    for fact in _BEYOND_DOMAINS:
        if getattr(symbol, f"is_{fact}"):
            hint = "use signs and integer=True only; an even number is 2*m"
            raise InputError(f"{symbol} is declared {fact}, which a model cannot hold", help=hint)
    for holds, relation in (
        (symbol.is_extended_positive, gt),
        (symbol.is_extended_negative, lt),
        (symbol.is_extended_nonnegative, ge),
        (symbol.is_extended_nonpositive, le),
        (symbol.is_zero is False, ne),
    ):
        if holds:
            return [relation(plain, 0)]
    return []
