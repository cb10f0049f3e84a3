from sympy import Expr, S, beta, sqrt

from symprob.families.base import Array, Family, Generator, positive


class StudentT(Family):
    """A standard normal variable over the root of an independent ChiSquared(nu)/nu."""

    aliases = ("t", "Student")
    nu = positive("df")

    def density(self, x: Expr) -> Expr:
        nu = self.nu
        return (1 + x**2 / nu) ** (-(nu + 1) / 2) / (sqrt(nu) * beta(nu / 2, S.Half))

    @staticmethod
    def sample(rng: Generator, size: int, nu: Array) -> Array:
        return rng.standard_t(nu, size)
