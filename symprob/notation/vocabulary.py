"""What the names of a statement stand for: a function, a symbol, or a run of symbols."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from symprob.families import find_family
from symprob.notation.spellings import CLOSERS, GREEK
from symprob.notation.tokens import TIGHT, Token

CONSTANT_NAMES = frozenset({"e", "pi", "I", "oo", "undefined", "EulerGamma"})
OPENING_WORDS = frozenset({"assume", "random", "events", "known"})
_SCALED = re.compile(r"(i?[a-z])([A-Z]\w*)")  # tX brings t into use, if X is in use
_DERIVED = re.compile(r"(\w+?)(?:_?bar(?:_\w)?|_\d+|_[A-Za-z])")
_LONGEST_SPLIT = 24  # characters


class Vocabulary:
    """The names in use: those that the model has, and those that stand alone in the statement."""

    def __init__(
        self, tokens: list[Token], declared: Collection[str], functions: Collection[str]
    ) -> None:
        self.declared, self.functions = declared, functions
        self.standing: set[str] = set()
        self.letters: set[str] = set()  # also those that only stand before a bracket
        kinds = {token.kind for token in tokens}
        for before, token, after in neighbours(tokens):
            if token.kind != "name":
                continue
            name = token.text
            if is_letter(name):
                self.letters.add(name)
                raised_function = after == "^" and name in ("Phi", "Gamma")
                if (after not in CLOSERS and not raised_function) or before in ("^", "_"):
                    self.standing.add(name)
                if after in ("~", "|", ",", ")") and "~" in kinds:
                    self.letters.add(name.lower())  # the argument of a written density
            elif r"\int" in kinds and name[0] == "d" and is_letter(name[1:]):
                self.letters.add(name[1:])
            elif (scaled := _SCALED.fullmatch(name)) and (
                scaled[2] in declared or self._is_derived(scaled[2])
            ):
                self.letters |= set() if name in declared else set(scaled[1])
            elif name == "cf":
                self.letters |= {"i", "I"}

    def in_use(self, name: str) -> bool:
        return name in self.declared or name in self.standing

    def is_known(self, name: str) -> bool:
        """Whether a name is evidently mathematics, not a word."""
        known = name in self.declared or name in CONSTANT_NAMES
        return known or is_letter(name) or self._is_derived(name)

    def _is_derived(self, name: str) -> bool:
        """X_1, X_i or Xbar, for an X that takes subscripts."""
        match = _DERIVED.fullmatch(name)
        return bool(match and f"{match[1]}_" in self.declared)

    def is_function(self, name: str) -> bool:
        known = name in self.functions or name.startswith("log_")
        return name == "E" or (known and not self.in_use(name))

    def separated(self, tokens: list[Token]) -> list[Token]:
        """The tokens, with each run of names such as `np` taken apart."""
        result: list[Token] = []
        in_law = False
        for before, token, after in neighbours(tokens):
            in_law |= token.kind == "~"
            name = token.text
            whole = (
                token.kind != "name"
                or len(name) == 1
                or self._is_whole(name)
                or (not result and (after in ("~", ":=") or name.lower() in OPENING_WORDS))
                or (in_law and (before in ("~", "iid") or after == "="))
                or (in_law and before in (":", "-") and find_family(name))
            )
            parts = None if whole else self._split(name, after)
            result += _tokens_for(parts, token) if parts else [token]
        return result

    def _is_whole(self, name: str) -> bool:
        reserved = name in self.functions or name == "independent"
        return reserved or self.is_known(name) or len(name) > _LONGEST_SPLIT

    def _split(self, name: str, after: str) -> list[str] | None:
        """The fewest known names that spell this one."""
        best: dict[int, list[str]] = {0: []}
        for end in range(1, len(name) + 1):
            follows = after if end == len(name) else ""
            options = [
                [*parts, name[start:end]]
                for start, parts in best.items()
                if self._is_part(name[start:end], follows)
            ]
            if options:
                best[end] = min(options, key=len)
        return best.get(len(name))

    def _is_part(self, part: str, after: str) -> bool:
        if part in self.declared or part in self.letters or part == "pi" or self._is_derived(part):
            return True
        return (part == "e" and after == "^") or (part in self.functions and after in CLOSERS)


def is_letter(name: str) -> bool:
    """One Latin or Greek letter, with or without a subscript."""
    stem, _, subscript = name.partition("_")
    return (len(stem) == 1 or stem in GREEK) and not re.search(r"_|^\d+[A-Za-z]", subscript)


def neighbours(tokens: list[Token]) -> Iterable[tuple[str, Token, str]]:
    """Each token between the kinds of the tokens on either side of it."""
    kinds = ["", *(token.kind for token in tokens), ""]
    return zip(kinds, tokens, kinds[2:], strict=False)


def _tokens_for(parts: list[str], token: Token) -> Iterator[Token]:
    span, column = token.span, token.span.column
    as_written = span.end_column - span.column == len(token.text)
    for number, part in enumerate(parts):
        own = replace(span, column=column, end_column=column + len(part)) if as_written else span
        yield Token("name", part, own, TIGHT if number else token.gap)
        column += len(part)
