"""`derive` and `check`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symprob.jobs import calls
from symprob.jobs.requests import (
    DERIVATION_SECONDS,
    FORMATS,
    LINK_SECONDS,
    MOST_BYTES,
    CheckRequest,
    DeriveRequest,
    checked_options,
    exact,
)
from symprob.result import Report, Result
from symprob.results.errors import InputError
from symprob.results.options import Options


def derive(
    question: Any,
    given: Any = "",
    *,
    assume: Any = (),
    simulate: bool = False,
    at: Mapping[Any, Any] | None = None,
    timeout: float = DERIVATION_SECONDS,
    draws: int = Options.draws,
    seed: int = Options.seed,
) -> Result:
    """Derive a formula, with the conditions under which it holds, and cross-check it.

    A question in the notation has its model in `given`, as one text or a list of lines:

    >>> derive("Var(X)", given="X ~ Gamma(a, b)").value
    a/b**2

    A question made of objects carries its model. `assume`, or `given`, narrows the parameters:

    >>> from sympy.abc import a
    >>> from symprob import E, Pareto
    >>> derive(E(Pareto(1, a)), assume=a > 1).value
    a/(a - 1)

    `at` fixes parameters first, and `simulate` adds a simulation of `draws` draws:

    >>> derive("E[X^2]", "X ~ Poisson(m)", at={"m": 3}).value
    12

    Bad input raises InputError. Where no formula is found within `timeout` seconds, `value` is
    None and `reason` says why.
    """
    options = checked_options(timeout, simulate, draws, seed)
    if at is not None and not isinstance(at, Mapping):
        raise InputError('at takes a dict of values by name, such as {"a": 2}')
    fixed = {key: exact(key, value) for key, value in (at or {}).items()}
    if isinstance(question, str):
        _refuse_with_text(assume)
        lines = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(line, str) for line in lines):
            raise InputError("a question in text needs its model in text too")
        question, given = _bounded(question), _bounded("\n".join(lines))
    else:
        from symprob.objects.arguments import conditions_of, question_of

        question = question_of(question)
        given = conditions_of(assume) + conditions_of(() if _is_blank(given) else given)
    return Result(*calls.derive(DeriveRequest(question, given, options, fixed)))


def check(
    text: Any,
    format: str = "sheet",
    *,
    assume: Any = (),
    simulate: bool = False,
    timeout: float = LINK_SECONDS,
    draws: int = Options.draws,
    seed: int = Options.seed,
) -> Report:
    """Judge every link of every claim in a sheet, or in the `symprob` fences of "markdown".

    >>> report = check('''X ~ Exponential(b)
    ... E[X] = 1/b
    ... Var(X) = 1/b''')
    >>> [(finding.line, str(finding.verdict)) for finding in report.findings]
    [(1, 'given'), (2, 'proved'), (3, 'refuted')]

    In place of text it takes a SymPy relation or a list of them, with conditions in `assume`:

    >>> from sympy import Eq, Symbol
    >>> from symprob import Exponential, Var
    >>> b = Symbol("b")
    >>> check(Eq(Var(Exponential(rate=b)), 1 / b**2))
    <Report: 1 proved>

    A line that cannot be read is a finding too. Each link has `timeout` seconds.
    """
    options = checked_options(timeout, simulate, draws, seed)
    if format not in FORMATS:
        raise InputError(f"the format is one of {', '.join(FORMATS)}, not {format!r}")
    if isinstance(text, str):
        _refuse_with_text(assume)
        return Report(tuple(calls.check(CheckRequest(_bounded(text), options, format))), text)
    from symprob.objects.arguments import claims_of, conditions_of

    request = CheckRequest(claims_of(text), options, assume=conditions_of(assume))
    findings = tuple(calls.check(request))
    return Report(findings, "\n".join(finding.text for finding in findings))


def _is_blank(given: Any) -> bool:
    return isinstance(given, str) and not given


def _refuse_with_text(assume: Any) -> None:
    if not isinstance(assume, tuple | list) or assume:
        raise InputError("assume= goes with objects", help="in text, add a line `assume a > 1`")


def _bounded(text: str) -> str:
    if len(text) > MOST_BYTES:
        raise InputError(f"the text is longer than the limit of {MOST_BYTES:,} characters")
    return text
