"""The objects that `derive` and `check` accept, checked before they go to the worker."""

from __future__ import annotations

from typing import Any

from sympy import And, Expr, Rel, S
from sympy.logic.boolalg import Boolean

from symprob.objects.claims import Assertion, Disjoint, Independent
from symprob.objects.quantities import LawOf
from symprob.objects.variables import (
    RandomVariable,
    as_basic,
    as_condition,
    as_expression,
    one_or_more,
)
from symprob.results.errors import InputError


def question_of(question: Any) -> Expr | LawOf:
    if isinstance(question, RandomVariable):
        raise InputError("a variable is not a question", help="ask for E(X), or for law(X)")
    return question if isinstance(question, LawOf) else as_expression(question, "the question")


def conditions_of(conditions: Any) -> tuple[Boolean | Assertion, ...]:
    checked = tuple(
        item
        if isinstance(item, Independent | Disjoint) and not item.negated
        else as_condition(item, "an assumption")
        for item in one_or_more(conditions)
    )
    if S.false in checked:
        raise InputError("an assumption contradicts the assumptions of its own symbols")
    return checked


def claims_of(claims: Any) -> tuple[Rel | Assertion, ...]:
    listed = (as_basic(claim, "the claim") for claim in one_or_more(claims))
    relations = tuple(part for c in listed for part in (c.args if isinstance(c, And) else [c]))
    for claim in relations:
        if claim is S.true or claim is S.false:
            hint = "keep it open with evaluate=False, as in Eq(left, right, evaluate=False)"
            raise InputError(f"SymPy has already reduced the claim to {claim}", help=hint)
        if isinstance(claim, Disjoint):
            raise InputError("disjoint(...) is an assumption", help="claim Eq(P(A & B), 0)")
        if not isinstance(claim, Rel | Assertion):
            raise InputError(f"a claim is a relation such as Eq(E(X), 0), not {claim}")
    return relations
