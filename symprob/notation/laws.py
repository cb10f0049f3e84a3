"""From the tree of a law to the model's Law."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Basic, Dummy, Expr, Rational, S, Symbol, Tuple

from symprob.families import all_families, find_family
from symprob.families.base import Family
from symprob.model import laws, vectors
from symprob.model.laws import Law, Requirement
from symprob.model.quantities import components, is_event
from symprob.notation import arrays, conditions, members, sizes
from symprob.notation.functions import require_arguments
from symprob.notation.hints import did_you_mean, located, unsupported
from symprob.notation.lowering import Lowering
from symprob.notation.spellings import WRITTEN
from symprob.notation.tree import Node, spanning
from symprob.results.errors import InputError

Variables = Sequence[Symbol]

_NORMAL = ("normal", "n", "norm", "gaussian", "mvn", "mvnormal", "multivariatenormal")
# For each spelling, the family and its parameters, each with its depth of brackets.
_VECTOR_FAMILIES: dict[str, tuple[Callable[..., vectors.VectorFamily], dict[str, int]]] = {
    **dict.fromkeys(_NORMAL, (vectors.MultivariateNormal, {"mean": 1, "cov": 2})),
    **dict.fromkeys(("multinomial", "mult", "multi"), (vectors.Multinomial, {"n": 0, "p": 1})),
    **dict.fromkeys(
        ("onehot", "onehotcategorical"), (partial(vectors.Multinomial, S.One), {"p": 1})
    ),
    **dict.fromkeys(("dirichlet", "dir"), (vectors.Dirichlet, {"alpha": 1})),
    "wishart": (vectors.Wishart, {"n": 0, "scale": 2}),
}
_SHAPES = ("a number", "a vector, such as [1, 2]", "a matrix, such as [[2, 1], [1, 2]]")


def lower_law(lowering: Lowering, node: Node, variables: Variables) -> Law:
    """The law of these variables. A written law's arguments are their names in lower case."""
    name = node.text.lower()
    if name in ("any", "markovchain"):
        raise unsupported("arbitrary laws are" if name == "any" else "a chain here is", node.span)
    with located(node.span):
        family = vector_family(lowering, node)
        law = (
            family.joint(variables)
            if family
            else _LAWS.get(name, _named)(lowering, node, variables)
        )
    _require_plain(lowering, Tuple(*(p.density for p in law.pieces)), node)
    return law


def _require_plain(lowering: Lowering, value: Basic, node: Node) -> None:
    if lowering.mentions:
        raise unsupported("a quantity inside a law is", node.span)
    if members.wholes_in(value, lowering.scope.model):
        raise unsupported("a whole sample or chain inside a law is", node.span)


def is_family(name: str) -> bool:
    special = name.lower() in (*_LAWS, *_VECTOR_FAMILIES, "any", "markovchain")
    return special or bool(find_family(name))


def vector_family(lowering: Lowering, node: Node) -> vectors.VectorFamily | None:
    """The family, if this is the law of a vector or a matrix."""
    name = node.text.lower()
    if name not in _VECTOR_FAMILIES:
        return None
    if find_family(name):
        stems = (part.text for part in node.walk() if part.kind == "name")
        lists = (part for part in node.walk() if part.kind in ("list", "tuple"))
        if not any(lists) and not any(map(lowering.scope.takes_subscripts, stems)):
            return None
        values = (a.args[0] if a.kind == "keyword" else a for a in node.args)
        if not any(isinstance(lowering.lower(value), Tuple) for value in values):
            return None
    build, shapes = _VECTOR_FAMILIES[name]
    depths = list(shapes.values())
    if depths[-1] == 1 and len(node.args) > len(depths):  # Dirichlet(a, b, c)
        *others, _ = node.args[: len(depths)]
        node = node._replace(args=(*others, spanning("list", list(node.args[len(others) :]))))
    arguments = _by_name(node, list(shapes), len(shapes))
    with located(node.span):
        return build(*(_shaped(lowering, arguments[key], shapes[key]) for key in shapes))


