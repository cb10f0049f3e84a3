"""Answers a question: derives it, cross-checks it, and withholds what does not pass."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from sympy import Eq, Expr, S, Symbol

from symprob.model.quantities import Quantity
from symprob.model.statements import Given, LawQuestion, Question
from symprob.numeric.points import generic_points
from symprob.results.derivation import Derivation, Outcome, Step
from symprob.results.errors import InputError, LimitError, NoMethodError
from symprob.results.options import Options
from symprob.runtime.limits import seconds_left, time_limit
from symprob.symbolic.assembly import IN_THE_CASE, assemble
from symprob.symbolic.definitions import defining_integral
from symprob.symbolic.resolver import point_of
from symprob.symbolic.route import Branch, Setting, formula_branches, setting_of
from symprob.symbolic.shapes import UNBOUNDED
from symprob.verify import crosscheck
from symprob.verify.declarations import defect_of
from symprob.verify.observed import with_values_for_variables

T = TypeVar("T")

_SYMBOLIC_SHARE = 0.6  # of the time that is left, so that the numeric route keeps some


def symbolically(explore: Callable[[], list[Branch[T]]], setting: Setting) -> list[Branch[T]]:
    """The branches of a derivation, or one branch with no value if it cannot be finished."""
    try:
        with time_limit(_SYMBOLIC_SHARE * seconds_left()):
            return explore()
    except (NoMethodError, LimitError) as error:
        reason = error.message if isinstance(error, NoMethodError) else "none was found in time"
        return [Branch((), (), setting.domain, None, (), False, reason)]


def answer(
    givens: Sequence[Given], question: Question | LawQuestion, options: Options
) -> Derivation:
    """Raises InputError for a law that is not one, or for an impossible condition."""
    try:
        with time_limit(options.seconds):
            for given in givens:
                for law in given.laws:
                    if defect := defect_of(law, question.model, thorough=False):
                        raise InputError(defect.describe(), given.span, defect.help, "given")
            return _answer(question, options)
    except LimitError as error:
        return Derivation(question.text, Outcome.UNDECIDED, reason=error.message)


def _answer(question: Question | LawQuestion, options: Options) -> Derivation:
    try:
        if isinstance(question, Question) and hasattr(question, "of_matrices"):
            from symprob.verify.matrices import matrix_answer

            return matrix_answer(question, options)
        if isinstance(question, LawQuestion):
            from symprob.verify.laws import law_answer

            return law_answer(question, options)
        return formula_answer(question, options)
    except InputError as error:
        span = question.side.span if isinstance(question, Question) else question.span
        raise InputError(error.message, error.span or span, error.help, "question") from None


def formula_answer(question: Question, options: Options) -> Derivation:
    side = question.side
    cancelled = [quantity for quantity in side.mentions if not side.expr.has(quantity)]
    (expression, *cancelled), context, variables = with_values_for_variables(
        [side.expr, *cancelled], question.model
    )
    expressions = [expression, *cancelled, *context]
    setting = setting_of(expressions, question.model, question.restriction)
    branches = symbolically(lambda: formula_branches(expressions, len(cancelled), setting), setting)
    derivation = checked_derivation(question.text, expression, branches, setting, options)
    if derivation.value is not None and derivation.value.has(*question.model.unknowns):
        from symprob.verify.bounds import undetermined

        return undetermined(derivation, question.model)
    if variables and derivation.value is not None:
        conditions = tuple(c for c in derivation.conditions if c.free_symbols.isdisjoint(variables))
        return replace(
            derivation, value=derivation.value.xreplace(variables), conditions=conditions
        )
    return derivation


def checked_derivation(
    text: str,
    expression: Expr,
    branches: Sequence[Branch[Expr]],
    setting: Setting,
    options: Options,
) -> Derivation:
    """One formula from the branches, if the numeric route bears it out in each of them."""
    question = crosscheck.Question(expression, setting.model, options)
    about = setting.domain.about(question.symbols)
    base = Derivation(text, Outcome.NO_CLOSED_FORM, None, (), about.constraints, about.integers)
    kept = _worth_stating(branches)
    if not kept:
        reason = next(
            (b.reason for b in branches if b.reason and not b.excluded), branches[0].reason
        )
        return _without_a_formula(replace(base, reason=reason), question, setting)
    dropped = [branch for branch in branches if branch not in kept]
    formula = assemble(kept, dropped, setting, preferred_symbols(expression, setting))
    steps = [*_readable(formula.steps)]
    if missing := next((b for b in dropped if b.value is None and not b.excluded), None):
        steps.append(Step(f"in the other cases no closed form was found: {missing.reason}"))
    found = replace(base, value=formula.value, conditions=formula.conditions, steps=tuple(steps))
    found = replace(found, outcome=_outcome(formula.value))
    if crosscheck.is_formula(expression):
        return found
    count = crosscheck.POINTS if len(kept) == 1 else 2 if len(kept) < 5 else 1
    checks = [question.cross_check(formula.value, branch.domain, count) for branch in kept]
    evidence = sum(checks[1:], checks[0])
    unchecked = any(
        not check.passed and not b.trusted for b, check in zip(kept, checks, strict=True)
    )
    if evidence.passed and options.simulate:
        rows = question.side_by_side(formula.value, (row.point for row in evidence.agreed))
        evidence = crosscheck.Evidence(rows, len(rows))
        found = replace(found, simulation=rows)
    if evidence.passed and not unchecked:
        return replace(found, cross_check=evidence.record())
    reason = "a formula was derived, and " + (
        f"it failed its cross-check: {evidence.summary()}"
        if evidence.failed
        else "it could not be cross-checked"
    )
    withheld = replace(base, outcome=Outcome.WITHHELD, reason=reason, cross_check=evidence.record())
    return _without_a_formula(withheld, question, setting)


def preferred_symbols(expression: Expr, setting: Setting) -> list[Symbol]:
    """Conditions are solved for the symbols that the question brings in, such as an mgf's t."""
    of_laws = set().union(*(law.symbols for law in setting.model.laws))
    places = filter(None, (point_of(q, setting.model) for q in expression.atoms(Quantity)))
    points = set().union(*(point.free_symbols for _, point in places))
    new = expression.free_symbols - of_laws - setting.model.law_of.keys()
    return sorted(new, key=lambda symbol: (symbol not in points, symbol.name))


