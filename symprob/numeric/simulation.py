"""Seeded Monte Carlo. The standard error comes from repeating the computation on batches."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Eq, Expr, Symbol

from symprob.algebra.relations import conjuncts, eq
from symprob.model.laws import Law
from symprob.model.model import Kind, Model
from symprob.model.quantities import (
    Density,
    Expectation,
    Normalizer,
    Quantile,
    Quantity,
    Stationary,
    components,
)
from symprob.numeric import balls, terms
from symprob.numeric.formulas import as_values
from symprob.numeric.functions import Array
from symprob.numeric.lowering import Lowering
from symprob.numeric.methods import METHODS
from symprob.numeric.route import estimator, orders_in
from symprob.numeric.sampling import Draws, OnDraws
from symprob.numeric.scopes import Budget, Scope
from symprob.numeric.terms import Term, mul
from symprob.numeric.translation import Bindings
from symprob.numeric.windows import WIDTHS, Window
from symprob.results.derivation import Estimate, Point
from symprob.results.errors import NoMethodError

_BATCHES = 100
_FEWEST_HITS = 10
_PILOT = 200  # draws that show what one costs
_FEWEST_DRAWS = 1000
_FEW_LAWS = 8
_WORK = 60  # operations for each draw that was asked for; costlier draws are fewer
_MOST_WORK = 3e7
_HEAVY = (
    "the draws look to have infinite variance (tail index {:.2g}), so there is no standard error"
)

Clamps = tuple[tuple[Symbol, Expr], ...]


class _Statistic(NamedTuple):
    """A weighted mean of `body` over the draws, or its quantile at `level`.

    The weight is confined to where the margins in `given` vanish. With margins in `at`, it is
    their density at 0 that is wanted.
    """

    slot: Term
    quantity: Quantity
    body: Term
    weight: Term
    clamps: Clamps
    given: tuple[Term, ...]
    at: tuple[Term, ...]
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
        with np.errstate(all="ignore"):
            if isinstance(expr, Normalizer):
                return _joint_normaliser(expr, plan, point, draws, seed)
            formula = plan(expr.xreplace(orders), {})
            if not plan.statistics:
                return None
            count, budget = _affordable(plan, point, draws), Budget(_MOST_WORK + 3 * _WORK * draws)
            return _Run(plan, point, count - count % _BATCHES, seed, budget).estimate(formula)
    except NoMethodError:
        return None


def _joint_normaliser(
    q: Normalizer, plan: _Plan, point: Point, draws: int, seed: int
) -> Estimate | None:
    """One over the mean importance weight, for a kernel in several variables."""
    law, *others = plan.model.ancestry([q])
    piece = law.pieces[0]
    if others or len(law.pieces) > 1 or len(piece.free) < 2 or piece.normalised:
        return None
    rng, budget = np.random.default_rng(seed), Budget(_MOST_WORK + 3 * _WORK * draws)
    weight = Draws(plan, as_values(point), rng, draws, budget).importance_weights(piece)
    mass, error = float(weight.mean()), float(weight.std()) / math.sqrt(draws)
    if not error < 0.02 * mass or _tail_index(weight[weight > 0]) < 2:
        return None
    return Estimate(1 / mass, error / mass**2 + 1e-13 / mass, "simulation", simulated=True)


def _affordable(plan: _Plan, point: Point, draws: int) -> int:
    """Fewer draws are made where each needs a large sample, or an integral."""
    laws = plan.model.ancestry(statistic.quantity for statistic in plan.statistics)
    plain = all(s.body.is_formula and s.weight.is_formula for s in plan.statistics)
    if (
        plain
        and len(laws) <= _FEW_LAWS
        and not any(law.process or _is_conditional_kernel(law, plan.model) for law in laws)
    ):
        return draws
    budget = Budget(_MOST_WORK)
    _Run(plan, point, _PILOT, 0, budget)
    each = (_MOST_WORK - budget.left) / _PILOT
    return min(draws, max(_FEWEST_DRAWS, int(_WORK * draws / each)))


def _is_conditional_kernel(law: Law, model: Model) -> bool:
    return not (all(p.normalised for p in law.pieces) or law.symbols.isdisjoint(model.law_of))


class _Plan(OnDraws):
    """Lowers an expression to a formula in statistics of the draws.

    A quantity that varies from draw to draw, as in E[log pdf(X, X)], is computed, not simulated.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.statistics: list[_Statistic] = []
        self.exact = Lowering(model)

    def primitive(self, q: Quantity, bound: Bindings) -> Term:
        if self.model.is_random(q) or isinstance(q, Stationary):
            return self.exact(q, {name: terms.symbol(name) for name in self.model.random_in(q)})
        if bound or not isinstance(q, Density | Expectation | Quantile):
            raise NoMethodError("this quantity cannot be simulated")
        at: tuple[Term, ...] = ()
        if isinstance(q, Density):
            body, at = self._equations(zip(*map(components, q.operands), strict=True))
        else:
            body = self(q.subject, {})
        level = self(q.args[1], {}) if isinstance(q, Quantile) else None
        slot, condition = terms.variable(), self._condition(q)
        self.statistics.append(_Statistic(slot, q, body, *condition, at, level))
        return slot

    def _equations(self, pairs: Iterable[tuple[Expr, Expr]]) -> tuple[Term, tuple[Term, ...]]:
        """The condition that the discrete ones make, and the margins of the others."""
        conditions, margins = [], []
        for pair in pairs:
            if all(self.model.kind(side) is Kind.DISCRETE for side in pair):
                conditions.append(self(eq(*pair), {}))
            else:
                margins.append(terms.sub(*(self(side, {}) for side in pair)))
        return mul(*conditions), tuple(margins)

    def _condition(self, q: Quantity) -> tuple[Term, Clamps, tuple[Term, ...]]:
        """Events reject draws. A continuous variable is clamped, and weighs them by its density."""
        weights, clamps, pairs = [], dict[Symbol, Expr](), []
        for event in conjuncts(q.events):
            if not isinstance(event, Eq):
                weights.append(self(event, {}))
                continue
            for name, value in zip(*map(components, event.args), strict=True):
                law = self.model.law_of.get(name)
                alone = law and len(law.variables) == 1 and all(p.continuous for p in law.pieces)
                if alone and name not in clamps and not self.model.is_random(value):
                    weights.append(self._likelihood(name))
                    clamps[name] = value
                else:
                    pairs.append((name, value))
        condition, margins = self._equations(pairs)
        return mul(*weights, condition), tuple(clamps.items()), margins

    def _likelihood(self, name: Symbol) -> Term:
        cases = self.measure.cases([self.model.law_of[name]], {})
        pinned = (self.measure.pinned(case, name, terms.symbol(name), False)[0] for case in cases)
        return terms.add(*(case.total() for case in pinned))


