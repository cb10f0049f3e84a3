"""What the values at a cell's nodes say: its integral, the errors of that, or that it diverges."""

from __future__ import annotations

import numpy as np

from symprob.numeric.balls import EPS, VANISHING, Ball
from symprob.numeric.cells import Nodes, Rule
from symprob.numeric.functions import Array

NEGLIGIBLE = 42.0  # a term this far below the largest, in logs, cannot matter
_STEADY = 24  # nodes of one sign, half of them rising, tell growth from oscillation
_ORDER = 16  # of the differences that show where the terms are rough
_SPIKE = 2.0  # a peak that falls by this much, in logs, to the next node is not resolved


def hidden_peaks(level: Array) -> Array:
    """For each inner node, the log of how high a log-concave peak beside it might reach.

    It is -inf where the values show no peak that is too narrow for the nodes.
    """
    before, here, after = level[:, :-2], level[:, 1:-1], level[:, 2:]
    drop = here - np.minimum(before, after)
    spike = (here >= before) & (here > after) & (drop > _SPIKE) & (drop < np.inf)
    return np.where(spike, here + drop, -np.inf)


class Assessment:
    """Figures for each cell, in units of exp(scale).

    Far nodes whose values rounding has spoilt are dropped, and the tail that they stand for is
    extrapolated from the last sharp ones. With `judge`, that may show the integral to diverge.
    `largest` is the log of the largest term that each cell's integral is already known to have.
    """

    def __init__(
        self, values: Ball, nodes: Nodes, rule: Rule, largest: Array, judge: bool = True
    ) -> None:
        self.rule, self.nodes = rule, nodes
        self.log_weight = nodes.log_slope + rule.log_step
        self.level = values.level() + self.log_weight
        self.ceiling = values.ceiling() + self.log_weight
        self.special = np.zeros(len(self.level))  # where infinite or undefined, that value
        self.sign = np.broadcast_to(values.mid / abs(values.mid), self.level.shape)
        self._choose_nodes(values, largest)

        top = np.where(self.kept, self.ceiling, -np.inf)
        self.scale = np.fmax(top.max(axis=1), -1e308)
        bounds = np.exp(top - self.scale[:, None])
        sizes = np.where(self.kept, np.exp(self.level - self.scale[:, None]), 0.0)
        self.terms = np.where(sizes > 0, self.sign * sizes, 0.0)
        sums = self.terms @ rule.probes
        self.value, self.size = sums[:, 0], sizes.sum(axis=1)
        self.roughness = abs(sums[:, 1:]).sum(axis=1)
        self.peaks = hidden_peaks(np.where(self.sharp, self.level, np.nan))
        rounding = EPS * (16 + 2 * np.minimum(abs(self.scale), 1e15))
        self.noise = abs(bounds - sizes).sum(axis=1) + rounding * self.size
        self.tails = np.zeros((2, len(self.level)))
        for side in (0, 1):
            if self.open[side].any():
                self._extrapolate(side, judge)
        if values.extended:
            self._note_infinities(values)

    def _choose_nodes(self, values: Ball, largest: Array) -> None:
        level, ceiling, size = self.level, self.ceiling, self.rule.size
        self.blur = ceiling - level
        self.sharp = (self.blur < 1e-3) | (values.radius < abs(values.mid) / 2) & (
            self.blur < 1e-6 * abs(level)
        )
        self.reference = np.where(self.sharp, level, -np.inf).max(axis=1)
        basis = self.reference
        if not np.isfinite(basis).all():
            rough = np.where(self.rule.central & (ceiling < np.inf), ceiling, -np.inf).max(axis=1)
            basis = np.maximum(np.where(np.isfinite(basis), basis, rough), -1e308)
        small = ceiling < (basis - NEGLIGIBLE - 1e-9 * abs(basis))[:, None]
        row = self.nodes.cells.row
        peers = np.full(
            row.max() + 1, -np.inf
        )  # the cells of one integral share their largest term
        np.maximum.at(
            peers, row, np.where(self.sharp & self.rule.central, level, -np.inf).max(axis=1)
        )
        small |= ~self.sharp & (ceiling < np.maximum(largest, peers[row])[:, None] - NEGLIGIBLE)
        small |= ceiling < VANISHING / 2
        vanished = ceiling == -np.inf
        if vanished.any():  # this close to an end, a zero may only be a rounded comparison
            close = self.nodes.log_distance < np.log(1e-11 * abs(self.nodes.anchor))
            small = np.where(vanished, ~close | self.rule.central, small)
        # A central node that might be large is never dropped, however rough its value.
        weighty = (self.blur < 1) | (ceiling > self.reference[:, None] - 15)
        big = (self.sharp | (self.rule.central & weighty & (ceiling < np.inf))) & ~small
        some, index = big.any(axis=1), np.arange(size)
        edge = self.rule.central.argmax()  # with no sharp node, the central ones are all kept
        first = np.where(some, big.argmax(axis=1), edge)
        last = size - 1 - np.where(some, big[:, ::-1].argmax(axis=1), edge)
        before = np.where(small & (index < first[:, None]), index, -1).max(axis=1)
        after = np.where(small & (index > last[:, None]), index, size).min(axis=1)
        self.open = before < 0, after == size
        start, stop = np.where(self.open[0], first, before), np.where(self.open[1], last, after)
        self.edges = start, stop
        self.kept = (index >= start[:, None]) & (index <= stop[:, None])
        faded = (index < before[:, None]) | (index > after[:, None])
        self.kept |= faded & (self.blur < 1) & ~small

    def _inwards(self, array: Array, side: int, count: int) -> Array:
        """The entries at the last node kept on one side and at those before it, a row for each."""
        steps = np.arange(count)[:, None] * (-1 if side else 1)
        column = np.clip(self.edges[side] + steps, 0, self.rule.size - 1)
        return array[column] if array.ndim == 1 else array[np.arange(len(array)), column]

    def _extrapolate(self, side: int, judge: bool) -> None:
        """Terms that shrink go on shrinking at least geometrically."""
        (last, earlier), blur = (
            self._inwards(self.ceiling, side, 2),
            self._inwards(self.blur, side, 2),
        )
        ratio = np.exp(last - earlier + 2 * np.fmin(blur[1], 0.01))
        tail = np.where(ratio < 1, 2 * np.exp(last - self.scale) * ratio / (1 - ratio), np.inf)
        # At such a depth the weights are lost in rounding. Towards a finite end they still fall.
        buried = (last < -1e9) & (self.nodes.finite | (not side))
        tail = np.where(buried, 1.0, tail)
        self.tails[side] = np.where(self.open[side] & (last != -np.inf), tail, 0.0)
        if judge and self.sign.dtype.kind != "c":
            diverges = self.open[side] & self._diverges(side)
            self.special += np.where(diverges, self._inwards(self.sign, side, 1)[0] * np.inf, 0.0)

    def _diverges(self, side: int) -> Array:
        """Far out the integrand in u is c u^a exp(b u). It diverges if b > 0, or b = 0, a >= -1."""
        heights = self._inwards(self.level - self.rule.log_step, side, _STEADY // 2)
        signs = self._inwards(self.sign, side, _STEADY)
        u, blur = (self._inwards(array, side, 5)[::2] for array in (abs(self.rule.u), self.blur))
        # Very far out, the log of the distance itself is what a factor such as log(x) goes by.
        u = np.where(u[0] > 1000, self._inwards(abs(self.nodes.log_distance), side, 5)[::2], u)
        height = heights[:5:2]
        du, dlog, rise = u[:2] - u[1:], np.log(u[:2] / u[1:]), height[:2] - height[1:]
        determinant = du[0] * dlog[1] - du[1] * dlog[0]
        b = (rise[0] * dlog[1] - rise[1] * dlog[0]) / determinant
        a = (du[0] * rise[1] - du[1] * rise[0]) / determinant
        doubt = 4 * (blur + 4 * EPS * (abs(height) + u)).max(axis=0) / abs(determinant)
        b_doubt, a_doubt = doubt * dlog[0], doubt * du[0]
        level = (abs(b) <= b_doubt) & (b_doubt < 1e-6) & (a_doubt < 1e-2) & (a >= -1 - a_doubt)
        grows = (b > b_doubt) & (heights[:-1] > heights[1:]).all(axis=0)
        far = (u[0] > 18) | ((u[0] > 6) & (rise[1] > 1e5))
        outer = (self.edges[side] > self.rule.size // 2) == bool(side)
        return (level | grows) & far & outer & (signs == signs[0]).all(axis=0)

    def _note_infinities(self, values: Ball) -> None:
        """A value that is surely infinite or undefined over a stretch makes the integral so."""
        special = np.broadcast_to(values.is_special(), self.level.shape) & self.rule.central
        stretch = (special[:, 1:] & special[:, :-1]).any(axis=1)
        found = np.where(special, values.mid.real, 0.0).sum(axis=1)
        self.special = np.where(stretch, found + self.special, self.special)

    @property
    def floor(self) -> Array:
        """The error that more nodes would not remove."""
        return self.noise + self.tails.sum(axis=0)

    def cuts(self) -> Array:
        """Places in each cell that span its roughest stretch, or its hidden peak."""
        rough = abs(np.diff(self.terms, _ORDER, axis=1)).cumsum(axis=1)
        shares = rough[:, -1:, None] * np.array([0.1, 0.5, 0.9])
        columns = (rough[:, :, None] < shares).sum(axis=1) + _ORDER // 2
        peak = self.peaks.argmax(axis=1)[:, None] + np.arange(3)
        spiked = self.peaks.max(axis=1) > self.scale + np.log(self.roughness)
        cuts = np.take_along_axis(self.nodes.x, np.where(spiked[:, None], peak, columns), axis=1)
        # A cell that spans many orders of magnitude is also halved on a logarithmic scale.
        _, lo, hi = self.nodes.cells
        middle = np.where(abs(np.log(hi / lo)) > 12, lo * np.sqrt(hi / lo), np.nan)
        return np.column_stack([cuts, middle])
