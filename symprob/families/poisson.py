from sympy import Expr, exp, factorial, oo

from symprob.families.base import Array, Family, Generator, positive


class Poisson(Family):
    """The number of arrivals in unit time, when they come independently at a steady rate."""

    aliases = ("Pois", "Poi", "Po", "Poiss")
    discrete = True
    rate = positive("lambda", "lam", "mean", "mu")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        return self.rate**x * exp(-self.rate) / factorial(x)

    @staticmethod
    def sample(rng: Generator, size: int, rate: Array) -> Array:
        return rng.poisson(rate, size)
