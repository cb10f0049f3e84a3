"""Special functions of balls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
from mpmath.libmp import NoConvergence

from symprob.numeric import balls
from symprob.numeric.balls import EPS, ONE, UNDEFINED, UNKNOWN, ZERO, Ball, add, mul, patched, sub
from symprob.numeric.functions import FUNCTIONS, Function, erfc, log_gamma
from symprob.results.errors import NoMethodError

_HALF = Ball(np.float64(0.5))
_MOST_ELEMENTS = 20_000  # for a function that only mpmath has
_LARGEST_PRECISE = 1e6


def apply(name: str, args: list[Ball]) -> Ball:
    if name not in _RULES and name not in FUNCTIONS:
        raise NoMethodError(f"{name} cannot be evaluated on arrays")
    if name not in _OF_COMPLEX and any(arg.is_complex for arg in args):
        return _tabled(Function(FUNCTIONS[name].precise), args)
    return _RULES[name](*args) if name in _RULES else _tabled(FUNCTIONS[name], args)


def _tabled(function: Function, args: list[Ball]) -> Ball:
    """The effect of each argument's error is found by moving that argument."""
    form = function.array or _elementwise(function.precise)
    pairs = [arg.floats() for arg in args]
    values = [value for value, _ in pairs]
    mid = np.asarray(form(*values))[()]
    radius = function.accuracy * (1 + abs(mid) if function.logged else abs(mid))
    for place, (value, error) in enumerate(pairs):
        if error.any():
            step = np.where(error > 0, error + 2 * EPS * abs(value), 0.0)
            step = np.where(np.isinf(value) & (function.saturates > 0), 0.0, step)
            below, above = (
                abs(form(*values[:place], value + shift, *values[place + 1 :]) - mid)
                for shift in (-step, step)
            )
            radius = radius + np.fmax(below, above)
    if function.logged:
        return Ball(np.float64(1), np.float64(0), mid, radius)
    exact = (mid == 0) & (values[-1] == 0) & (pairs[-1][1] == 0)
    return balls.of_floats(mid, radius + 1e-300 * ~exact)


def _elementwise(precise: Callable[..., Any]) -> Callable[..., Any]:
    def one(*args: float) -> complex:
        if not all(abs(arg) < _LARGEST_PRECISE for arg in args):
            return np.nan
        try:
            return complex(precise(*map(mpmath.mpmathify, args)))
        except (ArithmeticError, ValueError, TypeError, NoConvergence, NotImplementedError):
            return np.nan

    def form(*args: Any) -> Any:
        if np.broadcast(*args).size > _MOST_ELEMENTS:
            raise NoMethodError("a special function is needed at too many points")
        with mpmath.workprec(64):
            values = np.vectorize(one, [complex])(*args)
        if any(np.iscomplexobj(arg) for arg in args):
            return values
        return np.where(abs(values.imag) <= EPS * abs(values.real), values.real, np.nan)

    return form


def _gamma(a: Ball, inverse: bool = False) -> Ball:
    """Gamma, or its reciprocal, which is 0 at the poles."""
    x, error = a.floats()
    sign: Any = np.float64(1)
    pole, gap, usable = np.False_, x, (x > 0) & (x < 1e300)
    if not usable.all():
        nearest, whole = balls.nearest_whole(x, error)
        pole = whole & (nearest <= 0) & ~(a.mid > a.radius)
        usable = (abs(x) < 1e300) & ((x > 0) | (x != nearest))
        sign = np.where(x > 0, 1.0, 1 - 2 * (np.floor(x) % 2))[()]
        gap, x = np.where(x > 0, x, abs(x - nearest)), np.where(usable, x, 1.0)[()]
    level = log_gamma(x)
    slope = np.log(abs(x) + 2) + 2 / np.maximum(gap - error, 0.0)  # bounds digamma
    drift = np.where(usable, error * slope + 4 * EPS * (4 + abs(level)), np.nan)[()]
    result = Ball(sign, np.float64(0), -level if inverse else level, drift)
    return patched(pole, ZERO if inverse else UNDEFINED, result)


def _beta(a: Ball, b: Ball) -> Ball:
    return mul(mul(_gamma(a), _gamma(b)), _gamma(add(a, b), inverse=True))


def _falling(n: Ball, k: Ball) -> Ball:
    """n (n - 1) ... (n - k + 1), which for a negative n is (-1)^k times a rising factorial."""
    result = mul(_gamma(add(n, ONE)), _gamma(add(sub(n, k), ONE), inverse=True))
    reflected = (n.mid < 0) & balls.nearest_whole(*k.floats())[1]
    if not reflected.any():
        return result
    rising = mul(_gamma(sub(k, n)), _gamma(balls.neg(n), inverse=True))
    return balls.select(reflected, mul(balls.power(balls.neg(ONE), k), rising), result)


def _binomial(n: Ball, k: Ball) -> Ball:
    inverse = _gamma(add(k, ONE), inverse=True)
    return patched(inverse.is_zero(), ZERO, mul(_falling(n, k), inverse))


def _expm1(a: Ball) -> Ball:
    """exp(a) - 1, which is a times a factor near 1 where a is small."""
    x, error = a.floats()
    ratio = np.where(abs(x) > 1e-20, np.expm1(x) / x, 1.0)[()]
    small = mul(a, Ball(ratio, 3 * (error + 2 * EPS)))
    return balls.select((abs(x) < 1) & (error < 0.1), small, sub(balls.exp(a), ONE))


def _wave(a: Ball, rule: np.ufunc) -> Ball:
    x, error = a.floats()
    lost = (error > 1) | np.isinf(x)
    result = Ball(np.where(lost, 0.0, rule(x))[()], np.where(lost, 1.0, error + EPS)[()])
    return patched(~np.isfinite(a.mid + a.radius), UNKNOWN, result)


def _sin(a: Ball) -> Ball:
    x, error = a.floats()
    ratio = np.where(abs(x) > 1e-20, np.sin(x) / x, 1.0)[()]
    small = mul(a, Ball(ratio, error + 2 * EPS))
    return balls.select((abs(x) < 1) & (error < 0.1), small, _wave(a, np.sin))


def _rise(a: Ball) -> Ball:
    """A smooth step that is 0 at 0 and 1 at 2, to within rounding."""
    mid = erfc(np.clip(6 * (1 - a.floats()[0]), -7, 26)) / 2
    return Ball(mid, 8 * EPS * mid)


_OF_COMPLEX = frozenset({"exp", "log", "abs", "re", "im", "conjugate", "sinh", "cosh", "expm1"})
_RULES: dict[str, Callable[..., Ball]] = {
    "exp": balls.exp,
    "log": balls.log,
    "abs": balls.absolute,
    "expm1": _expm1,
    "sin": _sin,
    "cos": lambda a: _wave(a, np.cos),
    "sinh": lambda a: mul(sub(_expm1(a), _expm1(balls.neg(a))), _HALF),
    "cosh": lambda a: mul(add(balls.exp(a), balls.exp(balls.neg(a))), _HALF),
    "re": lambda a: a.with_mid(a.mid.real),
    "im": lambda a: a.with_mid(a.mid.imag),
    "conjugate": lambda a: a.with_mid(a.mid.conjugate()),
    "gamma": _gamma,
    "beta": _beta,
    "binomial": _binomial,
    "FallingFactorial": _falling,
    "RisingFactorial": lambda a, k: _falling(sub(add(a, k), ONE), k),
    "rise": _rise,
}