def _worth_stating(branches: Sequence[Branch[Expr]]) -> list[Branch[Expr]]:
    """A book states a mode where the density is bounded, if it ever is."""
    found = [branch for branch in branches if branch.value is not None]
    if any(b.value is None and not b.excluded for b in branches):  # an isolated case is no answer
        found = [b for b in found if not any(isinstance(c, Eq) for c in b.constraints)]
    return [b for b in found if all(step.reason != UNBOUNDED for step in b.steps)] or found


def _readable(steps: Sequence[Step]) -> list[Step]:
    """Without repeats, and without a bare conclusion that restates the step before it."""
    kept: list[Step] = []
    for step in dict.fromkeys(steps) if all(s.reason != IN_THE_CASE for s in steps) else steps:
        if step.left != step.right and (not kept or step != kept[-1]):
            kept.append(step)
    return kept


def _outcome(value: Expr) -> Outcome:
    if value is S.NaN:
        return Outcome.UNDEFINED
    return Outcome.INFINITE if value in (S.Infinity, S.NegativeInfinity) else Outcome.CLOSED_FORM


def _without_a_formula(
    derivation: Derivation, question: crosscheck.Question, setting: Setting
) -> Derivation:
    """The defining integral, and its value where the parameters are numbers."""
    with suppress(NoMethodError):
        derivation = replace(derivation, integral=defining_integral(question.expression, setting))
    if not question.symbols:
        estimate = question.quadrature({}) or question.simulation({})
        derivation = replace(derivation, estimate=estimate)
    if question.options.simulate:
        points = generic_points(setting.domain, question.symbols, crosscheck.POINTS)
        derivation = replace(derivation, simulation=question.side_by_side(None, points))
    return derivation
