"""Limits and rates of growth, from the leading term of each part."""

from __future__ import annotations

from typing import NamedTuple

import sympy
from sympy import Add, Dummy, Expr, Mul, S, Symbol, exp, log, pi, sqrt

from symprob.algebra.exponentials import HYPERBOLIC, INVERSE_HYPERBOLIC
from symprob.algebra.functions import Phi, derivative
from symprob.algebra.identities import is_zero
from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import expand, factorise
from symprob.algebra.relations import gt
from symprob.algebra.rewriting import Opener, real_and_imaginary, replace_functions, substitute
from symprob.algebra.special import AS_GAMMA
from symprob.algebra.switches import SWITCHES
from symprob.algebra.tidy import NOT_FINITE
from symprob.algebra.work import Work
from symprob.results.errors import NoMethodError

_T = Dummy("t")  # tends to +oo
_OSCILLATING = Dummy("bounded")  # a factor that stays bounded and has no limit
_LOG = log(_T)
_CIRCULAR = (sympy.sin, sympy.cos, sympy.tan, sympy.cot)
_DEEPEST = 40
_MOST_VISITS = 3000
_MOST_CANCELLATIONS = 6


class Leading(NamedTuple):
    """An expression behaves as coefficient * exp(growth). The coefficient is a constant."""

    coefficient: Expr
    growth: Expr


def limit(e: Expr, x: Symbol, point: Expr, side: int, work: Work) -> Expr:
    """The limit as x comes to `point` from above (side 1) or below (-1). May raise Split."""
    if not e.has(x):
        return e
    if not point.is_infinite and not e.has(*SWITCHES, sympy.floor, sympy.ceiling):
        value = by_continuity(e, x, point, work)
        if value is not None:
            return value
    asymptotics = _Asymptotics(work)
    value = asymptotics.limit(asymptotics.far_out(e, x, point, side))
    if value.has(_OSCILLATING):
        raise NoMethodError(f"{e} oscillates as {x} tends to {point}")
    return value


def by_continuity(e: Expr, x: Symbol, point: Expr, work: Work) -> Expr | None:
    """Plain substitution, if no part of `e` meets a pole, or a zero under a power, there."""
    if e == x:
        return point
    if not e.has(x):
        return e
    args = [by_continuity(arg, x, point, work) for arg in e.args]
    if any(arg is None for arg in args):
        return None
    if (e.is_Pow and not work.domain.is_positive(args[1])) or isinstance(e, log):
        return None if is_zero(args[0], work.domain) else e.func(*args)
    if e.is_Pow and is_zero(args[0], work.domain):
        return S.Zero
    value = e.func(*(expand(arg) for arg in args) if isinstance(e, _CIRCULAR) else args)
    return None if value.has(*NOT_FINITE) else value


def eventual_sign(e: Expr, x: Symbol, point: Expr, side: int, work: Work) -> int:
    """The sign of e once x is near enough to the point."""
    asymptotics = _Asymptotics(work)
    return asymptotics.sign(asymptotics.leading(asymptotics.far_out(e, x, point, side)).coefficient)


def diverges_at(f: Expr, x: Symbol, end: Expr, side: int, work: Work) -> int:
    """1 or -1 if the integral of f runs to +oo or -oo at this end; 0 if it converges there."""
    asymptotics = _Asymptotics(work)
    jacobian = S.One if end.is_infinite else _T**-2
    coefficient, growth = asymptotics.leading(asymptotics.far_out(f, x, end, side) * jacobian)
    # Bertrand's test: 1/(t log t) diverges, and 1/(t log(t)^2) converges.
    if coefficient == 0 or asymptotics.limit(growth + _LOG + 2 * log(_LOG)) is -S.Infinity:
        return 0
    if asymptotics.limit(growth + _LOG + log(_LOG)) is -S.Infinity:
        raise NoMethodError("cannot tell whether the integral converges")
    if coefficient.has(_OSCILLATING, S.ImaginaryUnit):
        raise NoMethodError(f"the integral of {f} oscillates")
    return work.sign(coefficient)


def _is_scale(e: Expr) -> bool:
    """Whether e is one of t, log t, log log t, ..., each of which is negligible beside the last."""
    return e == _T or (isinstance(e, log) and _is_scale(e.args[0]))


