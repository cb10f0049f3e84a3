"""Sums, for all the elements of a scope at once.

A stretch is added term by term where it matters, and probes at growing distances bound the rest.
A long, smooth stretch becomes an integral: by Poisson's summation formula, a smooth function's
sum and integral differ by an exponentially small amount.
"""

from __future__ import annotations

import numpy as np

from symprob.numeric import balls, crossings, oscillation, terms
from symprob.numeric.assessment import NEGLIGIBLE, hidden_peaks
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.cells import Cells, Tally, joined, places
from symprob.numeric.functions import Array
from symprob.numeric.landmarks import landmarks, waves
from symprob.numeric.quadrature import limits, weigh
from symprob.numeric.scopes import MOST_NODES, Scope
from symprob.numeric.terms import Term, add, mul, noted, number, sub, term

_BLOCK = 128
_PROBES = np.rint(
    np.concatenate([_BLOCK * 1.2 ** np.arange(170), np.exp(np.geomspace(37, 690, 30))])
)
_MOST_DIRECT = 6000  # terms that are cheaper to add than to integrate
_MOST_WAVY = 300_000
_ROUNDS = 24
_TAPER = 32
_FIRST, _LAST = terms.variable(), terms.variable()


def summate(scope: Scope, t: Term) -> Ball:
    """The sum of `t.args[0]` over the integers from `t.args[1]` to `t.args[2]`."""
    return _Summation(scope, t).run()


def multiply(scope: Scope, t: Term) -> Ball:
    body, lo, hi = t.args
    size = term("exp", term("sum", term("log", term("abs", body)), lo, hi, data=t.data))
    negatives = term("sum", terms.compare("positive", terms.neg(body)), lo, hi, data=t.data)
    return scope.value(mul(size, terms.power(terms.MINUS_ONE, negatives)))


@noted
def _on_integers(t: Term) -> Term:
    return term("sum", t.args[0], terms.ceiling(t.args[1]), terms.floor(t.args[2]), data=t.data)


@noted
def _as_integral(t: Term, ends: tuple[bool, bool]) -> Term:
    """The sum from _FIRST to _LAST: terms near a finite end, tapered, and an integral between."""
    body, k, pace = t.args[0], t.data, terms.div(terms.ONE, number(_TAPER))
    x, parts, window = terms.variable(), [], []
    for finite, end, inwards in zip(ends, (_FIRST, _LAST), (1, -1), strict=True):
        if finite:
            window.append(term("rise", mul(number(inwards), pace, sub(x, end))))
            fade = term("rise", sub(number(2), mul(number(inwards), pace, sub(k, end))))
            span = (end, add(end, number(2 * _TAPER * inwards)))[::inwards]
            parts.append(term("sum", mul(body, fade), *span, data=k))
    smooth = mul(terms.substitute(body, {k: x}), *window)
    return add(*parts, term("integral", smooth, _FIRST, _LAST, data=x))


def _of_magnitudes(t: Term) -> Term:
    """The sum of the terms' magnitudes, with the sign taken off the base of each power."""
    sizes = (
        terms.power(term("abs", f.args[0]), f.args[1]) if f.op == "pow" else term("abs", f)
        for f in terms.factors(t.args[0])
    )
    return term("sum", mul(*sizes), *t.args[1:3], data=t.data)


