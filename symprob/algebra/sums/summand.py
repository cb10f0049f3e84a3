"""A summand taken apart into the pieces by which a series is recognised."""

from __future__ import annotations

from collections import defaultdict

from sympy import Add, Expr, Mul, S, Symbol, exp, gamma, sqrt

from symprob.algebra.polynomials import coefficients, multiply
from symprob.algebra.rational import expand, factorise
from symprob.algebra.special import gamma_of
from symprob.algebra.sums.series import Series


class Summand:
    """constant * polynomial * ratio^j * Pochhammer symbols * powers of j + c * other factors."""

    def __init__(self, f: Expr, j: Symbol) -> None:
        self.j, self.constant, self.ratio, self.polynomial = j, S.One, S.One, [S.One]
        self.upper: list[Expr] = []
        self.lower: list[Expr] = []
        self.powers: dict[Expr, Expr] = {}  # (j + c)^s by c, where s is not whole
        self.others: list[Expr] = []
        powers: dict[Expr, Expr] = defaultdict(Add)
        for base, power in (factor.as_base_exp() for factor in Mul.make_args(f)):
            powers[base] += power
        for base, power in powers.items():
            for factor in Mul.make_args(base ** expand(power)):
                self._absorb(factor)
        self.ratio = factorise(self.ratio)

    def series(self) -> Series:
        return Series(self.polynomial, self.upper, self.lower, self.ratio).reduced()

    def _absorb(self, factor: Expr) -> None:
        j = self.j
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if isinstance(factor, exp):
            base, power = S.Exp1, factor.args[0]
        if not factor.has(j):
            self.constant *= factor
        elif not base.has(j) and (line := coefficients(power, j, most=1)):
            self.constant *= base ** line[0]
            self.ratio *= base ** [*line, S.Zero][1]
        elif powers := coefficients(factor, j):
            self.polynomial = multiply(self.polynomial, powers)
        elif not (self._absorb_gamma(base, power) or self._absorb_power(base, power)):
            self.others.append(factor)

    def _absorb_gamma(self, base: Expr, power: Expr) -> bool:
        """Gamma(b + nj) is Gamma(b) (b)_(nj), which is a product of n Pochhammer symbols."""
        line = isinstance(base, gamma) and coefficients(base.args[0], self.j, most=1)
        if not (line and power.is_Integer and line[1].is_Integer):
            return False
        b, n = line[0], abs(line[1])
        rising = line[1] > 0  # otherwise Gamma(b - m) is Gamma(b) (-1)^m/(1 - b)_m
        self.constant *= gamma_of(b) ** power
        self.ratio *= (n**n if rising else (-n) ** -n) ** power
        parameters = [expand(((b if rising else 1 - b) + i) / n) for i in range(n)]
        (self.upper if rising == (power > 0) else self.lower).extend(parameters * abs(power.p))
        return True

    def _absorb_power(self, base: Expr, power: Expr) -> bool:
        powers = coefficients(base, self.j)
        if powers is None:
            return False
        if len(powers) == 2 and not power.is_Integer:
            c = expand(powers[0] / powers[1])
            self._absorb(powers[1] ** power)
            self.powers[c] = self.powers.get(c, S.Zero) + power
            return True
        if not power.is_Integer or power > 0:
            return False
        if len(powers) > 2 and not (product := factorise(base)).is_Add:
            for factor in Mul.make_args(product):
                self._absorb(factor**power)
            return True
        if len(powers) > 3:
            return False
        offsets = [powers[0] / powers[1]] if len(powers) == 2 else _quadratic_offsets(*powers)
        self.constant *= powers[0] ** power
        for c in map(expand, offsets):  # 1/(j + c) is (c)_j/(c (c + 1)_j)
            self.upper += [c] * -power.p
            self.lower += [c + 1] * -power.p
        return True


def _quadratic_offsets(c: Expr, b: Expr, a: Expr) -> list[Expr]:
    discriminant = factorise(b**2 - 4 * a * c)
    negative = discriminant.could_extract_minus_sign()
    spread = S.ImaginaryUnit * sqrt(-discriminant) if negative else sqrt(discriminant)
    return [(b + spread) / (2 * a), (b - spread) / (2 * a)]
