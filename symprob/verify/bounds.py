"""What can be said of a value that the assumptions leave open: its least and greatest values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Dummy, Expr, Max, Min, Ne, Rel, S, Symbol, fraction

from symprob.algebra.domain import Domain
from symprob.algebra.rational import expand, factorise, size
from symprob.algebra.relations import ge
from symprob.model.events import inequalities
from symprob.model.model import Model
from symprob.model.projection import Inequality, linear, project
from symprob.render.plain import plain
from symprob.results.derivation import Derivation, Outcome
from symprob.results.errors import NoMethodError


def undetermined(derivation: Derivation, model: Model) -> Derivation:
    """The derivation without its value, which has unknowns in it, and with the bounds on that."""
    try:
        if derivation.law or derivation.argument is not None:
            raise NoMethodError("it is a whole law")
        lower, upper = bounds(derivation.value, model, derivation.conditions)
        detail = _in_words(lower, upper)
    except NoMethodError as error:
        detail = f"no bounds were found, as {error.message}"
    return replace(
        derivation,
        outcome=Outcome.UNDECIDED,
        value=None,
        law=None,
        conditions=tuple(c for c in derivation.conditions if not c.has(*model.unknowns)),
        assumptions=tuple(c for c in derivation.assumptions if not c.has(*model.unknowns)),
        cross_check=None,
        simulation=(),
        reason=f"the assumptions do not determine it: {detail}",
    )


def bounds(value: Expr, model: Model, conditions: Sequence[Rel] = ()) -> tuple[Expr, Expr]:
    """The infimum and supremum over the unknowns. Raises NoMethodError."""
    whole = model.domain.given(*conditions)
    unknowns = sorted(_tied(value.free_symbols & model.unknowns, whole, model), key=str)
    known = Domain([c for c in whole.constraints if not c.has(*model.unknowns)], whole.integers)
    stated = [c for c in whole.constraints if c.has(*unknowns) and not isinstance(c, Ne)]
    if not all(any(inequalities([c], unknowns)) for c in stated):
        raise NoMethodError("the assumptions are not linear in the unknown probabilities")
    rows = [row._replace(strict=False) for row, _ in inequalities(stated, unknowns)]
    top, bottom = fraction(factorise(value))
    if not bottom.has(*unknowns):
        top, bottom = value, S.One
    elif whole.is_nonpositive(bottom):
        top, bottom = -top, -bottom
    numerator, denominator = linear(top, unknowns), linear(bottom, unknowns)
    if numerator is None or denominator is None or not whole.is_nonnegative(bottom):
        raise NoMethodError("it is not a ratio of linear functions of the unknown probabilities")
    if denominator.slopes:
        # Charnes and Cooper: with every unknown scaled by t = 1/denominator, the ratio is linear.
        t = Dummy("t")
        numerator, denominator, *rows = (_scaled(r, t) for r in (numerator, denominator, *rows))
        rows += [Inequality({t: S.One}, S.Zero, False)]
        rows += _both_ways(denominator._replace(constant=S.NegativeOne))
        unknowns.append(t)
    z = Dummy("z")
    rows += _both_ways(numerator._replace(slopes={**numerator.slopes, z: S.NegativeOne}))
    projected = project(rows, unknowns, known, exact=True)
    # The rows without z say where the parameters lie, which helps to compare the others.
    known = known.given(*(ge(row.constant, 0) for row in projected if not row.slopes))
    ends = [(row.slopes[z], -row.constant / row.slopes[z]) for row in projected if row.slopes]
    lower = [end for slope, end in ends if known.is_positive(slope)]
    upper = [end for slope, end in ends if known.is_negative(slope)]
    if len(lower) + len(upper) < len(ends):
        raise NoMethodError("they depend on the parameters in a way that was not resolved")
    return _extreme(lower, 1, known), _extreme(upper, -1, known)


def _tied(start: set[Symbol], domain: Domain, model: Model) -> set[Symbol]:
    return start | (domain.about(start).symbols & model.unknowns)


def _scaled(row: Inequality, t: Symbol) -> Inequality:
    slopes = row.slopes if row.constant == 0 else {**row.slopes, t: row.constant}
    return Inequality(slopes, S.Zero, False)


def _both_ways(row: Inequality) -> list[Inequality]:
    return [row, Inequality({u: -slope for u, slope in row.slopes.items()}, -row.constant, False)]


def _extreme(ends: Sequence[Expr], sign: int, domain: Domain) -> Expr:
    """The greatest (sign 1) or the least, without those that never are."""
    kept: list[Expr] = []
    for end in dict.fromkeys(min(factorise(e), expand(e), key=size) for e in ends):
        if not any(domain.is_nonnegative(sign * (other - end)) for other in kept):
            kept = [other for other in kept if not domain.is_nonnegative(sign * (end - other))]
            kept.append(end)
    if len(kept) < 2:
        return kept[0] if kept else -sign * S.Infinity
    return (Max if sign > 0 else Min)(*kept, evaluate=False)


def _in_words(lower: Expr, upper: Expr) -> str:
    if lower.is_infinite and upper.is_infinite:
        return "it has no bounds"
    if lower.is_infinite or upper.is_infinite:
        return (
            f"it is at least {_shown(lower)}"
            if upper.is_infinite
            else f"it is at most {_shown(upper)}"
        )
    return f"it lies between {_shown(lower)} and {_shown(upper)}"


def _shown(bound: Expr) -> str:
    """As a decimal, if it is a short one."""
    short = bound.is_Rational and bound.q > 1 and 10**4 % bound.q == 0 and abs(bound) < 10**6
    return str(float(bound)) if short else plain(bound)
