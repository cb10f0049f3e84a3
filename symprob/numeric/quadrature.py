"""Integrals, for all the elements of a scope at once, by splitting cells until each converges."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from symprob.numeric import crossings, oscillation, terms
from symprob.numeric.assessment import NEGLIGIBLE, Assessment
from symprob.numeric.balls import EPS, Ball
from symprob.numeric.cells import Cells, Nodes, Rule, Tally, first_cells, places, rule_for
from symprob.numeric.functions import Array
from symprob.numeric.landmarks import landmarks
from symprob.numeric.repair import Repairer
from symprob.numeric.scopes import MOST_NODES, Scope
from symprob.numeric.terms import Term, noted
from symprob.results.errors import NoMethodError

# By the number of dimensions. The true errors are usually far smaller.
TOLERANCE = {1: 1e-11, 2: 2e-7, 3: 1e-4}
_ROUNDS = {1: 24, 2: 10, 3: 4}
_MOST_CELLS = 600  # for one row
_FEW_SWITCHES = 12
_PER_NODE = 12  # operations, at the least
_REPAIR_PAST = np.log(100)  # times the tolerance


@noted
def nesting(t: Term) -> int:
    """How many integrals deep a term goes, not counting those that can be done beforehand."""
    inside = [arg for arg in t.args if any(map(terms.is_variable, arg.free))]
    return (t.op == "integral") + max(map(nesting, inside), default=0)


def integrate(scope: Scope, t: Term) -> Ball:
    """The integral of `t.args[0]` from `t.args[1]` up to `t.args[2]`; 0 if that is no range."""
    return Quadrature(scope, t).run()


@noted
def _nests(t: Term, x: Term) -> bool:
    """Whether an integral, a sum or the like within a term must be done for each x."""
    return any(isinstance(part.data, Term) for part in terms.subterms(t, x))


def weigh(inner: Scope, body: Term, x: Term, log_weight: Array) -> None:
    """Tell the integrals and sums inside the body how much each node matters."""
    if not _nests(body, x):
        return
    assert inner.outer
    known = [inner.value(f).ceiling() for f in terms.factors(body) if not _nests(f, x)]
    importance = log_weight + sum(known)
    if inner.outer.importance is not None:
        importance = importance + inner.outer.flat(inner.outer.importance)[inner.rows, None]
    if inner.outer.importance is not None or inner.outer.size == 1:
        inner.importance = np.where(np.isnan(importance), -np.inf, importance)


def _tails_can_be_judged(inner: Scope) -> bool:
    """Not if the inner integrals may fail before a known factor, which dies fast, takes over."""
    return inner.importance is None or not (inner.importance < -1e4).any()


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

    @cached_property
    def repairer(self) -> Repairer:
        exact = (*self.t.args[1:3], *self.marks.breaks, *self.marks.centres)
        return Repairer(self.scope, self.t, exact, bool(self.marks.searched))

    def _advance(self, cells: Cells, room: int) -> Cells:
        """Enter the cells that have converged in the tally, and split the others."""
        self.scope.require(len(cells.row) * self.rule.size * _PER_NODE)
        nodes = Nodes(cells, self.rule.u, self.rule.unit)
        inner = nodes.scope(self.scope, self.x)
        inner.depth += 1
        weigh(inner, self.body, self.x, nodes.log_slope + self.rule.log_step)
        largest, judge = self.tally.largest[cells.row], _tails_can_be_judged(inner)
        seen = Assessment(inner.value(self.body), nodes, self.rule, largest, judge)
        # A hidden peak or a divergent tail says nothing of the size of the integral.
        size = np.where(seen.special == 0, seen.reference, -np.inf)
        allowed = self.tally.allowance(cells.row, size)
        switches, jumps = self._switches(inner, seen, allowed)
        switching: Array = np.isfinite(switches).sum(axis=1) > 0
        spoilt = ~(np.log(seen.floor) + seen.scale <= allowed + _REPAIR_PAST) & (seen.special == 0)
        spoilt &= ~switching & ~(seen.roughness > 100 * seen.floor)
        if spoilt.any() and self.scope.exact is not None and self.dimensions == 1:
            mended = self.repairer.values(inner, seen, spoilt, allowed)
            seen = Assessment(mended, nodes, self.rule, largest, judge)

        floor, peak = seen.floor, seen.peaks.max(axis=1)
        rough = np.log(seen.roughness) + seen.scale > allowed
        rough &= seen.roughness > 4 * np.where(np.isinf(floor), 0.0, floor)
        curable = (seen.special == 0) & np.isfinite(seen.tails).all(axis=0)
        open_ = ((rough | (peak > allowed)) & curable) | switching
        open_ &= np.isfinite(seen.size) | switching
        split = open_ if 4 * open_.sum() <= room else np.zeros_like(open_)
        error = seen.roughness + floor + np.exp(peak - seen.scale) + open_ * seen.size
        if not self.settled or self.marks.searched:  # the ends are rounded
            shift = EPS * (abs(cells.lo) + abs(cells.hi)) / (cells.hi - cells.lo)
            error = error + np.where(nodes.finite, shift * seen.size, 0.0)
        if (self.end_error > 0).any():
            error = error + self._from_unsure_limits(seen)
        special = ~split & (seen.special != 0)
        if special.any():
            self.tally.add_special(cells.row[special], seen.special[special])
        done = ~split & ~special
        self.tally.add(cells.row[done], seen.value[done], error[done], seen.scale[done])
        if (passed := done & (jumps != -np.inf)).any():
            self.tally.add(
                cells.row[passed], 0 * cells.row[passed], np.ones(passed.sum()), jumps[passed]
            )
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
        """The places in each cell where the form changes, and the log error from the others."""
        count, (row, lo, hi) = len(allowed), seen.nodes.cells
        lines, found, jumps = [], [], np.full(count, -np.inf)
        for t in self.marks.searched:
            stair = t in self.marks.stairs
            search = crossings.steps if stair else crossings.sign_changes
            brackets = search(inner.value(t), inner.shape)
            if not len(brackets.line):
                continue
            x, line = seen.nodes.x, brackets.line
            stake = self._at_stake(inner, seen, t, brackets)
            ends = np.stack([x[line, brackets.left], x[line, brackets.right]])
            clear = np.minimum(abs(ends - lo[line]), abs(ends - hi[line])) > 64 * EPS * abs(ends)
            few = np.bincount(line)[line] <= _FEW_SWITCHES * (not stair)
            least = allowed - 3
            np.fmax.at(least, line, stake - 2 * NEGLIGIBLE)
            matters = (few | (stake >= least[line])) & clear.any(axis=0)
            order = np.lexsort((-np.where(matters, stake, -np.inf), ~matters, line))
            rank = np.arange(len(line)) - np.searchsorted(line[order], line[order])
            chosen = order[matters[order] & (rank < 2 * _FEW_SWITCHES)]
            zeros = crossings.narrowed(self.scope, t, self.x, row, x, brackets.only(chosen))
            # A dip that was searched, and does not reach zero, changes nothing.
            stake[np.setdiff1d(chosen, chosen[zeros.source])] = -np.inf
            np.logaddexp.at(jumps, line, stake)
            line, at = line[chosen][zeros.source], zeros.middle
            slack = zeros.hi - zeros.lo + 64 * EPS * abs(at)
            within = (at - slack > lo[line]) & (at + slack < hi[line])
            lines.append(line[within])
            found.append(at[within])
        if not lines:
            return np.empty((count, 0)), jumps
        return crossings.as_table(np.concatenate(lines), np.concatenate(found), count), jumps

    def _at_stake(
        self, inner: Scope, seen: Assessment, switch: Term, brackets: crossings.Brackets
    ) -> Array:
        """The log of the terms near each bracket; where they vanish, of their other factors."""
        columns = np.clip(brackets.left[:, None] + np.arange(-3, 5), 0, self.rule.size - 1)
        around = brackets.line[:, None], columns
        near = np.fmax.reduce(np.where(seen.kept, seen.level, -np.inf)[around], axis=1)
        others = [
            f for f in terms.factors(self.body) if switch not in landmarks(f, self.x).searched
        ]
        envelope = inner.value(terms.mul(*others)).level() + seen.log_weight
        fallback = np.fmax.reduce(envelope[around], axis=1, initial=-np.inf)
        return np.asarray(np.where(near > -np.inf, near, fallback))
