"""Absolute values, minima, indicators and cases, replaced by the branch that applies."""

from __future__ import annotations

import sympy
from sympy import Abs, Basic, Expr, Max, Min, Mul, Piecewise, S
from sympy.logic.boolalg import Boolean

from symprob.algebra.functions import Indicator
from symprob.algebra.relations import ge
from symprob.algebra.rewriting import CALCULUS, rebuilt
from symprob.algebra.work import Work

SWITCHES = (Abs, Min, Max, Indicator, Piecewise, sympy.sign, sympy.Heaviside)


def without_switches(e: Basic, work: Work, about: set[Basic] | None = None) -> Basic:
    """Decide each switch that mentions one of `about` (any, by default), which may raise Split."""
    if e.is_Atom or isinstance(e, CALCULUS) or not e.has(*SWITCHES):
        return e
    if about is not None and about.isdisjoint(e.free_symbols):
        return e

    def branch(part: Basic) -> Basic:
        return without_switches(part, work, about)

    def holds(condition: Boolean) -> bool:
        return work.decide(branch(condition))

    if isinstance(e, Piecewise):
        return next((branch(value) for value, condition in e.args if holds(condition)), S.NaN)
    if isinstance(e, Indicator):
        return S.One if holds(e.args[0]) else S.Zero
    if e.is_Mul:  # a zero indicator spares the other factors
        indicators = [f for f in e.args if isinstance(f, Indicator)]
        if any(branch(indicator) == 0 for indicator in indicators):
            return S.Zero
        return Mul(*map(branch, e.args))
    args = tuple(map(branch, e.args))
    if isinstance(e, Abs) and not e.has(S.ImaginaryUnit):
        return args[0] if work.at_most(S.Zero, args[0]) else -args[0]
    if isinstance(e, sympy.sign):
        return S(work.sign(args[0]))
    if isinstance(e, sympy.Heaviside):
        return (S.Zero, args[1], S.One)[work.sign(args[0]) + 1]
    if isinstance(e, Min | Max):
        return extreme(args, work, least=isinstance(e, Min))
    if isinstance(e, sympy.log) and args[0] == 0:  # a density, off its support
        return -S.Infinity
    if e.is_Pow and args[0] == 0:
        return (S.Infinity, S.One, S.Zero)[work.sign(args[1]) + 1]
    return rebuilt(e, args)


def extreme(values: tuple[Expr, ...], work: Work, least: bool) -> Expr:
    best = values[0]
    for other in values[1:]:
        keep = work.at_most(best, other) if least else work.at_most(other, best)
        best = best if keep else other
    return best


def without_vanishing_factors(e: Expr, k: Basic, work: Work) -> Expr:
    """Put 0 for binomial coefficients in k off their range, and 1/0 for factorials there."""
    whole = work.domain.is_integer
    for call in e.atoms(sympy.binomial, sympy.FallingFactorial):
        top, bottom = call.args
        if call.has(k) and not bottom.is_Integer and whole(bottom):
            counted = whole(top) and work.domain.is_nonnegative(top)
            if not work.decide(ge(bottom, 0)) or (counted and not work.decide(ge(top, bottom))):
                e = e.xreplace({call: S.Zero})
    for call in e.atoms(sympy.factorial, sympy.gamma):
        least = 0 if isinstance(call, sympy.factorial) else 1
        if call.has(k) and whole(call.args[0]) and not work.decide(ge(call.args[0], least)):
            e = e.xreplace({call: S.ComplexInfinity})
    return e
