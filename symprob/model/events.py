"""Arbitrary events, as 0/1 variables whose joint law is a table.

The unknowns are the probabilities of the intersections. By inclusion and exclusion each cell of the
table is linear in them, and each assumed equation eliminates one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product

from sympy import Add, And, Basic, Eq, Expr, Mul, Ne, Not, Or, Rel, S, Symbol, fraction
from sympy.logic.boolalg import Boolean

from symprob.algebra.domain import Domain
from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import expand, factorise, size
from symprob.algebra.relations import conjuncts, eq, ge, gt, is_strict, le, margin
from symprob.model.laws import Law, table
from symprob.model.model import Model
from symprob.model.projection import Inequality, linear, project
from symprob.model.quantities import Probability, Quantity, is_event
from symprob.results.errors import InputError, NoMethodError

MOST_IN_ONE_TABLE = 10
_MOST_CHECKED_AT_ONCE = 6
_MOST_TESTED = 40  # constraints; the domain's own test sees what is not linear, and is slower

Meet = frozenset[Symbol]  # an intersection of events
Polynomial = dict[Meet, int]  # in their indicators


def occurs(variable: Symbol) -> Boolean:
    return eq(variable, 1)


def marked(variable: Symbol) -> Law:
    """The law of an event about which nothing is assumed."""
    probability = Symbol(f"P({variable})")
    return _table([variable], [((0,), 1 - probability), ((1,), probability)])


def _table(variables: Sequence[Symbol], cells: Iterable[tuple[Sequence[int], Expr]]) -> Law:
    """The domain says that the cells are not negative, so the law need not."""
    rows = [(tuple(map(S, values)), probability) for values, probability in cells]
    return replace(table(variables, rows), requirements=())


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    found: Polynomial = {}
    for (a, c), (b, d) in product(p.items(), q.items()):
        found[a | b] = found.get(a | b, 0) + c * d
    if len(found) > 2**MOST_IN_ONE_TABLE:
        raise NoMethodError(f"an assumption may combine at most {MOST_IN_ONE_TABLE} events")
    return {meet: c for meet, c in found.items() if c}


def _complement(p: Polynomial) -> Polynomial:
    return {meet: -c for meet, c in p.items()} | {Meet(): 1 - p.get(Meet(), 0)}


def _indicator(event: Basic) -> Polynomial:
    if event is S.true or event is S.false:
        return {Meet(): int(event is S.true)}
    if isinstance(event, And):
        return reduce(_times, map(_indicator, event.args))
    if isinstance(event, Or):
        return _complement(reduce(_times, (_complement(_indicator(e)) for e in event.args)))
    if isinstance(event, Not):
        return _complement(_indicator(event.args[0]))
    if not (isinstance(event, Eq | Ne) and event.lhs.is_Symbol and event.rhs == 1):
        raise NoMethodError("an assumption may combine events only by `and`, `or` and `not`")
    happens = {Meet([event.lhs]): 1}
    return happens if isinstance(event, Eq) else _complement(happens)


def _all(events: Sequence[Boolean]) -> Boolean:
    return events[0] if len(events) == 1 else And(*events)


@dataclass(frozen=True)
class Events:
    """Arbitrary events, and what is assumed of them."""

    variables: tuple[Symbol, ...] = ()
    groups: tuple[Meet, ...] = ()  # each is of mutually independent events
    facts: tuple[Rel, ...] = ()  # relations between their probabilities

    @property
    def symbols(self) -> set[Symbol]:
        """The events that something is assumed of, and the parameters in that."""
        return set().union(*self.groups, *(fact.free_symbols for fact in self.facts))

    def _require_ours(self, event: Basic) -> None:
        if not is_event(event) or not event.free_symbols <= set(self.variables):
            raise NoMethodError("assumptions about random variables are not supported")

    def assuming(self, condition: Boolean, model: Model) -> Events:
        facts = tuple(conjuncts([condition]))
        for fact in facts:
            if not isinstance(fact, Rel):
                raise NoMethodError("a choice between assumptions about events is not supported")
            for quantity in fact.atoms(Quantity):
                for event in (quantity.subject, *quantity.given):
                    self._require_ours(event)
            for variable in model.random_in(fact):
                self._require_ours(occurs(variable))
                raise InputError("an event is no assumption", help=f"write P({variable}) = 1")
        return replace(self, facts=self.facts + facts)

    def independent(self, subjects: Sequence[Basic], given: Sequence[Basic] = ()) -> Events:
        """With these mutually independent, given that the others occur."""
        for event in (*subjects, *given):
            self._require_ours(event)
        single = [e.lhs for e in subjects if isinstance(e, Eq | Ne) and e.rhs == 1]
        if not given and len(set(single)) == len(subjects):
            return replace(self, groups=(*self.groups, Meet(single)))
        if len(subjects) > MOST_IN_ONE_TABLE:
            raise NoMethodError(f"an assumption may combine at most {MOST_IN_ONE_TABLE} events")
        facts = (
            eq(
                Probability(_all(some), given=given),
                Mul(*(Probability(e, given=given) for e in some)),
            )
            for count in range(2, len(subjects) + 1)
            for some in combinations(subjects, count)
        )
        return replace(self, facts=(*self.facts, *facts))

    def disjoint(self, subjects: Sequence[Basic], given: Sequence[Basic] = ()) -> Events:
        for event in (*subjects, *given):
            self._require_ours(event)
        facts = (eq(Probability(And(*pair), given=given), 0) for pair in combinations(subjects, 2))
        return replace(self, facts=(*self.facts, *facts))

    def _relevant(self, asked: Iterable[Symbol]) -> list[Symbol]:
        """The others can be summed out, since they are free or independent of these."""
        needed = set(asked).union(*(fact.free_symbols for fact in self.facts))
        return [v for v in self.variables if v in needed or sum(v in g for g in self.groups) > 1]

    def _are_apart(self, variables: Sequence[Symbol]) -> bool:
        return len(variables) < 2 or any(group.issuperset(variables) for group in self.groups)

    def require_consistent(self, model: Model) -> None:
        """Raises InputError. A large table waits for its use: independence may yet be assumed."""
        variables = self._relevant(())
        if self.facts and (len(variables) <= _MOST_CHECKED_AT_ONCE or self._are_apart(variables)):
            self.model_for(variables, model)

    def model_for(self, asked: Iterable[Symbol], model: Model) -> Model:
        """The model with the joint law of these events, in place of any that it had for them."""
        variables = self._relevant(asked)
        apart = self._are_apart(variables)
        if not apart and len(variables) > MOST_IN_ONE_TABLE:
            raise NoMethodError(
                f"{len(variables)} events are involved, and the limit is {MOST_IN_ONE_TABLE} "
                "unless they are mutually independent"
            )
        solution = _Solution(variables, self, model.domain)
        blocks = [[v] for v in variables] if apart else [variables]
        cells = solution.settle([solution.cells(block) for block in blocks])
        laws = [
            _table(block, zip(product((0, 1), repeat=len(block)), weights, strict=True))
            for block, weights in zip(blocks, cells, strict=True)
        ]
        laws += [law for law in model.laws if law.variables[0] not in self.variables]
        return Model(tuple(laws), solution.domain, model.unknowns | solution.unknowns.keys())


class _Solution:
    """The probabilities of the intersections, in as few unknowns as the facts allow."""

    def __init__(self, variables: Sequence[Symbol], events: Events, domain: Domain) -> None:
        self.variables, self.groups, self.domain = variables, events.groups, domain
        self.unknowns: dict[Symbol, int] = {}  # each with the number of events that meet in it
        self.values: dict[Symbol, Expr] = {}
        self.equations: list[Expr] = []  # these are 0
        self.inequalities: list[Rel] = []
        self.null = [meet for fact in events.facts if (meet := self._made_null(fact))]
        self._moments: dict[Meet, Expr] = {}
        for fact in events.facts:
            self._note(fact)
        self._eliminate()

    @staticmethod
    def _made_null(fact: Rel) -> Meet | None:
        """The intersection, if the fact is that one has probability 0."""
        event = fact.lhs
        if isinstance(fact, Eq) and fact.rhs == 0 and isinstance(event, Probability):
            meets = [m for m, c in _indicator(_all([event.subject, *event.given])).items() if c]
            return meets[0] if len(meets) == 1 else None
        return None

    def moment(self, meet: Meet) -> Expr:
        if meet not in self._moments:
            if len(meet) != 1 and (not meet or any(meet <= group for group in self.groups)):
                value = Mul(*(self.moment(Meet([v])) for v in meet))
            elif any(null <= meet for null in self.null):
                value = S.Zero
            else:
                value = Symbol(f"P({' and '.join(v.name for v in self.variables if v in meet)})")
                self.unknowns[value] = len(meet)
            self._moments[meet] = value
        return self._moments[meet]

    def _chance(self, events: Sequence[Boolean]) -> Expr:
        terms = reduce(_times, map(_indicator, events), {Meet(): 1})
        return Add(*(c * self.moment(meet) for meet, c in terms.items()))

    def _note(self, fact: Rel) -> None:
        values = {}
        for quantity in sorted(fact.atoms(Probability), key=str):
            condition = self._chance(quantity.given)
            self.inequalities.append(gt(condition, 0))  # to condition on an event is to assume this
            if condition == 0:
                raise InputError("this conditions on an event of probability 0")
            values[quantity] = self._chance([quantity.subject, *quantity.given]) / condition
        left, right = (side.xreplace(values) for side in fact.args)
        if isinstance(fact, Eq):
            self.equations.append(left - right)
            return
        # With its condition's probability multiplied out, P(A | B) < c is linear.
        scale = Mul(*{self._chance(quantity.given) for quantity in values})
        cleared = (
            expand(factorise(side * scale)) if scale != 1 else side for side in (left, right)
        )
        self.inequalities.append(fact.func(*cleared, evaluate=False))

    def _current(self, e: Expr) -> Expr:
        return e if e.free_symbols.isdisjoint(self.values) else expand(e.xreplace(self.values))

    def _stated(self) -> list[Rel]:
        return [c.func(*map(self._current, c.args), evaluate=False) for c in self.inequalities]

    def _eliminate(self) -> None:
        """Solve those equations that are linear in some unknown, the simplest first."""
        waiting = sorted(self.equations, key=lambda e: len(e.free_symbols & self.unknowns.keys()))
        while True:
            solved, self.equations = len(self.values), []
            for equation in waiting:
                top = expand(fraction(factorise(equation.xreplace(self.values)))[0])
                if top != 0 and not self._solve(top):
                    self.equations.append(top)
            if solved == len(self.values):
                return
            waiting = self.equations

    def _solve(self, zero: Expr) -> bool:
        unknowns = zero.free_symbols & self.unknowns.keys()
        lines = [
            (u, *line)
            for u in sorted(unknowns, key=lambda u: (self.unknowns[u], u.name), reverse=True)
            if len(line := coefficients(zero, u, most=1) or ()) == 2
        ]
        for u, intercept, slope in sorted(lines, key=lambda line: not line[2].is_number):
            if slope.is_number or self._known().is_nonzero(slope):
                value = {u: factorise(-intercept / slope)}
                self.values = {v: e.xreplace(value) for v, e in self.values.items()} | value
                del self.unknowns[u]
                return True
        return False

    def _known(self) -> Domain:
        ranges = (bound for u in self.unknowns for bound in (ge(u, 0), le(u, 1)))
        return self.domain.given(*self._stated(), *ranges)

    def cells(self, block: Sequence[Symbol]) -> list[Expr]:
        """The probability of each pattern of the events, by inclusion and exclusion."""
        patterns = product((0, 1), repeat=len(block))
        meets = [Meet(v for v, on in zip(block, p, strict=True) if on) for p in patterns]
        cells = [self._current(self.moment(meet)) for meet in meets]
        for bit in (1 << place for place in range(len(block))):
            cells = [c if at & bit else c - cells[at | bit] for at, c in enumerate(cells)]
        return cells

    def settle(self, tables: list[list[Expr]]) -> list[list[Expr]]:
        """The tables, once all that must be 0 has been solved for. Also completes the domain."""
        while True:
            tables = [list(map(self._current, cells)) for cells in tables]
            conditions = [*self._stated(), *(eq(e, 0) for e in self.equations)]
            assumed = bool(self.values or self.null or conditions)
            conditions += [ge(cell, 0) for cells in tables for cell in cells]
            if not assumed:
                self.domain = self.domain.given(*conditions)
                return tables
            conditions = list(dict.fromkeys(self._open(conditions)))
            solved, unsolved = len(self.values), list(self.equations)
            self.equations += self._forced_zeros(conditions)
            self._eliminate()
            if solved == len(self.values):
                self.equations = unsolved
                self.domain = self.domain.given(*conditions)
                if len(self.domain.constraints) <= _MOST_TESTED and self.domain.is_empty():
                    raise _contradiction()
                return [[_tidy(cell) for cell in cells] for cells in tables]

    def _open(self, conditions: Iterable[Rel]) -> Iterator[Rel]:
        """Those with unknowns in them. The others narrow the parameters, or already hold."""
        for condition in conditions:
            if not condition.free_symbols.isdisjoint(self.unknowns):
                yield condition
            elif (holds := self.domain.holds(condition)) is False:
                raise _contradiction()
            elif not holds:
                self.domain = self.domain.given(condition)

    def _forced_zeros(self, conditions: Sequence[Rel]) -> list[Expr]:
        """If nonnegative terms have a sum that is 0, each is 0. A negative sum is impossible."""
        rows = list(inequalities(conditions, self.unknowns))
        zeros = []
        for row in project([row for row, _ in rows], list(self.unknowns), self.domain):
            if self.domain.holds((gt if row.strict else ge)(row.constant, 0)) is False:
                raise _contradiction()
            if row.constant == 0:
                zeros += [e for at, (_, e) in enumerate(rows) if row.sources >> at & 1]
        return list(dict.fromkeys(zeros))


def inequalities(
    conditions: Iterable[Boolean], unknowns: Iterable[Symbol]
) -> Iterator[tuple[Inequality, Expr]]:
    """The conditions that are linear in the unknowns, each with the expression that it bounds."""
    among = set(unknowns)
    for condition in conditions:
        if isinstance(condition, Rel) and not isinstance(condition, Ne):
            e = margin(condition)
            for side in (e, -e) if isinstance(condition, Eq) else (e,):
                if (row := linear(side, among, is_strict(condition))) is not None:
                    yield row, side


def _tidy(cell: Expr) -> Expr:
    return min(factorise(cell), cell, key=size) if cell.is_Add and len(cell.args) < 20 else cell


def _contradiction() -> InputError:
    return InputError("no probabilities of these events meet all the assumptions")
