"""From Python objects to the model and statements that the notation would have built."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sympy import Basic, Dummy, Expr, Float, MatrixExpr, Rational, Rel, Symbol

from symprob.algebra.relations import conjuncts
from symprob.model.model import Model
from symprob.model.quantities import Quantity
from symprob.model.statements import (
    Given,
    LawQuestion,
    Link,
    Question,
    Rounding,
    Side,
    Statement,
)
from symprob.objects.quantities import LawOf
from symprob.objects.symbols import sign_constraints
from symprob.objects.variables import RandomVariable
from symprob.render.plain import plain
from symprob.results.errors import InputError, Span

Callers = dict[Symbol, Basic]
"""For each symbol of the model, the caller's symbol or variable."""


def lower_question(
    asked: Expr | LawOf, conditions: Sequence[Basic]
) -> tuple[list[Given], Question | LawQuestion, Callers]:
    parts = (asked.subject, *asked.given) if isinstance(asked, LawOf) else (asked,)
    lowering = _Lowering(parts, conditions)
    question: Question | LawQuestion
    if isinstance(asked, LawOf):
        subject, *given = map(lowering.lower, parts)
        text = f"{plain(subject)} | {', '.join(map(plain, given))}".removesuffix(" | ")
        place = lowering.place(text)
        question = LawQuestion(**place, subject=subject, given=tuple(given))
    else:
        side = lowering.side(asked, len(lowering.givens) + 1)
        question = Question(**lowering.place(side.text), side=side)
    return lowering.givens, _routed(question, parts), lowering.callers


def lower_claims(
    claims: Sequence[Rel], conditions: Sequence[Basic]
) -> tuple[Iterator[Statement], Callers]:
    """The declarations and then the claims, each as if on a line of its own."""
    lowering = _Lowering(claims, conditions)
    statements: list[Statement] = [*lowering.givens]
    for claim in claims:
        line, relation = len(statements) + 1, claim.rel_op.replace("==", "=")
        left = lowering.side(claim.lhs, line)
        right = lowering.side(claim.rhs, line, left.span.end_column + len(relation) + 2)
        statements.append(
            Link(
                span=Span(line, left.span.end_column + 1, line, right.span.end_column),
                text=f"{left.text} {relation} {right.text}",
                model=lowering.model,
                left=left,
                relation=relation,
                right=right,
                chain=tuple(dict.fromkeys(left.mentions + right.mentions)),
            )
        )
    return iter([_routed(s, claims) for s in statements]), lowering.callers


def _routed(statement: Any, expressions: Sequence[Basic]) -> Any:
    """The statement, as one about matrices if the expressions hold any."""
    if isinstance(statement, Given) or not any(e.has(MatrixExpr) for e in expressions):
        return statement
    from symprob.objects.matrices import matrix_statement

    return matrix_statement(statement)


class _Lowering:
    """The model of all the variables that some expressions reach."""

    def __init__(self, expressions: Sequence[Basic], conditions: Sequence[Basic]) -> None:
        leaves: dict[Basic, None] = {}
        for expression in (*expressions, *conditions):
            _collect(expression, leaves)
        self._plain = _plain_symbols(leaves)
        self.callers: Callers = {ours: theirs for theirs, ours in self._plain.items()}
        self.givens: list[Given] = []

        variables = [leaf for leaf in leaves if isinstance(leaf, RandomVariable)]
        laws = [x.recipe.law(self._plain[x], self.lower) for x in variables]
        stated = list(conjuncts(map(self.lower, conditions)))
        for condition in stated:
            if _outermost(condition) or condition.has(*(self._plain[x] for x in variables)):
                hint = "condition on an event inside the quantity, as in E(X, given=X > 0)"
                raise InputError(f"{plain(condition)} is not a condition on parameters", help=hint)
        used = set().union(*(law.symbols for law in laws), *(c.free_symbols for c in stated))
        used.update(*(self.lower(expression).free_symbols for expression in expressions))
        parameters = {s: p for s, p in self._plain.items() if p in used and isinstance(s, Symbol)}
        self.model = Model().assume(
            *(c for symbol, ours in parameters.items() for c in sign_constraints(symbol, ours)),
            *stated,
            integers=[ours for symbol, ours in parameters.items() if symbol.is_integer],
        )
        for law in laws:
            self.model = self.model.declare(law)
            family = law.pieces[0].family if len(law.pieces) == 1 else None
            text = f"{law.variables[0]} ~ {family or 'its given law'}"
            self.givens.append(Given(**self.place(text), laws=(law,)))

    def lower(self, expression: Basic) -> Basic:
        decimals = {f: Rational(*_decimal(f).as_integer_ratio()) for f in expression.atoms(Float)}
        values = self._plain | decimals
        if isinstance(expression, Rel):  # left to the model to decide
            return expression.func(*(a.xreplace(values) for a in expression.args), evaluate=False)
        return expression.xreplace(values)

    def place(self, text: str) -> dict[str, Any]:
        """The fields of a statement on the line after the declarations so far."""
        line = len(self.givens) + 1
        return {"span": Span(line, 1, line, len(text) + 1), "text": text, "model": self.model}

    def side(self, expression: Expr, line: int, column: int = 1) -> Side:
        expr, rounding = self.lower(expression), None
        text = plain(expr)
        if expression.is_Float and not expr.is_Integer:
            decimal = _decimal(expression)
            _, digits, exponent = decimal.as_tuple()
            text, rounding = str(decimal), Rounding(Fraction(10) ** int(exponent), len(digits))
        span = Span(line, column, line, column + len(text))
        return Side(expr, span, text, _outermost(expr), rounding)


def _collect(node: Basic, leaves: dict[Basic, None]) -> None:
    """Gather symbols and variables, each variable after those that its law mentions."""
    if node in leaves:
        return
    for part in [node.recipe] if isinstance(node, RandomVariable) else node.args:
        _collect(part, leaves)
    if isinstance(node, Symbol | RandomVariable):
        leaves[node] = None


def _plain_symbols(leaves: Iterable[Basic]) -> dict[Basic, Symbol]:
    """A symbol with no assumptions for each: of the same name, or a spare one if it has none."""
    owners: dict[str, Basic] = {}
    variables: dict[Dummy, Basic] = {}
    nameless = []
    for leaf in leaves:
        if isinstance(leaf, RandomVariable) and variables.setdefault(leaf.identity, leaf) != leaf:
            hint = "substitute in the whole expression, or use at="
            raise InputError(f"{leaf} appears with two different laws", help=hint)
        if isinstance(leaf, Dummy) or not leaf.name:
            nameless.append(leaf)
        elif owners.setdefault(leaf.name, leaf) != leaf:
            hint = "rename one, or use the same object in both places"
            raise InputError(f"two different variables or symbols are named {leaf.name}", help=hint)
    for leaf in nameless:
        stems = [leaf.name] if leaf.name else "XYZ"
        names = itertools.chain(stems, (f"{stems[0]}{n}" for n in itertools.count(1)))
        owners[next(name for name in names if name not in owners)] = leaf
    return {leaf: Symbol(name) for name, leaf in owners.items()}


def _decimal(number: Float) -> Decimal:
    """The decimal that a float stands for: the shortest that gives it back."""
    double = float(number)
    return Decimal(repr(double) if Float(double) == number else str(number))


def _outermost(expression: Basic) -> tuple[Quantity, ...]:
    if isinstance(expression, Quantity):
        return (expression,)
    return tuple(dict.fromkeys(q for part in expression.args for q in _outermost(part)))
