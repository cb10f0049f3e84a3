"""Hunts for the point at which an inequality comes nearest to failing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from symprob.algebra.domain import Domain
from symprob.numeric.points import contains
from symprob.results.derivation import Point

Slack = Callable[[Point], float | None]  # relative; negative where the inequality fails

_STARTS = 4
_MOST_MOVES = 120  # from each start
_FINEST_STEP = Fraction(1, 2**22)
_MAGNITUDES = (4, 8, 16, 32, 128, 512)  # powers of ten


def far_points(domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Each coordinate, then all of them, taken towards infinity, 0 and each bound."""
    for base in points:
        for digits in _MAGNITUDES:
            scale = Fraction(10**digits)
            moved = [
                {x: value * factor} for x, value in base.items() for factor in (scale, 1 / scale)
            ]
            moved += [
                {x: value * factor for x, value in base.items()} for factor in (scale, 1 / scale)
            ]
            moved += [
                {x: (edge := Fraction(end.p, end.q)) + (value - edge) / scale}
                for x, value in base.items()
                for side in domain.bounds(x)
                for end, _ in side
                if end.is_Rational
            ]
            yield from (base | change for change in moved if contains(domain, base | change))


def tightest(
    slack: Slack, domain: Domain, points: Sequence[Point]
) -> Iterator[tuple[Point, float]]:
    """The local minima of the slack that a pattern search reaches from the tightest points."""
    known = [(point, value) for point in points if (value := slack(point)) is not None]
    # Where the sides touch already there is nothing to descend.
    starts = sorted((pair for pair in known if pair[1] > 0), key=lambda pair: pair[1])
    for point, value in starts[: _STARTS // 2] + known[: _STARTS // 2]:
        step = Fraction(1, 2)
        for _ in range(_MOST_MOVES):
            nearby = ((p, slack(p)) for p in _neighbours(point, step, domain))
            better = next(((p, v) for p, v in nearby if v is not None and v < value), None)
            point, value = better or (point, value)
            step = min(2 * step, Fraction(1, 2)) if better else step / 4
            if value < 0 or step < _FINEST_STEP:
                break
        yield point, value


def _neighbours(point: Point, step: Fraction, domain: Domain) -> Iterator[Point]:
    for x, value in point.items():
        for side in (1, -1):
            new = value + side * step * max(abs(value), step)
            if x in domain.integers:
                new = Fraction(round(new)) if round(new) != value else value + side
            new = new.limit_denominator(max(value.denominator, int(64 / step)))
            if new != value and contains(domain, point | {x: new}):
                yield point | {x: new}
