from sympy import Abs, Expr, exp

from symprob.families.base import Array, Family, Generator, positive, real


class Laplace(Family):
    """A shifted difference of two exponential waits with this scale."""

    aliases = ("Lap", "DoubleExponential")
    loc = real()
    scale = positive()

    def density(self, x: Expr) -> Expr:
        return exp(-Abs(x - self.loc, evaluate=False) / self.scale) / (2 * self.scale)

    @staticmethod
    def sample(rng: Generator, size: int, loc: Array, scale: Array) -> Array:
        return rng.laplace(loc, scale, size)
