"""Reading `X_1 + ... + X_n` and its like as a general term and the ends of its range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from symprob.notation.tree import Node
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.lowering import Lowering

INDEX = "..."  # the name of the running subscript, which no text can spell
MOST_WRITTEN_OUT = 1_000


class Progression(NamedTuple):
    """The items before it, its general term in INDEX, its ends, and the items after it."""

    before: tuple[Node, ...]
    term: Node
    first: Node
    last: Node
    after: tuple[Node, ...]


def has_dots(items: Sequence[Node]) -> bool:
    return any(item.kind == "..." for item in items)


def subscripted(node: Node) -> tuple[Node, Node] | None:
    """The base and the subscript of X_1, X_n or X_{n+1}."""
    if node.kind == "index" and len(node.args) == 2:
        return node.args[0], node.args[1]
    stem, _, subscript = node.text.rpartition("_")
    if node.kind != "name" or not stem:
        return None
    return node._replace(text=stem), atom(subscript, node)


def atom(text: str, place: Node) -> Node:
    return Node("number" if text.isdigit() else "name", place.span, text=text)


def _bare(node: Node) -> tuple[object, ...]:
    """The tree without its places, for comparison."""
    return node.kind, node.text, *map(_bare, node.args)


def _general(a: Node, b: Node, ends: list[tuple[Node, Node]]) -> Node | None:
    """The tree that is both of these but for subscripts, whose pairs are noted in `ends`."""
    if _bare(a) == _bare(b):
        return a
    left, right = subscripted(a), subscripted(b)
    if left and right and _bare(left[0]) == _bare(right[0]):
        ends.append((left[1], right[1]))
        mark = a.text if a.kind == "index" else ""
        return Node("index", a.span, (left[0], Node("name", a.span, text=INDEX)), mark)
    if (a.kind, a.text, len(a.args)) != (b.kind, b.text, len(b.args)):
        return None
    parts = [part for pair in zip(a.args, b.args, strict=True) if (part := _general(*pair, ends))]
    return a._replace(args=tuple(parts)) if len(parts) == len(a.args) else None


def _between(a: Node, b: Node) -> tuple[Node, Node, Node] | None:
    """The general term of two items, and the subscript of each."""
    ends: list[tuple[Node, Node]] = []
    term = _general(a, b, ends)
    alike = len({(_bare(first), _bare(last)) for first, last in ends}) == 1
    return (term, *ends[0]) if term and alike else None


def progression(lowering: Lowering, items: Sequence[Node]) -> Progression:
    """The run of items round the first dots."""
    dots = [item.kind for item in items].index("...")
    before, after = list(items[:dots]), list(items[dots + 1 :])
    found = _between(before[-1], after[0]) if before and after else None
    if found is None:
        hint = "write both ends alike, as in X_1, ..., X_n"
        raise InputError("cannot tell what these dots stand for", items[dots].span, hint)
    term, first, last = found

    def continues(a: Node, b: Node) -> tuple[Node, Node] | None:
        pair = _between(a, b)
        if pair is None or _bare(pair[0]) != _bare(term):
            return None
        if lowering.value(pair[2]) - lowering.value(pair[1]) != 1:
            raise InputError("subscripts beside dots must rise in steps of 1", a.span.to(b.span))
        return pair[1:]

    while len(before) > 1 and (step := continues(before[-2], before[-1])):
        first = step[0]
        before.pop()
    while len(after) > 1 and (step := continues(after[0], after[1])):
        last = step[1]
        after.pop(0)
    if (lowering.value(last) - lowering.value(first)).is_negative:
        raise InputError("subscripts beside dots must rise", items[dots].span)
    return Progression(tuple(before[:-1]), term, first, last, tuple(after[1:]))


def as_series(lowering: Lowering, node: Node) -> Node:
    """A sum or product node, with a call of sum(...) or product(...) for each run."""
    while has_dots(node.args):
        run = progression(lowering, node.args)
        index = Node("name", node.span, text=INDEX)
        call = Node("call", node.span, (run.term, index, run.first, run.last), node.kind)
        node = node._replace(args=(*run.before, call, *run.after))
    return node


def at(term: Node, name: str, number: int) -> Node:
    """The tree with this number for the index, also where that is the subscript of a name."""
    if term.kind == "name" and term.text == name:
        return Node("number", term.span, text=str(number))
    parts = subscripted(term)
    if parts and parts[0].kind == "name" and parts[1].text == name and term.text != "()":
        return Node("name", term.span, text=f"{parts[0].text}_{number}")
    return term._replace(args=tuple(at(arg, name, number) for arg in term.args))


def literal_range(lowering: Lowering, first: Node, last: Node) -> range | None:
    """The range, if it is short enough to be written out."""
    lo, hi = lowering.value(first), lowering.value(last)
    short = lo.is_Integer and hi.is_Integer and lo >= 0 and hi - lo < MOST_WRITTEN_OUT
    return range(lo, hi + 1) if short else None


def written_out(lowering: Lowering, items: Sequence[Node]) -> tuple[Node, ...]:
    """A list with no dots left in it."""
    while has_dots(items):
        run = progression(lowering, items)
        if (numbers := literal_range(lowering, run.first, run.last)) is None:
            limit = f"dots here need ends that are numbers, for at most {MOST_WRITTEN_OUT:,} items"
            raise InputError(limit, run.last.span)
        items = (*run.before, *(at(run.term, INDEX, n) for n in numbers), *run.after)
    return tuple(items)
