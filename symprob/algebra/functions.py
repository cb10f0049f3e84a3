"""The functions that statistics texts use and SymPy lacks, and derivatives on the real line."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import mpmath
from sympy import (
    Abs,
    Add,
    Derivative,
    Expr,
    Float,
    Function,
    Heaviside,
    Max,
    Min,
    Mul,
    Piecewise,
    S,
    Symbol,
    ceiling,
    erfc,
    erfinv,
    exp,
    floor,
    hyper,
    log,
    meijerg,
    pi,
    sign,
    sqrt,
)
from sympy.core.function import ArgumentIndexError
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import gt, lt
from symprob.results.errors import NoMethodError


class Phi(Function):
    """The standard normal distribution function."""

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        if z.func is PhiInverse:
            return z.args[0]
        return {S.Zero: S.Half, S.Infinity: S.One, S.NegativeInfinity: S.Zero, S.NaN: z}.get(z)

    def fdiff(self, argindex: int = 1) -> Expr:
        return standard_normal_density(self.args[0])

    def _eval_rewrite_as_erfc(self, z: Expr, **hints: Any) -> Expr:
        return erfc(-z / sqrt(2)) / 2

    def _eval_evalf(self, prec: int) -> Expr | None:
        z = self.args[0]
        return (erfc(-z / sqrt(2)) / 2)._eval_evalf(prec) if z.is_number else None

    @staticmethod
    def _imp_(z: Any) -> Any:
        """What `sympy.lambdify` calls."""
        from scipy.special import ndtr

        return ndtr(z)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        power = f"^{{{exp}}}" if exp else ""
        return rf"\Phi\left({printer._print(self.args[0])}\right){power}"


class PhiInverse(Function):
    """The standard normal quantile function."""

    @classmethod
    def eval(cls, p: Expr) -> Expr | None:
        if p.func is Phi:
            return p.args[0]
        return {S.Half: S.Zero, S.One: S.Infinity, S.Zero: S.NegativeInfinity, S.NaN: p}.get(p)

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / standard_normal_density(self)

    def _eval_rewrite_as_erfinv(self, p: Expr, **hints: Any) -> Expr:
        return sqrt(2) * erfinv(2 * p - 1)

    def _eval_evalf(self, prec: int) -> Expr | None:
        p = self.args[0]
        if not (p.is_number and p.is_positive and (1 - p).is_positive):
            return None
        # 2p - 1 keeps the digits of a tiny p only at a precision that much greater.
        working = prec + 20 - mpmath.mag(min(p, 1 - p)._to_mpmath(20))
        with mpmath.workprec(working):
            z = mpmath.sqrt(2) * mpmath.erfinv(2 * p._to_mpmath(working) - 1)
        return Float(z, precision=prec)

    @staticmethod
    def _imp_(p: Any) -> Any:
        """What `sympy.lambdify` calls."""
        from scipy.special import ndtri

        return ndtri(p)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        power = f"^{{{exp}}}" if exp else ""
        return rf"\Phi^{{-1}}\left({printer._print(self.args[0])}\right){power}"


class Indicator(Expr):
    """1 where a condition holds, else 0. A product with a zero indicator is zero."""

    is_commutative = True
    is_number = False

    def __new__(cls, condition: Boolean) -> Expr:
        if condition is S.true or condition is True:
            return S.One
        if condition is S.false or condition is False:
            return S.Zero
        return Expr.__new__(cls, condition)

    def _eval_derivative(self, x: Symbol) -> Expr:
        return S.Zero

    def _eval_rewrite_as_Piecewise(self, condition: Boolean, **hints: Any) -> Expr:
        return Piecewise((1, condition), (0, True))


def standard_normal_density(z: Expr) -> Expr:
    return exp(-(z**2) / 2) / sqrt(2 * pi)


def derivative(f: Expr, x: Symbol) -> Expr:
    """df/dx for real symbols, away from jumps and kinks. Much faster than SymPy's `diff`."""
    if f == x:
        return S.One
    if not f.has(x) or isinstance(f, Indicator | sign | floor | ceiling | Heaviside):
        return S.Zero
    args = f.args
    if isinstance(f, Piecewise):
        return Piecewise(*((derivative(value, x), condition) for value, condition in args))
    if not (f.is_Add or f.is_Mul or f.is_Pow or isinstance(f, Function | Min | Max)):
        return Derivative(f, x, evaluate=True)
    if isinstance(f, hyper) and not any(parameters.has(x) for parameters in args[:2]):
        return f.fdiff(3) * derivative(f.argument, x)
    if isinstance(f, hyper | meijerg):
        raise NoMethodError("no closed form is known for a derivative by a series' parameter")
    slopes = [(i, derivative(arg, x)) for i, arg in enumerate(args) if arg.has(x)]
    return Add(*(_partial(f, i) * slope for i, slope in slopes if slope != 0))


def _partial(f: Expr, place: int) -> Expr:
    """The derivative of f in one of its arguments."""
    u, others = f.args[place], f.args[:place] + f.args[place + 1 :]
    if f.is_Add or f.is_Mul:
        return S.One if f.is_Add else Mul(*others)
    if f.is_Pow:
        return f * log(f.base) if place else f.exp * f.base ** (f.exp - 1)
    if isinstance(f, Abs):
        return sign(u, evaluate=False)
    if isinstance(f, Min | Max):
        beats = lt if isinstance(f, Min) else gt
        return Mul(*(Indicator(beats(u, other)) for other in others))
    with suppress(ArgumentIndexError):
        if not (slope := f.fdiff(place + 1)).has(Derivative, meijerg):
            return slope
    raise NoMethodError(f"no closed form is known for the derivative of {f.func.__name__}")
