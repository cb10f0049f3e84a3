"""Kernels with an exponential or a single power: gamma, Bessel and Planck integrals."""

from __future__ import annotations

import sympy
from sympy import Add, Expr, Mul, S, exp, pi, sqrt

from symprob.algebra.functions import Phi
from symprob.algebra.hypergeometric import hypergeometric, lerch, power_antiderivative
from symprob.algebra.integrals.integrand import Integrand, Linear
from symprob.algebra.polynomials import (
    by_shape,
    coefficients,
    differentiated,
    evaluated,
    multiply,
    nonzero_terms,
)
from symprob.algebra.rational import cancels, expand, factorise
from symprob.algebra.rewriting import real_part
from symprob.algebra.special import gamma_of, upper_gamma
from symprob.algebra.work import Divergent, Work


def power_integral(f: Integrand, work: Work) -> Expr | None:
    """u^(a-1) has the antiderivative u^a/a, or log u."""
    if f.others or f.exponent != 0 or len(f.linear) > 1:
        return None
    root, direction, power = f.linear[0] if f.linear else Linear(S.Zero, 1, S.Zero)
    terms, near, far = f.seen_from(root, direction)
    if terms and f.linear and near == 0:
        work.require_positive(power + 1 + terms[0][0])
    if terms and (near.is_infinite or far.is_infinite):
        work.require_positive(-(power + 1 + terms[-1][0]))
    parts = [(c, power + 1 + j) for j, c in terms]
    value = Add(
        *(c * (power_antiderivative(far, a) - power_antiderivative(near, a)) for c, a in parts)
    )
    return f.found("integral of a power", value, work)


def exponential_integral(f: Integrand, work: Work) -> Expr | None:
    """p(x) e^(bx) has the antiderivative e^(bx) (p/b - p'/b^2 + ...)."""
    if f.others or f.linear or not f.rate:
        return None
    if f.whole_line:
        raise Divergent
    b, p, series = f.rate, f.polynomial, []
    work.insist_nonzero(b)
    while p:
        series.append(p)
        p = differentiated(p)
    ends = []
    for end, side in ((f.lo, -1), (f.hi, 1)):
        if end.is_infinite:
            work.require_positive(-side * b)
        else:
            terms = (evaluated(p, end) / (-b) ** (k + 1) for k, p in enumerate(series))
            ends.append(-side * exp(b * end) * Add(*terms))
    reason = "integral of an exponential" + (", by parts" if len(series) > 1 else "")
    return f.found(reason, Add(*ends), work)


def gamma_integral(f: Integrand, work: Work) -> Expr | None:
    """u^(a-1) e^(-bu) integrates to Gamma(a)/b^a over u > 0, for a > 0 and b > 0."""
    if f.others or len(f.linear) != 1 or not f.rate:
        return None
    root, direction, power = f.linear[0]
    terms, near, far = f.seen_from(root, direction)
    b = -direction * f.rate
    if near == 0:
        work.require_positive(power + 1 + terms[0][0])
    if far.is_infinite and real_part(b) == 0:  # a pure oscillation: the power must see to it
        work.require_positive(-(power + 1 + terms[-1][0]))
    elif far.is_infinite:
        work.require_positive(b)
    value = Add(*(c * _gamma_between(expand(power + 1 + j), b, near, far, work) for j, c in terms))
    complete = near == 0 and far.is_infinite
    reason = "gamma integral" if complete else "incomplete gamma integral"
    return f.found(reason, exp(f.rate * root) * value, work)


