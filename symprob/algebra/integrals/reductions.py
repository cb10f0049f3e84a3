"""Rules that turn one integral into simpler ones over the same interval."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import sympy
from sympy import Add, Dummy, Expr, I, Mul, S, Symbol, exp, log, pi

from symprob.algebra.exponentials import CIRCULAR
from symprob.algebra.functions import Phi, derivative
from symprob.algebra.hypergeometric import power_antiderivative
from symprob.algebra.integrals.integrand import Integrand
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import coefficients, evaluated
from symprob.algebra.rational import expand
from symprob.algebra.rewriting import CALCULUS, real_and_imaginary, replace_functions, substitute
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Divergent, Work
from symprob.results.errors import NoMethodError

# Functions whose derivatives are simpler than they are.
_BY_PARTS = (
    log,
    Phi,
    sympy.atan,
    sympy.asin,
    sympy.acos,
    sympy.asinh,
    sympy.atanh,
    sympy.lowergamma,
    sympy.uppergamma,
    sympy.expint,
    sympy.Ei,
    sympy.betainc_regularized,
)
_MOST_TERMS = 300


def terms_of(product: Expr, x: Symbol) -> list[Expr]:
    """Multiply out, keeping together the terms that differ only by a polynomial in x."""
    groups: dict[Expr, list[Expr]] = defaultdict(list)
    for term in Add.make_args(_multiplied_out(product, x)):
        factors = Mul.make_args(term)
        plain = [factor for factor in factors if coefficients(factor, x) is not None]
        groups[Mul(*(factor for factor in factors if factor not in plain))].append(Mul(*plain))
    return [shape * Add(*weights) for shape, weights in groups.items()]


def _multiplied_out(e: Expr, x: Symbol) -> Expr:
    if coefficients(e, x) is not None:
        return e
    if e.is_Add:
        return Add(*(_multiplied_out(term, x) for term in e.args))
    if e.is_Pow and e.exp.is_Integer and e.exp > 0 and e.base.is_Add:
        factors = [e.base] * min(e.exp.p, _MOST_TERMS + 1)
    elif e.is_Mul:
        factors = list(e.args)
    else:
        return e
    total = [S.One]
    for factor in factors:
        opened = _multiplied_out(factor, x)
        terms = [opened] if coefficients(opened, x) is not None else Add.make_args(opened)
        total = list(Add.make_args(Add(*(Mul(a, b) for a in total for b in terms))))
        if len(total) > _MOST_TERMS:
            raise NoMethodError(f"the integrand has more than {_MOST_TERMS} terms")
    return Add(*total)


def term_by_term(f: Integrand, work: Work) -> Expr | None:
    sums = {b: p for b, p in f.others.items() if b.is_Add and p.is_Integer and p > 0}
    if not sums:
        return None
    rest = f.without(*sums)
    terms = terms_of(Mul(*(base**power for base, power in sums.items())), f.x)
    return Add(*(f.again(rest * term, work) for term in terms))


def differentiating_an_exponent(f: Integrand, work: Work) -> Expr | None:
    """log(h)^m is the m-th derivative of h^s at s = 0: integrate first, then differentiate."""
    logs = {node for base in f.others for node in base.atoms(log) if node.has(f.x)}
    if not logs or f.exponent.has(*logs):
        return None
    names = {node: Dummy("s") for node in sorted(logs, key=sympy.default_sort_key)}
    holders = [base for base in f.others if base.has(*logs)]
    factor = Mul(*(base ** f.others[base] for base in holders)).xreplace(names)
    used = [s for s in names.values() if factor.has(s)]
    if factor.has(f.x) or (factor.is_Add and len(used) > 1) or not factor.is_polynomial(*used):
        return None
    names = {node: s for node, s in names.items() if s in used}
    inner = replace(work.branch(), infinitesimals=work.infinitesimals | set(used))
    family = f.again(
        f.without(*holders) * Mul(*(node.args[0] ** s for node, s in names.items())), inner
    )
    value = _operated(factor, used, family)
    if value.has(*NOT_FINITE, *CALCULUS, sympy.meijerg):
        return None
    work.adopt(inner)
    work.step("differentiate in the exponent s, at s = 0", f.shown(), value)
    return value


def _operated(operator: Expr, variables: list[Symbol], family: Expr) -> Expr:
    """Apply a polynomial in d/ds for each variable s, and set them all to 0."""
    if not variables:
        return operator * family
    s, parts = variables[0], []
    for order, weight in enumerate(coefficients(operator, s) or ()):
        family = derivative(family, s) if order else family
        if weight != 0:
            parts.append(_operated(weight, variables[1:], substitute(family, {s: S.Zero})))
    return Add(*parts)


def by_parts(f: Integrand, work: Work) -> Expr | None:
    special = [
        b for b, p in f.others.items() if isinstance(b, _BY_PARTS) and p.is_Integer and p > 0
    ]
    if not special or work.tried.count("parts") > 3:
        return None
    x, u = f.x, special[0] ** f.others[special[0]]
    rest, y = f.without(special[0]), work.variable("y z w", f.f, x, f.lo, f.hi)
    # Take the antiderivative that vanishes at an end where u does not.
    from_top = limit(u, x, f.lo, 1, work) == 0
    anchors = [(f.hi, -1), (f.lo, 1)][:: 1 if from_top else -1]
    for anchor, side in anchors:
        inner = replace(work.branch(), tried=(*work.tried, "parts"))
        try:
            lo, hi = (anchor, x) if side > 0 else (x, anchor)
            v = side * f.integrate(substitute(rest, {x: y}), y, lo, hi, inner)
            v, inner.steps = simplified(v, inner.domain), []
            remaining = -v * derivative(u, x)
            inner.step("integrate by parts, which leaves", None, f.shown(remaining))
            value = f.again(remaining, inner)
            value += limit(u * v, x, f.hi, -1, inner) - limit(u * v, x, f.lo, 1, inner)
        except (Divergent, NoMethodError):
            continue
        if not value.has(*NOT_FINITE):
            work.adopt(inner)
            work.step("add the boundary terms", f.shown(), value)
            return value
    return None


def sum_by_parts(f: Integrand, work: Work) -> Expr | None:
    """For a power times a sum whose terms diverge singly, as in (e^-ax - e^-bx)/x."""
    if len(f.others) != 1 or len(f.linear) != 1 or "parts" in work.tried:
        return None
    ((base, count),), (root, direction, power) = f.others.items(), f.linear[0]
    if not (base.is_Add and count.is_Integer and count > 0):
        return None
    x, v = f.x, direction * power_antiderivative(direction * (f.x - root), power + 1)
    u = f.without() / (direction * (x - root)) ** power
    inner = replace(work.branch(), tried=(*work.tried, "parts"))
    value = -f.again(v * derivative(u, x), inner)
    value += limit(u * v, x, f.hi, -1, inner) - limit(u * v, x, f.lo, 1, inner)
    work.adopt(inner)
    work.step("integrate by parts", f.shown(), value)
    return value


def by_complex_exponentials(f: Integrand, work: Work) -> Expr | None:
    """Sines and cosines are sums of exponentials, whose imaginary parts cancel in the end."""
    waves = [
        b for b, p in f.others.items() if isinstance(b, sympy.sin | sympy.cos) and p.is_Integer
    ]
    waves = [b for b in waves if f.others[b] > 0 and coefficients(b.args[0], f.x, most=1)]
    if not waves:
        return None
    product = replace_functions(Mul(*(b ** f.others[b] for b in waves)), CIRCULAR)
    rest = f.without(*waves)
    value = Add(*(f.again(rest * term, work) for term in terms_of(product, f.x)))
    real = real_and_imaginary(value)[0]
    return value if f.f.has(I) or real.has(sympy.re, sympy.im) else real


def von_mises_integral(f: Integrand, work: Work) -> Expr | None:
    """e^(k cos t + i n t) integrates to 2 pi I_n(k) over a whole turn."""
    waves = [w for w in f.exponent.atoms(sympy.cos, sympy.sin) if w.has(f.x)]
    if f.others or f.linear or len(waves) != 1 or len(f.polynomial) > 2:
        return None
    y = Dummy()
    outer = coefficients(f.exponent.xreplace({waves[0]: y}), y, most=1)
    angle = coefficients(waves[0].args[0], f.x, most=1)
    spin = outer and coefficients(outer[0], f.x, most=1)
    if not (outer and angle and spin) or outer[1].has(f.x):
        return None
    start = (angle[0] - (pi / 2 if isinstance(waves[0], sympy.sin) else 0)) / angle[1]
    n, length = [*spin, S.Zero][1] / (I * angle[1]), f.hi - f.lo
    turns, middle = expand(angle[1] * length / (2 * pi)), expand((f.lo + f.hi) / 2)
    centred = expand(angle[1] * (middle + start) / pi).is_Integer and n == 0
    if not work.domain.is_integer(n) or not (
        turns.is_Integer or ((2 * turns).is_Integer and n == 0)
    ):
        return None
    if not turns.is_Integer and not expand(angle[1] * (f.lo + start) / pi).is_Integer:
        return None
    if len(f.polynomial) > 1 and not (centred and turns.is_Integer):
        return None
    value = length * exp(-I * n * angle[1] * start) * sympy.besseli(n, outer[1])
    return f.found("Bessel's integral", evaluated(f.polynomial, middle) * value, work)
