from sympy import Expr, beta

from symprob.families.base import Array, Family, Generator, positive


class Beta(Family):
    """The share that a Gamma(a, 1) variable has of its sum with a Gamma(b, 1) variable."""

    aliases = ("Bet", "Be")
    a = positive("alpha")
    b = positive("beta")

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, 1

    def density(self, x: Expr) -> Expr:
        return x ** (self.a - 1) * (1 - x) ** (self.b - 1) / beta(self.a, self.b)

    @staticmethod
    def sample(rng: Generator, size: int, a: Array, b: Array) -> Array:
        return rng.beta(a, b, size)
