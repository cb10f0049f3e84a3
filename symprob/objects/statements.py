"""From questions and claims made of objects to the statements of a sheet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import Basic, Dummy, Expr, Identity, MatrixSymbol, Rel, Tuple

from symprob.model.quantities import components
from symprob.model.statements import (
    Given,
    IndependenceClaim,
    LawClaim,
    LawQuestion,
    Link,
    Question,
    Statement,
)
from symprob.model.vectors import comparable
from symprob.notation.claims import detailed_balance
from symprob.objects.claims import Assertion, HasLaw, Reversible
from symprob.objects.joint import JointRecipe
from symprob.objects.lowering import Callers, Lowering, described
from symprob.objects.quantities import LawOf
from symprob.render.plain import plain
from symprob.results.errors import Span


def lower_question(
    asked: Expr | LawOf, conditions: Sequence[Basic]
) -> tuple[list[Given], Question | LawQuestion, Callers]:
    parts = (asked.subject, *asked.given) if isinstance(asked, LawOf) else (asked,)
    lowering = Lowering(parts, conditions)
    line = len(lowering.givens) + 1
    question: Question | LawQuestion
    if isinstance(asked, LawOf):
        subject, *given = lowered = list(map(lowering.meaning, parts))
        place = lowering.place(_conditioned([subject], given), line, lowered)
        question = LawQuestion(**place, subject=subject, given=tuple(given))
    else:
        side = lowering.side(asked, line)
        question = Question(**lowering.place(side.text, line, [side.expr]), side=side)
    return lowering.givens, _routed(question, parts), lowering.callers


def lower_claims(
    claims: Sequence[Rel | Assertion], conditions: Sequence[Basic]
) -> tuple[Iterator[Statement], Callers]:
    """The declarations and then the claims, each as if on a line of its own."""
    lowering = Lowering(claims, conditions)
    statements: list[Statement] = [*lowering.givens]
    for claim in claims:
        build = _link if isinstance(claim, Rel) else _assertion
        statements.append(build(lowering, claim, len(statements) + 1))
    return iter([_routed(s, claims) for s in statements]), lowering.callers


def _routed(statement: Statement, expressions: Sequence[Basic]) -> Any:
    """The statement, as one about matrix symbols if the expressions hold any."""
    if isinstance(statement, Given) or not any(e.has(MatrixSymbol, Identity) for e in expressions):
        return statement
    from symprob.objects.matrices import matrix_statement

    return matrix_statement(statement)


def _conditioned(subjects: Sequence[Basic], given: Sequence[Basic]) -> str:
    return " | ".join(", ".join(map(plain, items)) for items in (subjects, given) if items)


def _link(lowering: Lowering, claim: Rel, line: int) -> Statement:
    relation = claim.rel_op.replace("==", "=")
    left = lowering.side(claim.lhs, line)
    right = lowering.side(claim.rhs, line, left.span.end_column + len(relation) + 2)
    place = lowering.place(f"{left.text} {relation} {right.text}", line, [left.expr, right.expr])
    place["span"] = Span(line, left.span.end_column + 1, line, right.span.end_column)
    chain = tuple(dict.fromkeys(left.mentions + right.mentions))
    return Link(**place, left=left, relation=relation, right=right, chain=chain)


def _assertion(lowering: Lowering, claim: Assertion, line: int) -> Statement:
    subjects = tuple(map(lowering.meaning, claim.subjects))
    given = tuple(part for item in claim.given for part in components(lowering.meaning(item)))
    if isinstance(claim, HasLaw):
        recipe, xs = claim.args[-1], [Dummy("x") for _ in subjects]
        joint = isinstance(recipe, JointRecipe)
        law = recipe.joint(xs, lowering.meaning) if joint else recipe.law(xs[0], lowering.meaning)
        text = f"{_conditioned(subjects, given)} ~ {described(law)}"
        kept, law = comparable(subjects, law, lowering.model)
        subject = kept[0] if len(kept) == 1 else Tuple(*kept)
        place = lowering.place(text, line, [subject, *given, *law.symbols])
        return LawClaim(**place, subject=subject, given=given, law=law, law_span=place["span"])
    text = (
        f"{'not ' * claim.negated}{type(claim).__name__.lower()}({_conditioned(subjects, given)})"
    )
    place = lowering.place(text, line, [*subjects, *given])
    if isinstance(claim, Reversible):
        return detailed_balance(subjects[0], claim.negated, place)
    return IndependenceClaim(**place, subjects=subjects, given=given, negated=claim.negated)
