"""Names a law from its density and support.

The logarithm of a density is a sum of shapes in x, such as x^2 and log(x - c). Matching them with
a family's own gives equations for its parameters, so no family needs a rule here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise, permutations
from typing import NamedTuple

from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    ImmutableMatrix,
    Matrix,
    Max,
    Min,
    Rel,
    S,
    Symbol,
    exp,
    gamma,
    log,
)
from sympy.logic.boolalg import Boolean

from symprob.algebra.charts import partition, sign_chart
from symprob.algebra.conditions import readable
from symprob.algebra.domain import Domain
from symprob.algebra.functions import derivative
from symprob.algebra.identities import is_zero
from symprob.algebra.polynomials import by_shape, coefficients
from symprob.algebra.ranges import integer_partition
from symprob.algebra.rational import factorise, size
from symprob.algebra.regions import indicator
from symprob.algebra.rewriting import Opener, replace_functions, substitute
from symprob.algebra.special import AS_GAMMA
from symprob.algebra.switches import SWITCHES, without_switches
from symprob.algebra.tidy import NOT_FINITE, simplified, tidy
from symprob.algebra.work import Impossible, Split, Work
from symprob.families import all_families
from symprob.families.base import Family
from symprob.results.derivation import NamedLaw
from symprob.results.errors import NoMethodError

Bounds = list[tuple[Expr, bool]]


class Term(NamedTuple):
    """weight * a shape of this kind, which these constants pin down."""

    kind: Hashable
    constants: tuple[Expr, ...]
    weight: Expr


class Part(NamedTuple):
    lo: Expr
    hi: Expr
    terms: list[Term]


def name_of(
    density: Expr, support: Sequence[Boolean], point: Sequence[Symbol], domain: Domain
) -> NamedLaw | None:
    with suppress(Split, Impossible, NoMethodError):
        own = [c for c in support if c.has(*point)]
        work = Work(domain.given(*(c for c in support if c not in own)))
        if len(point) > 1:
            return None if own else _gaussian(density, point, work.domain)
        (x,), whole = point, point[0] in domain.integers
        if whole and _is_bernoulli(own, x, work):
            return NamedLaw("Bernoulli", {"p": tidy(substitute(density, {x: S.One}), domain)})
        parts = _parts(density, own, x, whole, work)
        families = [f for f in all_families().values() if f.discrete == whole]
        found = [
            match
            for family in families
            if (match := _matched(family, parts, work.domain.given(*own)))
        ]
        return min(found, key=lambda match: match[0])[1] if found else None
    return None


def _is_bernoulli(support: Sequence[Boolean], x: Symbol, work: Work) -> bool:
    if any(condition.free_symbols != {x} for condition in support):
        return False
    parts = integer_partition(
        lambda w, *_: all(map(w.decide, support)), x, -S.Infinity, S.Infinity, work
    )
    return {end for lo, hi, inside, _ in parts if inside for end in (lo, hi)} == {0, 1}


def _parts(f: Expr, support: Sequence[Boolean], x: Symbol, whole: bool, work: Work) -> list[Part]:
    def terms(inside: Work, g: Expr) -> list[Term] | None:
        value = replace_functions(without_switches(g, inside), AS_GAMMA)
        if value == 0:
            return None
        shapes = by_shape(Opener(inside.domain).logarithm(Opener(inside.domain)(value)), x)
        weights: dict[tuple[Hashable, tuple[Expr, ...]], Expr] = defaultdict(Add)
        for term in (_term(shape, weight, x) for shape, weight in shapes.items() if shape != 1):
            for kind, constants, weight in _as_log_gammas(term) if whole else [term]:
                weights[kind, constants] += weight
        return [Term(*key, w) for key, weight in weights.items() if (w := factorise(weight)) != 0]

    if not f.has(*SWITCHES) and all(isinstance(c, Rel) and not isinstance(c, Eq) for c in support):
        lower, upper = ([end for end, _ in side] for side in _bounds(support, x, work.domain))
        if len(lower) + len(upper) == len(support):
            inside = work.branch(*support, integers=(x,) if whole else ())
            ends = Max(*lower, -S.Infinity), Min(*upper, S.Infinity)
            return [Part(*ends, terms(inside, f) or [])]
    cut, g = integer_partition if whole else partition, f * indicator(support)
    parts = cut(lambda inside, *_: terms(inside, g), x, -S.Infinity, S.Infinity, work)
    return [Part(lo, hi, found) for lo, hi, found, _ in parts if found is not None]


def _bounds(support: Sequence[Boolean], x: Symbol, domain: Domain) -> tuple[Bounds, Bounds]:
    return Domain(readable(support, Domain((), domain.integers), [x]), domain.integers).bounds(x)


def _as_log_gammas(term: Term) -> list[Term]:
    """On the integers, x + c is Gamma(x + c + 1)/Gamma(x + c)."""
    if term.kind != ("log", 2):
        return [term]
    return [
        Term(("log gamma", S.One), (term.constants[0] + n,), term.weight * (2 * n - 1))
        for n in (0, 1)
    ]


def _term(shape: Expr, weight: Expr, x: Symbol) -> Term:
    base, power = shape.as_base_exp()
    if base == x:
        return Term("power", (power,), weight)
    if isinstance(shape, exp) and (line := coefficients(power, x, most=1)):
        return Term("exponential", (line[1],), weight)
    if isinstance(shape, log):
        u = shape.args[0]
        if powers := coefficients(u, x, most=2):
            return Term(("log", len(powers)), tuple(c / powers[-1] for c in powers[:-1]), weight)
        if isinstance(u, gamma) and (line := coefficients(u.args[0], x, most=1)):
            return Term(("log gamma", line[1]), (line[0],), weight)
        inside = by_shape(u, x)
        constant = inside.pop(S.One, None)
        if constant is not None and len(inside) == 1 and isinstance(h := next(iter(inside)), exp):
            return Term("log exponential", (h.args[0] / x, constant / inside[h]), weight)
    return Term(shape.xreplace({x: S.Pi**S.Pi}), (), weight)


@cache
def _pattern(family_name: str) -> tuple[Family, list[Part], Domain] | None:
    """The family's own parts, with an unknown for each parameter."""
    family = all_families()[family_name]
    general, x = family(*(Dummy(name) for name in family.declared)), Dummy("x")
    whole = [general.parameters[name] for name, p in family.declared.items() if p.integer]
    domain = Domain([condition for _, condition in general.requirements()], whole)
    with suppress(Split, Impossible, NoMethodError):
        work = Work(domain.given(integers=[x] if family.discrete else []))
        return (
            general,
            _parts(general.density(x), general.region(x), x, family.discrete, work),
            domain,
        )
    return None


