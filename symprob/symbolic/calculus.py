"""Integrals, sums, products, derivatives and limits that are written in a question or claim."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy
from sympy import Add, Eq, Expr, Mul, Ne, Rel, S, Symbol, exp, gamma, log

from symprob.algebra.charts import MASK_OF_SIGN
from symprob.algebra.domain import Domain, allowed_signs
from symprob.algebra.functions import Indicator, derivative
from symprob.algebra.identities import is_zero
from symprob.algebra.last_resort import by_sympy
from symprob.algebra.limits import eventual_sign, limit
from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import expand
from symprob.algebra.regions import as_function, indicator, total
from symprob.algebra.relations import between, eq, gt, margin
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Split, Work, having_sign
from symprob.model.model import Model
from symprob.results.errors import NoMethodError

Resolve = Callable[[Expr, Model, Work], Expr]
_MOST_FACTORS = 1000


class Binding:
    """A calculus node's variable under a fresh name, in its body and in the model."""

    def __init__(self, x: Symbol, body: Expr, model: Model, work: Work, resolve: Resolve) -> None:
        self.old, self.work, self._resolve = x, work, resolve
        self.in_model = any(x in law.symbols for law in model.ancestry([body]))
        hidden = sympy.Dummy()
        self.x = work.variable(x.name, body.xreplace({x: hidden}), *model.parameters_of(body) - {x})
        self.body = substitute(body, {x: self.x})
        self.model = model.substitute({x: self.x}) if self.in_model else model

    def near(self) -> Domain:
        """The domain, with the variable free to move within what is assumed of it."""
        moved = [c for c in self.work.domain.constraints if c.has(self.old) and isinstance(c, Rel)]
        moved = [gt(margin(c), 0) for c in moved if not isinstance(c, Eq | Ne)]
        return self.work.domain.given(*(substitute(c, {self.old: self.x}) for c in moved))

    def resolved(self, work: Work) -> Expr:
        return self._resolve(self.body, self.model, work)


def evaluate(node: Expr, model: Model, work: Work, resolve: Resolve) -> Expr:
    if isinstance(node, sympy.Limit):
        body, x, point, direction = node.args
        binding = Binding(x, body, model, work, resolve)
        return _limit(binding, resolve(point, model, work), str(direction))
    if isinstance(node, sympy.Subs):
        body, variables, values = node.args
        for x, value in zip(variables, values, strict=True):
            body = sympy.Limit(body, x, value, "+-")
        return evaluate(body, model, work, resolve)
    *inner, outermost = node.args[1:]
    body = Expr.__new__(node.func, node.args[0], *inner) if inner else node.args[0]
    if inner and not isinstance(node, sympy.Derivative):
        body.is_commutative = True
    binding = Binding(outermost[0], body, model, work, resolve)
    ends = [without_switches(resolve(end, model, work), work) for end in outermost[1:]]
    if isinstance(node, sympy.Derivative):
        return _derivative(binding, ends[0])
    if len(ends) != 2:
        raise NoMethodError("an integral or sum needs both its limits")
    lo, hi = ends
    if isinstance(node, sympy.Product):
        return _product(binding, lo, hi)
    return _total(binding, lo, hi, whole=isinstance(node, sympy.Sum))


def _total(binding: Binding, lo: Expr, hi: Expr, whole: bool) -> Expr:
    x, work, sign = binding.x, binding.work, 1
    if whole and not all(end.is_infinite or work.domain.is_integer(end) for end in (lo, hi)):
        raise NoMethodError("the limits of a sum must be whole numbers")
    if not whole and not work.at_most(lo, hi):
        lo, hi, sign = hi, lo, -1
    region, discrete = between(lo, x, hi, closed=whole), frozenset([x] if whole else [])
    f = as_function(binding.resolved, [x], work.domain.given(*region, integers=discrete), work)
    return sign * total(f * indicator(region), [x], discrete, work)


def _product(binding: Binding, lo: Expr, hi: Expr) -> Expr:
    x, work = binding.x, binding.work
    known = work.domain.given(*between(lo, x, hi, closed=True), integers=[x])
    f = as_function(binding.resolved, [x], known, work)
    if (count := expand(hi - lo + 1)).is_Integer and count <= _MOST_FACTORS:
        return Mul(*(substitute(f, {x: lo + i}) for i in range(count)))
    if not known.is_positive(f):
        raise NoMethodError("the factors of the product are not known to be positive")
    binding.body = Opener(known).logarithm(f)
    return Opener(work.domain).exponential(
        simplified(_total(binding, lo, hi, whole=True), work.domain)
    )


