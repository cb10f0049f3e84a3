"""A formula at a point, to as many digits as are asked for."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import mpmath
from mpmath import mp, mpc, mpf
from mpmath.libmp import NoConvergence, from_rational
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from symprob.numeric.functions import FUNCTIONS
from symprob.numeric.terms import CONDITIONS, Term, symbol
from symprob.numeric.translation import translate
from symprob.results.derivation import Point
from symprob.results.errors import NoMethodError

Number = Any  # a Fraction while it is exact, else an mpf or mpc
Values = Mapping[Term, Number | Term]

_GUARD = 48  # bits
_VANISHING = 600  # bits that a difference must lose, at the least, to count as zero
_MOST_BITS = 12_000
_LARGEST_EXACT = 40_000  # bits
_LARGEST_ARGUMENT = 2400  # bits before the point
_MOST_TERMS = 20_000
_TAME = frozenset({"exp", "log", "sin", "cos", "sinh", "cosh", "gamma", "re", "im"})
_ZERO_AT_ONE = frozenset({"log", "cos", "acos", "acosh", "loggamma"})
_NOUGHT, _UNIT = Fraction(0), Fraction(1)


def value_at(expr: Expr, point: Point, digits: int = 30) -> mpf | mpc:
    """The value of a formula: infinite for oo, and nan where it is undefined.

    Raises NoMethodError for what is not a formula, or if the digits cannot be had.

    >>> from sympy.abc import z
    >>> from symprob.algebra.functions import Phi
    >>> mpmath.nstr(value_at(1 - Phi(z), {z: Fraction(30)}), 8)
    '4.9067139e-198'
    """
    return precise_value(translate(expr), as_values(point), digits)


def holds_at(condition: Boolean, point: Point) -> bool:
    """Whether a condition holds. An inequality between undefined or complex values does not."""
    return is_true(translate(condition), as_values(point))


def as_values(point: Mapping[Basic, Fraction]) -> dict[Term, Number]:
    return {symbol(name): Fraction(value) for name, value in point.items()}


def is_true(condition: Term, values: Values) -> bool:
    return bool(_settled(condition, values, 30) == 1)


def precise_value(t: Term, values: Values, digits: int, expected_loss: int = 0) -> mpf | mpc:
    """`expected_loss` is how many bits will probably cancel: it saves a first attempt."""
    bits = int(digits * 3.33) + 4
    value = _settled(t, values, bits, expected_loss)
    with mp.workprec(bits + _GUARD):
        value = _inexact(value)
        if isinstance(value, mpc) and abs(value.imag) <= mpmath.ldexp(abs(value.real), -bits):
            return value.real
    return mpmath.nan if mpmath.isnan(value) else value


def _settled(t: Term, values: Values, bits: int, expected_loss: int = 0) -> Number:
    """Raise the precision until cancellation has left enough bits, and two results agree."""
    precision, previous, vanishing = bits + _GUARD + expected_loss, None, math.inf
    while True:
        with mp.workprec(precision):
            walk = _Walk(values, flush=precision >= vanishing)
            value = walk.value(t)
            if walk.lost + bits + 8 < precision:
                if walk.tame or (previous is not None and _agree(value, previous, bits)):
                    return value
                previous, needed = value, precision + (_GUARD if previous is None else precision)
            else:
                needed = max(2 * precision, min(walk.lost + bits + _GUARD, 4 * precision))
        if not walk.flush and precision >= _VANISHING + bits:
            # The rounding left by sin(pi) is no real term, and must not count as a deep one.
            walk = _Walk(values, flush=True)
            with mp.workprec(precision):
                walk.value(t)
        vanishing = _VANISHING + bits + 3 * walk.reach
        if precision >= _MOST_BITS + 2 * bits:
            raise NoMethodError("the formula loses too many digits at this point")
        precision = min(needed, _MOST_BITS + 2 * bits)


def _agree(a: Number, b: Number, bits: int) -> bool:
    a, b = _inexact(a), _inexact(b)
    if not (mpmath.isfinite(a) and mpmath.isfinite(b)):
        return bool(a == b or (mpmath.isnan(a) and mpmath.isnan(b)))
    return bool(abs(a - b) <= mpmath.ldexp(abs(a), -bits))


def _inexact(value: Number) -> Number:
    if type(value) is Fraction:
        return mp.make_mpf(from_rational(value.numerator, value.denominator, mp.prec, "n"))
    return value


def _size(value: Number) -> int:
    """About log2 of the magnitude; 0 for what has none."""
    if type(value) is Fraction:
        return value.numerator.bit_length() - value.denominator.bit_length() if value else 0
    size = mpmath.mag(value)
    return 0 if isinstance(size, mpf) else int(size)


def _is_real(value: Number) -> bool:
    return type(value) is Fraction or (isinstance(value, mpf) and not mpmath.isnan(value))


class _Walk:
    """One evaluation at the working precision, which keeps count of the bits that cancel.

    With `flush`, a difference that cancels altogether is taken to be zero.
    """

    def __init__(self, values: Values, flush: bool) -> None:
        self.values, self.flush = values, flush
        self.known: dict[Term, Number] = {}
        self.lost = 0
        self.reach = 0  # how many bits down a true difference might hide
        self.tame = True  # `lost` accounts for all ill conditioning

    def value(self, t: Term) -> Number:
        if t.op == "number":
            return t.data
        if t not in self.known:
            rule = getattr(self, f"_{t.op}", None)
            value = rule(t) if rule else self._function(t)
            self.known[t] = value.real if type(value) is mpc and not value.imag else value
        return self.known[t]

    def _symbol(self, t: Term) -> Number:
        if t not in self.values:
            raise NoMethodError(f"{t.data} has no value")
        value = self.values[t]
        return self.value(value) if isinstance(value, Term) else value

    def _constant(self, t: Term) -> Number:
        return +getattr(mp, t.data)

    def _after_cancelling(self, value: Number, size: int) -> Number:
        """Account for a value that came from numbers of this size."""
        if not mpmath.isfinite(value):
            return value
        lost = size - _size(value) if value else mp.prec
        if self.flush and lost > mp.prec - self.lost - _GUARD:
            return _NOUGHT
        self.lost += max(0, lost - 2)
        return value

    def _total(self, parts: list[Number]) -> Number:
        exact = sum((part for part in parts if type(part) is Fraction), _NOUGHT)
        inexact = [part for part in parts if type(part) is not Fraction]
        if not inexact:
            return exact
        sizes = [_size(part) for part in (*inexact, exact) if part] or [0]
        self.reach = max(self.reach, max(sizes) - min(sizes))
        return self._after_cancelling(mpmath.fsum([*inexact, _inexact(exact)]), max(sizes))

    def _add(self, t: Term) -> Number:
        return self._total([self.value(arg) for arg in t.args])

    def _times(self, parts: list[Number]) -> Number:
        exact = math.prod((part for part in parts if type(part) is Fraction), start=_UNIT)
        inexact = [part for part in parts if type(part) is not Fraction]
        if not inexact or (not exact and all(map(mpmath.isfinite, inexact))):
            return exact
        return math.prod(inexact, start=_inexact(exact))

    def _mul(self, t: Term) -> Number:
        if any(arg.op in CONDITIONS and not self.value(arg) for arg in t.args):
            return _NOUGHT
        return self._times([self.value(arg) for arg in t.args])

    def _pow(self, t: Term) -> Number:
        base, exponent = map(self.value, t.args)
        if not exponent:
            return _UNIT
        if not base:
            return _NOUGHT if mpmath.re(_inexact(exponent)) > 0 else mpmath.nan
        if type(exponent) is Fraction and exponent.denominator == 1:
            exponent = exponent.numerator
            if type(base) is Fraction:
                length = max(abs(base.numerator), base.denominator).bit_length() - 1
                if length * abs(exponent) < _LARGEST_EXACT:
                    return base**exponent
        base, exponent = _inexact(base), _inexact(exponent)
        if mpmath.isinf(exponent) and _is_real(base):
            shrinks = abs(base) != 1 and (abs(base) < 1) == (exponent > 0)
            return _NOUGHT if shrinks else mpmath.inf if base > 0 and base != 1 else mpmath.nan
        self._magnified(exponent)
        self.reach = max(self.reach, -_size(exponent))
        return mpmath.sqrt(base) if exponent == 0.5 else base**exponent

    def _magnified(self, argument: Number) -> None:
        if _size(argument) > _LARGEST_ARGUMENT:
            raise NoMethodError("a value in the formula is too large to compute")
        self.lost += max(0, _size(argument) - 2)

    def _function(self, t: Term) -> Number:
        if t.op not in FUNCTIONS:
            raise NoMethodError(f"{t.op} cannot be evaluated as a formula")
        given = [self.value(arg) for arg in t.args]
        exact = _exactly(t.op, given)
        if exact is not None:
            return exact
        function, args = FUNCTIONS[t.op], [_inexact(arg) for arg in given]
        if any(map(mpmath.isnan, args)):
            return mpmath.nan
        self.tame &= t.op in _TAME and not (t.op == "gamma" and args[0].real < 0)
        for arg in args if t.op != "log" else ():
            self._magnified(arg)
            self.reach = max(self.reach, abs(_size(arg)))
            if function.saturates and mpmath.isfinite(arg):
                self.reach = max(self.reach, int(min(abs(arg), 1e6) ** function.saturates))
        try:
            value = function.precise(*args)
        except (ZeroDivisionError, ValueError) as error:
            if isinstance(error, ValueError) and "pole" not in str(error):
                raise NoMethodError(f"{t.op} cannot be evaluated at this point") from error
            return mpmath.nan
        except (NoConvergence, NotImplementedError, TypeError, OverflowError) as error:
            raise NoMethodError(f"{t.op} cannot be evaluated at this point") from error
        if t.op in _ZERO_AT_ONE or t.op in ("sin", "re", "im"):
            return self._after_cancelling(
                value, 0 if t.op in _ZERO_AT_ONE else min(0, _size(args[0]))
            )
        return mp.convert(value)

    def _sign(self, t: Term) -> int | None:
        value = self.value(t)
        return (value > 0) - (value < 0) if _is_real(value) else None

    def _positive(self, t: Term) -> Number:
        return Fraction(self._sign(t.args[0]) == 1)

    def _inside(self, t: Term) -> Number:
        return self._positive(t) if self.value(t.args[0]) else mpmath.nan

    def _nonnegative(self, t: Term) -> Number:
        return Fraction(self._sign(t.args[0]) in (0, 1))

    def _zero(self, t: Term) -> Number:
        return Fraction(not self.value(t.args[0]))

    def _not(self, t: Term) -> Number:
        return self._zero(t)

    def _whole(self, t: Term) -> Number:
        x = self.value(t.args[0])
        return Fraction(not self._total([x, -self._floor_of(x)]))

    def _cases(self, t: Term) -> Number:
        return self.value(t.args[1 if self.value(t.args[0]) else 2])

    def _weight(self, t: Term) -> Number:
        return self.value(t.args[0])

    def _abs(self, t: Term) -> Number:
        return abs(self.value(t.args[0]))

    def _max(self, t: Term) -> Number:
        a, b = map(self.value, t.args)
        if not (_is_real(a) and _is_real(b)):
            return mpmath.nan
        return max(a, b) if type(a) is type(b) else max(a, b, key=_inexact)

    def _floor_of(self, x: Number) -> Number:
        if type(x) is Fraction:
            return Fraction(x // 1)
        if not (_is_real(x) and mpmath.isfinite(x)):
            return x if _is_real(x) else mpmath.nan
        self._magnified(x)
        nearest = Fraction(int(mpmath.nint(x)))
        return nearest - (self._total([x, -nearest]) < 0)

    def _floor(self, t: Term) -> Number:
        return self._floor_of(self.value(t.args[0]))

    def _mod(self, t: Term) -> Number:
        a, b = map(self.value, t.args)
        if not b:
            return mpmath.nan
        return self._total([a, self._times([-b, self._floor_of(self._times([a, 1 / b]))])])

    def _each(self, t: Term) -> list[Number]:
        """The terms of a finite sum or product."""
        body, lo, hi = t.args[:3]
        first, last = -self._floor_of(-self.value(lo)), self._floor_of(self.value(hi))
        if not (type(first) is type(last) is Fraction) or last - first > _MOST_TERMS:
            raise NoMethodError(f"a {t.op} of so many terms cannot be evaluated as a formula")
        values, known, lost, found = self.values, self.known, self.lost, []
        worst = lost
        for k in range(int(first), int(last) + 1):
            self.values, self.lost = {**values, t.data: Fraction(k)}, lost
            self.known = {part: v for part, v in self.known.items() if t.data not in part.free}
            value = self.value(body)
            long = type(value) is Fraction and value.denominator > 1 and last - first > 500
            found.append(_inexact(value) if long else value)
            worst = max(worst, self.lost)
        self.values, self.known, self.lost = values, known, worst
        return found

    def _sum(self, t: Term) -> Number:
        return self._total(self._each(t))

    def _product(self, t: Term) -> Number:
        return self._times(self._each(t))


def _exactly(name: str, args: list[Number]) -> Fraction | None:
    """The values that are plainly rational."""
    if not all(type(arg) is Fraction for arg in args):
        return None
    x, last = args[0], args[-1]
    counts = last.denominator == 1 and 0 <= last <= 500
    if name == "gamma" and counts and x:
        return Fraction(math.factorial(x.numerator - 1))
    if name in ("binomial", "FallingFactorial", "RisingFactorial") and counts:
        step, k = x.denominator * (1 if name == "RisingFactorial" else -1), last.numerator
        product = Fraction(math.prod(x.numerator + step * j for j in range(k)), x.denominator**k)
        return product / math.factorial(k) if name == "binomial" else product
    if name in ("exp", "cos", "cosh") and not x:
        return _UNIT
    if name in ("log", "acos", "acosh", "loggamma"):
        return _NOUGHT if x == 1 else None
    return {"re": x, "im": _NOUGHT, "sin": None if x else _NOUGHT}.get(name)
