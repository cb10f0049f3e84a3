"""Values in a cell, recomputed at high precision where floats have cancelled."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

import mpmath
import numpy as np

from symprob.numeric import balls, terms
from symprob.numeric.assessment import Assessment
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.formulas import precise_value
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

_FARTHEST = 700.0  # the log of a distance from an end
_FAR = 80.0  # a tail that has not begun to fall by here is left to the test for divergence
_MOST_VALUES = 1200
_AMPLE = 5.0  # how far below the allowed error, in logs, a tail is followed


class Repairer:
    """Recomputes the factors of an integrand that are formulas, at a single point.

    The values near an end depend on its last digits. So an end is taken from `marks`, which are
    exact, and it is taken as it stands only if no root has been `searched` for.
    """

    def __init__(self, scope: Scope, t: Term, marks: Iterable[Term], searched: bool) -> None:
        assert scope.exact is not None
        self.point, self.x, self.searched = scope.exact, t.data, searched
        parts = terms.factors(t.args[0])
        precise = [p for p in parts if p.is_formula and p.op != "rise"]
        self.formula = terms.mul(*precise)
        self.rest = terms.mul(*(part for part in parts if part not in precise))
        self.ends = {complex(scope.floats(mark)[0]): mark for mark in marks if mark.is_formula}
        self.budget = _MOST_VALUES

    def values(self, inner: Scope, seen: Assessment, spoilt: Array, allowed: Array) -> Ball:
        """The integrand, mended in the `spoilt` cells where its log error exceeds `allowed`."""
        old, rest, nodes = inner.value(self.formula), inner.value(self.rest), seen.nodes
        parts = old.mid, old.radius, 0.0 if old.scale is None else old.scale, old.drift
        mid, radius, scale, drift = (np.broadcast_to(part, inner.shape).copy() for part in parts)
        weight = seen.log_weight + rest.ceiling()
        noise = old.ceiling() + np.log(-np.expm1(old.level() - old.ceiling())) + weight
        wanted = ~(noise < allowed[:, None]) & (old.ceiling() != -np.inf)
        anchor, direction = (
            np.broadcast_to(p, inner.shape) for p in (nodes.anchor, nodes.direction)
        )
        middle = inner.shape[1] // 2
        for cell in np.nonzero(spoilt)[0]:
            for side, columns in enumerate((range(middle, -1, -1), range(middle + 1, len(mid[0])))):
                end, previous = float(anchor[cell, columns[-1]]), np.inf
                if self.searched and end not in self.ends and (nodes.finite[cell] or not side):
                    continue
                for column in columns:
                    if not (seen.kept[cell, column] or seen.open[side][cell]):
                        break
                    if not wanted[cell, column]:
                        continue
                    distance = float(nodes.log_distance[cell, column])
                    found = self._at(end, float(direction[cell, column]), distance)
                    if found is None:
                        break
                    mid[cell, column], scale[cell, column] = found
                    radius[cell, column] = 0.0
                    drift[cell, column] = 4 * EPS * (abs(found[1]) + abs(distance) + 1)
                    height = found[1] + weight[cell, column] if found[0] else -np.inf
                    faded = height < min(previous, allowed[cell] - _AMPLE) < np.inf
                    if (faded and previous < np.inf) or (
                        abs(distance) > _FAR and height > previous
                    ):
                        break
                    previous = height
        return balls.mul(Ball(mid, radius, scale, drift, extended=old.extended), rest)

    def _at(self, end: float, direction: float, distance: float) -> tuple[float, float] | None:
        """The sign and the log of the formula's value, at a log distance from an end."""
        self.budget -= 1
        if abs(distance) > _FARTHEST or self.budget < 0:
            return None
        origin = self.ends.get(end) or terms.number(Fraction(end))
        at = terms.add(origin, terms.number(Fraction(direction * float(np.exp(distance)))))
        try:
            value = precise_value(
                self.formula, {**self.point, self.x: at}, 16, int(1.5 * abs(distance))
            )
        except NoMethodError:
            self.budget -= _MOST_VALUES // 4
            return None
        if not (isinstance(value, mpmath.mpf) and mpmath.isfinite(value)):
            return None
        return (float(mpmath.sign(value)), float(mpmath.log(abs(value)))) if value else (0.0, 0.0)
