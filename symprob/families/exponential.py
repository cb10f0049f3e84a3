from sympy import Expr, exp, oo

from symprob.families.base import Array, Family, Generator, positive, reciprocal


class Exponential(Family):
    """The wait for the first of arrivals that come at a steady rate."""

    aliases = ("Exp", "Expo", "Expon")
    rate = positive("lambda", "lam", scale=reciprocal, mean=reciprocal)

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        return self.rate * exp(-self.rate * x)

    @staticmethod
    def sample(rng: Generator, size: int, rate: Array) -> Array:
        return rng.standard_exponential(size) / rate
