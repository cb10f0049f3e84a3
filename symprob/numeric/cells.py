"""Cells of an axis, the double-exponential nodes in them, and a tally of their contributions."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from symprob.numeric import balls
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term

_UNIT = 2.7


class Cells(NamedTuple):
    """Intervals, each for one element (`row`) of a scope. At most one end of each is infinite."""

    row: Array
    lo: Array
    hi: Array

    def only(self, which: Array) -> Cells:
        return Cells(self.row[which], self.lo[which], self.hi[which])

    def cut(self, at: Array) -> Cells:
        """Split each cell at its own row of places. Those not well inside it are ignored."""
        lo, hi = self.lo[:, None], self.hi[:, None]
        slack = 4 * EPS * abs(at)
        at = np.sort(np.where((at - slack > lo) & (at + slack < hi), at, hi), axis=1)
        for j in range(1, at.shape[1]):
            twin = at[:, j] - at[:, j - 1] < 4 * EPS * abs(at[:, j - 1])
            at[:, j] = np.where(twin, at[:, j - 1], at[:, j])
        ends = np.concatenate([lo, at, hi], axis=1)
        cell, place = np.nonzero(ends[:, :-1] < ends[:, 1:])
        return Cells(self.row[cell], ends[cell, place], ends[cell, place + 1])


def joined(parts: Iterable[Cells]) -> Cells:
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))


def places(scope: Scope, marks: Iterable[Term]) -> Array:
    """The values of some terms, a column each; nan where one is not real."""
    columns = [scope.floats(mark) for mark in marks]
    if not columns:
        return np.empty((scope.size, 0))
    table = np.stack(columns, axis=1)
    return np.where(table.imag == 0, table.real, np.nan) if table.dtype.kind == "c" else table


def first_cells(lo: Array, hi: Array, marks: Array) -> Cells:
    """The range of each row, cut at its marks. An infinite range that holds 0 is cut there."""
    rows = np.nonzero(lo < hi)[0]
    cells = Cells(rows, lo[rows], hi[rows])
    if marks.shape[1]:
        cells = cells.cut(marks[rows])
    whole_line = np.isinf(cells.lo) & np.isinf(cells.hi)
    far = (cells.lo < 0) & (cells.hi > 0) & (np.minimum(-cells.lo, cells.hi) > 30)
    return cells.cut(np.zeros((len(cells.row), 1))) if (whole_line | far).any() else cells


class Rule:
    """The trapezoid rule in t, where sinh(t) is the log of the distance from a cell's finite end.

    In a finite cell, 2 sinh(t) is the log of the ratio of the distances from its two ends.
    """

    def __init__(self, step: float, reach: float, unit: float = _UNIT) -> None:
        self.unit = unit
        count = round(reach / step)
        self.step, self.size = step, 2 * count + 1
        self.t = np.arange(-count, count + 1) * step
        self.u = np.sinh(self.t)
        self.log_step = np.log(step * np.cosh(self.t))
        self.central = abs(self.u) < 8
        # Sums of the terms against these give the integral, and its spectrum near the rule's limit.
        turns = np.pi * np.arange(self.size)
        waves = np.cos(turns), np.cos(0.9 * turns), np.sin(0.9 * turns)
        self.probes = np.stack([np.ones(self.size), *waves], axis=1)


@cache
def rule_for(dimensions: int) -> Rule:
    """A coarse rule resolves a normal tail only if its nodes are close where the tail falls."""
    return Rule(*{1: (1 / 20, 12), 2: (1 / 12, 5.3, 7)}.get(dimensions, (1 / 6, 4.7)))


class Nodes:
    """The nodes of some cells, a row each, running from a finite end. `u` is as in a Rule.

    In a cell with no other end, they lie closest together at about the distance `unit`.
    """

    def __init__(self, cells: Cells, u: Array, unit: float = _UNIT) -> None:
        lo, hi = cells.lo[:, None], cells.hi[:, None]
        finite, backwards = np.isfinite(hi - lo), np.isinf(lo)
        start = np.where(backwards, hi, lo)
        log_unit = np.log(np.where(finite, hi - lo, np.maximum(unit, abs(start) / 64)))
        self.cells, self.finite = cells, finite[:, 0]
        if finite.any():
            steep = 2 * abs(u)
            excess = np.log1p(np.exp(-steep))
            from_top = backwards | (finite & (u > 0))
            self.log_distance = log_unit + np.where(finite, -steep - excess, u)
            self.log_slope = self.log_distance + finite * (np.log(2) - excess)  # of x against u
        else:
            from_top = backwards
            self.log_distance = self.log_slope = log_unit + u
        self.anchor, self.direction = np.where(from_top, hi, lo), np.where(from_top, -1.0, 1.0)

    @property
    def x(self) -> Array:
        return self.anchor + self.direction * np.exp(self.log_distance)

    def scope(self, outer: Scope, x: Term) -> Scope:
        offset = balls.of_logs(self.log_distance, self.direction)
        value = balls.add(Ball(self.anchor), offset) if self.anchor.any() else offset
        inner = outer.within({x: value}, self.cells.row, self.log_distance.shape[1])
        inner.anchored = x, self.anchor, offset
        return inner


class Tally:
    """Running totals for the rows of a scope, each in units of exp(scale)."""

    def __init__(self, scope: Scope, tolerance: float) -> None:
        self.scope, self.log_tolerance = scope, np.log(tolerance)
        self.parts: list[tuple[Array, Array, Array, Array]] = []
        self.largest = np.full(scope.size, -np.inf)  # the log of the largest contribution seen
        self.special: Array | None = None  # the sum of the infinite and undefined contributions
        self.importance = None if scope.importance is None else scope.flat(scope.importance)

    def allowance(self, row: Array, level: Array) -> Array:
        """The log of the error that may be left in each cell, given cells of these sizes."""
        np.fmax.at(self.largest, row, level)
        if self.importance is None:
            return self.largest[row] + self.log_tolerance
        weighted = self.largest + self.importance
        overall = weighted.max(initial=-np.inf, where=np.isfinite(weighted))
        return np.fmax(self.largest[row], overall - self.importance[row]) + self.log_tolerance

    def add(self, row: Array, value: Array, error: Array, scale: Array) -> None:
        self.parts.append((row, value, error, scale))

    def add_special(self, row: Array, value: Array) -> None:
        if self.special is None:
            self.special = np.zeros(self.scope.size)
        np.add.at(self.special, row, value)

    def add_unknown(self, row: Array) -> None:
        self.add(row, np.zeros(len(row)), np.full(len(row), np.inf), np.zeros(len(row)))

    def add_ball(self, row: Array, ball: Ball) -> None:
        """Add a ball with one entry for each of these rows."""
        scale = 0.0 if ball.scale is None else ball.scale
        error = ball.radius + (abs(ball.mid) + ball.radius) * np.expm1(ball.drift)
        parts = (ball.mid, error, scale, ball.is_special())
        mid, error, scale, special = (np.broadcast_to(p, (len(row), 1))[:, 0] for p in parts)
        if special.any():
            self.add_special(row[special], mid[special].real)
        self.add(row[~special], mid[~special], error[~special], scale[~special])

    def total(self) -> Ball:
        """A row with an unknown part is unknown, even if another part is infinite."""
        size = self.scope.size
        if not self.parts:
            self.add(np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0))
        row, value, error, scale = map(np.concatenate, zip(*self.parts, strict=True))
        scale = np.where((value == 0) & (error == 0), -1e308, scale)
        top = np.full(size, -1e308)
        np.maximum.at(top, row, scale)
        factor = np.exp(scale - top[row])
        mid = np.zeros(size, value.dtype)
        np.add.at(mid, row, value * factor)
        radius = np.bincount(row, (error + 4 * EPS * abs(value)) * factor, size).astype(float)
        top = top * (top != -1e308)
        result = Ball(mid, radius, top, EPS * abs(top))
        if self.special is not None:
            sure = (self.special != 0) & (np.isfinite(radius) | np.isnan(self.special))
            result = balls.select(sure, Ball(self.special, extended=True), result)
        return self.scope.shaped(result)
