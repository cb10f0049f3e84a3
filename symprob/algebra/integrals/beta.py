"""Kernels that are products of powers: beta, Euler and Student integrals."""

from __future__ import annotations

import sympy
from sympy import Abs, Add, Expr, I, S, exp, gamma, log, pi, sqrt

from symprob.algebra.hypergeometric import hypergeometric, incomplete_beta, power_antiderivative
from symprob.algebra.integrals.integrand import Integrand, Linear
from symprob.algebra.polynomials import coefficients, nonzero_terms, shifted
from symprob.algebra.rational import expand, factorise
from symprob.algebra.rewriting import real_and_imaginary
from symprob.algebra.special import beta_of
from symprob.algebra.work import Divergent, Work


def beta_integral(f: Integrand, work: Work) -> Expr | None:
    """Two powers of linear factors become w^(a-1) (1-w)^(b-1), on (0, 1) or a part of it."""
    if f.others or f.exponent != 0 or len(f.linear) != 2:
        return None
    first, second = f.linear
    between_roots = first.direction != second.direction
    gap = first.direction * (second.root - first.root)
    if first.direction < 0 if between_roots else not work.at_most(gap, S.Zero):
        first, second = second, first
    terms, near, far = f.seen_from(first.root, first.direction)
    gap = expand(first.direction * (second.root - first.root) * (1 if between_roots else -1))
    if between_roots:  # w = u/gap
        ends = [factorise(u / gap) for u in (near, far)]
    else:  # w = u/(u + gap)
        ends = [S.One if u.is_infinite else factorise(u / (u + gap)) for u in (near, far)]
    complete = ends == [0, 1]
    if not complete and all(line.power.is_Integer and line.power < 0 for line in f.linear):
        return None  # partial fractions give it in simpler terms
    reaches_root = between_roots and ends[1] == 1 and len(terms) > 1
    if reaches_root and f.seen_from(second.root, second.direction)[0][0][0]:
        return None  # the polynomial vanishes at the far end too, and must be factored
    parts = []
    for j, c in terms:
        a = expand(first.power + 1 + j)
        b = expand(second.power + 1 if between_roots else -second.power - a)
        parts.append((c * gap ** (a + second.power), a, b))
    if ends[0] == 0:
        work.require_positive(parts[0][1])
    if ends[1] == 1:
        work.require_positive(parts[-1][2])
    value = Add(*(c * _beta_between(a, b, ends[0], ends[1], work) for c, a, b in parts))
    return f.found("beta integral" if complete else "incomplete beta integral", value, work)


def _beta_between(a: Expr, b: Expr, lo: Expr, hi: Expr, work: Work) -> Expr:
    if hi == 1 and lo == 0:
        return beta_of(a, b)
    if hi == 1 and not (a.is_Rational and b.is_Rational and a.q == b.q == 2):
        return _beta_between(b, a, S.Zero, factorise(1 - lo), work)
    values = []
    for w in (lo, hi):
        value = S.Zero if w == 0 else incomplete_beta(a, b, w, work)
        if value is None:
            value = power_antiderivative(w, a) * hypergeometric([a, 1 - b], [a + 1], w, work)
        values.append(value)
    return values[1] - values[0]


def euler_integral(f: Integrand, work: Work) -> Expr | None:
    """A beta kernel times a third power is a 2F1; times an exponential, a 1F1."""
    if f.others or f.rate is None or f.whole_line or not f.linear:
        return None
    start, direction = (f.hi, -1) if f.lo.is_infinite else (f.lo, 1)
    terms, _, length = f.seen_from(start, direction)
    at = {expand(direction * (line.root - start)): line for line in f.linear}
    first = at.pop(S.Zero, Linear(start, direction, S.Zero))
    if length.is_infinite:
        if len(at) != 2 or f.rate != 0:
            return None
        (near, second), (far, third) = ((-u, line.power) for u, line in at.items())
        z, scale = 1 - near / far, near**second * far**third
    else:
        second = at.pop(length, Linear(f.hi, -1, S.Zero)).power
        if len(at) + (f.rate != 0) != 1:
            return None
        near, z, scale = length, f.rate * length, length**second * exp(f.rate * start)
        for u, line in at.items():
            third, z, scale = line.power, length / u, scale * (-line.direction * u) ** line.power
    parts = []
    for j, c in terms:
        a = first.power + 1 + j
        b = -second - third - a if length.is_infinite else second + 1
        work.require_positive(a)
        work.require_positive(b)
        series = hypergeometric([a] if f.rate != 0 else [-third, a], [a + b], z, work)
        parts.append(c * near**a * beta_of(a, b) * series)
    return f.found("Euler's integral", scale * Add(*parts), work)


def completed_square(base: Expr, x: Expr, work: Work) -> tuple[Expr, Expr, Expr] | None:
    """(k, m, v) with base = k ((x - m)^2 + v), if it is a quadratic with no real root."""
    powers = coefficients(base, x, most=2)
    if powers is None or len(powers) != 3:
        return None
    c, b, k = powers
    centre, width = factorise(-b / (2 * k)), factorise(c / k - b**2 / (4 * k**2))
    return (k, centre, width) if work.domain.is_positive(width) else None


def student_integral(f: Integrand, work: Work) -> Expr | None:
    """(z^2 + v)^-m on the line: a beta function, or with e^(iwz) a Bessel function."""
    if not f.whole_line or f.linear or len(f.others) != 1 or f.rate is None:
        return None
    ((base, power),) = f.others.items()
    square = completed_square(base, f.x, work)
    growth, frequency = real_and_imaginary(f.rate)
    if square is None or (f.rate != 0 and len(f.polynomial) > 1):
        return None
    if growth != 0:
        raise Divergent
    (k, centre, v), m = square, -power
    work.require_positive(2 * m - len(f.polynomial))
    if frequency != 0:
        w, order = Abs(frequency, evaluate=False), m - S.Half
        value = (w / (2 * sqrt(v))) ** order * sympy.besselk(order, sqrt(v) * w)
        value *= 2 * sqrt(pi) / gamma(m) * exp(I * frequency * centre) * f.polynomial[0]
        return f.found("Basset's integral", k**power * value, work)
    terms = [
        (c, S(j + 1) / 2) for j, c in nonzero_terms(shifted(f.polynomial, centre)) if j % 2 == 0
    ]
    value = Add(*(c * v ** (a - m) * beta_of(a, m - a) for c, a in terms))
    return f.found("Student integral", k**power * value, work)


def poisson_integral(f: Integrand, work: Work) -> Expr | None:
    """log((x - u)^2 + b^2) is the edge of a harmonic function, so a Cauchy kernel extends it."""
    if not f.whole_line or f.linear or f.exponent != 0 or len(f.polynomial) > 1:
        return None
    by_power = {power: base for base, power in f.others.items()}
    if len(f.others) != 2 or by_power.keys() != {1, -1} or not isinstance(by_power[1], log):
        return None
    kernel = completed_square(by_power[-1], f.x, work)
    inner = completed_square(by_power[1].args[0], f.x, work)
    if kernel is None or inner is None:
        return None
    (k, m, v), (c, u, w) = kernel, inner
    value = pi / (k * sqrt(v)) * log(c * ((sqrt(v) + sqrt(w)) ** 2 + (m - u) ** 2))
    return f.found("Poisson's integral", f.polynomial[0] * value, work)
