"""Rules for polynomials in the denominator or under a power: factors and partial fractions."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Add, Expr, Mul, S, Symbol, exp, log

from symprob.algebra.integrals.beta import completed_square
from symprob.algebra.integrals.integrand import Integrand
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import coefficients, evaluated, partial_fractions
from symprob.algebra.rational import expand, factorise
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.tidy import NOT_FINITE
from symprob.algebra.work import Divergent, Work


def by_factoring(f: Integrand, work: Work) -> Expr | None:
    """Split polynomials that stand under powers into their linear factors."""
    if "factors" in work.tried:
        return None
    x, factors = f.x, {}
    for base, power in f.others.items():
        if base.is_Add and base.is_polynomial(x):
            factors[base] = _with_real_roots(factorise(base), x, work) ** power
    polynomial = factorise(evaluated(f.polynomial, x))
    shared = [line for line in f.linear if factorise(substitute(polynomial, {x: line.root})) == 0]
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


def _is_pole(power: Expr) -> bool:
    return bool(power.is_Integer and power < 0)


def _fractions_of(f: Integrand, work: Work) -> tuple[Expr, list[Expr]] | None:
    """The factor that is not rational, and the partial fractions of the rest."""
    x = f.x
    lines = {x - line.root: line.power for line in f.linear if _is_pole(line.power)}
    curves = {b: p for b, p in f.others.items() if p.is_Integer and p < 0 and b.is_polynomial(x)}
    if not (lines or curves) or not all(completed_square(base, x, work) for base in curves):
        return None
    bases = lines | curves
    bottoms = [(coefficients(base, x) or [], -power.p) for base, power in bases.items()]
    whole, fractions = partial_fractions(f.polynomial, bottoms)
    terms = [evaluated(top, x) * list(bases)[i] ** -power for top, i, power in fractions]
    rest = Mul(
        f.constant * exp(f.exponent),
        *(base**power for base, power in f.others.items() if base not in curves),
        *((d * (x - r)) ** p if not _is_pole(p) else d**p for r, d, p in f.linear),
    )
    return rest, [term for term in (evaluated(whole, x), *terms) if term != 0]


def rational_integral(f: Integrand, work: Work) -> Expr | None:
    """Logarithms may grow in single fractions, so limits are taken of the whole antiderivative."""
    rational = f.exponent == 0 and all(base.is_polynomial(f.x) for base in f.others)
    powers = [*f.others.values(), *(line.power for line in f.linear)]
    if not rational or not all(map(_is_pole, powers)) or not (found := _fractions_of(f, work)):
        return None
    constant, terms = found
    degree = len(f.polynomial) - 1 + Add(*powers, *f.others.values())
    if degree > -2 and (f.lo.is_infinite or f.hi.is_infinite):
        raise Divergent
    total = Add(*(_primitive(term, f.x, work) for term in terms))
    # Far out the logarithms cancel, since their arguments are monic and the integral converges.
    far = total.xreplace({node: S.Zero for node in total.atoms(log) if node.has(f.x)})
    hi, lo = (
        limit(far if e.is_infinite else total, f.x, e, s, work) for e, s in ((f.hi, -1), (f.lo, 1))
    )
    value = hi - lo
    if value.has(*NOT_FINITE):
        raise Divergent
    work.step("partial fractions", f.shown(), constant * value)
    return constant * value


def fraction_by_fraction(f: Integrand, work: Work) -> Expr | None:
    found = None if "fractions" in work.tried else _fractions_of(f, work)
    if found is None or len(found[1]) == 1:
        return None
    rest, terms = found
    inner = replace(work.branch(), tried=(*work.tried, "fractions"))
    inner.step("partial fractions", f.shown(), f.shown(rest * Add(*terms)))
    value = Add(*(f.again(rest * term, inner) for term in terms))
    work.adopt(inner)
    return value


def _primitive(term: Expr, x: Symbol, work: Work) -> Expr:
    if powers := coefficients(term, x):
        return evaluated([S.Zero, *(c / (j + 1) for j, c in enumerate(powers))], x)
    below = next(p for p in Mul.make_args(term) if p.is_Pow and p.has(x) and p.exp.is_negative)
    base, m, top = below.base, -below.exp, [*(coefficients(term / below, x) or ()), S.Zero]
    square = completed_square(base, x, work)
    if square is None:
        return top[0] * (log(work.sign(base) * base) if m == 1 else base ** (1 - m) / (1 - m))
    k, centre, v = square
    z, root = x - centre, Opener(work.domain).power(v, S.Half)
    even, q = sympy.atan(z / root) / root, z**2 + v
    for n in range(1, m.p):
        even = (z / q**n + (2 * n - 1) * even) / (2 * n * v)
    odd = log(q) / 2 if m == 1 else q ** (1 - m) / (2 * (1 - m))
    return ((top[0] + top[1] * centre) * even + top[1] * odd) / k**m