class _Summation:
    """Its cells hold their ends, which are integers."""

    def __init__(self, scope: Scope, t: Term) -> None:
        self.scope, self.t, self.body, self.k = scope, t, t.args[0], t.data
        self.tally = Tally(scope, 1e-15 if scope.importance is None else 1e-13)

    def run(self) -> Ball:
        self.scope.used.add("summation")
        lo, hi, error = limits(self.scope, _on_integers(self.t), self.tally)
        if (vague := error > 0).any():
            self.tally.add_unknown(np.nonzero(vague)[0])
        rows = np.nonzero((lo <= hi) & ~vague & (lo < np.inf) & (hi > -np.inf))[0]
        cells = Cells(rows, lo[rows], hi[rows])
        if (cells.hi - cells.lo >= _BLOCK).any():
            cells = self._cut_at_landmarks(cells)
        for _ in range(_ROUNDS):
            if not len(cells.row):
                break
            cells = self._advance(cells)
        if len(cells.row):
            self.tally.add_unknown(cells.row)
        return self.tally.total()

    def _cut_at_landmarks(self, cells: Cells) -> Cells:
        marks = landmarks(self.body, self.k)
        at = places(self.scope, marks.breaks + marks.centres)[cells.row]
        origin = np.where(cells.lo < -_BLOCK, 0.0, np.nan)
        cells = _cut(cells, np.hstack([at, origin[:, None]]))
        for margin in marks.margins:
            steady = waves(margin, self.k)
            if steady and not steady[0]:
                grid = _grid(cells, _BLOCK)[0]
                values = crossings.at_floats(self.scope, self.k, cells.row, grid).value(margin)
                found = crossings.sign_changes(values, grid.shape)
                zeros = crossings.narrowed(self.scope, margin, self.k, cells.row, grid, found)
                table = crossings.as_table(found.line[zeros.source], zeros.middle, len(grid))
                cells = _cut(cells, table)
        return cells

    def _at(self, row: Array, grid: Array) -> Scope:
        k = balls.of_floats(grid, EPS * abs(grid) * (abs(grid) > 2.0**52), whole=True)
        return self.scope.within({self.k: k}, row, grid.shape[1])

    def _advance(self, cells: Cells) -> Cells:
        """Add the first terms of each cell, and return the stretches that still matter."""
        length = cells.hi - cells.lo + 1
        head = int(min(length.max(), _BLOCK))
        grid, distance = _grid(cells, head)
        inner = self._at(cells.row, grid)
        counted = np.arange(grid.shape[1]) < np.minimum(length, head)[:, None]
        gaps = np.diff(distance, axis=1, prepend=-1.0)
        weigh(inner, self.body, self.k, np.log(gaps))
        values = inner.value(self.body)
        allowed = self.tally.allowance(cells.row, self._enter(cells.row, values, counted))
        if grid.shape[1] == head:
            return cells.only(length > head)
        found = waves(self.body, self.k)
        crest = inner.value(found[1]) if found else values
        height = np.broadcast_to(crest.ceiling(), grid.shape)[:, head - 1 :]
        level = np.broadcast_to(crest.level(), grid.shape)[:, head - 1 :]
        blurred = (crest.drift > 1) & (crest.drift > 1e-6 * abs(crest.level()))
        height = np.where(np.broadcast_to(blurred, grid.shape)[:, head - 1 :], np.nan, height)
        return self._beyond(cells, grid[:, head - 1 :], height, level, allowed, length > head)

    def _enter(self, row: Array, values: Ball, counted: Array) -> Array:
        """Add the counted terms to the tally. Returns the log of the largest in each cell."""
        if values.extended and (special := values.is_special() & counted).any():
            self.tally.add_special(row, np.where(special, values.mid.real, 0.0).sum(axis=1))
            counted = counted & ~special
        ceiling = np.where(counted, values.ceiling(), -np.inf)
        scale = np.fmax(ceiling.max(axis=1), -1e308)[:, None]
        level = np.where(counted, values.level(), -np.inf)
        sizes = np.exp(level - scale)
        value = np.where(sizes > 0, values.mid / abs(values.mid) * sizes, 0.0).sum(axis=1)
        rounding = EPS * (8 + 2 * np.minimum(abs(scale), 1e15))
        error = (abs(np.exp(ceiling - scale) - sizes) + rounding * sizes).sum(axis=1)
        self.tally.add(row, value, error, scale[:, 0])
        return np.where(ceiling - level < 0.1, level, -np.inf).max(axis=1)

    def _beyond(
        self, cells: Cells, grid: Array, height: Array, level: Array, allowed: Array, long: Array
    ) -> Cells:
        """Bound the terms between the probes, and deal with the stretch where they matter."""
        log_gap = np.log(abs(np.diff(grid, axis=1)))
        peaks = np.pad(hidden_peaks(level), ((0, 0), (1, 1)), constant_values=-np.inf)
        height = np.maximum(height, peaks)
        bound = np.where(log_gap > -np.inf, np.maximum(height[:, 1:], height[:, :-1]), 0) + log_gap
        sharp = np.where(height - level < 0.1, level, -np.inf)[:, 1:].max(axis=1)
        allowed = self.tally.allowance(cells.row, np.where(sharp < allowed + 600, sharp, -np.inf))
        index = np.arange(bound.shape[1])
        # Past terms that are negligible, those that rounding has spoilt are taken to be so too.
        last_known = np.where(bound < np.inf, index, -1).max(axis=1)
        faded = bound[np.arange(len(bound)), last_known] < allowed + 35 - NEGLIGIBLE
        bound = np.where(faded[:, None] & (index > last_known[:, None]), -np.inf, bound)
        matters = ~(bound <= allowed[:, None] - 3) & long[:, None]
        endless = np.isinf(cells.hi - cells.lo)
        matters[:, -1] |= endless & ~faded & (bound[:, -1] != -np.inf)
        first = np.where(matters, index, len(index)).min(axis=1)
        last = np.where(matters, index, -1).max(axis=1)
        outside = (index < first[:, None]) | (index > last[:, None])
        rest = np.where(outside & long[:, None], bound, -np.inf)
        top = np.fmax(rest.max(axis=1), -1e308)
        self.tally.add(cells.row, 0 * top, np.exp(rest - top[:, None]).sum(axis=1), top)

        which = np.nonzero(last >= 0)[0]
        direction = np.where(np.isinf(cells.lo[which]), -1.0, 1.0)
        near, far = grid[which, first[which]] + direction, grid[which, last[which] + 1]
        narrow = (last - first < 4)[which]
        onwards = (abs(far) > 2.0**52) | (~narrow & (abs(far - near) > _MOST_WAVY))
        far = np.where(endless[which] & onwards, direction * np.inf, far)
        near = np.where(abs(near) > 2.0**52, grid[which, 0] + direction, near)
        stretches = Cells(cells.row[which], np.minimum(near, far), np.maximum(near, far))
        return self._continued(stretches, narrow)

    def _continued(self, cells: Cells, narrow: Array) -> Cells:
        """Cut short stretches into blocks, look closer at narrow peaks, and integrate the rest."""
        found, length = waves(self.body, self.k), cells.hi - cells.lo + 1
        wavy = not found or bool(found[0])
        direct = length <= (_MOST_WAVY if wavy else _MOST_DIRECT)
        if length[direct].sum() > MOST_NODES / 4:
            direct &= length <= _BLOCK
        closer = ~direct & narrow & np.isfinite(length)
        others = cells.only(~direct & ~closer)
        if len(others.row):
            self._enter_long(others, wavy)
        return joined([_blocks(cells.only(direct)), cells.only(closer)])

    def _enter_long(self, cells: Cells, wavy: bool) -> None:
        pair = np.where(np.isinf(cells.lo), cells.hi - 1, cells.lo)[:, None] + np.arange(2)
        signs = np.broadcast_to(self._at(cells.row, pair).value(self.body).sign(), pair.shape)
        alternates = (signs[:, 0] * signs[:, 1]).real < 0
        for place in np.nonzero(alternates | wavy)[0]:
            self._enter_wavy(cells.only(np.array([place])), alternates[place])
        for ends in ((True, True), (True, False), (False, True)):
            kind = (np.isfinite(cells.lo) == ends[0]) & (np.isfinite(cells.hi) == ends[1])
            some = cells.only(kind & ~alternates & (not wavy))
            if len(some.row):
                self.tally.add_ball(some.row, self._integrated(some, ends))

    def _enter_wavy(self, cell: Cells, alternates: bool) -> None:
        if self.scope.size == 1 and np.isinf(cell.hi - cell.lo).all():
            if oscillation.enter_tail(self.scope, self.t, cell, self.tally):
                return
            if alternates and len(self.t.args) > 3:  # an expectation with two infinite parts
                sizes = self.scope.value(_of_magnitudes(self.t))
                if sizes.is_special().all():
                    self.tally.add_special(cell.row, np.array([np.nan]))
                    return
        self.tally.add_unknown(cell.row)

    def _integrated(self, cells: Cells, ends: tuple[bool, bool]) -> Ball:
        form = _as_integral(self.t, ends)
        if self.scope.exact is not None and len(cells.row) == 1:
            first, last = (
                number(int(end[0])) if np.isfinite(end[0]) else infinite
                for end, infinite in ((cells.lo, terms.MINUS_INFINITY), (cells.hi, terms.INFINITY))
            )
            return self.scope.value(terms.substitute(form, {_FIRST: first, _LAST: last}))
        given = {
            _FIRST: balls.of_floats(cells.lo[:, None]),
            _LAST: balls.of_floats(cells.hi[:, None]),
        }
        inner = self.scope.within(given, cells.row, 1)
        if self.tally.importance is not None:
            inner.importance = self.tally.importance[cells.row, None]
        return inner.value(form)


