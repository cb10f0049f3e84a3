"""Holds a formula in symbolic dimension against cubature, at small random matrices."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import numpy as np
from sympy import Expr

from symprob.model.matrices import MatrixQuantity
from symprob.numeric.matrices import MatrixEstimate, cubature, simulation
from symprob.numeric.matrix_points import MatrixSpace
from symprob.numeric.matrix_values import MatrixPoint, UndefinedError, Values
from symprob.results.derivation import Comparison, CrossCheck, Estimate, Point
from symprob.results.errors import NoMethodError
from symprob.results.options import Options
from symprob.verify.crosscheck import POINTS, SAFETY

Pair = tuple[Expr, Expr]
"""An expression with quantities in it, and the formula that was derived for it."""

METHOD = "Gauss-Hermite cubature"
_ROUNDING = 1e-8  # relative to the largest entry; inverses lose digits
_COARSEST = 1e-5
_NO_VALUE = (UndefinedError, NoMethodError, np.linalg.LinAlgError, FloatingPointError)


@dataclass
class MatrixEvidence:
    rows: list[Comparison] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    failed: bool = False

    @property
    def passed(self) -> bool:
        return bool(self.shapes) and not self.failed

    def record(self) -> CrossCheck:
        if not self.rows:
            return CrossCheck("no matrices were found at which it could be evaluated")
        verb, shapes = (
            ("differs from", self.shapes[-1:]) if self.failed else ("agrees with", self.shapes)
        )
        where = "; ".join(filter(None, dict.fromkeys(shapes)))
        summary = f"{verb} {METHOD} at random matrices" + (f" with {where}" if where else "")
        return CrossCheck(summary, tuple(self.rows))


def cross_check(pairs: Sequence[Pair], space: MatrixSpace, options: Options) -> MatrixEvidence:
    evidence = MatrixEvidence()
    for point in space.moderate_points():
        if (outcomes := compared(pairs, point, options)) is None:
            continue
        evidence.rows += [row for row, _ in outcomes]
        evidence.shapes.append(", ".join(f"{n} = {point[n]}" for n in space.dimensions))
        evidence.failed = not all(agrees for _, agrees in outcomes)
        if evidence.failed or len(evidence.shapes) == POINTS:
            break
    return evidence


def compared(
    pairs: Iterable[Pair], point: MatrixPoint, options: Options
) -> list[tuple[Comparison, bool]] | None:
    """For each pair its figures and whether they agree; None if one cannot be evaluated there."""
    with suppress(*_NO_VALUE), np.errstate(over="raise", invalid="raise", divide="raise"):
        return [_compared(*pair, point, options) for pair in pairs]
    return None


def _compared(
    e: Expr, formula: Expr, point: MatrixPoint, options: Options
) -> tuple[Comparison, bool]:
    value, estimate = Values(point)(formula), cubature(e, point)
    # A density may be tiny and yet exact; any other value that small is a rounded zero.
    relative = any(q.kind in ("pdf", "mgf") for q in e.atoms(MatrixQuantity))
    scale = abs(estimate.value).max() + (0 if relative else 1)
    if estimate.error.max() > _COARSEST * scale or not scale:
        raise UndefinedError
    excess = abs(value - estimate.value) - SAFETY * estimate.error - _ROUNDING * scale
    agrees = bool(excess.max() <= 0)
    shown = np.unravel_index(np.argmax(abs(value) if agrees else excess), value.shape)
    note = "of a matrix one entry is shown, and all are compared" if value.size > 1 else ""

    def entry(whole: MatrixEstimate, method: str) -> Estimate:
        figures = float(whole.value[shown]), float(whole.error[shown])
        return Estimate(*figures, method, method != METHOD, note)

    sampled = None
    if options.simulate:
        with suppress(NoMethodError):
            sampled = entry(simulation(e, point, options), "simulation")
    row = Comparison(
        cast(Point, dict(point)), float(value[shown]), entry(estimate, METHOD), sampled
    )
    return row, agrees
