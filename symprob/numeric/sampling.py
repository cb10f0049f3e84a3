"""Draws from a model's laws, each given the draws of those before it."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from sympy import Basic, Expr, Product, Sum, Symbol

from symprob.families.base import Family
from symprob.model.laws import Chain, Law, Piece
from symprob.model.processes import Distinct, Member, OrderStatistic
from symprob.numeric import balls, chains, terms, written
from symprob.numeric.balls import Ball
from symprob.numeric.functions import Array
from symprob.numeric.lowering import Lowering
from symprob.numeric.methods import METHODS
from symprob.numeric.scopes import MOST_NODES, Budget, Scope
from symprob.numeric.terms import Term, term
from symprob.numeric.translation import Bindings
from symprob.results.errors import NoMethodError

if TYPE_CHECKING:
    from numpy.random import Generator

_DRAW = terms.variable(discrete=True)  # the number of the draw that a value belongs to
_ACROSS = {Sum: "total", Product: "product", OrderStatistic: "order", Distinct: "distinct"}
_PER_VALUE = 2  # operations to draw one


class OnDraws(Lowering):
    """Lowers a statistic to a term that is computed from the members of each draw."""

    def statistic(self, e: Basic, bound: Bindings) -> Term:
        if isinstance(e, Member):
            return term("member", _DRAW, self(e.args[1], bound), data=e.args[0])
        body, name, lo, hi = self.indexed(e)
        i = terms.variable(discrete=True)
        rank = [self(e.args[1], bound)] if isinstance(e, OrderStatistic) else []
        parts = self(body, {**bound, name: i}), self(lo, bound), self(hi, bound), *rank
        return term(f"{_ACROSS[type(e)]} across", *parts, data=i)


def _across(scope: Scope, t: Term) -> Ball:
    """A statistic of `t.args[0]`, as the subscript runs between the next two arguments."""
    lo, hi = np.ceil(scope.floats(t.args[1])), np.floor(scope.floats(t.args[2]))
    width = np.max(hi - lo, initial=0) + 1
    if not width * scope.size <= MOST_NODES:
        raise NoMethodError("the sample is too large to draw")
    grid = lo[:, None] + np.arange(int(width))
    inside = grid <= hi[:, None]
    subscripts = Ball(np.where(inside, grid, lo[:, None]), whole=True)
    inner = scope.within({t.data: subscripts}, np.arange(scope.size), grid.shape[1])
    values = inner.floats(t.args[0]).reshape(grid.shape)
    if t.op == "total across":
        found = values.sum(axis=1, where=inside)
    elif t.op == "product across":
        found = values.prod(axis=1, where=inside)
    else:
        values = np.sort(np.where(inside, values, np.nan), axis=1)
        if t.op == "distinct across":
            found = (np.diff(values, axis=1) != 0).all(axis=1).astype(float)
        else:
            place = np.clip(np.rint(scope.floats(t.args[3])) - 1, 0, width - 1).astype(int)
            found = values[np.arange(scope.size), place]
    return scope.shaped(_rounded(found, width))


def _rounded(values: Array, operations: float = 1) -> Ball:
    """With room for rounding, so that sums which are equal in truth are seen to tie."""
    if np.isrealobj(values) and (values == np.rint(values)).all():
        return balls.of_floats(values, whole=True)
    return balls.of_floats(values, np.nan_to_num(operations * balls.EPS * abs(values), posinf=0))


class Draws:
    """Joint draws, made as they are needed. `values` holds them by their variables' terms.

    A written law that has no sampler is drawn from another, and `weight` makes up for that.
    """

    def __init__(
        self,
        lowering: OnDraws,
        point: Mapping[Term, Fraction],
        rng: Generator,
        size: int,
        budget: Budget,
    ) -> None:
        self.lowering, self.rng, self.size = lowering, rng, size
        across = {f"{name} across": _across for name in _ACROSS.values()}
        self.root = Scope.at(point, {**METHODS, **across, "member": self._member}, budget)
        self.values: dict[Term, Array] = {_DRAW: np.arange(size, dtype=float)}
        self.weight: Array | None = None
        self.members: dict[Symbol, Array] = {}  # a row for each draw

    def scope(self, *needed: Term) -> Scope:
        """One row, with the draws of the variables that these terms mention."""
        free = frozenset[Term]().union(*(t.free for t in needed))
        own = {x: balls.of_floats(self.values[x][None]) for x in free if x in self.values}
        return self.root.within(own, self.root.rows, self.size if own else 1)

    def of(self, t: Term) -> Array:
        """A value for each draw, or just one if they are all the same."""
        if t.free.isdisjoint(self.values):
            return self.root.floats(t)
        return self.values[t] if t in self.values else self.scope(t).floats(t)

    def _lowered(self, e: Expr) -> Array:
        return self.of(self.lowering(e, {}))

    def _part(self, rows: Array, law: Law) -> Draws:
        """Some of the draws, perhaps repeated, as far as a law depends on them."""
        part, parents = copy(self), (_DRAW, *map(terms.symbol, law.symbols))
        part.size, part.weight = len(rows), None
        part.values = {x: self.values[x][rows] for x in parents if x in self.values}
        return part

    def clamp(self, name: Symbol, value: Expr) -> None:
        self.values[terms.symbol(name)] = np.broadcast_to(self._lowered(value), self.size)

    def draw(self, law: Law) -> None:
        names = [terms.symbol(name) for name in law.variables]
        if names[0] in self.values:
            return
        self.root.spend(_PER_VALUE * self.size * len(names))
        if len(law.pieces) == 1:
            self._draw_piece(law.pieces[0])
            return
        choice = self._chosen([self._lowered(piece.weight) for piece in law.pieces])
        order = np.argsort(choice.astype(np.min_scalar_type(len(law.pieces))), kind="stable")
        groups = np.split(order, np.bincount(choice, minlength=len(law.pieces)).cumsum()[:-1])
        drawn = {x: np.empty(self.size) for x in names}
        for piece, rows in zip(law.pieces, groups, strict=True):
            if len(rows):
                part = self._part(rows, law)
                part._draw_piece(piece)
                for x in names:
                    drawn[x][rows] = part.values[x]
                if part.weight is not None:
                    self._weigh(rows, part.weight)
        self.values |= drawn

    def _chosen(self, chances: list[Array]) -> Array:
        if all(len(chance) == 1 for chance in chances):
            edges = np.concatenate(chances).cumsum()[:-1]
            return np.searchsorted(edges, self.rng.random(self.size), "right")
        self.root.spend(self.size * len(chances))
        edges = np.cumsum(np.broadcast_arrays(*chances), axis=0)[:-1]
        return np.asarray((self.rng.random(self.size) >= edges).sum(axis=0))

    def _weigh(self, rows: Array | slice, factor: Array) -> None:
        self.weight = np.ones(self.size) if self.weight is None else self.weight
        self.weight[rows] *= factor

    def _draw_piece(self, piece: Piece) -> None:
        alone = piece.symbols.isdisjoint(self.lowering.model.law_of.keys() - {*piece.free})
        if piece.family:
            self.values[terms.symbol(piece.free[0])] = self._of_family(piece.family)
        elif len(piece.free) == 1 and alone:
            total = self.lowering.measure.of_piece(piece, {}).total()
            drawn = written.by_inversion(self.root, total, piece.normalised, self.rng, self.size)
            self.values[terms.symbol(piece.free[0])] = drawn
        elif piece.free:
            self._by_importance(piece, alone)
        for name, value in piece.fixed:
            self.values[terms.symbol(name)] = np.broadcast_to(self._lowered(value), self.size)

    def _of_family(self, family: Family) -> Array:
        parameters = []
        for name, value in family.parameters.items():
            numbers = self._lowered(value)
            numbers = np.rint(numbers).astype(int) if family.declared[name].integer else numbers
            parameters.append(numbers[0] if len(numbers) == 1 else numbers)
        try:
            return np.asarray(family.sample(self.rng, self.size, *parameters), float)
        except ValueError as error:  # NumPy's samplers refuse some extreme parameters
            raise NoMethodError(f"{family} cannot be sampled here") from error

    def _by_importance(self, piece: Piece, alone: bool) -> None:
        # The constant of a kernel in many variables is best left to the draws themselves.
        unscaled = not piece.normalised and alone and len(piece.free) > 2 and piece.weight == 1
        known = piece.normalised or unscaled
        constant = terms.ONE if known else self.lowering.measure.constant(piece, {})
        weight = self.importance_weights(piece, constant)
        self._weigh(slice(None), weight / weight.mean() if unscaled else weight)

    def importance_weights(self, piece: Piece, constant: Term = terms.ONE) -> Array:
        """Spread each variable over its limits, and weigh the draw by the ratio of densities."""
        case = self.lowering.measure.of_piece(piece, {})
        over, spread = case.total(), np.ones(self.size)
        for name, x in zip(piece.free, case.variables, strict=True):
            over = terms.factors(over)[-1]
            if over.data is not x:
                raise NoMethodError("the law's region is empty")
            lo, hi = (np.broadcast_to(self.of(end), self.size) for end in over.args[1:3])
            self.values[x], room = written.proposed(lo, hi, x.data.discrete, self.rng)
            self.values[terms.symbol(name)] = self.values[x]
            over, spread = over.args[0], spread * room
        return np.where(spread > 0, self.of(terms.mul(*case.weights, constant)) * spread, 0.0)

    def _member(self, scope: Scope, t: Term) -> Ball:
        law = self.lowering.model.law_of[t.data]
        draw, subscript = (scope.value(arg).floats()[0] for arg in t.args)
        place = np.rint(subscript) - (not isinstance(law.process, Chain))
        if not (place.min() >= 0 and place.max() * self.size < MOST_NODES):
            raise NoMethodError("the sample is too large to draw")
        if t.data not in self.members:
            self.members |= {x: np.empty((self.size, 0)) for x in law.variables}
        if (more := int(place.max()) + 1 - self.members[t.data].shape[1]) > 0:
            if isinstance(law.process, Chain):
                self._extend_path(t.data, law.process, more)
            else:
                self._extend_sample(law, more)
        return _rounded(self.members[t.data][draw.astype(int), place.astype(int)])

    def _extend_sample(self, law: Law, more: int) -> None:
        part = self._part(np.repeat(np.arange(self.size), more), law)
        part.draw(law)
        if part.weight is not None:
            raise NoMethodError("a sample cannot be drawn from this written law")
        for x in law.variables:
            new = part.values[terms.symbol(x)].reshape(self.size, more)
            self.members[x] = np.hstack([self.members[x], new])

    def _extend_path(self, x: Symbol, chain: Chain, more: int) -> None:
        entries = tuple(self.lowering(entry, {}) for row in chain.rows for entry in row)
        edges = chains.matrices(self.scope(*entries), entries)[0].cumsum(axis=2)[..., :-1]
        self.root.spend(more * self.size * len(chain.rows))
        rows, path = np.arange(self.size) % len(edges), list(self.members[x].T)
        for _ in range(more):
            if path:
                own = edges[rows, path[-1].astype(int) - 1]
                path.append(1.0 + (self.rng.random((self.size, 1)) >= own).sum(axis=1))
            else:
                path.append(self.values[terms.symbol(x)])
        self.members[x] = np.stack(path, axis=1)