def _gamma_between(a: Expr, b: Expr, near: Expr, far: Expr, work: Work) -> Expr:
    if far.is_infinite:
        return (gamma_of(a) if near == 0 else upper_gamma(a, b * near)) / b**a
    if work.domain.is_positive(b):
        if near == 0:
            return sympy.lowergamma(a, b * far) / b**a
        return (upper_gamma(a, b * near) - upper_gamma(a, b * far)) / b**a
    if a.is_Integer and a <= 0:
        if a == 0:
            return sympy.Ei(-b * far) - sympy.Ei(-b * near)
        edge = far**a * exp(-b * far) - near**a * exp(-b * near)
        return (edge + b * _gamma_between(a + 1, b, near, far, work)) / a
    at_near, at_far = (
        power_antiderivative(end, a) * hypergeometric([a], [a + 1], -b * end, work)
        for end in (near, far)
    )
    return at_far - at_near


def stieltjes_integral(f: Integrand, work: Work) -> Expr | None:
    """u^(a-1) (u + d)^c e^(-bu): an incomplete gamma function if c = -1, and K if c = a - 1."""
    if f.others or len(f.linear) != 2 or not f.rate:
        return None
    for (root, direction, power), pole in (f.linear, f.linear[::-1]):
        terms, near, far = f.seen_from(root, direction)
        b, d = -direction * f.rate, direction * (root - pole.root)
        if pole.power == power != -1 and near == 0 and far.is_infinite and len(f.polynomial) == 1:
            work.require_positive(power + 1)
            work.require_positive(b)
            value = gamma_of(power + 1) / sqrt(pi) * (d / b) ** (order := power + S.Half)
            value *= exp(b * d / 2 + f.rate * root) * sympy.besselk(order, b * d / 2)
            return f.found("Bessel integral", f.polynomial[0] * value, work)
        if pole.power == -1 and near == 0 and far.is_infinite:
            work.require_positive(power + 1 + terms[0][0])
            work.require_positive(b)
            parts = [(c, power + 1 + j) for j, c in terms]
            value = Add(
                *(c * gamma_of(a) * d ** (a - 1) * upper_gamma(1 - a, b * d) for c, a in parts)
            )
            return f.found("incomplete gamma integral", exp(f.rate * pole.root) * value, work)
    return None


def frullani_integral(f: Integrand, work: Work) -> Expr | None:
    """A sum of terms c e^(bx)/x whose poles at 0 cancel. Each gives Ei(bx) - log|b| - gamma."""
    if len(f.others) != 1 or f.rate is None or f.lo != 0 or f.linear != [Linear(S.Zero, 1, -S.One)]:
        return None
    ((base, power),) = f.others.items()
    found = [_exponential(c * h, f.x) for h, c in by_shape(base, f.x).items()]
    terms = [(c, b + f.rate) for c, b in filter(None, found)]
    if (
        power != 1
        or len(f.polynomial) > 1
        or len(terms) < len(found)
        or not cancels(Add(*(c for c, _ in terms)))
    ):
        return None
    parts = []
    for c, b in terms:
        if f.hi.is_infinite:
            work.require_positive(-b)
        if (side := work.sign(b)) == 0:
            parts.append(c * sympy.log(f.hi))
        else:
            end = S.Zero if f.hi.is_infinite else sympy.Ei(b * f.hi)
            parts.append(c * (end - sympy.log(side * b) - S.EulerGamma))
    return f.found("Frullani's integral", f.polynomial[0] * Add(*parts), work)


def gamma_race_integral(f: Integrand, work: Work) -> Expr | None:
    """A gamma kernel times an incomplete gamma function is a race of two gamma variables."""
    if len(f.others) != 1 or not f.rate or f.lo != 0 or not f.hi.is_infinite or len(f.linear) != 1:
        return None
    ((base, power),), (root, _, order) = f.others.items(), f.linear[0]
    if power != 1 or root != 0 or not isinstance(base, sympy.lowergamma | sympy.uppergamma):
        return None
    a, b, c = base.args[0], -f.rate, base.args[1] / f.x
    terms = [(w, order + 1 + j) for j, w in nonzero_terms(f.polynomial)]
    if a.has(f.x) or c.has(f.x) or not all(map(work.domain.is_positive, (a, b, c, terms[0][1]))):
        return None
    share = factorise(c / (b + c))
    parts = []
    for weight, s in terms:
        arguments = (a, s, 0, share) if isinstance(base, sympy.lowergamma) else (s, a, 0, 1 - share)
        parts.append(weight * gamma_of(s) / b**s * sympy.betainc_regularized(*arguments))
    return f.found("incomplete beta integral", gamma_of(a) * Add(*parts), work)


