from sympy import Expr, Rational, exp, oo, pi, sqrt

from symprob.families.base import Array, Family, Generator, positive


class InverseGaussian(Family):
    """The time at which a Brownian motion with drift first reaches a level."""

    aliases = ("Wald", "InvGaussian", "InvGauss")
    mean = positive("mu")
    shape = positive("lambda", "lam")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        distance = self.shape * (x - self.mean) ** 2 / (2 * self.mean**2 * x)
        return sqrt(self.shape) / sqrt(2 * pi) * x ** Rational(-3, 2) * exp(-distance)

    @staticmethod
    def sample(rng: Generator, size: int, mean: Array, shape: Array) -> Array:
        return rng.wald(mean, shape, size)
