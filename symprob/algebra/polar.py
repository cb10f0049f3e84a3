"""Polar coordinates, for expressions in which two variables meet as x^2 + y^2 or as an angle."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, Symbol, atan2, cos, exp, pi, sin

from symprob.algebra.functions import Indicator
from symprob.algebra.rational import expand, factorise, size
from symprob.algebra.relations import gt, lt
from symprob.algebra.rewriting import Opener, bottom_up, substitute
from symprob.algebra.work import Work


class Polar(NamedTuple):
    expression: Basic
    element: Expr  # r, on the range of the new variables
    variables: list[Symbol]


def in_polar_coordinates(
    e: Basic, telling: Basic, variables: Sequence[Symbol], continuous: Sequence[Symbol], work: Work
) -> Polar | None:
    """`e` in polar coordinates, if its part `telling` suggests them."""
    sums = telling.atoms(Add) if len(continuous) > 1 else set()
    angles = [call.args[::-1] for call in telling.atoms(atan2)]
    for x, y in sorted(permutations(continuous, 2), key=lambda pair: pair not in angles):
        radial = [s for s in sums if s.has(x) and not expand(s.xreplace({y**2: -(x**2)})).has(x, y)]
        if radial or (x, y) in angles:
            break
    else:
        return None
    r, angle = (work.variable(name, e, *variables) for name in ("r rho", "theta phi"))
    known = {s: expand(s.xreplace({y**2: r**2 - x**2})) for s in radial} | {atan2(y, x): angle}

    def plainer(node: Basic) -> Basic:
        if node.is_Mul and len(powers := [f for f in node.args if isinstance(f, exp)]) > 1:
            joined = plainer(exp(Add(*(power.args[0] for power in powers))))
            return Mul(joined, *(factor for factor in node.args if factor not in powers))
        if not isinstance(node, Add | exp) or not node.has(cos(angle) ** 2):
            return node
        return min(node, factorise(node.xreplace({cos(angle) ** 2: 1 - sin(angle) ** 2})), key=size)

    turned = bottom_up(substitute(e, known | {x: r * cos(angle), y: r * sin(angle)}), plainer)
    element = r * Indicator(gt(r, 0)) * Indicator(gt(angle, -pi)) * Indicator(lt(angle, pi))
    others = [v for v in variables if v not in (x, y)]
    return Polar(Opener(work.domain.given(gt(r, 0)))(turned), element, [*others, angle, r])