def bessel_integral(f: Integrand, work: Work) -> Expr | None:
    """x^(a-1) e^(-bx - c/x) integrates to 2 (c/b)^(a/2) K_a(2 sqrt(bc)) over x > 0."""
    powers = coefficients(expand(f.exponent * f.x), f.x, most=2)
    if f.others or not powers or len(powers) != 3 or powers[0] == 0 or len(f.linear) > 1:
        return None
    root, direction, power = f.linear[0] if f.linear else Linear(S.Zero, 1, S.Zero)
    if root != 0 or direction < 0 or work.sign(f.x) < 0:
        return None
    b, c = factorise(-powers[2]), factorise(-powers[0])
    terms = [(weight, power + 1 + j) for j, weight in nonzero_terms(f.polynomial)]
    complete = f.lo == 0 and f.hi.is_infinite
    if not complete:
        halves = all(a.is_Rational and a.q == 2 and abs(a) < 10 for _, a in terms)
        if not (halves and work.domain.is_positive(b) and work.domain.is_positive(c)):
            return None
        ends = [[_first_passage(a, b, c, end) for end in (f.lo, f.hi)] for _, a in terms]
        value = Add(*(w * (hi - lo) for (w, _), (lo, hi) in zip(terms, ends, strict=True)))
        return f.found("Gaussian integrals in sqrt(bx) ± sqrt(c/x)", value, work)
    work.require_positive(c)
    work.require_positive(-terms[-1][1] if real_part(b) == 0 else b)
    argument = 2 * sqrt(b) * sqrt(c)
    parts = (2 * w * c ** (a / 2) * b ** (-a / 2) * sympy.besselk(a, argument) for w, a in terms)
    return f.found("Bessel integral", Add(*parts), work)


def _first_passage(a: Expr, b: Expr, c: Expr, x: Expr) -> Expr:
    """The integral of u^(a-1) e^(-bu - c/u) from 0 to x, for a half-integer a."""
    if x == 0:
        return S.Zero
    if abs(a) > 1:  # (x^s e)' = (s x^(s-1) - b x^s + c x^(s-2)) e
        s = a - 1 if a > 0 else a + 1
        edge = S.Zero if x.is_infinite else x**s * exp(-b * x - c / x)
        middle = s * _first_passage(s, b, c, x)
        if a > 0:
            return (middle + c * _first_passage(s - 1, b, c, x) - edge) / b
        return (edge - middle + b * _first_passage(s + 1, b, c, x)) / c
    drift, level, weight = sqrt(2 * b * x), sqrt(2 * c / x), exp(2 * sqrt(b * c))
    direct = S.One if x.is_infinite else Phi(drift - level)
    mirrored = S.Zero if x.is_infinite else Phi(-drift - level)
    if a > 0:
        return sqrt(pi / b) * (direct / weight - mirrored * weight)
    return sqrt(pi / c) * (direct / weight + mirrored * weight)


