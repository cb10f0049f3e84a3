from sympy import Expr, exp, oo

from symprob.families.base import Array, Family, Generator, positive, reciprocal


class Weibull(Family):
    """A scaled power 1/shape of a standard exponential wait."""

    aliases = ("Weib",)
    shape = positive()
    scale = positive(rate=reciprocal)

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        k, z = self.shape, x / self.scale
        return k / self.scale * z ** (k - 1) * exp(-(z**k))

    @staticmethod
    def sample(rng: Generator, size: int, shape: Array, scale: Array) -> Array:
        return scale * rng.weibull(shape, size)
