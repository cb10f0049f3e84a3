"""The statements that set up a model. Each gives the scope after it, and the laws it declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from sympy import Basic, Dummy, Symbol

from symprob.model.laws import Law
from symprob.model.quantities import Quantity
from symprob.notation import conditions, quantities
from symprob.notation.hints import located, unsupported
from symprob.notation.laws import lower_law
from symprob.notation.lowering import Lowering
from symprob.notation.scope import DefinedFunction, Scope
from symprob.notation.spellings import WRITTEN
from symprob.notation.tree import Node
from symprob.results.errors import InputError

Outcome = tuple[Scope, tuple[Law, ...]]

_MAY_BE_PARAMETERS = frozenset({"e", "pi", "I"})
_RESERVED = frozenset({"E", "oo", "undefined"})


def _using(scope: Scope, symbols: Iterable[Basic]) -> Scope:
    names = {symbol.name for symbol in symbols if not isinstance(symbol, Dummy)}
    return replace(scope, symbols=scope.symbols | names)


def _assume(scope: Scope, node: Node) -> Outcome:
    items = list(conditions.items(node.args))
    scope = _using(scope, (Symbol(name) for item in items for name in _constrained_constants(item)))
    for item in items:
        if any(part.kind == "call" and part.text == "independent" for part in item.walk()):
            raise unsupported("assumptions of independence are", item.span)
        found, integers = conditions.constraints(Lowering(scope), item)
        symbols = set(integers).union(*(condition.free_symbols for condition in found))
        if not symbols.isdisjoint(scope.model.law_of) or any(c.has(Quantity) for c in found):
            raise unsupported("assumptions about random variables are", item.span)
        with located(item.span):
            model = scope.model.assume(*found, integers=integers)
        scope = _using(replace(scope, model=model), symbols)
    return scope, ()


def _constrained_constants(item: Node) -> set[str]:
    """`assume 0 < pi < 1` makes pi a parameter; `assume 0 < x < pi` does not."""
    if item.kind != "relation":
        return set()
    middle = item.args[2] if len(item.args) == 5 else item.args[0]
    alone = {side.text for side in item.args if side.kind == "name" and item.names == [side.text]}
    central = len(item.args) == 5 or item.args[1].text == "in"
    return (alone | ({middle.text} if central else set())) & _MAY_BE_PARAMETERS


def _require_new(scope: Scope, name: Node) -> None:
    if name.text in _RESERVED:
        raise InputError(f"the name {name.text} is reserved", name.span)
    if name.text in scope.values or name.text in scope.functions:
        raise InputError(f"{name.text} is already defined", name.span)


def _define(scope: Scope, node: Node) -> Outcome:
    head, body = node.args
    name = head.text
    _require_new(scope, head)
    if name in scope.symbols:
        raise InputError(f"{name} is already in use", head.span, "define a name before using it")
    parameters = tuple(parameter.text for parameter in head.args)
    if len(set(parameters)) < len(parameters):
        raise InputError("two arguments have the same name", head.span)
    lowering = Lowering(scope)
    with lowering.binding({parameter: Dummy(parameter) for parameter in parameters}):
        recursive = any(part.text == name and part.kind == "call" for part in body.walk())
        meaning = None if recursive and not head.args else lowering.meaning(body)
    if meaning is None or meaning.value.has(Symbol(name)):
        raise InputError(f"the definition of {name} mentions {name} itself", body.span)
    if head.kind == "name":
        scope = replace(scope, values={**scope.values, name: meaning})
    else:
        function = DefinedFunction(parameters, body, scope, meaning.value)
        scope = replace(scope, functions={**scope.functions, name: function})
    return _using(scope, meaning.value.free_symbols), ()


def subjects_of(tilde: Node) -> tuple[Node, ...]:
    subjects = tilde.args[0].args
    return subjects[0].args if len(subjects) == 1 and subjects[0].kind == "tuple" else subjects


def declares(scope: Scope, tilde: Node) -> bool:
    """Whether `... ~ law` introduces variables, rather than making a claim about known ones."""
    subjects = subjects_of(tilde)
    if tilde.args[2].kind == "?" or any(s.kind not in ("name", "...", "index") for s in subjects):
        return False
    return bool(tilde.text) or not all(is_introduced(scope, s.text) for s in subjects)


def is_introduced(scope: Scope, name: str) -> bool:
    return name in scope.values or Symbol(name) in scope.model.law_of


def _declare(scope: Scope, node: Node) -> Outcome:
    names, restriction = subjects_of(node), node.args[3]
    indices = set(restriction.names)
    if any(n.kind != "name" or n.text.partition("_")[2] in indices for n in names):
        raise unsupported("samples are", node.args[0].span)
    for at, name in enumerate(names):
        _require_new(scope, name)
        if is_introduced(scope, name.text) or name.text in [other.text for other in names[:at]]:
            raise InputError(f"{name.text} is already declared", name.span)
    try:
        return _with_laws(scope, node)
    except InputError as error:
        # Bernoulli(pi) makes no sense of the constant, so there pi is a parameter.
        arguments = (a.args[0] if a.kind in ("pair", "keyword") else a for a in node.args[2].args)
        constants = {a.text for a in arguments if a.kind == "name"} & _MAY_BE_PARAMETERS
        if constants <= scope.symbols:
            raise
        try:
            return _with_laws(_using(scope, map(Symbol, constants)), node)
        except InputError:
            raise error from None


def _with_laws(scope: Scope, node: Node) -> Outcome:
    _, given, written, restriction = node.args
    if written.text.lower() in WRITTEN:
        written = written._replace(args=written.args + restriction.args)
    elif restriction.args:
        scope, _ = _assume(scope, restriction)
    names = subjects_of(node)
    variables = [Symbol(name.text) for name in names]
    lowering = Lowering(scope)
    with lowering.binding(_parents(lowering, given, written)):
        if node.text == "iid":
            used = [v for v in variables if v.name.lower() in written.names] or variables
            first = lower_law(lowering, written, used[:1])
            laws = [first if v == used[0] else first.substitute({used[0]: v}) for v in variables]
            if not first.symbols.isdisjoint(variables):
                raise InputError("the law mentions a variable that it declares", written.span)
        else:
            laws = [lower_law(lowering, written, variables)]
    model = scope.model
    for law in laws:
        taken = [name for name in names if name.text in scope.symbols]
        with located(taken[0].span if taken else written.span):
            model = model.declare(law)
    symbols = model.domain.symbols.union(variables, *(law.symbols for law in laws))
    return _using(replace(scope, model=model), symbols), tuple(laws)


def _parents(lowering: Lowering, given: Node, law: Node) -> dict[str, Basic]:
    """The names that a law has for what follows the bar: the x of `| X = x`, or of a density."""
    scope, names = lowering.scope, {}
    for item in given.args:
        if item.kind == "relation":
            variable, operator, value = item.args[:3]
            fresh = value.kind == "name" and not scope.has(value.text)
            if len(item.args) > 3 or operator.text != "=" or not fresh:
                raise unsupported("a law that is declared on one event only is", item.span)
            names[value.text] = quantities.subject(lowering, variable)
        elif item.kind == "name" and item.text.islower() and not is_introduced(scope, item.text):
            continue  # a parameter, as in X | theta ~ Poisson(theta)
        else:
            parent = quantities.subject(lowering, item)
            written = item.kind == "name" and law.text.lower() in WRITTEN
            if written and not scope.has(item.text.lower()):
                names[item.text.lower()] = parent
    return names


def _without_a_meaning(scope: Scope, node: Node) -> Outcome:
    what = {"random": "arbitrary variables", "events": "arbitrary events"}
    raise unsupported(f"`{node.kind}`: {what.get(node.kind, 'known parameters')} are", node.span)


DECLARATIONS: dict[str, Callable[[Scope, Node], Outcome]] = {
    "assume": _assume,
    "define": _define,
    "tilde": _declare,
    **dict.fromkeys(("random", "events", "known"), _without_a_meaning),
}
