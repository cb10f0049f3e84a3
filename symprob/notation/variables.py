"""Declaring random variables: single ones, samples, vectors and chains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Symbol, Tuple

from symprob.model import processes, vectors
from symprob.model.laws import Law
from symprob.notation import arrays, dots, members
from symprob.notation.hints import located, unsupported
from symprob.notation.laws import chain_parameters, lower_law, vector_family
from symprob.notation.lowering import Lowering
from symprob.notation.scope import Meaning, Scope
from symprob.notation.tree import Node
from symprob.results.errors import InputError

Outcome = tuple[Scope, tuple[Law, ...]]


def declare_variables(lowering: Lowering, names: Sequence[Node], law: Node, iid: bool) -> Outcome:
    variables = [Symbol(name.text) for name in names]
    if law.text.lower() == "markovchain":
        return _chains(lowering, names, law, iid)
    if family := vector_family(lowering, law):
        if iid or len(names) == 1:
            return _named_vectors(lowering, names, family, law)
        with located(law.span):
            return _declared(lowering, family.laws(variables), names, law)
    if not iid:
        return _declared(lowering, [lower_law(lowering, law, variables)], names, law)
    used = [v for v in variables if v.name.lower() in law.names] or variables
    first = lower_law(lowering, law, used[:1])
    laws = [first if v == used[0] else first.substitute({used[0]: v}) for v in variables]
    if not first.symbols.isdisjoint(variables):
        raise InputError("the law mentions a variable that it declares", law.span)
    return _declared(lowering, laws, names, law)


def declare_sample(lowering: Lowering, names: Sequence[Node], law: Node, size: Expr) -> Outcome:
    if len(names) == 1 and (law.text.lower() == "markovchain" or vector_family(lowering, law)):
        raise unsupported("a sample of whole vectors or chains is", law.span)
    each = lower_law(lowering, law, [Symbol(name.text) for name in names])
    scope, laws = _declared(lowering, [processes.sample(each, size)], names, law)
    return scope.with_subscripts(name.text for name in names), laws


def _declared(
    lowering: Lowering, laws: Sequence[Law], names: Sequence[Node], written: Node
) -> Outcome:
    scope = lowering.scope
    taken = [name for name in names if name.text in scope.symbols]
    with located(taken[0].span if taken else written.span):
        model = members.narrowed(scope.model, lowering.implied)
        for law in laws:
            model = model.declare(law)
    symbols = model.domain.symbols.union(*({*law.variables, *law.symbols} for law in laws))
    return replace(scope, model=model).using(symbols), tuple(laws)


def require_free_subscripts(scope: Scope, name: Node) -> None:
    """X_1 cannot be a symbol of its own and also a part of X."""
    for other in sorted(scope.symbols.union(scope.values)):
        if other == name.text or other.rpartition("_")[0] == name.text:
            raise InputError(f"{other.rstrip('_')} is already in use", name.span)


def _named_vectors(
    lowering: Lowering, names: Sequence[Node], family: vectors.VectorFamily, written: Node
) -> Outcome:
    laws, values = [], {}
    for name in names:
        require_free_subscripts(lowering.scope, name)
        with located(written.span):
            parts = [Symbol(f"{name.text}_{subscript}") for subscript in family.subscripts()]
            laws += family.laws(parts)
        square = isinstance(family, vectors.Wishart) and vectors.symmetric(parts, family.size)
        values[name.text] = arrays.from_rows(square) if square else Tuple(*parts)
    if any(symbol.name in values for law in laws for symbol in law.symbols):
        raise InputError("the law mentions a variable that it declares", written.span)
    scope, declared = _declared(lowering, laws, names, written)
    for text, value in values.items():
        scope = scope.defining(text, Meaning(value, len(value)))
    return scope, declared


def _chains(lowering: Lowering, names: Sequence[Node], written: Node, iid: bool) -> Outcome:
    if len(names) > 1 and not iid:
        raise InputError("MarkovChain is the law of one chain", written.span)
    scope, laws = lowering.scope, []
    for name in names:
        require_free_subscripts(scope, name)
        with located(written.span):
            rows, start = chain_parameters(lowering, written)
            model, law = members.with_chain(scope.model, Symbol(name.text), rows, start)
        scope = replace(scope, model=model).using({*law.variables, *law.symbols})
        laws.append(law)
    return scope.with_subscripts(name.text for name in names), tuple(laws)


def stems_of(term: Node, index: str) -> list[Node] | None:
    """X for X_i, and X and Y for (X_i, Y_i). None if it is neither."""
    parts = [dots.subscripted(part) for part in (term.args if term.kind == "tuple" else [term])]
    stems = [p[0] for p in parts if p and p[0].kind == "name" and p[1].text == index]
    return stems if len(stems) == len(parts) else None
