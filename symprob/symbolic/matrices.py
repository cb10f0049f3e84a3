"""The algebra of jointly normal vectors: moments, conditioning, densities and information."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from sympy import Add, Basic, Expr, Inverse, MatrixSymbol, S, Symbol, exp, gamma, log, pi, sqrt

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrices import MatrixAlgebra
from symprob.algebra.matrix_terms import (
    Blocks,
    Diagonal,
    Entry,
    Rank,
    determinant,
    inverted,
    minus,
    parts_of,
    plus,
    shape_of,
    times,
    transposed,
)
from symprob.algebra.relations import eq, gt, ne
from symprob.model.matrices import (
    Gaussian,
    MatrixQuantity,
    Observation,
    RandomVector,
    degree,
    free_vectors,
    matching_parts,
    quantity,
)
from symprob.results.derivation import NamedLaw, Step
from symprob.results.errors import NoMethodError
from symprob.symbolic.matrix_moments import Noise, Pairings

Seen = tuple[Observation, ...]


class GaussianRoute:
    """Replaces quantities by formulas, noting its steps and the conditions that they need."""

    def __init__(self, domain: Domain, laws: Sequence[Gaussian]) -> None:
        self.algebra = MatrixAlgebra(domain)
        self.steps: list[Step] = []
        self.conditions: list[Basic] = []
        self._covariances: dict[tuple[Expr, Expr, Seen], Expr] = {}
        for law in laws:
            for i, row in enumerate(terms.grid_of(law.covariance)):
                self.algebra.assume_definite(row[i])

    def formula(self, e: Expr) -> Expr:
        """Raises NoMethodError."""
        if isinstance(e, MatrixQuantity):
            operands = [self.formula(operand) for operand in e.operands]
            reason, value = getattr(self, f"_{e.kind.lower()}")(*operands, self._seen(e))
            return self._step(reason, terms.as_value(e), value)
        if isinstance(e, RandomVector) or not e.has(MatrixQuantity):
            return e
        return terms.rebuilt(e, self.formula)

    def where_defined(self, *expressions: Expr) -> list[Basic]:
        """What the inverses and logarithms that were written need, unless it always holds."""
        needs, algebra = [], self.algebra
        for part in sorted(set().union(*(e.atoms(Inverse, log) for e in expressions)), key=str):
            inner = part.args[0]
            if inner.has(MatrixQuantity, Entry):
                continue
            plain = not inner.has(Blocks)
            if part.is_Matrix and not (plain and algebra.is_invertible(inner)):
                needs.append(ne(determinant(inner), 0))
            elif not part.is_Matrix and not (plain and algebra.scalar(inner).is_positive):
                needs.append(gt(inner, 0))
        return needs

    def _seen(self, asked: MatrixQuantity) -> Seen:
        return tuple((self.formula(vector), self.formula(value)) for vector, value in asked.given)

    def _step(self, reason: str, left: Expr, value: Expr) -> Expr:
        value = self.algebra.tidy(value)
        if all(step.left != left for step in self.steps):
            self.steps.append(Step(reason, left, value))
        return value

    def mean(self, e: Expr, seen: Seen = ()) -> Expr:
        if isinstance(e, Blocks):
            return terms.blocks([[self.mean(b, seen) for b in row] for row in terms.grid_of(e)])
        if not degree(e):
            return e
        if degree(e) > 1:
            pairings, centred = self._centred(e, seen)
            return pairings.mean(centred)
        if not seen:
            return _replaced(e, {x: self.mean(x.own_mean) for x in free_vectors(e)})
        if shape_of(e)[1] != 1:
            return _replaced(e, {x: self.mean(terms.as_value(x), seen) for x in free_vectors(e)})
        earlier, (vector, value) = seen[:-1], seen[-1]
        surprise = minus(value, self.mean(vector, earlier))
        return self.algebra.tidy(plus(self.mean(e, earlier), times(self._gain(e, seen), surprise)))

    def covariance(self, a: Expr, b: Expr, seen: Seen = ()) -> Expr:
        if (a, b, seen) not in self._covariances:
            self._covariances[a, b, seen] = self.algebra.tidy(self._covariance(a, b, seen))
        return self._covariances[a, b, seen]

    def _covariance(self, a: Expr, b: Expr, seen: Seen) -> Expr:
        if isinstance(a, Blocks) or isinstance(b, Blocks):
            grid = [[self.covariance(x, y, seen) for y in parts_of(b)] for x in parts_of(a)]
            return terms.blocks(grid)
        if not (degree(a) and degree(b)):
            return terms.zero((shape_of(a)[0], shape_of(b)[0]))
        if seen and degree(a) == degree(b) == 1:
            explained = times(self._gain(a, seen), self.covariance(seen[-1][0], b, seen[:-1]))
            return minus(self.covariance(a, b, seen[:-1]), explained)
        x, y = terms.as_matrix(a), terms.as_matrix(b)
        if isinstance(x, RandomVector) and isinstance(y, RandomVector):
            if x.law == y.law:
                own = terms.grid_of(x.law.covariance)[x.place][y.place]
                return plus(self.covariance(x.own_mean, y.own_mean), own)
            # A vector differs from its own mean by noise that is independent of all before it.
            later = x.law.depth >= y.law.depth
            return self.covariance(x.own_mean, b) if later else self.covariance(a, y.own_mean)
        pairings, product = self._centred(times(a, transposed(b)), seen)
        means = times(self.mean(a, seen), transposed(self.mean(b, seen)))
        return self.algebra.written(self.algebra.read(minus(pairings.mean(product), means)))

    def _gain(self, e: Expr, seen: Seen) -> Expr:
        """How far e moves with the last observation: Cov(e, Y) Var(Y)^-1."""
        earlier, vector = seen[:-1], seen[-1][0]
        return times(self.covariance(e, vector, earlier), inverted(self._spread(vector, earlier)))

    def _centred(self, e: Expr, seen: Seen) -> tuple[Pairings, Expr]:
        vectors = sorted(free_vectors(e), key=lambda x: x.name)
        noises = {Noise(x.name, *x.shape): terms.as_value(x) for x in vectors}
        pairs = zip(vectors, noises.items(), strict=True)
        centred = _replaced(e, {x: plus(self.mean(v, seen), z) for x, (z, v) in pairs})
        return Pairings(self.algebra, noises, lambda a, b: self.covariance(a, b, seen)), centred

    def _spread(self, e: Expr, seen: Seen) -> Expr:
        """The covariance of a normal vector that must have a density."""
        if degree(e) != 1:
            raise NoMethodError("this needs an affine function of normal vectors")
        spread, algebra = self.covariance(e, e, seen), self.algebra
        matrix = algebra.read(spread)
        if algebra.is_zero(matrix):
            raise NoMethodError("this needs a density, and the covariance is zero")
        vectors = [terms.as_matrix(x) for x in (e, *(vector for vector, _ in seen))]
        declared = all(isinstance(x, RandomVector) for x in vectors)
        if not algebra.is_definite(matrix) and not (declared and len({*vectors}) == len(vectors)):
            word, *others = matrix.terms
            outer = word[0] if word and not others and matrix.terms[word].is_positive else None
            if outer and all(x.definite for x in word[1:-1]) and word[-1] is outer.T is not outer:
                reason = f"it has a density where {outer.expr} has full row rank"
                condition = eq(Rank(outer.expr), outer.rows)
            else:
                reason = "it has a density where its covariance is not singular"
                condition = gt(determinant(spread), 0)
            self.steps.append(Step(reason.replace(".T", "'"), condition))
            self.conditions.append(condition)
        algebra.assume_definite(spread)
        return spread

    def _moments(self, e: Expr, seen: Seen) -> tuple[Expr, Expr]:
        """The mean and covariance of a normal vector with a density, each as a step."""
        spread = self._spread(e, seen)
        reason, mean = self._e(e, seen)
        mean = self._step(reason, quantity("E", [e], seen), mean)
        return mean, self._step(self._cov(e, e, seen)[0], quantity("Var", [e], seen), spread)

    def _e(self, e: Expr, seen: Seen) -> tuple[str, Expr]:
        if degree(e) > 1:
            reason = "write each vector as its mean plus noise, and pair the noises (Isserlis)"
        elif seen:
            reason = "conditioning on Y adds Cov(., Y) Var(Y)^-1 (Y - E[Y]) to a normal mean"
        else:
            reason = "the mean is linear"
        return reason, self.mean(e, seen)

    def _cov(self, a: Expr, b: Expr, seen: Seen) -> tuple[str, Expr]:
        if max(degree(a), degree(b)) > 1:
            reason = "Cov(U, V) = E[U V'] - E[U] E[V]', by pairing the noises (Isserlis)"
        elif seen:
            reason = (
                "conditioning on Y takes Cov(., Y) Var(Y)^-1 Cov(Y, .) from a normal covariance"
            )
        else:
            reason = "covariance is bilinear, and each law adds its own independent noise"
        return reason, self.covariance(a, b, seen)

    def _mgf(self, e: Expr, t: Expr, seen: Seen) -> tuple[str, Expr]:
        if degree(e) > 1:
            raise NoMethodError("this needs an affine function of normal vectors")
        along = (
            times(transposed(t), e)
            if not isinstance(e, Blocks)
            else Add(*(times(transposed(s), x) for x, s in zip(*matching_parts(e, t), strict=True)))
        )
        exponent = self.mean(along, seen) + self.covariance(along, along, seen) / 2
        return "t'X is a normal scalar U, and E[exp(U)] = exp(E[U] + Var(U)/2)", exp(exponent)

    def _in_turn(self, e: Expr, at: Expr, seen: Seen) -> Iterator[tuple[Expr, Expr, Seen]]:
        """The chain rule: each part of a stacked vector, its value, and all that is then known."""
        pairs = tuple(zip(*matching_parts(e, at), strict=True))
        return ((part, value, seen + pairs[:n]) for n, (part, value) in enumerate(pairs))

    def _pdf(self, e: Expr, at: Expr, seen: Seen) -> tuple[str, Expr]:
        exponent, scale = S.Zero, S.One
        for part, value, known in self._in_turn(e, at, seen):
            mean, spread = self._moments(part, known)
            exponent -= _mahalanobis(minus(value, mean), spread) / 2
            volume = (2 * pi) ** (shape_of(part)[0] / 2)
            scale *= volume * self.algebra.tidy(sqrt(determinant(spread)))
        return "the normal density", exp(exponent) / scale

    def _entropy(self, e: Expr, seen: Seen) -> tuple[str, Expr]:
        total = S.Zero
        for part, _, known in self._in_turn(e, e, seen):
            spread, size = self._spread(part, known), shape_of(part)[0]
            self._step(self._cov(part, part, known)[0], quantity("Var", [part], known), spread)
            total += size * log(2 * pi * S.Exp1) / 2 + self._log_determinant(spread) / 2
        return "average -log of the density: the Mahalanobis form has the dimension as mean", total

    def _mi(self, a: Expr, b: Expr, seen: Seen) -> tuple[str, Expr]:
        def loss(x: Expr, y: Expr) -> Expr:
            known = seen + tuple((part, part) for part in parts_of(y))
            return self._entropy(x, seen)[1] - self._entropy(x, known)[1]

        # It is simpler to condition a later vector on an earlier one.
        depths = [max((x.law.depth for x in free_vectors(e)), default=0) for e in (a, b)]
        value = loss(b, a) if depths[0] < depths[1] else loss(a, b)
        return "the entropy that one vector loses when the other is given", value

    def _kl(self, a: Expr, b: Expr, seen: Seen) -> tuple[str, Expr]:
        if isinstance(a, Blocks) or isinstance(b, Blocks):
            raise NoMethodError("a divergence between stacked vectors is not supported")
        (m, p), (n, q) = self._moments(a, seen), self._moments(b, seen)
        gap, size = minus(n, m), shape_of(a)[0]
        if elements := self._elements(p, q, gap):
            u, v, g = elements
            term = (u + g**2) / v - 1 + log(v) - log(u)
            reason = "independent components add their divergences"
            return reason, terms.trace(Diagonal(term, size)) / 2
        spreads = terms.trace(times(inverted(q), p)) - size
        volumes = self._log_determinant(q) - self._log_determinant(p)
        value = (spreads + _mahalanobis(gap, q) + volumes) / 2
        return "average the log ratio of the densities, with E[Z'MZ] = trace(M Var(Z))", value

    def _cross_entropy(self, a: Expr, b: Expr, seen: Seen) -> tuple[str, Expr]:
        value = self._kl(a, b, seen)[1] + self._entropy(a, seen)[1]
        return "the entropy plus the divergence", value

    def _elements(self, *matrices: Expr) -> list[Expr]:
        """The i-th elements, if all have them and one of the matrices is a diag(...)."""
        algebra = self.algebra
        found = [algebra.element(algebra.read(matrix)) for matrix in matrices]
        if None in found or not any(matrix.has(Entry) for matrix in matrices):
            return []
        return [element.xreplace(algebra.meanings) for element in found if element is not None]

    def _log_determinant(self, spread: Expr) -> Expr:
        if elements := self._elements(spread):
            return terms.trace(Diagonal(log(elements[0]), spread.rows))
        return self.algebra.tidy(log(determinant(spread)))

    def degrees_of_freedom(self, e: Expr, seen: Seen) -> Expr | None:
        """The k for which a scalar is ChiSquared(k), if it is shown to be."""
        if degree(e) != 2 or e.is_Matrix:
            return None
        pairings, centred = self._centred(e, seen)
        if (k := pairings.degrees_of_freedom(centred)) is not None:
            reason = (
                "it is Z'MZ for a centred normal Z of covariance C, and CMCMC = CMC: along its "
                "principal axes it is a sum of trace(MC) squares of independent standard normals"
            )
            self.steps.append(Step(reason, k))
        return k

    def law(self, asked: MatrixQuantity) -> tuple[NamedLaw, Expr, Expr]:
        """The law, a new symbol, and the density at it."""
        e, seen = self.formula(asked.operands[0]), self._seen(asked)
        at = terms.as_value(terms.blocks([[x] for x in _arguments(parts_of(e), asked)]))
        if degree(e) == 1:
            density = self.algebra.tidy(self._pdf(e, at, seen)[1])
            self.steps.append(Step("affine maps and conditionals of normal vectors are normal"))
            mean, spread = self.algebra.tidy(self.mean(e, seen)), self.covariance(e, e, seen)
            return NamedLaw("Normal", {"mean": mean, "var": spread}), at, density
        if (k := self.degrees_of_freedom(e, seen)) is None or k == 0:
            raise NoMethodError("this was not shown to be normal or chi-squared")
        if not self.algebra.domain.is_positive(k):
            self.conditions.append(gt(k, 0))
        self.conditions.append(gt(at, 0))
        density = at ** (k / 2 - 1) * exp(-at / 2) / (2 ** (k / 2) * gamma(k / 2))
        return NamedLaw("ChiSquared", {"k": k}), at, density


def _mahalanobis(gap: Expr, spread: Expr) -> Expr:
    return times(transposed(gap), inverted(spread), gap)


def _replaced(e: Expr, values: dict[RandomVector, Expr]) -> Expr:
    if isinstance(e, RandomVector):
        return values[e]
    return terms.rebuilt(e, lambda part: _replaced(part, values)) if e.has(RandomVector) else e


def _arguments(parts: Sequence[Expr], asked: Basic) -> Iterator[Expr]:
    """A symbol for each part: its name in lower case, if that is free."""
    taken = {symbol.name for symbol in asked.atoms(Symbol, MatrixSymbol, RandomVector)}
    for part in parts:
        stem = getattr(terms.as_matrix(part), "name", "u").lower()
        names = (f"{stem}_{n}" if n else stem for n in count())
        taken.add(name := next(name for name in names if name not in taken))
        yield MatrixSymbol(name, *part.shape) if part.is_Matrix else Symbol(name)
