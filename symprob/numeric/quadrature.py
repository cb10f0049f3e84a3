"""Integrals, for all the elements of a scope at once, by splitting cells until each converges."""

from __future__ import annotations

import numpy as np

from symprob.numeric import crossings, oscillation, terms
from symprob.numeric.assessment import Assessment
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.cells import Cells, Nodes, Rule, Tally, first_cells, places, rule_for
from symprob.numeric.functions import Array
from symprob.numeric.landmarks import landmarks
from symprob.numeric.repair import repaired
from symprob.numeric.scopes import MOST_NODES, Scope
from symprob.numeric.terms import Term, noted
from symprob.results.errors import NoMethodError

# By the number of dimensions. The true errors are usually far smaller.
TOLERANCE = {1: 1e-11, 2: 1e-8, 3: 1e-4}
_ROUNDS = {1: 24, 2: 10, 3: 4}
_MOST_CELLS = 600  # for one row
_FEW_SWITCHES = 12
_REPAIR_PAST = np.log(100)  # times the tolerance


@noted
def nesting(t: Term) -> int:
    """How many integrals deep a term goes, not counting those that can be done beforehand."""
    inside = [arg for arg in t.args if any(map(terms.is_variable, arg.free))]
    return (t.op == "integral") + max(map(nesting, inside), default=0)


def integrate(scope: Scope, t: Term) -> Ball:
    """The integral of `t.args[0]` from `t.args[1]` up to `t.args[2]`; 0 if that is no range."""
    return Quadrature(scope, t).run()


def weigh(inner: Scope, body: Term, log_weight: Array) -> None:
    """Tell the integrals and sums inside the body how much each node matters."""
    if body.is_formula:
        return
    assert inner.outer
    known = [inner.value(factor).ceiling() for factor in terms.factors(body) if factor.is_formula]
    importance = log_weight + sum(known)
    if inner.outer.importance is not None:
        importance = importance + inner.outer.flat(inner.outer.importance)[inner.rows, None]
    if inner.outer.importance is not None or inner.outer.size == 1:
        inner.importance = np.where(np.isnan(importance), -np.inf, importance)


def limits(scope: Scope, t: Term, tally: Tally) -> tuple[Array, Array, Array]:
    """The two ends of each row's range, and their error. A row with no sure range is unknown."""
    (lo, lo_error), (hi, hi_error) = (map(scope.flat, scope.value(e).floats()) for e in t.args[1:3])
    if lo.dtype.kind == "c" or hi.dtype.kind == "c":
        raise NoMethodError("a limit of integration is not real")
    error = lo_error + hi_error
    unsure = ~(error < np.inf) | np.isnan(lo) | np.isnan(hi)
    if unsure.any():
        tally.add_unknown(np.nonzero(unsure)[0])
        lo = np.where(unsure, np.nan, lo)
    return lo, hi, error


