"""Vector laws of literal dimension, as ordinary laws.

Each family gives its law in two forms: `laws`, one variable at a time given those before it, for a
model to declare; and `joint`, one density, for a claim to be compared with.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

from sympy import Add, Dummy, Eq, Expr, Mul, S, Symbol, exp, factorial, gamma, pi, sqrt

from symprob.algebra.domain import Domain
from symprob.algebra.rational import cancels, expand, factorise
from symprob.algebra.relations import eq, ge, gt, le, lt
from symprob.families.base import Family
from symprob.families.beta import Beta
from symprob.families.binomial import Binomial
from symprob.families.gamma import Gamma
from symprob.families.normal import Normal
from symprob.model.laws import Law, Requirement, dirac, from_density, named
from symprob.model.model import Model
from symprob.results.errors import InputError, NoMethodError

Vector = Sequence[Expr]
Rows = Sequence[Sequence[Expr]]

LARGEST_DIMENSION = 50
LARGEST_WISHART = 9  # so that W_12 names one entry


class VectorFamily:
    """A law of several variables. Making one raises InputError if its shapes do not fit."""

    def subscripts(self) -> list[str]:
        """What tells the variables apart, in order."""
        raise NotImplementedError

    def requirements(self) -> list[Requirement]:
        raise NotImplementedError

    def _conditionals(self, xs: Sequence[Symbol]) -> list[Law]:
        raise NotImplementedError

    def _joint(self, xs: Sequence[Symbol]) -> Law:
        raise NoMethodError(f"the joint density of a {type(self).__name__} law is not supported")

    def laws(self, xs: Sequence[Symbol]) -> list[Law]:
        """The first has the family's requirements, from which those of the others follow."""
        first, *others = self._conditionals(self._counted(xs))
        return [replace(first, requirements=tuple(self.requirements())), *others]

    def joint(self, xs: Sequence[Symbol]) -> Law:
        for need in self.requirements():  # no model declares this law, so none will check it
            if Domain().holds(need.condition) is False:
                raise InputError(need.words)
        law = self._joint(self._counted(xs))
        pieces = tuple(replace(piece, written=False) for piece in law.pieces)
        return Law(tuple(xs), pieces, tuple(self.requirements()))

    def _counted(self, xs: Sequence[Symbol]) -> Sequence[Symbol]:
        if len(xs) != (count := len(self.subscripts())):
            raise InputError(f"this law has {count} components, not {len(xs)}")
        return xs


def comparable(subjects: Vector, law: Law, model: Model) -> tuple[Vector, Law]:
    """A claim's two sides, without the last component where the others fix it in both.

    On a simplex the whole vector has no density, so there would be nothing to compare.
    """
    piece = law.pieces[0]
    if len(law.pieces) > 1 or not (piece.continuous and piece.fixed):
        return subjects, law
    ((_, value),) = piece.fixed
    rest = value.xreplace(dict(zip(law.variables, subjects, strict=True)))
    if not cancels(model.inlined(subjects[-1] - rest)):
        raise NoMethodError("cannot show that these components add up to 1")
    return subjects[:-1], Law(law.variables[:-1], (replace(piece, fixed=()),), law.requirements)


def _conditional(x: Symbol, family: Family) -> Law:
    return replace(named(x, family), requirements=())


def _with_last_fixed(law: Law, last: Symbol, value: Expr) -> Law:
    return replace(law, pieces=(replace(law.pieces[0], fixed=((last, value),)),))


def numbered(size: int, family: str) -> list[str]:
    """The subscripts of a vector."""
    if not 2 <= size <= LARGEST_DIMENSION:
        raise InputError(f"{family} takes 2 to {LARGEST_DIMENSION} components, not {size}")
    return [str(i + 1) for i in range(size)]


def _upper(size: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(size), 2))


def triangular(size: int) -> list[str]:
    """The subscripts on and above the diagonal of a matrix, row by row."""
    if not 2 <= size <= LARGEST_WISHART:
        raise InputError(f"Wishart takes a matrix of 2 to {LARGEST_WISHART} rows")
    return [f"{i + 1}{j + 1}" for i, j in _upper(size)]


def symmetric(entries: Vector, size: int) -> list[list[Expr]]:
    """The matrix with these entries on and above its diagonal."""
    at = dict(zip(_upper(size), entries, strict=True))
    return [[at[min(i, j), max(i, j)] for j in range(size)] for i in range(size)]


