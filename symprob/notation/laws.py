"""From the tree of a law to the model's Law."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from sympy import Dummy, Expr, Rational, Symbol

from symprob.families import all_families, find_family
from symprob.families.base import Family
from symprob.model import laws
from symprob.model.laws import Law, Requirement
from symprob.model.quantities import components, is_event
from symprob.notation import conditions, sizes
from symprob.notation.functions import require_arguments
from symprob.notation.hints import did_you_mean, located, unsupported
from symprob.notation.lowering import Lowering
from symprob.notation.spellings import WRITTEN
from symprob.notation.tree import Node
from symprob.results.errors import InputError

Variables = Sequence[Symbol]

_WITHOUT_A_MEANING = {
    "any": "arbitrary laws are",
    "markovchain": "Markov chains are",
    **dict.fromkeys(("dirichlet", "dir", "multinomial", "mult", "wishart"), "vector laws are"),
    **dict.fromkeys(("mvn", "multivariatenormal"), "vector laws are"),
}


def lower_law(lowering: Lowering, node: Node, variables: Variables) -> Law:
    """The law of these variables. A written law's arguments are their names in lower case."""
    name = node.text.lower()
    if name in _WITHOUT_A_MEANING:
        raise unsupported(_WITHOUT_A_MEANING[name], node.span)
    with located(node.span):
        law = _LAWS.get(name, _named)(lowering, node, variables)
    if lowering.mentions:
        raise unsupported("a quantity inside a law is", node.span)
    return law


def is_family(name: str) -> bool:
    return name.lower() in _LAWS or name.lower() in _WITHOUT_A_MEANING or bool(find_family(name))


def _only(variables: Variables, node: Node) -> Symbol:
    if len(variables) > 1:
        hint = f"for independent copies write X, Y ~ iid {node.text}(...)"
        raise InputError(f"{node.text} is the law of one variable", node.span, hint)
    return variables[0]


def _parameter(lowering: Lowering, node: Node) -> Expr:
    value = lowering.value(node)
    if value.is_number and not value.is_Rational and not value.is_real:
        raise InputError("a parameter must be a finite real number", node.span)
    return value


def _named(lowering: Lowering, node: Node, variables: Variables) -> Law:
    family = find_family(node.text)
    if family is None:
        known = [*all_families(), *WRITTEN, "Dirac", "Categorical", "Mixture", "table"]
        span = replace(node.span, end_line=node.span.line)
        span = replace(span, end_column=min(span.end_column, span.column + len(node.text)))
        raise InputError(f"unknown family `{node.text}`", span, did_you_mean(node.text, known))
    if any(argument.kind == "list" and len(argument.args) > 1 for argument in node.args):
        raise unsupported("vector laws are", node.span)
    positional: list[Expr] = []
    keywords: dict[str, Expr] = {}
    for argument in node.args:
        if argument.kind != "keyword":
            if keywords:
                raise InputError("a parameter after a keyword needs its own", argument.span)
            positional.append(_parameter(lowering, argument))
        elif argument.text in keywords:
            raise InputError(f"`{argument.text}` is given twice", argument.span)
        else:
            with located(argument.span):
                if argument.text not in family.keywords():
                    family.from_arguments([], {argument.text: Symbol("_")})
            keywords[argument.text] = _parameter(lowering, argument.args[0])
    chosen = family.from_arguments(positional, keywords)
    _limit_density(chosen)
    return laws.named(_only(variables, node), chosen)


def _limit_density(family: Family) -> None:
    """The density of Gamma(10^9, 1) would hold the factorial of 10^9."""
    values = family.parameters.values()
    if any(sizes.digits(n) > 3 for value in values for n in value.atoms(Rational)):
        by_dummy = {Dummy(): value for value in values}
        sizes.limit_substitution(type(family)(*by_dummy).density(Dummy()), by_dummy)


def _written(lowering: Lowering, node: Node, variables: Variables) -> Law:
    if not node.args:
        raise InputError(f"{node.text} needs a formula")
    kind = node.text.lower()
    arguments = {v.name.lower(): v for v in variables}
    if len(arguments) < len(variables):
        raise InputError("these variables have the same name in lower case")
    region, integers = [], []
    with lowering.binding(arguments):
        formula = lowering.value(node.args[0])
        for item in conditions.items(node.args[1:]):
            found, whole = conditions.constraints(lowering, item)
            region += found
            integers += whole
    for name, variable in arguments.items():
        if variable not in integers and not any(e.has(variable) for e in (formula, *region)):
            hint = f"its argument is the name of the variable in lower case, {name}"
            raise InputError(f"this {kind} does not mention {name}", help=hint)
    # What the region says of the parameters alone is an assumption.
    random = {*variables, *lowering.scope.model.law_of}
    needs = [Requirement(f"this {kind} has a condition", c) for c in region if not c.has(*random)]
    needs += [
        Requirement("a whole number is needed", integer=n) for n in integers if n not in random
    ]
    region = [condition for condition in region if condition.has(*random)]
    discrete = variables if kind == "pmf" else [v for v in variables if v in integers]
    if kind != "cdf":
        law = laws.from_density(variables, formula, region, discrete, normalised=kind != "kernel")
    elif discrete:
        raise unsupported("a discrete law given by its cdf is", node.span)
    else:
        law = laws.from_cdf(_only(variables, node), formula, region)
    return replace(law, requirements=(*law.requirements, *needs))


def _pairs(node: Node, shape: str) -> list[tuple[Node, ...]]:
    for row in node.args or (node,):
        if row.kind != "pair":
            raise InputError(f"write each entry of {node.text} as {shape}", row.span)
    return [row.args for row in node.args]


def _point(lowering: Lowering, node: Node, variables: Variables) -> tuple[Expr, ...]:
    point = lowering.lower(node)
    if is_event(point) or len(components(point)) != len(variables):
        wanted = "one value" if len(variables) == 1 else f"a tuple of {len(variables)} values"
        raise InputError(f"expected {wanted}", node.span)
    return components(point)


def _table(lowering: Lowering, node: Node, variables: Variables) -> Law:
    rows: dict[tuple[Expr, ...], Expr] = {}
    for value, probability in _pairs(node, "value: probability"):
        point = _point(lowering, value, variables)
        if point in rows:
            raise InputError("this value is already in the table", value.span)
        rows[point] = _parameter(lowering, probability)
    return laws.table(variables, list(rows.items()))


def _mixture(lowering: Lowering, node: Node, variables: Variables) -> Law:
    return laws.mixture(
        [
            (_parameter(lowering, weight), lower_law(lowering, component, variables))
            for weight, component in _pairs(node, "weight: law")
        ]
    )


def _dirac(lowering: Lowering, node: Node, variables: Variables) -> Law:
    require_arguments(node, 1)
    return laws.dirac(variables, _point(lowering, node.args[0], variables))


def _categorical(lowering: Lowering, node: Node, variables: Variables) -> Law:
    listed = len(node.args) == 1 and node.args[0].kind in ("list", "tuple")
    entries = node.args[0].args if listed else node.args
    if not entries:
        raise InputError("Categorical needs a list of probabilities")
    return laws.categorical(_only(variables, node), [_parameter(lowering, p) for p in entries])


_LAWS: dict[str, Callable[[Lowering, Node, Variables], Law]] = {
    **dict.fromkeys(WRITTEN, _written),
    **dict.fromkeys(("dirac", "degenerate", "pointmass"), _dirac),
    **dict.fromkeys(("categorical", "cat"), _categorical),
    "table": _table,
    "mixture": _mixture,
}
