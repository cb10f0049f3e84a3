"""The normal form against NumPy, and the numeric route against SciPy."""

import random
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sympy import Identity, MatrixSymbol, S, symbols

from symprob import matrices as mx
from symprob.algebra import matrix_terms as terms
from symprob.algebra.domain import Domain
from symprob.algebra.matrices import MatrixAlgebra
from symprob.numeric.matrices import cubature, simulation
from symprob.numeric.matrix_values import Entries, Values
from symprob.results.options import Options

d, m = symbols("d m")
A, B, x, y = (
    MatrixSymbol(name, *shape)
    for name, shape in zip("ABxy", [(m, d), (d, d), (d, 1), (m, 1)], strict=True)
)
P, R = mx.CovarianceMatrix("P", d, d), mx.CovarianceMatrix("R", m, m)
U, s = mx.OrthogonalMatrix("U", d, d), mx.PositiveVector("s", d, 1)

rng = np.random.default_rng(1)
ARRAYS = {
    A: rng.normal(size=(2, 3)),
    B: rng.normal(size=(3, 3)),
    x: rng.normal(size=(3, 1)),
    y: rng.normal(size=(2, 1)),
    P: np.cov(rng.normal(size=(3, 9))),
    R: np.cov(rng.normal(size=(2, 9))),
    U: np.linalg.qr(rng.normal(size=(3, 3)))[0],
    s: rng.uniform(0.5, 2, size=(3, 1)),
}
POINT = {d: Fraction(3), m: Fraction(2)} | {
    symbol: Entries(tuple(map(Fraction, row)) for row in array) for symbol, array in ARRAYS.items()
}


def grown(pool, choose):
    """A new expression from earlier ones, with its value by NumPy; None if the shapes clash."""
    (e, a), (f, b) = choose.choice(pool), choose.choice(pool)
    square = a.shape[0] == a.shape[1]
    match choose.choice(["times"] * 4 + ["plus", "plus", "T", "inv", "inv", "trace", "det"]):
        case "times" if a.size == 1 or b.size == 1:
            return terms.times(e, f), a * b
        case "times" if a.shape[1] == b.shape[0]:
            return terms.times(e, f), a @ b
        case "plus" if a.shape == b.shape:
            return terms.plus(e, terms.times(S(-2), f)), a - 2 * b
        case "T":
            return terms.transposed(e), a.T
        case "inv" if square and np.linalg.cond(a) < 1e3 and abs(a).max() > 1e-3:
            return terms.inverted(e), np.linalg.inv(a)
        case "trace" if square:
            return terms.trace(e), np.array([[np.trace(a)]])
        case "det" if square:
            return terms.determinant(e), np.array([[np.linalg.det(a)]])
    return None


@pytest.mark.parametrize("seed", range(12))
def test_the_normal_form_keeps_the_value(seed):
    choose, algebra = random.Random(seed), MatrixAlgebra(Domain([d > 0, m > 0]))
    pool = [*ARRAYS.items(), (Identity(d), np.eye(3))]
    pool.append((mx.diag(lambda a, b: a + b**2, s, x), np.diagflat(ARRAYS[s] + ARRAYS[x] ** 2)))
    while len(pool) < 70:
        if new := grown(pool, choose):
            pool.append(new)
            for form in (algebra.written(algebra.read(new[0])), algebra.tidy(new[0])):
                assert Values(POINT)(form) == pytest.approx(new[1], rel=1e-6, abs=1e-7), new[0]


X = mx.Normal(x, P, name="X")
Y = mx.Normal(A * X, R, name="Y")


def test_cubature_agrees_with_scipy():
    a, p, r, mean, seen = (ARRAYS[symbol] for symbol in (A, P, R, x, y))
    prior = multivariate_normal(mean.ravel(), p)
    evidence = multivariate_normal((a @ mean).ravel(), a @ p @ a.T + r)
    likelihood = multivariate_normal((a @ ARRAYS[s]).ravel(), r).pdf(seen.ravel())
    bayes = prior.pdf(ARRAYS[s].ravel()) * likelihood / evidence.pdf(seen.ravel())
    for asked, expected in [
        (mx.entropy(X), prior.entropy()),
        (mx.pdf(Y, y), evidence.pdf(seen.ravel())),
        (mx.pdf(X, s, given={Y: y}), bayes),
        (mx.MI(X, Y), evidence.entropy() - multivariate_normal(cov=r).entropy()),
    ]:
        assert cubature(asked, POINT).value.item() == pytest.approx(expected, rel=1e-9)


def test_simulation_lies_within_its_errors_of_the_precision_form():
    a, p, r = (ARRAYS[symbol] for symbol in (A, P, R))
    posterior = np.linalg.inv(np.linalg.inv(p) + a.T @ np.linalg.inv(r) @ a)
    value, error = simulation(mx.Var(X, given={Y: y}), POINT, Options(10, draws=40_000))
    assert (abs(value - posterior) < 5 * error).all()
    assert error.max() < 0.02 * posterior.max()
