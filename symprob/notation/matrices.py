"""Reading the statements that mention a matrix symbol or a vector of symbolic dimension."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from sympy import Basic, Expr, MatrixSymbol, S, Symbol

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrix_terms import ONE_BY_ONE, shape_of
from symprob.algebra.relations import ge
from symprob.families import find_family
from symprob.model import matrices
from symprob.model.matrices import Gaussian, MatrixLawClaim, MatrixLink, MatrixQuestion
from symprob.model.statements import Given, Relation, Side, Statement, Unread
from symprob.notation import claims
from symprob.notation.expressions import two_readings
from symprob.notation.grammar import Parsed, parse
from symprob.notation.hints import READING_ERRORS, located, unsupported
from symprob.notation.losses import Losses, depends_on
from symprob.notation.lowering import CALLS
from symprob.notation.matrix_symbols import TRANSPOSE, declared, with_transposes
from symprob.notation.matrix_values import FUNCTIONS, MatrixLowering
from symprob.notation.scope import Scope
from symprob.notation.sources import Run, Source
from symprob.notation.spellings import RELATIONS
from symprob.notation.tokens import Token
from symprob.notation.tree import Node, spanning
from symprob.notation.vocabulary import Vocabulary
from symprob.results.errors import InputError, NoMethodError, Span, SymprobError

_RESERVED = ("E", "I")


class MatrixReader:
    """Keeps the matrix names and laws. Scalars and dimensions stay in the ordinary scope."""

    def __init__(self, losses: Losses) -> None:
        self.losses, self.scope = losses, Scope()
        self.names: dict[str, Expr] = {}
        self.laws: tuple[Gaussian, ...] = ()
        self._identities: set[str] = set()

    def concerns(self, runs: Sequence[Run], words: Vocabulary) -> bool:
        names = {t.text for run in runs for t in words.separated(run.tokens) if t.kind == "name"}
        if names & {"sum", "product"} or any(run.has(r"\sum", r"\prod") for run in runs):
            names |= {name.rpartition("_")[0] for name in names}
        return not (names.isdisjoint(self.names) and names.isdisjoint(self._identities))

    def read(
        self, source: Source, scope: Scope, runs: Sequence[Run], declaring: bool, asking: bool
    ) -> tuple[Scope, list[Statement]]:
        """The scope after one statement or chain, and what it says."""
        self.source, self.scope = source, scope
        scalars = scope.symbols.union(scope.values).difference(self.names)
        runs = [with_transposes(run, source, scalars) for run in runs]
        tokens = [token for run in runs for token in run.tokens]
        components = {t.text for t in tokens if t.text.rpartition("_")[0] in self.names}
        words = Vocabulary(
            tokens,
            scope.symbols.union(scope.values, self.losses.lines, components, [TRANSPOSE]),
            FUNCTIONS.union(CALLS, scope.functions),
        )
        span = runs[0].span.to(runs[-1].span)
        try:
            with located(span):
                if declaring:
                    return self._declare_symbols(Run(tokens), span)
                lines = [self._parsed(run, words) for run in runs]
                found = list(self._statements(lines, asking))
        except READING_ERRORS as error:
            if declaring:
                lost = (t.text for t in tokens[1:] if t.kind == "name" and not scope.has(t.text))
                self.losses.lines |= dict.fromkeys(lost, span.line)
            elif runs[0].has("~", ":=") or tokens[0].text.lower() == "assume":
                self._note_loss(runs[0], words)
            return scope, [self._unread(span, error)]
        return self.scope, found

    def _note_loss(self, run: Run, words: Vocabulary) -> None:
        """A failed law loses its new names, and a failed assumption all that it mentions."""
        tokens = words.separated(run.tokens)
        marks = [at for at, token in enumerate(tokens) if token.kind in ("~", ":=", "|", "mid")]
        names = {t.text for t in tokens[: marks[0] if marks else None] if t.kind == "name"}
        for name in names - {TRANSPOSE}:
            new = not self.scope.has(name) and tokens[-1].kind != "?"
            if (new or not marks) and not words.is_function(name) and name != "assume":
                self.losses.lines.setdefault(name, run.span.line)

    def _unread(self, span: Span, error: SymprobError) -> Unread:
        return Unread(error=error, **self._place(span))

    def _place(self, span: Span) -> dict[str, Any]:
        return {"span": span, "text": self.source.text(span), "model": self.scope.model}

    def _parsed(self, run: Run, words: Vocabulary) -> Parsed:
        parsed = parse(run, words)
        names = {token.text for token in words.separated(run.tokens) if token.kind == "name"}
        meanings = [self.names[name] for name in names & self.names.keys()]
        names |= {s.name for e in meanings for s in e.atoms(Symbol, MatrixSymbol)}
        reached = [Token("name", name, run.span) for name in names]
        if line := self.losses.blame(reached, self.scope):
            raise depends_on(line, run.span)
        for symbol in set().union(*(meaning.atoms(Symbol) for meaning in meanings)):
            if (
                symbol in self.scope.model.law_of
                or symbol.name in self.scope.values.keys() | self.names
            ):
                message = f"{symbol} was a scalar parameter, and was then given another meaning"
                raise InputError(message, run.span)
        if parsed.doubts:
            raise two_readings(parsed.doubts[0])
        return parsed

    def _declare_symbols(self, run: Run, span: Span) -> tuple[Scope, list[Statement]]:
        symbols = list(declared(run))
        sizes = [size for _, size in symbols if size.is_Symbol]
        for token, size in symbols:
            taken = token.text in self.names or token.text in self.scope.values
            if size.is_Symbol and (taken or size in self.scope.model.law_of):
                raise InputError(f"{size} is in use, and cannot be a dimension", token.span)
        self._assume(Domain([ge(size, 1) for size in sizes], sizes))
        self._identities |= {f"I_{size}" for size in sizes}
        self._introduce([(t.text, t.span, symbol) for t, symbol in symbols if symbol.is_Matrix])
        return self.scope, [Given(**self._place(span))]

    def _assume(self, needs: Domain) -> None:
        model = self.scope.model.assume(*needs.constraints, integers=needs.integers)
        symbols = self.scope.symbols | {symbol.name for symbol in needs.symbols}
        self.scope = replace(self.scope, model=model, symbols=symbols)

    def _introduce(self, new: Sequence[tuple[str, Span, Expr]]) -> None:
        scalars = {symbol.name for _, _, value in new for symbol in value.atoms(Symbol)}
        for name, span, _ in new:
            if self.scope.has(name) or name in (*_RESERVED, *scalars, *self.scope.functions):
                raise InputError(f"the name {name} is already in use", span)
            scalars.add(name)
        self.names |= {name: value for name, _, value in new}
        self.scope = replace(self.scope, symbols=self.scope.symbols | scalars)

    def _statements(self, lines: Sequence[Parsed], asking: bool) -> Iterator[Statement]:
        tree = lines[0].tree
        lowering = MatrixLowering(self.scope, self.names, self._identities)
        if tree.kind == "define" and tree.args[0].kind == "name":
            head, body = tree.args
            self._introduce([(head.text, head.span, lowering.value(body))])
            yield Given(**self._place(tree.span))
        elif tree.kind == "tilde":
            yield self._tilde(lowering, tree, lines[0].label)
        elif tree.kind != "claim":
            what = (
                "a function of matrices" if tree.kind == "define" else f"`{tree.kind}` on matrices"
            )
            hint = "declare a kind, as in `covariance S: d` or `positive vector s: d`"
            raise NoMethodError(
                f"{what} is not supported", tree.span, hint * (tree.kind == "assume")
            )
        elif tree.args[0].text == "independent":
            yield self._independence(lowering, tree)
        else:
            yield from self._chain(lowering, lines, asking)

    def _restriction(self, clauses: Sequence[Node]) -> Domain:
        for clause in clauses:
            if not self.names.keys().isdisjoint(clause.names):
                raise unsupported("a `for` clause on matrices is", clause.span)
        return claims.restriction(self.scope, clauses)

    def _side(self, node: Node, value: Expr) -> Side:
        return Side(value, node.span, self.source.text(node.span), rounding=claims.rounding(node))

    def _chain(
        self, lowering: MatrixLowering, lines: Sequence[Parsed], asking: bool
    ) -> Iterator[Statement]:
        if any(line.tree.kind != "claim" for line in lines):
            raise InputError("a line that starts with a relation continues a chain")
        domain = self._restriction([line.tree.args[1] for line in lines])
        bodies = [line.tree.args[0] for line in lines]
        nodes = [n for b in bodies for n in (b.args if b.kind == "relation" else [b])]
        if nodes[0].kind == "above":
            raise InputError("there is no chain above to continue")
        nodes = [node for node in nodes if node.kind != "above"]
        if len(nodes) == 1 and not asking:
            hint = "write one claim, such as `E[X] = mu`, or ask with `E[X] = ?`"
            raise InputError("this is neither a claim nor a question", help=hint)
        if len(nodes) == 1 or (nodes[-1].kind == "?" and nodes[-2].text == "="):
            nodes = nodes[:-2] or nodes
            side = self._side(nodes[-1], lowering.value(nodes[-1]))
            place = self._place(side.span.to(lines[-1].tree.span))
            asked = [MatrixQuestion(side=side, restriction=domain, label=lines[-1].label, **place)]
        else:
            asked = []
        for left, operator, right in zip(nodes[::2], nodes[1::2], nodes[2::2], strict=False):
            span = operator.span.to(right.span)
            try:
                link = self._link(lowering, left, operator, right)
            except READING_ERRORS as error:
                yield self._unread(span, error)
            else:
                yield replace(link, restriction=domain)
        yield from asked

    def _link(self, lowering: MatrixLowering, left: Node, sign: Node, right: Node) -> MatrixLink:
        if sign.text not in RELATIONS - {"propto", "approx"}:
            raise unsupported(f"`{sign.text}` in symbolic dimension is", sign.span)
        if left.kind == "name" and not self.scope.has(left.text) and left.text[0] != "I":
            hint = f"to define it write {left.text} := ..."
            raise InputError(f"{left.text} is not defined", left.span, hint)
        first, second = lowering.equated(left, right)
        if first.is_Matrix and sign.text not in ("=", "!="):
            raise unsupported("an inequality between matrices is", sign.span)
        place = self._place(sign.span.to(right.span))
        place["text"] = f"{self.source.text(left.span)} {place['text']}"
        return MatrixLink(
            left=self._side(left, first),
            relation=cast(Relation, sign.text),
            right=self._side(right, second),
            laws=self.laws,
            **place,
        )

    def _independence(self, lowering: MatrixLowering, tree: Node) -> Statement:
        call, clause = tree.args
        parts = [part for part in call.args if part.kind != "given"]
        if len(parts) < 2:
            raise InputError("independent takes at least 2 arguments", call.span)
        seen = [node for part in call.args if part.kind == "given" for node in part.args]
        subjects = tuple(map(lowering.value, parts))
        return self._law_claim(
            subjects, lowering.given(seen), "independent", (), call, tree, clause
        )

    def _tilde(self, lowering: MatrixLowering, tree: Node, label: str) -> Statement:
        listed, condition, law, clause = tree.args
        whole = listed.args[0] if len(listed.args) == 1 else spanning("tuple", [*listed.args])
        subjects = whole.args if whole.kind == "tuple" else (whole,)
        new = [s for s in subjects if s.kind == "name" and s.text not in self.names]
        if law.kind != "?" and len(new) == len(subjects):
            return self._declare_vectors(tree, subjects)
        subject, given = lowering.value(whole), lowering.given(condition.args)
        if not matrices.degree(subject):
            raise InputError("this is not random, so it has no law", whole.span)
        if tree.text:
            raise unsupported("a claim that variables are iid is", tree.span)
        if law.kind == "?":
            side = self._side(whole, matrices.quantity("law", [subject], given))
            domain = self._restriction([clause])
            return MatrixQuestion(
                side=side, restriction=domain, label=label, **self._place(tree.span)
            )
        family = _family(law, ("Normal", "ChiSquared"))
        parameters: tuple[Expr, ...]
        if family == "Normal":
            sizes = [shape_of(part)[0] for part in terms.parts_of(subject)]
            parameters = _normal_parameters(lowering, law, sizes)
        elif len(law.args) != 1 or subject.is_Matrix:
            raise InputError("ChiSquared is the law of a scalar, with one parameter", law.span)
        else:
            parameters = (lowering.shaped(law.args[0], ONE_BY_ONE),)
        return self._law_claim((subject,), given, family, parameters, law, tree, clause)

    def _law_claim(
        self,
        subjects: tuple[Expr, ...],
        given: Sequence[matrices.Observation],
        family: str,
        parameters: tuple[Expr, ...],
        law: Node,
        tree: Node,
        clause: Node,
    ) -> Statement:
        for subject in subjects:
            matrices.quantity("law", [subject], given)  # which checks them
        return MatrixLawClaim(
            laws=self.laws,
            subjects=subjects,
            given=tuple(given),
            family=family,
            parameters=parameters,
            law_span=law.span,
            restriction=self._restriction([clause]),
            **self._place(tree.span),
        )

    def _declare_vectors(self, tree: Node, subjects: Sequence[Node]) -> Statement:
        _, condition, law, clause = tree.args
        _family(law, ("Normal",))
        if clause.args:
            raise unsupported("a `for` clause on the law of a vector is", clause.span)
        names = dict(self.names)
        for item in condition.args:  # in Y | X = x ~ Normal(A*x, R), x stands for X
            vector, *value = item.args[::2] if item.kind == "relation" else [item]
            if vector.text not in self.names or any(v.kind != "name" for v in value):
                raise InputError("expected an earlier vector, as in `| X` or `| X = x`", item.span)
            names |= {v.text: self.names[vector.text] for v in value}
        lowering = MatrixLowering(self.scope, names, self._identities)
        groups = [[s] for s in subjects] if tree.text else [list(subjects)]
        mean, covariance = _normal_parameters(lowering, law, _sizes(lowering, law, len(groups[0])))
        with located(law.span):
            domain = self.scope.model.domain
            texts = ([subject.text for subject in group] for group in groups)
            laws = [matrices.gaussian(group, mean, covariance, domain) for group in texts]
            self._assume(matrices.requirements(domain, *laws))
        vectors = (terms.as_value(vector) for new in laws for vector in new.vectors)
        self._introduce([(s.text, s.span, v) for s, v in zip(subjects, vectors, strict=True)])
        self.laws += tuple(laws)
        return Given(**self._place(tree.span))


def _family(law: Node, known: Sequence[str]) -> str:
    family = find_family(law.text)
    if family is None or family.__name__ not in known:
        raise unsupported(f"the law {law.text} in symbolic dimension is", law.span)
    if family.__name__ == "Normal" and (len(law.args) != 2 or law.args[0].kind == "keyword"):
        raise InputError("Normal takes a mean and a covariance", law.span)
    return family.__name__


def _spread(law: Node) -> Node:
    """The covariance of a Normal, which may have been given as `precision=`."""
    node = law.args[1]
    if node.kind != "keyword":
        return node
    if node.text not in ("cov", "var", "precision"):
        raise InputError("a normal vector takes `cov=` or `precision=`", node.span)
    return node._replace(kind="call", text="inv") if node.text == "precision" else node.args[0]


def _sizes(lowering: MatrixLowering, law: Node, count: int) -> list[Basic]:
    """The length of each new vector: from its covariance, or if that is a bare I, its mean."""
    mean, spread = law.args[0], _spread(law)
    if count == 1:
        means, variances = [mean], [spread]
    else:
        rows = spread.args if spread.kind == "list" else ()
        if len(rows) != count or any(len(row.args) != count for row in rows):
            hint = "for independent copies write `~ iid`"
            raise InputError(
                f"expected a covariance in {count} x {count} blocks", spread.span, hint
            )
        means = (
            list(mean.args) if mean.kind == "list" and len(mean.args) == count else [mean] * count
        )
        variances = [row.args[i] for i, row in enumerate(rows)]
    sizes = []
    for centre, variance in zip(means, variances, strict=True):
        length = shape_of(lowering.value(centre))[0]
        sizes.append(length if length != 1 else shape_of(lowering.value(variance))[0])
    return sizes


def _normal_parameters(
    lowering: MatrixLowering, law: Node, sizes: Sequence[Expr]
) -> tuple[Expr, Expr]:
    """The mean and covariance of vectors of these lengths, stacked."""
    mean, spread = law.args[0], _spread(law)

    def stacked(node: Node, widths: Sequence[Expr]) -> Expr:
        rows = [row.args if widths[1:] else (row,) for row in node.args]
        if node.text == "0":
            rows = [(node,) * len(widths)] * len(sizes)
        elif node.kind not in ("list", "tuple") or [*map(len, rows)] != [len(widths)] * len(sizes):
            return lowering.shaped(node, (sum(sizes), sum(widths)))
        grid = [
            [lowering.shaped(part, (m, n)) for part, n in zip(row, widths, strict=True)]
            for row, m in zip(rows, sizes, strict=True)
        ]
        return terms.as_value(terms.blocks(grid))

    return stacked(mean, [S.One]), stacked(spread, sizes)
