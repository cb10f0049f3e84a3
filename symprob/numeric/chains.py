"""Markov chains on arrays: powers of the transition matrix, and the stationary law."""

from __future__ import annotations

import math

import numpy as np

from symprob.numeric.balls import EPS, UNKNOWN, Ball
from symprob.numeric.functions import Array
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

_MOST_STEPS = 2**40


def matrices(scope: Scope, entries: tuple[Term, ...]) -> tuple[Array, Array]:
    """The matrix and its errors: one for each element of the scope, or one if they all agree."""
    order = math.isqrt(len(entries))
    parts = [part for entry in entries for part in scope.value(entry).floats()]
    if any(part.ndim for part in parts):
        scope.spend(scope.size * order**3)
        parts = [scope.flat(part) for part in parts]
    table = np.stack(parts, axis=-1).reshape(-1, order, order, 2)
    if np.iscomplexobj(table) or not (table.sum(axis=-1) >= 0).all():
        raise NoMethodError("these are not the probabilities of a chain")
    return table[..., 0].clip(0), table[..., 1]


def _place(state: Array, order: int) -> tuple[Array, Array]:
    """A state's index, and whether it is a state at all."""
    valid = np.isin(state, np.arange(1, order + 1))
    return np.where(valid, state - 1, 0).astype(int), valid


def passage(scope: Scope, t: Term) -> Ball:
    """The chance of being at `t.args[2]`, `t.args[0]` steps after being at `t.args[1]`."""
    scope.used.add("matrix powers")
    steps, source, target = map(scope.floats, t.args[:3])
    matrix, error = matrices(scope, t.args[3:])
    order = matrix.shape[-1]
    (source, leaves), (target, arrives) = _place(source, order), _place(target, order)
    known = (steps >= 0) & (steps <= _MOST_STEPS) & (steps == np.rint(steps))
    left = np.where(known, steps, 0).astype(int)
    # No term is negative, so the same product with each entry at its largest bounds the error.
    power = np.stack([matrix, matrix + error])
    law = np.stack([np.eye(order)[source]] * 2)[:, :, None]
    while left.any():
        scope.spend(scope.size * order**2)
        law = np.where((left & 1)[:, None, None], law @ power, law)
        power, left = power @ power, left >> 1
    mid, most = law[:, np.arange(scope.size), 0, target] * (leaves & arrives)
    radius = 2 * abs(most - mid) + 2 * order * EPS * steps * most + 1e-300 * (steps > 20)
    return scope.shaped(Ball(mid, np.where(known, radius, np.inf)))


def stationary(scope: Scope, t: Term) -> Ball:
    """The share of the state `t.args[0]`; unknown if there are several stationary laws."""
    scope.used.add("linear algebra")
    matrix, error = matrices(scope, t.args[1:])
    order = matrix.shape[-1]
    moves = (matrix > error) & ~np.eye(order, dtype=bool)
    if len(matrix) > 1:
        return UNKNOWN
    reaches = np.linalg.matrix_power(moves[0] | np.eye(order, dtype=bool), order)
    # The law is unique just when some state can be reached from every state.
    if not (hubs := reaches.all(axis=0)).any():
        return UNKNOWN
    first = np.argsort(~hubs, kind="stable")
    law = np.empty(order)
    law[first] = _by_censoring((matrix * moves)[0][np.ix_(first, first)])
    doubt = 4 * order * (np.max(error[moves] / matrix[moves], initial=0) + order**2 * EPS)
    place, valid = _place(scope.floats(t.args[0]), order)
    return scope.shaped(Ball(law[place] * valid, law[place] * valid * doubt))


def _by_censoring(moves: Array) -> Array:
    """Remove the states from the last to the second (Grassmann, Taksar and Heyman)."""
    for k in range(len(moves) - 1, 0, -1):
        moves[:k, k] /= moves[k, :k].sum()
        moves[:k, :k] += np.outer(moves[:k, k], moves[k, :k])
    law = np.ones(len(moves))
    for k in range(1, len(moves)):
        law[k] = law[:k] @ moves[:k, k]
    return np.asarray(law / law.sum())
