from sympy import Expr

from symprob.families.base import Array, Family, Generator, probability


class Bernoulli(Family):
    """1 with probability p, else 0."""

    aliases = ("Bern", "Ber")
    discrete = True
    p = probability()

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, 1

    def density(self, x: Expr) -> Expr:
        return self.p**x * (1 - self.p) ** (1 - x)

    @staticmethod
    def sample(rng: Generator, size: int, p: Array) -> Array:
        return (rng.random(size) < p).astype(float)
