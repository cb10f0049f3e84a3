"""The statements that set up a model. Each gives the scope after it, and the laws it declares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from sympy import Basic, Dummy, Expr, Symbol

from symprob.model.events import marked, occurs
from symprob.model.laws import Law
from symprob.model.quantities import Quantity
from symprob.notation import conditions, dots, quantities
from symprob.notation.hints import located, unsupported
from symprob.notation.laws import vector_family
from symprob.notation.lowering import Lowering
from symprob.notation.scope import DefinedFunction, Meaning, Scope
from symprob.notation.spellings import WRITTEN
from symprob.notation.tree import Node, spanning
from symprob.notation.variables import (
    Outcome,
    declare_sample,
    declare_variables,
    require_free_subscripts,
    stems_of,
)
from symprob.results.errors import InputError

_MAY_BE_PARAMETERS = frozenset({"e", "pi", "I"})
_RESERVED = frozenset({"E", "oo", "undefined"})


def _assume(scope: Scope, node: Node) -> Outcome:
    items = list(conditions.items(node.args))
    scope = scope.using(Symbol(name) for item in items for name in _constrained_constants(item))
    stages = []
    for item in items:
        with located(item.span):
            scope = _assuming(scope, item)
        stages.append(scope)
    try:
        with located(node.span):
            scope.events.require_consistent(scope.model)
    except InputError:
        for item, stage in zip(items, stages, strict=True):  # the first that goes too far
            with located(item.span):
                stage.events.require_consistent(stage.model)
        raise
    return scope, ()


def _assuming(scope: Scope, item: Node) -> Scope:
    lowering, events = Lowering(scope), scope.events
    if item.kind == "call" and item.text in ("independent", "disjoint"):
        if not events.variables:
            raise unsupported("assumptions about random variables are", item.span)
        subjects, given = quantities.independent_parts(lowering, item)
        if item.text == "independent":
            return replace(scope, events=events.independent(subjects, given))
        return replace(scope, events=events.disjoint(subjects, given))
    if any(part.kind == "call" and part.text == "independent" for part in item.walk()):
        raise unsupported("this assumption about independence is", item.span)
    found, integers = conditions.constraints(lowering, item)
    random = [c for c in found if c.has(Quantity, *scope.model.law_of)]
    if (random and not events.variables) or not scope.model.law_of.keys().isdisjoint(integers):
        raise unsupported("assumptions about random variables are", item.span)
    for condition in random:
        events = events.assuming(condition, scope.model)
    model = scope.model.assume(*(c for c in found if c not in random), integers=integers)
    symbols = set(integers).union(*(condition.free_symbols for condition in found))
    return replace(scope, model=model, events=events).using(symbols)


def _events(scope: Scope, node: Node) -> Outcome:
    names = dots.written_out(Lowering(scope), node.args)
    _require_new_variables(scope, names, sampled=False)
    for name in names:
        variable = Symbol(name.text)
        if name.text == "P":
            raise InputError("an event cannot be named P, which is its probability", name.span)
        with located(name.span):
            model = scope.model.declare(marked(variable))
        events = replace(scope.events, variables=(*scope.events.variables, variable))
        scope = replace(scope, model=model, events=events)
        scope = scope.defining(name.text, Meaning(occurs(variable)))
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
    if scope.has(name):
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
        scope = scope.defining(name, meaning)
    else:
        function = DefinedFunction(parameters, body, scope, meaning.value)
        scope = replace(scope, functions={**scope.functions, name: function})
    return scope.using(meaning.value.free_symbols), ()


def subjects_of(tilde: Node) -> tuple[Node, ...]:
    subjects = tilde.args[0].args
    listed = len(subjects) == 1 and subjects[0].kind in ("tuple", "list") and subjects[0].args
    return subjects[0].args if listed else subjects


def declares(scope: Scope, tilde: Node) -> bool:
    """Whether `... ~ law` introduces variables, rather than making a claim about known ones."""
    subjects = [p for s in subjects_of(tilde) for p in (s.args if s.kind == "tuple" else [s])]
    names = [s.args[0] if s.kind == "index" else s for s in subjects if s.kind != "..."]
    if tilde.args[2].kind == "?" or any(name.kind != "name" for name in names):
        return False
    return bool(tilde.text) or not all(is_introduced(scope, name.text) for name in names)


def is_introduced(scope: Scope, name: str) -> bool:
    mean = scope.takes_subscripts(name.removesuffix("bar").removesuffix("_"))
    return scope.is_part(name) or mean or name in scope.values or Symbol(name) in scope.model.law_of


def _declare(scope: Scope, node: Node) -> Outcome:
    try:
        return _with_laws(scope, node)
    except InputError as error:
        # Bernoulli(pi) makes no sense of the constant, so there pi is a parameter.
        arguments = (a.args[0] if a.kind in ("pair", "keyword") else a for a in node.args[2].args)
        constants = {a.text for a in arguments if a.kind == "name"} & _MAY_BE_PARAMETERS
        if constants <= scope.symbols:
            raise
        try:
            return _with_laws(scope.using(map(Symbol, constants)), node)
        except InputError:
            raise error from None


def _with_laws(scope: Scope, node: Node) -> Outcome:
    subjects, given, written, restriction = node.args
    names, size, iid = subjects_of(node), None, bool(node.text)
    if running := _running_index(subjects, restriction):
        return _for_each_index(scope, node, *running)
    lowering = Lowering(scope)
    if dots.has_dots(subjects.args) and (iid or not vector_family(lowering, written)):
        run = dots.progression(lowering, subjects.args)
        if (stems := stems_of(run.term, dots.INDEX)) is None or run.before + run.after:
            raise InputError("write a sample as X_1, ..., X_n", subjects.span)
        names, size = tuple(stems), _size(lowering, run.first, run.last)
        written = _with_typical_members(written, stems, "i")
    else:
        names = dots.written_out(lowering, names)
    _require_new_variables(scope, names, size is not None)
    if written.text.lower() in WRITTEN:
        written = written._replace(args=written.args + restriction.args)
    elif restriction.args:
        scope, _ = _assume(scope, restriction)
    lowering = Lowering(scope)
    with lowering.binding(_parents(lowering, given, written)):
        if size is None:
            return declare_variables(lowering, names, written, iid)
        return declare_sample(lowering, names, written, size)


def _require_new_variables(scope: Scope, names: Sequence[Node], sampled: bool) -> None:
    seen = set()
    for name in names:
        if name.kind != "name":
            raise InputError("expected the name of a new variable", name.span)
        _require_new(scope, name)
        if is_introduced(scope, name.text) or name.text in seen:
            raise InputError(f"{name.text} is already declared", name.span)
        if sampled:
            require_free_subscripts(scope, name)
        seen.add(name.text)


def _size(lowering: Lowering, first: Node, last: Node) -> Expr:
    if lowering.value(first) != 1:
        raise InputError("the members of a sample are counted from 1", first.span)
    if (size := lowering.value(last)).is_infinite:
        raise InputError("a sample needs a size, such as n", last.span)
    return size


def _with_typical_members(law: Node, stems: Sequence[Node], index: str) -> Node:
    """A written law of X_i may call its argument x_i, as well as x."""
    arguments = {f"{stem.text.lower()}_{index}": stem.text.lower() for stem in stems}

    def renamed(node: Node) -> Node:
        text = arguments.get(node.text, node.text) if node.kind == "name" else node.text
        return node._replace(args=tuple(map(renamed, node.args)), text=text)

    return renamed(law) if law.text.lower() in WRITTEN else law


def _running_index(subjects: Node, restriction: Node) -> tuple[Node, list[Node]] | None:
    """The `i in 1..n` of a `for` clause whose i is the subjects' subscript; and its other items."""
    subscripts = {parts[1].text for n in subjects.walk() if (parts := dots.subscripted(n))}
    items = list(conditions.items(restriction.args))
    for item in items:
        if (
            item.kind == "relation"
            and item.args[0].kind == "name"
            and item.args[0].text in subscripts
        ):
            return item, [other for other in items if other is not item]
    return None


