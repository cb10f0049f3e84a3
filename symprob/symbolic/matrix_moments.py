"""Averages of polynomials in centred normal vectors, by Isserlis' theorem.

In normal form a scalar is a polynomial in 1 x 1 words, and a vector can only stand at the end of
one. To pair two vectors is to join their words through the covariance between them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from sympy import Add, Expr, MatrixSymbol, Mul, S

from symprob.algebra import matrix_terms as terms
from symprob.algebra.matrices import MatrixAlgebra
from symprob.algebra.matrix_words import Letter, Sum, Word, added, expanded, flipped, scaled
from symprob.results.errors import NoMethodError

_HIGHEST_DEGREE = 8


class Noise(MatrixSymbol):
    """A random vector less its mean."""


class _Probe(MatrixSymbol):
    """An arbitrary vector: a matrix M is known from the scalar u'Mv."""


class Pairings:
    def __init__(
        self,
        algebra: MatrixAlgebra,
        noises: Mapping[Noise, Expr],
        covariance: Callable[[Expr, Expr], Expr],
    ) -> None:
        """`noises` holds the vector behind each noise, and `covariance` relates two vectors."""
        self.algebra, self._covariance = algebra, covariance
        self.vectors = {algebra.letter(noise): vector for noise, vector in noises.items()}

    def covariance(self, a: Letter, b: Letter) -> Sum:
        return self.algebra.read(self._covariance(self.vectors[a], self.vectors[b]))

    def mean(self, e: Expr) -> Expr:
        """The mean of a matrix or a scalar."""
        algebra, shape = self.algebra, terms.shape_of(e)
        u, v = (
            _Probe(name, n, 1) if n != 1 else S.One for name, n in zip("uv", shape, strict=True)
        )
        average = self._average(algebra.scalar(terms.times(terms.transposed(u), e, v)))
        probes = [algebra.letter(probe) for probe in (u, v) if probe.is_Matrix]
        first = algebra.letter(u).T if u.is_Matrix else None
        last = algebra.letter(v) if v.is_Matrix else None
        found = [Sum(shape, {})]
        for coefficient, words in self._monomials(average, _Probe):
            turned = [flipped(w) if w[-1].T is first or w[0].T is last else w for w in words]
            turned.sort(key=lambda word: word[0] is not first)
            inner = (x for word in turned for x in word if x not in probes and x.T not in probes)
            found.append(scaled(coefficient, algebra.word(tuple(inner), shape)))
        return algebra.written(added(*found))

    def _monomials(self, scalar: Expr, kind: type) -> Iterator[tuple[Expr, list[Word]]]:
        """For each term, its words that hold vectors of this kind, and the factor before them."""
        algebra = self.algebra
        holding = {symbol for symbol in scalar.free_symbols if algebra.meanings[symbol].has(kind)}
        for term in Add.make_args(expanded(scalar)):
            factors: list[Expr] = []
            words: list[Word] = []
            for factor in Mul.make_args(term):
                if holding.isdisjoint(factor.free_symbols):
                    factors.append(factor)
                    continue
                base, power = factor.as_base_exp()
                word = algebra.forms.get(base, ())
                hidden = any(x.inverts and x.expr.has(kind) for x in word)
                if not word or hidden or not (power.is_Integer and power > 0):
                    raise NoMethodError("only polynomials in normal vectors can be averaged")
                if len(words) + power > _HIGHEST_DEGREE:
                    raise NoMethodError(f"the degree is above the limit of {_HIGHEST_DEGREE}")
                words += [word] * power
            if term != 0:
                yield Mul(*factors), words

    def _average(self, scalar: Expr) -> Expr:
        return Add(*(c * self._paired(words) for c, words in self._monomials(scalar, Noise)))

    def _paired(self, words: list[Word]) -> Expr:
        """E[a'Z Z'b ...]: one vector is paired with each of the others in turn."""
        if not words:
            return S.One
        algebra, (first, *rest) = self.algebra, words
        *body, a = first if first[-1] in self.vectors else flipped(first)
        total = S.Zero
        if body and body[0].T in self.vectors:  # E[Z_b' M Z_a] = trace(M Cov(Z_a, Z_b))
            middle = algebra.word(tuple(body[1:]), (body[0].cols, a.rows))
            loop = algebra.trace(algebra.product(middle, self.covariance(a, body[0].T)))
            total += loop * self._paired(rest)
        before = algebra.word(tuple(body), (S.One, a.rows))
        for at, other in enumerate(rest):
            others = Mul(*(self._scalar(word) for word in rest[:at] + rest[at + 1 :]))
            for b, *tail in self._openings(other):
                after = algebra.word(tuple(tail), (b.cols, S.One))
                joined = algebra.product(before, self.covariance(a, b.T), after)
                total += self._average(joined.number * others)
        return total

    def _scalar(self, word: Word) -> Expr:
        return self.algebra.word(word, terms.ONE_BY_ONE).number

    def _openings(self, word: Word) -> list[Word]:
        """The word turned to start with each of its random vectors."""
        turns = [word, flipped(word)][: len(word)]
        return [turn for turn in turns if turn[0].T in self.vectors]

    def degrees_of_freedom(self, e: Expr) -> Expr | None:
        """The k for which this is ChiSquared(k): Z'MZ is, with k = trace(MC), if CMCMC = CMC."""
        algebra, letters = self.algebra, list(self.vectors)
        form = {(a, b): Sum((a.rows, b.rows), {}) for a in letters for b in letters}
        rest = S.Zero
        for coefficient, words in self._monomials(algebra.scalar(e), Noise):
            openings = [self._openings(word) for word in words]
            if sum(map(len, openings)) != 2:
                rest += coefficient * Mul(*map(self._scalar, words))
                continue
            a, *middle, b = (
                openings[0][0] if len(words) == 1 else (openings[0][0] + flipped(openings[1][0]))
            )
            half = scaled(coefficient / 2, algebra.word(tuple(middle), (a.cols, b.rows)))
            form[a.T, b] = added(form[a.T, b], half)
            form[b, a.T] = added(form[b, a.T], algebra.transpose(half))
        if not algebra.is_zero(Sum(terms.ONE_BY_ONE, {(): rest})):
            return None

        def times(x: _Grid, y: _Grid) -> _Grid:
            return {
                (a, b): added(*(algebra.product(x[a, c], y[c, b]) for c in letters))
                for a, b in form
            }

        spread = {pair: self.covariance(*pair) for pair in form}
        step = times(form, spread)
        once = times(spread, step)
        twice = times(once, step)
        if not all(algebra.is_zero(added(once[p], scaled(S.NegativeOne, twice[p]))) for p in form):
            return None
        return Add(*(algebra.trace(step[a, a]) for a in letters)).xreplace(algebra.meanings)


_Grid = dict[tuple[Letter, Letter], Sum]
