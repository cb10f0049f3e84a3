"""From Python objects to the model that the notation would have built."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sympy import Basic, Dummy, Expr, Float, Product, Rational, Rel, Sum, Symbol

from symprob.algebra.relations import conjuncts
from symprob.algebra.rewriting import rebuilt
from symprob.model.events import Events
from symprob.model.laws import Law, Requirement, Sample
from symprob.model.model import Model
from symprob.model.processes import Member
from symprob.model.quantities import Quantity, Stationary, Transition
from symprob.model.statements import Given, Rounding, Side
from symprob.notation import members
from symprob.notation.scope import Scope
from symprob.objects.claims import Arbitrary, Assertion, Independent
from symprob.objects.joint import Component
from symprob.objects.processes import Chained, Statistic
from symprob.objects.symbols import sign_constraints
from symprob.objects.variables import RandomVariable
from symprob.render.plain import plain
from symprob.results.errors import InputError, Span

Callers = dict[Symbol, Basic]
"""For each symbol of the model, the caller's symbol or variable."""


class Lowering:
    """The model of all the variables that some expressions reach."""

    def __init__(self, expressions: Sequence[Basic], conditions: Sequence[Basic]) -> None:
        leaves: dict[Basic, None] = {}
        for expression in (*expressions, *conditions):
            _collect(expression, leaves)
        self._plain = _plain_symbols(leaves)
        self.callers: Callers = {ours: theirs for theirs, ours in self._plain.items()}
        self.givens: list[Given] = []
        self._implied: list[Requirement] = []

        variables = [leaf for leaf in leaves if isinstance(leaf, RandomVariable)]
        arbitrary = [self._plain[x] for x in variables if isinstance(x.recipe, Arbitrary)]
        self._events = Events(tuple(arbitrary))
        stated = list(conjuncts(map(self.lower, conditions)))
        random = [c for c in stated if _outermost(c) or c.has(*(self._plain[x] for x in variables))]
        used = set().union(
            *(e.free_symbols for e in (*expressions, *conditions, *(x.recipe for x in variables)))
        )
        parameters = {s: p for s, p in self._plain.items() if s in used and isinstance(s, Symbol)}
        self.model = Model().assume(
            *(c for symbol, ours in parameters.items() for c in sign_constraints(symbol, ours)),
            *(condition for condition in stated if condition not in random),
            integers=[ours for symbol, ours in parameters.items() if symbol.is_integer],
        )
        for x in variables:
            if self._plain[x] not in self.model.law_of:
                self._declare(x)
        for condition in random:
            self._assume_of_events(condition)

    def _declare(self, x: RandomVariable) -> None:
        recipe, xs = x.recipe, [self._plain[x]]
        if isinstance(recipe, Chained):
            rows, start = map(self.lower, recipe.args)
            self.model, law = members.with_chain(self.model, xs[0], rows, list(start) or None)
            laws = [law]
        else:
            if isinstance(recipe, Component):
                xs = [self._plain[sibling] for sibling in recipe.siblings]
                laws = recipe.whole.laws(xs, self.meaning)
            else:
                laws = [recipe.declared(xs[0], self.meaning)]
            self.model, self._implied = members.narrowed(self.model, self._implied), []
            for law in laws:
                self.model = self.model.declare(law)
        names = ", ".join(map(str, xs))
        text = f"{names} ~ {described(laws[0]) if len(laws) == 1 else 'their given law'}"
        text = f"events {names}" if isinstance(recipe, Arbitrary) else text
        line = len(self.givens) + 1
        span = Span(line, 1, line, len(text) + 1)
        self.givens.append(Given(span=span, text=text, model=self.model, laws=tuple(laws)))

    def _assume_of_events(self, condition: Basic) -> None:
        events = self._events
        if not events.variables or not set(self.model.law_of) & condition.free_symbols <= set(
            events.variables
        ):
            hint = "condition on an event inside the quantity, as in E(X, given=X > 0)"
            shown = (
                "an assumption about variables"
                if isinstance(condition, Assertion)
                else plain(condition)
            )
            raise InputError(f"{shown} is not a condition on parameters", help=hint)
        if not isinstance(condition, Assertion):
            self._events = events.assuming(condition, self.model)
        else:
            assume = events.independent if isinstance(condition, Independent) else events.disjoint
            self._events = assume(condition.subjects, condition.given)

    def lower(self, expression: Basic) -> Basic:
        """In the model's symbols, with exact numbers."""
        decimals = {f: Rational(*_decimal(f).as_integer_ratio()) for f in expression.atoms(Float)}
        values = self._plain | decimals
        if isinstance(expression, Rel):  # left to the model to decide
            return expression.func(*(a.xreplace(values) for a in expression.args), evaluate=False)
        return expression.xreplace(values)

    def meaning(self, expression: Basic) -> Basic:
        """Lowered, and with its statistics written as the model has them."""
        return self._resolved(self.lower(expression))

    def _resolved(self, e: Basic) -> Basic:
        if not e.has(Member, Statistic, Stationary, Transition, *self._processes):
            return e
        outer, self._implied = self._implied, []
        e = rebuilt(e, tuple(map(self._resolved, e.args))) if e.args else e
        needs, model = self._implied, self.model
        if isinstance(e, Sum | Product):
            for limits in e.limits:
                needs = members.over_range(needs, *limits)
        elif isinstance(e, Member):
            needs += members.member_needs(e.args[0], e.args[1], model)
        elif isinstance(e, Statistic):
            e, own = members.statistic(e.args[0].name, e.args[1], model, e.args[2])
            needs += own
        elif isinstance(e, Stationary | Transition):
            needs += [n for at in e.operands[1:] for n in members.state_needs(e.subject, at, model)]
        elif isinstance(e, Quantity):
            members.require_members(e, model)
        elif isinstance(e, Rel):
            needs += members.comparison_needs(e, model)
        self._implied = outer + needs
        return e

    @property
    def _processes(self) -> list[Symbol]:
        return [x for law in self.model.laws if law.process for x in law.variables]

    def place(self, text: str, line: int, about: Sequence[Basic]) -> dict[str, Any]:
        """The fields of the statement that has just been lowered, which is about these."""
        model = Scope(self.model, events=self._events).model_for(about, self._implied)
        self._implied = []
        return {"span": Span(line, 1, line, len(text) + 1), "text": text, "model": model}

    def side(self, expression: Expr, line: int, column: int = 1) -> Side:
        expr, rounding = self.meaning(expression), None
        text = plain(self.lower(expression))
        if expression.is_Float and not expr.is_Integer:
            decimal = _decimal(expression)
            _, digits, exponent = decimal.as_tuple()
            text, rounding = str(decimal), Rounding(Fraction(10) ** int(exponent), len(digits))
        span = Span(line, column, line, column + len(text))
        return Side(expr, span, text, _outermost(expr), rounding)


def described(law: Law) -> str:
    family = law.pieces[0].family if len(law.pieces) == 1 else None
    return f"{'iid ' * isinstance(law.process, Sample)}{family or 'its given law'}"


def _collect(node: Basic, leaves: dict[Basic, None]) -> None:
    """Gather symbols and variables, each variable after those that its law mentions."""
    if node in leaves:
        return
    if isinstance(node, RandomVariable) and isinstance(node.recipe, Component):
        _collect(node.recipe.whole, leaves)
        leaves.update(dict.fromkeys(node.recipe.siblings))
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
