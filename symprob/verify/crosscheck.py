"""Holds a derived formula against the numeric route, which evaluates the question itself."""

from __future__ import annotations

import cmath
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import mpmath
from sympy import Dummy, Expr, I, Pow, Symbol, cos, sin

from symprob.algebra.domain import Domain
from symprob.algebra.identities import is_zero
from symprob.algebra.relations import eq
from symprob.algebra.rewriting import CALCULUS, substitute
from symprob.algebra.tidy import simplified
from symprob.model.model import Model
from symprob.model.processes import large_sample, with_symbolic_size
from symprob.model.quantities import CharacteristicFunction, Density, Expectation, Quantity
from symprob.numeric.formulas import holds_at, value_at
from symprob.numeric.points import generic_points
from symprob.numeric.route import estimator
from symprob.results.derivation import Comparison, CrossCheck, Estimate, Point
from symprob.results.errors import InputError, NoMethodError
from symprob.results.options import Options
from symprob.symbolic.route import formula_branches, setting_of

POINTS = 3
SAFETY = 10  # times a quadrature's error bound
STANDARD_ERRORS = 5
_ROUNDING = 1e-10  # relative; what double precision may lose in a density
_COARSEST = {False: 1e-3, True: 0.1}  # a relative error past this tests nothing; True: simulated

Number = float | complex


def is_formula(e: Expr) -> bool:
    return not e.has(Quantity, *CALCULUS)


def formula_at(formula: Expr, point: Point) -> Number | None:
    """The formula in double precision; None where it cannot be evaluated, or does not fit."""
    try:
        value = value_at(formula, point, 15)
    except NoMethodError:
        return None
    number = complex(value) if isinstance(value, mpmath.mpc) else float(value)
    return None if cmath.isinf(number) and mpmath.isfinite(value) else number


def tolerance(estimate: Estimate) -> float:
    if estimate.simulated:  # a mean of terms near 1 that cancel is no nearer 0 than their rounding
        return STANDARD_ERRORS * estimate.error + _ROUNDING * abs(estimate.value) + 1e-14
    return SAFETY * estimate.error + _ROUNDING * abs(estimate.value)


def agrees(value: Number, estimate: Estimate | None) -> bool | None:
    """Whether an estimate bears a value out; None if it is too rough to say."""
    if estimate is None:
        return None
    if not (cmath.isfinite(value) and cmath.isfinite(estimate.value)):
        if estimate.simulated:
            return None
        return value == estimate.value or (cmath.isnan(value) and cmath.isnan(estimate.value))
    if abs(value - estimate.value) > tolerance(estimate) + 1e-300:
        return False
    return True if estimate.error <= _COARSEST[estimate.simulated] * (abs(value) or 1) else None


