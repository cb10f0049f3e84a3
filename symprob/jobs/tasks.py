"""The jobs themselves, which run in the worker."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from symprob.jobs.fixing import fix_parameters, note_fixed
from symprob.jobs.requests import CheckRequest, DeriveRequest, Reached
from symprob.notation.sheets import read_question, read_sheet
from symprob.render.records import derivation_record, finding_record
from symprob.results.findings import Finding, Verdict
from symprob.runtime.failures import as_symprob_error
from symprob.runtime.limits import time_limit
from symprob.verify.answers import answer

if TYPE_CHECKING:
    from symprob.model.statements import Statement


def derive(request: DeriveRequest) -> Iterator[Any]:
    callers: dict[Any, Any] = {}
    with time_limit(request.options.seconds):
        if isinstance(request.question, str):
            givens, question = read_question(request.question, request.given)
        else:
            from symprob.objects.statements import lower_question

            givens, question, callers = lower_question(request.question, request.given)
        names = {theirs: ours.name for ours, theirs in callers.items()}
        at = {names.get(key, str(key)): value for key, value in request.at.items()}
        givens, question, values = fix_parameters(givens, question, at)
    derivation = note_fixed(answer(givens, question, request.options), values)
    yield derivation_record(derivation) if request.as_record else (derivation, callers)


def check(request: CheckRequest, done: int) -> Iterator[Any]:
    """For each statement after the first `done`, word that it was reached and then its finding."""
    from symprob.verify.declarations import with_later_assumptions
    from symprob.verify.verdicts import Judge

    statements: Iterator[Statement]
    callers: dict[Any, Any]
    if isinstance(request.claims, str):
        statements, callers = read_sheet(request.claims, request.format), {}
    else:
        from symprob.objects.statements import lower_claims

        with time_limit(request.options.seconds):
            statements, callers = lower_claims(request.claims, request.assume)
    judge, statements = Judge(request.options), _each_in_time(statements, request.options.seconds)
    for index, statement in enumerate(with_later_assumptions(statements)):
        if index < done:
            judge.skip(statement)
            yield None  # a sign of life
            continue
        yield Reached(statement.span, statement.text)
        try:
            reply = _reply(judge.judge(statement), request, callers)
        except Exception as error:
            message = as_symprob_error(error).message
            finding = Finding(Verdict.UNDECIDED, statement.span, statement.text, message)
            reply = _reply(finding, request, {})
        yield reply


def _each_in_time(statements: Iterator[Statement], seconds: float) -> Iterator[Statement]:
    """Raises LimitError if one takes too long to read."""
    while True:
        with time_limit(seconds):
            statement = next(statements, None)
        if statement is None:
            return
        yield statement


def _reply(finding: Finding, request: CheckRequest, callers: dict[Any, Any]) -> Any:
    if request.as_record:
        return finding_record(finding)
    if callers:
        from symprob.objects.restoring import restored

        return restored(finding, callers)
    return finding