class _PositiveDefinite:
    """A matrix as L D L', with L unit lower triangular. `inverse` is that of L."""

    def __init__(self, rows: Rows, size: int, name: str) -> None:
        if len(rows) != size or any(len(row) != size for row in rows):
            raise InputError(f"{name} must have {size} rows of {size} entries")
        self.rows, self.name = rows, name
        self.lower = [[S(int(i == j)) for j in range(size)] for i in range(size)]
        work = [[*row, *unit] for row, unit in zip(rows, self.lower, strict=True)]
        for j in range(size):
            if work[j][j] == 0:
                raise InputError(f"{self._definite(j)}, and 0 > 0 is false")
            for i in range(j + 1, size):
                if work[i][j] != 0:
                    ratio = self.lower[i][j] = factorise(work[i][j] / work[j][j])
                    pairs = zip(work[i], work[j], strict=True)
                    work[i] = [factorise(own - ratio * above) for own, above in pairs]
        self.pivots = [work[j][j] for j in range(size)]
        self.inverse = [row[size:] for row in work]

    def _definite(self, j: int) -> str:
        minor = f"the leading minor that ends at entry [{j + 1}, {j + 1}]" if j else "entry [1, 1]"
        return f"{self.name} must be positive definite, so {minor} must be positive"

    def requirements(self) -> list[Requirement]:
        found = []
        for i, row in enumerate(self.rows):
            for j, entry in enumerate(row[:i]):
                if not cancels(entry - self.rows[j][i]):
                    words = f"entry [{i + 1}, {j + 1}] of {self.name} must equal [{j + 1}, {i + 1}]"
                    found.append(Requirement(words, eq(entry, self.rows[j][i])))
            if row[i].is_Pow and row[i].base.is_Symbol and row[i].exp == 2:
                words = f"entry [{i + 1}, {i + 1}] of {self.name} is the square of a deviation"
                found.append(Requirement(words, gt(row[i].base, 0)))
        minor = S.One
        for j, pivot in enumerate(self.pivots):
            minor, known = factorise(minor * pivot), Domain(r.condition for r in found)
            open_factors = [f for f in Mul.make_args(minor) if not known.is_positive(f)]
            if open_factors:
                stated = minor if minor.is_number else expand(Mul(*open_factors))
                found.append(Requirement(self._definite(j), gt(stated, 0)))
        return found


class MultivariateNormal(VectorFamily):
    """With covariance L D L', the entries of inv(L) (X - mean) are independent, of variances D."""

    def __init__(self, mean: Vector, covariance: Rows) -> None:
        self.mean = mean
        size = len(self.subscripts())
        self.covariance = _PositiveDefinite(covariance, size, "the covariance matrix")

    def subscripts(self) -> list[str]:
        return numbered(len(self.mean), "Normal")

    def requirements(self) -> list[Requirement]:
        return self.covariance.requirements()

    def _regressions(self, xs: Sequence[Symbol]) -> list[tuple[Symbol, Expr, Expr]]:
        """Each variable, with its mean and variance given those before it."""
        centred = [x - m for x, m in zip(xs, self.mean, strict=True)]
        return [
            (xs[j], self.mean[j] + Add(*(factorise(-row[k]) * centred[k] for k in range(j))), pivot)
            for j, (row, pivot) in enumerate(
                zip(self.covariance.inverse, self.covariance.pivots, strict=True)
            )
        ]

    def _conditionals(self, xs: Sequence[Symbol]) -> list[Law]:
        return [_conditional(x, Normal(mean, var)) for x, mean, var in self._regressions(xs)]

    def _joint(self, xs: Sequence[Symbol]) -> Law:
        for need in self.requirements():
            if isinstance(need.condition, Eq):  # the density below takes symmetry for granted
                raise InputError(need.words)
        form = Add(*((x - mean) ** 2 / var for x, mean, var in self._regressions(xs)))
        determinant = factorise(Mul(*self.covariance.pivots))
        return from_density(xs, exp(-form / 2) / (sqrt(2 * pi) ** len(xs) * sqrt(determinant)))


