from sympy import Expr
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import lt
from symprob.families.base import Array, Family, Generator, real


class Uniform(Family):
    """A constant density between a and b."""

    aliases = ("U", "Unif")
    a = real()
    b = real()

    def relations(self) -> dict[str, Boolean]:
        return {"a < b": lt(self.a, self.b)}

    def support(self) -> tuple[Expr | int, Expr | int]:
        return self.a, self.b

    def density(self, x: Expr) -> Expr:
        return 1 / (self.b - self.a)

    @staticmethod
    def sample(rng: Generator, size: int, a: Array, b: Array) -> Array:
        return rng.uniform(a, b, size)