def planck_integral(f: Integrand, work: Work) -> Expr | None:
    """x^(s-1) e^(-ax)/(1 - z e^(-bx))^m, by the binomial series, is a Lerch or zeta function."""
    if len(f.others) != 1 or f.rate is None or len(f.linear) > 1 or not f.hi.is_infinite:
        return None
    ((base, power),) = f.others.items()
    root, _, order = f.linear[0] if f.linear else Linear(f.lo, 1, S.Zero)
    parts = [_exponential(c * h, f.x) for h, c in by_shape(base, f.x).items()]
    if not (power.is_Integer and power < 0) or f.lo != root or root.is_infinite:
        return None
    if len(parts) != 2 or parts[0] is None or parts[1] is None:
        return None
    ordered = work.at_most(parts[1][1], parts[0][1])
    (main, growth), (other, lesser) = (parts[0], parts[1]) if ordered else (parts[1], parts[0])
    m, b, a = -power.p, growth - lesser, -f.rate - power * growth
    z = factorise(-other / main * exp(-b * root))
    terms, _, _ = f.seen_from(root, 1)
    if not work.domain.is_nonnegative(1 - z) or (order != 0 and not work.at_most(-z, S.One)):
        return None
    work.require_positive(a)
    work.require_positive(order + 1 + terms[0][0] - (m if z == 1 else 0))
    counts = [S.One]  # binomial(k + m - 1, k), in powers of k + a/b
    for i in range(1, m):
        counts = multiply(counts, [1 - a / (b * i), S.One / i])
    value = Add(
        *(
            c * count * gamma_of(s) * b**-s * lerch(z, s - i, factorise(a / b))
            for c, s in ((c, order + 1 + j) for j, c in terms)
            for i, count in nonzero_terms(counts)
        )
    )
    return f.found("gamma integrals, term by term", Mul(main**power, exp(-a * root), value), work)


def _exponential(term: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """(c, k), if the term is c e^(kx)."""
    weight, moving = term.as_independent(x, as_Add=False)
    factors = [] if moving == 1 else Mul.make_args(moving)
    if not all(isinstance(factor, exp) for factor in factors):
        return None
    line = coefficients(Add(*(factor.args[0] for factor in factors)), x, most=1)
    return None if line is None else (weight * exp(line[0]), [*line, S.Zero][1])


def bessel_function_integral(f: Integrand, work: Work) -> Expr | None:
    """x^(s-1) K_v(cx) by its Mellin transform; x^(s-1) e^(-bx) I_v(c x^h) by its series."""
    if len(f.others) != 1 or f.rate is None or f.lo != 0 or not f.hi.is_infinite:
        return None
    ((base, power),) = f.others.items()
    if power != 1 or not isinstance(base, sympy.besselk | sympy.besseli | sympy.besselj):
        return None
    if any(line.root != 0 for line in f.linear) or base.args[0].has(f.x):
        return None
    v, b, (c, inner) = base.args[0], -f.rate, base.args[1].as_independent(f.x, as_Add=False)
    order = f.linear[0].power if f.linear else S.Zero
    terms = [(weight, order + 1 + j) for j, weight in nonzero_terms(f.polynomial)]
    if isinstance(base, sympy.besselk):
        if inner != f.x or b != 0:
            return None
        for needed in (c, terms[0][1] - v, terms[0][1] + v):
            work.require_positive(needed)
        halves = ((w * (2 / c) ** s / 4, (s - v) / 2, (s + v) / 2) for w, s in terms)
        value = Add(*(w * gamma_of(p) * gamma_of(q) for w, p, q in halves))
        return f.found("Mellin transform of a Bessel function", value, work)
    if inner not in (f.x, sqrt(f.x)):
        return None
    h, side = (1 if inner == f.x else S.Half), (1 if isinstance(base, sympy.besseli) else -1)
    work.require_positive(terms[0][1] + h * v)
    for needed in (b - c, b + c) if h == 1 else (b,):
        work.require_positive(needed)
    parts = []
    for weight, s in terms:
        a = s + h * v
        upper, z = ([a / 2, (a + 1) / 2], c**2 / b**2) if h == 1 else ([a], c**2 / (4 * b))
        first = weight * (c / 2) ** v * gamma_of(a) / (gamma_of(v + 1) * b**a)
        parts.append(first * hypergeometric(upper, [v + 1], side * z, work))
    return f.found("gamma integrals, term by term", Add(*parts), work)
