"""Expectations and densities. Linearity and independence come before any integral."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb

from sympy import (
    Abs,
    Add,
    Basic,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    Mul,
    S,
    Symbol,
    asin,
    ceiling,
    exp,
    floor,
    log,
    pi,
    sqrt,
)
from sympy.logic.boolalg import Boolean

from symprob.algebra.functions import Indicator, derivative
from symprob.algebra.rational import expand
from symprob.algebra.regions import as_function, indicator
from symprob.algebra.relations import conjuncts, eq, ge, is_strict, le, margin, spelled
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.switches import SWITCHES, without_switches
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Split, Work
from symprob.families.normal import Normal
from symprob.model.laws import Law, Piece
from symprob.model.model import Model
from symprob.results.errors import InputError, NoMethodError
from symprob.symbolic.measure import integrands, kernel_mass, masses

_HIGHEST_POWER_OF_A_SUM = 12
_MOST_TERMS = 2000


class Excluded(Exception):
    """The question does not arise in this case: a point off the support, or an impossible event."""


class Averages:
    """Answers for one model, in one case. It remembers what it has found."""

    def __init__(self, model: Model, work: Work) -> None:
        self.model, self.work = model, work
        self._means: dict[Expr, Expr] = {}
        self._weights: dict[Piece, Expr] = {}
        self._evidence: dict[tuple[Boolean, ...], tuple[int, Expr]] = {}

    def weight(self, piece: Piece) -> Expr:
        """The piece's probability, times the constant that its density lacks."""
        if piece not in self._weights:
            self._weights[piece] = piece.weight * (
                1 if piece.normalised else self.normalizer(piece)
            )
        return self._weights[piece]

    def normalizer(self, piece: Piece) -> Expr:
        if not piece.density.free_symbols.isdisjoint(self.model.law_of.keys() - set(piece.free)):
            parents = sorted(piece.symbols & self.model.law_of.keys() - set(piece.free), key=str)
            known = self.model.joint_domain(parents, self.work.domain)
            return 1 / as_function(lambda w: kernel_mass(piece, w), parents, known, self.work)
        mass = kernel_mass(piece, self.work)
        if mass.has(*NOT_FINITE) or mass == 0:
            raise Excluded(f"the kernel of {piece.free[0]} has mass {mass}, so it is not a law")
        return 1 / mass

    def masses(self, h: Expr, zeros: Sequence[Expr] = ()) -> dict[int, Expr]:
        laws = self.model.ancestry([h, *zeros])
        weights = {piece: self.weight(piece) for law in laws for piece in law.pieces}
        return masses(integrands(h, zeros, laws, weights, self.work), self.work)

    def expectation(self, h: Expr, events: Sequence[Boolean] = ()) -> Expr:
        if not events:
            return self.mean(h)
        within, zeros = observations(events, self.model)
        densities, evidence = self.evidence(events)
        if zeros:
            joint = self.masses(h * within, zeros).get(densities, S.Zero)
        else:
            joint = self.mean(h * within)
        return joint / evidence

    def evidence(self, events: Sequence[Boolean]) -> tuple[int, Expr]:
        """The probability or density of what is given, and how many densities it is."""
        key = tuple(events)
        if key not in self._evidence:
            within, zeros = observations(events, self.model)
            found = self.masses(within, zeros) if zeros else {0: self.mean(within)}
            if not any(found.values()):
                stated = " and ".join(map(spelled, events))
                raise Excluded(f"cannot condition on {stated}, which has probability 0")
            self._evidence[key] = min(found.items())
        return self._evidence[key]

    def density(
        self, subjects: Sequence[Expr], point: Sequence[Expr], events: Sequence[Boolean]
    ) -> Expr:
        if len(subjects) != len(point):
            raise InputError(f"a density of {len(subjects)} variables needs as many values")
        law = None if events else self.own_law(subjects)
        if law and all(
            p.free == law.pieces[0].free
            and p.continuous == law.pieces[0].continuous
            and not p.fixed
            for p in law.pieces
        ):
            return without_switches(self.written_density(law, point, closed=True), self.work)
        within, zeros = observations(events, self.model)
        densities, evidence = self.evidence(events) if events else (0, S.One)
        found = self.masses(
            within, [*zeros, *(g - y for g, y in zip(subjects, point, strict=True))]
        )
        found = {n: value for n, value in found.items() if n >= densities}
        return min(found.items())[1] / evidence if found else S.Zero

    def own_law(self, subjects: Sequence[Basic]) -> Law | None:
        """The law that declares just these variables, if it depends on no others."""
        law = self.model.law_of.get(subjects[0])
        alone = (
            law and law.variables == tuple(subjects) and law.symbols.isdisjoint(self.model.law_of)
        )
        return law if alone else None

    def written_density(self, law: Law, point: Sequence[Expr], closed: bool = False) -> Expr:
        """The density as declared, with its support as indicators. `closed` takes in the edges."""
        at = dict(zip(law.variables, point, strict=True))
        known = self.model.joint_domain(point, self.work.domain) if law.pieces[0].discrete else None
        parts = []
        for piece in law.pieces:
            region = [*piece.region, *(eq(v, value) for v, value in piece.fixed)]
            if closed and not piece.discrete and len(law.pieces) == 1:
                region = [ge(margin(c), 0) if is_strict(c) else c for c in region]
            region += [
                le(v, floor(v)) for v in piece.discrete if known and not known.is_integer(at[v])
            ]
            inside = substitute(indicator(region), at)
            parts.append(inside and self.weight(piece) * inside * substitute(piece.density, at))
        return Add(*parts)

    def mean(self, h: Expr) -> Expr:
        if (inlined := self.model.inlined(h)) != h:
            h = (
                Opener(self.model.joint_domain([inlined], self.work.domain))(inlined)
                if h.has(log)
                else inlined
            )
        weight, h = self._constant_and_random(h)
        if h == 1:
            return without_switches(weight, self.work)
        if h not in self._means:
            value = self._by_structure(h) if len(self.model.ancestry([h])) > 1 else None
            self._means[h] = self._by_integral(h) if value is None else value
        weight, mean = without_switches(weight, self.work), self._means[h]
        if mean.has(*NOT_FINITE) and not weight.has(S.ImaginaryUnit, *NOT_FINITE):
            return mean * sign if (sign := self.work.sign(weight)) else S.Zero
        return weight * mean

    def _by_integral(self, h: Expr) -> Expr:
        try:
            value = self.masses(h).get(0, S.Zero)
        except NoMethodError:  # each term may want its own order of integration
            if not h.is_Add or len(self.model.random_in(h)) < 2:
                raise
            return Add(*map(self.mean, h.args))
        if value.is_infinite and len(self.model.random_in(h)) > 1:
            known = self.model.joint_domain([h], self.work.domain)
            # The part of the other sign may be infinite too.
            self.work.trusted &= known.is_nonnegative(h) or known.is_nonpositive(h)
        return S.NaN if not value.has(*NOT_FINITE) and self._cancels_infinities(h) else value

    def _cancels_infinities(self, h: Expr) -> bool:
        """An iterated integral is the mean only if E|h| is finite, which may take conditions."""
        laws = self.model.ancestry([h])
        free = [v for law in laws for v in law.variables if any(v in p.free for p in law.pieces)]
        if len(free) < 2 or self.is_gaussian(free):
            return False
        known = self.model.joint_domain([h], self.work.domain)
        factors = [f for f in Mul.make_args(h) if not isinstance(f, Indicator)]
        signed = [f for f in factors if not (known.is_nonnegative(f) or known.is_nonpositive(f))]
        bounded = all(all(known.bounds(v)) for v in free)
        if not signed or bounded or not all(f.is_polynomial(*free) or f.is_Pow for f in signed):
            return False
        inner = self.work.branch()
        try:
            sizes = (Abs(f, evaluate=False) if f in signed else f for f in Mul.make_args(h))
            magnitude = Averages(self.model, inner).masses(Mul(*sizes)).get(0, S.Zero)
        except (NoMethodError, Split):
            self.work.trusted = False
            return False
        inner.steps = []
        self.work.adopt(inner)
        return bool(magnitude.has(*NOT_FINITE))

    def _orthant(self, factors: list[Expr]) -> Expr | None:
        """Two or three centred normal variables are all positive as their correlations say."""
        events = [
            f.args[0]
            for f in factors
            if isinstance(f, Indicator) and isinstance(f.args[0], Lt | Le | Gt | Ge)
        ]
        margins = list(map(margin, events))
        if not 2 <= len(events) == len(factors) <= 3 or not self.is_gaussian(margins):
            return None
        if any(simplified(self.mean(g), self.work.domain) != 0 for g in margins):
            return None
        scales = {g: sqrt(self.mean(g**2)) for g in margins}
        angles = (
            asin(self.mean(a * b) / (scales[a] * scales[b])) for a, b in combinations(margins, 2)
        )
        self.work.step("Sheppard's formula for an orthant")
        return (1 + 2 * Add(*angles) / pi) / 2 ** len(margins)

    def is_gaussian(self, expressions: Sequence[Expr]) -> bool:
        """Whether these are jointly normal, being linear in linearly related normal variables."""
        laws = self.model.ancestry(expressions)
        families = [law.pieces[0].family if len(law.pieces) == 1 else None for law in laws]
        normals = [family for family in families if isinstance(family, Normal)]
        if len(normals) < len(laws) or any(self.model.is_random(f.var) for f in normals):
            return False
        linear = [*expressions, *(family.mean for family in normals)]
        slopes = (derivative(e, v) for e in linear for v in self.model.random_in(e))
        return not any(e.has(*SWITCHES, floor, ceiling) for e in linear) and not any(
            map(self.model.is_random, slopes)
        )

    def _constant_and_random(self, h: Expr) -> tuple[Expr, Expr]:
        factors = Mul.make_args(h)
        random = [f for f in factors if not f.free_symbols.isdisjoint(self.model.law_of)]
        return Mul(*(f for f in factors if f not in random)), Mul(*random)

    def independent_groups(self, parts: Iterable[Basic]) -> list[list[Basic]]:
        """The parts, gathered where they share a law among their ancestors."""
        owner: dict[Symbol, int] = {}
        groups: dict[int, tuple[list[Basic], set[Symbol]]] = {}
        for number, part in enumerate(parts):
            members, laws = [part], {law.variables[0] for law in self.model.ancestry([part])}
            for other in sorted({owner[law] for law in laws if law in owner}):
                earlier, their_laws = groups.pop(other)
                members, laws = earlier + members, laws | their_laws
            groups[number] = members, laws
            owner |= dict.fromkeys(laws, number)
        return [members for members, _ in groups.values()]

    def _by_structure(self, h: Expr) -> Expr | None:
        factors = [g for f in Mul.make_args(h) for g in _separated(f)]
        groups = [Mul(*group) for group in self.independent_groups(factors)]
        if len(groups) > 1:
            return self._of_independent_factors(groups)
        if (value := self._orthant(factors)) is not None:
            return value
        if h.is_Add:
            value = Add(*map(self.mean, h.args))
            apart = len(self.independent_groups(h.args)) == len(h.args)
            return None if value.has(S.NaN) and not apart else simplified(value, self.work.domain)
        if h.is_Pow and h.exp.is_Integer and 1 < h.exp <= _HIGHEST_POWER_OF_A_SUM:
            parts = [Add(*group) for group in self.independent_groups(Add.make_args(h.base))]
            if sum(map(self.model.is_random, parts)) > 1:
                return self._of_power_of_sum(parts, h.exp.p)
        two_sums = len(factors) == 2 and all(f.is_Add for f in factors)
        if two_sums and (value := self._of_product_of_sums(*factors)) is not None:
            return value
        if any(f.as_base_exp()[0].is_Add and f.as_base_exp()[1].is_Integer for f in factors):
            terms = self._multiplied_out(factors)
            if terms is not None and terms.is_Add:
                return self._by_structure(terms)
        return None

    def _multiplied_out(self, factors: list[Expr]) -> Expr | None:
        """Sums of several variables, multiplied out so that each term may factor."""
        terms = [S.One]
        for factor in factors:
            base, power = factor.as_base_exp()
            opens = base.is_Add and power.is_Integer and 0 < power <= _HIGHEST_POWER_OF_A_SUM
            opens = opens and len(self.model.random_in(base)) > 1
            for part in [base] * power.p if opens else [factor]:
                summands = part.args if opens else (part,)
                terms = list(Add.make_args(Add(*(a * b for a in terms for b in summands))))
                if len(terms) > _MOST_TERMS:
                    return None
        gathered: dict[Expr, list[Expr]] = defaultdict(list)
        for weight, random in map(self._constant_and_random, terms):
            gathered[random].append(weight)
        return Add(*(Mul(Add(*weights), random) for random, weights in gathered.items()))

    def _of_independent_factors(self, groups: list[Expr]) -> Expr:
        means = [self.mean(group) for group in groups]
        if any(mean.is_infinite for mean in means):
            # An infinite mean times a factor of both signs has two infinite parts.
            signs = self.model.joint_domain(groups, self.work.domain)
            if not all(signs.is_nonnegative(g) or signs.is_nonpositive(g) for g in groups):
                raise NoMethodError("an infinite mean is multiplied by a factor of unknown sign")
        return Mul(*means)

    def _of_power_of_sum(self, parts: list[Expr], order: int) -> Expr | None:
        """The cumulants of independent parts add up."""
        cumulants: list[list[Expr]] = [[] for _ in range(order)]
        for part in parts:
            moments = [self.mean(part**n) for n in range(order + 1)]
            if any(moment.has(*NOT_FINITE) for moment in moments):
                return S.Infinity if order % 2 == 0 else None
            own: list[Expr] = []
            for n in range(1, order + 1):
                own.append(simplified(moments[n] - _from_lower(own, moments, n), self.work.domain))
                cumulants[n - 1].append(own[-1])
        totals = [simplified(Add(*terms), self.work.domain) for terms in cumulants]
        moments = [S.One]
        for n in range(1, order + 1):
            moments.append(totals[n - 1] + _from_lower(totals, moments, n))
        self.work.step("the cumulants of independent terms add up")
        return simplified(moments[order], self.work.domain)

    def _of_product_of_sums(self, first: Expr, second: Expr) -> Expr | None:
        """E[AB] is E[A] E[B] plus the covariances within each independent group."""
        groups = self.independent_groups(dict.fromkeys(first.args + second.args))
        if sum(self.model.is_random(group[0]) for group in groups) < 3:
            return None
        left, right, terms = (
            set(first.args),
            set(second.args),
            [self.mean(first) * self.mean(second)],
        )
        for group in groups:
            a, b = (Add(*(term for term in group if term in side)) for side in (left, right))
            terms.append(self.mean(a * b) - self.mean(a) * self.mean(b))
        value = Add(*terms)
        return None if value.has(*NOT_FINITE) else simplified(value, self.work.domain)


def _from_lower(cumulants: list[Expr], moments: list[Expr], n: int) -> Expr:
    """The n-th moment less the n-th cumulant."""
    return Add(*(comb(n - 1, j - 1) * cumulants[j - 1] * moments[n - j] for j in range(1, n)))


def _separated(factor: Expr) -> list[Expr]:
    """The factors that a power of a sum, or the indicator of a conjunction, falls into."""
    if isinstance(factor, exp):
        return [exp(term) for term in Add.make_args(expand(factor.args[0]))]
    if factor.is_Pow and factor.exp.is_Add and factor.base.is_Atom and factor.base != 0:
        return [factor.base**term for term in factor.exp.args]
    if isinstance(factor, Indicator):
        return list(map(Indicator, conjuncts(factor.args)))
    return [factor]


def observations(events: Sequence[Boolean], model: Model) -> tuple[Expr, list[Expr]]:
    """The indicator of the events that are not equations, and what the equations set to zero."""
    parts = list(conjuncts(events))
    equations = [e for e in parts if isinstance(e, Eq) and model.is_random(e)]
    return indicator(e for e in parts if e not in equations), list(map(margin, equations))
