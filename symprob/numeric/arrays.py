"""Formulas as functions of NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sympy import Expr, Symbol

from symprob.numeric import balls, terms
from symprob.numeric.functions import Array
from symprob.numeric.methods import METHODS
from symprob.numeric.scopes import Scope
from symprob.numeric.translation import translate


def lambdified(expr: Expr, symbols: Sequence[Symbol]) -> Callable[..., Array]:
    """The formula as a function of floats or arrays, which broadcast; nan where it has no value.

    It works in logs, so only a result that is itself out of range overflows. 0*log(0) is 0, and
    0^0 is 1.

    >>> from sympy import gamma
    >>> from sympy.abc import a
    >>> lambdified(gamma(a + 1) / gamma(a), [a])([3, 200]).round(6)
    array([  3., 200.])
    """
    formula, names = translate(expr), [terms.symbol(name) for name in symbols]

    def function(*args: ArrayLike) -> Array:
        arrays = np.broadcast_arrays(*(np.asarray(arg, float) for arg in args))
        shape = arrays[0].shape if arrays else ()
        with np.errstate(all="ignore"):
            values = [balls.of_floats(array.ravel()) for array in arrays]
            scope = Scope(dict(zip(names, values, strict=True)), METHODS, (int(np.prod(shape)),))
            return np.array(scope.floats(formula)).reshape(shape)

    return function
