"""Changes of variable that bring an integrand towards a kernel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm
from types import MappingProxyType

import sympy
from sympy import Add, Basic, Eq, Expr, Integral, S, Symbol, exp, log, pi, preorder_traversal

from symprob.algebra.charts import half_turns
from symprob.algebra.exponentials import HYPERBOLIC
from symprob.algebra.functions import Phi, PhiInverse, derivative
from symprob.algebra.integrals.integrand import Integrand
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import expand, factorise, size
from symprob.algebra.relations import between
from symprob.algebra.rewriting import Opener, bottom_up, replace_functions, substitute
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Work, inert

_CIRCULAR = (sympy.sin, sympy.cos, sympy.tan)
_INVERSES = {
    Phi: PhiInverse,
    PhiInverse: Phi,
    sympy.atan: sympy.tan,
    sympy.asin: sympy.sin,
    sympy.asinh: sympy.sinh,
}


def _new_variable(f: Integrand, work: Work) -> Symbol:
    return work.variable("u v w z y s", f.f, f.x, f.lo, f.hi)


def _change(
    f: Integrand,
    work: Work,
    kind: str,
    u: Symbol,
    forward: Expr,
    backward: Expr,
    rising: bool,
    known: Mapping[Expr, Expr] = MappingProxyType({}),
) -> Expr:
    """Integrate in u = forward(x), where x = backward(u). `known` has other parts in terms of u."""
    ends = [limit(forward, f.x, end, side, work) for end, side in ((f.lo, 1), (f.hi, -1))]
    lo, hi = (simplified(end, work.domain) for end in ends[:: 1 if rising else -1])
    opener = Opener(work.domain.given(*between(lo, u, hi, closed=False)), factor_sums=False)
    jacobian = derivative(backward, u) * (1 if rising else -1)
    g = substitute(f.without(), {forward: u, f.x: backward, **known}) * jacobian
    g = opener(bottom_up(g, lambda e: min(e, expand(e), key=size) if e.is_Add and e.has(u) else e))
    inner = replace(work.branch(), tried=(*work.tried, kind))
    inner.step("substitute", Eq(u, forward, evaluate=False), inert(Integral, g, (u, lo, hi)))
    value = f.integrate(g, u, lo, hi, inner)
    work.adopt(inner)
    return value


def _parts(f: Integrand) -> Iterator[Basic]:
    """The nodes of the core that move with x."""
    for part in f.core:
        yield from (node for node in preorder_traversal(part) if node.has(f.x))


def _common_unit(values: list[Expr]) -> Expr | None:
    """The greatest k such that each value is a whole multiple of it, signed as the first."""
    ratios = [factorise(value / values[0]) for value in values]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    unit = Fraction(gcd(*(r.p for r in ratios)), lcm(*(r.q for r in ratios)))
    return values[0] * sympy.Rational(unit.numerator, unit.denominator)


def shift(f: Integrand, work: Work) -> Expr | None:
    """u = x - m, where m is the root inside a power, logarithm or Phi, or a quadratic's centre."""
    if work.tried.count("shift") > 1 or work.tried[-1:] == ("shift",):
        return None
    x, centres = f.x, []
    for node in _parts(f):
        inside = node.base if node.is_Pow else node.args[0] if isinstance(node, log) else None
        line = inside is not None and coefficients(inside, x, most=1)
        if line and len(line) == 2:
            centres.append(-line[0] / line[1])
    for base in (*f.core, *(b.args[0] for b in f.others if isinstance(b, log))):
        powers = coefficients(base, x, most=2)
        if powers and len(powers) == 3 and not base.has(S.ImaginaryUnit):
            centres.append(-powers[1] / (2 * powers[2]))
    if not centres or (centre := factorise(centres[0])) == 0:
        return None
    u = _new_variable(f, work)
    return _change(f, work, "shift", u, x - centre, u + centre, rising=True)


