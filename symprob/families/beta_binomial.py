import numpy as np
from sympy import Expr, beta, binomial

from symprob.families.base import Array, Family, Generator, integer, positive


class BetaBinomial(Family):
    """A binomial count whose probability of success is Beta(a, b)."""

    aliases = ("BetaBin", "BetBin")
    discrete = True
    n = integer(1)
    a = positive("alpha")
    b = positive("beta")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, self.n

    def density(self, x: Expr) -> Expr:
        return binomial(self.n, x) * beta(x + self.a, self.n - x + self.b) / beta(self.a, self.b)

    @staticmethod
    def sample(rng: Generator, size: int, n: Array, a: Array, b: Array) -> Array:
        return rng.binomial(np.int64(n), rng.beta(a, b, size))
