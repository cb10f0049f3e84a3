import numpy as np
from sympy import Expr, exp, log, oo, pi, sqrt

from symprob.families.base import Array, Family, Generator, deviation, real, variance


class LogNormal(Family):
    """The exponential of a Normal(mu, var) variable."""

    aliases = ("LogN", "LN", "LNorm")
    mu = real()
    var = variance()

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        return exp(-((log(x) - self.mu) ** 2) / (2 * self.var)) / (
            x * sqrt(2 * pi) * deviation(self.var)
        )

    @staticmethod
    def sample(rng: Generator, size: int, mu: Array, var: Array) -> Array:
        return np.exp(rng.normal(mu, np.sqrt(var), size))
