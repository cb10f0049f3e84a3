"""Limits and derivatives, by extrapolation from nearby values."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from math import comb

import mpmath
import numpy as np

from symprob.numeric import balls, terms
from symprob.numeric.balls import EPS, UNDEFINED, UNKNOWN, Ball
from symprob.numeric.extrapolation import extrapolated
from symprob.numeric.formulas import precise_value
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term, add, number
from symprob.results.errors import NoMethodError

_HALVINGS = 11  # of a derivative's step
_DOUBLINGS = 15  # towards a limit, in floats
_DIGITS = (10, 20, 40, 80, 160, 320, 640)  # of closeness to a limit, at high precision
_ONE_ROW = np.zeros(1, int)


def limit(scope: Scope, t: Term) -> Ball:
    """The limit of `t.args[0]` at `t.args[1]`, from the sides where `t.args[2]` holds."""
    scope.used.add("extrapolation")
    target, error = scope.value(t.args[1]).floats()
    if np.iscomplexobj(target) or np.isnan(target) or not error < np.inf:
        return UNKNOWN
    if np.isinf(target):
        return _one_sided(scope, t, target, int(np.sign(target))) or UNKNOWN
    sides = np.array([1, -1])
    nearby = Ball(target + sides[None] * 1e-9 * max(1, abs(target)))
    inner = scope.within({t.data: nearby}, _ONE_ROW, 2)
    found = [_one_sided(scope, t, target, int(side)) for side in sides[inner.floats(t.args[2]) > 0]]
    real = [ball for ball in found if ball is not None]
    if len(real) < 2:
        return real[0] if real else UNKNOWN
    right, left = real
    if right.is_special() and left.is_special() and right.mid == left.mid:
        return right
    gap = balls.sub(right, left)
    return UNDEFINED if abs(gap.mid) > 100 * gap.radius else balls.blurred(right, gap)


def _one_sided(scope: Scope, t: Term, target: float, side: int) -> Ball | None:
    """None if a real function does not live on this side."""
    try:
        return _precisely(scope, t, np.isinf(target), side)
    except NoMethodError:
        return _in_floats(scope, t, target, side)


def _precisely(scope: Scope, t: Term, endless: bool, side: int) -> Ball | None:
    assert scope.exact is not None
    body, x, values = t.args[0], t.data, []
    parts = list(terms.subterms(body, x))
    for place, digits in enumerate(_DIGITS):
        far = 10**digits + place * (1 if x.data.discrete else Fraction(8, 7))  # off any period
        at = number(side * far) if endless else add(t.args[1], number(Fraction(side, far)))
        values.append(precise_value(body, {**scope.exact, x: at}, 25))
        if not mpmath.isfinite(values[-1]):
            return None if mpmath.isnan(values[-1]) else UNKNOWN
        steps = [b - a for a, b in pairwise(values)]
        sizes = [abs(step) for step in steps]
        if place > 2 and sizes[-1] <= 1e-20 * max(abs(values[-1]), min(1, abs(values[0]) ** 0.1)):
            value = complex(values[-1])
            mid = np.complex128(value) if abs(value.imag) > sizes[-1] else np.float64(value.real)
            return Ball(mid, float(sizes[-1]) + EPS * abs(mid))
        if any(isinstance(value, mpmath.mpc) for value in values):
            continue
        # Twice the digits and twice the step is logarithmic growth.
        grows = all(a and b / a > 1.99 for a, b in pairwise(steps))
        steady = not any(part.op in ("sin", "cos", "mod") for part in parts)
        if place > 2 and grows and steady and (sizes[-1] > 1e30 or digits == _DIGITS[-1]):
            return Ball(np.float64("inf") * (1 if steps[-1] > 0 else -1), extended=True)
    return None if any(isinstance(value, mpmath.mpc) for value in values) else UNKNOWN


def _in_floats(scope: Scope, t: Term, target: float, side: int) -> Ball:
    far = 2.0 ** np.arange(2, 2 + _DOUBLINGS)
    far = np.append(far, far[7] * 1.5 + 1)  # off the pattern, to catch a period
    at = side * far if np.isinf(target) else target + side / far
    inner = scope.within({t.data: Ball(at[None], whole=bool(np.isinf(target)))}, _ONE_ROW, len(at))
    values, errors = map(inner.flat, inner.value(t.args[0]).floats())
    stray, stray_error, values, errors = values[-1], errors[-1], values[:-1], errors[:-1]
    usable = np.isfinite(values) & np.isfinite(errors)
    if not usable[5:9].all():
        return UNKNOWN
    start = max(np.nonzero(~usable[:5])[0], default=-1) + 1
    stop = min(np.nonzero(~usable[9:])[0] + 9, default=len(values))
    steps = np.diff(values[start:stop])[-6:]
    sure = (abs(steps) > 1e4 * errors[start + 1 : stop][-6:]).all()
    if sure and not np.iscomplexobj(steps) and len(steps) == 6:
        ratios = steps[1:] / steps[:-1]
        settled = abs(np.diff(ratios))[-1] <= 0.6 * abs(np.diff(ratios))[-2] + 1e-6
        between = (stray - values[7]) * (values[8] - stray) > 0
        if (ratios > 0.9999).all() and settled and between:
            return Ball(np.sign(steps[-1]) * np.inf, extended=True)
    value, error = extrapolated(values[start:stop], errors[start:stop])
    consistent = abs(stray - value) <= 2 * (abs(values[7:9] - value).max() + error + stray_error)
    return Ball(value, np.float64(error)) if consistent else UNKNOWN


def derivative(scope: Scope, t: Term) -> Ball:
    """Central differences at halving steps, extrapolated in their square. Unknown at a kink."""
    scope.used.add("differentiation")
    body, at, order = t.args[0], scope.floats(t.args[1])[:, None, None], int(t.args[2].data)
    step = np.clip(abs(at), 0.25, 4.0) / (2 * order + 2)
    step = 2.0 ** np.floor(np.log2(step)) / 2.0 ** np.arange(_HALVINGS)[:, None]
    grid = at + step / 2 * np.arange(-order - 1, order + 2)
    flat = grid.reshape(scope.size, -1)
    inner = scope.within(
        {t.data: Ball(flat, EPS * abs(flat))}, np.arange(scope.size), flat.shape[1]
    )
    values, errors = (inner.flat(part).reshape(grid.shape) for part in inner.value(body).floats())

    def difference(n: int, columns: slice) -> tuple[Array, Array]:
        weights = np.array([comb(n, j) * (-1) ** (n - j) for j in range(n + 1)])
        unit = step[:, :, 0] ** order
        return values[:, :, columns] @ weights / unit, errors[:, :, columns] @ abs(weights) / unit

    best, error = _richardson(*difference(order, slice(1, None, 2)))
    bend, noise = difference(order + 1, slice(0, None, 2))
    smooth = abs(bend[:, -1]) <= 0.75 * abs(bend[:, -2]) + 2 * noise[:, -1]
    return scope.shaped(Ball(best, np.where(smooth, error, np.inf)))


def _richardson(column: Array, noise: Array) -> tuple[Array, Array]:
    rows = np.arange(len(column))
    best, least = column[:, -1], np.full(len(column), np.inf)
    for depth in range(1, 6):
        change = np.diff(column, axis=1)
        column, noise = (
            column[:, 1:] + change / (4**depth - 1),
            1.7 * np.fmax(noise[:, 1:], noise[:, :-1]),
        )
        error = abs(change[:, 1:]) + abs(np.diff(column, axis=1)) + noise[:, 1:]
        # An estimate must agree with the one from the finest steps.
        agrees = abs(column[:, 1:] - column[:, -1:]) <= error + error[:, -1:]
        error = np.where(agrees, error, np.inf)
        place = error.argmin(axis=1)
        better = error[rows, place] < least
        best = np.where(better, column[rows, place + 1], best)
        least = np.where(better, error[rows, place], least)
    return best, least