def _derivative(binding: Binding, order: Expr) -> Expr:
    x, back = binding.x, {binding.x: binding.old}
    inner = replace(binding.work.branch(), domain=binding.near())
    try:
        f = without_switches(binding.resolved(inner), inner)
        for _ in range(order) if order.is_Integer else ():
            f = simplified(derivative(f, x), inner.domain)
        f = f if order.is_Integer else derivative_of_order(f, x, order, inner)
    except Split as split:
        raise Split(substitute(split.margin, back), split.masks) from None
    inner.conditions = [substitute(condition, back) for condition in inner.conditions]
    binding.work.adopt(inner)
    return substitute(f, back)


def derivative_of_order(f: Expr, x: Symbol, n: Expr, work: Work) -> Expr:
    """The n-th derivative, n >= 1, of a sum of functions of linear arguments."""
    work.require(gt(n, 0))
    parts = []
    for term in Add.make_args(expand(Opener(work.domain)(f))):
        weight, shape = term.as_independent(x, as_Add=False)
        if shape != 1:
            parts.append(weight * _of_order(shape, x, n))
    return without_switches(Add(*parts), work)


def _of_order(shape: Expr, x: Symbol, n: Expr) -> Expr:
    if powers := coefficients(shape, x):
        slopes = [shape]
        for _ in powers[1:]:
            slopes.append(derivative(slopes[-1], x))
        return Add(*(Indicator(eq(n, j)) * slope for j, slope in enumerate(slopes)))
    log_gamma = isinstance(shape, log) and isinstance(shape.args[0], gamma)
    u = shape.args[0].args[0] if log_gamma else shape.args[0]
    line = coefficients(u, x, most=1) if isinstance(u, Expr) else None
    if line and log_gamma:
        return line[1] ** n * sympy.polygamma(n - 1, u)
    if line and isinstance(shape, log):
        return -((-line[1] / u) ** n) * gamma(n)
    if line and isinstance(shape, exp):
        return line[1] ** n * shape
    if line and shape.is_Pow and not shape.exp.has(x):
        return (-line[1] / u) ** n * gamma(n - shape.exp) / gamma(-shape.exp) * shape
    raise NoMethodError("no formula is known for a derivative of symbolic order")


def _limit(binding: Binding, point: Expr, direction: str) -> Expr:
    x, work, near = binding.x, binding.work, binding.near()
    if point.is_infinite:
        sides = [-1 if point > 0 else 1]
    else:  # one-sided at the edge of the domain
        sides = [s for s, mark in ((1, "+"), (-1, "-")) if mark in direction]
        sides = [s for s in sides if not near.is_nonpositive(s * (x - point))]
    if not sides:
        raise NoMethodError(f"{binding.old} cannot come near {point}")
    if binding.old in work.domain.integers and point.is_infinite:
        near = near.given(integers=[x])
    values = [_one_sided(binding, near, point, side) for side in sides]
    agree = values[0] == values[-1] or is_zero(values[0] - values[-1], work.domain)
    return values[0] if agree else S.NaN


def _one_sided(binding: Binding, near: Domain, point: Expr, side: int) -> Expr:
    """Whatever the body asks about x is settled as it stands near the point."""
    x, work = binding.x, binding.work

    def eventually(e: Expr) -> int:
        return MASK_OF_SIGN[eventual_sign(e, x, point, side, work)]

    for constraint in near.constraints:
        if constraint.has(x) and not eventually(margin(constraint)) & allowed_signs(constraint):
            raise NoMethodError(f"{binding.old} cannot come near {point}")
    while True:
        inner = replace(work.branch(), domain=near)
        try:
            f = simplified(without_switches(binding.resolved(inner), inner), inner.domain)
            break
        except Split as split:
            if not split.margin.has(x):
                raise
            if (fact := having_sign(split.margin, eventually(split.margin))) in near.constraints:
                raise NoMethodError(f"cannot find the sign of {split.margin}") from None
            near = near.given(fact)
    for condition in [c for c in inner.conditions if c.has(x)]:
        if not eventually(margin(condition)) & allowed_signs(condition):
            raise NoMethodError("the quantity does not exist near the limit")
        inner.conditions.remove(condition)
    work.adopt(inner)
    try:
        value = limit(f, x, point, side, work)
    except NoMethodError:
        return by_sympy(sympy.Limit(f, x, point, "+" if side > 0 else "-"), work)
    work.step("take the limit", sympy.Limit(f, x, point, "+" if side > 0 else "-"), value)
    return value
