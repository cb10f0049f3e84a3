"""Integrals and sums in several variables, over the region that their indicators mark out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations

import sympy
from sympy import Add, And, Eq, Expr, Mul, Ne, Rel, S, Symbol, exp, floor
from sympy.logic.boolalg import Boolean

from symprob.algebra.charts import partition
from symprob.algebra.domain import Domain
from symprob.algebra.functions import Indicator
from symprob.algebra.integrals.driver import definite_integral
from symprob.algebra.polar import in_polar_coordinates
from symprob.algebra.polynomials import coefficients
from symprob.algebra.ranges import integer_partition, whole_bound
from symprob.algebra.rational import expand
from symprob.algebra.relations import conjuncts, eq, ge, gt, is_strict, margin
from symprob.algebra.rewriting import substitute
from symprob.algebra.rounding import without_rounding
from symprob.algebra.sums.driver import definite_sum
from symprob.algebra.switches import SWITCHES, extreme, without_switches
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Work, in_cases
from symprob.results.errors import NoMethodError

_FEW_TERMS = 6  # so short a sum is written out at once
_MOST_PICKED = 30
MOST_TERMS = 10_000  # a sum with no closed form is written out up to this length
_MOST_ORDERS = 6


def indicator(conditions: Iterable[Boolean]) -> Expr:
    return Mul(*map(Indicator, conjuncts(conditions)))


def as_function(
    derive: Callable[[Work], Expr], variables: Sequence[Symbol], known: Domain, work: Work
) -> Expr:
    """What a derivation gives for any values of the variables in `known`, cases as indicators."""
    parts = []
    for case in in_cases(replace(work.branch(), domain=known), derive, about=variables):
        if any(condition.has(*variables) for condition in case.work.conditions):
            raise NoMethodError(f"an inner quantity exists only where {case.work.conditions[0]}")
        work.adopt(case.work)
        parts.append(case.value and indicator(case.constraints) * case.value)
    return Add(*parts)


def total(f: Expr, variables: Sequence[Symbol], discrete: frozenset[Symbol], work: Work) -> Expr:
    """Sum f over the discrete variables and integrate it over the others, the first outermost.

    Other orders are tried if that one fails. May raise Split about the parameters.
    """
    f = Mul(*(indicator(p.args) if isinstance(p, Indicator) else p for p in Mul.make_args(f)))
    if solved := _without_an_equation(f, variables, discrete, work):
        return total(*solved, discrete, work)
    if parts := without_rounding(f, variables, discrete, work):
        return Add(*(total(g * indicator(cell), xs, whole, work) for g, cell, xs, whole in parts))
    failure = NoMethodError("no rule applies")
    for g, order in _arrangements(f, variables, discrete, work):
        attempt = work.branch()
        try:
            value = _iterated(g, order, discrete, attempt)
        except NoMethodError as error:
            failure = error
        else:
            work.adopt(attempt)
            return value
    raise failure


def _without_an_equation(
    f: Expr, variables: Sequence[Symbol], discrete: frozenset[Symbol], work: Work
) -> tuple[Expr, list[Symbol]] | None:
    """An equation that is linear in a discrete variable leaves one term of that sum."""
    factors = Mul.make_args(f)
    for factor in (p for p in factors if isinstance(p, Indicator) and isinstance(p.args[0], Eq)):
        g = margin(factor.args[0])
        alone = g.free_symbols.isdisjoint(set(variables) - discrete) and not g.has(*SWITCHES)
        for k in (v for v in reversed(variables) if alone and g.has(v)):
            line, others = coefficients(g, k, most=1), [v for v in variables if v != k]
            if line and len(line) == 2 and line[1].is_Rational:
                root = expand(-line[0] / line[1])
                whole = work.domain.given(integers=discrete).is_integer(root)
                if whole or not root.has(*others):
                    rest = substitute(Mul(*(p for p in factors if p is not factor)), {k: root})
                    return rest if whole or work.decide(eq(floor(root), root)) else S.Zero, others
    return None


def _arrangements(
    f: Expr, variables: Sequence[Symbol], discrete: frozenset[Symbol], work: Work
) -> Iterator[tuple[Expr, Sequence[Symbol]]]:
    """The ways to iterate: in polar coordinates if f has x^2 + y^2 in it, then in each order."""
    continuous = [v for v in variables if v not in discrete]
    polar = in_polar_coordinates(f, f, variables, continuous, work)
    # Straight edges are simpler in the coordinates that they were written in.
    bounds = [p.args[0] for p in f.atoms(Indicator) if isinstance(p.args[0], Rel)]
    straight = any(c.lhs in continuous and c.rhs != 0 and not c.rhs.has(*variables) for c in bounds)
    if polar and any(e.has(polar.variables[-2]) for e in polar.expression.atoms(exp)):
        straight = True  # so is a Gaussian that is not round
    if polar and not straight:
        yield polar.expression * polar.element, polar.variables
    for order in islice(permutations(variables), _MOST_ORDERS):
        yield f, order
    if polar and straight:
        yield polar.expression * polar.element, polar.variables


def _iterated(f: Expr, order: Sequence[Symbol], discrete: frozenset[Symbol], work: Work) -> Expr:
    if not order:
        return without_switches(f, work)
    x, later = order[0], order[1:]
    factors = Mul.make_args(f)
    outside = without_switches(Mul(*(p for p in factors if not p.has(*order))), work)
    if outside == 0:
        return outside
    inner = Mul(*(p for p in factors if later and p.has(*later)))
    own = [p for p in factors if p.has(x) and not (later and p.has(*later))]
    lo, hi, own = limits_of(own, x, x in discrete, work)

    def term(w: Work, values: dict[sympy.Basic, sympy.Basic]) -> Expr:
        front = without_switches(substitute(Mul(*own), values), w)
        if front == 0 or not later:
            return front
        rest = simplified(_iterated(substitute(inner, values), later, discrete, w), w.domain)
        return rest and front * rest

    def scaled(value: Expr) -> Expr:
        return value and outside * value  # 0, even beside an infinite factor

    def written_out(w: Work) -> Expr:
        return scaled(Add(*(term(w, {x: S(k)}) for k in range(lo, hi + 1))))

    if x not in discrete:
        if work.at_most(hi, lo):
            return S.Zero
        return _gathered(
            partition(
                lambda w, a, b: definite_integral(scaled(term(w, {})), x, a, b, w),
                x,
                lo,
                hi,
                work,
            ),
            x,
            work,
        )
    count = hi - lo + 1 if lo.is_Integer and hi.is_Integer else S.Infinity
    open_switches = [s for p in own for s in p.atoms(*SWITCHES) if s.free_symbols - set(order)]
    # An equation picks out single terms, where an inequality would make a case for each.
    if count <= (2 if open_switches else _FEW_TERMS) or (
        count <= _MOST_PICKED and any(s.has(Eq) for s in open_switches)
    ):
        return written_out(work)
    attempt = work.branch()
    attempt.effort = 0 if count <= MOST_TERMS else work.effort
    try:
        parts = integer_partition(
            lambda w, a, b: definite_sum(scaled(term(w, {x: a} if a == b else {})), x, a, b, w),
            x,
            lo,
            hi,
            attempt,
        )
        value = _gathered(parts, x, attempt)
    except NoMethodError:
        if count > MOST_TERMS:
            raise
        return written_out(work)
    work.adopt(attempt)
    return value


def limits_of(
    factors: list[Expr], x: Symbol, whole: bool, work: Work
) -> tuple[Expr, Expr, list[Expr]]:
    """Read x's limits off the indicators that are linear in it, and return the other factors."""
    bounds: dict[int, list[Expr]] = {1: [-S.Infinity], -1: [S.Infinity]}
    rest = []
    for factor in factors:
        relation = factor.args[0] if isinstance(factor, Indicator) else S.true
        usable = isinstance(relation, Rel) and not isinstance(relation, Ne if whole else Eq | Ne)
        line = usable and not relation.has(*SWITCHES) and coefficients(margin(relation), x, most=1)
        if not line or len(line) == 1 or (side := work.sign(line[1])) == 0:
            rest.append(factor)
            continue
        root = expand(-line[0] / line[1]) if line[0].is_finite is not False else -line[0] * side
        for direction in (1, -1) if isinstance(relation, Eq) else (side,):
            bound = whole_bound(root, is_strict(relation), direction, work) if whole else root
            bounds[direction].append(bound)
    lo, hi = (extreme(tuple(bounds[side]), work, least=side < 0) for side in (1, -1))
    return lo, hi, rest


def _gathered(parts: Iterator[tuple[Expr, Expr, Expr, Work]], x: Symbol, work: Work) -> Expr:
    values = []
    for lo, hi, value, branch in parts:
        whole = x in branch.domain.integers
        branch.conditions = [
            c for need in branch.conditions for c in _throughout(need, x, lo, hi, whole)
        ]
        work.adopt(branch)
        values.append(value)
    return Add(*values)


def _throughout(condition: Boolean, x: Symbol, lo: Expr, hi: Expr, whole: bool) -> list[Boolean]:
    """What it takes for an inner integral's condition to hold for every x in the range."""
    if not condition.has(x):
        return [condition]
    line = coefficients(margin(condition), x, most=1)
    if not line or isinstance(condition, And) or (lo.is_infinite and hi.is_infinite):
        raise NoMethodError(f"the inner integral converges only where {condition}")
    above = gt if whole and is_strict(condition) else ge
    return [
        ge(side * line[1], 0) if end.is_infinite else above(line[0] + line[1] * end, 0)
        for end, side in ((lo, -1), (hi, 1))
    ]