def power_substitution(f: Integrand, work: Work) -> Expr | None:
    """u = |x|^k, where the core is a function of x^k."""
    if "power" in work.tried or not f.core:
        return None
    powers = [p for part in f.core for p in _powers_of(expand(part), f.x)]
    if not powers:
        return None
    k = _common_unit(powers)
    if k is None or k == 1:
        return None
    if k.could_extract_minus_sign() and any(p / k < 0 for p in powers):
        k = -k
    if k == 1 or work.sign(k) == 0:
        return None
    side, u = work.sign(f.x), _new_variable(f, work)
    rising = side * work.sign(k) > 0
    return _change(f, work, "power", u, (side * f.x) ** k, side * u ** (1 / k), rising)


def _powers_of(e: Basic, x: Symbol) -> Iterator[Expr]:
    if e == x:
        yield S.One
    elif e.is_Pow and e.base in (x, -x) and not e.exp.has(x):
        yield e.exp
    elif isinstance(e, sympy.besseli | sympy.besselj):  # a power times a series in the square
        yield from (2 * power for power in _powers_of(e.args[1], x))
    elif not (isinstance(e, log) and e.args[0] == x):
        for arg in e.args:
            yield from _powers_of(arg, x)


def exponential_substitution(f: Integrand, work: Work) -> Expr | None:
    """u = e^(kx), where x enters the core through that, apart from a factor e^(bx)."""
    if "exponential" in work.tried or f.linear:
        return None
    x, rates = f.x, []
    logs = [base for base in f.others if isinstance(base, log) or base.has(log)]
    for node in _parts(f) if any(part.has(exp) for part in f.core) else _nodes(logs):
        if isinstance(node, exp) or (node.is_Pow and not node.base.has(x)):
            exponent = node.args[0] if isinstance(node, exp) else node.exp * log(node.base)
            line = coefficients(exponent, x, most=1)
            if line and len(line) == 2:
                rates.append((node in preorder_traversal(f.exponent), line[1]))
    k = _common_unit([rate for _, rate in sorted(rates, key=lambda r: not r[0])]) if rates else None
    if k is None or k.has(S.ImaginaryUnit) or work.sign(k) == 0:
        return None
    # Have u vanish at the infinite end of a half-line, unless the exponent has chosen.
    if (
        not any(chosen for chosen, _ in rates)
        and work.sign(k) * (1 if f.hi.is_infinite else -1) > 0
    ):
        k = -k
    u = _new_variable(f, work)
    return _change(f, work, "exponential", u, exp(k * x), log(u) / k, work.sign(k) > 0)


def _nodes(parts: list[Expr]) -> Iterator[Basic]:
    return (node for part in parts for node in preorder_traversal(part))


def logarithmic_substitution(f: Integrand, work: Work) -> Expr | None:
    """u = log x, where that stands in the exponent or under a power that is not whole."""
    if "exponential" in work.tried or log(f.x) not in _parts(f):
        return None
    u = _new_variable(f, work)
    return _change(f, work, "exponential", u, log(f.x), exp(u), rising=True)


def by_a_logarithm(f: Integrand, work: Work) -> Expr | None:
    """u = log(a + b x), where a power of that logarithm is the one factor that is not algebraic."""
    logs = [base for base in f.others if not base.is_polynomial(f.x)]
    if "exponential" in work.tried or f.exponent != 0 or len(logs) != 1:
        return None
    line = isinstance(logs[0], log) and coefficients(logs[0].args[0], f.x, most=1)
    if not line:
        return None
    u = _new_variable(f, work)
    return _change(
        f, work, "exponential", u, logs[0], (exp(u) - line[0]) / line[1], work.sign(line[1]) > 0
    )


def mirror(f: Integrand, work: Work) -> Expr | None:
    """u = -x on the left half-line, for the rules in exponentials that are stated on the right."""
    if not f.lo.is_infinite or "mirror" in work.tried or not any(b.has(exp) for b in f.others):
        return None
    if f.whole_line:
        work.sign(f.x)
    u = _new_variable(f, work)
    return _change(f, work, "mirror", u, -f.x, -u, rising=False)