def chain_parameters(lowering: Lowering, node: Node) -> tuple[arrays.Rows, list[Expr] | None]:
    """The transition matrix; and the start, which may be written as one state."""
    arguments = _by_name(node, ["matrix", "start"], 1)
    rows = _shaped(lowering, arguments["matrix"], 2)
    if (written := arguments.get("start")) is None:
        return rows, None
    if written.kind != "number":
        return rows, _shaped(lowering, written, 1)
    start = [S(int(lowering.value(written) == state + 1)) for state in range(len(rows))]
    if not any(start):
        raise InputError(f"the states are 1 to {len(rows)}", written.span)
    return rows, start


def _by_name(node: Node, names: Sequence[str], needed: int) -> dict[str, Node]:
    signature = f"{node.text}({', '.join(names)})"
    if len(node.args) > len(names):
        raise InputError(f"too many parameters for {signature}", node.span)
    found: dict[str, Node] = {}
    for name, argument in zip(names, node.args, strict=False):
        key, value = (
            (argument.text, argument.args[0]) if argument.kind == "keyword" else (name, argument)
        )
        if key in found or key not in names:
            fault = f"is given `{key}` twice" if key in found else f"has no parameter `{key}`"
            raise InputError(f"{signature} {fault}", argument.span)
        found[key] = value
    for name in names[:needed]:
        if name not in found:
            raise InputError(f"{signature} needs its parameter `{name}`", node.span)
    return found


def _shaped(lowering: Lowering, node: Node, depth: int) -> Any:
    """A parameter that is a number, a list of them, or a list of rows."""
    value = lowering.operand(node)
    if isinstance(value, Tuple) + arrays.is_matrix(value) != depth:
        raise InputError(f"expected {_SHAPES[depth]}", node.span)
    rows = [[_checked(lowering, entry, node) for entry in row] for row in arrays.rows_of(value)]
    return (rows[0][0], [row[0] for row in rows], rows)[depth]


def _only(variables: Variables, node: Node) -> Symbol:
    if len(variables) > 1:
        hint = f"for independent copies write X, Y ~ iid {node.text}(...)"
        raise InputError(f"{node.text} is the law of one variable", node.span, hint)
    return variables[0]


def _parameter(lowering: Lowering, node: Node) -> Expr:
    return _checked(lowering, lowering.value(node), node)


def _checked(lowering: Lowering, value: Expr, node: Node) -> Expr:
    _require_plain(lowering, value, node)
    if value.is_number and not value.is_Rational and not value.is_real:
        raise InputError("a parameter must be a finite real number", node.span)
    return value


def _named(lowering: Lowering, node: Node, variables: Variables) -> Law:
    family = find_family(node.text)
    if family is None:
        known = [*all_families(), *WRITTEN, "Dirac", "Categorical", "Mixture", "table"]
        known += ["Multinomial", "OneHot", "Dirichlet", "Wishart", "MarkovChain"]
        span = replace(node.span, end_line=node.span.line)
        span = replace(span, end_column=min(span.end_column, span.column + len(node.text)))
        raise InputError(f"unknown family `{node.text}`", span, did_you_mean(node.text, known))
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
    if not node.args or (node.args[0].kind == "list" and not node.args[0].args):
        raise InputError("Categorical needs a list of probabilities")
    listed = node.args[0] if len(node.args) == 1 else spanning("list", list(node.args))
    probabilities = [_checked(lowering, p, listed) for p in components(lowering.operand(listed))]
    if len(variables) > 1:
        return vectors.Multinomial(S.One, probabilities).joint(variables)
    return laws.categorical(variables[0], probabilities)


_LAWS: dict[str, Callable[[Lowering, Node, Variables], Law]] = {
    **dict.fromkeys(WRITTEN, _written),
    **dict.fromkeys(("dirac", "degenerate", "pointmass"), _dirac),
    **dict.fromkeys(("categorical", "cat"), _categorical),
    "table": _table,
    "mixture": _mixture,
}
