"""The joint law of some variables as terms, and integrals against it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from sympy import Expr

from symprob.algebra.functions import derivative
from symprob.model.laws import Law, Piece
from symprob.model.quantities import Quantity
from symprob.numeric import terms
from symprob.numeric.terms import (
    COMPARISONS,
    CONDITIONS,
    MINUS_ONE,
    ONE,
    Term,
    add,
    ceiling,
    compare,
    factors,
    floor,
    is_variable,
    mul,
    polynomial,
    power,
    root_of_line,
    sub,
    substitute,
    term,
)
from symprob.numeric.translation import Bindings, Translator
from symprob.results.errors import NoMethodError

MOST_CASES = 4096


@dataclass(frozen=True)
class Case:
    """One piece of each law: the product of `weights`, over the `variables` that are left."""

    bound: Bindings
    variables: tuple[Term, ...] = ()
    weights: tuple[Term, ...] = ()
    thinness: int = 0  # how many continuous variables have been pinned
    solved: tuple[Term, Term] | None = None  # a variable that runs over the roots of a margin

    def times(self, *weights: Term) -> Case:
        guarded = (_as_weight(part) for weight in weights for part in factors(weight))
        return replace(self, weights=(*self.weights, *guarded))

    def without(self, x: Term, value: Term) -> Case:
        """The case with a variable replaced by its value."""
        values = {x: value}
        return replace(
            self,
            bound={name: substitute(t, values) for name, t in self.bound.items()},
            variables=tuple(v for v in self.variables if v is not x),
            weights=tuple(substitute(weight, values) for weight in self.weights),
        )

    def total(self, body: Term = ONE) -> Term:
        """The integral or sum of the body against the weights."""
        parts = list(factors(mul(*self.weights, body)))
        for x in reversed(self.variables):
            root = self.solved[1] if self.solved and self.solved[0] is x else None
            parts = _eliminated(x, parts, root)
        return mul(*parts)


def _as_weight(t: Term) -> Term:
    """A factor that may vanish is marked, so that its zero can cancel an infinite value."""
    positive = t.op in ("number", "constant", "exp", "gamma", "beta", "pow", "weight")
    return t if positive or t.op in CONDITIONS else term("weight", t)


def _eliminated(x: Term, parts: list[Term], margin: Term | None) -> list[Term]:
    """Integrate x out of a product. Linear conditions on it become the limits."""
    outside, inside = [], []
    lows: list[tuple[Term, Term]] = []  # each bound, and the limit that it makes
    highs: list[tuple[Term, Term]] = []
    for part in parts:
        line = polynomial(part.args[0], x) if part.op in COMPARISONS else ()
        if x not in part.free:
            outside.append(part)
        elif (
            len(line) != 2 or line[1].op != "number" or (part.op == "zero" and not x.data.discrete)
        ):
            inside.append(part)
        else:
            root = least = most = root_of_line(part.args[0], x)
            if x.data.discrete and part.op in ("positive", "inside"):
                least, most = add(floor(root), ONE), sub(ceiling(root), ONE)
            if line[1].data > 0 or part.op == "zero":
                lows.append((root, least))
            if line[1].data < 0 or part.op == "zero":
                highs.append((root, most))
    # That there is room between the limits narrows the range of the variables further out.
    gaps = (sub(high, low) for low, _ in lows for high, _ in highs)
    outside += [compare("nonnegative", gap) for gap in gaps if any(map(is_variable, gap.free))]
    lo, hi = terms.largest(end for _, end in lows), terms.smallest(end for _, end in highs)
    # A fourth argument marks a total that has a value only if it converges absolutely.
    op = "roots" if margin else "sum" if x.data.discrete else "integral"
    return [*outside, term(op, mul(*inside), lo, hi, margin or ONE, data=x)]


class Measure:
    """Builds the cases of joint laws, and pins their variables."""

    def __init__(self, translate: Translator) -> None:
        self.translate = translate

    def cases(self, laws: Iterable[Law], bound: Bindings) -> list[Case]:
        found = [Case(bound)]
        for law in laws:
            if len(found) * len(law.pieces) > MOST_CASES:
                raise NoMethodError("the laws have too many combinations of pieces")
            found = [self._with_piece(case, piece) for case in found for piece in law.pieces]
        return found

    def _with_piece(self, case: Case, piece: Piece) -> Case:
        own = self.of_piece(piece, case.bound)
        extra = [self.translate(piece.weight, own.bound)]
        if not piece.normalised:
            extra.append(self.constant(piece, case.bound))
        both = Case(own.bound, case.variables + own.variables, case.weights + own.weights)
        return both.times(*extra)

    def of_piece(self, piece: Piece, bound: Bindings) -> Case:
        """A piece alone, without its weight, and without its constant if it is a kernel."""
        fresh = {name: terms.variable(name in piece.discrete) for name in piece.free}
        inner = {**bound, **fresh}
        for name, value in piece.fixed:
            inner[name] = self.translate(value, inner)
        region = factors(mul(*(self.translate(condition, inner) for condition in piece.region)))
        if not piece.discrete:  # a density has no particular value on the edge of its region
            region = tuple(term("inside", *c.args) if c.op == "positive" else c for c in region)
        return Case(inner, tuple(fresh.values())).times(
            *region, self.translate(piece.density, inner)
        )

    def constant(self, piece: Piece, bound: Bindings) -> Term:
        return term("normaliser", self.of_piece(piece, bound).total())

    def pinned(self, case: Case, subject: Expr, value: Term, jumps: bool) -> Case:
        """Weigh a case by the density or mass of a subject at a value.

        With `jumps`, the subject is discrete even if it depends on continuous variables.
        """
        margin = sub(self.translate(subject, case.bound), value)
        involved = [x for x in reversed(case.variables) if x in margin.free]
        continuous = [x for x in involved if not x.data.discrete]
        if case.solved and involved:
            raise NoMethodError("two functions of the same variables cannot both be fixed")
        slopes = {
            x: line[1] for x in continuous or involved if len(line := polynomial(margin, x)) == 2
        }
        if jumps or not continuous:
            x = next((x for x, slope in slopes.items() if slope in (ONE, MINUS_ONE)), None)
            if x is None or continuous:
                return case.times(compare("zero", margin))
            root = root_of_line(margin, x)
            return case.without(x, root).times(terms.is_whole(root))
        case = replace(case, thinness=case.thinness + 1)
        if slopes:
            x = min(slopes, key=lambda x: slopes[x].op != "number")
            return case.without(x, root_of_line(margin, x)).times(_jacobian(slopes[x]))
        x, names = continuous[0], [n for n, t in case.bound.items() if continuous[0] in t.free]
        others = [v for v in case.variables if v is not x]
        alone = all(v.data.discrete for v in others) and len(names) == 1
        if not alone or subject.has(Quantity):
            raise NoMethodError("this function of the variables has no numeric density yet")
        slope = self.translate(derivative(subject, names[0]), case.bound)
        return replace(case, variables=(*others, x), solved=(x, margin)).times(_jacobian(slope))


def _jacobian(slope: Term) -> Term:
    size = terms.number(abs(slope.data)) if slope.op == "number" else term("abs", slope)
    return power(size, MINUS_ONE)
