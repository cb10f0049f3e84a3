from sympy import Expr, exp, gamma, oo

from symprob.families.base import Array, Family, Generator, positive, reciprocal


class Gamma(Family):
    """For a whole shape, the sum of that many exponential waits. It takes the rate."""

    aliases = ("Gam", "Ga")
    shape = positive()
    rate = positive(scale=reciprocal)

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        return (
            self.rate**self.shape * x ** (self.shape - 1) * exp(-self.rate * x) / gamma(self.shape)
        )

    @staticmethod
    def sample(rng: Generator, size: int, shape: Array, rate: Array) -> Array:
        return rng.standard_gamma(shape, size) / rate
