"""Reading a sheet, or a question with what is given, as statements."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from symprob.model.statements import Given, LawQuestion, Question, Statement, Unread
from symprob.notation import claims
from symprob.notation.chains import Chain, Line
from symprob.notation.declarations import DECLARATIONS, declares
from symprob.notation.expressions import two_readings
from symprob.notation.grammar import Parsed, parse
from symprob.notation.hints import READING_ERRORS, located
from symprob.notation.losses import Losses, depends_on
from symprob.notation.lowering import CALLS
from symprob.notation.scope import Scope
from symprob.notation.sources import Run, Source
from symprob.notation.vocabulary import Vocabulary
from symprob.results.errors import InputError, Span, SymprobError

if TYPE_CHECKING:
    from symprob.notation.matrices import MatrixReader

_MATRIX_WORDS = (
    "dimension",
    "vector",
    "positive",
    "matrix",
    "symmetric",
    "covariance",
    "orthogonal",
)


def read_sheet(text: str, format: str = "sheet") -> Iterator[Statement]:
    """The statements of a sheet or of a Markdown page, in order. Bad text gives an Unread.

    >>> given, claim = read_sheet("X ~ Binomial(n, p); Var(X) = np(1-p)")
    >>> claim.right.expr
    n*p*(1 - p)
    """
    return _Reader().read(Source(text, format))


def read_question(ask: str, given: str) -> tuple[list[Given], Question | LawQuestion]:
    """What is given, and the one question asked of it. Raises InputError or NoMethodError."""
    reader = _Reader()
    setup: list[Given] = []
    for statement in reader.read(Source(given)):
        if not isinstance(statement, Given):
            raise _refusal(statement, "given", "expected a declaration, definition or assumption")
        setup.append(statement)
    questions: list[Question | LawQuestion] = []
    for statement in reader.read(Source(ask), asking=True):
        if questions or not isinstance(statement, Question | LawQuestion):
            raise _refusal(statement, "question", "expected one question, such as E[X] or Y ~ ?")
        questions.append(statement)
    if not questions:
        raise InputError("the question is empty", Span(1, 1, 1, 2), source="question")
    return setup, questions[0]


def _refusal(statement: Statement, source: str, message: str) -> SymprobError:
    if isinstance(statement, Unread):
        error = statement.error
    else:
        error = InputError(message, statement.span)
    error.source = source
    return error


def _declares_matrices(run: Run, scope: Scope) -> bool:
    first, *rest = run.tokens[:2]
    opens = first.text in _MATRIX_WORDS and not scope.has(first.text)
    return opens and [token.kind for token in rest] == ["name"]


class _Reader:
    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self.scope, self.losses = Scope(), Losses()
        self.matrices: MatrixReader | None = None

    def read(self, source: Source, asking: bool = False) -> Iterator[Statement]:
        for runs in source.paragraphs():
            if runs is None:
                self._forget()
                continue
            if len(runs) > 1 and runs[0].has("~", ":="):  # there is no chain to continue
                yield from self._paragraph(source, runs[:1], asking)
                runs = runs[1:]
            yield from self._paragraph(source, runs, asking)

    def _paragraph(self, source: Source, runs: list[Run], asking: bool) -> Iterator[Statement]:
        scope = self.scope
        words = Vocabulary(
            [token for run in runs for token in run.tokens],
            declared=scope.symbols.union(scope.values, self.losses.lines),
            functions=CALLS.keys() | scope.functions.keys() if scope.functions else CALLS,
        )
        declaring = _declares_matrices(runs[0], scope)
        if declaring and not self.matrices:
            from symprob.notation.matrices import MatrixReader

            self.matrices = MatrixReader(self.losses)
        if self.matrices and (declaring or self.matrices.concerns(runs, words)):
            self.scope, found = self.matrices.read(source, scope, runs, declaring, asking)
            yield from found
            return
        lines = [self._parsed(run, words) for run in runs]
        statements: list[Statement] = []
        run, parsed = lines[0]
        if isinstance(parsed, Parsed) and not run.continues:
            span = parsed.tree.span
            common: dict[str, Any] = {"span": span, "text": source.text(span)}
            try:
                with located(span):
                    single = self._single(parsed, common)
            except READING_ERRORS as error:
                single = Unread(model=scope.model, error=error, **common)
            if single:
                statements, lines = [single], lines[1:]
        if lines:
            statements += Chain(source, self.scope, lines, asking).statements()
        first = statements[0]
        if isinstance(first, Unread) and not run.continues:
            self.losses.note(words.separated(run.tokens), scope, words, run.cut)
        yield from statements

    def _parsed(self, run: Run, words: Vocabulary) -> Line:
        try:
            parsed = parse(run, words)
        except InputError as error:
            return run, error
        if self.losses.lines and (
            line := self.losses.blame(words.separated(run.tokens), self.scope)
        ):
            return run, depends_on(line, run.span)
        return run, parsed

    def _single(self, parsed: Parsed, common: dict[str, Any]) -> Statement | None:
        """The statement, unless it is the start of a chain."""
        tree, scope = parsed.tree, self.scope
        statement: Statement | None
        if tree.kind == "claim":
            statement = claims.independence(scope, tree, model=scope.model, **common)
        elif tree.kind == "tilde" and not declares(scope, tree):
            statement = claims.law_statement(scope, tree, parsed.label, model=scope.model, **common)
        else:
            scope, laws = DECLARATIONS[tree.kind](scope, tree)
            statement = Given(model=scope.model, laws=laws, **common)
        if statement and parsed.doubts:
            raise two_readings(parsed.doubts[0])
        self.scope = scope
        return statement
