import numpy as np
from sympy import Expr, exp, oo

from symprob.families.base import Array, Family, Generator, positive


class Rayleigh(Family):
    """The length of a vector of two independent Normal(0, sigma^2) coordinates."""

    sigma = positive("scale")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        return x * exp(-(x**2) / (2 * self.sigma**2)) / self.sigma**2

    @staticmethod
    def sample(rng: Generator, size: int, sigma: Array) -> Array:
        return sigma * np.hypot(rng.standard_normal(size), rng.standard_normal(size))
