"""A chain of relations, on one line or several, as links and questions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from sympy import S

from symprob.algebra.domain import Domain
from symprob.model.laws import Requirement
from symprob.model.quantities import Quantity
from symprob.model.statements import Link, Question, Relation, Side, Statement, Unread
from symprob.notation import claims, quantities
from symprob.notation.expressions import two_readings
from symprob.notation.grammar import Parsed
from symprob.notation.hints import READING_ERRORS, located, unsupported
from symprob.notation.losses import depends_on
from symprob.notation.lowering import Lowering
from symprob.notation.scope import Scope
from symprob.notation.sources import Run, Source
from symprob.notation.spellings import RELATIONS
from symprob.notation.tree import Node, contains
from symprob.notation.vocabulary import CONSTANT_NAMES
from symprob.results.errors import InputError, Span, SymprobError

Line = tuple[Run, Parsed | SymprobError]


@dataclass(frozen=True)
class _Row:
    """A line of a chain that was read. `sides` lacks the side above, and a closing `?`."""

    run: Run
    parsed: Parsed
    sides: list[Side]
    operators: tuple[Node, ...]  # one for each side but the chain's first
    asks: bool


class Chain:
    def __init__(self, source: Source, scope: Scope, lines: list[Line], asking: bool) -> None:
        """With `asking`, an expression on its own is a question."""
        self.source, self.scope, self.asking = source, scope, asking
        self.names = [t.text for run, _ in lines for t in run.tokens if t.kind == "name"]
        self.runs = [run for run, _ in lines]
        self.implied: list[Requirement] = []
        self.rows = [self._read(run, parsed) for run, parsed in lines]

    def statements(self) -> Iterator[Statement]:
        rows = [row for row in self.rows if isinstance(row, _Row)]
        outcomes = list(zip(self.runs, self.rows, strict=True))
        failed = [run for run, row in outcomes if isinstance(row, Unread)]
        sides = [side for row in rows for side in row.sides]
        chain = tuple(dict.fromkeys(q for side in sides for q in side.mentions))
        whole = self.runs[0].span.to(self.runs[-1].span)
        try:
            with located(whole):
                model = self.scope.model_for([*chain, *(side.expr for side in sides)], self.implied)
            self.scope = replace(self.scope, model=model)
            domain = claims.restriction(self.scope, [row.parsed.tree.args[1] for row in rows])
        except READING_ERRORS as error:
            yield self._unread(whole, error)
            return
        above: Side | None = None
        for run, row in outcomes:
            if isinstance(row, Unread):
                yield row
            elif culprit := self._region_lost(run, failed):
                yield self._unread(run.span, depends_on(culprit.span.line, run.span))
            else:
                yield from self._links(row, above, domain, chain)
            above = None if isinstance(row, Unread) or row.asks else row.sides[-1]

    def _region_lost(self, run: Run, failed: list[Run]) -> Run | None:
        """An unread line whose `for`, or whose quantities, may have set this line's region."""
        for other in failed:
            earlier = other.span.line < run.span.line or not _has_quantity(self.runs[0])
            if _has_clause(other) or (earlier and _has_quantity(other)):
                return other
        return None

    def _links(
        self, row: _Row, above: Side | None, domain: Domain, chain: tuple[Quantity, ...]
    ) -> Iterator[Statement]:
        model, text = self.scope.model, self.source.text
        sides = row.sides if row.run.continues else row.sides[1:]
        left = above if row.run.continues else row.sides[0]
        for operator, right in zip(row.operators, sides, strict=False):
            span = operator.span.to(right.span)
            if left is None:
                yield self._nothing_above(row.run, span)
            else:
                yield Link(
                    span=span,
                    text=f"{left.text} {text(span)}",
                    model=model,
                    restriction=domain,
                    left=left,
                    relation=cast(Relation, operator.text),
                    right=right,
                    chain=chain,
                )
            left = right
        span = row.parsed.tree.span
        if row.asks and left is None:
            yield self._nothing_above(row.run, span)
        elif row.asks and left and left.other_reading is not None:
            yield self._unread(span, two_readings(left.span))
        elif row.asks and left:
            label = row.parsed.label
            yield Question(
                span=span, text=text(span), model=model, restriction=domain, side=left, label=label
            )

    def _nothing_above(self, run: Run, span: Span) -> Unread:
        at = next(n for n, other in enumerate(self.runs) if other is run)
        if at and isinstance(self.rows[at - 1], Unread):
            return self._unread(span, depends_on(self.runs[at - 1].span.line, span))
        return self._unread(span, InputError("there is no chain above to continue", span))

    def _unread(self, span: Span, error: SymprobError) -> Unread:
        return Unread(span=span, text=self.source.text(span), model=self.scope.model, error=error)

    def _read(self, run: Run, parsed: Parsed | SymprobError) -> _Row | Unread:
        if isinstance(parsed, SymprobError):
            return self._unread(run.span, parsed)
        try:
            return self._row(run, parsed)
        except READING_ERRORS as error:
            return self._unread(run.span, error)

    def _row(self, run: Run, parsed: Parsed) -> _Row:
        body, other = parsed.tree.args[0], parsed.greedy.args[0]
        if parsed.tree.kind != "claim":
            raise InputError("a line that starts with a relation continues a chain", run.span)
        for doubt in parsed.doubts:
            if not contains(body.span, doubt):
                raise two_readings(doubt)
        if body.kind != "relation":
            side = (
                self._side(body, other, parsed) if body.kind not in ("and", "or", "not") else None
            )
            if side and (self.asking or len(self.runs) > 1):
                return _Row(run, parsed, [side], (), asks=self.asking)
            hint = "write one claim, such as `E[X] = 1`, or ask with `E[X] = ?`"
            raise InputError("this is neither a claim nor a question", body.span, hint)
        operators = body.args[1::2]
        for operator in operators:
            if operator.text not in RELATIONS:
                raise unsupported(f"a claim with `{operator.text}` is", operator.span)
        self._reject_definition(body)
        asks = body.args[-1].kind == "?" and operators[-1].text == "="
        pairs = list(zip(body.args[::2], other.args[::2], strict=True))
        pairs = pairs[run.continues : len(pairs) - asks]
        return _Row(run, parsed, [self._side(*pair, parsed) for pair in pairs], operators, asks)

    def _reject_definition(self, body: Node) -> None:
        """`Y = X^2`, for a Y that is new, is a slip for `Y := X^2`."""
        left, operator, right = body.args[:3]
        new = not self.scope.has(left.text) and left.text not in CONSTANT_NAMES
        lone = left.kind == "name" and self.names.count(left.text) == 1
        if new and lone and operator.text == "=" and right.kind != "?":
            hint = f"to define it write {left.text} := ..."
            raise InputError(f"{left.text} is not defined", left.span, hint)

    def _side(self, node: Node, other: Node, parsed: Parsed) -> Side:
        doubts = [doubt for doubt in parsed.doubts if contains(node.span, doubt)]
        if len(doubts) > 1:  # there would be more than two readings
            raise two_readings(doubts[0])
        lowering = Lowering(self.scope)
        # Beside a characteristic function, an i that the model lacks is the imaginary unit.
        imaginary = "cf" in self.names and not self.scope.has("i")
        with lowering.binding({"i": S.ImaginaryUnit} if imaginary else {}):
            expr = lowering.value(node)
            mentions = tuple(dict.fromkeys(lowering.mentions))
            second = lowering.value(other) if doubts else expr
        self.implied += lowering.implied
        text, rounding = self.source.text(node.span), claims.rounding(node)
        return Side(expr, node.span, text, mentions, rounding, None if second == expr else second)


def _has_quantity(run: Run) -> bool:
    return any(token.kind == "name" and token.text in quantities.CALLS for token in run.tokens)


def _has_clause(run: Run) -> bool:
    """Whether an unread line may have ended in conditions, after `for` or a comma."""
    later = {token.kind for token in run.tokens[1:]}
    return run.cut or "for" in later or bool(later & {"<", "<=", ">", ">=", "in"} and "," in later)
