"""Matrix expressions at a point, just as they are written: in exact arithmetic, or in floats."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Determinant, Expr, MatPow, MatrixExpr, Rational, Trace, Transpose
from sympy.polys.matrices import DomainMatrix

from symprob.algebra.matrix_terms import Blocks, Diagonal, Entry, Rank
from symprob.numeric.formulas import value_at
from symprob.results.errors import NoMethodError

Array = Any
"""The last two axes are rows and columns, and a scalar is 1 x 1. Any before them are batches."""


class UndefinedError(ArithmeticError):
    """The expression has no real value at this point."""


class Entries(tuple[tuple[Fraction, ...], ...]):
    """The rows of a matrix at a point. It prints as the notation writes it."""

    def __str__(self) -> str:
        rows = [", ".join(map(str, row)) for row in self]
        return f"[{', '.join(rows if len(self[0]) == 1 else (f'[{row}]' for row in rows))}]"


MatrixPoint = Mapping[Any, Any]
"""A Fraction for each scalar and dimension, and Entries for each matrix."""


class Values:
    """Evaluates in floats."""

    dtype: type = float
    functions: Mapping[type, Any] = {sympy.exp: np.exp, sympy.log: np.log, sympy.Abs: np.abs}

    def __init__(self, point: MatrixPoint, known: Mapping[Basic, Array] | None = None) -> None:
        self.point = point
        self.scalars = {s: v for s, v in point.items() if isinstance(v, Fraction)}
        self.known: dict[Basic, Array] = dict(known or {})

    def size(self, dimension: Expr) -> int:
        return int(dimension.xreplace({s: self.scalars[s] for s in dimension.free_symbols}))

    def __call__(self, e: Expr) -> Array:
        if e not in self.known:
            self.known[e] = self._value(e)
        return self.known[e]

    def _value(self, e: Expr) -> Array:
        if e in self.point:
            rows = self.point[e] if e.is_Matrix else [[self.point[e]]]
            return np.array([[*map(self._number, row)] for row in rows], self.dtype)
        if not e.has(MatrixExpr):
            return np.array([[self._constant(e)]], self.dtype)
        if isinstance(e, sympy.Add):
            return reduce(np.add, map(self, e.args))
        if isinstance(e, sympy.Mul):
            matrices = [self(factor) for factor in e.args if factor.is_Matrix]
            scalars = [self(factor) for factor in e.args if not factor.is_Matrix]
            return reduce(
                np.multiply, scalars + ([reduce(np.matmul, matrices)] if matrices else [])
            )
        if e.is_Matrix:
            return self._matrix(e)
        if isinstance(e, Entry):
            return self(e.args[0])
        if isinstance(e, Trace):
            return self(e.arg).diagonal(0, -2, -1)[..., None, :].sum(-1, keepdims=True)
        if isinstance(e, Determinant):
            return self._determinant(self(e.arg))
        if e.is_Pow:
            return self._power(self(e.base), self(e.exp))
        if type(e) not in self.functions:
            raise NoMethodError(f"{type(e).__name__} cannot be evaluated on matrices")
        if isinstance(e, sympy.log) and (self._signs(self(e.args[0])) <= 0).any():
            raise UndefinedError
        return self.functions[type(e)](self(e.args[0]))

    def _matrix(self, e: MatrixExpr) -> Array:
        rows, cols = map(self.size, e.shape)
        eye = np.eye(rows, cols, dtype=int) * np.array(self._number(Fraction(1)), self.dtype)
        if e.is_Identity or e.is_ZeroMatrix:
            return eye * int(bool(e.is_Identity))
        if isinstance(e, Diagonal):
            return eye * self(e.args[0])
        if isinstance(e, Transpose):
            return self(e.arg).swapaxes(-1, -2)
        if isinstance(e, MatPow) and e.exp.is_Integer:
            base = self(e.base) if e.exp >= 0 else self._inverse(self(e.base))
            return reduce(np.matmul, [base] * abs(e.exp), eye)
        if isinstance(e, Blocks):
            grid = [[self(block) for block in row] for row in e.args]
            batch = np.broadcast_shapes(*(block.shape[:-2] for row in grid for block in row))
            return np.block([[np.broadcast_to(b, batch + b.shape[-2:]) for b in r] for r in grid])
        raise NoMethodError(f"{e} cannot be evaluated")

    def _power(self, base: Array, exponent: Array) -> Array:
        signs = self._signs(base)
        whole = all(n == int(n) for n in exponent.flat)
        if (signs < 0).any() and not whole:
            raise UndefinedError
        if ((signs == 0) & (self._signs(exponent) < 0)).any():
            raise UndefinedError
        return base**exponent

    def _number(self, number: Fraction) -> Any:
        return float(number)

    def _constant(self, e: Expr) -> Any:
        value = complex(value_at(e, self.scalars, 17))
        if value.imag or not np.isfinite(value):
            raise UndefinedError
        return value.real

    def _signs(self, values: Array) -> Array:
        return np.sign(values)

    def _inverse(self, matrix: Array) -> Array:
        if (np.linalg.cond(matrix) > 1e7).any():
            raise UndefinedError
        return np.linalg.inv(matrix)

    def _determinant(self, matrix: Array) -> Array:
        return np.asarray(np.linalg.det(matrix))[..., None, None]


def sign_of(number: Expr) -> int:
    value = number.p if number.is_Rational else value_at(number, {})
    if value != value or value.imag:
        raise UndefinedError
    return int(value > 0) - int(value < 0)


class ExactValues(Values):
    """Evaluates in SymPy's numbers: fractions, and the logarithms and roots of fractions."""

    dtype = object
    functions = {kind: np.frompyfunc(kind, 1, 1) for kind in Values.functions}  # noqa: RUF012

    def _value(self, e: Expr) -> Array:
        if isinstance(e, Rank):
            return np.array([[Rational(_over_a_field(self(e.args[0])).rank())]], object)
        return super()._value(e)

    def _number(self, number: Fraction) -> Any:
        return Rational(number.numerator, number.denominator)

    def _constant(self, e: Expr) -> Any:
        if e.is_Rational:
            return e
        super()._constant(e)
        return e.xreplace({symbol: self._number(v) for symbol, v in self.scalars.items()})

    def _signs(self, values: Array) -> Array:
        return np.frompyfunc(sign_of, 1, 1)(values).astype(int)

    def _inverse(self, matrix: Array) -> Array:
        if not sign_of(self._determinant(matrix).item()):
            raise UndefinedError
        return np.array(_over_a_field(matrix).inv().to_Matrix().tolist(), object)

    def _determinant(self, matrix: Array) -> Array:
        exact = _over_a_field(matrix)
        return np.array([[exact.domain.to_sympy(exact.det())]], object)

    def is_definite(self, e: Expr) -> bool:
        """Sylvester's criterion."""
        matrix = self(e)
        minors = (self._determinant(matrix[:n, :n]).item() for n in range(1, len(matrix) + 1))
        return all(sign_of(minor) > 0 for minor in minors)

    def holds(self, relation: Basic) -> bool:
        """Whether a relation holds in every entry, or for `!=` in some entry."""
        signs = self._signs(self(relation.lhs) - self(relation.rhs))
        if relation.rel_op == "!=":
            return bool(signs.any())
        return all(relation.func(int(sign), 0) for sign in signs.flat)


def _over_a_field(matrix: Array) -> DomainMatrix:
    return DomainMatrix.from_list_sympy(*matrix.shape, matrix.tolist()).to_field()
