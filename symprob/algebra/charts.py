"""Sign charts: where an expression in one variable is positive, and where negative.

They solve inequalities, and the points where the sign changes solve equations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, TypeVar

import sympy
from sympy import Add, Expr, Mul, S, Symbol, exp, log, pi, sqrt

from symprob.algebra.cutting import Facts, cut_as_asked
from symprob.algebra.exponentials import HYPERBOLIC
from symprob.algebra.functions import Phi, PhiInverse, derivative
from symprob.algebra.identities import is_zero
from symprob.algebra.limits import limit
from symprob.algebra.polynomials import by_shape, coefficients, nonzero_terms, shifted
from symprob.algebra.rational import expand, factorise, size
from symprob.algebra.relations import between, spelled
from symprob.algebra.rewriting import Opener, replace_functions, substitute
from symprob.algebra.signs import NEGATIVE, POSITIVE, ZERO
from symprob.algebra.special import lambert
from symprob.algebra.switches import SWITCHES, without_switches
from symprob.algebra.work import Split, Work
from symprob.results.errors import NoMethodError

T = TypeVar("T")

MASK_OF_SIGN = {1: POSITIVE, -1: NEGATIVE, 0: ZERO}
_DEEPEST = 14
_MOST_HALF_TURNS = 16


class Stretch(NamedTuple):
    """An open interval on which the sign is constant."""

    lo: Expr
    hi: Expr
    sign: int


Chart = list[Stretch]

# Increasing functions: the ends of their range, and their inverse.
_INCREASING: dict[type, tuple[Expr, Expr, Callable[[Expr], Expr]]] = {
    exp: (S.Zero, S.Infinity, log),
    log: (-S.Infinity, S.Infinity, exp),
    Phi: (S.Zero, S.One, PhiInverse),
    PhiInverse: (-S.Infinity, S.Infinity, Phi),
    sympy.erf: (-S.One, S.One, lambda y: PhiInverse((1 + y) / 2) / sqrt(2)),
    sympy.atan: (-pi / 2, pi / 2, sympy.tan),
    sympy.asin: (-pi / 2, pi / 2, sympy.sin),
    sympy.sinh: (-S.Infinity, S.Infinity, sympy.asinh),
    sympy.asinh: (-S.Infinity, S.Infinity, sympy.sinh),
    sympy.tanh: (-S.One, S.One, sympy.atanh),
    sympy.atanh: (-S.Infinity, S.Infinity, sympy.tanh),
}


def partition(
    derive: Callable[[Work, Expr, Expr], T], x: Symbol, lo: Expr, hi: Expr, work: Work
) -> Iterator[tuple[Expr, Expr, T, Work]]:
    """Run a derivation on lo < x < hi, cutting the interval wherever it asks about x.

    Yields each part's ends, value and work, from left to right. Single points are left out.
    """

    def work_on(lo: Expr, hi: Expr, facts: Facts) -> Work:
        return work.branch(*between(lo, x, hi, closed=False), *facts)

    def parts_by_sign(split: Split, lo: Expr, hi: Expr) -> list[tuple[Expr, Expr, int]]:
        chart = sign_chart(split.margin, x, lo, hi, work)
        return [(a, b, MASK_OF_SIGN[sign]) for a, b, sign in chart]

    return cut_as_asked(derive, x, lo, hi, work_on, parts_by_sign)


def sign_chart(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart:
    """Cut (lo, hi) at the roots and poles of g. May raise Split about the other symbols."""
    if not g.has(x):
        return [Stretch(lo, hi, work.sign(g))]
    line = coefficients(g, x, most=1)
    if line and len(line) == 2 and not g.has(*SWITCHES):
        slope = work.sign(line[1])
        if slope == 0:
            return [Stretch(lo, hi, work.sign(line[0]))]
        return _around(expand(-line[0] / line[1]), slope, lo, hi, work)
    inside = work.branch(*between(lo, x, hi, closed=False))
    inside.depth += 1
    for sign, mask in MASK_OF_SIGN.items():
        if inside.domain.sign(g) == mask:
            return [Stretch(lo, hi, sign)]
    if inside.depth < _DEEPEST:
        for method in _METHODS:
            with suppress(NoMethodError):
                if (chart := method(g, x, lo, hi, inside)) is not None:
                    return chart
    raise NoMethodError(f"cannot solve {spelled(g)} = 0 for {x.name}")


def _around(root: Expr, slope: int, lo: Expr, hi: Expr, work: Work) -> Chart:
    if work.at_most(root, lo):
        return [Stretch(lo, hi, slope)]
    if work.at_most(hi, root):
        return [Stretch(lo, hi, -slope)]
    return [Stretch(lo, root, -slope), Stretch(root, hi, slope)]


def _scaled(chart: Chart, sign: int) -> Chart:
    return [Stretch(lo, hi, s * sign) for lo, hi, s in chart]


def _in_parts(form: Callable[[Work], Expr], x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart:
    """The chart of an expression whose form depends on where x is."""
    parts = partition(lambda w, a, b: sign_chart(form(w), x, a, b, w), x, lo, hi, work)
    return [stretch for _, _, chart, _ in parts for stretch in chart]


def _by_branches(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    if not g.has(*SWITCHES):
        return None
    return _in_parts(lambda w: without_switches(g, w), x, lo, hi, work)


def _by_factors(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    if not (g.is_Mul or g.is_Pow):
        return None
    chart = [Stretch(lo, hi, 1)]
    for factor in Mul.make_args(g):
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if not power.is_Integer and factor.has(x):
            continue  # a real power is of a positive base
        chart = [
            Stretch(c, d, sign * (s ** abs(power.p) if factor.has(x) else s))
            for a, b, sign in chart
            for c, d, s in sign_chart(base if factor.has(x) else factor, x, a, b, work)
        ]
    return chart


def _by_inverse(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """In c h(u) + d, compare u with the inverse of h at -d/c."""
    constant, moving = g.as_independent(x, as_Add=True)
    weight, h = moving.as_independent(x, as_Add=False)
    if h.is_Add and not moving.is_Add:
        return sign_chart(constant + Add(*(weight * term for term in h.args)), x, lo, hi, work)
    if h.is_Add or h.is_Mul:
        return None
    direction = work.sign(weight)
    if direction == 0:
        return [Stretch(lo, hi, work.sign(constant))]
    chart = _above(h, -constant / weight, x, lo, hi, work)
    return None if chart is None else _scaled(chart, direction)


def _above(h: Expr, level: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """The chart of h - level."""
    u = h.args[0]
    if isinstance(h, sympy.erfc | sympy.acos):
        other = 1 - sympy.erf(u) if isinstance(h, sympy.erfc) else pi / 2 - sympy.asin(u)
        return sign_chart(other - level, x, lo, hi, work)
    if isinstance(h, sympy.sin | sympy.cos | sympy.tan):
        return _above_periodic(h, level, x, lo, hi, work)
    if h.is_Pow and h.exp.has(x):
        if h.base.has(x):
            return None
        h = exp(h.exp * log(h.base), evaluate=False)
    if h.is_Pow:
        return _above_power(h, level, x, lo, hi, work)
    if h.func not in _INCREASING:
        return None
    least, greatest, inverse = _INCREASING[h.func]
    if work.at_most(level, least):
        return [Stretch(lo, hi, 1)]
    if work.at_most(greatest, level):
        return [Stretch(lo, hi, -1)]
    return sign_chart(h.args[0] - Opener(work.domain)(inverse(level)), x, lo, hi, work)


def _above_power(h: Expr, level: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart:
    u, power = h.args
    chart: Chart = []
    for a, b, side in sign_chart(u, x, lo, hi, work) if power.is_Integer else [(lo, hi, 1)]:
        sign = side ** abs(power.p) if power.is_Integer else 1  # h is sign |u|^power
        if work.at_most(sign * level, S.Zero):
            chart.append(Stretch(a, b, sign))
        elif work.sign(power) == 0:
            chart.append(Stretch(a, b, work.sign(1 - level)))
        else:
            root = Opener(work.domain).power(sign * level, 1 / power)
            chart += _scaled(sign_chart(side * u - root, x, a, b, work), sign * work.sign(power))
    return chart


def _above_periodic(
    h: Expr, level: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work
) -> Chart | None:
    """Each of sin and tan is monotone between the odd multiples of pi/2."""
    u = h.args[0] + (pi / 2 if isinstance(h, sympy.cos) else 0)
    if not isinstance(h, sympy.tan):
        if work.at_most(level, -S.One):
            return [Stretch(lo, hi, 1)]
        if work.at_most(S.One, level):
            return [Stretch(lo, hi, -1)]
    turns = half_turns(u, x, lo, hi, work)
    if turns is None:
        return None
    chart: Chart = []
    for a, b, n in turns:
        side = 1 if isinstance(h, sympy.tan) else (-1) ** (n % 2)
        angle = sympy.atan(level) if isinstance(h, sympy.tan) else sympy.asin(level)
        chart += sign_chart(side * (u - n * pi) - angle, x, a, b, work)
    return chart


def half_turns(
    u: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work
) -> list[tuple[Expr, Expr, int]] | None:
    """Cut the interval into the parts where u, linear in x, is within pi/2 of n pi."""
    line = coefficients(u, x, most=1)
    if line is None or lo.is_infinite or hi.is_infinite:
        return None
    rising = work.sign(line[1]) > 0
    ends = [expand((line[0] + line[1] * end) / pi) for end in (lo, hi)[:: 1 if rising else -1]]
    window = [S(n) for n in range(-_MOST_HALF_TURNS, _MOST_HALF_TURNS)]
    first = [n for n in window if work.domain.is_nonnegative(ends[0] - n + S.Half)][-1:]
    last = [n for n in window if work.domain.is_nonpositive(ends[1] - n - S.Half)][:1]
    if not first or not last:
        return None
    numbers = list(range(first[0], last[0] + 1))[:: 1 if rising else -1]
    cuts = [expand(((m + n) * pi / 2 - line[0]) / line[1]) for m, n in pairwise(numbers)]
    cuts = [lo if work.at_most(c, lo) else hi if work.at_most(hi, c) else c for c in cuts]
    parts = zip(pairwise([lo, *cuts, hi]), numbers, strict=True)
    return [(a, b, n) for (a, b), n in parts if a != b]


def _by_factoring(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    product = factorise(Opener(work.domain, factor_sums=False)(replace_functions(g, HYPERBOLIC)))
    moving = product.as_independent(x, as_Add=False)[1]
    if product == g or (moving.is_Add and moving.count(x) >= g.count(x)):
        return None
    return sign_chart(product, x, lo, hi, work)


def _by_quadratic(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """A line or a parabola in x, or in one function of x."""
    h, powers = x, coefficients(g, x, most=2)
    if powers is None:
        shapes = by_shape(g, x)
        squares = {h: Opener(work.domain)(h**2) for h in shapes if h != 1 and not h.is_Mul}
        h = next((h for h in squares if shapes.keys() <= {1, h, squares[h]}), None)
        if h is None or (g.count(h) == 1 and squares[h] not in shapes):
            return None
        powers = [shapes.get(shape, S.Zero) for shape in (S.One, h, squares[h])]
    if len(powers) < 3 or work.sign(powers[2]) == 0:
        if len(powers) == 1 or work.sign(powers[1]) == 0:
            return [Stretch(lo, hi, work.sign(powers[0]))]
        root = factorise(-powers[0] / powers[1])
        return _scaled(sign_chart(h - root, x, lo, hi, work), work.sign(powers[1]))
    c, b, a = powers
    discriminant = factorise(b**2 - 4 * a * c)
    if work.at_most(discriminant, S.Zero):
        return [Stretch(lo, hi, work.sign(a))]
    spread = without_switches(Opener(work.domain).power(discriminant, S.Half), work)
    chart = [Stretch(lo, hi, work.sign(a))]
    for root in ((-b - spread) / (2 * a), (-b + spread) / (2 * a)):
        chart = [
            stretch
            for start, end, sign in chart
            for stretch in _scaled(sign_chart(h - expand(root), x, start, end, work), sign)
        ]
    return chart


def _by_exponentiating(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """A sum of logarithms is positive where the product of their arguments exceeds 1."""
    if not g.has(log):
        return None
    shapes = by_shape(g, x)
    constant = shapes.pop(S.One, S.Zero)
    if x in shapes and any(h.has(exp) for h in shapes):
        rate = next(iter(g.atoms(exp))).args[0].coeff(x)
        shapes[log(exp(rate * x), evaluate=False)] = shapes.pop(x) / (rate or S.NaN)
    if not all(isinstance(h, log) and not h.has(S.NaN) for h in shapes):
        return None
    unit = shapes[max(shapes, key=size)]
    if work.sign(unit) == 0:
        return None
    opener = Opener(work.domain)
    product = Mul(*(h.args[0] ** factorise(weight / unit) for h, weight in shapes.items()))
    if any(p.base.is_Add and not p.exp.is_Rational for p in product.atoms(sympy.Pow)):
        return None
    level = opener.exponential(-constant / unit)
    return _scaled(sign_chart(product - level, x, lo, hi, work), work.sign(unit))


def _by_tangent(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """a sin(u) + b cos(u) is cos(u) (a tan(u) + b)."""
    for call in g.atoms(sympy.sin):
        if call.has(x) and g.has(cosine := sympy.cos(call.args[0])):
            product = factorise(g.xreplace({call: sympy.tan(call.args[0]) * cosine}))
            if not any(f.has(cosine) and f.has(sympy.tan) for f in Mul.make_args(product)):
                return sign_chart(product, x, lo, hi, work)
    return None


def _by_two_sides(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """Compare two terms of opposite signs by their squares, or by their logarithms."""
    powers = [p for p in g.atoms(sympy.Pow, exp) if p.has(x)]
    roots = [p for p in powers if p.is_Pow and p.exp.is_Rational and p.exp.q == 2]
    shapes = [weight * h for h, weight in by_shape(g, x).items()]
    if roots:
        root = max(roots, key=size).base
        odd = [
            t
            for t in shapes
            if any(p.is_Pow and p.base == root and p in roots for p in Mul.make_args(t))
        ]
        sides = [Add(*odd), Add(*(term for term in shapes if term not in odd))]
    elif all(p.is_Pow and p.exp.is_Integer for p in powers):
        return None
    else:
        sides = shapes if len(shapes) == 2 else list(Add.make_args(g))
    if len(sides) != 2 or 0 in sides:
        return None

    def comparison(inside: Work) -> Expr:
        first, second = (inside.sign(side) for side in sides)
        if first * second >= 0:
            return S(first or second)
        if roots:
            return first * factorise(sides[0] ** 2 - sides[1] ** 2)
        logarithm = Opener(inside.domain, factor_sums=False).logarithm
        return first * expand(logarithm(first * sides[0]) - logarithm(second * sides[1]))

    return _in_parts(comparison, x, lo, hi, work)


def _by_lambert(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """a + b x + c log(x), and (a + b x) exp(k x) + c, have their roots at values of W."""
    y = sympy.Dummy()
    for h in (f for f in g.atoms(log, exp) if f.has(x)):
        inner, outer = coefficients(h.args[0], x, most=1), coefficients(g.xreplace({h: y}), y, 1)
        if not inner or not outer or len(outer) < 2:
            continue
        line, c = outer if isinstance(h, log) else outer[::-1]
        if isinstance(h, exp) and not line.has(x):  # divide by the exponential
            line, c, h, inner = c, line, 1 / h, [-k for k in inner]
        ab = coefficients(line, x, most=1)
        if c.has(x) or not ab or len(ab) < 2:
            continue
        b = ab[1] / inner[1]  # the line is a + b u, in the argument u of h
        a = ab[0] - b * inner[0]
        if isinstance(h, log):
            w, z = b * h.args[0] / c, factorise(b / c * exp(-a / c))
        else:
            w, z = h.args[0] + a / b, factorise(-c / b * exp(a / b))
        # Now g has the sign of b (w e^w - z), and w e^w is least at w = -1.
        if work.at_most(z, -exp(-1)):
            return [Stretch(lo, hi, work.sign(b))]
        upper = w - lambert(z, 0, work.domain)
        product = upper if work.at_most(S.Zero, z) else upper * (w - lambert(z, -1, work.domain))
        return _scaled(sign_chart(product, x, lo, hi, work), work.sign(b))
    return None


def _by_monotonicity(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """A monotone function has no root between ends of one sign, and at most one otherwise."""
    slope = factorise(derivative(g, x))
    rise = 1 if work.domain.is_positive(slope) else -1 if work.domain.is_negative(slope) else 0
    if not rise or not _has_no_pole(g, x, work):
        return None
    if work.at_most(S.Zero, rise * limit(g, x, lo, 1, work)):
        return [Stretch(lo, hi, rise)]
    if work.at_most(rise * limit(g, x, hi, -1, work), S.Zero):
        return [Stretch(lo, hi, -rise)]
    # A symmetric law's median is its centre, where some argument vanishes.
    lines = [coefficients(node, x, most=1) for node in sympy.preorder_traversal(g) if node.is_Add]
    guesses = [S.Zero, (lo + hi) / 2, *(-p[0] / p[1] for p in lines if p and len(p) == 2)]
    for guess in dict.fromkeys(guesses):
        if is_zero(substitute(g, {x: guess}), work.domain):
            return _around(guess, rise, lo, hi, work)
    return None


def _has_no_pole(g: Expr, x: Symbol, work: Work) -> bool:
    if g.has(sympy.tan, sympy.cot, sympy.gamma, sympy.floor, sympy.ceiling):
        return not any(f.has(x) for f in g.atoms(sympy.tan, sympy.cot, sympy.gamma, sympy.floor))
    bases = [p.base for p in g.atoms(sympy.Pow) if p.base.has(x) and not p.exp.is_positive]
    return all(map(work.domain.is_nonzero, bases))


def _by_radicals(g: Expr, x: Symbol, lo: Expr, hi: Expr, work: Work) -> Chart | None:
    """A shifted power, and the real roots of a cubic or quartic with rational coefficients."""
    powers = coefficients(g, x, most=4)
    if powers and len(powers) > 3:
        centre = factorise(-powers[-2] / ((len(powers) - 1) * powers[-1]))
        terms = nonzero_terms(shifted(powers, centre))
        if all(j in (0, len(powers) - 1) for j, _ in terms):
            return _by_inverse(
                Add(*(factorise(c) * (x - centre) ** j for j, c in terms)), x, lo, hi, work
            )
    if not powers or not all(c.is_Rational for c in powers):
        return None
    polynomial = sympy.Poly(powers[::-1], x)
    roots = [r for r in sympy.roots(polynomial, trig=True, multiple=True) if r.is_real]
    if len(roots) != polynomial.count_roots() or any(r.has(S.ImaginaryUnit) for r in roots):
        return None
    return sign_chart(Mul(powers[-1], *(x - r for r in roots), evaluate=False), x, lo, hi, work)


_METHODS = (
    _by_branches,
    _by_factors,
    _by_inverse,
    _by_factoring,
    _by_quadratic,
    _by_tangent,
    _by_exponentiating,
    _by_two_sides,
    _by_monotonicity,
    _by_lambert,
    _by_radicals,
)
