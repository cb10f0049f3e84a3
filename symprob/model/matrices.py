"""Normal vectors of symbolic dimension, the quantities asked of them, and statements about both.

A vector carries its law, and a matrix symbol its kind, so an expression is a whole model.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from sympy import Add, Basic, Expr, Identity, MatPow, MatrixExpr, Mul, Trace, Transpose, Tuple
from sympy.core.symbol import Str

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrices import MatrixAlgebra
from symprob.algebra.matrix_terms import ONE_BY_ONE, Blocks, Shape, described, shape_of
from symprob.algebra.relations import ge, gt
from symprob.model.statements import Link, Question, Statement
from symprob.results.errors import InputError, NoMethodError, Span

Observation = tuple[Expr, Expr]
"""A random vector and its value. One that is given without a value is its own value."""


class Gaussian(Basic):
    """args: the names of the vectors, their mean given earlier vectors, and their covariance."""

    @property
    def mean(self) -> MatrixExpr:
        return self.args[1]

    @property
    def covariance(self) -> MatrixExpr:
        return self.args[2]

    @property
    def vectors(self) -> list[RandomVector]:
        return [RandomVector(name, self) for name in self.args[0]]

    @property
    def depth(self) -> int:
        return len(self.atoms(Gaussian))


class RandomVector(MatrixExpr):
    """args: its name and its law. A scalar is a vector of length 1."""

    is_Atom = is_symbol = True  # so that SymPy leaves its law as it was written

    def __new__(cls, name: Str, law: Gaussian) -> Any:
        return Basic.__new__(cls, name, law)

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def law(self) -> Gaussian:
        return self.args[1]

    @property
    def place(self) -> int:
        return self.law.args[0].index(self.args[0])

    @property
    def own_mean(self) -> Expr:
        return terms.parts_of(self.law.mean)[self.place]

    @property
    def shape(self) -> Shape:
        return shape_of(self.own_mean)

    def doit(self, **hints: Any) -> RandomVector:
        return self

    def _sympystr(self, printer: Any) -> str:
        return self.name

    _latex = _sympystr


class MatrixQuantity(MatrixExpr):
    """args: its kind, which is its name in the notation; its operands; its observations."""

    def __new__(cls, kind: Str, operands: Tuple, given: Tuple) -> Any:
        return Basic.__new__(cls, kind, operands, given)

    @property
    def kind(self) -> str:
        return self.args[0].name

    @property
    def operands(self) -> list[Expr]:
        return [terms.as_value(operand) for operand in self.args[1]]

    @property
    def given(self) -> tuple[Observation, ...]:
        return tuple((terms.as_value(a), terms.as_value(b)) for a, b in self.args[2])

    @property
    def shape(self) -> Shape:
        first, last = self.args[1][0], self.args[1][-1]
        return {"E": first.shape, "Cov": (first.rows, last.rows)}.get(self.kind, ONE_BY_ONE)

    def doit(self, **hints: Any) -> MatrixQuantity:
        return self

    def _sympystr(self, printer: Any) -> str:
        kind, operands = self.kind, self.operands
        if kind == "Cov" and operands[0] == operands[1]:
            kind, operands = "Var", operands[:1]
        inside = ", ".join(map(printer._print, operands))
        seen = (" = ".join(map(printer._print, dict.fromkeys(pair))) for pair in self.given)
        inside += f" | {', '.join(seen)}" if self.given else ""
        return {"E": f"E[{inside}]", "law": inside}.get(kind, f"{kind}({inside})")


OPERANDS = dict.fromkeys(("E", "Var", "entropy"), 1)
OPERANDS |= dict.fromkeys(("Cov", "pdf", "mgf", "KL", "cross_entropy", "MI"), 2)


def quantity(kind: str, operands: Sequence[Expr], given: Iterable[Observation] = ()) -> Expr:
    """A quantity, or with the kind "law" a question about a law. Raises InputError."""
    if kind == "Var" or (kind == "Cov" and len(operands) == 1):
        kind, operands = "Cov", [*operands, *operands]
    if len(operands) != OPERANDS.get(kind, 1):
        raise InputError(f"wrong number of arguments for {kind}")
    shapes = [shape_of(operand) for operand in operands]
    if kind != "E" and (wide := next((shape for shape in shapes if shape[1] != 1), None)):
        raise InputError(f"{kind} is of vectors, and this is {described(wide)}")
    if kind not in ("Cov", "MI") and len(set(shapes)) > 1:
        raise InputError(f"{kind} cannot pair {' with '.join(map(described, shapes))}")
    if kind in ("pdf", "mgf") and degree(operands[1]):
        raise NoMethodError(f"{kind} at a random point is not supported")
    seen = [part for observation in given for part in _observed(*observation)]
    matrices = Tuple(*map(terms.as_matrix, operands))
    return terms.as_value(MatrixQuantity(Str(kind), matrices, Tuple(*seen)))


def _observed(vector: Expr, value: Expr) -> Iterable[Tuple]:
    shape = shape_of(vector)
    if shape != shape_of(value):
        raise InputError(f"{described(shape)} cannot equal {described(shape_of(value))}")
    if not degree(vector):
        raise InputError("what is given must be random", help="write it as in X | Y = y")
    if shape[1] != 1 or degree(vector) > 1 or (value != vector and degree(value)):
        raise NoMethodError("only a value of an affine function of normal vectors can be given")
    for pair in zip(*matching_parts(vector, value), strict=True):
        yield Tuple(*map(terms.as_matrix, pair))


def matching_parts(first: Expr, second: Expr) -> tuple[list[Expr], list[Expr]]:
    ours, theirs = terms.parts_of(first), terms.parts_of(second)
    if [*map(shape_of, ours)] != [*map(shape_of, theirs)]:
        raise NoMethodError("stacked vectors must be split in the same places")
    return ours, theirs


def gaussian(names: Sequence[str], mean: Expr, covariance: Expr, domain: Domain) -> Gaussian:
    """A law for new vectors, whose covariance is then assumed to be positive definite."""
    sizes = [shape_of(part)[0] for part in terms.parts_of(mean)]
    grid = terms.grid_of(covariance)
    if len(sizes) != len(names):
        raise InputError(f"the mean needs one part for each of {', '.join(names)}")
    if [[*map(shape_of, row)] for row in grid] != [[(m, n) for n in sizes] for m in sizes]:
        raise InputError("the blocks of the covariance do not match the parts of the mean")
    if degree(mean) > 1 or degree(covariance):
        raise NoMethodError("only a mean that is affine in earlier vectors may be random")
    if mean.has(MatrixQuantity) or covariance.has(MatrixQuantity):
        raise NoMethodError("a quantity inside a law is not supported")
    algebra = MatrixAlgebra(domain)
    for i, row in enumerate(grid):
        for j in range(i + 1):
            if not algebra.equal(row[j], terms.transposed(grid[j][i])):
                fault = f"block {i + 1}, {j + 1} is not the transpose of block {j + 1}, {i + 1}"
                hint = fault if i != j else "declare it as in `covariance S: d`"
                raise InputError("a covariance matrix must be symmetric", help=hint)
        if algebra.is_semidefinite(algebra.read(terms.minus(terms.zero(shape_of(row[i])), row[i]))):
            raise InputError("a covariance matrix must be positive definite")
    return Gaussian(Tuple(*map(Str, names)), terms.as_matrix(mean), terms.as_matrix(covariance))


def requirements(domain: Domain, *expressions: Basic) -> Domain:
    """What the laws and shapes in these expressions ask of the scalars. In sigma^2, sigma > 0."""
    sizes = sorted(terms.dimensions_of(*expressions), key=str)
    needs = [ge(size, 1) for size in sizes]
    for law in laws_of(*expressions):
        grid = terms.grid_of(law.covariance)
        for block in (row[i] for i, row in enumerate(grid)):
            for term in Add.make_args(block):
                factors = [f for part in Mul.make_args(term) for f in Mul.make_args(part)]
                squares = [f.base for f in factors if f.is_Pow and f.exp in (2, -2)]
                needs += [gt(s, 0) for s in squares if s.is_Symbol and not domain.is_negative(s)]
            scale = Mul(*(f for f in Mul.make_args(block) if not f.has(MatrixExpr)))
            rest = [f for f in Mul.make_args(block) if f.has(MatrixExpr)]
            known = all(isinstance(f, Identity | terms.CovarianceMatrix) for f in rest)
            if known and scale.free_symbols and not domain.given(*needs).is_positive(scale):
                needs.append(gt(scale, 0))
    return Domain(needs, sizes)


def degree(e: Basic) -> float:
    """A bound on its degree as a polynomial in the random vectors: 0 if it is not random."""
    if isinstance(e, RandomVector):
        return 1
    if isinstance(e, MatrixQuantity):
        if all(vector != value for vector, value in e.given):
            return 0
        total = sum(map(degree, e.operands))
        if e.kind == "Cov" and all(degree(operand) <= 1 for operand in e.operands):
            return 0
        return total if e.kind in ("E", "Cov") else 0 if e.kind in ("entropy", "MI") else math.inf
    parts = [degree(part) for part in e.args]
    if not any(parts):
        return 0
    if isinstance(e, Mul):
        return sum(parts)
    if isinstance(e, Add | Trace | Transpose | Blocks | Tuple):
        return max(parts)
    if (e.is_Pow or isinstance(e, MatPow)) and e.args[1].is_Integer and e.args[1] > 0:
        return parts[0] * int(e.args[1])
    return math.inf


def free_vectors(e: Basic) -> set[RandomVector]:
    """The random vectors whose values an expression depends on."""
    if isinstance(e, RandomVector):
        return {e}
    parts = [value for _, value in e.given] if isinstance(e, MatrixQuantity) else e.args
    return set().union(*map(free_vectors, parts))


def laws_of(*expressions: Basic) -> list[Gaussian]:
    """Every law involved, each after those that it mentions."""
    laws = set().union(*(e.atoms(Gaussian) for e in expressions))
    return sorted(laws, key=lambda law: (law.depth, law.args[0][0].name))


@dataclass(frozen=True, kw_only=True)
class MatrixQuestion(Question):
    of_matrices: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class MatrixLink(Link):
    of_matrices: ClassVar[bool] = True
    laws: tuple[Gaussian, ...] = ()  # all that were declared: each covariance is definite


@dataclass(frozen=True, kw_only=True)
class MatrixLawClaim(Statement):
    """That a law is of a family, or with the family "independent" that it factorises."""

    of_matrices: ClassVar[bool] = True
    laws: tuple[Gaussian, ...]
    subjects: tuple[Expr, ...]
    given: tuple[Observation, ...]
    family: str
    parameters: tuple[Expr, ...] = ()
    law_span: Span