class Question:
    """An expression in quantities, as the numeric route sees it."""

    def __init__(self, expression: Expr, model: Model, options: Options) -> None:
        self.expression, self.model, self.options = expression, model, options
        self.symbols = model.parameters_of(expression)
        self._known: dict[frozenset[tuple[Symbol, object]], Estimate | None] = {}

    @cached_property
    def _estimator(self) -> Callable[[Point], Estimate | None]:
        try:
            return estimator(self.expression, self.model)
        except NoMethodError:
            return lambda point: None

    def quadrature(self, point: Point) -> Estimate | None:
        if large_sample(self.expression, self.model):
            return None
        key = frozenset(item for item in point.items() if item[0] in self.symbols)
        if key not in self._known:
            try:
                self._known[key] = self._estimator(point)
            except NoMethodError:
                self._known[key] = None
            except InputError:  # an impossible condition: at other points it may be possible
                if not point:
                    raise
                self._known[key] = None
        return self._known[key]

    def simulation(self, point: Point) -> Estimate | None:
        from symprob.numeric.simulation import simulate

        if large_sample(self.expression, self.model):
            return None
        try:
            return simulate(
                self.expression, self.model, point, self.options.draws, self.options.seed
            )
        except (NoMethodError, InputError):
            return None

    def side_by_side(self, formula: Expr | None, points: Iterable[Point]) -> tuple[Comparison, ...]:
        return tuple(
            Comparison(
                point,
                None if formula is None else formula_at(formula, point),
                self.quadrature(point),
                self.simulation(point),
            )
            for point in points
        )

    def cross_check(self, formula: Expr, domain: Domain, count: int = POINTS) -> Evidence:
        """Compare at generic points: by quadrature, or by simulation where that says nothing."""
        if large := large_sample(self.expression, self.model):
            return self._at_small_sizes(formula, domain, large)
        points = generic_points(domain, self.symbols | formula.free_symbols, count)
        if self.expression.has(sin, cos, I, CharacteristicFunction) or self._alternates():
            points += self._coincidences(domain)
        values = [(point, formula_at(formula, point)) for point in points]
        # 0/0 at a point is a removable singularity, and says nothing.
        usable = [(p, v) for p, v in values if v is not None and (formula.is_Atom or v == v)]
        evidence = Evidence([Comparison(p, v, self.quadrature(p)) for p, v in usable], len(points))
        if evidence.passed is None:
            rows = [Comparison(p, v, None, self.simulation(p)) for p, v in usable[:2]]
            evidence = Evidence(rows, len(points))
        if evidence.passed is None and points and (typical := self._at_the_mean(points[0], domain)):
            row = Comparison(typical, formula_at(formula, typical), None, self.simulation(typical))
            evidence = Evidence([row], 1)
        return evidence

    def _at_the_mean(self, point: Point, domain: Domain) -> Point | None:
        """A moderate point may be far in a density's tail, where no draw falls."""
        q = self.expression
        if not (isinstance(q, Density) and q.args[1].is_Symbol):
            return None
        mean = Question(Expectation(q.subject, given=q.given), self.model, self.options)
        found, x = mean.simulation(point), q.args[1]
        if found is None or not cmath.isfinite(found.value + found.error):
            return None
        places = 0 if x in domain.integers else 2
        moved = {**point, x: round(Fraction(found.value.real), places)}
        try:
            return moved if all(holds_at(c, moved) for c in domain.constraints) else None
        except NoMethodError:
            return None

    def _alternates(self) -> bool:
        return any(power.base == -1 for power in self.expression.atoms(Pow))

    def _coincidences(self, domain: Domain) -> list[Point]:
        """Waves cancel at whole frequencies, but for those that are 0, 1 or equal."""
        whole = sorted(self.symbols & domain.integers, key=str)
        cases = [eq(n, value) for n in whole for value in (0, 1)] + [
            eq(*pair) for pair in combinations(whole, 2)
        ]
        possible = [case for case in cases if domain.holds(case) is None]
        return [
            point
            for case in possible
            for point in generic_points(domain.given(case), self.symbols, 1)
        ]

    def _at_small_sizes(self, formula: Expr, domain: Domain, size: Expr) -> Evidence:
        """Derive it for any size of sample: that must pass, and give this formula at this size."""
        n = Dummy("n")
        expression, model = with_symbolic_size(self.expression, self.model, size, n)
        setting = setting_of([expression], model, domain)
        general = Question(expression, model, self.options)
        for branch in formula_branches([expression], 0, setting):
            here = branch.domain.given(eq(n, size))
            if branch.value is not None and not here.is_empty():
                at_size = simplified(substitute(branch.value, {n: size}), domain)
                if is_zero(at_size - formula, domain):
                    return general.cross_check(branch.value, branch.domain)
        return Evidence((), 0)


class Evidence:
    """Comparisons, and what they come to. `passed` is None if none of them says anything."""

    def __init__(self, comparisons: Sequence[Comparison], tried: int) -> None:
        self.tried = tried
        verdicts = [(row, _verdict(row)) for row in comparisons]
        self.failed = [row for row, verdict in verdicts if verdict is False]
        self.agreed = [row for row, verdict in verdicts if verdict]
        self.passed = False if self.failed else True if self.agreed else None

    def __add__(self, other: Evidence) -> Evidence:
        rows = self.failed + self.agreed + other.failed + other.agreed
        return Evidence(rows, self.tried + other.tried)

    def summary(self) -> str:
        if self.failed:
            row = self.failed[0]
            estimate = _estimates(row)[-1]
            at = ", ".join(f"{symbol} = {value}" for symbol, value in row.point.items())
            found = (
                f"the formula gives {row.formula:.8g} and {estimate.method} {estimate.value:.8g}"
            )
            return f"at {at} {found}" if at else found
        if not self.agreed:
            return "neither quadrature nor simulation could evaluate the question"
        estimates = [(row.formula or 0, _estimates(row)[0]) for row in self.agreed]
        methods = " and ".join(dict.fromkeys(estimate.method for _, estimate in estimates))
        count = len({frozenset(row.point.items()) for row in self.agreed})
        where = f" at {count} point{'s' * (count > 1)}" if self.agreed[0].point else ""
        if any(estimate.simulated for _, estimate in estimates):
            return f"agrees with {methods}{where}, within {STANDARD_ERRORS} standard errors"
        finite = [digits(value, e) for value, e in estimates if cmath.isfinite(value)]
        return f"agrees with {methods}{where}" + (f", to {min(finite)} digits" if finite else "")

    def record(self) -> CrossCheck:
        return CrossCheck(self.summary(), (*self.failed, *self.agreed))


def _estimates(row: Comparison) -> list[Estimate]:
    return [estimate for estimate in (row.quadrature, row.simulation) if estimate is not None]


def _verdict(row: Comparison) -> bool | None:
    verdicts = [] if row.formula is None else [agrees(row.formula, e) for e in _estimates(row)]
    return False if False in verdicts else True if True in verdicts else None


def digits(value: Number, estimate: Estimate) -> int:
    gap = max(abs(value - estimate.value), estimate.error, 1e-15 * abs(value), 1e-300)
    return max(0, min(15, int(-mpmath.log10(gap / (abs(value) or 1)))))
