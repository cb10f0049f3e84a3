"""A derived formula at numbers or arrays, inside the region where it holds."""

from __future__ import annotations

import random
from collections.abc import Mapping
from fractions import Fraction
from numbers import Number
from typing import Any

import mpmath
from sympy import Expr, Piecewise, S, Symbol

from symprob.algebra.functions import Indicator
from symprob.jobs.requests import exact
from symprob.numeric.formulas import holds_at, value_at
from symprob.render.plain import plain
from symprob.results.derivation import Derivation, Point
from symprob.results.errors import InputError, NoMethodError

_STEP = Fraction(1, 10**40)  # how near a limit is approached
_LIMIT_DIGITS = 250  # enough for a zero of sixth order to cancel at that distance
_PROBES = 8


def evaluate(derivation: Derivation, values: Mapping[str, Any]) -> Any:
    if derivation.value is None:
        cause = derivation.reason or derivation.outcome
        raise NoMethodError(f"there is no formula to evaluate: {cause}")
    needed = set().union(*(e.free_symbols for e in (derivation.value, *derivation.conditions)))
    if missing := sorted(symbol.name for symbol in needed if symbol.name not in values):
        raise InputError(f"no value is given for {', '.join(missing)}")
    relevant = needed.union(derivation.integers, *(c.free_symbols for c in derivation.assumptions))
    given = {s: values[s.name] for s in sorted(relevant, key=str) if s.name in values}
    if all(isinstance(value, Number | Expr | str) for value in given.values()):
        return _at_point(derivation, given)
    return _on_arrays(derivation, given)


def _at_point(derivation: Derivation, given: Mapping[Symbol, Any]) -> float | complex:
    point = {symbol: _exact(symbol, value) for symbol, value in given.items()}
    if fault := _fault(derivation, point):
        raise InputError(fault)
    number = value_at(derivation.value, point)
    if mpmath.isnan(number):
        number = _limit(derivation, point)
    return complex(number) if number.imag else float(number.real)


def _exact(symbol: Symbol, value: Any) -> Fraction:
    if isinstance(value, Expr) and value.is_number and not (value.is_Rational or value.is_Float):
        value = value.evalf(40)
    return exact(symbol, value)


def _fault(derivation: Derivation, point: Point) -> str:
    """Why the formula does not apply at this point; empty if it does."""
    for symbol in derivation.integers & point.keys():
        if point[symbol].denominator != 1:
            return f"{symbol} must be a whole number, not {point[symbol]}"
    for words, conditions in (
        ("the model needs", derivation.assumptions),
        ("the formula holds only for", derivation.conditions),
    ):
        for condition in conditions:
            symbols = sorted(condition.free_symbols, key=str)
            if point.keys() >= set(symbols) and not holds_at(condition, point):
                here = ", ".join(f"{symbol} = {point[symbol]}" for symbol in symbols)
                return f"{words} {plain(condition)}, and here {here}"
    return ""


def _limit(derivation: Derivation, point: Point) -> Any:
    """The value that the formula nears from every side tried, or nan."""
    formula = _branch(derivation.value, point)
    moving = sorted(formula.free_symbols - derivation.integers, key=str)
    if formula.has(S.NaN) or not moving:
        return mpmath.nan
    rng, numbers = random.Random(0), []
    for _ in range(_PROBES):
        steps = {s: _STEP * rng.choice((-1, 1)) * rng.randint(1, 99) for s in moving}
        for side in (1, -1):
            near = point | {s: point[s] + side * step for s, step in steps.items()}
            numbers.append((not _fault(derivation, near), value_at(formula, near, _LIMIT_DIGITS)))
    # Where several constraints meet, no probe may be inside; the formula may still be continuous.
    inside = [number for allowed, number in numbers if allowed]
    first, *others = inside if len(inside) > 1 else [number for _, number in numbers]
    if all(abs(other - first) <= 1e-18 * abs(first) for other in others):
        return mpmath.chop(first, 1e-25 * abs(first))
    return mpmath.mpf(0) if all(abs(n) < 1e-30 for n in (first, *others)) else mpmath.nan


def _branch(formula: Expr, point: Point) -> Expr:
    """The formula with each choice of cases made as at this point."""

    def chosen(*cases: Any) -> Expr:
        return next((value for value, condition in cases if holds_at(condition, point)), S.NaN)

    return formula.replace(Piecewise, chosen)


def _on_arrays(derivation: Derivation, given: Mapping[Symbol, Any]) -> Any:
    import numpy as np

    from symprob.numeric.arrays import lambdified

    symbols = list(given)
    formula: Expr = derivation.value
    try:
        arrays = np.broadcast_arrays(*map(np.asarray, given.values()))
        floats = [array.astype(float) for array in arrays if array.dtype.kind in "iufO"]
    except (TypeError, ValueError) as error:
        raise InputError(f"the values are not arrays of numbers that broadcast: {error}") from None
    if len(floats) < len(arrays):
        raise InputError("the values must be real numbers")
    with np.errstate(all="ignore"):
        computed = lambdified(formula, symbols)(*floats)
        result = np.array(np.broadcast_to(computed, floats[0].shape))
        result = result.astype(complex if np.iscomplexobj(result) else float)
        # An entry that floats cannot settle goes the exact way, which also words any error.
        settled = np.isfinite(result) | (not formula.free_symbols)
        for symbol, array in zip(symbols, floats, strict=True):
            settled &= np.isfinite(array) & (symbol not in derivation.integers or array % 1 == 0)
        for condition in (*derivation.assumptions, *derivation.conditions):
            if condition.free_symbols <= given.keys():
                settled &= lambdified(Indicator(condition), symbols)(*floats) == 1
    for index in map(tuple, np.argwhere(~settled)):
        point = {symbol: array[index] for symbol, array in zip(symbols, arrays, strict=True)}
        number = _at_point(derivation, point)
        result = result.astype(np.result_type(result, number), copy=False)
        result[index] = number
    return result
