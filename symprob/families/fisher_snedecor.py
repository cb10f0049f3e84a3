from sympy import Expr, beta, oo

from symprob.families.base import Array, Family, Generator, positive


class F(Family):
    """The ratio of two independent chi-squared variables, each over its degrees of freedom."""

    aliases = ("FisherSnedecor", "FDist")
    d1 = positive()
    d2 = positive()

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        a, b, ratio = self.d1 / 2, self.d2 / 2, self.d1 / self.d2
        return ratio**a * x ** (a - 1) * (1 + ratio * x) ** (-a - b) / beta(a, b)

    @staticmethod
    def sample(rng: Generator, size: int, d1: Array, d2: Array) -> Array:
        return rng.f(d1, d2, size)
