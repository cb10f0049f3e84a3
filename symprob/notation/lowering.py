"""From the tree of an expression to SymPy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sympy import Basic, Expr, Mul, Ne, Piecewise, Rational, S, Symbol, Tuple, preorder_traversal
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import negate
from symprob.model.laws import Requirement
from symprob.model.model import Kind, Model
from symprob.model.quantities import Quantity, is_event
from symprob.notation import (
    arrays,
    calculus,
    conditions,
    dots,
    functions,
    members,
    quantities,
    sizes,
    subscripts,
)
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
CALLS: dict[str, Handler] = (
    functions.CALLS | calculus.CALLS | quantities.CALLS | arrays.CALLS | subscripts.CALLS
)


class Lowering:
    """Lowers the expressions of one statement, and notes the quantities that they mention."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.bound: Mapping[str, Meaning] = {}  # arguments, and variables of integration
        self.indices: frozenset[str] = frozenset()  # of the sums and products around here
        self.mentions: list[Quantity] = []
        self.implied: list[Requirement] = []  # n >= 3, where X_3 is written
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

    def operand(self, node: Node) -> Basic:
        """A value, a vector or a matrix."""
        result = self.lower(node)
        return result if isinstance(result, Tuple) else _as_value(result, node)

    def imply(self, needs: Iterable[Requirement]) -> None:
        """Note what the text takes for granted. Inside a sum, that is checked when the sum ends."""
        self.implied += (needs := list(needs))
        if not self.indices:
            members.narrowed(self.scope.model, needs)

    def condition(self, node: Node) -> Boolean:
        result = self.lower(node)
        if not is_event(result):
            raise InputError("expected a condition, such as X > 0", node.span)
        return result

    def meaning(self, node: Node) -> Meaning:
        """The node lowered so that a name can stand for it."""
        size, deepest, mentioned = self.size, self.deepest, len(self.mentions)
        self.deepest, known = self.depth, len(self.implied)
        value = self.lower(node)
        depth, self.deepest = self.deepest - self.depth, max(deepest, self.deepest)
        notes = tuple(self.mentions[mentioned:]), tuple(dict.fromkeys(self.implied[known:]))
        if value.is_Atom:
            return Meaning(value, 1, 0, *notes)
        return Meaning(value, self.size - size, depth, *notes)

    @contextmanager
    def binding(self, names: Mapping[str, Basic], index: str = "") -> Iterator[None]:
        outer = self.bound, self.indices
        self.bound = {**self.bound, **{name: Meaning(value) for name, value in names.items()}}
        self.indices |= {index} if index else set()
        try:
            yield
        finally:
            self.bound, self.indices = outer

    def count(self, array: Basic) -> None:
        """Add the parts of an array to the size, since a product of matrices repeats entries."""
        for _ in preorder_traversal(array):
            self._grow(1, 0)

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
            self.implied += meaning.implied
            return meaning.value
        if name in self.scope.functions:
            raise InputError(f"{name} is a function, and needs its arguments")
        if name not in self.scope.symbols and (part := subscripts.of_name(self, node)) is not None:
            return part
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
    hint = "pick an entry, as in X[1] or W[1, 2]" if node.kind != "tuple" else ""
    raise InputError("expected one value, found several", node.span, hint)


def _values(lowering: Lowering, nodes: tuple[Node, ...]) -> list[Expr]:
    return list(map(_as_value, map(lowering.lower, nodes), nodes))


def _arithmetic(lowering: Lowering, node: Node, signs: Sequence[Expr] = ()) -> Basic:
    """A sum or a product."""
    node = dots.as_series(lowering, node)
    operands = [*signs, *map(lowering.operand, node.args)]
    if not any(isinstance(operand, Tuple) for operand in operands):
        if node.kind == "sum":
            return sizes.add(operands)
        written = zip(node.args, operands[len(signs) :], strict=True)
        reciprocals = [value for part, value in written if part.kind == "reciprocal"]
        return _keeping_poles(sizes.multiply(operands), reciprocals, lowering.scope.model)
    result = arrays.add(operands) if node.kind == "sum" else arrays.multiply(operands)
    lowering.count(result)
    return result


def _keeping_poles(product: Expr, reciprocals: Sequence[Expr], model: Model) -> Expr:
    """SymPy cancels X/X to 1, but a discrete X may be 0 with positive probability."""
    powers = (factor.as_base_exp() for value in reciprocals for factor in Mul.make_args(value))
    for base in [base for base, power in powers if power.is_negative and model.is_random(base)]:
        cancelled = S(product.as_powers_dict().get(base, 0)).is_nonnegative
        discrete = cancelled and model.kind(base) is Kind.DISCRETE
        if discrete and not model.joint_domain([base]).is_nonzero(base):
            product *= Piecewise((1, Ne(base, 0)), (S.NaN, True))
    return product


def _negate(lowering: Lowering, node: Node) -> Basic:
    # The sign joins the other factors at once, or SymPy would multiply it into a bracket.
    (operand,) = node.args
    factors = operand if operand.kind == "product" else node._replace(kind="product")
    return _arithmetic(lowering, factors, [S.NegativeOne])


def _power(lowering: Lowering, node: Node) -> Basic:
    """Also the complement A^c of an event, and the transpose A^T."""
    base, mark = lowering.lower(node.args[0]), node.args[1]
    if is_event(base) and mark.text in ("c", "C"):
        return negate(base)
    if not isinstance(base, Tuple):
        return sizes.power(_as_value(base, node.args[0]), lowering.value(mark))
    return arrays.transpose(base) if mark.text == "T" else arrays.power(base, lowering.value(mark))


def _prime(lowering: Lowering, node: Node) -> Basic:
    base = lowering.lower(node.args[0])
    if isinstance(base, Expr):
        raise InputError("a prime follows an event or a matrix", help="a derivative is diff(f, x)")
    return negate(base) if is_event(base) else arrays.transpose(base)


def _tuple(lowering: Lowering, node: Node) -> Basic:
    return Tuple(*_values(lowering, dots.written_out(lowering, node.args)))


def _list(lowering: Lowering, node: Node) -> Basic:
    if len(node.args) == 1:
        return lowering.lower(node.args[0])
    node = node._replace(args=dots.written_out(lowering, node.args))
    return arrays.listed(list(map(lowering.operand, node.args)), node)


def _misplaced(lowering: Lowering, node: Node) -> Basic:
    if node.kind == "side":
        raise InputError(f"expected a value after `{node.text}`")
    found = {"given": "a condition after `|`", "pair": "a pair", "keyword": "a keyword"}
    found |= {"range": "a range", "set": "a set"}
    raise InputError(f"expected a value, found {found.get(node.kind, f'`{node.kind}`')}")


_KINDS: dict[str, Handler] = {
    "number": lambda _, node: sizes.literal(node.text),
    "name": Lowering._name,
    "call": Lowering._call,
    "sum": _arithmetic,
    "product": _arithmetic,
    "negate": _negate,
    "reciprocal": lambda lowering, node: sizes.power(lowering.value(node.args[0]), S.NegativeOne),
    "power": _power,
    "percent": lambda lowering, node: lowering.value(node.args[0]) * Rational(1, 100),
    "tuple": _tuple,
    "list": _list,
    "prime": _prime,
    "index": subscripts.index,
    **conditions.KINDS,
}
