"""Gives each statement of a sheet its finding."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic

from symprob.algebra.relations import spelled
from symprob.model.laws import Law
from symprob.model.statements import (
    Given,
    IndependenceClaim,
    LawClaim,
    LawQuestion,
    Link,
    Question,
    Statement,
    Unread,
)
from symprob.results.derivation import Outcome
from symprob.results.errors import InputError, LimitError, NoMethodError
from symprob.results.findings import Finding, Verdict
from symprob.results.options import Options
from symprob.runtime.limits import time_limit
from symprob.verify.answers import answer
from symprob.verify.claims import Claim, Ruling
from symprob.verify.declarations import defect_of, is_written
from symprob.verify.laws import judge_independence, judge_law
from symprob.verify.links import judge_claim, weakest
from symprob.verify.proportions import judge_proportion

_HOLDS = (Verdict.PROVED, Verdict.CONFIRMED)


class Judge:
    """Takes the statements in order, since a law that is not one voids what rests on it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._unchecked: list[Given] = []
        self._void: list[tuple[Law, int]] = []  # each with its line

    def skip(self, statement: Statement) -> None:
        """Pass over a statement that has its finding already."""
        if isinstance(statement, Given) and any(map(is_written, statement.laws)):
            self._unchecked.append(statement)

    def judge(self, statement: Statement) -> Finding:
        try:
            with time_limit(self.options.seconds):
                while self._unchecked:
                    self._of_given(self._unchecked.pop())
                return self._finding(statement)
        except InputError as error:
            verdict, cause = Verdict.UNREAD, error
            return Finding(
                verdict, cause.span or statement.span, statement.text, cause.message, cause.help
            )
        except (LimitError, NoMethodError) as error:
            return Finding(Verdict.UNDECIDED, statement.span, statement.text, error.message)

    def _finding(self, statement: Statement) -> Finding:
        if isinstance(statement, Unread):
            error = statement.error
            verdict = Verdict.UNREAD if isinstance(error, InputError) else Verdict.UNDECIDED
            return Finding(
                verdict, error.span or statement.span, statement.text, error.message, error.help
            )
        if isinstance(statement, Given):
            return self._of_given(statement)
        if hasattr(statement, "of_matrices"):
            from symprob.verify.matrices import matrix_finding

            return matrix_finding(statement, self.options)
        for law in statement.model.ancestry(_expressions(statement)):
            for void, line in self._void:
                if law is void:
                    raise NoMethodError(f"depends on line {line}, which does not state a law")
        if isinstance(statement, Question | LawQuestion):
            derivation = answer((), statement, self.options)
            answered = derivation.value is not None or derivation.estimate is not None
            sound = answered and derivation.outcome is not Outcome.WITHHELD
            verdict = Verdict.DERIVED if sound else Verdict.UNDECIDED
            return Finding(
                verdict, statement.span, statement.text, derivation.reason, derivation=derivation
            )
        if isinstance(statement, Link):
            ruling, span = self._of_link(statement), statement.right.span
        elif isinstance(statement, LawClaim):
            ruling, span = judge_law(statement, self.options), statement.law_span
        else:
            assert isinstance(statement, IndependenceClaim)
            ruling, span = judge_independence(statement, self.options), statement.span
        return Finding(span=span, text=statement.text, **vars(ruling))

    def _of_given(self, given: Given) -> Finding:
        for law in given.laws:
            if defect := defect_of(law, given.model, thorough=True):
                self._void += [(each, given.span.line) for each in given.laws]
                return Finding(
                    Verdict.REFUTED,
                    given.span,
                    given.text,
                    defect.message,
                    defect.help,
                    (),
                    defect.witness,
                )
        return Finding(Verdict.GIVEN, given.span, given.text)

    def _of_link(self, link: Link) -> Ruling:
        judge = judge_proportion if link.relation == "propto" else judge_claim
        rulings = [judge(claim, self.options) for claim in _readings(link)]
        verdicts = {ruling.verdict in _HOLDS or ruling.verdict for ruling in rulings}
        if len(verdicts) == 1:
            return weakest(rulings)
        side = link.right if link.right.other_reading is not None else link.left
        first = f"as {spelled(side.expr)} the link is {rulings[0].verdict}"
        second = f"as {spelled(side.other_reading)} it is {rulings[-1].verdict}"
        message = f"`{side.text}` has two readings: {first}, and {second}"
        return Ruling(Verdict.UNDECIDED, message, help="add brackets")


def _readings(link: Link) -> Iterator[Claim]:
    sides = (link.left, link.right)
    roundings = [side.rounding for side in sides if side.rounding]
    claim = Claim(
        link.left.expr,
        link.relation,
        link.right.expr,
        link.model,
        link.restriction,
        (link.left.text, link.right.text),
        max(roundings, key=lambda rounding: rounding.unit, default=None),
        tuple(tuple(q for q in side.mentions if not side.expr.has(q)) for side in sides),
        tuple(q for q in link.chain if not any(q in side.mentions for side in sides)),
    )
    yield claim
    left, right = (s.expr if s.other_reading is None else s.other_reading for s in sides)
    if (left, right) != (claim.left, claim.right):
        yield replace(claim, left=left, right=right)


def _expressions(statement: Statement) -> list[Basic]:
    if isinstance(statement, Link):
        return [statement.left.expr, statement.right.expr, *statement.chain]
    if isinstance(statement, Question):
        return [statement.side.expr]
    if isinstance(statement, IndependenceClaim):
        return [*statement.subjects, *statement.given]
    assert isinstance(statement, LawQuestion | LawClaim)
    return [statement.subject, *statement.given]
