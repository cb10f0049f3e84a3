"""From the tree of an expression to SymPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from sympy import Basic, Expr, Rational, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symprob.model.quantities import Quantity, is_event
from symprob.notation import calculus, conditions, functions, quantities, sizes
from symprob.notation.hints import SYMPY_REFUSALS, did_you_mean, placed, unsupported
from symprob.notation.scope import Meaning, Scope
from symprob.notation.tree import Node
from symprob.results.errors import InputError, NoMethodError

Handler = Callable[["Lowering", Node], Basic]

CONSTANTS = {
    "e": S.Exp1,
    "pi": S.Pi,
    "I": S.ImaginaryUnit,
    "oo": S.Infinity,
    "undefined": S.NaN,
    "EulerGamma": S.EulerGamma,
}
CALLS: dict[str, Handler] = functions.CALLS | calculus.CALLS | quantities.CALLS


class Lowering:
    """Lowers the expressions of one statement, and notes the quantities that they mention."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.bound: Mapping[str, Meaning] = {}  # arguments, and variables of integration
        self.indices: frozenset[str] = frozenset()  # of the sums and products around here
        self.mentions: list[Quantity] = []
        self.size = self.depth = self.deepest = 0

    def lower(self, node: Node) -> Basic:
        """A value, a condition or a tuple."""
        self.depth += 1
        try:
            self._grow(1, 0)
            return _KINDS.get(node.kind, _misplaced)(self, node)
        except (NoMethodError, *SYMPY_REFUSALS) as error:
            raise placed(error, node.span) from None
        finally:
            self.depth -= 1

    def value(self, node: Node) -> Expr:
        return _as_value(self.lower(node), node)

    def condition(self, node: Node) -> Boolean:
        result = self.lower(node)
        if not is_event(result):
            raise InputError("expected a condition, such as X > 0", node.span)
        return result

    def meaning(self, node: Node) -> Meaning:
        """The node lowered so that a name can stand for it."""
        size, deepest, mentioned = self.size, self.deepest, len(self.mentions)
        self.deepest = self.depth
        value = self.lower(node)
        depth, self.deepest = self.deepest - self.depth, max(deepest, self.deepest)
        if value.is_Atom:
            return Meaning(value, mentions=tuple(self.mentions[mentioned:]))
        return Meaning(value, self.size - size, depth, tuple(self.mentions[mentioned:]))

    @contextmanager
    def binding(self, names: Mapping[str, Basic], index: str = "") -> Iterator[None]:
        outer = self.bound, self.indices
        self.bound = {**self.bound, **{name: Meaning(value) for name, value in names.items()}}
        self.indices |= {index} if index else set()
        try:
            yield
        finally:
            self.bound, self.indices = outer

    def _grow(self, size: int, depth: int) -> None:
        self.size += size
        self.deepest = max(self.deepest, self.depth + depth)
        if self.size > sizes.MOST_NODES:
            raise InputError(f"written out, this has more than {sizes.MOST_NODES:,} parts")
        if self.deepest > 2 * sizes.DEEPEST_NESTING:  # a level is a sum of products
            raise RecursionError

    def _name(self, node: Node) -> Basic:
        name = node.text
        if meaning := self.bound.get(name) or self.scope.values.get(name):
            self._grow(meaning.size, meaning.depth)
            self.mentions += [q for q in meaning.mentions if q not in self.mentions]
            return meaning.value
        if name in self.scope.functions:
            raise InputError(f"{name} is a function, and needs its arguments")
        if self.indices and name.partition("_")[2] in self.indices:
            raise unsupported("indexed symbols are", node.span)
        if name in CONSTANTS and name not in self.scope.symbols:
            return CONSTANTS[name]
        return Symbol(name)

    def _call(self, node: Node) -> Basic:
        name = node.text
        if name in self.scope.functions:
            return self._defined_call(node)
        if name.startswith("log_"):
            base = Node("number" if name[4:].isdigit() else "name", node.span, text=name[4:])
            return CALLS["log"](self, node._replace(args=(*node.args, base), text="log"))
        if name in CALLS:
            return CALLS[name](self, node)
        if self.scope.has(name):
            raise InputError(f"{name} is not a function")
        raise functions.unknown(node, did_you_mean(name, [*CALLS, *self.scope.functions]))

    def _defined_call(self, node: Node) -> Basic:
        function = self.scope.functions[node.text]
        functions.require_arguments(node, len(function.parameters))
        arguments = dict(zip(function.parameters, map(self.meaning, node.args), strict=True))
        outer = self.scope, self.bound, self.indices
        self.scope, self.bound, self.indices = function.scope, arguments, frozenset()
        try:
            return self.lower(function.body)
        except (InputError, NoMethodError) as error:
            error.span = node.span  # the definition was sound, so these arguments are at fault
            raise
        finally:
            self.scope, self.bound, self.indices = outer


def _as_value(result: Basic, node: Node) -> Expr:
    if isinstance(result, Expr):
        return result
    if is_event(result):
        raise InputError("expected a value, found a condition", node.span, "use indicator(...)")
    raise InputError("expected one value, found several", node.span)


def _values(lowering: Lowering, nodes: tuple[Node, ...]) -> list[Expr]:
    return list(map(_as_value, map(lowering.lower, nodes), nodes))


def _negate(lowering: Lowering, node: Node) -> Expr:
    # The sign joins the other factors at once, or SymPy would multiply it into a bracket.
    (operand,) = node.args
    factors = operand.args if operand.kind == "product" else node.args
    return sizes.multiply([S.NegativeOne, *_values(lowering, factors)])


def _list(lowering: Lowering, node: Node) -> Basic:
    if len(node.args) != 1:
        raise unsupported("vectors, matrices and observed samples are", node.span)
    return lowering.lower(node.args[0])


def _misplaced(lowering: Lowering, node: Node) -> Basic:
    if node.kind == "index":
        raise unsupported("computed subscripts and matrix entries are", node.span)
    if node.kind == "side":
        raise InputError(f"expected a value after `{node.text}`")
    found = {"given": "a condition after `|`", "pair": "a pair", "keyword": "a keyword"}
    found |= {"range": "a range", "set": "a set"}
    raise InputError(f"expected a value, found {found.get(node.kind, f'`{node.kind}`')}")


_KINDS: dict[str, Handler] = {
    "number": lambda _, node: sizes.literal(node.text),
    "name": Lowering._name,
    "call": Lowering._call,
    "sum": lambda lowering, node: sizes.add(_values(lowering, node.args)),
    "product": lambda lowering, node: sizes.multiply(_values(lowering, node.args)),
    "negate": _negate,
    "reciprocal": lambda lowering, node: sizes.power(lowering.value(node.args[0]), S.NegativeOne),
    "power": lambda lowering, node: sizes.power(*_values(lowering, node.args)),
    "percent": lambda lowering, node: lowering.value(node.args[0]) * Rational(1, 100),
    "tuple": lambda lowering, node: Tuple(*_values(lowering, node.args)),
    "list": _list,
    **conditions.KINDS,
}
