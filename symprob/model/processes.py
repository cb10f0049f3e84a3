"""Samples and Markov chains: their laws, their members, and the statistics of a sample.

A sum over a sample is an inert Sum of Members. Any other use of the process's own symbol, as in
E[X], means its typical member.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Dummy, Expr, Max, Min, Mul, Product, S, Sum, Symbol

from symprob.algebra.functions import Indicator
from symprob.algebra.relations import eq, ge, ne
from symprob.algebra.rewriting import rebuilt
from symprob.model.laws import Chain, Law, Requirement, Sample, categorical
from symprob.results.errors import InputError, NoMethodError

if TYPE_CHECKING:
    from symprob.model.model import Model

LARGEST_DRAWN = 200


class Member(Expr):
    """Member(X, i): a sample's i-th member, counted from 1, or a chain's state at time i."""

    is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        name, index = map(printer._print, self.args)
        return f"{name}_{index}" if self.args[1].is_Atom else f"{name}_({index})"

    def _latex(self, printer: Any) -> str:
        return "{{{}}}_{{{}}}".format(*map(printer._print, self.args))


class OrderStatistic(Expr):
    """OrderStatistic(g(X), k, n): the k-th smallest of g(X_1), ..., g(X_n)."""

    is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        body, rank, size = self.args
        if rank in (1, size):
            return f"{'min' if rank == 1 else 'max'}({printer._print(body)})"
        return f"order({printer._print(body)}, {printer._print(rank)})"


def sample(law: Law, size: Expr) -> Law:
    """The law, as that of each member of a sample."""
    sizes = (
        Requirement("a sample's size must be a whole number", integer=size),
        Requirement("a sample needs at least one member", ge(size, 1)),
    )
    return replace(law, requirements=law.requirements + sizes, process=Sample(size))


def markov_chain(x: Symbol, rows: Sequence[Sequence[Expr]], start: Sequence[Expr]) -> Law:
    if any(len(row) != len(rows) for row in rows) or len(start) != len(rows):
        raise InputError(
            f"a chain on {len(rows)} states needs {len(rows)} entries in each row and in `start`"
        )
    requirements = []
    for i, row in enumerate(rows, start=1):
        requirements += [
            Requirement(f"entry [{i}, {j}] of a chain cannot be negative", ge(entry, 0))
            for j, entry in enumerate(row, start=1)
        ]
        if (total := Add(*row).expand().cancel()) != 1:
            requirements.append(Requirement(f"row {i} of a chain must sum to 1", eq(total, 1)))
    first = categorical(x, start)
    chain = Chain(tuple(map(tuple, rows)))
    return replace(first, requirements=(*requirements, *first.requirements), process=chain)


def chain_of(subject: Basic, model: Model) -> Chain:
    law = model.law_of.get(subject)
    if law is None or not isinstance(law.process, Chain):
        raise InputError(f"{subject} is not a Markov chain")
    return law.process


def sample_sum(body: Expr, variables: Sequence[Symbol], size: Expr) -> Expr:
    """The sum of an expression in the typical members of samples of this size."""
    i = Dummy("i")
    return Sum(of_member(body, variables, i), (i, 1, size))


def sample_mean(body: Expr, variables: Sequence[Symbol], size: Expr) -> Expr:
    return sample_sum(body, variables, size) / size


def sample_variance(body: Expr, variables: Sequence[Symbol], size: Expr) -> Expr:
    """With the divisor n - 1."""
    spread = (body - sample_mean(body, variables, size)) ** 2
    return sample_sum(spread, variables, size) / (size - 1)


def of_member(body: Basic, variables: Sequence[Symbol], index: Expr) -> Basic:
    """The expression with the member at this index for each typical one."""
    if body in variables:
        return Member(body, index)
    if body.is_Atom or isinstance(body, STATISTICS) or not body.has(*variables):
        return body
    return body.func(*(of_member(arg, variables, index) for arg in body.args))


def typical(e: Basic) -> Basic:
    """An expression in typical members that is whole, or continuous, just when `e` is."""
    if not e.has(*STATISTICS):
        return e
    if isinstance(e, Distinct):
        return Indicator(eq(e.args[0], 0))
    if isinstance(e, Member | OrderStatistic | Sum | Product):
        bound = dict.fromkeys(getattr(e, "variables", ()), S.One)
        return typical(e.args[0].xreplace(bound))
    args = [typical(arg) for arg in e.args]
    return e.func(*args, evaluate=False) if e.is_Add or e.is_Mul else e.func(*args)


class Distinct(Expr):
    """Distinct(X, n): 1 if the n members of the sample X all differ, else 0."""

    is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        return f"indicator(distinct({printer._print(self.args[0])}))"


STATISTICS = (Member, OrderStatistic, Distinct)


def written_out(expressions: Sequence[Basic], model: Model) -> tuple[list[Basic], Model]:
    """The same expressions over separate variables, for each sample whose size is a number."""
    members: dict[Symbol, list[Symbol]] = {}
    laws: list[Law] = []
    for law in model.laws:
        if isinstance(law.process, Sample) and law.process.size.is_Integer:
            numbers = range(1, law.process.size + 1)
            members |= {v: [Dummy(f"{v.name}_{i}") for i in numbers] for v in law.variables}
            single = replace(law, process=None)
            laws += [
                single.substitute({v: members[v][i - 1] for v in law.variables}) for i in numbers
            ]
        laws.append(law)

    def write(e: Basic) -> Basic:
        if e.is_Atom or not e.has(*STATISTICS):
            return e
        if isinstance(e, Sum | Product) and all(end.is_Integer for end in e.limits[-1][1:]):
            i, lo, hi = e.limits[-1]
            body = e.func(e.function, *e.limits[:-1]) if len(e.limits) > 1 else e.function
            terms = (write(body.xreplace({i: S(k)})) for k in range(lo, hi + 1))
            return Add(*terms) if isinstance(e, Sum) else Mul(*terms)
        if not isinstance(e, STATISTICS) or not e.args[0].has(*members):
            return rebuilt(e, tuple(map(write, e.args)))
        if not all(arg.is_Integer for arg in e.args[1:]):
            raise NoMethodError(f"the place of {e} in its sample is not a number")
        if isinstance(e, Member):
            return members[e.args[0]][e.args[1] - 1]
        values = [write(of_member(e.args[0], list(members), S(i + 1))) for i in range(e.args[-1])]
        if isinstance(e, Distinct):
            return Mul(*(Indicator(ne(*pair)) for pair in combinations(values, 2)))
        highest = (_extreme(Max, some) for some in combinations(values, e.args[1]))
        return _extreme(Min, tuple(highest))

    return [write(e) for e in expressions], replace(model, laws=tuple(laws))


def large_sample(expression: Basic, model: Model) -> Expr | None:
    """The size of a sample in the expression that is too large to draw many times over."""
    processes = (law.process for law in model.ancestry([expression]))
    sizes = [p.size for p in processes if isinstance(p, Sample) and p.size.is_Integer]
    return next((size for size in sizes if size > LARGEST_DRAWN), None)


def with_symbolic_size(e: Basic, model: Model, size: Expr, n: Symbol) -> tuple[Basic, Model]:
    """The same question, with n for the size of its sample wherever that is written."""
    laws = [
        replace(law, process=Sample(n)) if law.process == Sample(size) else law
        for law in model.laws
    ]
    general = replace(model, laws=tuple(laws), domain=model.domain.given(ge(n, 2), integers=[n]))
    return e.xreplace({size: n, 1 / size: 1 / n, -1 / size: -1 / n}), general


def _extreme(kind: type[Min | Max], values: Sequence[Expr]) -> Expr:
    return values[0] if len(values) == 1 else kind(*values, evaluate=False)
