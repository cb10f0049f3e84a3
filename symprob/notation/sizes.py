"""The limits on input, and arithmetic that keeps to them before SymPy evaluates anything."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal

from sympy import (
    Add,
    Expr,
    Mul,
    Pow,
    Rational,
    S,
    Symbol,
    beta,
    binomial,
    exp,
    factorial,
    gamma,
    log,
)

from symprob.results.errors import InputError, Span

LONGEST_STATEMENT = 20_000  # characters
DEEPEST_NESTING = 100
MOST_DIGITS = 100_000
MOST_DIGITS_UNDER_A_ROOT = 1_000  # SymPy looks for the factors of such a number
MOST_NODES = 50_000  # of a statement, once its definitions are written out


def too_deep(span: Span) -> InputError:
    return InputError(f"this is nested too deeply: the limit is {DEEPEST_NESTING} levels", span)


def limit_digits(count: float) -> None:
    if not count <= MOST_DIGITS:
        raise InputError(f"this number is too large: the limit is {MOST_DIGITS:,} digits")


def digits(number: Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def magnitude(number: Expr) -> float:
    """The modulus of a constant: inf past the range of floats, and 0 if it is not finite."""
    value = abs(number if number.is_Rational else number.evalf(5))
    return float(value) if value.is_Rational or value.is_Float else 0.0


def is_constant(value: Expr) -> bool:
    """A number that is quick to evaluate: one with no calculus in it."""
    if value.is_Atom:
        return bool(value.is_number)
    plain = value.is_Add or value.is_Mul or value.is_Pow or value.is_Function
    return bool(plain and all(map(is_constant, value.args)))


def literal(text: str) -> Rational:
    mantissa, _, exponent = text.lower().partition("e")
    limit_digits(len(mantissa) + abs(float(exponent or 0)) - 1)
    return Rational(*Decimal(text).as_integer_ratio())


def add(terms: Sequence[Expr]) -> Expr:
    denominators = {c.q for c in (term.as_coeff_Mul()[0] for term in terms) if c.is_Rational}
    limit_digits(sum(map(math.log10, denominators)) / 2)
    return _within_limit(Add(*terms))


def multiply(factors: Sequence[Expr]) -> Expr:
    limit_digits(sum(map(_rational_digits, factors)) / 2)  # half of them may cancel
    return _within_limit(Mul(*factors))


def _within_limit(value: Expr) -> Expr:
    for term in Add.make_args(value):
        limit_digits(_rational_digits(term))
    return value


def _rational_digits(value: Expr) -> float:
    """The digits of the rational numbers that a power of this value would raise."""
    powers = (factor.args if factor.is_Pow else (factor, S.One) for factor in Mul.make_args(value))
    return sum(
        digits(base) * (magnitude(power) if power.is_Rational and power is not S.One else 1)
        for base, power in powers
        if base.is_Rational and power.is_Rational
    )


def power(base: Expr, exponent: Expr) -> Expr:
    if base is S.Exp1:
        return exponential(exponent)
    if base is S.Zero and exponent.is_Number and exponent.is_extended_negative:
        raise InputError("division by zero")
    _limit_power(base, exponent)
    return Pow(base, exponent)


def _limit_power(base: Expr, exponent: Expr) -> None:
    constant = exponent.as_coeff_Add()[0]
    if constant.is_Rational and (size := _rational_digits(base)):
        limit_digits(size * magnitude(constant))
        if constant.q > 1 and size > MOST_DIGITS_UNDER_A_ROOT:
            raise InputError(f"a root is taken of at most {MOST_DIGITS_UNDER_A_ROOT:,} digits")
        if base not in (2, 3, 5, 7, 10):  # SymPy raises repeated factors to the root's degree
            limit_digits(size * min(constant.q, 10**9))
    irrational = not (base.is_Rational and exponent.is_Rational)
    if irrational and exponent is not S.NegativeOne and is_constant(base) and is_constant(exponent):
        _limit_growth(exponent * log(abs(base.evalf(5)), evaluate=False))


def exponential(exponent: Expr) -> Expr:
    for term in Add.make_args(exponent):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, log):  # SymPy turns exp(c log b) into b^c
            _limit_power(rest.args[0], coefficient)
    if is_constant(exponent):
        _limit_growth(exponent)
    return exp(exponent)


def _limit_growth(logarithm: Expr) -> None:
    """A constant with this logarithm may be very small, but not very large."""
    size = magnitude(logarithm)
    if size > MOST_DIGITS and (size > 1e18 or not logarithm.evalf(5).is_negative):
        limit_digits(size / math.log(10))


def limit_factorial(argument: Expr, step: int = 1) -> None:
    if is_constant(argument):
        limit_digits(math.lgamma(min(magnitude(argument), 1e18) + 1) / math.log(10) / step)


def limit_binomial(n: Expr, k: Expr) -> None:
    if not is_constant(n) or not is_constant(k):
        return
    if n.is_Integer and k.is_Integer and n >= 0:
        if (fewer := min(k, n - k)) > 0:  # C(n, k) < (e n/k)^k, and < 2^n
            each = digits(n) - digits(fewer) + math.log10(math.e)
            limit_digits(min(magnitude(fewer) * each, magnitude(n) * math.log10(2)))
        return
    limit_factorial(k)
    if not k.is_Integer:
        limit_factorial(n)
    limit_digits(magnitude(k) * (digits(n) if n.is_Rational else MOST_DIGITS / 100))


def limit_substitution(formula: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """The formula at these values, with each step bounded before it is taken."""
    if formula.is_Atom:
        return values.get(formula, formula)
    args = [limit_substitution(arg, values) for arg in formula.args]
    if formula.is_Pow and args[1].is_number:
        return power(*args)
    if isinstance(formula, binomial):
        limit_binomial(*args)
    elif isinstance(formula, gamma | factorial | beta):
        limit_factorial(Add(*args))
    return formula.func(*args)


def limit_argument(name: str, argument: Expr, most: int) -> None:
    """For a function whose exact value, or its cost, grows quickly with this argument."""
    if is_constant(argument) and magnitude(argument) > most:
        raise InputError(f"this number is too large: {name} takes an argument up to {most:,} here")
