"""The tokens that only matrices have: their declarations, and the marks of a transpose."""

from __future__ import annotations

from collections.abc import Iterator, Set

from sympy import Expr, Integer, MatrixSymbol, S, Symbol

from symprob.algebra import matrix_terms as terms
from symprob.notation.cursor import Cursor
from symprob.notation.sources import Run, Source
from symprob.notation.tokens import TIGHT, Token
from symprob.results.errors import InputError

TRANSPOSE = "'"  # the name that stands as the exponent of a transpose
LITERAL_SIZES = tuple(map(str, range(1, 13)))

_MARKS = ("'", "′", "’", "ᵀ")
_EXPONENTS = frozenset({"T", r"\top", r"\intercal", "⊤"})
_KINDS = {
    "vector": MatrixSymbol,
    "positive vector": terms.PositiveVector,
    "matrix": MatrixSymbol,
    "symmetric": terms.SymmetricMatrix,
    "covariance": terms.CovarianceMatrix,
    "positive definite": terms.CovarianceMatrix,
    "orthogonal": terms.OrthogonalMatrix,
}


def with_transposes(run: Run, source: Source, scalars: Set[str]) -> Run:
    """The run with A', A^T and their like all spelled as one power, which the grammar reads."""
    tokens: list[Token] = []
    exponents = _EXPONENTS - scalars
    for token in run.tokens:
        before = [earlier.kind for earlier in tokens[-2:]]
        name = token._replace(kind="name", text=TRANSPOSE)
        caret, opener, closer = (Token(kind, kind, token.span, TIGHT) for kind in "^{}")
        if token.text in exponents and before[-1:] == ["^"]:
            tokens += [opener, name, closer]
        elif token.text in exponents and before in (["^", "{"], ["^", "-"], ["{", "-"]):
            tokens.append(name)
        elif token.text in _MARKS or (token.text == "T" and source.text(token.span) in _MARKS):
            tokens += [caret, opener, name, closer]
        else:
            tokens.append(token)
    return Run(tokens, run.cut)


def declared(run: Run) -> Iterator[tuple[Token, Expr]]:
    """The symbols of `matrix A, B: m x d` and its like, after the dimensions that they use."""
    cursor = Cursor(run.tokens)
    kind = cursor.take().text
    if kind == "positive":
        if cursor.token.text not in ("vector", "definite"):
            raise cursor.unexpected("`vector` or `definite`")
        kind += f" {cursor.take().text}"
    if cursor.token.text == "matrix" and cursor.peek().kind == "name":
        cursor.take()
    names = [cursor.expect("name", "a name")]
    while cursor.accept(","):
        names.append(cursor.expect("name", "a name"))
    if kind == "dimension":
        cursor.expect("end", "the end of the statement")
        yield from ((name, Symbol(name.text)) for name in names)
        return
    example = "m x d" if kind == "matrix" else "d"
    cursor.expect(":", f"a shape, as in `{kind} {names[0].text}: {example}`")
    sizes = [_size(cursor)]
    if kind == "matrix":
        if cursor.token.text not in (",", "x") and cursor.token.kind != "*":
            raise cursor.unexpected("the number of columns, as in `m x d`")
        cursor.take()
        sizes.append(_size(cursor))
    cursor.expect("end", "the end of the statement")
    yield from ((token, size) for token, size in sizes if size.is_Symbol)
    shape = sizes[0][1], S.One if "vector" in kind else sizes[-1][1]
    if shape == terms.ONE_BY_ONE:
        raise InputError("a 1 x 1 matrix is a scalar, which needs no declaration", run.span)
    yield from ((name, _KINDS[kind](name.text, *shape)) for name in names)


def _size(cursor: Cursor) -> tuple[Token, Expr]:
    if token := cursor.accept("name"):
        return token, Symbol(token.text)
    token = cursor.expect("number", "a dimension")
    if token.text not in LITERAL_SIZES:
        message = f"a dimension is a symbol, or a whole number from 1 to {LITERAL_SIZES[-1]}"
        raise InputError(message, token.span)
    return token, Integer(token.text)
