"""The value of a question at a point, with a bound on its error."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import mpmath
import numpy as np
import sympy
from sympy import Basic, Expr, Symbol

from symprob.model.laws import Law, Piece
from symprob.model.model import Model
from symprob.model.quantities import Cumulant
from symprob.numeric import crossings, terms
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.cells import places, rule_for
from symprob.numeric.formulas import as_values, precise_value
from symprob.numeric.lowering import Lowering
from symprob.numeric.measure import Case
from symprob.numeric.methods import METHODS
from symprob.numeric.processes import shaping_symbols
from symprob.numeric.scopes import Budget, Scope
from symprob.numeric.search import scan_grid
from symprob.numeric.terms import Term
from symprob.results.derivation import Estimate, Point
from symprob.results.errors import NoMethodError

# An estimate is named after the first of these that it used.
_METHOD_NAMES = (
    "extrapolation",
    "differentiation",
    "maximisation",
    "root finding",
    "convolution",
    "matrix powers",
    "linear algebra",
    "summation",
    "quadrature",
)
_BUDGET = 20e6  # for one estimate: about half a second
_SECOND_BUDGET = 3e6  # once that has been too little at another point
_TINIEST = 5e-324


def estimator(expr: Expr, model: Model) -> Callable[[Point], Estimate | None]:
    """A function that gives the expression's value at a point, or None where it cannot tell.

    The value is infinite where it surely diverges, and nan where it is surely undefined. The
    function raises InputError if a condition surely has probability 0.

    >>> from sympy.abc import X
    >>> from symprob.families.cauchy import Cauchy
    >>> from symprob.model.laws import named
    >>> from symprob.model.quantities import Expectation
    >>> model = Model().declare(named(X, Cauchy(sympy.S(0), sympy.S(1))))
    >>> [estimator(Expectation(X**k), model)({}).value for k in (1, 2)]
    [nan, inf]
    """
    lowered: dict[tuple[object, ...], Term | None] = {}
    costly: set[tuple[object, ...]] = set()
    orders, sizes = orders_in(expr), shaping_symbols(expr, model)

    def estimate(point: Point) -> Estimate | None:
        values = {name: sympy.Rational(point[name]) for name in orders if name in point}
        bound = {name: terms.number(point[name]) for name in sizes if name in point}
        key = (*values.values(), *bound.values())
        if key not in lowered:
            lowered[key] = None
            try:
                lowered[key] = Lowering(model)(expr.xreplace(values), bound)
            except NoMethodError:
                return None
        t, budget = lowered[key], Budget(_SECOND_BUDGET if key in costly else _BUDGET)
        found = _estimate(t, point, budget) if t else None
        if budget.exhausted:
            costly.add(key)
        return found

    return estimate


def orders_in(expr: Basic) -> set[Symbol]:
    """The symbols in the orders of cumulants and derivatives, which shape the computation."""
    return set().union(*(order.free_symbols for order in _orders(expr)))


def _orders(expr: Basic) -> list[Expr]:
    if isinstance(expr, sympy.Derivative):
        own = [count for _, count in expr.variable_count]
    else:
        own = [expr.args[1]] if isinstance(expr, Cumulant) else []
    return own + [order for arg in expr.args for order in _orders(arg)]


def _estimate(t: Term, point: Point, budget: Budget) -> Estimate | None:
    values = as_values(point)
    try:
        if t.is_formula or not _needs_floats(t):
            return _of_precise(precise_value(t, values, 17))
    except NoMethodError:
        if t.is_formula and not _needs_floats(t):
            return None
    try:
        with np.errstate(all="ignore"):
            scope = Scope.at(values, METHODS, budget)
            ball = scope.value(t)
            method = next((name for name in _METHOD_NAMES if name in scope.used), "evaluation")
            return _of_ball(ball, method)
    except NoMethodError:
        return None


@terms.noted
def _needs_floats(t: Term) -> bool:
    """Whether there is more to a term than a formula, with sums that a user wrote in it."""
    plain_sum = t.op in ("sum", "product") and len(t.args) == 3
    return (
        (t.op in METHODS and not plain_sum) or t.op == "inside" or any(map(_needs_floats, t.args))
    )


def _of_precise(value: mpmath.mpf | mpmath.mpc) -> Estimate | None:
    number = complex(value) if isinstance(value, mpmath.mpc) else float(value)
    if not mpmath.isfinite(value):
        return Estimate(number, 0.0, "evaluation")
    error = EPS * abs(number) + (_TINIEST if value else 0.0)
    return Estimate(number, error, "evaluation") if cmath.isfinite(number) else None


def _of_ball(ball: Ball, method: str) -> Estimate | None:
    if ball.extended and ball.is_special():
        return None if ball.is_complex else Estimate(float(ball.mid), 0.0, method)
    value, error = ball.floats()
    if not (cmath.isfinite(value) and math.isfinite(error)):
        return None
    return Estimate(value.item(), float(error + EPS * abs(value)), method)


class Defect(NamedTuple):
    """Why a written law is not one: its mass, a negative density, or a value of its cdf."""

    kind: Literal["mass", "negative", "lower end", "upper end"]
    value: Estimate
    at: dict[Symbol, float]  # the variables' values, but for a mass


def law_defect(law: Law, model: Model, point: Point) -> Defect | None:
    """A sure fault in a written law at a point of its parameters; None if none is found.

    Earlier variables that the law mentions need values in the point too. A kernel's mass is at
    fault only if it is infinite or 0.
    """
    lowering = Lowering(model)
    for piece in (piece for piece in law.pieces if piece.written):
        try:
            with np.errstate(all="ignore"):
                case = lowering.measure.of_piece(piece, {})
                scope = Scope.at(as_values(point), METHODS, Budget(_BUDGET))
                defect = _piece_defect(piece, case, lowering, scope)
        except NoMethodError:
            continue
        if defect:
            return defect
    return None


def _differs(found: Estimate | None, expected: float) -> bool:
    return bool(found and not abs(found.value - expected) <= 10 * found.error + 1e-12)


def _piece_defect(piece: Piece, case: Case, lowering: Lowering, scope: Scope) -> Defect | None:
    if negative := _negative_place(piece, case, scope):
        return negative
    total = case.total()
    if piece.cdf is not None:
        integral, x = terms.factors(total)[-1], case.variables[0]
        cdf, region = lowering(piece.cdf, case.bound), terms.mul(*_conditions(case))
        ends: tuple[Literal["lower end", "upper end"], ...] = ("lower end", "upper end")
        for expected, (kind, end) in enumerate(zip(ends, integral.args[1:3], strict=True)):
            found = _of_ball(
                scope.value(terms.term("limit", cdf, end, region, data=x)), "evaluation"
            )
            if found and _differs(found, expected) and not _conditions_in(integral):
                return Defect(kind, found, {piece.free[0]: float(scope.floats(end)[0])})
    mass = _of_ball(scope.value(total), "quadrature" if piece.continuous else "summation")
    if mass is None:
        return None
    unusable = not cmath.isfinite(mass.value) or mass.value == mass.error == 0
    return (
        Defect("mass", mass, {}) if (_differs(mass, 1) if piece.normalised else unusable) else None
    )


def _conditions(case: Case) -> list[Term]:
    return [weight for weight in case.weights if weight.op in terms.CONDITIONS]


def _conditions_in(integral: Term) -> bool:
    return any(part.op in terms.CONDITIONS for part in terms.factors(integral.args[0]))


def _negative_place(piece: Piece, case: Case, scope: Scope) -> Defect | None:
    """Scan each variable in turn around its landmarks, for the simplest negative value."""
    density = terms.mul(*case.weights)
    u = rule_for(len(case.variables)).u
    u = u[abs(u) < (30 if len(case.variables) == 1 else 6)]
    for count, x in enumerate(case.variables, start=1):
        rest = Case(case.bound, case.variables[count:], case.weights).total()
        ends = np.full(scope.size, np.inf)
        grid = scan_grid(scope, rest, x, -ends, ends, u)
        grid = np.hstack([np.round(grid, 1), grid]) if count == len(case.variables) else grid
        grid = np.rint(grid) if x.data.discrete else grid
        scope = crossings.at_floats(scope, x, np.arange(scope.size), grid)
    ball = scope.value(density)
    value, error = map(scope.flat, ball.floats())
    negative = np.isreal(value) & (value.real < -4 * error) & np.isfinite(value)
    if not negative.any():
        return None
    at = places(scope, case.variables)
    simple = (at == np.round(at, 1)).all(axis=1)
    place = np.lexsort((value.real, ~simple, ~negative))[0]
    found = Estimate(float(value[place].real), float(error[place]), "evaluation")
    return Defect("negative", found, dict(zip(piece.free, at[place].tolist(), strict=True)))