def hyperbolic_substitution(f: Integrand, work: Work) -> Expr | None:
    """x = d (u - 1/u)/2 makes sqrt(x^2 + d^2) in the exponent rational."""
    roots = [p for p in f.exponent.atoms(sympy.Pow) if p.exp == S.Half]
    powers = coefficients(roots[0].base, f.x, most=2) if roots else None
    if "hyperbolic" in work.tried or not powers or len(powers) != 3 or powers[1] != 0:
        return None
    if not (work.domain.is_positive(powers[0]) and work.domain.is_positive(powers[2])):
        return None
    d, u = Opener(work.domain).power(powers[0] / powers[2], S.Half), _new_variable(f, work)
    forward = (f.x + sympy.sqrt(f.x**2 + d**2)) / d
    root = sympy.sqrt(powers[2]) * d * (u + 1 / u) / 2
    known = {p: root ** (2 * p.exp) for p in f.f.atoms(sympy.Pow) if p.base == roots[0].base}
    return _change(f, work, "hyperbolic", u, forward, d * (u - 1 / u) / 2, True, known)


def inverse_substitution(f: Integrand, work: Work) -> Expr | None:
    """u = h(a + b x) for an increasing h such as Phi or atan, whose derivative is a factor."""
    if "inverse" in work.tried:
        return None
    for h in _nodes([*f.others, f.exponent]):
        line = h.func in _INVERSES and coefficients(h.args[0], f.x, most=1)
        if line and len(line) == 2:
            u = _new_variable(f, work)
            ratio = factorise(Opener(work.domain)(f.without() / derivative(h, f.x)))
            rest = ratio.xreplace({h: u})
            algebraic = [p.base for p in rest.atoms(sympy.Pow) if p.base.has(f.x) and p.exp != 2]
            if not algebraic and not any(call.has(f.x) for call in rest.atoms(exp)):
                backward = (_INVERSES[h.func](u) - line[0]) / line[1]
                backward = replace_functions(backward, HYPERBOLIC)
                rising = work.sign(line[1]) > 0
                known = {f.without(): substitute(rest, {f.x: backward}) / derivative(backward, u)}
                return _change(f, work, "inverse", u, h, backward, rising, known)
    return None


def circular_substitution(f: Integrand, work: Work) -> Expr | None:
    """u = tan(angle/2) if that makes all rational; else sin or tan, a quarter-turn at a time."""
    calls = [node for node in _nodes([*f.others, f.exponent]) if isinstance(node, _CIRCULAR)]
    angles = {call.args[0] for call in calls if call.has(f.x)}
    if len(angles) > 1 and (opened := sympy.expand_trig(f.f)) != f.f and "angles" not in work.tried:
        inner = replace(work.branch(), tried=(*work.tried, "angles"))
        value = f.again(opened, inner)
        work.adopt(inner)
        return value
    if "circular" in work.tried or len(angles) != 1:
        return None
    (angle,) = angles
    rational = f.exponent == 0 and all(power.is_Integer for power in f.others.values())
    turns = half_turns(angle / 2 if rational else 2 * angle - pi / 2, f.x, f.lo, f.hi, work)
    if turns is None:
        return None
    intercept, slope = substitute(angle, {f.x: S.Zero}), derivative(angle, f.x)
    mirrored = f.f.xreplace({g(angle): -g(angle) for g in (sympy.sin, sympy.cos)})
    inverse = sympy.atan if mirrored == f.f else sympy.asin  # a function of tan has period pi
    u, values = _new_variable(f, work), []
    for lo, hi, n in turns:
        if rational:
            forward, turned = sympy.tan(angle / 2), 2 * (sympy.atan(u) + n * pi)
            ratios = (2 * u / (1 + u**2), (1 - u**2) / (1 + u**2), 2 * u / (1 - u**2))
        else:
            forward, turned = _INVERSES[inverse](angle - n * pi / 2), inverse(u) + n * pi / 2
            ratios = tuple(function(turned) for function in _CIRCULAR)
        known = {function(angle): ratio for function, ratio in zip(_CIRCULAR, ratios, strict=True)}
        part, backward = (
            Integrand(f.f, f.x, lo, hi, work, f.integrate),
            (turned - intercept) / slope,
        )
        values.append(
            _change(part, work, "circular", u, forward, backward, work.sign(slope) > 0, known)
        )
    return Add(*values)
