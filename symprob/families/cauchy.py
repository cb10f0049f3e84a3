from sympy import Expr, pi

from symprob.families.base import Array, Family, Generator, positive, real


class Cauchy(Family):
    """A shifted and scaled ratio of two standard normal variables. It has no mean."""

    loc = real()
    scale = positive()

    def density(self, x: Expr) -> Expr:
        return self.scale / (pi * (self.scale**2 + (x - self.loc) ** 2))

    @staticmethod
    def sample(rng: Generator, size: int, loc: Array, scale: Array) -> Array:
        return loc + scale * rng.standard_cauchy(size)
