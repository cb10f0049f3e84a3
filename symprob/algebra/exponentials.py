"""Circular and hyperbolic functions in terms of exponentials and logarithms."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Expr, I, exp, log, sqrt


def _sine(u: Expr) -> Expr:
    return (exp(I * u) - exp(-I * u)) / (2 * I)


def _cosine(u: Expr) -> Expr:
    return (exp(I * u) + exp(-I * u)) / 2


HYPERBOLIC: dict[type, Callable[..., Expr]] = {
    sympy.sinh: lambda u: (exp(u) - exp(-u)) / 2,
    sympy.cosh: lambda u: (exp(u) + exp(-u)) / 2,
    sympy.tanh: lambda u: (exp(2 * u) - 1) / (exp(2 * u) + 1),
    sympy.coth: lambda u: (exp(2 * u) + 1) / (exp(2 * u) - 1),
    sympy.sech: lambda u: 2 / (exp(u) + exp(-u)),
    sympy.csch: lambda u: 2 / (exp(u) - exp(-u)),
}
INVERSE_HYPERBOLIC: dict[type, Callable[..., Expr]] = {
    sympy.atanh: lambda u: (log(1 + u) - log(1 - u)) / 2,
    sympy.asinh: lambda u: log(u + sqrt(u**2 + 1)),
}
CIRCULAR: dict[type, Callable[..., Expr]] = {
    sympy.sin: _sine,
    sympy.cos: _cosine,
    sympy.tan: lambda u: _sine(u) / _cosine(u),
    sympy.cot: lambda u: _cosine(u) / _sine(u),
    sympy.sec: lambda u: 1 / _cosine(u),
    sympy.csc: lambda u: 1 / _sine(u),
}
