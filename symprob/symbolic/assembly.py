"""Puts the branches of a derivation together as one formula with its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from sympy import And, Eq, Expr, Or, Piecewise, S, Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra.conditions import pinned_symbols, readable
from symprob.algebra.domain import Domain, allowed_signs
from symprob.algebra.functions import Indicator
from symprob.algebra.identities import is_zero
from symprob.algebra.relations import eq, margin, negate
from symprob.algebra.rewriting import bottom_up, substitute
from symprob.algebra.signs import ANY, ZERO
from symprob.algebra.tidy import NOT_FINITE, tidy
from symprob.algebra.work import having_sign
from symprob.results.derivation import Step
from symprob.symbolic.route import Branch


@dataclass(frozen=True)
class Formula:
    value: Expr
    conditions: tuple[Boolean, ...]
    steps: tuple[Step, ...]


def assemble(
    kept: Sequence[Branch[Expr]],
    dropped: Sequence[Branch[Expr]],
    domain: Domain,
    preferred: Sequence[Symbol],
) -> Formula:
    """The formula on the kept branches. Its conditions shut out the dropped ones."""
    branches = _merged([replace(b, value=_finished(b)) for b in kept], domain)
    conditions = region_of(branches, dropped, domain, preferred)
    if len(branches) == 1:
        return Formula(branches[0].value, conditions, branches[0].steps)
    known, cases, steps = domain.given(*conditions), [], []
    for branch in branches:
        own = [c for c in readable(branch.constraints, domain, preferred) if not known.holds(c)]
        condition = And(*own, evaluate=False) if len(own) > 1 else own[0] if own else S.true
        cases.append((branch.value, condition))
        steps += [Step("in the case", condition), *branch.steps]
        known = known.given(negate(own[0])) if len(own) == 1 else known
    if len({value for value, _ in cases}) == 1:
        return Formula(cases[0][0], conditions, tuple(steps))
    cases[-1] = cases[-1][0], S.true
    return Formula(Piecewise(*cases, evaluate=False), conditions, tuple(steps))


def _finished(branch: Branch[Expr]) -> Expr:
    value = tidy(branch.value, branch.domain)
    if not value.has(Indicator):
        return value
    return bottom_up(value, lambda e: e.rewrite(Piecewise) if isinstance(e, Indicator) else e)


def region_of(
    kept: Sequence[Branch[Expr]],
    dropped: Sequence[Branch[Expr]],
    domain: Domain,
    preferred: Sequence[Symbol],
) -> tuple[Boolean, ...]:
    """The union of the kept branches, each where its conditions hold."""
    own = [readable((*b.constraints, *b.conditions), domain, preferred) for b in kept]
    if len(kept) == 1:
        return own[0]
    if not dropped and not any(branch.conditions for branch in kept):
        return ()
    pool = dict.fromkeys(condition for conditions in own for condition in conditions)
    shared = [
        c for c in pool if all(c in o or b.domain.holds(c) for o, b in zip(own, kept, strict=True))
    ]
    inside = domain.given(*shared)
    exact = all(inside.given(*b.constraints).holds(c) for b in kept for c in b.conditions)
    if exact and all(_is_shut_out(branch, inside) for branch in dropped):
        return readable(shared, domain, preferred)
    return (Or(*(And(*conditions) for conditions in own)),)


def _is_shut_out(branch: Branch[Expr], inside: Domain) -> bool:
    if any(inside.holds(c) is False for c in branch.constraints):
        return True
    return inside.given(*branch.constraints).is_empty()


def _merged(branches: list[Branch[Expr]], domain: Domain) -> list[Branch[Expr]]:
    """Join two cases that differ in one sign, if one formula serves both."""
    for first, second in combinations(branches, 2):
        constraints = _union(first.constraints, second.constraints)
        if constraints is None or set(first.conditions) != set(second.conditions):
            continue
        for main, other in ((first, second), (second, first)):
            if _serves(main.value, other):
                union = domain.given(*constraints, *main.conditions)
                joined = replace(main, constraints=constraints, domain=union)
                return _merged(
                    [joined if b is first else b for b in branches if b is not second], domain
                )
    return branches


def _union(first: Sequence[Boolean], second: Sequence[Boolean]) -> tuple[Boolean, ...] | None:
    own, theirs = [c for c in first if c not in second], [c for c in second if c not in first]
    if len(own) != 1 or len(theirs) != 1 or own[0].lhs != theirs[0].lhs:
        return None
    mask = allowed_signs(own[0]) | allowed_signs(theirs[0])
    either = () if mask == ANY else (having_sign(own[0].lhs, mask),)
    return tuple(c for old in first for c in (either if old == own[0] else (old,)))


def _serves(formula: Expr, branch: Branch[Expr]) -> bool:
    if formula == branch.value:
        return True
    domain = branch.domain
    touching = [eq(margin(c), 0) for c in branch.constraints if domain.sign(margin(c)) == ZERO]
    if touching or any(isinstance(c, Eq) for c in branch.constraints):
        pinned = pinned_symbols(domain.given(*touching))
        formula, value = substitute(formula, pinned), substitute(branch.value, pinned)
        return not formula.has(*NOT_FINITE) and is_zero(formula - value, domain)
    return not formula.has(*NOT_FINITE) and is_zero(formula - branch.value, domain, thorough=False)
