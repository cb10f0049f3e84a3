"""Integrals, sums, products, derivatives and limits, as inert SymPy nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Derivative, Dummy, Expr, Integral, Limit, Product, S, Sum, Symbol

from symprob.notation import dots, members, sizes
from symprob.notation.functions import require_arguments
from symprob.notation.hints import unsupported
from symprob.notation.tree import Node
from symprob.results.errors import InputError, NoMethodError

if TYPE_CHECKING:
    from symprob.notation.lowering import Handler, Lowering

_HIGHEST_DERIVATIVE = 1_000


def flattened(node: Node) -> Node:
    """The call with (x, a, b), x = a..b or x in a..b written as three arguments."""
    if len(node.args) != 2:
        return node
    body, limits = node.args
    if limits.kind == "tuple":
        return node._replace(args=(body, *limits.args))
    parts = limits.args
    if len(parts) == 3 and parts[1].text in ("=", "in") and parts[2].kind == "range":
        return node._replace(args=(body, parts[0], *parts[2].args))
    return node


def _name_of(variable: Node) -> str:
    if variable.kind != "name":
        raise InputError("expected the name of a variable", variable.span)
    return variable.text


def _under(lowering: Lowering, node: Node, is_index: bool = False) -> tuple[Expr, Symbol]:
    """The body of a call that binds its second argument, and the symbol that it binds.

    That is the plain symbol, so that it reaches into definitions and into the model, as in
    limit(E[X], n, oo); or a dummy, where the name already stands for something else.
    """
    name, model = _name_of(node.args[1]), lowering.scope.model
    x = Dummy("i") if name == dots.INDEX else Symbol(name)
    captures = any(meaning.value.has(x) for meaning in lowering.bound.values())
    if captures or x in model.law_of:
        x = Dummy(name)
    mentioned = len(lowering.mentions)
    with lowering.binding({name: x}, index=name if is_index else ""):
        body = lowering.value(node.args[0])
    inner = lowering.mentions[mentioned:]
    if Symbol(name) in model.law_of and any(q.has(x) for q in inner):
        raise InputError(f"{name} is a random variable", node.args[1].span, "use another name here")
    lowering.mentions[mentioned:] = [q for q in inner if x not in model.parameters_of(q)]
    return body, x


def _over_a_range(lowering: Lowering, node: Node) -> tuple[Expr, tuple[Symbol, Expr, Expr]]:
    require_arguments(node, 4)
    lo, hi = map(lowering.value, node.args[2:])
    outer = len(lowering.implied)
    body, x = _under(lowering, node, is_index=node.text not in ("integral", "integrate"))
    needs, lowering.implied[outer:] = lowering.implied[outer:], []
    lowering.imply(members.over_range(needs, x, lo, hi))
    model = lowering.scope.model
    known = x in model.domain.symbols or lo.has(x) or hi.has(x)  # of an outer x, not of this one
    if known and not any(x in law.symbols for law in model.ancestry([body])):
        dummy = Dummy(x.name)
        body, x = body.xreplace({x: dummy}), dummy
    return body, (x, lo, hi)


def _integral(lowering: Lowering, node: Node) -> Expr:
    node = flattened(node)
    if len(node.args) == 2:
        raise unsupported("integrals without limits are", node.span)
    return Integral(*_over_a_range(lowering, node))


def _series(lowering: Lowering, node: Node) -> Expr:
    node = flattened(node)
    body, (k, lo, hi) = _over_a_range(lowering, node)
    for end, written in zip((lo, hi), node.args[2:], strict=True):
        if sizes.is_constant(end) and not end.is_Integer and not end.is_infinite:
            raise InputError(f"the limits of a {node.text} are whole numbers", written.span)
    kind, empty = (Sum, S.Zero) if node.text == "sum" else (Product, S.One)
    # SymPy gives a range that runs backwards a value of its own.
    return empty if (hi - lo).is_extended_negative else kind(body, (k, lo, hi))


def _derivative(lowering: Lowering, node: Node) -> Expr:
    require_arguments(node, 2, 3)
    name = _name_of(node.args[1])
    order = lowering.value(node.args[2]) if len(node.args) == 3 else S.One
    if order.is_number and not (order.is_Integer and 0 <= order <= _HIGHEST_DERIVATIVE):
        wanted = f"a whole number up to {_HIGHEST_DERIVATIVE:,}"
        raise InputError(f"the order of a derivative is {wanted}", node.args[2].span)
    x, body = lowering.value(node.args[1]), lowering.value(node.args[0])
    others = (meaning for other, meaning in lowering.bound.items() if other != name)
    argument = name in lowering.bound and x.is_Symbol and x.name != name
    if not x.is_Symbol or (argument and _occurs_freely(lowering, node, x, name)):
        raise NoMethodError(
            f"{name} stands for a value here, so there is no derivative in it",
            node.args[1].span,
            "for a derivative at a point write limit(diff(f, x), x, a)",
        )
    if name in lowering.bound and any(meaning.value.has(x) for meaning in others):
        raise unsupported("a derivative in an argument that is given twice is", node.span)
    return Derivative(body, (x, order), evaluate=False)


def _occurs_freely(lowering: Lowering, node: Node, x: Symbol, name: str) -> bool:
    """Whether the body depends on x other than through the argument `name`."""
    mentions = list(lowering.mentions)
    with lowering.binding({name: Dummy(name)}):
        body = lowering.value(node.args[0])
    lowering.mentions = mentions
    return x in lowering.scope.model.parameters_of(body) | body.free_symbols


def _limit(lowering: Lowering, node: Node) -> Expr:
    require_arguments(node, 3)
    target = node.args[2]
    side, target = (target.text, target.args[0]) if target.kind == "side" else ("+-", target)
    point = lowering.value(target)
    body, x = _under(lowering, node)
    if point.has(x):
        raise InputError(f"the point that {x.name} tends to cannot depend on it", target.span)
    return Limit(body, x, point, side)


CALLS: dict[str, Handler] = {
    "integral": _integral,
    "integrate": _integral,
    "sum": _series,
    "product": _series,
    "prod": _series,
    "diff": _derivative,
    "limit": _limit,
}
