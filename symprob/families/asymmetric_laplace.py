from sympy import Expr, exp

from symprob.algebra.functions import Indicator
from symprob.algebra.relations import lt
from symprob.families.base import Array, Family, Generator, positive, probability, real


class AsymmetricLaplace(Family):
    """Two exponential tails that meet at loc, which is the quantile of order p."""

    aliases = ("ALD",)
    loc = real()
    scale = positive()
    p = probability()

    def density(self, x: Expr) -> Expr:
        u = (x - self.loc) / self.scale
        loss = u * (self.p - Indicator(lt(x, self.loc)))
        return self.p * (1 - self.p) / self.scale * exp(-loss)

    @staticmethod
    def sample(rng: Generator, size: int, loc: Array, scale: Array, p: Array) -> Array:
        up, down = rng.standard_exponential(size), rng.standard_exponential(size)
        return loc + scale * (up / p - down / (1 - p))
