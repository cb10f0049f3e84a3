"""The parent's side: run jobs in worker processes that can be killed, whatever they are doing."""

from __future__ import annotations

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from time import monotonic
from typing import IO, Any, cast

from symprob.results.errors import LimitError, SymprobError
from symprob.runtime import wire
from symprob.runtime.failures import debugging
from symprob.runtime.limits import out_of_time
from symprob.runtime.wire import Event

_MOST_IDLE = 4
_START_SECONDS = 120
_LONGEST_SECONDS = 1e6  # within the range of every platform's timers
_GLANCE = 0.1  # on Windows, Ctrl-C is noticed only between waits

# The package is loaded from its file, so that its folder's neighbours do not become importable.
_BOOT = """
import sys
from importlib.util import module_from_spec, spec_from_file_location
package, *paths = sys.argv[1:]
sys.path[:] = dict.fromkeys(paths + sys.path)
spec = spec_from_file_location("symprob", package)
sys.modules["symprob"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["symprob"])
from symprob.runtime.serve import serve
serve()
"""


class WorkerLostError(LimitError):
    """The worker was killed for overrunning, or died."""


def stream(job: str, arguments: Sequence[object], seconds: float) -> Generator[Any, None, None]:
    """What the generator function named "module:function" yields, run in a worker.

    The job should keep to `seconds` for each item: a little later its worker is killed, and
    WorkerLostError is raised. Any exception of the job arrives as a SymprobError.
    """
    hard_limit = min(1.1 * seconds + 1, _LONGEST_SECONDS)
    request = wire.dumps((job, arguments, hard_limit))
    worker, event, content = _begin(request)
    try:
        while event in (Event.STARTED, Event.YIELDED):
            if event is Event.YIELDED:
                yield content
            event, content = worker.receive(hard_limit, seconds)
        if event is Event.RAISED:
            raise content
    finally:
        if event in (Event.FINISHED, Event.RAISED) and len(_idle) < _MOST_IDLE:
            _idle.append(worker)
        else:
            worker.kill()


def _begin(request: bytes) -> tuple[_Worker, Event, Any]:
    """A worker that has taken the request, and its first reply."""
    while True:
        try:
            worker, reused = _idle.pop(), True
        except IndexError:
            worker, reused = _Worker(), False
        try:
            worker.send(request)
            return worker, *worker.receive(_START_SECONDS, _START_SECONDS)
        except BaseException as error:
            worker.kill()
            if not isinstance(error, WorkerLostError):
                raise
            if not reused:  # one that died while idle is simply passed over
                raise SymprobError(f"cannot start a worker process: {error}") from None


class _Worker:
    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._failure: OSError | None = None
        self._launched = threading.Event()
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._attend, name="symprob-worker", daemon=True).start()

    def _attend(self) -> None:
        """Start the process and read from it. Linux ends the process when this thread ends."""
        try:
            self.process = _launch()
            _living.add(self)
        except OSError as error:
            self._failure = error
            return
        finally:
            self._launched.set()
        with cast(IO[bytes], self.process.stdout) as replies, contextlib.suppress(EOFError):
            while replies.readline() not in (wire.GREETING, b""):
                pass
            while True:
                self._inbox.put(wire.receive(replies))
        self._inbox.put(None)
        self.process.wait()

    def send(self, request: bytes) -> None:
        self._launched.wait()
        if self.process is None:
            raise WorkerLostError(str(self._failure))
        with contextlib.suppress(OSError):  # it has died, as `receive` will find
            wire.send(cast(IO[bytes], self.process.stdin), request)

    def receive(self, wait: float, limit: float) -> tuple[Event, Any]:
        deadline = monotonic() + wait
        while True:
            try:
                payload = self._inbox.get(timeout=_GLANCE)
            except queue.Empty:
                if monotonic() > deadline:
                    raise WorkerLostError(out_of_time(limit).message) from None
            else:
                if payload is None:
                    raise WorkerLostError(f"the worker process died (status {self.kill()})")
                return pickle.loads(payload)

    def kill(self) -> int | None:
        self._launched.wait()
        _living.discard(self)
        if self.process is None:
            return None
        self.process.kill()
        cast(IO[bytes], self.process.stdin).close()
        return self.process.wait()


def _launch() -> subprocess.Popen[bytes]:
    paths = [path for path in map(str, sys.path) if os.path.exists(path)]
    paths = [os.path.abspath(path) for path in paths if not os.path.samefile(path, os.curdir)]
    # A fixed order of sets makes runs repeatable. Idle BLAS threads would use up the memory cap.
    environment = {"PYTHONHASHSEED": "0", **os.environ, "OPENBLAS_NUM_THREADS": "1"}
    environment.pop("PYTHONPATH", None)  # it is in `paths`, less the current directory
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT, str(sys.modules["symprob"].__file__), *paths],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if debugging() else subprocess.DEVNULL,
        env=environment,
    )


_idle: list[_Worker] = []
_living: set[_Worker] = set()


@atexit.register
def stop_workers() -> None:
    """End every worker of this process. The next job starts a new one."""
    _idle.clear()
    for worker in list(_living):
        worker.kill()


def _disown_workers() -> None:
    """After a fork: the workers are the parent's, and open pipes here would keep them alive."""
    for process in (worker.process for worker in _living if worker.process):
        cast(IO[bytes], process.stdin).close()
        cast(IO[bytes], process.stdout).close()
        process.returncode = 0
    _living.clear()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_workers)
