"""Normal vectors of symbolic dimension, on SymPy's matrix symbols.

>>> from sympy import MatrixSymbol, symbols
>>> from symprob import derive, matrices as mx
>>> m, d = symbols("m d")
>>> X = mx.Normal(MatrixSymbol("mu", d, 1), mx.CovarianceMatrix("Sigma", d, d), name="X")
>>> derive(mx.Var(MatrixSymbol("A", m, d) * X)).value
A*Sigma*A.T
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sympy import Expr, MatrixExpr, MatrixSymbol

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrix_terms import (
    CovarianceMatrix,
    OrthogonalMatrix,
    PositiveVector,
    SymmetricMatrix,
)
from symprob.model.matrices import gaussian, quantity
from symprob.objects.matrices import checked
from symprob.objects.variables import as_expression
from symprob.results.errors import InputError

__all__ = [
    "KL",
    "MI",
    "Cov",
    "CovarianceMatrix",
    "E",
    "Normal",
    "OrthogonalMatrix",
    "PositiveVector",
    "SymmetricMatrix",
    "Var",
    "cross_entropy",
    "diag",
    "entropy",
    "law",
    "mgf",
    "pdf",
]


def Normal(mean: Any, cov: Any, *, name: str | Sequence[str]) -> Any:
    """A normal vector. With several names, a list of means and rows of blocks, a list of them."""
    names = [name] if isinstance(name, str) else list(name)
    if not all(isinstance(each, str) and each.isidentifier() for each in names):
        raise InputError(f'a name is a word such as "X" or "X_1", not {name!r}')
    spread = _value(cov)
    if mean == 0:
        mean = [terms.zero((terms.shape_of(row[0])[0], 1)) for row in terms.grid_of(spread)]
    vectors = gaussian(names, _value(mean), spread, Domain()).vectors
    return vectors[0] if isinstance(name, str) else vectors


def diag(function: Callable[..., Any], *vectors: MatrixSymbol) -> MatrixExpr:
    """The diagonal matrix of a function of the components, as in `diag(lambda s: s**2, s)`."""
    shapes = {v.shape if isinstance(v, MatrixSymbol) else None for v in vectors}
    if len(shapes) != 1 or (shape := shapes.pop()) is None or shape[1] != 1:
        raise InputError("diag takes a function, and vector symbols of one length")
    element = as_expression(function(*map(terms.Entry, vectors)), "the diagonal element")
    return terms.Diagonal(element, shape[0])


def _value(item: Any) -> Expr:
    if not isinstance(item, list | tuple):
        return checked(as_expression(item, "the argument"))
    rows = [row if isinstance(row, list | tuple) else [row] for row in item]
    return terms.as_value(terms.blocks([[_value(block) for block in row] for row in rows]))


def _asking(kind: str) -> Callable[..., Expr]:
    def make(*operands: Any, given: Any = ()) -> Expr:
        if not isinstance(given, Mapping):
            given = {x: x for x in (given if isinstance(given, list | tuple) else [given])}
        seen = [(_value(vector), _value(value)) for vector, value in given.items()]
        return quantity(kind, [*map(_value, operands)], seen)

    make.__name__ = make.__qualname__ = kind
    make.__doc__ = f"{kind} of normal vectors. `given` is {{Y: y}}, a vector, or a list of vectors."
    return make


E, Var, Cov, pdf, mgf, law = map(_asking, ("E", "Var", "Cov", "pdf", "mgf", "law"))
entropy, cross_entropy, KL, MI = map(_asking, ("entropy", "cross_entropy", "KL", "MI"))
