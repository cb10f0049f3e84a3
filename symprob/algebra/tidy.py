"""Bring a formula to the shape that a textbook prints, by targeted steps."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations

import sympy
from sympy import Add, Basic, Expr, I, Mul, Pow, S, gamma, log

from symprob.algebra.domain import Domain
from symprob.algebra.exponentials import CIRCULAR
from symprob.algebra.rational import RationalForm, size
from symprob.algebra.rewriting import CALCULUS, bottom_up, real_and_imaginary, replace_functions
from symprob.algebra.special import (
    Normaliser,
    with_digammas_evaluated,
    with_gammas_related,
    with_shifts_removed,
)

NOT_FINITE = (S.NaN, S.Infinity, S.NegativeInfinity, S.ComplexInfinity)
_MOST_SYMBOLS_TOGETHER = 10


def simplified(e: Expr, domain: Domain, thorough: bool = False) -> Expr:
    """Cancelled and factored, in gamma functions and single powers: the form to compute with."""
    if e.is_Atom or thorough:
        return _simplified(e, domain, thorough)
    if e not in domain.simplest:
        simplest = domain.simplest[e] = _simplified(e, domain, thorough)
        domain.simplest[simplest] = simplest
    return domain.simplest[e]


def _simplified(e: Expr, domain: Domain, thorough: bool) -> Expr:
    if e.is_Atom:
        return e
    if e.has(*NOT_FINITE):
        return e if e.has(*CALCULUS) else _not_finite(e, domain)
    if e.is_Add and len(e.free_symbols) > _MOST_SYMBOLS_TOGETHER:
        parts = _unrelated_parts(e)
        if len(parts) > 1:
            return Add(*(simplified(part, domain) for part in parts))
    opened = with_shifts_removed(with_digammas_evaluated(Normaliser(domain)(e)), domain)
    if opened.is_Atom or opened.has(*NOT_FINITE):
        return _not_finite(opened, domain)
    try:
        form = RationalForm(opened, thorough)
    except ZeroDivisionError:
        return S.NaN
    is_negative = domain.is_negative if thorough else domain.is_evidently_negative
    factored, collected = form.factored(is_negative, nested=True), form.collected(is_negative)
    return min((factored, opened) if collected is None else (factored, collected, opened), key=size)


def _unrelated_parts(e: Add) -> list[Expr]:
    """The terms of a sum, gathered where they share a symbol."""
    groups: list[tuple[set[Basic], list[Expr]]] = []
    for term in e.args:
        symbols, terms = set(term.free_symbols), [term]
        for group in [g for g in groups if not g[0].isdisjoint(symbols)]:
            groups.remove(group)
            symbols, terms = symbols | group[0], terms + group[1]
        groups.append((symbols, terms))
    return [Add(*terms) for _, terms in groups]


def _not_finite(e: Expr, domain: Domain) -> Expr:
    """Arithmetic on the extended line: a finite term is lost beside oo, and a sign carries over."""
    if e.has(S.NaN, S.ComplexInfinity):
        return S.NaN
    if e.is_Atom:
        return e
    infinite = [_not_finite(arg, domain) for arg in e.args if arg.has(*NOT_FINITE)]
    if e.is_Add and any(term.is_infinite for term in infinite):
        return Add(*(term for term in infinite if term.has(*NOT_FINITE)))
    if e.is_Mul and all(factor.is_Atom for factor in infinite):
        rest = Mul(*(arg for arg in e.args if not arg.has(*NOT_FINITE)))
        if domain.is_positive(rest) or domain.is_negative(rest):
            return Mul(*infinite) * (1 if domain.is_positive(rest) else -1)
        return e
    args = tuple(_not_finite(arg, domain) if arg.has(*NOT_FINITE) else arg for arg in e.args)
    return e if args == e.args or not isinstance(e, Expr) else e.func(*args)


def tidy(e: Expr, domain: Domain) -> Expr:
    """The shortest form that we find, with binomials, beta functions and joined logarithms."""
    best = simplified(e, domain)
    if best.is_Atom:
        return best
    if any(len(total.args) > 3 or _looks_negative(total, domain) for total in best.atoms(Add)):
        best = simplified(best, domain, thorough=True)
    if best.has(sympy.sin) and best.has(sympy.cos) and not best.has(I):
        waves = real_and_imaginary(simplified(replace_functions(best, CIRCULAR), domain))[0]
        best = min(best, simplified(waves, domain), key=size)
    if best.has(I):
        real, imaginary = real_and_imaginary(best)
        if not real.has(sympy.re, sympy.im) and simplified(imaginary, domain) == 0:
            best = simplified(real, domain)
    if len(best.atoms(gamma)) > 1 and (related := with_gammas_related(best, domain)) != best:
        best = min(best, simplified(related, domain), key=size)
    return bottom_up(best, lambda node: _polished(node, domain))


def _looks_negative(total: Add, domain: Domain) -> bool:
    """A sum of products may be negative though the quick test, in `simplified`, cannot tell."""
    return size(total) > 5 and domain.is_negative(total)


def _polished(e: Basic, domain: Domain) -> Basic:
    if e.is_Mul:
        return _powers_joined(_gammas_named(e, domain), domain)
    if e.is_Add:
        return _logs_joined(e, domain)
    if isinstance(e, log) and e.args[0].is_Add:
        return log(simplified(e.args[0], domain, thorough=True))
    return e


def _gammas_named(product: Mul, domain: Domain) -> Expr:
    """Gather gamma functions into binomial coefficients, beta functions and factorials."""
    above: list[Expr] = []
    below: list[Expr] = []
    rest = []
    for factor in product.args:
        base, power = factor.as_base_exp()
        if isinstance(base, gamma) and power.is_Integer and abs(power) < 4:
            (above if power > 0 else below).extend([base.args[0]] * abs(power.p))
        else:
            rest.append(factor)
    if not above and not below:
        return product
    for offset in (1, 0):  # Gamma(a + b - 1)/(Gamma(a) Gamma(b)) is a binomial, if whole
        for pair, single, side in ((below, above, 1), (above, below, -1)):
            while found := _gamma_triple(pair, single, offset, domain):
                a, b = sorted(found, key=size)
                for arguments, used in ((pair, a), (pair, b), (single, a + b - offset)):
                    arguments.remove(used)
                named = sympy.binomial(a + b - 2, a - 1, evaluate=False) if offset else None
                rest.append(named**side if named else sympy.beta(a, b, evaluate=False) ** -side)
    for arguments, side in ((above, 1), (below, -1)):
        for a in arguments:
            whole = domain.is_integer(a) and a.as_coeff_Add()[0] >= 1
            named = sympy.factorial(a - 1, evaluate=False) if whole else gamma(a, evaluate=False)
            rest.append(named**side)
    return Mul(*rest)


def _gamma_triple(
    pair: list[Expr], single: list[Expr], offset: int, domain: Domain
) -> tuple[Expr, Expr] | None:
    for a, b in combinations(pair, 2):
        if a + b - offset in single and (not offset or all(map(domain.is_integer, (a, b)))):
            return a, b
    return None


def _powers_joined(product: Expr, domain: Domain) -> Expr:
    """b^a/(b - t)^a is (b/(b - t))^a, for positive bases."""
    groups: dict[Expr, list[Expr]] = defaultdict(list)
    rest = []
    for factor in Mul.make_args(product):
        joins = factor.is_Pow and not factor.exp.is_Integer and not factor.is_number
        if joins and domain.is_nonnegative(factor.base):
            flipped = factor.exp.could_extract_minus_sign()
            groups[-factor.exp if flipped else factor.exp].append(
                1 / factor.base if flipped else factor.base
            )
        else:
            rest.append(factor)
    if all(len(bases) == 1 for bases in groups.values()):
        return product
    for power, bases in groups.items():
        below = all(base.is_Pow and base.exp == -1 for base in bases) or (
            power.is_Rational and sum(base.as_numer_denom()[0] == 1 for base in bases) == len(bases)
        )
        base = Mul(*bases)
        rest.append(Pow(1 / base, -power) if below else Pow(base, power))
    return min(Mul(*rest), product, key=size)


def _logs_joined(total: Add, domain: Domain) -> Expr:
    """c log(a) - c log(b) is c log(a/b), for positive a and b."""
    groups: dict[Expr, list[tuple[Expr, Expr]]] = defaultdict(list)
    rest = []
    for term in total.args:
        logs = [f for f in Mul.make_args(term) if isinstance(f, log)]
        if len(logs) == 1 and domain.is_positive(logs[0].args[0]):
            number, weight = (term / logs[0]).as_coeff_Mul(rational=True)
            groups[weight].append((number, logs[0].args[0]))
        else:
            rest.append(term)
    if all(len(members) == 1 for members in groups.values()):
        return total
    for weight, members in groups.items():
        unit = min(abs(number) for number, _ in members)
        unit = -unit if all(number < 0 for number, _ in members) else unit
        apart = Add(*(number * weight * log(u) for number, u in members))
        if all((number / unit).is_Integer and abs(number / unit) <= 2 for number, _ in members):
            argument = simplified(Mul(*(u ** (number / unit) for number, u in members)), domain)
            argument = min(
                Mul(*(u ** (number / unit) for number, u in members)), argument, key=size
            )
            joined = unit * weight * log(_polished(argument, domain))
            apart = min(joined, apart, key=size)
        rest.append(apart)
    return Add(*rest)
