"""Terms evaluated on arrays. A part is evaluated once, in the outermost scope that can."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import mpmath
import numpy as np

from symprob.numeric import balls, special, terms
from symprob.numeric.balls import EPS, ONE, UNKNOWN, ZERO, Ball, patched, select
from symprob.numeric.functions import Array
from symprob.numeric.terms import CONDITIONS, Term, noted
from symprob.results.errors import NoMethodError

Method = Callable[["Scope", Term], Ball]

MOST_NODES = 4_000_000
_OVERHEAD = 400  # of an operation, in elements
_PER_NODE = 5  # operations to place a node, and to weigh its value
_TIE = 1e-12  # two sides that agree within their errors, and to this, are equal
_EITHER = Ball(np.float64(0.5), np.float64(0.5))


class Budget:
    """The work that is left, in operations on one element."""

    def __init__(self, left: float = math.inf) -> None:
        self.left, self.exhausted = left, False


class Scope:
    """Values for some symbols, as arrays of one shape.

    In a scope within another, row i belongs to element `rows[i]` of the outer one.
    """

    def __init__(
        self,
        values: Mapping[Term, Ball],
        methods: Mapping[str, Method],
        shape: tuple[int, ...] = (),
    ) -> None:
        self.known, self.own = dict(values), frozenset(values)
        self.methods, self.shape = methods, shape
        self.outer: Scope | None = None
        self.rows = np.zeros(1, int)
        self.exact: Mapping[Term, Fraction] | None = None  # the values, for a single point
        self.used: set[str] = set()  # the methods that have run
        self.budget = Budget()
        self.depth = 0  # how many integrals enclose this scope
        # The logarithm of each element's weight in the result; None if each stands alone.
        self.importance: Array | None = None
        # The variable as the nearer end of its cell, and its distance from there.
        self.anchored: tuple[Term, Array, Ball] | None = None

    @classmethod
    def at(
        cls,
        point: Mapping[Term, Fraction],
        methods: Mapping[str, Method],
        budget: Budget | None = None,
    ) -> Scope:
        scope = cls({name: balls.of_fraction(value) for name, value in point.items()}, methods)
        scope.exact, scope.budget = point, budget or scope.budget
        return scope

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def within(self, values: Mapping[Term, Ball], rows: Array, columns: int) -> Scope:
        if len(rows) * columns > MOST_NODES:
            raise NoMethodError("too many nodes are needed")
        self.spend(len(rows) * columns * _PER_NODE)
        inner = Scope(values, self.methods, (len(rows), columns))
        inner.outer, inner.rows, inner.used, inner.depth = self, rows, self.used, self.depth
        inner.budget = self.budget
        return inner

    def spend(self, work: float) -> None:
        self.require(work)
        self.budget.left -= work

    def require(self, work: float) -> None:
        """Give up now, if there is not this much work left."""
        if work > self.budget.left:
            self.budget.exhausted = True
            raise NoMethodError("this takes too much work")

    def flat(self, array: Any) -> Array:
        """One entry for each element of the scope."""
        if array.shape == self.shape:
            return array.reshape(-1)
        return np.broadcast_to(array, self.shape).reshape(-1)

    def floats(self, t: Term) -> Array:
        return self.flat(self.value(t).floats()[0])

    def shaped(self, ball: Ball) -> Ball:
        """A ball with one entry for each element, in the shape of the scope."""
        return ball.rearranged(lambda part: part.reshape(self.shape)[()])

    def value(self, t: Term) -> Ball:
        ball = self.known.get(t)
        if ball is None:
            if (outer := self.outer) and self.own.isdisjoint(t.free):
                ball = outer.value(t)
                if outer.shape:
                    ball = ball.rearranged(lambda part: outer.flat(part)[self.rows, None])
            else:
                self.spend((self.size + _OVERHEAD) * max(1, len(t.args) - 1))
                ball = (_RULES.get(t.op) or self.methods.get(t.op, _function))(self, t)
            self.known[t] = ball
        return ball


def _symbol(scope: Scope, t: Term) -> Ball:
    raise NoMethodError(f"{t.data} has no value")


def _constant(scope: Scope, t: Term) -> Ball:
    if t is terms.IMAGINARY:
        return Ball(np.complex128(1j))
    value = np.float64(float(getattr(mpmath.mp, t.data)))
    return Ball(value, EPS * value) if np.isfinite(value) else Ball(value, extended=True)


def _function(scope: Scope, t: Term) -> Ball:
    args = [scope.value(arg) for arg in t.args]
    if t.op == "log" and not scope.shape and not args[0].is_complex and args[0].mid < 0:
        args = [args[0].with_mid(args[0].mid + 0j)]
    return special.apply(t.op, args)


@noted
def _as_complement(t: Term) -> Term | None:
    """c - c*exp(u), c - c*Phi(u) or c - c*erf(u), in a form that keeps its digits."""
    for constant, other in (t.args, t.args[::-1]) if len(t.args) == 2 else ():
        last = terms.factors(other)[-1]
        paired = constant.op == "number" and last.op in _COMPLEMENTS
        if paired and other is terms.mul(terms.neg(constant), last):
            return terms.mul(constant, _COMPLEMENTS[last.op](last.args[0]))
    return None


_COMPLEMENTS: dict[str, Callable[[Term], Term]] = {
    "exp": lambda u: terms.neg(terms.term("expm1", u)),
    "Phi": lambda u: terms.term("Phi", terms.neg(u)),
    "erf": lambda u: terms.term("erfc", u),
}


def _add(scope: Scope, t: Term) -> Ball:
    if scope.anchored and len(line := terms.polynomial(t, scope.anchored[0])) == 2:
        intercept, slope = map(scope.value, line)
        if not (intercept.extended or slope.extended):
            return _line_from_anchor(intercept, slope, *scope.anchored[1:])
    if stable := _as_complement(t):
        return scope.value(stable)
    return reduce(balls.add, [scope.value(arg) for arg in _constants_first(t, scope)])


def _line_from_anchor(intercept: Ball, slope: Ball, anchor: Array, offset: Ball) -> Ball:
    """A line that vanishes at the end of a cell keeps every digit near that end."""
    (c, c_error), (m, m_error) = intercept.floats(), slope.floats()
    unit = not m.ndim and abs(m) == 1 and not m_error
    at_anchor = m * anchor + c
    error = c_error + EPS * abs(at_anchor)
    if not unit:
        error = error + (m_error + EPS * abs(m)) * abs(anchor)
    apart = ~((abs(at_anchor) <= 8 * EPS * abs(c)) & (error <= 1e-13 * abs(c)) & (error < np.inf))
    offset = offset.with_mid(m * offset.mid) if unit else balls.mul(slope, offset)
    return balls.add(Ball(at_anchor * apart, error * apart), offset) if apart.any() else offset


def _constants_first(t: Term, scope: Scope) -> list[Term]:
    """The arguments, in an order that leaves the least work on large arrays."""
    return sorted(t.args, key=lambda arg: not scope.own.isdisjoint(arg.free))


def _mul(scope: Scope, t: Term) -> Ball:
    """A condition or weight that is zero makes the product zero, as 0 does in 0*log(0)."""
    logged = bool(scope.shape) and any(arg.op == "log" for arg in t.args)
    dead = np.False_
    for arg in t.args:
        if arg.op in CONDITIONS or arg.op == "weight" or (logged and arg.is_formula):
            guard = scope.value(arg)
            if not guard.mid.all():
                dead = dead | guard.is_zero()
                if dead.all():
                    return ZERO
    negative = t.args[0] is terms.MINUS_ONE
    parts = [scope.value(arg) for arg in _constants_first(t, scope)[negative:]]
    product = reduce(balls.mul, parts)
    return patched(dead, ZERO, balls.neg(product) if negative else product)


def _pow(scope: Scope, t: Term) -> Ball:
    base, exponent = scope.value(t.args[0]), t.args[1]
    if exponent.op == "number" and exponent.data in (-1, 2, -2, 3, 4):
        result = reduce(balls.mul, [base] * abs(exponent.data.numerator))
        return result if exponent.data > 0 else balls.reciprocal(result)
    return balls.power(base, scope.value(exponent))


def _comparison(scope: Scope, t: Term) -> Ball:
    margin = scope.value(t.args[0])
    if margin.is_complex:
        return UNKNOWN
    holds = ((margin.mid > 0) & (t.op != "zero")).astype(float)
    unsure = ~(abs(margin.mid) > margin.radius)
    if not unsure.any():
        return Ball(holds, whole=True)
    tie = margin.is_zero()
    if t.args[0].op == "add":
        size = reduce(np.maximum, [scope.value(arg).level() for arg in t.args[0].args])
        tie = tie | (margin.ceiling() < size + math.log(_TIE))
    at_tie = {"positive": ZERO, "inside": _EITHER}.get(t.op, ONE)
    return select(unsure, select(tie, at_tie, _EITHER), Ball(holds, whole=True))


def _not(scope: Scope, t: Term) -> Ball:
    mid, radius = scope.value(t.args[0]).floats()
    return Ball(1 - mid, radius, whole=True)


def _whole(scope: Scope, t: Term) -> Ball:
    ball = scope.value(t.args[0])
    if ball.whole:
        return ONE
    value, error = ball.floats()
    nearest, whole = balls.nearest_whole(value, error)
    return select(whole, ONE, select(abs(value - nearest) > error, ZERO, _EITHER))


def _cases(scope: Scope, t: Term) -> Ball:
    holds, doubt = scope.value(t.args[0]).floats()
    if not doubt.any() and (holds.all() or not holds.any()):
        return scope.value(t.args[1 if holds.all() else 2])
    then, otherwise = map(scope.value, t.args[1:])
    result = select(holds > 0, then, otherwise)
    if doubt.any():
        result = select(doubt == 0, result, balls.blurred(result, balls.sub(then, otherwise)))
    return result


def _mod(scope: Scope, t: Term) -> Ball:
    a, b = map(scope.value, t.args)
    times = balls.floor(balls.mul(a, balls.reciprocal(b)))
    return patched(times.radius != 0, balls.mul(b, _EITHER), balls.sub(a, balls.mul(b, times)))


_RULES: dict[str, Method] = {
    "number": lambda scope, t: balls.of_fraction(t.data),
    "symbol": _symbol,
    "constant": _constant,
    "add": _add,
    "mul": _mul,
    "pow": _pow,
    **dict.fromkeys(terms.COMPARISONS, _comparison),
    "not": _not,
    "whole": _whole,
    "cases": _cases,
    "weight": lambda scope, t: scope.value(t.args[0]),
    "max": lambda scope, t: balls.maximum(*map(scope.value, t.args)),
    "floor": lambda scope, t: balls.floor(scope.value(t.args[0])),
    "mod": _mod,
}
