"""Exact points of a domain: generic ones to check a formula at, and others to refute it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice, pairwise

import mpmath
import numpy as np
import sympy
from sympy import Basic, Rel, Symbol

from symprob.algebra.domain import Domain
from symprob.numeric import terms
from symprob.numeric.balls import Ball
from symprob.numeric.formulas import as_values, is_true, precise_value
from symprob.numeric.methods import METHODS
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.numeric.translation import translate
from symprob.results.derivation import Point
from symprob.results.errors import NoMethodError

Values = dict[Term, Fraction]

_ATTEMPTS = 60
_PRIMES = (7, 11, 13, 17, 19, 23)
_SIMPLE = [Fraction(v) for v in ("1", "2", "3", "1/2", "4", "1/4", "-1", "0", "5", "3/4", "-2")]
_EXTREME = [Fraction(v) for v in ("-1", "0", "10", "1/10", "-3", "100", "1/100", "-40", "1000")]
_SCAN = np.sort([s * 4.0**k for s in (1, -1) for k in range(-6, 12)])
_SCANS, _FINE = 6, 257


def contains(domain: Domain, point: Point) -> bool:
    """Whether a point meets the constraints on the symbols that it gives values to."""
    values = as_values(point)
    stated = [translate(c) for c in domain.constraints if c.free_symbols <= point.keys()]
    whole = all(point[name].denominator == 1 for name in domain.integers if name in point)
    return whole and all(_holds(condition, values) for condition in stated)


def generic_points(domain: Domain, symbols: Iterable[Symbol], count: int) -> list[Point]:
    """Moderate points with no coincidences, well inside the domain. There may be fewer.

    >>> from sympy.abc import a, t
    >>> [point[t] < point[a] for point in generic_points(Domain([t < a]), [t], 3)]
    [True, True, True]
    """
    space = _Space(domain, symbols)
    found: list[Values] = []
    for attempt in range(_ATTEMPTS + 2 * count if space.order else 1):
        values = space.generic(attempt, turn=len(found))
        if values is not None and values not in found:
            found.append(values)
            if len(found) >= count:
                break
    return [_as_point(values) for values in found[:count]]


def probing_points(
    domain: Domain, symbols: Iterable[Symbol], expressions: Iterable[Basic], count: int
) -> list[Point]:
    """Points at which a false claim is likely to show, the simplest first."""
    space = _Space(domain, symbols)
    generic = list(islice(filter(None, (space.generic(k, k) for k in range(_ATTEMPTS))), 2))
    simple = list(islice(_distinct(space.simple()), max(2, count // 4)))
    bases = simple[:1] + generic
    switches = [margin for e in expressions for margin in _switches(e)]
    kinds = [
        space.across(switches, bases),
        space.across([margin for c in space.conditions for margin in _margins(c)], bases),
        space.extreme(bases),
    ]
    later = (space.generic(k, k, spread=1 + k % 5) for k in range(2, _ATTEMPTS + count))
    candidates = chain(simple, generic[:1], _in_turn(kinds), generic[1:], later)
    return [_as_point(values) for values in islice(_distinct(candidates), count)]


def _as_point(values: Values) -> Point:
    return {x.data: values[x] for x in sorted(values, key=lambda x: x.data.name)}


def _distinct(candidates: Iterable[Values | None]) -> Iterator[Values]:
    seen = []
    for values in candidates:
        if values is not None and values not in seen:
            seen.append(values)
            yield values


def _in_turn(kinds: list[Iterator[Values]]) -> Iterator[Values]:
    while kinds:
        kind = kinds.pop(0)
        for values in islice(kind, 1):
            kinds.append(kind)
            yield values


def _holds(condition: Term, values: Values) -> bool:
    try:
        return is_true(condition, values)
    except NoMethodError:
        return False


def _value(t: Term, values: Values) -> float:
    try:
        value = precise_value(t, values, 15)
    except NoMethodError:
        return math.nan
    return float(value) if isinstance(value, mpmath.mpf) else math.nan


def _margins(condition: Term) -> list[Term]:
    if condition.op in terms.COMPARISONS:
        return [condition.args[0]]
    return [margin for part in condition.args for margin in _margins(part)]


def _switches(e: Basic) -> Iterator[Term]:
    """Terms that change sign where the expression changes its form."""
    for part in sympy.preorder_traversal(e):
        pairs = []
        if isinstance(part, Rel | sympy.Min | sympy.Max):
            pairs = list(pairwise(part.args))
        elif isinstance(part, sympy.Abs | sympy.sign | sympy.Heaviside):
            pairs = [(part.args[0], sympy.S.Zero)]
        elif isinstance(part, sympy.floor | sympy.ceiling):
            pairs = [(part.args[0], sympy.Integer(level)) for level in (1, 0, 2)]
        for a, b in pairs:
            try:
                yield terms.sub(translate(a), translate(b))
            except NoMethodError:
                continue


def _zeros(margin: Term, x: Term, values: Values) -> list[Fraction]:
    """Where a term changes sign as x alone moves: exactly, if that is at a simple fraction."""
    if len(terms.polynomial(margin, x)) == 2:
        roots = [_value(terms.root_of_line(margin, x), values)]
    else:
        try:
            with np.errstate(all="ignore"):
                roots = _searched(
                    margin, x, Scope.at({y: values[y] for y in values if y is not x}, METHODS)
                )
        except NoMethodError:
            return []
    return [_simplest_near(root) for root in roots if math.isfinite(root)]


def _searched(margin: Term, x: Term, scope: Scope) -> list[float]:
    """Where a term starts or stops being positive: a scan, then ever finer ones."""
    grid = _SCAN[None]
    for _ in range(_SCANS):
        inner = scope.within({x: Ball(grid)}, np.zeros(len(grid), int), grid.shape[1])
        ball = inner.value(margin)
        above = np.broadcast_to((ball.sign().real > 0) & np.isreal(ball.mid), grid.shape)
        changes = above[:, 1:] != above[:, :-1]
        if grid.shape[1] == _FINE:  # one change in each bracket is enough
            changes &= changes.cumsum(axis=1) == 1
        line, column = np.nonzero(changes)
        if not len(line):
            return []
        grid = np.linspace(grid[line, column], grid[line, column + 1], _FINE, axis=1)
    return [0.0 if abs(at) < 1e-12 else at for at in grid[:, _FINE // 2].tolist()]


def _simplest_near(value: float) -> Fraction:
    exact = Fraction(value)
    for largest in (10**3, 10**6):
        simple = exact.limit_denominator(largest)
        if abs(simple - exact) <= 1e-10 * abs(exact):
            return simple
    return exact


def _rounded(target: float, within: float, prime: int) -> Fraction:
    """A fraction near the target, whose denominator has this prime in it."""
    denominator = prime * 10 ** max(0, math.ceil(-math.log10(within * prime)))
    numerator = round(target * denominator)
    return Fraction(numerator + (numerator % prime == 0), denominator)


class _Space:
    """A domain's symbols in an order. Each is chosen within what the earlier ones leave it."""

    def __init__(self, domain: Domain, symbols: Iterable[Symbol]) -> None:
        names = set(symbols)
        domain = domain.about(names)
        self.conditions = [translate(c) for c in domain.constraints]
        self.integers = {terms.symbol(name) for name in domain.integers}
        everything = [terms.symbol(name) for name in sorted(names | domain.symbols, key=str)]
        tied = [c for c in self.conditions if len(c.free) > 1]
        self.tied = frozenset[Term]().union(*(c.free for c in tied))

        def lateness(x: Term) -> tuple[bool, ...]:
            """A symbol that the constraints can be solved for comes after the others."""
            linear = all(
                len(terms.polynomial(margin, x)) in (1, 2) for c in tied for margin in _margins(c)
            )
            return x not in self.integers, linear, all(c.free != {x} for c in self.conditions)

        self.order = sorted(everything, key=lateness)
        self.conditions += self._implied()

    def _implied(self) -> list[Term]:
        """Each lower bound of a symbol is below each upper one (Fourier and Motzkin)."""
        pool, implied = list(self.conditions), list[Term]()
        for x in reversed(self.order[1:]):
            sides: tuple[list[tuple[Term, str]], ...] = ([], [])
            for c in pool:
                line = terms.polynomial(c.args[0], x) if c.op in terms.COMPARISONS else ()
                if len(line) == 2 and line[1].op == "number":
                    for side in sides if c.op == "zero" else [sides[line[1].data < 0]]:
                        side.append((terms.root_of_line(c.args[0], x), c.op))
            new = [
                terms.compare(
                    "positive" if "positive" in (p, q) else "nonnegative", terms.sub(b, a)
                )
                for a, p in sides[0]
                for b, q in sides[1]
            ]
            new = [c for c in dict.fromkeys(new) if c.free and c not in pool][:20]
            pool = [c for c in pool if x not in c.free] + new
            implied += new
        return implied

    def _due(self, x: Term, values: Values) -> list[Term]:
        return [c for c in self.conditions if x in c.free and c.free - {x} <= values.keys()]

    def _allows(self, x: Term, value: Fraction, due: list[Term], values: Values) -> bool:
        trial = {**values, x: value}
        whole = value.denominator == 1 or x not in self.integers
        return whole and all(_holds(condition, trial) for condition in due)

    def _ends(self, x: Term, due: list[Term], values: Values) -> list[Fraction]:
        margins = [margin for c in due for margin in _margins(c) if x in margin.free]
        return sorted({zero for margin in margins for zero in _zeros(margin, x, values)})

    def _complete(self, values: Values) -> Values | None:
        return values if all(c.free or _holds(c, {}) for c in self.conditions) else None

    def generic(self, attempt: int, turn: int, spread: int = 1) -> Values | None:
        rng, values = random.Random(attempt), Values()
        order = self.order if attempt < _ATTEMPTS // 2 else rng.sample(self.order, len(self.order))
        reach = spread * (1.0 if attempt < 12 else 2 ** rng.uniform(-3, attempt / 8))
        for place, x in enumerate(order):
            due = self._due(x, values)
            ends = self._ends(x, due, values)
            gaps = list(pairwise([-math.inf, *map(float, ends), math.inf]))
            gaps = gaps[turn % len(gaps) :] + gaps[: turn % len(gaps)]
            prime, negative = (
                _PRIMES[place % len(_PRIMES)],
                (turn >> place % 2) % 2 == place // 2 % 2,
            )
            # A small sample can be integrated over, so the first integer starts small.
            first = place == 0 and x not in self.tied and attempt < _ATTEMPTS // 4
            small = 1 - turn if first and turn < 2 else None
            inner = (
                self._whole_within(lo, hi, rng, reach, not negative, values, small)
                if x in self.integers
                else _fraction_within(lo, hi, rng, reach, not negative, prime)
                for lo, hi in gaps
                if x not in self.integers or math.isinf(hi - lo) or math.floor(lo) + 1 < hi
            )
            options = (v for v in chain(inner, ends) if self._allows(x, v, due, values))
            value = next(options, None)
            if value is None or (attempt < 6 and value in values.values() and value not in ends):
                return None
            values[x] = value
        return self._complete(values)

    def _whole_within(
        self,
        lo: float,
        hi: float,
        rng: random.Random,
        reach: float,
        negative: bool,
        values: Values,
        small: int | None,
    ) -> Fraction:
        span = max(6, round(6 * reach))
        if math.isinf(lo) and math.isinf(hi):
            lo, hi = (-1 - span, -1) if negative else (1, 1 + span)
        first = math.floor(lo) + 1 if math.isfinite(lo) else math.ceil(hi) - span
        last = math.ceil(hi) - 1 if math.isfinite(hi) else first + span
        start = max(first, min(-2, last - span))
        choices = range(start, min(last, start + span) + 1)
        plain = [k for k in choices if abs(k) > 1 and k not in values.values()]
        if small is not None and len(plain) > 1 and plain[0] > 0:
            return Fraction(plain[small])
        return Fraction(rng.choice(plain or choices))

    def _nearest(self, wishes: dict[Term, Sequence[Fraction]], first: Term | None) -> Values | None:
        """The point that grants each symbol in turn the first wish that it can."""
        values = Values()
        for x in sorted(self.order, key=lambda x: x is not first):
            due = self._due(x, values)
            options = wishes[x] if x is first else chain(wishes[x], self._fallbacks(x, due, values))
            value = next((v for v in options if self._allows(x, v, due, values)), None)
            if value is None:
                return None
            values[x] = value
        return self._complete(values)

    def _fallbacks(self, x: Term, due: list[Term], values: Values) -> Iterator[Fraction]:
        ends = self._ends(x, due, values)
        yield from (Fraction(k) for end in ends for k in (math.floor(end) + 1, math.ceil(end) - 1))
        yield from (
            ((a + b) / 2).limit_denominator(10**k) for k in (1, 9) for a, b in pairwise(ends)
        )
        yield from ends

    def simple(self) -> Iterator[Values | None]:
        for turn in range(24):
            rng, wishes = random.Random(turn), dict[Term, Sequence[Fraction]]()
            for place, x in enumerate(self.order):
                start = (1 + place, place, 0)[turn] % 5 if turn < 3 else rng.randrange(len(_SIMPLE))
                wishes[x] = _SIMPLE[start:] + _SIMPLE[:start]
            yield self._nearest(wishes, None)

    def _moved(self, base: Values, x: Term, value: Fraction) -> Iterator[Values]:
        wishes: dict[Term, Sequence[Fraction]] = {y: [base[y]] for y in base} | {x: [value]}
        return filter(None, [self._nearest(wishes, x)])

    def extreme(self, bases: list[Values]) -> Iterator[Values]:
        for base in bases[:2]:
            for value in _EXTREME:
                for x in self.order:
                    yield from self._moved(base, x, value)
                if together := self._nearest({x: [value, base[x]] for x in base}, None):
                    yield together

    def across(self, margins: list[Term], bases: list[Values]) -> Iterator[Values]:
        """Points on each side of each margin's zeros, then on them, then close to them."""
        for base in bases[:2]:
            crossings = [
                (x, zero)
                for margin in dict.fromkeys(margins)
                if margin.free <= base.keys()
                for x in self.order
                if x in margin.free
                for zero in _zeros(margin, x, base)
            ]
            for step in (_SIMPLE[0], Fraction(0), Fraction(1, 10), Fraction(1, 100)):
                for x, zero in dict.fromkeys(crossings):
                    near = Fraction(round(zero)) if x in self.integers else zero
                    near = near if near.denominator <= 1000 else Fraction(f"{float(near):.4g}")
                    for value in dict.fromkeys((near + step, near - step)):
                        yield from self._moved(base, x, value)


def _fraction_within(
    lo: float, hi: float, rng: random.Random, reach: float, negative: bool, prime: int
) -> Fraction:
    step = rng.uniform(0.6, 2.6) * reach
    room = min(hi - lo, 4 * reach) / 5 or 1e-9
    if hi - lo < 6 * reach:
        target = lo + (hi - lo) * rng.uniform(0.25, 0.75)
    else:
        signed = (-step, step) if negative else (step, -step)
        inside = [value for value in signed if lo + room < value < hi - room]
        target = inside[0] if inside else lo + step if abs(lo) < abs(hi) else hi - step
        end = lo if negative else hi
        if lo < 0 < hi and (target < 0) != negative and 0.4 < abs(end) < math.inf:
            target, room = end * rng.uniform(0.3, 0.55), abs(end) / 5
    return _rounded(target, room * 0.7, prime)
