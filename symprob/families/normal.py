import numpy as np
from sympy import Expr, exp, pi, sqrt

from symprob.families.base import Array, Family, Generator, deviation, real, variance


class Normal(Family):
    """The Gaussian law. Its second parameter is the variance."""

    aliases = ("N", "Norm", "Gaussian")
    mean = real("mu", "loc")
    var = variance()

    def density(self, x: Expr) -> Expr:
        return exp(-((x - self.mean) ** 2) / (2 * self.var)) / (sqrt(2 * pi) * deviation(self.var))

    @staticmethod
    def sample(rng: Generator, size: int, mean: Array, var: Array) -> Array:
        return rng.normal(mean, np.sqrt(var), size)
