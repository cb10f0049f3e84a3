"""The state of a derivation: its domain, the conditions it has needed, and its steps.

A rule that needs a comparison which the domain does not settle just asks for it. That raises
Split, and whoever owns the symbols involved runs the derivation again in each case.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import Generic, TypeVar

from sympy import (
    Abs,
    And,
    Basic,
    Dummy,
    Expr,
    Integral,
    Max,
    Min,
    Mod,
    Mul,
    Not,
    Or,
    Rel,
    S,
    Sum,
    Symbol,
    Tuple,
    ceiling,
    floor,
)
from sympy.logic.boolalg import Boolean

from symprob.algebra import relations
from symprob.algebra.domain import Domain, allowed_signs
from symprob.algebra.identities import is_zero
from symprob.algebra.rational import factorise
from symprob.algebra.rewriting import real_and_imaginary, real_part
from symprob.algebra.signs import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    opposite,
)
from symprob.results.derivation import Step
from symprob.results.errors import NoMethodError

T = TypeVar("T")

MOST_CASES = 200
RELATIONS = {
    POSITIVE: relations.gt,
    NONNEGATIVE: relations.ge,
    NEGATIVE: relations.lt,
    NONPOSITIVE: relations.le,
    ZERO: relations.eq,
    NONZERO: relations.ne,
}


class Split(Exception):
    """The way on depends on the sign of `margin`: one case for each mask of signs."""

    def __init__(self, margin: Expr, masks: tuple[int, ...]) -> None:
        self.margin, self.masks = margin, masks


class Divergent(Exception):
    """A rule's condition for convergence fails on the whole domain."""


class Impossible(Exception):
    """This case holds no point, though the domain could not tell."""


def having_sign(e: Expr, mask: int) -> Boolean:
    return RELATIONS[mask](e, 0)


@dataclass
class Work:
    domain: Domain
    conditions: list[Boolean] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    trusted: bool = True  # False once the result rests on SymPy's integrate, summation or limit
    effort: int = 0  # 1 admits hypergeometric functions; 2 admits SymPy's own algorithms
    depth: int = 0
    attempts: Iterator[int] = field(default_factory=count)  # of rules, shared within one integral
    tried: tuple[str, ...] = ()  # the substitutions that led here, which must not be undone
    infinitesimals: frozenset[Symbol] = frozenset()  # exponents to differentiate by, at 0

    def branch(self, *constraints: Boolean, integers: tuple[Symbol, ...] = ()) -> Work:
        """A scratch copy, on a narrower domain. What it finds counts only once it is adopted."""
        domain = self.domain.given(*constraints, integers=integers)
        return replace(self, domain=domain, conditions=[], steps=[])

    def adopt(self, branch: Work) -> None:
        for condition in branch.conditions:
            self.require(condition)
        self.steps += branch.steps
        self.trusted &= branch.trusted

    def step(self, reason: str, left: Basic | None = None, right: Basic | None = None) -> None:
        self.steps.append(Step(reason, left, right))

    def require(self, condition: Boolean) -> None:
        """Go on only where the condition holds: elsewhere the integral or sum diverges."""
        condition = self._at_zero(condition)
        truth = self.domain.holds(condition)
        if truth is False:
            raise Divergent
        if truth is None:
            self.conditions.append(condition)
            self.domain = self.domain.given(condition)

    def require_positive(self, e: Expr) -> None:
        """Require a positive real part."""
        self.require(relations.gt(real_part(e), 0))

    def insist_nonzero(self, divisor: Expr) -> None:
        """A zero at a real parameter is removable. One at a whole parameter needs its own case."""
        parts = [part for part in real_and_imaginary(factorise(divisor)) if part != 0]
        counted = all(
            part.free_symbols <= self.domain.integers and part.is_polynomial() for part in parts
        )
        if counted and len(parts) == 1 and not self.decide(relations.ne(parts[0], 0)):
            raise NoMethodError("the rule divides by 0 here")

    def sign(self, e: Expr) -> int:
        """1, -1 or 0."""
        return {POSITIVE: 1, NEGATIVE: -1, ZERO: 0}[self._among(e, (POSITIVE, NEGATIVE, ZERO))]

    def at_most(self, a: Expr, b: Expr) -> bool:
        """Whether a <= b, for a caller to whom either answer will do when they are equal."""
        if a is S.NegativeInfinity or b is S.Infinity:
            return True
        if a is S.Infinity or b is S.NegativeInfinity:
            return False
        return self._among(b - a, (NONNEGATIVE, NEGATIVE), loosely=True) == NONNEGATIVE

    def decide(self, condition: Boolean) -> bool:
        if isinstance(condition, Rel):
            if condition.lhs == condition.rhs:
                return bool(allowed_signs(condition) & ZERO)
            allowed = allowed_signs(condition)
            if allowed in (ZERO, NONZERO):
                return self._among(relations.margin(condition), (NONZERO, ZERO)) == allowed
            return self._among(relations.margin(condition), (allowed, ANY ^ allowed)) == allowed
        if isinstance(condition, And | Or):
            if (known := self.domain.holds(condition)) is not None:
                return known
            return (all if isinstance(condition, And) else any)(map(self.decide, condition.args))
        if isinstance(condition, Not):
            return not self.decide(condition.args[0])
        if condition not in (S.true, S.false):
            raise NoMethodError(f"cannot decide {condition}")
        return bool(condition)

    def _among(self, e: Expr, masks: tuple[int, ...], loosely: bool = False) -> int:
        """The one of these masks that holds e's sign. Loosely, 0 may count as negative."""
        e = self._at_zero(e)

        def possible(sign: int) -> tuple[int, ...]:
            sign = NEGATIVE if loosely and sign == NONPOSITIVE else sign
            return tuple(mask for mask in masks if mask & sign)

        if len(left := possible(self.domain.sign(e))) == 1:
            return left[0]
        if e.is_number or e.has(S.ImaginaryUnit, S.NaN, S.Infinity, S.NegativeInfinity):
            if is_zero(e, self.domain):
                return next(mask for mask in masks if mask & ZERO)
            raise NoMethodError(f"cannot find the sign of {relations.spelled(e)}")
        if self.domain.is_evidently_empty():
            raise Impossible
        # Ask about one factor at a time, so that the cases are stated simply.
        product = factorise(e)
        if len(left := possible(self.domain.sign(product))) == 1:
            return left[0]
        signs = {factor: self.domain.sign(factor) for factor in Mul.make_args(product)}
        unknown = [factor for factor, sign in signs.items() if sign not in (POSITIVE, NEGATIVE)]
        unknown.sort(key=lambda factor: signs[factor] & NONZERO != NONZERO)
        base, power = unknown[0].args if unknown[0].is_Pow else (unknown[0], S.One)
        if len(unknown) == 1 and power.is_odd and power > 0:
            flipped = list(signs.values()).count(NEGATIVE) % 2
            masks = tuple(opposite(mask) if flipped else mask for mask in left)
            side = self.domain.sign(
                base
            )  # for a base that is never negative, "not 0" is "positive"
            raise Split(base, tuple(mask & side if mask == NONZERO else mask for mask in masks))
        if not power.is_Integer:
            raise Split(product, left)
        finer = (NONNEGATIVE, NEGATIVE) if loosely else (POSITIVE, NEGATIVE, ZERO)
        cases = tuple(mask for mask in finer if mask & self.domain.sign(base))
        raise Split(base, cases) if len(cases) > 1 else Split(product, left)

    def _at_zero(self, e: Basic) -> Basic:
        return e.xreplace(dict.fromkeys(self.infinitesimals, S.Zero)) if self.infinitesimals else e

    def variable(self, names: str, *beside: Basic) -> Symbol:
        """A variable to bind, under the first of these names that nothing in sight has."""
        in_sight = self.domain.symbols.union(self.infinitesimals, *(e.free_symbols for e in beside))
        taken = {symbol.name for symbol in in_sight}
        choices = names.split()
        numbered = (f"{choices[0]}_{n}" for n in range(1, len(taken) + 2))
        return _bound(next(name for name in (*choices, *numbered) if name not in taken))


