"""Finding the statements of a sheet, or of a Markdown page, as runs of tokens."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from symprob.notation.sizes import LONGEST_STATEMENT
from symprob.notation.spellings import CLOSERS, CLOSING, RELATIONS
from symprob.notation.tokens import Token, tokenize
from symprob.results.errors import InputError, Span

_MAY_SET_UP = re.compile(r"[;~∼˜≔≜]|:=|\\(?:sim|coloneqq|triangleq|\\)")
_RULE = re.compile(r"\s*-{3,}\s*(#.*)?")


@dataclass
class Run:
    """The tokens of one statement, or of one line of a chain."""

    tokens: list[Token]
    cut: bool = False  # too long to be read to the end; a last `;` says that the rest may matter

    @property
    def span(self) -> Span:
        return self.tokens[0].span.to(self.tokens[-1].span)

    @property
    def continues(self) -> bool:
        return self.tokens[0].kind in RELATIONS

    def has(self, *kinds: str) -> bool:
        return any(token.kind in kinds for token in self.tokens)


class Source:
    """A text, by lines."""

    def __init__(self, text: str, format: str = "sheet") -> None:
        if format not in ("sheet", "markdown"):
            raise InputError(f"unknown format `{format}`", help="use sheet or markdown")
        self.lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
        self.format = format

    def text(self, span: Span) -> str:
        lines = self.lines[span.line - 1 : span.end_line]
        lines[-1] = lines[-1][: span.end_column - 1]
        lines[0] = lines[0][span.column - 1 :]
        return " ".join(line.strip() for line in lines)

    def paragraphs(self) -> Iterator[list[Run] | None]:
        """Each statement with the lines that continue it, and None for each `---`."""
        paragraph: list[Run] = []
        for run in self._runs():
            if run and paragraph and run.continues:
                paragraph.append(run)
            elif run and paragraph and _adds_to_the_line_above(run):
                paragraph[-1].tokens += run.tokens
                paragraph[-1].cut |= run.cut
            else:
                if paragraph:
                    yield paragraph
                paragraph = [run] if run else []
                if run is None:
                    yield None
        if paragraph:
            yield paragraph

    def _runs(self) -> Iterator[Run | None]:
        held: list[list[Token]] = []  # the lines of an environment that is still open
        for number, start in self._starts():
            line = self.lines[number - 1]
            if _RULE.fullmatch(line, start):
                yield from _statements_in(held)
                held = []
                yield None
                continue
            tokens = tokenize(line[: start + LONGEST_STATEMENT], number, start)
            if len(line) > start + LONGEST_STATEMENT and "#" not in line[:LONGEST_STATEMENT]:
                if not tokens or _MAY_SET_UP.search(line, start):
                    tokens.append(Token(";", ";", Span(number, len(line), number, len(line) + 1)))
                yield Run(tokens, cut=True)
                continue
            kinds = {token.kind for token in tokens}
            if held and kinds & {"cases)", "matrix)"}:
                tokens, held = [token for part in (*held, tokens) for token in part], []
            elif held or ("cases(" in kinds and "cases)" not in kinds):
                held.append(tokens)
                continue
            yield from _statements_in([tokens])
        yield from _statements_in(held)

    def _starts(self) -> Iterator[tuple[int, int]]:
        """The number of each line that holds notation, and the offset at which that starts."""
        if self.format == "sheet":
            yield from ((number, 0) for number in range(1, len(self.lines) + 1))
            return
        from markdown_it import MarkdownIt

        for block in MarkdownIt().disable("inline").parse("\n".join(self.lines)):
            if block.type == "fence" and block.map and block.info.split()[:1] == ["symprob"]:
                contents = block.content.removesuffix("\n").split("\n") if block.content else []
                for number, content in enumerate(contents, start=block.map[0] + 2):
                    yield number, len(self.lines[number - 1]) - len(content.lstrip())


def _adds_to_the_line_above(run: Run) -> bool:
    """A `for` clause, or more terms, on a line of their own."""
    first = run.tokens[0].kind
    return first == "for" or (first in ("+", "-", "*", "/") and not _has_outer_relation(run))


def _has_outer_relation(run: Run) -> bool:
    depth = 0
    for token in run.tokens:
        depth += (token.kind in CLOSERS) - (token.kind in CLOSING)
        if token.kind == "for":
            break
        if token.kind == "~" or (token.kind in RELATIONS and depth <= 0):
            return True
    return depth != 0


def _statements_in(lines: Iterable[list[Token]]) -> Iterator[Run]:
    """Split at each `;` and LaTeX line break outside brackets, and drop closing punctuation."""
    for tokens in lines:
        parts: list[list[Token]] = [[]]
        depth = 0
        for token in tokens:
            depth += (token.kind in CLOSERS) - (token.kind in CLOSING)
            if token.kind in (";", "\\\\") and depth <= 0:
                parts.append([])
            elif parts[-1] or token.text != "&":
                parts[-1].append(token)
        for part in parts:
            if part and part[-1].kind in (".", ","):
                part.pop()
            if part:
                yield Run(part)
