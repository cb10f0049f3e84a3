"""Records laid out for a terminal. Every line is made harmless here, before it is coloured."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from symprob.render import answers
from symprob.render.excerpts import harmless, underlined
from symprob.render.records import Record
from symprob.results.errors import Span
from symprob.results.findings import Verdict

_RED, _GREEN, _YELLOW, _BLUE, _BOLD = "1;31", "32", "33", "34", "1"
_COLOURS = {"proved": _GREEN, "confirmed": _GREEN, "undecided": _YELLOW, "derived": _BLUE}


@dataclass(frozen=True)
class Terminal:
    colour: bool = False

    def answer(self, record: Record) -> str:
        first, *rest = map(_line, answers.answer_lines(record))
        return "\n".join([self._paint(first, _BOLD), *rest])

    def finding(self, record: Record, path: str, lines: Sequence[str]) -> str:
        """A verdict on one line, or a diagnostic. A statement that only sets up shows nothing."""
        verdict, span = record["verdict"], Span(**record["span"])
        if verdict == Verdict.GIVEN:
            return ""
        if verdict in (Verdict.REFUTED, Verdict.UNREAD):
            label = "error" if verdict == Verdict.UNREAD else verdict
            message = record["message"] or record["text"]
            shown = self._diagnostic(label, message, path, span, lines, _evidence(record))
            return "\n".join([*shown, *_simulation(record), ""])
        first, *rest = _verdict_lines(record)
        place = _line(f"{path}:{span.line}:")
        label = self._paint(f"{verdict:9}", _COLOURS[verdict])
        below = map(_line, answers.indented(rest, 4))
        return "\n".join([f"{place} {label} {_line(first)}", *below, *_simulation(record)])

    def error(self, record: Record, lines: Sequence[str] = ()) -> str:
        span = record["span"] and Span(**record["span"])
        notes = [f"help: {record['help']}"] if record["help"] else []
        message, path = record["message"], record["source"]
        return "\n".join(self._diagnostic("error", message, path, span, lines, notes))

    def _diagnostic(
        self,
        label: str,
        message: str,
        path: str,
        span: Span | None,
        lines: Sequence[str],
        notes: Iterable[str],
    ) -> Iterator[str]:
        margin = " " * len(str(span.end_line if span else 1))
        if span is None and path:
            message = f"{path}: {message}"
        yield f"{self._paint(label, _RED)}: {self._paint(_line(message), _BOLD)}"
        if span:
            yield _line(f"{margin}--> {path}:{span.line}:{span.column}")
            yield f"{margin} |"
            for number, text, marks in underlined(lines, span):
                yield f"{number:{len(margin)}} | {text}"
                yield f"{margin} | {self._paint(marks, _RED)}"
        yield from (_line(f"{margin} = {note}") for note in notes)

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.colour else text


def summary(verdicts: Iterable[str]) -> str:
    counts = Counter(verdicts)
    shown = [verdict for verdict in Verdict if counts[verdict] and verdict is not Verdict.GIVEN]
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in shown) or "nothing was checked"


def _line(text: str) -> str:
    first, *continued = text.split("\n")
    return harmless(" ".join([first, *(part.strip() for part in continued)]))


def _verdict_lines(record: Record) -> Iterator[str]:
    derivation, message = record["derivation"], record["message"]
    if derivation and record["verdict"] == Verdict.DERIVED:
        statement = answers.headline(derivation)
        message = message or (derivation["cross_check"] or {}).get("summary")
    else:
        statement = record["text"].strip()
        region = answers.for_clause(record["region"])
        restated = " for " in statement and region  # its own clause is already in the text
        statement += f"  (judged {region.strip()})" if restated else region
    yield f"{statement}  [{message}]" if message else statement
    if derivation:
        yield from answers.details(derivation)
    if record["help"]:
        yield f"help: {record['help']}"


def _evidence(record: Record) -> Iterator[str]:
    if record["region"]:
        yield f"note: judged for {', '.join(record['region'])}"
    if witness := record["witness"]:
        if witness["point"]:
            yield f"at {answers.point_text(witness['point'])}"
        for side in (witness["left"], witness["right"]):
            yield f"{side['name']}: {answers.exact_and_decimal(side['value'], side['number'])}"
        if witness["backing"]:
            yield f"note: {witness['backing']}"
    if (derivation := record["derivation"]) and derivation["value"] is not None:
        yield f"correct: {answers.headline(derivation)}"
    if record["help"]:
        yield f"help: {record['help']}"


def _simulation(record: Record) -> Iterable[str]:
    rows = record["simulation"] or (record["derivation"] or {}).get("simulation")
    return map(_line, answers.indented(answers.comparison_table(rows), 4)) if rows else ()
