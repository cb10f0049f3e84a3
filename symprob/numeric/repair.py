"""Values near the end of a cell, recomputed at high precision where floats have cancelled."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

import mpmath
import numpy as np

from symprob.numeric import terms
from symprob.numeric.assessment import NEGLIGIBLE, Assessment
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.formulas import precise_value
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

_FARTHEST = 700.0  # the log of a distance from the end
_MOST_CELLS = 4


def repaired(
    scope: Scope,
    t: Term,
    marks: Iterable[Term],
    values: Ball,
    seen: Assessment,
    spoilt: Array,
    allowed: Array,
) -> Ball:
    """Recompute, in the `spoilt` cells, the values whose log errors exceed `allowed`.

    An end must be one of the `marks`, which are known exactly, for the values near it to be.
    """
    assert scope.exact is not None
    body, x, nodes, shape = t.args[0], t.data, seen.nodes, seen.level.shape
    scale = 0.0 if values.scale is None else values.scale
    parts = [
        np.broadcast_to(p, shape).copy() for p in (values.mid, values.radius, scale, values.drift)
    ]
    anchor, direction = (np.broadcast_to(p, shape) for p in (nodes.anchor, nodes.direction))
    exact_places = {float(scope.floats(mark)[0].real): mark for mark in marks if mark.is_formula}
    noise = np.where(seen.kept, np.log(seen.noise_at) + seen.scale[:, None], np.inf)
    middle = shape[1] // 2
    for cell in np.nonzero(spoilt)[0][:_MOST_CELLS]:
        for side, columns in enumerate((range(middle, -1, -1), range(middle + 1, shape[1]))):
            peak, end = seen.reference[cell], float(anchor[cell, columns[-1]])
            if end not in exact_places and not (side and not nodes.finite[cell]):
                continue
            origin = exact_places.get(end, terms.number(Fraction(end)))
            for column in columns:
                distance = float(nodes.log_distance[cell, column])
                trusted = seen.kept[cell, column] or not seen.open[side][cell]
                if trusted and (noise[cell, column] < allowed[cell] or not seen.kept[cell, column]):
                    continue
                if abs(distance) > _FARTHEST:
                    break
                offset = Fraction(float(direction[cell, column] * np.exp(distance)))
                point = {**scope.exact, x: terms.add(origin, terms.number(offset))}
                try:
                    value = precise_value(body, point, 16, int(1.5 * abs(distance)))
                except NoMethodError:
                    break
                if not (isinstance(value, mpmath.mpf) and mpmath.isfinite(value)):
                    break
                level = float(mpmath.log(abs(value))) if value else 0.0
                new = (
                    float(mpmath.sign(value)),
                    0.0,
                    level,
                    4 * EPS * (abs(level) + abs(distance) + 1),
                )
                for part, entry in zip(parts, new, strict=True):
                    part[cell, column] = entry
                height = level + seen.log_weight[cell, column]
                peak = max(peak, height)
                if not value or height < peak - NEGLIGIBLE - 1:
                    break
    return Ball(parts[0], parts[1], parts[2], parts[3], extended=values.extended)
