"""Jobs for the worker's tests."""

import os
import sys

from symprob.results.errors import InputError, Span


def echo(*items):
    yield from items


def pid():
    yield os.getpid()


def hold_the_gil():
    yield os.getpid()
    exponent = 9**9
    yield 9**exponent


def die():
    yield "last words"
    os._exit(7)


def chatter():
    print("noise", flush=True)
    os.write(1, b"more noise")
    yield sys.stdin.read()


def fail(how):
    if how == "input":
        raise InputError("bad", Span(1, 2, 1, 3), "mend it", "given")
    yield bytearray(3 << 30) if how == "memory" else 1 / 0


def origin(module):
    yield __import__(module).__file__


def cached_expressions():
    import sympy
    from sympy.core.cache import CACHE

    yield sum(function.cache_info().currsize for function in CACHE)
    sympy.expand((sympy.Symbol("x") + 1) ** 3)
