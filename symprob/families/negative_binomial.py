from sympy import Expr, factorial, gamma, oo

from symprob.families.base import Array, Family, Generator, integer, positive, probability


class NegativeBinomial(Family):
    """The number of failures before the r-th success, plus `start`."""

    aliases = ("NegBin", "NB", "NBin", "NegBinom", "NegBinomial")
    discrete = True
    r = positive()
    p = probability()
    start = integer(0, default=0)

    def support(self) -> tuple[Expr | int, Expr | int]:
        return self.start, oo

    def density(self, x: Expr) -> Expr:
        k = x - self.start
        return (
            gamma(k + self.r) / (gamma(self.r) * factorial(k)) * self.p**self.r * (1 - self.p) ** k
        )

    @staticmethod
    def sample(rng: Generator, size: int, r: Array, p: Array, start: Array) -> Array:
        return rng.negative_binomial(r, p, size) + start
