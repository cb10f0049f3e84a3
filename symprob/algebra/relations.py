"""Conditions, built without SymPy's slow attempt to decide them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from sympy import Abs, And, Basic, Dummy, Eq, Expr, Ge, Gt, Le, Lt, Ne, Not, Or, Rel, S, Symbol
from sympy.logic.boolalg import Boolean

Comparison = Callable[[Expr, Expr], Boolean]

_NEGATIONS = {Lt: Ge, Le: Gt, Gt: Le, Ge: Lt, Eq: Ne, Ne: Eq}


def lt(a: Expr | int, b: Expr | int) -> Boolean:
    return Lt(a, b, evaluate=False)


def le(a: Expr | int, b: Expr | int) -> Boolean:
    return Le(a, b, evaluate=False)


def gt(a: Expr | int, b: Expr | int) -> Boolean:
    return Gt(a, b, evaluate=False)


def ge(a: Expr | int, b: Expr | int) -> Boolean:
    return Ge(a, b, evaluate=False)


def eq(a: Expr | int, b: Expr | int) -> Boolean:
    return Eq(a, b, evaluate=False)


def ne(a: Expr | int, b: Expr | int) -> Boolean:
    return Ne(a, b, evaluate=False)


def between(lo: Expr | int, x: Expr, hi: Expr | int, *, closed: bool) -> tuple[Boolean, ...]:
    """lo < x < hi, or with <= if closed. An infinite end says nothing."""
    above, below = (ge, le) if closed else (gt, lt)
    lower = () if lo is S.NegativeInfinity else (above(x, lo),)
    return lower if hi is S.Infinity else (*lower, below(x, hi))


def negate(condition: Boolean) -> Boolean:
    if isinstance(condition, Rel):
        return _NEGATIONS[condition.func](*condition.args, evaluate=False)
    if isinstance(condition, And | Or):
        return (Or if isinstance(condition, And) else And)(*map(negate, condition.args))
    return Not(condition)


def conjuncts(conditions: Iterable[Boolean]) -> Iterator[Boolean]:
    """The separate parts of a conjunction, with |u| < c as two inequalities."""
    for condition in conditions:
        if isinstance(condition, And):
            yield from conjuncts(condition.args)
        elif isinstance(condition, Not) and isinstance(condition.args[0], Rel | Or):
            yield from conjuncts([negate(condition.args[0])])
        elif isinstance(condition, Lt | Le | Gt | Ge) and isinstance(condition.lts, Abs):
            below, inner = lt if is_strict(condition) else le, condition.lts.args[0]
            yield from conjuncts([below(-condition.gts, inner), below(inner, condition.gts)])
        elif condition is not S.true:
            yield condition


def spelled(e: Basic) -> str:
    """An expression or condition for a message, with ^ and = as the notation has them."""
    if isinstance(e, Eq | Ne):
        return f"{spelled(e.lhs)} {'=' if isinstance(e, Eq) else '!='} {spelled(e.rhs)}"
    return str(e.xreplace({d: Symbol(d.name) for d in e.atoms(Dummy)})).replace("**", "^")


def is_strict(relation: Rel) -> bool:
    return isinstance(relation, Lt | Gt)


def margin(relation: Rel) -> Expr:
    """The expression that the relation compares with 0: positive where an inequality holds."""
    left, right = relation.args
    return right - left if isinstance(relation, Lt | Le) else left - right
