"""Tries the summation rules in order, and falls back on a test for divergence."""

from __future__ import annotations

import sympy
from sympy import Add, Dummy, Expr, S, Sum, Symbol, exp, gamma, log

from symprob.algebra.exponentials import CIRCULAR, HYPERBOLIC
from symprob.algebra.functions import derivative
from symprob.algebra.hypergeometric import is_count
from symprob.algebra.identities import is_zero
from symprob.algebra.integrals.reductions import terms_of
from symprob.algebra.last_resort import without_a_kernel
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import coefficients, nonzero_terms, shifted
from symprob.algebra.rational import expand, factorise
from symprob.algebra.relations import between
from symprob.algebra.rewriting import Opener, real_and_imaginary, replace_functions, substitute
from symprob.algebra.special import AS_GAMMA, lambert
from symprob.algebra.sums.series import power_sum, require_convergence, series_sum
from symprob.algebra.sums.summand import Summand
from symprob.algebra.switches import without_vanishing_factors
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Divergent, Work, inert
from symprob.results.errors import NoMethodError

Found = tuple[str, Expr] | None  # the name of the series, and its sum
_PLAINER = AS_GAMMA | HYPERBOLIC | {f: CIRCULAR[f] for f in (sympy.sin, sympy.cos)}


def definite_sum(f: Expr, k: Symbol, lo: Expr, hi: Expr, work: Work) -> Expr:
    """The sum of a switch-free f over lo <= k <= hi, which `work`'s domain must state.

    It is ±oo or nan where f is not summable. May raise Split, about k too, or NoMethodError.
    """
    f = without_vanishing_factors(f, k, work)
    if lo == hi or f == 0 or f.has(*NOT_FINITE):
        return substitute(f, {k: lo}) if lo == hi else simplified(f, work.domain)
    for power in f.atoms(sympy.Pow):
        if power.exp.is_negative and power.has(k) and work.domain.is_integer(power.base):
            work.sign(power.base)  # a pole must be a range of its own
    if lo.is_infinite and hi.is_infinite:
        work.at_most(S.Zero, k)
    attempt = work.branch()
    try:
        opened = replace_functions(Opener(work.domain, factor_sums=False)(f), _PLAINER)
        start, step = (hi, -1) if lo.is_infinite else (lo, 1)
        last = S.Infinity if lo.is_infinite or hi.is_infinite else expand(hi - lo)
        j = work.variable("j i", f, k, start, last)
        attempt = work.branch(*between(0, j, last, closed=True), integers=(j,))
        name, value = _by_rules(substitute(opened, {k: start + step * j}), j, last, attempt)
    except (Divergent, NoMethodError):
        return without_a_kernel(inert(Sum, f, (k, lo, hi)), work)
    if value.has(S.ImaginaryUnit) and not f.has(S.ImaginaryUnit):
        real = real_and_imaginary(value)[0]
        value = value if real.has(sympy.re, sympy.im) else real
    work.adopt(attempt)
    work.step(name, inert(Sum, f, (k, lo, hi)), value)
    return value


def _by_rules(f: Expr, j: Symbol, last: Expr, work: Work) -> tuple[str, Expr]:
    f = Opener(work.domain, factor_sums=False)(f)
    summand = Summand(f, j)
    for rule in (_hypergeometric, _dirichlet, _abel, _telescoping, _logarithms, _term_by_term):
        found = rule(f, summand, last, work)
        if found is not None and not found[1].has(*NOT_FINITE):
            return found
    raise NoMethodError("no series matches the summand")


def _hypergeometric(f: Expr, summand: Summand, last: Expr, work: Work) -> Found:
    if summand.others or summand.powers:
        return None
    series = summand.series()
    return series.name(), summand.constant * series_sum(series, last, work)


def _dirichlet(f: Expr, summand: Summand, last: Expr, work: Work) -> Found:
    """z^j/(j + c)^s, times any whole powers of j + c."""
    if summand.others or len(summand.powers) != 1:
        return None
    ((c, power),) = summand.powers.items()
    poles = len(summand.upper)
    if power.has(summand.j) or (summand.upper, summand.lower) != ([c] * poles, [c + 1] * poles):
        return None
    if not work.domain.is_positive(c):
        return None
    terms = [(w, poles - power - i) for i, w in nonzero_terms(shifted(summand.polynomial, -c))]
    if last.is_infinite:
        require_convergence(summand.ratio, terms[-1][1] - 1, work)
    value = Add(*(w * power_sum(summand.ratio, expand(s), c, last, work) for w, s in terms))
    return "zeta series", summand.constant * c**poles * value


