"""The parts of claims and questions: sides, `for` clauses, and claims that are not chains."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sympy import Basic, Dummy, S, Tuple

from symprob.algebra.domain import Domain
from symprob.model.quantities import Quantity, components, is_event
from symprob.model.statements import (
    IndependenceClaim,
    LawClaim,
    LawQuestion,
    Link,
    Rounding,
    Side,
    Statement,
)
from symprob.model.vectors import comparable
from symprob.notation import arrays, conditions, dots, members, quantities
from symprob.notation.declarations import subjects_of
from symprob.notation.functions import require_arguments
from symprob.notation.hints import located, unsupported
from symprob.notation.laws import lower_law
from symprob.notation.lowering import Lowering
from symprob.notation.scope import Scope
from symprob.notation.spellings import WRITTEN
from symprob.notation.tree import Node
from symprob.results.errors import InputError


def restriction(scope: Scope, clauses: Sequence[Node]) -> Domain:
    """What the `for` clauses of one statement say together."""
    domain, model = Domain(), scope.model
    for item in (item for clause in clauses for item in conditions.items(clause.args)):
        found, integers = conditions.constraints(Lowering(scope), item)
        if any(condition.has(Quantity) for condition in found):
            hint = "put separate claims on separate lines"
            raise InputError("a `for` clause cannot mention a quantity", item.span, hint)
        if any(map(model.is_random, [*found, *integers])):
            hint = "to condition on an event, put it after a `|`"
            raise InputError("a `for` clause cannot mention a random variable", item.span, hint)
        with located(item.span):
            model = model.assume(*found, integers=integers)
        domain = domain.given(*found, integers=integers)
    return domain


def rounding(node: Node) -> Rounding | None:
    """The precision shown by a lone decimal: 0.25, -1.2e-5, 15.4% or 8.67 × 10^-19."""
    if node.kind == "negate":
        node = node.args[0]
    number, shift = node, 0
    if node.kind == "percent":
        number, shift = node.args[0], -2
    elif node.kind == "product" and len(node.args) == 2 and node.args[1].kind == "power":
        number, (base, exponent) = node.args[0], node.args[1].args
        sign, exponent = (-1, exponent.args[0]) if exponent.kind == "negate" else (1, exponent)
        if base.text != "10" or exponent.kind != "number" or not exponent.text.isdigit():
            return None
        shift = sign * int(exponent.text)
    if number.kind != "number" or (number.text.isdigit() and node.kind != "percent"):
        return None
    _, digits, last = Decimal(number.text).as_tuple()
    return Rounding(Fraction(10) ** (int(last) + shift), len(digits) if any(digits) else 0)


def law_statement(scope: Scope, tilde: Node, label: str, **common: Any) -> Statement:
    """`subject ~ ?`, or a claim that the subject has a law."""
    _, condition, written, clause = tilde.args
    lowering = Lowering(scope)
    nodes = dots.written_out(lowering, subjects_of(tilde))
    parts: list[Basic] = []
    for node in nodes:
        part = quantities.subject(lowering, node)
        if arrays.is_matrix(part):
            raise unsupported("the law of a whole matrix is", node.span)
        if is_event(part) or (isinstance(part, Tuple) and len(nodes) > 1):
            raise InputError("expected a random variable, or a tuple of them", node.span)
        parts += components(part)
    if tilde.text:
        raise unsupported("a claim that variables are iid is", tilde.span)
    common["subject"] = parts[0] if len(parts) == 1 else Tuple(*parts)
    common["given"] = quantities.given(lowering, condition.args)
    about = [common["subject"], *common["given"]]
    if written.kind == "?":
        common["model"] = scope.model_for(about, lowering.implied)
        return LawQuestion(label=label, restriction=restriction(scope, [clause]), **common)
    names = _argument_names(scope, nodes, written, len(parts))
    clauses = [clause]
    if written.text.lower() in WRITTEN and not {n.lower() for n in names}.isdisjoint(clause.names):
        written, clauses = written._replace(args=written.args + clause.args), []
    lowering.mentions.clear()
    law = lower_law(lowering, written, [Dummy(name) for name in names])
    kept, law = comparable(parts, law, scope.model)
    common["subject"] = kept[0] if len(kept) == 1 else Tuple(*kept)
    common["model"] = scope.model_for([*about, *law.symbols], lowering.implied)
    domain = restriction(scope, clauses)
    return LawClaim(law=law, law_span=written.span, restriction=domain, **common)


def _argument_names(scope: Scope, subjects: Sequence[Node], law: Node, count: int) -> list[str]:
    """A claimed density is in the subjects' names; else in the names that are new in it."""
    if len(subjects) == count and all(subject.kind == "name" for subject in subjects):
        return [subject.text for subject in subjects]
    new = sorted({name for name in law.names if not scope.has(name)} - {"e", "pi", "oo"})
    if law.text.lower() in WRITTEN and len(new) == count:
        return new
    return ["x"] if count == 1 else [f"x_{n}" for n in range(1, count + 1)]


def independence(scope: Scope, claim: Node, **common: Any) -> Statement | None:
    """The claim, if it is `independent(...)`, `reversible(...)` or the negation of one."""
    body, clause = claim.args
    negated = body.kind == "not"
    call = body.args[0] if negated else body
    if call.kind != "call" or call.text not in ("independent", "sufficient", "reversible"):
        return None
    if call.text == "sufficient":
        raise unsupported("claims of sufficiency are", call.span)
    lowering, common["restriction"] = Lowering(scope), restriction(scope, [clause])
    if call.text == "reversible":
        require_arguments(call, 1)
        return detailed_balance(lowering.value(call.args[0]), negated, common)
    subjects, given = quantities.independent_parts(lowering, call)
    common["model"] = scope.model_for([*subjects, *given], lowering.implied)
    return IndependenceClaim(subjects=subjects, given=given, negated=negated, **common)


def detailed_balance(chain: Basic, negated: bool, common: dict[str, Any]) -> Link:
    """The claim that a chain is reversible, or that it is not."""
    imbalance = members.imbalance(chain, common["model"])
    mentions = tuple(sorted(imbalance.atoms(Quantity), key=str))
    return Link(
        left=Side(imbalance, common["span"], "the sum of the squared net flows", mentions),
        relation="!=" if negated else "=",
        right=Side(S.Zero, common["span"], "0"),
        chain=mentions,
        **common,
    )
