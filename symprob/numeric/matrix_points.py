"""Random small matrices, of several shapes, that meet what a model assumes."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from sympy import Basic, Matrix, MatrixSymbol, Symbol, eye

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrices import MatrixAlgebra
from symprob.model.matrices import Gaussian, free_vectors, laws_of
from symprob.numeric.matrix_values import Entries, ExactValues, MatrixPoint, UndefinedError
from symprob.numeric.points import contains, generic_points

Sizes = dict[Symbol, Fraction]

_ATTEMPTS = 12
_MOST_SHAPES = 1_500
_LARGEST = 12


class MatrixSpace:
    """The values that the symbols of some expressions can take."""

    def __init__(
        self,
        expressions: Sequence[Basic],
        domain: Domain,
        laws: Sequence[Gaussian] = (),
        conditions: Sequence[Basic] = (),
    ) -> None:
        """Of `laws`, those that share a symbol with the expressions restrict them."""
        self.conditions, self.rng = conditions, random.Random(0)
        self.laws = laws_of(*expressions)
        everything = [*expressions, *conditions]
        while linked := [
            law for law in laws if law not in self.laws and _restricts(law, everything, domain)
        ]:
            self.laws += linked
            everything += [law.covariance for law in linked]
        self.domain = domain.about(set().union(*(e.atoms(Symbol) for e in everything)))
        matrices = set().union(*(e.atoms(MatrixSymbol) for e in everything))
        self.matrices = sorted(matrices.union(*map(free_vectors, expressions)), key=str)
        self.dimensions = sorted(terms.dimensions_of(*everything), key=str)
        scalars = self.domain.symbols.union(*(e.free_symbols for e in everything))
        self.scalars = sorted((s for s in scalars if s.is_Symbol), key=str)
        self.scalars = [s for s in self.scalars if s not in self.dimensions]

    def shapes(self, largest: int, smallest: int = 1) -> list[Sizes]:
        """Values for the dimensions, the smallest first. They grow if the domain allows none."""
        count, choices = len(self.dimensions), range(smallest, largest + 1)
        if len(choices) ** count <= _MOST_SHAPES:
            tuples = list(product(choices, repeat=count))
        else:
            tuples = [tuple(self.rng.choices(choices, k=count)) for _ in range(_MOST_SHAPES)]
        found = (
            dict(zip(self.dimensions, map(Fraction, sizes), strict=True))
            for sizes in sorted(tuples, key=sum)
        )
        allowed = [sizes for sizes in found if contains(self.domain, sizes)]
        return allowed if allowed or largest >= _LARGEST else self.shapes(largest + 3, smallest)

    def draw(self, sizes: Sizes, reach: int, unit: Fraction = Fraction(1)) -> ExactValues | None:
        """A point whose entries are mostly multiples of `unit`, up to `reach` times it.

        With a reach of 2 or less its scalars are whole numbers, if that is easy.
        """
        for attempt in range(_ATTEMPTS):
            if (point := self._scalars(sizes, reach, reach <= 2 and not attempt)) is None:
                return None
            size = ExactValues(point).size
            # A heavier diagonal makes it likelier that a matrix of blocks is positive definite.
            drawn: dict[Any, Any] = dict(point)
            for symbol in self.matrices:
                rows, cols = map(size, symbol.shape)
                entries = self._entries(symbol, rows, cols, reach, attempt)
                if not isinstance(symbol, terms.OrthogonalMatrix):
                    entries = entries * unit ** (1 + isinstance(symbol, terms.CovarianceMatrix))
                drawn[symbol] = Entries(tuple(map(Fraction, row)) for row in entries.tolist())
            values = ExactValues(drawn)
            with suppress(UndefinedError):
                definite = all(values.is_definite(law.covariance) for law in self.laws)
                if definite and all(map(values.holds, self.conditions)):
                    return values
        return None

    def _scalar(self, symbol: Symbol, reach: int, simple: bool) -> Fraction:
        """Unless it is to be simple, it is never 0 or 1, at which much holds by accident."""
        if simple or symbol in self.domain.integers:
            return Fraction(self.rng.randint(-reach - 1, reach + 1))
        below = 2 * reach + 3
        above = self.rng.randrange(1, below) + below * self.rng.choice((0, 0, 1, reach // 4))
        return Fraction(self.rng.choice((1, -1)) * above, below)

    def _scalars(self, sizes: Sizes, reach: int, simple: bool) -> Sizes | None:
        for attempt in range(10 * _ATTEMPTS):
            whole = simple and attempt < _ATTEMPTS
            point = sizes | {s: self._scalar(s, reach, whole) for s in self.scalars}
            if contains(self.domain, point):
                return point
        numbers = ExactValues(sizes)
        fixed = {symbol: numbers(symbol).item() for symbol in sizes}
        constraints = (c.xreplace(fixed) for c in self.domain.constraints)
        narrowed = Domain(constraints, self.domain.integers - sizes.keys())
        points = [point | sizes for point in generic_points(narrowed, self.scalars, 6)]
        points = [point for point in points if contains(self.domain, point)]
        return self.rng.choice(points) if points else None

    def _entries(self, symbol: Basic, rows: int, cols: int, reach: int, attempt: int) -> Any:
        numbers = [self.rng.randint(-reach, reach) for _ in range(rows * cols)]
        matrix = np.array(numbers, object).reshape(rows, cols)
        lower = np.tril(matrix)
        if isinstance(symbol, terms.CovarianceMatrix):
            return lower @ lower.T + np.diag([1 + attempt * reach**2] * rows).astype(object)
        if isinstance(symbol, terms.SymmetricMatrix):
            return (
                lower
                + np.tril(matrix, -1).T
                + np.diag([attempt // 4 * reach] * rows).astype(object)
            )
        if isinstance(symbol, terms.OrthogonalMatrix):  # Cayley's transform, and reflections
            skew = Matrix(lower - lower.T)
            rotation = ((eye(rows) - skew) * (eye(rows) + skew).inv()).tolist()
            signs = self.rng.choices((1, -1), k=rows)
            return np.array([[Fraction(x.p, x.q) for x in row] for row in rotation]) * signs
        late = cols == 1 and attempt >= _ATTEMPTS // 2  # it may stand in a diag(...)
        return abs(matrix) + 1 if late or isinstance(symbol, terms.PositiveVector) else matrix

    def moderate_points(self) -> Iterator[MatrixPoint]:
        """Points for a cross-check: first those where the dimensions differ and are above 1."""

        def sameness(sizes: Sizes) -> tuple[int, bool]:
            return -len({*sizes.values()}), 1 in sizes.values()

        shapes = sorted(self.shapes(3), key=sameness)[: 2 * _ATTEMPTS]
        for sizes in shapes * 4:
            if values := self.draw(sizes, 4, Fraction(1, 4)):
                yield values.point


def _restricts(law: Gaussian, expressions: Sequence[Basic], domain: Domain) -> bool:
    algebra = MatrixAlgebra(domain)
    if not law.covariance.has(terms.Blocks) and algebra.is_definite(algebra.read(law.covariance)):
        return False
    symbols = law.covariance.free_symbols
    reached = set().union(*(e.free_symbols for e in expressions), terms.dimensions_of(*expressions))
    reached |= domain.about(s for s in reached if s.is_Symbol).symbols
    return not reached.isdisjoint(symbols | terms.dimensions_of(law.covariance))
