"""Questions and claims about whole laws, brought down to questions and claims about densities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Basic, Dummy, Expr, Integral, Mul, S, Sum, Symbol, Tuple

from symprob.algebra.functions import Indicator
from symprob.algebra.regions import indicator
from symprob.algebra.relations import eq
from symprob.algebra.work import Work, inert
from symprob.model.model import Model
from symprob.model.quantities import Density, components, is_event
from symprob.model.statements import IndependenceClaim, LawClaim, LawQuestion
from symprob.results.derivation import Derivation, Outcome
from symprob.results.errors import LimitError
from symprob.results.findings import Verdict
from symprob.results.options import Options
from symprob.runtime.limits import time_limit
from symprob.symbolic.averages import Averages
from symprob.symbolic.naming import name_of
from symprob.symbolic.route import Setting, formula_branches, setting_of
from symprob.verify.answers import checked_derivation, symbolically
from symprob.verify.claims import Claim, Ruling
from symprob.verify.crosscheck import Question, agrees
from symprob.verify.links import judge_claim

_MASS_SECONDS = 0.5


def arguments_for(subjects: Sequence[Expr], model: Model, beside: Sequence[Basic]) -> list[Symbol]:
    """A symbol for each subject's value: its own name in lower case, if that is free."""
    taken = {s.name for s in model.parameters_of(*subjects, *beside) | model.domain.symbols}
    taken |= {variable.name for variable in model.law_of}
    symbols = []
    for subject in subjects:
        own = [subject.name.lower()] if subject.is_Symbol else []
        choices = [*own, "x", "y", "z", "t", "u", *(f"x_{n}" for n in range(1, len(taken) + 2))]
        symbols.append(Symbol(name := next(n for n in choices if n not in taken)))
        taken.add(name)
    return symbols


def _packed(parts: Sequence[Basic]) -> Basic:
    return parts[0] if len(parts) == 1 else Tuple(*parts)


def law_answer(question: LawQuestion, options: Options) -> Derivation:
    """The density on its support, and its family if it has one."""
    model, subjects = question.model, components(question.subject)
    beside = [*question.given, *question.restriction.constraints]
    point = arguments_for(subjects, model, beside)
    given = [item for item in question.given if is_event(item)]
    for item in (part for c in question.given if not is_event(c) for part in components(c)):
        given.append(eq(item, arguments_for([item], model, [*beside, *point, *given])[0]))
    density = Density(question.subject, _packed(point), given=given)
    setting = setting_of([density], model, question.restriction)
    branches = symbolically(lambda: formula_branches([density], 0, setting), setting)
    derivation = checked_derivation(question.text, density, branches, setting, options)
    if derivation.value is not None and derivation.cross_check is not None:
        derivation = _mass_checked(derivation, point, setting, options)
    named = derivation.outcome is Outcome.CLOSED_FORM
    law = name_of(derivation.value, derivation.conditions, point, setting.domain) if named else None
    return replace(derivation, argument=_packed(point), law=law)


def _mass_checked(
    derivation: Derivation, point: Sequence[Symbol], setting: Setting, options: Options
) -> Derivation:
    """A branch that was lost, or a support that is too small, shows as a mass under 1."""
    model, (x, *others) = setting.model, point
    whole = x in setting.domain.integers
    if others or derivation.cross_check is None or not (whole or x in setting.continuous):
        return derivation
    density = derivation.value * indicator(c for c in derivation.conditions if c.has(x))
    mass = Question(
        inert(Sum if whole else Integral, density, (x, -S.Infinity, S.Infinity)), model, options
    )
    at = {k: v for k, v in derivation.cross_check.comparisons[0].point.items() if k != x}
    try:
        with time_limit(_MASS_SECONDS):
            estimate = mass.quadrature(at)
    except LimitError:
        return derivation
    if estimate is None or (agreement := agrees(1.0, estimate)) is None:
        return derivation
    if not agreement:
        reason = f"a density was derived, and its mass is {estimate.value:.6g}"
        return replace(
            derivation, outcome=Outcome.WITHHELD, value=None, conditions=(), steps=(), reason=reason
        )
    summary = f"{derivation.cross_check.summary}; its mass is 1"
    return replace(derivation, cross_check=replace(derivation.cross_check, summary=summary))


