"""What the statements that could not be read would have set up, and what depends on that.

It works from tokens, since such a statement may have no tree, and errs towards dependence.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from sympy import Basic, Symbol

from symprob.notation.declarations import is_introduced
from symprob.notation.laws import is_family
from symprob.notation.scope import Scope
from symprob.notation.spellings import CLOSERS
from symprob.notation.tokens import Token
from symprob.notation.vocabulary import CONSTANT_NAMES, OPENING_WORDS, Vocabulary, neighbours
from symprob.results.errors import NoMethodError, Span

_EVERYTHING = ""


def depends_on(line: int, span: Span) -> NoMethodError:
    return NoMethodError(f"depends on line {line}, which could not be read", span)


class Losses:
    """The names whose meaning or domain is in doubt, each with the line that is to blame."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}

    def blame(self, tokens: Iterable[Token], scope: Scope) -> int | None:
        """The first unread line that these tokens depend on."""
        if not self.lines:
            return None
        names = {token.text for token in tokens if token.kind == "name"}
        names |= {symbol.name for symbol in _reached(names, scope)}
        names |= {f"{name.partition('_')[0]}_" for name in names} | {_EVERYTHING}
        return min((self.lines[name] for name in names & self.lines.keys()), default=None)

    def note(self, tokens: list[Token], scope: Scope, words: Vocabulary, cut: bool) -> None:
        """Record the loss of a statement, unless it is evidently only a claim or a question."""
        # An unclosed bracket may have swallowed the statements after it on its line.
        parts = [list(part) for _, part in groupby(tokens, lambda t: t.kind in (";", "\\\\"))]
        lost: set[str] = set().union(*(_set_up_by(part, scope, words) for part in parts))
        if cut and (lost or tokens[-1].kind == ";"):
            lost.add(_EVERYTHING)
        for name in lost:
            self.lines.setdefault(name, tokens[0].span.line)


def _reached(names: set[str], scope: Scope) -> set[Symbol]:
    """The symbols that these names involve, through definitions, laws and assumptions."""
    values: list[Basic] = [Symbol(name) for name in names]
    values += [scope.functions[name].example for name in names & scope.functions.keys()]
    for name in names & scope.values.keys():
        values += [scope.values[name].value, *scope.values[name].mentions]
    model = scope.model
    symbols = model.parameters_of(*values).union(*(law.variables for law in model.ancestry(values)))
    tied = scope.events.symbols.union(scope.events.variables)
    symbols |= tied if symbols & tied else set()
    return symbols | model.domain.about(symbols).symbols


def _set_up_by(tokens: list[Token], scope: Scope, words: Vocabulary) -> set[str]:
    kinds = [token.kind for token in tokens]
    written = [token.text for token in tokens if token.kind == "name"]
    if not written:
        return set()
    first = written[0]
    if not OPENING_WORDS.isdisjoint(name.lower() for name in written):
        names = _symbols(tokens, words) - OPENING_WORDS
        return names | {symbol.name for symbol in _reached(names, scope)}
    if ":=" in kinds:
        head = tokens[: kinds.index(":=")]
        return {first} | _symbols(head[: kinds.index("(")] if "(" in kinds else head, words)
    if kinds[-1] == "?":
        return set()
    if "~" in kinds:
        end = min(kinds.index(kind) for kind in ("~", "|", "mid") if kind in kinds)
        subjects = {token.text for token in tokens[:end] if token.kind == "name"}
        new = {name for name in subjects if not is_introduced(scope, name)}
        computed = {"+", "-", "*", "/", "^"} & set(kinds[:end]) or any(map(words.is_function, new))
        if subjects and (not new or (computed and new != subjects)) and "iid" not in kinds:
            return set()
        new = new or subjects
        if {"...", "for", "_", "["} & set(kinds):  # a sample, a vector or a chain: X, X_1, X_i
            new |= {f"{name.partition('_')[0]}_" for name in new}
        arguments = {name.lower() for name in subjects} - scope.symbols
        return new | _parameters(_symbols(tokens[end:], words) - arguments - CONSTANT_NAMES, scope)
    # Without its mark, a statement may still have been meant to set something up.
    unknown = not (scope.has(first) or words.is_function(first) or first in CONSTANT_NAMES)
    arithmetic = kinds[0] == "number" or not {"+", "*", "/", "^"}.isdisjoint(kinds[1:2])
    if unknown and not arithmetic:
        return {first} | _parameters(_symbols(tokens, words), scope)
    return set()


def _symbols(tokens: list[Token], words: Vocabulary) -> set[str]:
    return {
        token.text
        for before, token, after in neighbours(tokens)
        if token.kind == "name"
        and token.text != "oo"
        and not (after in CLOSERS and (words.is_function(token.text) or before == "~"))
        and not (after in CLOSERS and len(token.text) > 5 and is_family(token.text))
    }


def _parameters(names: set[str], scope: Scope) -> set[str]:
    """The parameters that a law mentioning these names could have restricted."""
    symbols = _reached(names, scope) - scope.model.law_of.keys()
    return {symbol.name for symbol in symbols} - scope.values.keys() - scope.functions.keys()
