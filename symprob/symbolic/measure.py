"""The one primitive: the integral of a function against the model's joint law, given observations.

An observation g = y of a continuous quantity is a density, found by solving for one variable and
dividing by the Jacobian. Atoms outweigh densities, so each result carries its number of densities.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

from sympy import Add, Expr, Integral, Mul, Rel, S, Sum, Symbol, Tuple, cos, sin, tan

from symprob.algebra.charts import sign_chart
from symprob.algebra.conditions import pinned_symbols
from symprob.algebra.domain import Domain
from symprob.algebra.functions import Indicator, derivative
from symprob.algebra.limits import by_continuity
from symprob.algebra.polar import in_polar_coordinates
from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import factorise, size
from symprob.algebra.regions import indicator, limits_of, total
from symprob.algebra.relations import eq, ne
from symprob.algebra.rewriting import substitute
from symprob.algebra.rounding import without_rounding
from symprob.algebra.signs import ZERO
from symprob.algebra.special import Normaliser
from symprob.algebra.switches import SWITCHES, without_switches
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Work, in_cases, inert
from symprob.model.laws import Law, Piece
from symprob.results.errors import NoMethodError

MOST_COMBINATIONS = 5000  # of the pieces of the laws in one integral


class Integrand(NamedTuple):
    """f over the variables, where each of `zeros` is observed to vanish."""

    f: Expr
    variables: tuple[Symbol, ...]
    discrete: frozenset[Symbol]
    zeros: tuple[Expr, ...] = ()
    densities: int = 0  # how many of the observations have been taken as densities


def bound_names(variables: Sequence[Symbol], work: Work, *beside: Expr) -> dict[Symbol, Symbol]:
    """A variable of integration for each random one: its name in lower case, if that is free."""
    names: dict[Symbol, Symbol] = {}
    for v in variables:
        names[v] = work.variable(f"{v.name.lower()} u v w z", *beside, *names.values())
    return names


def written_mass(piece: Piece, work: Work) -> Integrand:
    """A piece's density as it was written, ready to integrate."""
    f = piece.density * indicator(piece.region)
    names = bound_names(piece.free, work, f)
    discrete = frozenset(names[v] for v in piece.discrete)
    return Integrand(substitute(f, names), tuple(names.values()), discrete)


def kernel_mass(piece: Piece, work: Work) -> Expr:
    return masses(iter([written_mass(piece, work)]), work).get(0, S.Zero)


def integrands(
    h: Expr, zeros: Sequence[Expr], laws: Sequence[Law], weights: dict[Piece, Expr], work: Work
) -> Iterator[Integrand]:
    """One integrand for each choice of a piece from every law."""
    if prod(len(law.pieces) for law in laws) > MOST_COMBINATIONS:
        raise NoMethodError(f"the laws combine in more than {MOST_COMBINATIONS} ways")
    for pieces in product(*(law.pieces for law in laws)):
        factors = [(weights[p], p.density, indicator(p.region)) for p in pieces]
        both = Tuple(Mul(h, *(factor for group in factors for factor in group)), *zeros)
        for piece in reversed(pieces):
            both = substitute(both, dict(piece.fixed)) if piece.fixed else both
        names = bound_names([v for piece in pieces for v in piece.free], work, both)
        f, *rest = substitute(both, names)
        discrete = frozenset(names[v] for piece in pieces for v in piece.discrete)
        if f != 0:
            yield Integrand(f, tuple(names.values()), discrete, tuple(rest))


def masses(parts: Iterator[Integrand], work: Work) -> dict[int, Expr]:
    """The totals that are not zero, by their number of densities."""
    found: dict[int, list[Expr]] = defaultdict(list)
    for part in parts:
        for densities, value in _evaluated(part, work):
            found[densities].append(value)
    totals = {n: simplified(Add(*values), work.domain) for n, values in found.items()}
    return {n: value for n, value in totals.items() if value != 0}


def _evaluated(part: Integrand, work: Work) -> list[tuple[int, Expr]]:
    if not part.zeros:
        return [(part.densities, total(part.f, part.variables, part.discrete, work))]
    failure = NoMethodError("the map cannot be inverted")
    for simpler in _ways_on(part, work):
        attempt = work.branch()
        try:
            found = [pair for each in simpler for pair in _evaluated(each, attempt)]
        except NoMethodError as error:
            failure = error
        else:
            work.adopt(attempt)
            return found
    raise failure


def _ways_on(part: Integrand, work: Work) -> Iterator[Iterator[Integrand]]:
    """Each way to bring the observations one step nearer to being solved, the easiest first."""
    continuous = [v for v in part.variables if v not in part.discrete]
    counted = [g for g in part.zeros if not g.has(*continuous)]
    if counted:
        events = indicator(eq(g, 0) for g in counted)
        rest = tuple(g for g in part.zeros if g not in counted)
        yield iter([part._replace(f=part.f * events, zeros=rest)])
    elif switching := [
        g for g in part.zeros if any(s.has(*continuous) for s in g.atoms(*SWITCHES))
    ]:
        yield _by_branch(part, switching[0], work)
    elif any(without_rounding(g, continuous, part.discrete, work) for g in part.zeros):
        parts = without_rounding(Tuple(part.f, *part.zeros), part.variables, part.discrete, work)
        yield (
            Integrand(f * indicator(cell), tuple(variables), discrete, tuple(zeros), part.densities)
            for (f, *zeros), cell, variables, discrete in parts
        )
    else:
        zeros = Tuple(*part.zeros)
        polar = in_polar_coordinates(Tuple(part.f, *zeros), zeros, part.variables, continuous, work)
        if polar:
            f, *turned = polar.expression
            yield iter(
                [
                    part._replace(
                        f=f * polar.element, variables=tuple(polar.variables), zeros=tuple(turned)
                    )
                ]
            )
        choices = [(g, v) for g in part.zeros for v in reversed(continuous) if g.has(v)]
        for g, v in sorted(choices, key=lambda choice: _difficulty(choice[0], choice[1], part))[:4]:
            yield _solved(part, g, v, work)


