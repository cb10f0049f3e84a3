"""The caller's side of each job. Importing this does not import SymPy."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from typing import Any

from symprob.jobs.requests import CheckRequest, DeriveRequest, Reached
from symprob.render.records import derivation_record, finding_record
from symprob.results.derivation import Derivation, Outcome
from symprob.results.errors import InputError, Span, SymprobError
from symprob.results.findings import Finding, Verdict
from symprob.runtime.worker import stream

DERIVE_JOB = "symprob.jobs.tasks:derive"
CHECK_JOB = "symprob.jobs.tasks:check"


def derive(request: DeriveRequest) -> Any:
    """A record, or a Derivation and the caller's symbols for its own. Raises only InputError."""
    try:
        (reply,) = stream(DERIVE_JOB, [request], request.options.seconds)
    except InputError:
        raise
    except SymprobError as error:
        undecided = Derivation(str(request.question), Outcome.UNDECIDED, reason=str(error))
        return derivation_record(undecided) if request.as_record else (undecided, {})
    return reply


def check(request: CheckRequest) -> Generator[Any, None, None]:
    """Each Finding, or its record. When a statement costs a worker, a new one takes the rest."""

    def undecided(span: Span, text: str, message: str) -> Any:
        finding = Finding(Verdict.UNDECIDED, span, text, message)
        return finding_record(finding) if request.as_record else finding

    done, last_line = 0, 0
    while True:
        pending = None
        try:
            with closing(stream(CHECK_JOB, [request, done], request.options.seconds)) as replies:
                for reply in replies:
                    if isinstance(reply, Reached):
                        pending, done, last_line = reply, done + 1, reply.span.end_line
                    elif reply is not None:
                        pending = None
                        yield reply
            return
        except SymprobError as error:
            if pending:
                yield undecided(pending.span, pending.text, error.message)
            elif isinstance(error, InputError) and not isinstance(request.claims, str):
                raise
            else:  # Reading failed. It would fail again, and what follows may depend on that line.
                span = Span(last_line + 1, 1, last_line + 1, 1)
                yield undecided(span, "the rest of the text", f"not read: {error.message}")
                return
