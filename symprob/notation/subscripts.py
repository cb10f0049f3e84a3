"""Subscripts, and functions of a whole sample or vector."""

from __future__ import annotations

import re
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import Add, And, Basic, Dummy, Expr, Max, Min, Mul, S, Symbol, Tuple

from symprob.algebra.relations import eq, ne, negate
from symprob.model.laws import Sample
from symprob.model.processes import Member, OrderStatistic
from symprob.model.quantities import components, is_event
from symprob.notation import arrays, calculus, dots, functions, members
from symprob.notation.hints import unsupported
from symprob.notation.tree import Node
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.lowering import Handler, Lowering

_MOST_COMPARED = 20
_BARRED = re.compile(r"(\w+?)_?bar(?:_(\w+))?")


def of_name(lowering: Lowering, node: Node) -> Basic | None:
    """The meaning of X_1, X_i or Xbar, if X is a sample, a chain, a vector or a matrix."""
    scope, name = lowering.scope, node.text
    barred = _BARRED.fullmatch(name) if "bar" in name else None
    if barred and scope.takes_subscripts(barred[1]):
        whole = node._replace(text="_".join(filter(None, barred.groups())))
        return lowering.lower(Node("call", node.span, (whole,), "bar"))
    parts = dots.subscripted(node)
    if parts is None or not scope.takes_subscripts(parts[0].text):
        return None
    base, subscript = parts
    if not scope.is_part(name) and subscript.text not in lowering.bound:
        return None
    meaning = scope.values.get(base.text)
    if meaning and arrays.is_matrix(meaning.value) and len(subscript.text) == 2:  # W_12
        parts = base, Node("set", node.span, tuple(dots.atom(c, node) for c in subscript.text))
    return index(lowering, Node("index", node.span, parts))


def index(lowering: Lowering, node: Node) -> Basic:
    """X_{n+1}, X[2], W[1, 2]; and X_(k), which of a sample is an order statistic."""
    base, *subscripts = node.args
    if base.kind == "call" and base.text == "bar":
        return _running_mean(lowering, base.args[0], subscripts[0])
    if len(subscripts) == 1 and subscripts[0].kind in ("set", "tuple"):
        subscripts = list(subscripts[0].args)
    whole, model = lowering.lower(base), lowering.scope.model
    at = [_subscript(lowering, subscript) for subscript in subscripts]
    if isinstance(whole, Tuple):
        return arrays.entry(whole, at, node)
    process = members.process_of(whole, model)
    if process is None:
        raise unsupported("indexed symbols are", node.span)
    if len(at) != 1:
        raise InputError(f"{whole} takes one subscript", node.span)
    if node.text == "()" and isinstance(process, Sample):
        return _statistic(lowering, "order", whole, at[0])
    lowering.imply(members.member_needs(whole, at[0], model))
    return Member(whole, at[0])


def _subscript(lowering: Lowering, node: Node) -> Expr:
    value = lowering.value(node)
    return Symbol("i") if node.text == "i" and value is S.ImaginaryUnit else value


def _statistic(lowering: Lowering, name: str, body: Expr, rank: Expr = S.One) -> Expr:
    value, needs = members.statistic(name, body, lowering.scope.model, rank)
    lowering.imply(needs)
    return value


def _typical(lowering: Lowering, node: Node, name: str) -> tuple[Basic, members.Needs, Dummy]:
    """A general term with X for X_i, and what its members need of their index i."""
    i, known = Dummy("i"), len(lowering.implied)
    with lowering.binding({name: i}, index=name):
        term = lowering.operand(node)
    needs, lowering.implied[known:] = lowering.implied[known:], []
    body = term.xreplace({m: m.args[0] for m in term.atoms(Member) if m.args[1] == i})
    if i in body.free_symbols:
        raise unsupported("a term that depends on its place in the sample is", node.span)
    return body, needs, i


def _whole(lowering: Lowering, node: Node) -> Basic:
    """The argument of sum(X^2), which may also be written sum(X_i^2)."""
    scope = lowering.scope
    parts = filter(None, map(dots.subscripted, node.walk()))
    running = any(scope.takes_subscripts(base.text) and at.text == "i" for base, at in parts)
    if not running or scope.has("i") or "i" in lowering.indices:
        return lowering.operand(node)
    body, needs, i = _typical(lowering, node, "i")
    lowering.imply([n for n in needs if not Tuple(n.condition, n.integer or 0).has(i)])
    return body


def _of_a_whole(lowering: Lowering, node: Node) -> Expr:
    name = "product" if node.text == "prod" else node.text.lower()
    functions.require_arguments(node, 2 if name == "order" else 1)
    body = _whole(lowering, node.args[0])
    if isinstance(body, Tuple):
        return _of_entries(name, body, node)
    observed = (n.partition("_")[0].upper() for n in node.args[0].names if n.islower())
    if not lowering.scope.model.is_random(body) and any(map(lowering.scope.has, observed)):
        raise unsupported("observed samples are", node.span)
    return _statistic(lowering, name, body, *map(lowering.value, node.args[1:]))


