"""From the tree of an expression about matrices to SymPy, with every shape checked."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set

from sympy import Abs, Dummy, Expr, Identity, MatPow, MatrixSymbol, S, Symbol, exp, log, sqrt

from symprob.algebra import matrix_terms as terms
from symprob.algebra.matrix_terms import Diagonal, Entry, Shape, described, shape_of
from symprob.model.matrices import OPERANDS, Observation, degree, quantity
from symprob.model.quantities import Quantity
from symprob.notation import sizes
from symprob.notation.hints import did_you_mean, located, unsupported
from symprob.notation.lowering import CALLS, Lowering
from symprob.notation.matrix_symbols import LITERAL_SIZES, TRANSPOSE
from symprob.notation.scope import Scope
from symprob.notation.tree import Node
from symprob.results.errors import InputError

_LARGEST_POWER = 16
_OPEN = Dummy("n")  # the size of an `I` that its neighbours have not yet settled
_EVERY = ""  # the index inside diag(...), where a vector's bare name is its component

_OF_MATRICES: dict[str, Callable[[Expr], Expr]] = {
    "transpose": terms.transposed,
    "inv": terms.inverted,
    "trace": terms.trace,
    "tr": terms.trace,
    "det": terms.determinant,
    "logdet": lambda a: log(terms.determinant(a)),
    "norm": lambda a: sqrt(terms.trace(terms.times(terms.transposed(a), a))),
}
_OF_SCALARS = {"exp": exp, "log": log, "ln": log, "sqrt": sqrt, "abs": Abs}
FUNCTIONS = frozenset({*_OF_MATRICES, *OPERANDS, "diag"})


class MatrixLowering:
    def __init__(self, scope: Scope, names: Mapping[str, Expr], identities: Set[str]) -> None:
        self.scope, self.names, self.identities = scope, names, identities
        self._index: str | None = None
        self._size = 0

    def value(self, node: Node) -> Expr:
        """A matrix, or a scalar."""
        return self._settled(self.loose(node), node)

    def _settled(self, value: Expr, node: Node) -> Expr:
        if value.has(_OPEN):
            raise InputError("the size of I is not known here", node.span, "write it as I_d")
        return value

    def shaped(self, node: Node, shape: Shape) -> Expr:
        """A value that must have this shape, which `0` and `I` then take."""
        value = self._settled(_fitted(self.loose(node), shape), node)
        if shape_of(value) != shape:
            message = f"expected {described(shape)}, found {described(shape_of(value))}"
            raise InputError(message, node.span, _advice(value, shape))
        return value

    def alike(self, nodes: Sequence[Node]) -> list[Expr]:
        """Values of one shape, as in a sum or an equation."""
        values = [self.loose(node) for node in nodes]
        firm = [v for v in values if v != 0 and _OPEN not in shape_of(v)]
        shape = shape_of(next(iter(firm or [v for v in values if v != 0] or values)))
        values = [_fitted(value, shape) for value in values]
        for value, node in zip(values, nodes, strict=True):
            if shape_of(value) != shape:
                found = "a matrix" if value.has(_OPEN) else described(shape_of(value))
                message = f"this is {found}, which does not go with {described(shape)}"
                raise InputError(message, node.span, _advice(value, shape))
        return values

    def equated(self, left: Node, right: Node) -> tuple[Expr, Expr]:
        first, second = self.alike([left, right])
        return self._settled(first, left), self._settled(second, right)

    def given(self, nodes: Sequence[Node]) -> list[Observation]:
        seen = []
        for node in nodes:
            if node.kind != "relation":
                seen.append((self.value(node),) * 2)
            elif len(node.args) == 3 and node.args[1].text == "=":
                vector = self.value(node.args[0])
                seen.append((vector, self.shaped(node.args[2], shape_of(vector))))
            else:
                raise unsupported("conditioning a vector on an inequality is", node.span)
        return seen

    def loose(self, node: Node) -> Expr:
        with located(node.span):
            if not any(map(self._is_ours, node.walk())):
                return self._scalar(node)
            return terms.as_value(self._lower(node))

    def _is_ours(self, node: Node) -> bool:
        if node.kind == "name":
            return node.text == TRANSPOSE or self._meaning(node.text) is not None
        if node.kind == "call" and node.text in ("sum", "product"):
            return any(name.rpartition("_")[0] in self.names for name in node.names)
        return node.kind in ("list", "tuple") or (node.kind == "call" and node.text in FUNCTIONS)

    def _meaning(self, name: str) -> Expr | None:
        stem, _, subscript = name.rpartition("_")
        if name in self.names or self.scope.has(name):
            return self.names.get(name)
        if name == "I":
            return Identity(_OPEN)
        if stem == "I" and subscript in LITERAL_SIZES:
            return Identity(int(subscript))
        if stem == "I" and name in self.identities:
            return Identity(Symbol(subscript))
        return self.names.get(stem) if subscript == self._index else None

    def _scalar(self, node: Node) -> Expr:
        if self._index in node.names:
            raise unsupported("a term that depends on the index itself is", node.span)
        if indexed := next((n for n in node.names if n.endswith(f"_{self._index}")), None):
            raise InputError(f"{indexed.rpartition('_')[0]} is not a declared vector")
        value = Lowering(self.scope).value(node)
        if value.has(Quantity) or self.scope.model.is_random(value):
            raise unsupported("other random variables beside normal vectors are", node.span)
        return value

    def _lower(self, node: Node) -> Expr:
        match node.kind:
            case "name":
                return self._name(node)
            case "sum":
                return terms.plus(*self.alike(node.args))
            case "product":
                return self._product(node)
            case "negate":
                return terms.times(S.NegativeOne, self.loose(node.args[0]))
            case "reciprocal":
                if (divisor := self.loose(node.args[0])).is_Matrix:
                    raise InputError("cannot divide by a matrix", help="multiply by inv(...)")
                return sizes.power(divisor, S.NegativeOne)
            case "power":
                return self._power(*node.args)
            case "call":
                return self._call(node)
            case "list" | "tuple" if node.args:
                rows = [row.args if row.kind == "list" else (row,) for row in node.args]
                return self.blocks(rows) if node.args[1:] or rows[0][1:] else self.loose(rows[0][0])
        raise unsupported("this use of a matrix or a vector is", node.span)

    def blocks(self, rows: Sequence[Sequence[Node]]) -> Expr:
        """A matrix in blocks, where a `0` or an `I` takes its shape from its row and column."""
        grid = [[self.loose(node) for node in row] for row in rows]
        heights, widths = {}, {}
        for i, row in enumerate(grid):
            for j, block in enumerate(row):
                if block != 0 and not block.has(_OPEN):
                    heights[i], widths[j] = shape_of(block)
        shaped = [
            [
                self._settled(_fitted(block, (heights[i], widths[j])), rows[i][j])
                if i in heights and j in widths
                else self._settled(block, rows[i][j])
                for j, block in enumerate(row)
            ]
            for i, row in enumerate(grid)
        ]
        return terms.blocks(shaped)

    def _name(self, node: Node) -> Expr:
        value = self._meaning(node.text)
        if value is None:
            raise InputError("a transpose stands alone in its exponent", help="write inv(A)'")
        self._size += _size(value)
        if self._size > sizes.MOST_NODES:
            raise InputError(f"written out, this has more than {sizes.MOST_NODES:,} parts")
        bare = self._index == _EVERY and value.is_Matrix
        if not bare and (node.text in self.names or value.is_Identity):
            return value
        if not isinstance(value, MatrixSymbol) or value.cols != 1:
            raise unsupported("components of anything but a declared vector are", node.span)
        return Entry(value)

    def _product(self, node: Node) -> Expr:
        factors = [self.loose(factor) for factor in node.args]
        places = [at for at, factor in enumerate(factors) if factor.is_Matrix]
        for order, side in ((places, 1), (places[::-1], 0)):
            for near, at in zip(order, order[1:], strict=False):  # noqa: RUF007
                if factors[at].rows is _OPEN and factors[near].shape[side] != 1:
                    factors[at] = factors[at].xreplace({_OPEN: factors[near].shape[side]})
        return terms.times(*factors)

    def _power(self, base: Node, exponent: Node) -> Expr:
        value = self.loose(base)
        if exponent.text == TRANSPOSE:
            if not any(map(self._is_ours, base.walk())):
                hint = "declare it as a vector or a matrix; after a power, write (A^-1)'"
                raise InputError("this is a scalar, with no transpose", base.span, hint)
            return terms.transposed(value)
        if exponent.kind == "negate" and exponent.args[0].text == TRANSPOSE:
            return terms.transposed(terms.inverted(value))
        power = self.loose(exponent)
        if power.is_Matrix:
            raise unsupported("a matrix in an exponent is", exponent.span)
        if not value.is_Matrix:
            return sizes.power(value, power)
        if value.rows != value.cols:
            hint = "write x'*x, or diag(x^2), or x_i^2 in a sum" if value.cols == 1 else ""
            raise InputError(f"{described(value.shape)} has no powers", help=hint)
        if not (power.is_Integer and abs(power) <= _LARGEST_POWER):
            what = f"powers of a matrix but for the whole ones up to {_LARGEST_POWER} are"
            raise unsupported(what, exponent.span)
        return terms.inverted(value) if power == -1 else MatPow(value, power)

    def _call(self, node: Node) -> Expr:
        name, arguments = node.text, node.args
        if name in OPERANDS:
            seen = arguments[-1].args if arguments and arguments[-1].kind == "given" else ()
            operands = [self.value(part) for part in arguments[: len(arguments) - bool(seen)]]
            if name in ("pdf", "mgf") and len(operands) == 2:
                operands[1] = self.shaped(arguments[1], shape_of(operands[0]))
            return quantity(name, operands, self.given(seen))
        if name in ("sum", "product") and len(arguments) == 4:
            body, index, first, last = arguments
            diagonal = self._diagonal(body, index.text)
            if index.kind != "name" or (self.value(first), self.value(last)) != (1, diagonal.rows):
                raise unsupported(
                    f"a {name} over less or more than 1..{diagonal.rows} is", node.span
                )
            return (terms.trace if name == "sum" else terms.determinant)(diagonal)
        if name not in FUNCTIONS and name not in _OF_SCALARS:
            if name in CALLS or name in self.scope.functions:
                raise unsupported(f"`{name}` in symbolic dimension is", node.span)
            hint = did_you_mean(name, [*FUNCTIONS, *_OF_SCALARS])
            raise InputError(f"unknown function `{name}`", help=hint)
        if len(arguments) != 1:
            raise InputError(f"{name} takes 1 argument, not {len(arguments)}")
        if name == "diag":
            return self._diagonal(arguments[0], _EVERY)
        value = self.value(arguments[0])
        if name in _OF_SCALARS and value.is_Matrix:
            hint = "for a determinant write det(A); for components, use diag(...) or a sum"
            raise InputError(f"{name} takes a scalar, not {described(value.shape)}", help=hint)
        return (_OF_MATRICES.get(name) or _OF_SCALARS[name])(value)

    def _diagonal(self, node: Node, index: str) -> Diagonal:
        if self._index is not None:
            raise unsupported("one sum over components inside another is", node.span)
        self._index = index
        try:
            element = self.value(node)
        finally:
            self._index = None
        lengths = {entry.args[0].rows for entry in element.atoms(Entry)}
        if element.is_Matrix or len(lengths) != 1:
            raise InputError("expected the components of vectors of one length", node.span)
        if degree(element):
            raise unsupported("a random term in a sum over components is", node.span)
        return Diagonal(element, *lengths)


def _fitted(value: Expr, shape: Shape) -> Expr:
    if value == 0:
        return terms.zero(shape)
    square = shape[0] == shape[1] != 1
    return value.xreplace({_OPEN: shape[0]}) if square else value


def _advice(value: Expr, shape: Shape) -> str:
    if value.is_Symbol:
        how = f"vector {value}: " if shape[1] == 1 else f"matrix {value}: "
        return f"declare it first, as in `{how}{' x '.join(str(n) for n in shape if n != 1)}`"
    return "multiply it by I" if shape[0] == shape[1] and not value.is_Matrix else ""


def _size(e: Expr) -> int:
    return 1 if e.is_symbol else 1 + sum(map(_size, e.args))
