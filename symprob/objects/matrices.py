"""Questions and claims made of SymPy's matrix expressions, as the notation would have read them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sympy import Basic, DiagMatrix, Expr, MatrixExpr, MatrixSymbol, Symbol
from sympy.matrices.expressions.matexpr import MatrixElement

from symprob.algebra import matrix_terms as terms
from symprob.model.matrices import MatrixLink, MatrixQuestion, RandomVector, requirements
from symprob.model.quantities import Quantity
from symprob.model.statements import Link, Question, Side, Statement
from symprob.results.errors import InputError

_ELSEWHERE = "use the functions of symprob.matrices"


def matrix_statement(statement: Statement) -> Any:
    """A question or a link that holds a matrix, with its shapes checked. Raises InputError."""
    if not isinstance(statement, Question | Link):
        raise InputError("this is the law of a vector of symbolic dimension", help=_ELSEWHERE)
    names = ["side"] if isinstance(statement, Question) else ["left", "right"]
    sides = {name: _checked(getattr(statement, name)) for name in names}
    expressions = [side.expr for side in sides.values()]
    terms.plus(*expressions)  # which compares their shapes
    symbols = set().union(*(e.atoms(Symbol, MatrixSymbol, RandomVector) for e in expressions))
    spelled = sorted(symbol.name for symbol in symbols)
    if twice := next((name for name in spelled if spelled.count(name) > 1), None):
        raise InputError(f"two different variables or symbols are named {twice}")
    if statement.model.laws or any(e.has(Quantity) for e in expressions):
        message = "scalar variables and quantities cannot be mixed with matrices"
        raise InputError(message, help=_ELSEWHERE)
    if any(condition.has(MatrixExpr) for condition in statement.model.domain.constraints):
        hint = "use a kind of symbol, such as CovarianceMatrix"
        raise InputError("an assumption cannot be about a matrix", help=hint)
    needs = requirements(statement.model.domain, *expressions)
    model = statement.model.assume(*needs.constraints, integers=needs.integers)
    kind = MatrixQuestion if isinstance(statement, Question) else MatrixLink
    fields: dict[str, Any] = {**vars(statement), **sides, "model": model}
    return kind(**fields)


def _checked(side: Side) -> Side:
    return replace(side, expr=checked(side.expr))


def checked(e: Basic) -> Expr:
    """The expression in our own terms. SymPy lets any two symbolic shapes pass as equal."""
    if isinstance(e, DiagMatrix) and isinstance(e.args[0], MatrixSymbol) and e.args[0].cols == 1:
        return terms.Diagonal(terms.Entry(e.args[0]), e.rows)
    if isinstance(e, MatrixElement) and e.parent.shape == terms.ONE_BY_ONE:
        return checked(e.parent)
    if isinstance(e, terms.SymmetricMatrix | terms.OrthogonalMatrix):
        terms.trace(e)  # which refuses one that is not square
    if isinstance(e, MatrixSymbol) and not all(n.is_Symbol or n.is_Integer for n in e.shape):
        raise InputError(f"each dimension of {e} must be a symbol or a whole number")
    return terms.rebuilt(e, checked) if e.has(MatrixExpr) else e
