"""A soft time limit that works in any thread, with no signals.

One watchdog thread raises a private exception in a thread whose time is up. Python delivers it
between two bytecodes, so a single long call into C overruns: the worker's hard limit bounds that.
"""

from __future__ import annotations

import contextlib
import ctypes
import math
import os
import queue
import sys
import threading
from time import monotonic
from types import FrameType, TracebackType

from symprob.results.errors import LimitError

_REPEAT = 0.1  # seconds until the exception is raised again, in case something swallowed it
_POSTPONE = 0.002


class _Expired(BaseException):
    """Not an Exception, so that no `except Exception` on the way out can stop it."""


def out_of_time(seconds: float) -> LimitError:
    return LimitError(f"the time limit of {seconds:g} s was reached")


class time_limit:
    """Leave the block with LimitError once it has run for this many seconds.

    Limits nest. When an outer one is reached, inner blocks and their handlers do not see it.

    >>> with time_limit(0.01):
    ...     while True:
    ...         pass
    Traceback (most recent call last):
    symprob.results.errors.LimitError: the time limit of 0.01 s was reached
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def __enter__(self) -> None:
        mpmath = sys.modules.get("mpmath")
        self._precision = mpmath.mp.prec if mpmath and hasattr(mpmath, "mp") else None
        self._outer = _watchdog.limits.get(threading.get_ident(), ())
        self.deadline = self.alarm = monotonic() + self.seconds
        _watchdog.watch((*self._outer, self))

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        expired = isinstance(error, _Expired)
        while True:
            try:
                _watchdog.watch(self._outer)
                now = monotonic()
                break
            except _Expired:  # it was already on its way
                expired = True
        if not expired:
            return
        if self._precision:  # mpmath raises its precision in places that no `finally` guards
            sys.modules["mpmath"].mp.prec = self._precision
        if any(outer.deadline <= now for outer in self._outer):
            raise _Expired from None
        if now < self.deadline:  # an inner limit struck just as its own block ended
            raise LimitError("a time limit was reached") from None
        raise out_of_time(self.seconds) from None


def seconds_left() -> float:
    """The time until the nearest limit of this thread; infinite outside every limit."""
    limits = _watchdog.limits.get(threading.get_ident(), ())
    return max(0.0, min((limit.deadline for limit in limits), default=math.inf) - monotonic())


class _Watchdog:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.limits: dict[int, tuple[time_limit, ...]] = {}  # by thread, outermost first
        self._lock = threading.Lock()
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._wakes_at = math.inf
        self._started = False

    def watch(self, limits: tuple[time_limit, ...]) -> None:
        """Make these the limits of the calling thread."""
        with self._lock:
            if not limits:
                self.limits.pop(threading.get_ident(), None)
                return
            self.limits[threading.get_ident()] = limits
            if limits[-1].alarm < self._wakes_at:
                self._bell.put(None)
                self._wakes_at = limits[-1].alarm
                if not self._started:
                    threading.Thread(target=self._run, name="symprob-limits", daemon=True).start()
                    self._started = True

    def _run(self) -> None:
        while True:
            with self._lock:
                alarms = [self._inspect(*entry) for entry in self.limits.items()]
                self._wakes_at = min(alarms, default=math.inf)
                wait = min(self._wakes_at - monotonic(), threading.TIMEOUT_MAX)
            with contextlib.suppress(queue.Empty):
                self._bell.get(timeout=max(wait, 0))

    @staticmethod
    def _inspect(thread: int, limits: tuple[time_limit, ...]) -> float:
        """Interrupt the thread if its time is up. Returns when to look at it again."""
        now = monotonic()
        if due := [limit for limit in limits if limit.alarm <= now]:
            if not _can_interrupt(sys._current_frames().get(thread)):
                return now + _POSTPONE
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(_Expired)
            )
            for limit in due:
                limit.alarm = now + _REPEAT
        return min(limit.alarm for limit in limits)


def _can_interrupt(frame: FrameType | None) -> bool:
    """Not while a limit is entered or left, nor in an import, which would stay half done."""
    while frame is not None:
        if frame.f_globals is globals():
            return False
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return False
        frame = frame.f_back
    return True


_watchdog = _Watchdog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_watchdog.reset)
