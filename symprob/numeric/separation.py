"""An expectation in several variables as a sum of products of expectations in fewer."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cache, reduce

from symprob.numeric import terms
from symprob.numeric.measure import Case
from symprob.numeric.terms import MINUS_ONE, ONE, Term, add, mul, noted, number, polynomial, term
from symprob.results.errors import NoMethodError

_MOST_PRODUCTS = 3000  # formed in one multiplication
_MOST_MONOMIALS = 250
_HIGHEST_POWER = 8

Monomial = tuple[tuple[Term, int], ...]
Polynomial = dict[Monomial, Term]
_Form = tuple[Case, dict[Term, Term]]  # with the changes of variable that led to it, in order


@noted
def depth(t: Term) -> int:
    """How many integrals and sums deep a term goes, but for those that can be done beforehand."""
    inside = [arg for arg in t.args if any(map(terms.is_variable, arg.free))]
    return (t.op in ("integral", "sum")) + max(map(depth, inside), default=0)


def _deepest(total: Term) -> int:
    return max(map(depth, terms.factors(total)))


def separated(case: Case, body: Term, whole: Term) -> Term | None:
    """The total of the body, term by term; None unless that is shallower than the `whole`."""
    if _deepest(whole) < 2:
        return None
    centring = _centred(case)
    parts = _by_monomials(centring, body) if centring else None
    if not parts or max(_deepest(total) for _, total in parts) > 1:
        parts = _by_monomials((case, {}), body, centring)
    if not parts or max(_deepest(total) for _, total in parts) >= _deepest(whole):
        return None
    return add(*(mul(*part) for part in parts))


def _by_monomials(
    form: _Form, body: Term, other: _Form | None = None
) -> list[tuple[Term, Term]] | None:
    """Coefficients and totals. A monomial is taken in the `other` form if it is shallower so."""
    case, shifts = form
    for x, shifted in shifts.items():
        body = terms.substitute(body, {x: shifted})
    try:
        expansion = _expanded(body, frozenset(case.variables))
    except NoMethodError:
        return None
    found = []
    for monomial, coefficient in expansion.items():
        parts = [(ONE, total := _total(case, _as_term(monomial)))]
        if other and _deepest(total) > 1:
            moved = _by_monomials(other, _as_term(monomial))
            if moved and max(_deepest(t) for _, t in moved) < _deepest(total):
                parts = moved
        found += [(mul(coefficient, c), t) for c, t in parts]
    return found


def _as_term(monomial: Monomial) -> Term:
    return mul(*(terms.power(part, number(count)) for part, count in monomial))


def _total(case: Case, body: Term) -> Term:
    """An integral within the body is done once for each value of its variables: they go first."""
    if not (body.is_formula or case.solved):
        order = sorted(case.variables, key=lambda x: x not in body.free)
        case = replace(case, variables=tuple(order))
    return case.total(body)


def _centred(case: Case) -> _Form | None:
    """Measure each variable from a location that depends on those before it, if any has one."""
    moved, shifts = case, {}
    for place, x in enumerate(() if case.solved else case.variables):
        earlier = set(case.variables[:place])
        parts = (part for weight in moved.weights for part in terms.subterms(weight, x))
        for part in () if x.data.discrete else parts:
            line = polynomial(part, x) if part.op == "add" else ()
            others = {v for v in part.free if terms.is_variable(v)} - {x}
            if line[1:] in ((ONE,), (MINUS_ONE,)) and others and others <= earlier:
                shifted = add(x, terms.root_of_line(part, x))
                moved = replace(moved.without(x, shifted), variables=case.variables)
                shifts[x] = shifted
                break
    return (moved, shifts) if shifts else None


def _expanded(body: Term, variables: frozenset[Term]) -> Polynomial:
    """A polynomial in parts that have one variable each, or that cannot be taken apart."""

    @cache
    def expand(t: Term) -> Polynomial:
        involved = len(variables & t.free)
        if not involved:
            return {(): t}
        if involved > 1 and t.op == "add":
            return _collected([pair for arg in t.args for pair in expand(arg).items()])
        if t.op == "mul":
            return reduce(_product, map(expand, t.args))
        if t.op == "pow" and t.args[1].op == "number" and t.args[1].data in powers:
            return reduce(_product, [expand(t.args[0])] * int(t.args[1].data))
        if involved > 1 and (t.op == "exp" or (t.op == "pow" and _is_counted_power(t, variables))):
            parts = [mul(c, _as_term(m)) for m, c in expand(t.args[-1]).items()]
            return {tuple((term(t.op, *t.args[:-1], part), 1) for part in parts): ONE}
        if involved > 1 and t.op == "log" and (split := _split_log(t.args[0], variables)):
            return expand(split)
        return {((t, 1),): ONE}

    powers = range(2, _HIGHEST_POWER + 1)
    return expand(body)


def _split_log(t: Term, variables: frozenset[Term]) -> Term | None:
    """A factor that is negative somewhere has no log there, and the plain form takes over."""
    exponents, groups = [], dict[frozenset[Term], list[Term]]()
    for factor in terms.factors(t):
        if factor.op == "exp" and terms.IMAGINARY not in terms.parts_of(factor):
            exponents.append(factor.args[0])
        else:
            groups.setdefault(variables & factor.free, []).append(factor)
    logs = [term("log", mul(*group)) for group in groups.values()]
    return add(*exponents, *logs) if exponents or len(logs) > 1 else None


def _is_counted_power(t: Term, variables: frozenset[Term]) -> bool:
    """z^(j + k) is z^j z^k for any z, if j and k are integers."""
    return variables.isdisjoint(t.args[0].free) and terms.is_whole(t.args[1]) is ONE


def _collected(pairs: list[tuple[Monomial, Term]]) -> Polynomial:
    groups: dict[Monomial, list[Term]] = {}
    for monomial, coefficient in pairs:
        groups.setdefault(monomial, []).append(coefficient)
    if len(groups) > _MOST_MONOMIALS:
        raise NoMethodError("the expansion is too long")
    return {monomial: add(*group) for monomial, group in groups.items()}


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > _MOST_PRODUCTS:
        raise NoMethodError("the expansion is too long")
    return _collected([(_merged(m, n), mul(a[m], b[n])) for m in a for n in b])


def _merged(a: Monomial, b: Monomial) -> Monomial:
    counts = Counter[Term]()
    for part, count in (*a, *b):
        counts[part] += count
    return tuple(sorted(counts.items(), key=lambda pair: id(pair[0])))