def _difficulty(g: Expr, v: Symbol, part: Integrand) -> tuple[int, ...]:
    line = coefficients(g, v, most=1)
    others = sum(g.has(other) for other in part.variables)
    return others > 1, line is None, bool(line and line[-1].has(*part.variables)), g.count(v)


def _on_the_region(part: Integrand, work: Work, leaving: Symbol | None = None) -> Work:
    facts = [p.args[0] for p in Mul.make_args(part.f) if isinstance(p, Indicator)]
    facts = [c for c in facts if isinstance(c, Rel) and not (leaving and c.has(leaving))]
    return work.branch(*facts, integers=tuple(part.discrete))


def _by_branch(part: Integrand, g: Expr, work: Work) -> Iterator[Integrand]:
    inside, about = _on_the_region(part, work), set(part.variables)
    for case in in_cases(
        inside, lambda w: without_switches(g, w, about), about, about - part.discrete
    ):
        zeros = tuple(case.value if other == g else other for other in part.zeros)
        yield part._replace(f=part.f * indicator(case.constraints), zeros=zeros)


def _solved(part: Integrand, g: Expr, v: Symbol, work: Work) -> Iterator[Integrand]:
    """Put each root of g in place of v, and divide by the slope of g there."""
    variables = tuple(other for other in part.variables if other != v)
    zeros = [other for other in part.zeros if other is not g]

    def at(root: Expr, f: Expr, domain: Domain) -> Integrand:
        opener = Normaliser(domain)
        f, *rest = substitute(Tuple(f, *zeros), {v: root})
        if f.has(sin, cos, tan):  # the region's own indicators must stay, though they hold on it
            f = Mul(*(p if isinstance(p, Indicator) else opener(p) for p in Mul.make_args(f)))
        slope = opener.absolute(opener(substitute(derivative(g, v), {v: root})))
        if v != root and len(part.variables) + size(root) > 2:
            work.step("change of variable, with its Jacobian", eq(v, root), None)
        return Integrand(
            f / slope, variables, part.discrete, tuple(map(opener, rest)), part.densities + 1
        )

    inside = _on_the_region(part, work, leaving=v)
    line = coefficients(g, v, most=1)
    if line and len(line) == 2:
        if not line[1].has(*variables) and work.sign(line[1]) == 0:
            yield part._replace(zeros=(line[0], *zeros))
        elif line[1].has(*part.discrete) and not inside.domain.is_nonzero(line[1]):
            # The slope may be 0 with positive probability, and there g does not move with v.
            yield part._replace(f=part.f * Indicator(eq(line[1], 0)), zeros=(line[0], *zeros))
            yield at(
                factorise(-line[0] / line[1]), part.f * Indicator(ne(line[1], 0)), inside.domain
            )
        else:
            yield at(factorise(-line[0] / line[1]), part.f, inside.domain)
        return
    own = [p for p in Mul.make_args(part.f) if p.has(v) and not p.has(*variables)]
    lo, hi, kept = limits_of(own, v, False, work)
    f = Mul(*kept, *(p for p in Mul.make_args(part.f) if p not in own))
    continuous = set(variables) - part.discrete
    for case in in_cases(inside, lambda w: _roots(g, v, lo, hi, w), variables, continuous):
        if case.value is None:  # here g does not move with v, and another variable must serve
            flat = substitute(g, pinned_symbols(case.work.domain))
            if flat.has(v):
                raise NoMethodError("the map is constant on an interval")
            yield part._replace(f=part.f * indicator(case.constraints), zeros=(flat, *zeros))
        for root in case.value or ():
            yield at(root, f * indicator(case.constraints), case.work.domain)


def _roots(g: Expr, v: Symbol, lo: Expr, hi: Expr, work: Work) -> list[Expr] | None:
    """None if g does not depend on v."""
    if work.domain.sign(derivative(g, v)) == ZERO:
        return None
    chart = sign_chart(g, v, lo, hi, work)
    if any(stretch.sign == 0 for stretch in chart):
        raise NoMethodError("the map is constant on an interval")
    crossings = [left.hi for left, right in pairwise(chart) if left.sign != right.sign]
    # The sign also changes across a pole or a jump, and that is no root.
    return [root for root in crossings if by_continuity(g, v, root, work) is not None]


def shown(part: Integrand, work: Work) -> Expr:
    """The integrand under its integral and summation signs, as far as it has plain limits."""
    f = part.f
    for x in reversed(part.variables):
        factors = Mul.make_args(f)
        lo, hi, kept = limits_of([p for p in factors if p.has(x)], x, x in part.discrete, work)
        body = inert(Sum if x in part.discrete else Integral, Mul(*kept), (x, lo, hi))
        f = Mul(*(p for p in factors if not p.has(x)), body)
    return f
