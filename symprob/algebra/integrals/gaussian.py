"""Kernels with a quadratic exponent, alone or times normal distribution functions."""

from __future__ import annotations

from itertools import combinations

import sympy
from sympy import Add, Expr, Mul, S, exp, gamma, pi, sqrt

from symprob.algebra.functions import Phi, derivative
from symprob.algebra.hypergeometric import hypergeometric
from symprob.algebra.integrals.integrand import Integrand
from symprob.algebra.polynomials import coefficients, evaluated, shifted
from symprob.algebra.rational import cancels, expand, factorise
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.work import Work
from symprob.results.errors import NoMethodError


def gaussian_integral(f: Integrand, work: Work) -> Expr | None:
    """Complete the square, and write p(z) e^(-z^2/2) as (q(z) e^(-z^2/2))' + c e^(-z^2/2)."""
    powers, x = f.exponent_polynomial, f.x
    if powers is None or len(powers) != 3 or f.linear:
        return None
    lines = []
    for base, power in f.others.items():
        line = isinstance(base, Phi) and coefficients(base.args[0], x, most=1)
        if not (line and power.is_Integer and power > 0):
            return None
        lines += [line] * power.p
    if f.lo.is_infinite or f.hi.is_infinite:
        work.require_positive(-powers[2])
    elif powers[2].has(S.ImaginaryUnit) or work.sign(powers[2]) >= 0:
        return None if lines else _growing(f, powers, work)
    variance = factorise(-1 / (2 * powers[2]))
    centre, scale = factorise(powers[1] * variance), Opener(work.domain).power(variance, S.Half)
    p = shifted(f.polynomial, centre, scale)
    q = [S.Zero] * (len(p) + 1)
    for j in range(len(p) - 1, 0, -1):
        q[j - 1] = (j + 1) * q[j + 1] - p[j]
    ends = [end if end.is_infinite else factorise((end - centre) / scale) for end in (f.lo, f.hi)]
    weight = Mul(*(base**power for base, power in f.others.items()))
    value = Add(
        *(
            side * evaluated(q, z) * exp(-(z**2) / 2) * substitute(weight, {x: end})
            for side, end, z in zip((-1, 1), (f.lo, f.hi), ends, strict=True)
            if not z.is_infinite
        )
    )
    if not cancels(c := p[0] - q[1]):
        standard = [(factorise(a + b * centre), factorise(b * scale)) for a, b in lines]
        value += c * sqrt(2 * pi) * _normal_average(standard, *ends)
    if lines and any(q):
        z = (x - centre) / scale
        value -= f.again(evaluated(q, z) * exp(-(z**2) / 2) * derivative(weight, x), work)
    height = exp(factorise(centre**2 / (2 * variance)))
    return f.found("Gaussian integral, completing the square", scale * height * value, work)


def _normal_average(lines: list[tuple[Expr, Expr]], lo: Expr, hi: Expr) -> Expr:
    """The integral of phi(z) times each Phi(a + b z)."""
    count = len(lines)
    if not lines:
        return Phi(-lo) if hi.is_infinite else Phi(hi) - Phi(lo)
    if all(a == 0 for a, _ in lines):
        slopes = [b for _, b in lines]
        if set(slopes) <= {S.One, S.NegativeOne}:  # a polynomial in u = Phi(z)
            u = sympy.Dummy()
            powers = coefficients(Mul(*(u if b == 1 else 1 - u for b in slopes)), u) or []
            primitive = [S.Zero, *(c / (j + 1) for j, c in enumerate(powers))]
            return evaluated(primitive, Phi(hi)) - evaluated(primitive, Phi(lo))
        # What remains is the chance of an orthant. A half-line counts as one more variable.
        loadings = [b / sqrt(1 + b**2) for b in slopes]
        loadings += [S(side) for end, side in ((lo, 1), (hi, -1)) if end == 0]
        if all(end == 0 or end.is_infinite for end in (lo, hi)) and len(loadings) <= 3:
            if count == 1 and len(loadings) == 2:
                return S.One / 4 + loadings[1] * sympy.atan(slopes[0]) / (2 * pi)
            angles = Add(*(sympy.asin(r * s) for r, s in combinations(loadings, 2)))
            return (1 + 2 * angles / pi) / 2 ** len(loadings)
    if count == 1 and lo.is_infinite and hi.is_infinite:
        return Phi(lines[0][0] / sqrt(1 + lines[0][1] ** 2))
    raise NoMethodError("the integral needs the bivariate normal distribution function")


def _growing(f: Integrand, powers: list[Expr], work: Work) -> Expr | None:
    """e^(z^2) has the antiderivative erfi."""
    if powers[2].has(S.ImaginaryUnit) or work.sign(powers[2]) == 0:
        return None
    scale, centre = 1 / sqrt(powers[2]), -powers[1] / (2 * powers[2])
    p = shifted(f.polynomial, centre, scale)
    q = [S.Zero] * (len(p) + 1)
    for j in range(len(p) - 1, 0, -1):
        q[j - 1] = (p[j] - (j + 1) * q[j + 1]) / 2
    lo, hi = (
        evaluated(q, z) * exp(z**2) + (p[0] - q[1]) * sqrt(pi) / 2 * sympy.erfi(z)
        for z in ((f.lo - centre) / scale, (f.hi - centre) / scale)
    )
    height = exp(-powers[2] * centre**2)
    return f.found("completing the square", scale * height * (hi - lo), work)


def cylinder_integral(f: Integrand, work: Work) -> Expr | None:
    """u^(s-1) e^(-a u^2 + b u) over u > 0: the even and odd terms of e^(bu) each give a 1F1."""
    powers = f.exponent_polynomial
    if f.others or powers is None or len(powers) != 3 or len(f.linear) != 1:
        return None
    root, direction, power = f.linear[0]
    terms, near, far = f.seen_from(root, direction)
    if near != 0 or not far.is_infinite:
        return None
    level, b, a = shifted(powers, root, direction)
    a, b = -a, expand(b)
    work.require_positive(a)
    work.require_positive(power + 1 + terms[0][0])
    value = Add(
        *(
            c
            * b**odd
            * gamma(s)
            / (2 * a**s)
            * hypergeometric([s], [odd + S.Half], b**2 / a / 4, work)
            for j, c in terms
            for odd in ((0,) if b == 0 else (0, 1))
            for s in [(power + 1 + j + odd) / 2]
        )
    )
    return f.found("gamma integrals, term by term", exp(level) * value, work)