def _of_entries(name: str, entries: Tuple, node: Node) -> Expr:
    if name == "order" or arrays.is_matrix(entries):
        raise unsupported(f"{name} of this vector or matrix is", node.span)
    if name in ("min", "max"):
        return (Min if name == "min" else Max)(*entries, evaluate=not entries.free_symbols)
    mean = Add(*entries) / len(entries)
    if name == "svar":
        return Add(*((entry - mean) ** 2 for entry in entries)) / (len(entries) - 1)
    return mean if name == "mean" else (Add if name == "sum" else Mul)(*entries)


def _distinct(lowering: Lowering, node: Node) -> Basic:
    """The event that no two members of a sample, or no two of several values, are equal."""
    if len(node.args) == 1 and not isinstance(whole := lowering.operand(node.args[0]), Tuple):
        return eq(_statistic(lowering, "distinct", whole), 1)
    if dots.has_dots(node.args):
        run = dots.progression(lowering, node.args)
        x = Symbol(run.term.args[0].text) if run.term.kind == "index" else None
        process = members.process_of(x, lowering.scope.model)
        ends = lowering.value(run.first), lowering.value(run.last)
        if isinstance(process, Sample) and ends == (1, process.size) and not run.before + run.after:
            return eq(_statistic(lowering, "distinct", x), 1)
    listed = dots.written_out(lowering, node.args)
    values = [part for item in listed for part in components(lowering.operand(item))]
    if not 2 <= len(values) <= _MOST_COMPARED:
        raise InputError(f"distinct takes a sample, or 2 to {_MOST_COMPARED} values")
    return And(*(ne(*pair) for pair in combinations(values, 2)))


def _bar(lowering: Lowering, node: Node) -> Basic:
    """The mean of a sample, or of its first n members; the complement of an event."""
    functions.require_arguments(node, 1)
    (inner,) = node.args
    parts = dots.subscripted(inner)
    if parts and lowering.scope.takes_subscripts(parts[0].text):
        return _running_mean(lowering, *parts)
    if is_event(value := lowering.lower(inner)):
        return negate(value)
    return _of_a_whole(lowering, node._replace(text="mean"))


def _running_mean(lowering: Lowering, base: Node, count: Node) -> Expr:
    i, one = Node("name", base.span, text=dots.INDEX), Node("number", base.span, text="1")
    lowering.value(Node("index", base.span, (base, count)))  # that member must exist
    total = Node("call", base.span, (Node("index", base.span, (base, i)), i, one, count), "sum")
    return lowering.value(total) / lowering.value(count)


def _mentions_entries(lowering: Lowering, term: Node, name: str) -> bool:
    """Whether the index picks among variables that have their own names."""
    scope = lowering.scope
    for node in term.walk():
        parts = node.args if node.kind == "index" else dots.subscripted(node)
        if parts and any(name in part.names for part in parts[1:]):
            stem = parts[0].text
            if not members.process_of(Symbol(stem), scope.model) and (
                name == dots.INDEX or scope.takes_subscripts(stem) or scope.has(f"{stem}_1")
            ):
                return True
    return False


def _series(lowering: Lowering, node: Node) -> Basic:
    if len(node.args) == 1:
        return _of_a_whole(lowering, node)
    flat = calculus.flattened(node)
    if len(flat.args) == 4 and _mentions_entries(lowering, flat.args[0], flat.args[1].text):
        term, i, first, last = flat.args
        if numbers := dots.literal_range(lowering, first, last):
            terms = tuple(dots.at(term, i.text, number) for number in numbers)
            return lowering.lower(
                Node("sum" if node.text == "sum" else "product", node.span, terms)
            )
    return calculus.CALLS[node.text](lowering, node)


def _extreme(lowering: Lowering, node: Node) -> Basic:
    if len(node.args) == 1:
        return _of_a_whole(lowering, node)
    if dots.has_dots(node.args):
        run, model = dots.progression(lowering, node.args), lowering.scope.model
        bases = [part.args[0].text for part in run.term.walk() if part.kind == "index"]
        sampled = all(isinstance(members.process_of(Symbol(b), model), Sample) for b in bases)
        if sampled and lowering.value(run.first) == 1 and not run.before + run.after:
            body, needs, i = _typical(lowering, run.term, dots.INDEX)
            size = lowering.value(run.last)
            lowering.imply(members.over_range(needs, i, S.One, size))
            lowering.imply(members.at_least(1, size, node.text))
            return OrderStatistic(body, S.One if node.text.lower() == "min" else size, size)
        node = node._replace(args=dots.written_out(lowering, node.args))
    return functions.CALLS[node.text](lowering, node)


CALLS: dict[str, Handler] = {
    **dict.fromkeys(("sum", "product", "prod"), _series),
    **dict.fromkeys(("min", "max", "Min", "Max"), _extreme),
    **dict.fromkeys(("mean", "svar", "order"), _of_a_whole),
    "bar": _bar,
    "distinct": _distinct,
}
