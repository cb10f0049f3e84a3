"""Judges a claim in each case of its parameters: refute first, then prove, then confirm."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, repeat

import mpmath
from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Ge,
    Le,
    Mod,
    Rational,
    ceiling,
    cos,
    cot,
    csc,
    floor,
    sec,
    sin,
    tan,
)
from sympy.logic.boolalg import Boolean

from symprob.algebra.domain import Domain
from symprob.algebra.identities import is_zero
from symprob.algebra.relations import eq, gt, margin, negate, spelled
from symprob.algebra.signs import NONZERO, ZERO
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.numeric.formulas import value_at
from symprob.numeric.points import contains, generic_points, probing_points
from symprob.results.derivation import Derivation, Point
from symprob.results.errors import NoMethodError
from symprob.results.findings import Verdict, Witness
from symprob.results.options import Options
from symprob.symbolic.assembly import region_of
from symprob.symbolic.resolver import Resolver
from symprob.symbolic.route import Branch, explore, resolved_with, setting_of
from symprob.verify.answers import checked_derivation, preferred_symbols, symbolically
from symprob.verify.claims import ALLOWED, Claim, Ruling, holds_between
from symprob.verify.crosscheck import Evidence, is_formula
from symprob.verify.observed import with_values_for_variables
from symprob.verify.readings import Sides, shown
from symprob.verify.search import far_points, tightest

Pair = tuple[Expr, Expr]

_PROBES = 48  # points at which two formulas are compared
_NUMERIC_PROBES = 14  # the same, where a side needs quadrature
_TOUCHING = 1e-6  # a relative gap between the sides of a strict inequality
_RANK = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.CONFIRMED, Verdict.PROVED)


def weakest(rulings: Iterable[Ruling]) -> Ruling:
    return min(rulings, key=lambda ruling: (_RANK.index(ruling.verdict), not ruling.message))


def judge_claim(claim: Claim, options: Options) -> Ruling:
    """Raises InputError for an impossible condition."""
    sides, support, _ = with_values_for_variables([claim.left, claim.right], claim.model)
    context = (*support, *(q for q in claim.context if not claim.model.is_random(q)))
    ruling = _Trial(
        replace(claim, left=sides[0], right=sides[1], context=context), options
    ).ruling()
    if claim.relation == "approx" and not claim.rounding and ruling.verdict is Verdict.REFUTED:
        return Ruling(
            Verdict.UNDECIDED, "the sides differ, and no decimal says by how much they may"
        )
    return ruling


class _Trial:
    def __init__(self, claim: Claim, options: Options) -> None:
        self.claim, self.options = claim, options
        self.sides = Sides(claim, options)
        first, second = claim.cancelled
        self.expressions = [claim.left, claim.right, *first, *second, *claim.context]
        self.setting = setting_of(self.expressions, claim.model, claim.restriction)
        if not claim.on_support:
            self.setting = replace(self.setting, roaming=frozenset())

    def _resolved(self, resolver: Resolver, expressions: Sequence[Basic]) -> Pair:
        left, right, *rest = expressions
        resolver.for_a_claim = True
        first, second = map(len, self.claim.cancelled)
        for quantity in rest[first + second :]:
            with suppress(NoMethodError):
                resolver(quantity)
        left = resolved_with(resolver, left, rest[:first])
        right = resolved_with(resolver, right, rest[first : first + second])
        work = resolver.work
        left, right = without_switches(left, work), without_switches(right, work)
        return tuple(simplified(e, work.domain) if e.has(*NOT_FINITE) else e for e in (left, right))

    def ruling(self) -> Ruling:
        setting = self.setting
        branches = symbolically(lambda: explore(self.expressions, setting, self._resolved), setting)
        live = [b for b in branches if not b.excluded and not self._is_null(b)]
        judged = [b for b in live if not self._is_absent(b)] or live
        if not judged:
            return Ruling(Verdict.UNDECIDED, branches[0].reason or "there is nothing to judge")
        if not self.claim.on_support and all(branch.value == (0, 0) for branch in judged):
            return Ruling(
                Verdict.UNDECIDED, "the variables are tied together, and have no joint density"
            )
        rulings = []
        for branch in judged:
            rulings += self._of_branch(branch, alone=len(judged) == 1)
            if rulings and rulings[-1].verdict is Verdict.REFUTED:
                return replace(rulings[-1], derivation=self._right_formula(branches))
        if not rulings:
            return Ruling(
                Verdict.UNDECIDED, "no parameter values were found that meet the assumptions"
            )
        dropped = [b for b in branches if b.excluded or (b in live and b not in judged)]
        preferred = preferred_symbols(self.claim.left + self.claim.right, setting)
        region = region_of(judged, dropped, setting.domain, preferred)
        simulation = tuple(row for ruling in rulings for row in ruling.simulation)
        ruling, stated = (
            weakest(rulings),
            (self.claim.model.domain & self.claim.restriction).integers,
        )
        if implied := sorted(s.name for s in setting.restricted & setting.domain.integers - stated):
            ruling = replace(ruling, message=f"for whole {', '.join(implied)}: {ruling.message}")
        return replace(ruling, region=region, simulation=simulation)

    def _interior(self, domain: Domain) -> Domain:
        """Without its edges in the continuous data, since a null set of those refutes nothing."""
        data = self.setting.continuous
        edges = [c for c in domain.constraints if isinstance(c, Le | Ge) and c.has(*data)]
        return domain.given(*(gt(margin(c), 0) for c in edges))

    def _is_null(self, branch: Branch[Pair]) -> bool:
        data = self.setting.continuous
        if not any(c.has(*data) for c in branch.constraints):
            return False
        pinned = any(
            c.has(*data) and branch.domain.sign(margin(c)) == ZERO for c in branch.constraints
        )
        return pinned or self._interior(branch.domain).is_empty()

    def _reaches(self, conditions: Iterable[Boolean]) -> bool:
        """Whether the claim's own `for` speaks of these conditions' symbols."""
        return any(condition.has(*self.setting.restricted) for condition in conditions)

    def _is_absent(self, branch: Branch[Pair]) -> bool:
        """A quantity that is claimed to be finite does not exist here, and no `for` insists."""
        if branch.value is None or self._reaches(branch.constraints):
            return False
        written = (self.claim.left, self.claim.right)
        if any(side.has(*NOT_FINITE) and is_formula(side) for side in written):
            return False
        return any(
            value.has(*NOT_FINITE) and not is_formula(side)
            for side, value in zip(written, branch.value, strict=True)
        )

    def _of_branch(self, branch: Branch[Pair], alone: bool) -> list[Ruling]:
        """No ruling for a case that holds no point."""
        domain = self._interior(branch.domain)
        if branch.value == (0, 0) and not self.claim.on_support and branch.trusted:
            # Two laws that agree wherever one has mass have none left for elsewhere.
            return [Ruling(Verdict.PROVED, "")]
        evidence = None
        if branch.value is not None:
            evidence = self.sides.cross_check(branch.value, domain, 2 if alone else 1)
        if evidence is not None and branch.trusted:
            if evidence.failed:
                return [Ruling(Verdict.UNDECIDED, f"the two routes disagree: {evidence.summary()}")]
            if not evidence.tried and self._proof(branch, domain):
                return []
        if branch.value is None or not (evidence is None or evidence.passed):
            whole = self._interior(self.setting.domain.given(*branch.constraints))
            return self._by_numbers(whole, self._reaches(branch.constraints), branch.reason)
        ruling = self._by_formulas(branch, domain, evidence)
        if ruling is None:
            return []
        if ruling.verdict is not Verdict.REFUTED and branch.conditions:
            ruling = weakest([ruling, *self._beyond_the_conditions(branch)])
        if self.options.simulate and ruling.verdict is not Verdict.REFUTED:
            rows = self.sides.side_by_side(branch.value, domain)
            simulated = Evidence(rows, len(rows))
            if simulated.failed:
                ruling = Ruling(Verdict.UNDECIDED, f"simulation disagrees: {simulated.summary()}")
            ruling = replace(ruling, simulation=rows)
        return [ruling]

    def _proof(self, branch: Branch[Pair], domain: Domain) -> bool:
        assert branch.value is not None
        (left, right), allowed = branch.value, ALLOWED[self.claim.relation]
        if left.has(*NOT_FINITE) or right.has(*NOT_FINITE):
            readings = (
                self.sides.exact(branch.value, {}) if left.is_Atom and right.is_Atom else None
            )
            return readings is not None and holds_between(self.claim, *readings) is True
        if allowed & ZERO and is_zero(left - right, domain):
            return True
        if self.claim.rounding and allowed == ZERO:
            constants = tuple(simplified(side, domain) for side in branch.value)
            readings = self.sides.exact(constants, {}) if Add(*constants).is_number else None
            return readings is not None and holds_between(self.claim, *readings) is True
        return allowed != ZERO and not domain.sign(simplified(left - right, domain)) & ~allowed

    def _by_formulas(
        self, branch: Branch[Pair], domain: Domain, evidence: Evidence | None
    ) -> Ruling | None:
        formulas, claim, sides = branch.value, self.claim, self.sides
        assert formulas is not None
        generic = generic_points(domain, sides.symbols, 2)
        suspect = any(sides.holds_exactly(formulas, point) is False for point in generic)
        backing = f"; {evidence.summary()}" if evidence else ""
        if not suspect and self._proof(branch, domain):
            if branch.trusted:
                return Ruling(
                    Verdict.PROVED, "by algebra" if evidence is None else "derived" + backing
                )
            return Ruling(Verdict.CONFIRMED, "derived with SymPy's own algorithms" + backing)
        # A narrow peak stands where some sum in the formulas vanishes.
        landmarks = [Abs(e, evaluate=False) for side in formulas for e in side.atoms(Add)]
        points = (
            probing_points(domain, sides.symbols, [*formulas, *landmarks[:8]], _PROBES) + generic
        )
        if not points:
            return (
                None if branch.constraints else Ruling(Verdict.UNDECIDED, "no test point was found")
            )
        ordered = ALLOWED[claim.relation] not in (ZERO, NONZERO) and bool(sides.symbols)
        minima = tightest(partial(sides.slack, formulas), domain, points) if ordered else iter(())
        farther = far_points(domain, generic[:1]) if ordered else ()
        held, least = 0, math.inf
        for point, slack in chain(zip(chain(points, farther), repeat(math.inf)), minima):
            truth, least = sides.holds_exactly(formulas, point), min(least, slack)
            held += truth is True
            if truth is False and self._persists(
                partial(sides.holds_exactly, formulas), point, domain
            ):
                suspect = True
                if (ruling := sides.refutation(formulas, point, branch.trusted)) is not None:
                    return ruling
        if suspect:
            return Ruling(
                Verdict.UNDECIDED, "the formulas differ, and no second method bears that out"
            )
        if ALLOWED[claim.relation] == ZERO and not claim.rounding:
            hidden = self._hidden_difference(formulas, points[-1], domain)
            ruling = sides.refutation(formulas, points[-1], branch.trusted) if hidden else None
            if ruling is not None:
                return replace(ruling, help="the sides differ by too little for the digits to show")
        doubt = self._doubt(formulas, least) if sides.symbols else ""
        if doubt or held < min(len(points), 3) or 2 * held < len(points):
            return Ruling(
                Verdict.UNDECIDED, doubt or "the sides could not be told apart, nor shown to agree"
            )
        where = f"at {held} points, " if len(points) > 3 else ""
        return Ruling(Verdict.CONFIRMED, f"holds {where}to 25 digits" + backing)

    def _doubt(self, formulas: Pair, least_slack: float) -> str:
        """Why holding at every point tried is not enough."""
        allowed = ALLOWED[self.claim.relation]
        if allowed == ZERO:
            return ""
        if allowed == NONZERO:
            return "the sides differ at the points tried, and may meet elsewhere"
        if any(side.has(Mod, floor, ceiling, sin, cos, tan) for side in formulas):
            return "no counterexample was found, but the sides jump or oscillate"
        if not allowed & ZERO and least_slack < _TOUCHING:
            return "no counterexample was found, but the sides come arbitrarily near"
        return ""

    def _persists(
        self, holds: Callable[[Point], bool | None], point: Point, domain: Domain
    ) -> bool:
        """Whether a failure survives a nudge to the continuous data, and so is no null set."""
        data = sorted(self.setting.continuous & point.keys(), key=str)
        nudges = (
            {x: point[x] + Fraction(side, 1009 + 12 * i) for i, x in enumerate(data)}
            for side in (1, -1)
        )
        nearby = [point | nudge for nudge in nudges if nudge and contains(domain, point | nudge)]
        return not nearby or any(holds(other) is False for other in nearby)

    def _hidden_difference(self, formulas: Pair, point: Point, domain: Domain) -> bool:
        """Whether sides that agree to many digits differ all the same, as Phi(30) and 1 do."""
        difference = simplified(formulas[0] - formulas[1], domain)
        if domain.is_nonzero(difference):
            return True
        with suppress(NoMethodError):
            value = value_at(difference, point)
            return bool(mpmath.isfinite(value) and value != 0)
        return False

    def _beyond_the_conditions(self, branch: Branch[Pair]) -> Iterable[Ruling]:
        """A rule's conditions are enough for convergence, and may be more than is needed."""
        domain = self.setting.domain.given(*branch.constraints)
        for condition in branch.conditions:
            outside, insisted = domain.given(negate(condition)), self._reaches([condition])
            points = generic_points(outside, self.sides.symbols, 1)
            if insisted:
                points = probing_points(outside, self.sides.symbols, (), 6) + points
            truths = [self.sides.holds_numerically(point, insisted) for point in points]
            missing = (
                self._divergence_at(p) for p in points[:3] if insisted and False not in truths
            )
            if False in truths:
                yield self.sides.numeric_refutation(points[truths.index(False)])
            elif ruling := next(filter(None, missing), None):
                yield ruling
            elif insisted and points and all(truths):
                yield Ruling(
                    Verdict.CONFIRMED, "derived on a part of the region; elsewhere numeric"
                )
            elif insisted and points:
                yield Ruling(Verdict.UNDECIDED, f"it was derived only where {spelled(condition)}")
            domain = domain.given(condition)

    def _divergence_at(self, point: Point) -> Ruling | None:
        """Derive both sides at a point, where the numeric route has found no fault."""
        at = (eq(symbol, Rational(value)) for symbol, value in point.items())
        setting = replace(self.setting, domain=self.setting.domain.given(*at))
        (branch, *_) = symbolically(
            lambda: explore(self.expressions, setting, self._resolved), setting
        )
        if branch.value is None or not branch.trusted or not Add(*branch.value).has(*NOT_FINITE):
            return None
        left, right = (shown(side, point) for side in branch.value)
        if left == right:
            return None
        if self.sides.numeric(point) is not None:
            return Ruling(Verdict.UNDECIDED, "the two routes disagree on where it converges")
        backing = "derived exactly at this point, by comparison with a power"
        return self.sides.refuted(Witness(point, left, right, backing, *self.claim.texts))

    def _by_numbers(self, domain: Domain, insisted: bool, reason: str) -> list[Ruling]:
        sides, expressions = self.sides, (self.claim.left, self.claim.right)
        if any(self.claim.cancelled):
            return [Ruling(Verdict.UNDECIDED, "cannot tell whether the terms that cancel exist")]
        if any(side.has(tan, cot, sec, csc) and not is_formula(side) for side in expressions):
            return [
                Ruling(Verdict.UNDECIDED, "quadrature alone may miss the poles of the integrand")
            ]
        generic = generic_points(domain, sides.symbols, 3)
        points = probing_points(domain, sides.symbols, expressions, _NUMERIC_PROBES) + generic
        if not points:
            return []
        held: list[Point] = []
        absent: list[Point] = []
        for point in {frozenset(point.items()): point for point in points}.values():
            truth = sides.holds_numerically(point, insisted)
            if truth is False and self._persists(
                lambda p: sides.holds_numerically(p, insisted), point, domain
            ):
                return [sides.numeric_refutation(point)]
            if truth or sides.is_absent(point):
                (held if truth else absent).append(point)
        if absent and not held and all(point in absent for point in generic):
            if not sides.symbols:
                return [sides.numeric_refutation(absent[0])]
            return [Ruling(Verdict.UNDECIDED, "the quantity exists at none of the points tried")]
        enough = len(held) >= (1 if not sides.symbols else 4)
        if not enough or any(point not in held + absent for point in generic):
            cause = (
                f"{reason}, and "
                if reason
                else "the derived formula could not be cross-checked, and "
            )
            return [Ruling(Verdict.UNDECIDED, cause + "the numeric route cannot settle it")]
        if sides.symbols and ALLOWED[self.claim.relation] != ZERO:
            return [Ruling(Verdict.UNDECIDED, f"no counterexample was found at {len(held)} points")]
        rows = sides.side_by_side((None, None), domain) if self.options.simulate else ()
        return [Ruling(Verdict.CONFIRMED, sides.numeric_summary(held), simulation=rows)]

    def _right_formula(self, branches: Sequence[Branch[Pair]]) -> Derivation | None:
        """What the first side that needs deriving really comes to."""
        written = (self.claim.left, self.claim.right)
        side = next((i for i in (0, 1) if not is_formula(written[i])), None)
        if side is None or any(b.value is None and not b.excluded for b in branches):
            return None
        own = [replace(b, value=b.value and b.value[side]) for b in branches]
        options = replace(self.options, simulate=False)
        return checked_derivation(self.claim.texts[side], written[side], own, self.setting, options)
