"""Verdicts in symbolic dimension: by normal form, or by exact arithmetic at random matrices."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, cast

from sympy import Abs, Expr, Function, MatrixExpr, Pow, Rel, exp, log

from symprob.algebra import matrix_terms as terms
from symprob.algebra.matrix_terms import shape_of
from symprob.model.matrices import (
    MatrixLawClaim,
    MatrixLink,
    MatrixQuantity,
    degree,
    laws_of,
    quantity,
)
from symprob.numeric.matrix_points import MatrixSpace
from symprob.numeric.matrix_values import Array, ExactValues, UndefinedError
from symprob.results.derivation import Derivation, Outcome, Point
from symprob.results.errors import NoMethodError, Span
from symprob.results.findings import Finding, Verdict, Witness
from symprob.results.options import Options
from symprob.symbolic.matrices import GaussianRoute
from symprob.verify.matrix_checks import METHOD, compared, cross_check

_FEWEST_TO_CONFIRM = 12
_SHAPES = 24
_WIDE = 40  # the range of entries at which agreement is no accident


class _Claim(NamedTuple):
    left: Expr
    relation: str
    right: Expr
    names: tuple[str, str]


def judge_link(link: MatrixLink, options: Options) -> Finding:
    left, right = link.left, link.right
    claim = _Claim(left.expr, link.relation, right.expr, (left.text, right.text))
    finding = _Trial(link, claim, right.span, options).finding()
    if finding.witness and (rounding := left.rounding or right.rounding):
        gap = abs(finding.witness.left - finding.witness.right)
        if not left.expr.is_Matrix and gap <= rounding.unit:
            raise NoMethodError("a rounded decimal is not judged in symbolic dimension")
    return finding


def judge_law(statement: MatrixLawClaim, options: Options) -> Finding:
    """Moments that differ refute a law. They settle it once its family is known."""
    subjects, seen, parameters = statement.subjects, statement.given, statement.parameters
    route = _route(statement, *subjects)
    resolved = [route.formula(subject) for subject in subjects]
    settled = all(degree(subject) <= 1 for subject in resolved)
    if statement.family == "independent":
        asked = [quantity("Cov", pair, seen) for pair in combinations(subjects, 2)]
        claims = [
            _Claim(c, "=", terms.zero(shape_of(c)), ("their covariance", "needed")) for c in asked
        ]
        how = "they are jointly normal and uncorrelated"
    else:
        moments, how = parameters, "it is normal, with this mean and covariance"
        if statement.family == "ChiSquared":
            moments, how = (parameters[0], 2 * parameters[0]), "it is a sum of squared normals"
            settled = route.degrees_of_freedom(resolved[0], seen) is not None
        claims = [
            _Claim(quantity(kind, subjects, seen), "=", claimed, (f"its {word}", f"claimed {word}"))
            for kind, word, claimed in zip(("E", "Var"), ("mean", "variance"), moments, strict=True)
        ]
    findings = []
    for claim in claims:
        findings.append(_Trial(statement, claim, statement.law_span, options).finding())
        if findings[-1].verdict is Verdict.REFUTED:
            return replace(findings[-1], message=f"{claim.names[0]} is not as claimed")
    order = [Verdict.UNDECIDED, Verdict.CONFIRMED, Verdict.PROVED]
    weakest = min(findings, key=lambda finding: order.index(finding.verdict))
    if weakest.verdict is not Verdict.UNDECIDED and not settled:
        raise NoMethodError("the first two moments fit, and that does not settle it")
    region = tuple(dict.fromkeys(c for finding in findings for c in finding.region))
    message = how if weakest.verdict is Verdict.PROVED else weakest.message
    rows = tuple(row for finding in findings for row in finding.simulation)
    return replace(weakest, message=message, region=region, simulation=rows)


def _route(statement: MatrixLink | MatrixLawClaim, *expressions: Expr) -> GaussianRoute:
    domain = statement.model.domain & statement.restriction
    return GaussianRoute(domain, [*statement.laws, *laws_of(*expressions)])


class _Trial:
    """One relation, with its quantities replaced by their formulas."""

    def __init__(
        self, statement: MatrixLink | MatrixLawClaim, claim: _Claim, span: Span, options: Options
    ) -> None:
        self.claim, self.options = claim, options
        sides = claim.left, claim.right
        self.route = route = _route(statement, *sides)
        self.formulas = [route.formula(side) for side in sides]
        self.relation = Rel(
            *self.formulas, claim.relation.replace("=", "==", claim.relation == "="), evaluate=False
        )
        both = zip(sides, self.formulas, strict=True)
        self.pairs = [pair for pair in both if pair[0].has(MatrixQuantity)]
        self.space = MatrixSpace(sides, route.algebra.domain, statement.laws, route.conditions)
        region = (
            *statement.restriction.constraints,
            *route.conditions,
            *route.where_defined(*sides),
        )
        self.base = Finding(Verdict.UNDECIDED, span, statement.text, region=region)

    def finding(self) -> Finding:
        proved = self._proof()
        held: list[ExactValues] = []
        for values, is_wide in self._points(bool(proved)):
            with suppress(UndefinedError):
                if not values.holds(self.relation):
                    if proved:
                        return replace(self.base, message="the algebra and the numbers disagree")
                    if refuted := self._refuted(values):
                        return refuted
                    self.base = replace(
                        self.base, message="a counterexample failed its cross-check"
                    )
                held += [values] * is_wide
                if proved and len(held) == 2:
                    break
        if self.base.message:
            return self.base
        if not held:
            return replace(self.base, message="no matrices were found at which it is defined")
        if proved:
            return self._backed(Verdict.PROVED, proved)
        if self.claim.relation != "=" or len(held) < _FEWEST_TO_CONFIRM or not self._is_analytic():
            return replace(self.base, message="no proof was found, and no counterexample")
        shapes = len({tuple(v.point[n] for n in self.space.dimensions) for v in held})
        message = f"exact at {len(held)} sets of random matrices, of {shapes} shapes"
        return self._backed(Verdict.CONFIRMED, message)

    def _proof(self) -> str:
        """How the relation is proved; empty if it is not."""
        algebra, relation = self.route.algebra, self.relation
        if self.claim.relation in ("=", "<=", ">=") and algebra.equal(*self.formulas):
            return "the sides have one normal form"
        if not relation.has(MatrixExpr) and algebra.domain.holds(relation):
            return "by the assumptions on the scalars"
        return ""

    def _points(self, few: bool) -> Iterator[tuple[ExactValues, bool]]:
        """Small entries first, for a witness that is easy to follow; then wide ones."""
        space = self.space
        small = space.shapes(4)
        if len(small) > _SHAPES:
            small = small[: _SHAPES // 2] + space.rng.sample(small[_SHAPES // 2 :], _SHAPES // 2)
        if not small:
            return
        rounds = -(-_SHAPES // len(small))
        plan = [(sizes, 2) for sizes in small[: _SHAPES // 2] for _ in range(min(rounds, 4))]
        wide = [(sizes, _WIDE) for sizes in small * rounds]
        large = space.shapes(7, 5)
        wide += [(sizes, _WIDE) for sizes in space.rng.sample(large, min(3, len(large)))]
        if few:
            plan, wide = [], sorted(wide, key=lambda item: 1 in item[0].values())
        for sizes, reach in plan + wide:
            if values := space.draw(sizes, reach):
                yield values, reach == _WIDE

    def _is_analytic(self) -> bool:
        """Whether agreement at random points carries over: no side has a corner or a branch."""
        algebra = self.route.algebra
        if not all(isinstance(c, Rel) for c in self.space.domain.constraints):
            return False
        for part in set().union(*(e.atoms(Function, Pow) for e in self.formulas)):
            if isinstance(part, exp | log) or (part.is_Pow and algebra.domain.is_integer(part.exp)):
                continue
            if not isinstance(part, Pow | Abs) or part.has(terms.Blocks):
                return False
            if not algebra.scalar(part.args[0]).is_positive:
                return False
        return True

    def _backed(self, verdict: Verdict, message: str) -> Finding:
        """The verdict, if the formulas that it rests on pass their cross-check."""
        if not self.pairs:
            return replace(self.base, verdict=verdict, message=message)
        evidence = cross_check(self.pairs, self.space, self.options)
        check = evidence.record()
        if not evidence.passed:
            return replace(self.base, message=f"a formula was not borne out: {check.summary}")
        rows = check.comparisons * self.options.simulate
        return replace(self.base, verdict=verdict, message=message, simulation=rows)

    def _refuted(self, values: ExactValues) -> Finding | None:
        outcomes = compared(self.pairs, values.point, self.options)
        if outcomes is None:
            raise UndefinedError
        if not all(agrees for _, agrees in outcomes):
            return None
        left, right = (_written(values(formula)) for formula in self.formulas)
        backing = "in exact arithmetic" + (f", and by {METHOD}" if self.pairs else "")
        witness = Witness(cast(Point, dict(values.point)), left, right, backing, *self.claim.names)
        correct = None
        if self.claim.left.has(MatrixQuantity) and self.claim.relation == "=":
            pair = self.claim.left, self.route.algebra.tidy(self.formulas[0])
            if cross_check([pair], self.space, replace(self.options, simulate=False)).passed:
                conditions = tuple(self.route.conditions)
                correct = Derivation(self.claim.names[0], Outcome.CLOSED_FORM, pair[1], conditions)
        return replace(
            self.base,
            verdict=Verdict.REFUTED,
            message="the sides differ" if self.claim.relation == "=" else "this does not hold",
            witness=witness,
            derivation=correct,
            simulation=tuple(row for row, _ in outcomes) * self.options.simulate,
        )


def _written(array: Array) -> Expr:
    return terms.as_value(terms.blocks(array.tolist()))
