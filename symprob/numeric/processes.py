"""The members and statistics of samples and chains, as variables of a Case.

Each is bound under its own expression. A statistic gets a law of its own where one can be had;
otherwise the members of a small sample are written out.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sympy import Basic, Expr, Integer, Product, Sum, Symbol

from symprob.model.laws import Chain, Law, Sample
from symprob.model.model import Kind, Model
from symprob.model.processes import STATISTICS, Distinct, Member, OrderStatistic
from symprob.model.quantities import Quantity
from symprob.numeric import terms
from symprob.numeric.measure import Case, Measure
from symprob.numeric.terms import ONE, ZERO, Term, add, compare, mul, number, sub, term
from symprob.numeric.translation import Bindings
from symprob.results.errors import NoMethodError

MOST_WRITTEN = 12  # members
_FEW = 2  # members that are cheaper to write out than to convolve


def is_statistic(e: Basic) -> bool:
    """Whether this is a member, or a statistic of several."""
    if isinstance(e, Sum | Product):
        return any(not part.is_Symbol for part in uses([e.function], within_quantities=False))
    return isinstance(e, STATISTICS)


def uses(expressions: Iterable[Basic], within_quantities: bool = True) -> Iterator[Basic]:
    """The outermost statistics and the other symbols that these vary with."""
    for e in expressions:
        if e.is_Symbol or is_statistic(e):
            yield e
        elif not isinstance(e, Quantity):
            yield from uses(e.args, within_quantities)
        elif within_quantities:
            varying = [item for item in e.given if item not in e.events]
            yield from uses([*e.operands[e.subjects :], *varying])


def shaping_symbols(e: Basic, model: Model) -> set[Symbol]:
    """The parameters in the sizes, subscripts and ranks, which shape the computation."""
    processes = [law.process for law in model.ancestry([e]) if law.process]
    if not processes:
        return set()
    places = [p.size for p in processes if isinstance(p, Sample)]
    places += [arg for part in e.atoms(*STATISTICS) for arg in part.args[1:]]
    places += [end for s in e.atoms(Sum, Product) if is_statistic(s) for end in s.args[1:]]
    return set().union(*(place.free_symbols for place in places)) - model.law_of.keys()


def whole_number(t: Term) -> int:
    if t.op != "number" or t.data.denominator != 1:
        raise NoMethodError("a size or a subscript is not a number")
    return int(t.data)


def _between(lo: Term, x: Term, hi: Term) -> list[Term]:
    endless = (terms.MINUS_INFINITY, terms.INFINITY)
    pairs = ((lo, sub(x, lo)), (hi, sub(hi, x)))
    return [compare("nonnegative", gap) for end, gap in pairs if end not in endless]


def _share(chance: Term, count: Term) -> Term:
    """chance^count / count!, a factor of a multinomial probability."""
    if count in (ZERO, ONE):
        return ONE if count is ZERO else chance
    return terms.div(terms.power(chance, count), term("gamma", add(count, ONE)))


class Processes:
    def __init__(self, measure: Measure, model: Model) -> None:
        self.measure, self.translate, self.model = measure, measure.translate, model

    def cases(self, expressions: Sequence[Basic], bound: Bindings) -> list[Case]:
        """The joint law of all that these mention."""
        laws = self.model.ancestry(expressions)
        if not any(law.process for law in laws):
            return self.measure.cases(laws, bound)
        pieces = [piece for law in laws for piece in law.pieces]
        stated = [
            e for p in pieces for e in (p.density, p.weight, *p.region, *dict(p.fixed).values())
        ]
        used = list(dict.fromkeys(uses([*expressions, *stated])))
        bare = set(uses(expressions)).union(*(law.symbols for law in laws))
        found = [Case(bound)]
        for law in laws:
            own = [e for e in used if not e.is_Symbol and self._is_of(e, law)]
            if not isinstance(law.process, Sample) or not bare.isdisjoint(law.variables):
                found = self.measure.extended(found, law)
            if own and isinstance(law.process, Chain):
                found = [self._path(case, law.variables[0], law.process, own) for case in found]
            elif own and isinstance(law.process, Sample):
                size = self.translate(law.process.size, found[0].bound)
                found = self._sample(found, law, law.process.size, size, own)
        return found

    def _is_of(self, statistic: Basic, law: Law) -> bool:
        return bool(law.process and statistic.args[0].has(*law.variables))

    def _path(self, case: Case, x: Symbol, chain: Chain, own: list[Basic]) -> Case:
        """The states at the times that are mentioned, each given the one before."""
        if all(isinstance(e, Member) for e in own):
            times = {e: self.translate(e.args[1], case.bound) for e in own}
        else:
            last = max(self._last_time(e, case.bound) for e in own)
            times = {Member(x, Integer(k)): number(k) for k in range(last + 1)}
        later = list(dict.fromkeys(t for t in times.values() if t is not ZERO))
        if len(later) > 1:
            later.sort(key=lambda t: whole_number(sub(t, next(iter(times.values())))))
        entries = [self.translate(entry, case.bound) for row in chain.rows for entry in row]
        state = {ZERO: case.bound[x]} | {t: terms.variable(discrete=True) for t in later}
        for a, b in pairwise(state):
            case = case.over(state[b]).times(
                *_between(ONE, state[b], number(len(chain.rows))),
                term("passage", sub(b, a), state[a], state[b], *entries),
            )
        return case.binding({e: state[t] for e, t in times.items()})

    def _last_time(self, e: Basic, bound: Bindings) -> int:
        end = e.args[1] if isinstance(e, Member) else e.args[-1][-1]
        last = whole_number(self.translate(end, bound)) + (not isinstance(e, Member))
        if last > MOST_WRITTEN:
            raise NoMethodError("the path is too long to write out")
        return last

    def _sample(
        self, found: list[Case], law: Law, size: Expr, count: Term, own: list[Basic]
    ) -> list[Case]:
        kinds = {type(e) for e in own}
        few = count.op == "number" and count.data <= _FEW
        try:
            if kinds == {OrderStatistic}:
                return [self._ordered(case, law, own) for case in found]
            if kinds == {Distinct} and len(own) == 1:
                return [each for case in found for each in self._distinct(case, law, own[0])]
            if Sum in kinds and kinds <= {Sum, Member} and not few:
                members = self._written(found, law, self._subscripts(own, found[0].bound))
                return [self._summed(case, law, own) for case in members]
        except NoMethodError:
            pass
        if kinds == {Member}:
            return self._written(found, law, self._subscripts(own, found[0].bound))
        return self._written(found, law, range(1, whole_number(count) + 1))

    def _subscripts(self, own: list[Basic], bound: Bindings) -> list[int]:
        members = (e for e in own if isinstance(e, Member))
        return sorted({whole_number(self.translate(e.args[1], bound)) for e in members})

    def _written(self, found: list[Case], law: Law, subscripts: Sequence[int]) -> list[Case]:
        if len(subscripts) > MOST_WRITTEN:
            raise NoMethodError("the sample is too large to write out")
        for i in map(Integer, subscripts):
            found = [
                replace(new, bound=case.bound).binding(
                    {Member(x, i): new.bound[x] for x in law.variables}
                )
                for case in found
                for new in self.measure.extended([case], law)
            ]
        return found

    def _one_member(self, case: Case, law: Law, body: Expr) -> list[Case]:
        """The law of one member, given all before it. `body` may mention no other sample."""
        others = self.model.random_in(body) - set(law.variables)
        if body.has(*STATISTICS) or any(self.model.law_of[x].process for x in others):
            raise NoMethodError("the statistic is not of this sample alone")
        return self.measure.extended([Case(case.bound)], law)

    def _lattice(self, case: Case, law: Law, body: Expr, k: Term) -> list[list[Term]]:
        """For each piece: the body's value, the mass, and the limits of k."""
        rows = []
        for piece in self._one_member(case, law, body):
            if len(piece.variables) > 1 or not all(x.data.discrete for x in piece.variables):
                raise NoMethodError("the law is not on the integers")
            value, total = self.translate(body, piece.bound), piece.total()
            if not piece.variables:
                rows.append([value, total, ZERO, ZERO])
                continue
            *outside, over = terms.factors(total)
            parts = value, mul(*outside, over.args[0])
            ends = terms.ceiling(over.args[1]), terms.floor(over.args[2])
            rows.append([*(terms.substitute(t, {over.data: k}) for t in parts), *ends])
        return rows

    def _distinct(self, case: Case, law: Law, e: Basic) -> list[Case]:
        if self.model.kind(e.args[0]) is Kind.CONTINUOUS:
            return [case.binding({e: ONE})]
        k, size = terms.variable(discrete=True), self.translate(e.args[1], case.bound)
        parts = [t for row in self._lattice(case, law, e.args[0], k) for t in row]
        chance = term("all different", size, *parts, data=k)
        outcomes = ((ONE, chance), (ZERO, sub(ONE, chance)))
        return [case.binding({e: value}).times(weight) for value, weight in outcomes]

    def _summed(self, case: Case, law: Law, own: list[Basic]) -> Case:
        """Sums of one function, cut into blocks and the members that are mentioned singly."""
        sums = [e for e in own if isinstance(e, Sum)]
        bodies = {
            e.function.xreplace({Member(x, e.limits[0][0]): x for x in law.variables}) for e in sums
        }
        body = bodies.pop()
        if bodies or any(len(e.limits) > 1 or body.has(e.limits[0][0]) for e in sums):
            raise NoMethodError("the sums are not of one function")
        if any(set(uses([e.function])) & set(law.variables) for e in sums):
            raise NoMethodError("a sum mentions the typical member")
        if not self.model.is_whole(body):
            raise NoMethodError("the terms are not integers")
        ranges = {e: [self.translate(end, case.bound) for end in e.limits[0][1:]] for e in sums}
        if len(own) == 1:
            lo, hi = ranges[own[0]]
            case, total = self._block(case, law, body, terms.largest([add(sub(hi, lo), ONE), ZERO]))
            return case.binding({own[0]: total})
        spans = {e: range(whole_number(lo), whole_number(hi) + 1) for e, (lo, hi) in ranges.items()}
        single = self._subscripts(own, case.bound)
        blocks: dict[frozenset[Basic], int] = {}  # how many members are in just these sums
        for i in set().union(*spans.values()).difference(single):
            inside = frozenset(e for e in sums if i in spans[e])
            blocks[inside] = blocks.get(inside, 0) + 1
        parts: dict[Basic, list[Term]] = {e: [] for e in sums}
        for inside, count in blocks.items():
            case, total = self._block(case, law, body, number(count))
            for e in inside:
                parts[e].append(total)
        for e in sums:
            at = ({**case.bound, e.limits[0][0]: number(i)} for i in single if i in spans[e])
            parts[e] += [self.translate(e.function, bound) for bound in at]
        return case.binding({e: add(*parts[e]) for e in sums})

    def _block(self, case: Case, law: Law, body: Expr, count: Term) -> tuple[Case, Term]:
        k, total = terms.variable(discrete=True), terms.variable(discrete=True)
        rows = self._lattice(case, law, body, k)
        ends: list[Term] = []
        for value, _, *limits in rows:
            if value.op in terms.CONDITIONS:
                ends += [ZERO, ONE]
            elif len(terms.polynomial(value, k)) in (1, 2):
                ends += [terms.substitute(value, {k: end}) for end in limits]
            else:
                raise NoMethodError("the range of the terms is not evident")
        least = mul(count, terms.smallest(ends))
        most = terms.INFINITY if terms.INFINITY in ends else mul(count, terms.largest(ends))
        mass = term("convolution", count, total, least, *(t for row in rows for t in row), data=k)
        return case.over(total).times(*_between(least, total, most), mass), total

    def _ordered(self, case: Case, law: Law, own: list[Basic]) -> Case:
        """The other members fall in the gaps between those mentioned, by a multinomial law."""
        body, size = own[0].args[0], self.translate(own[0].args[2], case.bound)
        rank = {e: self.translate(e.args[1], case.bound) for e in own}
        ranks, pieces = list(dict.fromkeys(rank.values())), self._one_member(case, law, body)
        discrete = self.model.kind(body) is Kind.DISCRETE
        plain = (
            len(ranks) == 1 and self.model.is_whole(body)
            if discrete
            else self.model.kind(body) is Kind.CONTINUOUS
        )
        if not plain or any(e.args[::2] != own[0].args[::2] for e in own):
            raise NoMethodError("these order statistics have no joint law here")
        if len(ranks) > 1:
            ranks.sort(key=whole_number)

        def at(x: Term) -> Term:
            pinned = (c for p in pieces for c in self.measure.pinned(p, body, x, discrete))
            return add(*(c.total() for c in pinned))

        def within(lo: Term | None, hi: Term | None) -> Term:
            totals = []
            for piece in pieces:
                value = self.translate(body, piece.bound)
                gaps = [sub(b, a) for a, b in ((lo, value), (value, hi)) if a and b]
                totals.append(piece.total(mul(*(compare("positive", gap) for gap in gaps))))
            return add(*totals)

        values = [terms.variable(discrete) for _ in ranks]
        counts = [sub(sub(b, a), ONE) for a, b in pairwise([ZERO, *ranks, add(size, ONE)])]
        chances = [within(*pair) for pair in pairwise([None, *values, None])]
        if discrete:
            weights = _with_ties(at(values[0]), chances, counts, size)
        else:
            weights = [compare("positive", sub(b, a)) for a, b in pairwise(values)]
            weights += [*map(at, values), *map(_share, chances, counts)]
        case = case.over(*values).times(term("gamma", add(size, ONE)), *weights)
        return case.binding({e: values[ranks.index(rank[e])] for e in own})


def _with_ties(mass: Term, chances: list[Term], counts: list[Term], size: Term) -> list[Term]:
    """On each side lie at most so many members, and all the others tie."""
    sides = [ZERO if count is ZERO else terms.variable(discrete=True) for count in counts]
    total = mul(_share(mass, sub(size, add(*sides))), *map(_share, chances, sides))
    for side, count in zip(sides, counts, strict=True):
        total = total if side is ZERO else term("sum", total, ZERO, count, data=side)
    return [*(f for f in terms.factors(mass) if f.op in terms.CONDITIONS), total]
