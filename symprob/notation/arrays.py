"""Vectors and matrices of literal size, written out entry by entry.

A vector is a Tuple of its entries and stands for a column. A matrix is a Tuple of its rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Matrix, Tuple

from symprob.algebra.rational import factorise
from symprob.notation import sizes
from symprob.notation.hints import unsupported
from symprob.notation.tree import Node
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.lowering import Handler, Lowering

Rows = list[list[Expr]]

_LARGEST_SYMBOLIC = 6  # rows; a determinant has n! terms
_LARGEST_NUMERIC = 50
_HIGHEST_POWER = 64


def is_matrix(value: Basic) -> bool:
    return isinstance(value, Tuple) and isinstance(value[0], Tuple)


def rows_of(value: Basic) -> Rows:
    if not isinstance(value, Tuple):
        return [[value]]
    return [list(row) if isinstance(row, Tuple) else [row] for row in value]


def from_rows(rows: Sequence[Sequence[Expr]]) -> Basic:
    """One column is a vector, and one entry is a number."""
    if len(rows[0]) > 1:
        return Tuple(*(Tuple(*row) for row in rows))
    return Tuple(*(row[0] for row in rows)) if len(rows) > 1 else rows[0][0]


def _shape(value: Basic) -> str:
    rows = rows_of(value)
    if is_matrix(value):
        return f"a {len(rows)} by {len(rows[0])} matrix"
    return f"a vector of {len(rows)}" if isinstance(value, Tuple) else "a number"


def listed(items: Sequence[Basic], node: Node) -> Basic:
    """The vector of these numbers, or the matrix of these rows."""
    if not items:
        raise InputError("this list is empty", node.span)
    for item, written in zip(items, node.args, strict=True):
        if is_matrix(item) or _shape(item) != _shape(items[0]):
            wanted = "a number or a row" if is_matrix(item) else _shape(items[0])
            raise InputError(f"expected {wanted}, found {_shape(item)}", written.span)
    return Tuple(*items)


def add(terms: Sequence[Basic]) -> Basic:
    for term in terms:
        if _shape(term) != _shape(terms[0]):
            raise InputError(f"cannot add {_shape(terms[0])} and {_shape(term)}")
    alike = zip(*map(rows_of, terms), strict=True)
    return from_rows([[sizes.add(cell) for cell in zip(*rows, strict=True)] for rows in alike])


def multiply(factors: Sequence[Basic]) -> Basic:
    return reduce(_times, factors)


def _times(left: Basic, right: Basic) -> Basic:
    if not isinstance(right, Tuple):
        left, right = right, left
    a, b = rows_of(left), rows_of(right)
    if not isinstance(left, Tuple):
        return from_rows([[sizes.multiply([left, entry]) for entry in row] for row in b])
    if len(a[0]) != len(b):
        hint = "" if is_matrix(left) else "a vector is a column, and transpose(x) is a row"
        raise InputError(f"cannot multiply {_shape(left)} by {_shape(right)}", help=hint)
    columns = list(zip(*b, strict=True))
    return from_rows([[_dot(row, column) for column in columns] for row in a])


def _dot(row: Sequence[Expr], column: Sequence[Expr]) -> Expr:
    return sizes.add([sizes.multiply(pair) for pair in zip(row, column, strict=True)])


def _square(value: Basic, name: str) -> Rows:
    rows = rows_of(value)
    if not is_matrix(value) or len(rows) != len(rows[0]):
        raise InputError(f"{name} needs a square matrix, not {_shape(value)}")
    return rows


def _small_square(value: Basic, name: str) -> Matrix:
    rows = _square(value, name)
    numeric = all(entry.is_Rational for row in rows for entry in row)
    if len(rows) > (most := _LARGEST_NUMERIC if numeric else _LARGEST_SYMBOLIC):
        raise InputError(f"{name} takes a matrix of at most {most} rows here")
    return Matrix(rows)


def _determinant(matrix: Matrix) -> Expr:
    return factorise(matrix.det() if not matrix.free_symbols else matrix.det("laplace"))


def _inverse(value: Basic) -> Basic:
    matrix = _small_square(value, "inv")
    if (determinant := _determinant(matrix)) == 0:
        raise InputError("this matrix is singular")
    if not matrix.free_symbols:
        return from_rows(matrix.inv().tolist())
    return from_rows((matrix.adjugate("laplace") / determinant).applyfunc(factorise).tolist())


def power(base: Basic, exponent: Expr) -> Basic:
    rows = _square(base, "a power")
    if not exponent.is_Integer or abs(exponent) > _HIGHEST_POWER:
        raise InputError(f"the power of a matrix is a whole number up to {_HIGHEST_POWER}")
    factor = _inverse(base) if exponent < 0 else base
    result = from_rows(Matrix.eye(len(rows)).tolist())
    for _ in range(abs(exponent)):
        result = from_rows([list(map(factorise, row)) for row in rows_of(_times(result, factor))])
    return result


def transpose(value: Basic) -> Basic:
    return from_rows(list(zip(*rows_of(value), strict=True)))


def entry(value: Basic, indices: Sequence[Expr], node: Node) -> Basic:
    """An entry, or a row of a matrix. Both are counted from 1."""
    for index in indices:
        if not isinstance(value, Tuple):
            raise InputError("there are too many subscripts here", node.span)
        if not index.is_number:
            raise unsupported("a symbol as the subscript of a vector or matrix is", node.span)
        if not index.is_Integer or not 1 <= index <= len(value):
            raise InputError(f"the subscripts run from 1 to {len(value)}, not {index}", node.span)
        value = value[index - 1]
    return value


_OPERATIONS = {
    "det": lambda value: _determinant(_small_square(value, "det")),
    "inv": _inverse,
    "trace": lambda value: sizes.add([row[i] for i, row in enumerate(_square(value, "trace"))]),
    "transpose": transpose,
}
_OPERATIONS |= {"tr": _OPERATIONS["trace"]}


def _operation(lowering: Lowering, node: Node) -> Basic:
    if len(node.args) != 1:
        raise InputError(f"{node.text} takes 1 argument, not {len(node.args)}")
    if not isinstance(value := lowering.operand(node.args[0]), Tuple):
        raise InputError(f"{node.text} needs a vector or a matrix", node.args[0].span)
    return _OPERATIONS[node.text](value)


CALLS: dict[str, Handler] = dict.fromkeys(_OPERATIONS, _operation)
