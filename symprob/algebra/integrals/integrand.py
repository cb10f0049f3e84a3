"""An integrand taken apart into the pieces by which a kernel is recognised."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from sympy import Add, Expr, Integral, Mul, S, Symbol, exp, log

from symprob.algebra.polynomials import coefficients, multiply, nonzero_terms, shifted
from symprob.algebra.rational import expand, factorise
from symprob.algebra.rewriting import Opener
from symprob.algebra.work import Work, inert
from symprob.results.errors import NoMethodError

Integrate = Callable[[Expr, Symbol, Expr, Expr, Work], Expr]

_HIGHEST_MULTIPLIED = 24  # a higher power of a linear factor is treated as a real power is


class Linear(NamedTuple):
    """u^power, where u = direction * (x - root) is positive on the interval."""

    root: Expr
    direction: int
    power: Expr


class Integrand:
    """constant * polynomial * linear factors * other factors * exp(exponent), on lo < x < hi.

    Taking it apart may raise Split, where a base changes sign. `integrate` is there for the
    rules that reduce one integral to others.
    """

    def __init__(
        self, f: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work, integrate: Integrate
    ) -> None:
        self.f, self.x, self.lo, self.hi, self.integrate = f, x, lo, hi, integrate
        self._work = work
        self._constants: list[Expr] = []
        self._exponents: list[Expr] = []
        self._roots: dict[Expr, Linear] = {}
        self._powers: dict[Expr, Expr] = {}
        self._absorb(f, S.One)
        offset, self.exponent = expand(Add(*self._exponents)).as_independent(x, as_Add=True)
        self.polynomial = [S.One]
        self.linear: list[Linear] = []
        self.others: dict[Expr, Expr] = {}
        for root, direction, power in self._roots.values():
            if _is_natural(power := expand(power)) and power <= _HIGHEST_MULTIPLIED:
                self._powers[x - root] = self._powers.get(x - root, 0) + power
                self._constants.append(direction**power)
            elif power != 0:
                self.linear.append(Linear(root, direction, power))
        for base, power in self._powers.items():
            if _is_natural(power := expand(power)) and (factor := coefficients(base**power, x)):
                self.polynomial = multiply(self.polynomial, factor)
            elif power != 0:
                self.others[base] = power
        self.constant = Mul(*self._constants, exp(offset))

    def _absorb(self, e: Expr, power: Expr) -> None:
        """Take in e^power."""
        x, work = self.x, self._work
        if not power.is_Integer and (e.is_Mul or not e.has(x)):
            self._absorb_product(Mul.make_args(e), power)
        elif not e.has(x):
            self._constants.append(e**power)
        elif e.is_Mul:
            for factor in e.args:
                self._absorb(factor, power)
        elif isinstance(e, exp):
            self._exponents.append(e.args[0] * power)
        elif e.is_Pow and e.exp.has(x):
            if work.sign(e.base) <= 0:
                raise NoMethodError(f"{e} is not real")
            self._exponents.append(e.exp * power * Opener(work.domain).logarithm(e.base))
        elif e.is_Pow and (power.is_Integer or not e.exp.is_Integer):
            self._absorb(e.base, e.exp * power)
        elif e.is_Pow:
            self._absorb_product((e,), power)
        else:
            self._absorb_base(e, power)

    def _absorb_product(self, factors: tuple[Expr, ...], power: Expr) -> None:
        """A real power of a product is the product of the powers of its factors' sizes."""
        if len(factors) == 1 and not factors[0].has(self.x):
            self._constants.append(factors[0] ** power)
            return
        negative = False
        for factor in factors:
            base, count = (
                factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, S.One)
            )
            flipped = self._work.sign(base) < 0
            negative ^= flipped and bool(count % 2)
            if flipped and base.has(self.x) and not base.is_Add:
                self._absorb_base(-base, count * power)
            else:
                self._absorb(-base if flipped else base, count * power)
        if negative:
            self._turn_sign(power)

    def _turn_sign(self, power: Expr) -> None:
        if not self._work.domain.is_integer(power):
            raise NoMethodError("a negative number is raised to a power that may not be whole")
        self._constants.append(Opener(self._work.domain).power(S.NegativeOne, power))

    def _absorb_base(self, base: Expr, power: Expr) -> None:
        x, work = self.x, self._work
        if base.is_Add and _has_fraction(base, x) and not (product := factorise(base)).is_Add:
            self._absorb(product, power)
            return
        high_line = (
            power.is_Integer and power > _HIGHEST_MULTIPLIED and coefficients(base, x, most=1)
        )
        if (_is_natural(power) and not high_line) or base.has(S.ImaginaryUnit):
            self._powers[base] = self._powers.get(base, 0) + power
            return
        if work.sign(base) < 0:
            self._turn_sign(power)
            base = -base
        line = coefficients(base, x, most=1)
        if line is None or len(line) == 1:
            self._powers[base] = self._powers.get(base, 0) + power
            return
        root, direction = expand(-line[0] / line[1]), work.sign(line[1])
        self._constants.append((direction * line[1]) ** power)
        earlier = self._roots[root].power if root in self._roots else S.Zero
        self._roots[root] = Linear(root, direction, earlier + power)

    @property
    def whole_line(self) -> bool:
        return bool(self.lo.is_infinite and self.hi.is_infinite)

    @cached_property
    def exponent_polynomial(self) -> list[Expr] | None:
        """The exponent's coefficients, if it is at most quadratic."""
        return coefficients(self.exponent, self.x, most=2)

    @cached_property
    def rate(self) -> Expr | None:
        """b, if the exponent is b x."""
        powers = self.exponent_polynomial
        return None if powers is None or len(powers) > 2 else [*powers, S.Zero][1]

    @cached_property
    def core(self) -> list[Expr]:
        """The parts that choose a substitution: not sums and logarithms, which split off."""
        bases = [
            b for b, p in self.others.items() if not (_is_natural(p) and isinstance(b, Add | log))
        ]
        lines = [self.x - line.root for line in self.linear if line.root != 0]
        return [*bases, *lines, *([self.exponent] if self.exponent != 0 else [])]

    def seen_from(self, origin: Expr, direction: int) -> tuple[list[tuple[int, Expr]], Expr, Expr]:
        """The polynomial's terms, and the interval's ends, in u = direction * (x - origin)."""
        ends = [
            direction * end if end.is_infinite else expand(direction * (end - origin))
            for end in (self.lo, self.hi)[::direction]
        ]
        return nonzero_terms(shifted(self.polynomial, origin, direction)), ends[0], ends[1]

    def without(self, *bases: Expr) -> Expr:
        """The integrand, less some of its other factors."""
        x = self.x
        return Mul(
            self.constant,
            Add(*(c * x**j for j, c in enumerate(self.polynomial))),
            *((direction * (x - root)) ** power for root, direction, power in self.linear),
            *(base**power for base, power in self.others.items() if base not in bases),
            exp(self.exponent),
        )

    def again(self, f: Expr, work: Work) -> Expr:
        """The integral of another function over the same interval."""
        return self.integrate(f, self.x, self.lo, self.hi, work)

    def shown(self, f: Expr | None = None) -> Expr:
        return inert(Integral, self.f if f is None else f, (self.x, self.lo, self.hi))

    def found(self, reason: str, value: Expr, work: Work) -> Expr:
        """Record that a kernel gave this value, before its constant."""
        work.step(reason, self.shown(), total := self.constant * value)
        return total


def _is_natural(power: Expr) -> bool:
    return bool(power.is_Integer) and power.p > 0


def _has_fraction(total: Expr, x: Symbol) -> bool:
    return any(
        factor.is_Pow and factor.exp.is_Integer and factor.exp.p < 0 and factor.has(x)
        for term in total.args
        for factor in Mul.make_args(term)
    )