class _Asymptotics:
    def __init__(self, work: Work) -> None:
        self.work, self.depth, self.visits, self.cancellations = work, 0, 0, 0
        self.open = Opener(work.domain.given(gt(_T, 3)), factor_sums=False)

    def far_out(self, e: Expr, x: Symbol, point: Expr, side: int) -> Expr:
        path = (_T if point > 0 else -_T) if point.is_infinite else point + side / _T
        e = replace_functions(e, HYPERBOLIC | INVERSE_HYPERBOLIC | AS_GAMMA)
        return substitute(e, {x: path})

    def limit(self, e: Expr) -> Expr:
        if not e.has(_T):
            return e
        constant, moving = e.as_independent(_T, as_Add=True)
        terms = [term.as_independent(_T, as_Add=False) for term in Add.make_args(moving)]
        if all(_is_scale(scale) for _, scale in terms):
            scales = sorted({scale for _, scale in terms}, key=lambda scale: scale.count(log))
            weights = (Add(*(w for w, other in terms if other == scale)) for scale in scales)
            sign = next(filter(None, map(self.sign, weights)), 0)
            return sign * S.Infinity if sign else constant
        if e.is_Add and not (total := Add(*map(self.limit, e.args))).has(*NOT_FINITE):
            return total
        coefficient, growth = self.leading(e)
        level = S.NegativeInfinity if coefficient == 0 else self.limit(growth)
        if level is S.Infinity:
            return self.sign(coefficient) * S.Infinity
        return S.Zero if level is S.NegativeInfinity else coefficient * exp(level)

    def sign(self, e: Expr) -> int:
        if e.has(_OSCILLATING):
            raise NoMethodError("the expression oscillates")
        return self.work.sign(e)

    def leading(self, e: Expr) -> Leading:
        if not e.has(_T):
            return Leading(e, S.Zero)
        if _is_scale(e):
            return Leading(S.One, log(e))
        self.depth, self.visits = self.depth + 1, self.visits + 1
        try:
            if self.depth > _DEEPEST or self.visits > _MOST_VISITS:
                raise NoMethodError("cannot find the leading term")
            if e.is_Mul:
                parts = [self.leading(factor) for factor in e.args]
                return Leading(Mul(*(c for c, _ in parts)), expand(Add(*(g for _, g in parts))))
            return self._of_sum(e) if e.is_Add else self._of_function(e)
        finally:
            self.depth -= 1

    def _of_sum(self, e: Add) -> Leading:
        weights: list[Expr] = []
        growth = S.Zero
        for coefficient, other in map(self.leading, e.args):
            if coefficient == 0:
                continue
            gap = self.limit(expand(other - growth)) if weights else S.Infinity
            if gap is S.Infinity:
                weights, growth = [coefficient], other
            elif gap is not S.NegativeInfinity:
                weights.append(coefficient * exp(gap))
        total = Add(*weights)
        if (
            len(weights) == 1
            and total.free_symbols
            and not total.has(_OSCILLATING, S.ImaginaryUnit)
        ):
            self.sign(total)  # where it vanishes, another term leads
        if len(weights) < 2 or not is_zero(total, self.work.domain):
            return Leading(total, growth)
        if (split := self._with_growth_outside_logs(e)) != e:
            return self.leading(expand(split))
        if (product := factorise(e)) != e and not product.is_Add:
            return self.leading(product)
        small = self._of_vanishing(expand(e * self.open(exp(-growth))))
        return Leading(small.coefficient, expand(small.growth + growth))

    def _with_growth_outside_logs(self, e: Expr) -> Expr:
        """log(t + 1) is log(t) + log(1 + 1/t)."""
        new = {}
        for call in e.atoms(log):
            if not _is_scale(call) and (growth := self.leading(call.args[0]).growth) != 0:
                new[call] = growth + log(factorise(call.args[0] * self.open(exp(-growth))))
        return e.xreplace(new)

    def _of_vanishing(self, e: Expr) -> Leading:
        """What tends to 0 is minus the integral of its slope from t to oo."""
        self.cancellations += 1
        if self.cancellations > _MOST_CANCELLATIONS:
            raise NoMethodError("too many leading terms cancel")
        coefficient, growth = self.leading(factorise(self.open(derivative(e, _T))))
        if coefficient == 0:
            return Leading(coefficient, growth)
        rate = self.leading(expand(derivative(growth, _T) + 1 / _T))
        if rate.coefficient == 0 or self.limit(rate.growth + _LOG) is S.NegativeInfinity:
            raise NoMethodError("the leading terms cancel too slowly")
        return Leading(coefficient / rate.coefficient, expand(growth - rate.growth))

    def _of_function(self, e: Expr) -> Leading:
        if e.is_Pow and not e.exp.has(_T):
            coefficient, growth = self.leading(e.base)
            if e.exp.has(S.ImaginaryUnit) or (coefficient.has(_OSCILLATING) and e.exp != 2):
                raise NoMethodError("the expression oscillates")
            return Leading(coefficient**e.exp, expand(growth * e.exp))
        if e.is_Pow:
            return self._of_function(exp(e.exp * self.open(log(e.base)), evaluate=False))
        if isinstance(e, exp):
            real, imaginary = real_and_imaginary(e.args[0])
            angle = self.limit(imaginary)
            phase = _OSCILLATING if angle.is_infinite else exp(S.ImaginaryUnit * angle)
            level = self.limit(real)
            if level.is_infinite:
                return Leading(phase, expand(self.open(real)))
            return Leading(phase * exp(level), S.Zero)
        moving = [i for i, arg in enumerate(e.args) if arg.has(_T)]
        if len(moving) != 1 or not isinstance(e.args[moving[0]], Expr):
            raise NoMethodError(f"cannot find the leading term of {e.func.__name__}")
        u = e.args[moving[0]]
        if isinstance(e, sympy.Abs | sympy.sign):
            sign = self.sign(self.leading(u).coefficient)
            return self.leading(sign * u if isinstance(e, sympy.Abs) else S(sign))
        level = self.limit(u)
        if isinstance(e, log) and (level.is_infinite or level == 0):
            return self.leading(self.leading(u).growth)
        if level.is_infinite or level == 0:
            form = _asymptotic_form(e, u, level) if moving[0] == len(e.args) - 1 else None
            if form is not None:
                return self.leading(form)
        return self._near(e, moving[0], level)

    def _near(self, e: Expr, place: int, level: Expr) -> Leading:
        """The first term of Taylor's series that does not vanish."""
        z = Dummy()
        f = e.func(*e.args[:place], z, *e.args[place + 1 :])
        smooth = not isinstance(e, (*SWITCHES, sympy.floor, sympy.ceiling))
        for order in range(3 if smooth and not level.has(_OSCILLATING) else 0):
            value = f.xreplace({z: level})
            if value.has(*NOT_FINITE, sympy.AccumBounds):
                break
            if not is_zero(value, self.work.domain):
                gap = (e.args[place] - level) ** order
                return self.leading(value * gap / sympy.factorial(order))
            if level.is_infinite:
                return self._of_vanishing(e)
            f = derivative(f, z)
        if isinstance(e, sympy.tan | sympy.cot):
            ratio = sympy.sin(e.args[0]) / sympy.cos(e.args[0])
            return self.leading(ratio if isinstance(e, sympy.tan) else 1 / ratio)
        raise NoMethodError(f"cannot find the leading term of {e.func.__name__}")


