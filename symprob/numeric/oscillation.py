"""Tails that oscillate and die away slowly, as in the characteristic function of a Cauchy law.

Under a smooth enough taper, a wave of slowly varying height adds up to its value over the whole
tail, but for an exponentially small error. What does not oscillate is extrapolated in the taper's
length.
"""

from __future__ import annotations

import numpy as np

from symprob.numeric import terms
from symprob.numeric.balls import Ball
from symprob.numeric.cells import Cells, Nodes, Tally, places, rule_for
from symprob.numeric.extrapolation import extrapolated
from symprob.numeric.functions import Array
from symprob.numeric.landmarks import landmarks, waves
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term, noted

_RADIANS = 72  # of the slowest wave, in the length of the shortest taper
_MOST_RADIANS = 4000  # of the fastest wave
_DOUBLINGS = 9
_MOST_TAILS = 16
_STEEPEST = 60  # power of the distance at which the height may fall
_START, _PACE = terms.variable(), terms.variable()


def without_wavy_tails(scope: Scope, t: Term, cells: Cells, tally: Tally) -> Cells:
    """Enter the slowly dying, oscillating tails of an integral in the tally; return the rest."""
    found = waves(t.args[0], t.data)
    tails = np.nonzero(np.isinf(cells.hi - cells.lo))[0]
    if not (found and found[0]) or len(tails) > _MOST_TAILS:
        return cells
    if landmarks(t.args[0], t.data).searched:
        return cells
    remaining = np.ones(len(cells.row), bool)
    for place in tails:
        remaining[place] = not enter_tail(scope, t, cells.only(np.array([place])), tally)
    return cells.only(remaining)


def enter_tail(scope: Scope, t: Term, cell: Cells, tally: Tally) -> bool:
    """Enter one infinite cell of an integral or sum in the tally, if this method suits it."""
    found, discrete = waves(t.args[0], t.data), t.op == "sum"
    if not found:
        return False
    frequencies = places(scope, found[0])[cell.row[0]]
    slowest, fastest = _extreme_frequencies(frequencies, discrete)
    length = max(_RADIANS / slowest, 256.0 * discrete)
    if not (
        0 < length * fastest < _MOST_RADIANS and _dies_slowly(scope, t, found[1], cell, length)
    ):
        return False
    start, direction = (cell.lo, 1) if np.isinf(cell.hi[0]) else (cell.hi, -1)

    def tapered(lengths: Array) -> tuple[Array, Array]:
        given = {_START: Ball(start[0]), _PACE: Ball(direction / lengths[:, None])}
        rows = np.repeat(cell.row, len(lengths))
        ball = scope.within(given, rows, 1).value(_tapered(t, direction))
        value, error = (np.broadcast_to(p, (len(lengths), 1))[:, 0] for p in ball.floats())
        return value, error

    values, errors = tapered(length * np.array([1, 1.5]))
    value, error = values[1], 4 * abs(values[1] - values[0]) + errors.sum()
    if error > 8 * errors.sum():
        lengths = length * 2.0 ** np.arange(_DOUBLINGS)
        value, error = extrapolated(*tapered(lengths[lengths * fastest < 3 * _MOST_RADIANS]))
    tally.add(cell.row, np.array([value]), np.array([error]), np.zeros(1))
    return True


def _extreme_frequencies(frequencies: Array, discrete: bool) -> tuple[float, float]:
    """The least and greatest among the waves and their beats. On the integers, 2 pi is none."""
    both = np.concatenate([frequencies, -frequencies, [0.0]])
    if discrete:  # (-1)^k may come from a base whose sign is not evident
        both = np.append(both, np.pi)
    beats = abs(both[:, None] - both).ravel()
    if discrete:
        beats = abs((beats + np.pi) % (2 * np.pi) - np.pi)
    beats = beats[~(beats <= 1e-13 * abs(both).max())]
    return (float(beats.min()), 0.05 if discrete else float(beats.max())) if len(beats) else (1, 0)


def _dies_slowly(scope: Scope, t: Term, crest: Term, cell: Cells, length: float) -> bool:
    """Whether, past the taper, the waves' height falls smoothly, like a power of the distance."""
    nodes = Nodes(cell, rule_for(1).u)
    far = (nodes.log_distance > np.log(length / 4)) & (nodes.log_distance < 25)
    if t.op == "sum":
        grid = np.rint(nodes.x[:, far[0]])
        inner = scope.within({t.data: Ball(grid, whole=True)}, cell.row, grid.shape[1])
        height = np.broadcast_to(inner.value(crest).level(), grid.shape)[0]
    else:
        height = np.broadcast_to(nodes.scope(scope, t.data).value(crest).level(), far.shape)[far]
    slope = np.diff(height) / np.diff(nodes.log_distance[far])
    needed = -1.001 if len(t.args) > 3 else -0.01  # an expectation must converge absolutely
    if len(slope) < 3 or not slope[-1] < needed:
        return False
    near = nodes.log_distance[far][1:] < np.log(length) + 2
    return bool((slope < 8).all() and (slope[near] > -_STEEPEST).all() and (slope[~near] < 0).all())


@noted
def _tapered(t: Term, direction: int) -> Term:
    x, two = t.data, terms.number(2)
    taper = terms.term("rise", terms.sub(two, terms.mul(_PACE, terms.sub(x, _START))))
    end = terms.add(_START, terms.div(two, _PACE))
    ends = (_START, end) if direction > 0 else (end, _START)
    return terms.term(t.op, terms.mul(t.args[0], taper), *ends, data=x)
