"""Answers questions and judges claims in symbolic dimension."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Tuple

from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.model.matrices import (
    MatrixLawClaim,
    MatrixLink,
    MatrixQuantity,
    MatrixQuestion,
    laws_of,
    quantity,
)
from symprob.model.statements import Question, Statement
from symprob.numeric.matrix_points import MatrixSpace
from symprob.results.derivation import Derivation, Outcome, Step
from symprob.results.errors import NoMethodError
from symprob.results.findings import Finding, Verdict
from symprob.results.options import Options
from symprob.symbolic.matrices import GaussianRoute
from symprob.verify.matrix_checks import Pair, cross_check
from symprob.verify.matrix_claims import judge_law, judge_link


def matrix_answer(question: Question, options: Options) -> Derivation:
    """The formula or the law, withheld unless cubature bears it out."""
    e, domain = question.side.expr, question.model.domain & question.restriction
    about = MatrixSpace([e], domain).domain
    base = Derivation(question.text, Outcome.UNDECIDED, None, (), about.constraints, about.integers)
    try:
        found, pairs = _derived(e, domain, replace(base, outcome=Outcome.CLOSED_FORM))
    except NoMethodError as error:
        return replace(base, reason=error.message)
    space = MatrixSpace([part for pair in pairs for part in pair], domain, (), found.conditions)
    evidence = cross_check(pairs, space, options)
    check = evidence.record()
    if not evidence.passed:
        fault = "failed its cross-check" if evidence.failed else "could not be cross-checked"
        reason = f"a formula was derived, and it {fault}: {check.summary}"
        if found.law and found.conditions and not evidence.failed:
            reason += "; a singular normal law has no density, but has E[...] and Var(...)"
        return replace(base, outcome=Outcome.WITHHELD, reason=reason, cross_check=check)
    return replace(found, cross_check=check, simulation=check.comparisons * options.simulate)


def _derived(e: Expr, domain: Domain, base: Derivation) -> tuple[Derivation, list[Pair]]:
    """The derivation, and what must agree for it to stand."""
    route, asked = GaussianRoute(domain, laws_of(e)), terms.as_matrix(e)
    if not (isinstance(asked, MatrixQuantity) and asked.kind == "law"):
        value = route.algebra.tidy(route.formula(e))
        if not route.steps or route.steps[-1].right != value:
            route.steps.append(Step("multiply out and cancel", e, value))
        pairs, found = [(e, value)], replace(base, value=value)
    else:
        law, at, density = route.law(asked)
        subject, seen = asked.operands[0], asked.given
        pairs = [(quantity("E", [subject], seen), next(iter(law.parameters.values())))]
        if law.family == "Normal":
            pairs.append((quantity("Var", [subject], seen), law.parameters["var"]))
            pairs.append((quantity("pdf", [subject, at], seen), density))
        else:
            pairs.append((quantity("Var", [subject], seen), 2 * law.parameters["k"]))
        argument = Tuple(*terms.parts_of(at)) if isinstance(at, terms.Blocks) else at
        found = replace(base, value=density, law=law, argument=argument)
    conditions = (*route.conditions, *route.where_defined(e))
    return replace(found, steps=tuple(route.steps), conditions=conditions), pairs


def matrix_finding(statement: Statement, options: Options) -> Finding:
    """Raises NoMethodError where no method applies."""
    if isinstance(statement, MatrixLink):
        return judge_link(statement, options)
    if isinstance(statement, MatrixLawClaim):
        return judge_law(statement, options)
    assert isinstance(statement, MatrixQuestion)
    found = matrix_answer(statement, options)
    verdict = Verdict.UNDECIDED if found.value is None else Verdict.DERIVED
    return Finding(verdict, statement.span, statement.text, found.reason, derivation=found)
