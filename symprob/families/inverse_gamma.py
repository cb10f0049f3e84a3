from sympy import Expr, exp, gamma, oo

from symprob.families.base import Array, Family, Generator, positive


class InverseGamma(Family):
    """The reciprocal of a gamma variable whose rate is this scale."""

    aliases = ("InvGamma", "InvGam")
    shape = positive()
    scale = positive()

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        a, b = self.shape, self.scale
        return b**a * x ** (-a - 1) * exp(-b / x) / gamma(a)

    @staticmethod
    def sample(rng: Generator, size: int, shape: Array, scale: Array) -> Array:
        return scale / rng.standard_gamma(shape, size)
