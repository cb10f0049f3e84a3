"""Variables that are made together: the components of a vector or a matrix."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sympy import Basic, Dummy, ImmutableMatrix, Integer, MatrixBase, Symbol, Tuple
from sympy.core.symbol import Str

from symprob.model import vectors
from symprob.model.laws import Law
from symprob.objects.variables import Lower, RandomVariable, Recipe, as_parameter, checked_name
from symprob.results.errors import InputError

__all__ = ["Dirichlet", "Multinomial", "MultivariateNormal", "OneHot", "Wishart"]

Names = str | Sequence[str] | None

_FAMILIES: dict[str, Callable[..., vectors.VectorFamily]] = {
    family.__name__: family
    for family in (
        vectors.MultivariateNormal,
        vectors.Multinomial,
        vectors.Dirichlet,
        vectors.Wishart,
    )
}


class JointRecipe(Basic):
    """The law of several variables, in the caller's symbols."""

    def joint(self, xs: Sequence[Symbol], lower: Lower) -> Law:
        raise NotImplementedError

    def laws(self, xs: Sequence[Symbol], lower: Lower) -> list[Law]:
        """The same law, in the form that a model declares."""
        return [self.joint(xs, lower)]


class Component(Recipe):
    """args: the joint recipe, the name and identity of each variable, and this one's place."""

    @property
    def whole(self) -> JointRecipe:
        return self.args[0]

    @property
    def siblings(self) -> tuple[RandomVariable, ...]:
        """All the variables of the joint law, this one included."""
        whole, tags, _ = self.args
        return tuple(
            RandomVariable(*tag, Component(whole, tags, Integer(at))) for at, tag in enumerate(tags)
        )

    def _sympystr(self, printer: Any) -> str:
        return f"{printer._print(self.whole)}[{self.args[2]}]"


def made_together(
    recipe: JointRecipe, subscripts: Sequence[str], name: Names
) -> tuple[RandomVariable, ...]:
    """New variables with this law. One name is a stem, as X is of X_1 and X_2."""
    if name is None or isinstance(name, str):
        stem = checked_name(name)
        names = [stem and f"{stem}_{subscript}" for subscript in subscripts]
    elif isinstance(name, tuple | list) and len(name) == len(subscripts):
        names = list(map(checked_name, name))
    else:
        raise InputError(f"name takes one word, or a list of {len(subscripts)}, not {name!r}")
    tags = Tuple(*(Tuple(Str(each), Dummy()) for each in names))
    return Component(recipe, tags, Integer(0)).siblings


class OfFamily(JointRecipe):
    """args: the family's name, and its parameters."""

    def family(self, lower: Lower) -> vectors.VectorFamily:
        return _FAMILIES[self.args[0].name](*map(lower, self.args[1:]))

    def joint(self, xs: Sequence[Symbol], lower: Lower) -> Law:
        return self.family(lower).joint(xs)

    def laws(self, xs: Sequence[Symbol], lower: Lower) -> list[Law]:
        return self.family(lower).laws(xs)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}({', '.join(map(printer._print, self.args[1:]))})"


def as_vector(entries: Any, role: str) -> Tuple:
    entries = entries.tolist() if hasattr(entries, "dtype") else entries  # from NumPy
    column = isinstance(entries, MatrixBase) and 1 in entries.shape
    if not column and not isinstance(entries, list | tuple | Tuple):
        raise InputError(f"{role} must be a list of numbers or expressions")
    return Tuple(*(as_parameter(entry, f"an entry of {role}") for entry in entries))


def as_square(rows: Any, role: str) -> Tuple:
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    if not isinstance(rows, list | tuple) or not rows:
        raise InputError(f"{role} must be a matrix, or a list of rows")
    square = Tuple(*(as_vector(row, f"a row of {role}") for row in rows))
    if any(len(row) != len(square) for row in square):
        raise InputError(f"{role} must be square")
    return square


def _column(family: str, size: int, name: Names, *parameters: Basic) -> ImmutableMatrix:
    subscripts = vectors.numbered(size, family)
    return ImmutableMatrix(made_together(OfFamily(Str(family), *parameters), subscripts, name))


def MultivariateNormal(mean: Any, cov: Any, *, name: Names = None) -> ImmutableMatrix:
    """A column of jointly normal variables. It unpacks, and takes part in matrix arithmetic.

    >>> from sympy import Eq
    >>> from symprob import Var, derive
    >>> X, Y = MultivariateNormal([0, 0], [[4, 2], [2, 3]], name=["X", "Y"])
    >>> derive(Var(X, given=Eq(Y, 1))).value
    8/3
    """
    centre, spread = as_vector(mean, "the mean"), as_square(cov, "the covariance matrix")
    if len(centre) != len(spread):
        raise InputError(f"the mean has {len(centre)} entries, and the matrix {len(spread)} rows")
    return _column("MultivariateNormal", len(centre), name, centre, spread)


def Multinomial(n: Any, p: Any, *, name: Names = None) -> ImmutableMatrix:
    """The column of the counts in each category, after n trials.

    >>> from symprob import Cov, derive
    >>> K = Multinomial(8, [0.25, 0.25, 0.5], name="K")
    >>> derive(Cov(K[0], K[2])).value
    -1
    """
    chances = as_vector(p, "the probabilities")
    return _column(
        "Multinomial", len(chances), name, as_parameter(n, "the n of Multinomial"), chances
    )


def OneHot(p: Any, *, name: Names = None) -> ImmutableMatrix:
    """A categorical variable as a column with one 1, and 0 elsewhere."""
    return Multinomial(1, p, name=name)


def Dirichlet(alpha: Any, *, name: Names = None) -> ImmutableMatrix:
    """A column of positive shares that add up to 1.

    >>> from symprob import E, derive
    >>> X, Y, Z = Dirichlet([1, 2, 3])
    >>> derive(E(X + Y)).value
    1/2
    """
    weights = as_vector(alpha, "the parameter of Dirichlet")
    return _column("Dirichlet", len(weights), name, weights)


def Wishart(n: Any, scale: Any, *, name: Names = None) -> ImmutableMatrix:
    """A random symmetric matrix, whose mean is n times the scale.

    >>> from symprob import E, derive
    >>> derive(E(Wishart(5, [[2, 1], [1, 3]]).trace())).value
    25
    """
    square = as_square(scale, "the scale matrix")
    recipe = OfFamily(Str("Wishart"), as_parameter(n, "the n of Wishart"), square)
    entries = made_together(recipe, vectors.triangular(len(square)), name)
    return ImmutableMatrix(vectors.symmetric(entries, len(square)))
