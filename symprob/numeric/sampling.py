"""Draws from a model's laws, each given the draws of those before it."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from sympy import Expr, Symbol

from symprob.model.laws import Law, Piece
from symprob.numeric import balls, terms
from symprob.numeric.cells import Nodes, Rule, joined
from symprob.numeric.functions import Array
from symprob.numeric.lowering import Lowering
from symprob.numeric.methods import METHODS
from symprob.numeric.quadrature import Quadrature
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

if TYPE_CHECKING:
    from numpy.random import Generator

_TABLE_SIZES = (2**10, 2**15, 2**20)
_MASS_SLACK = 1e-6


class Sample:
    """Joint draws, made as they are needed. `values` holds them by their variables' terms."""

    def __init__(
        self, lowering: Lowering, point: Mapping[Term, Fraction], rng: Generator, size: int
    ) -> None:
        self.lowering, self.rng, self.size = lowering, rng, size
        self.root = Scope.at(point, METHODS)
        self.values: dict[Term, Array] = {}

    def scope(self, batches: int = 1, given: Mapping[Term, Array] | None = None) -> Scope:
        """The draws in rows of equal length, with some symbols given a value for each row."""
        columns = self.size // batches
        values = {x: draws.reshape(batches, columns) for x, draws in self.values.items()}
        values |= {x: value[:, None] for x, value in (given or {}).items()}
        own = {x: balls.of_floats(value) for x, value in values.items()}
        return self.root.within(own, np.zeros(batches, int), columns)

    def of(self, e: Expr) -> Array:
        return self.scope().floats(self.lowering(e, {}))

    def draw(self, law: Law) -> None:
        names = [terms.symbol(name) for name in law.variables]
        if names[0] in self.values:
            return
        choice = np.zeros(self.size, int)
        if len(law.pieces) > 1:
            edges = np.cumsum([self.of(piece.weight) for piece in law.pieces[:-1]], axis=0)
            choice = (self.rng.random(self.size) >= edges).sum(axis=0)
        drawn = {name: np.zeros(self.size) for name in names}
        for place, piece in enumerate(law.pieces):
            if piece.free:
                self.values[terms.symbol(piece.free[0])] = self._of_piece(piece)
            for name, value in piece.fixed:
                self.values[terms.symbol(name)] = self.of(value)
            drawn = {x: np.where(choice == place, self.values[x], drawn[x]) for x in names}
        self.values |= drawn

    def clamp(self, name: Symbol, value: Expr) -> None:
        self.values[terms.symbol(name)] = self.of(value)

    def _of_piece(self, piece: Piece) -> Array:
        if not piece.family:
            return self._by_inversion(piece)
        family = piece.family
        scope, parameters = self.scope(), []
        for name, value in family.parameters.items():
            numbers = scope.value(self.lowering(value, {})).floats()[0]
            numbers = scope.flat(numbers) if numbers.ndim else numbers
            parameters.append(
                np.rint(numbers).astype(int) if family.declared[name].integer else numbers
            )
        try:
            return np.asarray(family.sample(self.rng, self.size, *parameters), float)
        except ValueError as error:  # NumPy's samplers refuse some extreme parameters
            raise NoMethodError(f"{family} cannot be sampled here") from error

    def _by_inversion(self, piece: Piece) -> Array:
        """Draw from a table of a written density, which must hold all of its mass."""
        if len(piece.free) > 1 or not piece.symbols.isdisjoint(
            self.lowering.model.law_of.keys() - set(piece.free)
        ):
            raise NoMethodError("only a written law of one variable alone can be sampled")
        total = self.lowering.measure.of_piece(piece, {}).total()
        mass, error = self.root.value(total).floats()
        if not error < _MASS_SLACK * mass or (piece.normalised and abs(mass - 1) > _MASS_SLACK):
            raise NoMethodError("the density's mass is not 1")
        over = terms.factors(total)[-1]
        log_mass = self.root.value(over).level()
        return (self._counted if piece.discrete else self._continuous)(over, log_mass)

    def _choose(self, shares: Array, slack: float) -> Array | None:
        """Places in a table of probabilities; None if they do not add up to 1."""
        cumulative = np.nan_to_num(shares).ravel().cumsum()
        if abs(cumulative[-1] - 1) > slack or (shares < -1e-12).any():
            return None
        return np.searchsorted(cumulative, self.rng.random(self.size) * cumulative[-1], "right")

    def _continuous(self, over: Term, log_mass: float) -> Array:
        quadrature, rule = Quadrature(self.root, over), Rule(1 / 200, 9)
        quadrature.run()
        cells = joined(quadrature.settled)
        nodes = Nodes(cells, rule.u)
        density = nodes.scope(self.root, over.data).value(over.args[0])
        shares = density.sign() * np.exp(
            density.level() + nodes.log_slope + rule.log_step - log_mass
        )
        chosen = self._choose(shares, 1e-4)
        if chosen is None:
            raise NoMethodError("the density cannot be tabulated")
        cell, column = np.divmod(chosen, rule.size)
        t = rule.t[column] + rule.step * (self.rng.random(self.size) - 0.5)
        return Nodes(cells.only(cell), np.sinh(t)[:, None]).x[:, 0]

    def _counted(self, over: Term, log_mass: float) -> Array:
        lo, hi = (self.root.floats(end)[0] for end in over.args[1:3])
        centre = np.clip(0, np.ceil(lo), np.floor(hi))
        for reach in _TABLE_SIZES:
            k = np.arange(max(np.ceil(lo), centre - reach), min(hi, centre + reach) + 0.5)
            inner = self.root.within(
                {over.data: balls.Ball(k[None], whole=True)}, self.root.rows, len(k)
            )
            mass = inner.value(over.args[0])
            shares = inner.flat(mass.sign() * np.exp(mass.level() - log_mass))
            chosen = self._choose(shares, max(1e-9, 0.5 / self.size))
            if chosen is not None:
                return k[chosen]
        raise NoMethodError("the mass function cannot be tabulated")
