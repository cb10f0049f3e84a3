"""Tries the integration rules in order, and falls back on a test for divergence."""

from __future__ import annotations

from itertools import count

import sympy
from sympy import Add, Expr, Integral, S, Symbol, log

from symprob.algebra.charts import partition
from symprob.algebra.exponentials import HYPERBOLIC
from symprob.algebra.functions import Phi
from symprob.algebra.integrals import beta, fractions, gamma, gaussian, reductions, substitutions
from symprob.algebra.integrals.integrand import Integrand
from symprob.algebra.last_resort import without_a_kernel
from symprob.algebra.rewriting import Opener, replace_functions
from symprob.algebra.special import AS_GAMMA
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Divergent, Work, inert
from symprob.results.errors import NoMethodError

# A rule returns None for "not my shape". It never returns an infinite value.
RULES = (
    gamma.power_integral,
    gamma.exponential_integral,
    gamma.gamma_integral,
    beta.beta_integral,
    gaussian.gaussian_integral,
    beta.student_integral,
    fractions.rational_integral,
    gamma.bessel_integral,
    beta.poisson_integral,
    gamma.stieltjes_integral,
    gamma.frullani_integral,
    gamma.gamma_race_integral,
    gamma.bessel_function_integral,
    reductions.von_mises_integral,
    substitutions.logarithmic_substitution,
    substitutions.exponential_substitution,
    gamma.planck_integral,
    reductions.differentiating_an_exponent,
    reductions.term_by_term,
    reductions.by_complex_exponentials,
    substitutions.shift,
    substitutions.hyperbolic_substitution,
    substitutions.power_substitution,
    fractions.by_factoring,
    fractions.fraction_by_fraction,
    beta.euler_integral,
    gaussian.cylinder_integral,
    substitutions.mirror,
    substitutions.inverse_substitution,
    substitutions.by_a_logarithm,
    reductions.by_parts,
    reductions.sum_by_parts,
    substitutions.circular_substitution,
)
_DEEPEST = 10
_MOST_ATTEMPTS = 150
_PLAINER = HYPERBOLIC | AS_GAMMA
_PLAINER |= {
    sympy.erf: lambda z: 2 * Phi(sympy.sqrt(2) * z) - 1,
    sympy.erfc: lambda z: 2 * Phi(-sympy.sqrt(2) * z),
    sympy.sec: lambda u: 1 / sympy.cos(u),
    sympy.csc: lambda u: 1 / sympy.sin(u),
}


def definite_integral(f: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Expr:
    """The integral of a switch-free f over lo < x < hi, which `work`'s domain must state.

    It is ±oo or nan where f is not integrable. May raise Split, about x too, or NoMethodError.
    """
    f = simplified(f, work.domain) if f.has(*NOT_FINITE) else f
    if f == 0 or (f.has(*NOT_FINITE) and not f.has(x)):
        return f
    if f.has(S.NaN, S.ComplexInfinity):
        return S.NaN
    if f.has(*NOT_FINITE):
        weight, shape = f.as_independent(x, as_Add=False)
        if shape.has(*NOT_FINITE):
            raise NoMethodError("the integrand is infinite")
        return weight * work.sign(shape)
    f, work.attempts = replace_functions(f, _PLAINER), count()
    try:
        return _by_rules(f, x, lo, hi, work)
    except (Divergent, NoMethodError):
        return without_a_kernel(inert(Integral, f, (x, lo, hi)), work)


def _integrate(f: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Expr:
    values = []
    for _, _, value, branch in partition(
        lambda w, a, b: _by_rules(without_switches(f, w), x, a, b, w), x, lo, hi, work
    ):
        work.adopt(branch)
        values.append(value)
    return Add(*values)


def _by_rules(f: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Expr:
    if f.has(log) or any(p.base.is_Mul and p.base.has(x) for p in f.atoms(sympy.Pow)):
        f = Opener(work.domain, factor_sums=False)(f)
    if f == 0:
        return f
    integrand = Integrand(f, x, lo, hi, work, _integrate)
    if not any(integrand.polynomial) or integrand.constant == 0:
        return S.Zero
    for rule in RULES if work.depth < _DEEPEST and next(work.attempts) < _MOST_ATTEMPTS else ():
        attempt = work.branch()
        attempt.depth += 1
        try:
            value = rule(integrand, attempt)
        except NoMethodError:
            continue
        except Divergent:  # single terms may diverge where their sum does not
            if work.effort == 0:
                raise
            continue
        if value is not None and not value.has(*NOT_FINITE):
            work.adopt(attempt)
            return value
    raise NoMethodError("no kernel matches the integrand")
