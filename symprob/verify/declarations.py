"""Whether a law that the user wrote is one: nowhere negative, and of mass 1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sympy import Float, S, nsimplify

from symprob.model.laws import Law
from symprob.model.model import Model
from symprob.model.statements import Given, Statement
from symprob.numeric.points import generic_points, probing_points
from symprob.numeric.route import Defect, law_defect
from symprob.results.derivation import Point
from symprob.results.findings import Witness

_PROBES = 8


@dataclass(frozen=True)
class Fault:
    message: str
    help: str
    witness: Witness

    def describe(self) -> str:
        at = ", ".join(f"{symbol} = {value}" for symbol, value in self.witness.point.items())
        return f"{self.message} (at {at})" if at else self.message


def is_written(law: Law) -> bool:
    return any(piece.written for piece in law.pieces)


def with_later_assumptions(statements: Iterable[Statement]) -> Iterator[Statement]:
    """A written law is judged under all the set-up that comes before the next claim or question."""
    waiting: list[Statement] = []
    for statement in statements:
        continues = isinstance(statement, Given) and (
            not waiting
            or statement.model.laws[: len(waiting[-1].model.laws)] == waiting[-1].model.laws
        )
        if not continues:
            yield from (replace(given, model=waiting[-1].model) for given in waiting)
            waiting = []
        if isinstance(statement, Given) and (waiting or any(map(is_written, statement.laws))):
            waiting.append(statement)
        else:
            yield statement
    yield from (replace(given, model=waiting[-1].model) for given in waiting)


def defect_of(law: Law, model: Model, thorough: bool) -> Fault | None:
    """A kernel is taken to be normalisable wherever it has parameters."""
    if not is_written(law):
        return None
    parents = law.symbols & model.law_of.keys()
    if any(len(model.law_of[parent].pieces) > 1 for parent in parents):
        return None  # their values are not an interval that points could be drawn from
    domain, kernel = model.joint_domain(parents), not all(p.normalised for p in law.pieces)
    points = generic_points(domain, law.symbols, 2 if thorough else 1)
    if thorough and law.symbols and not kernel:
        points = probing_points(domain, law.symbols, (), _PROBES)[:_PROBES] + points
    sound = False
    for point in points:
        defect = law_defect(law, model, point)
        if defect is None or (kernel and law.symbols):
            sound = True
        else:
            others = (law_defect(law, model, other) for other in points if other is not point)
            return _fault(defect, law, point, sound or not all(others))
    return None


def _fault(defect: Defect, law: Law, point: Point, sound_elsewhere: bool) -> Fault:
    value = Float(defect.value.value, 10)
    if (
        value.is_finite
        and abs((exact := nsimplify(value, rational=True, tolerance=1e-10)).q) < 1000
    ):
        value = exact
    where = " at " + ", ".join(f"{v.name.lower()} = {place:g}" for v, place in defect.at.items())
    noun = "mass function" if law.pieces[0].discrete else "density"
    help = "write `kernel(...)` to have it normalised" if law.pieces[0].normalised else ""
    if defect.kind == "mass":
        verb = "sums" if law.pieces[0].discrete else "integrates"
        message, name, needed = f"this {noun} {verb} to {value}, not 1", "total mass", S.One
        if not law.pieces[0].normalised:
            message = f"this kernel {verb} to {value}, so no constant makes it a law"
    elif defect.kind == "negative":
        message, name, needed, help = f"this {noun} is negative{where}", noun, S.Zero, ""
    else:
        needed, name, help = S(int(defect.kind == "upper end")), "cdf", ""
        message = f"this distribution function is {value} at its {defect.kind}, not {needed}"
    if sound_elsewhere:
        help = "it is a law for some values of the parameters: restrict them with `assume`"
    bound = "at least" if defect.kind == "negative" else "must be"
    return Fault(
        message, help, Witness(point, value, needed, f"by {defect.value.method}", name, bound)
    )
