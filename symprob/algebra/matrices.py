"""A normal form for matrix expressions that holds in every dimension.

A matrix is a sum of words. Its coefficients are ordinary expressions, in which a stand-in symbol
takes the place of each trace, determinant and 1 x 1 product. Equal forms mean equal values
wherever the expressions are defined; unequal forms mean nothing.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import reduce

from sympy import (
    Abs,
    Add,
    Basic,
    Determinant,
    Dummy,
    Expr,
    Identity,
    Inverse,
    MatMul,
    MatPow,
    MatrixExpr,
    MatrixSymbol,
    Mul,
    S,
    Trace,
    Transpose,
    cancel,
    exp,
    log,
)

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrix_terms import ONE_BY_ONE, Diagonal, Entry, Shape
from symprob.algebra.matrix_words import (
    Letter,
    Sum,
    Word,
    added,
    collected,
    expanded,
    flipped,
    is_gram,
    scaled,
    spelling,
    weight,
)
from symprob.results.errors import NoMethodError

_PARAMETER_VECTORS = (MatrixSymbol, terms.PositiveVector)


class MatrixAlgebra:
    """The letters and stand-ins of one calculation.

    >>> from sympy.abc import d
    >>> A, B = MatrixSymbol("A", d, d), MatrixSymbol("B", d, d)
    >>> algebra = MatrixAlgebra(Domain())
    >>> algebra.equal(Trace(A * B), Trace(B * A)), algebra.equal(A * B, B * A)
    (True, False)
    """

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.meanings: dict[Dummy, Expr] = {}
        self.forms: dict[Dummy, Word] = {}  # the stand-ins for 1 x 1 words
        self._stand_ins: dict[Hashable, Dummy] = {}
        self._letters: dict[Hashable, Letter] = {}
        self._products: dict[Dummy, tuple[Expr, Expr]] = {}  # of the elements of a diagonal
        self._entries: set[Dummy] = set()
        self._definite: set[Hashable] = set()
        self._read: dict[Expr, Sum] = {}

    def equal(self, left: Expr, right: Expr) -> bool:
        """True only if the two are equal wherever both are defined."""
        ours, theirs = terms.grid_of(left), terms.grid_of(right)
        if [[*map(terms.shape_of, r)] for r in ours] != [[*map(terms.shape_of, r)] for r in theirs]:
            return False
        pairs = zip(sum(ours, []), sum(theirs, []), strict=True)  # noqa: RUF017
        with suppress(NoMethodError):
            return all(self.is_zero(self.read(terms.minus(a, b))) for a, b in pairs)
        return False

    def is_zero(self, matrix: Sum) -> bool:
        return all(cancel(coefficient) == 0 for coefficient in matrix.terms.values())

    def assume_definite(self, e: Expr) -> None:
        self._definite.add(self.read(e).key)

    def is_semidefinite(self, matrix: Sum) -> bool:
        known = matrix.key in self._definite
        return known or all(c.is_nonnegative and is_gram(w) for w, c in matrix.terms.items())

    def is_definite(self, matrix: Sum) -> bool:
        return matrix.key in self._definite or (
            self.is_semidefinite(matrix)
            and any(
                c.is_positive and all(x.definite or x.inverse is x.T for x in word)
                for word, c in matrix.terms.items()
            )
        )

    def is_invertible(self, e: Expr) -> bool:
        matrix = self.read(e)
        return self.is_definite(matrix) or bool(self._determinant(matrix).is_positive)

    def read(self, e: Expr) -> Sum:
        """The normal form of a matrix or a scalar. Raises NoMethodError."""
        if e not in self._read:
            found = (
                self._matrix(e) if e.is_Matrix else collected(ONE_BY_ONE, [((), self.scalar(e))])
            )
            self._read[e] = found
        return self._read[e]

    def written(self, matrix: Sum) -> Expr:
        """The expression that a normal form stands for."""
        if matrix.shape == ONE_BY_ONE:
            return matrix.number.xreplace(self.meanings)
        ordered = sorted(matrix.terms.items(), key=lambda t: t[1].could_extract_minus_sign())
        products = [
            terms.times(c.xreplace(self.meanings), *([x.expr for x in w] or [Identity(size)]))
            for w, c in ordered
            for size in matrix.shape[:1]
        ]
        return terms.plus(*products) if products else terms.zero(matrix.shape)

    def _matrix(self, e: MatrixExpr) -> Sum:
        if e.is_ZeroMatrix or e.is_Identity:
            return Sum(e.shape, {(): S.One} if e.is_Identity else {})
        if e.is_MatAdd:
            return added(*map(self.read, e.args))
        if e.is_MatMul:
            product = self.product(*(self.read(factor) for factor in e.args if factor.is_Matrix))
            return scaled(Mul(*(self.scalar(c) for c in e.args if not c.is_Matrix)), product)
        if isinstance(e, Transpose):
            return self.transpose(self.read(e.arg))
        if isinstance(e, MatPow) and e.exp.is_Integer:
            base = self.read(e.base) if e.exp >= 0 else self._inverse(self.read(e.base))
            return self.product(Sum(e.shape, {(): S.One}), *[base] * abs(e.exp))
        if isinstance(e, Diagonal):
            return self._diagonal(self.scalar(e.args[0]), e.rows)
        if not e.is_symbol:
            raise NoMethodError(f"there is no rule for {e} in symbolic dimension")
        return self.word((self.letter(e),), e.shape)

    def scalar(self, e: Expr) -> Expr:
        if e.is_number:
            return e
        if isinstance(e, Trace):
            return self.trace(self.read(e.arg))
        if isinstance(e, Determinant):
            return self._determinant(self.read(e.arg))
        if isinstance(e, Entry):
            entry = self._stand_in(e, e, isinstance(e.args[0], terms.PositiveVector))
            self._entries.add(entry)
            return entry
        if isinstance(e, log):
            value = expanded(log(self.scalar(e.args[0])))
            return value.replace(log, self._logarithm)
        if e.is_Add or e.is_Mul or e.is_Pow or isinstance(e, exp | Abs):
            return e.func(*map(self.scalar, e.args))
        if e.has(MatrixExpr):
            raise NoMethodError(f"there is no rule for {e} in symbolic dimension")
        return self._stand_in(e, e, self.domain.is_positive(e))

    def _logarithm(self, argument: Expr) -> Expr:
        """The logarithm of a product over components is a sum over them."""
        if argument in self._products and argument.is_positive:
            element, size = self._products[argument]
            return self.trace(self._diagonal(log(element), size))
        return log(argument)

    def _stand_in(self, key: Hashable, meaning: Expr, positive: bool | None = False) -> Dummy:
        if key not in self._stand_ins:
            self._stand_ins[key] = Dummy(positive=True) if positive else Dummy(real=True)
            self.meanings[self._stand_ins[key]] = meaning
        return self._stand_ins[key]

    def _new_letter(self, key: Hashable, e: MatrixExpr, definite: bool = False) -> Letter:
        self._letters[key] = Letter(e, len(self._letters), e.rows, e.cols, definite)
        return self._letters[key]

    def letter(self, symbol: MatrixExpr) -> Letter:
        if symbol not in self._letters:
            new = self._new_letter(symbol, symbol, isinstance(symbol, terms.CovarianceMatrix))
            if not isinstance(symbol, terms.SymmetricMatrix) and symbol.shape != ONE_BY_ONE:
                new.T = self._new_letter(Transpose(symbol), Transpose(symbol))
                new.T.T = new
            if isinstance(symbol, terms.OrthogonalMatrix):
                new.inverse, new.T.inverse = new.T, new
        return self._letters[symbol]

    def _diagonal(self, element: Expr, size: Expr) -> Sum:
        found = []
        for term in Add.make_args(expanded(element)):
            coefficient, varying = term.as_independent(*self._entries, as_Add=False)
            if not varying.has(*self._entries):
                found.append(((), term))
                continue
            if (key := (varying, size)) not in self._letters:
                diagonal = Diagonal(varying.xreplace(self.meanings), size)
                self._new_letter(key, diagonal, bool(varying.is_positive)).element = varying
            found.append(((self._letters[key],), coefficient))  # type: ignore[arg-type]
        return collected((size, size), found)

    def element(self, matrix: Sum) -> Expr | None:
        """The i-th element of a diagonal matrix, or component of a vector, if it has a formula."""
        total = S.Zero
        for word, coefficient in matrix.terms.items():
            elements = [self._element(letter) for letter in word]
            vectors = sum(letter.element is None for letter in word)
            if None in elements or vectors != sum(n == 1 for n in matrix.shape):
                return None
            total += coefficient * Mul(*elements)
        return total

    def _element(self, letter: Letter) -> Expr | None:
        column = letter.T if letter.rows == 1 else letter
        if type(column.expr) in _PARAMETER_VECTORS and column.cols == 1 != column.rows:
            return self.scalar(Entry(column.expr))
        return letter.element

    def transpose(self, matrix: Sum) -> Sum:
        return Sum(matrix.shape[::-1], {flipped(word): c for word, c in matrix.terms.items()})

    def product(self, *factors: Sum) -> Sum:
        def pair(left: Sum, right: Sum) -> Sum:
            shape = left.shape[0], right.shape[1]
            found = (
                (word, a * b * c)
                for first, a in left.terms.items()
                for second, b in right.terms.items()
                for word, c in self.word(first + second, shape).terms.items()
            )
            return collected(shape, found)

        return reduce(pair, factors)

    def word(self, word: Word, shape: Shape) -> Sum:
        """A word with its inverses cancelled, and its 1 x 1 stretches taken out as scalars."""
        for start, end, middle in self._rewrites(word):
            parts = (
                scaled(c, self.word(word[:start] + other + word[end:], shape))
                for other, c in middle.items()
            )
            return added(Sum(shape, {}), *parts)
        for start, letter in enumerate(word):
            ends = (at + 1 for at in range(start, len(word)) if word[at].cols == 1)
            if letter.rows == 1 and (end := next(ends, 0)):
                rest = self.word(word[:start] + word[end:], shape)
                return scaled(self._form(word[start:end]), rest)
        return Sum(shape, {word: S.One})

    def _rewrites(self, word: Word) -> Iterator[tuple[int, int, dict[Word, Expr]]]:
        """Stretches of the word, each with the lighter sum that it equals."""
        for at, (a, b) in enumerate(zip(word, word[1:], strict=False)):  # noqa: RUF007
            if a.inverse is b:
                yield at, at + 2, {(): S.One}
            elif a.element is not None and b.element is not None:
                yield at, at + 2, self._diagonal(a.element * b.element, a.rows).terms
        for at, letter in enumerate(word):
            if letter.inverts is None:
                continue
            # With P = c W + R and W its heaviest word, W P^-1 = (I - R P^-1)/c, and so on the left.
            *rest, lead = sorted(body := letter.inverts.terms, key=weight)
            if not lead or not body[lead].is_nonzero or (rest and weight(rest[-1]) == weight(lead)):
                continue
            unit: dict[Word, Expr] = {(): 1 / body[lead]}
            if at >= len(lead) and word[at - len(lead) : at] == lead:
                others = {(*w, letter): -body[w] / body[lead] for w in rest}
                yield at - len(lead), at + 1, unit | others
            if word[at + 1 : at + 1 + len(lead)] == lead:
                others = {(letter, *w): -body[w] / body[lead] for w in rest}
                yield at, at + 1 + len(lead), unit | others

    def _form(self, word: Word) -> Expr:
        """A 1 x 1 word, which equals its transpose."""
        word = min(word, flipped(word), key=spelling)
        elements = [self._element(letter) for letter in word]
        if len(word) > 2 and None not in elements:  # x' D y is a sum over components
            return self.trace(self._diagonal(Mul(*elements), word[0].cols))
        positive = len(word) == 1 and word[0].definite
        form = self._stand_in(word, Trace(_joined(word)), positive)
        self.forms[form] = word
        return form

    def trace(self, matrix: Sum) -> Expr:
        size = matrix.shape[0]
        return expanded(Add(*(c * self._trace(word, size) for word, c in matrix.terms.items())))

    def _trace(self, word: Word, size: Expr) -> Expr:
        if not word:
            return self.scalar(size)
        turns = [word[at:] + word[:at] for at in range(len(word))]
        for turn in turns:
            if turn[0].rows == 1 or next(self._rewrites(turn), None):
                return self.trace(self.word(turn, (turn[0].rows, turn[0].rows)))
        if len(word) == 1 and (element := word[0].element) is not None:
            x, y, *more = *_factors(element), None
            if more == [None] and x in self._entries and y in self._entries:
                first, second = (self.letter(self.meanings[e].args[0]) for e in (x, y))
                return self._form((first.T, second))
        least = min([*turns, *map(flipped, turns)], key=spelling)
        positive = len(word) <= 2 and all(letter.definite for letter in word)
        return self._stand_in(("trace", least), Trace(_joined(least)), positive)

    def _inverse(self, matrix: Sum) -> Sum:
        if not matrix.terms:
            raise NoMethodError("the zero matrix has no inverse")
        if (element := self._diagonal_element(matrix)) is not None:
            return self._diagonal(1 / element, matrix.shape[0])
        pivot, monic = _monic(matrix)
        word, *others = monic.terms
        if not others and all(letter.rows == letter.cols for letter in word):
            return scaled(1 / pivot, self.product(*map(self._inverse_letter, reversed(word))))
        return Sum(matrix.shape, {(self._inverse_of(monic),): 1 / pivot})

    def _diagonal_element(self, matrix: Sum) -> Expr | None:
        return matrix.number if matrix.shape == ONE_BY_ONE else self.element(matrix)

    def _inverse_letter(self, letter: Letter) -> Sum:
        shape = letter.rows, letter.cols
        if letter.element is not None:
            return self._diagonal(1 / letter.element, letter.rows)
        if letter.inverts is not None:
            return letter.inverts
        inverse = letter.inverse or self._inverse_of(Sum(shape, {(letter,): S.One}))
        return Sum(shape, {(inverse,): S.One})

    def _inverse_of(self, matrix: Sum) -> Letter:
        if matrix.key not in self._letters:
            # What is semidefinite and has an inverse is definite.
            definite = self.is_semidefinite(matrix)
            new = self._new_letter(matrix.key, Inverse(self.written(matrix)), definite)
            new.inverts, new.T = matrix, self._inverse_of(self.transpose(matrix))
        return self._letters[matrix.key]

    def _determinant(self, matrix: Sum) -> Expr:
        size = matrix.shape[0]
        if size == 1 or not matrix.terms:
            return matrix.number
        pivot, monic = _monic(matrix)
        scale = pivot ** self.scalar(size)
        word, *others = monic.terms
        if not others and all(letter.rows == letter.cols for letter in word):
            # An orthogonal matrix has the determinant of its transpose, and its square is 1.
            turns = [min(x, x.T, key=lambda y: y.rank) for x in word if x.inverse]
            odd = [x for x in dict.fromkeys(turns) if turns.count(x) % 2]
            kept = [x for x in word if not x.inverse]
            return scale * Mul(*map(self._letter_determinant, kept + odd))
        positive = self.is_definite(monic) or (self.is_definite(matrix) and pivot.is_positive)
        return scale * self._irreducible_determinant(monic, positive)

    def _letter_determinant(self, letter: Letter) -> Expr:
        if letter.inverts is not None:
            return 1 / self._determinant(letter.inverts)
        alone = Sum((letter.rows, letter.cols), {(letter,): S.One})
        return self._irreducible_determinant(alone, self.is_definite(alone))

    def _irreducible_determinant(self, matrix: Sum, positive: bool) -> Expr:
        key = frozenset([matrix.key, self.transpose(matrix).key])
        found = self._stand_in(key, Determinant(self.written(matrix)), positive)
        if (element := self.element(matrix)) is not None and element.is_positive:
            self._products[found] = element, matrix.shape[0]
        return found

    def tidy(self, e: Expr) -> Expr:
        """The expression with each part in normal form, where that is shorter."""
        if e.is_Atom or e.is_symbol or isinstance(e, Diagonal) or not e.has(MatrixExpr):
            return terms.as_value(e)
        e = terms.rebuilt(e, self.tidy)
        with suppress(NoMethodError):
            return min(e, self.written(self.read(e)), key=_length)
        return e


def _monic(matrix: Sum) -> tuple[Expr, Sum]:
    """A factor, and what is left. One that may be zero is taken out only of a single word."""
    lightest = min(map(weight, matrix.terms))
    pivot, *ties = {c for word, c in matrix.terms.items() if weight(word) == lightest}
    if len(matrix.terms) == 1:
        return pivot, Sum(matrix.shape, dict.fromkeys(matrix.terms, S.One))
    if ties or pivot.is_Add or not pivot.is_positive:
        return S.One, matrix
    return pivot, scaled(1 / pivot, matrix)


def _joined(word: Word) -> MatrixExpr:
    return MatMul(*(letter.expr for letter in word)) if word[1:] else word[0].expr


def _factors(e: Expr) -> tuple[Expr, ...]:
    return (e.base, e.base) if e.is_Pow and e.exp == 2 else Mul.make_args(e)


def _length(e: Basic) -> int:
    if e.is_Atom or e.is_symbol or isinstance(e, Entry | Identity) or not e.args:
        return 1
    return 1 + sum(map(_length, e.args[:1] if isinstance(e, Inverse | Diagonal) else e.args))
