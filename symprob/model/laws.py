"""The law of one or more variables, as a weighted sum of densities on regions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Add, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra.functions import derivative
from symprob.algebra.relations import conjuncts, eq, ge
from symprob.families.base import Family
from symprob.results.errors import InputError


@dataclass(frozen=True)
class Piece:
    """With probability `weight`, the variables have this density on this region.

    Each variable of the law is continuous, discrete (it runs over the integers of the region) or
    fixed at an expression in the others. The density may mention variables declared earlier.
    """

    density: Expr = S.One
    region: tuple[Boolean, ...] = ()
    continuous: tuple[Symbol, ...] = ()
    discrete: tuple[Symbol, ...] = ()
    fixed: tuple[tuple[Symbol, Expr], ...] = ()
    weight: Expr = S.One
    normalised: bool = True  # False for a kernel, whose density lacks its constant
    family: Family | None = None  # holds the sampler
    cdf: Expr | None = None  # on the region, where the law was written that way
    written: bool = False  # by the user, so it may fail to be a density

    @property
    def free(self) -> tuple[Symbol, ...]:
        return self.continuous + self.discrete

    @property
    def symbols(self) -> set[Symbol]:
        parts = (self.density, self.weight, *self.region, *(value for _, value in self.fixed))
        return set().union(*(part.free_symbols for part in parts))

    def substitute(self, values: Mapping[Symbol, Expr]) -> Piece:
        """Rename variables, or give parameters their values."""
        family = self.family and type(self.family)(
            *(value.xreplace(values) for value in self.family.parameters.values())
        )
        variables = tuple(values.get(v, v) for v in self.free)
        return replace(
            self,
            density=family.density(*variables) if family else self.density.xreplace(values),
            region=tuple(conjuncts(c.xreplace(values) for c in self.region)),
            continuous=variables[: len(self.continuous)],
            discrete=variables[len(self.continuous) :],
            fixed=tuple((values.get(v, v), value.xreplace(values)) for v, value in self.fixed),
            weight=self.weight.xreplace(values),
            family=family,
            cdf=None if self.cdf is None else self.cdf.xreplace(values),
        )


@dataclass(frozen=True)
class Requirement:
    """Something that a law's parameters must satisfy, and the words that say so."""

    words: str
    condition: Boolean = S.true
    integer: Expr | None = None  # this must be a whole number


@dataclass(frozen=True)
class Sample:
    """So many copies of a law, independent given the variables that it mentions."""

    size: Expr

    @property
    def symbols(self) -> set[Symbol]:
        return set(self.size.free_symbols)

    def substitute(self, values: Mapping[Symbol, Expr]) -> Sample:
        return Sample(self.size.xreplace(values))


@dataclass(frozen=True)
class Chain:
    """A Markov chain on the states 1..K. Row i holds the probabilities of moving from state i."""

    rows: tuple[tuple[Expr, ...], ...]

    @property
    def symbols(self) -> set[Symbol]:
        return set().union(*(entry.free_symbols for row in self.rows for entry in row))

    def substitute(self, values: Mapping[Symbol, Expr]) -> Chain:
        return Chain(tuple(tuple(entry.xreplace(values) for entry in row) for row in self.rows))


@dataclass(frozen=True)
class Law:
    """The joint law of some variables, given the earlier variables that it mentions.

    With a `process` they stand for a sample's typical member, or for a chain at time 0.
    """

    variables: tuple[Symbol, ...]
    pieces: tuple[Piece, ...]
    requirements: tuple[Requirement, ...] = ()
    process: Sample | Chain | None = None

    @cached_property
    def symbols(self) -> set[Symbol]:
        """The parameters, and the earlier variables, that the law mentions."""
        parts = [*self.pieces, *([self.process] if self.process else [])]
        return set().union(*(part.symbols for part in parts)) - set(self.variables)

    def substitute(self, values: Mapping[Symbol, Expr]) -> Law:
        """Rename variables, or give parameters their values."""
        return Law(
            tuple(values.get(v, v) for v in self.variables),
            tuple(piece.substitute(values) for piece in self.pieces),
            self.requirements,
            self.process and self.process.substitute(values),
        )


def named(x: Symbol, family: Family) -> Law:
    name = type(family).__name__
    requirements = [Requirement(f"{name} needs {words}", c) for words, c in family.requirements()]
    requirements += [
        Requirement(f"{name} needs a whole number for {key}", integer=family.parameters[key])
        for key, parameter in family.declared.items()
        if parameter.integer
    ]
    continuous, discrete = ((), (x,)) if family.discrete else ((x,), ())
    piece = Piece(family.density(x), family.region(x), continuous, discrete, family=family)
    return Law((x,), (piece,), tuple(requirements))


def from_density(
    variables: Sequence[Symbol],
    density: Expr,
    region: Iterable[Boolean] = (),
    discrete: Iterable[Symbol] = (),
    normalised: bool = True,
) -> Law:
    """A written density, mass function or kernel, as an expression in the variables themselves."""
    counted = set(discrete)
    piece = Piece(
        density,
        tuple(conjuncts(region)),
        tuple(v for v in variables if v not in counted),
        tuple(v for v in variables if v in counted),
        normalised=normalised,
        written=True,
    )
    return Law(tuple(variables), (piece,))


def from_cdf(x: Symbol, cdf: Expr, region: Iterable[Boolean] = ()) -> Law:
    """A continuous law, by its distribution function on the region where it rises."""
    piece = Piece(derivative(cdf, x), tuple(conjuncts(region)), (x,), cdf=cdf, written=True)
    return Law((x,), (piece,))


def dirac(variables: Sequence[Symbol], values: Sequence[Expr]) -> Law:
    if len(values) != len(variables):
        raise InputError(f"a value has {len(values)} components for {len(variables)} variables")
    return Law(tuple(variables), (Piece(fixed=tuple(zip(variables, values, strict=True))),))


def mixture(components: Sequence[tuple[Expr, Law]]) -> Law:
    """Weighted laws of the same variables."""
    weights = [weight for weight, _ in components]
    requirements = [Requirement("a probability cannot be negative", ge(w, 0)) for w in weights]
    total = Add(*weights).expand()
    if total != 1:
        requirements.append(Requirement("the probabilities must add up to 1", eq(total, 1)))
    requirements += [r for _, law in components for r in law.requirements]
    pieces = [
        replace(piece, weight=weight * piece.weight)
        for weight, law in components
        for piece in law.pieces
        if weight != 0
    ]
    return Law(components[0][1].variables, tuple(pieces), tuple(requirements))


def table(variables: Sequence[Symbol], rows: Sequence[tuple[Sequence[Expr], Expr]]) -> Law:
    """A law by its values, each with its probability."""
    return mixture([(probability, dirac(variables, values)) for values, probability in rows])


def categorical(x: Symbol, probabilities: Sequence[Expr]) -> Law:
    return table([x], [([S(k)], p) for k, p in enumerate(probabilities, start=1)])
