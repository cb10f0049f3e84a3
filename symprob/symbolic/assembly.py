"""Puts the branches of a derivation together as one formula with its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from sympy import Abs, And, Dummy, Eq, Expr, Gt, Le, Lt, Ne, Or, Piecewise, Pow, Rel, S, Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra.conditions import pinned_symbols, readable
from symprob.algebra.domain import Domain, allowed_signs
from symprob.algebra.functions import Indicator
from symprob.algebra.identities import is_zero
from symprob.algebra.polynomials import coefficients
from symprob.algebra.relations import eq, ge, gt, le, margin, negate
from symprob.algebra.rewriting import bottom_up, substitute
from symprob.algebra.signs import ANY, ZERO, opposite
from symprob.algebra.tidy import NOT_FINITE, tidy
from symprob.algebra.work import RELATIONS
from symprob.results.derivation import Step
from symprob.symbolic.route import Branch, Setting

IN_THE_CASE = "in the case"


@dataclass(frozen=True)
class Formula:
    value: Expr
    conditions: tuple[Boolean, ...]
    steps: tuple[Step, ...]


def assemble(
    kept: Sequence[Branch[Expr]],
    dropped: Sequence[Branch[Expr]],
    setting: Setting,
    preferred: Sequence[Symbol],
) -> Formula:
    """The formula on the kept branches. Its conditions shut out the dropped ones."""
    domain, data = setting.domain, setting.continuous
    branches = _merged([replace(b, value=_finished(b, setting)) for b in kept], setting)
    stated = [replace(b, constraints=readable(b.constraints, domain, preferred)) for b in branches]
    branches = _merged(stated, setting) if len(stated) > 1 else stated
    conditions = region_of(branches, dropped, domain, preferred)
    if len(branches) == 1:
        return Formula(branches[0].value, conditions, branches[0].steps)
    steps = [
        step for b in branches for step in (Step(IN_THE_CASE, _all_of(b.constraints)), *b.steps)
    ]
    values = [_most_general(branch, branches) for branch in branches]
    points = [any(isinstance(c, Eq) for c in branch.constraints) for branch in branches]
    # The commonest formula goes last, as "otherwise"; it is a single point only if all are.
    last = max(reversed(range(len(values))), key=lambda i: (values.count(values[i]), not points[i]))
    known, cases = domain.given(*conditions), []
    for branch, value in zip(branches, values, strict=True):
        if value != values[last]:
            # The edges between cases of continuous data were left out, and belong to either side.
            own = [
                _closed(c) if c.has(*data) else c for c in branch.constraints if not known.holds(c)
            ]
            cases.append((value, _all_of(own)))
            known = known.given(negate(own[0])) if len(own) == 1 else known
    cases.append((values[last], S.true))
    if len(cases) == 1:
        return Formula(values[last], conditions, tuple(steps))
    if len(cases) == 2 and (even := _by_absolute_value(cases, domain)) is not None:
        return Formula(even, conditions, tuple(steps))
    return Formula(Piecewise(*cases, evaluate=False), conditions, tuple(steps))


def _most_general(branch: Branch[Expr], branches: Sequence[Branch[Expr]]) -> Expr:
    """A case that is a single point may take another's formula."""
    if pinned_symbols(branch.domain):
        for other in branches:
            if not pinned_symbols(other.domain) and _serves(other.value, branch):
                return other.value
    return branch.value


def _all_of(conditions: Sequence[Boolean]) -> Boolean:
    return conditions[0] if len(conditions) == 1 else And(*conditions)


def _closed(condition: Boolean) -> Boolean:
    weak = {Lt: le, Gt: ge}.get(condition.func)
    return weak(*condition.args) if weak else condition


def _finished(branch: Branch[Expr], setting: Setting) -> Expr:
    domain = branch.domain
    if any(margin(c).has(Pow) for c in branch.conditions):  # 1 - t^2 > 0 gives 1 - t its sign
        domain = domain.given(
            *readable(branch.conditions, setting.domain.given(*branch.constraints))
        )
    value = tidy(branch.value, domain)
    if not value.has(Indicator):
        return value
    return bottom_up(value, lambda e: e.rewrite(Piecewise) if isinstance(e, Indicator) else e)


