"""Arbitrary events, and the claims and assumptions that are not relations."""

from __future__ import annotations

from typing import Any

from sympy import Basic, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symprob.model.events import marked, occurs
from symprob.model.laws import Law
from symprob.model.quantities import components, is_event
from symprob.objects.joint import Component
from symprob.objects.processes import Chained
from symprob.objects.quantities import as_conditions, as_values
from symprob.objects.variables import Lower, RandomVariable, Recipe, as_basic, as_condition
from symprob.results.errors import InputError

__all__ = ["disjoint", "events", "has_law", "independent", "reversible"]


class Arbitrary(Recipe):
    """The indicator of an event about which only the assumptions say anything."""

    def declared(self, x: Symbol, lower: Lower) -> Law:
        return marked(x)


class Assertion(Basic):
    """args: the subjects, what is given, and whether this is denied; then any others."""

    @property
    def subjects(self) -> tuple[Basic, ...]:
        return self.args[0].args

    @property
    def given(self) -> tuple[Basic, ...]:
        return self.args[1].args

    @property
    def negated(self) -> bool:
        return bool(self.args[2])

    def __bool__(self) -> bool:
        raise InputError("only check(...) can judge this", help="to deny it write ~, not `not`")


class Deniable(Assertion):
    def __invert__(self) -> Assertion:
        return self.func(*self.args[:2], ~self.args[2])


class Independent(Deniable):
    pass


class Reversible(Deniable):
    pass


class Disjoint(Assertion):
    pass


class HasLaw(Assertion):
    """Its last argument is the recipe of the claimed law."""


def events(names: str) -> tuple[Boolean, ...]:
    """Arbitrary events, one for each name. They combine by &, | and ~.

    >>> from sympy import Eq
    >>> from symprob import P, derive
    >>> A, B = events("A B")
    >>> derive(P(A | B), assume=[Eq(P(A), 0.5), Eq(P(B), 0.2), independent(A, B)]).value
    3/5
    """
    if not isinstance(names, str) or not (words := names.replace(",", " ").split()):
        raise InputError('events takes their names, such as "A B"')
    return tuple(occurs(RandomVariable.new(Arbitrary(), word)) for word in words)


def independent(*subjects: Any, given: Any = ()) -> Independent:
    """Mutual independence of variables or events: a claim, or for arbitrary events an assumption.

    >>> from symprob import Normal, check
    >>> X, Y = Normal(0, var=1), Normal(0, var=1)
    >>> check([independent(X + Y, X - Y), ~independent(X, X + Y)])
    <Report: 2 proved>
    """
    if len(subjects) < 2:
        raise InputError("independent takes at least 2 arguments")
    role = "the argument of independent"
    parts = (as_basic(subject, role) for subject in subjects)
    checked = (part if is_event(part) else as_values(part, role) for part in parts)
    return Independent(Tuple(*checked), Tuple(*as_conditions(given)), S.false)


def disjoint(*subjects: Any) -> Disjoint:
    """The assumption that no two of these arbitrary events occur together."""
    if len(subjects) < 2:
        raise InputError("disjoint takes at least 2 events")
    checked = (as_condition(subject, "the argument of disjoint") for subject in subjects)
    return Disjoint(Tuple(*checked), Tuple(), S.false)


def reversible(chain: Any) -> Reversible:
    """The claim that a Markov chain is in detailed balance with its stationary law."""
    if not isinstance(chain, RandomVariable) or not isinstance(chain.recipe, Chained):
        raise InputError("reversible takes a MarkovChain")
    return Reversible(Tuple(chain), Tuple(), S.false)


def has_law(subject: Any, model: Any, given: Any = ()) -> HasLaw:
    """The claim that the subject has the law with which `model`, a variable or a vector, was made.

    >>> from symprob import ChiSquared, Normal, check
    >>> check(has_law(Normal(0, var=1) ** 2, ChiSquared(1)))
    <Report: 1 proved>
    """
    subjects = components(as_values(subject, "the subject of has_law"))
    made = components(as_basic(model, "the law of has_law"))
    recipe = made[0].recipe if made and type(made[0]) is RandomVariable else None
    if recipe is None or made != (recipe.siblings if isinstance(recipe, Component) else made[:1]):
        raise InputError(
            "has_law takes a variable or a whole vector for its law, such as Poisson(m)"
        )
    if len(subjects) != len(made):
        raise InputError(f"this law has {len(made)} components, not {len(subjects)}")
    law = recipe.whole if isinstance(recipe, Component) else recipe
    return HasLaw(Tuple(*subjects), Tuple(*as_conditions(given)), S.false, law)
