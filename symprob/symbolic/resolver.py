"""Replaces each quantity in an expression by its formula, within one case."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Basic, Dummy, Eq, Expr, Piecewise, Product, Rel, S, Sum, Symbol, Tuple, log
from sympy.logic.boolalg import Boolean

from symprob.algebra.functions import Indicator
from symprob.algebra.regions import as_function
from symprob.algebra.relations import eq
from symprob.algebra.rewriting import CALCULUS, rebuilt, substitute
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Work
from symprob.model import quantities as q
from symprob.model.laws import Chain
from symprob.model.model import Kind, Model
from symprob.model.processes import Member, chain_of
from symprob.model.quantities import Quantity, components, is_event
from symprob.results.errors import InputError, NoMethodError
from symprob.symbolic import calculus
from symprob.symbolic.averages import Averages, Excluded
from symprob.symbolic.chains import stationary
from symprob.symbolic.reductions import reductions
from symprob.symbolic.shapes import Shape

OFF_SUPPORT = "the point is off the support"


def resolve(e: Expr, model: Model, work: Work) -> Expr:
    return Resolver(model, work)(e)


def point_of(quantity: Basic, model: Model) -> tuple[Basic, Basic] | None:
    """The subject and point of a quantity that is stated on the support. P(X = k) is one."""
    if isinstance(quantity, Quantity) and quantity.on_support:
        return quantity.args[0], quantity.args[1]
    if isinstance(quantity, q.Probability) and isinstance(quantity.subject, Eq):
        subject, point = quantity.subject.args
        if not model.is_random(point) and model.kind(subject) is Kind.DISCRETE:
            return subject, point
    return None


class Resolver:
    """The points of the `roaming` quantities range over their supports."""

    def __init__(
        self, model: Model, work: Work, roaming: frozenset[Quantity] = frozenset()
    ) -> None:
        self.model, self.work, self.roaming = model, work, roaming
        self.averages, self.for_a_claim = Averages(model, work), False
        self._found: dict[Basic, Expr] = {}

    def __call__(self, e: Basic) -> Basic:
        if e.is_Atom or not e.has(Quantity, *CALCULUS):
            return e
        if e not in self._found:
            if isinstance(e, Quantity):
                self._found[e] = self._on_support(e)
            elif isinstance(e, Sum | Product) and self.model.is_random(e):
                self._found[e] = self._statistic(e)
            elif isinstance(e, CALCULUS):
                self._found[e] = calculus.evaluate(e, self.model, self.work, resolve)
            else:
                self._found[e] = rebuilt(e, tuple(map(self, e.args)))
        return self._found[e]

    def _statistic(self, e: Expr) -> Expr:
        """A sum over a sample stays a sum, with the quantities in it resolved."""
        inside = {inner: self(inner) for inner in e.atoms(Quantity) if not inner.has(*e.variables)}
        return e.xreplace(inside)

    def _on_support(self, quantity: Quantity) -> Expr:
        place = point_of(quantity, self.model) if quantity in self.roaming else None
        if place is None:
            return self._quantity(quantity)
        subjects, point = map(components, place)
        law = None if quantity.given else self.averages.own_law(subjects)
        if law is not None:
            at = dict(zip(law.variables, point, strict=False))
            regions = [[*p.region, *(eq(*pair) for pair in p.fixed)] for p in law.pieces]
            if not any(all(self.work.decide(substitute(c, at)) for c in r) for r in regions):
                raise Excluded(OFF_SUPPORT)
        value = self._quantity(quantity)
        if law is None and (value == 0 or value is S.NaN):
            raise Excluded(OFF_SUPPORT)
        if law is None and value == 1 and isinstance(quantity, q.Cdf | q.Survival):
            raise Excluded(OFF_SUPPORT)
        return value

    def _quantity(self, quantity: Quantity) -> Expr:
        if self.model.is_random(quantity):
            return self._random(quantity)
        if isinstance(quantity, q.Cumulant) and not quantity.args[1].is_Integer:
            return self._cumulant(quantity)
        definition = quantity.definition(self.model)
        if definition is not None:
            if not isinstance(definition, q.CentralMoment | q.StandardisedMoment):
                self.work.step("by definition", quantity, definition)
            return simplified(self(definition), self.work.domain)
        subject, *points = (self(operand) for operand in quantity.operands)
        events = [self(event) for event in quantity.events]
        value = self._primitive(quantity, subject, points, events)
        value = without_switches(value, self.work) if value.has(Indicator, Piecewise) else value
        value = simplified(value, self.work.domain)
        self.work.step("so", quantity, value)
        return value

    def _primitive(
        self, quantity: Quantity, subject: Basic, points: list[Basic], events: Sequence[Boolean]
    ) -> Expr:
        if isinstance(quantity, q.Normalizer):
            return self._normalizer(components(subject))
        if isinstance(quantity, q.Stationary):
            return stationary(chain_of(subject, self.model), points[0], self.work)
        if isinstance(subject, Tuple) and not isinstance(quantity, q.Density):
            raise NoMethodError(f"{quantity.spellings[0]} is taken of one variable at a time")
        averaged = isinstance(quantity, q.Expectation)
        if averaged and subject.has(*NOT_FINITE) and not subject.has(Indicator, Rel, Sum):
            value = simplified(subject, self.work.domain)
            return value if value.is_Atom else S.NaN
        if averaged and not events and (linear := self._term_by_term(subject)) is not None:
            return linear
        failure = NoMethodError("no rule applies")
        for reduce in reductions(Tuple(subject, *events), averaged, self.model):
            attempt = self.work.branch()
            try:
                (plain, *given), model = reduce(attempt)
                averages = self.averages if model is self.model else Averages(model, attempt)
                if averaged:
                    value = averages.expectation(plain, given)
                elif isinstance(quantity, q.Density):
                    value = averages.density(components(plain), components(points[0]), given)
                else:
                    shape = Shape(plain, given, model, averages.work)
                    value = shape.quantile(points[0]) if points else shape.mode(self.for_a_claim)
            except NoMethodError as error:
                failure = error
            else:
                self.work.adopt(attempt)
                return value
        raise failure

    def _term_by_term(self, subject: Expr) -> Expr | None:
        """The mean of a sum whose terms are not alike: along a chain, or weighted."""
        weight, total = subject.as_independent(*self.model.law_of, as_Add=False)
        if not isinstance(total, Sum) or self.model.is_random(Tuple(*total.limits)):
            return None
        members = total.atoms(Member)
        weighted = total.function.xreplace(dict.fromkeys(members, Dummy())).has(*total.variables)
        if not weighted and not any(
            isinstance(self.model.law_of[m.args[0]].process, Chain) for m in members
        ):
            return None
        return weight * self(Sum(q.Expectation(total.function), *total.limits))

    def _normalizer(self, subjects: Sequence[Basic]) -> Expr:
        law = self.model.law_of.get(subjects[0])
        if law is None or set(subjects) != set(law.variables) or len(law.pieces) > 1:
            raise InputError("normalizer takes the variables of one declared kernel")
        piece = law.pieces[0]
        return S.One if piece.normalised else self.averages.normalizer(piece)

    def _random(self, quantity: Quantity) -> Expr:
        """A quantity given a variable, or taken at one, is a function of that variable."""
        model, work = self.model, self.work
        if isinstance(quantity, q.Density) and not quantity.given:
            law = self.averages.own_law(components(quantity.subject))
            if law is not None and len({bool(piece.continuous) for piece in law.pieces}) == 1:
                return self.averages.written_density(law, components(self(quantity.args[1])))
        values: dict[Symbol, Expr] = {}

        def observed(e: Expr) -> Expr:
            if not model.is_random(e):
                return e
            beside = (quantity, *values, *model.parameters_of(quantity))
            values[y := work.variable("y z w", *beside)] = self(e)
            return y

        given = [
            item if is_event(item) else eq(part, observed(part))
            for item in quantity.given
            for part in components(item)
        ]
        points = [
            Tuple(*map(observed, point)) if isinstance(point, Tuple) else observed(point)
            for point in quantity.operands[quantity.subjects :]
        ]
        fixed = quantity.func(*quantity.operands[: quantity.subjects], *points, given=given)
        known = model.joint_domain(values.values(), work.domain)
        whole = [y for y, e in values.items() if known.is_integer(e)]

        def value(inside: Work) -> Expr:
            try:
                return resolve(fixed, model, inside)
            except Excluded:  # a value that the variable never takes
                return S.Zero

        function = as_function(value, list(values), work.domain.given(integers=whole), work)
        return substitute(function, values)

    def _cumulant(self, quantity: Quantity) -> Expr:
        x, order = quantity.operands
        t = self.work.variable("t s", quantity, *self.model.parameters_of(quantity))
        inner = self.work.branch()
        cgf = log(resolve(q.Mgf(x, t, given=quantity.given), self.model, inner))
        value = calculus.derivative_of_order(cgf, t, order, inner)
        inner.conditions = [substitute(c, {t: S.Zero}) for c in inner.conditions]
        self.work.adopt(inner)
        self.work.step(
            "differentiate log mgf at 0", quantity, value := substitute(value, {t: S.Zero})
        )
        return value