class Quadrature:
    def __init__(self, scope: Scope, t: Term) -> None:
        self.scope, self.t, self.body, self.x = scope, t, t.args[0], t.data
        self.dimensions = scope.depth + nesting(t)
        if self.dimensions not in TOLERANCE:
            raise NoMethodError("quadrature goes up to three dimensions")
        self.rule: Rule = rule_for(self.dimensions)
        self.marks = landmarks(self.body, self.x)
        self.tally = Tally(scope, TOLERANCE[self.dimensions])
        self.settled: list[Cells] = []

    def run(self) -> Ball:
        scope = self.scope
        scope.used.add("quadrature")
        self.lo, self.hi, self.end_error = limits(scope, self.t, self.tally)
        marks = places(scope, dict.fromkeys(self.marks.breaks + self.marks.centres))
        cells = first_cells(self.lo, self.hi, marks)
        cells = oscillation.without_wavy_tails(scope, self.t, cells, self.tally)
        most = min(_MOST_CELLS * scope.size, MOST_NODES // self.rule.size ** nesting(self.t) // 2)
        for remaining in reversed(range(_ROUNDS[self.dimensions])):
            if not len(cells.row):
                break
            cells = self._advance(cells, room=most if remaining else 0)
        return self.tally.total()

    def _advance(self, cells: Cells, room: int) -> Cells:
        """Enter the cells that have converged in the tally, and split the others."""
        nodes = Nodes(cells, self.rule.u)
        inner = nodes.scope(self.scope, self.x)
        inner.depth += 1
        weigh(inner, self.body, nodes.log_slope + self.rule.log_step)
        values = inner.value(self.body)
        seen = Assessment(values, nodes, self.rule)
        # A hidden peak or a divergent tail says nothing of the size of the integral.
        size = np.where(seen.special == 0, seen.reference, -np.inf)
        allowed = self.tally.allowance(cells.row, size)
        switches, jumps = self._switches(inner, seen, allowed)
        switching = np.isfinite(switches).any(axis=1)
        spoilt = ~(np.log(seen.floor) + seen.scale <= allowed + _REPAIR_PAST) & (seen.special == 0)
        spoilt &= ~switching & ~(seen.roughness > 100 * seen.floor)
        if spoilt.any() and self.scope.exact is not None and self.body.is_formula:
            exact = (*self.t.args[1:3], *self.marks.breaks, *self.marks.centres)
            values = repaired(self.scope, self.t, exact, values, seen, spoilt, allowed)
            seen = Assessment(values, nodes, self.rule)

        floor, peak = seen.floor, seen.peaks.max(axis=1)
        rough = np.log(seen.roughness) + seen.scale > allowed
        rough &= seen.roughness > 4 * np.where(np.isinf(floor), 0.0, floor)
        open_ = ((rough | (peak > allowed)) & (seen.special == 0)) | switching
        open_ &= np.isfinite(seen.size) | switching
        split = open_ if 4 * open_.sum() <= room else np.zeros_like(open_)
        error = seen.roughness + floor + jumps + np.exp(peak - seen.scale) + open_ * seen.size
        if (self.end_error > 0).any():
            error = error + self._from_unsure_limits(seen)
        special = ~split & (seen.special != 0)
        if special.any():
            self.tally.add_special(cells.row[special], seen.special[special])
        done = ~split & ~special
        self.tally.add(cells.row[done], seen.value[done], error[done], seen.scale[done])
        self.settled.append(cells.only(done))
        if not split.any():
            return cells.only(split)
        cuts = np.hstack([switches, np.where(switching[:, None], np.nan, seen.cuts())])
        return cells.only(split).cut(cuts[split])

    def _from_unsure_limits(self, seen: Assessment) -> Array:
        """What lies within the error of a limit, if that is more than rounding."""
        row, nodes = seen.nodes.cells.row, seen.nodes
        error = self.end_error[row, None]
        sizes = [np.where(np.isfinite(end), abs(end), 0.0) for end in (self.lo, self.hi)]
        unsure = error > 64 * EPS * (sizes[0] + sizes[1])[row, None]
        if not unsure.any():
            return np.zeros(len(row))
        at_limit = (nodes.anchor == self.lo[row, None]) | (nodes.anchor == self.hi[row, None])
        # The nodes there are sparse, so the share of each is scaled to the distance in doubt.
        share = np.minimum(1.0, np.exp(np.log(error) - nodes.log_distance))
        near = unsure & at_limit & (share > 1e-3)
        return np.where(near, 2 * share * abs(seen.terms), 0.0).sum(axis=1)

    def _switches(self, inner: Scope, seen: Assessment, allowed: Array) -> tuple[Array, Array]:
        """The places in each cell where the form changes, and the error from those passed over."""
        count = len(allowed)
        lines, found, jumps = [np.zeros(0, int)], [np.zeros(0)], np.zeros(count)
        searches = [(t, crossings.sign_changes) for t in self.marks.margins]
        for t, search in (*searches, *((t, crossings.steps) for t in self.marks.stairs)):
            brackets = search(inner.value(t), inner.shape)
            if not len(brackets.line):
                continue
            x, (row, lo, hi), line = seen.nodes.x, seen.nodes.cells, brackets.line
            ends = np.stack([x[line, brackets.left], x[line, brackets.right]])
            clear = np.minimum(abs(ends - lo[line]), abs(ends - hi[line])) > 64 * EPS * abs(ends)
            around = np.clip(brackets.left[:, None] + np.arange(-3, 5), 0, self.rule.size - 1)
            weight = abs(seen.terms[line[:, None], around]).max(axis=1)
            matters = ~(np.log(weight) + seen.scale[line] < allowed[line] - 3)
            matters |= np.bincount(line)[line] <= _FEW_SWITCHES * (t not in self.marks.stairs)
            matters &= clear.any(axis=0)
            jumps += np.bincount(line, weight, count)
            zeros = crossings.narrowed(self.scope, t, self.x, row, x, brackets.only(matters))
            line, at = line[matters][zeros.source], zeros.middle
            slack = zeros.hi - zeros.lo + 64 * EPS * abs(at)
            within = (at - slack > lo[line]) & (at + slack < hi[line])
            lines.append(line[within])
            found.append(at[within])
        if len(lines) == 1:
            return np.empty((count, 0)), jumps
        return crossings.as_table(np.concatenate(lines), np.concatenate(found), count), jumps
