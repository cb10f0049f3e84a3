"""Linear inequalities over the rationals, decided by Fourier-Motzkin elimination."""

from __future__ import annotations

from typing import NamedTuple

from flint import fmpq
from sympy import Add, Expr, Rational, S

MOST_ROWS = 300  # elimination can square the number of rows; past this we give up


class Row(NamedTuple):
    """sum(coefficient * atom) + constant is positive (strict) or not negative."""

    coefficients: dict[Expr, fmpq]
    constant: fmpq
    strict: bool

    def expression(self, scale: fmpq) -> Expr:
        terms = (
            (c * scale, atom) for atom, c in (*self.coefficients.items(), (S.One, self.constant))
        )
        return Add(*(Rational(int(c.p), int(c.q)) * atom for c, atom in terms))

    def reversed(self, strict: bool) -> Row:
        return Row({atom: -c for atom, c in self.coefficients.items()}, -self.constant, strict)


def as_row(expression: Expr, strict: bool) -> Row:
    """Read a sum as linear in its terms, whatever they are."""
    coefficients: dict[Expr, fmpq] = {}
    constant = fmpq(0)
    for term in Add.make_args(expression):
        number, atom = term.as_coeff_Mul(rational=True)
        if atom is S.One:
            constant += fmpq(number.p, number.q)
        else:
            coefficients[atom] = coefficients.get(atom, 0) + fmpq(number.p, number.q)
    return Row(coefficients, constant, strict)


def infeasible(rows: list[Row]) -> bool:
    """True only if no real values of the atoms satisfy every row."""
    while True:
        lower: dict[Expr, list[Row]] = {}
        upper: dict[Expr, list[Row]] = {}
        for row in rows:
            if not row.coefficients and (row.constant < 0 or (row.strict and not row.constant)):
                return True
            for atom, coefficient in row.coefficients.items():
                (lower if coefficient > 0 else upper).setdefault(atom, []).append(row)
        # An atom bounded on one side only can always be chosen to satisfy its rows.
        if free := lower.keys() ^ upper.keys():
            rows = [row for row in rows if free.isdisjoint(row.coefficients)]
            continue
        if not lower or len(rows) > MOST_ROWS:
            return False
        atom = min(lower, key=lambda a: len(lower[a]) * len(upper[a]))
        rows = [row for row in rows if atom not in row.coefficients]
        rows += [_eliminate(atom, low, high) for low in lower[atom] for high in upper[atom]]


def _eliminate(atom: Expr, low: Row, high: Row) -> Row:
    weight = -low.coefficients[atom] / high.coefficients[atom]
    combined = dict(low.coefficients)
    for other, coefficient in high.coefficients.items():
        combined[other] = combined.get(other, 0) + weight * coefficient
    return Row(
        {other: c for other, c in combined.items() if c},
        low.constant + weight * high.constant,
        low.strict or high.strict,
    )
