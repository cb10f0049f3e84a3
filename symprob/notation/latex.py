"""The grammar of LaTeX's constructs, which become the nodes of their plain spellings."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from symprob.notation.cursor import RANGE
from symprob.notation.tokens import TIGHT, Token
from symprob.notation.tree import Node, spanning, wrapped
from symprob.notation.vocabulary import is_letter
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.expressions import ExpressionParser as Parser

_ORDER = r"(?: \^ (\d+|\{ \d+ \}))?"
_DERIVATIVE = re.compile(rf"(?:\{{ )?d{_ORDER} (?:\}} \{{|/) d ?(\w+){_ORDER}")


def _argument(parser: Parser) -> Node:
    r"""A group, or one character, as in \frac12."""
    token = parser.token
    digits = token.kind == "number" and token.text.isdigit()
    letters = token.kind == "name" and token.text.isalpha() and not is_letter(token.text)
    if len(token.text) > 1 and (digits or letters) and token.text != "oo":
        cut = token.span.column + 1
        parser.token = Token(token.kind, token.text[1:], replace(token.span, column=cut), TIGHT)
        return Node(token.kind, replace(token.span, end_column=cut), text=token.text[0])
    return parser.script()


def stacked(kind: str, top: Node, bottom: Node) -> Node:
    if kind in (r"\frac", r"\over"):
        return spanning("product", [top, wrapped("reciprocal", bottom)])
    return spanning("call", [top, bottom], "binomial")


def _two_storeys(parser: Parser, command: Token) -> Node:
    node = derivative(parser) or stacked(command.kind, _argument(parser), _argument(parser))
    return node._replace(span=command.span.to(node.span))


def derivative(parser: Parser) -> Node | None:
    r"""d/dx f, or what follows \frac in \frac{d}{dx} f."""
    start = parser.token
    braced = start.kind == "{"
    if parser.peek(braced).text != "d":
        return None
    ahead = [parser.peek(n).text for n in range(18)]
    match = _DERIVATIVE.match(" ".join(ahead))
    if not match or match[1] != match[3] or not is_letter(match[2]):
        return None
    length = match[0].count(" ") + 1
    if braced and ahead[length] != "}":
        return None
    if "d" in parser.vocabulary.declared and parser.peek(length + braced).kind not in "([{":
        return None
    for _ in range(length + braced):
        parser.take()
    span = parser.since(start.span)
    variable, order = (
        Node("name", span, text=match[2]),
        Node("number", span, text=(match[1] or "1").strip("{ }")),
    )
    body = parser.product()
    return Node("call", parser.since(span), (body, variable, order), "diff")


def _root(parser: Parser, command: Token) -> Node:
    if opener := parser.accept("["):
        degree = parser.expression()
        parser.close(opener)
        radicand = _argument(parser)
        return Node("call", command.span.to(radicand.span), (radicand, degree), "root")
    radicand = _argument(parser)
    return Node("call", command.span.to(radicand.span), (radicand,), "sqrt")


def _limits(parser: Parser) -> tuple[Node | None, Node | None]:
    found: dict[str, Node] = {}
    while parser.token.kind in ("_", "^") and parser.token.kind not in found:
        mark = parser.take().kind
        parser.accept("+")
        found[mark] = parser.script()
    return found.get("_"), found.get("^")


def at_differential(parser: Parser) -> bool:
    name = parser.token.text
    if parser.token.kind != "name" or name[0] != "d":
        return False
    if name == "d":
        declared = name in parser.vocabulary.declared
        following = parser.peek()
        return following.kind == "name" and (following.gap == TIGHT or not declared)
    return is_letter(name[1:])


def _integral(parser: Parser, command: Token) -> Node:
    limits = [limit for limit in _limits(parser) if limit]
    parser.integrals += 1
    empty = at_differential(parser)
    body = Node("number", command.span, text="1") if empty else parser.expression(RANGE)
    parser.integrals -= 1
    if not at_differential(parser):
        raise parser.unexpected("the integral's differential, such as dx")
    mark = parser.take()
    name = mark.text[1:] or parser.take().text
    variable = Node("name", parser.since(mark.span), text=name)
    return Node("call", parser.since(command.span), (body, variable, *limits), "integral")


def _series(parser: Parser, command: Token) -> Node:
    lower, upper = _limits(parser)
    arguments = [parser.product()]
    if lower and lower.kind == "relation":
        index, operator, first = lower.args[:3]
        if operator.text == ">=" and upper is None:
            upper = Node("name", lower.span, text="oo")
        if len(lower.args) > 3 or operator.text not in ("=", ">=") or upper is None:
            raise InputError("write the limits as in _{k=0}^{n}", lower.span)
        arguments += [index, first, upper]
    name = "sum" if command.kind == r"\sum" else "product"
    return Node("call", parser.since(command.span), tuple(arguments), name)


def _limit(parser: Parser, command: Token) -> Node:
    if parser.token.kind == "(":
        arguments = parser.arguments()
        return Node("call", parser.since(command.span), arguments, "limit")
    parser.expect("_")
    opener = parser.accept("(") or parser.expect("{")
    variable = parser.script()
    arrow = parser.accept("down to", "up to") or parser.expect("->", "an arrow")
    point = parser.expression()
    if arrow.kind != "->":
        point = Node("side", point.span, (point,), "+" if arrow.kind == "down to" else "-")
    parser.close(opener)
    body = parser.product()
    return Node("call", parser.since(command.span), (body, variable, point), "limit")


def _cases(parser: Parser, opener: Token) -> Node:
    rows: list[Node] = []
    while not rows or (parser.accept("\\\\") and parser.token.kind != "cases)"):
        value = parser.expression(RANGE)
        while parser.accept(",", "and", "for"):
            pass
        condition = parser.expression()
        parser.accept(",", ".", ";")
        rows.append(spanning("pair", [value, condition]))
    parser.close(opener)
    return Node("call", parser.since(opener.span), tuple(rows), "cases")


def _matrix(parser: Parser, opener: Token) -> Node:
    rows: list[Node] = []
    while not rows or (parser.accept("\\\\") and parser.token.kind != "matrix)"):
        entries = [parser.expression(RANGE)]
        while parser.accept("and"):
            entries.append(parser.expression(RANGE))
        rows.append(entries[0] if len(entries) == 1 else spanning("list", entries))
    parser.close(opener)
    return Node("list", parser.since(opener.span), tuple(rows))


def _bar(parser: Parser, command: Token) -> Node:
    sample = _argument(parser)
    return Node("call", command.span.to(sample.span), (sample,), "bar")


CONSTRUCTS: dict[str, Callable[[Parser, Token], Node]] = {
    r"\frac": _two_storeys,
    r"\binom": _two_storeys,
    r"\sqrt": _root,
    r"\int": _integral,
    r"\sum": _series,
    r"\prod": _series,
    r"\lim": _limit,
    r"\bar": _bar,
    "cases(": _cases,
    "matrix(": _matrix,
}
