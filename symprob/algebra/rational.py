"""Any expression as a quotient of polynomials in the things that it is built from.

The generators are symbols, function values and powers: exp(2a - b) is exp(a)^2/exp(b), and
p^(n + 1/2) is p^n sqrt(p). Only laws that hold for all values are used, so no domain is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from math import gcd, lcm
from operator import itemgetter
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx
from sympy import Add, E, Expr, I, Mul, Pow, Rational, S, default_sort_key, exp
from sympy.core.cache import cacheit

Polynomial = Any  # flint.fmpq_mpoly
Key = tuple[Expr, Expr]  # a base, and the symbolic part of an exponent
IsNegative = Callable[[Expr], bool]

_HIGHEST_EXPANDED = 64  # a higher power of a sum is a generator of its own
_HIGHEST_FACTORED = 400  # degree


class RationalForm:
    """`numerator/denominator` in lowest terms. Raises ZeroDivisionError for a division by 0."""

    def __init__(self, e: Expr, thorough: bool = False) -> None:
        self.thorough = thorough  # in the search for a short form
        self._leaves: dict[Expr, tuple[int, list[tuple[Key, Fraction]]]] = {}
        self._visited: set[Expr] = set()
        self._collect(e)
        units: dict[Key, Fraction] = {}
        for _, powers in self._leaves.values():
            for key, power in powers:
                unit = units.get(key, Fraction(0 if key[1] != 1 or key[0] is E else 1))
                top = gcd(unit.numerator, power.numerator)
                units[key] = Fraction(top, lcm(unit.denominator, power.denominator))
        # Roots of sums come first, so that g^q leads when we reduce by g^q = base.
        self.keys = sorted(units, key=lambda k: (not _is_root(k), _order(k[0]), _order(k[1])))
        self.units = [units[key] for key in self.keys]
        self._ring = fmpq_mpoly_ctx.get(("g", max(len(units), 1)), "lex")
        self._generators = dict(zip(self.keys, self._ring.gens(), strict=False))
        self._unit_of, self._one = units, self._ring.constant(1)
        self._converted: dict[Expr, tuple[Polynomial, Polynomial]] = {}
        numerator, denominator = self._convert(e)
        self.numerator, self.denominator = _lowest_terms(
            self._with_roots_reduced(numerator), self._with_roots_reduced(denominator)
        )

    def _collect(self, e: Expr) -> None:
        if e.is_Rational or e in self._visited:
            return
        self._visited.add(e)
        if e.is_Add or e.is_Mul:
            for arg in e.args:
                self._collect(arg)
            return
        base, power = (E, e.args[0]) if isinstance(e, exp) else e.args if e.is_Pow else (e, S.One)
        compound = base.is_Add or base.is_Mul or base.is_Rational or base.is_Pow
        compound = compound or isinstance(base, exp)
        whole, powers = 0, []
        for term in _exponent_terms(power):
            number, rest = term.as_coeff_Mul(rational=True)
            fraction = Fraction(number.p, number.q)
            if rest is S.One and compound:
                if abs(fraction) > _HIGHEST_EXPANDED:
                    rest, fraction = abs(number), Fraction(1 if fraction > 0 else -1)
                else:
                    whole, fraction = divmod(fraction, 1)
                    self._collect(base)
            if fraction:
                powers.append(((base, rest), fraction))
        self._leaves[e] = whole, powers

    def _convert(self, e: Expr) -> tuple[Polynomial, Polynomial]:
        if e.is_Rational:
            return self._ring.constant(fmpq(e.p, e.q)), self._one
        if e in self._converted:
            return self._converted[e]
        top = bottom = self._one
        if e.is_Add:
            top -= 1
            for numerator, denominator in map(self._convert, e.args):
                if denominator == bottom:
                    top += numerator
                else:
                    common = bottom.gcd(denominator)
                    top = top * (denominator / common) + numerator * (bottom / common)
                    bottom *= denominator / common
            top, bottom = _lowest_terms(top, bottom)
        elif e.is_Mul:
            for numerator, denominator in map(self._convert, e.args):
                top, bottom = top * numerator, bottom * denominator
        else:
            whole, powers = self._leaves[e]
            if whole:
                top, bottom = (p ** abs(whole) for p in self._convert(e.base))
                top, bottom = (top, bottom) if whole > 0 else (bottom, top)
            for key, power in powers:
                factor = self._generators[key] ** int(abs(power) / self._unit_of[key])
                top, bottom = (top * factor, bottom) if power > 0 else (top, bottom * factor)
        if bottom.is_zero():
            raise ZeroDivisionError(e)
        self._converted[e] = top, bottom
        return top, bottom

    def _with_roots_reduced(self, p: Polynomial) -> Polynomial:
        for key, unit in zip(self.keys, self.units, strict=True):
            if _is_root(key) and unit.denominator > 1:
                top, bottom = self._convert(key[0])
                relation = self._generators[key] ** unit.denominator * bottom - top
                p = p % relation if bottom.is_constant() else p
        return p

    def is_zero(self) -> bool:
        imaginary = self._generators.get((I, S.One))
        if imaginary is not None and self._unit_of[I, S.One] == 1:
            return (self.numerator % (imaginary**2 + 1)).is_zero()
        return self.numerator.is_zero()

    def numerator_expression(self) -> Expr:
        return self._sum(self.numerator)

    def expanded(self) -> Expr:
        """A sum of monomials, each over the denominator."""
        over = self._factored(self._one, self.denominator, None, nested=False)
        return Add(*(over * term for term in Add.make_args(self._sum(self.numerator))))

    def factored(self, is_negative: IsNegative | None = None, nested: bool = False) -> Expr:
        """A product of irreducible factors, none of them negative if that can be helped.

        With `nested`, each factor is written in its shortest form that we know.
        """
        return self._factored(self.numerator, self.denominator, is_negative, nested)

    def collected(self, is_negative: IsNegative | None = None) -> Expr | None:
        """A sum with one factored term for each product of functions; None if there is just one."""
        return self._grouped(self.numerator, self.denominator, self._by_functions, is_negative)

    def _by_functions(self, monomial: Sequence[int]) -> Hashable:
        plain = (rest == 1 and base.is_Symbol for base, rest in self.keys)
        return tuple(degree for degree, skip in zip(monomial, plain, strict=False) if not skip)

    def _groupings(
        self, p: Polynomial, divisor: Polynomial, is_negative: IsNegative | None
    ) -> Iterator[Expr]:
        """A sum's terms gathered by functions; if thorough, by shared symbols and by powers too."""
        ways: list[Callable[[Sequence[int]], Hashable]] = [self._by_functions]
        if self.thorough and 3 < len(p) <= 40:
            present = [i for i, degree in enumerate(p.degrees()) if degree]
            linked = {i: {i} for i in present}
            for monomial in p.monoms():
                together = set().union(*(linked[i] for i in present if monomial[i]))
                linked |= dict.fromkeys(together, together)
            ways.append(lambda m: next((min(linked[i]) for i in present if m[i]), -1))
            ways += [itemgetter(i) for i in present if 1 < len(present) <= 6]
        for way in ways:
            if (grouped := self._grouped(p, divisor, way, is_negative)) is not None:
                yield grouped

    def _grouped(
        self,
        top: Polynomial,
        bottom: Polynomial,
        way: Callable[[Sequence[int]], Hashable],
        is_negative: IsNegative | None,
    ) -> Expr | None:
        groups: dict[Hashable, dict[Any, Any]] = {}
        for monomial, coefficient in top.terms():
            groups.setdefault(way(monomial), {})[monomial] = coefficient
        if not 1 < len(groups) <= 40 or (len(groups) == len(top) and bottom.is_one()):
            return None
        terms = []
        for p, q in (_lowest_terms(self._ring.from_dict(g), bottom) for g in groups.values()):
            terms.append(self._factored(p, q, is_negative, nested=False))
            if self.thorough and len(p) > 1 and q.is_one():  # s^2 - t^2 is shorter than its factors
                terms[-1] = min(terms[-1], self._sum(p), key=size)
        return Add(*terms)

    def _factored(
        self, top: Polynomial, bottom: Polynomial, is_negative: IsNegative | None, nested: bool
    ) -> Expr:
        if top.is_zero():
            return S.Zero
        number, powers = Fraction(1), {}
        monomial, sums = [0] * len(self.keys), []
        for polynomial, side in ((top, 1), (bottom, -1)):
            content, factors = self._factors(polynomial)
            number *= Fraction(int(content.p), int(content.q)) ** side
            for factor, count in factors:
                if len(factor) > 1:
                    sums.append((factor, side * int(count)))
                else:
                    for i, degree in enumerate(factor.degrees()[: len(monomial)]):
                        monomial[i] += side * int(count * degree)
        written = []
        for factor, count in sums:
            divisor = self._absorbed(factor, count, monomial) if nested else self._one
            base = self._sum(factor, divisor)
            if is_negative and is_negative(base):
                factor, base, number = -factor, -base, number * (-1) ** (count % 2)
            written.append((factor, divisor, base, count))
        for factor, divisor, base, count in written:
            # -(p - 1) reads better as 1 - p, unless it is known to be positive as it stands.
            mixed = len({c > 0 for c in factor.coeffs()}) > 1
            if number < 0 and count % 2 and mixed and not (is_negative and is_negative(-base)):
                factor, base, number = -factor, -base, -number
            if nested and len(factor) > 2:
                base = min([base, *self._groupings(factor, divisor, is_negative)], key=size)
            powers[base] = [S(count)]
        return self._product(Rational(number.numerator, number.denominator), monomial, powers)

    def _factors(self, p: Polynomial) -> tuple[Any, list[tuple[Polynomial, int]]]:
        """Roots and exponentials count in the highest powers that occur, so n - 1 stays whole."""
        if len(p) == 1:
            return p.factor()
        monomial = p.term_content()
        rest = p / monomial
        strides = [
            max(int(n), 1) if key[1] != 1 or key[0] is E else gcd(int(n), unit.denominator)
            for n, key, unit in zip(rest.deflation()[1], self.keys, self.units, strict=True)
        ]
        rest = rest.deflate(strides)
        small = rest.total_degree() <= _HIGHEST_FACTORED
        content, factors = rest.factor() if small else (fmpq(1), [(rest, 1)])
        return content, [*monomial.factor()[1], *((f.inflate(strides), n) for f, n in factors)]

    def _absorbed(self, factor: Polynomial, count: int, monomial: list[int]) -> Polynomial:
        """Move exponentials into a sum that they divide: (e^x - 1)/e^x is 1 - e^-x."""
        divisor = self._one
        for i, degree in enumerate(factor.degrees()):
            is_exponential = self.keys[i][1] != 1 or self.keys[i][0] is E
            if degree and is_exponential and monomial[i] * count <= -degree * count**2:
                monomial[i] += int(degree) * count
                divisor *= self._generators[self.keys[i]] ** degree
        return divisor

    def _sum(self, p: Polynomial, divisor: Polynomial | None = None) -> Expr:
        less = (divisor or self._one).degrees()
        return Add(
            *(
                self._product(
                    Rational(int(c.p), int(c.q)),
                    [int(d - taken) for d, taken in zip(monomial, less, strict=True)],
                    {},
                )
                for monomial, c in p.terms()
            )
        )

    def _product(
        self, number: Expr, monomial: Iterable[int], powers: dict[Expr, list[Expr]]
    ) -> Expr:
        for (base, rest), unit, degree in zip(self.keys, self.units, monomial, strict=False):
            if degree:
                if base.is_Add and base not in powers and len(powers.get(-base, ())) == 1:
                    powers[base] = powers.pop(-base)
                    number *= (-1) ** powers[base][0]
                power = Rational(degree * unit.numerator, unit.denominator)
                powers.setdefault(base, []).append(power * rest)
        factors = [_power(base, parts) for base, parts in powers.items()]
        if len(factors) == 1 and factors[0].is_Add and number not in (1, -1):
            return Mul(number, factors[0], evaluate=False)
        return Mul(number, *factors)


