"""Seeded Monte Carlo. The standard error comes from repeating the computation on batches."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Eq, Expr, Symbol

from symprob.algebra.relations import conjuncts, eq
from symprob.model.model import Kind, Model
from symprob.model.quantities import (
    Density,
    Expectation,
    Mode,
    Normalizer,
    Quantile,
    Quantity,
    components,
)
from symprob.numeric import balls, terms
from symprob.numeric.formulas import as_values
from symprob.numeric.functions import Array
from symprob.numeric.lowering import Lowering
from symprob.numeric.methods import METHODS
from symprob.numeric.route import estimator, orders_in
from symprob.numeric.sampling import Sample
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term, mul
from symprob.numeric.translation import Bindings
from symprob.results.derivation import Estimate, Point
from symprob.results.errors import NoMethodError

_BATCHES = 100
_FEWEST_HITS = 10
_HEAVY = (
    "the draws look to have infinite variance (tail index {:.2g}), so there is no standard error"
)

Clamps = tuple[tuple[Symbol, Expr], ...]


class _Statistic(NamedTuple):
    """A weighted mean of `body` over the draws, or its quantile at `level`."""

    slot: Term
    quantity: Quantity
    body: Term
    weight: Term
    clamps: Clamps
    level: Term | None


def simulate(expr: Expr, model: Model, point: Point, draws: int, seed: int) -> Estimate | None:
    """The expression's value by Monte Carlo, with a standard error; None if there is no way.

    Where the variance looks infinite the error is inf, and the note says so.
    """
    if draws < 2 * _BATCHES:
        return None
    orders = {name: sympy.Rational(point[name]) for name in orders_in(expr) if name in point}
    plan = _Plan(model)
    try:
        formula = plan(expr.xreplace(orders), {})
        with np.errstate(all="ignore"):
            run = _Run(plan, point, draws - draws % _BATCHES, seed)
            return run.estimate(formula) if plan.statistics else None
    except NoMethodError:
        return None


class _Plan(Lowering):
    """Lowers an expression to a formula in statistics of the draws.

    A quantity that varies from draw to draw, as in E[log pdf(X, X)], is computed, not simulated.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.statistics: list[_Statistic] = []
        self.exact = Lowering(model)

    def primitive(self, q: Quantity, bound: Bindings) -> Term:
        if self.model.is_random(q):
            return self.exact(q, {name: terms.symbol(name) for name in self.model.random_in(q)})
        if bound or isinstance(q, Mode | Normalizer):
            raise NoMethodError("this quantity cannot be simulated")
        subject, level = components(q.subject), None
        if isinstance(q, Density):
            if any(self.model.kind(part) is not Kind.DISCRETE for part in subject):
                raise NoMethodError("a density cannot be simulated")
            pairs = zip(subject, components(q.args[1]), strict=True)
            body = mul(*(self(eq(*pair), {}) for pair in pairs))
        elif isinstance(q, Expectation | Quantile):
            body = self(q.subject, {})
            level = self(q.args[1], {}) if isinstance(q, Quantile) else None
        else:
            raise NoMethodError("this quantity cannot be simulated")
        self.statistics.append(_Statistic(terms.variable(), q, body, *self._condition(q), level))
        return self.statistics[-1].slot

    def _condition(self, q: Quantity) -> tuple[Term, Clamps]:
        """Events reject draws. A continuous variable is clamped, and weighs them by its density."""
        weights, clamps = [], []
        for event in conjuncts(q.events):
            sides = components(event.lhs) + components(event.rhs) if isinstance(event, Eq) else ()
            if all(self.model.kind(side) is Kind.DISCRETE for side in sides):
                weights.append(self(event, {}))
                continue
            name, value = event.args
            law = self.model.law_of.get(name)
            if not law or len(law.variables) > 1 or self.model.is_random(value):
                raise NoMethodError("this condition cannot be simulated")
            weights.append(self._likelihood(name))
            clamps.append((name, value))
        return mul(*weights), tuple(clamps)

    def _likelihood(self, name: Symbol) -> Term:
        cases = self.exact.measure.cases([self.model.law_of[name]], {})
        pinned = [
            self.exact.measure.pinned(case, name, terms.symbol(name), False)[0] for case in cases
        ]
        if not all(case.thinness for case in pinned):
            raise NoMethodError("a law with atoms cannot be clamped")
        return terms.add(*(case.total() for case in pinned))


