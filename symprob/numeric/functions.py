"""The one table of special functions, by SymPy's names: on mpmath, and on arrays."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_LONGEST_LOOP = 5000  # past this many elements, importing SciPy pays


class Function(NamedTuple):
    """With no form for arrays, the precise form is applied to each element."""

    precise: Callable[..., Any]
    array: Callable[..., Any] | None = None
    logged: bool = False  # the array form gives the logarithm of a positive value
    saturates: int = 0  # it nears a constant about as fast as exp(-x^saturates)
    accuracy: float = 2e-13  # relative, of the array form


def special() -> Any:
    """scipy.special, which takes too long to import for a question that can do without it."""
    return importlib.import_module("scipy.special")


def _scipy(name: str) -> Callable[..., Any]:
    return lambda *args: getattr(special(), name)(*args)


def _looped(scalar: Callable[[float], float], name: str) -> Callable[[Any], Any]:
    def apply(x: Any) -> Any:
        if not x.ndim:
            return np.float64(scalar(x))
        if x.size > _LONGEST_LOOP:
            return getattr(special(), name)(x)
        return np.fromiter(map(scalar, x.ravel().tolist()), float, x.size).reshape(x.shape)

    return apply


log_gamma = _looped(math.lgamma, "gammaln")  # math.lgamma raises at a pole, and past 1e305
erfc = _looped(math.erfc, "erfc")


def _normal_cdf(z: Any) -> Any:
    return mpmath.erfc(-z / mpmath.sqrt(2)) / 2 if isinstance(z, mpmath.mpc) else mpmath.ncdf(z)


def _normal_quantile(p: Any) -> Any:
    if not 0 < p < 1:
        return {0: mpmath.ninf, 1: mpmath.inf}.get(p, mpmath.nan)
    if p > 0.75:
        return -_normal_quantile(1 - p)
    if p > 1e-3:
        return mpmath.sqrt(2) * mpmath.erfinv(2 * p - 1)
    target, z = mpmath.log(p), -mpmath.sqrt(-2 * mpmath.log(p))
    for _ in range(mpmath.mp.prec.bit_length() + 3):  # Newton's method on log Phi, a concave curve
        below = mpmath.ncdf(z)
        z -= (mpmath.log(below) - target) * below / mpmath.npdf(z)
    return z


def _harmonic(n: Any, order: Any = 1) -> Any:
    if order == 1:
        return mpmath.harmonic(n)
    return mpmath.zeta(order) - (0 if n == mpmath.inf else mpmath.zeta(order, n + 1))


def _polygamma(order: Any, x: Any) -> Any:
    if order < 0 or not mpmath.isint(order):
        raise NotImplementedError
    return mpmath.psi(int(order), x)


def _binomial(n: Any, k: Any) -> Any:
    return mpmath.mpf(0) if k < 0 and mpmath.isint(k) else mpmath.binomial(n, k)


def _log_uppergamma(a: Array, x: Array) -> Array:
    return np.log(_unless_underflown(special().gammaincc(a, x))) + special().gammaln(a)


def _log_lowergamma(a: Array, x: Array) -> Array:
    return np.log(_unless_underflown(special().gammainc(a, x))) + special().gammaln(a)


def _unless_underflown(value: Array) -> Array:
    return np.where(value > 1e-290, value, np.nan)


def _regularised_beta(a: Array, b: Array, lo: Array, hi: Array) -> Array:
    return np.where(lo == 0, special().betainc(a, b, hi), np.nan)


def _elementary(precise: Callable[..., Any], array: Callable[..., Any]) -> Function:
    return Function(precise, array, accuracy=1e-15)


FUNCTIONS: dict[str, Function] = {
    # The array evaluator has rules of its own for these, which keep their range and their signs.
    "exp": Function(mpmath.exp),
    "log": Function(mpmath.log),
    "sin": Function(mpmath.sin),
    "cos": Function(mpmath.cos),
    "sinh": Function(mpmath.sinh),
    "cosh": Function(mpmath.cosh),
    "gamma": Function(mpmath.gamma),
    "beta": Function(mpmath.beta),
    "binomial": Function(_binomial),
    "RisingFactorial": Function(mpmath.rf),
    "FallingFactorial": Function(mpmath.ff),
    "tanh": Function(mpmath.tanh, np.tanh, saturates=1, accuracy=1e-15),
    "asin": _elementary(mpmath.asin, np.arcsin),
    "acos": _elementary(mpmath.acos, np.arccos),
    "atan": _elementary(mpmath.atan, np.arctan),
    "atan2": _elementary(mpmath.atan2, np.arctan2),
    "acot": _elementary(mpmath.acot, lambda x: np.arctan(1 / x)),
    "asinh": _elementary(mpmath.asinh, np.arcsinh),
    "acosh": _elementary(mpmath.acosh, np.arccosh),
    "atanh": _elementary(mpmath.atanh, np.arctanh),
    "re": Function(mpmath.re),
    "im": Function(mpmath.im),
    "arg": Function(mpmath.arg),
    "conjugate": Function(mpmath.conj),
    "loggamma": Function(mpmath.loggamma, _scipy("loggamma")),
    "factorial2": Function(mpmath.fac2),
    "polygamma": Function(_polygamma, _scipy("polygamma")),
    "harmonic": Function(_harmonic),
    "zeta": Function(mpmath.zeta, saturates=1),
    "dirichlet_eta": Function(mpmath.altzeta, saturates=1),
    "polylog": Function(mpmath.polylog),
    "lerchphi": Function(mpmath.lerchphi),
    "erf": Function(mpmath.erf, _looped(math.erf, "erf"), saturates=2, accuracy=2e-15),
    "erfc": Function(
        mpmath.erfc, lambda x: special().log_ndtr(-x * 2**0.5) + math.log(2), True, 2, 4e-15
    ),
    "Phi": Function(_normal_cdf, _scipy("log_ndtr"), True, 2, 4e-15),
    "PhiInverse": Function(_normal_quantile, _scipy("ndtri")),
    "erfi": Function(mpmath.erfi, _scipy("erfi")),
    "erfinv": Function(mpmath.erfinv, _scipy("erfinv")),
    "erfcinv": Function(lambda y: -_normal_quantile(y / 2) / mpmath.sqrt(2), _scipy("erfcinv")),
    "lowergamma": Function(lambda a, x: mpmath.gammainc(a, 0, x), _log_lowergamma, True, 1),
    "uppergamma": Function(mpmath.gammainc, _log_uppergamma, True, 1),
    "betainc": Function(mpmath.betainc, saturates=1),
    "betainc_regularized": Function(
        lambda *args: mpmath.betainc(*args, regularized=True), _regularised_beta, saturates=1
    ),
    "expint": Function(mpmath.expint),
    "E1": Function(mpmath.e1, _scipy("exp1")),
    "Ei": Function(mpmath.ei, _scipy("expi")),
    "Si": Function(mpmath.si, lambda x: special().sici(x)[0]),
    "Ci": Function(mpmath.ci),
    "Shi": Function(mpmath.shi),
    "Chi": Function(mpmath.chi),
    "besseli": Function(
        mpmath.besseli, lambda v, x: np.log(_unless_underflown(special().ive(v, x))) + abs(x), True
    ),
    "besselk": Function(mpmath.besselk, lambda v, x: np.log(special().kve(v, x)) - x, True),
    "besselj": Function(mpmath.besselj, _scipy("jv"), accuracy=1e-11),
    "bessely": Function(mpmath.bessely, _scipy("yv"), accuracy=1e-11),
    "elliptic_k": Function(mpmath.ellipk, _scipy("ellipk")),
    "elliptic_e": Function(mpmath.ellipe),
    "LambertW": Function(lambda z, branch=0: mpmath.lambertw(z, int(branch))),
    # The first argument counts the upper parameters.
    "hyper": Function(lambda p, *rest: mpmath.hyper(rest[: int(p)], rest[int(p) : -1], rest[-1])),
}
