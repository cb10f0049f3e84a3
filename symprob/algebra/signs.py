"""What the form of an expression says about its sign and range.

A sign is a set of possibilities, held as a bit mask. Each function here takes `sign_of`, which
answers for the parts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

import sympy
from sympy import Abs, Add, Expr, Max, Min, Mul, Rational, S, exp, log, pi

from symprob.algebra.functions import Indicator, Phi, PhiInverse

NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7
DEFINITE = (NEGATIVE, ZERO, POSITIVE)

SignOf = Callable[[Expr], int]

_ALWAYS_POSITIVE = (exp, sympy.cosh, sympy.erfc, Phi)
_ODD_INCREASING = (sympy.sinh, sympy.tanh, sympy.atan, sympy.asinh, sympy.erf, sympy.sign)
_POSITIVE_ON_POSITIVES = (sympy.gamma, sympy.beta, sympy.lowergamma, sympy.besseli, sympy.harmonic)
_POSITIVE_IN_LAST = (sympy.uppergamma, sympy.besselk, sympy.expint)
# Each function's least and greatest values, and whether it stays strictly between them.
_RANGES = {
    Phi: (0, 1, True),
    Indicator: (0, 1, False),
    sympy.erf: (-1, 1, True),
    sympy.erfc: (0, 2, True),
    sympy.tanh: (-1, 1, True),
    sympy.sin: (-1, 1, False),
    sympy.cos: (-1, 1, False),
    sympy.sign: (-1, 1, False),
    sympy.atan: (-pi / 2, pi / 2, True),
    sympy.asin: (-pi / 2, pi / 2, False),
    sympy.acos: (0, pi, False),
    sympy.betainc_regularized: (0, 1, False),
}


def opposite(sign: int) -> int:
    return (sign & ZERO) | (sign & NEGATIVE) << 2 | (sign & POSITIVE) >> 2


def times(a: int, b: int) -> int:
    return (b if a & POSITIVE else 0) | (opposite(b) if a & NEGATIVE else 0) | (a & ZERO)


def plus(a: int, b: int) -> int:
    either = (a | b) & NONZERO
    return ANY if either == NONZERO else either | (a & b & ZERO)


def number_sign(number: Expr) -> int:
    if number.is_Rational:
        return POSITIVE if number.p > 0 else NEGATIVE if number.p else ZERO
    try:
        value = number.evalf(15, strict=True)
    except (ArithmeticError, ValueError):  # all digits cancel, or a pole
        return ANY
    if not value.is_Number or value is S.NaN or not value:
        return ANY
    return POSITIVE if value > 0 else NEGATIVE


def sign_from_form(e: Expr, sign_of: SignOf) -> int:
    if e.is_Add:
        return reduce(plus, map(sign_of, e.args))
    if e.is_Mul:
        return reduce(times, map(sign_of, e.args))
    if e.is_Pow:
        return _sign_of_power(e.base, e.exp, sign_of)
    return ANY if e.is_Symbol else _sign_of_function(e, sign_of)


def _sign_of_power(base: Expr, power: Expr, sign_of: SignOf) -> int:
    sign = sign_of(base)
    if power.is_Integer:
        if power.p % 2 == 0:
            sign = (POSITIVE if sign & NONZERO else 0) | (sign & ZERO)
    elif sign & NEGATIVE:
        return NONNEGATIVE if power is S.Half else ANY  # wherever the root is real
    if sign & ZERO and sign_of(power) != POSITIVE:
        return ANY if sign == ZERO else sign & NONZERO if power.is_Number else sign | POSITIVE
    return sign


def _sign_of_function(e: Expr, sign_of: SignOf) -> int:
    args = e.args
    if isinstance(e, _ALWAYS_POSITIVE):
        return POSITIVE
    if isinstance(e, _ODD_INCREASING):
        return sign_of(args[0])
    match e.func:
        case sympy.Abs:
            return NONNEGATIVE if sign_of(args[0]) & ZERO else POSITIVE
        case sympy.log:
            return sign_of(args[0] - 1)
        case sympy.LambertW if len(args) == 2:
            return NEGATIVE
        case sympy.asin | sympy.atanh | sympy.LambertW:
            return sign_of(args[0])
        case sympy.sin if sign_of(args[0]) == sign_of(pi - args[0]) == POSITIVE:
            return POSITIVE
        case sympy.sin if sign_of(-args[0]) == sign_of(pi + args[0]) == POSITIVE:
            return NEGATIVE
        case sympy.tan:
            parts = (f(args[0], evaluate=False) for f in (sympy.sin, sympy.cos))
            return times(*(_sign_of_function(part, sign_of) for part in parts))
        case sympy.cos:
            return _sign_of_function(sympy.sin(pi / 2 - args[0], evaluate=False), sign_of)
        case sympy.factorial if sign_of(args[0] + 1) == POSITIVE:
            return POSITIVE
        case sympy.binomial:
            n, k = args
            return POSITIVE if {sign_of(u + 1) for u in (n, k, n - k)} == {POSITIVE} else ANY
        case sympy.zeta if sign_of(args[0] - 1) == sign_of(args[-1]) == POSITIVE:
            return POSITIVE
        case sympy.polygamma if args[0].is_Integer and args[0] and sign_of(args[1]) == POSITIVE:
            return POSITIVE if args[0] % 2 else NEGATIVE
        case sympy.betainc_regularized if args[2] == 0:
            return sign_of(args[3])
    if isinstance(e, PhiInverse):
        return sign_of(args[0] - S.Half)
    if isinstance(e, Min | Max):
        signs = [sign_of(arg) for arg in args]
        return signs[0] if len(set(signs)) == 1 else ANY
    if isinstance(e, _POSITIVE_IN_LAST):
        return POSITIVE if sign_of(args[-1]) == POSITIVE else ANY
    if isinstance(e, sympy.besseli) and sign_of(args[0] + 1) == sign_of(args[1]) == POSITIVE:
        return POSITIVE
    if isinstance(e, _POSITIVE_ON_POSITIVES) and all(sign_of(a) == POSITIVE for a in args):
        return POSITIVE
    return ANY


def range_facts(atom: Expr, sign_of: SignOf) -> Iterator[tuple[Expr, int]]:
    """Expressions that are linear in `atom`, each with a sign that it is known to have."""
    if atom.is_number:
        if number_sign(atom) in DEFINITE and (value := atom.evalf(20)).is_Float:
            slack = abs(Rational(value)) / 10**15
            yield atom - Rational(value) + slack, POSITIVE
            yield atom - Rational(value) - slack, NEGATIVE
        if atom.func not in _RANGES:
            return
    yield atom, sign_from_form(atom, sign_of)
    if atom.func in _RANGES:
        least, greatest, strictly = _RANGES[atom.func]
        yield atom - least, POSITIVE if strictly else NONNEGATIVE
        yield greatest - atom, POSITIVE if strictly else NONNEGATIVE
    yield atom - 1, _sign_less_one(atom, sign_of)
    u = atom.args[0]
    if isinstance(atom, Abs):
        yield from ((atom - u, NONNEGATIVE), (atom + u, NONNEGATIVE))
    elif isinstance(atom, Max | Min):
        side = NONNEGATIVE if isinstance(atom, Max) else NONPOSITIVE
        yield from ((atom - arg, side) for arg in atom.args)
    elif isinstance(atom, sympy.floor):
        yield from ((u - atom, NONNEGATIVE), (atom + 1 - u, POSITIVE))
    elif isinstance(atom, sympy.ceiling):
        yield from ((atom - u, NONNEGATIVE), (u + 1 - atom, POSITIVE))
    elif isinstance(atom, exp):  # convexity
        yield atom - 1 - u, NONNEGATIVE if sign_of(u) & ZERO else POSITIVE
    elif isinstance(atom, log) and sign_of(u) == POSITIVE:
        yield u - 1 - atom, NONNEGATIVE if sign_of(u - 1) & ZERO else POSITIVE
    elif isinstance(atom, sympy.LambertW):
        yield atom + 1, NONNEGATIVE if len(atom.args) == 1 else NONPOSITIVE
    elif isinstance(atom, sympy.asin | sympy.acos):
        least, greatest, _ = _RANGES[atom.func]
        if sign_of(1 - u) == sign_of(1 + u) == POSITIVE:
            yield from ((atom - least, POSITIVE), (greatest - atom, POSITIVE))


def _sign_less_one(atom: Expr, sign_of: SignOf) -> int:
    """The sign of atom - 1, which for a positive atom is the sign of its logarithm."""
    if isinstance(atom, exp):
        return sign_of(atom.args[0])
    if isinstance(atom, sympy.cosh):
        return NONNEGATIVE
    if atom.is_Pow and sign_of(atom.base) == POSITIVE:
        return times(sign_of(atom.base - 1), sign_of(atom.exp))
    if atom.is_Mul and all(sign_of(factor) == POSITIVE for factor in atom.args):
        return reduce(plus, (sign_of(factor - 1) for factor in atom.args))
    return ANY


def same_sign_forms(e: Expr, sign_of: SignOf) -> Iterator[Expr]:
    """Other expressions that have the sign of `e`, with fewer fractions, roots or exponentials."""
    if e.is_Mul:
        known = {f: sign_of(f) for f in e.args if sign_of(f) in (POSITIVE, NEGATIVE)}
        rest = [_odd_root(f) for f in e.args if f not in known]
        yield Mul(*rest) * (-1) ** list(known.values()).count(NEGATIVE)
    if e.is_Pow:
        yield _odd_root(e)
    if not e.is_Add:
        return
    numerator, denominator = e.as_numer_denom()
    if not denominator.is_Number and sign_of(denominator) in (POSITIVE, NEGATIVE):
        yield numerator if sign_of(denominator) == POSITIVE else -numerator
        return
    yield from _without_one_function(e, sign_of)
    powers = [f for term in e.args for f in Mul.make_args(term) if f.is_Pow and not f.exp.is_Number]
    if powers and len(e.args) == 2 and {sign_of(term) for term in e.args} == {POSITIVE, NEGATIVE}:
        above, below = sorted(e.args, key=sign_of, reverse=True)
        yield _log_of_positive(above, sign_of) - _log_of_positive(-below, sign_of)
    if any(factor.is_Add for term in e.args for factor in Mul.make_args(term)):
        yield sympy.expand_mul(e)


def _odd_root(factor: Expr) -> Expr:
    odd = factor.is_Pow and factor.exp.is_Integer and factor.exp % 2
    return factor.base if odd else factor


def _without_one_function(e: Expr, sign_of: SignOf) -> Iterator[Expr]:
    """In a + b*g(u) with g increasing, compare u with the inverse of g at -a/b."""
    for term in e.args:
        for factor in Mul.make_args(term):
            is_root = factor.is_Pow and factor.exp.is_Rational and factor.exp.q == 2
            if factor.is_number or not (is_root or isinstance(factor, exp | log)):
                continue
            slope, rest = term / factor, Add(*(t for t in e.args if t is not term))
            direction = {POSITIVE: 1, NEGATIVE: -1}.get(sign_of(slope))
            if direction is None or rest.has(factor):
                continue
            level = -rest / slope
            if isinstance(factor, log):
                if level.is_number or isinstance(level, log):
                    yield direction * (factor.args[0] - exp(level))
            elif sign_of(level) != POSITIVE:
                if is_root and sign_of(sympy.expand(factor**2 - level**2)) == POSITIVE:
                    yield S(direction)
            elif is_root:
                yield direction * (factor**2 - level**2)
            else:
                yield direction * (factor.args[0] - _log_of_positive(level, sign_of))


def _log_of_positive(e: Expr, sign_of: SignOf) -> Expr:
    if isinstance(e, exp):
        return e.args[0]
    if isinstance(e, sympy.beta) and 1 in e.args:
        return -log(Mul(*e.args))
    if e.is_Pow and sign_of(e.base) == POSITIVE:
        return e.exp * _log_of_positive(e.base, sign_of)
    if e.is_Mul and all(sign_of(factor) == POSITIVE for factor in e.args):
        return Add(*(_log_of_positive(factor, sign_of) for factor in e.args))
    return log(e)
