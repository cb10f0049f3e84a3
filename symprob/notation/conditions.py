"""Conditions: as events, and as constraints on symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sympy import And, Expr, Or, S, Symbol, Tuple, floor
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import between, eq, ge, gt, le, lt, ne, negate
from symprob.model.quantities import components
from symprob.notation import arrays, members
from symprob.notation.tree import Node, spanning
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.lowering import Handler, Lowering

_COMPARISONS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


@dataclass
class Constraints:
    """Conditions that all hold, and the expressions that they make whole numbers."""

    conditions: list[Boolean] = field(default_factory=list)
    whole: list[Expr] = field(default_factory=list)


def constraints(lowering: Lowering, node: Node) -> tuple[list[Boolean], list[Symbol]]:
    """What one item of an assumption, a region or a `for` says: conditions, and integer symbols."""
    found = Constraints()
    _gather(lowering, node, found)
    computed = [_is_whole(e) for e in found.whole if not e.is_Symbol]
    return found.conditions + computed, [e for e in found.whole if e.is_Symbol]


def items(nodes: Sequence[Node]) -> Iterator[Node]:
    """A list of conditions, with `a, b > 0` as two of them and `k = 0, 1, ..., n` as one."""
    at = 0
    while at < len(nodes):
        node, end = nodes[at], at + 1
        while end < len(nodes) and not _is_condition(nodes[end]):
            end += 1
        if end > at + 1 and node.kind == "relation" and node.args[1].text == "=":
            values = [node.args[2], *nodes[at + 1 : end]]
            if values[1].kind != "name" or end == len(nodes):
                member = node.args[1]._replace(text="in")
                yield spanning("relation", [node.args[0], member, spanning("set", values)])
                at = end
                continue
        shared = nodes[end] if end < len(nodes) else node
        if node.kind == "name" and shared.kind == "relation" and len(shared.args) == 3:
            node = Node("relation", node.span, (node, *shared.args[1:]))
        yield node
        at += 1


def _is_condition(node: Node) -> bool:
    return node.kind in KINDS or (node.kind == "call" and node.text in ("independent", "disjoint"))


def conjunction(lowering: Lowering, node: Node) -> Boolean:
    """The event that all of a node's arguments hold."""
    if not node.args:
        raise InputError("expected a condition, such as X > 0", node.span)
    return _all(list(map(lowering.condition, node.args)))


def _all(conditions: Sequence[Boolean]) -> Boolean:
    return conditions[0] if len(conditions) == 1 else And(*conditions)


def _is_whole(value: Expr) -> Boolean:
    return eq(floor(value, evaluate=False), value)


def _gather(lowering: Lowering, node: Node, found: Constraints) -> None:
    if node.kind == "and":
        for part in node.args:
            _gather(lowering, part, found)
        return
    if node.kind != "relation":
        found.conditions.append(lowering.condition(node))
        return
    if len(node.args) == 3 and node.args[1].text in ("in", "not in"):
        member = Constraints() if node.args[1].text == "not in" else found
        _membership(lowering, lowering.value(node.args[0]), node.args[2], member)
        if member is not found:
            found.conditions.append(negate(_as_event(lowering, member)))
        return
    for operator in node.args[1::2]:
        if operator.text not in _COMPARISONS:
            raise InputError(f"`{operator.text}` cannot be part of this condition", operator.span)
    sides = list(map(lowering.operand, node.args[::2]))
    if any(map(arrays.is_matrix, sides)):
        raise InputError("a condition compares numbers or vectors, not matrices", node.span)
    for left, operator, right in zip(sides, node.args[1::2], sides[1:], strict=False):
        lefts, rights = components(left), components(right)
        if len(lefts) != len(rights) or (isinstance(left, Tuple) and operator.text != "="):
            raise InputError("tuples are compared by `=`, and with one length", node.span)
        for comparison in map(_COMPARISONS[operator.text], lefts, rights):
            lowering.imply(members.comparison_needs(comparison, lowering.scope.model))
            found.conditions.append(comparison)


def _membership(lowering: Lowering, x: Expr, where: Node, found: Constraints) -> None:
    if where.kind == "range" and len(where.args) == 2:
        lo, hi = map(lowering.value, where.args)
        found.conditions += between(lo, x, hi, closed=True)
        found.whole.append(x)
    elif where.kind in ("tuple", "list") and len(where.args) == 2:
        lo, hi = map(lowering.value, where.args)
        found.conditions += between(lo, x, S.Infinity, closed=where.text.startswith("["))
        found.conditions += between(S.NegativeInfinity, x, hi, closed=where.text.endswith("]"))
    elif where.kind == "set" and any(item.kind == "..." for item in where.args):
        _membership(lowering, x, as_range(lowering, where), found)
    elif where.kind == "set":
        values = list(map(lowering.value, where.args))
        if all(value.is_Integer for value in values):
            found.conditions += between(min(values), x, max(values), closed=True)
            found.whole.append(x)
            if len(set(values)) == max(values) - min(values) + 1:
                return
        found.conditions.append(Or(*(eq(x, value) for value in values)))
    elif where.kind == "name" and where.text in ("R", "Z"):
        found.whole += [x] if where.text == "Z" else []
    else:
        examples = "write a range 1..n or 0..oo, an interval (0, 1], or a set {1, 3}"
        raise InputError("expected a set of values", where.span, examples)


def as_range(lowering: Lowering, listed: Node) -> Node:
    """{0, 1, ..., n} as 0..n."""
    dots = [item.kind for item in listed.args].index("...")
    first = list(map(lowering.value, listed.args[:dots]))
    last = listed.args[dots + 1 :] or (Node("name", listed.span, text="oo"),)
    if not first or len(last) > 1 or any(v - first[0] != n for n, v in enumerate(first)):
        raise InputError("a list with dots must rise in steps of 1", listed.span)
    return Node("range", listed.span, (listed.args[0], *last))


def _as_event(lowering: Lowering, found: Constraints) -> Boolean:
    model = lowering.scope.model
    doubtful = [e for e in found.whole if not model.joint_domain([e]).is_integer(e)]
    return _all([*found.conditions, *map(_is_whole, doubtful)])


def _relation(lowering: Lowering, node: Node) -> Boolean:
    found = Constraints()
    _gather(lowering, node, found)
    return _as_event(lowering, found)


KINDS: dict[str, Handler] = {
    "relation": _relation,
    "and": conjunction,
    "or": lambda lowering, node: Or(*map(lowering.condition, node.args)),
    "not": lambda lowering, node: negate(lowering.condition(node.args[0])),
}