def _for_each_index(scope: Scope, node: Node, running: Node, others: list[Node]) -> Outcome:
    """`Y_i ~ law for i in 1..n`: a sample if all have one law, and else separate variables."""
    subjects, given, written, restriction = node.args
    index, where, lowering = running.args[0].text, running.args[-1], Lowering(scope)
    if where.kind == "set" and dots.has_dots(where.args):
        where = conditions.as_range(lowering, where)
    stems = stems_of(subjects.args[0], index) if len(subjects.args) == 1 else None
    if where.kind != "range" or len(where.args) != 2 or len(running.args) != 3 or stems is None:
        raise InputError("write this as Y_i ~ ... for i in 1..n", node.span)
    first, last = where.args
    restriction = restriction._replace(args=tuple(others))
    common = _with_typical_members(written, stems, index)
    names = (name for part in (common, given, restriction) for name in part.names)
    if all(index != name.rpartition("_")[2] for name in names):
        ends = [
            Node("tuple", subjects.span, tuple(spanning("index", [stem, end]) for stem in stems))
            for end in (first, last)
        ]
        listed = subjects._replace(args=(ends[0], Node("...", subjects.span), ends[1]))
        if lowering.value(first) != lowering.value(last):
            return _with_laws(
                scope, Node("tilde", node.span, (listed, given, common, restriction), "iid")
            )
    numbers = dots.literal_range(lowering, first, last)
    if not numbers:
        raise unsupported("a law that changes along a long or symbolic range is", node.span)
    each = Node("tilde", node.span, (subjects, given, written, restriction))
    laws: list[Law] = []
    for number in numbers:
        scope, declared = _with_laws(scope, dots.at(each, index, number))
        laws += declared
    for stem in stems:
        if numbers.start == 1 and len(numbers) > 1 and not scope.has(stem.text):
            parts = (dots.atom(f"{stem.text}_{number}", stem) for number in numbers)
            scope = scope.defining(
                stem.text, Lowering(scope).meaning(spanning("list", list(parts)))
            )
    return scope, tuple(laws)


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
    what = {"random": "arbitrary variables"}
    raise unsupported(f"`{node.kind}`: {what.get(node.kind, 'known parameters')} are", node.span)


DECLARATIONS: dict[str, Callable[[Scope, Node], Outcome]] = {
    "assume": _assume,
    "define": _define,
    "tilde": _declare,
    "events": _events,
    **dict.fromkeys(("random", "known"), _without_a_meaning),
}
