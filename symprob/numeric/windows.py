"""Narrow windows around continuous equations, which no draw meets exactly."""

from __future__ import annotations

import numpy as np

from symprob.numeric.functions import Array
from symprob.results.errors import NoMethodError

WIDTHS = (0.5, 1.0, 2.0)  # multiples of the chosen one
_SHARE = 0.05  # of the draws that a window should hold
_WIDEST = 0.2  # times the interquartile range, on each side
_FEWEST = 150
_MOST_BEND = 0.15
_PILOT = 20_000


class Window:
    """A box around the place where some margins vanish.

    Raises NoMethodError unless their joint density looks smooth across it. `doubt` is the relative
    bias from a jump that is too small to be seen.
    """

    def __init__(self, margins: list[Array], weight: Array) -> None:
        table = np.stack(margins)
        counted = table[:, weight > 0][:, :_PILOT]
        if np.iscomplexobj(table) or counted.shape[1] < _FEWEST or np.isnan(counted).any():
            raise NoMethodError("too few draws meet the condition")
        spread = np.subtract(*np.quantile(counted, [0.75, 0.25], axis=1))[:, None]
        reach = min(_WIDEST, np.quantile(abs(counted / spread).max(axis=0), _SHARE))
        self.halves = (reach * spread)[:, 0]
        self.distances = abs(table) / self.halves[:, None]
        self.doubt = self._inspect(np.sign(table), weight)

    def kernel(self, width: float, which: slice) -> Array:
        """The uniform density on the box, in some of its directions."""
        inside = (self.distances[which] < width).all(axis=0)
        return np.asarray(inside / np.prod(2 * width * self.halves[which]))

    def _inspect(self, sides: Array, weight: Array) -> float:
        near = (self.distances < WIDTHS[-1]).all(axis=0) & (weight > 0)
        distance, sides, weight = self.distances[:, near].max(axis=0), sides[:, near], weight[near]
        narrow, middle, wide = (weight * (distance < w) / w ** len(sides) for w in WIDTHS)
        mass = middle.sum()
        if not mass**2 >= _FEWEST * (middle**2).sum() > 0:
            raise NoMethodError("too few draws lie near the point")
        for other in (narrow, wide):
            if abs(other.sum() - mass) > _MOST_BEND * mass + 2 * np.linalg.norm(other - middle):
                raise NoMethodError("the density is not flat near the point")
        # A slope tilts a window in proportion to its width. A jump tilts them all alike.
        tilt = sides * (2 * middle - wide) / mass
        jump = abs(tilt.sum(axis=1))
        if (jump > 0.03 + 3.5 * np.linalg.norm(tilt, axis=1)).any():
            raise NoMethodError("the density may jump near the point")
        return float(jump.sum() / 3)
