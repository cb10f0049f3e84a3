"""Rules that turn one integral into simpler ones over the same interval."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import sympy
from sympy import Add, Dummy, Expr, I, Mul, S, Symbol, exp, log, pi, sqrt

from symprob.algebra.functions import Phi, derivative
from symprob.algebra.identities import CIRCULAR, replace_functions
from symprob.algebra.integrals.beta import completed_square
from symprob.algebra.integrals.integrand import Integrand
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import coefficients, evaluated
from symprob.algebra.rational import expand, factorise
from symprob.algebra.rewriting import CALCULUS, Opener, real_and_imaginary, substitute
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
    family = f.again(f.without(*holders) * Mul(*(node.args[0] ** s for node, s in names.items())), inner)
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
    special = [b for b, p in f.others.items() if isinstance(b, _BY_PARTS) and p.is_Integer and p > 0]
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
            v = side * f.integrate(substitute(rest, {x: y}), y, *(anchor, x)[::side], inner)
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


def by_factoring(f: Integrand, work: Work) -> Expr | None:
    """Split polynomials that stand under powers into their linear factors."""
    if "factors" in work.tried:
        return None
    x, factors = f.x, {}
    for base, power in f.others.items():
        if base.is_Add and base.is_polynomial(x):
            factors[base] = _with_real_roots(factorise(base), x, work) ** power
    polynomial = factorise(evaluated(f.polynomial, x))
    shared = [
        line for line in f.linear if factorise(substitute(polynomial, {x: line.root})) == 0
    ]
    if not shared and all(new == base ** f.others[base] for base, new in factors.items()):
        return None
    rest = f.without(*factors)
    if shared:
        rest = factorise(rest)
    inner = replace(work.branch(), tried=(*work.tried, "factors"))
    value = f.again(Mul(rest, *factors.values()), inner)
    work.adopt(inner)
    return value


def _with_real_roots(product: Expr, x: Symbol, work: Work) -> Expr:
    factors = []
    for factor in Mul.make_args(product):
        base, count = factor.as_base_exp()
        powers = coefficients(base, x, most=2)
        if powers and len(powers) == 3:
            c, b, a = powers
            if work.domain.is_positive(discriminant := factorise(b**2 - 4 * a * c)):
                spread = Opener(work.domain).power(discriminant, S.Half)
                roots = (expand((-b + side * spread) / (2 * a)) for side in (1, -1))
                factor = Mul(a, *(x - root for root in roots)) ** count
        factors.append(factor)
    return Mul(*factors)


def partial_fractions(f: Integrand, work: Work) -> Expr | None:
    x = f.x
    lines = [line for line in f.linear if line.power.is_Integer]
    curves = {b: p for b, p in f.others.items() if p.is_Integer and p < 0 and b.is_polynomial(x)}
    if "fractions" in work.tried or not (lines or curves):
        return None
    names = {line.root: line.root if line.root.is_Rational else Dummy() for line in lines}
    fraction = evaluated(f.polynomial, x) * Mul(*(base**power for base, power in curves.items()))
    fraction *= Mul(*((x - names[line.root]) ** line.power for line in lines))
    try:
        terms = Add.make_args(sympy.apart(fraction, x))
    except (sympy.PolynomialError, NotImplementedError):
        return None
    terms = [term.xreplace({name: root for root, name in names.items()}) for term in terms]
    rest = Mul(
        f.constant * exp(f.exponent),
        *(base**power for base, power in f.others.items() if base not in curves),
        *((d * (x - r)) ** p if not p.is_Integer else d**p for r, d, p in f.linear),
    )
    if not rest.has(x):
        return _rational_integral(f, rest, terms, work)
    if len(terms) == 1:
        return None
    inner = replace(work.branch(), tried=(*work.tried, "fractions"))
    inner.step("partial fractions", f.shown(), f.shown(rest * Add(*terms)))
    value = Add(*(f.again(rest * term, inner) for term in terms))
    work.adopt(inner)
    return value


def _rational_integral(f: Integrand, constant: Expr, terms: list[Expr], work: Work) -> Expr | None:
    """Logarithms may grow in single terms, so the limits are taken of the whole antiderivative."""
    primitives = [_primitive(term, f.x, work) for term in terms]
    if any(primitive is None for primitive in primitives):
        return None
    total = Add(*primitives)
    value = limit(total, f.x, f.hi, -1, work) - limit(total, f.x, f.lo, 1, work)
    decays = limit(f.x * Add(*terms), f.x, S.Infinity, -1, work) == 0
    if value.has(*NOT_FINITE) or not (decays or not (f.lo.is_infinite or f.hi.is_infinite)):
        raise Divergent
    work.step("partial fractions", f.shown(), constant * value)
    return constant * value


def _primitive(term: Expr, x: Symbol, work: Work) -> Expr | None:
    if powers := coefficients(term, x):
        return evaluated([S.Zero, *(c / (j + 1) for j, c in enumerate(powers))], x)
    below = next(p for p in Mul.make_args(term) if p.is_Pow and p.has(x) and p.exp.is_negative)
    base, m, top = below.base, -below.exp, coefficients(term / below, x, most=1)
    if top is None:
        return None
    if line := coefficients(base, x, most=1):
        if m == 1:
            return top[0] / line[1] * log(work.sign(base) * base)
        return top[0] * base ** (1 - m) / (line[1] * (1 - m))
    square = completed_square(base, x, work)
    if square is None:
        return None
    (k, centre, v), slope = square, [*top, S.Zero][1]
    z, root = x - centre, Opener(work.domain).power(v, S.Half)
    even, q = sympy.atan(z / root) / root, z**2 + v
    for n in range(1, m.p):
        even = (z / q**n + (2 * n - 1) * even) / (2 * n * v)
    odd = log(q) / 2 if m == 1 else q ** (1 - m) / (2 * (1 - m))
    return ((top[0] + slope * centre) * even + slope * odd) / k**m


def by_complex_exponentials(f: Integrand, work: Work) -> Expr | None:
    """Sines and cosines are sums of exponentials, whose imaginary parts cancel in the end."""
    waves = [b for b, p in f.others.items() if isinstance(b, sympy.sin | sympy.cos) and p.is_Integer]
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
    if not work.domain.is_integer(n) or not (turns.is_Integer or ((2 * turns).is_Integer and n == 0)):
        return None
    if not turns.is_Integer and not expand(angle[1] * (f.lo + start) / pi).is_Integer:
        return None
    if len(f.polynomial) > 1 and not (centred and turns.is_Integer):
        return None
    value = length * exp(-I * n * angle[1] * start) * sympy.besseli(n, outer[1])
    return f.found("Bessel's integral", evaluated(f.polynomial, middle) * value, work)
