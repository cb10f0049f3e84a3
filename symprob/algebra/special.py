"""Identities that bring special functions to few representatives, so that they can cancel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

import sympy
from sympy import Add, Basic, Expr, Mul, Rational, S, exp, gamma, pi, polygamma, sqrt

from symprob.algebra.domain import Domain
from symprob.algebra.functions import Phi
from symprob.algebra.polynomials import rising
from symprob.algebra.rational import cancels, expand, factorise
from symprob.algebra.rewriting import Opener, bottom_up, substitute

_LONGEST_SHIFT = 40
_LARGEST_FACTORIAL = 3000  # past this a gamma function is left as it is


def gamma_of(a: Expr) -> Expr:
    large = a.is_Rational and a > _LARGEST_FACTORIAL
    return gamma(a, evaluate=False) if large else gamma(a)


def beta_of(a: Expr, b: Expr) -> Expr:
    return gamma_of(a) * gamma_of(b) / gamma_of(a + b)


def _binomial(n: Expr, k: Expr) -> Expr:
    if k.is_Integer and k <= _LONGEST_SHIFT:
        return rising(n - k + 1, k.p) / gamma(k + 1) if k >= 0 else S.Zero
    return gamma_of(n + 1) / (gamma_of(k + 1) * gamma_of(n - k + 1))


AS_GAMMA: dict[type, Callable[..., Expr]] = {
    sympy.factorial: lambda n: gamma_of(n + 1),
    sympy.binomial: _binomial,
    sympy.beta: beta_of,
    sympy.RisingFactorial: lambda a, k: gamma_of(a + k) / gamma_of(a),
    sympy.FallingFactorial: lambda a, k: gamma_of(a + 1) / gamma_of(a - k + 1),
    sympy.catalan: lambda n: _binomial(2 * n, n) / (n + 1),
}
_EXPANDED_INSIDE = (gamma, polygamma, sympy.zeta, sympy.floor, sympy.ceiling, sympy.sin, sympy.cos)
_SYNONYMS: dict[type, Callable[..., Expr]] = {
    sympy.digamma: lambda a: polygamma(0, a),
    sympy.trigamma: lambda a: polygamma(1, a),
    sympy.erf: lambda z: 2 * Phi(sqrt(2) * z) - 1,
    sympy.erfc: lambda z: 2 * Phi(-sqrt(2) * z),
    sympy.loggamma: lambda a: sympy.log(gamma_of(a)),
}


class Normaliser(Opener):
    """Also names each special function one way, and gives equal arguments one form."""

    def node(self, e: Basic) -> Basic:
        if not isinstance(e, sympy.Function) or isinstance(e, exp | sympy.log | sympy.Abs):
            return super().node(e)
        if isinstance(e, sympy.Piecewise | sympy.hyper | sympy.meijerg):
            return super().node(e)
        if rewrite := AS_GAMMA.get(e.func) or _SYNONYMS.get(e.func):
            return self(rewrite(*e.args))
        if (other := self._other_name(e)) is not None:
            return self(other)
        by_terms = isinstance(e, _EXPANDED_INSIDE)
        args = tuple(expand(a) if by_terms else _argument(a) for a in e.args)
        if args != e.args:
            changed = e.func(*args)
            return super().node(changed) if changed.func is e.func else self(changed)
        return super().node(e)

    def _other_name(self, e: Expr) -> Expr | None:
        match e.func, e.args:
            case sympy.harmonic, (n,):
                return polygamma(0, n + 1) + S.EulerGamma
            case sympy.harmonic, (n, order) if order.is_Integer and order > 1:
                return sympy.zeta(order) - hurwitz_zeta(order, n + 1)
            case sympy.zeta, (order, a) if order.is_Integer and order > 1:
                return hurwitz_zeta(order, a)
            case sympy.factorial2, (n,) if self.domain.is_integer(n / 2):
                return 2 ** (n / 2) * gamma(n / 2 + 1)
            case sympy.factorial2, (n,) if self.domain.is_integer((n + 1) / 2):
                return 2 ** ((n + 1) / 2) * gamma(n / 2 + 1) / sqrt(pi)
            case sympy.betainc_regularized, (_, _, 0, x) if x in (0, 1):
                return x
            case sympy.Ei, (z,) if z.has(sympy.exp_polar):
                return None
            case sympy.Ei, (z,) if self.domain.is_negative(z):
                return -sympy.expint(1, -z)
            case sympy.besselk, (order, z) if order.could_extract_minus_sign():
                return sympy.besselk(-order, z)
            case sympy.besselk, (order, z) if order.is_Rational and order.q == 2 and order < 12:
                n = int(order)
                terms = (_binomial(S(n + k), S(k)) * rising(S(n - k + 1), k) for k in range(n + 1))
                series = Add(*(term / (2 * z) ** k for k, term in enumerate(terms)))
                return sqrt(pi / 2) / sqrt(z) * exp(-z) * series
            case ((sympy.besseli | sympy.besselj), (order, _)) if (
                order.is_Rational and order.q == 2
            ):
                expanded = sympy.expand_func(e)
                return None if expanded.has(e.func) else expanded
        return None


def _argument(a: Expr) -> Expr:
    simple = all(term.as_coeff_Mul()[1].is_Atom for term in Add.make_args(a))
    return a if simple else factorise(a)


def hurwitz_zeta(s: Expr, a: Expr) -> Expr:
    if a == 1:
        return sympy.zeta(s)
    if s.is_Integer and s > 1:
        return (-1) ** s * polygamma(s - 1, a) / gamma(s)
    return (2**s - 1) * sympy.zeta(s) if a is S.Half else sympy.zeta(s, a)


def lambert(z: Expr, branch: int, domain: Domain) -> Expr:
    """W(z), which is w itself if z is written as w e^w with w on that branch."""
    for w in (call.args[0] for call in z.atoms(exp)):
        if cancels(z - w * exp(w)) and domain.is_nonnegative(-w - 1 if branch else w + 1):
            return w
    return sympy.LambertW(z, branch)


def upper_gamma(a: Expr, z: Expr) -> Expr:
    """SymPy's own gives Ei on a polar argument for a = 0."""
    return sympy.expint(1 - a, z) * z**a if a.is_Integer and a <= 0 else sympy.uppergamma(a, z)


