"""The two sides of a claim at a point, from their formulas or from the numeric route."""

from __future__ import annotations

from collections.abc import Sequence

import mpmath
from sympy import Expr, Float, I, Rational, S

from symprob.algebra.domain import Domain
from symprob.algebra.rational import size
from symprob.algebra.rewriting import substitute
from symprob.algebra.signs import POSITIVE, ZERO
from symprob.algebra.tidy import tidy
from symprob.model.quantities import CharacteristicFunction
from symprob.numeric.formulas import value_at
from symprob.numeric.points import generic_points
from symprob.results.derivation import Comparison, Point
from symprob.results.errors import NoMethodError
from symprob.results.findings import Verdict, Witness
from symprob.results.options import Options
from symprob.verify.claims import ALLOWED, Claim, Reading, Ruling, holds_between
from symprob.verify.crosscheck import Evidence, Question, agrees, formula_at, is_formula, tolerance

_EXACT = mpmath.mpf(10) ** -25  # the relative error that we allow a 30-digit value
_LARGEST_SHOWN = 25  # a witness's value is shown as a decimal if its exact form is larger
_FAILS = {"=": "differ", "approx": "differ", "!=": "are equal"}


class Sides:
    def __init__(self, claim: Claim, options: Options) -> None:
        self.claim, self.written = claim, (claim.left, claim.right)
        self.questions = [
            None if is_formula(side) else Question(side, claim.model, options)
            for side in self.written
        ]
        cancelled = [quantity for side in claim.cancelled for quantity in side]
        self.symbols = claim.model.parameters_of(*self.written, *cancelled)
        self._complex = any(side.has(I, CharacteristicFunction) for side in self.written)

    def cross_check(self, formulas: Sequence[Expr], domain: Domain, count: int) -> Evidence | None:
        """None if neither side needed deriving. Each that did must pass."""
        checks = [
            question.cross_check(formula, domain, count)
            for question, formula, gone in zip(
                self.questions, formulas, self.claim.cancelled, strict=True
            )
            if question and not (gone and formula is S.NaN)
        ]
        doubtful = [check for check in checks if not check.passed]
        return doubtful[0] if doubtful else checks[0] if checks else None

    def side_by_side(
        self, formulas: Sequence[Expr | None], domain: Domain
    ) -> tuple[Comparison, ...]:
        points = generic_points(domain, self.symbols, 1)
        pairs = zip(self.questions, formulas, strict=True)
        return tuple(row for q, formula in pairs if q for row in q.side_by_side(formula, points))

    def exact(self, formulas: Sequence[Expr], point: Point) -> list[Reading] | None:
        """None at a removable singularity, and where plain algebra leaves the real line."""
        readings = [_precisely(formula, point) for formula in formulas]
        found = [reading for reading in readings if reading is not None]
        unreal = any(isinstance(reading.value, mpmath.mpc) for reading in found)
        if len(found) < 2 or (unreal and not self._complex and not any(self.questions)):
            return None
        return found

    def holds_exactly(self, formulas: Sequence[Expr], point: Point) -> bool | None:
        readings = self.exact(formulas, point)
        if readings is None:
            return None
        truth = holds_between(self.claim, *readings)
        if (
            truth is None
            and ALLOWED[self.claim.relation] != ZERO
            and mpmath.isfinite(readings[0].value)
        ):
            # A strict relation between sides that agree: their difference alone can tell.
            gap = _precisely(formulas[0] - formulas[1], point)
            exact_zero = (
                gap is not None and gap.value == 0 and _at(formulas[0] - formulas[1], point) == 0
            )
            if gap is not None and (gap.value != 0 or exact_zero):
                return holds_between(self.claim, gap, Reading(mpmath.mpf(0), 0))
        return truth

    def slack(self, formulas: Sequence[Expr], point: Point) -> float | None:
        """By how much an inequality holds, relative to the size of its sides."""
        readings = self.exact(formulas, point)
        values = [reading.value for reading in readings or ()]
        if not values or not all(isinstance(v, mpmath.mpf) and mpmath.isfinite(v) for v in values):
            return None
        gap = (
            values[0] - values[1]
            if ALLOWED[self.claim.relation] & POSITIVE
            else values[1] - values[0]
        )
        return float(gap / (1 + abs(values[0]) + abs(values[1])))

    def refutation(self, formulas: Sequence[Expr], point: Point, trusted: bool) -> Ruling | None:
        """A ruling on the formulas at a point, if the numeric route does not gainsay them there."""
        backing = []
        for question, formula in zip(self.questions, formulas, strict=True):
            if question is None or (formula is S.NaN and any(self.claim.cancelled)):
                continue
            value, estimate = formula_at(formula, point), question.quadrature(point)
            agreement = None if value is None else agrees(value, estimate)
            if agreement is False or (agreement is None and not trusted):
                return None
            checked = f"{estimate.method} at this point" if estimate and agreement else None
            backing.append(f"the derived formula, borne out by {checked or 'its cross-check'}")
        left, right = (shown(formula, point) for formula in formulas)
        how = "; ".join(dict.fromkeys(backing)) or "evaluated to 30 digits"
        return self.refuted(Witness(point, left, right, how, *self.claim.texts))

    def numeric(self, point: Point) -> list[Reading] | None:
        readings = []
        for side, question in zip(self.written, self.questions, strict=True):
            estimate = question and question.quadrature(point)
            if estimate:
                finite = mpmath.isfinite(value := mpmath.mpmathify(estimate.value))
                readings.append(Reading(value, tolerance(estimate) if finite else 0))
            elif question is None and (reading := _precisely(side, point)) is not None:
                readings.append(reading)
            else:
                return None
        return readings

    def is_absent(self, point: Point) -> bool:
        """Whether a quantity that is not claimed to be infinite or undefined is so here."""
        estimates = [question.quadrature(point) for question in self.questions if question]
        claimed = any(
            side.is_Atom and not side.is_finite and side.is_number for side in self.written
        )
        return not claimed and any(e and not mpmath.isfinite(e.value) for e in estimates)

    def holds_numerically(self, point: Point, insisted: bool) -> bool | None:
        """Where a quantity does not exist, the claim is judged only if its `for` insists."""
        if (absent := self.is_absent(point)) and not insisted:
            return None
        readings = self.numeric(point)
        if readings is None and absent and not all(self.questions):
            return False  # and the formula on the other side has a pole
        return None if readings is None else holds_between(self.claim, *readings)

    def numeric_refutation(self, point: Point) -> Ruling:
        values, backing = [], []
        for side, question in zip(self.written, self.questions, strict=True):
            estimate = question and question.quadrature(point)
            values.append(_decimal(estimate.value) if estimate else shown(side, point))
            if estimate and mpmath.isfinite(estimate.value):
                backing.append(f"by {estimate.method}, to within {estimate.error:.1g}")
            elif estimate:
                backing.append("by a test of the tails")
        return self.refuted(
            Witness(point, values[0], values[1], "; ".join(backing), *self.claim.texts)
        )

    def numeric_summary(self, points: Sequence[Point]) -> str:
        estimates = [e for q in self.questions if q for p in points if (e := q.quadrature(p))]
        methods = " and ".join(dict.fromkeys(estimate.method for estimate in estimates))
        errors = [tolerance(e) / abs(e.value) for e in estimates if 0 < abs(e.value) < mpmath.inf]
        worst = max((error for error in errors if error < 1), default=0)
        where = f" at {len(points)} points" if len(points) > 1 else ""
        return f"holds by {methods}{where}" + (
            f", to {int(-mpmath.log10(worst))} digits" if worst else ""
        )

    def refuted(self, witness: Witness) -> Ruling:
        claim = self.claim
        for question, value, name in zip(
            self.questions, (witness.left, witness.right), claim.texts, strict=True
        ):
            if question and (value is S.NaN or value.is_infinite):
                message = f"{name} is {'undefined' if value is S.NaN else 'infinite'}"
                return Ruling(Verdict.REFUTED, message + " here" * bool(witness.point), (), witness)
        message = f"the two sides {_FAILS.get(claim.relation, 'are not in this order')}"
        if claim.rounding and claim.relation == "=":
            message = "the value does not round to this decimal"
            if claim.rounding.significant < 2:
                message = "a decimal with one significant digit must be exact"
        return Ruling(Verdict.REFUTED, message, (), witness)


def _precisely(formula: Expr, point: Point) -> Reading | None:
    try:
        value = value_at(formula, point)
    except NoMethodError:
        return None
    if mpmath.isnan(value) and formula is not S.NaN:
        return None
    return Reading(value, _EXACT * abs(value) if mpmath.isfinite(value) else 0)


def _at(formula: Expr, point: Point) -> Expr:
    values = {symbol: Rational(v.numerator, v.denominator) for symbol, v in point.items()}
    return tidy(substitute(formula, values), Domain()).xreplace({S.ComplexInfinity: S.NaN})


def shown(formula: Expr, point: Point) -> Expr:
    """The exact value where that is short, else a decimal."""
    if all(max(abs(v.numerator), v.denominator) <= 1000 for v in point.values()):
        value = _at(formula, point)
        if size(value) <= _LARGEST_SHOWN and all(
            abs(r.p) + r.q < 10**12 for r in value.atoms(Rational)
        ):
            return value
    return _decimal(value_at(formula, point))


def _decimal(value: object) -> Expr:
    number = mpmath.mpmathify(value)
    if isinstance(number, mpmath.mpc):
        return _decimal(number.real) + I * _decimal(number.imag)
    return Float(number, 12)
