"""Arrays of numbers of any magnitude, each with a bound on its error, and their arithmetic.

NumPy's floating-point warnings must be off while these are in use.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

EPS = 2.0**-52
PLAIN_RANGE = 40.0  # a number whose logarithm is within this needs no scale
_NOUGHT, _UNIT = np.float64(0), np.float64(1)
VANISHING = -1e300  # stands for any scale too far down for a float
_NO_SCALE = -1e308  # of an exact zero, in a sum


class Ball:
    """The numbers (mid ± radius) * exp(scale ± drift). A scale of None is exactly 0.

    A mid that is inf or nan is surely infinite or undefined if its radius is 0; then the ball is
    marked `extended`. Any other value with a part that is not finite is unknown.
    """

    __slots__ = ("drift", "extended", "mid", "radius", "scale", "whole")

    def __init__(
        self,
        mid: Any,
        radius: Any = _NOUGHT,
        scale: Any = None,
        drift: Any = _NOUGHT,
        whole: bool = False,
        extended: bool = False,
    ) -> None:
        self.mid, self.radius, self.scale, self.drift = mid, radius, scale, drift
        self.whole = whole  # the true values are integers
        self.extended = extended

    def __repr__(self) -> str:
        return f"Ball({self.mid}, {self.radius}, {self.scale}, {self.drift})"

    @property
    def is_complex(self) -> bool:
        return self.mid.dtype.kind == "c"

    def rearranged(self, move: Callable[[Any], Any]) -> Ball:
        """Apply a change of layout to each part that is an array."""
        parts = (self.mid, self.radius, self.scale, self.drift)
        mid, radius, scale, drift = (p if p is None or not p.ndim else move(p) for p in parts)
        return Ball(mid, radius, scale, drift, self.whole, self.extended)

    def with_mid(self, mid: Any) -> Ball:
        return Ball(mid, self.radius, self.scale, self.drift, self.whole, self.extended)

    def floats(self) -> tuple[Any, Any]:
        """The values and their errors as plain floats, which may overflow."""
        if self.scale is None:
            return self.mid, self.radius
        size = abs(self.mid) + self.radius
        scale = self.scale if size.all() else np.where(size == 0, 0.0, self.scale)[()]
        factor, growth = np.exp(scale), -np.expm1(-self.drift) * np.exp(scale + self.drift)
        error = size * (growth + (scale != 0) * 2 * EPS * factor) + self.radius * factor
        error = error + (scale < -700) * (size + 1) * 5e-324  # what underflow loses
        if self.extended:
            error = np.where(self.is_special(), 0.0, error)
        return self.mid * factor, error

    def is_special(self) -> Any:
        return ~np.isfinite(self.mid) & (self.radius == 0)

    def is_zero(self) -> Any:
        return (self.mid == 0) & (self.radius == 0)

    def sign(self) -> Any:
        """1 or -1 where that is sure, else 0."""
        return np.where(abs(self.mid) > self.radius, np.sign(self.mid), 0.0)

    def level(self) -> Any:
        """The logarithm of the magnitude."""
        level = np.log(abs(self.mid))
        return level if self.scale is None else level + self.scale

    def ceiling(self) -> Any:
        """The logarithm of a bound on the magnitude."""
        level = np.log(abs(self.mid) + self.radius)
        return level if self.scale is None else level + self.scale + self.drift


ZERO, ONE = Ball(_NOUGHT, whole=True), Ball(_UNIT, whole=True)
UNKNOWN = Ball(_NOUGHT, np.float64("inf"))
UNDEFINED = Ball(np.float64("nan"), extended=True)


def of_fraction(value: Fraction) -> Ball:
    top, bottom = value.as_integer_ratio()
    if abs(top.bit_length() - bottom.bit_length()) > 100:
        logs = math.log(abs(top)), math.log(bottom)
        scale, drift = np.float64(logs[0] - logs[1]), np.float64(2 * EPS * sum(logs))
        return Ball(_UNIT if top > 0 else -_UNIT, _NOUGHT, scale, drift, bottom == 1)
    mid = np.float64(top / bottom)
    exact = abs(top) < 2**53 and bottom.bit_count() == 1
    return Ball(mid, _NOUGHT if exact else EPS / 2 * abs(mid), whole=bottom == 1)


def of_floats(values: Any, radius: Any = _NOUGHT, whole: bool = False) -> Ball:
    """Floats, with a scale for those whose powers might overflow."""
    level = np.log(abs(values))
    extreme = (abs(level) > PLAIN_RANGE) & np.isfinite(level)
    extended = not np.isfinite(values).all()
    if not extreme.any():
        return Ball(values, radius, whole=whole, extended=extended)
    scale = np.where(extreme, level, 0.0)
    size = np.where(extreme, abs(values), 1.0)
    return Ball(values / size, radius / size, scale, EPS * abs(scale), whole, extended)


def of_logs(level: Any, sign: Any) -> Ball:
    """sign * exp(level)."""
    scale = np.where(abs(level) > PLAIN_RANGE, level, 0.0)
    size = np.exp(level - scale)
    return Ball(sign * size, 2 * EPS * size, scale, EPS * abs(scale))


def select(mask: Any, a: Ball, b: Ball) -> Ball:
    if not mask.ndim:
        return a if mask else b
    mid, radius = np.where(mask, a.mid, b.mid), np.where(mask, a.radius, b.radius)
    flags = a.whole and b.whole, a.extended or b.extended
    if a.scale is None and b.scale is None:
        return Ball(mid, radius, None, _NOUGHT, *flags)
    scale = np.where(mask, *(0.0 if x.scale is None else x.scale for x in (a, b)))
    return Ball(mid, radius, scale, np.where(mask, a.drift, b.drift), *flags)


def patched(mask: Any, a: Ball, b: Ball) -> Ball:
    """`select`, for a mask that is seldom set."""
    return select(mask, a, b) if mask.any() else b


def extend(result: Ball, rule: Callable[..., Any], *operands: Ball, signed: bool = True) -> Ball:
    """Mend a result where an operand is surely infinite or undefined.

    With `signed`, the other operands' signs must be sure.
    """
    special, sure, values = np.False_, np.True_, []
    for x in operands:
        special = special | x.is_special()
        known = (x.radius < (abs(x.mid) if signed else np.inf)) | (x.radius == 0)
        sure = sure & known & np.isfinite(x.drift)
        values.append(x.mid if x.scale is None else x.mid * np.exp(np.clip(x.scale, -300, 300)))
    if not special.any():
        return result
    value = np.asarray(rule(*values))[()]
    radius = np.where(np.isfinite(value), EPS * abs(value), 0.0)
    return select(special, Ball(value, np.where(sure, radius, np.inf)[()], extended=True), result)


def _finished(result: Ball, a: Ball, b: Ball) -> Ball:
    if a.whole and b.whole:  # small integers are exact
        result.whole = True
        plain = True if result.scale is None else result.scale == 0
        result.radius = result.radius * ~((result.radius < 0.25) & plain)
    return result


def neg(a: Ball) -> Ball:
    return a.with_mid(-a.mid)


def _leading_scale(a: Ball, size: Any) -> Any:
    scale = _NOUGHT if a.scale is None else a.scale
    return scale if size.all() else np.where(size == 0, _NO_SCALE, scale)[()]


def add(a: Ball, b: Ball) -> Ball:
    if a.scale is None and b.scale is None:
        mid = a.mid + b.mid
        result = Ball(mid, a.radius + b.radius + EPS * abs(mid))
    else:
        size_a, size_b = abs(a.mid) + a.radius, abs(b.mid) + b.radius
        scale_a, scale_b = _leading_scale(a, size_a), _leading_scale(b, size_b)
        scale = np.maximum(scale_a, scale_b)
        mid, radius = _NOUGHT, _NOUGHT
        for x, size, below in ((a, size_a, scale_a - scale), (b, size_b, scale_b - scale)):
            factor = np.exp(below)
            most = factor if x.scale is None else np.exp(below + x.drift)
            mid = mid + x.mid * factor
            radius = radius + x.radius * factor + size * (most - factor * (1 - 2 * EPS))
        result = Ball(mid, radius, scale * (scale != _NO_SCALE))
    if a.extended or b.extended:
        return extend(result, np.add, a, b, signed=False)
    return _finished(result, a, b)


def sub(a: Ball, b: Ball) -> Ball:
    return add(a, neg(b))


def mul(a: Ball, b: Ball) -> Ball:
    mid, size = a.mid * b.mid, abs(b.mid)
    radius = abs(a.mid) * (b.radius + EPS * size) + a.radius * (size + b.radius)
    if a.scale is None or b.scale is None:
        scaled = a if b.scale is None else b
        result = Ball(mid, radius, scaled.scale, scaled.drift)
    else:
        scale = a.scale + b.scale
        result = Ball(mid, radius, scale, a.drift + b.drift + EPS * abs(scale))
    if a.extended or b.extended:
        return extend(result, np.multiply, a, b)
    return _finished(result, a, b)


def reciprocal(a: Ball) -> Ball:
    """The reciprocal of an exact zero is taken to be +inf, as for a density."""
    size = abs(a.mid)
    room = np.maximum(size - a.radius, 0.0)
    radius = (a.radius / room + EPS) / size
    result = Ball(1 / a.mid, radius, None if a.scale is None else -a.scale, a.drift)
    if not room.all():
        result = patched(a.is_zero(), Ball(np.float64("inf"), extended=True), result)
    return extend(result, np.reciprocal, a) if a.extended else result


def exp(a: Ball) -> Ball:
    value, error = a.floats()
    if a.is_complex:
        result = Ball(np.exp(1j * value.imag), np.minimum(error + EPS, 2.0), value.real, error)
    else:
        result = Ball(_UNIT, _NOUGHT, value, error)
        if (lost := value < VANISHING).any():
            sure = lost & (a.radius < abs(a.mid) / 2) & (a.drift < 1)
            result = select(sure, Ball(_NOUGHT, _UNIT, np.float64(VANISHING)), result)
    return extend(result, np.exp, a) if a.extended else result


def log(a: Ball) -> Ball:
    """Unknown for a negative real number."""
    mid, size = np.log(a.mid), abs(a.mid)
    radius = a.radius / np.maximum(size - a.radius, 0.0) + EPS * abs(mid)
    if a.scale is not None:
        mid, radius = mid + a.scale, radius + a.drift + EPS * abs(a.scale)
    result = Ball(mid, radius)
    if not size.all():
        result = patched(a.is_zero(), Ball(np.float64("-inf"), extended=True), result)
    return extend(result, np.log, a) if a.extended else result


def absolute(a: Ball) -> Ball:
    return a.with_mid(abs(a.mid))


def nearest_whole(value: Any, error: Any) -> tuple[Any, Any]:
    """The nearest integers, and where the values equal them but for rounding."""
    nearest = np.rint(value)
    return nearest, (abs(value - nearest) <= error) & (error <= 1e-13 * (1 + abs(value)))


def power(a: Ball, b: Ball) -> Ball:
    """A negative real base needs a whole exponent. 0^0 is 1."""
    if a.is_complex:
        return exp(mul(b, log(a)))
    result = exp(mul(b, log(absolute(a))))
    if not (a.mid > a.radius).all():
        value, error = b.floats()
        value = value.real
        nearest, whole = nearest_whole(value, error)
        sign = np.where(a.mid >= 0, 1.0, 1 - 2 * (nearest % 2))
        result = result.with_mid(result.mid * sign)
        vague = Ball(_NOUGHT, _UNIT, result.scale, result.drift) if b.whole else UNKNOWN
        result = patched((a.mid < 0) & (~whole | (error > 0.1)), vague, result)
        near_zero = (abs(a.mid) <= a.radius) & (a.radius > 0) & (value > error)
        if near_zero.any():
            top = a.ceiling()
            small = Ball(_NOUGHT, _UNIT, value * top + error * abs(top))
            result = select(near_zero, small, result)
        result = patched(whole & (nearest == 0), ONE, result)
    return extend(result, np.power, a, b) if a.extended or b.extended else result


def floor(a: Ball) -> Ball:
    value, error = a.floats()
    nearest, whole = nearest_whole(value, error)
    radius = np.where(whole, 0.0, np.floor(value + error) - np.floor(value - error))
    result = Ball(np.where(whole, nearest, np.floor(value))[()], radius[()], whole=True)
    large = Ball(a.mid, a.radius + EPS * abs(a.mid), a.scale, a.drift, whole=True)
    return patched(abs(value) > 2.0**52, large, result)


def blurred(a: Ball, by: Ball) -> Ball:
    """a, give or take the magnitude of another."""
    return add(a, Ball(_NOUGHT, abs(by.mid) + by.radius, by.scale, by.drift))


def maximum(a: Ball, b: Ball) -> Ball:
    excess = sub(a, b)
    result = select((excess.mid > 0) | (b.mid == -np.inf), a, b)
    doubtful = ~(abs(excess.mid) > excess.radius) & (excess.radius != 0)
    if doubtful.any():
        result = select(doubtful, blurred(result, excess), result)
    return extend(result, np.maximum, a, b) if np.isnan(excess.mid).any() else result
