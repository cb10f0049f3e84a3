"""Sums of words: products of matrices that do not commute, with scalar coefficients."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sympy import Expr, MatrixExpr, S

from symprob.algebra.matrix_terms import Shape
from symprob.results.errors import NoMethodError

_MOST_WORDS = 2_000


@dataclass(eq=False)
class Letter:
    """A matrix that is not taken apart. Each is made once, and compared by identity."""

    expr: MatrixExpr
    rank: int  # its place in the alphabet
    rows: Expr
    cols: Expr
    definite: bool = False  # symmetric and positive definite
    element: Expr | None = None  # of a diagonal matrix
    inverts: Sum | None = None  # what it is the inverse of
    inverse: Letter | None = None  # of an orthogonal matrix

    def __post_init__(self) -> None:
        self.T: Letter = self


Word = tuple[Letter, ...]


class Sum(NamedTuple):
    """The coefficient of each word. The empty word is the identity."""

    shape: Shape
    terms: dict[Word, Expr]

    @property
    def key(self) -> tuple[Shape, frozenset[tuple[Word, Expr]]]:
        return self.shape, frozenset(self.terms.items())

    @property
    def number(self) -> Expr:
        """The value of a 1 x 1 sum."""
        return self.terms.get((), S.Zero)


def collected(shape: Shape, terms: Iterable[tuple[Word, Expr]]) -> Sum:
    totals: dict[Word, Expr] = {}
    for word, coefficient in terms:
        totals[word] = totals.get(word, S.Zero) + expanded(coefficient)
        if len(totals) > _MOST_WORDS:
            raise NoMethodError(f"multiplied out, this has more than {_MOST_WORDS:,} terms")
    return Sum(shape, {word: total for word, total in totals.items() if total is not S.Zero})


def added(*sums: Sum) -> Sum:
    return collected(sums[0].shape, (term for each in sums for term in each.terms.items()))


def scaled(factor: Expr, matrix: Sum) -> Sum:
    return collected(matrix.shape, ((word, factor * c) for word, c in matrix.terms.items()))


def expanded(e: Expr) -> Expr:
    return e if e.is_Atom else e.expand(power_exp=False)


def flipped(word: Word) -> Word:
    return tuple(letter.T for letter in reversed(word))


def spelling(word: Word) -> tuple[int, ...]:
    return tuple(letter.rank for letter in word)


def weight(word: Word) -> tuple[int, list[int]]:
    """An order that multiplying and rotating preserve, so that rewriting downwards ends."""
    return len(word), sorted(spelling(word), reverse=True)


def is_gram(word: Word) -> bool:
    """Whether the word is W W' or W S W' with S definite, and so is positive semidefinite."""
    return word == flipped(word) and (len(word) % 2 == 0 or word[len(word) // 2].definite)
