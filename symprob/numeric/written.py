"""Draws for laws that were written as densities, and so have no sampler."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from symprob.numeric import terms
from symprob.numeric.balls import Ball
from symprob.numeric.cells import Nodes, Rule, joined
from symprob.numeric.functions import Array
from symprob.numeric.quadrature import Quadrature
from symprob.numeric.scopes import Scope
from symprob.numeric.terms import Term
from symprob.results.errors import NoMethodError

if TYPE_CHECKING:
    from numpy.random import Generator

_TABLE_SIZES = (2**10, 2**15, 2**20)
_MASS_SLACK = 1e-6


def by_inversion(root: Scope, total: Term, normalised: bool, rng: Generator, size: int) -> Array:
    """Draw from a table of a density of one variable, which must hold all of its mass."""
    mass, error = root.value(total).floats()
    if not error < _MASS_SLACK * mass or (normalised and abs(mass - 1) > _MASS_SLACK):
        raise NoMethodError("the density's mass is not 1")
    over = terms.factors(total)[-1]
    draw = _counted if over.data.data.discrete else _continuous
    return draw(root, over, root.value(over).level(), rng, size)


def _choose(shares: Array, slack: float, rng: Generator, size: int) -> Array | None:
    """Places in a table of probabilities; None if they do not add up to 1."""
    cumulative = np.nan_to_num(shares).ravel().cumsum()
    if abs(cumulative[-1] - 1) > slack or (shares < -1e-12).any():
        return None
    return np.searchsorted(cumulative, rng.random(size) * cumulative[-1], "right")


def _continuous(root: Scope, over: Term, log_mass: float, rng: Generator, size: int) -> Array:
    quadrature, rule = Quadrature(root, over), Rule(1 / 200, 9)
    quadrature.run()
    cells = joined(quadrature.settled)
    nodes = Nodes(cells, rule.u)
    density = nodes.scope(root, over.data).value(over.args[0])
    shares = density.sign() * np.exp(density.level() + nodes.log_slope + rule.log_step - log_mass)
    chosen = _choose(shares, 1e-4, rng, size)
    if chosen is None:
        raise NoMethodError("the density cannot be tabulated")
    cell, column = np.divmod(chosen, rule.size)
    t = rule.t[column] + rule.step * (rng.random(size) - 0.5)
    return Nodes(cells.only(cell), np.sinh(t)[:, None]).x[:, 0]


def _counted(root: Scope, over: Term, log_mass: float, rng: Generator, size: int) -> Array:
    lo, hi = (root.floats(end)[0] for end in over.args[1:3])
    centre = np.clip(0, np.ceil(lo), np.floor(hi))
    for reach in _TABLE_SIZES:
        k = np.arange(max(np.ceil(lo), centre - reach), min(hi, centre + reach) + 0.5)
        inner = root.within({over.data: Ball(k[None], whole=True)}, root.rows, len(k))
        mass = inner.value(over.args[0])
        shares = inner.flat(mass.sign() * np.exp(mass.level() - log_mass))
        chosen = _choose(shares, max(1e-9, 0.5 / size), rng, size)
        if chosen is not None:
            return k[chosen]
    raise NoMethodError("the mass function cannot be tabulated")


def proposed(lo: Array, hi: Array, discrete: bool, rng: Generator) -> tuple[Array, Array]:
    """A draw between each pair of limits, and the reciprocal of its density; 0 for no range.

    The law is heavy at the ends of the range, where a written density may be large.
    """
    u = rng.random(len(lo))
    finite, whole_line = np.isfinite(hi - lo), np.isinf(lo) & np.isinf(hi)
    if discrete:
        if whole_line.any():
            raise NoMethodError("the law has no least or greatest value")
        width, distance = hi - lo + 1, np.floor(u / (1 - u))
        inner, inner_room = lo + np.floor(u * width), width
        room = (distance + 1) * (distance + 2)
    else:
        width, distance, room = hi - lo, u / (1 - u), 1 / (1 - u) ** 2
        inner = lo + width * np.sin(np.pi * u / 2) ** 2
        inner_room = width * np.pi / 2 * np.sin(np.pi * u)
    cauchy = np.tan(np.pi * (u - 0.5))
    kinds = [finite, whole_line, np.isfinite(lo)]
    x = np.select(kinds, [inner, cauchy, lo + distance], hi - distance)
    room = np.select(kinds[:2], [inner_room, np.pi * (1 + cauchy**2)], room)
    return x, np.where(width > 0, room, 0.0)
