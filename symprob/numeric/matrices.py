"""Quantities of normal vectors at a point, by cubature or by simulation.

Every vector is built as its law says from one standard normal z, and nothing else is known of the
normal family. To be given a value is to keep z to a plane, and a density is that of z on a plane.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from sympy import Expr

from symprob.algebra import matrix_terms as terms
from symprob.model.matrices import Gaussian, MatrixQuantity, degree, laws_of
from symprob.numeric.matrix_values import Array, MatrixPoint, UndefinedError, Values
from symprob.results.errors import NoMethodError
from symprob.results.options import Options

Rule = Callable[[int, float], tuple[Array, Array]]
"""Nodes and weights for a standard normal, given its dimension and the integrand's degree."""

_MOST_NODES = 400_000
_BATCHES = 20


class MatrixEstimate(NamedTuple):
    """`error` is a bound on each entry's error, or its standard error."""

    value: Array
    error: Array


def cubature(e: Expr, point: MatrixPoint) -> MatrixEstimate:
    """By Gauss-Hermite rules, twice. Raises UndefinedError or NoMethodError."""
    first, second = (_Averages(point, _hermite(turned))(e) for turned in (False, True))
    return MatrixEstimate(second, abs(first - second) + 1e-12 * abs(second).max())


def simulation(e: Expr, point: MatrixPoint, options: Options) -> MatrixEstimate:
    """By independent batches of draws. Raises UndefinedError or NoMethodError."""
    rng, size = np.random.default_rng(options.seed), options.draws // _BATCHES
    if any(part.has(MatrixQuantity) for q in e.atoms(MatrixQuantity) for part in q.args):
        raise NoMethodError("one quantity inside another is not simulated")

    def draws(dimension: int, _: float) -> tuple[Array, Array]:
        return rng.standard_normal((size, dimension)), np.full(size, 1 / size)

    values = np.array([_Averages(point, draws, size / (size - 1))(e) for _ in range(_BATCHES)])
    return MatrixEstimate(values.mean(0), values.std(0, ddof=1) / math.sqrt(_BATCHES))


def _hermite(turned: bool) -> Rule:
    """A rule that is exact for polynomials. When `turned`, it is rotated or has more nodes."""

    def rule(dimension: int, order: float) -> tuple[Array, Array]:
        if order <= 5:
            nodes, weights = _fifth_degree(dimension)
        else:
            count = int(min(order, 160)) // 2 + 1 + turned
            if count**dimension > _MOST_NODES:
                raise NoMethodError("the cubature would need too many nodes")
            line, masses = hermegauss(count)
            places = np.array([*product(range(count), repeat=dimension)], int)
            nodes, weights = line[places], (masses / masses.sum())[places].prod(1)
        if turned and dimension:
            jumble = np.sin(np.arange(1, dimension**2 + 1) ** 2).reshape(dimension, dimension)
            nodes = nodes @ np.linalg.qr(jumble)[0]
        return nodes, weights

    return rule


def _fifth_degree(n: int) -> tuple[Array, Array]:
    """The three-point rule on the axes and on the coordinate planes only: 2n^2 + 1 nodes."""
    axes = [(axis, -axis) for axis in math.sqrt(3) * np.eye(n)]
    planes = [a + b for first, second in combinations(axes, 2) for a in first for b in second]
    nodes = np.array([np.zeros(n), *(end for axis in axes for end in axis), *planes])
    return nodes, np.array([1 + n * (n - 7) / 18, *[(4 - n) / 18] * 2 * n, *[1 / 36] * len(planes)])


class _Affine(NamedTuple):
    """The vector offset + loading w, for a standard normal w."""

    offset: Array
    loading: Array

    def log_density(self, at: Array) -> Array:
        """That of w at the nearest point of the plane that maps there, over the map's volume."""
        left, scales, _ = _decomposed(self.loading)
        nearest = left.T @ (at - self.offset) / scales[:, None]
        squares = (nearest**2).sum(-2, keepdims=True)
        return -squares / 2 - np.log(math.sqrt(2 * math.pi) * scales).sum()


