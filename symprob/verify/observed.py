"""A relation between random variables is one between their values, wherever those can occur."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Basic, Dummy, Expr, Symbol, Tuple

from symprob.algebra.relations import eq
from symprob.algebra.rewriting import rebuilt
from symprob.model.model import Model
from symprob.model.quantities import Density, Quantity, components, is_event


def with_values_for_variables(
    expressions: Sequence[Expr], model: Model
) -> tuple[list[Expr], list[Quantity], dict[Symbol, Expr]]:
    """Put a symbol for each random variable that is free, and for each thing that is given.

    Returns the new expressions, a density whose support is the range of those symbols, and what
    each symbol stands for.
    """
    if not any(map(model.is_random, expressions)):
        return list(expressions), [], {}
    quantities = [q for e in expressions for q in e.atoms(Quantity) if model.is_random(q)]
    given = {
        p for q in quantities for item in q.given if not is_event(item) for p in components(item)
    }
    values: dict[Expr, Symbol] = {}

    def value_of(e: Expr) -> Symbol:
        return values.setdefault(e, Dummy(e.name if e.is_Symbol else "y"))

    def observe(e: Basic) -> Basic:
        if not model.is_random(e):
            return e
        if e.is_Symbol or e in given:
            return value_of(e)
        if not isinstance(e, Quantity):
            return rebuilt(e, tuple(map(observe, e.args)))
        parts = [part for item in e.given for part in components(item)]
        events = [part if is_event(part) else eq(part, value_of(part)) for part in parts]
        points = map(observe, e.operands[e.subjects :])
        return e.func(*e.operands[: e.subjects], *points, given=events)

    observed = [observe(e) for e in expressions]
    support = Density(Tuple(*values), Tuple(*values.values()))
    return observed, [support], {symbol: e for e, symbol in values.items()}
