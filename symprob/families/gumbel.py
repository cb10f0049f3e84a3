from sympy import Expr, exp

from symprob.families.base import Array, Family, Generator, positive, real


class Gumbel(Family):
    """The limit law of maxima with exponential tails."""

    loc = real()
    scale = positive()

    def density(self, x: Expr) -> Expr:
        z = (x - self.loc) / self.scale
        return exp(-z - exp(-z)) / self.scale

    @staticmethod
    def sample(rng: Generator, size: int, loc: Array, scale: Array) -> Array:
        return rng.gumbel(loc, scale, size)
