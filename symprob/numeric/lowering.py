"""From quantities to terms: integrals, sums and searches that stand for their definitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, combinations

import sympy
from sympy import Basic, Eq, Expr, Symbol

from symprob.algebra.functions import derivative
from symprob.algebra.relations import conjuncts
from symprob.families.normal import Normal
from symprob.model.model import Kind, Model
from symprob.model.processes import (
    STATISTICS,
    Distinct,
    Member,
    OrderStatistic,
    chain_of,
    of_member,
)
from symprob.model.quantities import (
    Density,
    Expectation,
    Mode,
    Normalizer,
    Quantile,
    Quantity,
    Stationary,
    components,
    is_event,
)
from symprob.numeric import terms
from symprob.numeric.measure import Case, Measure
from symprob.numeric.processes import MOST_WRITTEN, Processes, is_statistic, whole_number
from symprob.numeric.separation import separated
from symprob.numeric.terms import ONE, ZERO, Term, add, compare, mul, neg, sub, term
from symprob.numeric.translation import Bindings, Translator
from symprob.results.errors import InputError, NoMethodError

_OF_PROCESSES = (*STATISTICS, sympy.Sum, sympy.Product)
_INERT = (Quantity, sympy.Integral, sympy.Sum, sympy.Product, sympy.Limit, sympy.Derivative)


class Lowering(Translator):
    def __init__(self, model: Model) -> None:
        self.model, self.measure = model, Measure(self)
        self.processes = Processes(self.measure, model)
        self._done: dict[tuple[object, ...], Term] = {}

    def __call__(self, e: Basic, bound: Bindings) -> Term:
        if isinstance(e, _OF_PROCESSES) and is_statistic(e):
            return bound.get(e) or self.statistic(e, bound)
        return super().__call__(e, bound)

    def statistic(self, e: Basic, bound: Bindings) -> Term:
        """A statistic in terms of members that have been written out."""
        if isinstance(e, Member):
            key = Member(e.args[0], sympy.Integer(whole_number(self(e.args[1], bound))))
            if key not in bound:
                raise NoMethodError(f"{key} has no value")
            return bound[key]
        body, i, *ends = self.indexed(e)
        lo, hi = (whole_number(self(end, bound)) for end in ends)
        if hi - lo >= MOST_WRITTEN:
            raise NoMethodError("the sample is too large to write out")
        values = [self(body, {**bound, i: terms.number(k)}) for k in range(lo, hi + 1)]
        if isinstance(e, Distinct):
            ties = (compare("zero", sub(*pair)) for pair in combinations(values, 2))
            return mul(*map(terms.negation, ties))
        if isinstance(e, OrderStatistic):
            rank = whole_number(self(e.args[1], bound))
            return terms.smallest(map(terms.largest, combinations(values, rank)))
        return add(*values) if isinstance(e, sympy.Sum) else mul(*values)

    def indexed(self, e: Basic) -> tuple[Expr, Symbol, Expr, Expr]:
        """The values that a statistic combines: an expression in a subscript, and its range."""
        if isinstance(e, sympy.Sum | sympy.Product):
            i, lo, hi = e.limits[-1]
            return e.func(*e.args[:-1]) if len(e.limits) > 1 else e.function, i, lo, hi
        i = sympy.Dummy()
        samples = [x for x, law in self.model.law_of.items() if law.process]
        return of_member(e.args[0], samples, i), i, sympy.S.One, e.args[-1]

    def other(self, e: Basic, bound: Bindings) -> Term:
        if isinstance(e, Quantity):
            random = self.model.random_in(e) if bound else ()
            kept = {s: t for s, t in bound.items() if random and s.has(*random)}
            bound = {**self.parameters(bound), **kept}
            key = e, *bound.items()
            if key not in self._done:
                definition = e.definition(self.model)
                lower = self.primitive if definition is None else self
                self._done[key] = lower(e if definition is None else definition, bound)
            return self._done[key]
        if isinstance(e, sympy.Limit):
            return self._limit(e, bound)
        if isinstance(e, sympy.Derivative):
            return self._derivative(e.expr, list(e.variable_count), bound)
        if isinstance(e, sympy.Subs):
            values = {name: self(at, bound) for name, at in zip(e.variables, e.point, strict=True)}
            return self(e.expr, {**bound, **values})
        return super().other(e, bound)

    def primitive(self, q: Quantity, bound: Bindings) -> Term:
        if isinstance(q, Expectation):
            return self.expectation(q, bound, lambda case: self(q.subject, case.bound))
        if isinstance(q, Density):
            return self.density(q, bound, [self(at, bound) for at in components(q.args[1])])
        if isinstance(q, Normalizer):
            return self._normaliser(q, bound)
        if isinstance(q, Stationary):
            rows = chain_of(q.subject, self.model).rows
            return term("stationary", *(self(e, bound) for e in (q.args[1], *chain(*rows))))
        if len(components(q.subject)) > 1:
            raise NoMethodError(f"{q.spellings[0]} of several variables has no numeric method")
        if isinstance(q, Quantile):
            return self.quantile(q, bound)
        if isinstance(q, Mode):
            return self.mode(q, bound)
        return super().other(q, bound)

    def parameters(self, bound: Bindings) -> Bindings:
        return {s: t for s, t in bound.items() if s.is_Symbol and s not in self.model.law_of}

    def cases(self, q: Quantity, bound: Bindings) -> list[Case]:
        """The joint law of all that the quantity mentions, weighed by its condition."""
        found = self.processes.cases([*q.operands[: q.subjects], *q.given], self.parameters(bound))
        for item in (part for each in q.given if not is_event(each) for part in components(each)):
            found = self._pinned(found, item, self(item, bound))
        for event in conjuncts(q.events):
            if isinstance(event, Eq):
                sides = zip(components(event.lhs), components(event.rhs), strict=True)
                for left, right in sides:
                    subject = left - right if self.model.is_random(right) else left
                    value = self(right if subject is left else sympy.S.Zero, self.parameters(bound))
                    found = self._pinned(found, subject, value)
            else:
                found = [case.times(self(event, case.bound)) for case in found]
        return found

    def _pinned(self, cases: list[Case], subject: Expr, at: Term) -> list[Case]:
        jumps = not subject.is_Symbol and self.model.kind(subject) is Kind.DISCRETE
        return [part for case in cases for part in self.measure.pinned(case, subject, at, jumps)]

    def expectation(self, q: Quantity, bound: Bindings, body: Callable[[Case], Term]) -> Term:
        cases = self.cases(q, bound)
        return self._conditional(q, bound, cases, [(c, _mean(c, body(c))) for c in cases])

    def density(self, q: Quantity, bound: Bindings, point: list[Term]) -> Term:
        cases = pinned = self.cases(q, bound)
        if len(point) != len(components(q.subject)):
            raise InputError(f"{q} needs one value for each variable")
        for subject, at in zip(components(q.subject), point, strict=True):
            pinned = self._pinned(pinned, subject, at)
        # A density at a random point is needed at every node of another integral.
        pieces = (piece for law in self.model.ancestry([q]) for piece in law.pieces)
        normal = all(isinstance(piece.family, Normal) or not piece.free for piece in pieces)
        plain = not (q.events or q.has(*STATISTICS) or any(case.solved for case in pinned))
        total = Case.of_normals if normal and plain and self.model.is_random(q) else Case.total
        return self._conditional(q, bound, cases, [(c, total(c)) for c in pinned], total)

    def _conditional(
        self,
        q: Quantity,
        bound: Bindings,
        cases: list[Case],
        totals: list[tuple[Case, Term]],
        weight: Callable[[Case], Term] = Case.total,
    ) -> Term:
        """Divide by the weight of the condition. Atoms, where there are any, outweigh densities."""
        above = _by_thinness(totals)
        below = _by_thinness((case, weight(case)) for case in cases) if q.given else {0: ONE}
        result = None
        for thinness in sorted(below, reverse=True):
            layers = [total for k, total in sorted(above.items()) if k >= thinness]
            value = _thickest(layers) if isinstance(q, Density | Mode) else layers[0]
            if q.given:
                value = term("given", value, below[thinness], data=q.args[-1])
            result = (
                terms.cases(compare("positive", below[thinness]), value, result)
                if result
                else value
            )
        assert result
        for mass in () if result.is_formula else self._written_masses(q, bound):
            result = term("checked", result, mass)
        return result

    def _written_masses(self, q: Quantity, bound: Bindings) -> Iterator[Term]:
        """A written density may not be one, or may hide a peak: its mass tells."""
        for law in self.model.ancestry([q]):
            if any(piece.written and piece.normalised for piece in law.pieces):
                key = law.variables, *self.parameters(bound).items()
                if key not in self._done:
                    laws = self.model.ancestry(law.variables)
                    cases = self.measure.cases(laws, self.parameters(bound))
                    self._done[key] = add(*(case.total() for case in cases))
                yield self._done[key]

    def _normaliser(self, q: Quantity, bound: Bindings) -> Term:
        law = self.model.law_of.get(components(q.subject)[0])
        if law is None or len(law.pieces) > 1 or set(law.variables) != set(components(q.subject)):
            raise NoMethodError("a normaliser needs the variables of one kernel")
        return self.measure.constant(law.pieces[0], bound)

    def quantile(self, q: Quantity, bound: Bindings) -> Term:
        x = terms.variable()
        below, above = (
            self.expectation(q, bound, partial(self._beyond, q.subject, x, side))
            for side in (False, True)
        )
        discrete = ONE if self.model.kind(q.subject) is Kind.DISCRETE else ZERO
        return term("quantile", below, above, self(q.args[1], bound), discrete, data=x)

    def _beyond(self, subject: Expr, x: Term, upper: bool, case: Case) -> Term:
        excess = sub(self(subject, case.bound), x)
        return compare("positive", excess) if upper else compare("nonnegative", neg(excess))

    def mode(self, q: Quantity, bound: Bindings) -> Term:
        kind, x = self.model.kind(q.subject), terms.variable()
        if kind is None:
            raise NoMethodError("a mode needs a law that is wholly discrete or continuous")
        density = self.density(q, bound, [x])
        while density.op in ("given", "checked"):  # a constant factor does not move the mode
            density = density.args[0]
        return term("mode", density, ONE if kind is Kind.DISCRETE else ZERO, data=x)

    def _limit(self, e: sympy.Limit, bound: Bindings) -> Term:
        body, name, target, direction = e.args
        x = terms.variable(discrete=name in self.model.domain.integers)
        inner = {**bound, name: x}
        body, target = self(body, inner), self(target, bound)
        stated = (self(c, inner) for c in self.model.domain.constraints if c.has(name))
        allowed = [c for c in stated if c.free <= body.free | target.free | {x}]
        if str(direction) != "+-":
            beyond = sub(x, target)
            allowed = [compare("positive", beyond if str(direction) == "+" else neg(beyond))]
        return term("limit", body, target, mul(*allowed), data=x)

    def _derivative(self, e: Expr, orders: list[tuple[Symbol, Expr]], bound: Bindings) -> Term:
        if not orders:
            return self(e, bound)
        if isinstance(e, sympy.Derivative):
            return self._derivative(e.expr, [*e.variable_count, *orders], bound)
        (name, order), *others = orders
        if not (order.is_Integer and name.is_Symbol):
            raise NoMethodError("a derivative's order must be a whole number")
        if not e.has(*_INERT):
            for _ in range(order):
                e = derivative(e, name)
            if e.has(sympy.Derivative, sympy.Subs):
                raise NoMethodError("this function has no numeric derivative")
            return self._derivative(e, others, bound)
        x = terms.variable()
        order = sum(count for other, count in orders if other == name)
        body = self._derivative(e, [pair for pair in others if pair[0] != name], {**bound, name: x})
        return term("derivative", body, self(name, bound), terms.number(int(order)), data=x)


def _mean(case: Case, body: Term) -> Term:
    """In several dimensions, an infinite total is settled by its positive and negative parts."""
    total = case.total(body)
    if len(case.variables) < 2 or all(f.op in terms.CONDITIONS for f in terms.factors(body)):
        return total
    parts = (case.total(terms.largest([side, ZERO])) for side in (body, neg(body)))
    whole, quick = term("absolutely", total, *parts), separated(case, body, total)
    return term("either", quick, whole) if quick else whole


def _by_thinness(totals: Iterable[tuple[Case, Term]]) -> dict[int, Term]:
    groups: dict[int, list[Term]] = {}
    for case, total in totals:
        groups.setdefault(case.thinness, []).append(total)
    return {thinness: add(*group) for thinness, group in groups.items()}


def _thickest(totals: list[Term]) -> Term:
    """The first that is positive, or else the last."""
    first, *others = totals
    return terms.cases(compare("positive", first), first, _thickest(others)) if others else first
