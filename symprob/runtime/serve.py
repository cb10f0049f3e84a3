"""The worker's side: run one job after another until the parent goes away."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import gc
import importlib
import math
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any

from symprob.runtime import wire
from symprob.runtime.failures import MEMORY_BYTES, as_symprob_error
from symprob.runtime.limits import time_limit
from symprob.runtime.wire import Event

_PR_SET_PDEATHSIG = 1
_ORPHAN_SECONDS = 2  # past the hard limit, by when a living parent would have acted


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on
    requests, replies = _take_pipes()
    _confine()
    sys.set_int_max_str_digits(0)  # the time limit bounds the printing of a long integer
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    replies.write(b"\n" + wire.GREETING)
    while True:
        for payload in _replies_to(jobs.get()):
            wire.send(replies, payload)
        if sympy := sys.modules.get("sympy"):
            sympy.core.cache.clear_cache()  # so that no job depends on an earlier one


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes off the standard streams, where a stray print would corrupt them."""
    pipes = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _confine() -> None:
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):  # a lower cap is in force, or none can be
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    if sys.platform == "linux":  # die with the parent even inside a call that holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def _listen(requests: IO[bytes], jobs: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            jobs.put(wire.receive(requests))
    finally:
        os._exit(0)


def _replies_to(request: bytes) -> Iterator[bytes]:
    try:
        with _importing():
            name, arguments, seconds = pickle.loads(request)
            module, function = name.split(":")
            job = getattr(importlib.import_module(module), function)
        _fix_order_of_facts()
        yield wire.dumps((Event.STARTED, None))
        items = job(*arguments)
        while payload := _next_reply(items, seconds):
            yield payload
        yield wire.dumps((Event.FINISHED, None))
    except Exception as error:
        yield wire.dumps((Event.RAISED, as_symprob_error(error)))


def _fix_order_of_facts() -> None:
    """SymPy tries the facts about an expression in random order, only to expose its own bugs.

    Any order gives the same answer; a fixed one makes runs repeatable, and costs less.
    """
    if assumptions := sys.modules.get("sympy.core.assumptions"):
        vars(assumptions)["shuffle"] = list.sort


def _next_reply(items: Iterator[Any], seconds: float) -> bytes | None:
    # This timer needs no GIL, so on any platform it ends a stuck worker whose parent has died.
    faulthandler.dump_traceback_later(seconds + _ORPHAN_SECONDS, exit=True)
    try:
        with time_limit(math.inf):  # catches a limit that strikes just as its own block ends
            for item in items:
                return wire.dumps((Event.YIELDED, item))
        return None
    finally:
        faulthandler.cancel_dump_traceback_later()


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """Modules live for ever, so the collector is spared from walking through them."""
    before = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > before:
            gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()