def _asymptotic_form(e: Expr, u: Expr, level: Expr) -> Expr | None:
    """An elementary expression that `e` behaves as, when its last argument u tends to 0 or ±oo."""
    a = e.args[0]
    if level == 0:
        match e.func:
            case sympy.gamma:
                return 1 / u
            case sympy.lowergamma:
                return u**a / a
            case sympy.expint if a == 1:
                return -log(u)
            case sympy.besseli:
                return (u / 2) ** a / sympy.gamma(a + 1)
            case sympy.betainc_regularized:
                return u**a / (a * sympy.beta(*e.args[:2]))
        return None
    if isinstance(e, Phi):
        return S.One if level > 0 else -exp(-(u**2) / 2) / (sqrt(2 * pi) * u)
    if isinstance(e, sympy.sin | sympy.cos):
        return _OSCILLATING
    if isinstance(e, sympy.floor | sympy.ceiling):
        return u
    line = coefficients(u, _T, most=1)
    match e.func if level > 0 else None:
        case sympy.gamma if line:  # Stirling
            main = line[1] * _T
            return sqrt(2 * pi) * exp((u - S.Half) * (log(line[1]) + log(_T)) - main)
        case sympy.polygamma:
            return log(u) if a == 0 else (-1) ** (a + 1) * sympy.gamma(a) / u**a
        case sympy.harmonic:
            return log(u)
        case sympy.lowergamma:
            return sympy.gamma(a)
        case sympy.uppergamma:
            return u ** (a - 1) * exp(-u)
        case sympy.expint:
            return exp(-u) / u
        case sympy.erfc:
            return exp(-(u**2)) / (sqrt(pi) * u)
        case sympy.besselk:
            return sqrt(pi / 2) * exp(-u) / sqrt(u)
        case sympy.besseli:
            return exp(u) / sqrt(2 * pi * u)
    return None
