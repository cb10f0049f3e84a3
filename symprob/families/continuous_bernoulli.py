import numpy as np
from sympy import Expr, S, log

from symprob.families.base import Array, Family, Generator, probability


class ContinuousBernoulli(Family):
    """A density on (0, 1) in proportion to lam^x (1 - lam)^(1 - x); at lam = 1/2 it is uniform."""

    aliases = ("CB",)
    lam = probability("lambda")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, 1

    def density(self, x: Expr) -> Expr:
        if self.lam == S.Half:
            return S.One
        log_odds = log(self.lam) - log(1 - self.lam)
        return log_odds / (2 * self.lam - 1) * self.lam**x * (1 - self.lam) ** (1 - x)

    @staticmethod
    def sample(rng: Generator, size: int, lam: Array) -> Array:
        # The fractional part of an exponential wait has a density in proportion to exp(-rate x).
        rate = np.maximum(np.abs(np.log(lam / (1 - lam))), 1e-6)
        falling = rng.standard_exponential(size) / rate % 1
        return np.where(lam < 0.5, falling, 1 - falling)
