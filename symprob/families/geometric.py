from sympy import Expr, oo

from symprob.families.base import Array, Family, Generator, integer, probability


class Geometric(Family):
    """The number of trials up to the first success; with start=0, of the failures before it."""

    aliases = ("Geom", "Geo")
    discrete = True
    p = probability()
    start = integer(0, default=1)

    def support(self) -> tuple[Expr | int, Expr | int]:
        return self.start, oo

    def density(self, x: Expr) -> Expr:
        return self.p * (1 - self.p) ** (x - self.start)

    @staticmethod
    def sample(rng: Generator, size: int, p: Array, start: Array) -> Array:
        return rng.geometric(p, size) - 1 + start