def _by_absolute_value(cases: list[tuple[Expr, Boolean]], domain: Domain) -> Expr | None:
    """f(d) where d > 0 and f(-d) elsewhere is f(|d|)."""
    (first, condition), (second, _) = cases
    if not isinstance(condition, Rel) or not condition.free_symbols:
        return None
    gap, d = margin(condition), Dummy()
    x = min(gap.free_symbols, key=str)
    line = coefficients(gap, x, most=1)
    if not line or not line[-1].is_Number or first.has(*NOT_FINITE) or first.is_number:
        return None
    apart = Domain([c for c in domain.constraints if not c.has(x)] + [gt(d, 0)], domain.integers)
    sides = ((first, 1), (second, -1))
    above, below = (substitute(f, {x: (side * d - line[0]) / line[1]}) for f, side in sides)
    if not is_zero(above - below, apart, thorough=False):
        return None
    distance = Abs(-gap if gap.could_extract_minus_sign() else gap, evaluate=False)
    return substitute(tidy(above, apart), {d: distance})


def region_of(
    kept: Sequence[Branch[Any]],
    dropped: Sequence[Branch[Any]],
    domain: Domain,
    preferred: Sequence[Symbol],
) -> tuple[Boolean, ...]:
    """The union of the kept branches, each where its conditions hold."""
    if not dropped and len({branch.conditions for branch in kept}) == 1:
        return readable(kept[0].conditions, domain, preferred)
    own = [readable((*b.constraints, *b.conditions), domain, preferred) for b in kept]
    if len(kept) == 1:
        return own[0]
    pool = [condition for conditions in own for condition in conditions]
    pool += [negate(c) for b in dropped for c in readable(b.constraints, domain, preferred)]
    shared = [
        c
        for c in dict.fromkeys(pool)
        if all(c in o or b.domain.holds(c) for o, b in zip(own, kept, strict=True))
    ]
    inside = domain.given(*shared)
    exact = all(inside.given(*b.constraints).holds(c) for b in kept for c in b.conditions)
    if exact and all(_is_shut_out(branch, inside) for branch in dropped):
        return readable(shared, domain, preferred)
    return (Or(*(And(*conditions) for conditions in own)),)


def _is_shut_out(branch: Branch[Any], inside: Domain) -> bool:
    if any(inside.holds(c) is False for c in branch.constraints):
        return True
    return inside.given(*branch.constraints).is_empty()


def _merged(branches: list[Branch[Expr]], setting: Setting) -> list[Branch[Expr]]:
    """Join two cases that differ in one sign, if one formula serves both."""
    branches = [
        replace(
            b,
            constraints=tuple(
                c for c in b.constraints if not (isinstance(c, Ne) and c.has(*setting.continuous))
            ),
        )
        for b in branches
    ]
    for first, second in combinations(branches, 2):
        constraints = _union(first.constraints, second.constraints)
        if constraints is None or set(first.conditions) != set(second.conditions):
            continue
        for main, other in ((first, second), (second, first)):
            if _serves(main.value, other):
                union = setting.domain.given(*constraints, *main.conditions)
                joined = replace(main, constraints=constraints, domain=union)
                rest = [joined if b is first else b for b in branches if b is not second]
                return _merged(rest, setting)
    return branches


def _union(first: Sequence[Boolean], second: Sequence[Boolean]) -> tuple[Boolean, ...] | None:
    own, theirs = [c for c in first if c not in second], [c for c in second if c not in first]
    if len(own) != 1 or len(theirs) != 1 or own[0].args != theirs[0].args:
        return None
    mask = _signs_of_difference(own[0]) | _signs_of_difference(theirs[0])
    either = () if mask == ANY else (RELATIONS[mask](*own[0].args),)
    return tuple(c for old in first for c in (either if old == own[0] else (old,)))


def _signs_of_difference(relation: Rel) -> int:
    """Those that it allows for its left side less its right."""
    allowed = allowed_signs(relation)
    return opposite(allowed) if isinstance(relation, Lt | Le) else allowed


def _serves(formula: Expr, branch: Branch[Expr]) -> bool:
    if formula == branch.value:
        return True
    domain = branch.domain
    touching = [eq(margin(c), 0) for c in branch.constraints if domain.sign(margin(c)) == ZERO]
    pinned = pinned_symbols(domain.given(*touching))
    formula, value = substitute(formula, pinned), substitute(branch.value, pinned)
    return not formula.has(*NOT_FINITE) and is_zero(formula - value, domain, thorough=bool(pinned))
