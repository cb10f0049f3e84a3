"""Where a term changes sign, found on a grid and then narrowed to the last digit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symprob.numeric import balls
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term

_EVEN = np.linspace(0, 1, 17)
_AROUND = np.concatenate([[0], *(sign * 10.0 ** -np.arange(2, 16) for sign in (1, -1))])
_MOST_ROUNDS = 40


class Brackets(NamedTuple):
    """Stretches between two nodes in a row of a grid, where a term may pass a level."""

    line: Array
    left: Array
    right: Array
    level: Array

    def only(self, which: Array) -> Brackets:
        return Brackets(*(part[which] for part in self))


def at_floats(scope: Scope, x: Term, rows: Array, grid: Array) -> Scope:
    return scope.within({x: balls.of_floats(grid, EPS * abs(grid))}, rows, grid.shape[1])


def sign_changes(margin: Ball, shape: tuple[int, ...], dips: bool = True) -> Brackets:
    """Between nodes of sure and opposite signs; and around a dip that might reach zero."""
    sign = np.broadcast_to(margin.sign().real, shape)
    line, column = np.nonzero(sign)
    signs = sign[line, column]
    change = np.nonzero((signs[1:] != signs[:-1]) & (line[1:] == line[:-1]))[0]
    found = [line[change], column[change], column[change + 1]]
    if dips:
        value, error = margin.floats()
        size, error = (np.broadcast_to(part, shape) for part in (abs(value), error))
        before, here, after = size[:, :-2], size[:, 1:-1], size[:, 2:]
        rise = np.maximum(before, after) - here
        dip = (here < before) & (here <= after) & (rise > here / 4 + 8 * error[:, 1:-1])
        line, column = np.nonzero(dip & (sign[:, :-2] * sign[:, 2:] > 0) & np.isfinite(rise))
        same = sign[line, column + 1] == sign[line, column]
        extra = line[same], column[same], column[same] + 2
        found = [np.concatenate(pair) for pair in zip(found, extra, strict=True)]
    return Brackets(found[0], found[1], found[2], np.zeros(len(found[0])))


def steps(stair: Ball, shape: tuple[int, ...]) -> Brackets:
    """Between nodes on either side of an integer."""
    value, error = (np.broadcast_to(part, shape) for part in stair.floats())
    floor = np.floor(value)
    sure = (abs(value - np.rint(value)) > error) | (error > 0.1)
    line, column = np.nonzero(sure & np.isfinite(value))
    floors = floor[line, column]
    change = np.nonzero((floors[1:] != floors[:-1]) & (line[1:] == line[:-1]))[0]
    level = np.ceil((floors[change] + floors[change + 1]) / 2 + 0.25)
    return Brackets(line[change], column[change], column[change + 1], level)


class Zeros(NamedTuple):
    """Each lies between `lo` and `hi`, in the bracket numbered `source`."""

    source: Array
    lo: Array
    hi: Array

    @property
    def middle(self) -> Array:
        return np.where(self.lo * self.hi <= 0, 0.0, self.lo + (self.hi - self.lo) / 2)


def narrowed(scope: Scope, t: Term, x: Term, rows: Array, grid: Array, found: Brackets) -> Zeros:
    """Narrow each bracket on a grid that is dense around the secant's guess."""
    a, b = grid[found.line, found.left], grid[found.line, found.right]
    source = np.nonzero(np.isfinite(a - b))[0]
    lo, hi = np.minimum(a, b)[source], np.maximum(a, b)[source]
    guess, done = np.full(len(source), 0.5), [Zeros(source[:0], lo[:0], hi[:0])]
    for _ in range(_MOST_ROUNDS):
        if not 0 < len(source) <= 8 * len(found.line):  # the term may oscillate without end
            break
        even = np.broadcast_to(_EVEN, (len(source), len(_EVEN)))
        share = np.sort(np.clip(np.hstack([even, guess[:, None] + _AROUND]), 0, 1), axis=1)
        fine = lo[:, None] + (hi - lo)[:, None] * share
        fine[:, -1] = hi
        margin = at_floats(scope, x, rows[found.line[source]], fine).value(t)
        margin = balls.sub(margin, Ball(found.level[source, None]))
        inner = sign_changes(margin, fine.shape)
        sign, level = (np.broadcast_to(p, fine.shape) for p in (margin.sign(), margin.level()))
        left, right = (inner.line, inner.left), (inner.line, inner.right)
        crossing = sign[left] != sign[right]
        stuck = fine[right] - fine[left] > (hi - lo)[inner.line] / 2
        source, lo, hi = source[inner.line], fine[left], fine[right]
        guess = np.where(crossing, 1 / (1 + np.exp(level[right] - level[left])), 0.5)
        over = stuck | (hi - lo <= 32 * EPS * abs(lo))
        done.append(Zeros(*(part[over & crossing] for part in (source, lo, hi))))
        source, lo, hi, guess = (part[~over] for part in (source, lo, hi, np.nan_to_num(guess)))
    done.append(Zeros(source, lo, hi))
    return Zeros(*map(np.concatenate, zip(*done, strict=True)))


def as_table(line: Array, values: Array, count: int) -> Array:
    """The values of each line in a row of their own, padded with nan."""
    order = np.argsort(line, kind="stable")
    line = line[order]
    column = np.arange(len(line)) - np.searchsorted(line, line)
    table = np.full((count, column.max(initial=-1) + 1), np.nan)
    table[line, column] = values[order]
    return table
