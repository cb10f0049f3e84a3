from sympy import Expr, exp, gamma, oo

from symprob.families.base import Array, Family, Generator, positive


class ChiSquared(Family):
    """For a whole k, the sum of the squares of k standard normal variables."""

    aliases = ("ChiSquare", "ChiSq", "Chi2")
    k = positive("df")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        return x ** (self.k / 2 - 1) * exp(-x / 2) / (2 ** (self.k / 2) * gamma(self.k / 2))

    @staticmethod
    def sample(rng: Generator, size: int, k: Array) -> Array:
        return rng.chisquare(k, size)
