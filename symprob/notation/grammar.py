"""The grammar of statements and of the laws in them."""

from __future__ import annotations

from typing import NamedTuple

from symprob.notation.expressions import ExpressionParser
from symprob.notation.hints import did_you_mean
from symprob.notation.sizes import DEEPEST_NESTING, LONGEST_STATEMENT, too_deep
from symprob.notation.sources import Run
from symprob.notation.spellings import CLOSING, RELATIONS, WRITTEN
from symprob.notation.tokens import TIGHT, WIDE
from symprob.notation.tree import Node, spanning
from symprob.notation.vocabulary import OPENING_WORDS, Vocabulary
from symprob.results.errors import InputError, Span


class Parsed(NamedTuple):
    tree: Node
    label: str
    doubts: tuple[Span, ...]  # the places that have two readings
    greedy: Node  # the tree under the other reading of each


def parse(run: Run, vocabulary: Vocabulary) -> Parsed:
    """The tree of one statement. Raises InputError."""
    if run.cut or len(run.tokens) > 4 * LONGEST_STATEMENT:
        limit = f"a statement may have at most {LONGEST_STATEMENT:,} characters"
        raise InputError(limit, run.tokens[0].span)
    label = run.tokens[0].text if run.tokens[0].kind == "label" else ""
    tokens = vocabulary.separated(run.tokens[1:] if label and run.tokens[1:] else run.tokens)
    parser = _StatementParser(tokens, vocabulary)
    try:
        tree = greedy = parser.statement()
        if parser.doubts:
            greedy = _StatementParser(tokens, vocabulary, greedy=True).statement()
    except RecursionError:
        raise too_deep(parser.token.span) from None
    return Parsed(tree, label, tuple(parser.doubts), greedy)


class _StatementParser(ExpressionParser):
    def statement(self) -> Node:
        start, kinds = self.token.span, {token.kind for token in self.tokens}
        text = ""
        if self._at_opening_word():
            kind, parts = self.take().text.lower(), self.listed()
        elif ":=" in kinds:
            kind, parts = "define", self._definition()
        elif "~" in kinds:
            kind, text = "tilde", "iid" if "iid" in kinds else ""
            parts = self._tilde()
        else:
            kind, parts = "claim", [self._claim(), self._restriction()]
        if self.token.kind in CLOSING:
            raise InputError(f"this `{self.token.text}` closes nothing", self.token.span)
        self.expect("end", "an operator or the end of the statement")
        return Node(kind, self.since(start), tuple(parts), text)

    def _at_opening_word(self) -> bool:
        word, following = self.token.text, self.peek()
        if self.token.kind != "name" or self.vocabulary.in_use(word):
            return False
        if word.lower() in OPENING_WORDS:
            return following.kind not in ("~", ":=")
        known = self.vocabulary.is_known(word) or self.vocabulary.is_function(word)
        if not known and following.gap != TIGHT and following.kind in ("name", "number"):
            hint = did_you_mean(word, OPENING_WORDS) or "a comment starts with #"
            raise InputError(f"a statement cannot start with `{word}`", self.token.span, hint)
        return False

    def _name(self) -> Node:
        token = self.expect("name", "a name")
        return Node("name", token.span, text=token.text)

    def _definition(self) -> list[Node]:
        head = self._name()
        if opener := self.accept("("):
            parameters = [self._name()]
            while self.accept(","):
                parameters.append(self._name())
            self.close(opener)
            head = Node("call", self.since(head.span), tuple(parameters), head.text)
        self.expect(":=")
        return [head, self.expression()]

    def _claim(self) -> Node:
        if self.token.kind in RELATIONS:
            parts = [Node("above", self.token.span)]
            operator = self.take()
            rest = self.expression()
            parts.append(Node("operator", operator.span, text=operator.kind))
            return spanning(
                "relation", [*parts, *(rest.args if rest.kind == "relation" else [rest])]
            )
        body = self.expression()
        if self.token.kind != "perp":
            return body
        while self.accept("perp"):
            pass
        arguments = [body, self.expression()]
        if self.accept("|", "mid"):
            arguments.append(spanning("given", self.listed()))
        return spanning("call", arguments, "independent")

    def _restriction(self) -> Node:
        """The conditions after `for`, a comma or a wide space."""
        marked = self.accept(",")
        marked = self.accept("for") or marked
        if marked and self.token.text in ("all", "every", "any") and self.peek().kind != "(":
            self.take()
            items = self.listed()  # `for all t` restricts nothing
            unrestricted = all(item.kind == "name" for item in items)
            return Node("for", self.since(marked.span), () if unrestricted else tuple(items))
        if marked or self.token.gap == WIDE:
            return spanning("for", self.listed())
        return Node("for", self.token.span)

    def _tilde(self) -> list[Node]:
        subjects = spanning("subjects", self.listed())
        given = Node("given", self.token.span)
        if self.accept("|", "mid"):
            given = spanning("given", self.listed())
        self.accept("iid")
        self.expect("~")
        self.accept("iid")
        law = self.primary() if self.token.kind == "?" else self._law()
        self.accept("iid")
        return [subjects, given, law, self._restriction()]

    def _law(self, depth: int = 0) -> Node:
        """A family's name, in one or several words, and its parameters: also t_5 and χ²_k."""
        if depth > DEEPEST_NESTING:
            raise too_deep(self.token.span)
        head = self.expect("name", "a law, such as Normal(0, 1)")
        name = head.text
        while self.token.kind == "name" or (self.token.kind == "-" and self.peek().kind == "name"):
            self.accept("-")
            name += self.take().text
        stem, _, subscript = name.rpartition("_")
        power = self.script().text if self.accept("^") else ""
        arguments: list[Node] = []
        if self.accept("_"):
            script = self.script()
            arguments += script.args if script.kind in ("set", "tuple") else [script]
        elif opener := self.accept("(", "[", "{"):
            while self.token.kind not in CLOSING or arguments:
                arguments.append(self._law_argument(name, depth))
                if not self.accept(",", ";"):
                    break
            self.close(opener)
        elif stem:
            kind = "number" if subscript.isdigit() else "name"
            name, arguments = stem, [Node(kind, self.since(head.span), text=subscript)]
        return Node("law", self.since(head.span), tuple(arguments), name + power)

    def _law_argument(self, law: str, depth: int) -> Node:
        written = law.lower() in WRITTEN
        if self.token.kind == "name" and self.peek().kind == "=" and not written:
            keyword = self.take()
            self.take()
            value = self.expression()
            return Node("keyword", self.since(keyword.span), (value,), keyword.text)
        item = self.expression()
        if not self.accept(":"):
            return item
        second = self._law(depth + 1) if law.lower() == "mixture" else self.expression()
        return spanning("pair", [item, second])
