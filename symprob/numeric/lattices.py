"""Samples from a law on the integers: the law of their sum, and the chance that all differ.

A term for either has the size first. It ends with the law, as the value, the mass and the two
limits of each piece, all in the variable that the term binds.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symprob.numeric.balls import EPS, Ball
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

_LONGEST = 20_000  # entries in a table
_LONGEST_CUT = 640  # where the support has no end
_LARGEST_SIZE = 2000
_UNDERFLOW = 1e-290


class _Table(NamedTuple):
    """For each row, the masses from `start` on, and the same at their largest."""

    start: Array
    masses: Array
    complete: bool  # if not, only the entries in the table are known


def _tabulated(scope: Scope, k: Term, law: tuple[Term, ...], wanted: float) -> tuple[_Table, Array]:
    """The table, made in the outermost scope that can; and the row of it for each element."""
    free, rows = frozenset[Term]().union(*(t.free for t in law)), np.arange(scope.size)
    while scope.outer and scope.own.isdisjoint(free):
        scope, rows = scope.outer, scope.rows[rows // scope.shape[1]]
    values, masses, complete = [], [], True
    for value, mass, *ends in zip(*[iter(law)] * 4, strict=True):
        lo, hi = map(scope.floats, ends)
        length = np.max(hi - lo, initial=0) + 1
        if not np.isfinite(lo).all() or np.isnan(length):
            raise NoMethodError("the law has no least value")
        if length > _LONGEST:
            if value is not k or len(law) > 4:
                raise NoMethodError("the law has too many values")
            length, complete = wanted, False
        grid = lo[:, None] + np.arange(int(length))
        inner = scope.within({k: Ball(grid, whole=True)}, np.arange(scope.size), grid.shape[1])
        mid, error = (np.where(grid <= hi[:, None], p, 0.0) for p in inner.value(mass).floats())
        values.append(inner.floats(value).reshape(grid.shape))
        masses.append(np.stack([mid, mid + error]))
    at, weights = np.hstack(values), np.concatenate(masses, axis=2)
    start = at.min(axis=1)
    if not ((at == np.rint(at)).all() and np.ptp(at, axis=1).max() <= _LONGEST):
        raise NoMethodError("the values are not nearby integers")
    if (weights < 0).any():
        raise NoMethodError("a mass is negative")
    places = (at - start[:, None]).astype(int)
    table = np.zeros((scope.size, places.max() + 1, 2))
    np.add.at(table, (np.arange(scope.size)[:, None], places), weights.transpose(1, 2, 0))
    return _Table(start, table.transpose(0, 2, 1), complete), rows


def convolution(scope: Scope, t: Term) -> Ball:
    """The chance that the members add up to `t.args[1]`, which is at least `t.args[2]`.

    No term is negative, so even a tiny chance keeps its digits.
    """
    scope.used.add("convolution")
    size, total, least = map(scope.floats, t.args[:3])
    known = (size >= 0) & (size <= _LARGEST_SIZE) & (size == np.rint(size))
    known &= total == np.rint(total)
    wanted = np.max(total - least, initial=0, where=known) + 1
    longest = _LONGEST_CUT + (8 * min(size[0], 300) if np.ptp(size) == 0 else 0)
    table, rows = _tabulated(scope, t.data, t.args[3:], min(wanted, longest))
    place = total - size * table.start[rows]
    reach = _LONGEST if table.complete else table.masses.shape[2]
    bounded = table.complete | (size == 0)
    outside = (place < 0) | (bounded & (place > size * (table.masses.shape[2] - 1)))
    live = np.nonzero(known & ~outside & (place < reach))[0]
    found = np.zeros((2, scope.size))
    live = live[np.lexsort((size[live], rows[live]))]
    changes = (np.diff(rows[live]) != 0) | (np.diff(size[live]) != 0)
    length, powers = int(place[live].max(initial=0)) + 1, dict[tuple[int, int], list[Array]]()

    def power(row: int, n: int) -> list[Array]:
        if n < 2:
            return list(table.masses[row, :, :length] if n else np.ones((2, 1)))
        if (row, n) not in powers:
            a, b = power(row, n // 2), power(row, n - n // 2)
            scope.spend(300 + len(a[0]) * len(b[0]) // 40)
            powers[row, n] = [np.convolve(*pair)[:length] for pair in zip(a, b, strict=True)]
        return powers[row, n]

    for group in np.split(live, np.nonzero(changes)[0] + 1) if len(live) else ():
        masses = power(rows[group[0]], int(size[group[0]]))
        found[:, group] = [side[place[group].astype(int)] for side in masses]
    mid, most = found
    radius = 2 * abs(most - mid) + EPS * size * min(length, table.masses.shape[2]) * most
    radius[live] += _UNDERFLOW
    return scope.shaped(Ball(mid, np.where(known & (outside | (place < reach)), radius, np.inf)))


def all_different(scope: Scope, t: Term) -> Ball:
    """n! times the n-th elementary symmetric polynomial of the masses."""
    scope.used.add("summation")
    size = scope.floats(t.args[0])
    table, rows = _tabulated(scope, t.data, t.args[1:], 1)
    if not (table.complete and np.isin(size, np.arange(_LARGEST_SIZE)).all()):
        raise NoMethodError("the law has too many values")
    count = np.arange(1, int(size.max()) + 1)
    chance = np.zeros((len(table.start), 2, len(count) + 1))
    chance[..., 0] = 1
    scope.spend(table.masses.shape[2] * (100 + chance.size // 10))
    for mass in table.masses.transpose(2, 0, 1):
        chance[..., 1:] += chance[..., :-1] * count * mass[..., None]
    mid, most = chance[rows, :, size.astype(int)].T
    radius = 2 * abs(most - mid) + 4 * EPS * table.masses.shape[2] * most
    return scope.shaped(Ball(mid, radius + _UNDERFLOW * (size <= table.masses.shape[2])))
