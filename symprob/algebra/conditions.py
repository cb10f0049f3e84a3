"""Conditions as a reader wants them: solved for one symbol, with nothing said twice."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

from sympy import Add, Eq, Expr, Ne, Rel, S, Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra import relations
from symprob.algebra.charts import sign_chart
from symprob.algebra.domain import Domain
from symprob.algebra.polynomials import coefficients
from symprob.algebra.ranges import whole_bound
from symprob.algebra.rational import factorise
from symprob.algebra.signs import ZERO
from symprob.algebra.switches import SWITCHES, extreme
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Impossible, Split, Work
from symprob.results.errors import NoMethodError


def readable(
    conditions: Iterable[Boolean], domain: Domain, preferred: Sequence[Symbol] = ()
) -> tuple[Boolean, ...]:
    """Conditions that say the same on the domain, solved for preferred symbols if they can be."""
    solved: list[Boolean] = []
    for condition in conditions:  # one may make sense only where the earlier ones hold
        solved += _solved(condition, domain.given(*solved), preferred)
    kept = list(dict.fromkeys(solved))
    for condition in list(kept) if len(kept) > 1 else ():
        if domain.given(*(c for c in kept if c != condition)).holds(condition):
            kept.remove(condition)
    return tuple(kept)


def _solved(condition: Boolean, domain: Domain, preferred: Sequence[Symbol]) -> list[Boolean]:
    if not isinstance(condition, Rel):
        return [condition]
    g = relations.margin(condition)
    rank = {symbol: i for i, symbol in enumerate(preferred)}
    bounded = domain.symbols
    symbols = sorted(g.free_symbols, key=lambda s: (rank.get(s, len(rank)), s in bounded, s.name))
    for x in symbols[:2] if not g.has(*SWITCHES) else ():
        with suppress(Split, Impossible, NoMethodError):
            if (found := _solved_for(x, g, condition, domain)) is not None:
                return found
    negative = Add(*(term for term in Add.make_args(g) if term.could_extract_minus_sign()))
    return [_relation(condition, 1)(g - negative, -negative)]


def _relation(condition: Rel, side: int) -> relations.Comparison:
    if isinstance(condition, Eq | Ne):
        return relations.eq if isinstance(condition, Eq) else relations.ne
    if relations.is_strict(condition):
        return relations.gt if side > 0 else relations.lt
    return relations.ge if side > 0 else relations.le


def _solved_for(x: Symbol, g: Expr, condition: Rel, domain: Domain) -> list[Boolean] | None:
    line = coefficients(g, x, most=1)
    if line and len(line) == 2 and (line[1].is_Number or len(g.free_symbols) > 1):
        root, side = -line[0] / line[1], Work(domain).sign(line[1])
        root = simplified(root, domain)
        rounds = x in domain.integers and (root.is_Rational or domain.is_integer(root))
        if side and rounds and not isinstance(condition, Eq | Ne):
            bound = whole_bound(root, relations.is_strict(condition), side, Work(domain))
            return [(relations.ge if side > 0 else relations.le)(x, bound)]
        return [_relation(condition, side)(x, root)] if side else None
    if isinstance(condition, Eq | Ne):
        return None
    others = Work(Domain([c for c in domain.constraints if not c.has(x)], domain.integers - {x}))
    lower, upper = domain.bounds(x)
    lo = extreme(
        (-S.Infinity, *(b if strict else b - 1 for b, strict in lower)), others, least=False
    )
    hi = extreme((S.Infinity, *(b if strict else b + 1 for b, strict in upper)), others, least=True)
    chart = sign_chart(g, x, lo, hi, others)
    holding = [stretch for stretch in chart if stretch.sign > 0]
    gaps = [(a.hi, b.lo) for a, b in pairwise(holding)]
    joined = all(a == b and others.domain.is_positive(g.xreplace({x: a})) for a, b in gaps)
    if not holding or not joined or any(stretch.sign == 0 for stretch in chart):
        return None
    ends = [(holding[0].lo, lo, 1), (holding[-1].hi, hi, -1)]
    return [_relation(condition, side)(x, end) for end, outer, side in ends if end != outer]


def _vanishing(constraint: Boolean, domain: Domain) -> Expr | None:
    """What the constraint sets to 0: an equation does, and so may a bound on integers."""
    if not isinstance(constraint, Rel) or isinstance(constraint, Ne):
        return None
    g = relations.margin(constraint)
    if isinstance(constraint, Eq):
        return g
    if not domain.integers or not g.free_symbols <= domain.integers or not domain.is_integer(g):
        return None
    g -= int(relations.is_strict(constraint))
    return g if domain.sign(g) == ZERO else None


def pinned_symbols(domain: Domain, protected: Iterable[Symbol] = ()) -> dict[Symbol, Expr]:
    """Values for the symbols that the domain's equations fix, in terms of the others."""
    values: dict[Symbol, Expr] = {}
    for constraint in domain.constraints:
        if (zero := _vanishing(constraint, domain)) is not None:
            g = factorise(zero.xreplace(values))
            factors = [f for f in g.as_ordered_factors() if not domain.is_nonzero(f)]
            g = factors[0].as_base_exp()[0] if len(factors) == 1 else g
            free = g.free_symbols - set(protected)
            for x in sorted(
                free, key=lambda s: (s in domain.integers, s != constraint.lhs, s.name)
            ):
                line = coefficients(g, x, most=1)
                if line and len(line) == 2 and domain.is_nonzero(line[1]):
                    value = {x: -line[0] / line[1]}
                    values = {s: v.xreplace(value) for s, v in values.items()} | value
                    break
    return values
