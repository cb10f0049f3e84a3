"""Quantiles, modes and sums over roots: values that are searched for."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from symprob.numeric import balls, crossings, terms
from symprob.numeric.balls import EPS, UNDEFINED, UNKNOWN, Ball
from symprob.numeric.cells import Nodes, Tally, first_cells, places, rule_for
from symprob.numeric.functions import Array
from symprob.numeric.landmarks import landmarks, waves
from symprob.numeric.quadrature import limits
from symprob.numeric.scopes import Method, Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

_MOST_SEARCHES = 2000
_FIRST_GUESSES = np.array([-4.0, 0, 1, 2, 5, 16])
_FARTHER = np.array([2.0, 8, 64, 1e4])
_ONE_ROW = np.zeros(1, int)


def one_by_one(method: Method) -> Callable[[Scope, Term], Ball]:
    """A method for a single point, applied to each element of a scope in turn."""

    def apply(scope: Scope, t: Term) -> Ball:
        if scope.exact is not None:
            return method(scope, t)
        if scope.size > _MOST_SEARCHES:
            raise NoMethodError(f"a {t.op} is needed at too many points")
        columns, tally = {x: scope.floats(x) for x in t.free}, Tally(scope, EPS)
        for row in range(scope.size):
            values = {x: column[row] for x, column in columns.items()}
            ball = UNKNOWN
            if all(abs(value) < 1e200 for value in values.values()):
                point = {x: Fraction(float(value)) for x, value in values.items()}
                ball = method(Scope.at(point, scope.methods, scope.budget), t)
            tally.add_ball(np.array([row]), ball)
        return tally.total()

    return apply


def scan_grid(scope: Scope, body: Term, x: Term, lo: Array, hi: Array, u: Array) -> Array:
    """For each row, increasing places that crowd around the landmarks; padded with nan."""
    marks = landmarks(body, x)
    cells = first_cells(lo, hi, places(scope, marks.breaks + marks.centres))
    inner = Nodes(cells, u[abs(u) < 600]).x
    rows = np.repeat(cells.row, inner.shape[1])
    return np.sort(crossings.as_table(rows, inner.ravel(), scope.size), axis=1)


def _between(lo: float, hi: float) -> Ball:
    return Ball(np.float64(lo + (hi - lo) / 2), np.float64((hi - lo) / 2))


def quantile(scope: Scope, t: Term) -> Ball:
    """The least q with F(q) >= p, between two places that are surely on either side of it."""
    below, above, level, discrete = t.args
    p, p_error = scope.value(level).floats()
    if not p_error < p < 1 - p_error:
        return UNDEFINED if p_error < 1e-12 else UNKNOWN
    excess = terms.sub(below, level) if p < 0.9 else terms.sub(terms.sub(terms.ONE, level), above)
    scope.used.add("root finding")
    known, trials = np.empty((3, 0)), _FIRST_GUESSES
    for _ in range(80):
        inner = scope.within({t.data: balls.of_floats(trials[None])}, _ONE_ROW, len(trials))
        value, error = map(inner.flat, inner.value(excess).floats())
        known = np.hstack([known, [trials, value, error]])
        q, value, error = known = known[:, np.isfinite(known).all(axis=0)]
        tie = (discrete is terms.ONE) & (abs(value) <= error) & (error < 1e-12 * min(p, 1 - p))
        lo = q[value < -error].max(initial=-np.inf)
        hi = q[(value > error) | tie].min(initial=np.inf)
        if not (lo < hi and min(abs(lo), abs(hi)) < 1e150):
            return UNKNOWN
        if np.isinf(hi - lo):
            end, outwards = (lo, 1) if np.isinf(hi) else (hi, -1)
            trials = outwards * max(1, abs(end)) * np.append(_FARTHER, max(1, abs(end)))
        else:
            trials = _closer(known, lo, hi, discrete is terms.ONE)
        trials = np.setdiff1d(trials[(trials > lo) & (trials < hi)], q)
        if not len(trials):
            break
    if discrete is terms.ONE and hi - lo < 1e-9 * max(1, abs(hi)):
        return Ball(hi, hi - lo)
    return _between(lo, hi) if hi - lo <= 1e-3 * max(1, abs(hi)) else UNKNOWN


def _closer(known: Array, lo: float, hi: float, discrete: bool) -> Array:
    """Places to try within a bracket; none once it is as narrow as the errors allow."""
    q, value, error = known
    width, size = hi - lo, max(abs(lo), abs(hi))
    if width <= 1e-12 * size or size < 1e-200 or (discrete and hi == 0 and width < 1e-12):
        return np.zeros(0)
    if discrete:  # most laws of this kind jump only at integers
        if width > 1:
            return np.rint(np.linspace(lo, hi, 18))
        return np.append(np.linspace(lo, hi, 18), hi - 1e-13 * max(1, abs(hi)))
    at_lo, at_hi = value[q == lo][0], value[q == hi][0]
    blur = 2 * error[(q >= lo) & (q <= hi)].max() * width / (at_hi - at_lo)
    if width <= 8 * blur:
        return np.zeros(0)
    secant = lo - at_lo * width / (at_hi - at_lo)
    # Inverse interpolation through the nearest places, and its distance from the secant's guess.
    near = np.argsort(abs(q - secant))[:4]
    ratios = value[near] / (value[near] - value[near, None])
    np.fill_diagonal(ratios, 1.0)
    guess = (q[near] * ratios.prod(axis=1)).sum()
    if not lo < guess < hi:
        halves = [*np.linspace(lo, hi, 6), *((lo + hi) * 10.0 ** -np.array([2, 4, 8, 16]))]
        return np.array([*halves, secant - blur, secant + blur])
    doubt = np.maximum(abs(guess - secant) * np.array([0.5, 1e-2]), max(blur, 2e-13 * abs(guess)))
    return np.array([*(guess - doubt), *(guess + doubt), lo + width / 2])


def mode(scope: Scope, t: Term) -> Ball:
    """Where a density is greatest, if that is at one place."""
    density, x, discrete = t.args[0], t.data, t.args[1] is terms.ONE
    scope.used.add("maximisation")
    whole_line = np.array([-np.inf]), np.array([np.inf])
    trials = scan_grid(scope, density, x, *whole_line, rule_for(1 if density.is_formula else 2).u)[
        0
    ]
    marks = places(scope, landmarks(density, x).breaks)[0]
    trials = np.append(np.rint(trials) if discrete else trials, marks)
    known, width = np.empty((3, 0)), np.inf
    for _ in range(40):
        trials = np.setdiff1d(trials[abs(trials) < (1e14 if discrete else 1e100)], known[0])
        if not len(trials):
            break
        inner = crossings.at_floats(scope, x, _ONE_ROW, trials[None])
        ball = inner.value(density)
        level, high = inner.flat(ball.level()), inner.flat(ball.ceiling())
        low = np.where(high - level < 0.1, level - 2 * (high - level), -np.inf)
        known = np.hstack([known, np.stack([trials, low, high])[:, high < np.inf]])
        q, low, high = known = known[:, np.argsort(known[0])]
        runs = _summits(q, low, high, discrete)
        if not 0 < len(runs) <= 8:
            return UNKNOWN
        before, width = width, sum(q[b] - q[a] for a, b in runs)
        if not discrete and (width > before / 2 or width < 1e-30):
            break
        trials = np.concatenate([np.linspace(q[a], q[b], 65) for a, b in runs])
        trials = np.rint(trials) if discrete else trials
    if len(runs) > 1:
        return UNKNOWN
    first, last = runs[0]
    if discrete:
        best = np.nonzero(high >= low.max())[0]
        return Ball(q[best[0]], EPS * abs(q[best[0]])) if len(best) == 1 else UNKNOWN
    narrow = q[last] - q[first] < 1e-3 * max(1, abs(q[first]))
    return _between(q[first], q[last]) if narrow and first > 0 and last < len(q) - 1 else UNKNOWN


def _summits(q: Array, low: Array, high: Array, discrete: bool) -> list[tuple[int, int]]:
    """The stretches, by the places that enclose them, where the greatest value may lie."""
    if not len(q) or low.max() == -np.inf:
        return []
    padded = np.pad(low, 1, constant_values=-np.inf)
    sides = np.stack([padded[:-2], padded[2:]])
    drop = np.where(sides > -np.inf, low - sides, 0.0).max(axis=0)
    peak = (low > -np.inf) & (low >= sides.max(axis=0))
    spacing = np.diff(q, prepend=-np.inf, append=np.inf)
    pole = (np.minimum(spacing[1:], spacing[:-1]) < 1e-11) & (drop > 0.01) & (low > 0)
    if not discrete and (peak & pole).any() and np.ptp(q[peak & pole]) > 1e-6:
        return []  # the density grows without bound at two places
    hidden = peak & (high + drop >= low.max())
    if discrete:
        hidden &= np.maximum(spacing[1:], spacing[:-1]) > 1
    suspect = np.pad((high >= low.max()) | hidden, 1).astype(int)
    starts, stops = np.nonzero(np.diff(suspect) > 0)[0], np.nonzero(np.diff(suspect) < 0)[0]
    runs: list[tuple[int, int]] = []
    for start, stop in zip(np.maximum(starts - 1, 0), np.minimum(stops, len(q) - 1), strict=True):
        touching = runs and q[start] - q[runs[-1][1]] <= 1e-6 * abs(q[start])
        runs.append((runs.pop()[0] if touching else start, stop))
    return runs


def over_roots(scope: Scope, t: Term) -> Ball:
    """The sum of `t.args[0]` over the roots of `t.args[3]` within the limits."""
    body, margin, x, tally = t.args[0], t.args[3], t.data, Tally(scope, EPS)
    scope.used.add("root finding")
    lo, hi, _ = limits(scope, t, tally)
    found = waves(margin, x)
    turns = abs(places(scope, found[0])) * (hi - lo)[:, None] if found else np.array(np.inf)
    if landmarks(margin, x).stairs or not (turns < 40).all():
        raise NoMethodError("the function may take this value at too many places")
    grid, rows = scan_grid(scope, margin, x, lo, hi, rule_for(1).u), np.arange(scope.size)
    on_grid = crossings.at_floats(scope, x, rows, grid).value(margin)
    brackets = crossings.sign_changes(on_grid, grid.shape)
    zeros = crossings.narrowed(scope, margin, x, rows, grid, brackets)
    row, at, doubt = brackets.line[zeros.source], zeros.middle, zeros.hi - zeros.lo
    # A function that comes within rounding of the value without crossing it may reach it.
    grazes = (np.broadcast_to(on_grid.sign(), grid.shape) == 0) & np.isfinite(grid)
    grazes &= np.broadcast_to(on_grid.ceiling() < -25, grid.shape)
    for line, left, right in zip(brackets.line, brackets.left, brackets.right, strict=True):
        grazes[line, left:right] = False
    tally.add_unknown(np.nonzero(grazes.any(axis=1))[0])
    if len(row):
        inner = scope.within({x: Ball(at[:, None], doubt[:, None])}, row, 1)
        residue = inner.value(margin)
        is_root = (residue.sign() == 0) & (residue.ceiling() < np.inf)  # not a jump, nor a pole
        tally.add_ball(row, balls.select(is_root, inner.value(body), balls.ZERO))
    return tally.total()
