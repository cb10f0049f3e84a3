from sympy import Expr, exp, gamma, oo

from symprob.families.base import Array, Family, Generator, Parameter, positive


class ScaledInvChiSquared(Family):
    """nu s2 over a ChiSquared(nu) variable."""

    aliases = ("ScaledInverseChiSquared", "ScaleInvChi2")
    nu = positive("df")
    s2: Expr = Parameter(0, variance=True)

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        a, b = self.nu / 2, self.nu * self.s2 / 2
        return b**a * x ** (-a - 1) * exp(-b / x) / gamma(a)

    @staticmethod
    def sample(rng: Generator, size: int, nu: Array, s2: Array) -> Array:
        return nu * s2 / rng.chisquare(nu, size)
