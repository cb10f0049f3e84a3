"""Matrix expressions as unevaluated SymPy trees, built with their shapes checked.

A dimension is a symbol, and two shapes fit only if they are the same for all its values.
`trace` of a 1 x 1 matrix is how a product such as x'Ax becomes a scalar.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sympy import (
    Add,
    Basic,
    Determinant,
    Expr,
    Identity,
    Inverse,
    MatAdd,
    MatMul,
    MatPow,
    MatrixExpr,
    MatrixSymbol,
    Mul,
    S,
    Symbol,
    Trace,
    Transpose,
    Tuple,
    ZeroMatrix,
)

from symprob.results.errors import InputError

Shape = tuple[Expr, Expr]
ONE_BY_ONE: Shape = (S.One, S.One)


class SymmetricMatrix(MatrixSymbol):
    """A symbol for a matrix that equals its transpose."""


class CovarianceMatrix(SymmetricMatrix):
    """A symbol for a positive definite matrix."""


class OrthogonalMatrix(MatrixSymbol):
    """A symbol for a matrix whose transpose is its inverse."""


class PositiveVector(MatrixSymbol):
    """A symbol for a vector whose components are all positive."""


class Entry(Expr):
    """The i-th component of a vector symbol, where i runs along the Diagonal around it."""

    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0].name}_i"


class Diagonal(MatrixExpr):
    """args: the i-th diagonal element in terms of Entry nodes, and the dimension."""

    @property
    def shape(self) -> Shape:
        return self.args[1], self.args[1]

    def _sympystr(self, printer: Any) -> str:
        element = self.args[0]
        bare = element.xreplace({e: Symbol(e.args[0].name) for e in element.atoms(Entry)})
        return f"diag({printer._print(bare)})"


class Blocks(MatrixExpr):
    """args: a Tuple of matrices for each row of blocks."""

    @property
    def shape(self) -> Shape:
        return Add(*(row[0].rows for row in self.args)), Add(*(b.cols for b in self.args[0]))

    def _sympystr(self, printer: Any) -> str:
        rows = [", ".join(map(printer._print, row)) for row in grid_of(self)]
        return f"[{', '.join(rows if len(self.args[0]) == 1 else (f'[{r}]' for r in rows))}]"


class Rank(Expr):
    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        return f"rank({printer._print(self.args[0])})"


def shape_of(e: Expr) -> Shape:
    return e.shape if e.is_Matrix else ONE_BY_ONE


def described(shape: Shape) -> str:
    if shape[1] == 1:
        return "a scalar" if shape[0] == 1 else f"a vector of length {shape[0]}"
    rows, cols = (f"({n})" if n.is_Add else n for n in shape)
    return f"a {rows} x {cols} matrix"


def as_matrix(e: Expr) -> MatrixExpr:
    if isinstance(e, Trace) and e.arg.shape == ONE_BY_ONE:
        return e.arg
    return e if e.is_Matrix else MatMul(e, Identity(1))


def as_value(e: Expr) -> Expr:
    """A 1 x 1 matrix as a scalar; anything else as it is."""
    if not e.is_Matrix or e.shape != ONE_BY_ONE:
        return e
    if isinstance(e, MatMul) and e.args[1:] == (Identity(1),) and not e.args[0].is_Matrix:
        return e.args[0]
    return Trace(e)


def zero(shape: Shape) -> Expr:
    return S.Zero if shape == ONE_BY_ONE else ZeroMatrix(*shape)


def plus(*terms: Expr) -> Expr:
    values = [as_value(term) for term in terms]
    shape = shape_of(values[0])
    for value in values:
        if shape_of(value) != shape:
            raise InputError(f"cannot add {described(shape)} and {described(shape_of(value))}")
    if shape == ONE_BY_ONE:
        return Add(*values)
    parts = [p for value in values for p in (value.args if value.is_MatAdd else [value])]
    parts = [part for part in parts if not part.is_ZeroMatrix] or parts[:1]
    return MatAdd(*parts) if len(parts) > 1 else parts[0]


def minus(left: Expr, right: Expr) -> Expr:
    return plus(left, times(S.NegativeOne, right))


def times(*factors: Expr) -> Expr:
    """The product. A run of factors that is 1 x 1 is a scalar, which fits anywhere."""
    scalars: list[Expr] = []
    matrices: list[Expr] = []
    values = map(as_value, factors)
    for factor in (p for value in values for p in (value.args if value.is_MatMul else [value])):
        if not (factor := as_value(factor)).is_Matrix:
            scalars.append(factor)
            continue
        if matrices and matrices[-1].cols != factor.rows:
            left = described((matrices[0].rows, matrices[-1].cols))
            raise InputError(f"cannot multiply {left} by {described(factor.shape)}")
        matrices.append(factor)
        starts = [at for at, matrix in enumerate(matrices) if matrix.rows == 1]
        if factor.cols == 1 and starts:
            scalars.append(Trace(MatMul(*matrices[starts[-1] :])))
            del matrices[starts[-1] :]
    scale = Mul(*scalars)
    if not matrices:
        return scale
    matrices = [matrix for matrix in matrices if not matrix.is_Identity] or matrices[:1]
    parts = matrices if scale is S.One else [scale, *matrices]
    return MatMul(*parts) if len(parts) > 1 else parts[0]


def transposed(e: Expr) -> Expr:
    if not (e := as_value(e)).is_Matrix or isinstance(e, Identity | Diagonal | SymmetricMatrix):
        return e
    return e.arg if isinstance(e, Transpose) else Transpose(e)


def inverted(e: Expr) -> Expr:
    return Inverse(_square(e, "inverse")) if (e := as_value(e)).is_Matrix else 1 / e


def trace(e: Expr) -> Expr:
    return Trace(_square(e, "trace")) if (e := as_value(e)).is_Matrix else e


def determinant(e: Expr) -> Expr:
    return Determinant(_square(e, "determinant")) if (e := as_value(e)).is_Matrix else e


def _square(e: MatrixExpr, what: str) -> MatrixExpr:
    if e.rows != e.cols:
        raise InputError(f"{described(e.shape)} has no {what}, since it is not square")
    return e


def blocks(rows: Sequence[Sequence[Expr]]) -> MatrixExpr:
    grid = [[as_matrix(block) for block in row] for row in rows]
    for i, row in enumerate(grid):
        if len(row) != len(grid[0]):
            raise InputError("the rows of blocks differ in length")
        for j, block in enumerate(row):
            if block.shape != (needed := (row[0].rows, grid[0][j].cols)):
                found = described(block.shape)
                raise InputError(f"block {i + 1}, {j + 1} is {found}, not {described(needed)}")
    return Blocks(*(Tuple(*row) for row in grid)) if grid[1:] or grid[0][1:] else grid[0][0]


def grid_of(e: Expr) -> list[list[Expr]]:
    """The blocks of a matrix: one, unless it was written in blocks."""
    rows = e.args if isinstance(e, Blocks) else [[e]]
    return [[as_value(block) for block in row] for row in rows]


def parts_of(vector: Expr) -> list[Expr]:
    return [row[0] for row in grid_of(vector)]


def dimensions_of(*expressions: Basic) -> set[Symbol]:
    matrices = set().union(*(e.atoms(MatrixExpr) for e in expressions))
    return {symbol for matrix in matrices for n in matrix.shape for symbol in n.free_symbols}


def rebuilt(e: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The expression with each of its parts changed, where a 1 x 1 part may become a scalar."""
    if isinstance(e, Blocks):
        return blocks([[change(block) for block in row] for row in grid_of(e)])
    if isinstance(e, Inverse):
        return inverted(change(e.arg))
    if isinstance(e, MatPow):
        return MatPow(base, e.exp) if (base := change(e.base)).is_Matrix else base**e.exp
    builders: dict[type, Callable[..., Expr]] = {
        MatAdd: plus,
        MatMul: times,
        Transpose: transposed,
        Trace: trace,
        Determinant: determinant,
    }
    if type(e) not in builders and (e.is_Matrix or isinstance(e, Entry)):
        return as_value(e)
    return builders.get(type(e), e.func)(*map(change, e.args))
