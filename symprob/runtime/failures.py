"""Whatever stops a job, put in words for the user."""

from __future__ import annotations

import os
import sys

from symprob.results.errors import LimitError, SymprobError

MEMORY_BYTES = 2 << 30


def debugging() -> bool:
    """With SYMPROB_DEBUG set, the worker's prints and tracebacks reach standard error."""
    return bool(os.environ.get("SYMPROB_DEBUG"))


def as_symprob_error(error: Exception) -> SymprobError:
    if isinstance(error, SymprobError):
        return error
    if isinstance(error, MemoryError):
        return LimitError(f"the memory limit of {MEMORY_BYTES >> 30} GB was reached")
    if debugging():
        sys.excepthook(type(error), error, error.__traceback__)
    return SymprobError(f"internal error: {type(error).__name__}: {error}")