def _grid(cells: Cells, head: int) -> tuple[Array, Array]:
    """Each cell's first integers, from a finite end, then its probes; and their distances."""
    last = (cells.hi - cells.lo)[:, None]
    probes = _PROBES[: np.searchsorted(_PROBES, last.max()) + 1] if last.max() >= head else []
    distance = np.minimum(np.concatenate([np.arange(head), probes]), last)
    backwards = np.isinf(cells.lo)[:, None]
    return np.where(backwards, cells.hi[:, None] - distance, cells.lo[:, None] + distance), distance


def _cut(cells: Cells, at: Array) -> Cells:
    """Start a new cell just before each place that the first terms of a cell would not reach."""
    at = np.floor(at) - 2
    at = np.where((at > cells.lo[:, None] + _BLOCK / 2) & (abs(at) < 2.0**48), at, np.nan)
    row, lo, hi = Cells(cells.row, cells.lo, cells.hi + 1).cut(at)
    return Cells(row, lo, hi - 1)


def _blocks(cells: Cells) -> Cells:
    counts = np.ceil((cells.hi - cells.lo + 1) / _BLOCK).astype(int)
    cell = np.repeat(np.arange(len(counts)), counts)
    lo = cells.lo[cell] + _BLOCK * (np.arange(len(cell)) - (counts.cumsum() - counts)[cell])
    return Cells(cells.row[cell], lo, np.minimum(lo + _BLOCK - 1, cells.hi[cell]))