def _abel(f: Expr, summand: Summand, last: Expr, work: Work) -> Found:
    """By Lagrange's inversion, (i + c)^(i-1) z^i/i! sums to e^(cT)/c, where z = T e^-T."""
    series = summand.series()
    if summand.others or len(summand.powers) != 1 or not last.is_infinite:
        return None
    ((offset, power),) = summand.powers.items()
    lower = [b for b in series.lower if is_count(b - 1)]
    poles = len(series.upper)
    if not lower or series.upper != [offset] * poles or len(series.lower) != poles + 1:
        return None
    if series.lower.count(offset + 1) < poles:
        return None
    first = next(b for b in lower if series.lower.count(b) > poles * (b == offset + 1)).p - 1
    c, extra = expand(offset - first), expand(power - summand.j - first + 1 - poles)
    if not is_count(extra):
        return None
    z, t, tree = series.z, Dummy(), _tree_function(series.z, work)
    level, parts = (t if c == 0 else exp(c * t) / c), []
    weights = [S.Zero] * extra.p + shifted(series.polynomial, -offset)
    for n, weight in enumerate(weights):  # each further factor i + c is c + z d/dz
        skipped = ((i + c) ** (i - 1 + n) * z**i / gamma(i + 1) for i in range(c == 0, first))
        parts.append(weight * (level.xreplace({t: tree}) - Add(*skipped)))
        level = c * level + t / (1 - t) * derivative(level, t)
    scale = summand.constant * offset**poles * gamma(first + 1) / z**first
    return "Lagrange's inversion of the tree function", scale * Add(*parts)


def _tree_function(z: Expr, work: Work) -> Expr:
    """T = -W(-z). The series converges for T < 1."""
    for t in (-call.args[0] for call in z.atoms(exp)):
        if is_zero(z - t * exp(-t), work.domain) and work.domain.is_positive(t):
            if work.at_most(t, S.One):
                work.require_positive(1 - t)
            return -lambert(-z, 0, work.domain)
    require_convergence(z * S.Exp1, -S.One, work)
    return -sympy.LambertW(-z)


def _telescoping(f: Expr, summand: Summand, last: Expr, work: Work) -> Found:
    j, terms = summand.j, terms_of(f, summand.j)
    for first, second in (terms, terms[::-1]) if len(terms) == 2 else ():
        if is_zero(substitute(first, {j: j + 1}) + second, work.domain):
            if last.is_infinite and (
                f.has(S.ImaginaryUnit)
                or not all(
                    work.domain.is_nonnegative(p.base) for p in f.atoms(sympy.Pow) if p.exp.has(j)
                )
            ):
                return None  # it may converge only by cancellation
            end = limit(first, j, last + 1, -1, work)
            return "telescoping sum", substitute(first, {j: S.Zero}) - end
    return None


def _logarithms(f: Expr, summand: Summand, last: Expr, work: Work) -> Found:
    """A finite sum of log(j + c) is the logarithm of a ratio of gamma functions."""
    weight, shape = f.as_independent(summand.j, as_Add=False)
    line = isinstance(shape, log) and coefficients(shape.args[0], summand.j, most=1)
    if last.is_infinite or not line or not work.domain.is_positive(line[1]):
        return None
    c = line[0] / line[1]
    value = (last + 1) * log(line[1]) + log(gamma(c + last + 1)) - log(gamma(c))
    return "a product of consecutive factors", weight * value


def _term_by_term(f: Expr, summand: Summand, last: Expr, work: Work) -> Found:
    terms = terms_of(f, summand.j)
    if len(terms) == 1:
        return None
    attempt = work.branch()
    try:
        found = [_by_rules(term, summand.j, last, attempt) for term in terms]
    except Divergent:  # 1/j - 1/(j + 1) converges only as a whole
        together = factorise(f)
        if len(terms_of(together, summand.j)) > 1:
            raise
        return _by_rules(together, summand.j, last, work)
    work.adopt(attempt)
    return ", ".join(dict.fromkeys(name for name, _ in found)), Add(*(value for _, value in found))
