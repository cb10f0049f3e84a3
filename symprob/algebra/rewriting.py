"""Powers, logarithms and absolute values, opened up as far as a domain's signs allow."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Abs, Add, Basic, Expr, Max, Min, Mul, Piecewise, Pow, Rel, S, exp, factorint, log
from sympy.logic.boolalg import Boolean

from symprob.algebra.domain import Domain
from symprob.algebra.functions import Indicator
from symprob.algebra.rational import expand, factorise

CALCULUS = (sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative, sympy.Limit, sympy.Subs)
_LARGEST_FACTORED = 10**9


def bottom_up(e: Basic, change: Callable[[Basic], Basic]) -> Basic:
    """Apply `change` to every node once its arguments are done, but not under calculus signs."""
    done: dict[Basic, Basic] = {}

    def visit(node: Basic) -> Basic:
        if node.is_Atom or isinstance(node, CALCULUS):
            return node
        if node not in done:
            args = tuple(map(visit, node.args))
            done[node] = change(node if args == node.args else rebuilt(node, args))
        return done[node]

    return visit(e)


def replace_functions(e: Expr, table: dict[type, Callable[..., Expr]]) -> Expr:
    if not e.has(*table):
        return e
    return bottom_up(e, lambda node: table[node.func](*node.args) if node.func in table else node)


def rebuilt(node: Basic, args: tuple[Basic, ...]) -> Basic:
    """The node with new arguments, without the slow evaluation of conditions and switches."""
    if node.is_Mul and any(
        new == 0 and isinstance(old, Indicator) for new, old in zip(args, node.args, strict=True)
    ):
        return S.Zero  # whatever the other factors come to there
    if isinstance(node, Rel) and any(arg.has(S.NaN, S.ComplexInfinity) for arg in args):
        return S.false
    if isinstance(node, Rel | Abs | Min | Max) and not all(arg.is_number for arg in args):
        return node.func(*args, evaluate=False)
    if node.is_Pow and args[0].is_Pow and not args[1].is_Integer and args[0].exp.is_Integer:
        return Pow(*args, evaluate=False)  # SymPy would ponder the branch cut, and leave it so
    return node.func(*args)


def substitute(e: Basic, values: dict[Basic, Basic]) -> Basic:
    """`xreplace`, building through `rebuilt`."""
    if e in values:
        return values[e]
    if e.is_Atom:
        return e
    args = tuple(substitute(arg, values) for arg in e.args)
    return e if all(new is old for new, old in zip(args, e.args, strict=True)) else rebuilt(e, args)


class Opener:
    """Rewrites an expression into powers and logarithms of single positive factors.

    With `factor_sums`, (1 - x^2)^a becomes (1 - x)^a (1 + x)^a where those are positive.
    """

    def __init__(self, domain: Domain, factor_sums: bool = True) -> None:
        self.domain, self.factor_sums = domain, factor_sums

    def __call__(self, e: Expr) -> Expr:
        return bottom_up(e, self.node)

    def node(self, e: Basic) -> Basic:
        if e.is_Add or e.is_Mul or isinstance(e, Boolean):
            return e
        if e.is_Pow and isinstance(e.base, Abs) and e.exp.is_even and not e.has(sympy.I):
            return e.base.args[0] ** e.exp
        if e.is_Pow:
            return e if e.exp.is_Integer else self.power(e.base, e.exp)
        if isinstance(e, exp):
            return self.exponential(e.args[0]) if e.args[0].has(log) else self._unwound(e)
        if isinstance(e, log):
            return self.logarithm(e.args[0])
        if isinstance(e, Abs):
            return self.absolute(e.args[0])
        return self._decided(e)

    def positive_factors(
        self, e: Expr, factor: bool = True
    ) -> tuple[list[tuple[Expr, Expr]], Expr]:
        """Write e as a product of powers of positive bases, times what is left."""
        if e.is_Rational and e:
            if max(abs(e.p), e.q) > _LARGEST_FACTORED:
                return [(abs(e), S.One)], S(1 if e > 0 else -1)
            counts = factorint(abs(e.p)) | {p: -n for p, n in factorint(e.q).items()}
            return [(S(p), S(n)) for p, n in counts.items()], S(1 if e > 0 else -1)
        if isinstance(e, exp) and not e.has(S.ImaginaryUnit):
            return [(S.Exp1, e.args[0])], S.One
        if e.is_Mul:
            parts = [self.positive_factors(arg, factor) for arg in e.args]
            return [pair for pairs, _ in parts for pair in pairs], Mul(*(r for _, r in parts))
        if e.is_Pow and not e.exp.has(S.ImaginaryUnit):
            pairs, rest = self.positive_factors(e.base, factor)
            pairs = [(base, power * e.exp) for base, power in pairs]
            if e.exp.is_Integer and e.exp % 2 == 0 and rest.is_Atom and not rest.is_number:
                return [*pairs, (Abs(rest, evaluate=False), e.exp)], S.One
            if e.exp.is_Integer and e.exp % 2 == 0 and rest.is_Add and not rest.has(sympy.I):
                return [*pairs, (_absolute(rest), e.exp)], S.One
            return pairs, rest**e.exp
        if e.is_Add and factor and (self.factor_sums or _has_denominator(e)):
            pairs, rest = self.positive_factors(factorise(e), factor=False)
            # (1 - t/b)^a is better kept whole than as (b - t)^a with an unknown sign.
            if rest.is_number or rest.is_Add or not self.domain.is_nonnegative(e):
                return pairs, rest
            return [*pairs, (rest, S.One)], S.One
        if self.domain.is_nonnegative(e):
            return [(e, S.One)], S.One
        if self.domain.is_nonpositive(e):
            return [(-e, S.One)], S.NegativeOne
        return [], e

    def power(self, base: Expr, exponent: Expr) -> Expr:
        if base == -1 and self.domain.is_integer(exponent):
            odd = [t for t in Add.make_args(expand(exponent)) if not self.domain.is_integer(t / 2)]
            return base ** Add(
                *(t.as_coeff_Mul()[1] if self.domain.is_integer(t) else t for t in odd)
            )
        if isinstance(base, exp) and self.domain.is_integer(exponent):
            return exp(base.args[0] * exponent)
        if base.is_Add and base.is_number and exponent.is_Rational and exponent.q == 2:
            return sympy.sqrtdenest(sympy.sqrt(base)) ** exponent.p
        if base == 0:
            return S.Zero if self.domain.is_positive(exponent) else base**exponent
        pairs, rest = self.positive_factors(base)
        if rest == -1 and base != -1:
            return Mul(*(Pow(b, p * exponent) for b, p in pairs), self.power(rest, exponent))
        powers = (Pow(b, p * exponent) for b, p in pairs)
        return Mul(
            *(self.node(p) if p.is_Pow and p.exp.is_even else p for p in powers), rest**exponent
        )

    def logarithm(self, u: Expr) -> Expr:
        pairs, rest = self.positive_factors(u)
        return Add(*(power * log(base) for base, power in pairs), log(rest))

    def absolute(self, u: Expr) -> Expr:
        pairs, rest = self.positive_factors(u)
        unknown = [f for f in Mul.make_args(rest) if f not in (1, -1)]
        return Mul(*(base**power for base, power in pairs), *map(_absolute, unknown))

    def exponential(self, u: Expr) -> Expr:
        """exp(a log b) is b^a, unless the exponent is more than linear in its logarithms."""
        powers, rest = [], []
        for term in Add.make_args(expand(u)):
            logs = [f for f in Mul.make_args(term) if f.has(log) and not f.is_number]
            logs = logs or [f for f in Mul.make_args(term) if isinstance(f, log)][:1]
            if len(logs) > 1 or (logs and logs[0].is_Pow and logs[0].exp == 2):
                return exp(u)
            if logs and isinstance(logs[0], log):
                powers.append(self.power(logs[0].args[0], term / logs[0]))
            else:
                rest.append(term)
        return Mul(*powers, exp(Add(*rest)))

    def _unwound(self, e: exp) -> Expr:
        """exp(i pi n) is (-1)^n."""
        if not e.has(S.Pi) or not e.has(sympy.I):
            return e
        terms = Add.make_args(expand(e.args[0]))
        turns = [t for t in terms if self.domain.is_integer(t / (sympy.I * S.Pi))]
        half_turns = Add(*turns) / (sympy.I * S.Pi)
        return self.power(S.NegativeOne, half_turns) * exp(Add(*terms) - Add(*turns))

    def _decided(self, e: Basic) -> Basic:
        """A switch, or a rounding, that the domain settles."""
        domain = self.domain
        if isinstance(e, Indicator):
            return {True: S.One, False: S.Zero, None: e}[domain.holds(e.args[0])]
        if isinstance(e, Piecewise):
            known = [(value, c, domain.holds(c)) for value, c in e.args]
            cases = [(value, truth or c) for value, c, truth in known if truth is not False]
            return Piecewise(*cases) if cases else S.NaN
        if isinstance(e, sympy.sign) and domain.is_nonzero(u := e.args[0]):
            return S.One if domain.is_positive(u) else -S.One if domain.is_negative(u) else e
        if isinstance(e, Min | Max):
            beats = domain.is_nonpositive if isinstance(e, Min) else domain.is_nonnegative
            return next((a for a in e.args if all(beats(a - b) for b in e.args)), e)
        if isinstance(e, sympy.floor | sympy.ceiling):
            whole = Add(*filter(domain.is_integer, Add.make_args(e.args[0])))
            side, rest = (1 if isinstance(e, sympy.floor) else -1), e.args[0] - whole
            for level in (0, -side):  # floor(u) is 0 on [0, 1), and so on
                gap = side * (rest - level)
                if domain.is_nonnegative(gap) and domain.is_positive(1 - gap):
                    return whole + level
            return whole + e.func(rest)
        if isinstance(e, sympy.sin | sympy.cos) and e.has(S.Pi):
            turns = Add(*(t for t in Add.make_args(e.args[0]) if domain.is_integer(t / S.Pi)))
            return self.power(S.NegativeOne, turns / S.Pi) * e.func(e.args[0] - turns)
        return self._inverted(e)

    def _inverted(self, e: Basic) -> Basic:
        """atan(tan(u)) is u on the principal branch, and so on."""
        inner = e.args[0] if len(e.args) == 1 else None
        branch = inner is not None and _PRINCIPAL_BRANCHES.get((e.func, inner.func))
        if inner is not None and branch:
            u = inner.args[0]
            if all(self.domain.is_nonnegative(gap) for gap in (u - branch[0], branch[1] - u)):
                return u
        return e


_PRINCIPAL_BRANCHES = {
    (sympy.atan, sympy.tan): (-S.Pi / 2, S.Pi / 2),
    (sympy.asin, sympy.sin): (-S.Pi / 2, S.Pi / 2),
    (sympy.acos, sympy.cos): (0, S.Pi),
}


def _absolute(u: Expr) -> Expr:
    if u.is_number:
        return Abs(u)
    if u.is_Pow and u.exp.is_Integer:
        return _absolute(u.base) ** u.exp
    return Abs(-u if u.could_extract_minus_sign() else u, evaluate=False)


def _has_denominator(e: Add) -> bool:
    return any(f.is_Pow and f.exp.is_negative for term in e.args for f in Mul.make_args(term))


def real_part(e: Expr) -> Expr:
    """The real part, for real symbols and parts that are real unless they hold I."""
    return real_and_imaginary(e)[0]


def real_and_imaginary(e: Expr) -> tuple[Expr, Expr]:
    if not e.has(sympy.I):
        return e, S.Zero
    if e is sympy.I:
        return S.Zero, S.One
    if e.is_Add:
        reals, imaginaries = zip(*map(real_and_imaginary, e.args), strict=True)
        return Add(*reals), Add(*imaginaries)
    if isinstance(e, exp):
        a, b = real_and_imaginary(e.args[0])
        return exp(a) * sympy.cos(b), exp(a) * sympy.sin(b)
    if e.is_Mul or (e.is_Pow and e.exp.is_Integer):
        factors = list(map(real_and_imaginary, e.args if e.is_Mul else [e.base]))
        if e.is_Pow:
            (a, b), norm = factors[0], expand(factors[0][0] ** 2 + factors[0][1] ** 2)
            factors = [(a, b) if e.exp > 0 else (a / norm, -b / norm)] * abs(e.exp.p)
        a, b = S.One, S.Zero
        for c, d in factors:
            a, b = a * c - b * d, a * d + b * c
        return a, b
    return sympy.re(e, evaluate=False), sympy.im(e, evaluate=False)
