import numpy as np
from sympy import Expr, Symbol, binomial
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import ge, le
from symprob.families.base import Array, Family, Generator, integer


class Hypergeometric(Family):
    """The successes among n draws without replacement from N items, K of them successes."""

    aliases = ("HGeom", "HyperGeom", "Hyp")
    discrete = True
    N = integer(1)
    K = integer(1)
    n = integer(1)

    def relations(self) -> dict[str, Boolean]:
        return {"K <= N": le(self.K, self.N), "n <= N": le(self.n, self.N)}

    def region(self, x: Symbol) -> tuple[Boolean, ...]:
        return ge(x, 0), ge(x, self.n + self.K - self.N), le(x, self.n), le(x, self.K)

    def density(self, x: Expr) -> Expr:
        return (
            binomial(self.K, x) * binomial(self.N - self.K, self.n - x) / binomial(self.N, self.n)
        )

    @staticmethod
    def sample(rng: Generator, size: int, N: Array, K: Array, n: Array) -> Array:
        return rng.hypergeometric(np.int64(K), np.int64(N - K), np.int64(n), size)