def _decomposed(loading: Array) -> tuple[Array, Array, Array]:
    left, scales, right = np.linalg.svd(loading)
    if len(scales) < len(loading) or scales[-1] <= 1e-4 * scales[0]:
        raise UndefinedError
    return left, scales, right


class _Averages(Values):
    def __init__(self, point: MatrixPoint, rule: Rule, bessel: float = 1, depth: int = 0) -> None:
        """`depth` counts the batch axes of the averages around here."""
        super().__init__(point)
        self.rule, self.bessel, self.depth = rule, bessel, depth

    def _at(self, laws: list[Gaussian], z: Array) -> _Averages:
        """The values when the standard normal is z."""
        inner = _Averages(self.point, self.rule, self.bessel, z.ndim - 2)
        for law in laws:
            root = np.linalg.cholesky(self(law.covariance))
            stacked, z = inner(law.mean) + root @ z[..., : len(root), :], z[..., len(root) :, :]
            for vector in law.vectors:
                length = self.size(vector.rows)
                inner.known[vector], stacked = stacked[..., :length, :], stacked[..., length:, :]
        return inner

    def _affine(self, laws: list[Gaussian], e: Expr, centre: Array, basis: Array) -> _Affine:
        """An affine function of z = centre + basis w, found by evaluating it."""
        if degree(e) > 1:
            raise NoMethodError("this needs an affine function of normal vectors")
        size = len(basis)
        probes = np.vstack([np.zeros(size), basis.T])[..., None]
        values = self._at(laws, probes)(e) + np.zeros((len(probes), 1, 1))
        return _Affine(self._at(laws, centre)(e), (values[1:] - values[0])[..., 0].T)

    def _matrix(self, e: Expr) -> Array:
        if not isinstance(e, MatrixQuantity):
            return super()._matrix(e)
        laws = laws_of(e)
        size = sum(self.size(law.mean.rows) for law in laws)
        centre, basis = np.zeros((size, 1)), np.eye(size)
        for vector, value in e.given:
            seen = self._affine(laws, vector, centre, basis)
            left, scales, right = _decomposed(seen.loading)
            along = left.T @ (self(value) - seen.offset) / scales[:, None]
            centre = centre + basis @ right[: len(scales)].T @ along
            basis = basis @ right[len(scales) :].T
        first, last = e.operands[0], e.operands[-1]
        if e.kind in ("E", "Cov"):
            w, average = self._nodes(basis.shape[1], sum(map(degree, e.operands)), centre)
            at = self._at(laws, centre + basis @ w)
            a, b = (at(operand) + np.zeros((*w.shape[:-2], 1, 1)) for operand in (first, last))
            if e.kind == "E":
                return average(a)
            return self.bessel * average((a - average(a)) @ (b - average(b)).swapaxes(-1, -2))
        p = self._affine(laws, first, centre, basis)
        if e.kind == "pdf":
            return np.exp(p.log_density(self(last)))
        if e.kind == "mgf":
            t = self(last).T
            w, average = self._nodes(1, math.inf, centre)
            return average(np.exp(t @ p.offset + np.linalg.norm(t @ p.loading) * w))
        q = self._affine(laws, last, centre, basis)
        w, average = self._nodes(basis.shape[1], 2, centre)
        x, y = (each.offset + each.loading @ w for each in (p, q))
        if e.kind == "MI":
            joint = self._affine(laws, terms.blocks([[first], [last]]), centre, basis)
            together = joint.log_density(joint.offset + joint.loading @ w)
            return average(together - p.log_density(x) - q.log_density(y))
        return average((p.log_density(x) if e.kind == "KL" else 0) - q.log_density(x))

    def _nodes(self, size: int, order: float, centre: Array) -> tuple[Array, Callable[..., Array]]:
        """Nodes along a new first axis, and the average over that axis."""
        nodes, weights = self.rule(size, order)
        if len(nodes) * math.prod(centre.shape[:-2]) > _MOST_NODES * 2:
            raise NoMethodError("the cubature would need too many nodes")
        spread = nodes.reshape(len(nodes), *[1] * self.depth, size, 1)
        return spread, lambda values: np.tensordot(weights, values, 1)