def _matched(
    family: type[Family], parts: list[Part], domain: Domain
) -> tuple[tuple[int, int], NamedLaw] | None:
    """The law in this family, if it is in it, with a key by which simpler names come first."""
    x = Dummy()
    ends = Domain(family(*(Dummy() for _ in family.declared)).region(x)).bounds(x)
    if not parts or [not side for side in ends] != [
        e in NOT_FINITE for e in (parts[0].lo, parts[-1].hi)
    ]:
        return None
    if (pattern := _pattern(family.__name__)) is None or len(pattern[1]) != len(parts):
        return None
    general, own, allowed = pattern
    for equations in _equations(own, parts):
        values = _solution(equations, list(general.parameters.values()), allowed & domain)
        if values is None:
            continue
        law = family(*(tidy(values[unknown], domain) for unknown in general.parameters.values()))
        # A size that is computed may be 0.
        valid = all(
            domain.holds(c) or (words.endswith(">= 1") and domain.is_nonnegative(c.lhs))
            for words, c in law.requirements()
        )
        if valid and all(
            domain.is_integer(law.parameters[k]) for k, p in family.declared.items() if p.integer
        ):
            shown = {k: v for k, v in law.parameters.items() if v != family.declared[k].default}
            key = (
                sum(len(part.terms) for part in own),
                sum(size(v) for v in shown.values() if v not in (0, 1)),
            )
            return key, NamedLaw(family.__name__, shown)
    return None


