from sympy import Expr, exp

from symprob.families.base import Array, Family, Generator, positive, real


class Logistic(Family):
    """The shifted and scaled log-odds of a uniform variable."""

    loc = real()
    scale = positive()

    def density(self, x: Expr) -> Expr:
        odds = exp(-(x - self.loc) / self.scale)
        return odds / (self.scale * (1 + odds) ** 2)

    @staticmethod
    def sample(rng: Generator, size: int, loc: Array, scale: Array) -> Array:
        return rng.logistic(loc, scale, size)
