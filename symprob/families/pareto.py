import numpy as np
from sympy import Expr, oo

from symprob.families.base import Array, Family, Generator, positive


class Pareto(Family):
    """A power-law tail of index alpha, from xm upwards."""

    aliases = ("Par",)
    xm = positive("scale")
    alpha = positive("shape")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return self.xm, oo

    def density(self, x: Expr) -> Expr:
        return self.alpha * self.xm**self.alpha * x ** (-self.alpha - 1)

    @staticmethod
    def sample(rng: Generator, size: int, xm: Array, alpha: Array) -> Array:
        return xm * np.exp(rng.standard_exponential(size) / alpha)
