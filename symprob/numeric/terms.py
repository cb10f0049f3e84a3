"""A light expression tree. Equal terms are one object, so each is evaluated once.

A condition is a term whose value is 0 or 1, and a conjunction is a product.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import wraps
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

# Each compares its argument with 0. "inside" is "positive", left undecided at 0.
COMPARISONS = frozenset({"positive", "nonnegative", "zero", "inside"})
CONDITIONS = COMPARISONS | {"not", "whole"}


class Term:
    """`data` is a number's value, a symbol's identity, or the variable that the term binds."""

    __slots__ = ("__weakref__", "args", "data", "free", "is_formula", "notes", "op")

    def __init__(self, op: str, args: tuple[Term, ...], data: Any) -> None:
        self.op, self.args, self.data = op, args, data
        self.notes: dict[Hashable, Any] = {}
        self.free: frozenset[Term] = frozenset([self] if op == "symbol" else ())
        self.is_formula: bool = not isinstance(data, Term)  # nothing within it binds a variable
        for arg in args:
            self.free |= arg.free
            self.is_formula &= arg.is_formula
        if isinstance(data, Term):
            self.free -= {data}

    def __repr__(self) -> str:
        return f"{self.op}{self.args}" if self.args else str(self.data)


class Bound(NamedTuple):
    """The identity of a variable that some term binds."""

    key: object
    discrete: bool


_TERMS: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()


def term(op: str, *args: Term, data: Any = None) -> Term:
    key = op, args, (data.as_integer_ratio() if op == "number" else data)
    return _TERMS.get(key) or _TERMS.setdefault(key, Term(op, args, data))


def noted(analyse: Callable[..., T]) -> Callable[..., T]:
    """Keep the result of an analysis with the term that is its first argument."""

    @wraps(analyse)
    def recall(t: Term, *rest: Hashable) -> T:
        key = analyse, rest
        if key not in t.notes:
            t.notes[key] = analyse(t, *rest)
        return t.notes[key]

    return recall


def number(value: Fraction | int) -> Term:
    return term("number", data=Fraction(value))


def constant(name: str) -> Term:
    return term("constant", data=name)


def symbol(identity: Hashable) -> Term:
    return term("symbol", data=identity)


def variable(discrete: bool = False) -> Term:
    return Term("symbol", (), Bound(object(), discrete))


def is_variable(t: Term) -> bool:
    return isinstance(t.data, Bound)


ZERO, ONE, TWO, MINUS_ONE = map(number, (0, 1, 2, -1))
HALF = number(Fraction(1, 2))
INFINITY, MINUS_INFINITY, NAN, PI, IMAGINARY = map(constant, ("inf", "ninf", "nan", "pi", "j"))
_EXTENDED = (INFINITY, MINUS_INFINITY, NAN)


def factors(t: Term) -> tuple[Term, ...]:
    return t.args if t.op == "mul" else (t,)


def _with_coefficient(t: Term) -> tuple[Fraction | int, tuple[Term, ...]]:
    parts = factors(t)
    return (parts[0].data, parts[1:]) if parts[0].op == "number" else (1, parts)


def add(*terms: Term) -> Term:
    """A sum, with like terms collected, but for those that may be infinite."""
    parts = [p for t in terms if t is not ZERO for p in (t.args if t.op == "add" else (t,))]
    like: dict[Hashable, list[Term]] = {}
    for place, part in enumerate(parts):
        rest = _with_coefficient(part)[1]
        finite = part.is_formula and not any(factor in _EXTENDED for factor in rest)
        like.setdefault(rest if finite else place, []).append(part)
    parts = [same[0] if len(same) == 1 else _collected(same) for same in like.values()]
    parts = [part for part in parts if part is not ZERO]
    return term("add", *parts) if len(parts) > 1 else parts[0] if parts else ZERO


def _collected(same: list[Term]) -> Term:
    total = sum(_with_coefficient(part)[0] for part in same)
    return mul(number(total), *_with_coefficient(same[0])[1]) if total else ZERO


def mul(*terms: Term) -> Term:
    coefficient, parts = ONE, []
    for t in terms:
        for part in factors(t):
            if part.op != "number":
                parts.append(part)
            elif part is not ONE:
                coefficient = part if coefficient is ONE else number(coefficient.data * part.data)
    if coefficient is ZERO:
        return ZERO
    if coefficient is not ONE or not parts:
        parts.insert(0, coefficient)
    return term("mul", *parts) if len(parts) > 1 else parts[0]


def neg(t: Term) -> Term:
    if t.op == "add":
        return add(*map(neg, t.args))
    return {INFINITY: MINUS_INFINITY, MINUS_INFINITY: INFINITY}.get(t) or mul(MINUS_ONE, t)


def sub(a: Term, b: Term) -> Term:
    return add(a, neg(b))


def power(base: Term, exponent: Term) -> Term:
    if exponent is ONE:
        return base
    if exponent is MINUS_ONE and base.op == "number" and base is not ZERO:
        return number(1 / base.data)
    return term("pow", base, exponent)


def div(a: Term, b: Term) -> Term:
    return mul(a, power(b, MINUS_ONE))


def compare(op: str, margin: Term) -> Term:
    if margin.op == "number" and (margin is not ZERO or op != "inside"):
        holds = (
            op in ("nonnegative", "zero") if margin is ZERO else op != "zero" and margin.data > 0
        )
        return ONE if holds else ZERO
    return term(op, margin)


def negation(condition: Term) -> Term:
    return {ZERO: ONE, ONE: ZERO}.get(condition) or term("not", condition)


def is_whole(t: Term) -> Term:
    """The condition that a term is an integer."""
    if t.op == "number":
        return ONE if t.data.denominator == 1 else ZERO
    return ONE if _is_counted(t) else term("whole", t)


def _is_counted(t: Term) -> bool:
    if t.op in ("add", "mul"):
        return all(map(_is_counted, t.args))
    if t.op == "number":
        return t.data.denominator == 1
    return t.op == "floor" or (is_variable(t) and t.data.discrete)


def floor(t: Term) -> Term:
    if t.op == "number":
        return number(t.data // 1)
    return t if _is_counted(t) or t in _EXTENDED else term("floor", t)


def ceiling(t: Term) -> Term:
    return neg(floor(neg(t)))


def largest(terms: Iterable[Term]) -> Term:
    best = MINUS_INFINITY
    for t in terms:
        if best.op == t.op == "number":
            best = best if best.data > t.data else t
        elif t is not MINUS_INFINITY and t is not best:
            best = t if best is MINUS_INFINITY else term("max", best, t)
    return best


def smallest(terms: Iterable[Term]) -> Term:
    return neg(largest(map(neg, terms)))


def cases(condition: Term, then: Term, otherwise: Term) -> Term:
    return {ONE: then, ZERO: otherwise}.get(condition) or term("cases", condition, then, otherwise)


def substitute(t: Term, values: Mapping[Term, Term]) -> Term:
    """Replace some subterms, each of which mentions a symbol."""
    done = dict(values)
    touched = frozenset[Term]().union(*(old.free for old in values))

    def walk(node: Term) -> Term:
        if touched.isdisjoint(node.free):
            return node
        if node not in done:
            args = [walk(arg) for arg in node.args]
            if node.op in COMPARISONS:
                done[node] = compare(node.op, *args)
            elif node.op in _BUILDERS:
                done[node] = _BUILDERS[node.op](*args)
            else:
                done[node] = term(node.op, *args, data=node.data) if args else node
        return done[node]

    return walk(t)


_BUILDERS: dict[str, Callable[..., Term]] = {
    "add": add,
    "mul": mul,
    "pow": power,
    "not": negation,
    "whole": is_whole,
    "floor": floor,
    "cases": cases,
}


def subterms(t: Term, x: Term) -> Iterator[Term]:
    """The distinct parts of a term that mention x."""
    waiting, seen = [t], {t}
    while waiting:
        node = waiting.pop()
        if x in node.free:
            yield node
            waiting += [arg for arg in dict.fromkeys(node.args) if arg not in seen]
            seen.update(node.args)


@noted
def parts_of(t: Term) -> frozenset[Term]:
    return frozenset([t]).union(*map(parts_of, t.args))


@noted
def polynomial(t: Term, x: Term) -> tuple[Term, ...]:
    """The coefficients of 1, x and x^2, as far as they go; empty for any other form."""
    if x not in t.free:
        return (t,)
    if t is x:
        return ZERO, ONE
    if t.op == "pow" and t.args[1] is TWO:
        parts = [polynomial(t.args[0], x)] * 2
    elif t.op in ("add", "mul"):
        parts = [polynomial(arg, x) for arg in t.args]
    else:
        return ()
    if not all(parts):
        return ()
    if t.op == "add":
        return tuple(add(*column) for column in zip_longest(*parts, fillvalue=ZERO))
    if sum(len(part) - 1 for part in parts) > 2:
        return ()
    scale = mul(*(part[0] for part in parts if len(part) == 1))
    first, *others = (part for part in parts if len(part) > 1)
    if others:
        (a, b), (c, d) = first, others[0]
        first = mul(a, c), add(mul(a, d), mul(b, c)), mul(b, d)
    return tuple(mul(scale, coefficient) for coefficient in first)


@noted
def root_of_line(t: Term, x: Term) -> Term:
    intercept, slope = polynomial(t, x)
    return intercept if slope is MINUS_ONE else div(neg(intercept), slope)
