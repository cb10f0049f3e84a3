"""Quantities, such as E[X | Y = y], and what may stand in them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sympy import Basic, Dummy, Symbol, Tuple

from symprob.algebra.relations import conjuncts
from symprob.model import information, quantities
from symprob.model.quantities import Quantity, all_quantities, components, is_event
from symprob.notation import arrays, conditions, dots, members
from symprob.notation.functions import require_arguments
from symprob.notation.hints import located, unsupported
from symprob.notation.tree import Node
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.lowering import Handler, Lowering

_QUANTITIES = all_quantities()
TAKE_TUPLES = (
    quantities.Density,
    quantities.Cdf,
    quantities.Mgf,
    quantities.Cgf,
    quantities.Mode,
    quantities.Normalizer,
    information.Entropy,
    information.MutualInformation,
    information.Divergence,
)
_OF_CHAINS = (quantities.Stationary, quantities.Transition)
_ENTRYWISE = (quantities.Expectation, quantities.Variance, quantities.Covariance)
_WITHOUT_A_MEANING = {
    "estimation is": "mle mom loglik fisher crlb bias mse sufficient",
}
_TOPICS = {name: topic for topic, names in _WITHOUT_A_MEANING.items() for name in names.split()}


def split_at_bar(node: Node) -> tuple[Node, tuple[Node, ...]]:
    """A call without what follows its bar, and that."""
    if node.args and node.args[-1].kind == "given":
        return node._replace(args=node.args[:-1]), node.args[-1].args
    return node, ()


def subject(lowering: Lowering, node: Node) -> Basic:
    """An expression, a tuple or an event that is meant to be random."""
    result = lowering.lower(node)
    for part in components(result):
        _require_declared(lowering, part, node)
    return result


def _require_declared(lowering: Lowering, expression: Basic, node: Node) -> None:
    """A constant may stand where a variable does, but not under a name that suggests a variable."""
    scope = lowering.scope
    symbols = expression.free_symbols
    if not symbols.isdisjoint(scope.model.law_of):
        return
    parameters = scope.model.domain.symbols.union(*(law.symbols for law in scope.model.laws))
    for name in sorted(s.name for s in symbols - parameters if not isinstance(s, Dummy)):
        capital = name[0].upper() + name[1:]
        random = Symbol(capital) in scope.model.law_of or capital in scope.values
        letter = name[0].islower() and len(name.partition("_")[0]) == 1
        if name not in lowering.bound and (random or not letter):
            span = next((n.span for n in node.walk() if n.text == name), node.span)
            hint = f"did you mean `{capital}`?" if random else f"declare it first: {name} ~ ..."
            raise InputError(f"{name} is not a declared random variable", span, hint)


def _refuse_whole(lowering: Lowering, item: Basic, node: Node) -> None:
    with located(node.span):
        members.require_partial([item], lowering.scope.model)


def given(lowering: Lowering, nodes: Sequence[Node]) -> tuple[Basic, ...]:
    """What follows a bar: events, and random expressions."""
    found: list[Basic] = []
    for node in dots.written_out(lowering, nodes):
        if node.kind == "relation" and node.args[2].kind == "list":
            _refuse_whole(lowering, lowering.lower(node.args[0]), node)
        item = subject(lowering, node)
        _refuse_whole(lowering, item, node)
        for part in conjuncts([item]) if is_event(item) and node.kind == "and" else [item]:
            _require_declared(lowering, part, node)
        found += components(item)
    return tuple(found)


def independent_parts(
    lowering: Lowering, node: Node
) -> tuple[tuple[Basic, ...], tuple[Basic, ...]]:
    """The subjects of independent(...), and what is given."""
    call, condition = split_at_bar(node)
    if len(call.args) < 2:
        raise InputError(f"{call.text} takes at least 2 arguments", call.span)
    subjects = tuple(subject(lowering, part) for part in dots.written_out(lowering, call.args))
    if any(map(arrays.is_matrix, subjects)):
        raise unsupported("the independence of whole matrices is", call.span)
    return subjects, given(lowering, condition)


def _quantity(lowering: Lowering, node: Node) -> Basic:
    kind = _QUANTITIES[node.text]
    call, condition = split_at_bar(node)
    mentioned = len(lowering.mentions)
    if kind is quantities.Covariance and len(call.args) == 1:  # the covariance matrix
        call = call._replace(args=call.args * 2)
    if kind in _OF_CHAINS:
        require_arguments(call, 1 + kind.points)
        operands = list(map(lowering.value, call.args))
        for state, written in zip(operands[1:], call.args[1:], strict=True):
            with located(written.span):
                lowering.imply(members.state_needs(operands[0], state, lowering.scope.model))
    elif kind is quantities.Probability:
        for part in call.args:
            if not is_event(subject(lowering, part)):
                raise InputError("expected an event, such as X > 0", part.span)
        operands = [conditions.conjunction(lowering, call)]
    else:
        require_arguments(call, kind.subjects + kind.points)
        operands = [subject(lowering, part) for part in call.args[: kind.subjects]]
        operands += map(lowering.lower, call.args[kind.subjects :])
        if kind in _ENTRYWISE and any(isinstance(operand, Tuple) for operand in operands):
            rows = _entrywise(kind, operands, given(lowering, condition), call)
            lowering.mentions[mentioned:] = [quantity for row in rows for quantity in row]
            return arrays.from_rows(rows)
        _check_shapes(kind, operands, call)
    quantity = kind(*operands, given=given(lowering, condition))
    if kind not in _OF_CHAINS:
        members.require_members(quantity, lowering.scope.model)
    lowering.mentions[mentioned:] = [quantity]
    return quantity


def _entrywise(
    kind: type[Quantity], operands: list[Basic], given: tuple[Basic, ...], call: Node
) -> arrays.Rows:
    """The mean of a vector or matrix, or the covariance matrix of vectors."""
    if kind is quantities.Expectation:
        return [[kind(x, given=given) for x in row] for row in arrays.rows_of(operands[0])]
    if any(arrays.is_matrix(operand) or is_event(operand) for operand in operands):
        raise InputError(f"{call.text} takes numbers or vectors", call.span)
    xs, ys = components(operands[0]), components(operands[-1])
    return [[quantities.Covariance(x, y, given=given) for y in ys] for x in xs]


def _check_shapes(kind: type[quantities.Quantity], operands: list[Basic], call: Node) -> None:
    for operand, written in zip(operands, call.args, strict=True):
        if is_event(operand):
            hint = "use P(...) or indicator(...)"
            raise InputError("expected a value, found a condition", written.span, hint)
        if arrays.is_matrix(operand):
            raise unsupported(f"{call.text} of a matrix is", written.span)
        if isinstance(operand, Tuple) and not issubclass(kind, TAKE_TUPLES):
            raise unsupported(f"{call.text} of a tuple is", written.span)
    if kind.points:
        wanted = len(components(operands[0])) if kind.subjects == 1 else 1
        if len(components(operands[-1])) != wanted:
            noun = "one value" if wanted == 1 else f"a tuple of {wanted} values"
            raise InputError(f"expected {noun}", call.args[-1].span)


def _without_a_meaning(lowering: Lowering, node: Node) -> Basic:
    raise unsupported(f"`{node.text}`: {_TOPICS[node.text]}", node.span)


def _independence(lowering: Lowering, node: Node) -> Basic:
    if node.text == "disjoint":
        raise InputError("disjoint(...) follows `assume`", node.span, "claim P(A and B) = 0")
    raise InputError(f"{node.text}(...) is a claim of its own", node.span)


CALLS: dict[str, Handler] = {
    **dict.fromkeys(_TOPICS, _without_a_meaning),
    **dict.fromkeys(_QUANTITIES, _quantity),
    **dict.fromkeys(("independent", "reversible", "disjoint"), _independence),
}