@dataclass(frozen=True)
class Multinomial(VectorFamily):
    """Each count is binomial among the trials that the counts before it leave."""

    n: Expr
    p: Vector

    def subscripts(self) -> list[str]:
        return numbered(len(self.p), "Multinomial")

    def requirements(self) -> list[Requirement]:
        found = [
            Requirement("Multinomial needs a whole number for n", integer=self.n),
            Requirement("Multinomial needs n >= 1", ge(self.n, 1)),
        ]
        found += [
            Requirement(f"probability {i} of Multinomial must be positive", gt(p, 0))
            for i, p in enumerate(self.p, start=1)
        ]
        if not cancels((total := Add(*self.p)) - 1):
            found.append(Requirement("the probabilities must add up to 1", eq(total, 1)))
        return found

    def _conditionals(self, xs: Sequence[Symbol]) -> list[Law]:
        laws = []
        for j, x in enumerate(xs[:-1]):
            if cancels(left := 1 - Add(*self.p[:j])):
                raise InputError(f"the first {j} probabilities of Multinomial already add up to 1")
            share = factorise(self.p[j] / left) if j else self.p[j]
            laws.append(_conditional(x, Binomial(self.n - Add(*xs[:j]), share)))
        return [*laws, dirac(xs[-1:], [self.n - Add(*xs[:-1])])]

    def _joint(self, xs: Sequence[Symbol]) -> Law:
        free, rest = xs[:-1], self.n - Add(*xs[:-1])
        terms = (p**k / factorial(k) for p, k in zip(self.p, [*free, rest], strict=True))
        region = [*(ge(x, 0) for x in free), le(Add(*free), self.n)]
        law = from_density(free, factorial(self.n) * Mul(*terms), region, discrete=free)
        return _with_last_fixed(law, xs[-1], rest)


@dataclass(frozen=True)
class Dirichlet(VectorFamily):
    """Each component takes an independent beta share of what those before it leave."""

    alpha: Vector

    def subscripts(self) -> list[str]:
        return numbered(len(self.alpha), "Dirichlet")

    def requirements(self) -> list[Requirement]:
        return [
            Requirement(f"parameter {i} of Dirichlet must be positive", gt(a, 0))
            for i, a in enumerate(self.alpha, start=1)
        ]

    def _conditionals(self, xs: Sequence[Symbol]) -> list[Law]:
        laws, left = [], S.One
        for j, x in enumerate(xs[:-1]):
            share = Dummy(f"V_{j + 1}") if j else x
            laws.append(_conditional(share, Beta(self.alpha[j], Add(*self.alpha[j + 1 :]))))
            laws += [dirac([x], [left * share])] if j else []
            left *= 1 - share
        return [*laws, dirac(xs[-1:], [left])]

    def _joint(self, xs: Sequence[Symbol]) -> Law:
        free, rest = xs[:-1], 1 - Add(*xs[:-1])
        terms = (x ** (a - 1) / gamma(a) for a, x in zip(self.alpha, [*free, rest], strict=True))
        region = [*(gt(x, 0) for x in free), lt(Add(*free), 1)]
        law = from_density(free, gamma(Add(*self.alpha)) * Mul(*terms), region)
        return _with_last_fixed(law, xs[-1], rest)


class Wishart(VectorFamily):
    """The variables are the entries on and above the diagonal, row by row.

    By Bartlett's decomposition, for the scale L D L' the matrix is L T T' L', where T is lower
    triangular with independent entries: T_ij ~ Normal(0, D_i), and T_ii^2 is D_i times a
    chi-squared variable with n - i + 1 degrees of freedom.
    """

    def __init__(self, n: Expr, scale: Rows) -> None:
        self.n, self.size = n, len(scale)
        self._subscripts = triangular(self.size)
        self.scale = _PositiveDefinite(scale, self.size, "the scale matrix")

    def subscripts(self) -> list[str]:
        return self._subscripts

    def requirements(self) -> list[Requirement]:
        enough = Requirement(f"this Wishart needs n > {self.size - 1}", gt(self.n, self.size - 1))
        return [enough, *self.scale.requirements()]

    def _conditionals(self, xs: Sequence[Symbol]) -> list[Law]:
        laws, t, order = [], {}, range(self.size)
        for i, pivot in enumerate(self.scale.pivots):
            square = Dummy(f"C_{i + 1}") if i else xs[0]
            laws.append(_conditional(square, Gamma((self.n - i) / 2, factorise(1 / (2 * pivot)))))
            t[i, i] = sqrt(square)
            for j in range(i):
                t[i, j] = Dummy(f"Z_{i + 1}{j + 1}")
                laws.append(_conditional(t[i, j], Normal(S.Zero, pivot)))
        root = [
            [Add(*(row[k] * t[k, j] for k in range(j, self.size))) for j in order]
            for row in self.scale.lower
        ]
        for x, (i, j) in list(zip(xs, _upper(self.size), strict=True))[1:]:
            laws.append(dirac([x], [Add(*(root[i][k] * root[j][k] for k in order))]))
        return laws
