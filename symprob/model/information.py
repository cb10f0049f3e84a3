"""Entropies and divergences, each an expectation of a function of densities."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from sympy import Expr, Max, S, Tuple, log, sqrt
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import gt, ne
from symprob.model.quantities import Density, Expectation, Quantity, components
from symprob.results.errors import InputError, NoMethodError

if TYPE_CHECKING:
    from symprob.model.model import Model


class Entropy(Quantity):
    """In nats. Given a variable it is the conditional entropy, averaged over that variable."""

    spellings = ("entropy",)

    def definition(self, model: Model) -> Expr:
        x = self.subject
        if model.is_singular([*components(x), *self.conditioned]):
            raise NoMethodError("the variables are tied together, and have no joint density")
        return -Expectation(log(Density(x, x, given=self.given)), given=self.events)


class MutualInformation(Quantity):
    spellings = ("MI",)
    subjects = 2

    def definition(self, model: Model) -> Expr:
        x, y = self.operands
        both = Tuple(*components(x), *components(y))
        if model.is_singular([*both, *self.conditioned]):
            if self.given or any(model.is_singular(components(z)) for z in (x, y)):
                raise NoMethodError("the variables are tied together, and have no joint density")
            return S.Infinity  # the joint law has mass where the product of the marginals has none
        joint, first, second = (Density(z, z, given=self.given) for z in (both, x, y))
        return Expectation(log(joint) - log(first) - log(second), given=self.events)


class Divergence(Quantity):
    """A comparison of two laws, as an average under the first."""

    subjects = 2
    singular: ClassVar[Expr] = S.Infinity  # its value if one law is discrete and the other is not

    def definition(self, model: Model) -> Expr:
        x, y = self.operands[:2]
        if len(components(x)) != len(components(y)):
            raise InputError(f"{self.spellings[0]} compares laws of the same dimension")
        kinds = [[model.kind(part) for part in components(z)] for z in (x, y)]
        if None in kinds[0] + kinds[1] or any(model.is_singular(components(z)) for z in (x, y)):
            raise NoMethodError("a divergence needs laws that are wholly discrete or continuous")
        if kinds[0] != kinds[1]:
            return self.singular
        return self.of(Density(x, x, given=self.given), Density(y, x, given=self.given))

    def of(self, p: Expr, q: Expr) -> Expr:
        """The divergence, from both densities at the first subject."""
        raise NotImplementedError


class CrossEntropy(Divergence):
    spellings = ("cross_entropy",)
    singular = S.NaN

    def of(self, p: Expr, q: Expr) -> Expr:
        return -self.mean(log(q))


class KullbackLeibler(Divergence):
    spellings = ("KL",)

    def of(self, p: Expr, q: Expr) -> Expr:
        return self.mean(log(p) - log(q))


class TotalVariation(Divergence):
    """Half the L1 distance, which is the mass by which p exceeds q."""

    spellings = ("TV",)
    singular = S.One

    def of(self, p: Expr, q: Expr) -> Expr:
        return self.mean(Max(0, 1 - q / p, evaluate=False))


class SquaredHellinger(Divergence):
    spellings = ("hellinger2",)
    singular = S.One

    def of(self, p: Expr, q: Expr) -> Expr:
        return 1 - self.mean(sqrt(q) / sqrt(p))


class Bhattacharyya(Divergence):
    spellings = ("bhattacharyya",)

    def of(self, p: Expr, q: Expr) -> Expr:
        return -log(self.mean(sqrt(q) / sqrt(p)))


class ChiSquaredDivergence(Divergence):
    """The integral of (p - q)^2 / q."""

    spellings = ("chi2_divergence",)

    def of(self, p: Expr, q: Expr) -> Expr:
        return self.mean(p / q) - 1


class Renyi(Divergence):
    """renyi(X, Y, alpha), for alpha > 0 other than 1."""

    spellings = ("renyi",)
    points = 1

    def requirements(self) -> tuple[Boolean, ...]:
        return gt(self.args[2], 0), ne(self.args[2], 1)

    def of(self, p: Expr, q: Expr) -> Expr:
        alpha = self.args[2]
        return log(self.mean(p ** (alpha - 1) * q ** (1 - alpha))) / (alpha - 1)


class JensenShannon(Divergence):
    """The mean KL divergence of the two laws from their even mixture."""

    spellings = ("JS",)
    singular = log(2)

    def of(self, p: Expr, q: Expr) -> Expr:
        x, y = self.operands
        p_at_y, q_at_y = (Density(z, y, given=self.given) for z in (x, y))
        return log(2) - (self.mean(log(1 + q / p)) + self.mean(log(1 + p_at_y / q_at_y))) / 2
