"""The command line: its arguments, and how it ends. SymPy is imported only by the worker."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from symprob import __version__
from symprob.jobs.requests import DERIVATION_SECONDS, FORMATS, LINK_SECONDS
from symprob.render.excerpts import harmless
from symprob.results.options import Options

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser().parse_args(argv)
        from symprob.commands import run

        return run(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return _PIPE_CLOSED


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(harmless(message))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="symprob", description="Derive and check probability formulas.")
    parser.add_argument("--version", action="version", version=f"symprob {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    derive = commands.add_parser(
        "derive",
        help="derive a formula, with its conditions, steps and cross-check",
        description='For example: symprob derive "mgf(X, t)" --given "X ~ Gamma(a, b)"',
        epilog="Exit status: 0 with a value, 2 for bad input, 3 with no value.",
    )
    derive.add_argument("question", help='a quantity such as "Var(X)", or a law such as "1/X ~ ?"')
    derive.add_argument(
        "--given",
        action="append",
        default=[],
        metavar="STATEMENT",
        help="a line of the model; may be repeated",
    )
    derive.add_argument(
        "--at",
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help="fix a parameter before deriving; may be repeated",
    )
    _add_shared_options(derive, DERIVATION_SECONDS, "the derivation")

    check = commands.add_parser(
        "check",
        help="give a verdict on every link of every claim",
        description="Check sheets (*.prob) and the symprob fences of Markdown pages.",
        epilog="Exit status: 0 if all holds, 1 if something is refuted, 2 for unreadable input, "
        "3 if something is undecided or nothing was checked.",
    )
    check.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file or folder; - or none for standard input"
    )
    check.add_argument(
        "--format", choices=FORMATS, help="how to read the input (default: by the file's suffix)"
    )
    _add_shared_options(check, LINK_SECONDS, "each link")
    return parser


def _add_shared_options(command: argparse.ArgumentParser, seconds: float, what: str) -> None:
    add = command.add_argument
    add("--simulate", action="store_true", help="show formula, quadrature and simulation together")
    add("--draws", type=int, default=Options.draws, help="for a simulation (default: %(default)s)")
    add("--seed", type=int, default=Options.seed, help="for a simulation (default: %(default)s)")
    add(
        "--timeout",
        type=float,
        default=seconds,
        metavar="SECONDS",
        help=f"the time allowed for {what} (default: %(default)g)",
    )
    add("--json", action="store_true", help="print one JSON document, for programs")
