"""What `symprob derive` and `symprob check` do."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from typing import TextIO

from symprob.jobs import calls
from symprob.jobs.requests import MOST_BYTES, CheckRequest, DeriveRequest, checked_options, exact
from symprob.render.excerpts import lines_of
from symprob.render.records import Record, error_record
from symprob.render.terminal import Terminal, summary
from symprob.results.errors import InputError, Span
from symprob.results.findings import Finding, Report, Verdict
from symprob.results.options import Options

_FORMAT_BY_SUFFIX = {".prob": "sheet", ".md": "markdown", ".markdown": "markdown"}
_BAD_INPUT, _NO_VALUE = 2, 3


def run(arguments: Namespace) -> int:
    try:
        options = checked_options(
            arguments.timeout, arguments.simulate, arguments.draws, arguments.seed
        )
        return (_derive if arguments.command == "derive" else _check)(arguments, options)
    except InputError as error:
        if arguments.json:
            _print_json({"error": error_record(error)})
        elif error.source == "given":
            _print_error(error, "\n".join(arguments.given))
        else:
            _print_error(error, getattr(arguments, "question", ""))
        return _BAD_INPUT


def _derive(arguments: Namespace, options: Options) -> int:
    given, at = "\n".join(arguments.given), _fixed_values(arguments.at)
    record = calls.derive(DeriveRequest(arguments.question, given, options, at, as_record=True))
    if arguments.json:
        _print_json(record)
    else:
        print(_terminal(sys.stdout).answer(record), flush=True)
    return _NO_VALUE if record["value"] is None else 0


def _fixed_values(options: Iterable[str]) -> dict[str, Fraction]:
    values = {}
    for setting in (part for option in options for part in option.split(",")):
        name, equals, number = map(str.strip, setting.partition("="))
        if not (name and equals):
            raise InputError(f"--at takes NAME=NUMBER, not {setting!r}")
        if name in values:
            raise InputError(f"--at gives {name} twice")
        values[name] = exact(name, number)
    return values


def _check(arguments: Namespace, options: Options) -> int:
    files = [_check_file(path, arguments, options) for path in _files(arguments.paths or ["-"])]
    verdicts = [finding["verdict"] for file in files for finding in file["findings"]]
    verdicts += [Verdict.UNREAD for file in files if file["error"]]
    nowhere = Span(1, 1, 1, 1)
    exit_code = Report(tuple(Finding(Verdict(v), nowhere, "") for v in set(verdicts))).exit_code
    if arguments.json:
        counts = {verdict: verdicts.count(verdict) for verdict in Verdict}
        _print_json({"files": files, "summary": counts, "exit_code": exit_code})
    else:
        print(summary(verdicts), flush=True)
    return exit_code


def _check_file(path: str, arguments: Namespace, options: Options) -> Record:
    name = "<stdin>" if path == "-" else path
    try:
        text = _read(path)
    except InputError as error:
        error.source = name
        if not arguments.json:
            _print_error(error)
        return {"path": name, "error": error_record(error), "findings": []}
    format = arguments.format or _format_of(path) or "sheet"
    terminal, lines, findings = _terminal(sys.stdout), lines_of(text), []
    with closing(calls.check(CheckRequest(text, options, format, as_record=True))) as records:
        for record in records:
            findings.append(record)
            if not arguments.json and (shown := terminal.finding(record, name, lines)):
                print(shown, flush=True)
    return {"path": name, "error": None, "findings": findings}


def _files(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            yield path
            continue
        found: list[str] = []
        refused: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=refused.append):
            folders[:] = [name for name in folders if not name.startswith(".")]
            wanted = (name for name in names if _format_of(name) and not name.startswith("."))
            found += (os.path.join(folder, name) for name in wanted)
        found += (error.filename for error in refused)  # reading them reports the cause
        yield from sorted(found, key=lambda file: file.split(os.sep))


def _format_of(path: str) -> str | None:
    return _FORMAT_BY_SUFFIX.get(os.path.splitext(path)[1].lower())


def _read(path: str) -> str:
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"larger than the limit of {MOST_BYTES // 10**6} MB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text", help="save the file as UTF-8") from None


def _terminal(stream: TextIO) -> Terminal:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Terminal(colour=stream.isatty() and not plain)


def _print_error(error: InputError, source: str = "") -> None:
    print(_terminal(sys.stderr).error(error_record(error), lines_of(source)), file=sys.stderr)


def _print_json(document: Record) -> None:
    print(json.dumps(document, indent=2, allow_nan=False), flush=True)
