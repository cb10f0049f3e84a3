"""A place in a run of tokens, with what can be told by looking ahead."""

from __future__ import annotations

from functools import cached_property

from symprob.notation.spellings import CLOSERS, CLOSING, RELATIONS
from symprob.notation.tokens import TIGHT, Token
from symprob.results.errors import InputError, Span

# How tightly the operators bind.
OR, AND, NOT, RELATION, RANGE, SIDE, SUM = range(1, 8)

_SEPARATING = RELATIONS | {",", "in", "mid", "~", "and", "or", "not"}


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        last = tokens[-1].span
        past = Span(last.end_line, last.end_column, last.end_line, last.end_column + 1)
        self.tokens = [*tokens, Token("end", "", past)]
        self.position = 0
        self.token = self.tokens[0]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.token
        if token.kind != "end":
            self.position += 1
            self.token = self.tokens[self.position]
        return token

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.token.kind in kinds else None

    def expect(self, kind: str, wanted: str = "") -> Token:
        if self.token.kind != kind:
            raise self.unexpected(wanted or f"`{kind}`")
        return self.take()

    def close(self, opener: Token, *others: str) -> Token:
        """Take the bracket that closes `opener`."""
        closer = CLOSERS.get(opener.kind, opener.kind)
        if self.token.kind == "end":
            raise InputError(f"this `{opener.text}` is never closed", opener.span)
        return self.accept(*others) or self.expect(closer, f"the end of the `{opener.text}`")

    def since(self, start: Span) -> Span:
        """From `start` to the end of the last token taken."""
        return start.to(self.tokens[self.position - 1].span)

    def unexpected(self, wanted: str) -> InputError:
        token = self.token
        if token.kind == "bad":
            what = "command" if token.text.startswith("\\") else "character"
            shown = f"`{token.text}`" if token.text.isprintable() else ascii(token.text)
            return InputError(f"unknown {what} {shown}", token.span)
        found = "the end of the statement" if token.kind == "end" else f"`{token.text}`"
        return InputError(f"expected {wanted}, found {found}", token.span)

    def holds_a_list(self, ahead: int = 0) -> bool:
        """Whether the bracket there holds a comma or a condition, and so cannot be a factor."""
        return self.position + ahead in self._layout[0]

    def bar_opens(self) -> bool:
        """Whether this bar, which follows a value, opens |x| rather than a condition."""
        remaining, encloses = self._layout[1][self.position]
        return encloses and (remaining % 2 == 0 or self.peek().gap == TIGHT)

    @cached_property
    def _layout(self) -> tuple[set[int], dict[int, tuple[int, bool]]]:
        """The brackets that hold lists; and for each bar, how many bars its bracket has from there
        on, and whether what lies before the next could be one value."""
        lists: set[int] = set()
        bars: dict[int, tuple[int, bool]] = {}
        outer: list[tuple[int, int, bool]] = []
        count, next_bar, separated = 0, -1, False
        for at in reversed(range(len(self.tokens))):
            kind = self.tokens[at].kind
            if kind in CLOSING:
                outer.append((count, next_bar, separated))
                count, next_bar, separated = 0, -1, False
            elif kind in CLOSERS:
                if separated:
                    lists.add(at)
                count, next_bar, separated = outer.pop() if outer else (0, -1, False)
            elif kind in _SEPARATING:
                next_bar, separated = -1, True
            elif kind == "|":
                count += 1
                bars[at] = count, next_bar > at + 1
                next_bar = at
        return lists, bars
