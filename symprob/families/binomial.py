import numpy as np
from sympy import Expr, binomial

from symprob.families.base import Array, Family, Generator, integer, probability


class Binomial(Family):
    """The number of successes in n independent trials."""

    aliases = ("Bin", "Binom")
    discrete = True
    n = integer(1)
    p = probability()

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, self.n

    def density(self, x: Expr) -> Expr:
        return binomial(self.n, x) * self.p**x * (1 - self.p) ** (self.n - x)

    @staticmethod
    def sample(rng: Generator, size: int, n: Array, p: Array) -> Array:
        return rng.binomial(np.int64(n), p, size)
