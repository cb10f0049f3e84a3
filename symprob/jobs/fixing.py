"""Give some parameters their values before a question is answered."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from sympy import Expr, Rational, Symbol

from symprob.algebra.domain import Domain
from symprob.algebra.relations import eq
from symprob.model.statements import Given, LawQuestion, Question
from symprob.render.plain import plain
from symprob.results.derivation import Derivation
from symprob.results.errors import InputError

Values = dict[Symbol, Expr]


def fix_parameters(
    givens: list[Given], question: Question | LawQuestion, at: Mapping[str, Fraction]
) -> tuple[list[Given], Question | LawQuestion, Values]:
    """The statements with numbers for these parameters. Raises InputError off their domain."""
    if not at:
        return givens, question, {}
    values = _by_symbol(question, at)
    _require_inside(question.model.domain & question.restriction, values)
    givens = [
        replace(
            given,
            model=given.model.substitute(values),
            laws=tuple(law.substitute(values) for law in given.laws),
        )
        for given in givens
    ]
    model, restriction = question.model.substitute(values), _narrowed(question.restriction, values)
    if isinstance(question, LawQuestion):
        subject, *given = (e.xreplace(values) for e in (question.subject, *question.given))
        question = replace(question, subject=subject, given=tuple(given))
    else:
        expr, *mentions = (
            e.xreplace(values) for e in (question.side.expr, *question.side.mentions)
        )
        question = replace(
            question, side=replace(question.side, expr=expr, mentions=tuple(mentions))
        )
    return givens, replace(question, model=model, restriction=restriction), values


def note_fixed(derivation: Derivation, values: Values) -> Derivation:
    """The answer holds at these values only, so they join its assumptions."""
    fixed = tuple(eq(*pair) for pair in values.items())
    return replace(derivation, assumptions=fixed + derivation.assumptions) if fixed else derivation


def _by_symbol(question: Question | LawQuestion, at: Mapping[str, Fraction]) -> Values:
    model = question.model
    if isinstance(question, LawQuestion):
        asked = (question.subject, *question.given)
    else:
        asked = (question.side.expr, *question.side.mentions)
    symbols = model.parameters_of(*asked, *model.law_of) | model.domain.symbols
    known = {symbol.name: symbol for symbol in symbols | question.restriction.symbols}
    for name in at:
        if name not in known:
            hint = f"the parameters are {', '.join(sorted(known))}" if known else "there are none"
            raise InputError(f"cannot fix {name}, which is not a parameter", help=hint)
    return {known[name]: Rational(value.numerator, value.denominator) for name, value in at.items()}


def _require_inside(domain: Domain, values: Values) -> None:
    for symbol, value in values.items():
        if symbol in domain.integers and not value.is_Integer:
            raise InputError(f"{symbol} must be a whole number, not {value}")
    try:
        inside = not _narrowed(domain, values).is_empty()
    except TypeError:  # SymPy's answer to comparing 1/0, or a complex number
        inside = False
    if not inside:
        point = ", ".join(f"{symbol} = {value}" for symbol, value in values.items())
        needs = ", ".join(map(plain, domain.about(values).constraints))
        raise InputError(f"{point} is outside the model, which needs {needs}")


def _narrowed(domain: Domain, values: Values) -> Domain:
    return Domain((c.xreplace(values) for c in domain.constraints), domain.integers - values.keys())
