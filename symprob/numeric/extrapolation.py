"""The limit of a sequence whose error is a sum of geometric sequences (Wynn's epsilon method)."""

from __future__ import annotations

from typing import Any

import numpy as np

from symprob.numeric.functions import Array

_DEEPEST = 5  # geometric terms removed


def extrapolated(values: Array, errors: Array) -> tuple[Any, float]:
    """The limit and its error, which is inf unless the differences shrink.

    The error is how far three successive estimates differ, plus the effect of the values' errors.
    """
    count = len(values)
    # The table is built again with each value moved by its error, to see what that does.
    column = np.vstack([values, values + np.diag(errors)])
    earlier = np.zeros((count + 1, count + 1))
    steps, noise = abs(np.diff(values)), errors[1:] + errors[:-1]
    shrinking = (steps[1:] < 0.95 * steps[:-1]) | (steps[1:] <= noise[1:])
    best, least = values[-1], np.inf
    for depth in range(_DEEPEST + 1):
        if column.shape[1] < 3:
            break
        estimates, moved = column[0], abs(column[1:] - column[0]).sum(axis=0)
        change = abs(np.diff(estimates))
        error = 4 * (change[1:] + change[:-1]) + 2 * moved[2:]
        error = np.where(shrinking[2 * depth :] & np.isfinite(error), error, np.inf)
        if not depth:
            error = np.where(steps[1:] <= noise[1:] + steps[:-1] / 2, error, np.inf)
        # The later values must come no further from an estimate than the earlier ones were.
        for place in np.argsort(error)[:3]:
            away, end = abs(values - estimates[place + 2]), place + 2 + 2 * depth
            steady = (away[end:] <= away[end] + error[place] + errors[end:]).all()
            agreed = (
                abs(estimates[place + 2 :] - estimates[place + 2])
                > (error[place] + 4 * moved[place + 2 :])
            ).sum() <= 1
            if steady and agreed and error[place] < least:
                best, least = estimates[place + 2], float(error[place])
        for _ in range(2):
            earlier, column = column, earlier[:, 1:-1] + 1 / np.diff(column, axis=1)
    return best, least