def _classes(functions: Iterable[Expr], place: int) -> list[list[tuple[int, Expr]]]:
    """Group calls that differ only by a whole number in one argument, in rising order."""
    groups: dict[tuple[Basic, ...], list[tuple[int, Expr]]] = defaultdict(list)
    for call in functions:
        number, rest = call.args[place].as_coeff_Add(rational=True)
        others = call.args[:place] + call.args[place + 1 :]
        groups[call.func, rest, number % 1, *others].append((number.p // number.q, call))
    ordered = [sorted(group, key=lambda member: member[0]) for group in groups.values()]
    return [g for g in ordered if len(g) > 1 and g[-1][0] - g[0][0] <= _LONGEST_SHIFT]


def with_shifts_removed(e: Expr, domain: Domain) -> Expr:
    """Use each function's recurrence to leave one member of each class."""
    calls = e.atoms(sympy.Function)
    if len(calls) < 2:
        return e
    new: dict[Basic, Basic] = {}
    for group in _classes((c for c in calls if isinstance(c, gamma)), 0):
        # Going down from the highest keeps 1/Gamma's zeros, where the lowest may be a pole.
        offset, chosen = group[0] if domain.is_positive(group[0][1].args[0]) else group[-1]
        for shift, call in group:
            up, down = rising(chosen.args[0], shift - offset), rising(call.args[0], offset - shift)
            new[call] = chosen * up / down
    for group in _classes((c for c in calls if isinstance(c, polygamma)), 1):
        offset, chosen = group[0]
        order, a = chosen.args
        for shift, call in group[1:]:
            steps = Add(*((a + i) ** (-order - 1) for i in range(shift - offset)))
            new[call] = chosen + (-1) ** order * gamma(order + 1) * steps
    for kind in (sympy.lowergamma, sympy.uppergamma, sympy.expint, sympy.besselk, sympy.besseli):
        for group in _classes((c for c in calls if isinstance(c, kind)), 0):
            ladder = _ladder(group[0][1], group[-1][0] - group[0][0])
            new |= {call: ladder[shift - group[0][0]] for shift, call in group}
    for call in calls:
        if isinstance(call, Phi) and call.args[0].could_extract_minus_sign():
            mirror = Phi(_argument(-call.args[0]))
            if mirror in calls:
                new[call] = 1 - mirror
    return substitute(e, new) if new else e


def _ladder(lowest: Expr, height: int) -> list[Expr]:
    """f(a, z), f(a + 1, z), ..., each by the recurrence from those below."""
    (a, z), rungs = lowest.args, [lowest]
    for i in range(height):
        edge = z ** (a + i) * exp(-z)
        match lowest.func:
            case sympy.lowergamma:
                rungs.append((a + i) * rungs[-1] - edge)
            case sympy.uppergamma:
                rungs.append((a + i) * rungs[-1] + edge)
            case sympy.expint:
                rungs.append((exp(-z) - z * rungs[-1]) / (a + i))
            case _ if i == 0:
                rungs.append(lowest.func(a + 1, z))
            case _:
                side = 1 if lowest.func is sympy.besselk else -1
                rungs.append(rungs[-2] + side * 2 * (a + i) / z * rungs[-1])
    return rungs


def with_gammas_related(e: Expr, domain: Domain) -> Expr:
    """Split gamma(2a) by Legendre's formula beside gamma(a), and reflect gamma(-a) beside it."""
    parts = {
        call: call.args[-1].as_coeff_Add(rational=True)[1] for call in e.atoms(gamma, polygamma)
    }
    present = {(call.func, rest) for call, rest in parts.items()}
    new: dict[Basic, Basic] = {}
    for call, rest in parts.items():
        a = call.args[-1]
        if rest == 0:
            if isinstance(call, gamma) and a.is_Rational and abs(a) < _LONGEST_SHIFT:
                whole, part = a.p // a.q, a % 1
                lowest = pi / (sympy.sin(pi * part) * gamma(1 - part)) if part > S.Half else None
                new[call] = (lowest or gamma(part)) * rising(part, whole) / rising(a, -whole)
        elif count := next((n for n in (2, 3, 4) if (call.func, rest / n) in present), None):
            pieces = [call.func(*call.args[:-1], (a + i) / count) for i in range(count)]
            if isinstance(call, gamma):
                new[call] = (
                    count ** (a - S.Half) * (2 * pi) ** Rational(1 - count, 2) * Mul(*pieces)
                )
            else:
                order = call.args[0]
                new[call] = Add(*pieces) / count ** (order + 1) + int(order == 0) * sympy.log(count)
        elif (call.func, -rest) in present and rest.could_extract_minus_sign():
            if not domain.integers.isdisjoint(a.free_symbols) and domain.is_integer(2 * a):
                continue  # at whole numbers the reflection is 0/0
            if isinstance(call, gamma):
                new[call] = pi / (sympy.sin(pi * a) * gamma(1 - a))
            elif call.args[0] == 0:
                new[call] = polygamma(0, 1 - a) - pi * sympy.cot(pi * a)
            elif call.args[0] == 1:
                new[call] = (pi / sympy.sin(pi * a)) ** 2 - polygamma(1, 1 - a)
    return substitute(e, new)


def with_digammas_evaluated(e: Expr) -> Expr:
    """Gauss's theorem gives digamma at a fraction in logarithms and cotangents."""

    def evaluate(node: Basic) -> Basic:
        if not (isinstance(node, polygamma) and node.args[1].is_Rational):
            return node
        order, a = node.args
        if order == 0 and a.q <= 12:
            return sympy.expand_func(node)
        whole, part = a.p // a.q, a % 1
        if order == 1 and a.q == 4 and 0 <= whole < _LONGEST_SHIFT:
            first = pi**2 + (8 if part < S.Half else -8) * S.Catalan
            return first - Add(*((part + i) ** -2 for i in range(whole)))
        return node

    return bottom_up(e, evaluate) if e.has(polygamma) else e