class _Run:
    """The draws for a plan. The parts of its terms that need no statistic are evaluated once."""

    def __init__(self, plan: _Plan, point: Point, draws: int, seed: int, budget: Budget) -> None:
        self.plan, self.given, self.size = plan, point, draws
        self.root = Scope.at(as_values(point), METHODS, budget)
        self.tail_index = math.inf
        self.windows: dict[Term, Window] = {}
        self.slots = frozenset(statistic.slot for statistic in plan.statistics)
        self.parts: dict[Clamps, dict[Term, Array]] = {}
        self.draws: dict[Clamps, Draws] = {}
        rng = np.random.default_rng(seed)
        for s in plan.statistics:
            if s.clamps not in self.draws:
                self.parts[s.clamps] = {}
                self.draws[s.clamps] = Draws(
                    OnDraws(plan.model), as_values(point), rng, draws, budget
                )
                for clamp in s.clamps:
                    self.draws[s.clamps].clamp(*clamp)
            for law in plan.model.ancestry([s.quantity]):
                self.draws[s.clamps].draw(law)
            for t in (s.body, s.weight, *s.given, *s.at):
                self._evaluate_parts(t, s.clamps)

    def _evaluate_parts(self, t: Term, clamps: Clamps) -> None:
        draws, parts = self.draws[clamps], self.parts[clamps]
        if t in parts or t.free.isdisjoint(draws.values):
            return
        if t.free.isdisjoint(self.slots):
            parts[t] = draws.of(t)
        for arg in () if t in parts else t.args:
            self._evaluate_parts(arg, clamps)

    def estimate(self, formula: Term) -> Estimate | None:
        for weight in (draws.weight for draws in self.draws.values() if draws.weight is not None):
            error = weight.std() / math.sqrt(self.size)
            if not (abs(weight.mean() - 1) <= 5 * error + 1e-9 and error < 0.05):
                raise NoMethodError("the draws do not show a mass of 1")
        value, bias = self._values(formula, 1, inspect=True)[0].item(), 0.0
        if self.windows:
            # Richardson: the bias of a window grows as the square of its width.
            narrow, wide = (self._values(formula, 1, width)[0].item() for width in WIDTHS[::2])
            doubt = sum(window.doubt for window in self.windows.values())
            bias = max(abs(value - wide), abs(value - narrow)) / 3 + doubt * abs(value)
            value += (value - wide) / 3
        if not np.isfinite(value + bias):
            return None
        if self.tail_index < 2:
            return Estimate(value, math.inf, "simulation", True, _HEAVY.format(self.tail_index))
        for batches in (_BATCHES, _BATCHES // 5):  # a rare condition needs larger batches
            values = self._values(formula, batches)
            if self.windows:
                values = values + (values - self._values(formula, batches, WIDTHS[-1])) / 3
            error = math.hypot(float(np.std(values, ddof=1)) / math.sqrt(batches), bias)
            if math.isfinite(error):
                return Estimate(value, error + 1e-13 * abs(value), "simulation", simulated=True)
        return None

    def _on_batches(self, t: Term, clamps: Clamps, found: dict[Term, Array], batches: int) -> Array:
        """A row for each batch, with the statistics found so far at their values for that batch."""
        parts, shape = self.parts[clamps], (batches, self.size // batches)
        if t in parts:
            return parts[t].reshape(shape)
        own = {part: parts[part].reshape(shape) for part in terms.parts_of(t) if part in parts}
        own |= {slot: found[slot][:, None] for slot in t.free & self.slots}
        if not own:
            return np.broadcast_to(self.root.floats(t), shape)
        values = {part: balls.of_floats(value) for part, value in own.items()}
        scope = self.root.within(values, np.zeros(batches, int), shape[1])
        scope.own = frozenset(x for x in t.free if x not in self.root.own)
        return scope.floats(t).reshape(shape)

    def _values(
        self, formula: Term, batches: int, width: float = 1.0, inspect: bool = False
    ) -> Array:
        """The formula's value on each batch."""
        found: dict[Term, Array] = {}
        for s in self.plan.statistics:
            weight, body = (
                self._on_batches(t, s.clamps, found, batches) for t in (s.weight, s.body)
            )
            if (importance := self.draws[s.clamps].weight) is not None:
                importance = importance.reshape(weight.shape)
                weight = np.where(importance == 0, 0.0, weight * importance)
            if s.given or s.at:
                if inspect:
                    margins = [
                        self._on_batches(t, s.clamps, found, 1)[0] for t in (*s.given, *s.at)
                    ]
                    self.windows[s.slot] = Window(margins, (weight * body if s.at else weight)[0])
                kernel, cut = self.windows[s.slot].kernel, len(s.given)
                weight = weight * kernel(width, slice(cut)).reshape(weight.shape)
                body = body * kernel(width, slice(cut, None)).reshape(weight.shape)
            body = np.where(weight == 0, 0.0, body)
            if inspect:
                self._inspect(s, body[0], weight[0])
            if s.level:
                level = self._on_batches(s.level, s.clamps, found, batches)[:, :1]
                found[s.slot] = _quantiles(body, weight, level)
            else:
                found[s.slot] = (body * weight).sum(axis=1) / weight.sum(axis=1)
        own = {slot: balls.of_floats(value[:, None]) for slot, value in found.items()}
        return self.root.within(own, np.zeros(batches, int), 1).floats(formula)

    def _inspect(self, statistic: _Statistic, body: Array, weight: Array) -> None:
        """Refuse what rests on a handful of draws, and note the heaviest tail."""
        if not weight.sum() ** 2 >= _FEWEST_HITS * (weight**2).sum() > 0:
            raise NoMethodError("too few draws meet the condition")
        if statistic.level:
            return
        counted = weight > 0
        spread = abs(body[counted] - np.median(body[counted].real)) * weight[counted]
        if np.count_nonzero(spread) < _FEWEST_HITS and (
            statistic.at or statistic.body.op != "number"
        ):
            raise NoMethodError("too few draws differ from the rest")
        index = _tail_index(spread[spread > 0])
        if index < 2 and not self._has_its_variance(statistic, body, weight):
            self.tail_index = min(self.tail_index, index)

    def _has_its_variance(self, statistic: _Statistic, body: Array, weight: Array) -> bool:
        """A high power of a light tail looks heavy. Then the draws show the true mean square."""
        q = statistic.quantity
        if isinstance(q, Density) or self.draws[statistic.clamps].weight is not None:
            return False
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
    if len(np.unique(top)) < 4:  # a few large values, as of a bounded table
        return math.inf
    return float(1 / np.log(top[1:] / top[0]).mean())
