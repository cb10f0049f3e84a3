"""What the form of a term says about where it may peak, jump, bend or oscillate."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

from symprob.numeric import terms
from symprob.numeric.inversion import as_fraction
from symprob.numeric.terms import (
    COMPARISONS,
    HALF,
    ONE,
    PI,
    Term,
    add,
    div,
    mul,
    neg,
    noted,
    number,
    polynomial,
    root_of_line,
    sub,
    subterms,
    term,
)

_MOST_MEETINGS = 8


class Landmarks(NamedTuple):
    """The places of interest on the axis of one variable."""

    breaks: tuple[Term, ...]  # where the form changes, or there may be a pole
    centres: tuple[Term, ...]  # where there may be a peak
    margins: tuple[Term, ...]  # the form changes at their zeros, which must be searched for
    stairs: tuple[Term, ...]  # the form changes wherever one of these is an integer

    @property
    def searched(self) -> tuple[Term, ...]:
        return self.margins + self.stairs


@noted
def landmarks(body: Term, x: Term) -> Landmarks:
    margins: list[Term] = []
    centres: list[Term] = []
    stairs: list[Term] = []
    for part in subterms(body, x):
        margins += _margins(part, x)
        if part.op in ("floor", "mod"):
            stairs.append(part.args[0] if part.op == "floor" else div(*part.args))
        elif part.op == "add" and len(powers := polynomial(part, x)) > 1:
            middle = div(neg(powers[1]), mul(number(2), powers[-1])) if powers[2:] else None
            centres.append(middle or root_of_line(part, x))
    breaks: list[Term] = []
    searched: list[Term] = []
    for margin in dict.fromkeys(f for m in margins for f in terms.factors(m) if x in f.free):
        top, bottom = (margin, ONE) if polynomial(margin, x) else as_fraction(margin, x)
        sides = {side: polynomial(side, x) for side in (top, *terms.factors(bottom))}
        if all(sides.values()):
            breaks += [zero for side, powers in sides.items() for zero in _zeros(side, powers, x)]
        elif margin.op != "exp":
            searched.append(margin)

    def usable(found: list[Term]) -> tuple[Term, ...]:
        """Those that mention no variable bound inside the body."""
        return tuple(t for t in dict.fromkeys(found) if t.free <= body.free)

    moving = [stair for stair in stairs if x in stair.free]
    return Landmarks(usable(breaks), usable(centres), usable(searched), usable(moving))


def _zeros(margin: Term, powers: tuple[Term, ...], x: Term) -> list[Term]:
    if len(powers) < 3:
        return [root_of_line(margin, x)] if len(powers) == 2 else []
    c, b, a = powers
    root = terms.power(sub(mul(b, b), mul(number(4), a, c)), HALF)
    return [div(sub(side, b), mul(number(2), a)) for side in (root, neg(root))]


def _margins(part: Term, x: Term) -> list[Term]:
    """Terms at whose zeros this part is not smooth."""
    if part.op in COMPARISONS or part.op == "abs":
        return [part.args[0]]
    if part.op == "max":
        return [sub(*part.args)]
    if part.op == "binomial":
        return [sub(*part.args), part.args[1]]
    if part.op in ("pow", "log"):
        base, exponent = part.args[0], part.args[-1]
        if exponent is HALF and polynomial(base, x):
            return [base]
        smooth = (
            part.op == "pow"
            and terms.is_whole(exponent) is ONE
            and exponent.op == "number"
            and exponent.data >= 0
        )
        return [] if smooth else [f for f in terms.factors(base) if _may_vanish(f)]
    if part.op == "integral":  # the result bends where two of its own breaks meet
        marks = [*part.args[1:3], *landmarks(part.args[0], part.data).breaks]
        finite = [mark for mark in marks if mark not in (terms.INFINITY, terms.MINUS_INFINITY)]
        meetings = [sub(a, b) for a, b in combinations(finite[:_MOST_MEETINGS], 2)]
        return meetings + [margin for mark in finite for margin in _margins_within(mark, x)]
    return []


def _margins_within(t: Term, x: Term) -> list[Term]:
    inner = (m for arg in t.args if arg.is_formula for m in _margins_within(arg, x))
    return [*_margins(t, x), *inner]


def _may_vanish(t: Term) -> bool:
    """A guess. A zero that it misses slows the quadrature, and shows in the error."""
    if t.op == "add":
        leading = [terms.factors(arg)[0] for arg in t.args]
        negative = any(first.op == "number" and first.data < 0 for first in leading)
        return negative and not any(terms.factors(arg)[-1].op == "exp" for arg in t.args)
    return t.op in ("symbol", "sin", "cos", "log")


@noted
def waves(body: Term, x: Term) -> tuple[tuple[Term, ...], Term] | None:
    """The angular frequencies in a term, and the term with each wave at its crest.

    None if a wave's phase is not linear.
    """
    frequencies: list[Term] = []
    crests = {}
    for part in subterms(body, x):
        if part.op in ("sin", "cos"):
            phase, crests[part] = part.args[0], ONE
        elif part.op in ("floor", "mod"):
            phase = mul(number(2), PI, part.args[0] if part.op == "floor" else div(*part.args))
            crests[part] = part.args[-1]
        elif part.op == "pow" and x not in part.args[0].free and x.data.discrete:
            if part.args[0].op != "number" or part.args[0].data >= 0:
                continue
            phase = mul(PI, part.args[1])
            crests[part] = terms.power(neg(part.args[0]), part.args[1])
        else:
            continue
        line = polynomial(phase, x)
        if len(line) not in (1, 2):
            return None
        frequencies += line[1:]
    return tuple(frequencies), _crested(body, crests)


def _crested(t: Term, crests: dict[Term, Term]) -> Term:
    """About as large as the term gets nearby: waves cannot cancel in it, nor switch it off."""
    if t in crests:
        return crests[t]
    if crests.keys().isdisjoint(terms.parts_of(t)):
        return t
    if t.op in terms.CONDITIONS:
        return ONE
    args = [_crested(arg, crests) for arg in t.args]
    if t.op in ("add", "cases"):
        return add(*(term("abs", arg) for arg in args[t.op == "cases" :]))
    return term(t.op, *args, data=t.data)