def _equations(own: list[Part], parts: list[Part]) -> Iterator[list[Expr]]:
    """For each way to pair the terms, what must vanish. A family's spare terms need weight 0."""
    if not own:
        yield []
        return
    theirs, ours = own[0], parts[0]
    ends = [a - b for a, b in zip(theirs[:2], ours[:2], strict=True) if not a.is_infinite]
    for chosen in permutations(theirs.terms, len(ours.terms)):
        pairs = list(zip(chosen, ours.terms, strict=True))
        if all(a.kind == b.kind for a, b in pairs):
            equations = [
                u - v for a, b in pairs for u, v in zip(a.constants, b.constants, strict=True)
            ]
            equations += [a.weight - b.weight for a, b in pairs]
            equations += [term.weight for term in theirs.terms if term not in chosen]
            yield from (ends + equations + rest for rest in _equations(own[1:], parts[1:]))


def _solution(
    equations: list[Expr], unknowns: list[Symbol], domain: Domain
) -> dict[Symbol, Expr] | None:
    values: dict[Symbol, Expr] = {}
    while True:
        settled = [e for e in equations if not e.has(*unknowns)]
        if any(e.has(*NOT_FINITE) or not is_zero(e, domain, thorough=False) for e in settled):
            return None
        equations = sorted(
            (e for e in equations if e not in settled), key=lambda e: sum(map(e.has, unknowns))
        )
        if not equations:
            return values if len(values) == len(unknowns) else None
        roots = (_root(e, u, unknowns, domain) for e in equations for u in unknowns if e.has(u))
        if (found := next(filter(None, roots), None)) is None:
            return None
        values = {u: substitute(v, found) for u, v in values.items()} | found
        equations = [simplified(substitute(e, found), domain) for e in equations]


def _root(
    e: Expr, unknown: Symbol, unknowns: Sequence[Symbol], domain: Domain
) -> dict[Basic, Expr] | None:
    if e.has(Min, Max):
        return None
    line = coefficients(e, unknown, most=1) or coefficients(
        factorise(e).as_numer_denom()[0], unknown, most=1
    )
    if line and len(line) == 2:
        return {unknown: factorise(-line[0] / line[1])}
    if sum(map(e.has, unknowns)) == 1:
        lower, upper = domain.bounds(unknown)
        with suppress(Split, Impossible, NoMethodError):
            ends = (lower[0][0] if lower else -S.Infinity, upper[0][0] if upper else S.Infinity)
            chart = sign_chart(e, unknown, *ends, Work(domain))
            return next(({unknown: a.hi} for a, b in pairwise(chart) if a.sign != b.sign), None)
    return None


def _gaussian(density: Expr, point: Sequence[Symbol], domain: Domain) -> NamedLaw | None:
    """A density on all of space whose logarithm is quadratic."""
    exponent = Opener(domain).logarithm(density)
    slopes = Matrix([simplified(derivative(exponent, x), domain) for x in point])
    precision = Matrix([[factorise(-derivative(slope, x)) for x in point] for slope in slopes])
    if precision.has(*point):
        return None
    covariance = precision.adjugate() / precision.det()
    mean = covariance * slopes.xreplace(dict.fromkeys(point, S.Zero))
    mean, covariance = (
        ImmutableMatrix(m.applyfunc(lambda e: tidy(e, domain))) for m in (mean, covariance)
    )
    return NamedLaw("Normal", {"mean": mean, "var": covariance})
