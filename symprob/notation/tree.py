"""The syntax tree that every spelling is read into."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from symprob.results.errors import Span


class Node(NamedTuple):
    """A construct, where it was written, and its parts. By `kind`:

    Values      number, name (both in `text`); sum, product, negate, reciprocal, power, percent;
                call (of the function in `text`); tuple, list, set; prime;
                index (base, subscripts; `text` is "()" for X_(k))
    Conditions  relation (operands, with an `operator` between each two); and, or, not; range
    Arguments   given (all that follows a bar); pair (`a: b`); keyword (named in `text`);
                side (`0+`); the marks `?`, `...` and `otherwise`; above (the side a line continues)
    Statements  assume, random, events, known; define (head, body); claim (body, for);
                tilde (subjects, given, law, for; `text` is "iid" or empty); law (named in `text`)
    """

    kind: str
    span: Span
    args: tuple[Node, ...] = ()
    text: str = ""

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.args)

    @property
    def names(self) -> list[str]:
        return [node.text for node in self.walk() if node.kind == "name"]


def spanning(kind: str, parts: list[Node], text: str = "") -> Node:
    return Node(kind, parts[0].span.to(parts[-1].span), tuple(parts), text)


def product_of(factors: list[Node]) -> Node:
    return factors[0] if len(factors) == 1 else spanning("product", factors)


def wrapped(kind: str, node: Node) -> Node:
    return Node(kind, node.span, (node,))


def contains(outer: Span, inner: Span) -> bool:
    start = (inner.line, inner.column)
    return (outer.line, outer.column) <= start < (outer.end_line, outer.end_column)