def judge_law(claim: LawClaim, options: Options) -> Ruling:
    """Two laws are equal if their densities are, on the whole line."""
    model, subjects = claim.model, components(claim.subject)
    point = _packed(arguments_for(subjects, model, [*claim.given, Tuple(*claim.law.symbols)]))
    law, given, values = claim.law, [], {}
    for item in (part for c in claim.given for part in components(c)):
        if not is_event(item):  # Y | X ~ Poisson(X) is a claim at each value of X
            values[item] = Dummy(item.name.lower() if item.is_Symbol else "x")
        given.append(item if is_event(item) else eq(item, values[item]))
    law = law.substitute(values) if values else law
    if not law.symbols.isdisjoint(model.law_of):
        return Ruling(Verdict.UNDECIDED, "the claimed law mentions a variable that is not given")
    # The law's own requirements are part of the claim, so they are not assumed.
    both = replace(model, laws=(*model.laws, law))
    ruling = judge_claim(
        Claim(
            Density(claim.subject, point, given=given),
            "=",
            Density(_packed(law.variables), point),
            both,
            claim.restriction,
            ("its density", "the claimed density"),
            on_support=False,
        ),
        options,
    )
    if ruling.verdict is not Verdict.REFUTED:
        return ruling
    asked = LawQuestion(**{k: v for k, v in vars(claim).items() if k not in ("law", "law_span")})
    asked = replace(asked, text=claim.text.split("~")[0].strip())
    right = law_answer(asked, replace(options, simulate=False))
    return replace(ruling, message="the two laws differ", derivation=right)


def judge_independence(claim: IndependenceClaim, options: Options) -> Ruling:
    """Independent subjects have a joint density that is the product of their own."""
    ruling = _independence(claim, options)
    if not claim.negated or ruling.verdict is Verdict.UNDECIDED:
        return ruling
    if ruling.verdict is Verdict.PROVED:
        return Ruling(Verdict.REFUTED, f"they are independent: {ruling.message}")
    if ruling.verdict is Verdict.REFUTED and not claim.model.parameters_of(
        *claim.subjects, *claim.given
    ):
        return Ruling(Verdict.PROVED, ruling.message, witness=ruling.witness)
    return Ruling(Verdict.UNDECIDED, "dependence was not shown for every value of the parameters")


def _independence(claim: IndependenceClaim, options: Options) -> Ruling:
    model = claim.model
    apart = Averages(model, Work(model.domain)).independent_groups(claim.subjects)
    if not claim.given and len(apart) == len(claim.subjects):
        return Ruling(Verdict.PROVED, "they depend on variables that were declared apart")
    groups = [(Indicator(s),) if is_event(s) else components(s) for s in claim.subjects]
    subjects = [part for group in groups for part in group]
    conditions = [part for item in claim.given if not is_event(item) for part in components(item)]
    values = arguments_for([*subjects, *conditions], model, claim.given)
    given = [*filter(is_event, claim.given), *map(eq, conditions, values[len(subjects) :])]
    points = iter(values)
    own = [Density(_packed(g), _packed([next(points) for _ in g]), given=given) for g in groups]
    joint = Density(Tuple(*subjects), Tuple(*values[: len(subjects)]), given=given)
    texts = ("the joint density", "the product of the marginals")
    product = Claim(joint, "=", Mul(*own), model, claim.restriction, texts, on_support=False)
    ruling = judge_claim(product, options)
    if ruling.verdict is Verdict.REFUTED:
        return replace(ruling, message="the joint density does not factor", derivation=None)
    return replace(ruling, region=())
