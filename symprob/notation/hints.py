"""Errors that several parts of the notation raise, and the placing of those that have no place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mpmath.libmp import NoConvergence

from symprob.notation.sizes import too_deep
from symprob.results.errors import InputError, NoMethodError, Span

READING_ERRORS = (InputError, NoMethodError)
# How SymPy declines to build an expression, such as (1/2)!! or max(I, 1).
SYMPY_REFUSALS = (
    ArithmeticError,
    ValueError,
    TypeError,
    NotImplementedError,
    RecursionError,
    NoConvergence,
)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in sorted(known, reverse=True)}
    close = get_close_matches(word.lower()[:40], by_lower_case, n=1)
    return f"did you mean `{by_lower_case[close[0]]}`?" if close else ""


def unsupported(what: str, span: Span) -> NoMethodError:
    return NoMethodError(f"{what} not supported", span)


def placed(error: Exception, span: Span) -> InputError | NoMethodError:
    """The error as one of ours, at `span` unless it has a narrower place."""
    if isinstance(error, READING_ERRORS):
        error.span = error.span or span
        return error
    if isinstance(error, RecursionError):
        return too_deep(span)
    return InputError("this has no value", span, " ".join(str(error).split())[:120])


@contextmanager
def located(span: Span) -> Iterator[None]:
    try:
        yield
    except (NoMethodError, *SYMPY_REFUSALS) as error:
        raise placed(error, span) from None
