"""Floors, ceilings and remainders, traded for a sum over their values or over residues."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Basic, Expr, Mod, S, Symbol, ceiling, count_ops, floor
from sympy.logic.boolalg import Boolean

from symprob.algebra.polynomials import coefficients
from symprob.algebra.rational import expand
from symprob.algebra.relations import ge, gt, le, lt
from symprob.algebra.rewriting import substitute
from symprob.algebra.work import Work

_MOST_RESIDUES = 12


class Unrounded(NamedTuple):
    expression: Basic
    cell: tuple[Boolean, ...]
    variables: list[Symbol]
    discrete: frozenset[Symbol]


def without_rounding(
    e: Basic, variables: Sequence[Symbol], discrete: frozenset[Symbol], work: Work
) -> list[Unrounded]:
    """Parts, with one rounding fewer, whose totals add up to e's. Empty if e has none."""
    calls = [call for call in e.atoms(floor, ceiling, Mod) if call.has(*variables)]
    if not calls:
        return []
    call = min(calls, key=count_ops)
    u = call.args[0] / call.args[1] if isinstance(call, Mod) else call.args[0]
    k = work.variable("k m n", e, *variables)

    def rounded(below: Expr, above: Expr) -> Basic:
        if isinstance(call, Mod):
            return substitute(e, {call: expand(call.args[0] - call.args[1] * below)})
        return substitute(e, {call: below if isinstance(call, floor) else above})

    x, *others = (v for v in variables if u.has(v))
    line = coefficients(u, x, most=1) if x in discrete else None
    whole_otherwise = all(v in discrete for v in others)
    if isinstance(call, Mod) and call.args == (x, 2) and x in discrete and isinstance(e, Expr):
        # (1 ± (-1)^x)/2 picks every other term, and keeps the limits whole.
        halves = (substitute(e, {call: S(r)}) * (1 + (-1) ** (x + r)) / 2 for r in (0, 1))
        return [Unrounded(half, (), list(variables), discrete) for half in halves]
    if line and line[1].is_Rational and line[1].q <= _MOST_RESIDUES and whole_otherwise:
        period, parts = line[1].q, []
        renamed = [k if v == x else v for v in variables]
        for residue in range(period):
            whole, rest = line[1].p * k, line[0] + line[1] * residue
            part = rounded(whole + floor(rest), whole + ceiling(rest))
            parts.append(
                Unrounded(substitute(part, {x: period * k + residue}), (), renamed, discrete | {k})
            )
        return parts
    cell = (gt(u, k - 1), le(u, k)) if isinstance(call, ceiling) else (ge(u, k), lt(u, k + 1))
    return [Unrounded(rounded(k, k), cell, [k, *variables], discrete | {k})]
