"""The values that symbols may take, and what follows about signs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import lcm

import sympy
from flint import fmpq
from sympy import And, Eq, Expr, Ne, Not, Or, Rel, S, Symbol
from sympy.logic.boolalg import Boolean

from symprob.algebra import signs
from symprob.algebra.functions import Indicator
from symprob.algebra.linear import Row, as_row, infeasible
from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import factorise
from symprob.algebra.relations import conjuncts, is_strict, margin, negate
from symprob.algebra.signs import ANY, DEFINITE, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, ZERO

_DEEPEST_REWRITE = 3
_LARGEST_REWRITTEN = 12  # terms


def allowed_signs(relation: Rel) -> int:
    """The signs of its margin for which a relation holds."""
    if isinstance(relation, Eq | Ne):
        return ZERO if isinstance(relation, Eq) else NONZERO
    return POSITIVE if is_strict(relation) else NONNEGATIVE


class Domain:
    """Real symbols, some of them integers, under constraints. It never changes once made.

    Its answers are sound and incomplete: False, or None, means "not shown".

    >>> from sympy.abc import p, q
    >>> Domain([p > 0, p < 1, q > 0, q < 1]).is_positive(p + q - p*q)
    True
    """

    def __init__(self, constraints: Iterable[Boolean] = (), integers: Iterable[Symbol] = ()):
        self.constraints: tuple[Boolean, ...] = tuple(dict.fromkeys(conjuncts(constraints)))
        self.integers = frozenset(integers)
        self.simplest: dict[Expr, Expr] = {}  # kept for `tidy.simplified`
        self._signs: dict[Expr, int] = {}  # those that are definite
        self._partial: dict[Expr, tuple[int, int]] = {}  # the others, with the depth of the search
        self._rows: list[Row] | None = None
        self._nonzero: set[Expr] = set()
        self._atom_rows: dict[Expr, list[Row]] = {}
        self._depth = 0

    def __repr__(self) -> str:
        return f"Domain({self.constraints}, integers={sorted(self.integers, key=str)})"

    def __reduce__(self) -> tuple[type[Domain], tuple[object, ...]]:
        return Domain, (self.constraints, self.integers)

    def given(self, *constraints: Boolean, integers: Iterable[Symbol] = ()) -> Domain:
        """This domain, narrowed."""
        if not constraints and not integers:
            return self
        narrowed = Domain(self.constraints + constraints, self.integers.union(integers))
        if narrowed.constraints == self.constraints and narrowed.integers == self.integers:
            return self
        narrowed._signs = dict(self._signs)
        return narrowed

    def __and__(self, other: Domain) -> Domain:
        return self.given(*other.constraints, integers=other.integers)

    @property
    def symbols(self) -> set[Symbol]:
        return set(self.integers).union(*(c.free_symbols for c in self.constraints))

    def about(self, symbols: Iterable[Symbol]) -> Domain:
        """The part that bears on these symbols, directly or through others."""
        reached, size = set(symbols), -1
        while len(reached) > size:
            size = len(reached)
            for constraint in self.constraints:
                if not reached.isdisjoint(constraint.free_symbols):
                    reached |= constraint.free_symbols
        kept = [c for c in self.constraints if c.free_symbols <= reached]
        return Domain(kept, self.integers & reached)

    def is_positive(self, e: Expr) -> bool:
        return self.sign(e) == POSITIVE

    def is_negative(self, e: Expr) -> bool:
        return self.sign(e) == NEGATIVE

    def is_evidently_negative(self, e: Expr) -> bool:
        """A quick test, for choices of form."""
        return self._sign_without_rewriting(e) == NEGATIVE

    def is_nonnegative(self, e: Expr) -> bool:
        return not self.sign(e) & NEGATIVE

    def is_nonpositive(self, e: Expr) -> bool:
        return not self.sign(e) & POSITIVE

    def is_nonzero(self, e: Expr) -> bool:
        return not self.sign(e) & ZERO

    def is_integer(self, e: Expr) -> bool:
        if e.is_Atom:
            return bool(e.is_Integer) or e in self.integers
        if isinstance(e, sympy.floor | sympy.ceiling | sympy.sign | Indicator):
            return True
        if e.is_Pow:
            return all(map(self.is_integer, e.args)) and self.is_nonnegative(e.exp)
        closed = sympy.Add | sympy.Mul | sympy.Abs | sympy.Min | sympy.Max | sympy.Mod
        counting = sympy.factorial | sympy.binomial
        return isinstance(e, closed | counting) and all(map(self.is_integer, e.args))

    def holds(self, condition: Boolean) -> bool | None:
        """True if the condition holds on the whole domain, False if nowhere on it, else None."""
        if isinstance(condition, Rel):
            if condition.lhs == condition.rhs:
                return bool(allowed_signs(condition) & ZERO)
            sign, allowed = self.sign(margin(condition)), allowed_signs(condition)
            return True if not sign & ~allowed else None if sign & allowed else False
        if condition in self.constraints or condition is S.true:
            return True
        if isinstance(condition, Not):
            inner = self.holds(condition.args[0])
            return None if inner is None else not inner
        if isinstance(condition, And | Or):
            decisive = isinstance(condition, Or)
            answers = {self.holds(part) for part in condition.args}
            return decisive if decisive in answers else None if None in answers else not decisive
        return False if condition is S.false else None

    def is_evidently_empty(self) -> bool:
        """Whether elimination alone finds a contradiction."""
        atoms = {atom for row in self._stated_rows() for atom in row.coefficients}
        return infeasible(self._rows_about(atoms))

    def is_empty(self) -> bool:
        """True only if the constraints contradict each other."""
        if self.is_evidently_empty():
            return True
        for constraint in self.constraints:
            if isinstance(constraint, Rel) and not isinstance(constraint, Ne):
                terms = sympy.Add.make_args(margin(constraint))
                if all(term.as_coeff_Mul()[1].is_Atom for term in terms):
                    continue  # linear, so elimination has settled it
            others = Domain([c for c in self.constraints if c != constraint], self.integers)
            if others.holds(negate(constraint)):
                return True
        return False

    def bounds(self, symbol: Symbol) -> tuple[list[tuple[Expr, bool]], list[tuple[Expr, bool]]]:
        """The stated lower and upper bounds of a symbol, each with whether it is strict."""
        lower: list[tuple[Expr, bool]] = []
        upper: list[tuple[Expr, bool]] = []
        for row in self._stated_rows():
            slope = row.coefficients.get(symbol)
            others = {atom: c for atom, c in row.coefficients.items() if atom != symbol}
            if slope and not any(atom.has(symbol) for atom in others):
                bound = Row(others, row.constant, row.strict).expression(-1 / slope)
                (lower if slope > 0 else upper).append((bound, row.strict))
        return lower, upper

    def sign(self, e: Expr) -> int:
        """The signs that `e` may take, as a mask of NEGATIVE, ZERO and POSITIVE."""
        if e.is_Rational:
            return signs.number_sign(e)
        if (known := self._signs.get(e)) is not None:
            return known
        sign, depth = self._partial.get(e, (ANY, _DEEPEST_REWRITE + 1))
        if depth > self._depth:
            self._partial[e] = sign, 0  # what a circular argument gets
            sign = self._find_sign(e) or ANY  # no sign at all: the domain is empty
            self._partial[e] = sign, self._depth
        if sign in DEFINITE:
            self._signs[e] = sign
        return sign

    def _find_sign(self, e: Expr) -> int:
        if e.is_number and (sign := signs.number_sign(e)) != ANY:
            return sign
        if e.has(S.ImaginaryUnit, S.NaN, S.ComplexInfinity):
            return ANY
        sign = signs.sign_from_form(e, self.sign)
        if sign in DEFINITE or e.has(S.Infinity, S.NegativeInfinity):
            return sign
        sign, complete = self._sign_by_elimination(e, sign)
        if e in self._nonzero or (self._nonzero and -e in self._nonzero):
            sign &= NONZERO
        if sign in DEFINITE or complete or self._depth >= _DEEPEST_REWRITE:
            return sign
        self._depth += 1
        try:
            for evidence in self._signs_by_rewriting(e):
                sign &= evidence
                if sign in DEFINITE:
                    break
        finally:
            self._depth -= 1
        return sign

    def _sign_by_elimination(self, e: Expr, sign: int) -> tuple[int, bool]:
        """Narrow the sign, and say whether all was linear, so that no more can be learnt."""
        row = as_row(e, strict=True)
        rows = self._rows_about(set(row.coefficients))
        for side, beyond in ((POSITIVE, row), (NEGATIVE, row.reversed(strict=True))):
            if not sign & side or infeasible([*rows, self._tightened(beyond)]):
                sign &= ~side
                if sign & ZERO and infeasible([*rows, beyond._replace(strict=False)]):
                    sign &= ~ZERO
                    break
        return sign, all(atom.is_Symbol for r in (row, *rows) for atom in r.coefficients)

    def _signs_by_rewriting(self, e: Expr) -> Iterator[int]:
        if len(e.args) > _LARGEST_REWRITTEN:
            return
        for form in signs.same_sign_forms(e, self.sign):
            if form != e:
                yield self.sign(form)
        if not e.is_Add:
            return
        product = factorise(e)
        if not product.is_Add:
            yield signs.sign_from_form(product, self.sign)
            return
        for symbol in sorted(e.free_symbols, key=str):
            powers = coefficients(e, symbol, most=2)
            if powers and len(powers) == 2:
                yield self._sign_of_line(symbol, *powers)
            elif powers and len(powers) == 3:
                c, b, a = powers
                discriminant = self.sign(sympy.expand(b**2 - 4 * a * c))
                if not discriminant & POSITIVE and self.is_nonzero(a):
                    yield self.sign(a) | (discriminant & ZERO)

    def _sign_of_line(self, symbol: Symbol, intercept: Expr, slope: Expr) -> int:
        """A line lies between its values at the ends of the symbol's range."""
        lower, upper = self.bounds(symbol)
        rise, sign = self.sign(slope), ANY
        for ends, change in ((lower, rise), (upper, signs.opposite(rise))):
            for end, strict in ends:
                step = change if strict else change | ZERO
                if step & NONZERO != NONZERO:
                    sign &= signs.plus(self.sign(intercept + slope * end), step)
        if rise & NONZERO == NONZERO and lower and upper:
            (low, open_low), (high, open_high) = lower[0], upper[0]
            at_low, at_high = (self.sign(intercept + slope * end) for end in (low, high))
            sign &= signs.plus(at_low, at_high) if open_low and open_high else ANY
            if (at_low | at_high) & NONZERO != NONZERO:
                sign &= at_low | at_high
        return sign

    def _stated_rows(self) -> list[Row]:
        if self._rows is None:
            facts = [(margin(c), allowed_signs(c)) for c in self.constraints if isinstance(c, Rel)]
            self._rows = [row for fact in facts for row in self._rows_for(*fact)]
            # A constraint also says what its simpler forms say: t/b < 1 gives b - t > 0.
            for _ in range(2):
                facts = [
                    (form, sign)
                    for e, sign in facts
                    if not all(atom.is_Atom for atom in as_row(e, True).coefficients)
                    for form in signs.same_sign_forms(e, self._sign_without_rewriting)
                    if form != e
                ]
                self._rows += [row for fact in facts for row in self._rows_for(*fact)]
                if facts:
                    self._partial.clear()
                    self._atom_rows.clear()
            # What is never negative, and is not 0, is positive.
            for e in [margin(c) for c in self.constraints if isinstance(c, Ne)]:
                row = as_row(e, strict=True)
                for side in (row, row.reversed(strict=True)):
                    if infeasible([*self._rows, self._tightened(side.reversed(strict=True))]):
                        self._rows.append(self._tightened(side))
        return self._rows

    def _sign_without_rewriting(self, e: Expr) -> int:
        depth, self._depth = self._depth, _DEEPEST_REWRITE
        try:
            return self.sign(e)
        finally:
            self._depth = depth

    def _rows_for(self, e: Expr, sign: int) -> list[Row]:
        if sign == NONZERO:
            self._nonzero.update((e, *(sympy.Mul.make_args(e))))
        if sign & NONZERO == NONZERO or e.has(S.NaN):
            return []
        if e.has(S.Infinity, S.NegativeInfinity):
            return [] if self.sign(e) & sign else [Row({}, fmpq(-1), False)]
        row = as_row(e, strict=not sign & ZERO)
        rows = [] if sign & NEGATIVE else [row]
        rows += [] if sign & POSITIVE else [row.reversed(row.strict)]
        return [self._tightened(row) for row in rows]

    def _tightened(self, row: Row) -> Row:
        """Among integers, k > 1/2 says k >= 1."""
        if not row.coefficients:
            return row
        if not all(map(self.is_integer, row.coefficients)):
            return row
        scale = lcm(*(int(c.q) for c in row.coefficients.values()))
        constant = row.constant * scale
        whole = constant.ceil() - 1 if row.strict else constant.floor()
        return Row(row.coefficients, fmpq(whole, scale), False)

    def _rows_about(self, atoms: set[Expr]) -> list[Row]:
        """The stated rows that these atoms reach, and what each atom's own form adds."""
        found: list[Row] = []
        remaining, waiting, seen = self._stated_rows(), list(atoms), set(atoms)
        found += [row for row in remaining if not row.coefficients]
        while waiting:
            atom = waiting.pop()
            new = [row for row in remaining if atom in row.coefficients]
            remaining = [row for row in remaining if atom not in row.coefficients]
            if not atom.is_Symbol:
                new += self._rows_of_atom(atom)
            found += new
            reached = {other for row in new for other in row.coefficients} - seen
            seen |= reached
            waiting += reached
        return found

    def _rows_of_atom(self, atom: Expr) -> list[Row]:
        if atom not in self._atom_rows:
            self._atom_rows[atom] = []
            facts = signs.range_facts(atom, self.sign) if atom.args or atom.is_number else ()
            self._atom_rows[atom] = [row for fact in facts for row in self._rows_for(*fact)]
        return self._atom_rows[atom]
