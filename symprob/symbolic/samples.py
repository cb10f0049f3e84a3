"""Replaces the members and statistics of a sample by ordinary variables, whatever its size."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cmp_to_key
from itertools import pairwise
from typing import TypeVar

from sympy import Add, Basic, Dummy, Eq, Expr, Mul, Product, S, Sum, Symbol, Tuple, exp, log

from symprob.algebra.functions import Indicator
from symprob.algebra.polynomials import coefficients, rising
from symprob.algebra.rational import expand
from symprob.algebra.regions import as_function
from symprob.algebra.relations import ge
from symprob.algebra.rewriting import bottom_up, rebuilt, substitute
from symprob.algebra.special import gamma_of
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Split, Work
from symprob.families.chi_squared import ChiSquared
from symprob.families.normal import Normal
from symprob.model.laws import Law, Piece, Sample, named, table
from symprob.model.model import Kind, Model
from symprob.model.processes import Distinct, Member, OrderStatistic
from symprob.results.errors import NoMethodError
from symprob.symbolic.averages import Averages
from symprob.symbolic.extremes import law_of_order_statistics
from symprob.symbolic.shapes import Shape
from symprob.symbolic.sums import law_of_sum

T = TypeVar("T")

_HIGHEST_DEGREE = 12


@dataclass(frozen=True)
class Block:
    """The members lo..hi of a sample. Different blocks are independent, given the parents."""

    lo: Expr
    hi: Expr

    @property
    def count(self) -> Expr:
        return expand(self.hi - self.lo + 1)


def without_samples(
    question: Tuple, averaged: bool, model: Model, work: Work
) -> tuple[Tuple, Model]:
    for law in reversed(model.ancestry([question])):
        if isinstance(law.process, Sample):
            reducer = _Reducer(law, law.process.size, model, work)
            question = reducer.reduced(question, averaged)
            model = replace(model, laws=(*model.laws, *reducer.laws))
    return question, model


class _Reducer:
    def __init__(self, law: Law, size: Expr, model: Model, work: Work) -> None:
        self.law, self.size, self.model, self.work = law, size, model, work
        self.alone, self.parents = model.given_parents(law)
        self.laws: list[Law] = []
        self.sums: dict[Symbol, tuple[Expr, Block]] = {}  # each of g(X) over a block

    def given_parents(self, derive: Callable[[Work], T]) -> T:
        """Derive something of one member, with the variables that its law mentions held fixed."""
        inner = replace(self.work.branch(), domain=self.work.domain & self.alone.domain)
        try:
            value = derive(inner)
        except Split as split:
            if split.margin.has(*self.parents):
                raise NoMethodError(
                    "a member's law changes its form with the variables above it"
                ) from None
            raise
        if any(condition.has(*self.parents) for condition in inner.conditions):
            raise NoMethodError(
                "a member's moments exist only for some values of the variables above it"
            )
        self.work.adopt(inner)
        return value

    def reduced(self, question: Tuple, averaged: bool) -> Tuple:
        variables = self.law.variables
        ordered = [s for s in question.atoms(OrderStatistic, Distinct) if s.args[0].has(*variables)]
        question = self._with_plain_sums(question)
        members = [m for m in question.atoms(Member) if m.args[0] in variables]
        if ordered:
            if members or self.sums or len({(type(s), s.args[0]) for s in ordered}) > 1:
                raise NoMethodError("order statistics are mixed with other uses of their sample")
            return substitute(question, self._of_whole_sample(ordered))
        question = self._in_blocks(question, members)
        for block in dict.fromkeys(block for _, block in self.sums.values()):
            own = {
                s: g for s, (g, where) in self.sums.items() if where == block and question.has(s)
            }
            subject, *events = question
            if (
                averaged
                and not Tuple(*events).has(*own)
                and (mean := self._mean(subject, own, block)) is not None
            ):
                question = Tuple(mean, *events)
            elif len(own) > 1:
                plainer = substitute(question, self._gaussian_sums(own, block.count))
                question = bottom_up(plainer, lambda e: expand(e) if e.is_Add else e)
            elif own:
                ((symbol, g),) = own.items()
                question = substitute(question, {symbol: self._sum_variable(g, block.count)})
        return question

    def _with_plain_sums(self, e: Basic) -> Basic:
        """Write each sum over the sample by symbols for sums of functions of one member."""
        if e.is_Atom or not e.has(Sum, Product) or not e.has(*self.law.variables):
            return e
        if not isinstance(e, Sum | Product):
            return rebuilt(e, tuple(map(self._with_plain_sums, e.args)))
        i, lo, hi = e.limits[-1]
        body = self._with_plain_sums(
            e.func(e.function, *e.limits[:-1]) if len(e.limits) > 1 else e.function
        )
        current = {Member(v, i): Dummy(v.name) for v in self.law.variables}
        body, back = body.xreplace(current), {d: m.args[0] for m, d in current.items()}
        if body.has(i) or any(
            block.lo.has(i) or block.hi.has(i) for _, block in self.sums.values()
        ):
            raise NoMethodError("the terms of the sum differ by more than their member")
        if isinstance(e, Product):
            known = self.model.joint_domain(self.law.variables, self.work.domain)
            if not known.is_positive(body.xreplace(back)):
                raise NoMethodError("the factors of the product may be zero or negative")
            body = log(body)
        terms = []
        # A function of the member alone is kept whole, since its parts have no law of their own.
        alone = not body.has(*self.sums) and not all(coefficients(body, d, most=1) for d in back)
        for term in [body] if alone else Add.make_args(expand(body)):
            weight, g = term.as_independent(*back, as_Add=False)
            if g.has(Member, OrderStatistic, *self.sums):
                raise NoMethodError("a statistic stands inside a function of each member")
            terms.append(
                weight * (hi - lo + 1 if g == 1 else self._symbol(g.xreplace(back), Block(lo, hi)))
            )
        return Add(*terms) if isinstance(e, Sum) else exp(Add(*terms))

    def _symbol(self, g: Expr, block: Block) -> Symbol:
        symbol = next((s for s, meaning in self.sums.items() if meaning == (g, block)), Dummy("S"))
        self.sums[symbol] = g, block
        return symbol

    def _in_blocks(self, question: Tuple, members: Sequence[Member]) -> Tuple:
        """Cut the sample where a sum starts or ends, and around each member that is named."""
        places = {member.args[1] for member in members}
        blocks = [block for _, block in self.sums.values()] + [Block(i, i) for i in places]
        if not places and len(set(blocks)) == 1:
            return question
        cuts = sorted_distinct([end for b in blocks for end in (b.lo - 1, b.hi)], self.work)
        position = {end: n for n, group in enumerate(cuts) for end in group}
        parts = [Block(below[0] + 1, above[0]) for below, above in pairwise(cuts)]
        singles: dict[int, dict[Basic, Basic]] = {}
        for place in places:
            if position[place] - 1 not in singles:
                singles[position[place] - 1] = names = {
                    v: Dummy(v.name) for v in self.law.variables
                }
                self.laws.append(replace(self.law, process=None).substitute(names))
        new = {m: singles[position[m.args[1]] - 1][m.args[0]] for m in members}
        whole, self.sums = self.sums, {}
        for symbol, (g, block) in whole.items():
            covered = range(position[block.lo - 1], position[block.hi])
            new[symbol] = Add(
                *(
                    substitute(g, singles[n]) if n in singles else self._symbol(g, parts[n])
                    for n in covered
                )
            )
        return substitute(question, new)

    def _mean(self, h: Expr, sums: dict[Symbol, Expr], block: Block) -> Expr | None:
        """Average h over a block, if it is a polynomial in the sums times their exponential."""
        terms = []
        for term in Add.make_args(expand(h)):
            weight, rest = term.as_independent(*sums, as_Add=False)
            tilt, factors = [], []
            for factor in Mul.make_args(rest) if rest != 1 else ():
                base, power = factor.as_base_exp()
                if base in sums and power.is_Integer and 0 < power <= _HIGHEST_DEGREE:
                    factors += [sums[base]] * power.p
                    continue
                slopes = {s: coefficients(power, s, most=1) for s in sums}
                if base.has(*sums) or not all(
                    line and not line[-1].has(*sums) for s, line in slopes.items() if power.has(s)
                ):
                    return None
                offset = substitute(power, dict.fromkeys(sums, S.Zero))
                weight *= base**offset
                tilt.append(base ** expand(substitute(power, sums) - offset))
            if self.model.random_in(Mul(*tilt)) - {*self.law.variables} or Mul(*tilt).has(
                *self.sums, *(v for law in self.laws for v in law.variables)
            ):
                return None
            terms.append(weight * self._moment(factors, Mul(*tilt), block.count))
        self.work.step(
            "group the terms by which members coincide, as different members are independent"
        )
        return Add(*terms)

    def _moment(self, factors: Sequence[Expr], tilt: Expr, count: Expr) -> Expr:
        """Each way to share the factors among r members occurs n (n-1) ... (n-r+1) times."""
        ways: Counter[tuple[Expr, ...]] = Counter({(): 1})
        for g in factors:
            shared: Counter[tuple[Expr, ...]] = Counter()
            for way, number in ways.items():
                for i in range(len(way) + 1):
                    grown = (*way[:i], g * Mul(*way[i : i + 1]), *way[i + 1 :])
                    shared[tuple(sorted(grown, key=hash))] += number
            ways = shared
        means = {g: self._of_member(g * tilt) for g in {S.One}.union(*ways)}
        return Add(
            *(
                number
                * rising(count - len(way) + 1, len(way))
                * means[S.One] ** (count - len(way))
                * Mul(*map(means.get, way))
                for way, number in ways.items()
            )
        )

    def _of_member(self, g: Expr) -> Expr:
        known = self.work.domain & self.alone.domain
        mean = as_function(
            lambda w: simplified(Averages(self.alone, w).mean(g), w.domain),
            self.parents,
            known,
            self.work,
        )
        if mean.has(*NOT_FINITE):
            raise NoMethodError("a member lacks a moment that the statistic needs")
        return mean

    def _sum_variable(self, g: Expr, count: Expr) -> Expr:
        if not self.model.is_random(count) and not self.work.decide(ge(count, 1)):
            return S.Zero

        def derive(inner: Work) -> tuple[Expr, Law]:
            inner.domain = inner.domain.given(ge(count, 1))
            return law_of_sum([(g, count)], self.alone, inner)

        value, law = self.given_parents(derive)
        if self.model.is_random(count) and not self.alone.domain.is_positive(count):
            some = [
                replace(piece, weight=piece.weight * Indicator(ge(count, 1)))
                for piece in law.pieces
            ]
            none = Piece(fixed=((law.variables[0], S.Zero),), weight=Indicator(Eq(count, 0)))
            law = replace(law, pieces=(*some, none))
        self.laws.append(law)
        return value

    def _gaussian_sums(self, sums: dict[Symbol, Expr], count: Expr) -> dict[Basic, Basic]:
        """In a normal sample the spread is chi-squared, and independent of the mean."""
        family, x = self.law.pieces[0].family, self.law.variables[0]
        polynomials = {s: coefficients(g, x, most=2) for s, g in sums.items()}
        if (
            len(self.law.pieces) > 1
            or not isinstance(family, Normal)
            or not all(polynomials.values())
        ):
            raise NoMethodError("the joint law of several sums over one sample is not known")
        if self.model.is_random(count) or not self.work.decide(ge(count, 2)):
            raise NoMethodError("the sample may have too few members for a spread")
        mean, spread = Dummy("M"), Dummy("V")
        self.laws += [
            named(mean, Normal(family.mean, family.var / count)),
            named(spread, ChiSquared(count - 1)),
        ]
        self.work.step(
            "by Cochran's theorem the spread is chi-squared, and independent of the mean"
        )
        powers = (count, count * mean, count * mean**2 + family.var * spread)
        return {s: Add(*map(Mul, p or (), powers)) for s, p in polynomials.items()}

    def _of_whole_sample(self, statistics: Sequence[Expr]) -> dict[Basic, Basic]:
        subject = statistics[0].args[0]
        if len({s.args[-1] for s in statistics}) > 1:
            raise NoMethodError("the order statistics are of different parts of the sample")
        size = statistics[0].args[-1]
        if isinstance(statistics[0], Distinct):
            p, flag = (
                self.given_parents(lambda w: self._all_different(subject, size, w)),
                Dummy("D"),
            )
            self.laws.append(table([flag], [([S.One], p), ([S.Zero], 1 - p)]))
            return {statistics[0]: flag}
        if self.model.is_random(size) and not self.alone.domain.is_positive(size):
            raise NoMethodError("the sample may be empty")
        groups = sorted_distinct([s.args[1] for s in statistics], self.work)
        ranks = [size if size in group else group[0] for group in groups]
        law = self.given_parents(
            lambda w: law_of_order_statistics(subject, ranks, size, self.alone, w)
        )
        self.laws.append(law)
        of_rank = {
            rank: y for group, y in zip(groups, law.variables, strict=True) for rank in group
        }
        return {s: of_rank[s.args[1]] for s in statistics}

    def _all_different(self, subject: Expr, size: Expr, work: Work) -> Expr:
        """Of m equally likely values, n members take different ones in m!/(m - n)! of m^n ways."""
        if self.alone.kind(subject) is Kind.CONTINUOUS:
            return S.One
        shape = Shape(subject, (), self.alone, work)
        masses = {part.value for part in shape.density()}
        if len(masses) != 1 or (mass := masses.pop()).has(shape.x):
            raise NoMethodError("coincidences are counted only for equally likely values")
        m = expand(1 / mass)
        value = (
            gamma_of(m + 1) / (gamma_of(m - size + 1) * m**size)
            if work.decide(ge(m, size))
            else S.Zero
        )
        work.step("count the ways for all members to differ", None, value)
        return value


def sorted_distinct(values: Sequence[Expr], work: Work) -> list[list[Expr]]:
    """The values in rising order, equal ones together. May raise Split."""
    groups: list[list[Expr]] = []

    def compare(a: Expr, b: Expr) -> int:
        return work.sign(a - b)

    for value in sorted(sorted(set(values), key=str), key=cmp_to_key(compare)):
        if groups and work.sign(value - groups[-1][0]) == 0:
            groups[-1].append(value)
        else:
            groups.append([value])
    return groups
