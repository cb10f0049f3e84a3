"""What is left when no rule applies: a test for divergence, then SymPy's own algorithms."""

from __future__ import annotations

from contextlib import suppress

import sympy
from sympy import Add, Dummy, Expr, Integral, Limit, S

from symprob.algebra.functions import Phi
from symprob.algebra.limits import diverges_at
from symprob.algebra.rewriting import CALCULUS, bottom_up
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import NOT_FINITE
from symprob.algebra.work import Work
from symprob.results.errors import LimitError, NoMethodError
from symprob.runtime.limits import seconds_left, time_limit

SYMPY_SECONDS = 2.0
_UNUSABLE = (*CALCULUS, sympy.meijerg, sympy.exp_polar, sympy.RootSum, sympy.AccumBounds, sympy.arg)


def without_a_kernel(problem: Expr, work: Work) -> Expr:
    """The value of an integral or sum that no rule matched."""
    f, (x, lo, hi) = problem.args
    ends = [(lo, 1), (hi, -1)]
    # A sum behaves as its integral does, since these terms are monotone in the end.
    ends = [(end, side) for end, side in ends if isinstance(problem, Integral) or end.is_infinite]
    with suppress(NoMethodError):
        if signs := [sign for end in ends if (sign := diverges_at(f, x, *end, work))]:
            value = Add(*(sign * S.Infinity for sign in signs))
            work.step("it diverges, by comparison with a power", problem, value)
            return value
    return by_sympy(problem, work)


def by_sympy(problem: Expr, work: Work) -> Expr:
    """SymPy's answer, under a time limit. It is known to err, so no proof may rest on it."""
    if work.effort < 2:
        raise NoMethodError("no rule applies")
    domain = work.domain
    assumed = {
        symbol: Dummy(
            symbol.name,
            **{"integer" if domain.is_integer(symbol) else "real": True},
            **({"positive": True} if domain.is_positive(symbol) else {}),
            **({"negative": True} if domain.is_negative(symbol) else {}),
        )
        for symbol in problem.atoms(sympy.Symbol)
    }
    try:
        with time_limit(min(SYMPY_SECONDS, seconds_left() / 4)):
            value = problem.xreplace(assumed).replace(Phi, lambda z: Phi(z).rewrite(sympy.erfc))
            value = value.doit().xreplace({dummy: symbol for symbol, dummy in assumed.items()})
    except LimitError:
        raise NoMethodError("SymPy found nothing in the time allowed") from None
    except Exception as error:  # its algorithms fail in many ways of their own
        raise NoMethodError("SymPy found nothing") from error
    value = bottom_up(value, lambda node: _settled(node, work))
    if value.has(*_UNUSABLE) or (value.has(*NOT_FINITE) and not isinstance(problem, Limit)):
        raise NoMethodError("SymPy found no closed form")
    work.trusted = False
    work.step("by SymPy", problem, value)
    return without_switches(value, work)


def _settled(node: sympy.Basic, work: Work) -> sympy.Basic:
    if isinstance(node, sympy.Piecewise):
        return next((value for value, c in node.args if work.domain.holds(c)), node)
    return node
