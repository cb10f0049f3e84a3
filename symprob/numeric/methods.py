"""How each term that is not a formula is evaluated."""

from __future__ import annotations

import numpy as np

from symprob.numeric import balls, calculus, chains, lattices, quadrature, search, summation
from symprob.numeric.balls import UNDEFINED, UNKNOWN, Ball, patched
from symprob.numeric.scopes import Method, Scope
from symprob.numeric.terms import Term
from symprob.results.errors import InputError, NoMethodError

_MASS_SLACK = 1e-9


def _given(scope: Scope, t: Term) -> Ball:
    """A total over the weight of its condition. `t.data` is the condition."""
    weight = scope.value(t.args[1])
    if scope.exact is not None and weight.is_zero():
        raise InputError(f"the condition {', '.join(map(str, t.data))} has probability 0")
    ratio = balls.mul(scope.value(t.args[0]), balls.reciprocal(weight))
    return patched(weight.is_zero(), UNKNOWN, ratio)


def _checked(scope: Scope, t: Term) -> Ball:
    """A value that stands only if a mass is 1."""
    mass, error = scope.value(t.args[1]).floats()
    sound = (abs(mass - 1) <= error + _MASS_SLACK) & (error < 0.01)
    return patched(~sound, UNKNOWN, scope.value(t.args[0]))


def _normaliser(scope: Scope, t: Term) -> Ball:
    mass = scope.value(t.args[0])
    return patched(mass.is_special() | mass.is_zero(), UNDEFINED, balls.reciprocal(mass))


def _absolutely(scope: Scope, t: Term) -> Ball:
    total = scope.value(t.args[0])
    unsettled = ~np.isfinite(total.mid + total.radius)
    if total.is_complex or not (total.is_special().any() or unsettled.all()):
        return total
    return balls.select(unsettled, balls.sub(*map(scope.value, t.args[1:])), total)


def _either(scope: Scope, t: Term) -> Ball:
    """A quick form, unless its parts are infinite or have cancelled; then the plain one."""
    quick = scope.value(t.args[0])
    value, error = quick.floats()
    usable = np.isfinite(value + error)
    if (usable & (error <= 1e-6 * np.maximum(abs(value), 1e-2))).all():
        return quick
    try:
        plain = scope.value(t.args[1])
    except NoMethodError:
        plain = UNKNOWN
    return balls.select(usable & ~(plain.floats()[1] < error), quick, plain)


METHODS: dict[str, Method] = {
    "integral": quadrature.integrate,
    "sum": summation.summate,
    "product": summation.multiply,
    "roots": search.over_roots,
    "quantile": search.one_by_one(search.quantile),
    "mode": search.one_by_one(search.mode),
    "limit": search.one_by_one(calculus.limit),
    "derivative": calculus.derivative,
    "convolution": lattices.convolution,
    "all different": lattices.all_different,
    "passage": chains.passage,
    "stationary": chains.stationary,
    "either": _either,
    "given": _given,
    "checked": _checked,
    "normaliser": _normaliser,
    "absolutely": _absolutely,
}
