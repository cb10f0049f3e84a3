"""Messages between a process and its worker: pickles, each preceded by its length."""

from __future__ import annotations

import io
import pickle
import sys
from enum import Enum, auto
from functools import cache
from typing import IO, Any

GREETING = b"symprob worker\n"  # whatever Python printed before this line is no message
_HEADER = 8


class Event(Enum):
    """What a worker says about its job."""

    STARTED = auto()
    YIELDED = auto()
    RAISED = auto()
    FINISHED = auto()


def dumps(message: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(message)
    return buffer.getvalue()


def send(pipe: IO[bytes], payload: bytes) -> None:
    rest = memoryview(len(payload).to_bytes(_HEADER) + payload)
    while rest:
        rest = rest[pipe.write(rest) :]


def receive(pipe: IO[bytes]) -> bytes:
    """The next payload. Raises EOFError once the other process is gone."""
    return _read(pipe, int.from_bytes(_read(pipe, _HEADER)))


def _read(pipe: IO[bytes], size: int) -> bytes:
    # The pipes are unbuffered: a buffer's lock, held by a waiting thread, would block a fork.
    chunks = []
    while size:
        chunks.append(pipe.read(min(size, 1 << 16)))
        if not chunks[-1]:
            raise EOFError
        size -= len(chunks[-1])
    return b"".join(chunks)


class _Pickler(pickle.Pickler):
    """Copies SymPy's trees node for node. Its own pickles evaluate each node again on loading."""

    def reducer_override(self, obj: Any) -> Any:
        kind: Any = type(obj)
        if not _is_branch(kind):
            return NotImplemented
        state = dict(getattr(obj, "__dict__", ()))
        if "is_commutative" in _slots(kind):
            state["is_commutative"] = obj.is_commutative
        return _branch, (kind, obj._args, state)


def _branch(kind: Any, args: tuple[Any, ...], state: dict[str, Any]) -> Any:
    node = sys.modules["sympy"].Basic.__new__(kind, *args)
    for name, value in state.items():
        setattr(node, name, value)
    return node


@cache
def _slots(kind: type) -> frozenset[str]:
    return frozenset(name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))


@cache
def _is_branch(kind: Any) -> bool:
    """Whether this is a kind of SymPy node that its arguments and its attributes determine."""
    common = {"_args", "_mhash", "_assumptions", "is_commutative"}
    return "_args" in _slots(kind) and _slots(kind) <= common and not kind.is_Atom
