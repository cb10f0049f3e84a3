"""Proving that an expression is zero, by normal forms that grow more thorough."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Basic, Expr, S, gamma, pi, sqrt

from symprob.algebra.domain import Domain
from symprob.algebra.exponentials import CIRCULAR, HYPERBOLIC, INVERSE_HYPERBOLIC
from symprob.algebra.functions import Phi, PhiInverse
from symprob.algebra.rational import RationalForm
from symprob.algebra.rewriting import bottom_up, replace_functions
from symprob.algebra.special import (
    Normaliser,
    beta_of,
    with_digammas_evaluated,
    with_gammas_related,
    with_shifts_removed,
)
from symprob.algebra.tidy import NOT_FINITE

_PASSES = 2


_ELEMENTARY: dict[type, Callable[..., Expr]] = {
    **HYPERBOLIC,
    **CIRCULAR,
    **INVERSE_HYPERBOLIC,
    sympy.acos: lambda u: pi / 2 - sympy.asin(u),
    sympy.erfinv: lambda u: PhiInverse((1 + u) / 2) / sqrt(2),
    sympy.expint: lambda n, z: z ** (n - 1) * _upper_gamma(1 - n, z),
    sympy.lowergamma: lambda a, z: gamma(a) - sympy.uppergamma(a, z),
}


def _upper_gamma(a: Expr, z: Expr) -> Expr:
    return sympy.uppergamma(a, z, evaluate=False)


def is_zero(e: Expr, domain: Domain, thorough: bool = True) -> bool:
    """True only if `e` is 0 wherever it is defined on the domain. It does not split into cases."""
    if e.is_Atom or e.has(*NOT_FINITE):
        return e == 0
    normalise = Normaliser(domain)
    stages: list[Callable[[Expr], Expr]] = [
        lambda u: u,
        lambda u: with_gammas_related(
            with_gammas_related(with_digammas_evaluated(u), domain), domain
        ),
        lambda u: bottom_up(replace_functions(u, _ELEMENTARY), lambda n: _reflected(n, domain)),
    ]
    try:
        for stage in stages if thorough else stages[:1]:
            for attempt in range(_PASSES):
                staged = stage(e)
                if staged == e and stage is not stages[0] and attempt == 0:
                    break
                opened = with_shifts_removed(normalise(staged), domain)
                if opened.has(*NOT_FINITE):
                    return False
                form = RationalForm(opened)
                if form.is_zero():
                    return True
                e = form.numerator_expression()
    except ZeroDivisionError:
        return False
    return False


def _reflected(e: Basic, domain: Domain) -> Basic:
    """Choose one of each pair of values that a symmetry relates."""
    if isinstance(e, Phi) and e.args[0].could_extract_minus_sign():
        return 1 - Phi(-e.args[0])
    if isinstance(e, PhiInverse) and (e.args[0] - S.Half).could_extract_minus_sign():
        return -PhiInverse(1 - e.args[0])
    if isinstance(e, sympy.betainc_regularized) and e.args[2] == 0:
        a, b, _, x = e.args
        if a == b and x == S.Half:
            return x
        if (x - S.Half).could_extract_minus_sign():
            return 1 - _reflected(e.func(b, a, 0, sympy.factor(1 - x)), domain)
        (_, base_a), (_, base_b) = a.as_coeff_Add(), b.as_coeff_Add()
        edge = x**a * (1 - x) ** b / beta_of(a, b)
        if (a - base_a).is_Integer and a != base_a and base_a != 0 and abs(a - base_a) < 5:
            if a - base_a < 0:
                return _reflected(e.func(a + 1, b, 0, x), domain) + edge / a
            lower = x ** (a - 1) * (1 - x) ** b / (beta_of(a - 1, b) * (a - 1))
            return _reflected(e.func(a - 1, b, 0, x), domain) - lower
        if (b - base_b).is_Integer and b != base_b and base_b != 0 and abs(b - base_b) < 5:
            if b - base_b < 0:
                return _reflected(e.func(a, b + 1, 0, x), domain) - edge / b
            lower = x**a * (1 - x) ** (b - 1) / (beta_of(a, b - 1) * (b - 1))
            return _reflected(e.func(a, b - 1, 0, x), domain) + lower
    if isinstance(e, sympy.asin) and domain.is_positive(1 - e.args[0] ** 2):
        return sympy.atan(e.args[0] / sqrt(1 - e.args[0] ** 2))
    return e
