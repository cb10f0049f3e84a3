"""The joint law of some variables as terms, and integrals against it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sympy import Expr

from symprob.algebra.functions import derivative
from symprob.model.laws import Law, Piece
from symprob.numeric import terms
from symprob.numeric.inversion import Root, jacobian, roots, slope_of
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
    root_of_line,
    sub,
    substitute,
    term,
)
from symprob.numeric.translation import Bindings, Translator
from symprob.results.errors import NoMethodError

MOST_CASES = 4096
MOST_VARIABLES = 16
_MOST_PARTS = 64
_CORNERS = COMPARISONS | {"max", "abs", "floor", "mod"}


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

    def over(self, *variables: Term) -> Case:
        if len(self.variables) + len(variables) > MOST_VARIABLES:
            raise NoMethodError("there are too many variables")
        return replace(self, variables=(*self.variables, *variables))

    def binding(self, values: Bindings) -> Case:
        return replace(self, bound={**self.bound, **values})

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

    def of_normals(self) -> Term:
        """The total, for weights that are all normal densities: each integral has a closed form."""
        parts = list(factors(mul(*self.weights)))
        for x in reversed(self.variables):
            inside = [part for part in parts if x in part.free]
            plain = all(part.op == "exp" for part in inside)
            powers = polynomial(add(*(part.args[0] for part in inside)), x) if plain else ()
            if len(powers) != 3:
                return self.total()
            c, b, a = powers
            peak = sub(c, terms.div(mul(b, b), mul(terms.number(4), a)))
            width = terms.power(terms.div(terms.PI, terms.neg(a)), terms.HALF)
            parts = [*(part for part in parts if x not in part.free), width, term("exp", peak)]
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
            found = self.extended(found, law)
        return found

    def extended(self, found: list[Case], law: Law) -> list[Case]:
        if len(found) * len(law.pieces) > MOST_CASES:
            raise NoMethodError("the laws have too many combinations of pieces")
        return [self._with_piece(case, piece) for case in found for piece in law.pieces]

    def _with_piece(self, case: Case, piece: Piece) -> Case:
        own = self.of_piece(piece, case.bound)
        extra = [self.translate(piece.weight, own.bound)]
        if not piece.normalised:
            extra.append(self.constant(piece, case.bound))
        both = Case(own.bound, case.variables, case.weights + own.weights).over(*own.variables)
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

    def pinned(self, case: Case, subject: Expr, value: Term, jumps: bool) -> list[Case]:
        """Weigh a case by the density or mass of a subject at a value.

        With `jumps`, the subject is discrete even if it depends on continuous variables.
        """
        function = self.translate(subject, case.bound)
        if case.solved and not function.free.isdisjoint(case.variables):
            raise NoMethodError("two functions of the same variables cannot both be fixed")
        if jumps:
            return [_at_a_mass(case, sub(function, value))]
        found = []
        for part, smooth in _smooth_parts(case, function):
            found += self._at_a_density(part, smooth, value, subject)
        return found

    def _at_a_density(self, case: Case, function: Term, value: Term, subject: Expr) -> list[Case]:
        margin = sub(function, value)
        continuous = _continuous_in(margin, case)
        if not continuous:
            return [_at_a_mass(case, margin)]
        x, found = _solved_for(continuous, case, function, value)
        if flat := next(_vanishing(function, x, case), None) if found else None:
            vanishes, without = flat
            return [
                *self._at_a_density(case.times(terms.negation(vanishes)), function, value, subject),
                *self._at_a_density(case.times(vanishes), without, value, subject),
            ]
        case = replace(case, thinness=case.thinness + 1)
        if found:
            return [case.times(weight).without(x, at) for at, weight in found]
        if len(continuous) > 1 or not function.is_formula:
            raise NoMethodError("this function of the variables has no numeric density")
        order = sorted(case.variables, key=lambda v: (not v.data.discrete, v is not x))
        slope = self._slope(case, function, x, subject)
        return [replace(case, variables=tuple(order), solved=(x, margin)).times(jacobian(slope))]

    def _slope(self, case: Case, function: Term, x: Term, subject: Expr) -> Term:
        try:
            return slope_of(function, x)
        except NoMethodError:  # SymPy knows the derivatives of more functions
            names = [name for name, t in case.bound.items() if x in t.free]
            if len(names) > 1 or not names[0].is_Symbol or case.bound[names[0]] is not x:
                raise
            return self.translate(derivative(subject, names[0]), case.bound)


def _solved_for(
    continuous: list[Term], case: Case, function: Term, value: Term
) -> tuple[Term, list[Root]]:
    """The simplest variable to solve for, and its roots; none if they must be searched for."""
    margin = sub(function, value)
    slopes = {x: line[1] for x in continuous if len(line := polynomial(margin, x)) == 2}
    if slopes:
        x = min(slopes, key=lambda x: slopes[x].op != "number")
        return x, [Root(root_of_line(margin, x), jacobian(slopes[x]))]
    if sum(not x.data.discrete for x in case.variables) == 1:
        return continuous[0], []
    solutions = [(x, found) for x in continuous if (found := roots(function, value, x))]
    return min(solutions, key=lambda pair: len(pair[1]), default=(continuous[0], []))


def _vanishing(function: Term, x: Term, case: Case) -> Iterator[tuple[Term, Term]]:
    """Conditions under which a coefficient of x is 0, each with the function as it is then."""
    line = polynomial(function, x)
    products = line[1:] if len(line) == 2 else terms.subterms(function, x)
    for factor in (f for product in products for f in factors(product)):
        vanishes = compare("zero", factor)
        steady = factor.op in ("symbol", "add") and not _continuous_in(factor, case)
        if steady and factor.free and terms.negation(vanishes) not in case.weights:
            yield (
                vanishes,
                line[0] if len(line) == 2 else substitute(function, {factor: terms.ZERO}),
            )


def _continuous_in(t: Term, case: Case) -> list[Term]:
    return [x for x in reversed(case.variables) if x in t.free and not x.data.discrete]


def _at_a_mass(case: Case, margin: Term) -> Case:
    for x in () if _continuous_in(margin, case) else reversed(case.variables):
        if polynomial(margin, x)[1:] in ((ONE,), (MINUS_ONE,)):
            root = root_of_line(margin, x)
            return case.without(x, root).times(terms.is_whole(root))
    return case.times(compare("zero", margin))


def _smooth_parts(case: Case, function: Term) -> list[tuple[Case, Term]]:
    """Split a case until a function has no corner or jump in the continuous variables."""
    waiting, found = [(case, function)], []
    while waiting:
        case, function = waiting.pop()
        parts = (p for x in _continuous_in(function, case) for p in terms.subterms(function, x))
        corners = [p for p in parts if p.op in _CORNERS] if function.is_formula else []
        if not corners:
            found.append((case, function))
            continue
        if len(found) + len(waiting) > _MOST_PARTS:
            raise NoMethodError("the function has too many parts")
        corner = min(corners, key=lambda part: len(terms.parts_of(part)))
        for part, form in _forms(case, corner):
            waiting.append((part, substitute(function, {corner: form})))
    return found


def _forms(case: Case, corner: Term) -> list[tuple[Case, Term]]:
    """The smooth forms that a term takes, each with the case in which it does."""
    a, b = corner.args[0], corner.args[-1]
    if corner.op in ("floor", "mod"):
        k = terms.variable(discrete=True)
        excess = sub(a if corner.op == "floor" else terms.div(a, b), k)
        case = replace(case, variables=(k, *case.variables))
        case = case.times(compare("nonnegative", excess), compare("positive", sub(ONE, excess)))
        return [(case, k if corner.op == "floor" else sub(a, mul(b, k)))]
    if corner.op in ("max", "abs"):
        b = b if corner.op == "max" else terms.neg(a)
        return [
            (case.times(compare("positive", sub(a, b))), a),
            (case.times(compare("nonnegative", sub(b, a))), b),
        ]
    return [(case.times(corner), ONE), (case.times(terms.negation(corner)), terms.ZERO)]