class _Run:
    def __init__(self, plan: _Plan, point: Point, draws: int, seed: int) -> None:
        self.plan, self.given, self.point = plan, point, as_values(point)
        self.tail_index = math.inf
        rng = np.random.default_rng(seed)
        self.samples: dict[Clamps, Sample] = {}
        for statistic in plan.statistics:
            if statistic.clamps not in self.samples:
                self.samples[statistic.clamps] = Sample(plan.exact, self.point, rng, draws)
                for clamp in statistic.clamps:
                    self.samples[statistic.clamps].clamp(*clamp)
            for law in plan.model.ancestry([statistic.quantity]):
                self.samples[statistic.clamps].draw(law)

    def estimate(self, formula: Term) -> Estimate | None:
        value = self._values(formula, 1)[0].item()
        if not np.isfinite(value):
            return None
        if self.tail_index < 2:
            return Estimate(value, math.inf, "simulation", True, _HEAVY.format(self.tail_index))
        for batches in (_BATCHES, _BATCHES // 5):  # a rare condition needs larger batches
            error = float(np.std(self._values(formula, batches), ddof=1)) / math.sqrt(batches)
            if math.isfinite(error):
                return Estimate(value, error + 1e-13 * abs(value), "simulation", simulated=True)
        return None

    def _values(self, formula: Term, batches: int) -> Array:
        """The formula's value on each batch."""
        found: dict[Term, Array] = {}
        for statistic in self.plan.statistics:
            sample = self.samples[statistic.clamps]
            scope = sample.scope(batches, found)
            weight, body = (
                scope.floats(t).reshape(scope.shape) for t in (statistic.weight, statistic.body)
            )
            body = np.where(weight == 0, 0.0, body)
            if batches == 1:
                self._inspect(statistic, body[0], weight[0])
            if statistic.level:
                level = scope.floats(statistic.level).reshape(scope.shape)[:, :1]
                found[statistic.slot] = _quantiles(body, weight, level)
            else:
                found[statistic.slot] = (body * weight).sum(axis=1) / weight.sum(axis=1)
        own = {slot: balls.of_floats(value[:, None]) for slot, value in found.items()}
        return Scope.at(self.point, METHODS).within(own, np.zeros(batches, int), 1).floats(formula)

    def _inspect(self, statistic: _Statistic, body: Array, weight: Array) -> None:
        """Refuse what rests on a handful of draws, and note the heaviest tail."""
        if not weight.sum() ** 2 >= _FEWEST_HITS * (weight**2).sum() > 0:
            raise NoMethodError("too few draws meet the condition")
        if statistic.level:
            return
        counted = weight > 0
        spread = abs(body[counted] - np.median(body[counted].real)) * weight[counted]
        if np.count_nonzero(spread) < _FEWEST_HITS and statistic.body.op != "number":
            raise NoMethodError("too few draws differ from the rest")
        index = _tail_index(spread[spread > 0])
        if index < 2 and not self._has_its_variance(statistic.quantity, body, weight):
            self.tail_index = min(self.tail_index, index)

    def _has_its_variance(self, q: Quantity, body: Array, weight: Array) -> bool:
        """A high power of a light tail looks heavy. Then the draws show the true mean square."""
        square = Expectation(sympy.Abs(q.subject, evaluate=False) ** 2, given=q.given)
        exact = estimator(square, self.plan.model)(self.given)
        seen = (abs(body) ** 2 * weight).sum() / weight.sum()
        return bool(exact and abs(exact.value) < 2 * seen)


def _quantiles(body: Array, weight: Array, level: Array) -> Array:
    order = np.argsort(body, axis=1)
    below = np.take_along_axis(weight, order, axis=1).cumsum(axis=1)
    place = (below >= level * below[:, -1:]).argmax(axis=1)
    rows = np.arange(len(body))
    return np.where(below[:, -1] > 0, body[rows, order[rows, place]], np.nan)


def _tail_index(sizes: Array) -> float:
    """Hill's estimate of a, where P(size > s) falls like s^-a. The variance is finite if a > 2."""
    count = int(math.sqrt(len(sizes)) / 2)
    if count < _FEWEST_HITS:
        return math.inf
    top = np.partition(sizes, -count - 1)[-count - 1 :]
    if len(np.unique(top)) < count / 20 + 2:  # a few large values, as of a bounded table
        return math.inf
    return float(1 / np.log(top[1:] / top[0]).mean())
