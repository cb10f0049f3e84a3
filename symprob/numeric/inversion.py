"""Equations in one variable of a term, solved by undoing its operations one at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from symprob.numeric import terms
from symprob.numeric.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    PI,
    TWO,
    ZERO,
    Term,
    add,
    compare,
    div,
    mul,
    neg,
    noted,
    number,
    polynomial,
    power,
    sub,
    term,
)
from symprob.results.errors import NoMethodError


class Root(NamedTuple):
    """`weight` is 0 where the root does not exist, and otherwise 1/|slope| there."""

    value: Term
    weight: Term


def jacobian(slope: Term) -> Term:
    return power(_size(slope), MINUS_ONE)


def _size(t: Term) -> Term:
    return terms.number(abs(t.data)) if t.op == "number" else term("abs", t)


def _positive(t: Term) -> Term:
    """Undecided at 0, where a density has no particular value."""
    return compare("inside", t)


def roots(t: Term, value: Term, x: Term) -> list[Root] | None:
    """All the real x at which t has this value; None if they cannot be written down."""
    if t is x:
        return [Root(value, ONE)]
    inside = [arg for arg in t.args if x in arg.free]
    if len(inside) > 1:
        return _of_fraction(t, value, x)
    steps = _undone(t, inside[0], value)
    found = [roots(inside[0], step.value, x) for step in steps]
    if not found or None in found:
        return None
    return [
        Root(root.value, mul(step.weight, root.weight))
        for step, inner in zip(steps, found, strict=True)
        for root in inner or ()
    ]


def _undone(t: Term, arg: Term, value: Term) -> list[Root]:
    """The values of one argument that give the term its value."""
    others = [other for other in t.args if other is not arg]
    if t.op == "add":
        return [Root(sub(value, add(*others)), ONE)]
    if t.op == "mul":
        return [Root(div(value, mul(*others)), jacobian(mul(*others)))]
    if t.op == "log":
        return [Root(term("exp", value), term("exp", value))]
    if t.op == "exp":
        return [Root(term("log", value), div(_positive(value), value))]
    if t.op == "atan":
        tangent = div(term("sin", value), term("cos", value))
        within = (_positive(add(mul(HALF, PI), side)) for side in (value, neg(value)))
        return [Root(tangent, mul(*within, add(ONE, power(tangent, TWO))))]
    if t.op == "pow" and arg is t.args[0]:
        return _bases(t.args[1], value)
    return []


def _bases(exponent: Term, value: Term) -> list[Root]:
    """A negative base needs a whole exponent."""
    inverse = power(exponent, MINUS_ONE)
    if exponent is MINUS_ONE:
        return [Root(power(value, MINUS_ONE), power(value, number(-2)))]
    even, odd = (terms.is_whole(mul(HALF, add(exponent, shift))) for shift in (ZERO, ONE))
    found = []
    for sign, size, exists in (
        (ONE, value, ONE),
        (MINUS_ONE, value, even),
        (MINUS_ONE, neg(value), odd),
    ):
        if exists is not ZERO:
            stretch = mul(_size(inverse), power(size, sub(inverse, ONE)))
            found.append(
                Root(mul(sign, power(size, inverse)), mul(exists, _positive(size), stretch))
            )
    return found


def _of_fraction(t: Term, value: Term, x: Term) -> list[Root] | None:
    """Where top - value * bottom is of the first or second degree."""
    top, bottom = as_fraction(t, x)
    powers = polynomial(sub(top, mul(value, bottom)), x)
    if len(powers) == 2:
        found = [Root(div(neg(powers[0]), powers[1]), jacobian(powers[1]))]
    elif len(powers) == 3:
        c, b, a = powers
        discriminant = sub(power(b, TWO), mul(number(4), a, c))
        gap = power(discriminant, HALF)
        weight = div(_positive(discriminant), gap)
        found = [Root(div(sub(side, b), mul(TWO, a)), weight) for side in (gap, neg(gap))]
    else:
        return None
    return [Root(at, mul(weight, _size(terms.substitute(bottom, {x: at})))) for at, weight in found]


def as_fraction(t: Term, x: Term) -> tuple[Term, Term]:
    """A numerator and a denominator, neither of which divides by anything with x in it."""
    if x in t.free and t.op == "pow" and t.args[1] is MINUS_ONE:
        return as_fraction(t.args[0], x)[::-1]
    if x not in t.free or t.op not in ("add", "mul"):
        return t, ONE
    tops, bottoms = zip(*(as_fraction(arg, x) for arg in t.args), strict=True)
    if t.op == "mul":
        return mul(*tops), mul(*bottoms)
    common = list(dict.fromkeys(bottoms))
    pairs = zip(tops, bottoms, strict=True)
    return add(*(mul(a, *(c for c in common if c is not b)) for a, b in pairs)), mul(*common)


def _gaussian(u: Term, scale: Term) -> Term:
    return term("exp", mul(scale, power(u, TWO)))


_SLOPES: dict[str, Callable[[Term], Term]] = {
    "exp": lambda u: term("exp", u),
    "log": lambda u: power(u, MINUS_ONE),
    "sin": lambda u: term("cos", u),
    "cos": lambda u: neg(term("sin", u)),
    "sinh": lambda u: term("cosh", u),
    "cosh": lambda u: term("sinh", u),
    "tanh": lambda u: power(term("cosh", u), number(-2)),
    "abs": lambda u: div(u, term("abs", u)),
    "atan": lambda u: power(add(ONE, power(u, TWO)), MINUS_ONE),
    "asin": lambda u: power(sub(ONE, power(u, TWO)), neg(HALF)),
    "acos": lambda u: neg(power(sub(ONE, power(u, TWO)), neg(HALF))),
    "Phi": lambda u: div(_gaussian(u, neg(HALF)), power(mul(TWO, PI), HALF)),
}


@noted
def slope_of(t: Term, x: Term) -> Term:
    """The derivative of a term."""
    if x not in t.free or t is x:
        return ONE if t is x else ZERO
    slopes = [slope_of(arg, x) for arg in t.args]
    if t.op == "add":
        return add(*slopes)
    if t.op == "mul":
        return add(*(mul(s, *t.args[:i], *t.args[i + 1 :]) for i, s in enumerate(slopes)))
    if t.op == "pow":
        base, exponent = t.args
        along_base = mul(slopes[0], exponent, power(base, sub(exponent, ONE)))
        return add(along_base, mul(slopes[1], t, term("log", base)))
    if t.op == "atan2":
        (up, across), square = t.args, add(*(power(arg, TWO) for arg in t.args))
        return div(sub(mul(across, slopes[0]), mul(up, slopes[1])), square)
    if t.op not in _SLOPES:
        raise NoMethodError(f"{t.op} has no derivative here")
    return mul(slopes[0], _SLOPES[t.op](t.args[0]))
