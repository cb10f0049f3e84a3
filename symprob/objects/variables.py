"""Random variables as SymPy expressions, and the checks on what callers pass in."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Number
from typing import Any, Self

from sympy import Basic, Dummy, Expr, MatrixBase, S, Symbol, Tuple, sympify
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symprob.model.laws import Law
from symprob.model.quantities import is_event
from symprob.results.errors import InputError

Lower = Callable[[Basic], Basic]


class Recipe(Basic):
    """A law in the caller's symbols. All that it knows is in `args`, which SymPy compares,
    substitutes in and pickles. A new kind of law is a new subclass."""

    def law(self, x: Symbol, lower: Lower) -> Law:
        """The model's law for `x`. `lower` turns the caller's expressions into the model's."""
        raise InputError(
            "a component, a sample, a chain or an event cannot lend its law to another"
        )

    def declared(self, x: Symbol, lower: Lower) -> Law:
        """The law that the variable itself is declared with."""
        return self.law(x, lower)


class RandomVariable(Expr):
    """A real random variable. Each one made is new, and independent of the others given those
    that its law mentions. Its `args` are its name, its identity and its recipe.

    >>> from symprob import Normal
    >>> Normal(0, var=1) == Normal(0, var=1)
    False
    """

    is_Atom = True  # so that `expand` and `simplify` leave its law as it was written
    is_symbol = is_commutative = is_real = _diff_wrt = True
    is_number = False

    @classmethod
    def new(cls, recipe: Recipe, name: str | None) -> Self:
        return cls(Str(checked_name(name)), Dummy(), recipe)

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def identity(self) -> Dummy:
        return self.args[1]

    @property
    def recipe(self) -> Recipe:
        return self.args[2]

    @property
    def free_symbols(self) -> set[Basic]:
        return {self}

    def doit(self, **hints: Any) -> RandomVariable:
        return self

    def _sympystr(self, printer: Any) -> str:
        return self.name or printer._print(self.recipe)

    def _latex(self, printer: Any) -> str:
        return printer._print(Symbol(self.name) if self.name else self.recipe)


def checked_name(name: str | None) -> str:
    if name is not None and not (isinstance(name, str) and name.isidentifier()):
        raise InputError(f'a name is a word such as "X" or "X_1", not {name!r}')
    return name or ""


def as_basic(item: Any, role: str) -> Basic:
    """A SymPy object for an expression, an event, a number or a tuple. Text is never evaluated."""
    if isinstance(item, MatrixBase):
        if 1 not in item.shape:
            raise InputError(f"{role} is a whole matrix", help="take an entry, .trace() or .det()")
        item = item[0] if len(item) == 1 else list(item)
    if isinstance(item, tuple | list):
        return Tuple(*(as_basic(part, role) for part in item))
    if isinstance(item, bool):
        hint = "Python's == compares at once; write sympy.Eq(left, right)"
        raise InputError(f"{role} is the Python value {item}", help=hint)
    if isinstance(item, str):
        hint = "build it from SymPy symbols, or pass the whole question as text"
        raise InputError(f"{role} is the text {item!r}, not an expression", help=hint)
    if isinstance(item, Number):
        return sympify(item, strict=True)
    if not isinstance(item, Basic):
        raise InputError(f"{role} must be a SymPy expression or a number, not {item!r}")
    for node in _nodes(item):
        package = (type(node).__module__ or "").partition(".")[0]
        if isinstance(node, AppliedUndef) or package not in ("sympy", "symprob"):
            raise InputError(f"{role} uses {type(node).__name__}, which symprob does not know")
        if type(node).__module__.startswith("sympy.stats"):
            raise InputError(f"{role} comes from sympy.stats", help="use symprob's own families")
    return item


def as_expression(item: Any, role: str) -> Expr:
    if not isinstance(converted := as_basic(item, role), Expr):
        raise InputError(f"{role} must be an expression, not {converted}")
    return converted


def as_parameter(item: Any, role: str) -> Expr:
    value = as_expression(item, role)
    if value.has(S.NaN) or (value.is_number and value.is_real is False):
        raise InputError(f"{role} must be real and finite, not {value}")
    return value


def as_condition(item: Any, role: str) -> Boolean:
    if not is_event(converted := as_basic(item, role)):
        raise InputError(f"{role} must be a condition such as x > 0, not {converted}")
    return converted


def one_or_more(items: Any) -> tuple[Any, ...]:
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | Basic | MatrixBase):
        return tuple(items)
    return () if items is None else (items,)


def _nodes(root: Basic) -> Iterable[Basic]:
    """Every node, but for those inside a random variable, which were checked when it was made."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, RandomVariable):
            waiting += node.args