@cache
def _bound(name: str) -> Symbol:
    return Dummy(name)


@dataclass(frozen=True)
class Case(Generic[T]):
    """One outcome of a derivation: where `constraints` hold it gave `value`, in `work`."""

    constraints: tuple[Boolean, ...]
    value: T
    work: Work


def in_cases(
    work: Work,
    derive: Callable[[Work], T],
    about: Collection[Symbol] | None = None,
    continuous: Collection[Symbol] = (),
) -> Iterator[Case[T]]:
    """Run a derivation once in each case that it asks about, of these symbols or of any.

    A case that is a null set in the `continuous` symbols is left out.
    """
    waiting: list[tuple[Boolean, ...]] = [()]
    for _ in range(2 * MOST_CASES):
        if not waiting:
            return
        constraints = waiting.pop()
        branch = work.branch(*constraints)
        try:
            value = derive(branch)
        except Impossible:
            continue
        except Split as split:
            if about is not None and not split.margin.has(*about):
                raise
            allowed = NONZERO if _varies_smoothly(split.margin, continuous) else ANY
            cases = [having_sign(split.margin, m & allowed) for m in split.masks if m & allowed]
            if any(case in constraints for case in cases):
                raise NoMethodError(
                    f"cannot find the sign of {relations.spelled(split.margin)}"
                ) from None
            waiting += [(*constraints, case) for case in reversed(cases)]
        else:
            yield Case(constraints, value, branch)
    raise NoMethodError(f"the answer has more than {MOST_CASES} cases")


def _varies_smoothly(e: Expr, symbols: Collection[Symbol]) -> bool:
    """Whether e moves with the symbols and is nowhere flat, so that its zeros are a null set."""
    flat = e.atoms(floor, ceiling, Abs, Min, Max, Mod)
    return e.has(*symbols) and not any(call.has(*symbols) for call in flat)


def inert(kind: type[Integral | Sum], f: Expr, *limits: tuple[Expr, Expr, Expr]) -> Expr:
    """An integral or sum for show, built without SymPy's rewriting of the integrand."""
    node = Expr.__new__(kind, f, *(Tuple(*limit) for limit in limits))
    node.is_commutative = True
    return node