def _is_root(key: Key) -> bool:
    return key[1] is S.One and (key[0].is_Add or key[0].is_Rational)


def _order(e: Expr) -> tuple[int, Any]:
    return (0, e.name) if e.is_Symbol else (1, default_sort_key(e))


def _lowest_terms(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    if bottom.is_constant():
        if bottom.is_zero():
            raise ZeroDivisionError
        return top, bottom
    common = top.gcd(bottom)
    return top / common, bottom / common


def _exponent_terms(power: Expr) -> tuple[Expr, ...]:
    return Add.make_args(expand(power))


def _power(base: Expr, parts: list[Expr]) -> Expr:
    power = Add(*parts)
    if len(parts) > 1 and any(part.is_Mul or part.is_Pow for part in parts):
        power = min(power, factorise(power), key=size)
    return exp(power) if base is E else Pow(base, power)


def _is_expanded(e: Expr) -> bool:
    return not any(
        factor.is_Add or (factor.is_Pow and factor.base.is_Add and factor.exp.is_Integer)
        for term in Add.make_args(e)
        for factor in Mul.make_args(term)
    )


@cacheit
def size(e: Expr) -> int:
    """Roughly the number of symbols and operators on the page."""
    if e.is_Atom:
        return 2 if e.is_Rational and e.q > 1 else 0 if e is S.NegativeOne else 1
    if e.is_Pow and e.exp in (S.NegativeOne, S.Half, -S.Half):
        return size(e.base) + (e.exp is not S.NegativeOne)
    return sum(map(size, e.args)) + (len(e.args) - 1 if e.is_Add or e.is_Mul else 1)


def _is_finite(e: Expr) -> bool:
    return not e.has(S.NaN, S.Infinity, S.NegativeInfinity, S.ComplexInfinity)


@cacheit
def factorise(e: Expr) -> Expr:
    if e.is_Atom or not _is_finite(e):
        return e
    try:
        return RationalForm(e).factored()
    except ZeroDivisionError:
        return S.NaN


@cacheit
def expand(e: Expr) -> Expr:
    """Multiply out, leaving the arguments of functions alone."""
    if _is_expanded(e) or not _is_finite(e):
        return e
    try:
        return RationalForm(e).expanded()
    except ZeroDivisionError:
        return S.NaN


def cancels(e: Expr) -> bool:
    """Whether `e` is zero by the laws of polynomials and powers alone."""
    if e.is_Atom or not _is_finite(e):
        return e == 0
    try:
        return RationalForm(e).is_zero()
    except ZeroDivisionError:
        return False
