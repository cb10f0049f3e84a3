"""The way in to the symbolic route: an expression's formula in each case of its parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import sympy
from sympy import Basic, Eq, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra.conditions import pinned_symbols
from symprob.algebra.domain import Domain
from symprob.algebra.relations import conjuncts, spelled
from symprob.algebra.rewriting import CALCULUS, substitute
from symprob.algebra.tidy import NOT_FINITE
from symprob.algebra.work import Divergent, Split, Work, in_cases
from symprob.model.model import Kind, Model
from symprob.model.quantities import Cumulant, Density, Hazard, Quantity, components
from symprob.results.derivation import Step
from symprob.results.errors import InputError, NoMethodError
from symprob.symbolic.averages import Excluded
from symprob.symbolic.resolver import OFF_SUPPORT, Resolver, point_of

T = TypeVar("T")

_COUNTING_LETTERS = "ijkmn"
EFFORTS = (0, 1, 2)  # see Work.effort


@dataclass(frozen=True)
class Branch(Generic[T]):
    """What was found where `constraints` hold. It exists where `conditions` hold too."""

    constraints: tuple[Boolean, ...]
    conditions: tuple[Boolean, ...]
    domain: Domain  # with both
    value: T | None
    steps: tuple[Step, ...]
    trusted: bool
    reason: str = ""  # why there is no value
    excluded: bool = False  # the question does not arise here


@dataclass(frozen=True)
class Setting:
    """Where a statement is judged: the model, narrowed by `for` and by its quantities."""

    model: Model
    domain: Domain
    roaming: frozenset[Quantity]  # the points of these range over their supports
    restricted: frozenset[Symbol]  # a `for` clause speaks of these
    continuous: frozenset[Symbol]  # these are values of continuous variables


def setting_of(expressions: Sequence[Basic], model: Model, restriction: Domain) -> Setting:
    free = set().union(*(e.free_symbols for e in expressions)) - model.law_of.keys()
    of_laws = set().union(*(law.symbols for law in model.laws))
    domain = model.domain & restriction
    roaming: list[Quantity] = []
    whole: dict[Symbol, bool] = {}  # whether all that a symbol is a value of is whole
    continuous: dict[Symbol, bool] = {}
    nodes = (node for e in expressions for node in sympy.preorder_traversal(e))
    for quantity in (node for node in nodes if isinstance(node, Quantity)):
        for need in quantity.requirements():
            if need.free_symbols <= free:
                if domain.holds(need) is False:
                    raise InputError(f"{spelled(quantity)} needs {spelled(need)}")
                domain = domain.given(need)
        pairs = [e.args for e in conjuncts(quantity.events) if isinstance(e, Eq)]
        of_laws -= {value for _, value in pairs}  # what is observed must be possible
        if place := point_of(quantity, model):
            pairs += zip(*map(components, place), strict=False)
            if place[1].free_symbols & free - restriction.symbols:
                roaming.append(quantity)
            elif not isinstance(quantity, Density | Hazard):  # `for x >= 1` takes in x = 3/2
                of_laws |= {x for x in place[1].free_symbols if x.name[0] not in _COUNTING_LETTERS}
        for subject, point in (pair for pair in pairs if pair[1] in free):
            counted = model.is_whole(subject, domain)
            whole[point] = whole.get(point, point not in of_laws) and counted
            continuous[point] = (
                continuous.get(point, True) and model.kind(subject) is Kind.CONTINUOUS
            )
        if isinstance(quantity, Cumulant):
            whole |= dict.fromkeys(quantity.args[1].free_symbols, True)
    domain = domain.given(integers=filter(whole.get, whole))
    for node in set().union(*(e.atoms(sympy.Sum, sympy.Product) for e in expressions)):
        ends = [end for limit in node.limits for end in limit[1:] if not domain.is_integer(end)]
        domain = domain.given(
            integers=[s for end in ends for s in end.atoms(Symbol) & free if end.is_polynomial()]
        )
    restricted, data = frozenset(restriction.symbols), frozenset(filter(continuous.get, continuous))
    return Setting(model, domain, frozenset(roaming), restricted, data)


def explore(
    expressions: Sequence[Basic], setting: Setting, derive: Callable[[Resolver, Sequence[Basic]], T]
) -> list[Branch[T]]:
    """Run `derive` on the expressions in every case. Raises InputError if no case is possible."""
    branches = _branches(expressions, setting, derive, setting.roaming)
    if not branches:
        raise NoMethodError("no case could be solved")
    if all(branch.excluded for branch in branches):
        if any(branch.reason == OFF_SUPPORT for branch in branches):
            branches = _branches(expressions, setting, derive, frozenset())
        if all(branch.excluded and "unique" not in branch.reason for branch in branches):
            raise InputError(branches[0].reason)
    return branches


def _branches(
    expressions: Sequence[Basic],
    setting: Setting,
    derive: Callable[[Resolver, Sequence[Basic]], T],
    roaming: frozenset[Quantity],
) -> list[Branch[T]]:
    moving = _variables_of_calculus(expressions)

    def attempt(work: Work) -> T | Exception:
        pinned = pinned_symbols(work.domain, protected=moving)
        model = setting.model.substitute(pinned) if pinned else setting.model
        parts = [substitute(e, pinned) for e in expressions]
        on_support = frozenset(substitute(quantity, pinned) for quantity in roaming)
        failure: Exception = NoMethodError("no rule applies")
        for effort in EFFORTS:
            trial = work.branch()
            trial.effort = effort
            try:
                value = derive(Resolver(model, trial, on_support), parts)
                work.adopt(trial)
            except Split as split:
                if model.is_random(split.margin):
                    return NoMethodError("the method depends on the value of a random variable")
                raise
            except Excluded as error:
                return error
            except Divergent:
                failure = NoMethodError("its parts converge in different places")
            except NoMethodError as error:
                failure = error if effort < 2 else failure
            else:
                return value
        return failure

    return [
        Branch(
            case.constraints,
            tuple(case.work.conditions),
            case.work.domain,
            None if isinstance(case.value, Exception) else case.value,
            tuple(case.work.steps),
            case.work.trusted,
            str(case.value) if isinstance(case.value, Exception) else "",
            isinstance(case.value, Excluded),
        )
        for case in in_cases(Work(setting.domain), attempt, continuous=setting.continuous)
    ]


def _variables_of_calculus(expressions: Iterable[Basic]) -> set[Symbol]:
    nodes = set().union(*(e.atoms(*CALCULUS) for e in expressions))
    binders = [
        node.args[1:2] if isinstance(node, sympy.Limit) else node.variables for node in nodes
    ]
    return set().union(*binders)


def resolved_with(resolver: Resolver, expression: Expr, cancelled: Iterable[Expr]) -> Expr:
    """E[X] - E[X] is 0 only if the E[X] that SymPy has cancelled exists."""
    exists = not any(resolver(quantity).has(*NOT_FINITE) for quantity in cancelled)
    return resolver(expression) if exists else S.NaN


def formula_branches(
    expressions: Sequence[Expr], cancelled: int, setting: Setting
) -> list[Branch[Expr]]:
    """The first expression's formula. So many cancelled quantities follow it, then its context."""

    def derive(resolver: Resolver, parts: Sequence[Basic]) -> Expr:
        for quantity in parts[1 + cancelled :]:
            resolver(quantity)
        return resolved_with(resolver, parts[0], parts[1 : 1 + cancelled])

    return explore(expressions, setting, derive)
