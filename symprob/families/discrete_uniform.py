import numpy as np
from sympy import Expr
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import le
from symprob.families.base import Array, Family, Generator, integer


class DiscreteUniform(Family):
    """Each of the integers a, ..., b equally likely."""

    aliases = ("DUnif", "DU")
    discrete = True
    a = integer()
    b = integer()

    def relations(self) -> dict[str, Boolean]:
        return {"a <= b": le(self.a, self.b)}

    def support(self) -> tuple[Expr | int, Expr | int]:
        return self.a, self.b

    def density(self, x: Expr) -> Expr:
        return 1 / (self.b - self.a + 1)

    @staticmethod
    def sample(rng: Generator, size: int, a: Array, b: Array) -> Array:
        return a + np.floor((b - a + 1) * rng.random(size))
